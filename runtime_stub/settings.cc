// rt*: settings of the process, a device or a context.
#include <array>
#include <map>
#include <optional>
#include <set>

#include "sim/dispatch/behaviour.h"
#include "sim/platform/description.h"
#include "sim/platform/limits.h"
#include "sim/work/event.h"

namespace ascend_fake::sim {
namespace {

// The task scheduler counts timeouts in steps of 2^32 ns, up to 254 of them.
constexpr uint64_t kTimeoutStepUs = 4294967;
constexpr uint64_t kLongestTimeoutUs = 254 * kTimeoutStepUs;

struct ContextSettings {
  std::array<std::optional<int64_t>, SYS_OPT_ENABLE_KERNEL_EARLY_START> parameters;
  bool dry_run = false;
};

struct Settings {
  std::array<int64_t, SYS_OPT_RESERVED> parameters = {};
  std::map<const Context*, ContextSettings> of_context;
  std::map<int32_t, uint32_t> overflow_modes;
  std::set<std::pair<int32_t, int32_t>> peers;  // From a device to a physical id.
  uint32_t scheduler = 0;
  uint32_t event_mode = 0;
  uint32_t power_profile = DVFS_PROFILE_BALANCE_PRIORITY;
  rtTaskGenCallback task_generator = nullptr;
};

ContextSettings& SettingsOf(const Context& context) {
  BeforeContextEnds([](Context& ending) { PerMachine<Settings>().of_context.erase(&ending); });
  return PerMachine<Settings>().of_context[&context];
}

template <typename Parameters>
auto& ParameterIn(Parameters& parameters, uint32_t option) {
  if (option >= parameters.size())
    Refuse(BadArgument(), "The option is %d, but must be below %d.", option, parameters.size());
  return parameters[option];
}

template <typename Parameters>
void SetParameter(Parameters& parameters, uint32_t option, int64_t value) {
  auto& parameter = ParameterIn(parameters, option);
  const int64_t largest = option == SYS_OPT_DETERMINISTIC ? 3 : 1;
  if (value < 0 || value > largest) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The value is %d, but must be from 0 to %d.", value, largest);
  }
  parameter = value;
  WriteNote(option, value);
}

uint32_t OverflowModeOf(const Device& device) {
  const uint32_t initial = IsServerChip() ? RT_OVERFLOW_MODE_INFNAN : RT_OVERFLOW_MODE_SATURATION;
  return PerMachine<Settings>().overflow_modes.try_emplace(device.id, initial).first->second;
}

uint64_t SetExecuteTimeout(uint64_t microseconds) {
  const uint64_t steps = (std::min(microseconds, kLongestTimeoutUs) + kTimeoutStepUs - 1) / kTimeoutStepUs;
  return PerMachine<OpTimeouts>().execute_us = steps * kTimeoutStepUs;
}

uint32_t ExecuteTimeoutMs() {
  const uint64_t set = PerMachine<OpTimeouts>().execute_us;
  return static_cast<uint32_t>((set != 0 ? set : kLongestTimeoutUs) / 1000);
}

std::pair<int32_t, int32_t> Link(int32_t id, int32_t peer_physical_id) {
  return {DeviceAt(id).id, DeviceWithPhysicalId(peer_physical_id).physical_id};
}

uint32_t AtMost(uint32_t value, uint32_t largest, const char* name) {
  if (value > largest) RefuseParam("The %s is %d, but must be from 0 to %d.", name, value, largest);
  return value;
}

}  // namespace

ACCEPT(rtSetSysParamOpt,
       [](uint32_t option, int64_t value) { SetParameter(PerMachine<Settings>().parameters, option, value); });
SAME_AS(rtsSetSysParamOpt, rtSetSysParamOpt);
SIMULATE(rtGetSysParamOpt,
         [](uint32_t option, int64_t& value) { value = ParameterIn(PerMachine<Settings>().parameters, option); });
SAME_AS(rtsGetSysParamOpt, rtGetSysParamOpt);

ACCEPT(rtCtxSetSysParamOpt,
       [](uint32_t option, int64_t value) { SetParameter(SettingsOf(CurrentContext()).parameters, option, value); });
SAME_AS(rtsCtxSetSysParamOpt, rtCtxSetSysParamOpt);
SIMULATE(rtCtxGetSysParamOpt, [](uint32_t option, int64_t& value) {
  const auto& parameter = ParameterIn(SettingsOf(CurrentContext()).parameters, option);
  if (!parameter) RefuseIfStrict(ACL_ERROR_RT_SYSPARAMOPT_NOT_SET, "Option %d was never set in this context.", option);
  value = parameter.value_or(0);
});
SAME_AS(rtsCtxGetSysParamOpt, rtCtxGetSysParamOpt);

ACCEPT(rtSetDeviceSatMode, [](uint32_t mode) {
  const bool saturates = AtMost(mode, RT_OVERFLOW_MODE_INFNAN, "mode") == RT_OVERFLOW_MODE_SATURATION;
  if ((saturates ? ThisChip().Is("Ascend950") : !IsServerChip()) && !Lenient()) RefuseOnThisChip();
  PerMachine<Settings>().overflow_modes[CurrentDevice().id] = mode;
});
SIMULATE(rtGetDeviceSatMode, [](uint32_t& mode) { mode = OverflowModeOf(CurrentDevice()); });
SIMULATE(rtGetDeviceSatModeForStream,
         [](Stream& stream, uint32_t& mode) { mode = OverflowModeOf(stream.context->device); });

SIMULATE(rtSetOpWaitTimeOut, [](uint32_t seconds) { PerMachine<OpTimeouts>().wait_s = seconds; });
SAME_AS(rtsSetOpWaitTimeOut, rtSetOpWaitTimeOut);
SIMULATE(rtSetOpExecuteTimeOut, [](uint64_t seconds) { SetExecuteTimeout(seconds * 1000000); });
SAME_AS(rtsSetOpExecuteTimeOut, rtSetOpExecuteTimeOut);
SIMULATE(rtSetOpExecuteTimeOutWithMs, [](uint64_t ms) { SetExecuteTimeout(ms * 1000); });
SAME_AS(rtsSetOpExecuteTimeOutWithMs, rtSetOpExecuteTimeOutWithMs);
SIMULATE(rtSetOpExecuteTimeOutV2, [](uint64_t microseconds, uint64_t& actual) {
  CurrentContext();
  actual = SetExecuteTimeout(microseconds);
});
SIMULATE(rtGetOpExecuteTimeoutV2, [](uint32_t& ms) { ms = ExecuteTimeoutMs(); });
SAME_AS(rtGetOpExecuteTimeOut, rtGetOpExecuteTimeoutV2);
SAME_AS(rtsGetOpExecuteTimeOut, rtGetOpExecuteTimeoutV2);
SIMULATE(rtGetOpTimeOutInterval, [](uint64_t& microseconds) {
  CurrentContext();
  microseconds = kTimeoutStepUs;
});

SIMULATE(rtsDeviceCanAccessPeer, [](int32_t id, int32_t peer, int32_t& can) {
  Link(id, peer);
  can = 1;
});
SIMULATE(rtDeviceCanAccessPeer,
         [](int32_t* can, uint32_t id, uint32_t peer) { face::rtsDeviceCanAccessPeer(id, peer, can); });
SIMULATE(rtEnableP2P, [](int32_t id, int32_t peer) { PerMachine<Settings>().peers.insert(Link(id, peer)); });
SAME_AS(rtsEnableP2P, rtEnableP2P);
SIMULATE(rtDisableP2P, [](int32_t id, int32_t peer) { PerMachine<Settings>().peers.erase(Link(id, peer)); });
SAME_AS(rtsDisableP2P, rtDisableP2P);
SIMULATE(rtGetP2PStatus, [](int32_t id, int32_t peer, uint32_t& enabled) {
  enabled = PerMachine<Settings>().peers.count(Link(id, peer));
});
SAME_AS(rtsGetP2PStatus, rtGetP2PStatus);

ACCEPT(rtDeviceSetLimit, [](int32_t id, uint32_t type, uint32_t value) {
  DeviceAt(id);
  DeviceLimit(type) = value;
});

ACCEPT(rtSetTSDevice, [](uint32_t id) { PerMachine<Settings>().scheduler = AtMost(id, ACL_TS_ID_AIVECTOR, "id"); });
SAME_AS(rtsSetTsDevice, rtSetTSDevice);
SIMULATE(rtGetTSDevice, [](uint32_t& id) { id = PerMachine<Settings>().scheduler; });

ACCEPT(rtEventWorkModeSet, [](uint32_t mode) { PerMachine<Settings>().event_mode = AtMost(mode, 1, "mode"); });
SIMULATE(rtEventWorkModeGet, [](uint8_t& mode) { mode = static_cast<uint8_t>(PerMachine<Settings>().event_mode); });

ACCEPT(rtSetDvfsProfile, [](uint32_t profile) {
  PerMachine<Settings>().power_profile = AtMost(profile, DVFS_PROFILE_POWER_PRIORITY, "mode");
});
ACCEPT(rtUnsetDvfsProfile, [] { PerMachine<Settings>().power_profile = Settings().power_profile; });
SIMULATE(rtGetDvfsProfile, [](uint32_t& profile) { profile = PerMachine<Settings>().power_profile; });

// These two belong to a way of generating tasks that the runtime has retired, so they change nothing.
ACCEPT(rtCtxSetDryRun,
       [](Context& context, uint32_t enable) { SettingsOf(context).dry_run = AtMost(enable, 1, "switch") == 1; });
ACCEPT(rtSetTaskGenCallback, [](rtTaskGenCallback callback) { PerMachine<Settings>().task_generator = callback; });

// It configures the device's own CPUs, as the dump information does.
ACCEPT(rtAicpuInfoLoad, [](const void* info, uint32_t size) { face::rtDatadumpInfoLoad(info, size); });

}  // namespace ascend_fake::sim
