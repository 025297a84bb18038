// rt*: reserved addresses and physical memory.
#include "sim/memory/virtual_memory.h"

#include "sim/dispatch/behaviour.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxAttributes = 1024;

}  // namespace

SIMULATE(rtReserveMemAddress, [](void*& address, size_t bytes, size_t /*alignment*/, void* wanted) {
  address = ReserveAddressRange(bytes, wanted);
});
SIMULATE(rtsMemReserveAddress, [](void*& address, size_t bytes, uint32_t policy, void* wanted, void* config) {
  if (wanted != nullptr || config != nullptr) RefuseParam("expectAddr and cfg are reserved, and must be null.");
  if (policy > RT_MEM_MALLOC_HUGE_ONLY) RefuseParam("policy is %d. It must be HUGE_FIRST or HUGE_ONLY.", policy);
  address = ReserveAddressRange(bytes, nullptr);
});
SIMULATE(rtReleaseMemAddress, [](Address address) { ReleaseAddressRange(address); });
SIMULATE(rtsMemFreeAddress, [](void*& address) { face::rtReleaseMemAddress(address); });

SIMULATE(rtMallocPhysical, [](void*& handle, size_t bytes, const rtDrvMemProp_t& properties) {
  handle = AllocatePhysical(bytes, properties).handle;
});
SIMULATE(rtsMemMallocPhysical, [](void*& handle, size_t bytes, uint32_t policy, const rtMallocConfig_t* config) {
  const bool huge = policy == (RT_MEM_MALLOC_HUGE_ONLY | RT_MEM_TYPE_HIGH_BAND_WIDTH);
  if (!huge && policy != (RT_MEM_MALLOC_NORMAL_ONLY | RT_MEM_TYPE_HIGH_BAND_WIDTH)) {
    RefuseParam("policy is %#x. It must be HUGE_ONLY or NORMAL_ONLY, with HIGH_BAND_WIDTH.", policy);
  }
  rtDrvMemProp_t properties = {
      RT_MEMORY_LOC_DEVICE, static_cast<uint32_t>(CurrentDevice().id), 0, huge ? kHugePages : kNormalPages, kHbm, 0};
  if (config != nullptr) {
    if (config->numAttrs > kMaxAttributes) RefuseParam("There are %d attributes, far too many.", config->numAttrs);
    for (const rtMallocAttribute_t& attribute : absl::MakeSpan(NotNull(config->attrs, "attrs"), config->numAttrs)) {
      if (attribute.attr == RT_MEM_MALLOC_ATTR_DEVICE_ID) properties.devid = attribute.value.deviceId;
      if (attribute.attr == RT_MEM_MALLOC_ATTR_MODULE_ID) properties.module_id = attribute.value.moduleId;
    }
  }
  handle = AllocatePhysical(bytes, properties).handle;
});
SIMULATE(rtFreePhysical, FreePhysical);
SIMULATE(rtsMemFreePhysical, [](void*& handle) { face::rtFreePhysical(handle); });
SIMULATE(rtMemRetainAllocationHandle, [](Address address, void*& handle) { handle = RetainPhysical(address).shown; });
SIMULATE(rtMemGetAllocationPropertiesFromHandle,
         [](PhysicalMemory& memory, rtDrvMemProp_t& properties) { properties = memory.properties; });
SIMULATE(rtMemGetAllocationGranularity, [](const rtDrvMemProp_t& properties, uint32_t option, size_t& bytes) {
  if (option > RT_MEM_ALLOC_GRANULARITY_RECOMMENDED) RefuseParam("option is %d. It must be 0 or 1.", option);
  bytes = Granularity(properties);
});
SAME_AS(rtsMemGetAllocationGranularity, rtMemGetAllocationGranularity);

SIMULATE(rtMapMem, [](Address address, size_t bytes, size_t offset, PhysicalMemory& memory, uint64_t flags) {
  MapPhysical(address, bytes, offset, memory, flags, /*accessible=*/true);
});
SAME_AS(rtsMemMap, rtMapMem);
SIMULATE(rtUnmapMem, [](Address address) { UnmapPhysical(address); });
SAME_AS(rtsMemUnmap, rtUnmapMem);

SIMULATE(rtMemSetAccess, [](void* address, size_t bytes, const rtMemAccessDesc* grants, size_t count) {
  if (address == nullptr || grants == nullptr) RefuseParam("%s is null.", address == nullptr ? "virPtr" : "desc");
  SetMappingAccess(address, bytes, {grants, count});
});
SIMULATE(rtMemGetAccess, [](Address address, const rtMemLocation& location, uint64_t& flags) {
  flags = MappingAccess(address, location);
});

}  // namespace ascend_fake::sim
