#include "sim/memory/own_arena.h"

#include <sys/mman.h>

#include <deque>
#include <memory>

#include "sim/checks/host_access.h"
#include "sim/core/refusal.h"
#include "sim/memory/allocation.h"
#include "sim/memory/attributes.h"
#include "sim/memory/heap.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxResting = 64;
constexpr uint64_t kMaxBytes = uint64_t{1} << 47;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct OwnArena : Arena {
  Buffer buffer;
};

// Like the heap, these belong to the process and outlive a machine.
std::deque<OwnArena*>& Resting() {
  static auto* const resting = new std::deque<OwnArena*>();
  return *resting;
}

void GiveBackAllBut(size_t count) {
  for (; Resting().size() > count; Resting().pop_front()) {
    const std::unique_ptr<OwnArena> arena(Resting().front());
    WithdrawArena(*arena);
    munmap(reinterpret_cast<void*>(arena->base), arena->size);
  }
}

char* ReserveAt(void* wanted, uint64_t bytes) {
  if (wanted == nullptr || reinterpret_cast<uintptr_t>(wanted) % kGranuleBytes != 0) return nullptr;
  GiveBackAllBut(0);
  void* got = mmap(wanted, bytes, PROT_NONE, kAnonymous, -1, 0);
  if (got == wanted) return static_cast<char*>(got);
  if (got != MAP_FAILED) munmap(got, bytes);
  return nullptr;
}

char* ReserveAnywhere(uint64_t bytes) {
  if (char* addresses = ReserveAddresses(bytes)) return addresses;
  if (bytes >= kMaxBytes) return nullptr;  // Hopeless, and no reason to stop recognising stale addresses.
  GiveBackAllBut(0);
  return ReserveAddresses(bytes);
}

}  // namespace

Buffer& ReserveOwnArena(uint64_t bytes, void* wanted) {
  GiveBackAllBut(kMaxResting);
  const uint64_t size = RoundUpTo(std::min(bytes, kMaxBytes), kGranuleBytes);
  char* base = ReserveAt(wanted, size);
  if (base == nullptr) base = ReserveAnywhere(size);
  char* backing = base != nullptr && DeviceMemoryGuarded() ? ReserveAnywhere(size) : base;
  if (backing == nullptr) {
    if (base != nullptr) munmap(base, size);
    Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "The process has no room for %d bytes of addresses. Reserve less.", bytes);
  }
  if (backing != base) CatchHostAccesses();
  auto* arena = new OwnArena();
  arena->base = arena->buffer.base = reinterpret_cast<uintptr_t>(base);
  arena->backing = arena->buffer.bytes = backing;
  arena->size = size;
  arena->buffer.size = bytes;
  arena->buffers = &arena->buffer;
  PublishArena(*arena);
  return arena->buffer;
}

void RetireOwnArena(Buffer& buffer) {
  auto* arena = static_cast<OwnArena*>(FindArena(buffer.base));
  auto* base = reinterpret_cast<char*>(arena->base);
  if (arena->backing != base) munmap(arena->backing, arena->size);
  MapNothing(base, arena->size);
  Resting().push_back(arena);
}

void MapZeros(void* address, uint64_t bytes) {
  if (mmap(address, bytes, PROT_READ | PROT_WRITE, kAnonymous | MAP_FIXED, -1, 0) != MAP_FAILED) return;
  Stop("The system refused to map memory. Raise vm.max_map_count.");
}

void MapNothing(void* address, uint64_t bytes) {
  // NOLINTNEXTLINE(bugprone-unused-return-value): on failure the old pages stay, and calls still refuse them.
  mmap(address, bytes, PROT_NONE, kAnonymous | MAP_FIXED, -1, 0);
}

}  // namespace ascend_fake::sim
