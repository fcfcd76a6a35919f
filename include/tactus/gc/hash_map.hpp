// A hash map in the heap. Include <tactus/gc.hpp>.
#pragma once

#include <tactus/gc/vector.hpp>

namespace tactus {

// Linear hashing: the table grows by splitting one bucket and shrinks by merging two, so there is
// never a rehash, and entries keep their addresses.
//
// A HashMap is a heap object: get one from make<HashMap<Key, Value>>(). Keys and values are
// Members, structs with a Layout, std::strings or plain data; their destructors run when a removed
// entry is collected. Hash and Equal have no state and do not allocate.
template <class Key, class Value, class Hash = std::hash<Key>, class Equal = std::equal_to<Key>>
class HashMap {
    struct Node;
    using Bucket = Member<Node>;

public:
    struct Entry {
        const Key key;
        Value value;
        using Layout = tactus::Layout<Entry, &Entry::key, &Entry::value>;
    };
    class Iterator;

    HashMap(const HashMap &) = delete;
    HashMap &operator=(const HashMap &) = delete;

    [[nodiscard]] size_t size() const noexcept { return size_; }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
    [[nodiscard]] bool contains(const Key &key) const { return find(key) != nullptr; }

    // Null if the key is absent.
    [[nodiscard]] Value *find(const Key &key) const {
        Node *node = empty() ? nullptr : link_to(key, hash_of(key)).get();
        return node != nullptr ? &node->entry.value : nullptr;
    }

    // Adds or replaces a value, and returns whether the key is new. A safepoint that keeps the map,
    // the key and the value alive. If it throws, the map holds what it did.
    bool set(Key key, Value value) {
        const size_t hash = hash_of(key);
        if (Node *node = empty() ? nullptr : link_to(key, hash).get()) {
            node->entry.value = std::move(value);
            return false;
        }
        const detail::KeepAlive<Key, Value> kept(this, key, value);
        if (size_ >= buckets_->size()) {
            split_bucket();
        }
        Bucket &bucket = bucket_of(hash);
        bucket = make<Node>(bucket, hash, std::move(key), std::move(value));
        ++size_;
        return true;
    }

    bool erase(const Key &key) {
        Bucket *link = empty() ? nullptr : &link_to(key, hash_of(key));
        if (link == nullptr || *link == nullptr) {
            return false;
        }
        *link = (*link)->next;
        --size_;
        while (buckets_->size() > 4 * size_ + 8) {
            merge_last_bucket();
        }
        return true;
    }

    void clear() noexcept {
        buckets_->clear();
        size_ = 0;
    }

    // In no set order. Adding or erasing a key invalidates iterators.
    [[nodiscard]] Iterator begin() const { return Iterator(buckets_); }
    [[nodiscard]] Iterator end() const { return {}; }

private:
    friend detail::Construct;
    HashMap() = default;

    struct Node {
        Node(Node *next_node, size_t key_hash, Key &&key, Value &&value)
            : next(next_node), hash(key_hash), entry{std::move(key), std::move(value)} {}

        Member<Node> next;
        size_t hash;
        Entry entry;
        using Layout = tactus::Layout<Node, &Node::next, &Node::entry>;
    };

    // Buckets go by the low bits, which std::hash leaves zero for an address.
    static size_t hash_of(const Key &key) {
        constexpr size_t golden_ratio = 0x9E3779B97F4A7C15;
        size_t hash = Hash{}(key);
        hash = (hash ^ hash >> 32) * golden_ratio;
        return hash ^ hash >> 32;
    }

    // The bucket that `index` splits from: the same but for its top bit.
    static size_t parent_of(size_t index) noexcept { return index - std::bit_floor(index); }

    Bucket &bucket_of(size_t hash) const noexcept {
        const size_t index = hash & (std::bit_ceil(buckets_->size()) - 1);
        return (*buckets_)[index < buckets_->size() ? index : parent_of(index)];
    }

    // The link that points at the key's node, or the null that ends its chain.
    Bucket &link_to(const Key &key, size_t hash) const {
        Bucket *link = &bucket_of(hash);
        while (*link != nullptr && ((*link)->hash != hash || !Equal{}((*link)->entry.key, key))) {
            link = &(*link)->next;
        }
        return *link;
    }

    void split_bucket() {
        buckets_->push_back(nullptr);
        rechain(std::exchange((*buckets_)[parent_of(buckets_->size() - 1)], nullptr));
    }

    void merge_last_bucket() noexcept {
        Node *chain = buckets_->back();
        buckets_->pop_back();
        rechain(chain);
    }

    void rechain(Node *node) noexcept {
        while (node != nullptr) {
            Node *next = node->next;
            Bucket &bucket = bucket_of(node->hash);
            node->next = bucket;
            bucket = std::exchange(node, next);
        }
    }

    Member<Vector<Bucket>> buckets_ = make<Vector<Bucket>>();
    size_t size_ = 0;

public:
    using Layout = tactus::Layout<HashMap, &HashMap::buckets_>;
};

template <class Key, class Value, class Hash, class Equal>
class HashMap<Key, Value, Hash, Equal>::Iterator {
public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = Entry;
    using difference_type = std::ptrdiff_t;
    using pointer = Entry *;
    using reference = Entry &;

    Iterator() = default;
    explicit Iterator(const Vector<Bucket> *buckets) : buckets_(buckets) { skip_empty_buckets(); }

    Entry &operator*() const { return node_->entry; }
    Entry *operator->() const { return &node_->entry; }
    bool operator==(const Iterator &other) const { return node_ == other.node_; }

    Iterator &operator++() {
        node_ = node_->next;
        skip_empty_buckets();
        return *this;
    }
    Iterator operator++(int) { return std::exchange(*this, std::next(*this)); }

private:
    void skip_empty_buckets() {
        while (node_ == nullptr && next_bucket_ < buckets_->size()) {
            node_ = (*buckets_)[next_bucket_++];
        }
    }

    const Vector<Bucket> *buckets_ = nullptr;
    size_t next_bucket_ = 0;
    Node *node_ = nullptr;
};

} // namespace tactus
