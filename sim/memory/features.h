// The memory features that only some chips have.
#pragma once

#include <cstdint>

#include "sim/core/refusal.h"

namespace ascend_fake::sim {

enum class MemoryFeature : uint8_t {
  kBarriers,
  kCacheTasks,
  kCopyDescriptors,
  kIpc,  // Of memory and notifies.
  kIpcEvents,
  kOffsetCopies,
  kRandomTasks,
  kReduceWithOverflow,
};

inline bool ChipHas(MemoryFeature feature) {
  const Chip& chip = ThisChip();
  const bool is_910b_or_93 = chip.Is("Ascend910B") || chip.Is("Ascend910_93");
  const bool is_server = is_910b_or_93 || chip.Is("Ascend950");
  switch (feature) {
    case MemoryFeature::kBarriers:
      return chip.Is("Ascend310B");
    case MemoryFeature::kCacheTasks:
    case MemoryFeature::kIpcEvents:
      return is_server;
    case MemoryFeature::kCopyDescriptors:
      return is_server || chip.Is("Ascend310B");
    case MemoryFeature::kIpc:
      return !chip.Is("Ascend310B");
    case MemoryFeature::kOffsetCopies:
      return is_server || chip.Is("Ascend910");
    case MemoryFeature::kRandomTasks:
      return is_910b_or_93;
    case MemoryFeature::kReduceWithOverflow:
      return chip.Is("Ascend910") || chip.Is("Ascend310P");
  }
  return false;
}

inline void RequireFeature(MemoryFeature feature) {
  if (!ChipHas(feature)) RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s does not have this.", ThisChip().name);
}

}  // namespace ascend_fake::sim
