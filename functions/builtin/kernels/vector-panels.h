// Copies vectors into the order in which the inner loop reads them, normalised where the function asks for it.
#pragma once
#include "cells.h"

namespace {

// Dimensions are summed a chunk at a time. This is part of the result's definition: it is the same on every CPU.
constexpr size_t CHUNK = 32;

// The cells of one patch fill the registers.
constexpr size_t PATCH_ROWS = VECTOR_BYTES == 64 ? 8 : 6;
constexpr size_t PATCH_VECTORS = VECTOR_BYTES == 64 ? 3 : 2;
template <class Real> constexpr size_t PATCH_COLUMNS = PATCH_VECTORS * LANES<Real>;

// Where FUSED, the order is fixed at 16 running sums. Elsewhere it is the definition's order.
template <class Term> INLINE double sumOver(size_t count, Term term) {
  constexpr size_t WAYS = FUSED ? 16 : 1;
  double sums[WAYS] = {}, total = 0;
  size_t i = 0;
  for (; i + WAYS <= count; i += WAYS) {
    _Pragma("GCC unroll 1") for (size_t way = 0; way < WAYS; way++) sums[way] += term(i + way);
  }
  for (; i < count; i++) total += term(i);
  for (double sum : sums) total += sum;
  return total;
}

// Writes the item as it is to be compared, and returns its squared length if that is needed.
template <class T, class Real> NOINLINE Real prepare(Function function, const T* __restrict item, size_t size, Real* __restrict to) {
  if (function == Function::correlation) {
    const double origin = item[0];
    const double mean = sumOver(size, [&](size_t i) { return item[i] - origin; }) / double(size);
    const auto centred = [&](size_t i) { return item[i] - origin - mean; };
    const double scale = 1 / __builtin_sqrt(sumOver(size, [&](size_t i) { return centred(i) * centred(i); }));
    for (size_t i = 0; i < size; i++) to[i] = Real(centred(i) * scale);
    return 1;
  }
  const auto square = [&](size_t i) { return double(item[i]) * item[i]; };
  if (function == Function::cosine) {
    const double scale = 1 / __builtin_sqrt(sumOver(size, square));
    for (size_t i = 0; i < size; i++) to[i] = Real(item[i] * scale);
    return 1;
  }
  for (size_t i = 0; i < size; i++) to[i] = item[i];
  return function == Function::euclidean ? Real(sumOver(size, square)) : 0;
}

template <size_t N, size_t HALF> struct Interleave {
  static constexpr int at(size_t i) { return i / 2 + HALF * N / 2 + i % 2 * N; }
};

template <class Real> INLINE void transpose(const Real* from, size_t fromStride, Real* to, size_t toStride) {
  constexpr size_t N = LANES<Real>;
  Vec<Real> square[N], next[N];
  UNROLL for (size_t i = 0; i < N; i++) square[i] = load<Real>(from + i * fromStride);
  UNROLL for (int round = 0; round < __builtin_ctz(N); round++) {
    UNROLL for (size_t i = 0; i < N / 2; i++) {
      next[2 * i] = shuffle<Interleave<N, 0>>(square[i], square[i + N / 2]);
      next[2 * i + 1] = shuffle<Interleave<N, 1>>(square[i], square[i + N / 2]);
    }
    UNROLL for (size_t i = 0; i < N; i++) square[i] = next[i];
  }
  UNROLL for (size_t i = 0; i < N; i++) store(to + i * toStride, square[i]);
}

// A panel holds the rows or the columns of one patch. The last is filled up with copies of the side's last item.
template <class T, class Real> struct VectorPanels {
  const Function function;
  const size_t size, padded = roundUp(size, CHUNK);
  Buffer<Real> scratch{LANES<Real> * padded, 0};

  Real prepareItem(const Side& side, size_t i, Real* to) {
    return prepare(function, reinterpret_cast<const T*>(itemOf(side, lesser(i, side.count - 1))), size, to);
  }

  // By chunk, then row, then dimension.
  void packRows(const Side& side, size_t first, Real* panel, Real* norms) {
    for (size_t row = 0; row < PATCH_ROWS; row++) {
      norms[row] = prepareItem(side, first + row, scratch);
      for (size_t at = 0; at < padded; at += CHUNK) {
        memcpy(panel + at * PATCH_ROWS + row * CHUNK, scratch + at, CHUNK * sizeof(Real));
      }
    }
  }

  // By dimension, then column.
  void packColumns(const Side& side, size_t first, Real* panel, Real* norms) {
    constexpr size_t N = LANES<Real>, WIDTH = PATCH_COLUMNS<Real>;
    for (size_t column = 0; column < WIDTH; column += N) {
      for (size_t i = 0; i < N; i++) norms[column + i] = prepareItem(side, first + column + i, scratch + i * padded);
      for (size_t at = 0; at < padded; at += N) transpose(scratch + at, padded, panel + at * WIDTH + column, WIDTH);
    }
  }
};

}  // namespace
