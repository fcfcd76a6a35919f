#include "samples/lox/heap.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace tactus::lox {
namespace {

// Only the part of the stack that a script reaches ever takes memory.
constexpr std::size_t stack_slots = 1UZ << 19;
// Room past the limit for Position::keeping and for calls from natives.
constexpr std::size_t spare_stack_slots = 64;
constexpr std::size_t permanent_chunk_slots = 256;

constexpr tactus_layout layout(std::span<const std::size_t> plain,
                               std::span<const std::size_t> tagged) {
    return {plain.data(), plain.size(), tagged.data(), tagged.size()};
}

tactus_type_spec spec(const char *name, std::size_t size, tactus_layout slots = {},
                      std::size_t element_size = 0, tactus_layout element_slots = {}) {
    tactus_type_spec result{};
    result.name = name;
    result.size = size;
    result.layout = slots;
    result.element_size = element_size;
    result.element_layout = element_slots;
    return result;
}

constexpr std::size_t first_word[] = {0};
constexpr tactus_layout one_value = layout({}, first_word);
constexpr std::size_t bound_values[] = {offsetof(BoundMethod, receiver),
                                        offsetof(BoundMethod, method)};
constexpr std::size_t entry_values[] = {offsetof(Table::Entry, value)};
constexpr std::size_t class_pointers[] = {offsetof(Class, loader), offsetof(Class, methods),
                                          offsetof(Class, fields)};
constexpr std::size_t class_values[] = {offsetof(Class, initializer)};
// An instance's class is not listed: its type already keeps that alive.
constexpr std::size_t instance_pointers[] = {offsetof(Instance, extra_fields)};

std::uint32_t count(const Table *table) { return table != nullptr ? table->count : 0; }

template <class Pointer>
Pointer or_bad_alloc(Pointer pointer) {
    return pointer != nullptr ? pointer : throw std::bad_alloc();
}

} // namespace

Heap::Heap(tactus_heap *heap)
    : stack_(static_cast<Value *>(or_bad_alloc(std::calloc(stack_slots, sizeof(Value)))),
             std::free),
      stack_limit_(stack_.get() + stack_slots - spare_stack_slots) {
    mutator_ = or_bad_alloc(tactus_attach(heap, "lox"));

    tactus_type_spec string = spec("String", sizeof(String), {}, sizeof(char));
    string.uninitialized = true;
    string_type_ = define(string);
    cell_type_ = define(spec("Cell", sizeof(Cell), one_value));
    function_type_ = define(spec("Function", sizeof(Function), {}, sizeof(Value), one_value));
    bound_type_ = define(spec("BoundMethod", sizeof(BoundMethod), layout({}, bound_values)));
    table_type_ =
        define(spec("Table", sizeof(Table), {}, sizeof(Table::Entry), layout({}, entry_values)));
    class_type_ = define(spec("Class", sizeof(Class), layout(class_pointers, class_values)));
    slots_type_ = define(spec("Globals", 0, {}, sizeof(Value), one_value));

    tactus_scope_open(mutator_, &scope_, stack_.get(), 0, TACTUS_SLOT_TAGGED);
}

Heap::~Heap() {
    permanent_chunks_.clear();
    tactus_scope_close(mutator_, &scope_);
    tactus_detach(mutator_);
}

tactus_type *Heap::define(const tactus_type_spec &spec) {
    return or_bad_alloc(tactus_type_create(mutator_, &spec, nullptr));
}

Value Heap::bind(const Position &at, Value receiver, Value method) {
    auto *bound = allocate<BoundMethod>(at.keeping(receiver, method), bound_type_);
    *bound = {receiver, method};
    return Value::of(bound);
}

String *Heap::allocate_string(const Position &at, std::size_t length) {
    auto *string = allocate<String>(at, string_type_, length);
    string->length = length;
    return string;
}

Value Heap::new_string(const Position &at, std::string_view native_text) {
    String *string = allocate_string(at, native_text.size());
    std::ranges::copy(native_text, string->characters());
    return Value::of(string);
}

Value Heap::concatenate(const Position &at, String *left, String *right) {
    String *string = allocate_string(at.keeping(Value::of(left), Value::of(right)),
                                     left->length + right->length);
    std::copy_n(right->characters(), right->length,
                std::copy_n(left->characters(), left->length, string->characters()));
    return Value::of(string);
}

Class *Heap::new_class(const Position &at, const Symbol *name, Value superclass,
                       std::span<const Symbol *const> fields) {
    const Position with_superclass = at.keeping(superclass);
    auto *klass = allocate<Class>(with_superclass, class_type_);
    klass->name = name;
    klass->serial = ++classes_made_;

    const Position with_class = with_superclass.keeping(Value::of(klass));
    set_position(with_class);
    tactus_store(mutator_, &klass->loader,
                 checked(at, tactus_loader_create(mutator_, klass, nullptr, nullptr)));

    if (!superclass.is_nil()) {
        const Class *parent = superclass.as<Class>();
        store(klass->initializer, parent->initializer);
        for (const auto table : {&Class::methods, &Class::fields}) {
            if (Table *inherited = parent->*table) {
                tactus_store(mutator_, &(klass->*table),
                             copy_table(with_class, inherited, inherited->capacity));
            }
        }
    }
    for (const Symbol *field : fields) {
        if (Table::find(klass->fields, field).is_none()) {
            put(with_class, klass->fields, field, Value::of(double(count(klass->fields))));
        }
    }
    klass->type = define_instances(klass);
    return klass;
}

tactus_type *Heap::define_instances(Class *klass) {
    std::vector<std::size_t> offsets;
    std::size_t size = sizeof(Instance);
    for (; offsets.size() < count(klass->fields); size += sizeof(Value)) {
        offsets.push_back(size);
    }
    tactus_type_spec instances =
        spec(klass->name->name.c_str(), size, layout(instance_pointers, offsets));
    instances.loader = klass->loader;
    return define(instances);
}

void Heap::put(const Position &at, Table *&table, const Symbol *key, Value value) {
    if (Table::find(table, key).is_none()) {
        const std::uint32_t capacity = table != nullptr ? table->capacity : 0;
        if (count(table) >= capacity / 4 * 3) {
            tactus_store(mutator_, &table,
                         copy_table(at.keeping(value), table, std::max(capacity * 2, 4U)));
        }
        ++table->count;
    }
    Table::Entry &entry = table->entry(key);
    entry.key = key;
    store(entry.value, value);
}

Table *Heap::copy_table(const Position &at, Table *from, std::uint32_t capacity) {
    auto *table = allocate<Table>(at, table_type_, capacity);
    *table = {count(from), capacity};
    if (from != nullptr) {
        for (const Table::Entry &entry : std::span(from->entries(), from->capacity)) {
            if (entry.key != nullptr) {
                table->entry(entry.key) = entry;
            }
        }
    }
    return table;
}

// On the heap rather than in a scope, so that the collector can scan them a few at a time.
Value *Heap::new_permanent_slot(const Position &at) {
    if (free_permanent_slots_.empty()) {
        auto *chunk = allocate<Value>(at, slots_type_, permanent_chunk_slots);
        permanent_chunks_.push_back(new_root(at, chunk));
        free_permanent_slots_ = {chunk, permanent_chunk_slots};
    }
    Value *slot = free_permanent_slots_.data();
    free_permanent_slots_ = free_permanent_slots_.subspan(1);
    return slot;
}

std::shared_ptr<tactus_root> Heap::new_root(const Position &at, void *object) {
    return {checked(at, tactus_root_create(mutator_, object)),
            [this](tactus_root *root) { tactus_root_destroy(mutator_, root); }};
}

} // namespace tactus::lox
