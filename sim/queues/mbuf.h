// Mbufs and the shared blocks that hold their data. The blocks are host memory, and need no device.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/memory/buffer.h"

namespace ascend_fake::sim {

// Freed when its last holder lets go. A leaked mbuf is therefore reported as its block.
class SharedBlock : public Region {
 public:
  const char* releaser() const override { return held_by_caller ? "rtBuffFree" : "rtMbufFree"; }
  void Released(Buffer& /*released*/) override { buffer = nullptr; }

  Buffer* buffer = nullptr;
  uint64_t holders = 1;
  uint64_t borrowers = 0;  // Those of the holders that came from BorrowBlock.
  bool held_by_caller = false;
};

class Mbuf : public Object {
 public:
  static constexpr size_t kPrivateBytes = 256;
  static inline ObjectType type{"message buffer"};
  static Mbuf& Adopt();

  Ref<SharedBlock> block;  // Null if the data is empty or not the runtime's.
  char* data = nullptr;
  uint64_t size = 0;
  uint64_t data_length = 0;
  alignas(uint64_t) std::array<char, kPrivateBytes> private_area = {};
  std::vector<Ref<Mbuf>> chain;  // Those appended to it.
  bool appended = false;
  bool queued = false;
};

Mbuf& AllocateMbuf(uint64_t size);

// Another mbuf for the same data, with copies of the chain and the private area.
Mbuf& CopyMbuf(const Mbuf& mbuf);

// Refuses an mbuf that belongs to a queue or a chain.
void RequireCallers(const Mbuf& mbuf);

// Frees it and its chain, with no checks. It may run user code.
void FreeMbuf(Mbuf& mbuf);

void AppendToChain(Mbuf& head, Mbuf& mbuf);
Mbuf& ChainAt(Mbuf& head, uint32_t index);

// The bytes that travel when an mbuf is copied out of a queue: all of them, unless a length was set.
inline uint64_t PayloadBytes(const Mbuf& mbuf) { return mbuf.data_length != 0 ? mbuf.data_length : mbuf.size; }

void* AllocateBlock(uint64_t size);
void FreeBlock(void* address);

// The live block that holds all these bytes, or null.
SharedBlock* FindBlock(const void* address, uint64_t size);

// Null only on a lenient machine.
SharedBlock* RequireBlock(const void* address, uint64_t size);

// The mbuf takes the block over from the caller; UnbuildMbuf ends the mbuf and hands the block back.
Mbuf& BuildMbuf(void* address, uint64_t size);
void UnbuildMbuf(Mbuf& mbuf);

void BorrowBlock(const void* address, uint64_t size);
void ReturnBlock(const void* address);

}  // namespace ascend_fake::sim
