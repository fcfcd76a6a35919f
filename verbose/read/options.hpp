// Keeps the VM's other arguments, which hold passwords, out of every event.
#pragma once

#include <string_view>

namespace tactus::read {

bool is_collector_option(std::string_view argument);

} // namespace tactus::read
