// What the function that prepares an operator's compile info receives.
//
//   context->GetCompiledInfo<AddCompileInfo>()->cores = context->GetPlatformInfo()->GetCoreNum();
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
 public:
  const ge::char_t* GetCompiledJson() const { return GetInputStrPointer(0); }
  fe::PlatFormInfos* GetPlatformInfo() const { return GetInputValue<fe::PlatFormInfos*>(1); }
  template <typename T>
  T* GetCompiledInfo() {
    return GetOutputNum() == 0 ? nullptr : GetOutput(0)->GetValue<T*>();
  }
};

}  // namespace gert
