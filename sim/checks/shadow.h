// The latest accesses to each byte range of a buffer.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "sim/checks/clock.h"
#include "sim/checks/findings.h"

namespace ascend_fake::sim {

// Tasks run in an order that agrees with happens-before, so it is enough to keep each range's last write and, per
// timeline, its last read since.
class Shadow {
 public:
  using RaceHandler = absl::FunctionRef<void(const Access& earlier)>;

  struct Segment {
    uint64_t begin = 0;
    uint64_t end = 0;
    Access write;              // Tick 0 if there was none.
    uint32_t write_epoch = 0;  // The caller's count of writes when it was made.
    std::vector<Access> reads;
  };

  // Calls `race` with each access that conflicts with this one and that `clock` does not know.
  void Record(const Access& access, const Clock& clock, uint32_t epoch, RaceHandler race);

  // The same for the commonest case: the range of the last access, no race, and at most one reader. Says if it was so.
  ASCEND_FAKE_INLINE bool RecordRepeat(const Access& access, const Clock& clock, uint32_t epoch) {
    Segment* segment = latest_;
    if (segment == nullptr || segment->begin != access.begin || segment->end != access.end) return false;
    auto& reads = segment->reads;
    if (!Ordered(segment->write, access, clock)) return false;
    if (!reads.empty() && (reads.size() > 1 || !Ordered(reads.front(), access, clock))) return false;
    if (access.actor.write) {
      segment->write = access;
      segment->write_epoch = epoch;
      reads.clear();
      return true;
    }
    if (!reads.empty()) reads.front() = access;
    return !reads.empty();
  }

  ASCEND_FAKE_INLINE static bool Ordered(const Access& earlier, const Access& access, const Clock& clock) {
    return earlier.actor.timeline == access.actor.timeline || clock.Knows(earlier.actor.moment());
  }

  void ForEachSegment(uint64_t begin, uint64_t end, absl::FunctionRef<void(const Segment&)> visit) const;

  void Clear() {
    if (segments_.empty()) return;
    segments_.clear();
    latest_ = nullptr;
  }

 private:
  // Keyed by `end`, so that upper_bound finds the segment that holds an offset.
  using Segments = std::map<uint64_t, Segment>;

  void SplitAt(uint64_t offset);
  void RecordAcross(const Access& access, const Clock& clock, uint32_t epoch, RaceHandler race);

  Segments segments_;
  Segment* latest_ = nullptr;
};

}  // namespace ascend_fake::sim
