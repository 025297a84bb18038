// Kernel launches, and the builders of their arguments.
#include <algorithm>
#include <array>
#include <cstring>

#include "sim/dispatch/behaviour.h"
#include "sim/kernels/argument_list.h"
#include "sim/kernels/requests.h"
#include "sim/kernels/symbols.h"

namespace ascend_fake::sim {
namespace {

constexpr uint32_t kMaxMultipleTasks = 5;

// What rtConfigureCall and rtSetupArgument have gathered for rtLaunch.
struct ConfiguredCall {
  static constexpr uint32_t kMaxBytes = 2624;

  uint32_t blocks = 0;
  void* stream = nullptr;
  uint32_t size = 0;
  std::array<char, kMaxBytes> args = {};
};

ABSL_ATTRIBUTE_ALWAYS_INLINE inline LaunchRequest StubRequest(const void* stub, uint32_t blocks) {
  if (blocks - 1 >= kMaxBlocks) RejectBlocks(blocks);
  LaunchRequest request = RequestFor(FunctionOfStub(stub), stub);
  request.blocks = blocks;
  return request;
}

Binary& LookUpBinary(const void* handle) {
  if (handle == nullptr && !Options().adopt_handles) {
    Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "The binary's handle is null. Permissive mode accepts this call.");
  }
  last_binary = {handle, &Resolve<Binary>(handle)};
  return *last_binary.object;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline LaunchRequest KeyRequest(const void* handle, uint64_t tiling_key, uint32_t blocks) {
  LaunchRequest request;
  SetWrappingBlocks(request, blocks);
  // An invented handle stops counting when the machine is reconfigured.
  const bool cached = last_binary.key == handle && (last_binary.object->handle == handle || Options().adopt_handles);
  Binary& binary = cached ? *last_binary.object : LookUpBinary(handle);
  request.handle = handle;
  request.tiling_key = tiling_key;
  if (tiling_key != kNoKernelKey) request.kernel = binary.KernelName(tiling_key, ACL_ERROR_RT_INTERNAL_ERROR);
  return request;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void SendWith(LaunchRequest&& request, const rtArgsEx_t* args, Stream& stream,
                                                  const rtTaskCfgInfo_t* config) {
  SetArguments(request, args);
  ApplyTaskConfig(request, config);
  Send(stream, request);
}

// A model's task keeps the pointer, unless its stream asks for a copy.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void LaunchStub(const void* stub, uint32_t blocks, void* args, uint32_t size,
                                                    const void* /*l2*/, Stream& stream) {
  LaunchRequest request = StubRequest(stub, blocks);
  const bool on_device =
      stream.bound() && !(stream.HasFlag(RT_STREAM_FORCE_COPY) && stream.HasFlag(RT_STREAM_PERSISTENT));
  SetArguments(request, args, size, on_device);
  Send(stream, request);
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void LaunchFunction(Function& function, uint32_t blocks, const rtArgsEx_t* args,
                                                        Stream& stream, const rtTaskCfgInfo_t* config) {
  SendWith(RequestFor(function, stream, blocks), args, stream, config);
}

void LaunchBuiltList(Function& function, uint32_t blocks, LaunchArguments& list, Stream& stream,
                     const rtTaskCfgInfo_t* config) {
  const rtArgsEx_t args = list.Describe();
  LaunchFunction(function, blocks, &args, stream, config);
}

void LaunchFrameworkKernel(const char* name, void* args, uint32_t size, uint32_t /*flags*/, Stream& stream) {
  LaunchRequest request = CpuRequest(name, 1);
  SetArguments(request, args, size, true);
  Send(stream, request);
}

LaunchRequest NamedCpuRequest(const rtKernelLaunchNames_t& names, uint32_t blocks) {
  if (names.opName == nullptr) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "opName is null.");
  return CpuRequest(names.kernelName, blocks);
}

void RequireNoReserve(const void* reserve) {
  if (reserve != nullptr) Refuse(BadArgument(), "reserve must be null.");
}

LaunchRequest SubTaskRequest(const rtTaskDesc_t& task) {
  LaunchRequest request;
  const uint32_t type = RawValue(task.type);
  if (type == RT_MULTIPLE_TASK_TYPE_DVPP) {
    request.engine = Engine::kOther;
    SetArguments(request, &task.u.dvppTaskDesc.sqe, sizeof(task.u.dvppTaskDesc.sqe), false);
  } else if (type == RT_MULTIPLE_TASK_TYPE_AICPU) {
    request = NamedCpuRequest(task.u.aicpuTaskDesc.kernelLaunchNames, task.u.aicpuTaskDesc.blockDim);
    SetArguments(request, &task.u.aicpuTaskDesc.argsInfo);
  } else if (type == RT_MULTIPLE_TASK_TYPE_AICPU_BY_HANDLE) {
    const rtAicpuTaskDescByHandle_t& cpu = task.u.aicpuTaskDescByHandle;
    request = RequestFor(ResolveInRuntime<Function>(cpu.funcHdl), cpu.funcHdl);
    SetBlocks(request, cpu.blockDim);
    SetArguments(request, &cpu.argsInfo);
  } else {
    RefuseParam("A task has the type %d, but types run from 0 to 2.", type);
  }
  return request;
}

uint32_t BlocksOf(const rtLaunchConfig_t* config) {
  uint32_t blocks = 0;
  if (config == nullptr || config->attrs == nullptr) return blocks;
  if (config->numAttrs > RT_LAUNCH_ATTRIBUTE_MAX) RefuseParam("numAttrs is %d, but there are 8.", config->numAttrs);
  for (const rtLaunchAttribute_t& attribute : absl::MakeConstSpan(config->attrs, config->numAttrs)) {
    if (RawValue(attribute.id) == RT_LAUNCH_ATTRIBUTE_BLOCKDIM) blocks = attribute.value.blockDim;
  }
  return blocks;
}

// A fused task shows as its AI Core kernel, if it has one.
LaunchRequest FusionRequest(const rtFunsionTaskInfo_t& fusion) {
  if (fusion.subTaskNum - 1 >= std::size(fusion.subTask)) {
    RefuseParam("subTaskNum is %d, but must be 1 or 2.", fusion.subTaskNum);
  }
  LaunchRequest request;
  request.engine = Engine::kOther;
  for (const rtFusionSubTaskInfo_t& part : absl::MakeConstSpan(fusion.subTask, fusion.subTaskNum)) {
    const uint32_t type = RawValue(part.type);
    if (type >= RT_FUSION_END) RefuseParam("A sub-task has the type %d, but types run from 0 to 3.", type);
    if (type != RT_FUSION_AICORE) continue;
    const rtAicoreFusionInfo_t& kernel = part.task.aicoreInfo;
    request = kernel.hdl != nullptr ? KeyRequest(kernel.hdl, kernel.tilingKey, BlocksOf(kernel.config))
                                    : StubRequest(kernel.stubFunc, BlocksOf(kernel.config));
  }
  return request;
}

}  // namespace

SIMULATE(rtKernelLaunch, LaunchStub);
SIMULATE(rtKernelLaunchWithFlag, [](const void* stub, uint32_t blocks, const rtArgsEx_t* args, const void* /*l2*/,
                                    Stream& stream) { SendWith(StubRequest(stub, blocks), args, stream, nullptr); });
SIMULATE(rtKernelLaunchWithFlagV2, [](const void* stub, uint32_t blocks, const rtArgsEx_t* args, const void* /*l2*/,
                                      Stream& stream, uint32_t /*flags*/, const rtTaskCfgInfo_t* config) {
  SendWith(StubRequest(stub, blocks), args, stream, config);
});
SAME_AS(rtVectorCoreKernelLaunch, rtKernelLaunchWithFlagV2);

SIMULATE(rtKernelLaunchWithHandle,
         [](const void* binary, uint64_t tiling_key, uint32_t blocks, const rtArgsEx_t* args, const void* /*l2*/,
            Stream& stream) { SendWith(KeyRequest(binary, tiling_key, blocks), args, stream, nullptr); });
SIMULATE(rtKernelLaunchWithHandleV2,
         [](const void* binary, uint64_t tiling_key, uint32_t blocks, const rtArgsEx_t* args, const void* /*l2*/,
            Stream& stream,
            const rtTaskCfgInfo_t* config) { SendWith(KeyRequest(binary, tiling_key, blocks), args, stream, config); });
SAME_AS(rtVectorCoreKernelLaunchWithHandle, rtKernelLaunchWithHandleV2);

SIMULATE(rtConfigureCall, [](uint32_t blocks, const void* /*l2*/, void* stream) {
  ConfiguredCall& call = PerThread<ConfiguredCall>();
  call.blocks = blocks;
  call.stream = stream;
});
SIMULATE(rtSetupArgument, [](Address value, uint32_t size, uint32_t offset) {
  if (offset >= ConfiguredCall::kMaxBytes || size > ConfiguredCall::kMaxBytes - offset) {
    RefuseParam("%d bytes at offset %d pass the limit of %d.", size, offset, ConfiguredCall::kMaxBytes);
  }
  ConfiguredCall& call = PerThread<ConfiguredCall>();
  std::memcpy(call.args.data() + offset, value, size);
  call.size = std::max(call.size, offset + size);
});
SIMULATE(rtLaunch, [](const void* stub) {
  ConfiguredCall call = std::exchange(PerThread<ConfiguredCall>(), {});
  Stream& stream = Stream::FromHandle(call.stream);
  LaunchRequest request = StubRequest(stub, call.blocks);
  SetArguments(request, call.args.data(), call.size, false);
  Send(stream, request);
});
SIMULATE(rtKernelConfigTransArg, [](Address address, uint64_t size, uint32_t /*flag*/, void*& argument) {
  if (size == 0) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "size is 0.");
  CurrentContext();
  argument = address.pointer;
});

SIMULATE(rtKernelLaunchFwk, LaunchFrameworkKernel);
SIMULATE(rtKernelLaunchEx, [](void* args, uint32_t size, uint32_t flags, Stream& stream) {
  LaunchFrameworkKernel("", args, size, flags, stream);
});
SIMULATE(rtCpuKernelLaunch, [](const void* /*library*/, const char* name, uint32_t blocks, const void* args,
                               uint32_t size, const void* /*l2*/, Stream& stream) {
  LaunchRequest request = CpuRequest(name, blocks);
  SetArguments(request, args, size, false);
  Send(stream, request);
});
SIMULATE(rtCpuKernelLaunchWithFlag,
         [](const void* /*library*/, const char* name, uint32_t blocks, const rtArgsEx_t* args, const void* /*l2*/,
            Stream& stream) { SendWith(CpuRequest(name, blocks), args, stream, nullptr); });
SIMULATE(rtAicpuKernelLaunchWithFlag,
         [](const rtKernelLaunchNames_t& names, uint32_t blocks, const rtArgsEx_t* args, const void* /*l2*/,
            Stream& stream) { SendWith(NamedCpuRequest(names, blocks), args, stream, nullptr); });
SIMULATE(rtAicpuKernelLaunchExWithArgs, [](uint32_t type, const char* op_name, uint32_t blocks,
                                           const rtAicpuArgsEx_t* args, const void* /*l2*/, Stream& stream) {
  if (type != KERNEL_TYPE_FWK && type != KERNEL_TYPE_AICPU && type != KERNEL_TYPE_AICPU_CUSTOM &&
      type != KERNEL_TYPE_AICPU_KFC) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "kernelType is %d, but must be 1, 2, 4 or 5.", type);
  }
  LaunchRequest request = CpuRequest(op_name, blocks);
  SetArguments(request, args);
  Send(stream, request);
});

SIMULATE(rtMultipleTaskInfoLaunch, [](const rtMultipleTaskInfo_t& info, Stream& stream) {
  if (info.taskNum - 1 >= kMaxMultipleTasks) RefuseParam("taskNum is %d, but must be from 1 to 5.", info.taskNum);
  const auto tasks = absl::MakeConstSpan(NotNull(info.taskDesc, "taskDesc"), info.taskNum);
  // A bad task must stop those before it too.
  for (const rtTaskDesc_t& task : tasks) SubTaskRequest(task);
  const Ref<Stream> keep(&stream);
  for (const rtTaskDesc_t& task : tasks) Send(stream, SubTaskRequest(task));
});
SIMULATE(rtFusionLaunch, [](const rtFunsionTaskInfo_t* fusion, void* stream, const rtFusionArgsEx_t* args) {
  if (!ThisChip().Is("Ascend950") && !Lenient()) RefuseOnThisChip();
  LaunchRequest request = FusionRequest(*NotNull(fusion, "fusionInfo"));
  // A task for the collective unit alone has no arguments.
  if (args != nullptr || fusion->subTaskNum > 1 || request.engine == Engine::kAiCore) {
    SetArguments(request, NotNull(args, "argsInfo")->args, args->argsSize, args->isNoNeedH2DCopy != 0);
    if (!request.device_args) SetPatches(request, args->hostInputInfoPtr, args->hostInputInfoNum, Offsets::kChecked);
  }
  Send(Stream::FromHandle(stream), request);
});

SIMULATE(rtLaunchKernelByFuncHandleV3, LaunchFunction);
SIMULATE(rtLaunchKernelByFuncHandleV2, LaunchBuiltList);
SIMULATE(rtLaunchKernelByFuncHandle, [](Function& function, uint32_t blocks, LaunchArguments& list, Stream& stream) {
  LaunchBuiltList(function, blocks, list, stream, nullptr);
});

SIMULATE(rtsLaunchKernelWithHostArgs, LaunchWithHostArguments);
SIMULATE(rtsLaunchKernelWithDevArgs,
         [](Function& function, uint32_t blocks, Stream& stream, const rtKernelLaunchCfg_t* config, const void* args,
            uint32_t size, const void* reserve) {
           RequireNoReserve(reserve);
           LaunchWithDeviceArguments(function, blocks, args, size, config, stream);
         });
SIMULATE(rtsLaunchKernelWithConfig, [](Function& function, uint32_t blocks, Stream& stream,
                                       const rtKernelLaunchCfg_t* config, ArgumentList& list, const void* reserve) {
  if (blocks == 0) RefuseIfStrict(BadArgument(), "The block count is 0, but must be at least 1.");
  RequireNoReserve(reserve);
  LaunchRequest request = RequestFor(function, stream, blocks);
  list.Fill(request);
  Send(stream, request, config);
});
SIMULATE(rtsLaunchCpuKernel, [](Function& function, uint32_t blocks, Stream& stream, const rtKernelLaunchCfg_t* config,
                                const rtCpuKernelArgs_t* args) {
  if (!function.on_cpu()) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s is not a CPU function.", Quote(function.kernel_name()));
  }
  LaunchRequest request = RequestFor(function, stream, blocks);
  request.engine = Engine::kAiCpu;
  SetArguments(request, args != nullptr ? &args->baseArgs : nullptr);
  Send(stream, request, config);
});

SIMULATE(rtsKernelArgsInit,
         [](Function& function, void*& list) { list = ArgumentList::StartForThread(function).handle; });
SIMULATE(rtsKernelArgsInitByUserMem, [](Function& function, Address list, Address memory, size_t size) {
  ArgumentList::StartInUserMemory(function, list, memory, size);
});
SIMULATE(rtsKernelArgsGetHandleMemSize,
         [](Function& function, size_t& size) { size = ArgumentList::HandleBytes(function); });
SIMULATE(rtsKernelArgsGetMemSize, [](Function& function, size_t user_size, size_t& size) {
  size = ArgumentList::MemoryBytes(function, user_size);
});
SIMULATE(rtsKernelArgsAppend, [](ArgumentList& list, Address value, size_t size, void*& parameter) {
  parameter = list.Append(value, size);
});
SIMULATE(rtsKernelArgsAppendPlaceHolder,
         [](ArgumentList& list, void*& parameter) { parameter = list.AppendPlaceholder(); });
SIMULATE(rtsKernelArgsGetPlaceHolderBuffer, [](ArgumentList& list, Address parameter, size_t size, void*& data) {
  data = list.ReservePlaceholderData(parameter, size);
});
SIMULATE(rtsKernelArgsParaUpdate, [](ArgumentList& list, Address parameter, Address value, size_t size) {
  list.Update(parameter, value, size);
});
SIMULATE(rtsKernelArgsFinalize, [](ArgumentList& list) { list.Finalize(); });

SIMULATE(rtCalcLaunchArgsSize, [](size_t address_bytes, size_t data_bytes, size_t max_inputs, size_t& total) {
  total = LaunchArguments::TotalBytes(address_bytes, data_bytes, max_inputs);
});
SIMULATE(rtCreateLaunchArgs,
         [](size_t address_bytes, size_t data_bytes, size_t max_inputs, Address memory, void*& list) {
           list = Create<LaunchArguments>(address_bytes, data_bytes, max_inputs, memory.pointer).handle;
         });
SIMULATE(rtDestroyLaunchArgs, [](LaunchArguments& list) { Unregister(list); });
SIMULATE(rtResetLaunchArgs, [](LaunchArguments& list) { list.Reset(); });
SIMULATE(rtAppendLaunchAddrInfo, [](LaunchArguments& list, const void* address) { list.AppendAddress(address); });
SIMULATE(rtAppendLaunchHostInfo,
         [](LaunchArguments& list, size_t size, void*& data) { data = list.AppendHostInput(size); });

}  // namespace ascend_fake::sim
