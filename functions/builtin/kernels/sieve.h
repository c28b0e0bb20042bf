// Applies a threshold or a top-k to cells as the kernels produce them, in any order.
#pragma once
#include "tile.h"

// A cost is a value times the sign, so that less is better. It is already rounded to the matrix's dtype.
struct Cell {
  double cost;
  uint32_t row, column;
};

struct Cells {
  Cell* data;
  size_t count, capacity;
};

// The rows or the columns of a tile.
struct Axis {
  // A cell that costs more than its item's limit is of no use to that item. Padded, for whole vectors to be loaded.
  double* limits;
  float* narrowLimits;
  // For each item, a heap with the worst kept cell on top. Null where no top-k is kept.
  Cells* best;
  size_t count;
  // Of the other side's items.
  const uint32_t* ranks;
};

struct Filter {
  double sign;
  bool dropDiagonal;
  // 0 for a threshold.
  size_t k;
  double threshold;
  // A threshold keeps no further cell once it has more than this many.
  double mostKept;
  // Values in the matrix's dtype, or null.
  const void *rowBounds, *columnBounds;
  // A tie goes to the item of lesser rank. Null where the ranks are the places.
  const uint32_t *rowRanks, *columnRanks;
};

class Sieve {
 public:
  Sieve(const Tile& tile, const Filter& filter);
  ~Sieve();
  void offer(size_t row, size_t column, double value);
  // Each kept cell once. Call it once, at the end.
  const Cells& finish();

  const double sign;
  Axis rows, columns;
  double emptyOnDiagonal = 0, emptyElsewhere = 0;

 private:
  Axis makeAxis(size_t count, double limit, const void* bounds, const uint32_t* ranks, size_t kept) const;
  void rank(Axis& axis, size_t item, const Cell& cell) const;

  const Tile& tile_;
  const Filter filter_;
  // The rows and the columns of a top-k are the same items. Each then has one heap and one limit, which tightens sooner.
  const bool shared_;
  Cells passed_ = {};
};
