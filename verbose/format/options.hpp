// Keeps the VM's other arguments, which hold passwords, out of every log and every replayed event.
#pragma once

#include <string_view>

namespace tactus::format {

bool is_collector_option(std::string_view argument);

} // namespace tactus::format
