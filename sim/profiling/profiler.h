// The profiler's life cycle. It collects nothing and writes no file.
#pragma once

#include <cstdint>
#include <optional>

#include "ascend_fake/api.h"

namespace ascend_fake::sim {

void InitialiseProfiler();
void FinaliseProfiler();

// `switches` are ACL_PROF_* bits. Without any, a start uses the defaults and a stop matches whatever runs.
void StartProfiling(std::optional<uint64_t> switches);
void StopProfiling(std::optional<uint64_t> switches);

// What the calls for stamps, marks and ranges return when they fail.
inline constexpr int32_t kMarkerFailure = -1;

// Refuses unless profiling has been started with ACL_PROF_MSPROFTX.
void RequireMarkers();

// The graph compiler says on which device a model is loaded, and only such a model can be subscribed to.
void SetModelDevice(uint32_t model, std::optional<uint32_t> device);
uint32_t DeviceOfModel(uint32_t model);

// Unsubscribing the last model that uses `*fd` closes it and sets it to -1, which ends the caller's reader.
void SubscribeToModel(uint32_t model, int* fd);
void UnsubscribeFromModel(uint32_t model);

// A null callback removes the module's. A new one hears the latest command at once.
void SetProfilingCallback(uint32_t module, rtProfCtrlHandle callback);
void BroadcastProfilingCommand(const rtProfCommandHandle_t& command);

}  // namespace ascend_fake::sim
