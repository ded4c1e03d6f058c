#pragma once

#include <tandem/devices/cpu/cpu_device.hpp>

#include <atomic>

namespace tandem::detail {

/// The jobs that more threads may join: the urgent ones, and then the others, each oldest first. All but the counts of
/// openings need the crew's lock.
class ReadyList {
public:
    /// The threads that the jobs have room for. Outside the lock these are only hints, hence relaxed.
    Index openings() const { return openings_.load(std::memory_order_relaxed); }
    Index urgent_openings() const { return urgent_openings_.load(std::memory_order_relaxed); }

    const std::atomic<Index>& urgent_openings_hint() const { return urgent_openings_; }

    CpuJob* first() const { return urgent_.oldest != nullptr ? urgent_.oldest : ordinary_.oldest; }

    void open(CpuJob& job, int openings) {
        if (openings > 0 && openings_of(job) == 0) {
            Lane& lane = lane_of(job);
            job.previous_ = lane.newest;
            job.next_ = nullptr;
            (lane.newest != nullptr ? lane.newest->next_ : lane.oldest) = &job;
            lane.newest = &job;
        }
        add_openings(job, openings);
    }

    /// Returns the openings that the job had left.
    int close(CpuJob& job) {
        const int openings = openings_of(job);
        if (openings == 0) return 0;
        Lane& lane = lane_of(job);
        (job.previous_ != nullptr ? job.previous_->next_ : lane.oldest) = job.next_;
        (job.next_ != nullptr ? job.next_->previous_ : lane.newest) = job.previous_;
        add_openings(job, -openings);
        return openings;
    }

    void join(CpuJob& job) {
        ++job.runners_;
        if (openings_of(job) == 1) {
            close(job);
        } else {
            add_openings(job, -1);
        }
    }

    /// True if that ends the job.
    static bool leave(CpuJob& job, int runners) { return (job.runners_ -= runners) == 0 && openings_of(job) == 0; }

    /// A job that `wait` wants, among the first and last `reach` of a kind. A thread that waits for a queue finds its
    /// jobs at the old end; one that waits for a child task, at the new end.
    CpuJob* find(WaitId wait, int reach) const {
        CpuJob* job = find(urgent_, wait, reach);
        return job != nullptr ? job : find(ordinary_, wait, reach);
    }

private:
    struct Lane {
        CpuJob* oldest = nullptr;
        CpuJob* newest = nullptr;
    };

    static int openings_of(const CpuJob& job) { return job.openings_.load(std::memory_order_relaxed); }
    Lane& lane_of(const CpuJob& job) { return job.is_urgent() ? urgent_ : ordinary_; }

    static CpuJob* find(const Lane& lane, WaitId wait, int reach) {
        CpuJob* from_old = lane.oldest;
        CpuJob* from_new = lane.newest;
        for (; from_old != nullptr && reach > 0; from_old = from_old->next_, from_new = from_new->previous_, --reach) {
            for (CpuJob* job : {from_old, from_new}) {
                if (wait == CpuDevice::any_job || job->wanted_by_->load(std::memory_order_relaxed) == wait) return job;
            }
        }
        return nullptr;
    }

    void add_openings(CpuJob& job, int count) {
        job.openings_.store(openings_of(job) + count, std::memory_order_relaxed);
        openings_.store(openings() + count, std::memory_order_relaxed);
        if (job.is_urgent()) urgent_openings_.store(urgent_openings() + count, std::memory_order_relaxed);
    }

    Lane urgent_;
    Lane ordinary_;
    std::atomic<Index> openings_{0};
    /// Every working thread reads it, and it seldom changes.
    alignas(64) std::atomic<Index> urgent_openings_{0};
};

}  // namespace tandem::detail
