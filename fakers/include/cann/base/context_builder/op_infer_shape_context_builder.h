// Builds an InferShapeContext, whose holder owns the output shapes.
// op_context_builder_base.h has an example and the setters that all builders share.
#pragma once

#include "base/context_builder/op_context_builder_base.h"

namespace gert {

class OpInferShapeContextBuilder : public OpContextBuilderBase<OpInferShapeContextBuilder> {
 public:
  OpInferShapeContextBuilder& OutputTensorDesc(size_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                                               const ExpandDimsType& expand = {}) {
    return DescribeOutput(index, type, origin, storage, expand);
  }
  OpInferShapeContextBuilder& InputTensors(const std::vector<Tensor*>& tensors);
  ContextHolder<InferShapeContext> Build();
};

}  // namespace gert
