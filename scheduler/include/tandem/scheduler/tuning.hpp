#pragma once

// Every number by which the scheduler is tuned. hardware.hpp has what it assumes of a machine until it has measured
// that.

namespace tandem::detail::tuning {

// How times compare.

/// Times within this factor are the same: runs differ as much by chance.
inline constexpr double tie_factor = 1.03;
/// What a change must promise if the estimates only guess its price, as for moving data that is in place.
inline constexpr double promise_factor = 1.1;
/// A time that differs by this factor from what was expected shows that the machine has changed.
inline constexpr double change_factor = 1.25;
/// A run after a change of plan may take this much longer than the next: caches are cold, and threads asleep.
inline constexpr double cold_factor = 2;
/// A guess from the hardware's rates, or a kernel's very first run, may be off by this much.
inline constexpr double guess_factor = 8;

// How long things last.

/// What has lasted for some time is expected to last this many times as long again.
inline constexpr int patience = 8;
/// But a machine's load and power change within about this long.
inline constexpr double memory_seconds = 1;
/// The part of a program's time that all trials together may cost.
inline constexpr double trial_share = 0.01;

// How work is cut.

/// About the cost of waking a thread, or of timing a kernel. Briefer work is neither shared nor often timed.
inline constexpr double brief_seconds = 20e-6;
/// Work of this length is no longer mostly latency, so it is worth measuring, halving and reviewing.
inline constexpr double short_seconds = 100e-6;
/// An accelerator cannot give a chunk back, so this bounds how long cancelling takes, and a pause under a power budget.
inline constexpr double chunk_seconds = 10e-3;
/// Overlapping copies with more chunks than this gains less than their calls cost.
inline constexpr int most_chunks = 16;
/// Enough for one chunk each to be fetched, computed and returned, while a fourth is made ready.
inline constexpr int chunks_in_flight = 4;
/// A smaller part of a dispatch, or of the time, is within the noise of the rest.
inline constexpr double least_share = 0.01;
/// The part of a device's memory in which data stays. The rest is for data that passes through, and for rounding.
inline constexpr double usable_memory = 0.8;

// Power.

/// Energy counters move about ten times a second, so reading them more often adds only noise.
inline constexpr double reading_seconds = 80e-3;
/// A probe this far up from the lowest speed shows what limits a kernel, and what the voltage costs.
inline constexpr double probe_height = 0.35;
/// Standard deviations, as parts of the figure: of a reading, whose moment is not known; of a guess at what a device
/// draws; and of how far that wanders in a second.
inline constexpr double reading_deviation = 0.04;
inline constexpr double guessed_power_deviation = 0.6;
inline constexpr double power_drift = 0.1;

}  // namespace tandem::detail::tuning
