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
            split_.finished(slot, flight.slices.size(), flight.end - flight.start, split_.start_time() + now());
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
        return std::max(seconds_of(slot, slices),
                        slot == 0 ? machine_.least_cpu_seconds : machine_.least_accelerator_seconds);
    }

    void hand_out() {
        for (std::size_t slot = 0; slot < running_.size(); ++slot) {
            for (Range slices;
                 !(slices = split_.next(slot, split_.start_time() + now(), running_[0].empty() ? nullptr : this))
                      .empty();) {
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
        info.kind = id == 0 ? DeviceKind::cpu : DeviceKind::gpu;
        scheduler_.add_device(info);
        // By their make, all are alike.
        scheduler_.costs.device(id).peaks = {1e9, 1e9};
        if (id > 0) scheduler_.costs.device(id).overhead_seconds.add(accelerator_overhead_seconds);
    }
}

void VirtualMachine::start(const Policy& policy, detail::Plan& plan) {
    std::vector<detail::Eligible> devices;
    devices.reserve(seconds.size());
    for (DeviceId id = 0; id < std::ssize(seconds); ++id) devices.push_back({id, 1e9});
    const detail::Facts facts{
        .kernel = this, .items = work.slices, .work = work, .is_divisible = divisible, .devices = devices};
    scheduler_.assess(facts, now_, plan);
    std::ranges::for_each(plan.candidates, adjust);
    plan.situation.exchange_seconds = 0;  // Here no thread is held up by launching.
    detail::Scheduler::ask(facts, policy, plan);
    scheduler_.decide(facts, now_, plan);
    scheduler_.note_start(plan);
}

double VirtualMachine::wait_seconds_in_stream(int in_flight, int count) {
    std::deque<detail::Plan> plans;
    for (; count > 0; --count, now_ += seconds[1] / in_flight) {
        if (std::ssize(plans) == in_flight) {
            Run{*this, plans.front().split}.finish();
            scheduler_.note_end(plans.front(), false, {}, now_);
            plans.pop_front();
        }
        start(*one_device(1), plans.emplace_back());
    }
    return plans.back().candidates[1].wait_seconds;
}

VirtualMachine::Outcome VirtualMachine::run(const Policy& policy) {
    detail::Plan plan;
    start(policy, plan);
    Outcome outcome = Run{*this, plan.split}.finish();
    if (!plan.split.sole_slot()) outcome.seconds += split_delay_seconds;
    scheduler_.note_end(plan, false, {}, now_ += outcome.seconds);
    return outcome;
}

double VirtualMachine::seconds_after(int count) {
    for (int earlier = 1; earlier < count; ++earlier) run();
    return run().seconds;
}

}  // namespace tandem::test
