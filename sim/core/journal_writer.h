// Writes the journal. A queued task is its own journal entry, so recording one costs no second copy; with no reader, a
// chunk is reused as soon as its tasks are done.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

#include "sim/core/call.h"

namespace ascend_fake::sim {

inline constexpr size_t kJournalChunkBytes = size_t{32} << 10;

// Aligned to kJournalChunkBytes. An entry too large for one gets a longer chunk to itself.
struct JournalChunk {
  JournalChunk* previous;
  JournalChunk* next;
  uint64_t sequence;
  uint32_t end;  // Where its entries stop, once it is full.
  uint32_t unfinished_tasks;
};

struct JournalTail {
  char* cursor = nullptr;
  char* limit = nullptr;
  bool has_readers = false;
};
ASCEND_FAKE_OWN JournalTail journal_tail;

inline bool Journalling() { return journal_tail.has_readers; }

void OpenJournalChunk(size_t bytes);
void RecycleJournalChunk(JournalChunk& chunk);

// Fills in the Entry part and leaves the rest to the caller.
template <typename T>
ASCEND_FAKE_INLINE T& Append(Kind kind, size_t trailing_bytes = 0) {
  const size_t size = sizeof(T) + ((trailing_bytes + 7) & ~size_t{7});
  if (ABSL_PREDICT_FALSE(size > static_cast<size_t>(journal_tail.limit - journal_tail.cursor))) OpenJournalChunk(size);
  T* entry = new (journal_tail.cursor) T;
  journal_tail.cursor += size;
  entry->size = static_cast<uint32_t>(size);
  entry->kind = kind;
  entry->flags = 0;
  entry->thread = Here().number;
  entry->origin = core.now.origin;
  entry->time_ns = core.host_time_ns;
  entry->recorder = core.now.recorder;
  return *entry;
}

inline JournalChunk& ChunkOf(const journal::Entry& entry) {
  return *reinterpret_cast<JournalChunk*>(reinterpret_cast<uintptr_t>(&entry) & ~(kJournalChunkBytes - 1));
}

// An entry is valid only until the next Append, unless it is pinned.
inline void Pin(const journal::Entry& entry) { ++ChunkOf(entry).unfinished_tasks; }
ASCEND_FAKE_INLINE void Unpin(const journal::Entry& entry) {
  JournalChunk& chunk = ChunkOf(entry);
  if (--chunk.unfinished_tasks == 0) RecycleJournalChunk(chunk);
}

template <typename T>
uint64_t ToWord(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<uint64_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

// Writes a journal::Note of the current call.
template <typename... Words>
void WriteNote(Words... words) {
  static_assert(sizeof...(Words) <= 4);
  if (!Journalling()) return;
  const uint64_t values[4] = {ToWord(words)...};
  auto& note = Append<journal::Note>(Kind::kNote);
  for (int i = 0; i < 4; ++i) note.words[i] = values[i];
}

inline void WriteLifetime(Kind kind, const void* handle, const char* type, uint32_t number, const char* name) {
  if (!Journalling()) return;
  auto& entry = Append<journal::Lifetime>(kind);
  entry.number = number;
  entry.handle = handle;
  entry.type = type;
  entry.name = name;
}

ASCEND_FAKE_INLINE void WriteEdge(Moment from, Moment to, const Origin& origin) {
  if (!Journalling()) return;
  auto& edge = Append<journal::Edge>(Kind::kEdge);
  edge.origin = origin;
  edge.from = from;
  edge.to = to;
}

}  // namespace ascend_fake::sim
