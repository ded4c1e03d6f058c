#include <tandem/tasks/task_map.hpp>

#include <algorithm>
#include <ranges>

namespace tandem::detail {
namespace {

constexpr std::size_t leaf_size = 8;
/// A subtree is built anew after a split for every so many of its boxes, by when it has tripled.
constexpr std::size_t boxes_per_split = 2;

Index bound_of(const Box& box, int bound) {
    return bound % 2 == 0 ? box[bound / 2].first : box[bound / 2].last;
}

/// The other bounds break a tie.
bool precedes(const Box& one, const Box& other, int bound) {
    for (int step = 0; step < 6; ++step, bound = (bound + 1) % 6) {
        if (bound_of(one, bound) != bound_of(other, bound)) return bound_of(one, bound) < bound_of(other, bound);
    }
    return false;
}

}  // namespace

struct TaskMap::Erasure {
    Box hole;
    TaskRef kept;
    std::size_t most_cut;
    /// The boxes that lie partly in the hole.
    boost::container::small_vector<Box, 16> partial = {};
};

TaskMap::Node& TaskMap::Node::child_for(const Box& box) const {
    return (*children)[precedes(box, pivot, pivot_bound) ? 0 : 1];
}

/// Whether it has many boxes, and each overlaps `box`.
bool TaskMap::Node::is_all_met_by(const Box& box) const {
    return used > leaf_size && std::ranges::all_of(std::array{0, 1, 2}, [&](int dimension) {
               return core[dimension].first < box[dimension].last && core[dimension].last > box[dimension].first;
           });
}

void TaskMap::Node::find(const Search& search, Predecessors& found) {
    if (used == 0 || !hull.overlaps(search.box)) return;
    if (is_all_met_by(search.box) && !(search.erases && search.box.contains(hull)))
        return found.add(summarise(found), Reason::order);
    for (Node& child : is_leaf() ? std::span<Node>{} : *children) child.find(search, found);
    for (Entry& entry : entries) {
        if (entry.tasks.empty() || !entry.box.overlaps(search.box)) continue;
        if (!search.box.contains(entry.box)) entry.tasks.shorten(found);
        for (const TaskRef task : entry.tasks.tasks()) found.add(task, search.reason);
    }
    count();
}

/// Even one task gets a marker. It may have been overwritten, so its failure must be found on the data and not by an
/// edge; that needs it finished, and nothing is chained behind a marker.
TaskRef TaskMap::Node::summarise(Predecessors& joiner) {
    if (!summary) {
        auto made = std::make_unique<Summary>();
        gather(made->tasks);
        summary = std::move(made);
    }
    summary->tasks.forget_finished();
    if (summary->tasks.empty()) return {};
    if (summary->tasks.tasks().back() != summary->marker)
        summary->tasks.assign(summary->marker = joiner.join(summary->tasks.tasks()));
    return summary->marker;
}

void TaskMap::Node::gather(TaskSet& tasks) const {
    const auto insert = [&](const TaskSet& others) {
        for (const TaskRef task : others.tasks()) tasks.insert(task);
    };
    if (summary) return insert(summary->tasks);
    for (const Node& child : is_leaf() ? std::span<Node>{} : *children) child.gather(tasks);
    for (const Entry& entry : entries) insert(entry.tasks);
}

void TaskMap::Node::visit(const std::function<void(const Box&, TaskRef)>& function) const {
    for (const Node& child : is_leaf() ? std::span<Node>{} : *children) child.visit(function);
    for (const Entry& entry : entries) {
        for (const TaskRef task : entry.tasks.tasks()) function(entry.box, task);
    }
}

void TaskMap::Node::count() {
    used = is_leaf() ? entries.size() - std::ranges::count_if(entries, &TaskSet::empty, &Entry::tasks)
                     : (*children)[0].used + (*children)[1].used;
}

void TaskMap::Node::enclose(const Box& box) {
    if (hull[0].empty()) hull = core = box;
    for (int dimension = 0; dimension < 3; ++dimension) {
        const auto [first, last] = box[dimension];
        hull.ranges[dimension] = {std::min(hull[dimension].first, first), std::max(hull[dimension].last, last)};
        core.ranges[dimension] = {std::max(core[dimension].first, first), std::min(core[dimension].last, last)};
    }
}

TaskMap::Entry* TaskMap::Node::entry_of(const Box& box) {
    if (!is_leaf()) return child_for(box).entry_of(box);
    const auto found = std::ranges::find(entries, box, &Entry::box);
    return found != entries.end() ? &*found : nullptr;
}

TaskMap::Entry& TaskMap::Node::make_room_in_leaf(const Box& box) {
    if (entries.size() >= leaf_size && used == entries.size()) {
        for (Entry& entry : entries) entry.tasks.forget_finished();
    }
    const auto unused = std::ranges::find_if(entries, &TaskSet::empty, &Entry::tasks);
    Entry& entry = unused != entries.end() ? *unused : entries.emplace_back();
    enclose(entry.box = box);
    return entry;
}

bool TaskMap::Node::add(const Box& box, TaskRef task) {
    if (is_leaf()) {
        Entry* const known = entry_of(box);
        (known != nullptr ? *known : make_room_in_leaf(box)).tasks.insert(task);
        count();
        if (entries.size() <= leaf_size) return false;
        rebuild();
        return true;
    }
    // Only the largest subtree that is due is built anew.
    if (splits_left == 0) {
        rebuild();
        return add(box, task);
    }
    enclose(box);
    if (summary) summary->tasks.insert(task);
    const bool has_split = child_for(box).add(box, task);
    splits_left -= has_split ? 1 : 0;
    count();
    return has_split;
}

void TaskMap::Node::gather(std::vector<Entry*>& found) {
    for (Node& child : is_leaf() ? std::span<Node>{} : *children) child.gather(found);
    for (Entry& entry : entries) {
        entry.tasks.forget_finished();
        if (!entry.tasks.empty()) found.push_back(&entry);
    }
}

void TaskMap::Node::rebuild() {
    std::vector<Entry*> found;
    gather(found);
    Node built;
    built.build(found);
    *this = std::move(built);
}

void TaskMap::Node::build(std::span<Entry*> from) {
    used = from.size();
    splits_left = used / boxes_per_split;
    for (const Entry* entry : from) enclose(entry->box);
    if (used <= leaf_size) {
        entries.reserve(used);
        for (const Entry* entry : from) entries.push_back(*entry);
        return;
    }
    const auto spread = [&](int bound) { return std::abs(bound_of(core, bound) - bound_of(hull, bound)); };
    pivot_bound = std::ranges::max(std::views::iota(0, 6), {}, spread);
    const std::size_t half = used / 2;
    std::ranges::nth_element(from, from.begin() + std::ssize(from) / 2, [&](const Entry* one, const Entry* other) {
        return precedes(one->box, other->box, pivot_bound);
    });
    pivot = from[half]->box;
    children = std::make_unique<std::array<Node, 2>>();
    (*children)[0].build(from.first(half));
    (*children)[1].build(from.subspan(half));
}

void TaskMap::Node::erase(Erasure& erasure) {
    if (used == 0 || !hull.overlaps(erasure.hole)) return;
    if (erasure.partial.size() > erasure.most_cut && is_all_met_by(erasure.hole) && !erasure.hole.contains(hull))
        return;
    for (Node& child : is_leaf() ? std::span<Node>{} : *children) child.erase(erasure);
    for (Entry& entry : entries) {
        if (entry.tasks.empty() || !entry.box.overlaps(erasure.hole)) continue;
        if (!erasure.hole.contains(entry.box)) {
            entry.tasks.forget_finished();
            if (!entry.tasks.empty()) erasure.partial.push_back(entry.box);
        } else {
            entry.tasks.tasks().back() == erasure.kept ? entry.tasks.assign(erasure.kept) : entry.tasks.clear();
        }
    }
    count();
    if (used == 0) summary.reset();
}

void TaskMap::Node::drop(const Box& box) {
    is_leaf() ? entry_of(box)->tasks.clear() : child_for(box).drop(box);
    count();
}

bool TaskMap::replace(const Box& box, TaskRef task) {
    Node* node = &root_;
    for (; !node->is_leaf(); node = &node->child_for(box)) {
        if (node->summary) node->summary->tasks.insert(task);
    }
    Entry* const entry = node->entry_of(box);
    if (entry == nullptr || entry->tasks.empty()) return false;
    entry->tasks.assign(task);
    return true;
}

void TaskMap::erase(const Box& hole, TaskRef kept, std::size_t most_cut) {
    Erasure erasure{hole, kept, most_cut};
    root_.erase(erasure);
    if (erasure.partial.size() > most_cut) return;
    for (const Box& box : erasure.partial) {
        // Adding may move the entry, or find its tasks finished and give it to another box.
        const Entry* const entry = root_.entry_of(box);
        if (entry == nullptr) continue;
        const boost::container::small_vector<TaskRef, 8> tasks(entry->tasks.tasks().begin(),
                                                               entry->tasks.tasks().end());
        visit_difference(box, hole, [&](const Box& piece) {
            for (const TaskRef task : tasks) add(piece, task);
        });
        if (root_.entry_of(box) != nullptr) root_.drop(box);
    }
}

}  // namespace tandem::detail
