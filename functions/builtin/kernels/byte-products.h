// The dot products of a patch of vectors of bytes, four dimensions to a lane. The columns' bytes are signed.
#pragma once
#include "vector-sums.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace {

using Sums = Vec<int32_t>;
typedef uint8_t LaneBytes __attribute__((vector_size(LANES<int32_t>)));

#if defined(__AVX2__)
constexpr bool BYTE_PRODUCTS = true;
// It makes the rows' bytes unsigned.
constexpr int ROW_OFFSET = 128;

// Whether one instruction adds four products to each lane.
INLINE bool hasByteDot() { return VECTOR_BYTES == 64 && __builtin_cpu_supports("avx512vnni"); }
INLINE bool hasByteProducts() { return true; }

// Written out, so that the rest of the file needs no VNNI and the sums keep their registers.
template <bool DOT> INLINE void addBytes(Sums& sum, Sums row, Sums columns) {
  if constexpr (DOT && VECTOR_BYTES == 64) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(row), "v"(columns));
  } else {
    Sums pairs;
    asm("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
        : "+v"(sum), "=&v"(pairs)
        : "v"(row), "v"(columns), "vm"(Sums{} + 0x10001));
  }
}
#elif defined(__aarch64__) && (defined(__ARM_FEATURE_DOTPROD) || defined(HWCAP_ASIMDDP))
constexpr bool BYTE_PRODUCTS = true;
constexpr int ROW_OFFSET = 0;

#if defined(__ARM_FEATURE_DOTPROD)
#define SDOT "sdot"
INLINE bool hasByteDot() { return true; }
#else
// Only the assembler is told, so all other code stays Armv8.0. Armv8.4 includes SDOT. Older Clangs do not know the name
// `dotprod` here, and heed `.arch` only if it names an extension that they do know.
#define SDOT ".arch armv8.4-a+simd\n\tsdot"
INLINE bool hasByteDot() { return getauxval(AT_HWCAP) & HWCAP_ASIMDDP; }
#endif
INLINE bool hasByteProducts() { return hasByteDot(); }

template <bool DOT> INLINE void addBytes(Sums& sum, Sums row, Sums columns) {
  asm(SDOT " %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(row), "w"(columns));
}
#else
constexpr bool BYTE_PRODUCTS = false;
constexpr int ROW_OFFSET = 0;
INLINE bool hasByteDot() { return false; }
INLINE bool hasByteProducts() { return false; }
template <bool DOT> INLINE void addBytes(Sums&, Sums, Sums) {}
#endif

// Without a dot instruction two products meet in 16 bits, which hold 2 × 255 × 64.
INLINE int greatestColumnByte() { return hasByteDot() ? 127 : 64; }

// Items that are soon to be read, each of `quadBytes` to four dimensions. They come from memory during a product.
struct Soon {
  static constexpr size_t COUNT = 4;
  const uint8_t* items[COUNT];
  size_t quadBytes;
};

// Both panels are by four dimensions, then item. Each column's sums begin at its `starts`.
template <bool DOT>
NOINLINE void multiplyBytes(const int32_t* rows, const int32_t* columns, size_t quads, const int32_t* starts,
                            const Soon& soon, Patch<int32_t>& total) {
  Patch<int32_t> sums;
  EACH_OF_PATCH (r, v) sums[r][v] = load<int32_t>(starts + v * LANES<int32_t>);
  size_t fetched = 0;
  do {
    Sums b[PATCH_VECTORS];
    UNROLL for (size_t v = 0; v < PATCH_VECTORS; v++) b[v] = load<int32_t>(columns + v * LANES<int32_t>);
    __builtin_prefetch(rows + 1024);
    __builtin_prefetch(soon.items[quads % Soon::COUNT] + fetched);
    fetched += soon.quadBytes;
    EACH_OF_PATCH (r, v) addBytes<DOT>(sums[r][v], splat(rows[r]), b[v]);
    rows += PATCH_ROWS;
    columns += PATCH_COLUMNS<int32_t>;
  } while (--quads > 0);
  EACH_OF_PATCH (r, v) total[r][v] = sums[r][v];
}

}  // namespace
