// smith-waterman, by Gotoh's recurrence, in 16-bit lanes unless a score could overflow them.
#pragma once
#include "sequence-panels.h"

namespace {

constexpr size_t SYMBOLS = 32;

INLINE size_t symbolOf(uint8_t letter) { return letter < 64 ? 0 : letter % SYMBOLS; }

// Aligns every row with the lanes of the panel from `firstLane` on, as many as a vector holds.
template <class Score> void alignPanel(const Tile& tile, const Alphabet& alphabet, const SequencePanel& panel, size_t firstLane) {
  using V = Vec<Score>;
  // Letters of the row in one pass over the columns.
  constexpr size_t DEPTH = VECTOR_BYTES == 64 ? 4 : 3;
  const size_t lanes = lesser(LANES<Score>, panel.count - firstLane);
  const size_t length = sizeOf(tile.columns, panel.columns[firstLane]);
  // Each letter's score at each place. Past the end of a row (code 0) or of a column, no alignment can gain.
  Buffer<V> profile(alphabet.size * length, V{}), state(2 * length);
  for (size_t code = 1; code < alphabet.size; code++) {
    const int8_t* scores = tile.scoring.scores + SYMBOLS * symbolOf(alphabet.letters[code]);
    for (size_t lane = 0; lane < lanes; lane++) {
      const size_t column = panel.columns[firstLane + lane], size = sizeOf(tile.columns, column);
      const uint8_t* letters = itemOf(tile.columns, column);
      for (size_t j = 0; j < size; j++) profile[code * length + j][lane] = scores[symbolOf(letters[j])];
    }
  }
  const V extend = splat<Score>(tile.scoring.gapExtend), open = extend + Score(tile.scoring.gapOpen);
  for (size_t row = 0; row < panel.rowEnd; row++) {
    const uint8_t* letters = itemOf(tile.rows, row);
    const size_t size = sizeOf(tile.rows, row);
    V best = {};
    state.fill(V{});
    for (size_t first = 0; first < size; first += DEPTH) {
      if (*tile.stop) return;
      const V* scores[DEPTH];
      V diagonal[DEPTH], gapAcross[DEPTH];
      UNROLL for (size_t i = 0; i < DEPTH; i++) {
        scores[i] = profile + (first + i < size ? alphabet.codes[letters[first + i]] : 0) * length;
        diagonal[i] = gapAcross[i] = V{};
      }
      V* column = state;
      for (size_t j = 0; j < length; j++, column += 2) {
        V above = column[0], gapDown = column[1];
        UNROLL for (size_t i = 0; i < DEPTH; i++) {
          // The gaps' scores are kept from going below zero, and that keeps the cell's from doing so.
          const V cell = most(most(diagonal[i] + scores[i][j], gapAcross[i]), gapDown);
          const V opened = lessToZero(cell, open);
          best = most(best, cell);
          gapAcross[i] = most(gapAcross[i] - extend, opened);
          gapDown = most(gapDown - extend, opened);
          diagonal[i] = above;
          above = cell;
        }
        column[0] = above;
        column[1] = gapDown;
      }
    }
    Score scores[LANES<Score>];
    store(scores, best);
    for (size_t lane = 0; lane < lanes; lane++) emit(tile, row, panel.columns[firstLane + lane], scores[lane]);
  }
}

// No alignment with any of these items scores more.
inline size_t ceilingOf(const Tile& tile, const Side& side, const size_t* items, size_t count) {
  int8_t gains[SYMBOLS] = {};
  for (size_t i = 0; i < SYMBOLS * SYMBOLS; i++) gains[i / SYMBOLS] = greater(gains[i / SYMBOLS], tile.scoring.scores[i]);
  size_t ceiling = 0;
  for (size_t i = 0; i < count; i++) {
    const size_t item = items ? items[i] : i;
    size_t total = 0;
    for (size_t j = 0; j < sizeOf(side, item); j++) total += gains[symbolOf(itemOf(side, item)[j])];
    ceiling = greater(ceiling, total);
  }
  return ceiling;
}

void smithWatermanTile(const Tile& tile) {
  const Alphabet alphabet(tile.rows);
  const size_t rowCeiling = ceilingOf(tile, tile.rows, nullptr, tile.rows.count);
  forEachSequencePanel(tile, LANES<int16_t>, [&](const SequencePanel& panel) {
    if (rowCeiling <= INT16_MAX || ceilingOf(tile, tile.columns, panel.columns, panel.count) <= INT16_MAX) {
      return alignPanel<int16_t>(tile, alphabet, panel, 0);
    }
    for (size_t lane = 0; lane < panel.count; lane += LANES<int32_t>) alignPanel<int32_t>(tile, alphabet, panel, lane);
  });
}

}  // namespace
