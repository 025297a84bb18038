// Builds an InferDataTypeContext, whose outputs start as DT_MAX.
// op_context_builder_base.h has an example and the setters that all builders share.
#pragma once

#include "base/context_builder/op_context_builder_base.h"

namespace gert {

class OpInferDataTypeContextBuilder : public OpContextBuilderBase<OpInferDataTypeContextBuilder> {
 public:
  OpInferDataTypeContextBuilder& InputTensorDesc(size_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                                                 const ExpandDimsType& expand = {}) {
    return DescribeInput(index, type, origin, storage, expand);
  }
  OpInferDataTypeContextBuilder& OutputTensorDesc(size_t index, ge::Format origin, ge::Format storage,
                                                  const ExpandDimsType& expand = {}) {
    return DescribeOutput(index, ge::DT_MAX, origin, storage, expand);
  }
  ContextHolder<InferDataTypeContext> Build();
};

}  // namespace gert
