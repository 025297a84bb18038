#include "sim/checks/pinned_source.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "absl/hash/hash.h"
#include "absl/numeric/bits.h"
#include "sim/checks/races.h"
#include "sim/memory/access.h"

namespace ascend_fake::sim {
namespace {

using journal::Transfer;

uint32_t host_write_epoch = 0;

// Copies that ran without the host's waiting for them. Only the latest are kept, so that memory stays flat.
constexpr size_t kMaxUnconfirmed = 256;
struct Unconfirmed {
  std::deque<Transfer> copies;
};

__attribute__((noinline)) uint64_t GeneralHashOf(const char* bytes, uint64_t size) {
  return absl::Hash<std::string_view>()({bytes, size});
}

// A copy of a few words is the commonest, and a general hash would cost more than all the rest of it. Each step here is
// one-to-one, so a change in one word always shows, and no multiplication waits for another.
ASCEND_FAKE_INLINE uint64_t HashOf(const char* bytes, uint64_t size) {
  if (size > 128 || size % sizeof(uint64_t) != 0) return GeneralHashOf(bytes, size);
  uint64_t hash = 0;
#pragma GCC unroll 16
  for (uint64_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, bytes + offset, sizeof(word));
    hash = absl::rotl(hash, 23) + word * 0x9E3779B97F4A7C15;
  }
  return hash;
}

ASCEND_FAKE_INLINE bool Unchanged(const Transfer& copy, const char* source) {
  return source != nullptr && HashOf(source, copy.bytes) == copy.source_hash;
}

__attribute__((noinline)) void AwaitConfirmation(const Transfer& copy) {
  auto& copies = PerMachine<Unconfirmed>().copies;
  if (copies.size() == kMaxUnconfirmed) copies.pop_front();
  copies.push_back(copy);
}

}  // namespace

void RememberSource(Transfer& copy, const char* source) {
  copy.source_hashed = source != nullptr && Options().findings.Has(FindingId::kHostBufferRace);
  if (!copy.source_hashed) return;
  copy.source_epoch = pinned_write_epoch;
  copy.source_hash = HashOf(source, copy.bytes);
}

void RememberSource(Transfer& copy) {
  RememberSource(copy, copy.src_kind == MemoryKind::kPinned ? Peek(copy.src, copy.bytes) : nullptr);
}

void NoteHostMayHaveWritten() { host_write_epoch = ++pinned_write_epoch; }

void ExplainChangedSource(const Transfer& copy, const Clock& clock) {
  const Buffer* buffer = FindBuffer(copy.src);
  if (buffer == nullptr || !buffer->live || buffer->made.call > copy.origin.call) return;
  // The host may fill it before a later call that the stream waits for. Callbacks and tasks may too, and if they race
  // with the copy, that is another finding.
  const auto since_queued = [&](uint32_t epoch) { return static_cast<int32_t>(epoch - copy.source_epoch) > 0; };
  const bool waited_for_host = !copy.Has(journal::kReplayed) && clock[kHostTimeline] > copy.origin.call;
  bool explained = waited_for_host || since_queued(host_write_epoch);
  const Access read = AccessTo(*buffer, copy.src, copy.bytes, ActorOf(copy, kSource));
  buffer->shadow.ForEachSegment(read.begin, read.end, [&](const Shadow::Segment& segment) {
    explained = explained || (segment.write.actor.tick != 0 && since_queued(segment.write_epoch));
  });
  if (!explained) ReportChangedSource(*buffer, read);
}

void CheckSource(const Transfer& copy, const char* source, const Clock& clock) {
  if (!Unchanged(copy, source)) return ExplainChangedSource(copy, clock);
  // Otherwise work runs inside the call that tells the host so.
  if (Options().run_at_once || core.has_peers || core.now.origin.api == Api::kCount) AwaitConfirmation(copy);
}

void CheckSourcesOfFinishedCopies(const Clock& clock) {
  Unconfirmed* unconfirmed = per_machine_state<Unconfirmed>;
  if (unconfirmed == nullptr) return;
  const auto finished = [&](const Transfer& copy) {
    const bool known = clock.Knows(copy.moment());
    if (known && !Unchanged(copy, Peek(copy.src, copy.bytes))) ExplainChangedSource(copy, Clock());
    return known;
  };
  auto& copies = unconfirmed->copies;
  copies.erase(std::remove_if(copies.begin(), copies.end(), finished), copies.end());
}

}  // namespace ascend_fake::sim
