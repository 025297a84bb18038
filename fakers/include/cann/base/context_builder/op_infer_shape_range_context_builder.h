// Builds an InferShapeRangeContext, whose holder owns the output ranges.
// op_context_builder_base.h has an example and the setters that all builders share.
#pragma once

#include "base/context_builder/op_context_builder_base.h"

namespace gert {

class OpInferShapeRangeContextBuilder : public OpContextBuilderBase<OpInferShapeRangeContextBuilder> {
 public:
  OpInferShapeRangeContextBuilder& OutputTensorDesc(size_t index, ge::DataType type, ge::Format origin,
                                                    ge::Format storage, const ExpandDimsType& expand = {}) {
    return DescribeOutput(index, type, origin, storage, expand);
  }
  OpInferShapeRangeContextBuilder& InputTensorsRange(const std::vector<Range<Tensor>*>& ranges);
  ContextHolder<InferShapeRangeContext> Build();
};

}  // namespace gert
