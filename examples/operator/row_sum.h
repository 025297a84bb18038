// RowSum: y = scale * the sum of x over its last axis. What its host code and its kernel agree on.
#pragma once

#include <cstdint>

struct RowSumTiling {
  uint64_t rows;
  uint64_t columns;
  uint64_t rows_per_block;
  float scale;
};

// Tiling keys: whether a row fits in a core's buffer, or is summed in pieces.
inline constexpr uint64_t kWholeRows = 1;
inline constexpr uint64_t kSplitRows = 2;
