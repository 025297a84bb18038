// rt*: opening devices, and contexts.
#include "sim/dispatch/behaviour.h"
#include "sim/work/failures.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {

SIMULATE(rtGetDeviceCount, [](int32_t& count) {
  count = DeviceCount();
  if (count == 0)
    Refuse(ACL_ERROR_RT_NO_DEVICE, "ASCEND_RT_VISIBLE_DEVICES leaves no device. List ids in rising order.");
});
SAME_AS(rtsGetDeviceCount, rtGetDeviceCount);

SIMULATE(rtSetDevice, SetDevice);
SAME_AS(rtsSetDevice, rtSetDevice);
SAME_AS(rtSetDeviceEx, rtSetDevice);
SAME_AS(rtSetDeviceWithoutTsd, rtSetDevice);
SAME_AS(rtSetDeviceWithFlags, rtSetDevice);

SIMULATE(rtDeviceReset, ResetDevice);
SAME_AS(rtsResetDevice, rtDeviceReset);
SAME_AS(rtDeviceResetEx, rtDeviceReset);
SAME_AS(rtDeviceResetWithoutTsd, rtDeviceReset);
SIMULATE(rtDeviceResetForce, ResetDeviceForce);
SAME_AS(rtsDeviceResetForce, rtDeviceResetForce);

SIMULATE(rtGetDevice, [](int32_t& id) { id = CurrentDeviceId(); });
SAME_AS(rtsGetDevice, rtGetDevice);
SIMULATE(rtCtxGetDevice, [](int32_t& id) { id = CurrentDevice().id; });

SIMULATE(rtSetDefaultDeviceId, [](int32_t id) { SetDefaultDevice(id == -1 ? std::nullopt : std::optional(id)); });
SAME_AS(rtsSetDefaultDeviceId, rtSetDefaultDeviceId);

SIMULATE(rtDeviceSynchronizeWithTimeout, [](int32_t timeout_ms) {
  CheckTimeout(timeout_ms);
  SynchronizeContext(CurrentContext(), timeout_ms);
});
SAME_AS(rtsDeviceSynchronize, rtDeviceSynchronizeWithTimeout);
SIMULATE(rtDeviceSynchronize, [] { SynchronizeContext(CurrentContext(), kForever); });

SIMULATE(rtDeviceTaskAbort, [](int32_t id, uint32_t timeout) { AbortDevice(DeviceAt(id), timeout); });
SAME_AS(rtsDeviceTaskAbort, rtDeviceTaskAbort);

SIMULATE(rtSetDeviceFailureMode, [](uint64_t mode) { SetFailureMode(*CurrentContext().default_stream, mode); });

SIMULATE(rtCtxCreate, [](void*& context, uint64_t /*flags*/, int32_t id) { context = CreateContext(id).handle; });
SAME_AS(rtCtxCreateEx, rtCtxCreate);
SAME_AS(rtsCtxCreate, rtCtxCreate);

SIMULATE(rtCtxDestroy, [](Address context) { DestroyContext(context); });
SAME_AS(rtCtxDestroyEx, rtCtxDestroy);
SAME_AS(rtsCtxDestroy, rtCtxDestroy);

SIMULATE(rtCtxSetCurrent, [](void* context) {
  context != nullptr ? SetCurrentContext(context) : RefuseIfStrict(BadArgument(), "The context is null.");
});
SAME_AS(rtsCtxSetCurrent, rtCtxSetCurrent);

SIMULATE(rtCtxGetCurrent, [](void*& handle) {
  const Context* context = Options().implicit_device ? FindCurrentContext() : BoundContext();
  if (context == nullptr) RefuseNoContext(/*sets_last_error=*/false);
  handle = context->shown;
});
SAME_AS(rtsCtxGetCurrent, rtCtxGetCurrent);

SIMULATE(rtGetPriCtxByDeviceId, [](int32_t id, void*& handle) {
  const Context* context = DeviceAt(id).default_context;
  if (context == nullptr || !context->open) Refuse(ACL_ERROR_RT_CONTEXT_NULL, "Device %d is not set.", id);
  handle = context->handle;
});

SIMULATE(rtsGetPrimaryCtxState, [](int32_t id, uint32_t* flags, int32_t& active) {
  active = DeviceAt(id).set_count > 0 ? 1 : 0;
  if (flags != nullptr) *flags = 0;
});

SIMULATE(rtCtxGetCurrentDefaultStream, [](void*& stream) { stream = CurrentContext().default_stream->handle; });
SAME_AS(rtsCtxGetCurrentDefaultStream, rtCtxGetCurrentDefaultStream);

}  // namespace ascend_fake::sim
