/* The verbose handler: a subscriber that writes OpenJ9's -verbose:gc XML.
 *
 * A callback only copies its event into a buffer; a thread of the log's own formats and writes.
 * Any thread may call these functions, but not from a signal handler or a sink. Those that wait
 * for the sink give up when it has made no progress for the configured time.
 * In a forked child every log is stopped, and what the parent was writing is left alone. */
#ifndef TACTUS_VERBOSE_H
#define TACTUS_VERBOSE_H

#include <tactus/heap.h>

TACTUS_BEGIN_API

typedef struct tactus_log tactus_log;

/* A destination of your own, which receives one XML document in whole stanzas. */
typedef struct tactus_log_sink {
    /* Runs on the log's thread. Takes all of the text and returns 0, or takes none of it and
     * returns an errno value; the text is then offered again later. */
    int (*write)(void *data, const char *text, size_t size);
    /* May be null. The last call. If the log was stopped while `write` hung, it comes later. */
    void (*close)(void *data);
    void *data;
} tactus_log_sink;

/* Leave unused fields zero. */
typedef struct tactus_log_config {
    /* "stderr", "stdout" or a file name with the tokens of -Xverbosegclog. Null is stderr, and an
     * empty name is the default one. */
    const char *file;
    unsigned file_count, cycles_per_file; /* both or neither: rotate through that many files */
    tactus_log_sink sink;                 /* in place of `file` */

    uint64_t heartbeat_ms; /* 0: that of the log being replayed, else 1000 */
    uint64_t stall_ms;     /* a write that takes this long has failed; 0: 10 seconds */
    bool buffered;         /* write only when 64 KiB have gathered, or on a flush */
} tactus_log_config;

/* Makes a stopped log, which has no thread and no buffer. Returns null when memory runs out. */
tactus_log *tactus_log_create(void);

/* Detaches, stops and frees the log. Accepts null. */
void tactus_log_destroy(tactus_log *log);

/* Subscribes to an interface that has the events of <tactus/events.h>, in place of any earlier
 * one. If its initialized event is past, pass that; otherwise null. False if it refuses. */
bool tactus_log_attach(tactus_log *log, J9HookInterface **hooks,
                       const MM_InitializedEvent *initialized);
void tactus_log_detach(tactus_log *log);

/* The oldest log attached to an interface, or null. */
tactus_log *tactus_log_of(J9HookInterface **hooks);

/* Begins a document, ending any current one. A null config means stderr. False means a bad config
 * or no memory or thread, and the sink is never called. A file that cannot be opened is not such
 * an error: it shows in the status, and is tried again. */
bool tactus_log_start(tactus_log *log, const tactus_log_config *config, tactus_error *error);

/* Each of these three returns whether all that was buffered has reached the sink. */

/* Ends the document and closes its file. Normal exit does this for every log. */
bool tactus_log_stop(tactus_log *log);

/* Writes out every stanza and every finished pause so far. */
bool tactus_log_flush(tactus_log *log);

/* Ends the document and begins another under the same name, or in the next file of a rotation.
 * For a stream or a sink it only flushes. */
bool tactus_log_reopen(tactus_log *log);

typedef struct tactus_log_status {
    bool running;         /* started, and not stopped since */
    bool failing;         /* the last attempt to write failed, or has hung */
    uint64_t lost_events; /* since the log was made */
    tactus_error error;   /* the latest failure; empty if there has been none */
    char file[4096];      /* the file last opened; empty for a stream or a sink */
} tactus_log_status;

void tactus_log_get_status(tactus_log *log, tactus_log_status *status);

/* The callbacks that tactus_log_attach registers; `userData` is the log. The first seventeen are
 * Metronome's. tactus_log_event takes any event, and is how the others reach the log. */
/* clang-format off */
void verboseHandlerCycleStart(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerCycleEnd(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerTriggerStart(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerTriggerEnd(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerIncrementStart(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerIncrementEnd(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerSyncGCStart(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerSyncGCEnd(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerMarkStart(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerMarkEnd(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerSweepStart(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerSweepEnd(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerClassUnloadingStart(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerClassUnloadingEnd(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerOutOFMemory(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerUtilTrackerOverflow(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void verboseHandlerNonMonotonicTime(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
void tactus_log_event(J9HookInterface **hook, UDATA eventNum, void *eventData, void *userData);
/* clang-format on */

TACTUS_END_API

#endif
