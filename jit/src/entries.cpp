#include "entries.hpp"

#include <tandem/devices/cpu/totals.hpp>
#include <tandem/devices/gpu/bounds.hpp>

#include "code.hpp"

#include <algorithm>
#include <cstring>

namespace tandem::detail::jit {
namespace {

/// As `Head` in the prelude.
struct Head {
    Index first[3];
    Index last[3];
    /// For a GPU, those of the launch.
    Index grid_first[3];
    Index grid_last[3];
    /// For a GPU.
    Violation* report = nullptr;
    std::byte* reduction_space = nullptr;
    /// From the CPU: the access that a Violation would name, its kind, and its element.
    Index access = 0;
    Index kind = 0;
    Index element = 0;
};

constexpr std::size_t words_of_access = 7;
constexpr std::size_t head_words = sizeof(Head) / sizeof(Index);
constexpr std::size_t most_words = head_words + words_of_access * max_parameters + most_numbers;

template <std::size_t Words>
struct Frame {
    Head head;
    Index words[Words - head_words];
};

Index word_of(const void* pointer) {
    return reinterpret_cast<Index>(pointer);
}

const Code& code_of(const Launch& launch) {
    return static_cast<const Code&>(*launch.code->late);
}

void set_ends(Index* first, Index* last, const Box& items) {
    for (int dimension = 0; dimension < 3; ++dimension) {
        first[dimension] = items[dimension].first;
        last[dimension] = items[dimension].last;
    }
}

/// `place_bins(position, words)` says where a reducer's are. Returns the end of the words.
template <class Function>
Index* fill(Index* words, const Launch& launch, std::span<const Binding> bindings, Function place_bins) {
    const Index* number = static_cast<const Numbers*>(launch.kernel)->words;
    int position = 0;
    for (const SourceParameter parameter : code_of(launch).signature().parameters) {
        if (parameter.role == SourceParameter::Role::number) {
            *words++ = *number++;
            continue;
        }
        const Binding& binding = bindings[position];
        const auto& [width, height, depth] = binding.extents;
        std::ranges::copy(std::array{word_of(binding.data), binding.window.first, binding.window.last, width, height,
                                     depth, width + binding.gap},
                          words);
        if (parameter.is_reducer()) {
            binding.reduction->clear(words + 3, 1);
            place_bins(position, words);
        }
        words += words_of_access;
        ++position;
    }
    return words;
}

void run_on_host(Code::HostFunctions::Function function, const Launch& launch, Range units, const HostThread& thread) {
    Frame<most_words> frame;  // NOLINT(cppcoreguidelines-pro-type-member-init): most of it is never read.
    std::array<const Index*, max_parameters> totals{};
    fill(frame.words, launch, thread.bindings, [&](int position, Index* words) {
        const Binding& binding = thread.bindings[position];
        words[0] = word_of(bins_of_thread(binding));
        words[4] = words[3];
        words[5] = binding.is_shared ? 1 : 0;
        totals[position] = words + 4;
    });
    set_ends(frame.head.grid_first, frame.head.grid_last, launch.geometry.all().box());
    const Index first_unit = units.first;
    while (!units.empty()) {
        set_ends(frame.head.first, frame.head.last, launch.take_items(units));
        function(frame.head.first);
        if (frame.head.access == 0) continue;
        const auto kind = static_cast<Violation::Kind>(frame.head.kind);
        const Range window = kind != Violation::Kind::failed ? thread.bindings[frame.head.access - 1].window : Range{};
        raise({static_cast<int>(frame.head.access), kind, Box{Range{frame.head.element, frame.head.element}}, window, 1,
               thread.checks != nullptr && !thread.bindings.empty() ? thread.checks->slices : launch.chunk().slices});
    }
    for (std::size_t position = 0; position < thread.bindings.size(); ++position) {
        if (totals[position] != nullptr && thread.bindings[position].window.size() == 1)
            keep_total(thread.bindings[position], first_unit, totals[position]);
    }
}

template <InstructionSet Set, bool IsChecked>
void run_on_cpu(const Launch& launch, Range units, const HostThread& thread) {
    const Code::HostFunctions& functions = code_of(launch).functions_for(Set);
    run_on_host(IsChecked ? functions.run_checked : functions.run, launch, units, thread);
}

/// As on a GPU, every launch is held to its footprints.
void run_emulated(const Launch& launch, Range units, const HostThread& thread) {
    run_on_host(code_of(launch).any_functions().run_checked, launch, units, thread);
}

/// The driver takes only the words that the function has, but a stream may copy and compare all that it is given.
template <std::size_t Words>
void launch_first(const Frame<most_words>& all, std::size_t used, const GpuCall& call) {
    if constexpr (Words < most_words) {
        if (used > Words) return launch_first<std::min(2 * Words, most_words)>(all, used, call);
    }
    Frame<Words> frame{all.head, {}};
    std::copy_n(all.words, used - head_words, frame.words);
    call.launch(frame);
}

void call_on_gpu(const Launch& launch, const GpuCall& call) {
    Frame<most_words> frame;  // NOLINT(cppcoreguidelines-pro-type-member-init): most of it is never read.
    set_ends(frame.head.first, frame.head.last, call.items);
    set_ends(frame.head.grid_first, frame.head.grid_last, launch.chunk().box());
    frame.head.report = launch.report;
    frame.head.reduction_space = call.reduction_space;
    std::byte* block_totals =
        call.reduction_space + (call.reduction_space != nullptr ? gpu::reduction_header_bytes : 0);
    const Index* const end = fill(frame.words, launch, launch.all_bindings(), [&](int position, Index* words) {
        words[4] = word_of(block_totals);
        words[5] = gpu::scratch_offset_of(launch, position);
        words[6] = launch.adds_to_totals ? 1 : 0;
        if (block_totals != nullptr) block_totals += sizeof(Index) * gpu::max_reducing_blocks;
    });
    launch_first<2 * head_words>(frame, head_words + (end - frame.words), call);
}

}  // namespace

void set_entries(KernelCode& code) {
    using enum InstructionSet;
    code.portable = &run_emulated;
    std::ranges::copy(std::array{&run_on_cpu<baseline, false>, &run_on_cpu<avx2, false>, &run_on_cpu<avx512, false>},
                      code.cpu);
    std::ranges::copy(std::array{&run_on_cpu<baseline, true>, &run_on_cpu<avx2, true>, &run_on_cpu<avx512, true>},
                      code.checked_cpu);
    code.call_gpu = &call_on_gpu;
}

std::string describe_reports() {
    const Violation sample;
    const auto define = [&](const char* name, const void* part) {
        return std::string{"#define TANDEM_REPORT_"} + name + ' ' + std::to_string(word_of(part) - word_of(&sample)) +
               '\n';
    };
    return define("ACCESS", &sample.access) + define("KIND", &sample.kind) +
           define("ELEMENT", &sample.element.ranges[0].first) +
           define("FOOTPRINT", &sample.footprint.box.ranges[0].first) + define("SLICES", &sample.slices.first);
}

}  // namespace tandem::detail::jit
