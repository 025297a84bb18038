#include "sim/kernels/runtime_memory.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "sim/memory/access.h"
#include "sim/memory/allocation.h"

namespace ascend_fake::sim {
namespace {

struct SyncAreas {
  std::array<RuntimeBlock, kMaxDevices> by_device;
};

struct OverflowAreas {
  OverflowAreas() {
    BeforeContextEnds([](Context& context) {
      if (auto area = PerMachine<OverflowAreas>().by_context.extract(&context)) area.mapped().Free();
    });
  }

  absl::flat_hash_map<const Context*, RuntimeBlock> by_context;
};

}  // namespace

char* RuntimeBlock::Address(const Device& device, uint64_t bytes, const char* name, std::string_view contents) {
  if (!IsLive() || epoch_ != device.memory_epoch) {
    Free();
    AllocationRequest request = {std::max<uint64_t>(bytes, 1)};
    request.owned_by_caller = false;
    request.charged = false;
    buffer_ = &Allocate(request);
    buffer_->name = name;
    std::memset(std::copy(contents.begin(), contents.end(), Peek(buffer_->address(), bytes)), 0,
                bytes - contents.size());
    made_by_call_ = buffer_->made.call;
    epoch_ = device.memory_epoch;
  }
  return static_cast<char*>(buffer_->address());
}

void RuntimeBlock::Free() {
  if (!IsLive()) return;
  buffer_->uses.clear();
  Release(*std::exchange(buffer_, nullptr));
}

void* HardwareSyncAddress() {
  const Device& device = CurrentDevice();
  return PerMachine<SyncAreas>().by_device[device.id].Address(device, kSyncAreaBytes, "hardware sync area");
}

void* OverflowAddress() {
  const Context& context = CurrentContext();
  return PerMachine<OverflowAreas>().by_context[&context].Address(context.device, kOverflowAreaBytes,
                                                                  "overflow status");
}

}  // namespace ascend_fake::sim
