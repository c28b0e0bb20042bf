#include "sieve.h"

#include "memory.h"

namespace {

constexpr double UNBOUNDED = __builtin_inf();
constexpr size_t PADDING = 512;

// Both cells are of this item, as its row or as its column.
inline bool worse(const Axis& axis, size_t item, const Cell& a, const Cell& b) {
  if (a.cost != b.cost) return a.cost > b.cost;
  const size_t ofA = a.row + a.column - item, ofB = b.row + b.column - item;
  return axis.ranks ? axis.ranks[ofA] > axis.ranks[ofB] : ofA > ofB;
}

void append(Cells& cells, const Cell& cell) {
  reserve(cells.data, cells.capacity, roundUp(cells.count + 1, 4));
  cells.data[cells.count++] = cell;
}

void setLimit(Axis& axis, size_t item, double limit) {
  axis.limits[item] = limit;
  axis.narrowLimits[item] = float(limit);
}

void release(Axis& axis) {
  if (axis.best) free(axis.best[0].data);
  free(axis.best);
  free(axis.limits);
  free(axis.narrowLimits);
}

}  // namespace

Sieve::Sieve(const Tile& tile, const Filter& filter)
    : sign(filter.sign),
      tile_(tile),
      filter_(filter),
      shared_(filter.rowRanks && tile.upper && tile.diagonal == 0 && tile.rows.count == tile.columns.count) {
  const bool ranked = filter.k > 0, both = ranked && tile.upper;
  rows = makeAxis(tile.rows.count, ranked ? UNBOUNDED : sign * filter.threshold, filter.rowBounds, filter.columnRanks,
                  lesser(filter.k, tile.columns.count));
  if (shared_) columns = rows;
  else if (!both) columns = makeAxis(tile.columns.count, -UNBOUNDED, nullptr, nullptr, 0);
  else {
    columns = makeAxis(tile.columns.count, UNBOUNDED, filter.columnBounds, filter.rowRanks,
                       lesser(filter.k, tile.rows.count));
  }
}

Sieve::~Sieve() {
  release(rows);
  if (!shared_) release(columns);
  free(passed_.data);
}

Axis Sieve::makeAxis(size_t count, double limit, const void* bounds, const uint32_t* ranks, size_t kept) const {
  Axis axis = {
      static_cast<double*>(orDie(calloc(count + PADDING, sizeof(double)))),
      static_cast<float*>(orDie(calloc(count + PADDING, sizeof(float)))),
      kept > 0 ? static_cast<Cells*>(orDie(calloc(count, sizeof(Cells)))) : nullptr,
      count,
      ranks,
  };
  // The heaps share one block, whose pages are touched only as they fill.
  Cell* heaps = kept > 0 ? static_cast<Cell*>(orDie(malloc(count * kept * sizeof(Cell)))) : nullptr;
  for (size_t i = 0; i < count; i++) {
    if (heaps) axis.best[i] = {heaps + i * kept, 0, kept};
    double bound = __builtin_nan("");
    if (bounds) bound = tile_.float64 ? static_cast<const double*>(bounds)[i] : static_cast<const float*>(bounds)[i];
    setLimit(axis, i, bound == bound ? sign * bound : limit);
  }
  for (size_t i = count; i < count + PADDING; i++) setLimit(axis, i, -UNBOUNDED);
  return axis;
}

void Sieve::offer(size_t row, size_t column, double value) {
  const int64_t pastDiagonal = int64_t(column) - int64_t(row) - tile_.diagonal;
  if (tile_.upper && pastDiagonal < 0) return;
  if (value != value) {
    (pastDiagonal == 0 ? emptyOnDiagonal : emptyElsewhere)++;
    return;
  }
  if (pastDiagonal == 0 && filter_.dropDiagonal) return;
  const Cell cell = {sign * (tile_.float64 ? value : float(value)), uint32_t(row), uint32_t(column)};
  if (cell.cost <= rows.limits[row]) {
    if (rows.best) rank(rows, row, cell);
    else if (double(passed_.count) <= filter_.mostKept) append(passed_, cell);
  }
  if (shared_ && row == column) return;
  if (columns.best && cell.cost <= columns.limits[column]) rank(columns, column, cell);
}

void Sieve::rank(Axis& axis, size_t item, const Cell& cell) const {
  Cells& heap = axis.best[item];
  size_t place = heap.count;
  if (heap.count < heap.capacity) {
    heap.count++;
    for (; place > 0 && worse(axis, item, cell, heap.data[(place - 1) / 2]); place = (place - 1) / 2) {
      heap.data[place] = heap.data[(place - 1) / 2];
    }
  } else {
    if (worse(axis, item, cell, heap.data[0])) return;
    place = 0;
    for (size_t child = 1; child < heap.count; place = child, child = 2 * child + 1) {
      if (child + 1 < heap.count && worse(axis, item, heap.data[child + 1], heap.data[child])) child++;
      if (!worse(axis, item, heap.data[child], cell)) break;
      heap.data[place] = heap.data[child];
    }
  }
  heap.data[place] = cell;
  if (heap.count == filter_.k) setLimit(axis, item, heap.data[0].cost);
}

const Cells& Sieve::finish() {
  for (size_t row = 0; rows.best && row < rows.count; row++) {
    for (size_t i = 0; i < rows.best[row].count; i++) {
      if (rows.best[row].data[i].row == row) append(passed_, rows.best[row].data[i]);
    }
  }
  for (size_t column = 0; columns.best && column < columns.count; column++) {
    for (size_t i = 0; i < columns.best[column].count; i++) {
      // The cell was offered to its row too, so the row holds it unless it fails the row's final test.
      const Cell& cell = columns.best[column].data[i];
      if (shared_ && cell.row == column) continue;
      const Cells& heap = rows.best[cell.row];
      const bool inRow =
          heap.count == filter_.k ? !worse(rows, cell.row, cell, heap.data[0]) : cell.cost <= rows.limits[cell.row];
      if (!inRow) append(passed_, cell);
    }
  }
  return passed_;
}
