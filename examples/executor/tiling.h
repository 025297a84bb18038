// What the host and the kernels agree on.
#pragma once

#include <algorithm>
#include <cstdint>

namespace example {

struct Tiling {
  uint32_t blocks() const { return (length + per_block - 1) / per_block; }

  uint32_t length;
  uint32_t per_block;  // The last block may have fewer elements.
};

// Spreads the elements over at most `cores` blocks, in whole tiles.
inline Tiling Tile(uint32_t length, uint32_t cores) {
  constexpr uint32_t kTile = 128;
  const uint32_t tiles = std::max(1U, (length + kTile - 1) / kTile);
  return {length, (tiles + cores - 1) / cores * kTile};
}

struct KernelArgs {
  void* inputs[2];  // The second is null for an operator with one input.
  void* output;
  const Tiling* tiling_address;  // A placeholder, which the runtime points at its copy of `tiling`.
  Tiling tiling;
};

}  // namespace example
