// Task ids and tags, tasks that run no kernel of a binary, and rtGeneralCtrl.
#include <string_view>
#include <utility>

#include "sim/dispatch/behaviour.h"
#include "sim/kernels/float_status.h"
#include "sim/kernels/requests.h"
#include "sim/kernels/runtime_memory.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxTagBytes = 1023;
constexpr uint8_t kDirectCall = 0xFF;
constexpr uint32_t kRawTaskBytes = 64;
constexpr uint64_t kFftsContextBytes = 128;

void SendDescriptor(const void* descriptor, uint64_t size, Stream& stream, uint8_t control_type) {
  LaunchRequest request;
  request.engine = Engine::kOther;
  request.control_type = control_type;
  SetArguments(request, descriptor, size, false);
  Send(stream, request);
}

void LaunchFftsPlus(const rtFftsPlusTaskInfo_t* task, Stream& stream, uint8_t control_type) {
  if (!Lenient()) {
    if (!ChipHasFftsPlus()) RefuseOnThisChip();
    const rtFftsPlusSqe_t& entry = *NotNull(NotNull(task, "fftsPlusTaskInfo")->fftsPlusSqe, "fftsPlusSqe");
    NotNull(task->descBuf, "descBuf");
    if (entry.readyContextNum == 0) RefuseParam("readyContextNum is 0, so the task could never start.");
    if (task->descBufLen != entry.totalContextNum * kFftsContextBytes) {
      RefuseParam("descBufLen is %d, but there are %d contexts of 128 bytes.", task->descBufLen,
                  uint32_t{entry.totalContextNum});
    }
  }
  SendDescriptor(task, sizeof(*task), stream, control_type);
}

void LaunchRawTask(const void* entry, uint32_t size, Stream& stream, uint32_t flags, uint8_t control_type) {
  if (!Lenient() && (ThisChip().Is("Ascend310P") || ThisChip().Is("Ascend910"))) RefuseOnThisChip();
  if ((flags & ~(RT_KERNEL_DUMPFLAG | RT_KERNEL_CMDLIST_NOT_FREE)) != 0) {
    RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                   "flag is %#x, but may hold only RT_KERNEL_DUMPFLAG and RT_KERNEL_CMDLIST_NOT_FREE.", flags);
  }
  if (size != kRawTaskBytes) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "sqeLen is %d, but must be 64.", size);
  SendDescriptor(entry, size, stream, control_type);
}

void RequireFloatStatus() {
  if (!Lenient() && !ChipHasFftsPlus() && !ThisChip().Is("Ascend950")) RefuseOnThisChip();
}

// rtGeneralCtrl's array of arguments.
class ControlWords {
 public:
  ControlWords(const uintptr_t* words, uint32_t count, uint32_t type) : words_(words), count_(count), type_(type) {}

  // Calls a C function's behaviour, or a function, with the words as its arguments.
  template <typename... Args>
  rtError_t Call(const Behaviour<rtError_t(Args...)>& behaviour) const {
    return Call(behaviour.run);
  }
  template <typename... Args>
  rtError_t Call(rtError_t (*function)(Args...)) const {
    if (count_ != sizeof...(Args)) RefuseParam("num is %d, but type %d takes %d.", count_, type_, sizeof...(Args));
    return Spread(function, std::index_sequence_for<Args...>());
  }

 private:
  template <typename... Args, size_t... kIndex>
  rtError_t Spread(rtError_t (*function)(Args...), std::index_sequence<kIndex...> /*indices*/) const {
    return function(As<Args>(words_[kIndex])...);
  }

  template <typename T>
  static T As(uintptr_t word) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(word);
    } else {
      return static_cast<T>(word);
    }
  }

  const uintptr_t* words_;
  uint32_t count_;
  uint32_t type_;
};

// These differ from their C functions only in the control type that the journal shows.
rtError_t ControlFftsPlus(const rtFftsPlusTaskInfo_t* task, void* stream) {
  LaunchFftsPlus(task, Stream::FromHandle(stream), RT_GNL_CTRL_TYPE_FFTS_PLUS);
  return RT_ERROR_NONE;
}

rtError_t ControlFftsPlusWithFlag(const rtFftsPlusTaskInfo_t* task, void* stream, uint32_t /*flags*/) {
  LaunchFftsPlus(task, Stream::FromHandle(stream), RT_GNL_CTRL_TYPE_FFTS_PLUS_FLAG);
  return RT_ERROR_NONE;
}

rtError_t ControlRawTask(const void* entry, uint32_t size, void* stream) {
  LaunchRawTask(entry, size, Stream::FromHandle(stream), RT_KERNEL_DEFAULT, RT_GNL_CTRL_TYPE_STARS_TSK);
  return RT_ERROR_NONE;
}

rtError_t ControlRawTaskWithFlag(const void* entry, uint32_t size, void* stream, uint32_t flags) {
  LaunchRawTask(entry, size, Stream::FromHandle(stream), flags, RT_GNL_CTRL_TYPE_STARS_TSK_FLAG);
  return RT_ERROR_NONE;
}

rtError_t GeneralControl(const uintptr_t& first_word, uint32_t count, uint32_t type) {
  const ControlWords words(&first_word, count, type);
  switch (type) {
    case RT_GNL_CTRL_TYPE_MEMCPY_ASYNC_CFG:
      return words.Call(face::rtMemcpyAsyncWithCfg);
    case RT_GNL_CTRL_TYPE_REDUCE_ASYNC_CFG:
      return words.Call(face::rtReduceAsyncWithCfg);
    case RT_GNL_CTRL_TYPE_FFTS_PLUS_FLAG:
      return words.Call(ControlFftsPlusWithFlag);
    case RT_GNL_CTRL_TYPE_FFTS_PLUS:
      return words.Call(ControlFftsPlus);
    case RT_GNL_CTRL_TYPE_NPU_GET_FLOAT_STATUS:
      return words.Call(face::rtNpuGetFloatStatus);
    case RT_GNL_CTRL_TYPE_NPU_CLEAR_FLOAT_STATUS:
      return words.Call(face::rtNpuClearFloatStatus);
    case RT_GNL_CTRL_TYPE_STARS_TSK:
      return words.Call(ControlRawTask);
    case RT_GNL_CTRL_TYPE_CMO_TSK:
      return words.Call(face::rtCmoTaskLaunch);
    case RT_GNL_CTRL_TYPE_BARRIER_TSK:
      return words.Call(face::rtBarrierTaskLaunch);
    case RT_GNL_CTRL_TYPE_STARS_TSK_FLAG:
      return words.Call(ControlRawTaskWithFlag);
    case RT_GNL_CTRL_TYPE_SET_STREAM_TAG:
      return words.Call(face::rtSetStreamTag);
    case RT_GNL_CTRL_TYPE_MULTIPLE_TSK:
      return words.Call(face::rtMultipleTaskInfoLaunch);
    case RT_GNL_CTRL_TYPE_NPU_GET_FLOAT_DEBUG_STATUS:
      return words.Call(face::rtNpuGetFloatDebugStatus);
    case RT_GNL_CTRL_TYPE_NPU_CLEAR_FLOAT_DEBUG_STATUS:
      return words.Call(face::rtNpuClearFloatDebugStatus);
    default:
      RefuseParam("type is %d, but types run from 0 to 15, without 7 and 8.", type);
  }
}

}  // namespace

SIMULATE(rtGetTaskIdAndStreamID, [](uint32_t& task_id, uint32_t& stream_id) {
  task_id = Here().last_task_id;
  stream_id = Here().last_stream_id;
});
SIMULATE(rtsGetThreadLastTaskId, [](uint32_t& task_id) { task_id = Here().last_task_id; });

SIMULATE(rtSetTaskTag, [](std::string_view tag) {
  if (tag.empty()) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "taskTag is empty.");
  Here().task_tag = tag.substr(0, kMaxTagBytes);
});
SIMULATE(rtSetExceptionExtInfo, [](const rtArgsSizeInfo_t& info) {
  Here().exception_info = info;
  WriteNote(info.infoAddr);
});

ACCEPT(rtCacheLastTaskOpInfo, [](Address /*info*/, size_t size) {
  constexpr size_t kMaxBytes = 65536;
  if (size == 0) Refuse(BadArgument(), "infoSize is 0.");
  if (size > kMaxBytes) RefuseParam("infoSize is %d, but the limit is %d.", size, kMaxBytes);
  RequireLastTaskInModel();
});

SIMULATE(rtNopTask, SubmitNoOp);

// The real runtime has retired kernel fusion, and ignores its marks.
ACCEPT(rtKernelFusionStart, [] {});
ACCEPT(rtKernelFusionEnd, [] {});

// No dump is written, so the description of what to dump is not read.
ACCEPT(rtDatadumpInfoLoadWithFlag, [](const void* info, uint32_t size, uint32_t flag) {
  if (info == nullptr || size == 0) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "dumpInfo is null or empty.");
  if (flag != RT_KERNEL_DEFAULT && flag != RT_KERNEL_CUSTOM_AICPU) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "flag is %#x, but must be 0 or RT_KERNEL_CUSTOM_AICPU.", flag);
  }
  CurrentContext();
});
ACCEPT(rtDatadumpInfoLoad,
       [](const void* info, uint32_t size) { return face::rtDatadumpInfoLoadWithFlag(info, size, RT_KERNEL_DEFAULT); });

SIMULATE(rtFftsPlusTaskLaunch,
         [](const rtFftsPlusTaskInfo_t* task, Stream& stream) { LaunchFftsPlus(task, stream, kDirectCall); });
SAME_AS(rtFftsPlusTaskLaunchWithFlag, rtFftsPlusTaskLaunch);
SIMULATE(rtStarsTaskLaunch, [](const void* entry, uint32_t size, Stream& stream) {
  LaunchRawTask(entry, size, stream, RT_KERNEL_DEFAULT, kDirectCall);
});
SIMULATE(rtStarsTaskLaunchWithFlag, [](const void* entry, uint32_t size, Stream& stream, uint32_t flags) {
  LaunchRawTask(entry, size, stream, flags, kDirectCall);
});
SAME_AS(rtLaunchDvppTask, rtStarsTaskLaunch);
SIMULATE(rtCCULaunch, [](const rtCcuTaskInfo_t* task, void* stream) {
  if (!ThisChip().Is("Ascend950")) RefuseOnThisChip();
  if (NotNull(task, "taskInfo")->instCnt == 0 || task->instStartId > INT16_MAX) {
    RefuseParam("instCnt is %d and instStartId is %d, but they must be above 0 and below 32768.", task->instCnt,
                task->instStartId);
  }
  if (task->argSize != 1 && task->argSize != 13) RefuseParam("argSize is %d, but must be 1 or 13.", task->argSize);
  SendDescriptor(task->args, task->argSize * sizeof(uint64_t), Stream::FromHandle(stream), kDirectCall);
});
CHIP_LACKS(rtLaunchDqsTask, [] { RefuseOnThisChip(); });
SIMULATE(rtGeneralCtrl, GeneralControl);

SIMULATE(rtNpuGetFloatDebugStatus, [](void* output, uint64_t size, uint32_t /*mode*/, Stream& stream) {
  ReadFloatStatus(stream, output, size, true);
});
SIMULATE(rtNpuClearFloatDebugStatus, [](uint32_t /*mode*/, Stream& stream) { ClearFloatStatus(stream); });
SIMULATE(rtNpuGetFloatStatus, [](void* output, uint64_t size, uint32_t mode, void* stream) {
  RequireFloatStatus();
  return face::rtNpuGetFloatDebugStatus(output, size, mode, stream);
});
SIMULATE(rtNpuClearFloatStatus, [](uint32_t mode, void* stream) {
  RequireFloatStatus();
  return face::rtNpuClearFloatDebugStatus(mode, stream);
});
SAME_AS(rtsNpuGetFloatOverFlowStatus, rtNpuGetFloatStatus);
SAME_AS(rtsNpuClearFloatOverFlowStatus, rtNpuClearFloatStatus);
SAME_AS(rtsNpuGetFloatOverFlowDebugStatus, rtNpuGetFloatDebugStatus);
SAME_AS(rtsNpuClearFloatOverFlowDebugStatus, rtNpuClearFloatDebugStatus);

SIMULATE(rtGetDeviceSatStatus,
         [](void* output, uint64_t size, Stream& stream) { ReadFloatStatus(stream, output, size, false); });
SIMULATE(rtCleanDeviceSatStatus, ClearFloatStatus);
SAME_AS(rtsGetFloatOverflowStatus, rtGetDeviceSatStatus);
SAME_AS(rtsResetFloatOverflowStatus, rtCleanDeviceSatStatus);

// ACL leaves the null checks of these two to the runtime.
SIMULATE(rtCtxGetOverflowAddr, [](void** address) {
  if (address == nullptr) RefuseParam("overflowAddr is null.");
  *address = OverflowAddress();
});
SAME_AS(rtsCtxGetFloatOverflowAddr, rtCtxGetOverflowAddr);
SIMULATE(rtsGetHardwareSyncAddr, [](void** address) {
  if (address == nullptr) RefuseParam("addr is null.");
  if (!ChipHasFftsPlus()) RefuseOnThisChip();
  *address = HardwareSyncAddress();
});
SIMULATE(rtGetC2cCtrlAddr, [](uint64_t& address, uint32_t& size) {
  if (ThisChip().Is("Ascend950")) RefuseOnThisChip();
  address = ToWord(HardwareSyncAddress());
  size = kSyncAreaBytes;
});
SAME_AS(rtsGetInterCoreSyncAddr, rtGetC2cCtrlAddr);

}  // namespace ascend_fake::sim
