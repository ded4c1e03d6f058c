#include <tandem/scheduler/hardware.hpp>
#include <tandem/scheduler/outlook.hpp>
#include <tandem/scheduler/tuning.hpp>

#include <algorithm>
#include <utility>

namespace tandem::detail {

Prospect Foresight::prospect(double seconds) const {
    return {seconds, std::max(seconds - gpu.seconds_for(1, seconds * cpu_speed / gpu.speed), 0.0)};
}

double Foresight::when_warm(double seconds) const {
    return std::max(seconds - cold_seconds, 0.0);
}

void Outlook::note_round() {
    if (round_.seconds > longest_.seconds) std::swap(round_, longest_);
    next_longest_seconds_ = std::max(next_longest_seconds_, round_.seconds);
    others_ = others_ + std::exchange(round_, {});
}

// A program that has come back so many times is expected to go on that many times as long again.
Prospect Outlook::ahead() const {
    if (next_longest_seconds_ == 0) return {};
    const Prospect past = others_ + longest_ * (next_longest_seconds_ / longest_.seconds);
    return past * std::min<double>(past.seconds / next_longest_seconds_, tuning::patience);
}

bool pays_for_gpu(Prospect ahead, bool has_driver) {
    return ahead.saved_seconds >
           (has_driver ? tuning::chunk_seconds : hardware::gpu_start_seconds + hardware::gpu_end_seconds);
}

double cpu_share_during_start(Prospect ahead) {
    return std::min(tuning::cold_factor * (1 - ahead.saved_seconds / ahead.seconds), 0.5);
}

double Progress::note(double seconds, double share, double step) {
    if (seconds > tuning::change_factor * newer_.seconds) older_ = std::exchange(newer_, {seconds, share});
    const double recent = share > older_.share ? (seconds - older_.seconds) / (share - older_.share + step) : 0;
    // A brief job that was held up looks endless when it goes on, but is over a moment later.
    if (tuning::patience * (seconds - last_.seconds) >= tuning::chunk_seconds)
        earlier_total_seconds_ = std::exchange(last_, {seconds, recent}).total_seconds;
    return seconds >= tuning::chunk_seconds ? std::min(recent, earlier_total_seconds_) : 0;
}

}  // namespace tandem::detail
