// A genome's Mash sketch: the s least MurmurHash3 values of its canonical k-mers, with one k-mer in each lane.
#pragma once
#include "simd.h"

namespace {

using Hashes = Vec<uint64_t>;

struct ReverseEight {
  static constexpr int at(size_t i) { return i ^ 7; }
};

INLINE Hashes reverseBytes(Hashes words) {
  return Hashes(shuffle<ReverseEight>(Vec<uint8_t>(words), Vec<uint8_t>(words)));
}
INLINE Hashes rotateLeft(Hashes words, int by) { return words << by | words >> (64 - by); }

INLINE Hashes avalanche(Hashes h) {
  h = (h ^ h >> 33) * 0xff51afd7ed558ccd;
  h = (h ^ h >> 33) * 0xc4ceb9fe1a85ec53;
  return h ^ h >> 33;
}

// MurmurHash3_x64_128 with seed 42, up to its avalanche, of k bytes that are padded with zeros to whole words.
template <int WORDS> INLINE void absorb(const Hashes* words, uint64_t k, Hashes& first, Hashes& second) {
  constexpr uint64_t C1 = 0x87c37b91114253d5, C2 = 0x4cf5ad432745937f;
  Hashes h1 = splat<uint64_t>(42), h2 = h1;
  UNROLL for (int w = 0; w < WORDS; w += 2) {
    const bool whole = w + 2 < WORDS || k == uint64_t(8 * w + 16);
    h1 ^= rotateLeft(words[w] * C1, 31) * C2;
    if (whole) h1 = (rotateLeft(h1, 27) + h2) * 5 + 0x52dce729;
    if (w + 1 < WORDS) h2 ^= rotateLeft(words[w + 1] * C2, 33) * C1;
    if (whole) h2 = (rotateLeft(h2, 31) + h1) * 5 + 0x38495ab5;
  }
  h2 ^= k;
  first = (h1 ^ k) + h2;
  second = first + h2;
}

// The least distinct hashes that are at most `cutoff`.
class LeastHashes {
 public:
  LeastHashes(size_t s, uint64_t cutoff) : cutoff(cutoff), kept(2 * s + 64), s_(s), room_(2 * s + 64) {}

  void add(uint64_t hash) {
    if (hash > cutoff) return;
    kept[count++] = hash;
    if (count == room_) settle();
  }

  // Hashes are spread evenly, so dealing them into buckets leaves little for the insertion sort to do.
  void settle() {
    const double scale = double(room_ - 1) / (double(cutoff >> 1) + 1);
    const auto bucketOf = [&](uint64_t hash) { return int64_t(double(int64_t(hash >> 1)) * scale); };
    Buffer<uint32_t> starts(room_ + 1, 0);
    Buffer<uint64_t> dealt(count);
    for (size_t i = 0; i < count; i++) starts[bucketOf(kept[i]) + 1]++;
    for (size_t i = 0; i < room_; i++) starts[i + 1] += starts[i];
    for (size_t i = 0; i < count; i++) dealt[starts[bucketOf(kept[i])]++] = kept[i];
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
      size_t place = distinct;
      while (place > 0 && kept[place - 1] > dealt[i]) place--;
      if (place > 0 && kept[place - 1] == dealt[i]) continue;
      for (size_t j = distinct++; j > place; j--) kept[j] = kept[j - 1];
      kept[place] = dealt[i];
    }
    count = lesser(distinct, s_);
    if (count == s_) cutoff = kept[count - 1];
  }

  uint64_t cutoff;
  size_t count = 0;
  Buffer<uint64_t> kept;

 private:
  const size_t s_, room_;
};

INLINE bool allBases(const uint8_t* letters, size_t count) {
  uint8_t distance = 0;
  for (size_t i = 0; i < count; i++) {
    const uint8_t a = letters[i] ^ 'A', c = letters[i] ^ 'C', g = letters[i] ^ 'G', t = letters[i] ^ 'T';
    distance |= lesser(lesser(a, c), lesser(g, t));
  }
  return distance == 0;
}

// Each lane's k-mer, on the strand where it sorts first. `complements` points at those of its last 8 letters.
template <int WORDS>
INLINE void loadCanonical(const uint8_t* letters, const uint8_t* complements, uint64_t lastMask, Hashes* words) {
  Hashes forward[WORDS];
  Vec<int64_t> reverseFirst = {};
  UNROLL for (int w = WORDS - 1; w >= 0; w--) {
    const uint64_t mask = w == WORDS - 1 ? lastMask : UINT64_MAX;
    forward[w] = load<uint64_t>(letters + 8 * w) & mask;
    // Read as a number, this word has the reverse strand's first letter as its highest byte.
    words[w] = load<uint64_t>(complements - 8 * w) & __builtin_bswap64(mask);
    const Vec<int64_t> lead = Vec<int64_t>(words[w] - reverseBytes(forward[w]));
    reverseFirst = w == WORDS - 1 ? lead : lead == 0 ? reverseFirst : lead;
  }
  UNROLL for (int w = 0; w < WORDS; w++) words[w] = reverseFirst < 0 ? reverseBytes(words[w]) : forward[w];
}

template <int WORDS>
void hashKmers(const uint8_t* letters, size_t length, int k, uint64_t largest, LeastHashes& least) {
  constexpr size_t WINDOW = 4096, MARGIN = 128;
  uint8_t upper[WINDOW + MARGIN] = {}, complements[8 + WINDOW + MARGIN] = {};
  const uint64_t lastMask = UINT64_MAX >> 8 * (8 * WORDS - k);
  for (size_t start = 0; start + k <= length; start += WINDOW) {
    const size_t kmers = lesser(WINDOW, length - start - k + 1), size = kmers + k - 1;
    for (size_t i = 0; i < size; i++) {
      upper[i] = letters[start + i] & 0xdf;
      complements[8 + i] = upper[i] ^ (upper[i] & 2 ? 'C' ^ 'G' : 'A' ^ 'T');
    }
    const bool clean = allBases(upper, size);
    for (size_t first = 0; first < kmers; first += VECTOR_BYTES) {
      // A load gives the k-mers at its address, 8 further on, and so on. Eight such loads cover a vector's bytes.
      Hashes halves[8][2];
      for (size_t i = 0; i < 8; i++) {
        Hashes words[WORDS];
        loadCanonical<WORDS>(upper + first + i, complements + first + i + k, lastMask, words);
        absorb<WORDS>(words, k, halves[i][0], halves[i][1]);
      }
      // In a loop of its own, so that the CPU can overlap the slow multiplications of several vectors.
      for (size_t i = 0; i < 8; i++) {
        const Hashes hashes = (avalanche(halves[i][0]) + avalanche(halves[i][1])) & largest;
        forEachBit(lanesSet(hashes <= least.cutoff), [&](size_t lane) {
          const size_t at = first + i + 8 * lane;
          if (at < kmers && (clean || allBases(upper + at, k))) least.add(hashes[lane]);
        });
      }
    }
  }
}

void makeSketch(const uint8_t* letters, size_t length, int k, size_t s, uint64_t* sketch) {
  // Mash keeps 32 bits of a hash when there are no more k-mers than that can tell apart.
  const uint64_t largest = k <= 16 ? UINT32_MAX : UINT64_MAX;
  const auto hash = k <= 8 ? hashKmers<1> : k <= 16 ? hashKmers<2> : k <= 24 ? hashKmers<3> : hashKmers<4>;
  // The first pass keeps only the share of hashes that should be enough. A repetitive genome needs a second.
  for (double share = (1.5 * s + 32) / double(length + 1);; share = 1) {
    LeastHashes least(s, share < 1 ? uint64_t(share * double(largest)) : largest);
    hash(letters, length, k, largest, least);
    least.settle();
    if (least.count < s && share < 1) continue;
    sketch[0] = least.count;
    memcpy(sketch + 1, least.kept, least.count * sizeof *sketch);
    return;
  }
}

}  // namespace
