#include "sim/memory/pool.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "sim/memory/allocation.h"
#include "sim/memory/attributes.h"
#include "sim/memory/device_task.h"

namespace ascend_fake::sim {
namespace {

struct Block : Region {
  explicit Block(MemoryPool& from) : pool(&from) {}
  const char* releaser() const override { return "aclrtMemPoolFreeAsync"; }

  Ref<MemoryPool> pool;  // Null once its free is queued.
};

void ReleaseInStreamOrder(Buffer& buffer, const Stream& stream, const Task& task) {
  const auto done = [&](const Use& use) { return stream.clock.Knows(use.actor.moment()); };
  buffer.uses.erase(std::remove_if(buffer.uses.begin(), buffer.uses.end(), done), buffer.uses.end());
  const absl::Cleanup restore = [call = std::exchange(core.now.origin, task.origin)] { core.now.origin = call; };
  if (buffer.live) return Release(buffer);
  try {
    Free(buffer.address(), MemoryKind::kDevice);
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): it has reported the double free, and no call is to fail.
  }
}

// A buffer's record is reused, so its number tells whether it is still the same allocation.
Ref<Action> FreeWhenReached(Buffer& buffer) {
  return Do([&buffer, number = buffer.number](Stream& stream, Task& task) {
    if (buffer.number == number) ReleaseInStreamOrder(buffer, stream, task);
  });
}

}  // namespace

MemoryPool::MemoryPool(Device& device, uint64_t bytes) : device_(device), size_(device.capacity()) {
  if (bytes > size_) RefuseParam("maxSize is %d, but device %d has only %d bytes.", bytes, device.id, size_);
  if (bytes != 0) size_ = RoundUpTo(bytes, kHugePageBytes);
}

void* MemoryPool::AllocateBlock(uint64_t bytes, Stream& stream) {
  RequireOwnStream(stream);
  if (&stream.context->device != &device_) {
    RefuseParam("%s is of device %d, and %s is not.", Describe(*this), device_.id, Describe(stream));
  }
  if (bytes > size_ || RoundUpTo(bytes, kHugePageBytes) > size_ - reserved_) {
    Refuse(ACL_ERROR_RT_INTERNAL_ERROR,
           "%s has no room for %d bytes: of its %d, %d are in use and %d wait for aclrtMemPoolTrimTo.", Describe(*this),
           bytes, size_, used_, reserved_ - used_);
  }
  AllocationRequest request = {bytes};
  request.rounding = kHugePageBytes;
  Buffer& buffer = Allocate(request);
  buffer.region = Make<Block>(*this);
  used_ += buffer.size;
  reserved_ += buffer.size;
  used_high_ = std::max(used_high_, used_);
  reserved_high_ = std::max(reserved_high_, reserved_);
  return buffer.address();
}

void MemoryPool::TrimTo(uint64_t bytes) {
  if (bytes > size_ || bytes < used_) {
    Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "minBytesToKeep is %d. It must be from the %d in use to the pool's size, %d.",
           bytes, used_, size_);
  }
  reserved_ = std::min(reserved_, RoundUpTo(bytes, kHugePageBytes));
}

void MemoryPool::Destroy() {
  if (used_ != 0) {
    Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "%d bytes of %s are in use. Free them first.", used_, Describe(*this));
  }
  Unregister(*this);
}

uint64_t* MemoryPool::Figure(aclrtMemPoolAttr attribute) {
  switch (attribute) {
    case ACL_RT_MEM_POOL_REUSE_FOLLOW_EVENT_DEPENDENCIES:
    case ACL_RT_MEM_POOL_REUSE_ALLOW_OPPORTUNISTIC:
    case ACL_RT_MEM_POOL_REUSE_ALLOW_INTERNAL_DEPENDENCIES:
      return nullptr;
    case ACL_RT_MEM_POOL_ATTR_RELEASE_THRESHOLD:
      return &release_threshold_;
    case ACL_RT_MEM_POOL_ATTR_RESERVED_MEM_CURRENT:
      return &reserved_;
    case ACL_RT_MEM_POOL_ATTR_RESERVED_MEM_HIGH:
      return &reserved_high_;
    case ACL_RT_MEM_POOL_ATTR_USED_MEM_CURRENT:
      return &used_;
    case ACL_RT_MEM_POOL_ATTR_USED_MEM_HIGH:
      return &used_high_;
  }
  RefuseParam("attr is %d. It must be from 1 to 8.", attribute);
}

void MemoryPool::SetAttribute(aclrtMemPoolAttr attribute, const void* value) {
  if (value == nullptr) RefuseParam("value is null.");
  uint64_t* figure = Figure(attribute);
  if (figure == nullptr) {
    reuse_switches_[attribute - 1] = LoadFrom<uint32_t>(static_cast<const char*>(value)) != 0;
    return;
  }
  if (figure == &used_ || figure == &reserved_) RefuseParam("The CURRENT attributes can only be read.");
  const auto number = LoadFrom<uint64_t>(static_cast<const char*>(value));
  const uint64_t limit = figure == &release_threshold_ ? size_ : 0;
  if (number > limit) RefuseParam("The value is %d, but this attribute takes at most %d.", number, limit);
  *figure = number;
}

void MemoryPool::GetAttribute(aclrtMemPoolAttr attribute, void* value) {
  if (value == nullptr) RefuseParam("value is null.");
  if (const uint64_t* figure = Figure(attribute)) {
    StoreTo(static_cast<char*>(value), *figure);
  } else {
    StoreTo(static_cast<char*>(value), reuse_switches_[attribute - 1]);
  }
}

void FreeAsync(void* address, void* stream_handle) {
  if (stream_handle == nullptr) Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "stream is null. This call needs a created one.");
  auto& stream = Resolve<Stream>(stream_handle);
  RequireOwnStream(stream);
  Buffer* buffer = LiveBufferAt(address);
  auto* block = RegionAt<Block>(address);
  const bool freeable = buffer != nullptr && buffer->address() == address && buffer->kind == MemoryKind::kDevice &&
                        (block != nullptr || !buffer->region || buffer->region->releaser() == nullptr);
  if (!freeable) return Free(address, MemoryKind::kDevice);  // Says what is wrong with the pointer.
  if (block != nullptr && !block->pool) RefuseParam("A free of %s is queued already.", Describe(*buffer));

  const Ref<Block> held = block;
  const uint64_t bytes = buffer->size;
  if (stream.role) {
    // Every replay uses the block again, so it stays for the life of the machine.
    SubmitWithoutEffect(stream, address, {});
    buffer->owned_by_caller = false;
  } else {
    SubmitStep(stream, Kind::kOtherTask, FreeWhenReached(*buffer), address);
  }
  if (held && held->pool) std::exchange(held->pool, nullptr)->NoteFreed(bytes);
}

}  // namespace ascend_fake::sim
