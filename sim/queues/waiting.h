// What memory queues, channels and event groups have in common: where they live, and how a call waits for one.
#pragma once

#include <cstdint>
#include <string>

#include "sim/devices/device.h"
#include "sim/work/scheduler.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {

// In place of a device's id, this names the host's own queues.
inline constexpr int32_t kHostCpuDevice = 65535;

inline int32_t QueueDevice(int64_t id) {
  return id == kHostCpuDevice || Lenient() ? static_cast<int32_t>(id) : DeviceAt(id).id;
}

// A timeout of 0 does not wait, and a negative one waits for ever. A host kernel may be the other end, so queued work
// runs even for a caller that only polls or serves.
inline bool AwaitOtherEnd(absl::FunctionRef<bool()> ready, absl::FunctionRef<std::string()> what, int32_t timeout_ms,
                          Patience patience) {
  const auto done = [&] { return ready() || (AdvanceAll() && ready()); };
  return timeout_ms == 0 ? done() : Await(done, what, timeout_ms, patience);
}

// These two are states that callers poll for, so they leave the last error alone.
[[noreturn]] inline void RefuseEmpty(const std::string& queue) {
  ThrowRefusal(ACL_ERROR_RT_QUEUE_EMPTY, "Nothing is in " + queue + ".", /*sets_last_error=*/false);
}

[[noreturn]] inline void RefuseFull(const std::string& queue) {
  ThrowRefusal(ACL_ERROR_RT_QUEUE_FULL, "There is no room in " + queue + ".", /*sets_last_error=*/false);
}

}  // namespace ascend_fake::sim
