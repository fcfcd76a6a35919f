/* Turns verbose GC logs, Tactus's or OpenJ9's, back into hook events.
 *
 * Each run is raised as: run start, initialized, its events, run end. A position event says where
 * the events after it were read; problem and progress events may come at any point. All are raised
 * on the calling thread.
 *
 * A Tactus log gives the events that the heap raised. An OpenJ9 log gives:
 *   a stop-the-world pause  increment start; then, in the log's order, its cycle starts,
 *                           collections, cycle ends, excessive GC and out of memory;
 *                           then foreign pause, increment end, mutators resumed
 *   a Metronome heartbeat   heartbeat summary
 *   a Metronome syncgc      sync start, increment start, sync end, increment end, mutators resumed
 *   a clock that went back  non-monotonic time
 * and its other Metronome stanzas give the events of the same names. OpenJ9 logs local time with no
 * zone, so the wall clock reads as if that were UTC. Where a log does not tell the heap's use, the
 * totals in commonData are 0.
 *
 * Logs hold passwords, so of the VM's arguments only the collector's own options are passed on. */
#ifndef TACTUS_REPLAY_H
#define TACTUS_REPLAY_H

#include <tactus/heap.h>

TACTUS_BEGIN_API

/* A larger or deeper stanza is skipped and reported as a problem. */
enum { TACTUS_REPLAY_MAX_STANZA_BYTES = 1 << 20, TACTUS_REPLAY_MAX_DEPTH = 32 };

typedef struct tactus_replay tactus_replay;

/* Returns null when memory runs out. */
tactus_replay *tactus_replay_create(void);
void tactus_replay_destroy(tactus_replay *replay);

/* Register subscribers here before reading. Valid as long as the replay. */
J9HookInterface **tactus_replay_hooks(tactus_replay *replay);

/* Replays files, given in any order; "-" is standard input. Files whose ids continue are one run,
 * and runs come oldest first. Returns false if none of them holds a log. If some do, each of the
 * others raises a problem event. */
bool tactus_replay_files(tactus_replay *replay, const char *const *paths, size_t count,
                         tactus_error *error);

/* The same for a file's bytes in memory. `name` stands for the file in events. */
bool tactus_replay_bytes(tactus_replay *replay, const char *name, const void *bytes, size_t size,
                         tactus_error *error);

/* Replays a log and then whatever is added to it, until tactus_replay_stop or the end of a pipe.
 * It goes on when the file is truncated or replaced, and into the next file of a rotated set. */
bool tactus_replay_follow(tactus_replay *replay, const char *path, tactus_error *error);

/* Makes the call that is reading end its run and return true, soon after the current stanza.
 * Safe in a listener, on another thread and in a signal handler. */
void tactus_replay_stop(tactus_replay *replay);

TACTUS_END_API

#endif
