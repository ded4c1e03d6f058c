#include "virtual_machine.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <string>

namespace tandem::test {

/// One dispatch. It is also the CPU's running chunk.
class VirtualMachine::Run final : public detail::RunningChunk {
public:
    Run(const VirtualMachine& machine, detail::Split& split)
        : machine_(machine), split_(split), running_(split.slots()) {
        outcome_.slices_by_device.resize(split.slots());
    }

    Outcome finish() {
        constexpr double least_review_seconds = 20e-6;
        while (true) {
            hand_out();
            const auto first = std::ranges::min_element(running_, {}, [](const std::deque<Flight>& flights) {
                return flights.empty() ? std::numeric_limits<double>::infinity() : flights.front().end;
            });
            if (first->empty()) return outcome_;
            const Flight flight = first->front();
            now() = std::min(flight.end, now() + std::max(least_review_seconds, now() / 100));
            if (now() < flight.end) continue;
            const auto slot = static_cast<std::size_t>(first - running_.begin());
            first->pop_front();
            split_.finished(slot, flight.slices.size(), flight.end - flight.start, now());
            outcome_.slices_by_device[slot] += flight.slices.size();
            outcome_.chunks.push_back(flight.slices);
        }
    }

    Range unclaimed() const override {
        const Flight& flight = running_[0].front();
        const Index granule = machine_.work.granule;
        Range open{flight.slices.first / granule, divide_up(flight.slices.last, granule)};
        while (!open.empty()) {
            const Index middle = (open.first + open.last) / 2;
            const bool reached =
                flight.start + seconds_of(0, {flight.slices.first, middle * granule}) <= outcome_.seconds;
            open = reached ? Range{middle + 1, open.last} : Range{open.first, middle};
        }
        return {std::min(open.first * granule, flight.slices.last), flight.slices.last};
    }

    Index cut_at(Index slice) override {
        Flight& flight = running_[0].front();
        flight.slices.last = std::max(slice, unclaimed().first);
        flight.end = flight.start + chunk_seconds(0, flight.slices);
        return flight.slices.last;
    }

private:
    struct Flight {
        Range slices;
        double start;
        double end;
    };

    double& now() { return outcome_.seconds; }

    double seconds_of(std::size_t slot, Range slices) const {
        const auto below = [&](Index slice) {
            return machine_.cost_below(static_cast<double>(slice) / static_cast<double>(machine_.work.slices));
        };
        return machine_.seconds[slot] * (below(slices.last) - below(slices.first));
    }

    double chunk_seconds(std::size_t slot, Range slices) const {
        return std::max(seconds_of(slot, slices), slot == 0 ? machine_.least_cpu_seconds : 0);
    }

    void hand_out() {
        for (std::size_t slot = 0; slot < running_.size(); ++slot) {
            for (Range slices; !(slices = split_.next(slot, now(), running_[0].empty() ? nullptr : this)).empty();) {
                const double ready = now() + (slot == 0 ? 0 : accelerator_overhead_seconds);
                const double start = running_[slot].empty() ? ready : std::max(ready, running_[slot].back().end);
                running_[slot].push_back({slices, start, start + chunk_seconds(slot, slices)});
            }
        }
    }

    const VirtualMachine& machine_;
    detail::Split& split_;
    std::vector<std::deque<Flight>> running_;
    Outcome outcome_;
};

VirtualMachine::VirtualMachine(std::vector<double> whole_seconds) : seconds(std::move(whole_seconds)) {
    for (DeviceId id = 0; id < std::ssize(seconds); ++id) {
        DeviceInfo info;
        info.id = id;
        info.name = std::to_string(id);
        model_.add_device(info);
    }
}

VirtualMachine::Outcome VirtualMachine::run(const Policy& policy) {
    detail::KernelCosts& kernel = model_.kernel(this, "kernel");
    const detail::CostModel::Subject subject{&kernel, &kernel.experiences[{}], static_cast<double>(work.slices)};
    std::vector<Candidate> candidates;
    for (DeviceId id = 0; id < std::ssize(seconds); ++id) {
        Candidate& candidate = candidates.emplace_back(Candidate{id, id == 0 ? DeviceKind::cpu : DeviceKind::gpu});
        candidate.overhead_seconds = id == 0 ? 0 : accelerator_overhead_seconds;
        model_.describe(subject, candidate);
        adjust(candidate);
    }
    Situation situation{candidates, divisible};
    detail::CostModel::describe(subject, situation);

    detail::Split split;
    split.begin(work, situation, policy, 0);
    model_.note_start(subject, split);
    if (starts_cold) split.note_cold_start();
    Outcome outcome = Run{*this, split}.finish();
    model_.note_end(subject, split, outcome.seconds);
    return outcome;
}

double VirtualMachine::seconds_after(int count) {
    for (int earlier = 1; earlier < count; ++earlier) run();
    return run().seconds;
}

}  // namespace tandem::test
