// Allocating and freeing.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/memory/buffer.h"

namespace ascend_fake::sim {

struct AllocationRequest {
  uint64_t bytes;
  MemoryKind kind = MemoryKind::kDevice;
  uint32_t padding = 0;    // Added after rounding up.
  uint64_t rounding = 32;  // A power of two.
  uint32_t type = 0;
  uint16_t module_id = 0;
  bool owned_by_caller = true;
  bool charged = true;  // Whether device memory counts against the device's capacity.
};

// On the current context's device.
Buffer& Allocate(const AllocationRequest& request);

// Takes a record whose `base`, `bytes` and `size` the caller has set, such as a reservation's, into use.
void StartBuffer(Buffer& buffer, const AllocationRequest& request, int device);

// `family` is the kind that the calling function frees. Raises `invalid-free` and refuses a bad pointer.
void Free(void* address, MemoryKind family);

// Frees without looking at the pointer. Like Free, it raises `use-after-free` for unfinished work, which it first runs
// as far as it can; that may run user code.
void Release(Buffer& buffer);

// Only that check, for memory that goes away while its buffer stays.
void CheckNotInUse(Buffer& buffer, uint64_t begin, uint64_t end);

// Registered host memory, which is not in an arena. Release removes it.
Buffer& AddHostRange(void* address, uint64_t bytes, Ref<Region> region);
bool OverlapsHostRange(const void* address, uint64_t bytes);

// Whether device memory allocated now is out of the CPU's reach.
bool DeviceMemoryGuarded();

const std::vector<Buffer*>& LiveBuffers();

// Frees everything with no checks, for the end of the machine.
void AbandonBuffers();

}  // namespace ascend_fake::sim
