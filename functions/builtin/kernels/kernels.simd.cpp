// Compiled once for each instruction set, with ISA set to its name.
#include "bits.h"
#include "iris.h"
#include "levenshtein.h"
#include "mash.h"
#include "probes.h"
#include "sketch.h"
#include "smith-waterman.h"
#include "vectors.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the kernels read items as little-endian words");

static void computeTile(const Tile& tile) {
  switch (tile.function) {
    case Function::hamming:
    case Function::tanimoto:
      return bitTile(tile);
    case Function::iris:
      return IrisTile(tile).run();
    case Function::levenshtein:
      return levenshteinTile(tile);
    case Function::smithWaterman:
      return smithWatermanTile(tile);
    case Function::mash:
      return mashTile(tile);
    default:
      return tile.float64 ? vectorTile<double>(tile) : vectorTile<float>(tile);
  }
}

const Kernels ISA::kernels = {FUSED, computeTile, makeSketch, runProbe};
