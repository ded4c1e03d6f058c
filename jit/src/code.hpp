#pragma once

#include <tandem/devices/late_code.hpp>
#include <tandem/jit/source_kernel.hpp>

#include "signature.hpp"

#include <array>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>

namespace tandem::detail::jit {

struct Text {
    std::string name;
    std::string source;
    SourceOptions options;
};

/// What is compiled from one text for one signature. Any thread.
class Code final : public LateCode {
public:
    /// As prelude/cpu.inl defines them.
    struct HostFunctions {
        using Function = void (*)(Index* frame);

        Function run = nullptr;
        Function run_checked = nullptr;
    };

    Code(const Text& text, Signature signature);

    const KernelCode& kernel_code() const { return kernel_code_; }
    const Signature& signature() const { return signature_; }

    /// Once it is ready. The second is for an emulated device.
    const HostFunctions& functions_for(InstructionSet set) const { return functions_[static_cast<int>(set)]; }
    const HostFunctions& any_functions() const { return functions_for(first_set_.value_or(InstructionSet::baseline)); }

    /// Why some device goes without it, the first time that this is asked. Otherwise empty.
    std::string take_warning();

    State state_for(const DeviceInfo& device) override;
    int ended() override { return ended_.load(); }
    void await_more_than(int count) override;
    std::string_view outcome_for(const DeviceInfo& device) override;
    std::string explain(std::uint64_t failure) const override;

private:
    struct Build {
        State state = State::pending;
        std::string outcome = {};
        /// The `fork_count` of the process that started its compiler, or -1.
        int process = -1;
    };

    std::string_view architecture_of(const DeviceInfo& device);
    void compile(const std::string& architecture, bool is_for_gpu, Build& build) noexcept;
    std::string full_source(bool is_for_gpu) const;

    const Text& text_;
    const Signature signature_;
    KernelCode kernel_code_;
    std::atomic<int> ended_{0};

    /// Guards the rest, which changes no more once its build is ready.
    std::mutex mutex_;
    std::condition_variable has_ended_;
    std::map<std::string, Build, std::less<>> builds_;
    std::array<HostFunctions, 3> functions_{};
    /// That which was asked for first.
    std::optional<InstructionSet> first_set_;
    std::string warning_;
};

}  // namespace tandem::detail::jit
