#include "cpu/scratch.hpp"

namespace tandem::detail {
namespace {

constexpr std::size_t max_kept_bytes = 1 << 20;

}  // namespace

thread_local std::vector<Scratch::Line> Scratch::spare;

Scratch::Scratch(Index bytes) {
    if (bytes == 0) return;
    lines_.swap(spare);
    const auto lines = static_cast<std::size_t>(divide_up(bytes, sizeof(Line)));
    if (lines_.size() < lines) lines_ = std::vector<Line>(lines);
}

Scratch::~Scratch() {
    if (!lines_.empty() && lines_.size() * sizeof(Line) <= max_kept_bytes) lines_.swap(spare);
}

}  // namespace tandem::detail
