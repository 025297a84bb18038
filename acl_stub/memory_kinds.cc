// acl*: what an address is, registered host memory, managed memory and pools.
#include <algorithm>
#include <iterator>
#include <vector>

#include "sim/dispatch/behaviour.h"
#include "sim/memory/attributes.h"
#include "sim/memory/managed.h"
#include "sim/memory/pool.h"
#include "sim/memory/shaped_copy.h"

namespace ascend_fake::sim {
namespace {

// Far more than a program can have, so that a wild count is refused rather than followed.
constexpr size_t kMaxEntries = size_t{1} << 24;

void CheckRange(uint64_t bytes, uint64_t flags = 0) {
  if (bytes == 0) Refuse(ACL_ERROR_INVALID_PARAM, "size is 0.");
  if (flags != 0) Refuse(ACL_ERROR_INVALID_PARAM, "flags is %d. It must be 0.", flags);
}

void CheckCount(size_t count, size_t limit, const char* name) {
  if (count == 0 || count > limit)
    Refuse(ACL_ERROR_INVALID_PARAM, "%s is %d. It must be from 1 to %d.", name, count, limit);
}

MemoryPool& PoolForAttribute(void* handle) { return Resolve<MemoryPool>(handle, ACL_ERROR_RT_PARAM_INVALID); }

}  // namespace

SAME_AS(aclrtPointerGetAttributes, rtsPointerGetAttributes);
SAME_AS(aclrtCheckMemType, rtsCheckMemType);
SAME_AS(aclrtGetMemUsageInfo, rtGetMemUsageInfo);
SIMULATE(aclrtMemGetAddressRange,
         [](Address address, void** base, size_t* bytes) { GetAddressRange(address, base, bytes); });
ACCEPT(aclrtMemP2PMap, [](Address address, size_t bytes, int32_t device, uint64_t flags) {
  CheckRange(bytes, flags);
  face::rtMemPrefetchToDevice(address, bytes, DeviceAt(device).physical_id);
});

SAME_AS(aclrtHostRegister, rtsHostRegister);
SAME_AS(aclrtHostRegisterV2, rtHostRegisterV2);
SAME_AS(aclrtHostUnregister, rtsHostUnregister);
SAME_AS(aclrtHostGetDevicePointer, rtHostGetDevicePointer);
SAME_AS(aclrtHostMemMapCapabilities, rtHostMemMapCapabilities);

SIMULATE(aclrtMemAllocManaged, [](void*& address, uint64_t bytes, uint32_t flag) {
  if (flag != ACL_RT_MEM_ATTACH_GLOBAL)
    Refuse(ACL_ERROR_INVALID_PARAM, "flag is %d, not ACL_RT_MEM_ATTACH_GLOBAL.", flag);
  address = AllocateManaged(bytes, RT_MEMORY_ATTACH_GLOBAL, 0);
});
SIMULATE(aclrtMemManagedAdvise,
         [](Address address, uint64_t bytes, aclrtMemManagedAdviseType advice, aclrtMemManagedLocation location) {
           CheckRange(bytes);
           AdviseManaged(address, bytes, advice, location);
         });
SIMULATE(aclrtMemManagedGetAttr,
         [](aclrtMemManagedRangeAttribute attribute, Address address, size_t bytes, Address data, size_t data_bytes) {
           CheckRange(bytes);
           GetManagedAttribute(attribute, address, bytes, data, data_bytes);
         });
SIMULATE(aclrtMemManagedGetAttrs, [](aclrtMemManagedRangeAttribute& attributes, size_t count, Address address,
                                     size_t bytes, void*& data, size_t& data_bytes) {
  CheckRange(bytes);
  CheckCount(count, kMaxEntries, "numAttributes");
  for (size_t i = 0; i < count; ++i)
    GetManagedAttribute((&attributes)[i], address, bytes, (&data)[i], (&data_bytes)[i]);
});
SIMULATE(aclrtMemManagedPrefetchAsync,
         [](Address address, size_t bytes, aclrtMemManagedLocation location, uint32_t flags, Stream& stream) {
           CheckRange(bytes, flags);
           PrefetchManaged({{address, bytes, location}}, stream);
         });
SIMULATE(aclrtMemManagedPrefetchBatchAsync,
         [](const void*& addresses, size_t& sizes, size_t count, aclrtMemManagedLocation& locations, size_t& starts,
            size_t runs, uint64_t flags, Stream& stream) {
           CheckCount(count, kMaxEntries, "count");
           CheckCount(runs, count, "numPrefetchLocs");
           CheckRange(count, flags);
           CheckRunStarts(&starts, runs, count);
           std::vector<Prefetch> prefetches;
           for (size_t i = 0, run = 0; i < count; ++i) {
             if (run + 1 < runs && (&starts)[run + 1] == i) ++run;
             prefetches.push_back({(&addresses)[i], (&sizes)[i], (&locations)[run]});
           }
           PrefetchManaged(prefetches, stream);
         });

SIMULATE(aclrtMemPoolCreate, [](void*& pool, const aclrtMemPoolProps& properties) {
  const auto& reserved = properties.reserved;
  if (properties.allocType != ACL_MEM_ALLOCATION_TYPE_PINNED ||
      properties.location.type != ACL_MEM_LOCATION_TYPE_DEVICE ||
      std::any_of(std::begin(reserved), std::end(reserved), [](unsigned char byte) { return byte != 0; })) {
    Refuse(ACL_ERROR_INVALID_PARAM,
           "A pool's allocType must be PINNED, its location a DEVICE, and `reserved` all zeros.");
  }
  CurrentContext();
  pool = Create<MemoryPool>(DeviceAt(properties.location.id), properties.maxSize).handle;
});
SIMULATE(aclrtMemPoolDestroy, [](MemoryPool& pool) { pool.Destroy(); });
SIMULATE(aclrtMemPoolSetAttr, [](Address pool, aclrtMemPoolAttr attribute, void* value) {
  PoolForAttribute(pool).SetAttribute(attribute, value);
});
SIMULATE(aclrtMemPoolGetAttr, [](Address pool, aclrtMemPoolAttr attribute, void* value) {
  PoolForAttribute(pool).GetAttribute(attribute, value);
});
SIMULATE(aclrtMemPoolMallocAsync, [](void*& address, size_t bytes, MemoryPool& pool, Given<Stream> stream) {
  if (bytes != 0) address = pool.AllocateBlock(bytes, stream);
});
SIMULATE(aclrtMemPoolFreeAsync, [](Address address, void* stream) { FreeAsync(address, stream); });
SIMULATE(aclrtMemPoolTrimTo, [](MemoryPool& pool, size_t bytes) { pool.TrimTo(bytes); });

}  // namespace ascend_fake::sim
