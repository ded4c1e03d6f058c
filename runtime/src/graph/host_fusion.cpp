#include "graph/host_fusion.hpp"

#include <tandem/devices/cpu/shift.hpp>
#include <tandem/queues/spin_lock.hpp>

#include "engine/run.hpp"

#include <atomic>
#include <mutex>
#include <optional>

namespace tandem::detail {
namespace {

/// A turn for the engine, and a look for urgent work, comes at least this often.
constexpr int steps_per_turn = 256;

/// Chooses between sharing the steps among threads and running them in their order on one. For steps of under a
/// microsecond, handing them from core to core can cost more than it gains.
class Pace {
public:
    bool should_run_alone(std::size_t steps) const {
        const std::optional<double> shared = shared_seconds_.value();
        if (!shared || *shared > longest_tiny_step_seconds * static_cast<double>(steps)) return false;
        const bool is_better_alone = alone_seconds_.value().value_or(0) < *shared;
        return is_better_alone != (replays_ % trial_period == 0);
    }

    void observe(bool alone, double seconds) {
        (alone ? alone_seconds_ : shared_seconds_).add(seconds);
        ++replays_;
    }

private:
    static constexpr double longest_tiny_step_seconds = 1e-6;
    /// One replay in this many tries the other way.
    static constexpr unsigned trial_period = 128;

    Estimate shared_seconds_;
    Estimate alone_seconds_;
    unsigned replays_ = 0;
};

class HostFusion final : public Fusion {
public:
    explicit HostFusion(Fusion fusion) : Fusion(std::move(fusion)), nodes_(steps.size()) {
        std::vector<std::vector<int>> successors(steps.size());
        for (int step = 0; step < std::ssize(steps); ++step) {
            for (const int earlier : recording.predecessors[step]) successors[earlier].push_back(step);
        }
        for (int step = 0; step < std::ssize(steps); ++step) {
            Node& node = nodes_[step];
            node.entry = steps[step].code->cpu[0];
            node.has_parameters = !steps[step].parameters.empty();
            node.waiting = node.predecessors = static_cast<int>(recording.predecessors[step].size());
            node.first_successor = static_cast<int>(successors_.size());
            successors_.insert(successors_.end(), successors[step].begin(), successors[step].end());
            node.last_successor = static_cast<int>(successors_.size());
            if (node.predecessors == 0) roots_.push_back(step);
            if (successors[step].empty()) ++sinks_;
        }
        ready_.reserve(steps.size());
    }

    void work(const FusedBodies& bodies, Shift& shift) {
        Worker worker{bodies, shift, static_cast<const Run&>(shift.job())};
        // No other thread joins before the first has offered work.
        if (shift.claim() == 0) begin();
        is_alone_ ? run_in_order(worker) : run_shared(worker);
        if (sinks_left_.load(std::memory_order_acquire) != 0) return;
        shift.close();
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    struct Node {
        HostEntry entry = nullptr;
        int first_successor = 0;
        int last_successor = 0;
        int predecessors = 0;
        /// The last to count it down acquires what the others did, `is_skipped` included.
        std::atomic<int> waiting{0};
        std::atomic<bool> is_skipped{false};
        bool has_parameters = false;
    };

    struct Worker {
        const FusedBodies& bodies;
        Shift& shift;
        const Run& run;
        Launch launch = {};
        Binding bindings[max_accesses] = {};
        int steps_run = 0;

        bool carries_on() { return (++steps_run % steps_per_turn != 0 && !shift.is_called_away()) || shift.carry_on(); }
    };

    static constexpr int none = -1;

    std::span<const int> successors_of(const Node& node) const {
        return {successors_.data() + node.first_successor, successors_.data() + node.last_successor};
    }

    void begin() {
        is_alone_ = pace_.should_run_alone(nodes_.size());
        next_in_order_ = 0;
        if (!is_alone_) ready_.assign(roots_.rbegin(), roots_.rend());
        failure_ = nullptr;
        sinks_left_.store(sinks_, std::memory_order_relaxed);
        start_time_ = now_seconds();
    }

    void end() { pace_.observe(is_alone_, now_seconds() - start_time_); }

    void run_step(int step, Worker& worker) {
        Node& node = nodes_[step];
        try {
            if (!node.is_skipped.load(std::memory_order_relaxed) && !worker.shift.is_withdrawn()) {
                if (node.has_parameters) bind_step(steps[step], worker.run, worker.bindings);
                worker.launch.kernel = worker.bodies.bodies[step].get();
                return node.entry(worker.launch, {0, 1}, {worker.bindings, nullptr, 0});
            }
        } catch (...) {
            const std::lock_guard lock{lock_};
            if (!failure_) failure_ = std::current_exception();
        }
        node.is_skipped.store(false, std::memory_order_relaxed);
        for (const int successor : successors_of(node))
            nodes_[successor].is_skipped.store(true, std::memory_order_relaxed);
    }

    void run_in_order(Worker& worker) {
        for (int step = next_in_order_; step < std::ssize(nodes_); ++step) {
            if (!worker.carries_on()) {
                next_in_order_ = step;
                return;
            }
            run_step(step, worker);
        }
        end();
        sinks_left_.store(0, std::memory_order_relaxed);
    }

    /// A thread goes on with the first successor that it makes ready, and leaves the others to whoever comes.
    void run_shared(Worker& worker) {
        for (int step = take_ready(worker); step != none;) {
            if (!worker.carries_on()) return make_ready(step);
            run_step(step, worker);
            Node& node = nodes_[std::exchange(step, none)];
            node.waiting.store(node.predecessors, std::memory_order_relaxed);
            for (const int successor : successors_of(node)) {
                if (nodes_[successor].waiting.fetch_sub(1, std::memory_order_acq_rel) != 1) continue;
                if (step == none) {
                    step = successor;
                } else {
                    make_ready(successor);
                    worker.shift.offer();
                }
            }
            if (successors_of(node).empty() && sinks_left_.fetch_sub(1, std::memory_order_acq_rel) == 1) end();
            if (step == none) step = take_ready(worker);
        }
    }

    void make_ready(int step) {
        const std::lock_guard lock{lock_};
        ready_.push_back(step);
    }

    int take_ready(Worker& worker) {
        std::unique_lock lock{lock_};
        if (ready_.empty()) return none;
        const int step = ready_.back();
        ready_.pop_back();
        const bool has_more = !ready_.empty();
        lock.unlock();
        if (has_more) worker.shift.offer();
        return step;
    }

    std::vector<Node> nodes_;
    std::vector<int> successors_;
    std::vector<int> roots_;
    int sinks_ = 0;

    // Set at the start of a replay, or used by one thread at a time.
    Pace pace_;
    bool is_alone_ = false;
    int next_in_order_ = 0;
    double start_time_ = 0;

    /// Guards the next two.
    alignas(64) SpinLock lock_;
    std::vector<int> ready_;
    std::exception_ptr failure_;
    /// Whoever reads 0 acquires all that the steps did.
    std::atomic<int> sinks_left_{0};
};

void run_fused(const Launch& launch, Range /*units*/, const HostThread& thread) {
    const auto& bodies = *static_cast<const FusedBodies*>(launch.kernel);
    static_cast<HostFusion&>(*bodies.fusion).work(bodies, *thread.shift);
}

}  // namespace

constexpr KernelCode fused_host_tasks = shared_host_code("graph", &run_fused);

std::shared_ptr<Fusion> make_host_fusion(Fusion fusion) {
    return std::make_shared<HostFusion>(std::move(fusion));
}

}  // namespace tandem::detail
