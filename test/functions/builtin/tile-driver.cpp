// Stands in for the addon where there is no Node: reads tile jobs and writes their outcomes, as emulated.ts has them.
#include "memory.h"
#include "sieve.h"

namespace {

// An array is its size in bytes and then its bytes. An empty one reads as null.
struct Array {
  uint32_t size = 0;
  void* data = nullptr;

  Array() {
    if (fread(&size, sizeof size, 1, stdin) != 1) exit(0);
    if (size > 0 && fread(data = orDie(malloc(size)), size, 1, stdin) != 1) exit(1);
  }
  ~Array() { free(data); }
  template <class T> operator const T*() const { return static_cast<const T*>(data); }
};

void send(const void* data, uint32_t size) {
  fwrite(&size, sizeof size, 1, stdout);
  if (size > 0) fwrite(data, size, 1, stdout);
}

struct Numbers {
  double items, float64, diagonal, upper, filtered, sign, dropDiagonal, k, threshold;
};

void answer() {
  const Array name, numbers, params, table, rows, rowOffsets, columns, columnOffsets;
  const Array rowBounds, columnBounds, rowRanks, columnRanks;
  const Numbers& job = *static_cast<const Numbers*>(numbers.data);
  const int32_t stop = 0;
  Tile tile = {};
  tile.items = Items(int(job.items));
  tile.float64 = job.float64;
  tile.rows = {rows, rowOffsets, rowOffsets.size / 4 - 1};
  tile.columns = {columns, columnOffsets, columnOffsets.size / 4 - 1};
  tile.diagonal = int64_t(job.diagonal);
  tile.upper = job.upper;
  tile.stop = &stop;
  tile.params = params;
  tile.table = table;
  if (!job.filtered) {
    const size_t size = tile.rows.count * tile.columns.count * (tile.float64 ? 8 : 4);
    const Buffer<uint8_t> values(size, 0);
    tile.dense = values;
    if (!portable::kernels.tile(name, tile)) exit(1);
    return send(values, size);
  }
  Sieve sieve(tile, {job.sign, bool(job.dropDiagonal), size_t(job.k), job.threshold, __builtin_inf(),
                     rowBounds.data, columnBounds.data, rowRanks, columnRanks});
  tile.sieve = &sieve;
  if (!portable::kernels.tile(name, tile)) exit(1);
  const Cells& cells = sieve.finish();
  const double empty[] = {sieve.emptyOnDiagonal, sieve.emptyElsewhere};
  send(cells.data, cells.count * sizeof(Cell));
  send(empty, sizeof empty);
}

}  // namespace

int main() {
  do answer();
  while (fflush(stdout) == 0);
}
