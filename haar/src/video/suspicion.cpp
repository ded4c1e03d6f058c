#include "video/suspicion.hpp"

#include <cstdlib>

namespace tandem::haar {

void Suspicion::raise(const std::string& cause) {
    if (!cause_.empty()) return;
    cause_ = cause;
    raised_at_ = packets_;
}

void Suspicion::hint(const char* cause) {
    hint_ = cause;
    hinted_at_ = packets_;
    match_hint_and_gap();
}

void Suspicion::pass_packet(std::int64_t duration) {
    frame_length_ = static_cast<double>(duration);
    // A parser hands the mark to a packet or two before the fault.
    constexpr int patience = 4;
    if (++packets_ - raised_at_ >= patience) settle();
}

void Suspicion::pass_frame(std::optional<std::int64_t> stamp) {
    if (stamp) {
        const double jump = next_stamp_ ? static_cast<double>(*stamp) - *next_stamp_ : 0;
        // Film that is shown at a television's rate is off by half a frame.
        if (jump > frame_length_ * 0.75) gap_at_ = packets_;
        // Another recording starts. Damage sets the time back only by the few frames that are reordered.
        if (jump < frame_length_ * -8) hint_ = nullptr;
        next_stamp_ = static_cast<double>(*stamp);
    }
    if (next_stamp_) *next_stamp_ += frame_length_;
    match_hint_and_gap();
}

void Suspicion::settle() {
    if (!cause_.empty()) damage_ = std::exchange(cause_, {});
}

void Suspicion::match_hint_and_gap() {
    // Not every frame has a stamp, and the decoder runs behind by its threads and the frames that it reorders.
    constexpr int near_packets = 64;
    if (hint_ == nullptr || !gap_at_ || std::abs(hinted_at_ - *gap_at_) > near_packets) return;
    damage_ = std::exchange(hint_, nullptr);
    gap_at_.reset();
}

}  // namespace tandem::haar
