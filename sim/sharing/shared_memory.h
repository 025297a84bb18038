// Device memory shared between processes: allocations by key, and physical memory by shareable handle.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/memory/virtual_memory.h"

namespace ascend_fake::sim {

void ExportMemory(const void* address, uint64_t bytes, char* key, size_t capacity, uint64_t flags);
void* ImportMemory(const char* key, uint64_t flags);

// Closes this process's oldest import of the key, or else its export.
void CloseSharedMemory(const char* key);
void CloseImportedMemory(const void* address);
void CloseExportedMemory(const char* key);

uint64_t ExportPhysical(PhysicalMemory& memory, uint64_t flags);
PhysicalMemory& ImportPhysical(uint64_t id, int32_t device_id);

}  // namespace ascend_fake::sim
