#include "sim/profiling/profiler.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "sim/core/refusal.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kDefaultSwitches = ACL_PROF_ACL_API | ACL_PROF_TASK_TIME | ACL_PROF_AICORE_METRICS;
constexpr uint64_t kKnownSwitches = kDefaultSwitches | ACL_PROF_AICPU | ACL_PROF_L2CACHE | ACL_PROF_HCCL_TRACE |
                                    ACL_PROF_TRAINING_TRACE | ACL_PROF_MSPROFTX | ACL_PROF_RUNTIME_API |
                                    ACL_PROF_GE_API_L0 | ACL_PROF_GE_API_L1 | ACL_PROF_TASK_TIME_L0 |
                                    ACL_PROF_TASK_TIME_L2 | ACL_PROF_TASK_TIME_L3 | ACL_PROF_TASK_MEMORY |
                                    ACL_PROF_OP_ATTR | ACL_PROF_API_STATS | ACL_PROF_AICORE_SHAPE;

struct Profiler {
  bool initialised = false;
  bool markers = false;  // Stays on from a start until the profiler is finalised.
  std::optional<uint64_t> running;
  std::map<uint32_t, uint32_t> devices_by_model;
  std::map<uint32_t, int*> subscriptions;
  std::map<uint32_t, rtProfCtrlHandle> callbacks;
  std::optional<rtProfCommandHandle_t> last_command;
};

Profiler& Unsubscribed() {
  Profiler& profiler = PerMachine<Profiler>();
  if (!profiler.subscriptions.empty()) {
    RefuseIfStrict(ACL_ERROR_PROF_API_CONFLICT, "Model %d is subscribed to. Call aclprofModelUnSubscribe first.",
                   profiler.subscriptions.begin()->first);
  }
  return profiler;
}

void CheckSwitches(const Profiler& profiler, std::optional<uint64_t> switches) {
  if (!switches) return;
  if (const uint64_t unknown = *switches & ~kKnownSwitches; unknown != 0) {
    RefuseIfStrict(ACL_ERROR_PROF_MODULES_UNSUPPORTED, "dataTypeConfig has the unknown bits %#x.", unknown);
  }
  if (profiler.running && profiler.running != switches) {
    RefuseIfStrict(ACL_ERROR_INVALID_PROFILING_CONFIG, "dataTypeConfig is %#x, but profiling was started with %#x.",
                   *switches, *profiler.running);
  }
}

void Tell(rtProfCtrlHandle callback, rtProfCommandHandle_t command) {
  RunUserCode([&] { callback(RT_PROF_CTRL_SWITCH, &command, sizeof(command)); });
}

}  // namespace

void InitialiseProfiler() {
  if (std::exchange(Unsubscribed().initialised, true)) {
    RefuseIfStrict(ACL_ERROR_REPEAT_INITIALIZE, "The profiler is initialised already. Call aclprofFinalize first.");
  }
}

void FinaliseProfiler() {
  Profiler& profiler = Unsubscribed();
  profiler.initialised = profiler.markers = false;
  profiler.running.reset();
}

void StartProfiling(std::optional<uint64_t> switches) {
  Profiler& profiler = Unsubscribed();
  CheckSwitches(profiler, switches);
  profiler.initialised = true;
  profiler.running = switches.value_or(profiler.running.value_or(kDefaultSwitches));
  profiler.markers |= (*profiler.running & ACL_PROF_MSPROFTX) != 0;
}

void StopProfiling(std::optional<uint64_t> switches) {
  Profiler& profiler = Unsubscribed();
  if (!profiler.initialised) return;
  CheckSwitches(profiler, switches);
  profiler.running.reset();
}

void RequireMarkers() {
  if (!PerMachine<Profiler>().markers)
    RefuseIfStrict(kMarkerFailure, "Call aclprofStart with ACL_PROF_MSPROFTX first.");
}

void SetModelDevice(uint32_t model, std::optional<uint32_t> device) {
  auto& devices = PerMachine<Profiler>().devices_by_model;
  devices.erase(model);
  if (device) devices[model] = *device;
}

uint32_t DeviceOfModel(uint32_t model) {
  const auto& devices = PerMachine<Profiler>().devices_by_model;
  if (const auto found = devices.find(model); found != devices.end()) return found->second;
  RefuseIfStrict(IsAcl(core.now.origin.api) ? ACL_ERROR_INVALID_MODEL_ID : ACL_ERROR_RT_PARAM_INVALID,
                 "No model with id %d is loaded. rtSetDeviceIdByGeModelIdx declares one.", model);
  return 0;
}

void SubscribeToModel(uint32_t model, int* fd) {
  Profiler& profiler = PerMachine<Profiler>();
  DeviceOfModel(model);
  if (profiler.initialised) RefuseIfStrict(ACL_ERROR_PROF_API_CONFLICT, "Call aclprofFinalize first.");
  if (!profiler.subscriptions.emplace(model, fd).second) {
    RefuseIfStrict(ACL_ERROR_PROF_REPEAT_SUBSCRIBE, "Model %d is subscribed to already.", model);
  }
}

void UnsubscribeFromModel(uint32_t model) {
  auto& subscriptions = PerMachine<Profiler>().subscriptions;
  const auto ended = subscriptions.extract(model);
  if (ended.empty()) return RefuseIfStrict(ACL_ERROR_INVALID_MODEL_ID, "Model %d is not subscribed to.", model);
  int& fd = *ended.mapped();
  if (std::none_of(subscriptions.begin(), subscriptions.end(),
                   [&](const auto& other) { return *other.second == fd; })) {
    close(std::exchange(fd, -1));
  }
}

void SetProfilingCallback(uint32_t module, rtProfCtrlHandle callback) {
  Profiler& profiler = PerMachine<Profiler>();
  profiler.callbacks.erase(module);
  if (callback == nullptr) return;
  profiler.callbacks[module] = callback;
  if (profiler.last_command) Tell(callback, *profiler.last_command);
}

void BroadcastProfilingCommand(const rtProfCommandHandle_t& command) {
  Profiler& profiler = PerMachine<Profiler>();
  profiler.last_command = command;
  for (const auto& [module, callback] : std::map(profiler.callbacks)) Tell(callback, command);
}

}  // namespace ascend_fake::sim
