// acl*: reserved addresses and physical memory.
#include "sim/memory/virtual_memory.h"

#include <algorithm>
#include <iterator>

#include "sim/dispatch/behaviour.h"

namespace ascend_fake::sim {
namespace {

struct MemoryAttribute {
  aclrtMemAttr attribute;
  PageType pages;
  PhysicalType type;
  bool host_only;
};

// Of those with the same meaning to the driver, the first is the one that is read back.
constexpr MemoryAttribute kAttributes[] = {
    {ACL_HBM_MEM_NORMAL, kNormalPages, kHbm, false},
    {ACL_HBM_MEM_HUGE, kHugePages, kHbm, false},
    {ACL_HBM_MEM_HUGE1G, kGiantPages, kHbm, false},
    {ACL_MEM_NORMAL, kNormalPages, kDdr, false},
    {ACL_MEM_HUGE, kHugePages, kDdr, false},
    {ACL_MEM_HUGE1G, kGiantPages, kDdr, false},
    {ACL_MEM_P2P_NORMAL, kNormalPages, kP2pHbm, false},
    {ACL_MEM_P2P_HUGE, kHugePages, kP2pHbm, false},
    {ACL_MEM_P2P_HUGE1G, kGiantPages, kP2pHbm, false},
    {ACL_DDR_MEM_NORMAL, kNormalPages, kDdr, true},
    {ACL_DDR_MEM_HUGE, kHugePages, kDdr, true},
    {ACL_DDR_MEM_P2P_NORMAL, kNormalPages, kP2pDdr, true},
    {ACL_DDR_MEM_P2P_HUGE, kHugePages, kP2pDdr, true},
};

rtDrvMemProp_t ToDriver(const aclrtPhysicalMemProp& properties) {
  const auto* found = std::find_if(std::begin(kAttributes), std::end(kAttributes),
                                   [&](const MemoryAttribute& row) { return row.attribute == properties.memAttr; });
  if (found == std::end(kAttributes) ||
      (found->host_only && properties.location.type == ACL_MEM_LOCATION_TYPE_DEVICE)) {
    RefuseIfStrict(ACL_ERROR_INVALID_PARAM, "memAttr is %d, which this location does not have. Try ACL_HBM_MEM_HUGE.",
                   properties.memAttr);
    found = kAttributes;
  }
  // The attributes that name no kind of memory mean whichever the location has.
  const bool hbm_instead = found->type == kDdr && properties.location.type == ACL_MEM_LOCATION_TYPE_DEVICE;
  return {properties.location.type,         properties.location.id, 0, found->pages,
          hbm_instead ? kHbm : found->type, properties.reserve};
}

aclrtPhysicalMemProp FromDriver(const rtDrvMemProp_t& properties) {
  const auto* found = std::find_if(std::begin(kAttributes), std::end(kAttributes), [&](const MemoryAttribute& row) {
    return row.pages == properties.pg_type && row.type == properties.mem_type;
  });
  if (found == std::end(kAttributes)) Refuse(ACL_ERROR_INVALID_PARAM, "ACL has no name for this kind of memory.");
  const auto side = static_cast<aclrtMemLocationType>(properties.side);
  return {ACL_MEM_HANDLE_TYPE_NONE,
          ACL_MEM_ALLOCATION_TYPE_PINNED,
          found->attribute,
          {properties.devid, side},
          properties.reserve};
}

}  // namespace

SIMULATE(aclrtReserveMemAddress, [](void*& address, size_t bytes, size_t /*alignment*/, void* wanted, uint64_t flags) {
  if (flags > 1) Refuse(ACL_ERROR_INVALID_PARAM, "flags is %d. It must be 0 or 1.", flags);
  address = ReserveAddressRange(bytes, wanted);
});
SAME_AS(aclrtReserveMemAddressNoUCMemory, aclrtReserveMemAddress);
SAME_AS(aclrtReleaseMemAddress, rtReleaseMemAddress);

SIMULATE(aclrtMallocPhysical, [](void*& handle, size_t bytes, const aclrtPhysicalMemProp& properties, uint64_t flags) {
  if (flags != 0) Refuse(ACL_ERROR_INVALID_PARAM, "flags is %d. It must be 0.", flags);
  if (properties.handleType != ACL_MEM_HANDLE_TYPE_NONE ||
      properties.allocationType != ACL_MEM_ALLOCATION_TYPE_PINNED) {
    RefuseIfStrict(ACL_ERROR_INVALID_PARAM, "handleType must be NONE, and allocationType PINNED.");
  }
  const aclrtMemLocationType location = properties.location.type;
  if (location > ACL_MEM_LOCATION_TYPE_DEVICE && location != ACL_MEM_LOCATION_TYPE_HOST_NUMA) {
    RefuseIfStrict(ACL_ERROR_INVALID_PARAM, "The location's type is %d. It must be HOST, DEVICE or HOST_NUMA.",
                   location);
  }
  handle = AllocatePhysical(bytes, ToDriver(properties)).handle;
});
SAME_AS(aclrtFreePhysical, rtFreePhysical);
SAME_AS(aclrtMemRetainAllocationHandle, rtMemRetainAllocationHandle);
SIMULATE(aclrtMemGetAllocationPropertiesFromHandle,
         [](PhysicalMemory& memory, aclrtPhysicalMemProp& properties) { properties = FromDriver(memory.properties); });
SIMULATE(aclrtMemGetAllocationGranularity,
         [](const aclrtPhysicalMemProp& properties, rtDrvMemGranularityOptions option, size_t& bytes) {
           rtDrvMemProp_t twin = ToDriver(properties);
           face::rtMemGetAllocationGranularity(&twin, option, &bytes);
         });

SAME_AS(aclrtMapMem, rtMapMem);
SIMULATE(aclrtMemMapNoAccess, [](Address address, size_t bytes, size_t offset, PhysicalMemory& memory, uint64_t flags) {
  MapPhysical(address, bytes, offset, memory, flags, /*accessible=*/false);
});
SAME_AS(aclrtUnmapMem, rtUnmapMem);
SAME_AS(aclrtMemSetAccess, rtMemSetAccess);
SAME_AS(aclrtMemGetAccess, rtMemGetAccess);

// The link between two dies changes only how fast an access is.
SIMULATE(aclrtMemMapSelectedLink, [](Address address, size_t bytes, Address source, uint32_t link) {
  if (bytes == 0) Refuse(ACL_ERROR_INVALID_PARAM, "size is 0.");
  if (link > ACL_RT_MEM_LINK_IDX_1) Refuse(ACL_ERROR_INVALID_PARAM, "linkIdx is %d. It must be 0 or 1.", link);
  MapAlias(address, bytes, source);
});
ACCEPT(aclrtMemMapSetLink, [](PhysicalMemory& /*memory*/, uint32_t link) {
  if (link > ACL_RT_MEM_ACCESS_UB_MULTI_PORT_PATH) RefuseParam("adviceLink is %d. It must be from 0 to 3.", link);
});

}  // namespace ascend_fake::sim
