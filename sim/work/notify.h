// Notifies, count notifies and value waits.
#pragma once

#include <cstdint>
#include <deque>

#include "sim/work/stream.h"

namespace ascend_fake::sim {

// Takes over a notify that is shared with other processes. It is the action of its records and waits, and also
// runs those that were queued before it was shared.
class SharedNotify : public Action {
 public:
  virtual void Record(Stream& stream, const void* handle) = 0;
  virtual void Wait(Stream& stream, const void* handle, uint32_t timeout_s) = 0;
  virtual void Reset() = 0;
};

class Notify : public Object {
 public:
  static inline ObjectType type{"notify", "aclrtDestroyNotify"};
  static Notify& Adopt();

  explicit Notify(Device& on_device) : device(on_device), id(on_device.notify_ids.Take()) {}

  Device& device;
  const uint32_t id;
  Ref<SharedNotify> shared;

  // Hardware has one bit. More than one record is kept only for waits queued before them, which on hardware were
  // already waiting and would each have taken one.
  std::deque<Stamp> records;
  std::deque<Moment> queued_records;
  uint64_t waits_queued = 0;
  uint64_t waits_done = 0;
};

Notify& CreateNotify(Device& device, uint64_t flag);
void DestroyNotify(Notify& notify);
void RecordNotify(Notify& notify, Stream& stream);
void WaitNotify(Notify& notify, Stream& stream, uint32_t timeout_s);
void ResetNotify(Notify& notify);

class CountNotify : public Object {
 public:
  static inline ObjectType type{"count notify", "aclrtCntNotifyDestroy"};

  // Refuses on a chip that has none.
  static CountNotify& FromHandle(const void* handle);

  explicit CountNotify(Device& on_device) : device(on_device), id(on_device.notify_ids.Take()) {}

  Device& device;
  const uint32_t id;
  uint32_t value = 0;
  Stamp stamp;  // Of all its records together.
};

CountNotify& CreateCountNotify(Device& device);
void DestroyCountNotify(CountNotify& notify);
void RecordCountNotify(CountNotify& notify, Stream& stream, uint32_t mode, uint32_t value);
void WaitCountNotify(CountNotify& notify, Stream& stream, uint32_t mode, uint32_t value, uint32_t timeout_s,
                     bool clear);

void WriteValue(void* address, uint64_t value, uint32_t flag, Stream& stream);
void WaitValue(void* address, uint64_t value, uint32_t flag, Stream& stream);

// Tries to run the oldest queued value write or count record, which is the likeliest to release a wait.
void AdvanceToOldestSignal();

// Orders the stream after whoever last wrote the value that its running task has read.
void FollowWriter(Stream& stream, Task& task, const void* address);

}  // namespace ascend_fake::sim
