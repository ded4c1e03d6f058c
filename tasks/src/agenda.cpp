#include <tandem/tasks/agenda.hpp>

namespace tandem::detail {

struct Agenda::Steps {
    void push(Step& step) {
        step.next_ = nullptr;
        (first != nullptr ? last->next_ : first) = &step;
        last = &step;
    }
    Step& pop() { return *std::exchange(first, first->next_); }

    Step* first = nullptr;
    Step* last = nullptr;
};

/// It has no destructor, so it still serves those of static objects.
struct Agenda::OfThread {
    Taker* swap_taker(Taker* other) {
        if (taker != nullptr) taker->let_go();
        return std::exchange(taker, other);
    }

    const Frame* frame = nullptr;
    Taker* taker = nullptr;
    TaskList released;
    Steps steps;
    Steps slow_steps;
    bool is_running = false;
};

Agenda::OfThread& Agenda::of_thread() {
    thread_local constinit OfThread own;
    return own;
}

Frame::Frame(Task& of, const Binding* with_bindings)
    : task(of),
      bindings(with_bindings),
      outer(std::exchange(Agenda::of_thread().frame, this)),
      depth(outer != nullptr ? outer->depth + 1 : 1),
      outer_taker_(Agenda::of_thread().swap_taker(nullptr)) {}

Frame::~Frame() {
    Agenda::of_thread().frame = outer;
    Agenda::of_thread().taker = outer_taker_;
}

const Frame* Frame::innermost() {
    return Agenda::of_thread().frame;
}

Agenda::Scope::Scope(Taker* taker)
    : outer_taker_(of_thread().swap_taker(taker)), was_running_(std::exchange(of_thread().is_running, false)) {}

Agenda::Scope::~Scope() {
    of_thread().swap_taker(outer_taker_);
    of_thread().is_running = was_running_;
}

void Agenda::add(Task& task) {
    of_thread().released.push_back(task);
}

void Agenda::add(Step& step) {
    of_thread().steps.push(step);
}

void Agenda::add_slow(Step& step) {
    of_thread().slow_steps.push(step);
}

bool Agenda::is_empty() {
    return !has_quick_work() && of_thread().slow_steps.first == nullptr;
}

bool Agenda::has_quick_work() {
    return !of_thread().released.empty() || of_thread().steps.first != nullptr;
}

bool Agenda::is_running() {
    return of_thread().is_running;
}

Taker* Agenda::taker() {
    return of_thread().taker;
}

void Agenda::run() {
    OfThread& own = of_thread();
    if (own.is_running) return;
    for (own.is_running = true; !is_empty();) {
        if (own.steps.first != nullptr) {
            own.steps.pop().perform();
        } else if (Task* task = own.released.front()) {
            task->owner->advance(own.released.erase(*task));
        } else {
            if (own.taker != nullptr) own.taker->let_go();
            own.slow_steps.pop().perform();
        }
    }
    own.is_running = false;
}

}  // namespace tandem::detail
