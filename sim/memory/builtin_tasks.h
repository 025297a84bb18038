// Tasks that the device does without a kernel: reductions, random numbers and cache operations.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/work/stream.h"

namespace ascend_fake::sim {

// Combines each element of `src` into the same element of `dst`.
void Reduce(void* dst, const void* src, uint64_t bytes, rtRecudeKind_t kind, rtDataType_t type, Stream& stream);

void GenerateRandomNumbers(const rtRandomNumTaskInfo_t& info, Stream& stream);

inline bool IsCacheOperation(uint32_t operation) { return operation >= RT_CMO_PREFETCH && operation < RT_CMO_RESERVED; }

// No cache is simulated, so these tasks take their place in the stream and change no byte.
void QueueCacheOperation(const void* address, uint64_t bytes, uint32_t operation, Stream& stream);
void QueueCacheOperationByDescriptor(void* descriptor, uint64_t descriptor_bytes, uint32_t operation, Stream& stream);
void QueueBarrier(const rtBarrierTaskInfo_t& info, Stream& stream);

size_t CacheDescriptorBytes();
void SetCacheDescriptor(void* descriptor, const void* address, uint64_t bytes);

}  // namespace ascend_fake::sim
