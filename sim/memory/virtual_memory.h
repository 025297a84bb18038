// Reserved addresses, physical memory, and the mappings between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "sim/devices/device.h"
#include "sim/memory/pages.h"
#include "sim/sharing/share.h"

namespace ascend_fake::sim {

// The driver's numbers in rtDrvMemProp_t.
enum PageType : uint8_t { kNormalPages, kHugePages, kGiantPages };
enum PhysicalType : uint8_t { kHbm, kDdr, kP2pHbm, kP2pDdr };

class PhysicalMemory : public Object {
 public:
  static inline ObjectType type{"physical memory", "aclrtFreePhysical"};
  static PhysicalMemory& Adopt();

  PhysicalMemory(Ref<Pages> its_pages, const rtDrvMemProp_t& its_properties)
      : pages(std::move(its_pages)), properties(its_properties) {}

  rtMemLocation location() const { return {properties.devid, static_cast<rtMemLocationType>(properties.side)}; }
  bool on_device() const { return properties.side == RT_MEMORY_LOC_DEVICE; }

  const Ref<Pages> pages;
  const rtDrvMemProp_t properties;
  uint64_t handles = 1;  // Each retain needs a free of its own.
  uint64_t mappings = 0;
  uint64_t charged_epoch = 0;
  bool imported = false;
  Ref<Share> share;
};

void* ReserveAddressRange(uint64_t bytes, void* wanted);
void ReleaseAddressRange(void* address);

uint64_t Granularity(const rtDrvMemProp_t& properties);
PhysicalMemory& AllocatePhysical(uint64_t bytes, const rtDrvMemProp_t& properties);
void FreePhysical(PhysicalMemory& memory);
PhysicalMemory& RetainPhysical(void* address);

void MapPhysical(void* address, uint64_t bytes, uint64_t offset, PhysicalMemory& memory, uint64_t flags,
                 bool accessible);
void UnmapPhysical(void* address);

// Maps at `address` what is mapped at `source`.
void MapAlias(void* address, uint64_t bytes, void* source);

void SetMappingAccess(void* address, uint64_t bytes, absl::Span<const rtMemAccessDesc> grants);
uint64_t MappingAccess(void* address, const rtMemLocation& location);

struct MappingInfo {
  void* base;
  uint64_t bytes;
  rtMemLocation location;
};
std::optional<MappingInfo> MappingAt(const void* address);

}  // namespace ascend_fake::sim
