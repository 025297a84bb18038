#include "sim/checks/shadow.h"

#include <algorithm>

namespace ascend_fake::sim {
namespace {

// Up to this many reads of a segment are pruned at each read. Beyond it, only when another timeline joins them.
constexpr size_t kFewReads = 8;

// A read of more segments than this is wide.
constexpr int kFewSegments = 16;
constexpr size_t kMaxWideReads = 256;

bool Overlaps(const Access& access, uint64_t begin, uint64_t end) { return access.begin < end && begin < access.end; }
bool Covers(const Access& outer, const Access& inner) { return outer.begin <= inner.begin && inner.end <= outer.end; }

template <typename Predicate>
void EraseIf(std::vector<Access>& accesses, Predicate predicate) {
  accesses.erase(std::remove_if(accesses.begin(), accesses.end(), predicate), accesses.end());
}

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
  const auto place = [&] {
    return std::partition_point(reads.begin(), reads.end(),
                                [&](const Access& read) { return read.actor.timeline < access.actor.timeline; });
  };
  if (reads.size() > kFewReads) {
    if (const auto own = place(); own != reads.end() && own->actor.timeline == access.actor.timeline) {
      *own = access;
      return;
    }
  }
  // Whatever races with a read that this one follows races with this one too.
  EraseIf(reads, [&](const Access& read) { return Ordered(read, access, clock); });
  reads.insert(place(), access);
}

}  // namespace

void Shadow::Record(const Access& access, const Clock& clock, uint32_t epoch, RaceHandler race) {
  if (wide_ && access.actor.write) CheckWideReads(access, clock, race);
  RecordInSegments(access, clock, epoch, race);
  if (wide_) latest_ = nullptr;  // Repeat knows nothing of wide reads.
}

void Shadow::CheckWideReads(const Access& write, const Clock& clock, RaceHandler race) {
  if (write.begin == write.end) return;
  wide_->NoteWrite(write.actor.moment());
  for (const Access& read : wide_->reads) {
    if (Overlaps(read, write.begin, write.end) && !Ordered(read, write, clock)) race(read);
  }
  EraseIf(wide_->reads, [&](const Access& read) { return Covers(write, read); });
}

bool Shadow::KeepAsWideRead(const Access& read, const Clock& clock) {
  auto next = segments_.upper_bound(read.begin);
  for (int count = 0; count <= kFewSegments; ++count, ++next) {
    if (next == segments_.end() || next->second.begin >= read.end) return false;
  }
  if (!wide_) {
    wide_ = std::make_unique<WideReads>();
    for (const auto& [end, segment] : segments_) wide_->NoteWrite(segment.write.actor.moment());
  }
  for (const auto& [timeline, tick] : wide_->last_writes) {
    if (timeline != read.actor.timeline && !clock.Knows({timeline, tick})) return false;
  }
  EraseIf(wide_->reads, [&](const Access& earlier) { return Covers(read, earlier) && Ordered(earlier, read, clock); });
  if (wide_->reads.size() == kMaxWideReads) return false;
  wide_->reads.push_back(read);
  return true;
}

void Shadow::RecordInSegments(const Access& access, const Clock& clock, uint32_t epoch, RaceHandler race) {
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
  if (access.begin == access.end || (!access.actor.write && KeepAsWideRead(access, clock))) return;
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
  if (!wide_) return;
  for (const Access& read : wide_->reads) {
    if (Overlaps(read, begin, end)) visit({read.begin, read.end, {}, 0, {read}});
  }
}

}  // namespace ascend_fake::sim
