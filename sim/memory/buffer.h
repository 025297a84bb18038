// A block of simulated memory, and the way from an address to it.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/checks/findings.h"
#include "sim/checks/shadow.h"
#include "sim/core/object.h"

namespace ascend_fake::sim {

struct Buffer;

// Rules of its own, for a buffer that is not a plain allocation: a reservation, an import, a pool's block.
class Region : public Counted {
 public:
  // Empty if the bytes may be accessed; else a sentence on why not, such as that nothing is mapped there.
  virtual std::string Objection(uint64_t /*offset*/, uint64_t /*bytes*/, bool /*write*/) const { return {}; }

  // The call that releases it, for messages. Null if the ordinary free does.
  virtual const char* releaser() const { return nullptr; }

  // The buffer was released, or its machine is ending: then no per-machine state may be used.
  virtual void Released(Buffer& /*buffer*/) {}
};

// How sure it is that a task uses a buffer.
enum class Evidence : uint8_t {
  kCertain,
  kWeak,  // An undeclared kernel's argument points inside it.
  kHint,  // A declared kernel's argument does; running the kernel will tell.
};

struct Use {
  Actor actor;
  Evidence evidence;
};

// The record outlives the allocation, so that a stale pointer can be explained, and is then reused.
struct Buffer {
  uint64_t OffsetOf(const void* address) const { return reinterpret_cast<uintptr_t>(address) - base; }
  bool Holds(uint64_t offset, uint64_t count) const { return count <= size && offset <= size - count; }
  void* address() const { return reinterpret_cast<void*>(base); }

  uintptr_t base = 0;
  uint64_t size = 0;      // With the runtime's padding.
  char* bytes = nullptr;  // Where the contents really are.
  bool live = false;
  bool touched = false;
  bool owned_by_caller = true;  // False for the runtime's own, which is neither journalled nor a leak.
  MemoryKind kind = MemoryKind::kDevice;
  int8_t device = 0;
  uint8_t size_class = 0;  // 0 if it did not come from the heap.
  uint16_t module_id = 0;
  uint32_t type = 0;
  uint32_t number = 0;
  Ref<Region> region;
  std::vector<Use> uses;  // The latest per timeline and kind of evidence, sorted by those.
  Shadow shadow;

  uint64_t requested = 0;
  uint64_t machine = 0;
  uint64_t charged_epoch = 0;  // Device::memory_epoch, if it counts against the device's capacity.
  const char* name = nullptr;
  Origin made = {};
  Origin freed = {};
  size_t live_index = 0;
  Buffer* next_free = nullptr;
};

// Address space comes in aligned granules, so finding a buffer takes two loads and no search.
inline constexpr int kGranuleShift = 26;
inline constexpr uint64_t kGranuleBytes = uint64_t{1} << kGranuleShift;
inline constexpr size_t kGranuleCount = size_t{1} << (48 - kGranuleShift);

// Whole granules, cut into slots of one size. One with a single buffer has a slot_shift of 63.
struct Arena {
  uintptr_t base = 0;
  uint64_t size = 0;
  char* backing = nullptr;  // Equal to `base` where the CPU may touch the addresses themselves.
  int slot_shift = 63;
  uint32_t last_slot = 0;  // The last that was ever used.
  Buffer* buffers = nullptr;
};

struct AddressSpace {
  uintptr_t lowest = UINTPTR_MAX;  // Bounds of all arenas there ever were.
  uintptr_t highest = 0;
  bool has_host_ranges = false;
};
ASCEND_FAKE_OWN AddressSpace address_space;
ASCEND_FAKE_OWN std::atomic<Arena*> granules[kGranuleCount];

// Safe in a signal handler.
ASCEND_FAKE_INLINE Arena* FindArena(uintptr_t address) {
  const uintptr_t granule = address >> kGranuleShift;
  return granule < kGranuleCount ? granules[granule].load(std::memory_order_acquire) : nullptr;
}

Buffer* FindHostRange(uintptr_t address);

// The buffer, live or freed, in whose slot the address lies; the address may be past its end. Null for pageable memory.
ASCEND_FAKE_INLINE Buffer* FindBuffer(const void* pointer) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const Arena* arena = FindArena(address);
  if (arena == nullptr) return address_space.has_host_ranges ? FindHostRange(address) : nullptr;
  const uint64_t slot = (address - arena->base) >> arena->slot_shift;
  return &arena->buffers[std::min<uint64_t>(slot, arena->last_slot)];
}

inline MemoryKind KindOf(const Buffer* buffer) { return buffer != nullptr ? buffer->kind : MemoryKind::kPageable; }
inline MemoryKind KindAt(const void* address) { return KindOf(FindBuffer(address)); }

// `buffer "weights"` or `buffer 3`.
std::string Describe(const Buffer& buffer);

// A finding about `buffer`, with the row that says where it was made.
void RaiseAbout(const Buffer& buffer, Finding finding);

}  // namespace ascend_fake::sim
