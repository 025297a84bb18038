#include "sim/work/event.h"

#include "sim/checks/findings.h"
#include "sim/models/hooks.h"
#include "sim/work/scheduler.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr uint32_t kWaitableBits = ACL_EVENT_SYNC | RT_EVENT_DDSYNC | ACL_EVENT_EXTERNAL | ACL_EVENT_IPC;
constexpr uint64_t kNsPerTimestampTick = 20;

void CheckFlags(uint64_t flags, bool ex) {
  const uint64_t lone_bits = ex ? ACL_EVENT_IPC : ACL_EVENT_DEVICE_USE_ONLY | ACL_EVENT_EXTERNAL;
  const uint64_t known_bits = lone_bits | 0xF;
  const bool lone_bit_with_another = (flags & lone_bits) != 0 && (flags & (flags - 1)) != 0;
  if (flags == 0 || (flags & ~known_bits) != 0 || lone_bit_with_another) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The flags are %#x. Give any of the bits 0xf, or one of %#x alone.",
                   flags, lone_bits);
  }
  if (flags == ACL_EVENT_IPC && ThisChip().Is("Ascend310P")) RefuseOnThisChip();
}

uint32_t TakeId(Device& device) {
  if (device.event_ids.in_use() >= Device::max_events()) {
    Refuse(ACL_ERROR_RT_NO_EVENT_RESOURCE, "Device %d has all its %d events in use.", device.id, Device::max_events());
  }
  return device.event_ids.Take();
}

// Returns on a lenient machine. These refusals leave the last error alone.
void RefuseKind(const Event& event, const char* kind) {
  if (Lenient()) return;
  ThrowRefusal(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
               absl::StrFormat("%s is %s, which this call does not take. Permissive mode accepts this call.",
                               Capitalised(Describe(event)), kind),
               /*sets_last_error=*/false);
}

__attribute__((cold, noinline)) void RefuseDeviceOnly(const Event& event) {
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s is for the device's use only.", Capitalised(Describe(event)));
}

ASCEND_FAKE_INLINE void RequireHostUse(const Event& event) {
  if (event.HasFlag(ACL_EVENT_DEVICE_USE_ONLY)) RefuseDeviceOnly(event);
}

ASCEND_FAKE_INLINE void RequireWaitable(const Event& event) {
  RequireHostUse(event);
  if (!event.HasFlag(kWaitableBits)) RefuseKind(event, "made without ACL_EVENT_SYNC");
}

void RequireObservable(const Event& event) {
  if (event.HasFlag(ACL_EVENT_EXTERNAL)) RefuseKind(event, "external");
  if (event.capture && InOpenCapture(event)) {
    Refuse(ACL_ERROR_RT_EVENT_CAPTURED, "%s is recorded in an open capture.", Capitalised(Describe(event)));
  }
}

// The stream that runs the record may have failed.
void RequireHealthy(const EventRecord& record) {
  if (const Stream* stream = StreamsByTimeline()[record.stamp.moment.timeline]) sim::RequireHealthy(*stream->context);
}

// Records that nothing refers to, kept with the memory of their clocks.
constexpr size_t kMaxSpareRecords = 4096;
std::vector<EventRecord*>* spare_records = nullptr;

EventRecord* NewRecord() {
  if (spare_records == nullptr || spare_records->empty()) return new EventRecord;
  EventRecord* record = spare_records->back();
  spare_records->pop_back();
  return record;
}

bool QueuedDirectly(const EventRecord& record) { return record.stamp.moment.tick != 0; }

bool PollRecord(const Ref<EventRecord> record) {  // NOLINT(performance-unnecessary-value-param): the event may go.
  const bool passed =
      record->ran || (QueuedDirectly(*record) ? Poll(record->stamp.moment) : AdvanceAll() && record->ran);
  if (record->ran) HostFollows(record->stamp);
  RequireHealthy(*record);
  return passed;
}

// Decides, in call order, whether later waits belong to this record or to the flag. A record that an earlier wait and
// reset have already spoken for leaves the flag clear.
void NoteRecordOfFlag(Event& event) {
  event.latest_is_current = event.records_owed == 0;
  event.records_owed > 0 ? void(--event.records_owed) : void(event.awaits_record = false);
}

}  // namespace

bool EventFlag::Run(Stream& stream, Task& task) {
  if (task.kind == Kind::kEventReset) {
    set = false;
    return true;
  }
  // One task at a time, as a second record must not land before this wait's reset.
  for (Stream* producer = nullptr; !set && (producer = StreamsByTimeline()[last_record.timeline]) != nullptr;) {
    if (producer->done >= last_record.tick || !AdvanceOne(*producer)) break;
  }
  if (!set) {
    NoteBlindWait();
    return false;
  }
  Dropped(task);
  Follow(stream, task, stamp, task.As<journal::Step>().handle);
  return true;
}

void EventFlag::Dropped(Task& task) {
  if (task.kind == Kind::kEventWait && !task.Has(journal::kReplayed)) --waits_pending;
}

bool EventRecord::Run(Stream& stream, Task& task) {
  if (task.kind == Kind::kEventWait) {
    if (!ran && (!QueuedDirectly(*this) || !Advance(stamp.moment) || !ran)) {
      if (!QueuedDirectly(*this) || task.Has(journal::kReplayed)) NoteBlindWait();
      return false;
    }
    Dropped(task);
    Follow(stream, task, stamp, task.Has(journal::kReplayed) ? task.As<journal::Step>().handle : nullptr);
    return true;
  }

  const bool latches = flag && flag->latches;
  // On hardware an earlier wait would have taken the last record by now.
  if (latches && flag->set && flag->waits_pending > 0) Advance(flag->last_wait);
  TakeStamp(stream, task, stamp);
  ran = true;
  if (shared_record) std::exchange(shared_record, {})->Run(stream, task);
  if (latches) std::exchange(flag->set, true) ? Merge(flag->stamp, stamp) : void(flag->stamp = stamp);
  return true;
}

void EventRecord::Delete() {
  if (spare_records == nullptr) spare_records = new std::vector<EventRecord*>;
  if (spare_records->size() == kMaxSpareRecords) return Action::Delete();
  flag = {};
  shared_record = {};
  spare_records->push_back(this);
}

void EventRecord::Dropped(Task& task) {
  if (shared_record && task.kind == Kind::kEventRecord) shared_record->Dropped(task);
  if (flag) flag->Dropped(task);
}

Event& Event::Adopt() { return CreateEvent(RT_EVENT_DEFAULT, /*ex=*/false); }

Event& CreateEvent(uint64_t flags, bool ex) {
  CheckFlags(flags, ex);
  const auto event = Make<Event>(CurrentDevice(), static_cast<uint32_t>(flags), ex);
  if (event->holds_flag()) event->id = TakeId(event->device);
  if (!ex) {
    event->flag = Make<EventFlag>();
    event->flag->latches = event->holds_flag();
  }
  return Register(event);
}

void DestroyEvent(Event& event) {
  if (event.id) event.device.event_ids.Give(*event.id);
  Unregister(event);
}

void RecordEvent(Event& event, Stream& stream, bool external) {
  RequireHostUse(event);
  if (event.shared && !external) return event.shared->Record(stream, event.shown);
  if ((stream.role || event.capture || external) && ModelTakesRecord(event, stream, external)) return;
  const Ref<Event> keep = &event;
  Stream& admitted = Admit(stream, Kind::kEventRecord);
  if (!event.id && event.HasFlag(kWaitableBits)) event.id = TakeId(event.device);

  event.latest = NewRecord();
  EventRecord& record = *event.latest;
  record.ran = false;
  record.flag = event.flag;
  record.stamp.origin = core.now.origin;
  record.stamp.moment = SubmitAdmittedStep(stream, admitted, Kind::kEventRecord, &record, event.shown).moment();
  if (!QueuedDirectly(record)) {
    event.used_by_model = true;
  } else if (event.flag && event.flag->latches) {
    event.flag->last_record = record.stamp.moment;
    NoteRecordOfFlag(event);
  }
}

void WaitEvent(Stream& stream, Event& event, uint32_t timeout_s, bool external) {
  RequireWaitable(event);
  if (event.shared && !external) return event.shared->Wait(stream, event.shown, timeout_s);
  if ((stream.role || event.capture || external) && ModelTakesWait(event, stream, timeout_s, external)) return;
  event.used_by_model = event.used_by_model || stream.role;
  const bool on_flag = event.holds_flag() && (!event.latest_is_current || event.used_by_model);
  if (!on_flag && !event.latest) {
    RequireOwnStream(stream);
    if (event.ex) return;
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID,
                   "%s was never recorded. Record it first, or create it with aclrtCreateEventWithFlag.",
                   Capitalised(Describe(event)));
    SubmitStep(stream, Kind::kEventWait, {}, event.shown);
    return;
  }
  if (&event.device != &stream.context->device) {
    if (ThisChip().Is("Ascend310P")) return RequireOwnStream(stream);
    timeout_s = 0;
  }

  const Ref<Event> keep = &event;
  const Ref<Action> action = on_flag ? Ref<Action>(event.flag) : Ref<Action>(event.latest);
  const journal::Step& step = SubmitAdmittedStep(stream, Admit(stream, Kind::kEventWait), Kind::kEventWait,
                                                 action.get(), event.shown, {}, timeout_s);
  if (step.Has(journal::kRecorded)) return;
  on_flag ? void(event.awaits_record = true) : NoteWait(stream, event.shown, step.origin, event.latest->stamp);
  if (EventFlag* flag = on_flag ? event.flag.get() : event.latest->flag.get()) {
    ++flag->waits_pending;
    flag->last_wait = step.moment();
  }
}

void ResetEvent(Event& event, Stream& stream) {
  RequireWaitable(event);
  if (event.ex) RefuseKind(event, "an Ex event");
  if ((stream.role || event.capture) && ModelTakesReset(event, stream)) return;
  if (!event.holds_flag() && ThisChip().Is("Ascend950")) return RequireOwnStream(stream);
  const Ref<Event> keep = &event;
  if (SubmitStep(stream, Kind::kEventReset, event.flag, event.shown).Has(journal::kRecorded)) {
    event.used_by_model = true;
  }
  event.latest_is_current = false;
  if (std::exchange(event.awaits_record, false)) ++event.records_owed;
}

void SynchronizeEvent(Event& event, int32_t timeout_ms) {
  CheckTimeout(timeout_ms);
  RequireObservable(event);
  const Ref<Event> keep = &event;
  bool in_time = true;
  if (event.shared) {
    in_time = event.shared->Synchronize(timeout_ms);
  } else if (const Ref<EventRecord> record = event.latest) {
    // A record in a model has no place in a queue: it is awaited for as long as any work can run.
    const auto done = [&] {
      if (record->ran) return true;
      if (!QueuedDirectly(*record)) return !AdvanceAll() || record->ran;
      const Stream* producer = StreamsByTimeline()[record->stamp.moment.timeline];
      return (producer != nullptr && producer->context->sticky_error != 0) || Advance(record->stamp.moment);
    };
    in_time = Await(
        done, [&] { return Describe(event); }, timeout_ms);
    if (record->ran) HostFollows(record->stamp);
    RequireHealthy(*record);
  }
  if (in_time) return;
  Refuse(ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "%s was not reached in %d ms.", Capitalised(Describe(event)), timeout_ms);
}

bool QueryEvent(Event& event) {
  RequireObservable(event);
  if (event.ex) RefuseKind(event, "an Ex event");
  return !event.latest || PollRecord(event.latest);
}

bool QueryEventRecorded(Event& event) {
  RequireObservable(event);
  if (event.shared) return event.shared->Query();
  return event.latest ? PollRecord(event.latest) : event.ex || Lenient();
}

bool QueryEventWaits(Event& event) {
  RequireObservable(event);
  if (event.ex) RefuseKind(event, "an Ex event");
  const Ref<EventFlag> flag = event.flag;
  if (!flag) return true;
  const Ref<EventRecord> record = event.latest;
  if (flag->waits_pending > 0 && Poll(flag->last_wait)) {
    while (flag->waits_pending > 0 && AdvanceAll()) {
    }
  }
  if (flag->waits_pending > 0) return false;
  // A finished wait shows that its stream got that far.
  if (Stream* waiter = StreamsByTimeline()[flag->last_wait.timeline]) HostFollows(*waiter);
  return true;
}

uint32_t EventId(const Event& event) {
  if (event.HasFlag(ACL_EVENT_IPC)) RefuseKind(event, "an IPC event");
  if (!event.id)
    RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s has no id until it is recorded.", Capitalised(Describe(event)));
  return event.id.value_or(0);
}

uint64_t EventTimestamp(Event& event) {
  RequireObservable(event);
  if (event.HasFlag(ACL_EVENT_IPC)) RefuseKind(event, "an IPC event");
  if (!event.latest) {
    RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s was never recorded.", Capitalised(Describe(event)));
    return 0;
  }
  if (!event.latest->ran) {
    RefuseIfStrict(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "%s has not been reached. Synchronise it first.",
                   Capitalised(Describe(event)));
    return 0;
  }
  HostFollows(event.latest->stamp);
  // Hardware's clock has been running since before the program, so callers take 0 to mean "no time".
  return 1 + event.latest->stamp.time_ns / kNsPerTimestampTick;
}

float ElapsedMilliseconds(Event& start, Event& end) {
  const auto first = static_cast<int64_t>(EventTimestamp(start));
  const auto ticks = static_cast<int64_t>(EventTimestamp(end)) - first;
  return static_cast<float>(static_cast<double>(ticks) * kNsPerTimestampTick / 1e6);
}

}  // namespace ascend_fake::sim
