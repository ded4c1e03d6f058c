#pragma once

#include <tandem/tasks/agenda.hpp>
#include <tandem/tasks/intake.hpp>
#include <tandem/tasks/job_board.hpp>
#include <tandem/tasks/recruiter.hpp>

#include <condition_variable>
#include <mutex>

namespace tandem::detail {

/// The threads that run a runtime's CPU work. Any thread may call any member.
///
/// There are so many *places*, and a thread needs one to run the user's code. A worker takes any task or job, and looks
/// for the next a moment before it leaves. A waiting thread *helps* with those that it needs; if it has to sleep inside
/// a task, it gives its place up.
class Workers final : private Recruiter::Client {
public:
    class Client {
    public:
        /// Runs a task from a ready list, on a thread that has a place.
        virtual void run(Task& task) noexcept = 0;
        /// A thread that is at work has a moment to spare.
        virtual void poll() noexcept = 0;

    protected:
        ~Client() = default;
    };

    Workers(const Recruiter::Settings& settings, Intake& intake, Client& client);
    ~Workers() { stop(); }
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;

    /// Gathers tasks that need a thread. The calling thread may keep one, and the others go to the ready lists
    /// together.
    class Batch {
    public:
        /// Tasks from a ring do not go ahead of those that the thread has already.
        explicit Batch(Workers& workers, bool is_from_ring = false) : workers_(workers), is_from_ring_(is_from_ring) {}
        ~Batch();
        Batch(const Batch&) = delete;
        Batch& operator=(const Batch&) = delete;

        void add(Task& task);

    private:
        Workers& workers_;
        bool is_from_ring_;
        TaskList normal_;
        TaskList urgent_;
    };

    /// Calls a worker for a packet that has been announced, unless one is looking already.
    void call_for_packet();

    /// Works on a job from within `Client::run`, with up to `most_threads` in all. Unless it is `brief`, others are
    /// asked at once, and else when the shift is opened.
    void lead(Job& job, Task& task, int most_threads, bool brief);

    /// The threads that are at work, and those of them that cannot join a job since they are in tasks of their own.
    /// That is all of them while more tasks are ready than the `known` ones.
    int at_work() const { return at_work_in(state_.load(std::memory_order_relaxed)); }
    int occupied(std::size_t known) const;
    int jobs() const { return board_.jobs(); }
    int looking() const { return looking_in(state_.load(std::memory_order_relaxed)); }

    /// Waits for the workers to leave. No task may be ready or running.
    void stop() { recruiter_->stop(); }

    /// One thread's stay in a loop that runs tasks: that of a worker, or of a wait.
    class Runner final : private Taker {
    public:
        /// For a wait. `wanted` may change meanwhile.
        Runner(Workers& workers, const Wanted& wanted) : Runner(workers, wanted, -1) {}
        /// Blocks until the thread has the place back that it had inside its task.
        ~Runner();
        Runner(const Runner&) = delete;
        Runner& operator=(const Runner&) = delete;

        /// Runs wanted work for as long as it finds some. False if it found none. It looks at `awaited` first, and
        /// through all of the lists only if it is `thorough`.
        bool help(Task* awaited, bool thorough);

        void let_go() override;

        /// From then on `help` returns after the task, or the piece of a job, that it is running.
        void stop_after(std::chrono::nanoseconds time);
        bool is_overdue() const;

        /// Before the thread sleeps. Throws Error if it is inside a task, and no other thread can take its place.
        void step_aside();

    private:
        friend class Workers;
        friend class Shift;

        /// What it has found.
        struct Work {
            Task* task = nullptr;
            JobBoard::Slot* slot = nullptr;

            explicit operator bool() const { return task != nullptr || slot != nullptr; }
        };

        enum class Place : std::uint8_t { none, own, borrowed, given_up };

        /// `list` is a worker's own, or -1.
        Runner(Workers& workers, const Wanted& wanted, int list);

        bool try_keep(Task& task) override;

        Work find(Task* awaited, bool thorough);
        void put_back(Work work);
        void run_from(Work work);
        bool is_called_away() const;

        Workers& workers_;
        const Wanted& wanted_;
        const bool is_worker_;
        std::optional<std::chrono::steady_clock::time_point> deadline_;
        ReadyLists::Seeker seeker_;
        Runner* const outer_;
        /// `borrowed` and `given_up` are for that of the task that it is inside, which `outer_` has got.
        Place place_ = Place::none;
        Task* kept_ = nullptr;
        Agenda::Scope scope_{this};
    };

private:
    friend class Shift;

    static constexpr std::uint32_t one_at_work = 1;
    static constexpr std::uint32_t one_looking = 1U << 16;
    static int at_work_in(std::uint32_t state) { return static_cast<int>(state % one_looking); }
    static int looking_in(std::uint32_t state) { return static_cast<int>(state / one_looking); }

    void arrive() override { state_ += one_looking; }
    void serve(int number) override;
    void leave() override { call_for_backlog(); }

    int guest_list() const;
    void push(TaskList& tasks, bool are_urgent);
    void call_for_backlog();
    bool has_urgent_work() const { return ready_.has_urgent() || board_.has_urgent_openings(); }
    void release_place(std::uint32_t becomes);
    void await_place();

    const int threads_;
    Intake& intake_;
    Client& client_;
    ReadyLists ready_;
    JobBoard board_;
    /// Shared with the oneTBB tasks that were enqueued for it.
    const std::shared_ptr<Recruiter> recruiter_;

    /// The threads at work, and the workers that are looking for some. Sequentially consistent: work is announced and
    /// then this is read, and a thread changes this and then looks for work.
    alignas(64) std::atomic<std::uint32_t> state_{0};
    /// Threads that have woken inside a task, and get the next places. Sequentially consistent, for the same reason.
    alignas(64) std::atomic<int> resuming_{0};
    std::mutex resume_mutex_;
    std::condition_variable place_freed_;
};

/// One thread's part in a job.
class Shift {
public:
    /// Lets other threads join a job that was expected to be brief.
    void open();

    /// Gives the runtime a moment, which a thread should do every 200 us or so. False if it must stop, since urgent
    /// work needs its place, or the job has more than `most_threads`. The job stays open for it.
    [[nodiscard]] bool carry_on(int most_threads);

private:
    friend class Workers;

    Shift(Workers::Runner& runner, Job& job, Task& task, JobBoard::Slot* slot, int most_threads = 0)
        : runner_(runner), job_(job), task_(task), slot_(slot), most_threads_(most_threads) {}

    void work();

    Workers::Runner& runner_;
    Job& job_;
    Task& task_;
    JobBoard::Slot* slot_;
    /// Not 0 for the thread that leads.
    int most_threads_;
};

}  // namespace tandem::detail
