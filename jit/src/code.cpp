#include "code.hpp"

#include <tandem/queues/forks.hpp>

#include "build_facts.hpp"
#include "compilers.hpp"
#include "entries.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

namespace tandem::detail::jit {
namespace {

/// By InstructionSet.
constexpr std::array<std::string_view, 3> host_architectures{"baseline", "avx2", "avx512"};

InstructionSet instruction_set_of(std::string_view architecture) {
    const auto* const found = std::ranges::find(host_architectures, architecture);
    return static_cast<InstructionSet>(found != host_architectures.end() ? found - host_architectures.begin() : 0);
}

/// The compilers that are running, above the process that they were counted in.
std::atomic<int> compiling{0};
std::atomic<int> counting_process{0};

std::string name_of(ElementType type) {
    using enum ElementType::Kind;
    if (type.kind == boolean) return "bool";
    if (type.kind == floating) return type.bytes == 4 ? "float" : "double";
    if (type.kind == other) return "Opaque<" + std::to_string(type.bytes) + ">";
    return (type.kind == natural ? "uint" : "int") + std::to_string(8 * type.bytes) + "_t";
}

std::string name_of(SourceParameter parameter) {
    const std::string type = name_of(parameter.type);
    const std::string end = parameter.has_one_bin ? ", true>" : ", false>";
    switch (parameter.role) {
        using enum SourceParameter::Role;
        case number: return "Number<" + type + ">";
        case reads: return "Elements<const " + type + ">";
        case writes: return "Elements<" + type + ">";
        case sum: return "Totals<" + type + ", Sum" + end;
        case minimum: return "Totals<" + type + ", Minimum" + end;
        case maximum: return "Totals<" + type + ", Maximum" + end;
    }
    return {};
}

/// As the kernel's parameters should be.
std::string describe(const Signature& signature) {
    std::string text = "Item<" + std::to_string(signature.dimensions) + '>';
    for (const SourceParameter parameter : signature.parameters) {
        const bool is_const = parameter.role == SourceParameter::Role::reads;
        text += parameter.is_reducer() ? ", Reducer<"
                : is_const             ? ", View<const "
                : parameter.is_view()  ? ", View<"
                                       : ", ";
        text += name_of(parameter.type) + (parameter.role != SourceParameter::Role::number ? ">" : "");
    }
    return text;
}

}  // namespace

void finish_compiling() {
    if (counting_process != fork_count()) return;
    for (int count = compiling; count != 0; count = compiling) compiling.wait(count);
}

Code::Code(const Text& text, Signature signature) : text_(text), signature_(std::move(signature)) {
    kernel_code_.name = text.name;
    kernel_code_.late = this;
    kernel_code_.reduces = std::ranges::any_of(signature_.parameters, &SourceParameter::is_reducer);
    kernel_code_.wants_first_check = signature_.checks_footprints;
    kernel_code_.may_fail = text.options.may_fail || signature_.checks_footprints;
    kernel_code_.is_serial = text.options.is_serial;
    set_entries(kernel_code_);
    if (text.options.is_serial) kernel_code_.call_gpu = nullptr;
}

/// Under the lock.
std::string_view Code::architecture_of(const DeviceInfo& device) {
    if (device.kind == DeviceKind::gpu) return device.architecture;
    if (!first_set_) first_set_ = instruction_set_of(device.architecture);
    return host_architectures[static_cast<int>(device.kind == DeviceKind::cpu ? instruction_set_of(device.architecture)
                                                                              : *first_set_)];
}

LateCode::State Code::state_for(const DeviceInfo& device) {
    const std::lock_guard lock{mutex_};
    const std::string_view architecture = architecture_of(device);
    auto found = builds_.find(architecture);
    if (found == builds_.end()) found = builds_.try_emplace(std::string{architecture}).first;
    Build& build = found->second;
    // A fork leaves the compiler's thread behind.
    if (build.state != State::pending || build.process == fork_count()) return build.state;
    [[maybe_unused]] static const int watches_for_exit = std::atexit(finish_compiling);
    if (counting_process.exchange(fork_count()) != fork_count()) compiling = 0;
    // It cannot end before this lock has gone.
    std::thread{&Code::compile, this, found->first, device.kind == DeviceKind::gpu, std::ref(build)}.detach();
    ++compiling;
    build.process = fork_count();
    return State::pending;
}

void Code::compile(const std::string& architecture, bool is_for_gpu, Build& build) noexcept {
    Build built{State::ready};
    HostFunctions functions;
    try {
        if (is_for_gpu) {
            built.outcome = compile_for_gpu(full_source(true), architecture, text_.options);
        } else {
            void* const object = compile_for_host(full_source(false), architecture, text_.options);
            functions.run = reinterpret_cast<HostFunctions::Function>(dlsym(object, entry_name));
            functions.run_checked = reinterpret_cast<HostFunctions::Function>(dlsym(object, "tandem_run_checked"));
        }
    } catch (const NoCompiler& lack) {
        built = {State::unavailable, lack.what()};
    } catch (const std::exception& error) {
        built = {State::refused, "kernel " + text_.name + '(' + describe(signature_) + ") does not compile for " +
                                     architecture + ":\n" + error.what()};
    }
    {
        const std::lock_guard lock{mutex_};
        if (!is_for_gpu) functions_[static_cast<int>(instruction_set_of(architecture))] = functions;
        if (built.state != State::ready) warning_ = built.outcome;
        build = std::move(built);
        ++ended_;
    }
    has_ended_.notify_all();
    --compiling;
    compiling.notify_all();
}

std::string Code::full_source(bool is_for_gpu) const {
    std::string parameters;
    for (const SourceParameter parameter : signature_.parameters) parameters += ", " + name_of(parameter);
    return "#define TANDEM_ON_GPU " + std::to_string(int{is_for_gpu}) + "\n#define TANDEM_CHECKS " +
           std::to_string(int{signature_.checks_footprints}) + "\n#define TANDEM_IS_SERIAL " +
           std::to_string(int{text_.options.is_serial}) + '\n' + describe_reports() + std::string{kernel_prelude} +
           "#line 1 \"" + text_.name + "\"\n" + text_.source + "\n#line 1 \"the call of " + text_.name + "\"\n" +
           "namespace tandem::detail { struct Kernel { template <class... Given> TANDEM_KERNEL auto " +
           "operator()(Given... given) const { return ::" + text_.name + "(given...); } };\n" +
           "using Parameters = List<Item<" + std::to_string(signature_.dimensions) + '>' + parameters + ">; }\n" +
           std::string{is_for_gpu ? gpu_prelude : cpu_prelude};
}

void Code::await_more_than(int count) {
    std::unique_lock lock{mutex_};
    has_ended_.wait(lock, [&] { return ended_ > count; });
}

std::string_view Code::outcome_for(const DeviceInfo& device) {
    const std::lock_guard lock{mutex_};
    return builds_.find(architecture_of(device))->second.outcome;
}

std::string Code::take_warning() {
    const std::lock_guard lock{mutex_};
    return std::exchange(warning_, {});
}

std::string Code::explain(std::uint64_t failure) const {
    if (text_.options.explain) return text_.options.explain(failure);
    return "an item of kernel " + text_.name + " returned " + std::to_string(static_cast<std::int64_t>(failure));
}

}  // namespace tandem::detail::jit
