// The words of the log that the writer and the reader must agree on.
#pragma once

#include <tactus/events.h>

#include <array>
#include <string_view>

namespace tactus::format {

// Raised only when a reader of the old version would get a log wrong: new records, and new fields
// at the end of a record, are skipped by every reader.
constexpr unsigned version = 1;

constexpr std::string_view xml_namespace = "http://www.ibm.com/j9/verbosegc";
constexpr std::string_view version_prefix = "tactus-"; // of the writer, in the header
constexpr std::string_view version_open = "<?tactus-format ";
constexpr std::string_view records_open = "<?tactus ";
constexpr std::string_view instruction_close = "?>";

constexpr std::string_view clock_warning =
    "clock error detected, following timing may be inaccurate";
constexpr std::string_view gap_warning = "events were lost here"; // with a count, if known

enum class Phase { unknown, precollect, mark, classunload, sweep, postcollect };
constexpr std::array<std::string_view, 6> phase_names = {
    "unknown", "precollect", "mark", "classunload", "sweep", "postcollect"};

// By GCReason.
constexpr std::array<std::string_view, VM_SHUTDOWN + 1> reason_names = {
    "unknown", "time triggered", "work triggered", "out of memory", "system GC", "VM shut down"};

} // namespace tactus::format
