// The collector for C++:
//
//   struct Node {
//       tactus::Member<Node> next;
//       int value;
//       using Layout = tactus::Layout<Node, &Node::next>;
//   };
//
//   tactus::Heap heap;
//   tactus::Mutator mutator(heap);
//   tactus::Local<Node> list = tactus::make<Node>(nullptr, 1);
//   list = tactus::make<Node>(list, 2);
//
// Point at an object with a Member from another object, with a Local from the stack, and with a
// Persistent from anywhere else. A raw pointer is good until the next safepoint, or for as long as
// one of those three keeps the object alive. Whatever allocates is a safepoint, and throws
// std::bad_alloc when the heap is full.
#pragma once

#include <tactus/gc/hash_map.hpp>
#include <tactus/gc/heap.hpp>
#include <tactus/gc/layout.hpp>
#include <tactus/gc/make.hpp>
#include <tactus/gc/pointers.hpp>
#include <tactus/gc/vector.hpp>
