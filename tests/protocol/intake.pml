/* From a ring to a worker: TaskGraph::submit, Intake, Workers and Recruiter, step by step as the C++ has them. */

mtype = { nothing, room_test, type_test, consumer_lock, releasing, clearing_first, renewing, calling, last_look };
#include "steps.inc"

#define PRODUCERS 2
#define PACKETS 3
#define CAPACITY 2
#define WORKERS 2

/* TaskQueue and its ring. A body is a packet's number, from 1. A batch is one packet. */
bool queue_locked, consumer_locked, announced;
byte write_index, read_index, take_index, known_end;
byte body[CAPACITY];
/* ReadyLists, Workers and Recruiter */
byte ready, looking, called, unstarted;

byte sent, ran, finished;
bool was_taken[PACKETS + 1];

inline call_worker() {
    if
    :: called < WORKERS -> if :: looking == 0 -> atomic { if :: called < WORKERS && unstarted == 0 -> called++; unstarted++ :: else fi } :: else fi
    :: else
    fi
}

inline call_for_backlog() { if :: ready > 0 || announced -> call_worker() :: else fi }

/* Intake::take_batch, and TaskGraph::admit */
inline take_batch() {
    atomic { won = !consumer_locked || !HAS(consumer_lock); consumer_locked = true }
    if
    :: won ->
        if
        :: known_end - take_index <= 1 ->
            if :: !HAS(clearing_first) -> known_end = write_index :: else fi;
            atomic { won = announced; announced = false }
            STEP(clearing_first, known_end = write_index);
            if :: won && known_end - take_index > 1 -> STEP(renewing, announced = true; call_worker()) :: else fi
        :: else
        fi;
        won = known_end > take_index;
        if
        :: won ->
            (body[take_index % CAPACITY] != 0 || !HAS(type_test));
            atomic {
                assert(body[take_index % CAPACITY] == take_index + 1 && !was_taken[take_index + 1]);
                was_taken[take_index + 1] = true;
                body[take_index % CAPACITY] = 0
            }
            take_index++;
            STEP(releasing, read_index = take_index)
        :: else
        fi;
        consumer_locked = false;
        if :: won -> ready++; call_for_backlog() :: else fi
    :: else
    fi;
    won = false
}

active [PRODUCERS] proctype producer() {
    bool won;
    byte index;
    do
    :: atomic { !queue_locked -> queue_locked = true }
       if
       :: sent == PACKETS -> queue_locked = false; break
       :: sent < PACKETS && HAS(room_test) && write_index >= read_index + CAPACITY ->
           queue_locked = false;
           /* It takes from a full ring itself, once that can make room. */
           (write_index < read_index + CAPACITY || (!consumer_locked && take_index < write_index));
           take_batch()
       :: else ->
           atomic { index = write_index; write_index++; sent++ }
           atomic { body[index % CAPACITY] = index + 1; index = 0 }
           queue_locked = false;
           if
           :: !announced -> atomic { won = !announced; announced = true }
                            if :: won -> won = false; STEP(calling, call_worker()) :: else fi
           :: else
           fi
       fi
    od;
    finished++
}

/* Recruiter::serve and Workers::serve */
active [WORKERS] proctype worker() {
    bool won;
end_away:
    do
    :: atomic { unstarted > 0 -> unstarted--; looking++ }
       do
       :: atomic { ready > 0 -> ready-- }
          looking--;
          call_for_backlog();
          atomic { ran++; looking++ }
       :: announced -> take_batch()
       :: ready == 0 && !announced -> break /* It has looked for long enough. */
       od;
       looking--;
       called--;
       STEP(last_look, call_for_backlog())
    od
}

active proctype judge() {
    timeout -> assert(finished == PRODUCERS && ran == PACKETS)
}
