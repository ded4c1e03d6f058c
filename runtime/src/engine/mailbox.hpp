#pragma once

#include <tandem/queues/doorbell.hpp>

#include <boost/lockfree/queue.hpp>

namespace tandem::detail {

struct Run;
struct Task;

/// News for the engine from threads that do not wait for its lock. Gates share it, since a signal may fire after the
/// engine has gone.
class Mailbox {
public:
    struct Letter {
        enum class News { chunk_ended, gate_opened, body_destroyed };

        News news;
        Task* task;
        Run* run;
    };

    /// The caller sees to it that the engine gets a turn: it tries to take one, or rings the doorbell.
    void post(Letter letter) { letters_.push(letter); }
    bool take(Letter& letter) { return letters_.pop(letter); }
    bool has_letters() const { return !letters_.empty(); }

    /// The dispatcher's. The rings of all queues ring it too.
    Doorbell& doorbell() { return doorbell_; }

private:
    static constexpr std::size_t first_capacity = 64;

    boost::lockfree::queue<Letter> letters_{first_capacity};
    Doorbell doorbell_;
};

}  // namespace tandem::detail
