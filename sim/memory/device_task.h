// For the runtime's built-in tasks, which can reach only memory that the device knows.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "sim/memory/access.h"
#include "sim/work/failures.h"

namespace ascend_fake::sim {

inline constexpr uint64_t kMaxDeviceCopyBytes = uint64_t{4} << 30;

// Null if the task cannot go on, and then it has failed. A lenient machine skips the work instead where the address is
// not one of its own, since it may be an invented one.
inline char* DeviceAccess(Stream& stream, Task& task, const void* address, uint64_t bytes, Mode mode, int16_t operand) {
  if (FindBuffer(address) == nullptr) {
    if (!Lenient()) {
      FailTask(stream, task, ACL_ERROR_RT_SYS_DMA, absl::StrFormat("%p is not memory of the device.", address));
    }
    return nullptr;
  }
  char* data = TaskAccess(stream, task, address, bytes, mode, operand);
  if (data == nullptr) FailTask(stream, task, ACL_ERROR_RT_SYS_DMA);
  return data;
}

struct AddressUse {
  const void* address;
  int16_t operand;
};

// Queues a Step of kOtherTask that keeps some buffers in use.
inline void SubmitUsing(Stream& stream, const Ref<Action>& action, const void* handle,
                        std::initializer_list<uint64_t> words, std::initializer_list<AddressUse> uses) {
  const Task& task = SubmitStep(stream, Kind::kOtherTask, action, handle, words);
  for (const AddressUse& use : uses) WillUse(task, use.address, use.operand, use.operand == kDestination);
}

// Queues one that only takes its place in the stream.
inline void SubmitWithoutEffect(Stream& stream, const void* handle, std::initializer_list<uint64_t> words) {
  SubmitStep(stream, Kind::kOtherTask, Do([](Stream& /*stream*/, Task& /*task*/) {}), handle, words);
}

template <typename T>
T LoadFrom(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

template <typename T>
void StoreTo(char* bytes, const T& value) {
  std::memcpy(bytes, &value, sizeof(T));
}

}  // namespace ascend_fake::sim
