// acl*: callbacks of every sort, and errors.
#include "sim/work/callbacks.h"

#include "sim/dispatch/behaviour.h"
#include "sim/work/failures.h"

namespace ascend_fake::sim {
namespace {

// Keeps the text that aclGetRecentErrMsg returned alive until the thread's next call of it.
struct ReturnedMessage {
  std::string text;
};

rtLastErrLevel_t ThreadLevel(uint32_t level) {
  if (level != ACL_RT_THREAD_LEVEL) Refuse(ACL_ERROR_INVALID_PARAM, "The level is %d, but must be 0 (thread).", level);
  return RT_THREAD_LEVEL;
}

// Registered by the function's address, so a repeat changes nothing.
void ListenForExceptions(rtTaskFailCallback key, rtTaskFailCallback callback) {
  if (key == nullptr) RefuseParam("The callback is null.");
  face::rtRegTaskFailCallbackByModule(absl::StrFormat("acl %p", reinterpret_cast<void*>(key)).c_str(), callback);
}

template <uint32_t rtExceptionInfo_t::*kField>
uint32_t FieldOf(const rtExceptionInfo_t* info) {
  return info != nullptr ? info->*kField : UINT32_MAX;
}

}  // namespace

SIMULATE(aclrtGetLastError, [](uint32_t level) { return face::rtGetLastError(ThreadLevel(level)); });
SIMULATE(aclrtPeekAtLastError, [](uint32_t level) { return face::rtPeekAtLastError(ThreadLevel(level)); });
SIMULATE(aclGetRecentErrMsg, [] {
  const std::string& text = PerThread<ReturnedMessage>().text = TakeErrorMessage();
  return text.empty() ? nullptr : text.c_str();
});

SAME_AS(aclrtSubscribeReport, rtSubscribeReport);
SAME_AS(aclrtUnSubscribeReport, rtUnSubscribeReport);
SAME_AS(aclrtProcessReport, rtProcessReport);
SAME_AS(aclrtSubscribeHostFunc, rtSubscribeHostFunc);
SAME_AS(aclrtUnSubscribeHostFunc, rtUnSubscribeHostFunc);
SAME_AS(aclrtProcessHostFunc, rtProcessHostFunc);
SAME_AS(aclrtLaunchHostFunc, rtsLaunchHostFunc);
SIMULATE(aclrtLaunchCallback, [](HostFunction function, void* argument, uint32_t block_type, void* stream) {
  if (block_type > ACL_CALLBACK_BLOCK)
    Refuse(ACL_ERROR_INVALID_PARAM, "The block type is %d, but must be 0 or 1.", block_type);
  face::rtCallbackLaunch(function, argument, stream, block_type == ACL_CALLBACK_BLOCK);
});

SIMULATE(aclrtSetExceptionInfoCallback,
         [](rtTaskFailCallback callback) { face::rtRegTaskFailCallbackByModule("acl", callback); });
SIMULATE(aclrtExceptionInfoCallbackRegister,
         [](rtTaskFailCallback callback) { ListenForExceptions(callback, callback); });
SIMULATE(aclrtExceptionInfoCallbackUnregister,
         [](rtTaskFailCallback callback) { ListenForExceptions(callback, nullptr); });
SIMULATE(aclrtGetTaskIdFromExceptionInfo, FieldOf<&rtExceptionInfo_t::taskid>);
SIMULATE(aclrtGetStreamIdFromExceptionInfo, FieldOf<&rtExceptionInfo_t::streamid>);
SIMULATE(aclrtGetThreadIdFromExceptionInfo, FieldOf<&rtExceptionInfo_t::tid>);
SIMULATE(aclrtGetDeviceIdFromExceptionInfo, FieldOf<&rtExceptionInfo_t::deviceid>);
SIMULATE(aclrtGetErrorCodeFromExceptionInfo, FieldOf<&rtExceptionInfo_t::retcode>);

SAME_AS(aclrtRegStreamStateCallback, rtsRegStreamStateCallback);
SAME_AS(aclrtRegDeviceStateCallback, rtsRegDeviceStateCallback);
SAME_AS(aclrtSetDeviceTaskAbortCallback, rtsSetDeviceTaskAbortCallback);

}  // namespace ascend_fake::sim
