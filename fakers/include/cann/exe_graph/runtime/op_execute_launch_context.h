// What the second function of a two-step launch receives.
//
//   Launch(context->GetOpApiParams(), context->GetWorkspaceAddrs()->GetData()[0]->GetAddr(), context->GetStream());
#pragma once

#include "exe_graph/runtime/op_execute_context.h"

namespace gert {

enum class OpExecuteLaunchInputIndex { kParams, kWorkspaceAddr, kWorkspaceSize, kStream, kFwkData, kNum };

class OpExecuteLaunchContext : public detail::TensorIoContext {
  using Extra = OpExecuteLaunchInputIndex;

 public:
  void* GetOpApiParams() const { return GetInputValue<void*>(ExtraSlot(Extra::kParams)); }
  rtStream GetStream() const { return GetInputValue<rtStream>(ExtraSlot(Extra::kStream)); }
  const TypedContinuousVector<size_t>* GetWorkspaceSizes() const {
    return GetInputPointer<TypedContinuousVector<size_t>>(ExtraSlot(Extra::kWorkspaceSize));
  }
  // Null if there is no workspace.
  const TypedContinuousVector<TensorData*>* GetWorkspaceAddrs() const {
    const auto* workspaces = GetInputPointer<TypedContinuousVector<TensorData*>>(ExtraSlot(Extra::kWorkspaceAddr));
    return workspaces != nullptr && workspaces->GetSize() != 0 ? workspaces : nullptr;
  }
};

}  // namespace gert
