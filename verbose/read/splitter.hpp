// Cuts a stream of text into blocks of whole stanzas.
#pragma once

#include "verbose/read/source.hpp"

#include <string>

namespace tactus::read {

enum class Pace {
    bulk, // fill each block
    eager // give out every stanza as soon as it is whole
};

class Splitter {
public:
    Splitter(Source &source, Pace pace) : source_(source), pace_(pace) {}

    // Reads the next block into `buffer`, whose memory is used again, and returns it.
    std::span<char> next(std::string &buffer);

    // Whether the last block has been given out.
    [[nodiscard]] bool ended() const { return ended_; }

    // Why the text ended early; empty if it did not.
    [[nodiscard]] const std::string &error() const { return error_; }

private:
    std::size_t fill(std::span<char> room);
    [[nodiscard]] std::size_t choose_cut(std::string_view text) const;

    Source &source_;
    Pace pace_;
    std::string carried_; // what lay after the last cut
    bool started_ = false;
    bool ended_ = false;
    std::string error_;
};

} // namespace tactus::read
