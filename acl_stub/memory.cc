// acl*: allocating, copying and setting plain memory.
#include "sim/dispatch/behaviour.h"
#include "sim/memory/allocation.h"
#include "sim/memory/copy.h"

namespace ascend_fake::sim {
namespace {

void AllocatePadded(void*& address, uint64_t bytes, uint32_t policy) {
  if (bytes == 0) RefuseIfStrict(ACL_ERROR_INVALID_PARAM, "The size is 0.");
  constexpr uint32_t kAscend950 = 3510;
  const bool gigabyte_pages = policy == ACL_MEM_MALLOC_HUGE1G_ONLY || policy == ACL_MEM_MALLOC_HUGE1G_ONLY_P2P;
  AllocationRequest request = {bytes};
  request.padding = gigabyte_pages || ThisChip().npu_arch == kAscend950 ? 0 : 32;
  request.type = policy;
  address = Allocate(request).address();
}

}  // namespace

SIMULATE(aclrtMalloc, AllocatePadded);
SIMULATE(aclrtMallocCached, AllocatePadded);
SIMULATE(aclrtMallocAlign32, [](void*& address, uint64_t bytes, rtMallocPolicy policy) {
  face::rtsMalloc(&address, bytes, policy, RT_MEM_ADVISE_NONE, nullptr);
});
SIMULATE(aclrtMallocWithCfg, [](void*& address, uint64_t bytes, rtMallocPolicy policy, rtMallocConfig_t* config) {
  face::rtsMalloc(&address, bytes, policy, RT_MEM_ADVISE_NONE, config);
});
SAME_AS(aclrtMallocForTaskScheduler, aclrtMallocWithCfg);
SIMULATE(aclrtMallocHost, [](void*& address, uint64_t bytes) { face::rtMallocHost(&address, bytes, 0); });
SAME_AS(aclrtMallocHostWithCfg, rtsMallocHost);

SAME_AS(aclrtFree, rtFree);
SAME_AS(aclrtFreeHost, rtFreeHost);
SAME_AS(aclrtFreeWithDevSync, rtFreeWithDevSync);
SAME_AS(aclrtFreeHostWithDevSync, rtFreeHostWithDevSync);

SIMULATE(aclrtMemcpy, [](void* dst, uint64_t dst_max, const void* src, uint64_t bytes, rtMemcpyKind kind) {
  face::rtsMemcpy(dst, dst_max, src, bytes, kind, nullptr);
});
SIMULATE(aclrtMemcpyAsync, [](void* dst, uint64_t dst_max, const void* src, uint64_t bytes, rtMemcpyKind kind,
                              void* stream) { CopyAsync(dst, dst_max, src, bytes, ToCopyKind(kind), stream); });
SAME_AS(aclrtMemcpyAsyncWithCondition, aclrtMemcpyAsync);

SAME_AS(aclrtMemset, rtMemset);
SAME_AS(aclrtMemsetAsync, rtMemsetAsync);
SAME_AS(aclrtGetMemInfo, rtMemGetInfoEx);

}  // namespace ascend_fake::sim
