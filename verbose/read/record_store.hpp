// Decoded records, packed so that one thread can decode them and another raise them.
#pragma once

#include "verbose/format/fields.hpp"
#include "verbose/format/options.hpp"

#include <cstdint>
#include <cstring>
#include <forward_list>
#include <span>
#include <string>
#include <vector>

namespace tactus::read {

class RecordStore {
public:
    // Precedes each payload.
    struct Entry {
        std::uint16_t event;
        std::uint16_t bytes; // from here to the next entry
        std::uint32_t line;  // counted from the first line of its Records

        void *payload() { return this + 1; }
        template <class Payload>
        Payload &as() {
            return *static_cast<Payload *>(payload());
        }

        // Every payload begins as this one does.
        [[nodiscard]] std::uint64_t timestamp() const {
            std::uint64_t time = 0;
            std::memcpy(&time,
                        reinterpret_cast<const char *>(this + 1) +
                            offsetof(MM_MarkStartEvent, timestamp),
                        sizeof time);
            return time;
        }
    };

    // Copies the payload and all that it points to.
    template <class Payload>
    void add(const Payload &payload, std::uint32_t line) {
        constexpr std::uint16_t bytes = sizeof(Entry) + sizeof(Payload);
        if (TACTUS_UNLIKELY(size_ + bytes > bytes_.size())) {
            grow();
        }
        auto *entry = new (&bytes_[size_]) Entry{format::Record<Payload>::event, bytes, line};
        size_ += bytes;
        format::Record<Payload>::fields(*new (entry->payload()) Payload(payload),
                                        [&](auto &&...field) { (keep(field), ...); });
    }

    Entry &at(std::size_t offset) { return *reinterpret_cast<Entry *>(&bytes_[offset]); }

    // Another CPU has just written the entries, and each must be read to find the next.
    void prefetch(std::size_t offset) const {
        constexpr std::size_t line = 64;
        constexpr std::size_t distance = 16 * line;
        if (offset + distance + line < size_) {
            __builtin_prefetch(&bytes_[offset + distance]);
            __builtin_prefetch(&bytes_[offset + distance + line]);
        }
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t footprint() const { return size_ + apart_bytes_; }
    void truncate(std::size_t size) { size_ = size; }

    void clear() {
        size_ = apart_bytes_ = 0;
        texts_.clear();
        lists_.clear();
        common_data_.clear();
    }

private:
    static constexpr std::size_t growth_bytes = 1 << 10;

    // The rare steps stay out of line, so that the decoder's loop is small.
    [[gnu::noinline]] void grow() { bytes_.resize(bytes_.size() + growth_bytes); }

    void keep(const auto & /* a plain value */) {}
    [[gnu::noinline]] void keep(const char *&text) {
        const std::string &copy = texts_.emplace_front(text);
        apart_bytes_ += sizeof(std::string) + copy.capacity();
        text = copy.c_str();
    }
    [[gnu::noinline]] void keep(MM_CommonGCData *&data) {
        apart_bytes_ += sizeof *data;
        data = &common_data_.emplace_front(*data);
    }
    [[gnu::noinline]] void keep(format::TextList<const char *const *, UDATA> &list) {
        auto &options = lists_.emplace_front();
        for (const char *argument : std::span(list.items, list.count)) {
            if (format::is_collector_option(argument)) {
                keep(options.emplace_back(argument));
            }
        }
        list.items = options.data();
        list.count = options.size();
    }

    std::vector<std::byte> bytes_;
    std::size_t size_ = 0;
    std::size_t apart_bytes_ = 0; // roughly, of what the payloads point to
    std::forward_list<std::string> texts_;
    std::forward_list<std::vector<const char *>> lists_;
    std::forward_list<MM_CommonGCData> common_data_;
};

} // namespace tactus::read
