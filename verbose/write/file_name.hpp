// A log file's name, with the tokens of -Xverbosegclog filled in.
#pragma once

#include <ctime>
#include <string>
#include <string_view>
#include <vector>

namespace tactus::verbose {

class FileName {
public:
    // Every token but the file number is fixed now, and so is the folder of a relative name.
    FileName(std::string_view pattern, bool rotating, std::time_t now);

    // `number` counts from 1 in a rotation, and is otherwise 0.
    [[nodiscard]] std::string numbered(unsigned number) const;

private:
    std::vector<std::string> pieces_; // the number goes between each two
    size_t digits_;
};

} // namespace tactus::verbose
