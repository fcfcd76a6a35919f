/* The handshake of gc/world.cpp, one shared access to a step. Each inline is the function of the
 * same name. Spinning only delays, so it is left out.
 *
 * Checked: no thread is inside the heap during a pause, no two pauses overlap, and no wake-up or
 * poll request is lost, which would show as a deadlock. Every access that matters here is
 * sequentially consistent in the code, as it is in spin. */

#define THREADS 3
#define STOP 128
#define SLEEPERS 64
#define COUNT 63

byte state, stopped;
bool list_lock;
bool listed[THREADS], poll_requested[THREADS];
bool asleep_on_state[THREADS], asleep_on_stopped;

/* For the checks only. */
byte inside, pausing, wanting_a_pause;

inline await_resume() {
    do
    :: atomic {
           seen = state;
           if
           :: !(seen & STOP) -> break
           :: else
           fi
       }
       if
       :: atomic { state == seen -> state = seen | SLEEPERS }
#ifdef BUG_SLEEPS_WITHOUT_COMPARING
          asleep_on_state[_pid] = true;
#else
          asleep_on_state[_pid] = (state == (seen | SLEEPERS));
#endif
          !asleep_on_state[_pid]
       :: state != seen
       fi
    od
}

inline count_in() {
    do
    :: state & STOP -> await_resume()
#ifdef BUG_ENTERS_WITHOUT_COMPARING
    :: !(state & STOP) -> atomic { state++; inside++; assert(pausing == 0); break }
#else
    :: atomic { !(state & STOP) -> state++; inside++; assert(pausing == 0); break }
#endif
    od
}

inline count_out() {
    atomic { inside--; seen = state; state-- }
    if
    :: (seen & STOP) && (seen & COUNT) == 1 ->
       atomic { seen = stopped; stopped = 1 }
       if
       :: seen == SLEEPERS -> asleep_on_stopped = false
       :: else
       fi
    :: else
    fi;
    seen = 0
}

inline safepoint() {
#ifndef BUG_CLEARS_THE_REQUEST_LAST
    poll_requested[_pid] = false;
#endif
    if
    :: state & STOP -> count_out(); count_in()
    :: else
    fi;
#ifdef BUG_CLEARS_THE_REQUEST_LAST
    poll_requested[_pid] = false
#endif
}

inline await_stopped() {
    do
    :: stopped == 1 -> break
    :: atomic { stopped != 1 -> stopped = SLEEPERS }
       asleep_on_stopped = (stopped == SLEEPERS);
       !asleep_on_stopped
    od;
    stopped = 0
}

inline resume() {
    atomic { seen = state; state = 0 }
    d_step {
        for (i : 0 .. THREADS - 1) { asleep_on_state[i] = asleep_on_state[i] && !(seen & SLEEPERS) }
        i = 0; seen = 0
    }
}

/* World::stop, a pause and World::resume. A leader that is not inside is a thread that forks. */
inline pause(is_inside) {
    atomic { before = state; state = state | STOP; wanting_a_pause++ }
    if
    :: before & STOP ->
       wanting_a_pause--;
       if
       :: is_inside -> safepoint()
       :: else -> await_resume()
       fi
    :: else ->
       if
       :: (before & COUNT) != is_inside ->
          atomic { !list_lock -> list_lock = true }
          for (i : 0 .. THREADS - 1) { poll_requested[i] = poll_requested[i] || (listed[i] && i != _pid) }
          atomic { list_lock = false; i = 0 }
       :: else
       fi;
       if
       :: is_inside -> count_out()
       :: else
       fi;
       if
       :: (before & COUNT) != 0 -> await_stopped()
       :: else
       fi;
       atomic { assert(inside == 0 && pausing == 0); pausing++ }
       atomic { pausing--; wanting_a_pause-- }
       resume();
       if
       :: is_inside -> count_in()
       :: else
       fi
    fi;
    before = 0
}

active [THREADS] proctype thread() {
    byte seen, before, i;

    /* To keep the search short, the last thread only forks, or attaches and polls. */
    byte actions = (_pid == THREADS - 1 -> 0 : 1);
    if
    :: _pid == THREADS - 1 -> pause(0); goto done
    :: skip
    fi;

    count_in();
    atomic { /* World::add */
        !list_lock -> listed[_pid] = true;
#ifndef BUG_ATTACHES_WITHOUT_A_REQUEST
        poll_requested[_pid] = true
#endif
    }
    do
    :: actions > 0 -> actions--; pause(1)
    :: actions > 0 -> actions--; count_out(); count_in()
    :: skip -> /* It computes and polls, and stops by itself only if nobody waits for it. */
       if
       :: poll_requested[_pid] -> safepoint()
       :: wanting_a_pause == 0 -> break
       fi
    od;
    atomic { !list_lock -> listed[_pid] = false; poll_requested[_pid] = false; actions = 0 }
    count_out();
done:
    skip
}
