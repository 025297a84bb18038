// Events of all three kinds.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/work/stream.h"

namespace ascend_fake::sim {

// The hardware flag behind an event: set by records, cleared by resets, and the action of waits and resets.
class EventFlag : public Action {
 public:
  bool Run(Stream& stream, Task& task) override;
  void Dropped(Task& task) override;

  bool latches = true;  // False in a plain event, whose flag only counts waits.
  bool set = false;
  Stamp stamp;
  Moment last_record = {};  // Of those queued directly.
  uint32_t waits_pending = 0;
  Moment last_wait = {};
};

// One record of an event: the action of that record, and of the waits that follow it.
class EventRecord : public Action {
 public:
  bool Run(Stream& stream, Task& task) override;
  void Dropped(Task& task) override;

  bool ran = false;
  Stamp stamp;  // Until it has run, only `moment` and `origin`; a tick of 0 if no direct task will run it.
  Ref<Action> shared_record;  // Tells other processes, if the event was exported while this was pending.
  Ref<EventFlag> flag;

 private:
  void Delete() override;
};

// Takes over an event that is shared with other processes.
class SharedEvent : public Counted {
 public:
  virtual void Record(Stream& stream, const void* handle) = 0;
  virtual void Wait(Stream& stream, const void* handle, uint32_t timeout_s) = 0;
  virtual bool Synchronize(int32_t timeout_ms) = 0;  // False on a timeout.
  virtual bool Query() = 0;
};

class Event : public Object {
 public:
  static inline ObjectType type{"event", "aclrtDestroyEvent"};
  static Event& Adopt();

  Event(Device& on_device, uint32_t event_flags, bool is_ex) : device(on_device), flags(event_flags), ex(is_ex) {}

  bool HasFlag(uint32_t bits) const { return (flags & bits) != 0; }

  // Whether a wait may come before its record.
  bool holds_flag() const { return !ex && HasFlag(ACL_EVENT_SYNC | ACL_EVENT_EXTERNAL); }

  Device& device;
  const uint32_t flags;
  const bool ex;
  std::optional<uint32_t> id;
  Ref<EventRecord> latest;
  Ref<EventFlag> flag;  // Null in an Ex event, unless a graph gives it one.
  Ref<SharedEvent> shared;
  Ref<Counted> capture;  // The models' note of its record in a capture.

  // With a flag: whether `latest` is what a wait queued now would be released by, and the state that decides that.
  bool latest_is_current = false;
  bool awaits_record = false;
  uint32_t records_owed = 0;
  bool used_by_model = false;
};

Event& CreateEvent(uint64_t flags, bool ex);
void DestroyEvent(Event& event);

// `external` is the flag of the *WithFlag calls.
void RecordEvent(Event& event, Stream& stream, bool external = false);
void WaitEvent(Stream& stream, Event& event, uint32_t timeout_s, bool external = false);
void ResetEvent(Event& event, Stream& stream);

void SynchronizeEvent(Event& event, int32_t timeout_ms);
bool QueryEvent(Event& event);
bool QueryEventRecorded(Event& event);
bool QueryEventWaits(Event& event);
uint32_t EventId(const Event& event);

// In ticks of the 50 MHz clock.
uint64_t EventTimestamp(Event& event);
float ElapsedMilliseconds(Event& start, Event& end);

// What SetOpWaitTimeout and SetOpExecuteTimeOut set; 0 is forever.
struct OpTimeouts {
  uint32_t wait_s = 0;
  uint64_t execute_us = 0;
};

}  // namespace ascend_fake::sim
