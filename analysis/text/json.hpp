// Writes JSON member by member, with null for what is unknown.
#pragma once

#include "analysis/text/escape.hpp"
#include "analysis/units.hpp"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <optional>

namespace tactus::analysis {

class Json {
public:
    template <class Members>
    void object(Members members) {
        writer_.StartObject();
        members();
        writer_.EndObject();
    }

    template <class Members>
    void object(std::string_view name, Members members) {
        key(name);
        object(members);
    }

    template <class Items, class Write>
    void array(std::string_view name, const Items &items, Write write) {
        key(name);
        writer_.StartArray();
        for (const auto &item : items) {
            write(item);
        }
        writer_.EndArray();
    }

    template <class Value>
    void member(std::string_view name, const Value &content) {
        key(name);
        value(content);
    }

    void milliseconds(std::string_view name, std::optional<Ns> time) {
        member(name, time ? std::optional(in_ms(*time)) : std::nullopt);
    }

    void pair(double x, double y) {
        writer_.StartArray();
        value(x);
        value(y);
        writer_.EndArray();
    }

    void value(bool truth) { writer_.Bool(truth); }
    void value(std::uint64_t number) { writer_.Uint64(number); }
    void value(double number) { writer_.Double(number); }
    void value(const char *text) { value(std::string_view(text)); }
    void value(const std::string &text) { value(std::string_view(text)); }
    void value(std::string_view text) {
        const std::string safe = printable(text);
        writer_.String(safe.data(), static_cast<rapidjson::SizeType>(safe.size()));
    }
    template <class Value>
    void value(const std::optional<Value> &content) {
        if (content) {
            value(*content);
        } else {
            writer_.Null();
        }
    }

    [[nodiscard]] std::string text() const { return {buffer_.GetString(), buffer_.GetSize()}; }

private:
    void key(std::string_view name) {
        writer_.Key(name.data(), static_cast<rapidjson::SizeType>(name.size()));
    }

    rapidjson::StringBuffer buffer_;
    rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

inline std::optional<std::string_view> unless_empty(std::string_view text) {
    return text.empty() ? std::nullopt : std::optional(text);
}

} // namespace tactus::analysis
