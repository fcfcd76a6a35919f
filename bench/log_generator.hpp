// Large logs to read. The same arguments give the same log.
#pragma once

#include <cstdint>
#include <string>

namespace tactus::bench {

// Each writes one finished run of about `bytes`, and returns how many pauses it holds.

// A current OpenJ9 under gencon: scavenges, and now and then a global collection.
uint64_t write_openj9_log(const std::string &path, uint64_t bytes);

// Written by the verbose handler, with cycles of 20 to 400 increments.
uint64_t write_tactus_log(const std::string &path, uint64_t bytes);

} // namespace tactus::bench
