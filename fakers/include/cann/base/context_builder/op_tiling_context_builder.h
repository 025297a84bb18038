// Builds a TilingContext. The compile info and the platform are required.
// op_context_builder_base.h has an example and the setters that all builders share.
#pragma once

#include "base/context_builder/op_context_builder_base.h"

namespace gert {

class OpTilingContextBuilder : public OpContextBuilderBase<OpTilingContextBuilder> {
 public:
  OpTilingContextBuilder& InputTensors(const std::vector<Tensor*>& tensors);
  OpTilingContextBuilder& OutputTensors(const std::vector<Tensor*>& tensors);
  OpTilingContextBuilder& CompileInfo(const void* info);
  OpTilingContextBuilder& PlatformInfo(const void* platform);
  OpTilingContextBuilder& Deterministic(int32_t on);
  OpTilingContextBuilder& DeterministicLevel(int32_t level);
  // With a deleter, the builder and its holders own the data.
  OpTilingContextBuilder& TilingData(const gert::TilingData* data, Chain::Deleter deleter = nullptr);
  OpTilingContextBuilder& TilingDataSize(size_t capacity);
  OpTilingContextBuilder& Workspace(const ContinuousVector* sizes);
  OpTilingContextBuilder& SimtBlockDim(const Dim3* dim);
  OpTilingContextBuilder& SimtGridDim(const Dim3* dim);
  ContextHolder<TilingContext> Build();
};

}  // namespace gert
