#include "sim/queues/queue.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "sim/memory/access.h"
#include "sim/queues/event_groups.h"
#include "sim/queues/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxQueuesPerDevice = 4096;

struct DeviceQueues {
  bool initialised = false;
  uint32_t next_id = 0;  // Ids are not reused, so a stale one is always refused.
  std::map<uint32_t, Ref<Queue>> by_id;
};

struct Queues {
  std::map<int32_t, DeviceQueues> by_device;
};

DeviceQueues& On(int32_t device) { return PerMachine<Queues>().by_device[QueueDevice(device)]; }

Queue* Find(int32_t device, uint32_t id) {
  const auto& queues = PerMachine<Queues>().by_device[device].by_id;
  const auto found = queues.find(id);
  return found != queues.end() ? found->second.get() : nullptr;
}

std::string Label(const Queue& queue) {
  return queue.name.empty() ? absl::StrCat("the queue with id ", queue.id) : "queue " + Quote(queue.name);
}

Queue& AddQueue(int32_t device, uint32_t id, uint32_t depth) {
  DeviceQueues& queues = On(device);
  if (queues.by_id.size() == kMaxQueuesPerDevice) {
    Refuse(ACL_ERROR_RT_OVER_LIMIT, "Device %d has %d queues, which is the limit.", device, kMaxQueuesPerDevice);
  }
  Queue& queue = Create<Queue>();
  queue.device = device;
  queue.id = id;
  queue.depth = depth;
  queues.by_id[id] = &queue;
  return queue;
}

void Announce(const Queue& queue, std::optional<uint32_t> group, rtEventIdType_t event) {
  if (group) PostQueueEvent(queue.device, *group, event, queue.id);
}

void Push(Queue& queue, Mbuf& mbuf) {
  if (queue.items.empty()) Announce(queue, queue.arrival_group, RT_EVENT_QUEUE_EMPTY_TO_NOT_EMPTY);
  Announce(queue, queue.arrival_group, RT_EVENT_QUEUE_ENQUEUE);
  mbuf.queued = true;
  queue.items.emplace_back(&mbuf);
  ++core.progress;
}

Ref<Mbuf> Pop(Queue& queue) {
  if (queue.full()) Announce(queue, queue.room_group, RT_EVENT_QUEUE_FULL_TO_NOT_FULL);
  Ref<Mbuf> mbuf = std::move(queue.items.front());
  queue.items.pop_front();
  mbuf->queued = false;
  ++core.progress;
  return mbuf;
}

// Freeing may run user code, so it waits until the queues are in order.
using Dropped = std::vector<Ref<Mbuf>>;

bool HasRoom(const Queue& queue) { return queue.overwrites || !queue.full(); }

void Deliver(Queue& queue, Mbuf& mbuf, Dropped& dropped) {
  if (queue.full()) dropped.push_back(Pop(queue));
  Push(queue, mbuf);
}

// Moves the oldest message to every destination, if all have room.
bool ForwardOne(Queue& queue, Dropped& dropped) {
  if (queue.items.empty() || queue.destinations.empty()) return false;
  for (const uint32_t id : queue.destinations) {
    if (!HasRoom(*Find(queue.device, id))) return false;
  }
  const Ref<Mbuf> mbuf = Pop(queue);
  for (const uint32_t id : queue.destinations) {
    Deliver(*Find(queue.device, id), id == *queue.destinations.rbegin() ? *mbuf : CopyMbuf(*mbuf), dropped);
  }
  return true;
}

// After a change to a queue: forwards all that has become able to move.
void Settle(Queue& changed, Dropped dropped = {}) {
  if (!changed.sources.empty() || !changed.destinations.empty()) {
    std::set<uint32_t> pending = changed.sources;
    pending.insert(changed.id);
    while (!pending.empty()) {
      Queue& queue = *Find(changed.device, pending.extract(pending.begin()).value());
      if (!ForwardOne(queue, dropped)) continue;
      pending.insert(queue.id);
      pending.insert(queue.sources.begin(), queue.sources.end());
      pending.insert(queue.destinations.begin(), queue.destinations.end());
    }
  }
  for (const Ref<Mbuf>& mbuf : dropped) FreeMbuf(*mbuf);
}

Dropped PopAll(Queue& queue) {
  Dropped all;
  while (!queue.items.empty()) all.push_back(Pop(queue));
  return all;
}

void RequireAlive(const Queue& queue) {
  if (!queue.alive()) RefuseParam("%s was destroyed during this call.", Capitalised(Label(queue)));
}

void AwaitRoomIn(Queue& queue, int32_t timeout_ms) {
  const Ref<Queue> keep = &queue;
  if (!AwaitOtherEnd([&] { return HasRoom(queue) || !queue.alive(); }, [&] { return "room in " + Label(queue); },
                     timeout_ms, Patience::kExpectsProgress)) {
    RefuseFull(Label(queue));
  }
  RequireAlive(queue);
}

void Accept(Queue& queue, Mbuf& mbuf) {
  Dropped dropped;
  Deliver(queue, mbuf, dropped);
  Settle(queue, std::move(dropped));
}

absl::Span<const rtMemQueueBuffInfo> PartsOf(const rtMemQueueBuff_t& message) {
  if (message.buffCount > 0 && message.buffInfo == nullptr) RefuseParam("buffInfo is null.");
  if (message.contextAddr != nullptr && message.contextLen > Mbuf::kPrivateBytes) {
    RefuseParam("The user data has %d bytes, but the limit is %d.", message.contextLen, Mbuf::kPrivateBytes);
  }
  return {message.buffInfo, message.buffCount};
}

// Checks the first `limit` bytes of the parts before any is copied.
std::vector<absl::Span<char>> Reach(absl::Span<const rtMemQueueBuffInfo> parts, uint64_t limit, Mode mode) {
  std::vector<absl::Span<char>> spans;
  for (const rtMemQueueBuffInfo& part : parts) {
    const uint64_t length = std::min<uint64_t>(part.len, limit);
    if (length > 0) spans.emplace_back(HostAccess(part.addr, length, mode), length);
    limit -= length;
  }
  return spans;
}

uint64_t TotalSize(const std::vector<absl::Span<char>>& spans) {
  uint64_t total = 0;
  for (const absl::Span<char> span : spans) total += span.size();
  return total;
}

absl::Span<char> ContextOf(const rtMemQueueBuff_t& message, Mode mode) {
  if (message.contextAddr == nullptr || message.contextLen == 0) return {};
  return {HostAccess(message.contextAddr, message.contextLen, mode), message.contextLen};
}

bool Reaches(const Queue& from, uint32_t target) {
  std::set<uint32_t> seen = {from.id};
  for (std::vector<uint32_t> open = {from.id}; !open.empty();) {
    const Queue& queue = *Find(from.device, open.back());
    open.pop_back();
    for (const uint32_t id : queue.destinations) {
      if (seen.insert(id).second) open.push_back(id);
    }
  }
  return seen.count(target) != 0;
}

std::string MissingEnd(int32_t device, uint32_t source, uint32_t destination) {
  for (const uint32_t id : {source, destination}) {
    if (Find(device, id) == nullptr) return absl::StrFormat("device %d has no queue with id %d", device, id);
  }
  return {};
}

}  // namespace

bool InitialiseQueues(int32_t device) { return !std::exchange(On(device).initialised, true); }

Queue& CreateQueue(int32_t device, const rtMemQueueAttr_t& attributes) {
  DeviceQueues& queues = On(device);
  const bool in_range = attributes.depth >= RT_MQ_DEPTH_MIN && attributes.depth <= kMaxQueueDepth;
  if (!in_range) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The depth is %d, but must be from %d to %d.", attributes.depth,
                   RT_MQ_DEPTH_MIN, kMaxQueueDepth);
  }
  while (queues.by_id.count(queues.next_id) != 0) ++queues.next_id;
  Queue& queue = AddQueue(device, queues.next_id++, in_range ? attributes.depth : kMaxQueueDepth);
  queue.name.assign(attributes.name, strnlen(attributes.name, sizeof(attributes.name)));
  queue.overwrites = attributes.overWriteFlag;
  if (!queue.name.empty()) NameHandle(queue.handle, Intern(queue.name));
  return queue;
}

void DestroyQueue(Queue& queue) {
  const Ref<Queue> keep = &queue;
  const Dropped dropped = PopAll(queue);
  std::vector<Ref<Queue>> sources;
  for (const uint32_t id : queue.destinations) Find(queue.device, id)->sources.erase(queue.id);
  for (const uint32_t id : queue.sources) sources.emplace_back(Find(queue.device, id))->destinations.erase(queue.id);
  queue.sources.clear();
  queue.destinations.clear();
  On(queue.device).by_id.erase(queue.id);
  Unregister(queue);
  for (const Ref<Mbuf>& mbuf : dropped) FreeMbuf(*mbuf);
  for (const Ref<Queue>& source : sources) Settle(*source);
}

void ClearQueue(Queue& queue) { Settle(queue, PopAll(queue)); }

const std::map<uint32_t, Ref<Queue>>& QueuesOf(int32_t device) { return On(device).by_id; }

Queue& QueueAt(int32_t device, uint32_t id) {
  if (Queue* queue = Find(QueueDevice(device), id)) return *queue;
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Device %d has no queue with id %d.", device, id);
  return AddQueue(device, id, kMaxQueueDepth);
}

void Enqueue(Queue& queue, Mbuf& mbuf, int32_t timeout_ms) {
  const Ref<Mbuf> keep = &mbuf;
  RequireCallers(mbuf);
  AwaitRoomIn(queue, timeout_ms);
  if (!mbuf.alive()) RefuseParam("The buffer was freed during this call.");
  RequireCallers(mbuf);
  Accept(queue, mbuf);
}

Mbuf& AwaitFront(Queue& queue, int32_t timeout_ms) {
  const Ref<Queue> keep = &queue;
  if (!AwaitOtherEnd([&] { return !queue.items.empty() || !queue.alive(); },
                     [&] { return "a message in " + Label(queue); }, timeout_ms, Patience::kServes)) {
    RefuseEmpty(Label(queue));
  }
  RequireAlive(queue);
  return *queue.items.front();
}

Mbuf& Dequeue(Queue& queue, int32_t timeout_ms) {
  Mbuf& mbuf = AwaitFront(queue, timeout_ms);
  Pop(queue);
  Settle(queue);
  return mbuf;
}

void CopyIn(Queue& queue, const rtMemQueueBuff_t& message, int32_t timeout_ms) {
  const auto parts = PartsOf(message);
  AwaitRoomIn(queue, timeout_ms);
  const auto spans = Reach(parts, kNever, Mode::kRead);
  const absl::Span<char> context = ContextOf(message, Mode::kRead);
  Mbuf& mbuf = AllocateMbuf(TotalSize(spans));
  mbuf.data_length = mbuf.size;
  char* next = mbuf.data;
  for (const absl::Span<char> span : spans) next = std::copy(span.begin(), span.end(), next);
  std::copy(context.begin(), context.end(), mbuf.private_area.begin());
  Accept(queue, mbuf);
}

uint64_t CopyOut(Queue& queue, const rtMemQueueBuff_t& message, int32_t timeout_ms) {
  const auto parts = PartsOf(message);
  const Mbuf& mbuf = AwaitFront(queue, timeout_ms);
  const uint64_t length = PayloadBytes(mbuf);
  const auto spans = Reach(parts, length, Mode::kWrite);
  if (TotalSize(spans) < length) {
    RefuseParam("The message has %d bytes, but there is room for %d. It stays in the queue.", length, TotalSize(spans));
  }
  const absl::Span<char> context = ContextOf(message, Mode::kWrite);
  const char* next = length > 0 ? HostAccess(mbuf.data, length, Mode::kRead) : nullptr;
  for (const absl::Span<char> span : spans) {
    std::copy_n(next, span.size(), span.begin());
    next += span.size();
  }
  std::copy_n(mbuf.private_area.begin(), context.size(), context.begin());
  Settle(queue, {Pop(queue)});
  return length;
}

void SubscribeToArrivals(Queue& queue, uint32_t group) {
  queue.arrival_group = group;
  if (queue.items.empty()) return;
  Announce(queue, group, RT_EVENT_QUEUE_EMPTY_TO_NOT_EMPTY);
  Announce(queue, group, RT_EVENT_QUEUE_ENQUEUE);
}

std::string BindRoute(int32_t device, uint32_t source, uint32_t destination) {
  if (std::string problem = MissingEnd(device, source, destination); !problem.empty()) return problem;
  Queue& from = *Find(device, source);
  Queue& to = *Find(device, destination);
  if (Reaches(to, source)) return "it would close a loop";
  from.destinations.insert(destination);
  to.sources.insert(source);
  return {};
}

std::string UnbindRoute(int32_t device, uint32_t source, uint32_t destination) {
  if (std::string problem = MissingEnd(device, source, destination); !problem.empty()) return problem;
  Find(device, source)->destinations.erase(destination);
  Find(device, destination)->sources.erase(source);
  return {};
}

void ForwardFrom(int32_t device, uint32_t source) {
  if (Queue* queue = Find(device, source)) Settle(*queue);
}

}  // namespace ascend_fake::sim
