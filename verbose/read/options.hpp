// Keeps the VM's other arguments, which hold passwords, out of every event.
#pragma once

#include <string_view>

namespace tactus::read {

// The argument if it is one of the collector's own options, else nothing.
std::string_view collector_option(std::string_view argument);

} // namespace tactus::read
