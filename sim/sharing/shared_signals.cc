#include "sim/sharing/shared_signals.h"

#include <unistd.h>

#include <algorithm>

#include "sim/memory/features.h"
#include "sim/sharing/peers.h"
#include "sim/sharing/share.h"
#include "sim/work/scheduler.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

std::atomic<uint64_t>& FinishedSlot(const Share& share, uint64_t number) {
  auto& ring = share.record().event.finished;
  return ring[number % ring.size()];
}

bool Finished(const Share& share, uint64_t number) { return FinishedSlot(share, number) >= number; }

// A record of a shared event, or a wait for one.
class EventTask : public Action {
 public:
  explicit EventTask(Ref<Share> share) : share_(std::move(share)) {}

  // A direct task is numbered when it is queued; a model's, each time that it runs.
  void Number(Kind kind) {
    std::atomic<uint64_t>& latest = share_->record().event.latest;
    number_ = kind == Kind::kEventRecord ? ++latest : latest.load();
  }

  bool Run(Stream& stream, Task& task) override {
    if (task.Has(journal::kReplayed) && !std::exchange(waiting_, false)) Number(task.kind);
    if (task.kind == Kind::kEventRecord) {
      TellPeers(stream, task);
      Finish();
      return true;
    }
    waiting_ = !Finished(*share_, number_);
    waiting_ ? NoteBlindWait() : FollowPeers(stream, task);
    return !waiting_;
  }

  // Peers must not wait for a record that will never run. A forked child's copy of the task is not that record.
  void Dropped(Task& task) override {
    waiting_ = false;
    if (task.kind == Kind::kEventRecord && queued_by_ == getpid()) Finish();
  }

 private:
  void Finish() {
    std::atomic<uint64_t>& slot = FinishedSlot(*share_, number_);
    for (uint64_t seen = slot; seen < number_ && !slot.compare_exchange_weak(seen, number_);) {
    }
  }

  const Ref<Share> share_;
  const pid_t queued_by_ = getpid();
  uint64_t number_ = 0;
  bool waiting_ = false;
};

class IpcEvent : public SharedEvent {
 public:
  explicit IpcEvent(Ref<Share> its_share) : share(std::move(its_share)) {}

  void Record(Stream& stream, const void* handle) override { Queue(stream, Kind::kEventRecord, handle, 0); }

  void Wait(Stream& stream, const void* handle, uint32_t timeout_s) override {
    if (share->record().event.latest == 0 && !stream.role) return RequireOwnStream(stream);
    Queue(stream, Kind::kEventWait, handle, timeout_s);
  }

  bool Synchronize(int32_t timeout_ms) override {
    const uint64_t number = share->record().event.latest;
    const Ref<Context> context = BoundContext();
    const bool in_time = Await([&] { return Finished(*share, number) || (context && context->sticky_error != 0); },
                               [] { return std::string("the latest record of a shared event"); }, timeout_ms);
    if (context) RequireHealthy(*context);
    if (in_time) HostFollowsPeers();
    return in_time;
  }

  bool Query() override {
    const bool finished = Finished(*share, share->record().event.latest);
    if (finished) HostFollowsPeers();
    return finished;
  }

  const Ref<Share> share;

 private:
  void Queue(Stream& stream, Kind kind, const void* handle, uint32_t timeout_s) {
    if (stream.capturing()) Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "An IPC event cannot be captured.");
    const auto action = Make<EventTask>(share);
    if (!SubmitStep(stream, kind, action, handle, {}, timeout_s).Has(journal::kRecorded)) action->Number(kind);
  }
};

// Like a local notify, it keeps one record, or one for each wait that is queued already.
class IpcNotify : public SharedNotify {
 public:
  explicit IpcNotify(Ref<Share> its_share) : share(std::move(its_share)) {}

  void Record(Stream& stream, const void* handle) override { SubmitStep(stream, Kind::kNotifyRecord, this, handle); }

  void Wait(Stream& stream, const void* handle, uint32_t timeout_s) override {
    const int32_t owner = share->record().notify.physical_device;
    if (stream.context->device.physical_id != owner) {
      RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID,
                     "The notify is on physical device %d. Other devices can only record it.", owner);
    }
    const bool in_model = SubmitStep(stream, Kind::kNotifyWait, this, handle, {}, timeout_s).Has(journal::kRecorded);
    share->record().notify.waiting += in_model ? kQueueDepth : 1;
  }

  void Reset() override { share->record().notify.records = 0; }

  bool Run(Stream& stream, Task& task) override {
    auto& state = share->record().notify;
    uint32_t records = state.records;
    if (task.kind == Kind::kNotifyRecord) {
      TellPeers(stream, task);
      while (records < std::max(state.waiting.load(), 1U) &&
             !state.records.compare_exchange_weak(records, records + 1)) {
      }
      return true;
    }
    while (records > 0 && !state.records.compare_exchange_weak(records, records - 1)) {
    }
    if (records == 0) {
      NoteBlindWait();
      return false;
    }
    Dropped(task);
    FollowPeers(stream, task);
    return true;
  }

  void Dropped(Task& task) override {
    if (task.kind != Kind::kNotifyWait || task.Has(journal::kReplayed) || opened_by_ != getpid()) return;
    --share->record().notify.waiting;
  }

  const Ref<Share> share;

 private:
  const pid_t opened_by_ = getpid();
};

}  // namespace

rtIpcEventHandle_t ExportEvent(Event& event) {
  RequireFeature(MemoryFeature::kIpcEvents);
  if (!event.HasFlag(ACL_EVENT_IPC)) {
    RefuseParam("%s cannot be shared. Create it with aclrtCreateEventExWithFlag and ACL_EVENT_IPC.", Describe(event));
  }
  if (!event.shared) {
    const auto share = Make<Share>(ShareKind::kEvent);
    if (event.latest && event.latest->ran) HostFollows(event.latest->stamp);
    if (event.latest && !event.latest->ran) {
      const auto record = Make<EventTask>(share);
      record->Number(Kind::kEventRecord);
      event.latest->shared_record = record;
    }
    share->Publish(/*open_to_all=*/true);
    event.shared = Make<IpcEvent>(share);
  }
  rtIpcEventHandle_t handle = {};
  WriteKey(static_cast<IpcEvent&>(*event.shared).share->id(), handle.reserved, sizeof(handle.reserved));
  return handle;
}

Event& ImportEvent(const rtIpcEventHandle_t& handle) {
  RequireFeature(MemoryFeature::kIpcEvents);
  CurrentContext();
  const Ref<Share> share = Share::Import(ReadKey(handle.reserved), ShareKind::kEvent);
  Event& event = CreateEvent(ACL_EVENT_IPC, /*ex=*/true);
  event.shared = Make<IpcEvent>(share);
  return event;
}

void ExportNotify(Notify& notify, char* key, size_t capacity, uint64_t flags) {
  CheckKeyCapacity(capacity);
  RequireFeature(MemoryFeature::kIpc);
  if (flags != 0 && flags != RT_NOTIFY_EXPORT_FLAG_DISABLE_PID_VALIDATION) {
    RefuseParam("flags is %d. It must be 0 or DISABLE_PID_VALIDATION (2).", flags);
  }
  CurrentContext();
  if (notify.shared) Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "%s is shared already. Use its key.", Describe(notify));
  const auto share = Make<Share>(ShareKind::kNotify);
  auto& state = share->record().notify;
  state.physical_device = notify.device.physical_id;
  state.records = notify.records.size();
  state.waiting = notify.waits_queued - notify.waits_done;
  share->Publish(flags != 0);
  notify.shared = Make<IpcNotify>(share);
  WriteKey(share->id(), key, capacity);
}

Notify& ImportNotify(const char* key, uint64_t flags) {
  RequireFeature(MemoryFeature::kIpc);
  if (flags > (RT_NOTIFY_FLAG_DOWNLOAD_TO_DEV | RT_NOTIFY_IMPORT_FLAG_ENABLE_PEER_ACCESS)) {
    RefuseParam("flags is %d. It must be from 0 to 3.", flags);
  }
  Device& device = CurrentDevice();
  const Ref<Share> share = Share::Import(ReadKey(key), ShareKind::kNotify);
  Notify& notify = CreateNotify(device, 0);
  notify.shared = Make<IpcNotify>(share);
  return notify;
}

uint64_t ShareIdOf(const Notify& notify) {
  if (!notify.shared) RefuseParam("%s is not shared. Call aclrtNotifyGetExportKey first.", Describe(notify));
  return static_cast<IpcNotify&>(*notify.shared).share->id();
}

}  // namespace ascend_fake::sim
