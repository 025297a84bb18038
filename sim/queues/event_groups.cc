#include "sim/queues/event_groups.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "sim/queues/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxMessageBytes = 128;
constexpr size_t kMaxPendingEvents = 16384;
constexpr uint32_t kEventIds = 64;

struct ScheduledEvent {
  uint32_t id;
  uint32_t subevent;
  std::string message;
};

struct Group : Counted {
  std::map<uint32_t, uint64_t> events_by_thread;
  std::deque<ScheduledEvent> pending;
  bool ended = false;
};

struct Request : Counted {
  uint32_t id = 0;
  uint32_t subevent = 0;
  std::optional<std::string> answer;
};

struct DeviceScheduler {
  bool attached = false;
  std::map<uint32_t, Ref<Group>> groups;
  std::vector<Ref<Request>> requests;
};

struct Schedulers {
  std::map<int32_t, DeviceScheduler> by_device;
};

DeviceScheduler& On(int32_t device) { return PerMachine<Schedulers>().by_device[QueueDevice(device)]; }

Group* Find(int32_t device, uint32_t id) {
  const auto& groups = On(device).groups;
  const auto found = groups.find(id);
  return found != groups.end() ? found->second.get() : nullptr;
}

Group& GroupAt(int32_t device, uint32_t id) {
  if (Group* group = Find(device, id)) return *group;
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Device %d has no event group %d. Call rtEschedCreateGrp.", device, id);
  return *(On(device).groups[id] = Make<Group>());
}

bool Includes(uint64_t events, uint32_t id) { return id < kEventIds && (events >> id & 1) != 0; }

bool AnyThreadTakes(const Group& group, uint32_t id) {
  return std::any_of(group.events_by_thread.begin(), group.events_by_thread.end(),
                     [&](const auto& thread) { return Includes(thread.second, id); });
}

void CopyMessage(const std::string& message, char* buffer, uint32_t capacity, uint32_t& length) {
  if (buffer == nullptr || capacity == 0) return;
  if (message.size() > capacity)
    RefuseParam("The message has %d bytes, but the buffer has %d.", message.size(), capacity);
  length = static_cast<uint32_t>(message.copy(buffer, capacity));
}

}  // namespace

void AttachScheduler(int32_t device) { On(device).attached = true; }

void DetachScheduler(int32_t device) {
  DeviceScheduler& scheduler = On(device);
  for (const auto& [id, group] : scheduler.groups) group->ended = true;
  scheduler.groups.clear();
  scheduler.attached = false;
}

void CreateEventGroup(int32_t device, uint32_t group) {
  DeviceScheduler& scheduler = On(device);
  if (!scheduler.attached) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Call rtEschedAttachDevice(%d) first.", device);
  if (!scheduler.groups.emplace(group, Make<Group>()).second) {
    RefuseIfStrict(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "Device %d has an event group %d already.", device, group);
  }
}

void SubscribeThread(int32_t device, uint32_t group, uint32_t thread, uint64_t events) {
  GroupAt(device, group).events_by_thread[thread] = events;
}

void SubmitEvent(int32_t device, const rtEschedEventSummary_t& event) {
  const auto id = static_cast<uint32_t>(event.eventId);
  if (id >= kEventIds) RefuseParam("eventId is %d, but must be from 0 to %d.", event.eventId, kEventIds - 1);
  if (event.msgLen > kMaxMessageBytes)
    RefuseParam("msgLen is %d, but the limit is %d.", event.msgLen, kMaxMessageBytes);
  const std::string message = event.msgLen > 0 ? std::string(NotNull(event.msg, "msg"), event.msgLen) : "";
  Group& group = GroupAt(device, event.grpId);
  if (group.pending.size() >= kMaxPendingEvents) RefuseFull(absl::StrCat("event group ", event.grpId));
  group.pending.push_back({id, event.subeventId, message});
  ++core.progress;
}

void WaitForEvent(int32_t device, uint32_t group_id, uint32_t thread, int32_t timeout_ms,
                  rtEschedEventSummary_t& event) {
  const Ref<Group> group = &GroupAt(device, group_id);
  if (group->events_by_thread.count(thread) == 0) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Thread %d of the group has not called rtEschedSubscribeEvent.", thread);
    group->events_by_thread[thread] = UINT64_MAX;
  }
  const auto next = [&] {
    const uint64_t events = group->events_by_thread[thread];
    return std::find_if(group->pending.begin(), group->pending.end(),
                        [&](const ScheduledEvent& pending) { return Includes(events, pending.id); });
  };
  if (!AwaitOtherEnd([&] { return group->ended || next() != group->pending.end(); },
                     [&] { return absl::StrCat("an event in group ", group_id); }, timeout_ms, Patience::kServes)) {
    ThrowRefusal(ACL_ERROR_RT_REPORT_TIMEOUT, "No event came in time.", /*sets_last_error=*/false);
  }
  if (group->ended) RefuseParam("Device %d was detached during this call.", device);
  const auto found = next();
  CopyMessage(found->message, event.msg, event.msgLen, event.msgLen);
  event.pid = getpid();
  event.grpId = group_id;
  event.eventId = static_cast<int32_t>(found->id);
  event.subeventId = found->subevent;
  group->pending.erase(found);
}

void SubmitRequest(int32_t device, const rtEschedEventSummary_t& event, rtEschedEventReply_t& reply) {
  const Ref<Group> group = Find(device, event.grpId);
  if (!group || !AnyThreadTakes(*group, event.eventId)) NotSimulated("an event that no thread subscribes to");
  SubmitEvent(device, event);
  const Ref<Request> request = Make<Request>();
  request->id = event.eventId;
  request->subevent = event.subeventId;
  auto& requests = On(device).requests;
  requests.push_back(request);
  const absl::Cleanup withdraw = [&] {
    requests.erase(
        std::find_if(requests.begin(), requests.end(), [&](auto& one) { return one.get() == request.get(); }));
  };
  Await([&] { return request->answer || group->ended; }, [] { return std::string("rtEschedAckEvent"); });
  if (!request->answer) RefuseParam("Device %d was detached during this call.", device);
  reply.replyLen = 0;
  CopyMessage(*request->answer, reply.buf, reply.bufLen, reply.replyLen);
}

void AnswerRequest(int32_t device, uint32_t event, uint32_t subevent, std::string_view answer) {
  if (answer.size() > kMaxMessageBytes) RefuseParam("len is %d, but the limit is %d.", answer.size(), kMaxMessageBytes);
  for (const Ref<Request>& request : On(device).requests) {
    if (request->answer || request->id != event || request->subevent != subevent) continue;
    request->answer = answer;
    ++core.progress;
    return;
  }
}

void PostQueueEvent(int32_t device, uint32_t group_id, rtEventIdType_t event, uint32_t queue) {
  Group* group = Find(device, group_id);
  if (group == nullptr) return;
  const auto id = static_cast<uint32_t>(event);
  const auto same = [&](const ScheduledEvent& pending) { return pending.id == id && pending.subevent == queue; };
  if (std::none_of(group->pending.begin(), group->pending.end(), same)) group->pending.push_back({id, queue, {}});
}

}  // namespace ascend_fake::sim
