// What the runtime tells about an address, and about a device's memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "sim/memory/buffer.h"

namespace ascend_fake::sim {

inline constexpr uint64_t kHugePageBytes = uint64_t{2} << 20;

// `unit` is a power of two.
constexpr uint64_t RoundUpTo(uint64_t bytes, uint64_t unit) { return (bytes + unit - 1) & ~(unit - 1); }

// The live buffer that holds the address, or null.
Buffer* LiveBufferAt(const void* address);

// Its region, if that is a T.
template <typename T>
T* RegionAt(const void* address) {
  const Buffer* buffer = LiveBufferAt(address);
  return buffer != nullptr ? dynamic_cast<T*>(buffer->region.get()) : nullptr;
}

// Refuses, if strict, bytes that are not all in one live buffer. `name` is the parameter's.
void RequireAllocated(const void* address, uint64_t bytes, const char* name);

// The same for an address that is not device memory.
void RequireOnDevice(const void* address, const char* name);

rtPtrAttributes_t AttributesOf(const void* address);
rtPointerAttributes_t OldAttributesOf(const void* address);

// The allocation or mapping around `address`. Either output may be null.
void GetAddressRange(const void* address, void** base, size_t* bytes);

// `mask` is of RT_MEM_MASK_* bits.
bool AllHaveMemoryType(absl::Span<void* const> addresses, uint32_t mask);

rtMemUsageInfo_t MemoryUsage(int64_t device_id);

}  // namespace ascend_fake::sim
