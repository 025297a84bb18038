// A fixture with device 0 set, which releases what it made.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "ascend_fake/gtest.h"

#define EXPECT_OK(call) EXPECT_EQ((call), ACL_SUCCESS) << ascend_fake::RecentError()
#define ASSERT_OK(call) ASSERT_EQ((call), ACL_SUCCESS) << ascend_fake::RecentError()

namespace ascend_fake {

inline std::string RecentError() {
  const char* message = aclGetRecentErrMsg();
  return message != nullptr ? message : "";
}

inline MachineOptions OnChip(std::string_view soc) {
  MachineOptions options;
  options.soc = soc;
  return options;
}

class DeviceTest : public Test {
 protected:
  DeviceTest() : DeviceTest(MachineOptions::Faithful()) {}
  explicit DeviceTest(const MachineOptions& options) : Test(options) { EXPECT_OK(aclrtSetDevice(0)); }

  // Streams go first, which waits for their work.
  ~DeviceTest() override {
    aclrtSetDevice(0);
    for (aclrtStream stream : streams_) aclrtDestroyStream(stream);
    if (!cleanups_.empty()) aclrtSynchronizeDevice();
    for (const auto& cleanup : cleanups_) cleanup();
  }

  aclrtStream NewStream(uint32_t acl_flags = 0) {
    aclrtStream stream = nullptr;
    EXPECT_OK(aclrtCreateStreamWithConfig(&stream, 0, acl_flags));
    return streams_.emplace_back(stream);
  }

  template <typename T = void>
  T* NewDeviceBuffer(size_t bytes) {
    void* buffer = nullptr;
    EXPECT_OK(aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return static_cast<T*>(Keep(buffer, aclrtFree));
  }

  template <typename T = void>
  T* NewPinnedBuffer(size_t bytes) {
    void* buffer = nullptr;
    EXPECT_OK(aclrtMallocHost(&buffer, bytes));
    return static_cast<T*>(Keep(buffer, aclrtFreeHost));
  }

  // With no flags, a plain event.
  aclrtEvent NewEvent(uint32_t flags = 0) {
    aclrtEvent event = nullptr;
    EXPECT_OK(flags == 0 ? aclrtCreateEvent(&event) : aclrtCreateEventWithFlag(&event, flags));
    return Keep(event, aclrtDestroyEvent);
  }

  aclrtEvent NewExEvent(uint32_t flags = ACL_EVENT_SYNC) {
    aclrtEvent event = nullptr;
    EXPECT_OK(aclrtCreateEventExWithFlag(&event, flags));
    return Keep(event, aclrtDestroyEvent);
  }

  aclrtNotify NewNotify() {
    aclrtNotify notify = nullptr;
    EXPECT_OK(aclrtCreateNotify(&notify, 0));
    return Keep(notify, aclrtDestroyNotify);
  }

  // Releases `handle` at the end of the test.
  void* Keep(void* handle, aclError (*release)(void*)) {
    cleanups_.emplace_back([=] { release(handle); });
    return handle;
  }

 private:
  std::vector<aclrtStream> streams_;
  std::vector<std::function<void()>> cleanups_;
};

}  // namespace ascend_fake
