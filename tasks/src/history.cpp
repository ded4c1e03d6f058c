#include <tandem/tasks/history.hpp>

#include <algorithm>
#include <ranges>

namespace tandem::detail {
namespace {

/// More tasks than this are joined before they are followed, or noted, more than once.
constexpr std::size_t most_unjoined = 8;
constexpr std::size_t most_wide_reads = 16;
/// A set that has been larger gives its memory back when it is emptied.
constexpr std::size_t most_kept_capacity = 64;

void shorten(TaskSet& set, Predecessors& joiner) {
    if (set.tasks().size() > most_unjoined) set.forget_finished();
    if (set.tasks().size() <= most_unjoined) return;
    const TaskRef marker = joiner.join(set.tasks());
    set.clear();
    set.assign(marker);
}

void follow(const TaskSet& set, Predecessors& found) {
    for (const TaskRef task : set.tasks()) found.add(task, Reason::order);
}

}  // namespace

void TaskSet::insert(TaskRef task) {
    if (!tasks_.empty() && tasks_.back() == task) return;
    // Looking only when it would grow keeps an insertion O(1) on average.
    if (tasks_.size() == tasks_.capacity()) {
        if (tasks_.size() >= most_unjoined) forget_finished();
        tasks_.reserve(std::max(2 * tasks_.size(), most_unjoined));
    }
    tasks_.push_back(task);
}

void TaskSet::clear() {
    tasks_.clear();
    if (tasks_.capacity() <= most_kept_capacity) return;
    std::destroy_at(&tasks_);  // A small vector has no other way back to its inner room.
    std::construct_at(&tasks_);
}

void TaskSet::forget_finished() {
    tasks_.erase(std::ranges::remove_if(tasks_, &TaskRef::is_finished).begin(), tasks_.end());
}

// The newest tasks differ first.
bool operator==(const TaskSet& one, const TaskSet& other) {
    return std::ranges::equal(one.tasks() | std::views::reverse, other.tasks() | std::views::reverse);
}

History::WideRead* History::find_wide_read(Range elements) {
    const auto found = std::ranges::find(wide_reads_, elements, &WideRead::elements);
    return found != wide_reads_.end() ? &*found : nullptr;
}

History::WideRead& History::add_wide_read(Range elements, Predecessors& joiner) {
    if (wide_reads_.size() == most_wide_reads) {
        WideRead& oldest = wide_reads_.front();
        oldest.readers.forget_finished();
        shorten(oldest.readers, joiner);
        for (const TaskRef reader : oldest.readers.tasks())
            users_.update(oldest.elements, [&](Range, Users& users) { users.readers.insert(reader); });
        wide_reads_.erase(wide_reads_.begin());
    }
    WideRead added{elements, {}, {}, {}};
    // Runs whose tasks have finished merge, so that they are not looked at again.
    users_.update(elements, [&](Range, Users& users) {
        users.readers.forget_finished();
        users.writer.is_finished() ? static_cast<void>(users.writer = {}) : added.writers.insert(users.writer);
    });
    return wide_reads_.emplace_back(std::move(added));
}

void History::find_predecessors(TaskAccess& access, Predecessors& found, bool is_wanted) {
    const Range elements = access.elements;
    const bool reads = access.mode == AccessMode::read;
    access.finds_cleared = is_cleared_;
    if (elements.empty() || (is_cleared_ && access.mode != AccessMode::append)) return;

    WideRead* wide = reads ? find_wide_read(elements) : nullptr;
    if (wide == nullptr) {
        std::size_t runs = 0;
        users_.rephrase(elements, [&](Range run, Users& users) {
            ++runs;
            if (!elements.contains(run)) shorten(users.readers, found);  // Its parts will each have a copy.
        });
        if (reads && runs > most_unjoined) wide = &add_wide_read(elements, found);
    }
    if (wide != nullptr) {
        // Some of the writers have been overwritten, so their failure is found on the data and not by an edge. That
        // needs them finished, and nothing is chained behind a marker.
        wide->writers.forget_finished();
        const std::span writers = wide->writers.tasks();
        if (!writers.empty() && writers.back() != wide->joined)
            wide->writers.assign(wide->joined = found.join(writers));
        access.awaits_writer = !wide->writers.tasks().empty();
        return follow(wide->writers, found);
    }
    users_.rephrase(elements, [&](Range, const Users& users) {
        found.add(users.writer, access.reads_values() ? Reason::data : Reason::order);
        access.awaits_writer |= is_wanted && !users.writer.is_finished();
        if (!reads) follow(users.readers, found);
    });
    for (WideRead& other : reads ? std::span<WideRead>{} : wide_reads_) {
        if (!other.elements.overlaps(elements)) continue;
        shorten(other.readers, found);
        follow(other.readers, found);
    }
}

void History::add(const TaskAccess& access, TaskRef task) {
    const Range elements = access.elements;
    if (elements.empty() || (is_cleared_ && access.mode != AccessMode::append)) return bystanders_.insert(task);
    if (access.mode == AccessMode::read) {
        if (WideRead* wide = find_wide_read(elements)) return wide->readers.insert(task);
        return users_.update(elements, [&](Range, Users& users) { users.readers.insert(task); });
    }
    users_.update(elements, [&](Range, Users& users) {
        users.writer = task;
        users.readers.clear();
    });
    is_cleared_ = false;
    std::erase_if(wide_reads_, [&](const WideRead& wide) { return elements.contains(wide.elements); });
    for (WideRead& wide : wide_reads_) {
        if (wide.elements.overlaps(elements)) wide.writers.insert(task);
    }
}

void History::find_users(Predecessors& found) const {
    users_.visit(everything, [&](Range, const Users& users) {
        found.add(users.writer, Reason::order);
        follow(users.readers, found);
    });
    for (const WideRead& wide : wide_reads_) follow(wide.readers, found);
    follow(bystanders_, found);
}

}  // namespace tandem::detail
