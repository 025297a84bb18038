#include "sim/queues/mbuf.h"

#include <utility>

#include "sim/core/refusal.h"
#include "sim/memory/allocation.h"
#include "sim/memory/heap.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxChainLength = 128;

Ref<SharedBlock> NewBlock(uint64_t size) {
  Buffer& buffer = TakeSlot(size, /*guarded=*/false);
  const Ref<SharedBlock> block = Make<SharedBlock>();
  block->buffer = &buffer;
  buffer.size = size;
  buffer.region = block;
  StartBuffer(buffer, {size, MemoryKind::kPinned}, /*device=*/0);
  return block;
}

void LetGo(const Ref<SharedBlock>& block) {
  if (block && --block->holders == 0 && block->buffer != nullptr) Release(*block->buffer);
}

Mbuf& NewMbuf(const Ref<SharedBlock>& block, void* data, uint64_t size) {
  Mbuf& mbuf = Create<Mbuf>();
  mbuf.block = block;
  mbuf.data = static_cast<char*>(data);
  mbuf.size = size;
  return mbuf;
}

Mbuf& CopyOne(const Mbuf& mbuf) {
  Mbuf& copy = NewMbuf(mbuf.block, mbuf.data, mbuf.size);
  if (mbuf.block) ++mbuf.block->holders;
  copy.data_length = mbuf.data_length;
  copy.private_area = mbuf.private_area;
  return copy;
}

}  // namespace

Mbuf& Mbuf::Adopt() { return AllocateMbuf(0); }

Mbuf& AllocateMbuf(uint64_t size) {
  if (size == 0) return NewMbuf({}, nullptr, 0);
  const Ref<SharedBlock> block = NewBlock(size);
  return NewMbuf(block, block->buffer->address(), size);
}

Mbuf& CopyMbuf(const Mbuf& mbuf) {
  Mbuf& copy = CopyOne(mbuf);
  for (const Ref<Mbuf>& link : mbuf.chain) AppendToChain(copy, CopyOne(*link));
  return copy;
}

void RequireCallers(const Mbuf& mbuf) {
  if (mbuf.queued) RefuseParam("%s is in a queue, which owns it until it is dequeued.", Capitalised(Describe(mbuf)));
  if (mbuf.appended) RefuseParam("%s is part of a chain. Use the chain's head.", Capitalised(Describe(mbuf)));
}

void FreeMbuf(Mbuf& mbuf) {
  std::vector<Ref<Mbuf>> all = std::exchange(mbuf.chain, {});
  all.emplace_back(&mbuf);
  for (const Ref<Mbuf>& one : all) Unregister(*one);
  for (const Ref<Mbuf>& one : all) LetGo(std::exchange(one->block, {}));
}

void AppendToChain(Mbuf& head, Mbuf& mbuf) {
  RequireCallers(head);
  RequireCallers(mbuf);
  if (&head == &mbuf) RefuseParam("%s cannot be appended to itself.", Capitalised(Describe(mbuf)));
  const size_t length = head.chain.size() + mbuf.chain.size() + 2;
  if (length > kMaxChainLength)
    RefuseParam("The chain would have %d buffers, but the limit is %d.", length, kMaxChainLength);
  mbuf.appended = true;
  head.chain.emplace_back(&mbuf);
  for (const Ref<Mbuf>& link : std::exchange(mbuf.chain, {})) head.chain.push_back(link);
}

Mbuf& ChainAt(Mbuf& head, uint32_t index) {
  if (index > head.chain.size())
    RefuseParam("index is %d, but the chain has %d buffers.", index, head.chain.size() + 1);
  return index == 0 ? head : *head.chain[index - 1];
}

void* AllocateBlock(uint64_t size) {
  if (size == 0) RefuseParam("The size is 0.");
  const Ref<SharedBlock> block = NewBlock(size);
  block->held_by_caller = true;
  return block->buffer->address();
}

void FreeBlock(void* address) {
  SharedBlock* block = FindBlock(address, 0);
  if (block != nullptr && block->held_by_caller && block->buffer->address() == address) {
    block->held_by_caller = false;
    return LetGo(block);
  }
  // No buffer is of this family, so Free reports the mistake.
  Free(address, MemoryKind::kPageable);
}

SharedBlock* FindBlock(const void* address, uint64_t size) {
  const Buffer* buffer = FindBuffer(address);
  if (buffer == nullptr || !buffer->live || !buffer->Holds(buffer->OffsetOf(address), size)) return nullptr;
  return dynamic_cast<SharedBlock*>(buffer->region.get());
}

SharedBlock* RequireBlock(const void* address, uint64_t size) {
  SharedBlock* block = FindBlock(address, size);
  if (block == nullptr) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%d bytes at %p are not within a buffer from rtBuffAlloc.", size,
                   address);
  }
  return block;
}

Mbuf& BuildMbuf(void* address, uint64_t size) {
  SharedBlock* block = RequireBlock(address, size);
  if (block != nullptr && !block->held_by_caller) RefuseParam("The buffer belongs to an mbuf already.");
  Mbuf& mbuf = NewMbuf(block, address, size);
  mbuf.data_length = size;
  if (block != nullptr) block->held_by_caller = false;
  return mbuf;
}

void UnbuildMbuf(Mbuf& mbuf) {
  RequireCallers(mbuf);
  if (!mbuf.chain.empty()) RefuseParam("%s is the head of a chain.", Capitalised(Describe(mbuf)));
  if (mbuf.block) {
    if (mbuf.block->holders - mbuf.block->borrowers > 1) RefuseParam("Another mbuf shares the data. Free that first.");
    mbuf.block->held_by_caller = true;
  }
  Unregister(mbuf);
}

void BorrowBlock(const void* address, uint64_t size) {
  if (SharedBlock* block = RequireBlock(address, size)) {
    ++block->holders;
    ++block->borrowers;
  }
}

void ReturnBlock(const void* address) {
  SharedBlock* block = RequireBlock(address, 0);
  if (block == nullptr) return;
  if (block->borrowers == 0) return RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "No rtBuffGet matches this call.");
  --block->borrowers;
  LetGo(block);
}

}  // namespace ascend_fake::sim
