// What serves EagerOpExecutionContext::MallocReadOnlyDevArgs. A toolkit does not install this interface, so it is
// declared here for both sets of headers, with the virtual functions in CANN's order.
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
