#include "sim/memory/attributes.h"

#include <algorithm>
#include <optional>

#include "sim/devices/device.h"
#include "sim/memory/virtual_memory.h"

namespace ascend_fake::sim {
namespace {

constexpr uint32_t kNormalPageBytes = 4096;
constexpr uint64_t kLargestOnNormalPages = uint64_t{1} << 20;

bool IsDvpp(const Buffer& buffer) {
  const Api api = buffer.made.api;
  return api == Api::rtDvppMalloc || api == Api::rtDvppMallocWithFlag;
}

uint32_t PageBytes(const Buffer& buffer) {
  if (buffer.kind == MemoryKind::kPinned) return kNormalPageBytes;
  return buffer.size > kLargestOnNormalPages ? kHugePageBytes : kNormalPageBytes;
}

uint32_t TypeBit(const void* address) {
  const Buffer* buffer = LiveBufferAt(address);
  if (buffer == nullptr || buffer->kind != MemoryKind::kDevice) return 0;
  if (MappingAt(address).has_value()) return RT_MEM_MASK_RSVD_TYPE;
  return IsDvpp(*buffer) ? RT_MEM_MASK_DVPP_TYPE : RT_MEM_MASK_DEV_TYPE;
}

}  // namespace

Buffer* LiveBufferAt(const void* address) {
  Buffer* buffer = FindBuffer(address);
  return buffer != nullptr && buffer->live && buffer->OffsetOf(address) < buffer->size ? buffer : nullptr;
}

void RequireAllocated(const void* address, uint64_t bytes, const char* name) {
  const Buffer* buffer = LiveBufferAt(address);
  if (buffer == nullptr) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s (%p) is not in memory that the runtime allocated.", name, address);
  } else if (!buffer->Holds(buffer->OffsetOf(address), bytes)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%d bytes from offset %d do not fit in %s, which has %d.", bytes,
                   buffer->OffsetOf(address), Describe(*buffer), buffer->size);
  }
}

void RequireOnDevice(const void* address, const char* name) {
  if (KindAt(address) != MemoryKind::kDevice) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s (%p) is not device memory. Allocate it with aclrtMalloc.", name,
                   address);
  }
}

rtPtrAttributes_t AttributesOf(const void* address) {
  const Buffer* buffer = FindBuffer(address);
  if (buffer == nullptr) return {{0, RT_MEMORY_LOC_UNREGISTERED}, kNormalPageBytes, {}};
  if (!buffer->live) RefuseParam("The pointer is into %s, which was freed.", Describe(*buffer));
  if (const std::optional<MappingInfo> mapping = MappingAt(address)) return {mapping->location, kHugePageBytes, {}};
  if (buffer->kind == MemoryKind::kPinned) return {{0, RT_MEMORY_LOC_HOST}, PageBytes(*buffer), {}};
  const rtMemLocationType type = buffer->kind == MemoryKind::kManaged ? RT_MEMORY_LOC_MANAGED : RT_MEMORY_LOC_DEVICE;
  return {{static_cast<uint32_t>(buffer->device), type}, PageBytes(*buffer), {}};
}

rtPointerAttributes_t OldAttributesOf(const void* address) {
  const rtPtrAttributes_t attributes = AttributesOf(address);
  const Buffer* buffer = FindBuffer(address);
  rtMemoryType_t type = RT_MEMORY_TYPE_USER;
  if (FindArena(reinterpret_cast<uintptr_t>(address)) != nullptr) {
    type = IsDvpp(*buffer) ? RT_MEMORY_TYPE_DVPP : RT_MEMORY_TYPE_DEVICE;
    if (attributes.location.type == RT_MEMORY_LOC_HOST) type = RT_MEMORY_TYPE_HOST;
    if (attributes.location.type == RT_MEMORY_LOC_MANAGED) type = RT_MEMORY_TYPE_SVM;
  }
  return {type, attributes.location.type, attributes.location.id, attributes.pageSize};
}

void GetAddressRange(const void* address, void** base, size_t* bytes) {
  if (base == nullptr && bytes == nullptr) RefuseParam("pbase and psize are both null.");
  const Buffer* buffer = LiveBufferAt(address);
  if (buffer == nullptr) RefuseParam("%p is not in memory that the runtime allocated.", address);
  const MappingInfo range = MappingAt(address).value_or(MappingInfo{buffer->address(), buffer->size, {}});
  if (base != nullptr) *base = range.base;
  if (bytes != nullptr) *bytes = range.bytes;
}

bool AllHaveMemoryType(absl::Span<void* const> addresses, uint32_t mask) {
  if (addresses.empty()) RefuseParam("size is 0. Pass the number of addresses.");
  if ((mask & ~(RT_MEM_MASK_DEV_TYPE | RT_MEM_MASK_DVPP_TYPE | RT_MEM_MASK_RSVD_TYPE)) != 0) {
    RefuseParam("memType is %#x. Combine only the DEV, DVPP and RSVD types.", mask);
  }
  CurrentContext();
  return std::all_of(addresses.begin(), addresses.end(), [&](void* address) { return TypeBit(address) & mask; });
}

rtMemUsageInfo_t MemoryUsage(int64_t device_id) {
  const Device& device = DeviceAt(device_id);
  return {"APP", device.memory_used, device.memory_peak, {}};
}

}  // namespace ascend_fake::sim
