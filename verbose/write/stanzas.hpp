// The stanzas that have children.
#pragma once

#include "verbose/write/xml.hpp"

#include <tactus/events.h>

namespace tactus::verbose {

struct Stamp {
    uint64_t id, cycle_id;
    LocalTime time;
};

struct SynchronousGC {
    MM_MetronomeSynchronousGCStartEvent start;
    MM_MetronomeSynchronousGCEndEvent end;
    uint64_t pause_ns, stop_ns;
};

void write_initialized(Xml xml, Stamp stamp, const MM_InitializedEvent &heap);
void write_heartbeat(Xml xml, Stamp stamp, const tactus_heartbeat_summary_event &beat);
void write_synchronous_gc(Xml xml, Stamp stamp, const SynchronousGC &gc);

} // namespace tactus::verbose
