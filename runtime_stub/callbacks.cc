// rt*: callbacks of every sort, and the last error.
#include "sim/work/callbacks.h"

#include "sim/dispatch/behaviour.h"
#include "sim/work/failures.h"

namespace ascend_fake::sim {
namespace {

// A null callback removes the one of that name.
template <typename Registry, typename Callback, typename Listener>
void Listen(std::string_view name, Callback callback, Listener listener) {
  callback != nullptr ? PerMachine<Registry>().Set(std::string(name), listener)
                      : PerMachine<Registry>().Set(std::string(name), nullptr);
}

int32_t& LastError(uint32_t level) {
  if (level > RT_CONTEXT_LEVEL) RefuseParam("The level is %d, but must be 0 (thread) or 1 (context).", level);
  return level == RT_THREAD_LEVEL ? Here().last_error : CurrentContext().last_error;
}

}  // namespace

SIMULATE(rtGetLastError, [](uint32_t level) { return std::exchange(LastError(level), 0); });
SIMULATE(rtPeekAtLastError, [](uint32_t level) { return LastError(level); });

SIMULATE(rtSubscribeReport, Subscribe);
SAME_AS(rtsSubscribeReport, rtSubscribeReport);
SAME_AS(rtSubscribeHostFunc, rtSubscribeReport);
SIMULATE(rtUnSubscribeReport, Unsubscribe);
SAME_AS(rtsUnSubscribeReport, rtUnSubscribeReport);
SAME_AS(rtUnSubscribeHostFunc, rtUnSubscribeReport);
SIMULATE(rtProcessReport, ProcessReports);
SAME_AS(rtsProcessReport, rtProcessReport);
SAME_AS(rtProcessHostFunc, rtProcessReport);
SIMULATE(rtCallbackLaunch, LaunchCallback);
SAME_AS(rtsCallbackLaunch, rtCallbackLaunch);
SIMULATE(rtsLaunchHostFunc, LaunchHostFunction);

SIMULATE(rtRegTaskFailCallbackByModule, [](std::string_view module, rtTaskFailCallback callback) {
  Listen<ExceptionListeners>(module, callback, callback);
});
SIMULATE(rtSetTaskFailCallback,
         [](rtTaskFailCallback callback) { Listen<ExceptionListeners>("", callback, callback); });
SIMULATE(rtsSetTaskFailCallback, [](std::string_view name, rtsTaskFailCallback callback, void* argument) {
  Listen<ExceptionListeners>(name, callback, [=](rtExceptionInfo_t* info) { callback(info, argument); });
});

SIMULATE(rtRegStreamStateCallback, [](std::string_view name, rtStreamStateCallback callback) {
  Listen<StreamListeners>(name, callback, [=](void* stream, aclrtStreamState state) {
    callback(stream, state == ACL_RT_STREAM_STATE_CREATE_POST);
  });
});
SIMULATE(rtsRegStreamStateCallback, [](std::string_view name, rtsStreamStateCallback callback, void* argument) {
  Listen<StreamListeners>(name, callback, [=](void* stream, aclrtStreamState state) {
    callback(stream, static_cast<rtStreamState>(state), argument);
  });
});

SIMULATE(rtRegDeviceStateCallbackEx, [](std::string_view name, rtDeviceStateCallback callback, uint32_t position) {
  if (position != DEV_CB_POS_FRONT && position != DEV_CB_POS_BACK) {
    RefuseParam("The position is %d, but must be 1 (front) or 2 (back).", position);
  }
  const auto opened = position == DEV_CB_POS_FRONT ? ACL_RT_DEVICE_STATE_SET_PRE : ACL_RT_DEVICE_STATE_SET_POST;
  const auto closed = position == DEV_CB_POS_FRONT ? ACL_RT_DEVICE_STATE_RESET_PRE : ACL_RT_DEVICE_STATE_RESET_POST;
  Listen<DeviceListeners>(name, callback, [=](int32_t id, aclrtDeviceState state) {
    if (state == opened || state == closed) callback(id, state == opened);
  });
});
SIMULATE(rtsRegDeviceStateCallback, [](std::string_view name, rtsDeviceStateCallback callback, void* argument) {
  Listen<DeviceListeners>(name, callback, [=](int32_t id, aclrtDeviceState state) {
    callback(id, static_cast<rtDeviceState>(state), argument);
  });
});

SIMULATE(rtSetTaskAbortCallBack, [](std::string_view name, rtTaskAbortCallBack callback, void* argument) {
  Listen<AbortListeners>(name, callback, [=](int32_t id, aclrtDeviceTaskAbortStage stage, uint32_t timeout) {
    callback(id, stage == ACL_RT_DEVICE_TASK_ABORT_PRE ? RT_DEVICE_ABORT_PRE : RT_DEVICE_ABORT_POST, timeout, argument);
  });
});
SIMULATE(rtsSetDeviceTaskAbortCallback, [](std::string_view name, rtsDeviceTaskAbortCallback callback, void* argument) {
  Listen<AbortListeners>(name, callback, [=](int32_t id, aclrtDeviceTaskAbortStage stage, uint32_t timeout) {
    callback(id, static_cast<rtDeviceTaskAbortStage>(stage), timeout, argument);
  });
});

}  // namespace ascend_fake::sim
