#include "sim/kernels/exception_info.h"

#include <cstring>
#include <utility>

#include "absl/container/btree_map.h"
#include "sim/kernels/requests.h"
#include "sim/kernels/symbols.h"

namespace ascend_fake::sim {
namespace {

// Only the latest are kept, so that memory stays flat.
constexpr size_t kMaxSizeInfos = 65536;

struct SizeInfos {
  absl::btree_map<uint64_t, rtArgsSizeInfo_t> by_call;
};

Function* FindFunction(const void* handle) {
  if (Function* function = Lookup<Function>(handle)) return function;
  if (Function* function = FindStub(handle)) return function;
  return FindFunctionSymbol(handle);
}

void DescribeCoreKernel(const Launch& launch, Binary* binary, rtExceptionArgsInfo_t& info) {
  const auto& size_infos = PerMachine<SizeInfos>().by_call;
  if (const auto kept = size_infos.find(launch.origin.call); kept != size_infos.end()) info.sizeInfo = kept->second;
  rtExceptionKernelInfo_t& kernel = info.exceptionKernelInfo;
  kernel.kernelName = launch.kernel;
  kernel.kernelNameSize = static_cast<uint32_t>(std::strlen(launch.kernel));
  if (binary == nullptr) return;
  kernel.bin = binary->shown;
  kernel.binSize = static_cast<uint32_t>(binary->bytes().size());
}

bool IsFftsPlus(const Launch& launch) {
  return launch.control_type == RT_GNL_CTRL_TYPE_FFTS_PLUS || launch.control_type == RT_GNL_CTRL_TYPE_FFTS_PLUS_FLAG ||
         launch.origin.api == Api::rtFftsPlusTaskLaunch || launch.origin.api == Api::rtFftsPlusTaskLaunchWithFlag;
}

}  // namespace

void KeepExceptionInfo() {
  auto& size_infos = PerMachine<SizeInfos>().by_call;
  size_infos.emplace_hint(size_infos.end(), uint64_t{core.now.origin.call}, std::exchange(Here().exception_info, {}));
  if (size_infos.size() > kMaxSizeInfos) size_infos.erase(size_infos.begin());
}

BinaryCallback DescribeFailedLaunch(const Launch& launch, rtExceptionExpandInfo_t& info) {
  Function* function = FindFunction(launch.handle);
  Binary* binary = function != nullptr ? &function->binary : Lookup<Binary>(launch.handle);
  void* args = launch.device_args ? const_cast<void*>(launch.caller_args)
                                  : reinterpret_cast<void*>(journal::DeviceArgsAddress());
  if (launch.engine == Engine::kAiCpu) {
    info.type = RT_EXCEPTION_AICPU;
    info.u.aicpuInfo = {
        function != nullptr ? function->shown : nullptr, "", launch.kernel, launch.kernel, args, launch.args_size};
  } else if (launch.engine == Engine::kAiCore) {
    info.type = RT_EXCEPTION_AICORE;
    rtExceptionArgsInfo_t& details = info.u.aicoreInfo.exceptionArgs;
    details.argAddr = args;
    details.argsize = launch.args_size;
    DescribeCoreKernel(launch, binary, details);
  } else if (IsFftsPlus(launch)) {
    info.type = RT_EXCEPTION_FFTS_PLUS;
    DescribeCoreKernel(launch, nullptr, info.u.fftsPlusInfo.exceptionArgs);
  }
  return binary != nullptr ? BinaryCallback{binary->exception_callback, binary->exception_user_data} : BinaryCallback{};
}

Function& FunctionOfException(const rtExceptionExpandInfo_t& info) {
  const uint32_t type = RawValue(info.type);
  if (type == RT_EXCEPTION_AICPU && info.u.aicpuInfo.funcHandle != nullptr) {
    return Resolve<Function>(info.u.aicpuInfo.funcHandle);
  }
  const rtExceptionKernelInfo_t& kernel = info.u.aicoreInfo.exceptionArgs.exceptionKernelInfo;
  if (type != RT_EXCEPTION_AICORE || kernel.bin == nullptr || kernel.kernelName == nullptr) {
    RefuseParam("The failed task did not run a function of a loaded binary.");
  }
  return Resolve<Binary>(kernel.bin).FunctionNamed(kernel.kernelName, ACL_ERROR_RT_INTERNAL_ERROR);
}

}  // namespace ascend_fake::sim
