// Kernels that a test has defined.
#pragma once

#include <cstdint>

#include "ascend_fake/kernel.h"
#include "sim/work/stream.h"

namespace ascend_fake::sim {

// The action of a launch that has a definition.
class HostKernel : public Action {
 public:
  explicit HostKernel(const internal::KernelSpec& given) : spec(given), held_(given.body) {}

  bool Run(Stream& stream, Task& task) override;

  const internal::KernelSpec spec;

 private:
  Held held_;
};

struct KernelDefinitions;
HostKernel* LookUpDefinition(const char* kernel, uint64_t tiling_key);

inline bool HasDefinitions() { return per_machine_state<KernelDefinitions> != nullptr; }

// Null if the launch has no definition.
inline HostKernel* FindDefinition(const char* kernel, uint64_t tiling_key) {
  return HasDefinitions() ? LookUpDefinition(kernel, tiling_key) : nullptr;
}

void ForgetKernelDefinitions();

struct LaunchRequest;
void SubmitLaunch(Stream& stream, const LaunchRequest& request, HostKernel* definition);

}  // namespace ascend_fake::sim
