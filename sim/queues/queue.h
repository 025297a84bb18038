// Memory queues of mbufs, and the routes that forward from one to others.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "sim/queues/mbuf.h"

namespace ascend_fake::sim {

inline constexpr uint32_t kMaxQueueDepth = 16385;

class Queue : public Object {
 public:
  static inline ObjectType type{"queue", "rtMemQueueDestroy or acltdtDestroyQueue"};

  bool full() const { return items.size() >= depth; }

  int32_t device = 0;
  uint32_t id = 0;
  std::string name;
  uint32_t depth = 0;
  bool overwrites = false;
  std::deque<Ref<Mbuf>> items;

  // The event groups that hear of an arrival, and of a full queue getting room.
  std::optional<uint32_t> arrival_group;
  std::optional<uint32_t> room_group;

  std::set<uint32_t> sources;  // Routes, by the id of their other end.
  std::set<uint32_t> destinations;
};

// Says whether this was the first time for the device.
bool InitialiseQueues(int32_t device);

Queue& CreateQueue(int32_t device, const rtMemQueueAttr_t& attributes);
void DestroyQueue(Queue& queue);
void ClearQueue(Queue& queue);

// By id.
const std::map<uint32_t, Ref<Queue>>& QueuesOf(int32_t device);

// Refuses an unknown id; a lenient machine makes the queue instead.
Queue& QueueAt(int32_t device, uint32_t id);

// The queue owns the mbuf from here until Dequeue returns it.
void Enqueue(Queue& queue, Mbuf& mbuf, int32_t timeout_ms);
Mbuf& Dequeue(Queue& queue, int32_t timeout_ms);

// The oldest mbuf, which stays in the queue.
Mbuf& AwaitFront(Queue& queue, int32_t timeout_ms);

// The same by copying, from and to the caller's memory. CopyOut returns the length.
void CopyIn(Queue& queue, const rtMemQueueBuff_t& message, int32_t timeout_ms);
uint64_t CopyOut(Queue& queue, const rtMemQueueBuff_t& message, int32_t timeout_ms);

void SubscribeToArrivals(Queue& queue, uint32_t group);

// These return what is wrong, or nothing. They move no message, so that a list of routes takes effect as one: call
// ForwardFrom for each source after the last.
std::string BindRoute(int32_t device, uint32_t source, uint32_t destination);
std::string UnbindRoute(int32_t device, uint32_t source, uint32_t destination);
void ForwardFrom(int32_t device, uint32_t source);

}  // namespace ascend_fake::sim
