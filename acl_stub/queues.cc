// Shared buffers, TDT queues and their routes.
#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "sim/dispatch/behaviour.h"
#include "sim/queues/processes.h"
#include "sim/queues/queue.h"
#include "sim/queues/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kUserDataBytes = 96;
constexpr uint32_t kDefaultDepth = 8;

// The struct is public, so callers get real memory rather than a handle.
struct QueueAttributes {
  absl::flat_hash_map<const void*, std::unique_ptr<rtMemQueueAttr_t>> made;
};

enum RouteStatus : int32_t { kUnbound, kBound };

struct RouteEnds {
  uint32_t source = 0;
  uint32_t destination = 0;
  int32_t status = kUnbound;
};

struct Route : Object {
  static inline ObjectType type{"queue route", "acltdtDestroyQueueRoute"};
  RouteEnds ends;
};

struct RouteList : Object {
  static inline ObjectType type{"route list", "acltdtDestroyQueueRouteList"};
  std::vector<RouteEnds> routes;
};

struct RouteQuery : Object {
  static inline ObjectType type{"route query", "acltdtDestroyQueueRouteQueryInfo"};
  std::optional<uint32_t> mode;
  std::optional<uint32_t> source;
  std::optional<uint32_t> destination;
};

rtMemQueueAttr_t DefaultAttributes() {
  rtMemQueueAttr_t attributes = {};
  attributes.depth = kDefaultDepth;
  attributes.workMode = RT_MQ_MODE_DEFAULT;
  return attributes;
}

Queue& CurrentQueue(uint32_t id) { return QueueAt(CurrentDeviceId(), id); }

char* UserData(Mbuf& mbuf, size_t size, size_t offset) {
  if (size > kUserDataBytes || offset > kUserDataBytes - size) {
    Refuse(ACL_ERROR_INVALID_PARAM, "%d bytes at offset %d are not within the %d of user data.", size, offset,
           kUserDataBytes);
  }
  return mbuf.private_area.data() + offset;
}

template <typename T>
T ReadValue(const void* from, size_t length) {
  if (length > sizeof(T)) Refuse(ACL_ERROR_INVALID_PARAM, "len is %d, but the value has %d bytes.", length, sizeof(T));
  T value = {};
  std::memcpy(&value, from, length);
  return value;
}

// Returns the value's size.
template <typename T>
size_t WriteValue(T value, void* to, size_t length) {
  if (length < sizeof(T)) Refuse(ACL_ERROR_INVALID_PARAM, "len is %d, but the value has %d bytes.", length, sizeof(T));
  std::memcpy(to, &value, sizeof(T));
  return sizeof(T);
}

[[noreturn]] void RefuseType(uint32_t type) { Refuse(ACL_ERROR_INVALID_PARAM, "type is %d, which is unknown.", type); }

void RequireData(size_t size) {
  if (size == 0) Refuse(ACL_ERROR_INVALID_PARAM, "dataSize is 0.");
}

// Tries every route, so that the statuses say which failed.
void ChangeRoutes(RouteList& list, RouteStatus wanted) {
  const int32_t device = CurrentDeviceId();
  std::string failure;
  for (RouteEnds& route : list.routes) {
    const std::string problem = (wanted == kBound ? BindRoute : UnbindRoute)(device, route.source, route.destination);
    route.status = problem.empty() ? wanted : kUnbound;
    if (!problem.empty() && failure.empty()) {
      failure = absl::StrFormat("The route from %d to %d fails: %s.", route.source, route.destination, problem);
    }
  }
  for (const RouteEnds& route : std::vector(list.routes)) ForwardFrom(device, route.source);
  if (!failure.empty()) ThrowRefusal(ACL_ERROR_FAILURE, failure);
}

uint32_t Setting(const std::optional<uint32_t>& value, const char* name) {
  if (!value) Refuse(ACL_ERROR_INVALID_PARAM, "The query has no %s. Call acltdtSetQueueRouteQueryInfo.", name);
  return *value;
}

void QueryRoutes(RouteQuery& query, RouteList& list) {
  list.routes.clear();
  const uint32_t mode = Setting(query.mode, "mode");
  if (mode == ACL_TDT_QUEUE_ROUTE_QUERY_ABNORMAL) return;
  if (mode > ACL_TDT_QUEUE_ROUTE_QUERY_SRC_AND_DST) Refuse(ACL_ERROR_INVALID_PARAM, "The mode, %d, is unknown.", mode);
  const bool by_source = mode != ACL_TDT_QUEUE_ROUTE_QUERY_DST;
  const bool by_destination = mode != ACL_TDT_QUEUE_ROUTE_QUERY_SRC;
  const uint32_t wanted_source = by_source ? Setting(query.source, "source") : 0;
  const uint32_t wanted_destination = by_destination ? Setting(query.destination, "destination") : 0;
  for (const auto& [source, queue] : QueuesOf(CurrentDeviceId())) {
    if (by_source && source != wanted_source) continue;
    for (const uint32_t destination : queue->destinations) {
      if (!by_destination || destination == wanted_destination) list.routes.push_back({source, destination, kBound});
    }
  }
}

void RequireDeviceSide() {
  RefuseIfStrict(ACL_ERROR_FEATURE_UNSUPPORTED,
                 "Only a program that runs on the device may call this. On a host, use acltdtEnqueueData, "
                 "acltdtDequeueData and aclrtAllocBuf.");
}

template <typename... Args>
struct DeviceSide {
  aclError operator()(Args... args) const {
    RequireDeviceSide();
    return twin(args...);
  }
  const Behaviour<aclError(Args...)>& twin;
};

// The twin's behaviour, for programs on the device only.
template <typename... Args>
DeviceSide<Args...> OnDeviceOnly(const Behaviour<aclError(Args...)>& twin) {
  return {twin};
}

}  // namespace

SAME_AS(aclrtAllocBuf, rtMbufAlloc);
SAME_AS(aclrtFreeBuf, rtMbufFree);
SAME_AS(aclrtSetBufDataLen, rtMbufSetDataLen);
SAME_AS(aclrtGetBufDataLen, rtMbufGetDataLen);
SAME_AS(aclrtCopyBufRef, rtMbufCopyBufRef);
SAME_AS(aclrtAppendBufChain, rtMbufChainAppend);
SAME_AS(aclrtGetBufChainNum, rtMbufChainGetMbufNum);
SAME_AS(aclrtGetBufFromChain, rtMbufChainGetMbuf);
SIMULATE(aclrtGetBufData, [](Mbuf& mbuf, void*& data, size_t& size) {
  data = mbuf.data;
  size = mbuf.size;
});
SIMULATE(aclrtGetBufUserData, [](Mbuf& mbuf, Address data, size_t size, size_t offset) {
  std::memmove(data.pointer, UserData(mbuf, size, offset), size);
});
SIMULATE(aclrtSetBufUserData, [](Mbuf& mbuf, Address data, size_t size, size_t offset) {
  std::memmove(UserData(mbuf, size, offset), data.pointer, size);
});

SIMULATE(acltdtAllocBuf, [](size_t size, uint32_t type, void*& mbuf) {
  if (type > ACL_TDT_DVPP_MEM) RefuseType(type);
  RequireDeviceSide();
  return face::rtMbufAlloc(&mbuf, size);
});
SIMULATE(acltdtFreeBuf, OnDeviceOnly(face::aclrtFreeBuf));
SIMULATE(acltdtGetBufData, OnDeviceOnly(face::aclrtGetBufData));
SIMULATE(acltdtSetBufDataLen, OnDeviceOnly(face::aclrtSetBufDataLen));
SIMULATE(acltdtGetBufDataLen, OnDeviceOnly(face::aclrtGetBufDataLen));
SIMULATE(acltdtGetBufUserData, OnDeviceOnly(face::aclrtGetBufUserData));
SIMULATE(acltdtSetBufUserData, OnDeviceOnly(face::aclrtSetBufUserData));
SIMULATE(acltdtCopyBufRef, OnDeviceOnly(face::aclrtCopyBufRef));
SIMULATE(acltdtAppendBufChain, OnDeviceOnly(face::aclrtAppendBufChain));
SIMULATE(acltdtGetBufChainNum, OnDeviceOnly(face::aclrtGetBufChainNum));
SIMULATE(acltdtGetBufFromChain, OnDeviceOnly(face::aclrtGetBufFromChain));
SIMULATE(acltdtEnqueue, [](uint32_t id, const void* mbuf, int32_t timeout_ms) {
  RequireDeviceSide();
  Queue& queue = CurrentQueue(id);
  Enqueue(queue, Resolve<Mbuf>(NotNull(mbuf, "buf")), timeout_ms);
});
SIMULATE(acltdtDequeue, [](uint32_t id, void** mbuf, int32_t timeout_ms) {
  RequireDeviceSide();
  NotNull(mbuf, "buf");
  *mbuf = Dequeue(CurrentQueue(id), timeout_ms).shown;
});
ACCEPT(acltdtGrantQueue, [](uint32_t id) {
  RequireDeviceSide();
  CurrentQueue(id);
});
SIMULATE(acltdtAttachQueue, [](uint32_t id, int32_t /*timeout_ms*/, uint32_t* rights) {
  RequireDeviceSide();
  CurrentQueue(id);
  *NotNull(rights, "permission") =
      ACL_TDT_QUEUE_PERMISSION_MANAGE | ACL_TDT_QUEUE_PERMISSION_DEQUEUE | ACL_TDT_QUEUE_PERMISSION_ENQUEUE;
});

SIMULATE(acltdtCreateQueueAttr, [] {
  auto attributes = std::make_unique<rtMemQueueAttr_t>(DefaultAttributes());
  rtMemQueueAttr_t* address = attributes.get();
  PerMachine<QueueAttributes>().made[address] = std::move(attributes);
  return address;
});
SIMULATE(acltdtDestroyQueueAttr, [](Address attributes) {
  if (PerMachine<QueueAttributes>().made.erase(attributes.pointer) == 0) {
    Refuse(ACL_ERROR_INVALID_PARAM, "attr is not from acltdtCreateQueueAttr, or was destroyed.");
  }
});
SIMULATE(acltdtSetQueueAttr, [](rtMemQueueAttr_t& attributes, uint32_t type, size_t length, Address value) {
  if (type == ACL_TDT_QUEUE_DEPTH_UINT32) {
    attributes.depth = ReadValue<uint32_t>(value, length);
    return;
  }
  if (type != ACL_TDT_QUEUE_NAME_PTR) RefuseType(type);
  if (length != sizeof(char*)) Refuse(ACL_ERROR_INVALID_PARAM, "len is %d, but must be the size of a pointer.", length);
  const std::string name = NotNull(ReadValue<const char*>(value, length), "The name");
  if (name.size() >= sizeof(attributes.name)) {
    Refuse(ACL_ERROR_INVALID_PARAM, "The name has %d bytes, but the limit is %d.", name.size(),
           sizeof(attributes.name) - 1);
  }
  CopyText(name, attributes.name, sizeof(attributes.name));
});
SIMULATE(acltdtGetQueueAttr,
         [](const rtMemQueueAttr_t& attributes, uint32_t type, size_t length, size_t& written, Address value) {
           if (type > ACL_TDT_QUEUE_DEPTH_UINT32) RefuseType(type);
           written = type == ACL_TDT_QUEUE_NAME_PTR ? WriteValue(attributes.name, value, length)
                                                    : WriteValue(attributes.depth, value, length);
         });

SIMULATE(acltdtCreateQueue, [](const rtMemQueueAttr_t* attributes, uint32_t& id) {
  const int32_t device = CurrentDeviceId();
  InitialiseQueues(device);
  id = CreateQueue(device, attributes != nullptr ? *attributes : DefaultAttributes()).id;
});
SIMULATE(acltdtDestroyQueue, [](uint32_t id) {
  Queue& queue = CurrentQueue(id);
  if (const size_t routes = queue.sources.size() + queue.destinations.size(); routes > 0) {
    Refuse(ACL_ERROR_FAILURE, "The queue is an end of %d routes. Unbind them first.", routes);
  }
  DestroyQueue(queue);
});
SIMULATE(acltdtEnqueueData,
         [](uint32_t id, Address data, size_t size, void* user_data, size_t user_size, int32_t timeout_ms) {
           RequireData(size);
           rtMemQueueBuffInfo part = {data, size};
           CopyIn(CurrentQueue(id), {user_data, user_size, &part, 1}, timeout_ms);
         });
SIMULATE(acltdtDequeueData, [](uint32_t id, Address data, size_t size, size_t& length, void* user_data,
                               size_t user_size, int32_t timeout_ms) {
  RequireData(size);
  Queue& queue = CurrentQueue(id);
  // Set first, so that a caller whose buffer is too small learns the size.
  length = PayloadBytes(AwaitFront(queue, timeout_ms));
  rtMemQueueBuffInfo part = {data, size};
  CopyOut(queue, {user_data, user_size, &part, 1}, 0);
});

SIMULATE(acltdtCreateQueueRoute, [](uint32_t source, uint32_t destination) {
  Route& route = Create<Route>();
  route.ends = {source, destination};
  return route.handle;
});
SIMULATE(acltdtDestroyQueueRoute, [](Route& route) { Unregister(route); });
SIMULATE(acltdtGetQueueRouteParam, [](Route& route, uint32_t type, size_t length, size_t& written, Address value) {
  const uint32_t values[] = {route.ends.source, route.ends.destination, static_cast<uint32_t>(route.ends.status)};
  if (type >= std::size(values)) RefuseType(type);
  written = WriteValue(values[type], value, length);
});
SIMULATE(acltdtCreateQueueRouteList, [] { return Create<RouteList>().handle; });
SIMULATE(acltdtDestroyQueueRouteList, [](RouteList& list) { Unregister(list); });
SIMULATE(acltdtAddQueueRoute, [](RouteList& list, Route& route) { list.routes.push_back(route.ends); });
SIMULATE(acltdtGetQueueRouteNum, [](RouteList& list) { return list.routes.size(); });
SIMULATE(acltdtGetQueueRoute, [](RouteList& list, size_t index, Route& route) {
  if (index >= list.routes.size()) {
    Refuse(ACL_ERROR_INVALID_PARAM, "index is %d, but the list has %d routes.", index, list.routes.size());
  }
  route.ends = list.routes[index];
});
SIMULATE(acltdtCreateQueueRouteQueryInfo, [] { return Create<RouteQuery>().handle; });
SIMULATE(acltdtDestroyQueueRouteQueryInfo, [](RouteQuery& query) { Unregister(query); });
SIMULATE(acltdtSetQueueRouteQueryInfo, [](RouteQuery& query, uint32_t type, size_t length, Address value) {
  std::optional<uint32_t>* const settings[] = {&query.mode, &query.source, &query.destination};
  if (type >= std::size(settings)) RefuseType(type);
  *settings[type] = ReadValue<uint32_t>(value, length);
});
SIMULATE(acltdtBindQueueRoutes, [](RouteList& list) {
  StartQueueScheduler(CurrentDeviceId());
  ChangeRoutes(list, kBound);
});
SIMULATE(acltdtUnbindQueueRoutes, [](RouteList& list) { ChangeRoutes(list, kUnbound); });
SIMULATE(acltdtQueryQueueRoutes, QueryRoutes);

}  // namespace ascend_fake::sim
