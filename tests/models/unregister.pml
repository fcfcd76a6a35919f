/* Unregistering against dispatches in flight, as hookif/listener.hpp describes it.
 *
 * One thread dispatches while another removes up to three listeners, in any order, and frees each
 * as tactus_hook_synchronize allows. One dispatcher stands for any number, since none reads what
 * another writes. Its store to its slot may sit in a store buffer for any length of time, unless
 * the remover's barrier drains it. Checked:
 *   - nobody reads or runs a freed listener;
 *   - a dispatch that begins after a removal does not call that listener;
 *   - listeners are called in order, none twice, and one that stays is never missed. */

#define LISTENERS 3
#define HEAD 0 /* next[HEAD] is the list's head; listeners are numbered by position */
#define NONE 0
#define BIT(listener) (1 << (listener))

byte next[LISTENERS + 1] = {1, 2, 3, NONE};
byte leaving, removed, freed; /* sets of listeners */

byte stored; /* what the dispatcher last stored in its slot */
byte slot;   /* what other threads see there */
bool is_stale;

inline use(listener) { assert((freed & BIT(listener)) == 0) }

active proctype dispatch() {
    byte at, done, called, removed_before;

    removed_before = removed;
    at = next[HEAD];
    do
    :: stored = at;
       if
#if defined(BUG_CLEARS_MARK_LATE)
       :: is_stale -> at = next[HEAD]; is_stale = false
#elif !defined(BUG_IGNORES_MARK)
       :: is_stale -> is_stale = false; at = next[HEAD]
#endif
       :: else ->
          if
          :: at == NONE -> break
          :: at != NONE && at <= done
          :: at > done ->
             atomic {
                 use(at);
                 assert((removed_before & BIT(at)) == 0 && called < BIT(at));
                 called = called | BIT(at);
#ifndef BUG_FORGETS_POSITION
                 done = at
#endif
             }
          fi;
          atomic { use(at); at = next[at] }
       fi
    od;
    assert((called | leaving) == (BIT(1) | BIT(2) | BIT(3)))
}

active proctype store_buffer() {
end:
    do
    :: atomic { slot != stored -> slot = stored }
    od
}

inline unlink(listener) {
    d_step {
        before = HEAD;
        do
        :: next[before] != listener -> before = next[before]
        :: else -> break
        od;
        next[before] = next[listener];
        before = HEAD
    }
}

active proctype remove() {
    byte victim, before, round;

    for (round : 1 .. LISTENERS) {
        atomic {
            if
            :: (leaving & BIT(1)) == 0 -> victim = 1
            :: (leaving & BIT(2)) == 0 -> victim = 2
            :: (leaving & BIT(3)) == 0 -> victim = 3
            fi;
            leaving = leaving | BIT(victim)
        }

        /* J9HookUnregister */
#ifdef BUG_MARKS_BEFORE_UNLINK
        is_stale = true;
        unlink(victim);
#else
        unlink(victim);
        is_stale = true;
#endif
        removed = removed | BIT(victim);

        /* tactus_hook_synchronize, which a later one may stand in for */
        if
        :: round < LISTENERS
        :: true ->
#ifndef BUG_NO_BARRIER
           slot = stored;
#endif
           (removed & BIT(slot)) == 0;
           freed = removed
        fi
    }
}
