/* The ring, the doorbell, the engine's lock and its mailbox, step by step as the C++ has them.
 *
 * Nobody waits, and the dispatcher sleeps without a time-out, so a lost wake-up leaves work undone for good. Memory is
 * sequentially consistent here, as are the accesses on which the wake-ups rest; ThreadSanitizer checks the weaker ones.
 *
 * STEP(name, ...) is left out with -DWITHOUT=name. scripts/check-protocol expects each of those models to fail.
 */

#define PRODUCERS 2
#define EACH 2
#define PACKETS (PRODUCERS * EACH)
#define CAPACITY 2

mtype = { nothing, room_test, reserving_at_once, type_test, clearing, releasing, arming, work_test, ringing, woken_flag,
          locking, own_try, second_look };
#ifndef WITHOUT
#define WITHOUT nothing
#endif
#define HAS(name) (WITHOUT != name)
#define STEP(name, code) if :: HAS(name) -> code :: else fi

/* Ring. A body is a packet's number, from 1. */
byte write_index, read_index, take_index;
byte body[CAPACITY];
bool is_published[CAPACITY];
/* Intake, which counts the packets of all rings. */
byte stamped, taken;
/* Doorbell */
bool armed, woken, is_dozing;
/* TurnLock and Mailbox */
bool held;
byte letters, letters_read;

bool has_run[PACKETS + 1];
byte latest_of[PRODUCERS];
byte finished;

#define HAS_NEWS (stamped != taken || letters > 0)

inline ring_doorbell() {
    if
    :: armed -> atomic { won = armed; armed = false };
                if :: atomic { won -> won = false; woken = HAS(woken_flag) || is_dozing } :: else fi
    :: else
    fi
}

inline try_lock() { atomic { won = !held || !HAS(locking); held = true } }

inline take_packets() {
    do
    :: is_published[take_index % CAPACITY] || (!HAS(type_test) && take_index < write_index) ->
        packet = body[take_index % CAPACITY];
        STEP(clearing, is_published[take_index % CAPACITY] = false);
        atomic {
            assert(packet != 0 && !has_run[packet]);
            assert(packet > latest_of[(packet - 1) / EACH]); /* Each producer's packets keep their order. */
            has_run[packet] = true;
            latest_of[(packet - 1) / EACH] = packet;
            packet = 0;
            take_index++
        }
        STEP(releasing, read_index = take_index);
        taken++
    :: else -> break
    od
}

/* Engine::take_turns_and_unlock */
inline take_turns() {
    do
    :: atomic { won = false; letters_read = letters_read + letters; letters = 0 }
       take_packets();
       held = false;
       if :: HAS(second_look) && letters > 0 -> try_lock() :: else fi;
       if :: !won -> break :: else fi
    od
}

inline try_turn() {
    try_lock();
    if :: won -> take_turns() :: else fi
}

/* Submission::commit */
active [PRODUCERS] proctype producer() {
    byte sent, index, packet;
    bool won;
    do
    :: sent == EACH -> break
    :: else ->
        index = write_index;
        if
        :: HAS(room_test) && index >= read_index + CAPACITY ->
            /* It drains a full ring itself, once that can make room. */
            atomic { !held && (is_published[take_index % CAPACITY] || index < read_index + CAPACITY) -> held = true }
            take_turns()
        :: else ->
            atomic {
                won = write_index == index || !HAS(reserving_at_once);
                if :: won -> write_index = index + 1 :: else fi
            }
            if
            :: won -> atomic { won = false; sent++; stamped++ }
                      body[index % CAPACITY] = _pid * EACH + sent;
                      is_published[index % CAPACITY] = true;
                      index = 0;
                      STEP(ringing, ring_doorbell())
            :: else
            fi
        fi
    od;
    finished++
}

/* Engine::finished: a worker reports a chunk's end, and does not wait for the lock. */
active proctype worker() {
    byte packet;
    bool won;
    letters++;
    STEP(own_try, try_turn());
    finished++
}

/* Any call that takes the engine's lock. */
active proctype caller() {
    byte packet;
    bool won;
    atomic { !held -> held = true }
    take_turns();
    finished++
}

/* Dispatcher::run and Doorbell::sleep */
active proctype dispatcher() {
    byte packet;
    bool won;
    do
    :: HAS_NEWS -> try_turn()
    :: else ->
        STEP(arming, armed = true);
        if
        :: HAS(work_test) && HAS_NEWS
        :: else -> is_dozing = true;
end_asleep:        atomic { woken -> woken = false; is_dozing = false }
        fi;
        armed = false
    od
}

active proctype judge() {
    timeout -> assert(finished == PRODUCERS + 2 && taken == PACKETS && letters_read == 1)
}
