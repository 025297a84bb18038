#include <cstring>
#include <iterator>

#include "sim/memory/builtin_tasks.h"
#include "sim/memory/device_task.h"
#include "sim/memory/features.h"

namespace ascend_fake::sim {
namespace {

struct Layout {
  size_t bytes;
  size_t counts_at;  // Of outer and inner repeats, 16 bits each.
  size_t address_at;
  size_t length_at;
};

Layout DescriptorLayout() { return ThisChip().Is("Ascend950") ? Layout{64, 28, 32, 48} : Layout{32, 8, 16, 12}; }

void CheckOperation(uint32_t operation) {
  if (!IsCacheOperation(operation)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The operation is not PREFETCH, WRITEBACK, INVALID or FLUSH.");
  }
}

}  // namespace

void QueueCacheOperation(const void* address, uint64_t bytes, uint32_t operation, Stream& stream) {
  if (!ChipHas(MemoryFeature::kBarriers)) {
    RequireFeature(MemoryFeature::kCacheTasks);
    CheckOperation(operation);
    if (stream.bound()) {
      RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s is bound to a model. Use aclrtCmoAsyncWithDesc there.",
                     Describe(stream));
    }
  }
  SubmitWithoutEffect(stream, address, {bytes, operation});
}

void QueueCacheOperationByDescriptor(void* descriptor, uint64_t descriptor_bytes, uint32_t operation, Stream& stream) {
  RequireFeature(MemoryFeature::kCacheTasks);
  if (descriptor == nullptr) RefuseParam("cmoDesc is null.");
  CheckOperation(operation);
  if (descriptor_bytes == 0 || descriptor_bytes > CacheDescriptorBytes()) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "destMax is %d. It must be from 1 to %d.", descriptor_bytes,
                   CacheDescriptorBytes());
  }
  RequireOwnStream(stream);
  if (!stream.role) {
    RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s is not bound to a model. Use aclrtCmoAsync there.",
                   Describe(stream));
  }
  SubmitWithoutEffect(stream, descriptor, {descriptor_bytes, operation});
}

void QueueBarrier(const rtBarrierTaskInfo_t& info, Stream& stream) {
  RequireFeature(MemoryFeature::kBarriers);
  if (info.logicIdNum == 0 || info.logicIdNum > std::size(info.cmoInfo)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "There are %d barriers. Give from 1 to %d.", info.logicIdNum,
                   std::size(info.cmoInfo));
  }
  SubmitWithoutEffect(stream, nullptr, {info.logicIdNum});
}

size_t CacheDescriptorBytes() {
  RequireFeature(MemoryFeature::kCacheTasks);
  return DescriptorLayout().bytes;
}

void SetCacheDescriptor(void* descriptor, const void* address, uint64_t bytes) {
  RequireFeature(MemoryFeature::kCacheTasks);
  if (descriptor == nullptr || address == nullptr) RefuseParam("%s is null.", address != nullptr ? "cmoDesc" : "src");
  if (bytes == 0) RefuseParam("size is 0.");
  CurrentContext();
  const Layout layout = DescriptorLayout();
  char* fields = HostAccess(descriptor, layout.bytes, Mode::kWrite, kArgumentBlock);
  std::memset(fields, 0, layout.bytes);
  StoreTo(fields + layout.counts_at, std::array<uint16_t, 2>{1, 1});
  StoreTo(fields + layout.address_at, ToWord(address));
  StoreTo(fields + layout.length_at, static_cast<uint32_t>(bytes));
}

}  // namespace ascend_fake::sim
