// Does the adaptive policy get what an expert gets by hand? For each sample, this times the CPU alone, the accelerator
// alone, the best fixed split of a sweep, and the adaptive policy in a runtime of its own from its second run on.
//
// Usage: split_bench [DEVICES [NAME-PART [SCALE]]]    (default: cpu,gpu0, every sample, 1)

#include "../duel.hpp"
#include "command.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <thread>

namespace tandem::bench {
namespace {

constexpr int early_runs = 4;
constexpr int rounds = 5;
/// A contestant's turn in a round lasts about this long, within the limits below.
constexpr double turn_microseconds = 15'000;
constexpr double least_runs_per_turn = 1;
constexpr double most_runs_per_turn = 40;

/// Threads that keep half of the cores busy with other work.
class Neighbours {
public:
    Neighbours() {
        for (unsigned thread = 0; thread < std::thread::hardware_concurrency() / 2; ++thread) {
            threads_.emplace_back([](const std::stop_token& stop) {
                while (!stop.stop_requested()) benchmark::ClobberMemory();
            });
        }
    }

private:
    std::vector<std::jthread> threads_;
};

class Contest {
public:
    Contest(const std::string& devices, const Sample& sample)
        : devices_(devices),
          sample_(sample),
          fixed_runtime_{{.devices = devices, .policy = dial_}},
          fixed_(sample.make(fixed_runtime_)) {
        dial_->set(0);
        fixed_->prepare();
        fixed_->run();
        expected_ = fixed_->digest();
    }

    /// Prints one row.
    void hold(const char* note) {
        const double share = sweep([&](double tried) {
            dial_->set(tried);
            return Way{&Program::run};
        });
        // Not before, since its age would pay for trials.
        if (!adaptive_) adaptive_ = sample_.make(adaptive_runtime_.emplace(devices_));
        const double first = time(*adaptive_, 1, &Program::run);
        std::vector<Contestant> all{{fixed_.get(), 0}, {fixed_.get(), 1}, {fixed_.get(), share}, {adaptive_.get()}};
        time(*adaptive_, early_runs, &Program::run, &all[3].samples);
        const bool has_peers = fixed_->run_by_hand(1);
        const double hand_share = has_peers ? sweep(by_hand) : 0;
        for (const double peer_share : {0.0, 1.0, hand_share})
            all.push_back({has_peers ? fixed_.get() : nullptr, 0, by_hand(peer_share)});
        for (int round = 0; round < rounds; ++round) {
            for (Contestant& contestant : all) take_turn(contestant);
        }

        const auto mean = [&](std::size_t which) {
            return all[which].program != nullptr ? all[which].samples.mean() : 0;
        };
        const double single = std::min(mean(0), mean(1));
        std::printf("%-30s %9.1f %9.1f %9.1f %4.0f%% %9.1f %9.1f %6.0f%% %6.2fx %9.1f %9.1f %9.1f  %s\n",
                    (sample_.name + note).c_str(), mean(0), mean(1), mean(2), 100 * share, first, mean(3),
                    100 * std::min(single, mean(2)) / mean(3), single / mean(3), mean(4), mean(5), mean(6),
                    last_reason().c_str());
        std::fflush(stdout);
    }

private:
    using Way = std::function<void(Program&)>;

    struct Contestant {
        Program* program;
        double accelerator_share = 0;
        Way way = &Program::run;
        Samples samples = {};
    };

    static Way by_hand(double share) {
        return [share](Program& program) { program.run_by_hand(share); };
    }

    /// The median of some runs.
    double time(Program& program, int runs, const Way& way, Samples* kept = nullptr) {
        Samples own;
        Samples& samples = kept != nullptr ? *kept : own;
        const auto run = [&] { way(program); };
        for (int count = 0; count < runs; ++count) {
            program.prepare();
            samples.take(1, run);
        }
        check(program.digest());
        return samples.quantile(0.5);
    }

    void take_turn(Contestant& contestant) {
        if (contestant.program == nullptr) return;
        dial_->set(contestant.accelerator_share);
        // The first run after another contestant's finds the caches cold and the threads asleep, and is not counted.
        const double first = time(*contestant.program, 1, contestant.way);
        const double runs = std::clamp(turn_microseconds / first, least_runs_per_turn, most_runs_per_turn);
        time(*contestant.program, static_cast<int>(runs), contestant.way, &contestant.samples);
    }

    /// The accelerator's best share. A share is left out if one device's part alone would lose to a single device.
    double sweep(const std::function<Way(double share)>& way_at) {
        const auto time_at = [&](double share) { return time(*fixed_, 3, way_at(share)); };
        const double cpu = time_at(0);
        const double accelerator = time_at(1);
        std::pair best{std::numeric_limits<double>::infinity(), 0.5};
        for (const double share :
             {0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98}) {
            const bool hopeless = std::max((1 - share) * cpu, share * accelerator) > 3 * std::min(cpu, accelerator);
            if (!hopeless || share == 0.02 || share == 0.98) best = std::min(best, {time_at(share), share});
        }
        return best.second;
    }

    // A few of Mandelbrot's points on the boundary differ with the last bit.
    void check(const std::vector<double>& digest) const {
        std::size_t wrong = 0;
        for (std::size_t at = 0; at < std::min(digest.size(), expected_.size()); ++at) {
            if (!(std::abs(digest[at] - expected_[at]) <= 1e-3 * std::abs(expected_[at]))) ++wrong;
        }
        if (digest.size() != expected_.size() || wrong > digest.size() / 400)
            throw Error(sample_.name + " gave other results than on the CPU");
    }

    std::string last_reason() const {
        const std::vector<KernelStats> stats = adaptive_runtime_->stats();
        const KernelStats& busiest = *std::ranges::max_element(stats, {}, &KernelStats::dispatches);
        const double share = busiest.devices.size() > 1 ? busiest.devices[1].share : 0;
        return std::to_string(std::lround(100 * share)) + "%, " + busiest.reason;
    }

    std::string devices_;
    Sample sample_;
    std::shared_ptr<Dial> dial_ = std::make_shared<Dial>();
    Runtime fixed_runtime_;
    std::optional<Runtime> adaptive_runtime_;
    std::unique_ptr<Program> fixed_;
    std::unique_ptr<Program> adaptive_;
    std::vector<double> expected_;
};

void run_all(const std::string& devices, const std::vector<Sample>& samples) {
    std::printf("%-30s %9s %9s %9s %5s %9s %9s %7s %7s %9s %9s %9s  %s\n", "microseconds", "CPU", "GPU", "fixed",
                "share", "its first", "adaptive", "of best", "gain", "oneTBB", "CUDA", "both", "its share, and why");
    for (const Sample& sample : samples) {
        Contest contest{devices, sample};
        contest.hold("");
        if (sample.name != "chain k=16 zero-copy") continue;
        const Neighbours neighbours;
        contest.hold(", busy");
    }
}

}  // namespace
}  // namespace tandem::bench

int main(int count, char** arguments) {
    return tandem::bench::run_command("split_bench", {arguments, arguments + count}, tandem::bench::run_all);
}
