// A Lox value in one word, and the objects that it can point at.
#pragma once

#include <tactus/gc.h>

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace tactus::lox {

// The low three bits of a reference say what it points at, so objects need no header.
enum class Tag : std::uint8_t { Other, String, Function, Bound, Class, Instance, Native, Cell };

// NaN boxing, shifted so that references need no decoding: a number is its bits plus 2^50, and
// anything smaller is a tagged address. Zero is "none", so a new object's slots read as unset.
class Value {
    static constexpr std::uint64_t number_offset = std::uint64_t{1} << 50;
    static constexpr std::uint64_t tag_mask = 7;
    static constexpr std::uint64_t nil_bits = 8, false_bits = 16, true_bits = 24;

public:
    // Tactus ignores an address outside its heap, which covers nil, booleans and native pointers.
    static constexpr tactus_tagging tagging{~(number_offset - 1), 0, ~tag_mask};

    constexpr Value() = default;
    static constexpr Value nil() { return Value(nil_bits); }
    static constexpr Value of(bool truth) { return Value(truth ? true_bits : false_bits); }
    static constexpr Value of(double number) {
        return Value(std::bit_cast<std::uint64_t>(number) + number_offset);
    }
    template <class Object>
    static Value of(const Object *object) {
        return Value(reinterpret_cast<std::uintptr_t>(object) + std::uint64_t(Object::tag));
    }

    [[nodiscard]] bool is_none() const { return bits_ == 0; }
    [[nodiscard]] bool is_nil() const { return bits_ == nil_bits; }
    [[nodiscard]] bool is_boolean() const { return bits_ == false_bits || bits_ == true_bits; }
    [[nodiscard]] bool is_number() const { return bits_ >= number_offset; }
    [[nodiscard]] bool is_truthy() const { return bits_ - nil_bits > false_bits - nil_bits; }
    template <class Object>
    [[nodiscard]] bool is() const {
        return ((bits_ - std::uint64_t(Object::tag)) & (tagging.test_mask | tag_mask)) == 0;
    }

    [[nodiscard]] double number() const { return std::bit_cast<double>(bits_ - number_offset); }
    template <class Object>
    [[nodiscard]] Object *as() const {
        return reinterpret_cast<Object *>(bits_ - std::uint64_t(Object::tag));
    }
    [[nodiscard]] void *address() const {
        return is_number() ? nullptr : reinterpret_cast<void *>(bits_ & ~tag_mask);
    }
    [[nodiscard]] std::uint64_t bits() const { return bits_; }

private:
    explicit constexpr Value(std::uint64_t bits) : bits_(bits) {}

    std::uint64_t bits_ = 0;
};

// An interned name. Symbols are native, and last as long as the interpreter.
struct Symbol {
    std::string name;
    std::uint32_t hash = 0;
    Value *global = nullptr;  // the variable of that name, once some code mentions it
    Value *literal = nullptr; // likewise the string
};

// The array that follows an object's fixed part.
template <class Element, class Object>
Element *trailing(Object *object) {
    return reinterpret_cast<Element *>(object + 1);
}

struct String {
    static constexpr Tag tag = Tag::String;
    std::size_t length;

    char *characters() { return trailing<char>(this); }
    std::string_view text() { return {characters(), length}; }
};

// A variable that closures share.
struct Cell {
    static constexpr Tag tag = Tag::Cell;
    Value value;
};

struct Code;

struct Function {
    static constexpr Tag tag = Tag::Function;
    const Code *code;

    Value *captures() { return trailing<Value>(this); }
};

struct BoundMethod {
    static constexpr Tag tag = Tag::Bound;
    Value receiver, method;
};

// A hash table from symbols to values, with open addressing. A null table is an empty one.
struct Table {
    struct Entry {
        const Symbol *key;
        Value value;
    };
    std::uint32_t count, capacity; // the capacity is a power of two, above the count

    Entry *entries() { return trailing<Entry>(this); }

    // The key's entry, or the free one where it belongs. Growing steps leave a crowd quickly.
    Entry &entry(const Symbol *key) {
        for (std::uint32_t index = key->hash, step = 1;; index += step++) {
            Entry &entry = entries()[index & (capacity - 1)];
            if (entry.key == key || entry.key == nullptr) {
                return entry;
            }
        }
    }

    static Value find(Table *table, const Symbol *key) {
        return table != nullptr ? table->entry(key).value : Value();
    }
};

// Each class is a Tactus type with a loader of its own. An instance keeps the loader alive and the
// loader the class, so all three go together. A class does not change after its declaration.
struct Class {
    static constexpr Tag tag = Tag::Class;
    tactus_loader *loader;
    Table *methods; // inherited ones included
    Table *fields;  // for each `this.name = ...` in those methods, an index into the instance
    Value initializer;
    tactus_type *type;
    const Symbol *name;
    std::uint64_t serial; // unlike its address, never used again: the key of the inline caches
};

struct Instance {
    static constexpr Tag tag = Tag::Instance;
    Class *klass;
    Table *extra_fields; // those that the class did not foresee

    Value *fields() { return trailing<Value>(this); }
};

class Interpreter;
struct Position;

// Natives are static data, outside the heap.
struct Native {
    static constexpr Tag tag = Tag::Native;
    const char *name;
    std::uint32_t arity;
    Value (*run)(Interpreter &interpreter, const Position &at, const Value *arguments);
};

inline bool equal(Value left, Value right) {
    if (left.is_number() && right.is_number()) {
        return left.number() == right.number();
    }
    return left.bits() == right.bits() || (left.is<String>() && right.is<String>() &&
                                           left.as<String>()->text() == right.as<String>()->text());
}

// As `print` shows it.
std::string to_string(Value value);

// The class of an instance, or a name such as "Number".
const char *type_name(Value value);

} // namespace tactus::lox
