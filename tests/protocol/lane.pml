/* Runs are sent to a lane, which the poller must see to their end: Actor, Lane, Poller and Doorbell. */

mtype = { nothing, owning, second_look, announcing, ringing, arming, work_test, woken_flag };
#include "steps.inc"

#define SENDERS 2
#define EACH 2

/* Actor */
bool owned;
byte messages;
/* Lane */
byte in_flight;
bool has_runs;
/* Doorbell */
bool armed, woken, is_dozing;

byte owners, ended, finished;

inline ring_doorbell() {
    if
    :: armed -> atomic { won = armed; armed = false };
                if :: atomic { won -> won = false; woken = HAS(woken_flag) || is_dozing } :: else fi
    :: else
    fi
}

inline arrive() { atomic { owners++; assert(owners == 1) } }

inline try_leave() {
    atomic {
        has_left = messages == 0 || !HAS(second_look);
        if :: has_left -> owned = false; owners-- :: else fi
    }
}

inline perform() {
    do
    :: atomic { in_flight = in_flight + messages; messages = 0 }
       STEP(announcing, has_runs = in_flight > 0);
       if :: in_flight > 0 -> STEP(ringing, ring_doorbell()) :: else fi;
       try_leave();
       if :: has_left -> has_left = false; break :: else fi
    od
}

/* Actor::post */
active [SENDERS] proctype sender() {
    byte sent;
    bool won, has_left;
    for (sent : 1 .. EACH) {
        atomic { messages++; won = !owned || !HAS(owning); owned = true }
        if :: won -> won = false; arrive(); perform() :: else fi
    }
    finished++
}

/* Poller::run, Lane::poll and Doorbell::sleep */
active proctype poller() {
    bool won, has_left;
    do
    :: has_runs ->
        atomic { !owned -> owned = true }
        arrive();
        atomic { in_flight > 0 -> in_flight--; ended++ }
        has_runs = in_flight > 0;
        try_leave();
        if :: has_left -> has_left = false :: else -> perform() fi
    :: else ->
        STEP(arming, armed = true);
        if
        :: HAS(work_test) && has_runs
        :: else -> is_dozing = true;
end_asleep:        atomic { woken -> woken = false; is_dozing = false }
        fi;
        armed = false
    od
}

active proctype judge() {
    timeout -> assert(finished == SENDERS && ended == SENDERS * EACH)
}
