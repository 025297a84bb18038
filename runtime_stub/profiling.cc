// The runtime's side of profiling and dumping.
#include <cstring>
#include <string_view>

#include "sim/dispatch/behaviour.h"
#include "sim/memory/device_task.h"
#include "sim/profiling/profiler.h"

namespace ascend_fake::sim {
namespace {

struct __attribute__((packed)) TracePoint {
  uint64_t id;
  uint64_t model;
  uint16_t tag;
};

// Every chip refuses these now. Old tests call them and expect success.
void RefuseWithdrawn() {
  if (!Lenient()) RefuseOnThisChip();
}

}  // namespace

SIMULATE(rtProfilerTrace, [](uint64_t id, bool notify, uint32_t flags, Stream& stream) {
  SubmitWithoutEffect(stream, nullptr, {id, notify ? 1U : 0U, flags});
});
SIMULATE(rtProfilerTraceEx, [](uint64_t id, uint64_t model, uint16_t tag, Stream& stream) {
  SubmitWithoutEffect(stream, nullptr, {id, model, tag});
});
SIMULATE(rtsProfTrace, [](Address data, int32_t length, void* stream) {
  TracePoint point = {};
  if (length <= 0 || static_cast<size_t>(length) > sizeof(point)) {
    RefuseParam("length is %d, but must be from 1 to %d.", length, sizeof(point));
  }
  std::memcpy(&point, data.pointer, length);
  return face::rtProfilerTraceEx(point.id, point.model, point.tag, stream);
});

SIMULATE(rtProfRegisterCtrlCallback, SetProfilingCallback);
SIMULATE(rtProfSetProSwitch, [](const rtProfCommandHandle_t& command, uint32_t length) {
  if (length != sizeof(command)) RefuseParam("len is %d, but a command has %d bytes.", length, sizeof(command));
  if (command.devNums > RT_PROF_MAX_DEV_NUM) {
    RefuseParam("devNums is %d, but the limit is %d.", command.devNums, RT_PROF_MAX_DEV_NUM);
  }
  BroadcastProfilingCommand(command);
});
SIMULATE(rtProfilingCommandHandle, [](uint32_t type, void* data, uint32_t length) {
  if (type != RT_PROF_CTRL_SWITCH) Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "type is %d, but must be 1.", type);
  return face::rtProfSetProSwitch(data, length);
});

SIMULATE(rtSetDeviceIdByGeModelIdx,
         [](uint32_t model, uint32_t device) { SetModelDevice(model, DeviceAt(device).id); });
SIMULATE(rtUnsetDeviceIdByGeModelIdx, [](uint32_t model) { SetModelDevice(model, std::nullopt); });
SIMULATE(rtGetDeviceIdByGeModelIdx, [](uint32_t model, uint32_t& device) { device = DeviceOfModel(model); });

CHIP_LACKS(rtProfilerInit, RefuseWithdrawn);
CHIP_LACKS(rtProfilerConfig, RefuseWithdrawn);
CHIP_LACKS(rtSetProfDirEx, RefuseWithdrawn);
CHIP_LACKS(rtStartADCProfiler, [] { RefuseOnThisChip(); });
CHIP_LACKS(rtStopADCProfiler, [] { RefuseOnThisChip(); });

// Retired calls.
ACCEPT(rtSetProfDir, [](std::string_view folder) {
  if (folder.empty()) RefuseParam("profDir is empty.");
});
ACCEPT(rtProfilerStart, [] { StartProfiling(std::nullopt); });
ACCEPT(rtProfilerStop, [] { StopProfiling(std::nullopt); });

ACCEPT(rtDumpInit, [] { CurrentContext(); });
SAME_AS(rtDumpDeInit, rtDumpInit);

}  // namespace ascend_fake::sim
