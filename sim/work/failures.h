// Task failures, aborts, and the callbacks that hear of them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "sim/work/stream.h"

namespace ascend_fake::sim {

// The running task fails: the stream, or in stop mode the context, keeps `code`, and exception callbacks hear of it.
void FailTask(Stream& stream, Task& task, int32_t code, std::string_view reason = {});

// The wait at the front of the stream has timed out.
void FailWait(Stream& stream, Task& task);

void SetFailureMode(Stream& stream, uint64_t mode);
void AbortStream(Stream& stream);
void AbortDevice(Device& device, uint32_t timeout);

// Callbacks that callers register by name; an empty function removes one.
template <typename... Args>
class Listeners {
 public:
  void Set(const std::string& name, std::function<void(Args...)> listener) {
    if (listener) {
      listeners_[name] = std::move(listener);
    } else {
      listeners_.erase(name);
    }
  }

  // Runs them as user code.
  static void Notify(Args... args) {
    const Listeners* self = per_machine_state<Listeners>;
    if (self == nullptr || self->listeners_.empty()) return;
    RunUserCode([&, listeners = self->listeners_] {
      for (const auto& [name, listener] : listeners) listener(args...);
    });
  }

  const auto& all() const { return listeners_; }

 private:
  std::map<std::string, std::function<void(Args...)>> listeners_;
};

using ExceptionListeners = Listeners<rtExceptionInfo_t*>;
using StreamListeners = Listeners<void*, aclrtStreamState>;
using DeviceListeners = Listeners<int32_t, aclrtDeviceState>;
using AbortListeners = Listeners<int32_t, aclrtDeviceTaskAbortStage, uint32_t>;

}  // namespace ascend_fake::sim
