// What a symbolic shape-inference function receives.
//
//   context->GetOutputSymbolShape(0)->AppendDim(context->GetInputSymbolShape(0)->GetSymbolShapeSize());
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/symbolic_tensor.h"

namespace gert {

class InferSymbolShapeContext : public ExtendedKernelContext {
 public:
  const SymbolTensor* GetInputSymbolTensor(size_t index) const { return GetInputPointer<SymbolTensor>(index); }
  ASCEND_FAKE_IR_GETTERS(InputSymbolTensor)
  // A SymbolTensor starts with its shape.
  const SymbolShape* GetInputSymbolShape(size_t index) const { return GetInputPointer<SymbolShape>(index); }
  ASCEND_FAKE_IR_GETTERS(InputSymbolShape)
  SymbolShape* GetOutputSymbolShape(size_t index) { return GetOutputPointer<SymbolShape>(index); }
};

}  // namespace gert
