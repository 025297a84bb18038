// The latest accesses to each byte range of a buffer.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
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
    Access write;               // Tick 0 if there was none.
    uint32_t write_epoch = 0;   // The caller's count of writes when it was made.
    std::vector<Access> reads;  // By timeline.
  };

  // Calls `race` with each access that conflicts with this one and that `clock` does not know.
  void Record(const Access& access, const Clock& clock, uint32_t epoch, RaceHandler race);

  // For the commonest access: to the same range as the last one, which no other timeline has touched since its last
  // write. Returns where to write its actor, or null if Record is needed.
  ASCEND_FAKE_INLINE Actor* Repeat(uint64_t begin, uint64_t end, uint32_t timeline, bool write, const Clock& clock) {
    Segment* segment = latest_;
    if (segment == nullptr || segment->begin != begin || segment->end != end) return nullptr;
    Access* last = &segment->write;
    auto& reads = segment->reads;
    if (!reads.empty() && (reads.size() > 1 || reads.front().actor.timeline != timeline)) return nullptr;
    if (write) {
      if (last->actor.timeline != timeline) return nullptr;
      reads.clear();
    } else {
      if (reads.empty() || (last->actor.timeline != timeline && !clock.Knows(last->actor.moment()))) return nullptr;
      last = &reads.front();
    }
    last->begin = begin;
    last->end = end;
    return &last->actor;
  }

  // A wide read comes last, as a segment of its own that has no write.
  void ForEachSegment(uint64_t begin, uint64_t end, absl::FunctionRef<void(const Segment&)> visit) const;

  void Clear() {
    if (segments_.empty()) return;
    segments_.clear();
    wide_.reset();
    latest_ = nullptr;
  }

 private:
  // Keyed by `end`, so that upper_bound finds the segment that holds an offset.
  using Segments = std::map<uint64_t, Segment>;

  // Reads of many segments, such as of a cache that was written piece by piece. One that follows every write to the
  // buffer races with none of them, so it is kept here whole and its cost does not grow with the pieces.
  struct WideReads {
    void NoteWrite(Moment moment) {
      uint64_t& tick = last_writes[moment.timeline];
      tick = std::max(tick, moment.tick);
    }

    std::map<uint32_t, uint64_t> last_writes;  // By timeline.
    std::vector<Access> reads;
  };

  bool KeepAsWideRead(const Access& read, const Clock& clock);
  void CheckWideReads(const Access& write, const Clock& clock, RaceHandler race);
  void SplitAt(uint64_t offset);
  void RecordInSegments(const Access& access, const Clock& clock, uint32_t epoch, RaceHandler race);
  void RecordAcross(const Access& access, const Clock& clock, uint32_t epoch, RaceHandler race);

  Segments segments_;
  Segment* latest_ = nullptr;
  std::unique_ptr<WideReads> wide_;
};

}  // namespace ascend_fake::sim
