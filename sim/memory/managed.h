// Managed memory, which both the host and devices may touch. Advice is remembered and moves nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "sim/work/stream.h"

namespace ascend_fake::sim {

void* AllocateManaged(uint64_t bytes, uint32_t flag, uint16_t module_id);

void AdviseManaged(const void* address, uint64_t bytes, aclrtMemManagedAdviseType advice,
                   aclrtMemManagedLocation location);

struct Prefetch {
  const void* address;
  uint64_t bytes;
  aclrtMemManagedLocation location;
};
void PrefetchManaged(absl::Span<const Prefetch> prefetches, Stream& stream);

void GetManagedAttribute(aclrtMemManagedRangeAttribute attribute, const void* address, uint64_t bytes, void* data,
                         size_t data_bytes);

}  // namespace ascend_fake::sim
