// Events as the text of <?tactus ...?> lines, and back. docs/log-format.md has the grammar.
#pragma once

#include "verbose/format/fields.hpp"
#include "verbose/format/names.hpp"

#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

namespace tactus::format {

constexpr size_t max_text_bytes = 1024;      // a longer text is cut
constexpr size_t max_list_bytes = 16 * 1024; // a list ends with the text that passes this

// What the log keeps of a payload's text, which may be null.
std::string_view logged_text(const char *text);

// Builds the text between records_open and instruction_close.
class RecordEncoder {
public:
    template <Recorded Payload>
    void add(const Payload &payload) {
        begin(Record<Payload>::letter, payload.timestamp);
        Record<Payload>::fields(payload, [&](const auto &...field) { (put(field), ...); });
    }

    [[nodiscard]] std::string_view body() const { return body_; }
    void clear() { body_.clear(); }

private:
    void begin(char letter, uint64_t timestamp);
    void put(uint64_t number) {
        if (number == 0) {
            ++held_zeros_;
        } else {
            put_nonzero(number);
        }
    }
    void put(int64_t number) { put(static_cast<uint64_t>(number)); }
    void put(void *id) { put(uint64_t{reinterpret_cast<uintptr_t>(id)}); }
    void put(const char *text);
    void put(const MM_CommonGCData *data);
    void put(TextList<const char *const *const, const UDATA> list);
    void put_nonzero(uint64_t number);
    void begin_field();

    std::string body_;
    uint64_t timestamp_ = 0;
    unsigned held_zeros_ = 0; // written only if something follows them
};

class RecordDecoder {
public:
    // Calls emit(event number, payload &) for each record of `body`, the text between records_open
    // and instruction_close. What a payload points to lasts until the next record is decoded.
    // Returns false at a malformed record, having emitted those before it.
    template <class Emit>
    bool decode(std::string_view body, Emit &&emit) {
        at_ = body.data();
        end_ = at_ + body.size();
        timestamp_ = 0;
        sound_ = !body.empty();
        while (sound_ && at_ != end_) {
            const char letter = *at_++;
            timestamp_ += digits();
            switch (letter) {
#define TACTUS_DECODE(letter, constant, Payload, fields)                                           \
    case letter:                                                                                   \
        record<Payload>(emit);                                                                     \
        break;
                TACTUS_RECORDS(TACTUS_DECODE)
#undef TACTUS_DECODE
            default:
                skip_unknown_record(letter);
            }
        }
        return sound_;
    }

private:
    template <class Payload, class Emit>
    void record(Emit &emit) {
        // Cleared field by field, as it is read: a memset of this size is slow to start.
        Payload payload;
        payload.timestamp = timestamp_;
        set_unlogged(payload);
        Record<Payload>::fields(payload, [&](auto &&...field) { (get(field), ...); });
        end_record();
        if (sound_) {
            emit(Record<Payload>::event, payload);
        }
    }

    template <class Payload>
    void set_unlogged(Payload &payload) {
        if constexpr (requires { payload.omrVMThread; }) {
            payload.omrVMThread = nullptr;
        } else {
            payload.currentThread = nullptr;
        }
        if constexpr (requires { payload.eventid; }) {
            payload.eventid = Record<Payload>::event;
        } else {
            payload.unused = 0;
        }
    }

    bool next_field() {
        const bool present = at_ != end_ && *at_ == ',';
        at_ += present ? 1 : 0;
        return present;
    }

    uint64_t digits() {
        constexpr std::string_view largest = "18446744073709551615";
        const char *const first = at_;
        const char *at = first;
        uint64_t value = 0;
        for (; at != end_ && static_cast<unsigned char>(*at - '0') < 10; ++at) {
            value = value * 10 + static_cast<unsigned char>(*at - '0');
        }
        at_ = at;
        const std::string_view text(first, static_cast<size_t>(at - first));
        if (TACTUS_UNLIKELY(text.empty() || text.size() >= largest.size())) {
            sound_ = sound_ && text.size() == largest.size() && text <= largest;
        }
        return value;
    }

    uint64_t number() { return next_field() ? digits() : 0; }
    void get(uint64_t &field) { field = number(); }
    void get(int64_t &field) { field = static_cast<int64_t>(number()); }
    void get(void *&id) { id = reinterpret_cast<void *>(number()); }
    void get(const char *&text);
    void get(MM_CommonGCData *&data);
    void get(TextList<const char *const *, UDATA> list);

    void end_record() {
        if (TACTUS_UNLIKELY(at_ != end_ && *at_ != ' ')) {
            skip_unknown_fields();
        }
        at_ += at_ != end_ ? 1 : 0;
        texts_are_stale_ = true;
    }
    void skip_unknown_fields();
    void skip_unknown_record(char letter);

    const char *at_ = nullptr;
    const char *end_ = nullptr;
    uint64_t timestamp_ = 0;
    bool sound_ = true;

    bool texts_are_stale_ = false;
    std::forward_list<std::string> texts_;
    std::vector<const char *> list_;
    MM_CommonGCData common_{};
};

} // namespace tactus::format
