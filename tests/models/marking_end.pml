/* How marking ends: Cycle::mark and find_more_marking in gc/cycle.cpp, with the work pool, a
 * barrier log and a background marker from gc/mark. One mutator leads every pause, and a pause may
 * run out of time between any two steps.
 *
 * The heap is a chain 1 -> 2 -> 3 from a root, and an object 4 that only a weak reference holds.
 * Checked: whatever the mutator can reach when the barrier goes off is marked, and no background
 * marker traces once the leader believes that it marks alone. */

#define OBJECTS 5 /* 0 is null */
#define PACKETS 1 /* so that the pool overflows */
#define WEAKLY_HELD 4

mtype = { white, grey, black };
mtype mark[OBJECTS] = white;
byte slot[OBJECTS];

chan pool = [PACKETS] of { byte };
byte spare_packets = PACKETS;
byte outstanding; /* packets, and markers that hold work */
bool any_grey;

bool may_mark, solo, finished;
byte marking; /* background markers that may be about to take work */

inline publish(object) {
    if
    :: atomic { spare_packets > 0 -> spare_packets-- }
       outstanding++;
       pool ! object
    :: spare_packets == 0 ->
       if
       :: mark[object] != black -> mark[object] = grey
       :: else
       fi;
       any_grey = true
    fi
}

inline flush() {
#ifdef BUG_RELEASES_BEFORE_PUBLISHING
    atomic { outstanding = outstanding - holds_work; holds_work = false }
#endif
    if
    :: item != 0 -> publish(item); item = 0
    :: else
    fi;
    atomic { outstanding = outstanding - holds_work; holds_work = false }
}

/* Marker::run for one unit. A taken packet's count becomes the marker's hold. */
inline run_marker() {
    if
    :: item == 0 ->
       if
       :: pool ? item ->
          spare_packets++;
          atomic { outstanding = outstanding - holds_work; holds_work = true }
       :: empty(pool) -> flush()
       fi
    :: else
    fi;
    did_work = (item != 0);
    if
    :: did_work && mark[item] != black -> mark[item] = black; item = slot[item]
    :: else -> item = 0
    fi
}

proctype background() {
    byte item;
    bool holds_work, did_work;
end:
    do
    :: may_mark && nempty(pool) ->
       marking++;
       if
       :: may_mark ->
          do
          :: run_marker();
             assert(!(did_work && (solo || finished)));
             if
             :: did_work
             :: break
             fi
          od;
          flush()
       :: else
       fi;
       atomic { marking--; did_work = false }
    od
}

inline flush_log() {
    do
    :: log ? i ->
       if
       :: mark[i] != black -> publish(i)
       :: else
       fi
    :: empty(log) -> break
    od;
    i = 0
}

inline take_grey() {
    any_grey = false;
    atomic {
        for (i : 1 .. OBJECTS - 1) { item = (mark[i] == grey -> i : item) }
        any_grey = any_grey || item != 0; /* the cursor has more to look at */
        outstanding++; holds_work = true; i = 0
    }
}

/* Cycle::mark. Sets `complete` if it returns true. */
inline mark_in_a_pause() {
#ifdef BUG_LOGS_ARE_NOT_FLUSHED
    logs_are_empty = true;
#else
    logs_are_empty = false;
#endif
    do
    :: break /* the budget is spent */
    :: run_marker();
#ifdef BUG_LOOKS_FOR_GREY_TOO_EARLY
       saw_grey = any_grey;
#endif
       if
       :: did_work
       :: !did_work && !logs_are_empty -> logs_are_empty = true; flush_log()
       :: !did_work && logs_are_empty && outstanding != 0
       :: !did_work && logs_are_empty && outstanding == 0 ->
#ifndef BUG_LOOKS_FOR_GREY_TOO_EARLY
          saw_grey = any_grey;
#endif
          if
          :: saw_grey -> take_grey()
          :: else ->
             may_mark = false; /* Background::exclude */
             if
#ifndef BUG_DOES_NOT_WAIT_FOR_MARKERS
             :: marking != 0
#endif
             :: else -> complete = true; break
             fi
          fi
       fi
    od;
    flush();
    atomic { did_work = false; saw_grey = false; logs_are_empty = false }
}

init {
    chan log = [3] of { byte };
    byte item, i, held, actions = 3;
    bool holds_work, did_work, logs_are_empty, saw_grey, complete;

    atomic { slot[1] = 2; slot[2] = 3; publish(1); run background() }
    do
    :: actions > 0 -> actions--;
       if
       :: held = slot[1]
       :: held = slot[held]
       :: slot[1] != 0 -> log ! slot[1]; slot[1] = held /* tactus_store */
       :: held != 0 && slot[held] != 0 -> log ! slot[held]; slot[held] = 0
       :: log ! WEAKLY_HELD; held = WEAKLY_HELD /* tactus_ref_get */
       fi
    :: nempty(log) -> flush_log() /* as if it were full */
    :: mark_in_a_pause();
       if
       :: complete && !solo -> atomic { solo = true; complete = false } /* there are ephemerons */
       :: complete -> break
       :: else
       fi;
       may_mark = !solo /* Scheduler::direct_background */
    od;

    atomic {
        finished = true;
        assert(mark[1] == black && (held == 0 || mark[held] == black));
        for (i : 1 .. OBJECTS - 1) { assert(mark[i] != black || slot[i] == 0 || mark[slot[i]] == black) }
    }
}
