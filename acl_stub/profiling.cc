// The profiler's configurations, markers and subscriptions.
#include <cstring>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "sim/devices/device.h"
#include "sim/dispatch/behaviour.h"
#include "sim/profiling/profiler.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxPathBytes = 4095;
constexpr size_t kMaxSettingBytes = 256;
constexpr size_t kMaxStampMessageBytes = 127;
constexpr size_t kMaxMarkMessageBytes = 155;
constexpr size_t kOperatorRecordBytes = 72;
constexpr uint64_t kNoModel = UINT32_MAX;
constexpr uint16_t kMarkTag = 11;

struct Configuration : Object {
  static inline ObjectType type{"profiler configuration", "aclprofDestroyConfig"};
  uint64_t switches = 0;
};

struct Subscription : Object {
  static inline ObjectType type{"subscription configuration", "aclprofDestroySubscribeConfig"};
  int* fd = nullptr;
  bool collects = false;
};

struct Step : Object {
  static inline ObjectType type{"step", "aclprofDestroyStepInfo"};
  uint64_t index = 0;
  bool stamped[2] = {};  // By aclprofStepTag.
};

// Stamps come from a pool of the profiler's, so one that is left is no leak.
struct Stamp : Object {
  static inline ObjectType type{"stamp"};
};

struct Markers {
  uint64_t steps = 0;
  uint64_t marks = 0;
  uint64_t pushed = 0;
  bool tensor_range = false;
  uint32_t ranges = 0;
  std::set<uint32_t> open_ranges;
  absl::flat_hash_map<std::string, uint64_t> ids;
};

void CheckText(std::string_view text, size_t length, size_t least, size_t most, int32_t code) {
  if (length != text.size()) Refuse(code, "The length is given as %d, but the text has %d bytes.", length, text.size());
  if (length < least || length > most)
    Refuse(code, "The text has %d bytes, but must have from %d to %d.", length, least, most);
}

void CheckDevices(const uint32_t* devices, uint32_t count) {
  const auto available = static_cast<uint32_t>(DeviceCount());
  if (count > available)
    Refuse(ACL_ERROR_INVALID_PARAM, "deviceNums is %d, but there are %d devices.", count, available);
  std::set<uint32_t> seen;
  for (uint32_t i = 0; i < count; ++i) {
    const int32_t id = DeviceAt(NotNull(devices, "deviceIdList")[i]).id;
    if (!seen.insert(id).second) Refuse(ACL_ERROR_INVALID_PARAM, "Device %d is listed twice.", id);
  }
}

std::optional<uint64_t> SwitchesOf(const void* configuration) {
  if (configuration == nullptr) return std::nullopt;
  return Resolve<Configuration>(configuration).switches;
}

void RequireStamp(const void* stamp) {
  RequireMarkers();
  if (stamp == nullptr) return RefuseIfStrict(kMarkerFailure, "stamp is null.");
  Resolve<Stamp>(stamp, kMarkerFailure);
}

Refusal NotARecord() {
  return {ACL_ERROR_INVALID_PARAM, "opInfo is not an operator's record: the simulated profiler writes none.", true};
}

void RefuseRecord() { throw NotARecord(); }

}  // namespace

SAME_AS(aclrtProfTrace, rtsProfTrace);

ACCEPT(aclprofInit, [](std::string_view path, size_t length) {
  CheckText(path, length, 1, kMaxPathBytes, ACL_ERROR_INVALID_PARAM);
  InitialiseProfiler();
});
ACCEPT(aclprofFinalize, FinaliseProfiler);
ACCEPT(aclprofStart, [](const void* configuration) { StartProfiling(SwitchesOf(configuration)); });
ACCEPT(aclprofStop, [](const void* configuration) { StopProfiling(SwitchesOf(configuration)); });
ACCEPT(aclprofCreateConfig,
       [](const uint32_t* devices, uint32_t count, uint32_t /*metrics*/, const void* events, uint64_t switches) {
         if (events != nullptr) Refuse(ACL_ERROR_INVALID_PARAM, "aicoreEvents must be null.");
         if (count == 0 && (switches & ACL_PROF_MSPROFTX) == 0) {
           Refuse(ACL_ERROR_INVALID_PARAM, "deviceNums is 0, which only ACL_PROF_MSPROFTX allows.");
         }
         CheckDevices(devices, count);
         Configuration& configuration = Create<Configuration>();
         configuration.switches = switches;
         return configuration.handle;
       });
ACCEPT(aclprofDestroyConfig, [](Configuration& configuration) { Unregister(configuration); });
ACCEPT(aclprofSetConfig, [](uint32_t type, std::string_view value, size_t length) {
  if (type <= ACL_PROF_ARGS_MIN || type >= ACL_PROF_ARGS_MAX) {
    Refuse(ACL_ERROR_INVALID_PARAM, "configType is %d, but must be from 1 to %d.", type, ACL_PROF_ARGS_MAX - 1);
  }
  CheckText(value, length, 0, kMaxSettingBytes, ACL_ERROR_INVALID_PARAM);
});

ACCEPT(aclprofCreateStepInfo, [] {
  Step& step = Create<Step>();
  step.index = ++PerMachine<Markers>().steps;
  return step.handle;
});
ACCEPT(aclprofDestroyStepInfo, [](Step& step) { Unregister(step); });
SIMULATE(aclprofGetStepTimestamp, [](Step& step, uint32_t tag, void* stream) {
  if (tag > ACL_STEP_END) Refuse(ACL_ERROR_INVALID_PARAM, "tag is %d, but must be 0 or 1.", tag);
  if (std::exchange(step.stamped[tag], true)) {
    Refuse(ACL_ERROR_INVALID_PARAM, "This step has its %s already.", tag == ACL_STEP_START ? "start" : "end");
  }
  return face::rtProfilerTraceEx(step.index, kNoModel, static_cast<uint16_t>(tag), stream);
});

ACCEPT(aclprofCreateStamp, [] {
  RequireMarkers();
  return Create<Stamp>().handle;
});
ACCEPT(aclprofDestroyStamp, [](Stamp& stamp) { Unregister(stamp); });
ACCEPT(aclprofSetStampTraceMessage, [](const void* stamp, const char* message, uint32_t length) {
  RequireStamp(stamp);
  if (message == nullptr) Refuse(kMarkerFailure, "msg is null.");
  if (length > kMaxStampMessageBytes)
    Refuse(kMarkerFailure, "msgLen is %d, but the limit is %d.", length, kMaxStampMessageBytes);
});
ACCEPT(aclprofMark, RequireStamp);
SIMULATE(aclprofMarkEx, [](const char* message, size_t length, void* stream) {
  RequireMarkers();
  if (message == nullptr || stream == nullptr)
    Refuse(kMarkerFailure, "%s is null.", message == nullptr ? "msg" : "stream");
  CheckText(message, length, 1, kMaxMarkMessageBytes, kMarkerFailure);
  return face::rtProfilerTraceEx(++PerMachine<Markers>().marks, kNoModel, kMarkTag, stream);
});
ACCEPT(aclprofPush, [](const void* stamp) {
  RequireStamp(stamp);
  ++PerMachine<Markers>().pushed;
});
ACCEPT(aclprofPop, [] {
  RequireMarkers();
  uint64_t& pushed = PerMachine<Markers>().pushed;
  if (pushed == 0) return RefuseIfStrict(kMarkerFailure, "No aclprofPush matches this call.");
  --pushed;
});
ACCEPT(aclprofRangeStart, [](const void* stamp, uint32_t* range) {
  RequireStamp(stamp);
  if (range == nullptr) Refuse(kMarkerFailure, "rangeId is null.");
  Markers& markers = PerMachine<Markers>();
  *range = markers.ranges++;
  markers.open_ranges.insert(*range);
});
ACCEPT(aclprofRangeStop, [](uint32_t range) {
  RequireMarkers();
  if (PerMachine<Markers>().open_ranges.erase(range) == 0)
    RefuseIfStrict(kMarkerFailure, "Range %d is not open.", range);
});
ACCEPT(aclprofRangePushEx, [](const aclprofEventAttributes& attributes) {
  if (attributes.messageType != ACL_PROF_MESSAGE_TYPE_TENSOR_INFO) {
    Refuse(kMarkerFailure, "messageType is %d, but must be 0.", attributes.messageType);
  }
  PerMachine<Markers>().tensor_range = true;
});
ACCEPT(aclprofRangePop, [] {
  if (!PerMachine<Markers>().tensor_range) RefuseIfStrict(ACL_ERROR_INVALID_PARAM, "Call aclprofRangePushEx first.");
});
SIMULATE(aclprofStr2Id, [](std::string_view text) {
  auto& ids = PerMachine<Markers>().ids;
  return ids.try_emplace(text, ids.size() + 1).first->second;
});

ACCEPT(aclprofCreateSubscribeConfig, [](int timed, uint32_t metrics, Address fd) {
  if (timed != 0 && timed != 1) Refuse(ACL_ERROR_INVALID_PARAM, "timeInfoSwitch is %d, but must be 0 or 1.", timed);
  Subscription& subscription = Create<Subscription>();
  subscription.fd = fd;
  subscription.collects = timed == 1 || metrics != ACL_AICORE_NONE;
  return subscription.handle;
});
ACCEPT(aclprofDestroySubscribeConfig, [](Subscription& subscription) { Unregister(subscription); });
ACCEPT(aclprofModelSubscribe, [](uint32_t model, Subscription& subscription) {
  if (!subscription.collects) Refuse(ACL_ERROR_INVALID_PARAM, "The configuration asks for neither times nor metrics.");
  SubscribeToModel(model, subscription.fd);
});
SIMULATE(aclprofModelUnSubscribe, UnsubscribeFromModel);

ACCEPT(aclprofGetOpDescSize, [](size_t& size) { size = kOperatorRecordBytes; });
ACCEPT(aclprofGetOpNum, RefuseRecord);
ACCEPT(aclprofGetOpTypeLen, RefuseRecord);
ACCEPT(aclprofGetOpType, RefuseRecord);
ACCEPT(aclprofGetOpNameLen, RefuseRecord);
ACCEPT(aclprofGetOpName, RefuseRecord);
ACCEPT(aclprofGetOpStart, RefuseRecord);
ACCEPT(aclprofGetOpEnd, RefuseRecord);
ACCEPT(aclprofGetOpDuration, RefuseRecord);
ACCEPT(aclprofGetOpAttriValue, RefuseRecord);
ACCEPT(aclprofGetModelId, [] {
  RecordRefusal(NotARecord());
  return ACL_ERROR_INVALID_PARAM;
});
ACCEPT(aclprofGetOpFlag, [] {
  RecordRefusal(NotARecord());
  return ACL_SUBSCRIBE_NONE;
});

}  // namespace ascend_fake::sim
