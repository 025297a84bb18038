#include "sim/kernels/exception_info.h"

#include <cstring>
#include <utility>

#include "absl/cleanup/cleanup.h"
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

// Host arguments have no place in device memory here, so callbacks get a copy to read. Null if there is no room.
void* ArgumentsOnDevice(const Context& context, const Launch& launch, RuntimeBlock& copy) {
  if (launch.device_args) return const_cast<void*>(launch.caller_args);
  if (!context.open) return nullptr;
  // Any thread may be running the task, whatever its own context.
  const absl::Cleanup restore = [own = std::exchange(Here().context, context.handle)] { Here().context = own; };
  try {
    return copy.Address(context.device, launch.args_size, "arguments of a failed launch", launch.args());
  } catch (const Refusal&) {
    return nullptr;
  }
}

void DescribeLaunch(const Launch& launch, const Function* function, Binary* binary, void* args,
                    rtExceptionExpandInfo_t& info) {
  if (launch.engine == Engine::kAiCpu) {
    info.type = RT_EXCEPTION_AICPU;
    void* handle = function != nullptr ? function->shown : nullptr;
    info.u.aicpuInfo = {handle, "", launch.kernel, launch.kernel, args, launch.args_size};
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
}

}  // namespace

void KeepExceptionInfo() {
  auto& size_infos = PerMachine<SizeInfos>().by_call;
  size_infos.emplace_hint(size_infos.end(), uint64_t{core.now.origin.call}, std::exchange(Here().exception_info, {}));
  if (size_infos.size() > kMaxSizeInfos) size_infos.erase(size_infos.begin());
}

void ReportFailedLaunch(const Stream& stream, const Launch& launch, rtExceptionInfo_t& info,
                        absl::FunctionRef<void()> tell) {
  Function* function = FindFunction(launch.handle);
  Binary* binary = function != nullptr ? &function->binary : Lookup<Binary>(launch.handle);
  RuntimeBlock copy;
  DescribeLaunch(launch, function, binary, ArgumentsOnDevice(*stream.context, launch, copy), info.expandInfo);
  tell();
  if (binary != nullptr && binary->exception_callback != nullptr) {
    AfterCall([info, callback = binary->exception_callback, data = binary->exception_user_data]() mutable {
      callback(&info, data);
    });
  }
  AfterCall([copy, machine = core.machine]() mutable {
    const Lock lock;
    if (core.machine == machine) copy.Free();
  });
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
