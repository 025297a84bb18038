// What a shape-inference function receives.
//
//   *context->GetOutputShape(0) = *context->GetInputShape(0);
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class InferShapeContext : public detail::TensorInputContext {
 public:
  const Shape* GetInputShape(size_t index) const { return GetInputPointer<Shape>(index); }
  ASCEND_FAKE_IR_GETTERS(InputShape)
  Shape* GetOutputShape(size_t index) { return GetOutputPointer<Shape>(index); }
};

}  // namespace gert
