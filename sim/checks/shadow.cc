#include "sim/checks/shadow.h"

#include <algorithm>

namespace ascend_fake::sim {
namespace {

bool Ordered(const Access& earlier, const Access& access, const Clock& clock) {
  return earlier.actor.timeline == access.actor.timeline || clock.Knows(earlier.actor.moment());
}

void Check(const Shadow::Segment& segment, const Access& access, const Clock& clock, Shadow::RaceHandler race) {
  if (!Ordered(segment.write, access, clock)) race(segment.write);
  if (!access.actor.write) return;
  for (const Access& read : segment.reads) {
    if (!Ordered(read, access, clock)) race(read);
  }
}

void Update(Shadow::Segment& segment, const Access& access, const Clock& clock, uint32_t epoch) {
  auto& reads = segment.reads;
  if (access.actor.write) {
    segment.write = access;
    segment.write_epoch = epoch;
    reads.clear();
    return;
  }
  // Whatever races with a read that this one follows races with this one too.
  const auto followed = [&](const Access& read) { return Ordered(read, access, clock); };
  reads.erase(std::remove_if(reads.begin(), reads.end(), followed), reads.end());
  reads.push_back(access);
}

}  // namespace

void Shadow::Record(const Access& access, const Clock& clock, uint32_t epoch, RaceHandler race) {
  if (latest_ == nullptr || latest_->begin != access.begin || latest_->end != access.end) {
    const auto found = segments_.find(access.end);
    if (found == segments_.end() || found->second.begin != access.begin)
      return RecordAcross(access, clock, epoch, race);
    latest_ = &found->second;
  }
  Check(*latest_, access, clock, race);
  Update(*latest_, access, clock, epoch);
}

void Shadow::SplitAt(uint64_t offset) {
  const auto holder = segments_.upper_bound(offset);
  if (holder == segments_.end() || holder->second.begin >= offset) return;
  segments_.emplace_hint(holder, offset, holder->second)->second.end = offset;
  holder->second.begin = offset;
}

void Shadow::RecordAcross(const Access& access, const Clock& clock, uint32_t epoch, RaceHandler race) {
  if (access.begin == access.end) return;
  SplitAt(access.begin);
  SplitAt(access.end);

  // One earlier access may cover many segments, and is one race.
  Moment reported = {};
  const auto race_once = [&](const Access& earlier) {
    if (earlier.actor.timeline != reported.timeline || earlier.actor.tick != reported.tick) race(earlier);
    reported = earlier.actor.moment();
  };
  auto next = segments_.upper_bound(access.begin);
  const auto add_segment = [&](uint64_t begin, uint64_t end) {
    latest_ = &segments_.emplace_hint(next, end, Segment{begin, end, {}, 0, {}})->second;
    Update(*latest_, access, clock, epoch);
  };

  uint64_t covered = access.begin;
  while (next != segments_.end() && next->first <= access.end) {
    Segment& segment = next->second;
    Check(segment, access, clock, race_once);
    if (access.actor.write) {
      next = segments_.erase(next);
      continue;
    }
    if (covered < segment.begin) add_segment(covered, segment.begin);
    Update(segment, access, clock, epoch);
    covered = segment.end;
    ++next;
  }
  if (covered < access.end) add_segment(covered, access.end);
}

void Shadow::ForEachSegment(uint64_t begin, uint64_t end, absl::FunctionRef<void(const Segment&)> visit) const {
  for (auto it = segments_.upper_bound(begin); it != segments_.end() && it->second.begin < end; ++it) visit(it->second);
}

}  // namespace ascend_fake::sim
