// Vector clocks: how much of each timeline is known to have happened.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/core/call.h"

namespace ascend_fake::sim {

inline constexpr uint32_t kHostTimeline = 0;

class Clock {
 public:
  uint64_t operator[](uint32_t timeline) const { return timeline < ticks_.size() ? ticks_[timeline] : 0; }
  bool Knows(Moment moment) const { return (*this)[moment.timeline] >= moment.tick; }

  ASCEND_FAKE_INLINE void Raise(Moment moment) {
    if (ABSL_PREDICT_FALSE(moment.timeline >= ticks_.size())) Grow(moment.timeline + 1);
    ticks_[moment.timeline] = std::max(ticks_[moment.timeline], moment.tick);
  }

  // For a stream's clock, which has room for the host's timeline and its own from its first task on.
  void Move(Moment moment) { ticks_[moment.timeline] = moment.tick; }
  uint64_t HostTick() const { return ticks_[kHostTimeline]; }

  void Set(Moment moment) {
    Raise(moment);
    ticks_[moment.timeline] = moment.tick;
  }

  void Join(const Clock& other) {
    const size_t size = other.ticks_.size();
    if (size > ticks_.size()) Grow(size);
    uint64_t* mine = ticks_.data();
    const uint64_t* theirs = other.ticks_.data();
    for (size_t i = 0; i < size; ++i) mine[i] = std::max(mine[i], theirs[i]);
  }

 private:
  __attribute__((noinline)) void Grow(size_t size) { ticks_.resize(size); }

  std::vector<uint64_t> ticks_;
};

// What a task knew when it ran, for whoever waits on it.
struct Stamp {
  Clock clock;
  Moment moment = {};
  uint64_t time_ns = 0;
  Origin origin = {};
  std::vector<Moment> merged = {};  // The other timelines' records that it stands for too.
};

}  // namespace ascend_fake::sim
