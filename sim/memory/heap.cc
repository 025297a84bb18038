#include "sim/memory/heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "absl/numeric/bits.h"
#include "sim/checks/host_access.h"
#include "sim/core/refusal.h"

namespace ascend_fake::sim {

AddressSpace address_space;
std::atomic<Arena*> granules[kGranuleCount];

namespace {

// Slots are powers of two: address space is free, and only touched pages cost memory.
constexpr int kSmallestShift = 9;
constexpr int kLargestShift = 44;

// Keeps a pointer just past a buffer in that buffer's slot.
constexpr uint64_t kGapBytes = 64;

// From this slot size, a freed slot's pages go back to the system.
constexpr int kTrimShift = 18;

struct SizeClass {
  Arena* filling = nullptr;
  Buffer* oldest_free = nullptr;
  Buffer* newest_free = nullptr;
  size_t free_count = 0;
};
SizeClass size_classes[2][kLargestShift + 1];

// How many freed slots rest before the oldest is reused.
constexpr size_t RestingSlots(int shift) { return shift <= 14 ? 1024 : shift <= 24 ? 64 : shift <= 30 ? 8 : 1; }

char* Map(uint64_t bytes, int protection) {
  void* memory = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory != MAP_FAILED ? static_cast<char*>(memory) : nullptr;
}

[[noreturn]] void RefuseAddressSpace(uint64_t bytes) {
  Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "This process has no room in its address space for %d bytes.", bytes);
}

Arena* NewArena(int shift, bool guarded) {
  const uint64_t size = std::max(uint64_t{1} << shift, kGranuleBytes);
  char* base = ReserveAddresses(size);
  if (base == nullptr) RefuseAddressSpace(size);
  char* backing = base;
  if (guarded) {
    CatchHostAccesses();
    backing = Map(size, PROT_READ | PROT_WRITE);
  } else if (mprotect(base, size, PROT_READ | PROT_WRITE) != 0) {
    backing = nullptr;
  }
  if (backing == nullptr) {
    munmap(base, size);
    RefuseAddressSpace(size);
  }
  auto* records = static_cast<Buffer*>(::operator new((size >> shift) * sizeof(Buffer)));
  return new Arena{reinterpret_cast<uintptr_t>(base), size, backing, shift, 0, records};
}

__attribute__((noinline)) Buffer& NewSlot(SizeClass& size_class, int shift, bool guarded) {
  Arena*& arena = size_class.filling;
  const bool full = arena == nullptr || arena->last_slot + 1 == arena->size >> shift;
  full ? void(arena = NewArena(shift, guarded)) : void(++arena->last_slot);
  const uint64_t offset = uint64_t{arena->last_slot} << shift;
  Buffer& buffer = *new (&arena->buffers[arena->last_slot]) Buffer;
  buffer.base = arena->base + offset;
  buffer.bytes = arena->backing + offset;
  buffer.size_class = static_cast<uint8_t>(shift);
  if (offset == 0) PublishArena(*arena);
  return buffer;
}

void SetGranules(const Arena& arena, Arena* value) {
  for (uint64_t offset = 0; offset < arena.size; offset += kGranuleBytes) {
    granules[(arena.base + offset) >> kGranuleShift].store(value, std::memory_order_release);
  }
}

}  // namespace

Buffer& TakeSlot(uint64_t bytes, bool guarded) {
  if (bytes >= uint64_t{1} << (kLargestShift - 1)) RefuseAddressSpace(bytes);
  const int shift = std::max<int>(kSmallestShift, absl::bit_width(bytes + kGapBytes - 1));
  SizeClass& size_class = size_classes[guarded][shift];
  if (size_class.free_count <= RestingSlots(shift)) return NewSlot(size_class, shift, guarded);
  --size_class.free_count;
  return *std::exchange(size_class.oldest_free, size_class.oldest_free->next_free);
}

void ReturnSlot(Buffer& buffer) {
  if (buffer.bytes == buffer.address()) {  // It may be a guarded slot that was exposed.
    const Arena& arena = *FindArena(buffer.base);
    buffer.bytes = arena.backing + (buffer.base - arena.base);
  }
  const bool guarded = buffer.bytes != buffer.address();
  if (buffer.size_class >= kTrimShift && (buffer.touched || !guarded)) {
    madvise(buffer.bytes, uint64_t{1} << buffer.size_class, MADV_DONTNEED);
  }
  SizeClass& size_class = size_classes[guarded][buffer.size_class];
  (size_class.free_count++ == 0 ? size_class.oldest_free : size_class.newest_free->next_free) = &buffer;
  size_class.newest_free = &buffer;
}

bool HeapHasGuardedSlots() {
  return std::any_of(std::begin(size_classes[1]), std::end(size_classes[1]),
                     [](const SizeClass& size_class) { return size_class.filling != nullptr; });
}

bool SlotStartsAsZeros(const Buffer& buffer) { return buffer.size_class >= kTrimShift || buffer.machine == 0; }

char* ReserveAddresses(uint64_t bytes) {
  if (bytes > kGranuleCount * kGranuleBytes) return nullptr;
  char* mapped = Map(bytes + kGranuleBytes, PROT_NONE);
  if (mapped == nullptr) return nullptr;
  const uint64_t lead = -reinterpret_cast<uintptr_t>(mapped) & (kGranuleBytes - 1);
  if (lead != 0) munmap(mapped, lead);
  munmap(mapped + lead + bytes, kGranuleBytes - lead);
  return mapped + lead;
}

void PublishArena(Arena& arena) {
  address_space.lowest = std::min(address_space.lowest, arena.base);
  address_space.highest = std::max(address_space.highest, arena.base + arena.size);
  SetGranules(arena, &arena);
}

void WithdrawArena(const Arena& arena) { SetGranules(arena, nullptr); }

}  // namespace ascend_fake::sim
