#pragma once

#include <tandem/tasks/agenda.hpp>

#include <atomic>
#include <cstdint>

namespace tandem::detail {

/// It is in one mailbox or list at a time, so that sending it allocates nothing.
struct Message {
    enum class Kind : std::uint8_t { run, prefetch, release, reminder };

    explicit Message(Kind of) : kind(of) {}

    Kind kind;
    Message* next = nullptr;
};

/// State that one thread at a time works on, and that no thread waits for. A thread that sends a message to an idle
/// actor becomes its *owner*, and puts it on its agenda. Otherwise the owner finds the message before it leaves.
class Actor : public Step {
public:
    void post(Message& message) {
        std::uintptr_t before = mailbox_.load(std::memory_order_relaxed);
        do {
            message.next = newest_in(before);
        } while (!mailbox_.compare_exchange_weak(before, reinterpret_cast<std::uintptr_t>(&message) | owned,
                                                 std::memory_order_acq_rel));
        if (before == 0) schedule();
    }

protected:
    /// `is_slow` as for `Agenda::add_slow`.
    explicit Actor(bool is_slow) : is_slow_(is_slow) {}
    ~Actor() = default;

    bool try_own() { return mailbox_.load(std::memory_order_relaxed) == 0 && change(0, owned); }

    /// The rest is for the owner. This fails if there are messages.
    bool try_leave() { return change(owned, 0); }
    void schedule() { is_slow_ ? Agenda::add_slow(*this) : Agenda::add(*this); }

    /// Calls `function(Message&)` for each that has come, oldest first.
    template <class Function>
    void read_messages(Function function) {
        if (mailbox_.load(std::memory_order_relaxed) == owned) return;
        Message* oldest = nullptr;
        Message* newest = newest_in(mailbox_.exchange(owned, std::memory_order_acq_rel));
        while (newest != nullptr) oldest = std::exchange(newest, std::exchange(newest->next, oldest));
        while (oldest != nullptr) function(*std::exchange(oldest, oldest->next));
    }

private:
    static constexpr std::uintptr_t owned = 1;

    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is a pointer with a tag.
    static Message* newest_in(std::uintptr_t mailbox) { return reinterpret_cast<Message*>(mailbox & ~owned); }

    bool change(std::uintptr_t from, std::uintptr_t to) {
        return mailbox_.compare_exchange_strong(from, to, std::memory_order_acq_rel);
    }

    /// The newest message, and whether it has an owner. Each change acquires and releases, which hands the messages to
    /// the owner, and the actor from one owner to the next.
    std::atomic<std::uintptr_t> mailbox_{0};
    const bool is_slow_;
};

}  // namespace tandem::detail
