// What the addon and the kernels share.
#pragma once
#include <stddef.h>
#include <stdint.h>

class Sieve;

enum class Function {
  euclidean,
  manhattan,
  cosine,
  correlation,
  dot,
  hamming,
  tanimoto,
  iris,
  levenshtein,
  smithWaterman,
  mash
};

// Item i is data[offsets[i] .. offsets[i + 1]). There is at least one.
struct Side {
  const uint8_t* data;
  const uint32_t* offsets;
  size_t count;
};

struct Tile {
  Function function;
  bool float64;
  Side rows, columns;
  // Cell (row, row + diagonal) lies on the matrix's diagonal.
  int64_t diagonal;
  bool upper;
  // Exactly one of these takes the results.
  void* dense;
  Sieve* sieve;
  const volatile int32_t* stop;

  struct {
    int rings, ringBits, step, shifts;
  } iris;
  struct {
    const int8_t* scores;
    int gapOpen, gapExtend;
  } scoring;
  struct {
    int k, s;
  } mash;
};

enum class Probe { fma32, fma64, popcount, carrySave };

// One instruction set's build of the kernels.
struct Kernels {
  bool fused;
  void (*tile)(const Tile& tile);
  // Writes the count of hashes and then the hashes to `sketch`, which has s + 1 zeros.
  void (*sketch)(const uint8_t* letters, size_t length, int k, size_t s, uint64_t* sketch);
  // Works in registers for `rounds`, and returns how many multiply-adds or bits that came to.
  double (*probe)(Probe probe, size_t rounds);
};

namespace portable {
extern const Kernels kernels;
}
namespace avx2 {
extern const Kernels kernels;
}
namespace avx512 {
extern const Kernels kernels;
}
