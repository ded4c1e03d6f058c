/* A kernel is linked to two others while those are issued and finish: Task::attach, and TaskGraph's note_issued, finish and
 * count_down. It must start once, after both, and be offered for chaining only before that, when both are issued.
 */

mtype = { nothing, status_lock, ring_count, counting_finished, counting_issued, issued_bit, offer_hold };
#include "steps.inc"

#define RUNNING 0
#define ISSUED 1
#define DONE 2

/* The predecessors */
byte state[2];
bool locked[2], has_edge[2], edge_is_issued[2];
/* The successor's counts */
short unfinished, unissued;

byte starts, offers, ended;
bool is_linked;

inline lock(task) { atomic { !locked[task] -> locked[task] = HAS(status_lock) } }

inline start() {
    atomic { assert(is_linked && state[0] == DONE && state[1] == DONE && offers == 0); starts++ }
}

inline count_down(finishes, issues) {
    atomic {
        may_chain = unissued > 0 && unissued == issues && unfinished > finishes;
        unfinished = unfinished - finishes + (may_chain && HAS(offer_hold));
        unissued = unissued - issues;
        is_last = unfinished == 0 && unissued == 0;
        offers = offers + may_chain
    }
    if
    :: may_chain ->
        atomic { assert(is_linked && state[0] != RUNNING && state[1] != RUNNING); offers-- }
        STEP(offer_hold, atomic { unfinished--; is_last = unfinished == 0 && unissued == 0 })
    :: else
    fi;
    if :: is_last -> start() :: else fi
}

active [2] proctype predecessor() {
    bool may_chain, is_last, sees_edge;
    if
    :: atomic { !locked[_pid] -> state[_pid] = ISSUED; sees_edge = has_edge[_pid] }
       if :: sees_edge -> STEP(issued_bit, edge_is_issued[_pid] = true); count_down(0, 1) :: else fi
    :: true /* A host task, or a split, is never issued. */
    fi;
    atomic { !locked[_pid] -> state[_pid] = DONE }
    if
    :: has_edge[_pid] -> if :: edge_is_issued[_pid] -> count_down(1, 0) :: else -> count_down(1, 1) fi
    :: else
    fi;
    ended++
}

active proctype submitter() {
    bool may_chain, is_last;
    byte task, seen, met_finished, met_issued;
    atomic { unfinished = 2 + HAS(ring_count); unissued = unfinished }
    for (task : 0 .. 1) {
        lock(task);
        seen = state[task];
        if
        :: seen == DONE -> STEP(counting_finished, met_finished++; met_issued++)
        :: seen == ISSUED -> edge_is_issued[task] = true; has_edge[task] = true; STEP(counting_issued, met_issued++)
        :: else -> has_edge[task] = true
        fi;
        locked[task] = false
    }
    atomic { unfinished = unfinished - met_finished; unissued = unissued - met_issued; is_linked = true }
    /* Whoever takes its packet out of the ring */
    STEP(ring_count, count_down(1, 1));
    ended++
}

active proctype judge() {
    timeout -> assert(ended == 3 && starts == 1)
}
