// Builds a TilingParseContext. The JSON, the compile info and the platform are required.
// op_context_builder_base.h has an example and the setters that all builders share.
#pragma once

#include "base/context_builder/op_context_builder_base.h"

namespace gert {

class OpTilingParseContextBuilder : public OpContextBuilderBase<OpTilingParseContextBuilder> {
 public:
  OpTilingParseContextBuilder& InputTensorDesc(size_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                                               const ExpandDimsType& expand = {}) {
    return DescribeInput(index, type, origin, storage, expand);
  }
  OpTilingParseContextBuilder& OutputTensorDesc(size_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                                                const ExpandDimsType& expand = {}) {
    return DescribeOutput(index, type, origin, storage, expand);
  }
  OpTilingParseContextBuilder& CompiledJson(const ge::char_t* json);
  OpTilingParseContextBuilder& CompiledInfo(const void* info);
  OpTilingParseContextBuilder& PlatformInfo(const void* platform);
  ContextHolder<TilingParseContext> Build();
};

}  // namespace gert
