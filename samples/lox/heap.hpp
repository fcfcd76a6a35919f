// Lox objects on a Tactus heap: their types, their roots and the write barrier.
//
// Every allocation takes the Position where it happens, and is a safepoint. It keeps its own
// arguments alive; whatever else the caller still needs must be on the value stack.
#pragma once

#include "samples/lox/frame.hpp"

#include <memory>
#include <span>

namespace tactus::lox {

// Only the benchmark's baseline is built without the support for tools and tracers.
#ifdef LOX_WITHOUT_INSTRUMENTATION
constexpr bool instrumented = false;
#else
constexpr bool instrumented = true;
#endif

class Heap {
public:
    // Attaches this thread to `heap`, which must use Value::tagging.
    explicit Heap(tactus_heap *heap);
    Heap(const Heap &) = delete;
    Heap &operator=(const Heap &) = delete;
    ~Heap();

    [[nodiscard]] Value *stack_begin() const { return stack_.get(); }
    [[nodiscard]] Value *stack_limit() const { return stack_limit_; }
    [[nodiscard]] tactus_mutator *mutator() const { return mutator_; }

    // Says where the guest is, and so which slots are roots. Each allocation does this itself.
    void set_position(const Position &at) {
        tactus_scope_resize(&scope_, stack_.get(),
                            static_cast<std::size_t>(at.top() - stack_.get()));
        if constexpr (instrumented) {
            frame_ = at.frame;
            site_ = at.site;
        }
    }
    [[nodiscard]] Position position() const { return {frame_, site_}; }

    // Writes a slot of a heap object. Slots of the value stack need no barrier.
    void store(Value &slot, Value value) { tactus_store_tagged(mutator_, &slot, value.bits()); }

    Cell *new_cell(const Position &at, Value value) {
        auto *cell = allocate<Cell>(at.keeping(value), cell_type_);
        cell->value = value; // the first write to a new object needs no barrier either
        return cell;
    }

    // The caller fills in the captures before it allocates again.
    Function *new_function(const Position &at, const Code &code, std::size_t captures) {
        auto *function = allocate<Function>(at, function_type_, captures);
        function->code = &code;
        return function;
    }

    Instance *new_instance(const Position &at, Class *klass) {
        auto *instance = allocate<Instance>(at.keeping(Value::of(klass)), klass->type);
        instance->klass = klass;
        return instance;
    }

    Value bind(const Position &at, Value receiver, Value method);
    Value new_string(const Position &at, std::string_view native_text);
    Value concatenate(const Position &at, String *left, String *right);

    // A class with the methods and fields of `superclass` (a class or nil), and `fields` besides.
    Class *new_class(const Position &at, const Symbol *name, Value superclass,
                     std::span<const Symbol *const> fields);

    // Adds or replaces an entry. `table` is a slot of a rooted object.
    void put(const Position &at, Table *&table, const Symbol *key, Value value);

    // A heap slot that is never freed, for a global or a constant. It starts as none.
    Value *new_permanent_slot(const Position &at);

    std::shared_ptr<tactus_root> new_root(const Position &at, void *object);

private:
    template <class Object>
    Object *allocate(const Position &at, tactus_type *type) {
        set_position(at);
        return checked(at, static_cast<Object *>(tactus_alloc(mutator_, type)));
    }

    template <class Object>
    Object *allocate(const Position &at, tactus_type *type, std::size_t length) {
        set_position(at);
        return checked(at, static_cast<Object *>(tactus_alloc_array(mutator_, type, length)));
    }

    template <class Object>
    static Object *checked(const Position &at, Object *object) {
        if (object == nullptr) [[unlikely]] {
            fail(at.frame, *at.site, "Out of memory.");
        }
        return object;
    }

    String *allocate_string(const Position &at, std::size_t length);
    Table *copy_table(const Position &at, Table *from, std::uint32_t capacity);
    tactus_type *define(const tactus_type_spec &spec);
    tactus_type *define_instances(Class *klass);

    tactus_mutator *mutator_ = nullptr;
    std::unique_ptr<Value[], void (*)(void *)> stack_;
    Value *stack_limit_ = nullptr;
    tactus_scope scope_{};
    Frame frame_{};
    const Site *site_ = nullptr;

    tactus_type *cell_type_, *function_type_, *bound_type_, *string_type_, *table_type_,
        *class_type_, *slots_type_;
    std::uint64_t classes_made_ = 0;
    std::vector<std::shared_ptr<tactus_root>> permanent_chunks_;
    std::span<Value> free_permanent_slots_;
};

} // namespace tactus::lox
