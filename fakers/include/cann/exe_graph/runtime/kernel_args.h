// A kernel's argument block, as EagerOpExecutionContext::MallocReadOnlyDevArgs gives it.
#pragma once

#include <cstddef>

#include "graph/types.h"

namespace gert {

using Placement = ge::Placement;

struct KernelArgs {
  void* args_data = nullptr;
  size_t args_size = 0;
  uint64_t reserved[4] = {};
  Placement placement = ge::kPlacementHost;
  uint8_t padding[4] = {};
};

}  // namespace gert
