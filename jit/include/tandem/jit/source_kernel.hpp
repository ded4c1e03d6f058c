#pragma once

#include <tandem/jit/source_argument.hpp>
#include <tandem/runtime/queue.hpp>
#include <tandem/runtime/task_options.hpp>

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace tandem {

namespace detail::jit {
class Program;
}

/// How a SourceKernel is compiled.
struct SourceOptions {
    /// The command of a C++ compiler that takes g++'s options. Empty: TANDEM_CXX, or else the first of `c++`, `g++` and
    /// `clang++` on the PATH, or else `fallback_compiler`.
    std::vector<std::string> compiler = {};
    std::vector<std::string> fallback_compiler = {};
    /// Where to look for NVRTC or hipRTC before the usual places.
    std::filesystem::path gpu_compiler_folder = {};
    /// False is a promise that it stays within its footprints, as `skips_first_check` is.
    bool checks_footprints = true;
    /// False is a promise that it returns nothing or 0, which spares a GPU the report.
    bool may_fail = true;
    /// Its items run one after the other on one CPU thread, dimension 0 fastest, so they may depend on each other.
    bool is_serial = false;
    /// The message for a number other than 0 that an item returns. It is called on any thread.
    std::function<std::string(std::uint64_t)> explain = {};
    /// Kernels with the same name and text share their code, their statistics and `explain`, unless this differs.
    std::string variant = {};
};

/// A kernel that is compiled from text while the program runs, for each device that it meets. It is split, traced and
/// learnt like any other. Any thread.
class SourceKernel {
public:
    /// `source` defines a function `name`, marked TANDEM_KERNEL. That takes an `Item<D>`, and then a `View`, a
    /// `Reducer` or a number for each argument. Nothing is compiled yet. Throws UsageError unless `name` is an
    /// identifier.
    SourceKernel(std::string name, std::string source, SourceOptions options = {});

    /// As `Queue::dispatch`. `arguments` are accesses, numbers and task options. The first call with their types blocks
    /// until one device has its code, and the others join as they get theirs. Throws UsageError, with the compiler's
    /// messages, if the source is wrong or does not fit the arguments, and Error if there is no compiler.
    template <int Dimensions, class... Arguments>
    Event dispatch(Queue& queue, const Grid<Dimensions>& grid, const Arguments&... arguments) const {
        std::array<detail::SourceArgument, sizeof...(Arguments)> given;
        std::size_t count = 0;
        [[maybe_unused]] const auto note = [&]<class Argument>(const Argument& argument) {
            if constexpr (!is_option<Argument>) given[count++] = detail::SourceArgument::of(argument);
        };
        (note(arguments), ...);
        if (grid.source() != nullptr) throw UsageError("a kernel from source cannot run over a list");
        return dispatch(queue, grid.geometry(), {given.data(), count}, [&](detail::Submission& submission) {
            [[maybe_unused]] const auto apply = [&]<class Argument>(const Argument& argument) {
                if constexpr (is_option<Argument>) argument.apply(submission);
            };
            (apply(arguments), ...);
        });
    }

    /// For Tandem's own classes.
    Event dispatch(Queue& queue, const Geometry& geometry, std::span<const detail::SourceArgument> arguments,
                   const std::function<void(detail::Submission&)>& add_options = {}) const;

private:
    template <class Argument>
    static constexpr bool is_option = requires(const Argument& argument) {
        TaskOption{argument.apply};
    };

    detail::jit::Program* program_;
};

}  // namespace tandem
