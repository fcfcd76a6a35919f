#include "bench/table.hpp"

#include "bench/measure.hpp"

#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>
#include <utility>

namespace tactus::bench {
namespace {

using Series = std::vector<double>;

bool is_whole(double number) { return std::abs(number) < 1e15 && number == std::floor(number); }

std::string cell_text(const Row::Value &value) {
    if (const auto *text = std::get_if<std::string>(&value)) {
        return *text;
    }
    const double number = std::get<double>(value);
    const double size = std::abs(number);
    const int decimals = is_whole(number) || size >= 100 ? 0 : size >= 10 ? 1 : size >= 1 ? 2 : 3;
    std::ostringstream out;
    out << std::fixed << std::setprecision(decimals) << number;
    return out.str();
}

struct Column {
    std::string name;
    size_t width;
    bool is_text;
};

std::vector<Column> columns_of(const Table &table) {
    std::vector<Column> columns;
    for (const Row &row : table) {
        for (const auto &[name, value, in_text] : row.fields()) {
            if (!in_text || std::holds_alternative<Series>(value)) {
                continue;
            }
            auto column = std::ranges::find(columns, name, &Column::name);
            if (column == columns.end()) {
                const bool is_text = std::holds_alternative<std::string>(value);
                column = columns.insert(column, {name, name.size(), is_text});
            }
            column->width = std::max(column->width, cell_text(value).size());
        }
    }
    return columns;
}

using JsonWriter = rapidjson::Writer<rapidjson::StringBuffer>;

void write(JsonWriter &json, const std::string &text) { json.String(text.c_str()); }

void write(JsonWriter &json, double number) {
    if (is_whole(number)) {
        json.Int64(static_cast<int64_t>(number));
    } else if (std::isfinite(number)) {
        json.Double(number);
    } else {
        json.Null();
    }
}

void write(JsonWriter &json, const Series &series) {
    json.StartArray();
    for (const double number : series) {
        write(json, number);
    }
    json.EndArray();
}

// RapidJSON 1.1's Document would do this, but recent compilers reject its header.
struct TableReader : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TableReader> {
    enum Level { outside, in_table, in_row, in_series };

    // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON calls these
    bool StartArray() { return descend_from(outside) || descend_from(in_row); }
    bool EndArray(size_t) { return --level == outside || set(std::exchange(series, {})); }
    bool StartObject() {
        table.emplace_back();
        return descend_from(in_table);
    }
    bool EndObject(size_t) { return --level == in_table; }
    bool Key(const char *text, size_t, bool) {
        key = text;
        return true;
    }
    bool String(const char *text, size_t, bool) { return set(text); }
    bool RawNumber(const char *text, size_t size, bool) {
        return number(std::stod(std::string(text, size)));
    }
    bool Null() { return number(std::nan("")); }
    static bool Default() { return false; }
    // NOLINTEND(bugprone-derived-method-shadowing-base-method)

    bool descend_from(Level expected) {
        const bool is_there = level == expected;
        level += is_there ? 1 : 0;
        return is_there;
    }

    bool number(double value) {
        if (level == in_series) {
            series.push_back(value);
        }
        return level == in_series || set(value);
    }

    bool set(Row::Value value) {
        if (level == in_row) {
            table.back().set(key, std::move(value));
        }
        return level == in_row;
    }

    Table table;
    int level = outside;
    std::string key;
    Series series;
};

} // namespace

Row &Row::set(const std::string &name, Value value, bool in_text) {
    auto field = std::ranges::find(fields_, name, &Field::name);
    if (field == fields_.end()) {
        field = fields_.emplace(field);
    }
    *field = {name, std::move(value), in_text};
    return *this;
}

const Row::Value *Row::find(std::string_view name) const {
    const auto field = std::ranges::find(fields_, name, &Field::name);
    return field == fields_.end() ? nullptr : &field->value;
}

const Row::Value &Row::at(std::string_view name) const {
    const Value *value = find(name);
    if (value == nullptr) {
        throw std::runtime_error("a result has no field " + std::string(name));
    }
    return *value;
}

std::string to_text(const Table &table) {
    const std::vector<Column> columns = columns_of(table);
    std::string text;
    const auto add_line = [&](const auto &cell_of) {
        std::ostringstream line;
        for (const Column &column : columns) {
            line << (column.is_text ? std::left : std::right)
                 << std::setw(static_cast<int>(column.width)) << cell_of(column) << "  ";
        }
        text += line.str().erase(line.str().find_last_not_of(' ') + 1) + '\n';
    };
    add_line([](const Column &column) { return column.name; });
    for (const Row &row : table) {
        add_line([&](const Column &column) {
            const Row::Value *value = row.find(column.name);
            return value == nullptr ? "-" : cell_text(*value);
        });
    }
    return text;
}

std::string to_json(const Table &table) {
    std::string text = "[";
    for (const Row &row : table) {
        rapidjson::StringBuffer line;
        JsonWriter json(line);
        json.SetMaxDecimalPlaces(9);
        json.StartObject();
        for (const Row::Field &field : row.fields()) {
            json.Key(field.name.c_str());
            std::visit([&](const auto &value) { write(json, value); }, field.value);
        }
        json.EndObject();
        text.append(&row == table.data() ? "\n" : ",\n").append(line.GetString());
    }
    return text + "\n]\n";
}

Table from_json(const std::string &json) {
    rapidjson::StringStream text(json.c_str());
    TableReader reader;
    if (rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(text, reader).IsError()) {
        throw std::runtime_error("not a JSON array of results");
    }
    return std::move(reader.table);
}

Row median_row(const Table &runs) {
    const auto median_of = [&](const auto &number_in) {
        Series numbers;
        std::ranges::transform(runs, std::back_inserter(numbers), number_in);
        return median(numbers);
    };
    Row result;
    for (Row::Field field : runs.at(0).fields()) {
        if (auto *number = std::get_if<double>(&field.value)) {
            *number = median_of([&](const Row &run) { return run.get(field.name); });
        } else if (auto *series = std::get_if<Series>(&field.value)) {
            for (size_t i = 0; i < series->size(); ++i) {
                (*series)[i] =
                    median_of([&](const Row &run) { return run.get<Series>(field.name).at(i); });
            }
        }
        result.set(field.name, field.value, field.in_text);
    }
    return result;
}

} // namespace tactus::bench
