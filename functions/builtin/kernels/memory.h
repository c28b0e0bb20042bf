// The addon uses nothing from the C++ library at run time, so it loads on nodes older than the one that built it.
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Every inline function is private to its object file. Otherwise the linker could keep the AVX-512 copy for all.
namespace {

template <class T> inline T lesser(T a, T b) { return a < b ? a : b; }
template <class T> inline T greater(T a, T b) { return a > b ? a : b; }
inline size_t piecesOf(size_t count, size_t size) { return (count + size - 1) / size; }
inline size_t roundUp(size_t count, size_t size) { return piecesOf(count, size) * size; }

// The master treats a worker's death as it treats any other: the tile is tried again, and then halved.
inline void* orDie(void* memory) {
  if (memory) return memory;
  fputs("pairgrid: a kernel ran out of memory\n", stderr);
  abort();
}

// Aligned for any vector, and not initialised.
template <class T> class Buffer {
 public:
  explicit Buffer(size_t count) : count_(count), memory_(orDie(malloc(count * sizeof(T) + 64))) {}
  Buffer(size_t count, T value) : Buffer(count) { fill(value); }
  Buffer(const Buffer&) = delete;
  ~Buffer() { free(memory_); }
  T* data() const { return reinterpret_cast<T*>((reinterpret_cast<uintptr_t>(memory_) + 63) & ~uintptr_t(63)); }
  operator T*() const { return data(); }
  void fill(T value) {
    T* to = data();
    for (size_t i = 0, count = count_; i < count; i++) to[i] = value;
  }

 private:
  size_t count_;
  void* memory_;
};

// Makes room for `count` elements in memory that came from malloc.
template <class T> inline void reserve(T*& data, size_t& capacity, size_t count) {
  if (count <= capacity) return;
  capacity = greater(count, 2 * capacity);
  data = static_cast<T*>(orDie(realloc(data, capacity * sizeof(T))));
}

}  // namespace
