#include "dlpack.hpp"

#include <dlpack/dlpack.h>
#include <pybind11/stl.h>

#include <string_view>

namespace tandem::python {
namespace {

constexpr const char* unused_name = "dltensor";
/// NumPy's letters, by DLPack's codes.
constexpr std::string_view kinds = "iuf??cb";

struct Export {
    DLManagedTensor managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): its device is set later.
    std::array<std::int64_t, 3> shape{};
    AnyBuffer buffer;
    std::shared_ptr<void> loan;
};

}  // namespace

py::tuple describe_tensor(const py::capsule& capsule) {
    const auto* const managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), unused_name));
    if (managed == nullptr) throw py::error_already_set{};
    const DLTensor& tensor = managed->dl_tensor;
    const char kind = tensor.dtype.code < kinds.size() && tensor.dtype.lanes == 1 ? kinds[tensor.dtype.code] : '?';
    if (kind == '?') throw UsageError("the tensor's elements are of a type that NumPy does not have");
    const int bytes = tensor.dtype.bits / 8;
    const std::vector<Index> shape(tensor.shape, tensor.shape + tensor.ndim);
    std::vector<Index> strides(shape.size());
    for (Index axis = tensor.ndim - 1, step = 1; axis >= 0; step *= shape[axis--])
        strides[axis] = bytes * (tensor.strides != nullptr ? tensor.strides[axis] : step);
    return py::make_tuple(reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset, tensor.device.device_id,
                          kind + std::to_string(bytes), shape, strides);
}

py::capsule export_tensor(AnyBuffer buffer, const DeviceInfo& device, int number, char kind) {
    auto made = std::make_unique<Export>(Export{.buffer = std::move(buffer), .loan = {}});
    DLTensor& tensor = made->managed.dl_tensor;
    const auto lend = [&]<class T>(Buffer<T>& values) {
        const GilRelease others_may_run;
        const auto loan = std::make_shared<DeviceAccess<T>>(values.lend_to(device.id));
        made->loan = loan;
        tensor.data = loan->data();
        const Shape shape = values.shape();
        tensor.ndim = shape.dimensions;
        std::reverse_copy(shape.extents, shape.extents + tensor.ndim, made->shape.begin());
        tensor.dtype = {static_cast<std::uint8_t>(kinds.find(kind)), 8 * sizeof(T), 1};
    };
    std::visit(lend, made->buffer);
    tensor.device = {device.architecture.starts_with("sm_") ? kDLCUDA : kDLROCM, number};
    tensor.shape = made->shape.data();
    made->managed.manager_ctx = made.get();
    made->managed.deleter = [](DLManagedTensor* self) { delete static_cast<Export*>(self->manager_ctx); };
    // Whoever takes the tensor renames the capsule.
    const PyCapsule_Destructor drop_if_unused = [](PyObject* self) {
        if (PyCapsule_IsValid(self, unused_name) == 0) return;
        auto* const managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(self, unused_name));
        managed->deleter(managed);
    };
    py::capsule capsule{&made->managed, unused_name, drop_if_unused};
    std::ignore = made.release();
    return capsule;
}

}  // namespace tandem::python
