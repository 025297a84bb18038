// rt*: events, notifies and value waits.
#include "sim/dispatch/behaviour.h"
#include "sim/work/event.h"
#include "sim/work/notify.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {

SIMULATE(rtEventCreate, [](void*& event) { event = CreateEvent(RT_EVENT_DEFAULT, /*ex=*/false).handle; });
SIMULATE(rtsEventCreate, [](void*& event, uint64_t flags) {
  event = CreateEvent(flags == RT_EVENT_FLAG_DEFAULT ? RT_EVENT_DEFAULT : flags, /*ex=*/false).handle;
});
SIMULATE(rtEventCreateWithFlag, [](void*& event, uint32_t flags) { event = CreateEvent(flags, /*ex=*/false).handle; });
SIMULATE(rtsEventCreateEx, [](void*& event, uint64_t flags) { event = CreateEvent(flags, /*ex=*/true).handle; });
SAME_AS(rtEventCreateExWithFlag, rtsEventCreateEx);

SIMULATE(rtEventDestroy, DestroyEvent);
SAME_AS(rtsEventDestroy, rtEventDestroy);
SAME_AS(rtEventDestroySync, rtEventDestroy);

SIMULATE(rtEventRecord, [](Event& event, Stream& stream) { RecordEvent(event, stream); });
SAME_AS(rtsEventRecord, rtEventRecord);

SIMULATE(rtStreamWaitEvent,
         [](Stream& stream, Event& event) { WaitEvent(stream, event, PerMachine<OpTimeouts>().wait_s); });
SIMULATE(rtStreamWaitEventWithTimeout,
         [](Stream& stream, Event& event, uint32_t timeout_s) { WaitEvent(stream, event, timeout_s); });
SAME_AS(rtsEventWait, rtStreamWaitEventWithTimeout);

SIMULATE(rtEventReset, ResetEvent);
SAME_AS(rtsEventReset, rtEventReset);

SIMULATE(rtEventSynchronizeWithTimeout, SynchronizeEvent);
SAME_AS(rtsEventSynchronize, rtEventSynchronizeWithTimeout);
SIMULATE(rtEventSynchronize, [](Event& event) { SynchronizeEvent(event, kForever); });

SIMULATE(rtEventQuery, [](Event& event) { return QueryEvent(event) ? 0 : ACL_ERROR_RT_EVENT_NOT_COMPLETE; });
SIMULATE(rtEventQueryStatus, [](Event& event, rtEventStatus_t& status) {
  status = QueryEventRecorded(event) ? RT_EVENT_RECORDED : RT_EVENT_INIT;
});
SAME_AS(rtsEventQueryStatus, rtEventQueryStatus);
SIMULATE(rtEventQueryWaitStatus, [](Event& event, rtEventWaitStatus_t& status) {
  status = QueryEventWaits(event) ? EVENT_STATUS_COMPLETE : EVENT_STATUS_NOT_READY;
});

SIMULATE(rtEventElapsedTime, [](float& ms, Event& start, Event& end) { ms = ElapsedMilliseconds(start, end); });
SAME_AS(rtsEventElapsedTime, rtEventElapsedTime);
SIMULATE(rtEventGetTimeStamp, [](uint64_t& ticks, Event& event) { ticks = EventTimestamp(event); });
SAME_AS(rtsEventGetTimeStamp, rtEventGetTimeStamp);

SIMULATE(rtGetEventID, [](Event& event, uint32_t& id) { id = EventId(event); });
SAME_AS(rtsEventGetId, rtGetEventID);

SIMULATE(rtGetAvailEventNum, [](uint32_t& count) {
  count = Device::max_events() - std::min(CurrentDevice().event_ids.in_use(), Device::max_events());
});
SAME_AS(rtsEventGetAvailNum, rtGetAvailEventNum);

SIMULATE(rtsNotifyCreate, [](void*& notify, uint64_t flag) { notify = CreateNotify(CurrentDevice(), flag).handle; });
SIMULATE(rtNotifyCreateWithFlag,
         [](int32_t id, void*& notify, uint32_t flag) { notify = CreateNotify(DeviceAt(id), flag).handle; });
SIMULATE(rtNotifyCreate, [](int32_t id, void*& notify) { notify = CreateNotify(DeviceAt(id), 0).handle; });

SIMULATE(rtNotifyDestroy, DestroyNotify);
SAME_AS(rtsNotifyDestroy, rtNotifyDestroy);
SIMULATE(rtNotifyRecord, RecordNotify);
SAME_AS(rtsNotifyRecord, rtNotifyRecord);

SIMULATE(rtNotifyWaitWithTimeOut, WaitNotify);
SAME_AS(rtsNotifyWaitAndReset, rtNotifyWaitWithTimeOut);
SIMULATE(rtNotifyWait,
         [](Notify& notify, Stream& stream) { WaitNotify(notify, stream, PerMachine<OpTimeouts>().wait_s); });

SIMULATE(rtNotifyReset, ResetNotify);
SIMULATE(rtsNotifyBatchReset, [](void*& first, uint32_t count) {
  if (count == 0) RefuseParam("The count is 0.");
  for (uint32_t i = 0; i < count; ++i) {
    if ((&first)[i] == nullptr) RefuseParam("Notify %d of the list is null.", i);
    ResetNotify(Resolve<Notify>((&first)[i]));
  }
});

SIMULATE(rtGetNotifyID, [](Notify& notify, uint32_t& id) {
  CurrentContext();
  id = notify.id;
});
SAME_AS(rtsNotifyGetId, rtGetNotifyID);

SIMULATE(rtCntNotifyCreateServer, [](void*& notify, uint64_t flags) {
  if (flags != 0) RefuseParam("The flags are %d, but must be 0.", flags);
  notify = CreateCountNotify(CurrentDevice()).handle;
});
SIMULATE(rtCntNotifyCreate, [](int32_t id, void*& notify) {
  CurrentContext();
  notify = CreateCountNotify(DeviceAt(id)).handle;
});
SAME_AS(rtCntNotifyCreateWithFlag, rtCntNotifyCreate);
SIMULATE(rtCntNotifyDestroy, DestroyCountNotify);

SIMULATE(rtsCntNotifyRecord, [](CountNotify& notify, Stream& stream, const rtCntNotifyRecordInfo_t& info) {
  RecordCountNotify(notify, stream, info.mode, info.value);
});
SAME_AS(rtCntNotifyRecord, rtsCntNotifyRecord);

SIMULATE(rtsCntNotifyWaitWithTimeout, [](CountNotify& notify, Stream& stream, const rtCntNotifyWaitInfo_t& info) {
  WaitCountNotify(notify, stream, info.mode, info.value, info.timeout, info.isClear);
});
SAME_AS(rtCntNotifyWaitWithTimeout, rtsCntNotifyWaitWithTimeout);

SIMULATE(rtsCntNotifyReset, [](CountNotify& notify, Stream& stream) {
  RecordCountNotify(notify, stream, ACL_RT_CNT_NOTIFY_RECORD_SET_VALUE_MODE, 0);
});
SAME_AS(rtCntNotifyReset, rtsCntNotifyReset);

SIMULATE(rtsCntNotifyGetId, [](CountNotify& notify, uint32_t& id) { id = notify.id; });
SAME_AS(rtGetCntNotifyId, rtsCntNotifyGetId);

SIMULATE(rtsValueWrite, [](Address address, uint64_t value, uint32_t flag, Stream& stream) {
  WriteValue(address, value, flag, stream);
});
SIMULATE(rtsValueWait, [](Address address, uint64_t value, uint32_t flag, Stream& stream) {
  WaitValue(address, value, flag, stream);
});

}  // namespace ascend_fake::sim
