// The sequence kernels put one column in each lane, and run a row's letters past them all.
#pragma once
#include "cells.h"

namespace {

// Columns of similar length, since all the lanes run for as long as the longest.
struct SequencePanel {
  size_t columns[LANES<int8_t>];
  size_t count, longest, rowEnd;
};

template <class Visit> void forEachSequencePanel(const Tile& tile, size_t width, Visit visit) {
  const size_t count = tile.columns.count;
  // Across the diagonal, columns move only a little way, so that most of the work below it can still be left out.
  const bool crossing = tile.upper && int64_t(tile.rows.count) + tile.diagonal > 1;
  const size_t reach = crossing ? roundUp(greater<size_t>(count / 6, 96), width) : count;
  Buffer<uint64_t> order(count);
  for (size_t i = 0; i < count; i++) order[i] = uint64_t(sizeOf(tile.columns, i)) << 32 | i;
  for (size_t first = 0; first < count; first += reach) {
    qsort(order + first, lesser(reach, count - first), sizeof(uint64_t), [](const void* a, const void* b) {
      return *static_cast<const uint64_t*>(a) > *static_cast<const uint64_t*>(b) ? -1 : 1;
    });
  }
  for (size_t first = 0; first < count && !*tile.stop; first += width) {
    SequencePanel panel = {{}, lesser(width, count - first), size_t(order[first] >> 32), 0};
    for (size_t lane = 0; lane < panel.count; lane++) {
      panel.columns[lane] = uint32_t(order[first + lane]);
      panel.rowEnd = greater(panel.rowEnd, rowEndFor(tile, panel.columns[lane] + 1));
    }
    if (panel.rowEnd > 0) visit(panel);
  }
}

// Numbers the letters that the rows use from 1, so that tables need no room for the others, which are all 0.
struct Alphabet {
  uint16_t codes[256] = {};
  uint8_t letters[257] = {};
  size_t size = 1;

  explicit Alphabet(const Side& rows) {
    for (size_t at = rows.offsets[0]; at < rows.offsets[rows.count]; at++) {
      if (codes[rows.data[at]]) continue;
      letters[size] = rows.data[at];
      codes[rows.data[at]] = size++;
    }
  }
};

}  // namespace
