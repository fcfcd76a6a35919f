#include "verbose/format/records.hpp"

#include "verbose/format/options.hpp"

#include <charconv>
#include <cstring>
#include <span>

namespace tactus::format {
namespace {

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// None of these can end a field, a record or a processing instruction, or upset a terminal.
bool stands_for_itself(char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || std::string_view("+-./:=_").contains(c);
}

void append_number(std::string &out, uint64_t number) {
    char digits[20];
    const char *const end = std::to_chars(digits, std::end(digits), number).ptr;
    out.append(digits, static_cast<size_t>(end - digits));
}

} // namespace

std::string_view logged_text(const char *text) {
    return text == nullptr ? "" : std::string_view(text, strnlen(text, max_text_bytes));
}

void RecordEncoder::begin(char letter, uint64_t timestamp) {
    if (body_.empty()) {
        timestamp_ = 0;
    } else {
        body_ += ' ';
    }
    body_ += letter;
    append_number(body_, timestamp - timestamp_);
    timestamp_ = timestamp;
    held_zeros_ = 0;
}

void RecordEncoder::begin_field() {
    for (; held_zeros_ > 0; --held_zeros_) {
        body_ += ",0";
    }
    body_ += ',';
}

void RecordEncoder::put_nonzero(uint64_t number) {
    begin_field();
    append_number(body_, number);
}

void RecordEncoder::put(const char *text) {
    constexpr std::string_view hex = "0123456789ABCDEF";
    begin_field();
    for (const char c : logged_text(text)) {
        if (stands_for_itself(c)) {
            body_ += c;
        } else {
            const auto byte = static_cast<unsigned char>(c);
            body_ += {'%', hex[byte / 16], hex[byte % 16]};
        }
    }
}

void RecordEncoder::put(const MM_CommonGCData *data) {
    const MM_CommonGCData known = data != nullptr ? *data : MM_CommonGCData{};
    common_fields(known, [&](const auto &...field) { (put(field), ...); });
}

void RecordEncoder::put(TextList<const char *const *const, const UDATA> list) {
    std::vector<const char *> options;
    size_t bytes = 0;
    for (const char *argument : std::span(list.items, list.count)) {
        if (bytes <= max_list_bytes && is_collector_option(logged_text(argument))) {
            options.push_back(argument);
            bytes += logged_text(argument).size() + 1;
        }
    }
    put(uint64_t{options.size()});
    for (const char *option : options) {
        put(option);
    }
}

void RecordDecoder::get(const char *&text) {
    if (texts_are_stale_) {
        texts_.clear();
        texts_are_stale_ = false;
    }
    std::string &decoded = texts_.emplace_front();
    const bool present = next_field();
    while (present && at_ != end_ && (stands_for_itself(*at_) || *at_ == '%')) {
        auto byte = static_cast<unsigned char>(*at_++);
        if (byte == '%') {
            if (end_ - at_ < 2 || std::from_chars(at_, at_ + 2, byte, 16).ptr != at_ + 2) {
                sound_ = false;
                break;
            }
            at_ += 2;
        }
        decoded += static_cast<char>(byte);
    }
    text = decoded.c_str();
}

void RecordDecoder::get(MM_CommonGCData *&data) {
    common_fields(common_, [&](auto &...field) { (get(field), ...); });
    data = &common_;
}

void RecordDecoder::get(TextList<const char *const *, UDATA> list) {
    list_.clear();
    for (uint64_t left = number(); left > 0 && sound_; --left) {
        sound_ = at_ != end_ && *at_ == ',' && list_.size() <= max_list_bytes;
        get(list_.emplace_back());
    }
    list.items = list_.data();
    list.count = list_.size();
}

void RecordDecoder::skip_unknown_fields() {
    sound_ = sound_ && *at_ == ',';
    for (; at_ != end_ && *at_ != ' '; ++at_) {
        sound_ = sound_ && (stands_for_itself(*at_) || *at_ == '%' || *at_ == ',');
    }
}

void RecordDecoder::skip_unknown_record(char letter) {
    sound_ = sound_ && is_letter(letter);
    end_record();
}

} // namespace tactus::format
