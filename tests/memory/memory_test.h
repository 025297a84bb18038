// What the memory tests have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/support/device_test.h"

namespace ascend_fake {

using Bytes = std::vector<uint8_t>;

inline constexpr size_t kMiB = size_t{1} << 20;
inline constexpr size_t kHugePage = 2 * kMiB;

inline constexpr aclrtMemcpyKind kH2H = ACL_MEMCPY_HOST_TO_HOST;
inline constexpr aclrtMemcpyKind kH2D = ACL_MEMCPY_HOST_TO_DEVICE;
inline constexpr aclrtMemcpyKind kD2H = ACL_MEMCPY_DEVICE_TO_HOST;
inline constexpr aclrtMemcpyKind kD2D = ACL_MEMCPY_DEVICE_TO_DEVICE;
inline constexpr aclrtMemcpyKind kInner = ACL_MEMCPY_INNER_DEVICE_TO_DEVICE;

inline constexpr aclError kAclInvalid = ACL_ERROR_INVALID_PARAM;
inline constexpr aclError kRtInvalid = ACL_ERROR_RT_PARAM_INVALID;
inline constexpr aclError kUnsupported = ACL_ERROR_RT_FEATURE_NOT_SUPPORT;

inline Bytes BytesAt(const void* address, size_t count) { return ReadDevice<uint8_t>(address, count); }

inline size_t FreeDeviceBytes() {
  size_t free_bytes = 0;
  size_t total = 0;
  EXPECT_OK(aclrtGetMemInfo(ACL_HBM_MEM, &free_bytes, &total));
  return free_bytes;
}

inline aclrtMemLocation LocationOf(const void* address) {
  aclrtPtrAttributes attributes = {};
  EXPECT_OK(aclrtPointerGetAttributes(address, &attributes));
  return attributes.location;
}

inline aclrtPhysicalMemProp OnDeviceMemory(uint32_t device = 0) {
  return {ACL_MEM_HANDLE_TYPE_NONE,
          ACL_MEM_ALLOCATION_TYPE_PINNED,
          ACL_HBM_MEM_HUGE,
          {device, ACL_MEM_LOCATION_TYPE_DEVICE},
          0};
}

inline aclrtDrvMemHandle NewPhysical(const aclrtPhysicalMemProp& properties = OnDeviceMemory()) {
  aclrtDrvMemHandle handle = nullptr;
  EXPECT_OK(aclrtMallocPhysical(&handle, kHugePage, &properties, 0));
  return handle;
}

inline uint8_t* Reserve(size_t bytes) {
  void* address = nullptr;
  EXPECT_OK(aclrtReserveMemAddress(&address, bytes, 0, nullptr, 0));
  return static_cast<uint8_t*>(address);
}

class MemoryTest : public DeviceTest {
 protected:
  using DeviceTest::DeviceTest;

  uint8_t* DeviceFilledWith(uint8_t value, size_t bytes = 64) {
    auto* buffer = NewDeviceBuffer<uint8_t>(bytes);
    WriteDevice(buffer, Bytes(bytes, value));
    return buffer;
  }

  template <typename T>
  T* DeviceCopyOf(const std::vector<T>& values) {
    auto* buffer = NewDeviceBuffer<T>(values.size() * sizeof(T));
    WriteDevice(buffer, values);
    return buffer;
  }

  // Keeps the machine, and so the fixture's buffers.
  static void SwitchTo(const MachineOptions& options) { Reconfigure(options); }

  aclrtStream stream_ = NewStream();
};

}  // namespace ascend_fake
