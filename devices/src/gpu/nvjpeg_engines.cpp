// Not every toolkit has nvJPEG, so it is loaded at run time and called without its header.

#include <tandem/devices/jpeg_engines.hpp>

#include "gpu/gpu_calls.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <string>
#include <vector>

namespace tandem::detail::gpu {
namespace {

class Nvjpeg final : public JpegEngines {
public:
    explicit Nvjpeg(int number) : number_(number) {
        const std::string name = "libnvjpeg.so." + std::to_string(CUDART_VERSION / 1000);
        // It brings a CUDA runtime of its own, which cannot be unloaded.
        library_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
        if (library_ == nullptr) throw Error(name + " cannot be loaded");
    }

    ~Nvjpeg() override {
        if (const CurrentDevice current{number_}; current) {
            if (state_ != nullptr) call("nvjpegJpegStateDestroy", state_);
            if (handle_ != nullptr) call("nvjpegDestroy", handle_);
        }
        dlclose(library_);
    }

    Nvjpeg(const Nvjpeg&) = delete;
    Nvjpeg& operator=(const Nvjpeg&) = delete;

    /// Apart from the constructor, so that the destructor ends what a failure leaves.
    void start() {
        const CurrentDevice current{number_};
        if (!current) throw Error("the process is ending");
        perform("nvjpegCreateEx", hardware_back_end, nullptr, nullptr, 0U, &handle_);
        perform("nvjpegGetHardwareDecoderInfo", handle_, &engines_, &cores_per_engine_);
        perform("nvjpegJpegStateCreate", handle_, &state_);
        // Of any size, this makes nvJPEG keep its buffers. Otherwise pictures of mixed shapes have it free them in most
        // calls, which waits for all the GPU's work.
        constexpr int side = 16;
        begin_call(count());
        perform("nvjpegDecodeBatchedPreAllocate", handle_, state_, count(), side, side, full_chroma, planes_as_stored);
    }

    int count() const override { return static_cast<int>(engines_ * cores_per_engine_); }

    void decode(const NativeStream& stream, std::span<const Picture> pictures) override {
        std::vector<const std::uint8_t*> files;
        std::vector<std::size_t> lengths;
        std::vector<Planes> targets;
        for (const Picture& picture : pictures) {
            files.push_back(picture.file.data());
            lengths.push_back(picture.file.size());
            std::ranges::copy(picture.planes, targets.emplace_back().starts);
            std::ranges::copy(picture.pitch_bytes, targets.back().pitch_bytes);
        }
        // Against its documentation, the hardware back end does not wait for what is in the stream already.
        check(cudaStreamSynchronize(stream.handle<cudaStream_t>()), "wait before decoding");
        begin_call(static_cast<int>(pictures.size()));
        perform("nvjpegDecodeBatched", handle_, state_, files.data(), lengths.data(), targets.data(),
                stream.handle<void*>());
    }

private:
    // NVJPEG_BACKEND_HARDWARE, NVJPEG_CSS_444, NVJPEG_OUTPUT_YUV, NVJPEG_STATUS_IMPLEMENTATION_NOT_SUPPORTED and
    // nvjpegImage_t.
    static constexpr int hardware_back_end = 3;
    static constexpr int full_chroma = 0;
    static constexpr int planes_as_stored = 1;
    static constexpr int not_implemented = 9;
    struct Planes {
        std::uint8_t* starts[4];
        std::size_t pitch_bytes[4];
    };

    void begin_call(int pictures) const {
        constexpr int host_threads = 1;
        perform("nvjpegDecodeBatchedInitialize", handle_, state_, pictures, host_threads, planes_as_stored);
    }

    template <class... Arguments>
    int call(const char* name, Arguments... arguments) const {
        auto* const function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
        return function != nullptr ? function(arguments...) : not_implemented;
    }

    template <class... Arguments>
    void perform(const char* name, Arguments... arguments) const {
        if (const int status = call(name, arguments...); status != 0)
            throw Error("the GPU's JPEG engines failed: " + std::string{name} + " gave status " +
                        std::to_string(status));
    }

    int number_;
    void* library_ = nullptr;
    void* handle_ = nullptr;
    void* state_ = nullptr;
    unsigned engines_ = 0;
    unsigned cores_per_engine_ = 0;
};

}  // namespace
}  // namespace tandem::detail::gpu

namespace tandem {

std::unique_ptr<JpegEngines> JpegEngines::open(const DeviceInfo& device) {
    if (device.kind != DeviceKind::gpu) throw Error(device.name + " has no JPEG engines");
    int number = 0;
    detail::gpu::check(cudaDeviceGetByPCIBusId(&number, device.pci_address.c_str()), "find the GPU");
    auto engines = std::make_unique<detail::gpu::Nvjpeg>(number);
    engines->start();
    return engines;
}

}  // namespace tandem
