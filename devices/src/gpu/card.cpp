#include "gpu/card.hpp"

#include <tandem/devices/late_code.hpp>

namespace tandem::detail::gpu {

bool Card::succeeded(Status status) {
    if (status != success && !fault) fault = take_error(status);
    return status == success;
}

bool Card::takes_calls(const CurrentDevice& current) {
    if (!current && !fault) fault = "the process is ending";
    return !fault;
}

Function& Card::function(GpuLoader loader) {
    Function& found = functions[loader];
    if (found.handle != nullptr) return found;
    const CurrentDevice current{number};
    if (!takes_calls(current)) return found;
    check(static_cast<Status>(loader(static_cast<int>(info.max_scratch_bytes), &found.handle)),
          "load its code on the GPU");
    found.starts_early = awaits_predecessor(found.handle);
    return found;
}

Function& Card::function(const KernelCode& code) {
    if (code.late == nullptr) return function(code.prepare_gpu);
    Function& found = late_functions[code.late];
    if (found.handle != nullptr) return found;
    const CurrentDevice current{number};
    if (!takes_calls(current)) return found;
    check(load_module(found, code.late->outcome_for(info).data(), LateCode::entry_name), "load its code on the GPU");
    found.starts_early = awaits_predecessor(found.handle);
    return found;
}

void Card::unload_modules() {
    for (const auto& [code, loaded] : std::exchange(late_functions, {})) {
        if (loaded.module != nullptr) unload_module(loaded.module);
    }
}

OwnedStream Card::make_stream(bool urgent) const {
    int least = 0;
    int greatest = 0;
    check(TANDEM_GPU_API(DeviceGetStreamPriorityRange)(&least, &greatest), "create a stream");
    const int priority = urgent ? greatest : least;
    StreamHandle stream = nullptr;
    check(partition != nullptr
              ? make_stream_in(partition, &stream, priority)
              : TANDEM_GPU_API(StreamCreateWithPriority)(&stream, TANDEM_GPU_API(StreamNonBlocking), priority),
          "create a stream");
    return OwnedStream{stream};
}

void Card::check_launch(Status status, StreamHandle stream) {
    if (status == success) return;
    // An error that the stream reports too is an earlier kernel's, and final. Any other concerns this launch alone.
    const Status lasting = TANDEM_GPU_API(StreamQuery)(stream);
    if (lasting != not_ready && !succeeded(lasting)) return;
    // The calls before this one have no fence that the caller could wait for.
    ignore(TANDEM_GPU_API(StreamSynchronize)(stream));
    check(status, "launch it on the GPU");
}

}  // namespace tandem::detail::gpu
