// hamming, tanimoto, dice, tversky and snp. All follow from the ones in each item and the ones that two items share.
#pragma once
#include "rare-bits.h"
#include "row-groups.h"
#include "tversky.h"

namespace {

// The planes of this many bytes of each item fit the level 2 cache. Longer items are taken in parts.
constexpr size_t PART_BYTES = 512;
constexpr size_t ROW_BAND = 512;

// Calls visit(row, column, counts) for each row and each panel that it wants. The strings start at (top, left).
template <class Visit>
void forEachShared(const Tile& tile, const BitStrings& rows, const Panels& columns, size_t top, size_t left,
                   Visit&& visit) {
  const size_t panels = columns.panels, blank = columns.blank;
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
        groups.count(i, columns[panel], counts);
        for (size_t j = 0; j < groups.size && row + i + j < end; j++) visit(row + i + j, column, counts[j]);
      }
    }
  }
}

template <class T> INLINE T hammingOf(int32_t ones, int32_t shared) { return T(ones - 2 * shared); }
template <class T> INLINE T tanimotoOf(int32_t ones, int32_t shared) {
  return T(shared) / T(greater(1, ones - shared));
}

// A cell from the ones in its row, in its column and in both.
INLINE double bitValue(const Tile& tile, int32_t rowOnes, int32_t columnOnes, int32_t shared) {
  if (tile.function == Function::hamming) return hammingOf<double>(rowOnes + columnOnes, shared);
  return Weights(tile.function, tile.params).indexOf(rowOnes, columnOnes, shared);
}

// The cell of two sequences that differ nowhere: 0, or empty if no site has a base in both.
NOINLINE double agreementOf(const Tile& tile, size_t row, size_t column) {
  if (column >= tile.columns.count) return 0;
  const BitStrings rows = bitStringsOf(tile.rows), columns = bitStringsOf(tile.columns);
  // The lowest bit of each site that has any.
  const auto called = [](uint64_t bits) { return (bits | bits >> 1 | bits >> 2 | bits >> 3) & 0x1111111111111111; };
  for (size_t w = 0; 8 * w < rows.bytes; w++) {
    if (called(rows.word(row, w)) & called(columns.word(column, w))) return 0;
  }
  return __builtin_nan("");
}

INLINE double snpValue(const Tile& tile, size_t row, size_t column, int32_t differing) {
  return differing ? differing : agreementOf(tile, row, column);
}

// Tests cells against the sieve's limits in 16-bit integers. It may let too many by, and never too few.
template <bool HAMMING> class BitScreen {
  using Signed = Vec<int16_t>;
  static constexpr size_t N = LANES<uint16_t>;

 public:
  BitScreen(const Tile& tile, const int32_t* rowOnes, const int32_t* columnOnes)
      : tile_(tile),
        sieve_(*tile.sieve),
        weights_(tile.function, tile.params),
        rowOnes_(rowOnes),
        columnOnes_(columnOnes),
        rowLoads_(tile.rows.count),
        columnLoads_(roundUp(tile.columns.count, PANEL)),
        rowGates_(tile.rows.count),
        columnGates_(roundUp(tile.columns.count, PANEL)) {
    const double heavier = greater(weights_.alpha, weights_.beta);
    const auto loadOf = [&](int32_t ones, double weight) { return uint16_t(weight ? weight / heavier * ones : 0); };
    for (size_t row = 0; row < tile.rows.count; row++) {
      rowLoads_[row] = loadOf(rowOnes[row], weights_.alpha);
      rowGates_[row] = gateOf(sieve_.rows.limits[row]);
    }
    for (size_t column = 0; column < roundUp(tile.columns.count, PANEL); column++) {
      columnLoads_[column] = loadOf(columnOnes[column], weights_.beta);
      columnGates_[column] = gateOf(sieve_.columns.limits[column]);
    }
  }

  INLINE void operator()(size_t row, size_t column, const Counts& shared) {
    const auto excess = [&](size_t i) __attribute__((always_inline)) {
      const Words ones = load<uint16_t>(columnLoads_ + column + i * N) + rowLoads_[row];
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

  // Under a threshold: a row that shares fewer ones than this is dropped with each column of the panel.
  int32_t fewestShared(size_t row, uint16_t leastLoad) const {
    const int32_t ones = rowLoads_[row] + leastLoad, gate = rowGates_[row];
    return HAMMING ? (ones + gate - FAR + 1) / 2 : ones * gate >> 16;
  }

  uint16_t leastLoad(size_t panel) const {
    uint16_t load = UINT16_MAX;
    for (size_t column = panel * PANEL; column < lesser((panel + 1) * PANEL, tile_.columns.count); column++) {
      load = lesser(load, columnLoads_[column]);
    }
    return load;
  }

  NOINLINE void offer(size_t row, size_t column, int32_t shared) {
    if (column >= sieve_.columns.count) return;
    sieve_.offer(row, column, bitValue(tile_, rowOnes_[row], columnOnes_[column], shared));
    if (sieve_.rows.best) rowGates_[row] = gateOf(sieve_.rows.limits[row]);
    if (sieve_.columns.best) columnGates_[column] = gateOf(sieve_.columns.limits[column]);
  }

 private:
  // Beyond any distance between strings of one part.
  static constexpr uint16_t FAR = 8 * PART_BYTES;

  // A higher gate lets fewer by. For hamming it is FAR less the greatest distance allowed. An index of t needs
  // a share of the two items' loads in common, t / (1 + t) for tanimoto, and the gate is a little under that, in
  // 65,536ths. A value just under t may round up to it.
  uint16_t gateOf(double limit) const {
    if (HAMMING) return limit < 0 ? FAR + 1 : FAR - uint16_t(lesser<double>(limit, FAR));
    const double t = lesser(1.0, greater(0.0, -limit)) * (1 - 0x1p-20), alpha = weights_.alpha, beta = weights_.beta;
    return uint16_t(t * greater(alpha, beta) / (1 - t + t * (alpha + beta)) * 65535.9);
  }

  const Tile& tile_;
  Sieve& sieve_;
  const Weights weights_;
  const int32_t *rowOnes_, *columnOnes_;
  // An item's load is its ones times its weight, as a share of the heavier weight, rounded down.
  Buffer<uint16_t> rowLoads_, columnLoads_, rowGates_, columnGates_;
};

template <class Count>
NOINLINE void emitBits(const Tile& tile, size_t row, size_t column, int32_t ones, const int32_t* columnOnes,
                       const Count* shared) {
  if (tile.function == Function::hamming) {
    emitEach<PANEL>(tile, row, column,
                    [&](auto zero, size_t i) { return hammingOf<decltype(zero)>(ones + columnOnes[i], shared[i]); });
  } else if (tile.function == Function::tanimoto && sizeof(Count) == 2) {
    emitEach<PANEL>(tile, row, column,
                    [&](auto zero, size_t i) { return tanimotoOf<decltype(zero)>(ones + columnOnes[i], shared[i]); });
  } else if (tile.function == Function::snp) {
    emitEach<PANEL>(tile, row, column, [&](auto, size_t i) { return snpValue(tile, row, column + i, shared[i]); });
  } else {
    // In float32, large counts and products with weights would be rounded.
    emitEach<PANEL>(tile, row, column, [&](auto, size_t i) { return bitValue(tile, ones, columnOnes[i], shared[i]); });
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
        forEachShared(tile, rows.part(at, PART_BYTES), Panels(columns.part(at, PART_BYTES)), top, left, add);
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
      const int32_t shared = rows.shared(row, columns, column);
      if (tile.function == Function::snp) emit(tile, row, column, snpValue(tile, row, column, shared));
      else emit(tile, row, column, bitValue(tile, rowOnes[row], columnOnes[column], shared));
    }
  }
}

template <bool HAMMING>
void screenedBitTile(const Tile& tile, const Panels& columns, const int32_t* rowOnes, const int32_t* columnOnes) {
  BitScreen<HAMMING> screen(tile, rowOnes, columnOnes);
  const size_t done = tile.sieve->rows.best ? 0 : RareBits(tile, columns, rowOnes).screenRows(screen);
  forEachShared(tile, bitStringsOf(tile.rows).items(done, tile.rows.count), columns, done, 0, screen);
}

void bitTile(const Tile& tile) {
  const BitStrings rows = bitStringsOf(tile.rows), columns = bitStringsOf(tile.columns);
  Buffer<int32_t> rowOnes(rows.count), columnOnes(roundUp(columns.count, PANEL), 0);
  for (size_t i = 0; i < rows.count; i++) rowOnes[i] = rows.ones(i);
  for (size_t i = 0; i < columns.count; i++) columnOnes[i] = columns.ones(i);
  if (columns.count <= 16) return narrowBitTile(tile, rowOnes, columnOnes);
  if (rows.bytes > PART_BYTES) return longBitTile(tile, rowOnes, columnOnes);
  const Panels panels(columns);
  if (!tile.sieve || tile.function == Function::snp) {
    forEachShared(tile, rows, panels, 0, 0, [&](size_t row, size_t column, const Counts& shared) {
      emitBits(tile, row, column, rowOnes[row], columnOnes + column, reinterpret_cast<const uint16_t*>(shared));
    });
  } else if (tile.function == Function::hamming) {
    screenedBitTile<true>(tile, panels, rowOnes, columnOnes);
  } else {
    screenedBitTile<false>(tile, panels, rowOnes, columnOnes);
  }
}

// A site is four bits, one for each base. A column is given the three bases that it does not have, so that it shares a
// bit with a row just where they differ.
void snpTile(const Tile& tile) {
  const Side& given = tile.columns;
  const size_t bytes = given.offsets[given.count] - given.offsets[0];
  Buffer<uint8_t> others(bytes);
  const uint8_t* __restrict from = itemOf(given, 0);
  uint8_t* __restrict to = others;
  for (size_t at = 0; at < bytes; at++) to[at] = ~from[at] & ((from[at] & 15 ? 15 : 0) | (from[at] & 240 ? 240 : 0));
  Buffer<uint32_t> offsets(given.count + 1);
  for (size_t i = 0; i <= given.count; i++) offsets[i] = given.offsets[i] - given.offsets[0];
  Tile turned = tile;
  turned.columns = {others, offsets, given.count};
  bitTile(turned);
}

}  // namespace
