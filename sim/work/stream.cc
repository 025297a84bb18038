#include "sim/work/stream.h"

#include <algorithm>
#include <cstring>

#include "sim/checks/findings.h"
#include "sim/work/callbacks.h"
#include "sim/work/failures.h"
#include "sim/work/scheduler.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr int32_t kFirstAicpuStreamId = 2048;
constexpr int32_t kForbiddenDefaultStreamId = 0x7FFFFFFF;

int32_t IdOffset(const Stream& stream) { return stream.HasFlag(RT_STREAM_AICPU) ? kFirstAicpuStreamId : 0; }

bool WillNeverFinish(const Stream& stream) {
  return stream.context->sticky_error != 0 || stream.halted || stream.deadlocked_at == stream.done;
}

void LeaveRole(Stream& stream) {
  if (const Ref<Role> role = stream.role) role->StreamEnding(stream);
  stream.role = {};
}

}  // namespace

Stream& Stream::Adopt() { return CreateStream(CurrentContext(), 0, RT_STREAM_DEFAULT, /*owned_by_caller=*/false); }

void Stream::Abandon() {
  DiscardQueue(*this);
  LeaveRole(*this);
}

Stream& CreateStream(Context& context, int32_t priority, uint32_t rt_flags, bool owned_by_caller) {
  Device& device = context.device;
  if (device.stream_ids.in_use() >= Device::max_streams()) {
    // Old suites leak streams from test to test, and their stub has no limit.
    const auto refuse = Options().max_streams == 0 ? RefuseIfStrict<int32_t, uint32_t> : Refuse<int32_t, uint32_t>;
    refuse(ACL_ERROR_RT_RESOURCE_ALLOC_FAIL, "Device %d has all its %d streams in use, default streams included.",
           device.id, Device::max_streams());
  }
  const auto stream = Make<Stream>(context);
  stream->owned_by_caller = owned_by_caller;
  stream->flags = rt_flags;
  stream->priority = std::clamp(priority, 0, kLowestStreamPriority);
  Register(stream);
  stream->id = stream->HasFlag(RT_STREAM_FORBIDDEN_DEFAULT)
                   ? kForbiddenDefaultStreamId
                   : IdOffset(*stream) + static_cast<int32_t>(device.stream_ids.Take());
  AttachTimeline(*stream);
  context.streams.push_back(stream.get());
  return *stream;
}

Stream& CreateCheckedStream(int32_t priority, uint32_t rt_flags) {
  if ((rt_flags & RT_STREAM_CP_PROCESS_USE) != 0 && rt_flags != RT_STREAM_CP_PROCESS_USE) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "A stream for the device's use only takes no other flag.");
  }
  if ((rt_flags & RT_STREAM_HUGE) != 0 && ThisChip().Is("Ascend310P")) RefuseOnThisChip();
  Stream& stream = CreateStream(CurrentContext(), priority, rt_flags);
  StreamListeners::Notify(stream.handle, ACL_RT_STREAM_STATE_CREATE_POST);
  return stream;
}

void DestroyStream(Stream& stream, bool force) {
  RequireOwnStream(stream);
  if (&stream == stream.context->default_stream) {
    return RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID,
                          "A default stream ends with its context and cannot be destroyed.");
  }
  RequireNotCapturing(stream);
  if (stream.bound())
    RefuseIfStrict(ACL_ERROR_RT_STREAM_MODEL, "%s is bound to a model. Unbind it first.", Describe(stream));
  const Ref<Stream> keep = &stream;
  StreamListeners::Notify(stream.shown, ACL_RT_STREAM_STATE_DESTROY_PRE);
  if (stream.front != nullptr && !force && !WillNeverFinish(stream)) Drain(stream);
  EndStream(stream);
}

void EndStream(Stream& stream) {
  const Ref<Stream> keep = &stream;
  DropTasks(stream);
  if (!stream.alive()) return;
  // Leaving a role may end other streams, and through them this one.
  LeaveRole(stream);
  if (!stream.alive()) return;
  ForgetSubscription(stream);
  DetachTimeline(stream);
  auto& siblings = stream.context->streams;
  siblings.erase(std::find(siblings.rbegin(), siblings.rend(), &stream).base() - 1);
  if (stream.id != kForbiddenDefaultStreamId) stream.context->device.stream_ids.Give(stream.id - IdOffset(stream));
  Unregister(stream);
}

void RequireOwnStream(const Stream& stream) {
  const Context& current = CurrentContext();
  const Context& own = *stream.context;
  if (&current == &own || Lenient()) return;
  RefuseIfStrict(ACL_ERROR_RT_STREAM_CONTEXT,
                 "%s belongs to %s on device %d, but this thread is in %s on device %d. Make the stream's context "
                 "current first.",
                 Capitalised(Describe(stream)), Describe(own), own.device.id, Describe(current), current.device.id);
}

void RequireHealthy(const Context& context) {
  if (context.device.aborting) Refuse(ACL_ERROR_RT_DEVICE_TASK_ABORT, "The device's tasks are being aborted.");
  if (context.sticky_error == 0) return;
  Refuse(context.sticky_error, "%s, so the context takes no more work until it ends or aclrtDeviceTaskAbort is called.",
         context.device.fault != 0 ? "The device has a fault" : "A task failed in stop-on-failure mode");
}

void RequireNotCapturing(const Stream& stream) {
  if (!stream.capturing()) return;
  Refuse(ACL_ERROR_RT_STREAM_CAPTURED, "%s is being captured. End the capture first.", Capitalised(Describe(stream)));
}

Stream& AdmitSlowly(Stream& stream, Kind kind) {
  RequireOwnStream(stream);
  RequireHealthy(*stream.context);
  if (stream.submitted - stream.done >= kQueueDepth && !stream.role) AwaitRoom(stream);
  if (stream.role) return stream.role->Admit(stream, kind);
  if (stream.host_version != host_version) ShareHostKnowledge(stream);
  return stream;
}

journal::Step& SubmitStep(Stream& stream, Kind kind, const Ref<Action>& action, const void* handle,
                          std::initializer_list<uint64_t> words, uint32_t timeout_s) {
  return SubmitAdmittedStep(stream, Admit(stream, kind), kind, action.get(), handle, words, timeout_s);
}

Task& Replay(Stream& stream, const Task& recorded) {
  Task& task = Append<Task>(recorded.kind, recorded.size - sizeof(Task));
  std::memcpy(&task, &recorded, recorded.size);
  task.flags = (recorded.flags & ~journal::kRecorded) | journal::kReplayed;
  task.timeline = stream.timeline;
  task.tick = stream.submitted + 1;
  task.time_ns = stream.time_ns;
  task.next = nullptr;
  stream.clock.Raise({stream.timeline, stream.done});
  Enqueue(stream, task);
  return task;
}

}  // namespace ascend_fake::sim
