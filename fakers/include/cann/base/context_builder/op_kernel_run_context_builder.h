// Builds a KernelContext from raw slot values.
// op_context_builder_base.h has an example and the setters that all builders share.
#pragma once

#include "base/context_builder/op_context_builder_base.h"

namespace gert {

class OpKernelContextBuilder : public OpContextBuilderBase<OpKernelContextBuilder> {
 public:
  OpKernelContextBuilder& InputTensorDesc(size_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                                          const ExpandDimsType& expand = {}) {
    return DescribeInput(index, type, origin, storage, expand);
  }
  OpKernelContextBuilder& OutputTensorDesc(size_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                                           const ExpandDimsType& expand = {}) {
    return DescribeOutput(index, type, origin, storage, expand);
  }
  OpKernelContextBuilder& Inputs(std::vector<void*> values);
  OpKernelContextBuilder& Outputs(std::vector<void*> values);
  ContextHolder<KernelContext> Build();
};

}  // namespace gert
