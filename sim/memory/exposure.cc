#include "sim/memory/exposure.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "sim/memory/allocation.h"
#include "sim/memory/heap.h"
#include "sim/memory/own_arena.h"

namespace ascend_fake::sim {
namespace {

// The heap's guarded arenas that are open now. Their buffers' contents are at the buffers' own addresses.
std::vector<Arena*>& OpenArenas() {
  static auto* const arenas = new std::vector<Arena*>;
  return *arenas;
}

// Writing only what differs keeps a large, mostly untouched buffer from becoming resident.
void MoveContents(Buffer& buffer, char* to) {
  constexpr uint64_t kStep = 4096;
  for (uint64_t offset = 0; buffer.touched && offset < buffer.size; offset += kStep) {
    const uint64_t count = std::min(kStep, buffer.size - offset);
    if (std::memcmp(to + offset, buffer.bytes + offset, count) != 0)
      std::memcpy(to + offset, buffer.bytes + offset, count);
  }
  buffer.bytes = to;
  buffer.touched = true;
}

void Expose(Buffer& buffer) {
  Arena* arena = FindArena(buffer.base);
  std::vector<Arena*>& open = OpenArenas();
  if (std::find(open.begin(), open.end(), arena) == open.end()) {
    if (mprotect(reinterpret_cast<void*>(arena->base), arena->size, PROT_READ | PROT_WRITE) != 0) return;
    open.push_back(arena);
  }
  MoveContents(buffer, static_cast<char*>(buffer.address()));
}

}  // namespace

void GuardExposedBuffers() {
  std::vector<Arena*>& open = OpenArenas();
  if (open.empty()) return;
  for (Buffer* buffer : LiveBuffers()) {
    const Arena* arena = FindArena(buffer->base);
    if (buffer->bytes != buffer->address() || std::find(open.begin(), open.end(), arena) == open.end()) continue;
    MoveContents(*buffer, arena->backing + (buffer->base - arena->base));
  }
  for (const Arena* arena : open) MapNothing(reinterpret_cast<void*>(arena->base), arena->size);
  open.clear();
}

void ExposeGuardedBuffers() {
  if (!HeapHasGuardedSlots()) return;
  for (Buffer* buffer : LiveBuffers()) {
    // A region has its own reasons for where the contents are.
    if (buffer->size_class != 0 && !buffer->region && buffer->bytes != buffer->address()) Expose(*buffer);
  }
}

}  // namespace ascend_fake::sim
