#pragma once

#include <tandem/queues/box.hpp>
#include <tandem/tasks/task_set.hpp>

#include <array>
#include <functional>
#include <memory>
#include <vector>

namespace tandem::detail {

/// Boxes, which may overlap, each with the tasks that use it. No box is empty.
///
/// It is a k-d tree over the six bounds of a box. Where a search meets all the boxes of a subtree, one marker stands
/// for their tasks, so the edges of n tasks do not grow as n squared. Using the same boxes over and over allocates
/// nothing.
class TaskMap {
public:
    /// What a search is for.
    struct Search {
        Box box;
        /// That of an edge from a task itself, and not from a marker.
        Reason reason = Reason::order;
        /// `erase` follows, so no marker is needed for what lies within the box.
        bool erases = false;
    };

    /// The boxes that have tasks.
    std::size_t size() const { return root_.used; }
    bool empty() const { return size() == 0; }
    void visit(const std::function<void(const Box&, TaskRef)>& function) const { root_.visit(function); }

    /// Adds the tasks of all boxes that overlap the search's, or markers that follow them.
    void find(const Search& search, Predecessors& found) { root_.find(search, found); }
    void add(const Box& box, TaskRef task) { root_.add(box, task); }
    /// Makes `task` the only one of `box`. False, and no change, unless just that box has tasks already.
    bool replace(const Box& box, TaskRef task);
    /// Takes `hole` out of all boxes, as far as they are not those of `kept`. Boxes that reach beyond it stay whole if
    /// they are more than `most_cut`. If it throws, no task has lost anything outside the hole.
    void erase(const Box& hole, TaskRef kept, std::size_t most_cut);

private:
    struct Entry {
        Box box;
        TaskSet tasks;
    };

    /// All tasks of a subtree. Some may have been erased since.
    struct Summary {
        TaskSet tasks;
        /// The marker that last took their place.
        TaskRef marker;
    };

    struct Erasure;

    struct Node {
        void find(const Search& search, Predecessors& found);
        TaskRef summarise(Predecessors& joiner);
        void gather(TaskSet& tasks) const;
        void visit(const std::function<void(const Box&, TaskRef)>& function) const;
        /// True if that split a leaf.
        bool add(const Box& box, TaskRef task);
        Entry& make_room_in_leaf(const Box& box);
        void enclose(const Box& box);
        Entry* entry_of(const Box& box);
        void erase(Erasure& erasure);
        void drop(const Box& box);
        void count();
        void rebuild();
        void gather(std::vector<Entry*>& found);
        void build(std::span<Entry*> from);

        bool is_leaf() const { return children == nullptr; }
        Node& child_for(const Box& box) const;
        bool is_all_met_by(const Box& box) const;

        /// The boxes in it that have tasks.
        std::size_t used = 0;
        /// A leaf's, with tasks or without.
        std::vector<Entry> entries;
        /// The rest is not for leaves, apart from the bounds.
        std::unique_ptr<std::array<Node, 2>> children;
        /// The least and the greatest bounds of the boxes that it has had since it was built.
        Box hull;
        Box core;
        /// The second child has this box, and those that come after it by that bound.
        Box pivot;
        int pivot_bound = 0;
        /// How many of its leaves may split before it is built anew.
        std::size_t splits_left = 0;
        std::unique_ptr<Summary> summary;
    };

    Node root_;
};

}  // namespace tandem::detail
