#include <numeric>

#include "base/context_builder/op_infer_datatype_context_builder.h"
#include "base/context_builder/op_infer_shape_context_builder.h"
#include "base/context_builder/op_infer_shape_range_context_builder.h"
#include "base/context_builder/op_kernel_run_context_builder.h"
#include "base/context_builder/op_tiling_context_builder.h"
#include "base/context_builder/op_tiling_parse_context_builder.h"
#include "fakers/context_writer.h"
#include "fakers/diagnostics.h"

namespace gert {

namespace fake = ascend_fake::internal;

class ContextHolderImpl {
 public:
  KernelContextHolder holder;
};

class ContextBuilderImpl {
 public:
  ContextBuilderImpl() { node.undescribed = {ge::DT_MAX, {ge::FORMAT_MAX, ge::FORMAT_MAX, {}}}; }

  // Gives what `write` makes, or a null context if a setter that is needed was not called.
  template <typename Context, typename Write>
  ContextHolder<Context> Build(Write write, const char* missing = nullptr) const {
    if (node.inputs.IrCount() == 0 || node.outputs.IrCount() == 0) missing = "IONum or IOInstanceNum";
    if (node.name.empty()) missing = "OpName";
    if (node.type.empty()) missing = "OpType";
    if (missing != nullptr) {
      fake::LogError("the context builder gives a null context because it lacks ", missing);
      return {};
    }
    ContextHolderVoid owner;
    owner.impl_ = std::make_unique<ContextHolderImpl>(ContextHolderImpl{write(node)});
    owner.impl_->holder.helper_ = owned_tiling_data;
    return ContextHolder<Context>(std::move(owner));
  }

  fake::Node node;
  fake::TilingSlots tiling;
  std::shared_ptr<void> owned_tiling_data;
  const char* json = nullptr;
};

namespace {

using State = ContextBuilderImpl;

void Describe(fake::Ports& ports, size_t index, const fake::TensorType& type) {
  if (index < ports.Count()) return ports.Describe(index, type);
  fake::LogError("the context builder ignores tensor ", index, ": IONum or IOInstanceNum gave ", ports.Count());
}

void SetInstances(fake::Ports& ports, const std::vector<uint32_t>& instances) {
  ports.instances = instances;
  ports.declared = std::accumulate(instances.begin(), instances.end(), size_t{0});
}

void SetInRange(int32_t& setting, int32_t value, int32_t highest, const char* setter) {
  if (value < 0 || value > highest) return fake::LogError(setter, "(", value, ") is ignored: it takes 0 to ", highest);
  setting = value;
}

const char* MissingInfo(const fake::TilingSlots& slots, const char* compile_info_setter) {
  if (slots.compile_info == nullptr) return compile_info_setter;
  return slots.platform == nullptr ? "PlatformInfo" : nullptr;
}

}  // namespace

ContextHolderVoid::ContextHolderVoid() = default;
ContextHolderVoid::ContextHolderVoid(ContextHolderVoid&& other) noexcept = default;
ContextHolderVoid& ContextHolderVoid::operator=(ContextHolderVoid&& other) noexcept = default;
ContextHolderVoid::~ContextHolderVoid() = default;
void* ContextHolderVoid::GetContext() const { return impl_ == nullptr ? nullptr : impl_->holder.context_; }

template <typename Self>
OpContextBuilderBase<Self>::OpContextBuilderBase() : impl_(std::make_unique<State>()) {}

template <typename Self>
OpContextBuilderBase<Self>::~OpContextBuilderBase() = default;

template <typename Self>
template <typename Change>
Self& OpContextBuilderBase<Self>::Edit(Change change) {
  change(*impl_);
  return static_cast<Self&>(*this);
}

template <typename Self>
Self& OpContextBuilderBase<Self>::OpType(const ge::AscendString& type) {
  return Edit([&](State& state) { state.node.type = type.GetString(); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::OpName(const ge::AscendString& name) {
  return Edit([&](State& state) { state.node.name = name.GetString(); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::IONum(size_t inputs, size_t outputs) {
  return Edit([&](State& state) {
    if (state.node.inputs.declared.has_value()) return;
    state.node.inputs.declared = inputs;
    state.node.outputs.declared = outputs;
  });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::IOInstanceNum(const std::vector<uint32_t>& inputs,
                                                const std::vector<uint32_t>& outputs) {
  return Edit([&](State& state) {
    SetInstances(state.node.inputs, inputs);
    SetInstances(state.node.outputs, outputs);
  });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::AppendAttr(bool value) {
  return Edit([&](State& state) { state.node.attrs.Append(value); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::AppendAttr(int64_t value) {
  return Edit([&](State& state) { state.node.attrs.Append(value); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::AppendAttr(float value) {
  return Edit([&](State& state) { state.node.attrs.Append(value); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::AppendAttr(const ge::AscendString& value) {
  return Edit([&](State& state) { state.node.attrs.Append(value); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::AppendAttr(const std::vector<bool>& value) {
  return Edit([&](State& state) { state.node.attrs.Append(value); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::AppendAttr(const std::vector<int64_t>& value) {
  return Edit([&](State& state) { state.node.attrs.Append(value); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::AppendAttr(const std::vector<float>& value) {
  return Edit([&](State& state) { state.node.attrs.Append(value); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::AppendAttr(const std::vector<ge::AscendString>& value) {
  return Edit([&](State& state) { state.node.attrs.Append(value); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::AppendAttr(const std::vector<std::vector<int64_t>>& value) {
  return Edit([&](State& state) { state.node.attrs.Append(value); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::DescribeInput(size_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                                                const ExpandDimsType& expand) {
  return Edit([&](State& state) { Describe(state.node.inputs, index, {type, {origin, storage, expand}}); });
}

template <typename Self>
Self& OpContextBuilderBase<Self>::DescribeOutput(size_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                                                 const ExpandDimsType& expand) {
  return Edit([&](State& state) { Describe(state.node.outputs, index, {type, {origin, storage, expand}}); });
}

template class OpContextBuilderBase<OpInferDataTypeContextBuilder>;
template class OpContextBuilderBase<OpInferShapeContextBuilder>;
template class OpContextBuilderBase<OpInferShapeRangeContextBuilder>;
template class OpContextBuilderBase<OpKernelContextBuilder>;
template class OpContextBuilderBase<OpTilingContextBuilder>;
template class OpContextBuilderBase<OpTilingParseContextBuilder>;

ContextHolder<InferDataTypeContext> OpInferDataTypeContextBuilder::Build() {
  return impl_->Build<InferDataTypeContext>(fake::WriteInferDataType);
}

OpInferShapeContextBuilder& OpInferShapeContextBuilder::InputTensors(const std::vector<Tensor*>& tensors) {
  return Edit([&](State& state) { state.node.inputs.SetValues(tensors); });
}

ContextHolder<InferShapeContext> OpInferShapeContextBuilder::Build() {
  return impl_->Build<InferShapeContext>(fake::WriteInferShape);
}

OpInferShapeRangeContextBuilder& OpInferShapeRangeContextBuilder::InputTensorsRange(
    const std::vector<Range<Tensor>*>& ranges) {
  return Edit([&](State& state) {
    state.node.inputs.SetValues(ranges);
    for (size_t i = 0; i < ranges.size(); ++i) {
      const Tensor* min = ranges[i] == nullptr ? nullptr : ranges[i]->GetMin();
      if (min != nullptr) Describe(state.node.inputs, i, {min->GetDataType(), min->GetFormat()});
    }
  });
}

ContextHolder<InferShapeRangeContext> OpInferShapeRangeContextBuilder::Build() {
  return impl_->Build<InferShapeRangeContext>(fake::WriteInferShapeRange);
}

OpKernelContextBuilder& OpKernelContextBuilder::Inputs(std::vector<void*> values) {
  return Edit([&](State& state) { state.node.inputs.values = std::move(values); });
}

OpKernelContextBuilder& OpKernelContextBuilder::Outputs(std::vector<void*> values) {
  return Edit([&](State& state) { state.node.outputs.values = std::move(values); });
}

ContextHolder<KernelContext> OpKernelContextBuilder::Build() {
  return impl_->Build<KernelContext>([](const fake::Node& node) {
    return fake::WriteKernelContext(node, node.inputs.values, 0, node.outputs.values, 0);
  });
}

OpTilingContextBuilder& OpTilingContextBuilder::InputTensors(const std::vector<Tensor*>& tensors) {
  return Edit([&](State& state) { state.node.inputs.SetValues(tensors); });
}

OpTilingContextBuilder& OpTilingContextBuilder::OutputTensors(const std::vector<Tensor*>& tensors) {
  return Edit([&](State& state) { state.node.outputs.SetValues(tensors); });
}

OpTilingContextBuilder& OpTilingContextBuilder::CompileInfo(const void* info) {
  return Edit([&](State& state) { state.tiling.compile_info = info; });
}

OpTilingContextBuilder& OpTilingContextBuilder::PlatformInfo(const void* platform) {
  return Edit([&](State& state) { state.tiling.platform = platform; });
}

OpTilingContextBuilder& OpTilingContextBuilder::Deterministic(int32_t on) {
  return Edit([&](State& state) { SetInRange(state.tiling.deterministic, on, 1, "Deterministic"); });
}

OpTilingContextBuilder& OpTilingContextBuilder::DeterministicLevel(int32_t level) {
  return Edit([&](State& state) { SetInRange(state.tiling.deterministic_level, level, 3, "DeterministicLevel"); });
}

OpTilingContextBuilder& OpTilingContextBuilder::TilingData(const gert::TilingData* data, Chain::Deleter deleter) {
  return Edit([&](State& state) {
    state.tiling.tiling_data = data;
    if (deleter != nullptr) state.owned_tiling_data.reset(const_cast<gert::TilingData*>(data), deleter);
  });
}

OpTilingContextBuilder& OpTilingContextBuilder::TilingDataSize(size_t capacity) {
  return TilingData(reinterpret_cast<gert::TilingData*>(gert::TilingData::CreateCap(capacity).release()),
                    [](void* block) { delete[] static_cast<uint8_t*>(block); });
}

OpTilingContextBuilder& OpTilingContextBuilder::Workspace(const ContinuousVector* sizes) {
  return Edit([&](State& state) { state.tiling.workspaces = sizes; });
}

OpTilingContextBuilder& OpTilingContextBuilder::SimtBlockDim(const Dim3* dim) {
  return Edit([&](State& state) { state.tiling.simt_block = dim; });
}

OpTilingContextBuilder& OpTilingContextBuilder::SimtGridDim(const Dim3* dim) {
  return Edit([&](State& state) { state.tiling.simt_grid = dim; });
}

ContextHolder<TilingContext> OpTilingContextBuilder::Build() {
  const fake::TilingSlots& slots = impl_->tiling;
  return impl_->Build<TilingContext>([&](const fake::Node& node) { return fake::WriteTiling(node, slots); },
                                     MissingInfo(slots, "CompileInfo"));
}

OpTilingParseContextBuilder& OpTilingParseContextBuilder::CompiledJson(const ge::char_t* json) {
  return Edit([&](State& state) { state.json = json; });
}

OpTilingParseContextBuilder& OpTilingParseContextBuilder::CompiledInfo(const void* info) {
  return Edit([&](State& state) { state.tiling.compile_info = info; });
}

OpTilingParseContextBuilder& OpTilingParseContextBuilder::PlatformInfo(const void* platform) {
  return Edit([&](State& state) { state.tiling.platform = platform; });
}

ContextHolder<TilingParseContext> OpTilingParseContextBuilder::Build() {
  const fake::TilingSlots& slots = impl_->tiling;
  return impl_->Build<TilingParseContext>(
      [&](const fake::Node& node) {
        return fake::WriteTilingParse(node, impl_->json, slots.platform, slots.compile_info);
      },
      impl_->json == nullptr ? "CompiledJson" : MissingInfo(slots, "CompiledInfo"));
}

}  // namespace gert
