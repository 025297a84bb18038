// Waits for a value: one in device memory, or a count notify's.
#include <cstring>
#include <deque>

#include "absl/container/flat_hash_map.h"
#include "sim/memory/access.h"
#include "sim/sharing/peers.h"
#include "sim/work/failures.h"
#include "sim/work/notify.h"
#include "sim/work/scheduler.h"

namespace ascend_fake::sim {
namespace {

bool Passed(Moment moment) {
  const Stream* stream = StreamsByTimeline()[moment.timeline];
  return stream == nullptr || stream->done >= moment.tick;
}

// On hardware a wait is already watching when a later write comes, and sees each value in turn. So a write first lets
// the waits queued before it look, in case it is about to replace the value that one of them wants.
class Watchers {
 public:
  void Add(const void* subject, const journal::Step& wait) {
    if (wait.Has(journal::kRecorded)) return;
    auto& waits = by_subject_[subject];
    while (!waits.empty() && Passed(waits.front().moment)) waits.pop_front();
    waits.push_back({wait.moment(), wait.origin.call});
  }

  void LetEarlierOnesLook(const void* subject, const Task& write) {
    for (size_t blocked = 0;;) {
      const auto found = by_subject_.find(subject);  // Again each time, as running work may change the map.
      if (found == by_subject_.end()) return;
      auto& waits = found->second;
      while (!waits.empty() && Passed(waits.front().moment)) waits.pop_front();
      if (waits.empty()) return by_subject_.erase(found);
      if (blocked >= std::min(waits.size(), kMaxBlocked)) return;
      const Wait wait = waits[blocked];
      if (wait.call > write.origin.call && !write.Has(journal::kReplayed)) return;
      if (!Advance(wait.moment) || blocked > 0) ++blocked;
    }
  }

 private:
  struct Wait {
    Moment moment;
    uint64_t call;
  };

  // Bounds the cost of a write when a long queue of waits is behind one that is blocked.
  static constexpr size_t kMaxBlocked = 16;

  absl::flat_hash_map<const void*, std::deque<Wait>> by_subject_;
};

// Queued value writes and count records, oldest first. They only say what to try first, so any may be forgotten.
struct Signals {
  void Add(const journal::Step& signal) {
    if (signal.Has(journal::kRecorded)) return;
    while (!queued.empty() && (Passed(queued.front()) || queued.size() == kMaxQueued)) queued.pop_front();
    queued.push_back(signal.moment());
  }

  static constexpr size_t kMaxQueued = size_t{1} << 20;
  std::deque<Moment> queued;
};

void CheckValueAddress(const void* address) {
  if (ThisChip().Is("Ascend310P")) RefuseOnThisChip();
  if (KindAt(address) != MemoryKind::kDevice)
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The address is not device memory.");
}

bool Satisfies(uint64_t found, uint64_t value, uint32_t flag) {
  switch (flag) {
    case ACL_STREAM_WAIT_VALUE_GEQ:
      return static_cast<int64_t>(found - value) >= 0;
    case ACL_STREAM_WAIT_VALUE_EQ:
      return found == value;
    case ACL_STREAM_WAIT_VALUE_AND:
      return (found & value) != 0;
    default:
      return ~(found | value) != 0;
  }
}

uint32_t Combine(uint32_t count, uint32_t mode, uint32_t value) {
  switch (mode) {
    case ACL_RT_CNT_NOTIFY_RECORD_SET_VALUE_MODE:
      return value;
    case ACL_RT_CNT_NOTIFY_RECORD_ADD_MODE:
      return count + value;
    case ACL_RT_CNT_NOTIFY_RECORD_BIT_OR_MODE:
      return count | value;
    case ACL_RT_CNT_NOTIFY_RECORD_BIT_AND_MODE:
      return count & value;
    default:
      RefuseParam("The record mode is %d, but must be 0, 1, 2 or 4.", mode);
  }
}

bool CountSatisfies(uint32_t count, uint32_t mode, uint32_t value) {
  switch (mode) {
    case ACL_RT_CNT_NOTIFY_WAIT_LESS_MODE:
      return count < value;
    case ACL_RT_CNT_NOTIFY_WAIT_EQUAL_MODE:
      return count == value;
    case ACL_RT_CNT_NOTIFY_WAIT_BIGGER_MODE:
      return count > value;
    case ACL_RT_CNT_NOTIFY_WAIT_BIGGER_OR_EQUAL_MODE:
      return count >= value;
    case ACL_RT_CNT_NOTIFY_WAIT_EQUAL_WITH_BITMASK_MODE:
      return (count & value) == value;
    default:
      RefuseParam("The wait mode is %d, but must be from 0 to 4.", mode);
  }
}

}  // namespace

// A writer's clock is taken as it is now, which may hold more
// than it did then: that can hide a race, but never invent one.
void FollowWriter(Stream& stream, Task& task, const void* address) {
  const Buffer* buffer = FindBuffer(address);
  if (buffer == nullptr) return FollowHost(stream, task);
  if (core.has_peers && buffer->region) return FollowPeers(stream, task);
  const uint64_t offset = buffer->OffsetOf(address);
  buffer->shadow.ForEachSegment(offset, offset + sizeof(uint64_t), [&](const Shadow::Segment& segment) {
    const Actor& writer = segment.write.actor;
    if (stream.clock.Knows(writer.moment())) return;
    const Stream* source = StreamsByTimeline()[writer.timeline];
    if (source == nullptr || source->shown != writer.stream) return FollowHost(stream, task);
    Stamp stamp = {source->clock, writer.moment(), source->time_ns, writer.origin, {}};
    stamp.clock.Set(writer.moment());
    Follow(stream, task, stamp);
  });
}

void AdvanceToOldestSignal() {
  Signals* signals = per_machine_state<Signals>;
  while (signals != nullptr && !signals->queued.empty()) {
    const Moment oldest = signals->queued.front();
    signals->queued.pop_front();
    if (!Passed(oldest)) return void(Advance(oldest));
  }
}

void WriteValue(void* address, uint64_t value, uint32_t flag, Stream& stream) {
  CheckValueAddress(address);
  if (flag != 0) RefuseParam("The flag is %d, but must be 0.", flag);
  const auto write = Do([=](Stream& running, Task& task) {
    PerMachine<Watchers>().LetEarlierOnesLook(address, task);
    char* bytes = TaskAccess(running, task, address, sizeof(value), Mode::kAtomicWrite);
    if (core.has_peers && FindBuffer(address) != nullptr && FindBuffer(address)->region) TellPeers(running, task);
    bytes != nullptr ? void(std::memcpy(bytes, &value, sizeof(value))) : FailTask(running, task, ACL_ERROR_RT_SYS_DMA);
  });
  const journal::Step& step = SubmitStep(stream, Kind::kValueWrite, write, address, {value, flag});
  WillUse(step, address, kNoOperand, true);
  PerMachine<Signals>().Add(step);
}

void WaitValue(void* address, uint64_t value, uint32_t flag, Stream& stream) {
  CheckValueAddress(address);
  if (flag > ACL_STREAM_WAIT_VALUE_NOR) RefuseParam("The flag is %d, but must be from 0 to 3.", flag);
  const auto wait = Do([=](Stream& running, Task& task) {
    const char* bytes = TaskAccess(running, task, address, sizeof(value), Mode::kAtomicRead);
    if (bytes == nullptr) {
      FailTask(running, task, ACL_ERROR_RT_SYS_DMA);
      return true;
    }
    uint64_t found = 0;
    std::memcpy(&found, bytes, sizeof(found));
    const bool satisfied = Satisfies(found, value, flag);
    satisfied ? FollowWriter(running, task, address) : NoteBlindWait();
    return satisfied;
  });
  const journal::Step& step = SubmitStep(stream, Kind::kValueWait, wait, address, {value, flag});
  WillUse(step, address);
  PerMachine<Watchers>().Add(address, step);
}

void RecordCountNotify(CountNotify& notify, Stream& stream, uint32_t mode, uint32_t value) {
  Combine(0, mode, value);  // Refuses a bad mode.
  const auto record = Do([=, counter = Ref<CountNotify>(&notify)](Stream& running, Task& task) {
    PerMachine<Watchers>().LetEarlierOnesLook(counter->shown, task);
    counter->value = Combine(counter->value, mode, value);
    Stamp stamp;
    TakeStamp(running, task, stamp);
    Merge(counter->stamp, stamp);
  });
  PerMachine<Signals>().Add(SubmitStep(stream, Kind::kNotifyRecord, record, notify.shown, {mode, value}));
}

void WaitCountNotify(CountNotify& notify, Stream& stream, uint32_t mode, uint32_t value, uint32_t timeout_s,
                     bool clear) {
  CountSatisfies(0, mode, value);  // Refuses a bad mode.
  const auto wait = Do([=, counter = Ref<CountNotify>(&notify)](Stream& running, Task& task) {
    if (!CountSatisfies(counter->value, mode, value)) {
      NoteBlindWait();
      return false;
    }
    Follow(running, task, counter->stamp, counter->shown);
    if (clear) counter->value = 0;
    return true;
  });
  const void* handle = notify.shown;
  PerMachine<Watchers>().Add(handle, SubmitStep(stream, Kind::kNotifyWait, wait, handle, {mode, value},
                                                timeout_s == UINT32_MAX ? 0 : timeout_s));
}

}  // namespace ascend_fake::sim
