// Memory queues, event scheduling and the device's processes.
#include <atomic>
#include <string_view>

#include "sim/dispatch/behaviour.h"
#include "sim/memory/device_task.h"
#include "sim/queues/event_groups.h"
#include "sim/queues/processes.h"
#include "sim/queues/queue.h"
#include "sim/queues/waiting.h"

namespace ascend_fake {
namespace {

// The old stub's switch outlives machines, as a test may set it before it has one.
std::atomic<uint32_t> queue_entity_type = 0;

}  // namespace

namespace internal {
ASCEND_FAKE_EXPORT void SetQueueEntityType(uint32_t type) { queue_entity_type = type; }
}  // namespace internal

namespace sim {
namespace {

enum QueueStatus : int32_t { kPartlyFull, kEmpty, kFull };

template <typename T>
void Answer(const T& value, char* buffer, uint32_t& length) {
  if (length < sizeof(T)) RefuseParam("outLen is %d, but the answer has %d bytes.", length, sizeof(T));
  StoreTo(buffer, value);
  length = sizeof(T);
}

HostBinding BindingOf(const rtBindHostpidInfo& info) { return {info.hostPid, info.chipId, info.vfId, info.cpType}; }

}  // namespace

SIMULATE(rtMemQueueInit, [](int32_t device) {
  if (!InitialiseQueues(device))
    RefuseIfStrict(ACL_ERROR_RT_REPEATED_INIT, "Device %d's queues are initialised already.", device);
});
SIMULATE(rtMemQueueInitQS, StartQueueScheduler);
SIMULATE(rtMemQueueInitFlowGw, [](int32_t device, Address /*info*/) { StartQueueScheduler(device); });
SIMULATE(rtMemQueueCreate, [](int32_t device, const rtMemQueueAttr_t& attributes, uint32_t& id) {
  id = CreateQueue(device, attributes).id;
});
SIMULATE(rtMemQueueDestroy, [](int32_t device, uint32_t id) { DestroyQueue(QueueAt(device, id)); });
SIMULATE(rtMemQueueReset, [](int32_t device, uint32_t id) { ClearQueue(QueueAt(device, id)); });
ACCEPT(rtMemQueueSet, [](int32_t device, uint32_t command, Address /*input*/) {
  QueueDevice(device);
  if (command >= RT_MQ_QUEUE_SET_CMD_MAX) RefuseParam("cmd is %d, but must be 0 or 1.", command);
});

SIMULATE(rtMemQueueEnQueue, [](int32_t device, uint32_t id, Mbuf& mbuf) { Enqueue(QueueAt(device, id), mbuf, 0); });
SIMULATE(rtMemQueueDeQueue,
         [](int32_t device, uint32_t id, void*& mbuf) { mbuf = Dequeue(QueueAt(device, id), 0).shown; });
SIMULATE(rtMemQueuePeek, [](int32_t device, uint32_t id, size_t& length, int32_t timeout_ms) {
  length = PayloadBytes(AwaitFront(QueueAt(device, id), timeout_ms));
});
SIMULATE(rtMemQueueEnQueueBuff, [](int32_t device, uint32_t id, const rtMemQueueBuff_t& message, int32_t timeout_ms) {
  CopyIn(QueueAt(device, id), message, timeout_ms);
});
SIMULATE(rtMemQueueDeQueueBuff, [](int32_t device, uint32_t id, const rtMemQueueBuff_t& message, int32_t timeout_ms) {
  CopyOut(QueueAt(device, id), message, timeout_ms);
});

SIMULATE(rtMemQueueQueryInfo, [](int32_t device, uint32_t id, rtMemQueueInfo_t& info) {
  const Queue& queue = QueueAt(device, id);
  const QueueStatus status = queue.items.empty() ? kEmpty : queue.full() ? kFull : kPartlyFull;
  info = {static_cast<int32_t>(id), static_cast<int32_t>(queue.items.size()), queue.depth, status};
});
SIMULATE(rtMemQueueQuery, [](int32_t device, uint32_t command, Address input, uint32_t input_length, Address output,
                             uint32_t& output_length) {
  if (command != RT_MQ_QUERY_QUE_ATTR_OF_CUR_PROC && command != RT_MQ_QUERY_QUES_ATTR_ENTITY_TYPE) {
    return RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "cmd is %d, which the runtime does not answer.", command);
  }
  if (input_length < sizeof(uint32_t)) RefuseParam("inLen is %d, but a queue's id has 4 bytes.", input_length);
  QueueAt(device, LoadFrom<uint32_t>(input));
  if (command == RT_MQ_QUERY_QUES_ATTR_ENTITY_TYPE) return Answer(queue_entity_type.load(), output, output_length);
  // This process made the queue, so it has every right.
  Answer(rtMemQueueShareAttr_t{1, 1, 1, 0}, output, output_length);
});
SIMULATE(rtMemQueueGetQidByName, [](int32_t device, std::string_view name, uint32_t& found) {
  for (const auto& [id, queue] : QueuesOf(device)) {
    if (name.empty() || queue->name != name) continue;
    found = id;
    return;
  }
  RefuseParam("Device %d has no queue named %s.", device, Quote(name));
});
ACCEPT(rtMemQueueGrant, [](int32_t device, uint32_t id, int32_t pid, Address /*rights*/) {
  QueueAt(device, id);
  if (pid <= 0) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "pid is %d, but must be positive.", pid);
});
ACCEPT(rtMemQueueAttach, [](int32_t device, uint32_t id) { QueueAt(device, id); });

SIMULATE(rtQueueSubscribe,
         [](int32_t device, uint32_t id, uint32_t group) { SubscribeToArrivals(QueueAt(device, id), group); });
SIMULATE(rtQueueSubF2NFEvent,
         [](int32_t device, uint32_t id, uint32_t group) { QueueAt(device, id).room_group = group; });

SIMULATE(rtEschedAttachDevice, AttachScheduler);
SIMULATE(rtEschedDettachDevice, DetachScheduler);
SIMULATE(rtEschedCreateGrp, [](int32_t device, uint32_t group, uint32_t type) {
  if (type < RT_GRP_TYPE_BIND_DP_CPU || type > RT_GRP_TYPE_BIND_DP_CPU_EXCLUSIVE) {
    RefuseParam("type is %d, but must be from 1 to 3.", type);
  }
  CreateEventGroup(device, group);
});
SIMULATE(rtEschedSubscribeEvent, SubscribeThread);
SIMULATE(rtEschedSubmitEvent, SubmitEvent);
SIMULATE(rtEschedWaitEvent, WaitForEvent);
SIMULATE(rtEschedSubmitEventSync, [](int32_t device, const rtEschedEventSummary_t& event, rtEschedEventReply_t& reply) {
  if (event.eventId != RT_MQ_SCHED_EVENT_QS_MSG && event.eventId != RT_MQ_SCHED_EVENT_DRV_CUSTOM_MSG) {
    return RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "eventId is %d, but must be %d or %d.", event.eventId,
                          RT_MQ_SCHED_EVENT_QS_MSG, RT_MQ_SCHED_EVENT_DRV_CUSTOM_MSG);
  }
  SubmitRequest(device, event, reply);
});
SIMULATE(rtEschedAckEvent, [](int32_t device, uint32_t event, uint32_t subevent, Address answer, uint32_t length) {
  AnswerRequest(device, event, subevent, {static_cast<const char*>(answer.pointer), length});
});

SIMULATE(rtBindHostPid, [](rtBindHostpidInfo info) { BindToHost(BindingOf(info)); });
SIMULATE(rtUnbindHostPid, [](rtBindHostpidInfo info) { UnbindFromHost(BindingOf(info)); });
SIMULATE(rtQueryDevPid, [](const rtBindHostpidInfo_t& info, int32_t& pid) {
  pid = DevicePid({info.hostPid, info.chipId, info.vfid, info.cpType});
});
SIMULATE(rtQueryProcessHostPid, [](int32_t pid, uint32_t* device, uint32_t* vf_id, uint32_t* host_pid, uint32_t* type) {
  const HostBinding binding = HostOf(pid);
  if (device != nullptr) *device = binding.device;
  if (vf_id != nullptr) *vf_id = binding.vf_id;
  if (host_pid != nullptr) *host_pid = binding.host_pid;
  if (type != nullptr) *type = binding.process_type;
});

}  // namespace sim
}  // namespace ascend_fake
