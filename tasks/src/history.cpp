#include <tandem/tasks/history.hpp>

namespace tandem::detail {
namespace {

/// A write takes its elements out of up to so many overlapping reads. Leaving them costs only needless edges.
constexpr std::size_t most_cut_reads = 32;

/// Notes whether a task that it passes on is unfinished.
class Unfinished final : public Predecessors {
public:
    explicit Unfinished(Predecessors& found) : found_(found) {}

    void add(TaskRef task, Reason reason) override {
        has_any |= !task.is_finished();
        found_.add(task, reason);
    }
    TaskRef join(std::span<const TaskRef> tasks) override { return found_.join(tasks); }

    bool has_any = false;

private:
    Predecessors& found_;
};

}  // namespace

void History::find_predecessors(TaskAccess& access, Predecessors& found, bool is_wanted) {
    access.finds_cleared = is_cleared_;
    if (touches_nothing(access)) return;
    const bool writes = access.mode != AccessMode::read;
    const Reason reason = access.reads_values() ? Reason::data : Reason::order;
    Unfinished unfinished{found};
    layout.visit(region_of(access), [&](const Box& box) {
        writers_.find({box, reason, writes}, is_wanted ? unfinished : found);
        if (writes && !readers_.empty()) readers_.find({box, Reason::order, true}, found);
    });
    access.awaits_writer = unfinished.has_any;
}

void History::add(const TaskAccess& access, TaskRef task) {
    if (touches_nothing(access)) return bystanders_.insert(task);
    layout.visit(region_of(access), [&](const Box& box) {
        if (access.mode == AccessMode::read) return readers_.add(box, task);
        if (!writers_.replace(box, task)) {
            writers_.add(box, task);
            writers_.erase(box, task, std::numeric_limits<std::size_t>::max());
        }
        if (!readers_.empty()) readers_.erase(box, {}, most_cut_reads);
        is_cleared_ = false;
    });
}

std::vector<std::pair<TaskRef, Box>> History::last_writers(const Region& region, std::size_t most) const {
    std::vector<std::pair<TaskRef, Box>> found;
    if (writers_.size() > most) return found;
    layout.visit(region, [&](const Box& wanted) {
        writers_.visit([&](const Box& box, TaskRef task) {
            if (box.overlaps(wanted) && !task.is_finished()) found.emplace_back(task, box.intersection(wanted));
        });
    });
    return found;
}

void History::find_users(Predecessors& found) {
    const TaskMap::Search all{Box{everything}.with(1, everything).with(2, everything), Reason::order, true};
    writers_.find(all, found);
    readers_.find(all, found);
    for (const TaskRef task : bystanders_.tasks()) found.add(task, Reason::order);
}

}  // namespace tandem::detail
