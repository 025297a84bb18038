// Buffers that have address space of their own instead of a slot of the heap: reservations and imports.
#pragma once

#include <cstdint>

#include "sim/memory/buffer.h"

namespace ascend_fake::sim {

// A record for StartBuffer, with nothing mapped at its `bytes`. It is at `wanted` if those addresses can be had.
Buffer& ReserveOwnArena(uint64_t bytes, void* wanted = nullptr);

// For Region::Released. The addresses rest for a while, so that a stale pointer to them is recognised.
void RetireOwnArena(Buffer& buffer);

// Replaces whole pages with private zeros, or with pages that nothing may touch.
void MapZeros(void* address, uint64_t bytes);
void MapNothing(void* address, uint64_t bytes);

}  // namespace ascend_fake::sim
