// ge::RuntimeStub with the failure switches of the graph compiler's stub. Both work on every function.
//
//   g_runtime_stub_mock = "rtMalloc";                // Returns -1 until the string changes.
//   RTS_STUB_RETURN_VALUE(rtMemcpy, rtError_t, -1);  // The next call returns -1.
//
// New tests are better served by Fail<> in "ascend_fake/gtest.h".
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "ascend_fake/internal/injection.h"
#include "ascend_fake/internal/reset.h"
#include "ascend_fake/internal/stub_scope.h"
#include "ascend_fake/runtime_stub.h"

// Tests written for the graph compiler's stub count on it to include this.
#if __has_include("mmpa/mmpa_api.h")
#include "mmpa/mmpa_api.h"
#endif

// Queues the result of one call, first in first out. A status of 0 lets that call do its work.
#define RTS_STUB_RETURN_VALUE(function, Type, value) \
  ::ascend_fake::internal::QueueResult<Type>(::ascend_fake::Api::function, static_cast<Type>(value))

// Queues what one call writes to an output of type `Type*`. `name` chooses among several.
#define RTS_STUB_OUTBOUND_VALUE(function, Type, name, value) \
  ::ascend_fake::internal::QueueOutput<Type>(::ascend_fake::Api::function, ::function, #name, value)

// Both empty all the queues.
#define RTS_STUB_SETUP() ::rtStubTearDown()
#define RTS_STUB_TEARDOWN() ::rtStubTearDown()

// A queue needs no declaration.
#define RTS_STUB_RETURN_EXTERN(function, Type)
#define RTS_STUB_OUTBOUND_EXTERN(function, Type, name)

namespace ascend_fake::internal {

ASCEND_FAKE_EXPORT inline std::atomic<int32_t> get_device_way = 0;

ASCEND_FAKE_EXPORT void SetQueueEntityType(uint32_t type);

ASCEND_FAKE_EXPORT inline const bool kRtResetHandled = [] {
  reset_handlers[static_cast<int>(Family::kRt)] = [] {
    get_device_way = 0;
    StubScope::FinishReset(Family::kRt);
  };
  return true;
}();

}  // namespace ascend_fake::internal

extern "C" {

inline void rtStubTearDown() {
  ascend_fake::internal::DropQueuedValues(ascend_fake::internal::Family::kRt);
  ascend_fake::internal::DropQueuedValues(ascend_fake::internal::Family::kAcl);
}

// The value is only stored: rtGetDevice always reaches its virtual.
inline void SetMockRtGetDeviceWay(int32_t way) { ascend_fake::internal::get_device_way = way; }
inline int32_t GetMockRtGetDeviceWay() { return ascend_fake::internal::get_device_way; }

// What rtMemQueueQuery reports as the entity type of every queue, until it is set again.
inline void SetMemQueueEntityType(uint32_t type) { ascend_fake::internal::SetQueueEntityType(type); }

}  // extern "C"

namespace ge {

// Sets an environment variable, and unsets it at the end of the scope.
class EnvGuard {
 public:
  EnvGuard(const char* name, const char* value) : name_(name) { setenv(name, value, /*replace=*/1); }
  EnvGuard(const EnvGuard&) = delete;
  EnvGuard& operator=(const EnvGuard&) = delete;
  ~EnvGuard() { unsetenv(name_.c_str()); }

 private:
  const std::string name_;
};

}  // namespace ge
