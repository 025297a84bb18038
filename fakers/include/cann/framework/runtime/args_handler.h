// What serves EagerOpExecutionContext::MallocReadOnlyDevArgs. The virtual functions are in CANN's order.
#pragma once

#include <deque>

#include "exe_graph/runtime/kernel_args.h"

namespace gert {

class ArgsHandler {
 public:
  virtual ~ArgsHandler() = default;
  virtual const KernelArgs* MallocReadOnlyDevArgs(void* host_args, size_t size) = 0;
  virtual const std::deque<KernelArgs>& GetKernelArgs(Placement placement) const = 0;
};

}  // namespace gert
