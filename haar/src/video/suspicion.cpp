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

void Suspicion::pass_packet() {
    // A parser hands the mark to a packet or two before the fault.
    constexpr int patience = 4;
    if (++packets_ - raised_at_ >= patience) settle();
}

void Suspicion::pass_frame(double frames_late) {
    // Film that is shown at a television's rate is off by half a frame.
    if (frames_late > 0.75) gap_at_ = packets_;
    // Another recording starts. Damage sets the time back only by the few frames that are reordered.
    if (frames_late < -8) hint_ = nullptr;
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
