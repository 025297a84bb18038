// The one way to a buffer's bytes: it checks lifetime, bounds and ordering.
#pragma once

#include <cstdint>

#include "sim/checks/clock.h"
#include "sim/memory/buffer.h"

namespace ascend_fake::sim {

class Stream;

enum class Mode : uint8_t {
  kRead,
  kWrite,
  kAtomicRead,  // Value waits and writes are how streams synchronise, so they race with nothing.
  kAtomicWrite,
};

// For a blocking call. Pageable memory is returned as it is. After a finding it refuses.
char* HostAccess(const void* address, uint64_t bytes, Mode mode, int16_t operand = kNoOperand);

// For a running task. After a finding it returns null, and the caller fails the task.
char* TaskAccess(Stream& stream, const journal::Task& task, const void* address, uint64_t bytes, Mode mode,
                 int16_t operand = kNoOperand);

// The bytes with no check of ordering and no finding; null unless they are pageable or all in a live buffer.
char* Peek(const void* address, uint64_t bytes);

Actor& FindOrAddUse(Buffer& buffer, uint32_t timeline, Evidence evidence);

// Where a timeline's latest use of the buffer is kept, so that freeing it early is reported at the free. A task that
// has just been queued is the latest, and can be written straight there.
ASCEND_FAKE_INLINE Actor& LatestUse(Buffer& buffer, uint32_t timeline, Evidence evidence) {
  Use* first = buffer.uses.data();
  const bool found = !buffer.uses.empty() && first->actor.timeline == timeline && first->evidence == evidence;
  return ABSL_PREDICT_TRUE(found) ? first->actor : FindOrAddUse(buffer, timeline, evidence);
}

inline void NoteUse(Buffer& buffer, const Actor& actor, Evidence evidence) {
  Actor& latest = LatestUse(buffer, actor.timeline, evidence);
  if (latest.tick <= actor.tick) latest = actor;
}

// The same by address, for any task; it does nothing for a recorded one, which is checked when it is replayed.
void WillUse(const journal::Task& task, const void* address, int16_t operand = kNoOperand, bool write = false);

// The steps of HostAccess and TaskAccess, for a caller that has found the buffer already.

ASCEND_FAKE_INLINE Access AccessTo(const Buffer& buffer, const void* address, uint64_t bytes, const Actor& actor) {
  const uint64_t offset = buffer.OffsetOf(address);
  return {actor, offset, bytes <= kNever - offset ? offset + bytes : kNever};
}

inline bool Accessible(const Buffer& buffer, const Access& access) {
  return buffer.live && access.begin <= access.end && access.end <= buffer.size &&
         (!buffer.region ||
          buffer.region->Objection(access.begin, access.end - access.begin, access.actor.write).empty());
}

// Raises `use-after-free` or `out-of-bounds` for an access that is not Accessible.
void ReportBadAccess(const Buffer& buffer, const Access& access);

// Counts the writes to pinned memory that the machine knows of; see Transfer::source_epoch.
ASCEND_FAKE_OWN uint32_t pinned_write_epoch;

// Checks an Accessible access against the earlier ones, and returns its bytes.
char* Touch(Buffer& buffer, const Access& access, const Clock& clock, bool atomic = false);

}  // namespace ascend_fake::sim
