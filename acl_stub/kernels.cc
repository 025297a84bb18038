// Binaries, functions, argument lists and launches.
#include <cstdint>
#include <vector>

#include "sim/dispatch/behaviour.h"
#include "sim/kernels/binary.h"
#include "sim/kernels/requests.h"
#include "sim/kernels/symbols.h"

namespace ascend_fake::sim {
namespace {

constexpr int32_t kInvalidExceptionInfo = -1;

// What aclrtCreateBinary makes: where the bytes are, and no copy of them.
struct BinaryDescription : Object {
  static inline ObjectType type{"binary description"};
  static BinaryDescription& Adopt() { return Create<BinaryDescription>(nullptr, 0); }

  BinaryDescription(const void* bytes, uint64_t length) : data(bytes), size(length) {}

  const void* data;
  uint64_t size;
};

Function& FunctionOf(const void* symbol_or_handle) {
  if (!Options().adopt_handles) NotNull(symbol_or_handle, "func");
  return FunctionOfSymbolOrHandle(symbol_or_handle);
}

const std::vector<Extent>& ParametersOf(const void* symbol_or_handle) {
  const Function& function = FunctionOf(symbol_or_handle);
  if (function.on_cpu()) Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "A CPU function does not describe its parameters.");
  if (!function.info.parameters) RefuseParam("Kernel %s has no parameter records.", Quote(function.kernel_name()));
  return *function.info.parameters;
}

bool IsSimt(const Function& function) {
  return ThisChip().Is("Ascend950") && (function.info.simt || function.binary.is_placeholder());
}

// Returns the number of blocks.
uint32_t CheckSimtLaunch(const Function& function, dim3 grid, dim3 block) {
  if (!IsSimt(function)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s is not a SIMT kernel of an Ascend950.",
                   Quote(function.kernel_name()));
  }
  if (block.x == 0 || block.y == 0 || block.z == 0) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "blockDim is %d x %d x %d, but no side may be 0.", block.x, block.y,
                   block.z);
  }
  return grid.x * grid.y * grid.z;
}

void LaunchWithArray(const Function& function, const void* handle, uint32_t blocks, Stream& stream,
                     const rtKernelLaunchCfg_t* config, void** values) {
  LaunchRequest request = RequestFor(function, stream, blocks);
  request.handle = handle;
  SetArgumentArray(request, function, values);
  Send(stream, request, config);
}

}  // namespace

SIMULATE(aclrtCreateBinary,
         [](Address data, size_t size) { return Create<BinaryDescription>(data.pointer, size).handle; });
SIMULATE(aclrtDestroyBinary, [](BinaryDescription& binary) { Unregister(binary); });
SIMULATE(aclrtBinaryLoad, [](BinaryDescription& binary, void*& handle) {
  return face::rtBinaryLoadWithoutTilingKey(binary.data, binary.size, &handle);
});
SAME_AS(aclrtBinaryLoadFromFile, rtsBinaryLoadFromFile);
SAME_AS(aclrtBinaryLoadFromData, rtsBinaryLoadFromData);
SAME_AS(aclrtBinaryUnLoad, rtBinaryUnLoad);
SIMULATE(aclrtBinaryGetDevAddress, [](Binary& binary, void** address, size_t* size) {
  if (address == nullptr || size == nullptr) RefuseParam("binAddr or binSize is null.");
  const DeviceSpan image = binary.Image();
  *address = image.address;
  *size = image.size;
});

SAME_AS(aclrtBinaryGetFunction, rtBinaryGetFunctionByName);
SAME_AS(aclrtBinaryGetFunctionByEntry, rtBinaryGetFunction);
SAME_AS(aclrtRegisterCpuFunc, rtsRegisterCpuFunc);
SIMULATE(aclrtGetFuncBySymbol, [](Address symbol, void*& handle) {
  const Device& device = CurrentDevice();
  Function* function = FindFunctionSymbol(symbol);
  if (function == nullptr) {
    Refuse(ACL_ERROR_RT_INVALID_DEVICE_FUNCTION, "%p is not a kernel's symbol. Register it with rtRegisterFuncSymbol.",
           symbol.pointer);
  }
  function->binary.UseOn(device);
  handle = function->handle;
});

SAME_AS(aclrtGetFunctionName, rtsFuncGetName);
SAME_AS(aclrtGetFunctionAddr, rtsFuncGetAddr);
SAME_AS(aclrtGetFunctionAttribute, rtFunctionGetAttribute);
SIMULATE(aclrtGetFunctionSize, [](const void* handle, size_t* cube_size, size_t* vector_size) {
  const auto [cube, vector] = ResolveInRuntime<Function>(handle).Halves();
  if (cube_size == nullptr || vector_size == nullptr) RefuseParam("aicSize or aivSize is null.");
  *cube_size = cube != nullptr ? cube->size : 0;
  *vector_size = vector != nullptr ? vector->size : 0;
});
SIMULATE(aclrtFunctionGetBinary, [](const void* function, void** binary) {
  if (binary == nullptr) RefuseParam("binHandle is null.");
  *binary = ResolveInRuntime<Function>(function).binary.shown;
});
SIMULATE(aclrtFunctionGetParamCount,
         [](const void* function, size_t& count) { count = ParametersOf(function).size(); });
SIMULATE(aclrtFunctionGetParamInfo, [](const void* function, size_t index, size_t* offset, size_t* size) {
  if (offset == nullptr && size == nullptr) Refuse(ACL_ERROR_INVALID_PARAM, "paramOffset and paramSize are both null.");
  const std::vector<Extent>& parameters = ParametersOf(function);
  if (index >= parameters.size()) RefuseParam("paramIndex is %d, but there are %d.", index, parameters.size());
  if (offset != nullptr) *offset = parameters[index].offset;
  if (size != nullptr) *size = parameters[index].size;
});
SIMULATE(aclrtFunctionGetAvailDynUbufPerBlock, [](const void* handle, uint32_t flags, size_t& size) {
  constexpr uint32_t kSimtBufferBytes = 224 << 10;
  if (flags != 0) Refuse(ACL_ERROR_INVALID_PARAM, "flags is %#x, but must be 0.", flags);
  const Function& function = FunctionOf(handle);
  const uint32_t taken = IsSimt(function) ? function.info.static_buffer_bytes : kSimtBufferBytes;
  if (taken > kSimtBufferBytes) RefuseParam("The kernel takes %d bytes of a buffer of %d.", taken, kSimtBufferBytes);
  size = kSimtBufferBytes - taken;
});

SAME_AS(aclrtKernelArgsInit, rtsKernelArgsInit);
SAME_AS(aclrtKernelArgsInitByUserMem, rtsKernelArgsInitByUserMem);
SAME_AS(aclrtKernelArgsGetHandleMemSize, rtsKernelArgsGetHandleMemSize);
SAME_AS(aclrtKernelArgsGetMemSize, rtsKernelArgsGetMemSize);
SAME_AS(aclrtKernelArgsAppend, rtsKernelArgsAppend);
SAME_AS(aclrtKernelArgsAppendPlaceHolder, rtsKernelArgsAppendPlaceHolder);
SAME_AS(aclrtKernelArgsGetPlaceHolderBuffer, rtsKernelArgsGetPlaceHolderBuffer);
SAME_AS(aclrtKernelArgsParaUpdate, rtsKernelArgsParaUpdate);
SAME_AS(aclrtKernelArgsFinalize, rtsKernelArgsFinalize);

SIMULATE(aclrtLaunchKernel, [](Function& function, uint32_t blocks, const void* args, uint32_t size, Stream& stream) {
  LaunchWithDeviceArguments(function, blocks, args, size, nullptr, stream);
});
SIMULATE(aclrtLaunchKernelV2, LaunchWithDeviceArguments);
SIMULATE(aclrtLaunchKernelWithHostArgs, LaunchWithHostArguments);
SAME_AS(aclrtLaunchKernelWithConfig, rtsLaunchKernelWithConfig);
SIMULATE(aclrtLaunchKernelWithArgsArray,
         [](const void* handle, uint32_t blocks, Stream& stream, const rtKernelLaunchCfg_t* config, void** values) {
           if (blocks == 0) RefuseIfStrict(ACL_ERROR_INVALID_PARAM, "The block count is 0, but must be at least 1.");
           LaunchWithArray(FunctionOf(handle), handle, blocks, stream, config, values);
         });
SIMULATE(aclrtLaunchSIMTKernelWithArgsArray, [](const void* handle, dim3 grid, dim3 block, size_t /*buffer_bytes*/,
                                                Stream& stream, const rtKernelLaunchCfg_t* config, void** values) {
  const Function& function = FunctionOf(handle);
  LaunchWithArray(function, handle, CheckSimtLaunch(function, grid, block), stream, config, values);
});
SIMULATE(aclrtLaunchSIMTKernelWithHostArgs,
         [](const void* handle, dim3 grid, dim3 block, size_t /*buffer_bytes*/, Stream& stream,
            const rtKernelLaunchCfg_t* config, Address args, size_t size, const void* placeholders, uint16_t count) {
           if (size == 0) Refuse(ACL_ERROR_INVALID_PARAM, "argsSize is 0.");
           Function& function = FunctionOf(handle);
           LaunchWithHostArguments(function, CheckSimtLaunch(function, grid, block), stream, config, args, size,
                                   placeholders, count);
         });

SAME_AS(aclrtGetThreadLastTaskId, rtsGetThreadLastTaskId);
SAME_AS(aclrtCacheLastTaskOpInfo, rtCacheLastTaskOpInfo);
ACCEPT(aclrtCacheLastTaskExtendInfo, [](const char* info, size_t size) {
  if (info == nullptr || size == 0) RefuseParam("extendInfoPtr is null or empty.");
  RequireLastTaskInModel();
});

SAME_AS(aclrtGetHardwareSyncAddr, rtsGetHardwareSyncAddr);
SAME_AS(aclrtCtxGetFloatOverflowAddr, rtCtxGetOverflowAddr);
SIMULATE(aclrtGetOverflowStatus,
         [](Address output, size_t size, void* stream) { return face::rtGetDeviceSatStatus(output, size, stream); });
SAME_AS(aclrtResetOverflowStatus, rtCleanDeviceSatStatus);
SAME_AS(aclrtGetFloatOverflowStatus, rtGetDeviceSatStatus);
SAME_AS(aclrtResetFloatOverflowStatus, rtCleanDeviceSatStatus);
SAME_AS(aclrtNpuGetFloatOverFlowStatus, rtNpuGetFloatStatus);
SAME_AS(aclrtNpuClearFloatOverFlowStatus, rtNpuClearFloatStatus);

SAME_AS(aclrtBinarySetExceptionCallback, rtBinarySetExceptionCallback);
SIMULATE(aclrtGetFuncHandleFromExceptionInfo, [](const rtExceptionInfo_t* exception, void** function) {
  if (exception == nullptr) Refuse(kInvalidExceptionInfo, "info is null.");
  return face::rtGetFuncHandleFromExceptionInfo(exception, function);
});
SIMULATE(aclrtGetArgsFromExceptionInfo, [](const rtExceptionInfo_t* exception, void** args, uint32_t* size) {
  if (exception == nullptr) Refuse(kInvalidExceptionInfo, "info is null.");
  NotNull(args, "devArgsPtr");
  NotNull(size, "devArgsLen");
  const rtExceptionExpandInfo_t& info = exception->expandInfo;
  const uint32_t type = RawValue(info.type);
  if (type != RT_EXCEPTION_AICORE && type != RT_EXCEPTION_AICPU) {
    Refuse(kInvalidExceptionInfo, "The failed task is not a kernel, so it has no arguments.");
  }
  *args = type == RT_EXCEPTION_AICPU ? info.u.aicpuInfo.argAddr : info.u.aicoreInfo.exceptionArgs.argAddr;
  *size = type == RT_EXCEPTION_AICPU ? info.u.aicpuInfo.argsize : info.u.aicoreInfo.exceptionArgs.argsize;
});

}  // namespace ascend_fake::sim
