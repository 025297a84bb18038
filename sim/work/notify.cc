#include "sim/work/notify.h"

#include <algorithm>

#include "sim/work/scheduler.h"

namespace ascend_fake::sim {
namespace {

void CheckNotifyLimit(const Device& device) {
  if (device.notify_ids.in_use() < Device::max_notifies()) return;
  Refuse(ACL_ERROR_RT_NO_NOTIFY_RESOURCE, "Device %d has all its %d notifies in use.", device.id,
         Device::max_notifies());
}

class NotifyRecord : public Action {
 public:
  explicit NotifyRecord(Notify& notify) : notify_(&notify), earlier_waits_(notify.waits_queued) {}

  bool Run(Stream& stream, Task& task) override {
    Dropped(task);
    if (notify_->shared) return notify_->shared->Run(stream, task);
    Stamp stamp;
    TakeStamp(stream, task, stamp);
    const uint64_t earlier = task.Has(journal::kReplayed) ? notify_->waits_queued : earlier_waits_;
    const uint64_t waiting = earlier - std::min(earlier, notify_->waits_done);
    auto& records = notify_->records;
    records.size() <= waiting ? records.push_back(std::move(stamp)) : Merge(records.back(), stamp);
    return true;
  }

  void Dropped(Task& task) override {
    if (task.Has(journal::kReplayed)) return;
    auto& queued = notify_->queued_records;
    queued.erase(std::find_if(queued.begin(), queued.end(), [&](const Moment& moment) {
      return moment.timeline == task.timeline && moment.tick == task.tick;
    }));
  }

 private:
  Ref<Notify> notify_;
  uint64_t earlier_waits_;
};

class NotifyWait : public Action {
 public:
  explicit NotifyWait(Notify& notify) : notify_(&notify) {}

  bool Run(Stream& stream, Task& task) override {
    if (notify_->shared) return notify_->shared->Run(stream, task);
    auto& records = notify_->records;
    if (records.empty() && !notify_->queued_records.empty()) Advance(notify_->queued_records.front());
    if (records.empty()) {
      NoteBlindWait();
      return false;
    }
    Follow(stream, task, records.front(), notify_->shown);
    if (!task.Has(journal::kFailed)) records.pop_front();
    Dropped(task);
    return true;
  }

  void Dropped(Task& task) override {
    if (notify_->shared) return notify_->shared->Dropped(task);
    if (!task.Has(journal::kReplayed)) ++notify_->waits_done;
  }

 private:
  Ref<Notify> notify_;
};

}  // namespace

Notify& Notify::Adopt() { return CreateNotify(CurrentDevice(), 0); }

Notify& CreateNotify(Device& device, uint64_t flag) {
  if (flag > 1) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The flag is %d, but must be 0 or 1.", flag);
  CurrentContext();
  CheckNotifyLimit(device);
  return Create<Notify>(device);
}

void DestroyNotify(Notify& notify) {
  CurrentContext();
  notify.device.notify_ids.Give(notify.id);
  Unregister(notify);
}

void RecordNotify(Notify& notify, Stream& stream) {
  if (notify.shared) return notify.shared->Record(stream, notify.shown);
  const Ref<Action> record = Make<NotifyRecord>(notify);
  const journal::Step& step = SubmitStep(stream, Kind::kNotifyRecord, record, notify.shown);
  if (!step.Has(journal::kRecorded)) notify.queued_records.push_back(step.moment());
}

void WaitNotify(Notify& notify, Stream& stream, uint32_t timeout_s) {
  if (timeout_s == UINT32_MAX) timeout_s = 0;
  if (notify.shared) return notify.shared->Wait(stream, notify.shown, timeout_s);
  const Ref<Action> wait = Make<NotifyWait>(notify);
  const journal::Step& step = SubmitStep(stream, Kind::kNotifyWait, wait, notify.shown, {}, timeout_s);
  // A model's wait stands for as many as can be queued, since each execution brings one.
  notify.waits_queued += step.Has(journal::kRecorded) ? kQueueDepth : 1;
}

void ResetNotify(Notify& notify) {
  CurrentContext();
  notify.shared ? notify.shared->Reset() : notify.records.clear();
}

CountNotify& CountNotify::FromHandle(const void* handle) {
  if (!ThisChip().Is("Ascend950")) RefuseOnThisChip();
  return Resolve<CountNotify>(handle);
}

CountNotify& CreateCountNotify(Device& device) {
  if (!ThisChip().Is("Ascend950")) RefuseOnThisChip();
  CheckNotifyLimit(device);
  return Create<CountNotify>(device);
}

void DestroyCountNotify(CountNotify& notify) {
  notify.device.notify_ids.Give(notify.id);
  Unregister(notify);
}

}  // namespace ascend_fake::sim
