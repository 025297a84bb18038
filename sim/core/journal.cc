// The journal's memory, and reading it.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "sim/checks/order_index.h"
#include "sim/core/journal_writer.h"

namespace ascend_fake::sim {

JournalTail journal_tail;

namespace {

constexpr size_t kSlabBytes = size_t{2} << 20;
constexpr uint64_t kChunksBeforeSlabs = 8;

// Belongs to the process, since readers outlive machines. Like malloc, it keeps the memory it has had for reuse.
struct Chunks {
  JournalChunk* first = nullptr;
  JournalChunk* last = nullptr;
  JournalChunk* spare = nullptr;
  uint64_t opened = 0;
  uint64_t made = 0;
  std::vector<char*> slabs;
  size_t slab_used = kSlabBytes;
  std::multiset<uint64_t> reader_starts;

  // For each reader that was asked about order: how far its index has read.
  std::map<const journal::Reader*, std::pair<journal::Reader::Position, OrderIndex>> orders;
};

Chunks& TheChunks() {
  static auto* const chunks = new Chunks;
  return *chunks;
}

char* BytesOf(JournalChunk* chunk) { return reinterpret_cast<char*>(chunk); }

char* AllocateAligned(size_t alignment, size_t bytes) {
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, bytes) != 0) throw std::bad_alloc();
  return static_cast<char*>(memory);
}

char* TakeChunkMemory(Chunks& chunks) {
  if (chunks.spare != nullptr) return BytesOf(std::exchange(chunks.spare, chunks.spare->next));
  // Page faults are most of what a long recording costs. A short one should not pay for clearing a huge page.
  if (chunks.made++ < kChunksBeforeSlabs) return AllocateAligned(kJournalChunkBytes, kJournalChunkBytes);
  if (chunks.slab_used == kSlabBytes) {
    chunks.slabs.push_back(AllocateAligned(kSlabBytes, kSlabBytes));
    chunks.slab_used = 0;
    madvise(chunks.slabs.back(), kSlabBytes, MADV_HUGEPAGE);
  }
  return chunks.slabs.back() + std::exchange(chunks.slab_used, chunks.slab_used + kJournalChunkBytes);
}

bool ReaderNeeds(const Chunks& chunks, const JournalChunk& chunk) {
  return journal_tail.has_readers && chunk.sequence >= *chunks.reader_starts.begin();
}

using Position = journal::Reader::Position;

JournalChunk* ChunkAt(const Position& position) { return static_cast<JournalChunk*>(position.chunk); }

Position Attach() {
  Chunks& chunks = TheChunks();
  if (chunks.last == nullptr) OpenJournalChunk(0);
  chunks.reader_starts.insert(chunks.last->sequence);
  journal_tail.has_readers = true;
  return {chunks.last, static_cast<uint32_t>(journal_tail.cursor - BytesOf(chunks.last))};
}

void Detach(const journal::Reader& reader, const Position& start) {
  Chunks& chunks = TheChunks();
  chunks.orders.erase(&reader);
  chunks.reader_starts.erase(chunks.reader_starts.find(ChunkAt(start)->sequence));
  journal_tail.has_readers = !chunks.reader_starts.empty();
  for (JournalChunk* chunk = ChunkAt(start); chunk != nullptr && !ReaderNeeds(chunks, *chunk);) {
    JournalChunk* next = chunk->next;
    if (chunk->unfinished_tasks == 0) RecycleJournalChunk(*chunk);
    chunk = next;
  }
}

template <typename Visit>
Position ReadFrom(Position position, const Visit& visit) {
  for (;;) {
    JournalChunk* chunk = ChunkAt(position);
    const char* end = chunk->next != nullptr ? BytesOf(chunk) + chunk->end : journal_tail.cursor;
    while (BytesOf(chunk) + position.offset < end) {
      const auto& entry = *reinterpret_cast<const journal::Entry*>(BytesOf(chunk) + position.offset);
      position.offset += entry.size;
      if (entry.kind != Kind::kPadding) visit(entry);
    }
    if (chunk->next == nullptr) return position;
    position = {chunk->next, sizeof(JournalChunk)};
  }
}

}  // namespace

void OpenJournalChunk(size_t bytes) {
  Chunks& chunks = TheChunks();
  const size_t size = std::max(sizeof(JournalChunk) + bytes, kJournalChunkBytes);
  char* memory = size > kJournalChunkBytes ? AllocateAligned(kJournalChunkBytes, size) : TakeChunkMemory(chunks);
  JournalChunk* full = chunks.last;
  chunks.last = new (memory) JournalChunk{full, nullptr, ++chunks.opened, 0, 0};
  (full != nullptr ? full->next : chunks.first) = chunks.last;
  if (full != nullptr) {
    full->end = static_cast<uint32_t>(journal_tail.cursor - BytesOf(full));
    if (full->unfinished_tasks == 0) RecycleJournalChunk(*full);
  }
  journal_tail.cursor = memory + sizeof(JournalChunk);
  journal_tail.limit = memory + size;
}

void RecycleJournalChunk(JournalChunk& chunk) {
  if (chunk.next == nullptr) return;
  Chunks& chunks = TheChunks();
  if (ReaderNeeds(chunks, chunk)) return;
  chunk.next->previous = chunk.previous;
  (chunk.previous != nullptr ? chunk.previous->next : chunks.first) = chunk.next;
  if (chunk.end > kJournalChunkBytes) return std::free(&chunk);
  chunk.next = std::exchange(chunks.spare, &chunk);
}

}  // namespace ascend_fake::sim

namespace ascend_fake::journal {

Reader::Reader() {
  const sim::Lock lock;
  start_ = unread_ = sim::Attach();
}

Reader::~Reader() {
  const sim::Lock lock;
  sim::Detach(*this, start_);
}

void Reader::ReadAll(internal::Visitor<const Entry&> visit) const {
  const sim::Lock lock;
  sim::ReadFrom(start_, visit);
}

void Reader::ReadNew(internal::Visitor<const Entry&> visit) {
  const sim::Lock lock;
  unread_ = sim::ReadFrom(unread_, visit);
}

void Reader::Restart() {
  const sim::Lock lock;
  sim::Detach(*this, start_);
  start_ = unread_ = sim::Attach();
}

bool Reader::HappensBefore(const Task& earlier, const Task& later) const {
  const sim::Lock lock;
  auto& [unread, index] = sim::TheChunks().orders.try_emplace(this, start_, sim::OrderIndex()).first->second;
  unread = sim::ReadFrom(unread, [&order = index](const Entry& entry) { order.Add(entry); });
  return index.HappensBefore(earlier, later);
}

}  // namespace ascend_fake::journal
