#pragma once

#include <tandem/devices/cpu/cpu_device.hpp>

#include <atomic>

namespace tandem::detail {

/// The jobs that more threads may join, oldest first. All but `openings` need the crew's lock.
class ReadyList {
public:
    /// The threads that the jobs have room for. Outside the lock this is only a hint, hence relaxed.
    Index openings() const { return openings_.load(std::memory_order_relaxed); }

    CpuJob* oldest() const { return oldest_; }

    void open(CpuJob& job, int openings) {
        if (openings == 0) return;
        job.previous_ = newest_;
        job.next_ = nullptr;
        (newest_ != nullptr ? newest_->next_ : oldest_) = &job;
        newest_ = &job;
        add_openings(job, openings);
    }

    /// Returns the openings that the job had left.
    int close(CpuJob& job) {
        const int openings = job.openings_;
        if (openings == 0) return 0;
        (job.previous_ != nullptr ? job.previous_->next_ : oldest_) = job.next_;
        (job.next_ != nullptr ? job.next_->previous_ : newest_) = job.previous_;
        add_openings(job, -openings);
        return openings;
    }

    void join(CpuJob& job) {
        ++job.runners_;
        if (job.openings_ == 1) {
            close(job);
        } else {
            add_openings(job, -1);
        }
    }

    /// True for the last thread to leave. A thread leaves only when no piece is left, so nobody else need join.
    bool leave(CpuJob& job) {
        close(job);
        return --job.runners_ == 0;
    }

    /// A job that `wait` wants, among the first and last `reach`. A thread that waits for a queue finds its jobs at
    /// the old end; one that waits for a child task, at the new end.
    CpuJob* find(WaitId wait, int reach) const {
        CpuJob* from_old = oldest_;
        CpuJob* from_new = newest_;
        for (; from_old != nullptr && reach > 0; from_old = from_old->next_, from_new = from_new->previous_, --reach) {
            for (CpuJob* job : {from_old, from_new}) {
                if (wait == CpuDevice::any_job || job->wanted_by_->load(std::memory_order_relaxed) == wait) return job;
            }
        }
        return nullptr;
    }

private:
    void add_openings(CpuJob& job, int count) {
        job.openings_ += count;
        openings_.store(openings() + count, std::memory_order_relaxed);
    }

    CpuJob* oldest_ = nullptr;
    CpuJob* newest_ = nullptr;
    std::atomic<Index> openings_{0};
};

}  // namespace tandem::detail
