// Host memory that the caller registers. The device reaches it at the host's own address.
#pragma once

#include <cstdint>

namespace ascend_fake::sim {

// `flags` are RT_MEM_HOST_REGISTER_* bits.
void RegisterHostMemory(void* address, uint64_t bytes, uint32_t flags);
void UnregisterHostMemory(void* address);

// Refuses an address that was not registered as mapped.
void* DevicePointerOf(void* address);

}  // namespace ascend_fake::sim
