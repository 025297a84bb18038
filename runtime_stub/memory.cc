// rt*: allocating, copying and setting plain memory.
#include "absl/types/span.h"
#include "sim/dispatch/behaviour.h"
#include "sim/memory/allocation.h"
#include "sim/memory/copy.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

// Far more than there are kinds of attribute, so that a wild count is refused rather than followed.
constexpr size_t kMaxAttributes = 1024;

// Checks the attributes, and returns the module id among them.
uint16_t ModuleIdIn(const rtMallocConfig_t* config, MemoryKind kind) {
  uint16_t module_id = 0;
  if (config == nullptr) return module_id;
  if (config->attrs == nullptr) {
    const bool acl_checks_it = config->numAttrs > 0 && kind == MemoryKind::kDevice;
    RefuseIfStrict(acl_checks_it ? BadArgument() : ACL_ERROR_RT_PARAM_INVALID, "The configuration's attrs is null.");
    return module_id;
  }
  if (config->numAttrs > kMaxAttributes)
    RefuseParam("There are %d attributes; the limit is %d.", config->numAttrs, kMaxAttributes);
  for (const rtMallocAttribute_t& attribute : absl::MakeSpan(config->attrs, config->numAttrs)) {
    const uint32_t id = attribute.attr;
    const bool known = kind == MemoryKind::kDevice
                           ? id <= RT_MEM_MALLOC_ATTR_DEVICE_ID
                           : id == RT_MEM_MALLOC_ATTR_MODULE_ID || id == RT_MEM_MALLOC_ATTR_VA_FLAG;
    if (!known) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "This call takes no attribute %d.", id);
    if (id == RT_MEM_MALLOC_ATTR_MODULE_ID) module_id = attribute.value.moduleId;
    if (id == RT_MEM_MALLOC_ATTR_DEVICE_ID && attribute.value.deviceId != static_cast<uint32_t>(CurrentDevice().id)) {
      RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The attribute names device %d, but the current one is %d.",
                     attribute.value.deviceId, CurrentDevice().id);
    }
  }
  return module_id;
}

void* AllocateAs(MemoryKind kind, uint64_t bytes, uint32_t type, uint16_t module_id) {
  if (bytes == 0) RefuseIfStrict(BadArgument(), "The size is 0.");
  AllocationRequest request = {bytes, kind};
  request.type = type;
  request.module_id = module_id;
  return Allocate(request).address();
}

void FreeGiven(void* address, MemoryKind family, bool synchronise) {
  if (address == nullptr) return RefuseIfStrict(BadArgument(), "The pointer is null.");
  if (synchronise) SynchronizeContext(CurrentContext(), kForever);
  Free(address, family);
}

bool IsDdr(uint32_t type) {
  return type == ACL_DDR_MEM || type == ACL_DDR_MEM_HUGE || type == ACL_DDR_MEM_NORMAL ||
         type == ACL_DDR_MEM_P2P_HUGE || type == ACL_DDR_MEM_P2P_NORMAL;
}

}  // namespace

SIMULATE(rtMalloc, [](void*& address, uint64_t bytes, uint32_t type, uint16_t module_id) {
  const bool on_host = (type & 0xFF) == RT_MEMORY_HOST && !Lenient();
  address = AllocateAs(on_host ? MemoryKind::kPinned : MemoryKind::kDevice, bytes, type, module_id);
});
SAME_AS(rtMallocCached, rtMalloc);
SAME_AS(rtDvppMallocWithFlag, rtMalloc);
SIMULATE(rtDvppMalloc, [](void*& address, uint64_t bytes, uint16_t module_id) {
  address = AllocateAs(MemoryKind::kDevice, bytes, RT_MEMORY_DEFAULT, module_id);
});

SIMULATE(rtsMalloc,
         [](void*& address, uint64_t bytes, uint32_t policy, uint32_t advice, const rtMallocConfig_t* config) {
           if (advice > RT_MEM_ADVISE_CACHED) RefuseParam("The advice is %d, but must be from 0 to 3.", advice);
           address = AllocateAs(MemoryKind::kDevice, bytes, policy, ModuleIdIn(config, MemoryKind::kDevice));
         });
SAME_AS(rtMemAlloc, rtsMalloc);

SIMULATE(rtMallocHost, [](void*& address, uint64_t bytes, uint16_t module_id) {
  address = AllocateAs(MemoryKind::kPinned, bytes, RT_MEMORY_HOST, module_id);
});
SIMULATE(rtsMallocHost, [](void*& address, uint64_t bytes, const rtMallocConfig_t* config) {
  address = AllocateAs(MemoryKind::kPinned, bytes, RT_MEMORY_HOST, ModuleIdIn(config, MemoryKind::kPinned));
});

SIMULATE(rtFree, [](void* address) { FreeGiven(address, MemoryKind::kDevice, /*synchronise=*/false); });
SAME_AS(rtsFree, rtFree);
SAME_AS(rtDvppFree, rtFree);
SIMULATE(rtFreeHost, [](void* address) { FreeGiven(address, MemoryKind::kPinned, /*synchronise=*/false); });
SAME_AS(rtsFreeHost, rtFreeHost);
SIMULATE(rtFreeWithDevSync, [](void* address) { FreeGiven(address, MemoryKind::kDevice, /*synchronise=*/true); });
SIMULATE(rtFreeHostWithDevSync, [](void* address) { FreeGiven(address, MemoryKind::kPinned, /*synchronise=*/true); });

SIMULATE(rtMemcpy, Copy);
SAME_AS(rtMemcpyEx, rtMemcpy);
SIMULATE(rtsMemcpy, [](void* dst, uint64_t dst_max, const void* src, uint64_t bytes, rtMemcpyKind kind) {
  Copy(dst, dst_max, src, bytes, ToCopyKind(kind));
});

// On the chips with a hardware scheduler, this blocks and ignores its stream.
SIMULATE(rtMemcpyHostTask, [](Address dst, uint64_t dst_max, Address src, uint64_t bytes, rtMemcpyKind_t kind) {
  if (bytes == 0) RefuseParam("The count is 0.");
  CurrentContext();
  if (kind != RT_MEMCPY_HOST_TO_DEVICE && kind != RT_MEMCPY_DEVICE_TO_HOST) {
    RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "The kind is %d, but one end must be host and one device.", kind);
  }
  Copy(dst, dst_max, src, bytes, kind);
});

SIMULATE(rtMemcpyAsync, CopyAsync);
SAME_AS(rtMemcpyAsyncEx, rtMemcpyAsync);
SAME_AS(rtMemcpyAsyncWithCfg, rtMemcpyAsync);
SAME_AS(rtMemcpyAsyncWithCfgV2, rtMemcpyAsync);
SIMULATE(rtMemcpyAsyncWithoutCheckKind, CopyAsyncTrustingKind);
SIMULATE(rtsMemcpyAsync,
         [](void* dst, uint64_t dst_max, const void* src, uint64_t bytes, rtMemcpyKind kind, void* /*config*/,
            void* stream) { CopyAsync(dst, dst_max, src, bytes, ToCopyKind(kind), stream); });

SIMULATE(rtMemset, Set);
SAME_AS(rtsMemset, rtMemset);
SIMULATE(rtMemsetAsync, SetAsync);
SAME_AS(rtsMemsetAsync, rtMemsetAsync);

SIMULATE(rtMemGetInfoEx, [](uint32_t type, size_t& free_bytes, size_t& total_bytes) {
  if (type > RT_MEMORYINFO_P2P_HUGE1G) Refuse(ACL_ERROR_RT_INVALID_MEMORY_TYPE, "There is no memory type %d.", type);
  const Device& device = CurrentDevice();
  // The 310 chips have DDR only, and their runtime answers for it whichever is asked; the others have HBM only.
  const bool present = !IsDdr(type) || ThisChip().Is("Ascend310P") || ThisChip().Is("Ascend310B") || Lenient();
  total_bytes = present ? device.capacity() : 0;
  free_bytes = total_bytes - std::min(device.memory_used, total_bytes);
});
SAME_AS(rtsMemGetInfo, rtMemGetInfoEx);
SIMULATE(rtMemGetInfo, [](size_t* free_bytes, size_t* total_bytes) {
  face::rtMemGetInfoEx(RT_MEMORYINFO_HBM_HUGE, free_bytes, total_bytes);
});

}  // namespace ascend_fake::sim
