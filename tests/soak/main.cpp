// Packets of every kind from 32 threads, some failing and some cancelled. Each must have run exactly as often as its
// event says: once if it succeeded or threw, and never if it was cancelled or skipped.
//
// Usage: soak [PACKETS [DEVICES]]    (default: 100000000, cpu)

#include "kernel.hpp"

#include <support/resident_memory.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <iostream>
#include <random>

namespace tandem::test {
namespace {

constexpr int threads = 32;
constexpr int threads_per_queue = 4;
constexpr int batch_size = 256;

struct Planted : std::exception {};

enum Fate { succeeded, threw, cancelled, skipped, fates };
using Tally = std::array<std::atomic<Index>, fates>;

Fate fate_of(const Event& event) {
    try {
        event.wait();
        return succeeded;
    } catch (const Planted&) {
        return threw;
    } catch (const Cancelled&) {
        return cancelled;
    } catch (const Error& error) {
        if (std::string_view{error.what()}.find("skipped") == std::string_view::npos) throw;
        return skipped;
    }
}

class Producer {
public:
    Producer(Runtime& runtime, Queue& queue, int seed)
        : queue_(queue),
          devices_(runtime.devices()),
          chain_(runtime, 1),
          counters_(runtime, batch_size),
          random_(seed) {}

    void run_batch(Tally& tally) {
        chain_.overwrite()[0] = 0;
        std::ranges::fill(counters_.overwrite(), 0);
        for (int slot = 0; slot < batch_size; ++slot) {
            submit(slot);
            if (one_in(200)) packets_[random_() % (slot + 1)].event.cancel();
        }
        for (int slot = batch_size - 1; slot >= 0; --slot) ++tally[judge(slot)];
    }

private:
    struct Sent {
        Event event;
        bool is_kernel = false;
        std::atomic<int> runs;
    };

    bool one_in(unsigned count) { return random_() % count == 0; }

    void submit(int slot) {
        Sent& sent = packets_[slot];
        sent.runs = 0;
        const auto body = [&runs = sent.runs, fails = one_in(300)] {
            ++runs;
            if (fails) throw Planted{};
        };
        const Event earlier = slot > 0 && one_in(16) ? packets_[random_() % slot].event : Event{};
        sent.is_kernel = one_in(64);
        if (sent.is_kernel) {
            sent.event = count_on(devices_[random_() % devices_.size()].id, queue_, counters_, slot, earlier);
        } else if (earlier.handle()) {
            sent.event = queue_.submit(body, after(earlier));
        } else if (one_in(8)) {
            sent.event = one_in(8) ? queue_.submit(body, writes(chain_)) : queue_.submit(body, updates(chain_));
        } else {
            sent.event = one_in(2000) ? queue_.submit(body, barrier_bit()) : queue_.submit(body);
        }
    }

    Fate judge(int slot) {
        const Sent& sent = packets_[slot];
        const Fate fate = fate_of(sent.event);
        const int runs = sent.is_kernel && fate == succeeded ? counters_.read({slot, slot + 1})[0] : sent.runs.load();
        if (runs != (fate == succeeded || fate == threw ? 1 : 0))
            throw Error("a packet of fate " + std::to_string(fate) + " ran " + std::to_string(runs) + " times");
        return fate;
    }

    Queue& queue_;
    std::vector<DeviceInfo> devices_;
    Buffer<int> chain_;
    Buffer<int> counters_;
    std::mt19937 random_;
    std::array<Sent, batch_size> packets_;
};

void soak(Index packets, const std::string& devices) {
    constexpr int stretches = 10;
    Runtime runtime{devices};
    std::vector<Queue> queues;
    queues.reserve(threads / threads_per_queue);
    for (int number = 0; number < threads / threads_per_queue; ++number)
        queues.emplace_back(runtime, QueueOptions{.capacity = std::size_t{16} << number,
                                                  .priority = number == 0 ? Priority::high : Priority::normal});
    Tally tally{};
    std::vector<std::int64_t> bytes;
    for (int stretch = 0; stretch < stretches; ++stretch) {
        const auto produce = [&](int thread) {
            Producer producer{runtime, queues[thread / threads_per_queue], stretch * threads + thread};
            for (Index sent = 0; sent < divide_up(packets, stretches * threads); sent += batch_size)
                producer.run_batch(tally);
        };
        std::array<std::future<void>, threads> running;
        for (int thread = 0; thread < threads; ++thread)
            running[thread] = std::async(std::launch::async, produce, thread);
        for (std::future<void>& one : running) one.get();
        bytes.push_back(resident_bytes());
    }
    std::cout << tally[succeeded] << " succeeded, " << tally[threw] << " threw, " << tally[cancelled]
              << " were cancelled, " << tally[skipped] << " were skipped.\nMiB in memory after each tenth:";
    for (const std::int64_t held : bytes) std::cout << ' ' << (held >> 20);
    std::cout << '\n';
    if (std::ranges::any_of(tally, [](const auto& count) { return count == 0; })) throw Error("a fate never came up");
    // A byte for each packet would show in a long run. A short one is still filling its pools.
    if (packets >= 50'000'000 && bytes.back() - bytes[1] > packets / 10) throw Error("memory has grown");
}

}  // namespace
}  // namespace tandem::test

int main(int count, char** arguments) {
    try {
        tandem::test::soak(count > 1 ? std::stoll(arguments[1]) : 100'000'000, count > 2 ? arguments[2] : "cpu");
    } catch (const std::exception& error) {
        std::cerr << "soak: " << error.what() << '\n';
        return 1;
    }
}
