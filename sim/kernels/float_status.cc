#include "sim/kernels/float_status.h"

#include <algorithm>
#include <cstring>

#include "sim/kernels/runtime_memory.h"
#include "sim/memory/device_task.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kStatusBytes = 64;

}  // namespace

void ReadFloatStatus(Stream& stream, void* output, uint64_t size, bool indirect) {
  if (output == nullptr) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The output address is null.");
  if (size != kStatusBytes) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "outputSize is %d, but must be 64.", size);
  RequireNotCapturing(stream);
  RequireOwnStream(stream);
  // Streams share the status without any order, as they do on hardware, so reading it races with nothing.
  const auto read = [=, area = OverflowAddress()](Stream& running, Task& task) {
    void* target = output;
    if (indirect) {
      const char* slot = DeviceAccess(running, task, output, sizeof(target), Mode::kRead, kSource);
      if (slot == nullptr) return;
      target = LoadFrom<void*>(slot);
    }
    const uint64_t count = std::min(size, kStatusBytes);
    char* bytes = DeviceAccess(running, task, target, count, Mode::kWrite, kDestination);
    const char* status = Peek(area, count);
    if (bytes != nullptr && status != nullptr) std::memmove(bytes, status, count);
  };
  SubmitUsing(stream, Do(read), nullptr, {ToWord(output), size}, {{output, indirect ? kSource : kDestination}});
}

void ClearFloatStatus(Stream& stream) {
  RequireNotCapturing(stream);
  RequireOwnStream(stream);
  SubmitStep(stream, Kind::kOtherTask, Do([area = OverflowAddress()](Stream&, Task&) {
               if (char* status = Peek(area, kOverflowAreaBytes)) std::memset(status, 0, kOverflowAreaBytes);
             }));
}

}  // namespace ascend_fake::sim
