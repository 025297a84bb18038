// acl*: devices, contexts, streams, events and notifies.
#include <utility>

#include "sim/dispatch/behaviour.h"
#include "sim/work/event.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr std::pair<uint32_t, uint32_t> kStreamFlags[] = {
    {ACL_STREAM_FAST_LAUNCH, RT_STREAM_FAST_LAUNCH},   {ACL_STREAM_FAST_SYNC, RT_STREAM_FAST_SYNC},
    {ACL_STREAM_PERSISTENT, RT_STREAM_PERSISTENT},     {ACL_STREAM_HUGE, RT_STREAM_HUGE},
    {ACL_STREAM_CPU_SCHEDULE, RT_STREAM_CPU_SCHEDULE}, {ACL_STREAM_DEVICE_USE_ONLY, RT_STREAM_CP_PROCESS_USE},
};

bool IsExternal(uint32_t flag) {
  if (flag > ACL_EVENT_RECORD_EXTERNAL) Refuse(ACL_ERROR_INVALID_PARAM, "The flag is %d, but must be 0 or 1.", flag);
  return flag == ACL_EVENT_RECORD_EXTERNAL;
}

}  // namespace

SAME_AS(aclrtGetDeviceCount, rtGetDeviceCount);
SAME_AS(aclrtSetDevice, rtSetDevice);
SAME_AS(aclrtResetDevice, rtDeviceReset);
SAME_AS(aclrtResetDeviceForce, rtDeviceResetForce);
SAME_AS(aclrtGetDevice, rtGetDevice);
SAME_AS(aclrtSynchronizeDevice, rtDeviceSynchronize);
SAME_AS(aclrtSynchronizeDeviceWithTimeout, rtDeviceSynchronizeWithTimeout);
SAME_AS(aclrtDeviceTaskAbort, rtDeviceTaskAbort);

SIMULATE(aclrtCreateContext, [](void*& context, int32_t id) { context = CreateContext(id).handle; });
SAME_AS(aclrtDestroyContext, rtCtxDestroy);
SAME_AS(aclrtSetCurrentContext, rtCtxSetCurrent);
SAME_AS(aclrtGetCurrentContext, rtCtxGetCurrent);
SAME_AS(aclrtCtxGetCurrentDefaultStream, rtCtxGetCurrentDefaultStream);
SIMULATE(aclrtGetPrimaryCtxState, [](int32_t id, uint32_t* flags, int32_t& active) {
  if (flags != nullptr) Refuse(ACL_ERROR_INVALID_PARAM, "flags is reserved and must be null.");
  face::rtsGetPrimaryCtxState(id, nullptr, &active);
});

SIMULATE(aclrtCreateStream, [](void*& stream) { stream = CreateCheckedStream(0, RT_STREAM_DEFAULT).handle; });
SIMULATE(aclrtCreateStreamWithConfig, [](void*& stream, int32_t priority, uint32_t flags) {
  uint32_t rt_flags = 0;
  for (const auto& [acl, rt] : kStreamFlags) rt_flags |= (flags & acl) != 0 ? rt : 0;
  stream = CreateCheckedStream(priority, rt_flags).handle;
});
SIMULATE(aclrtStreamGetFlags, [](Stream& stream, uint32_t& flags) {
  flags = 0;
  for (const auto& [acl, rt] : kStreamFlags) flags |= stream.HasFlag(rt) ? acl : 0;
});
SAME_AS(aclrtDestroyStream, rtStreamDestroy);
SAME_AS(aclrtDestroyStreamForce, rtStreamDestroyForce);
SAME_AS(aclrtSynchronizeStream, rtStreamSynchronize);
SAME_AS(aclrtSynchronizeStreamWithTimeout, rtStreamSynchronizeWithTimeout);
SIMULATE(aclrtStreamQuery, [](Stream& stream, aclrtStreamStatus& status) {
  status = QueryStream(stream) ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
});
SAME_AS(aclrtStreamAbort, rtStreamAbort);
SAME_AS(aclrtStreamStop, rtsStreamStop);
SAME_AS(aclrtStreamGetId, rtGetStreamId);
SAME_AS(aclrtStreamGetPriority, rtStreamGetPriority);
SAME_AS(aclrtDeviceGetStreamPriorityRange, rtDeviceGetStreamPriorityRange);
SAME_AS(aclrtGetStreamAvailableNum, rtsStreamGetAvailableNum);
SAME_AS(aclrtSetStreamFailureMode, rtStreamSetMode);
SAME_AS(aclrtSetStreamOverflowSwitch, rtSetStreamOverflowSwitch);
SAME_AS(aclrtGetStreamOverflowSwitch, rtGetStreamOverflowSwitch);
SAME_AS(aclrtSetStreamAttribute, rtsStreamSetAttribute);
SAME_AS(aclrtGetStreamAttribute, rtsStreamGetAttribute);

SAME_AS(aclrtSetDeviceResLimit, rtsSetDeviceResLimit);
SAME_AS(aclrtResetDeviceResLimit, rtsResetDeviceResLimit);
SAME_AS(aclrtGetDeviceResLimit, rtsGetDeviceResLimit);
SAME_AS(aclrtSetStreamResLimit, rtsSetStreamResLimit);
SAME_AS(aclrtResetStreamResLimit, rtsResetStreamResLimit);
SAME_AS(aclrtGetStreamResLimit, rtsGetStreamResLimit);
SAME_AS(aclrtUseStreamResInCurrentThread, rtsUseStreamResInCurrentThread);
SAME_AS(aclrtUnuseStreamResInCurrentThread, rtsNotUseStreamResInCurrentThread);
SAME_AS(aclrtGetResInCurrentThread, rtsGetResInCurrentThread);

SAME_AS(aclrtCreateEvent, rtEventCreate);
SAME_AS(aclrtCreateEventWithFlag, rtEventCreateWithFlag);
SAME_AS(aclrtCreateEventExWithFlag, rtsEventCreateEx);
SAME_AS(aclrtDestroyEvent, rtEventDestroy);
SAME_AS(aclrtRecordEvent, rtEventRecord);
SIMULATE(aclrtRecordEventWithFlag,
         [](Event& event, Stream& stream, uint32_t flag) { RecordEvent(event, stream, IsExternal(flag)); });
SAME_AS(aclrtStreamWaitEvent, rtStreamWaitEvent);
SIMULATE(aclrtStreamWaitEventWithFlag, [](Stream& stream, Event& event, uint32_t timeout_s, uint32_t flag) {
  WaitEvent(stream, event, timeout_s, IsExternal(flag));
});
SIMULATE(aclrtStreamWaitEventWithTimeout, [](Stream& stream, Event& event, int32_t timeout_s) {
  if (timeout_s < 0)
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The timeout is %d. Give seconds, or 0 for none.", timeout_s);
  WaitEvent(stream, event, std::max(timeout_s, 0));
});
SAME_AS(aclrtResetEvent, rtEventReset);
SAME_AS(aclrtSynchronizeEvent, rtEventSynchronize);
SAME_AS(aclrtSynchronizeEventWithTimeout, rtEventSynchronizeWithTimeout);
SIMULATE(aclrtQueryEvent, [](Event& event, aclrtEventStatus& status) {
  status = QueryEvent(event) ? ACL_EVENT_STATUS_COMPLETE : ACL_EVENT_STATUS_NOT_READY;
});
SAME_AS(aclrtQueryEventStatus, rtEventQueryStatus);
SAME_AS(aclrtQueryEventWaitStatus, rtEventQueryWaitStatus);
SAME_AS(aclrtEventElapsedTime, rtEventElapsedTime);
SIMULATE(aclrtEventGetTimestamp, [](Event& event, uint64_t& ticks) { ticks = EventTimestamp(event); });
SAME_AS(aclrtGetEventId, rtGetEventID);
SAME_AS(aclrtGetEventAvailNum, rtGetAvailEventNum);

SAME_AS(aclrtCreateNotify, rtsNotifyCreate);
SAME_AS(aclrtDestroyNotify, rtNotifyDestroy);
SAME_AS(aclrtRecordNotify, rtNotifyRecord);
SAME_AS(aclrtWaitAndResetNotify, rtNotifyWaitWithTimeOut);
SAME_AS(aclrtNotifyBatchReset, rtsNotifyBatchReset);
SAME_AS(aclrtGetNotifyId, rtGetNotifyID);

SAME_AS(aclrtCntNotifyCreate, rtCntNotifyCreateServer);
SAME_AS(aclrtCntNotifyDestroy, rtCntNotifyDestroy);
SAME_AS(aclrtCntNotifyRecord, rtsCntNotifyRecord);
SAME_AS(aclrtCntNotifyWaitWithTimeout, rtsCntNotifyWaitWithTimeout);
SAME_AS(aclrtCntNotifyReset, rtsCntNotifyReset);
SAME_AS(aclrtCntNotifyGetId, rtsCntNotifyGetId);

SAME_AS(aclrtValueWrite, rtsValueWrite);
SAME_AS(aclrtValueWait, rtsValueWait);

}  // namespace ascend_fake::sim
