// The checks that launch calls share, and filling in a LaunchRequest. What a valid launch passes through is inline.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/base/attributes.h"
#include "sim/kernels/binary.h"
#include "sim/kernels/launch.h"

namespace ascend_fake::sim {

inline constexpr uint32_t kMaxBlocks = UINT16_MAX;
inline constexpr uint64_t kNoKernelKey = UINT64_MAX;  // A tiling key that queues a task with no kernel.

ABSL_ATTRIBUTE_COLD void RejectBlocks(uint32_t blocks);
ABSL_ATTRIBUTE_COLD void RejectEmptyArguments(LaunchRequest& request);
ABSL_ATTRIBUTE_COLD void RejectScheduleMode(uint32_t mode);
ABSL_ATTRIBUTE_COLD void RequireUsable(const Function& function, const Stream& stream);
ABSL_ATTRIBUTE_COLD void KeepExceptionInfo();

// A count above kMaxBlocks is refused by the first, and cut to 16 bits by the second.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void SetBlocks(LaunchRequest& request, uint32_t blocks) {
  if (blocks - 1 >= kMaxBlocks) RejectBlocks(blocks);
  request.blocks = blocks;
}
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void SetWrappingBlocks(LaunchRequest& request, uint32_t blocks) {
  if (blocks == 0) RejectBlocks(blocks);
  request.blocks = blocks & kMaxBlocks;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void SetArguments(LaunchRequest& request, const void* args, uint64_t size,
                                                      bool on_device) {
  request.args = const_cast<void*>(args);
  request.args_size = size;
  request.device_args = on_device;
  if (args == nullptr || size == 0) RejectEmptyArguments(request);
}

// Whether the real runtime refuses offsets that are out of range, which it does for AI Core kernels only.
enum class Offsets : bool { kUnchecked, kChecked };

inline bool Fits(const Patch& patch, uint64_t args_size) {
  return uint64_t{patch.address_offset} + sizeof(void*) <= args_size && patch.data_offset < args_size;
}

// For a patch that does not fit: refuses it, or says whether to keep it.
ABSL_ATTRIBUTE_COLD bool AdmitStrayPatch(Patch patch, uint64_t args_size, Offsets offsets);
ABSL_ATTRIBUTE_COLD void FilterPatches(LaunchRequest& request, Offsets offsets);

// Old tests leave the unused members of an rtArgsEx_t uninitialised.
ABSL_ATTRIBUTE_COLD bool HostInputsAreWild(const rtArgsEx_t& args);

// After SetArguments. `pairs` are rtHostInputInfo_t or rtPlaceHolderInfo_t.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void SetPatches(LaunchRequest& request, const void* pairs, uint16_t count,
                                                    Offsets offsets) {
  if (count == 0) return;
  request.patches = {static_cast<const Patch*>(pairs), count};
  if (pairs == nullptr) return FilterPatches(request, offsets);
  for (const Patch& patch : request.patches) {
    if (!Fits(patch, request.args_size)) return FilterPatches(request, offsets);
  }
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void SetArguments(LaunchRequest& request, const rtArgsEx_t* args) {
  if (args == nullptr) return RejectEmptyArguments(request);
  SetArguments(request, args->args, args->argsSize, args->isNoNeedH2DCopy != 0);
  if (request.device_args) return;
  const Patch tiling = {args->tilingAddrOffset, args->tilingDataOffset};
  if (args->hasTiling != 0 &&
      (Fits(tiling, request.args_size) || AdmitStrayPatch(tiling, request.args_size, Offsets::kChecked))) {
    request.tiling = tiling;
  }
  if (args->hostInputInfoNum != 0 && Lenient() && HostInputsAreWild(*args)) return;
  SetPatches(request, args->hostInputInfoPtr, args->hostInputInfoNum, Offsets::kChecked);
}

void SetArguments(LaunchRequest& request, const rtAicpuArgsEx_t* args);

// Packs the values that `values` point to, as the kernel's meta records lay them out.
void SetArgumentArray(LaunchRequest& request, const Function& function, void** values);

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void ApplyTaskConfig(LaunchRequest& request, const rtTaskCfgInfo_t* config) {
  if (config == nullptr) return;
  if (config->schemMode > RT_SCHEM_MODE_END) RejectScheduleMode(config->schemMode);
  if (config->neverTimeout == 1) request.timeout_us = kNever;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline LaunchRequest RequestFor(const Function& function, const void* handle) {
  LaunchRequest request;
  request.handle = handle;
  request.kernel = function.kernel_name();
  request.tiling_key = function.tiling_key;
  request.engine = function.engine;
  return request;
}

// For a launch by function handle.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline LaunchRequest RequestFor(const Function& function, const Stream& stream,
                                                             uint32_t blocks) {
  if (!function.binary.UsableOn(stream.context->device)) RequireUsable(function, stream);
  LaunchRequest request = RequestFor(function, function.shown);
  SetWrappingBlocks(request, blocks);
  if (function.on_cpu()) request.blocks = blocks;
  return request;
}

// For a CPU kernel, whose name only the device resolves.
LaunchRequest CpuRequest(const char* name, uint32_t blocks);

// Submits the launch, with the thread's rtSetExceptionExtInfo.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void Send(Stream& stream, const LaunchRequest& request) {
  if (Here().exception_info.infoAddr != nullptr && request.engine != Engine::kAiCpu) KeepExceptionInfo();
  SubmitLaunch(stream, request);
}

void SendWithAttributes(Stream& stream, LaunchRequest& request, const rtKernelLaunchCfg_t& config);

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void Send(Stream& stream, LaunchRequest& request,
                                              const rtKernelLaunchCfg_t* config) {
  config == nullptr ? Send(stream, request) : SendWithAttributes(stream, request, *config);
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void LaunchWithHostArguments(Function& function, uint32_t blocks, Stream& stream,
                                                                 const rtKernelLaunchCfg_t* config, void* args,
                                                                 uint32_t size, const void* placeholders,
                                                                 uint16_t placeholder_count) {
  LaunchRequest request = RequestFor(function, stream, blocks);
  SetArguments(request, args, size, false);
  SetPatches(request, placeholders, placeholder_count, function.on_cpu() ? Offsets::kUnchecked : Offsets::kChecked);
  Send(stream, request, config);
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void LaunchWithDeviceArguments(Function& function, uint32_t blocks,
                                                                   const void* args, uint32_t size,
                                                                   const rtKernelLaunchCfg_t* config, Stream& stream) {
  LaunchRequest request = RequestFor(function, stream, blocks);
  SetArguments(request, args, size, true);
  Send(stream, request, config);
}

void SubmitNoOp(Stream& stream);

// Refuses unless the thread's last task went into a model or a captured graph.
void RequireLastTaskInModel();

}  // namespace ascend_fake::sim
