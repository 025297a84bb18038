// What a shape-range inference function receives.
//
//   *context->GetOutputShapeRange(0)->GetMax() = *context->GetInputShapeRange(0)->GetMax();
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/range.h"

namespace gert {

using TensorRange = Range<Tensor>;

class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  const Range<Shape>* GetInputShapeRange(size_t index) const { return GetInputPointer<Range<Shape>>(index); }
  ASCEND_FAKE_IR_GETTERS(InputShapeRange)

  const TensorRange* GetInputTensorRange(size_t index) const {
    const Range<Shape>* given = GetInputShapeRange(index);
    if (given == nullptr || GetTensorSource() == nullptr) return GetInputPointer<TensorRange>(index);
    return GetTensorSource()->RangeFor(index, *given);
  }
  ASCEND_FAKE_IR_GETTERS(InputTensorRange)

  Range<Shape>* GetOutputShapeRange(size_t index) { return GetOutputPointer<Range<Shape>>(index); }
};

}  // namespace gert
