// Rules out the cells of a filtered tile by a dot product of bytes, and computes the others exactly, one by one.
//
// Let x and y be two items as they are compared, less a centre, which moves no distance; dot has none. Each is rounded
// to whole steps of its own: x = X + r and y = Y + s. Then xy = XY + ry + Xs, so by Cauchy and Schwarz
//
//     xy ≤ XY + |r| length(y) + length(x) |s|,   where length(x) = |x| + |r|.
//
// XY is an exact integer times the two steps. Half a pair's span is |x|²/2 + |y|²/2 - xy, or just -xy for dot, so this
// bounds it from below, and a cell is ruled out only if the bound is over half the reach of both its limits (reachOf).
//
// The bound is computed in float32. A sum of squares is off by under 2⁻¹³ of itself, so each |r| and length is raised
// by 2⁻¹⁰ of itself, and by 2⁻⁶⁰ for underflow. All other roundings, with those of centring and of the exact sum of
// dot, come to under 2⁻¹³(|x|² + |y|²) + 2⁻¹¹⁰, and twice that is taken off. An item that is NaN, or long enough to
// overflow, has NaN for its bounds, so none of its cells is ruled out.
#pragma once
#include "byte-products.h"
#include "vector-pairs.h"

namespace {

template <class T> class VectorScreen {
  using Real = RealFor<T>;
  using V = Vec<float>;
  static constexpr size_t N = LANES<float>, CENTRE_SAMPLES = 32;

  template <size_t COUNT> struct Measures {
    size_t first;
    // `base` is the item's own share of half the span, less its share of the roundings.
    float base[COUNT], step[COUNT], error[COUNT], length[COUNT];
    int32_t starts[COUNT];
  };

  // The panel that begins with item i is kept in slot i / COUNT % slots.
  template <size_t COUNT> struct Panels {
    FittedSide<T> items;
    size_t slots, quads;
    int greatest, offset;
    Buffer<int32_t> bytes{slots * quads * COUNT};
    Buffer<Measures<COUNT>> measures{slots, {SIZE_MAX}};
  };

  // The cells of a patch that were not ruled out, as a set of columns for each row.
  struct Survivors {
    size_t row, column;
    uint64_t columns[PATCH_ROWS];
  };

 public:
  static constexpr size_t WIDTH = PATCH_COLUMNS<float>;

  // Below these sizes, rounding the items to bytes costs more than it can save.
  static bool suits(const Tile& tile, size_t size) {
    return tile.sieve && tile.function != Function::manhattan && hasByteProducts() &&
           size >= (hasByteDot() ? 32 : 64) && lesser(tile.rows.count, tile.columns.count) >= 256;
  }

  VectorScreen(const Tile& tile, size_t size, size_t band)
      : tile_(tile),
        size_(size),
        rows_{{tile.function, tile.rows, size}, piecesOf(tile.rows.count, PATCH_ROWS), quads_, 127, ROW_OFFSET},
        columns_{{tile.function, tile.columns, size}, band / WIDTH, quads_, greatestColumnByte(), 0},
        pairs_(tile, rows_.items, columns_.items, size, band) {
    for (size_t n = 0; tile.function != Function::dot && n < CENTRE_SAMPLES; n++) {
      FittedSide<T>& items = n % 2 ? rows_.items : columns_.items;
      items.prepare(n * items.side.count / CENTRE_SAMPLES, item_);
      for (size_t i = 0; item_[0] == item_[0] && i < size; i++) centre_[i] += item_[i] / CENTRE_SAMPLES;
    }
  }

  // Settles PATCH_ROWS × WIDTH cells, or returns false if whole patches would be quicker. Each try that fails is paid
  // for from what the screen has saved and from a small share of the patches' time, so it is seldom tried in vain.
  INLINE bool settle(size_t row, size_t column) {
    if (credit_ <= 0) {
      credit_ += patchCost_ * WASTE;
      return false;
    }
    Survivors left = {row, column};
    rounded_ = 0;
    const float exactCost = float(screen(row, column, left.columns)) * pairCost_;
    finish();
    if (exactCost > patchCost_) {
      credit_ -= screenCost_ + float(rounded_) * itemCost_;
      return false;
    }
    credit_ = lesser(mostCredit_, credit_ + patchCost_ - screenCost_ - exactCost);
    if (exactCost > 0) waiting_ = left, isWaiting_ = true;
    return true;
  }

  // Computes the cells that the last patch left. They wait for one patch, so that their rows can be fetched meanwhile.
  NOINLINE void finish() {
    if (!isWaiting_) return;
    isWaiting_ = false;
    for (size_t r = 0; r < lesser(PATCH_ROWS, tile_.rows.count - waiting_.row); r++) {
      forEachBit(waiting_.columns[r], [&](size_t c) {
        if (waiting_.column + c < tile_.columns.count) pairs_.offer(waiting_.row + r, waiting_.column + c);
      });
    }
  }

 private:
  // Marks the cells of each row that are not ruled out, and returns how many they are.
  NOINLINE size_t screen(size_t row, size_t column, uint64_t* left) {
    const size_t rowSlot = slotOf(rows_, row), columnSlot = slotOf(columns_, column);
    const Measures<PATCH_ROWS>& a = rows_.measures[rowSlot];
    const Measures<WIDTH>& b = columns_.measures[columnSlot];
    const auto halfReach = [&](const Axis& axis, size_t at) {
      return reachOf(tile_.function, load<float>(axis.narrowLimits + at)) * 0.5f;
    };
    float rowReach[PATCH_ROWS + N];
    UNROLL for (size_t r = 0; r < PATCH_ROWS; r += N) store(rowReach + r, halfReach(tile_.sieve->rows, row + r));
    V columnReach[PATCH_VECTORS];
    UNROLL for (size_t v = 0; v < PATCH_VECTORS; v++) columnReach[v] = halfReach(tile_.sieve->columns, column + v * N);
    Soon soon = {{bytes_, bytes_, bytes_, bytes_}, isWaiting_ ? 4 * sizeof(T) : 0};
    for (size_t r = 0, n = 0; isWaiting_ && r < PATCH_ROWS && n < Soon::COUNT; r++) {
      soon.items[n] = itemOf(tile_.rows, lesser(waiting_.row + r, tile_.rows.count - 1));
      n += waiting_.columns[r] != 0;
    }
    Patch<int32_t> products;
    multiply_(rows_.bytes + rowSlot * quads_ * PATCH_ROWS, columns_.bytes + columnSlot * quads_ * WIDTH, quads_,
              b.starts, soon, products);
    size_t count = 0;
    for (size_t r = 0; r < PATCH_ROWS; r++) {
      uint64_t out = 0;
      UNROLL for (size_t v = 0; v < PATCH_VECTORS; v++) {
        V product = __builtin_convertvector(products[r][v], V) * load<float>(b.step + v * N) * a.step[r];
        product = multiplyAdd(splat(a.error[r]), load<float>(b.length + v * N), product);
        product = multiplyAdd(splat(a.length[r]), load<float>(b.error + v * N), product);
        const V bound = a.base[r] + load<float>(b.base + v * N) - product;
        out |= lanesOver(bound, most(splat(rowReach[r]), columnReach[v])) << v * N;
      }
      left[r] = out ^ ((uint64_t(1) << WIDTH) - 1);
      count += __builtin_popcountll(left[r]);
    }
    return count;
  }

  template <size_t COUNT> INLINE size_t slotOf(Panels<COUNT>& panels, size_t first) {
    const size_t slot = uint32_t(first / COUNT) % uint32_t(panels.slots);
    if (panels.measures[slot].first == first) return slot;
    panels.measures[slot].first = first;
    for (size_t i = 0; i < COUNT; i++) roundItem(panels, slot, i);
    rounded_ += COUNT;
    return slot;
  }

  template <size_t COUNT> NOINLINE void roundItem(Panels<COUNT>& panels, size_t slot, size_t i) {
    Measures<COUNT>& to = panels.measures[slot];
    const size_t padded = padded_;
    Real *item = item_, *centre = centre_;
    float* centred = centred_;
    panels.items.prepare(to.first + i, item);
    panels.items.prefetch(to.first + i + 1);
    for (size_t at = 0; at < padded; at++) centred[at] = float(item[at] - centre[at]);
    V squares = {}, errors = {}, largest = splat(0x1p-60f);
    for (size_t at = 0; at < padded; at += N) {
      const V x = load<float>(centred + at);
      squares = multiplyAdd(x, x, squares);
      largest = most(magnitude(x), largest);
    }
    const float square = acrossLanes(squares, [](V a, V b) { return a + b; });
    if (!(square < 0x1p100f)) {
      to.base[i] = to.step[i] = to.error[i] = to.length[i] = __builtin_nanf("");
      to.starts[i] = 0;
      return;
    }
    const float step = acrossLanes(largest, [](V a, V b) { return most(a, b); }) / float(panels.greatest);
    const float perStep = 1 / step, WHOLE = 0x1.8p23f;
    const int offset = panels.offset;
    uint8_t* bytes = bytes_;
    Sums total = {};
    for (size_t at = 0; at < padded; at += N) {
      // Adding WHOLE leaves no bits for a fraction.
      const V x = load<float>(centred + at), steps = (x * perStep + WHOLE) - WHOLE;
      const V error = multiplyAdd(steps, splat(-step), x);
      errors = multiplyAdd(error, error, errors);
      const Sums whole = __builtin_convertvector(steps, Sums);
      total += whole;
      store(bytes + at, __builtin_convertvector(whole + offset, LaneBytes));
    }
    int32_t* panel = panels.bytes + slot * quads_ * COUNT + i;
    for (size_t quad = 0, quads = quads_; quad < quads; quad++) memcpy(panel + quad * COUNT, bytes + 4 * quad, 4);
    const auto raisedRoot = [](float sum) { return __builtin_sqrtf(sum) * (1 + 0x1p-10f) + 0x1p-60f; };
    to.base[i] = square * ((tile_.function == Function::dot ? 0 : 0.5f) - 0x1p-12f) - 0x1p-110f;
    to.step[i] = step;
    to.error[i] = raisedRoot(acrossLanes(errors, [](V a, V b) { return a + b; }));
    to.length[i] = raisedRoot(square) + to.error[i];
    to.starts[i] = -ROW_OFFSET * acrossLanes(total, [](Sums a, Sums b) { return a + b; });
  }

  const Tile& tile_;
  const size_t size_, padded_ = roundUp(size_, N), quads_ = piecesOf(size_, 4);
  decltype(&multiplyBytes<false>) multiply_ = hasByteDot() ? multiplyBytes<true> : multiplyBytes<false>;
  Buffer<Real> item_{padded_, 0}, centre_{padded_, 0};
  Buffer<float> centred_{padded_};
  Buffer<uint8_t> bytes_{padded_};
  Panels<PATCH_ROWS> rows_;
  Panels<WIDTH> columns_;
  VectorPairs<T> pairs_;
  Survivors waiting_ = {};
  bool isWaiting_ = false;

  // Costs are rough times, in multiply-adds of a vector. They choose the way to a cell, never its value.
  static constexpr float WASTE = 1.0f / 128, VECTORS = PATCH_ROWS * PATCH_VECTORS, WIDER = sizeof(Real) / 4;
  const float patchCost_ = VECTORS * WIDER * float(size_ + 12);
  const float screenCost_ = VECTORS * float(size_ / (hasByteDot() ? 4 : 2) + 10);
  const float pairCost_ = (200 + WIDER * float(size_) / 3) * 16 / N, itemCost_ = (100 + 2 * float(size_)) * 16 / N;
  const float mostCredit_ = patchCost_ * WASTE * float(tile_.rows.count * tile_.columns.count / (PATCH_ROWS * WIDTH));
  float credit_ = mostCredit_;
  size_t rounded_;
};

}  // namespace
