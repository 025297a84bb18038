// Address space for buffers. It belongs to the process, so a fresh machine makes no system call.
#pragma once

#include <cstdint>

#include "sim/memory/buffer.h"

namespace ascend_fake::sim {

// A free slot of at least `bytes`, with `base`, `bytes` and `size_class` set. With `guarded`, the CPU cannot touch its
// addresses. Refuses if the process has no address space left.
Buffer& TakeSlot(uint64_t bytes, bool guarded);

// Whether TakeSlot ever gave out a guarded slot.
bool HeapHasGuardedSlots();

// Whether a slot just taken holds only zeros.
bool SlotStartsAsZeros(const Buffer& buffer);

// The slot rests for a while before it is reused, so that a stale pointer to it is recognised.
void ReturnSlot(Buffer& buffer);

// Inaccessible, granule-aligned address space of a whole number of granules, or null.
char* ReserveAddresses(uint64_t bytes);

// Makes FindBuffer see an arena, which must have a buffer by then; or stops it.
void PublishArena(Arena& arena);
void WithdrawArena(const Arena& arena);

}  // namespace ascend_fake::sim
