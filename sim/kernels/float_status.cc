#include "sim/kernels/float_status.h"

#include <algorithm>
#include <cstring>

#include "sim/kernels/runtime_memory.h"
#include "sim/memory/access.h"
#include "sim/work/failures.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kStatusBytes = 64;

// Null if the task has nothing to touch. Old tests invent these addresses, so only simulated memory is followed.
char* Reach(Stream& stream, Task& task, const void* address, uint64_t size, Mode mode) {
  const bool known = FindBuffer(address) != nullptr;
  char* bytes = known ? TaskAccess(stream, task, address, size, mode) : nullptr;
  if (bytes == nullptr && (known || !Lenient())) {
    FailTask(stream, task, ACL_ERROR_RT_TS_ERROR, "The overflow status cannot be written to its output.");
  }
  return bytes;
}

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
      const char* slot = Reach(running, task, output, sizeof(target), Mode::kRead);
      if (slot == nullptr) return;
      std::memcpy(static_cast<void*>(&target), slot, sizeof(target));
    }
    const uint64_t count = std::min(size, kStatusBytes);
    char* bytes = Reach(running, task, target, count, Mode::kWrite);
    const char* status = Peek(area, count);
    if (bytes != nullptr && status != nullptr) std::memmove(bytes, status, count);
  };
  WillUse(SubmitStep(stream, Kind::kOtherTask, Do(read), nullptr, {ToWord(output), size}), output, kDestination,
          !indirect);
}

void ClearFloatStatus(Stream& stream) {
  RequireNotCapturing(stream);
  RequireOwnStream(stream);
  SubmitStep(stream, Kind::kOtherTask, Do([area = OverflowAddress()](Stream&, Task&) {
               if (char* status = Peek(area, kOverflowAreaBytes)) std::memset(status, 0, kOverflowAreaBytes);
             }));
}

}  // namespace ascend_fake::sim
