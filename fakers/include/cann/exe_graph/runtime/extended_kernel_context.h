// What every typed context offers: the node's names, descriptors and attributes.
//
//   ge::DataType type = context->GetInputDesc(0)->GetDataType();
//
// Plain getters count the inputs that are present. Required, Optional and Dynamic getters count IR inputs, and give
// null for one that is absent.
#pragma once

// Operator code counts on CANN's headers to bring these in.
#include <functional>
#include <map>
#include <set>
#include <string>

#include "exe_graph/runtime/context_extend.h"
#include "exe_graph/runtime/kernel_context.h"
#include "graph/ascend_string.h"

namespace fe {
class PlatFormInfos;
}  // namespace fe

namespace gert {

class ExtendedKernelContext : protected KernelContext {
  template <typename Object, typename Result, typename... Index>
  static Result Ask(const Object* object, Result (Object::*getter)(Index...) const, Index... index) {
    return object == nullptr ? Result{} : (object->*getter)(index...);
  }
  using Node = ComputeNodeInfo;

 public:
  const ComputeNodeInfo* GetComputeNodeInfo() const { return static_cast<const Node*>(GetComputeNodeExtend()); }
  const KernelExtendInfo* GetExtendInfo() const { return static_cast<const KernelExtendInfo*>(GetKernelExtend()); }

  const ge::char_t* GetNodeType() const { return Ask(GetComputeNodeInfo(), &Node::GetNodeType); }
  const ge::char_t* GetNodeName() const { return Ask(GetComputeNodeInfo(), &Node::GetNodeName); }
  const ge::char_t* GetKernelName() const { return Ask(GetExtendInfo(), &KernelExtendInfo::GetKernelName); }
  const ge::char_t* GetKernelType() const { return Ask(GetExtendInfo(), &KernelExtendInfo::GetKernelType); }
  size_t GetComputeNodeInputNum() const { return Ask(GetComputeNodeInfo(), &Node::GetInputsNum); }
  size_t GetComputeNodeOutputNum() const { return Ask(GetComputeNodeInfo(), &Node::GetOutputsNum); }
  const RuntimeAttrs* GetAttrs() const { return Ask(GetComputeNodeInfo(), &Node::GetAttrs); }

  const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t ir_index) const {
    return Ask(GetComputeNodeInfo(), &Node::GetInputInstanceInfo, ir_index);
  }
  const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t ir_index) const {
    return Ask(GetComputeNodeInfo(), &Node::GetOutputInstanceInfo, ir_index);
  }

  const CompileTimeTensorDesc* GetInputDesc(size_t index) const {
    return Ask(GetComputeNodeInfo(), &Node::GetInputTdInfo, index);
  }
  const CompileTimeTensorDesc* GetOutputDesc(size_t index) const {
    return Ask(GetComputeNodeInfo(), &Node::GetOutputTdInfo, index);
  }
  const CompileTimeTensorDesc* GetRequiredInputDesc(size_t ir_index) const { return GetInputDesc(IrInput(ir_index)); }
  const CompileTimeTensorDesc* GetOptionalInputDesc(size_t ir_index) const { return GetInputDesc(IrInput(ir_index)); }
  const CompileTimeTensorDesc* GetDynamicInputDesc(size_t ir_index, size_t instance) const {
    return GetInputDesc(IrInput(ir_index, instance));
  }

 protected:
  // An index that every getter refuses.
  static constexpr size_t kNowhere = SIZE_MAX;

  size_t IrInput(size_t ir_index, size_t instance = 0) const {
    return Flatten(GetIrInputInstanceInfo(ir_index), instance);
  }
  size_t IrOutput(size_t ir_index, size_t instance = 0) const {
    return Flatten(GetIrOutputInstanceInfo(ir_index), instance);
  }

  // Tiling and execute contexts fill their input slots with the node's inputs, its outputs, and then extras.
  size_t InputSlot(size_t index) const { return index < GetComputeNodeInputNum() ? index : kNowhere; }
  size_t OutputSlot(size_t index) const {
    return index < GetComputeNodeOutputNum() ? GetComputeNodeInputNum() + index : kNowhere;
  }
  template <typename Index>
  size_t ExtraSlot(Index index) const {
    if (GetComputeNodeInfo() == nullptr) return kNowhere;
    return GetComputeNodeInputNum() + GetComputeNodeOutputNum() + static_cast<size_t>(index);
  }

  detail::TensorSource* GetTensorSource() const { return Ask(GetExtendInfo(), &KernelExtendInfo::GetTensorSource); }

 private:
  static size_t Flatten(const AnchorInstanceInfo* run, size_t instance) {
    return run != nullptr && instance < run->GetInstanceNum() ? run->GetInstanceStart() + instance : kNowhere;
  }
};

// Defines GetRequired<Name>, GetOptional<Name> and GetDynamic<Name> in terms of Get<Name>(flat index).
#define ASCEND_FAKE_IR_GETTERS(Name)                                                     \
  auto GetRequired##Name(size_t ir_index) const { return Get##Name(IrInput(ir_index)); } \
  auto GetOptional##Name(size_t ir_index) const { return Get##Name(IrInput(ir_index)); } \
  auto GetDynamic##Name(size_t ir_index, size_t instance) const { return Get##Name(IrInput(ir_index, instance)); }

namespace detail {

// A context whose input slots start with tensors.
class TensorInputContext : public ExtendedKernelContext {
 public:
  const Tensor* GetInputTensor(size_t index) const {
    const auto* given = GetInputPointer<Shape>(index);
    if (given == nullptr || GetTensorSource() == nullptr) return GetInputPointer<Tensor>(index);
    return GetTensorSource()->TensorFor(index, given);
  }
  ASCEND_FAKE_IR_GETTERS(InputTensor)
};

}  // namespace detail
}  // namespace gert
