// A benchmark's results, as aligned text or as JSON.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tactus::bench {

class Row {
public:
    using Value = std::variant<std::string, double, std::vector<double>>;
    struct Field {
        std::string name;
        Value value;
        bool in_text;
    };

    Row &set(const std::string &name, Value value, bool in_text = true);
    Row &set_detail(const std::string &name, Value value) { // appears in JSON only
        return set(name, std::move(value), false);
    }

    [[nodiscard]] const Value *find(std::string_view name) const;
    [[nodiscard]] const std::vector<Field> &fields() const { return fields_; }

    // Throws if the field is missing or of another type.
    template <class T = double>
    [[nodiscard]] const T &get(std::string_view name) const {
        return std::get<T>(at(name));
    }

private:
    [[nodiscard]] const Value &at(std::string_view name) const;

    std::vector<Field> fields_;
};

// Rows need not have the same fields.
using Table = std::vector<Row>;

std::string to_text(const Table &table);
std::string to_json(const Table &table);
Table from_json(const std::string &json);

// One row from repeated runs: the median of each number, and the first run's text.
Row median_row(const Table &runs);

} // namespace tactus::bench
