// One file's stanzas, in order.
#pragma once

#include "verbose/read/mark.hpp"
#include "verbose/read/pipeline.hpp"

namespace tactus::read {

class LogFile {
public:
    // Reads as far as the first id. Throws SourceError, naming what it is, if this is no log.
    LogFile(const char *name, std::unique_ptr<Source> stored, Pace pace);

    // The `unused` ones of the last call, and then the next stanzas, if there are any. They last
    // until the next call, and may be moved from.
    std::span<Stanza> next(std::span<Stanza> unused = {});

    // Whether next() has nothing new to give.
    [[nodiscard]] bool ended() const { return ended_; }

    [[nodiscard]] const Mark &first() const { return first_; }
    [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

private:
    Block *next_block();
    void find_first_id(Pace pace);

    const char *name_;
    std::unique_ptr<Source> text_;
    Pipeline pipeline_;
    Block *block_ = nullptr; // the latest
    std::uint64_t line_ = 1;
    std::uint64_t bytes_read_ = 0;
    bool ended_ = false;

    Mark first_;
    std::vector<Stanza> held_; // read by the constructor, or kept from an earlier block
    bool holding_ = true;
};

} // namespace tactus::read
