// Pools, whose blocks are freed in stream order.
#pragma once

#include <cstdint>

#include "sim/work/stream.h"

namespace ascend_fake::sim {

class MemoryPool : public Object {
 public:
  static inline ObjectType type{"memory pool", "aclrtMemPoolDestroy"};
  static MemoryPool& FromHandle(const void* handle) { return Resolve<MemoryPool>(handle, ACL_ERROR_RT_INTERNAL_ERROR); }

  // 0 bytes means all of the device's.
  MemoryPool(Device& device, uint64_t bytes);

  void* AllocateBlock(uint64_t bytes, Stream& stream);
  void NoteFreed(uint64_t bytes) { used_ -= bytes; }
  void TrimTo(uint64_t bytes);
  void Destroy();

  void SetAttribute(aclrtMemPoolAttr attribute, const void* value);
  void GetAttribute(aclrtMemPoolAttr attribute, void* value);

 private:
  // Null for one of the reuse switches, which have 32 bits.
  uint64_t* Figure(aclrtMemPoolAttr attribute);

  Device& device_;
  uint64_t size_;
  uint64_t used_ = 0;
  uint64_t used_high_ = 0;
  uint64_t reserved_ = 0;  // In use, or freed and not yet trimmed.
  uint64_t reserved_high_ = 0;
  uint64_t release_threshold_ = 0;
  std::array<uint32_t, 3> reuse_switches_ = {};
};

// Also takes device memory that is from no pool.
void FreeAsync(void* address, void* stream);

}  // namespace ascend_fake::sim
