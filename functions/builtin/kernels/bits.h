// hamming and tanimoto. Both follow from the ones in each item and the ones that two items share.
#pragma once
#include "row-groups.h"

namespace {

// The planes of this many bytes of each item fit the level 2 cache. Longer items are taken in parts.
constexpr size_t PART_BYTES = 512;
constexpr size_t ROW_BAND = 512;

// Calls visit(row, column, counts) for each row and each panel that it wants. The strings start at (top, left).
template <class Visit>
void forEachShared(const Tile& tile, const BitStrings& rows, const BitStrings& columns, size_t top, size_t left,
                   Visit visit) {
  const size_t panels = piecesOf(columns.count, PANEL), blank = columns.planes(), stride = blank + 1;
  Buffer<Words> planes(panels * stride);
  for (size_t panel = 0; panel < panels; panel++) {
    slice(columns.items(panel * PANEL, PANEL), planes + panel * stride);
    planes[panel * stride + blank] = Words{};
  }
  Buffer<uint32_t> offsets(blank);
  for (size_t i = 0; i < blank; i++) offsets[i] = i * sizeof(Words);
  for (size_t first = 0; first < rows.count && top + first < rowEndFor(tile, left + columns.count); first += ROW_BAND) {
    const BitStrings band = rows.items(first, ROW_BAND);
    const RowGroups groups(band, bestGroupSize(band, panels), offsets, blank * sizeof(Words));
    for (size_t panel = 0; panel < panels; panel++) {
      if (*tile.stop) return;
      const size_t column = left + panel * PANEL, row = top + first;
      const size_t end = lesser(row + band.count, rowEndFor(tile, column + PANEL));
      for (size_t i = 0; row + i < end; i += groups.size) {
        Counts counts[LARGEST_GROUP];
        groups.count(i, planes + panel * stride, counts);
        for (size_t j = 0; j < groups.size && row + i + j < end; j++) visit(row + i + j, column, counts[j]);
      }
    }
  }
}

template <class T> INLINE T hammingOf(int32_t ones, int32_t shared) { return T(ones - 2 * shared); }
template <class T> INLINE T tanimotoOf(int32_t ones, int32_t shared) {
  return T(shared) / T(greater(1, ones - shared));
}

// Tests cells against the sieve's limits in 16-bit integers. It may let too many by, and never too few.
template <bool HAMMING> class BitScreen {
  using Signed = Vec<int16_t>;
  static constexpr size_t N = LANES<uint16_t>;

 public:
  BitScreen(const Tile& tile, const int32_t* rowOnes, const int32_t* columnOnes)
      : sieve_(*tile.sieve),
        rowOnes_(rowOnes),
        columnOnes_(roundUp(tile.columns.count, PANEL)),
        rowGates_(tile.rows.count),
        columnGates_(roundUp(tile.columns.count, PANEL)) {
    for (size_t row = 0; row < tile.rows.count; row++) rowGates_[row] = gateOf(sieve_.rows.limits[row]);
    for (size_t column = 0; column < roundUp(tile.columns.count, PANEL); column++) {
      columnOnes_[column] = columnOnes[column];
      columnGates_[column] = gateOf(sieve_.columns.limits[column]);
    }
  }

  INLINE void operator()(size_t row, size_t column, const Counts& shared) {
    const auto excess = [&](size_t i) __attribute__((always_inline)) {
      const Words ones = load<uint16_t>(columnOnes_ + column + i * N) + uint16_t(rowOnes_[row]);
      const Words gate = least(splat(rowGates_[row]), load<uint16_t>(columnGates_ + column + i * N));
      return Signed(HAMMING ? ones - shared[i] - shared[i] + gate - FAR : multiplyHigh(ones, gate) - shared[i]);
    };
    Signed nearest = excess(0);
    UNROLL for (size_t i = 1; i < 16; i++) nearest = least(nearest, excess(i));
    if (!lanesSet(nearest <= 0)) return;
    for (size_t i = 0; i < 16; i++) {
      forEachBit(lanesSet(excess(i) <= 0), [&](size_t lane) { offer(row, column + i * N + lane, shared[i][lane]); });
    }
  }

 private:
  // Beyond any distance between strings of one part.
  static constexpr uint16_t FAR = 8 * PART_BYTES;

  // A higher gate lets fewer by. For hamming it is FAR less the greatest distance allowed. A tanimoto of t needs
  // t / (1 + t) of the two items' ones to be shared, and the gate is a little under that, in 65,536ths.
  static uint16_t gateOf(double limit) {
    if (HAMMING) return limit < 0 ? FAR + 1 : FAR - uint16_t(lesser<double>(limit, FAR));
    const double t = lesser(2.0, greater(0.0, -limit));
    return uint16_t(t / (1 + t) * 65535.9);
  }

  NOINLINE void offer(size_t row, size_t column, int32_t shared) {
    if (column >= sieve_.columns.count) return;
    const int32_t ones = rowOnes_[row] + columnOnes_[column];
    sieve_.offer(row, column, HAMMING ? hammingOf<double>(ones, shared) : tanimotoOf<double>(ones, shared));
    if (sieve_.rows.best) rowGates_[row] = gateOf(sieve_.rows.limits[row]);
    if (sieve_.columns.best) columnGates_[column] = gateOf(sieve_.columns.limits[column]);
  }

  Sieve& sieve_;
  const int32_t* rowOnes_;
  Buffer<uint16_t> columnOnes_, rowGates_, columnGates_;
};

template <class Count>
NOINLINE void emitBits(const Tile& tile, size_t row, size_t column, int32_t ones, const int32_t* columnOnes,
                       const Count* shared) {
  if (tile.function == Function::hamming) {
    emitEach<PANEL>(tile, row, column,
                    [&](auto zero, size_t i) { return hammingOf<decltype(zero)>(ones + columnOnes[i], shared[i]); });
  } else if (sizeof(Count) == 2) {
    emitEach<PANEL>(tile, row, column,
                    [&](auto zero, size_t i) { return tanimotoOf<decltype(zero)>(ones + columnOnes[i], shared[i]); });
  } else {
    // These counts may be too large for float32 to hold.
    emitEach<PANEL>(tile, row, column,
                    [&](auto, size_t i) { return tanimotoOf<double>(ones + columnOnes[i], shared[i]); });
  }
}

void longBitTile(const Tile& tile, const int32_t* rowOnes, const int32_t* columnOnes) {
  const size_t width = lesser<size_t>(2048, roundUp(tile.columns.count, PANEL));
  Buffer<int32_t> totals(lesser(ROW_BAND, tile.rows.count) * width);
  for (size_t left = 0; left < tile.columns.count; left += width) {
    for (size_t top = 0; top < rowEndFor(tile, left + width); top += ROW_BAND) {
      const BitStrings rows = bitStringsOf(tile.rows).items(top, ROW_BAND);
      const BitStrings columns = bitStringsOf(tile.columns).items(left, width);
      totals.fill(0);
      for (size_t at = 0; at < rows.bytes; at += PART_BYTES) {
        if (*tile.stop) return;
        const auto add = [&](size_t row, size_t column, const Counts& shared) {
          int32_t* to = totals + (row - top) * width + (column - left);
          for (size_t i = 0; i < PANEL; i++) to[i] += reinterpret_cast<const uint16_t*>(shared)[i];
        };
        forEachShared(tile, rows.part(at, PART_BYTES), columns.part(at, PART_BYTES), top, left, add);
      }
      for (size_t i = 0; i < rows.count; i++) {
        for (size_t j = 0; j < columns.count; j += PANEL) {
          emitBits(tile, top + i, left + j, rowOnes[top + i], columnOnes + left + j, totals + i * width + j);
        }
      }
    }
  }
}

// With so few columns, a panel would be nearly all padding.
void narrowBitTile(const Tile& tile, const int32_t* rowOnes, const int32_t* columnOnes) {
  const BitStrings rows = bitStringsOf(tile.rows), columns = bitStringsOf(tile.columns);
  for (size_t column = 0; column < columns.count && !*tile.stop; column++) {
    for (size_t row = 0; row < rowEndFor(tile, column + 1); row++) {
      const int32_t ones = rowOnes[row] + columnOnes[column];
      int32_t shared = 0;
      for (size_t w = 0; 8 * w < rows.bytes; w++)
        shared += __builtin_popcountll(rows.word(row, w) & columns.word(column, w));
      emit(tile, row, column,
           tile.function == Function::hamming ? hammingOf<double>(ones, shared) : tanimotoOf<double>(ones, shared));
    }
  }
}

void bitTile(const Tile& tile) {
  const BitStrings rows = bitStringsOf(tile.rows), columns = bitStringsOf(tile.columns);
  Buffer<int32_t> rowOnes(rows.count), columnOnes(roundUp(columns.count, PANEL), 0);
  for (size_t i = 0; i < rows.count; i++) rowOnes[i] = rows.ones(i);
  for (size_t i = 0; i < columns.count; i++) columnOnes[i] = columns.ones(i);
  if (columns.count <= 16) return narrowBitTile(tile, rowOnes, columnOnes);
  if (rows.bytes > PART_BYTES) return longBitTile(tile, rowOnes, columnOnes);
  if (!tile.sieve) {
    forEachShared(tile, rows, columns, 0, 0, [&](size_t row, size_t column, const Counts& shared) {
      emitBits(tile, row, column, rowOnes[row], columnOnes + column, reinterpret_cast<const uint16_t*>(shared));
    });
  } else if (tile.function == Function::hamming) {
    forEachShared(tile, rows, columns, 0, 0, BitScreen<true>(tile, rowOnes, columnOnes));
  } else {
    forEachShared(tile, rows, columns, 0, 0, BitScreen<false>(tile, rowOnes, columnOnes));
  }
}

}  // namespace
