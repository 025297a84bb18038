#include "ascend_fake/operator.h"

#include <algorithm>
#include <deque>
#include <ostream>

#include "ascend_fake/machine.h"
#include "ascend_fake/operator_log.h"
#include "ascend_fake/platform.h"
#include "fakers/attributes.h"
#include "fakers/context_writer.h"
#include "fakers/diagnostics.h"
#include "graph/utils/type_utils.h"

namespace ascend_fake {
namespace {

using internal::Stop;
using internal::Text;

template <typename T>
std::string List(const std::vector<T>& values) {
  std::string text;
  for (const T& value : values) text += Text(text.empty() ? "" : ", ", value);
  return "[" + text + "]";
}

std::string NameOf(ge::DataType data_type) { return ge::TypeUtils::DataTypeToAscendString(data_type).GetString(); }

gert::Shape ToShape(const Dims& dims) {
  if (dims.size() > gert::Shape::kMaxDimNum)
    Stop("the shape ", List(dims), " has more than the ", gert::Shape::kMaxDimNum,
         " dimensions that a context can hold.");
  gert::Shape shape;
  for (const int64_t dim : dims) shape.AppendDim(dim);
  return shape;
}

Dims ToDims(const gert::Shape& shape) {
  return {&shape[0], &shape[0] + std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum)};
}

gert::Tensor ToTensor(const TensorSpec& spec, const void* values = nullptr) {
  gert::StorageShape shape;
  shape.MutableOriginShape() = ToShape(spec.shape);
  shape.MutableStorageShape() = ToShape(spec.storage_shape.value_or(spec.shape));
  const gert::StorageFormat format(spec.format, spec.storage_format.value_or(spec.format), {});
  return {shape, format, values != nullptr ? gert::kOnHost : gert::kOnDeviceHbm, spec.data_type,
          const_cast<void*>(values)};
}

template <typename Context>
Context* As(gert::KernelContextHolder& holder) {
  return reinterpret_cast<Context*>(holder.context_);
}

std::ostream& PrintWithLog(std::ostream& out, const OperatorResult& result, const std::string& outcome) {
  out << result.step;
  if (result.ok()) {
    out << " gave " << outcome;
  } else {
    out << " failed with " << (result.status == ge::GRAPH_FAILED ? "GRAPH_FAILED" : Text("status ", result.status));
  }
  return result.log.empty() ? out : out << ". It logged:\n" << result.log;
}

}  // namespace

// One call of InferShape or Tile. Each step gives false once the operator has refused.
class Operator::Run {
 public:
  Run(const Operator& op, OperatorResult& result)
      : op_(op), result_(result), functions_(internal::FindOperator(op.type_)) {
    if (functions_ == nullptr) {
      Stop("no operator \"", op.type_,
           "\" is registered. Link its sources with alwayslink or --whole-archive: nothing else refers to "
           "IMPL_OP_INFERSHAPE or IMPL_OP_OPTILING.");
    }
    node_.type = node_.name = op.type_;
    node_.inputs.instances = op.input_instances_;
    node_.inputs.values_are_tensors = true;
    for (const InputTensor& input : op.inputs_) {
      node_.inputs.values.push_back(
          &tensors_.emplace_back(ToTensor(input.spec, input.values.has_value() ? input.values->data() : nullptr)));
    }
    node_.outputs.instances = op.output_instances_;
    outputs_ = op.output_instances_.empty() ? std::vector<OutputTensor>(1) : op.outputs_;
    AppendAttributes(node_, op.attrs_, "Attr");
    DescribeOutputs();
  }

  bool InferDataTypes() {
    const auto is_given = [](const OutputTensor& output) { return output.data_type.has_value(); };
    if (functions_->infer_datatype == nullptr || std::all_of(outputs_.begin(), outputs_.end(), is_given)) return true;
    internal::Node node = node_;
    for (size_t i = 0; i < op_.inputs_.size(); ++i)
      node.inputs.Describe(i, {tensors_[i].GetDataType(), tensors_[i].GetFormat()});
    node.inputs.values.clear();
    gert::KernelContextHolder holder = WriteInferDataType(node);
    auto* context = As<gert::InferDataTypeContext>(holder);
    if (!Call("data-type inference", functions_->infer_datatype, context)) return false;
    for (size_t i = 0; i < outputs_.size(); ++i)
      outputs_[i].data_type = outputs_[i].data_type.value_or(context->GetOutputDataType(i));
    DescribeOutputs();
    return true;
  }

  bool InferShapes(std::vector<Dims>& shapes) {
    if (functions_->infer_shape == nullptr)
      Stop(op_.type_, " has no InferShape function. To tile without one, give its outputs with OutputLike.");
    gert::KernelContextHolder holder = WriteInferShape(node_);
    auto* context = As<gert::InferShapeContext>(holder);
    if (!Call("shape inference", functions_->infer_shape, context)) return false;
    for (size_t i = 0; i < outputs_.size(); ++i) shapes.push_back(ToDims(*context->GetOutputShape(i)));
    return true;
  }

  std::vector<ge::DataType> OutputTypes() const {
    std::vector<ge::DataType> types;
    types.reserve(outputs_.size());
    for (const auto& type : node_.outputs.types) types.push_back(type->data_type);
    return types;
  }

  bool MakeOutputTensors() {
    if (functions_->tiling == nullptr)
      Stop(op_.type_, " has no Tiling function. Link its IMPL_OP_OPTILING with alwayslink or --whole-archive.");
    const auto is_given = [](const OutputTensor& output) { return output.spec.has_value(); };
    std::vector<Dims> shapes;
    if (!std::all_of(outputs_.begin(), outputs_.end(), is_given) && !InferShapes(shapes)) return false;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const TensorSpec spec =
          is_given(outputs_[i]) ? *outputs_[i].spec : TensorSpec{shapes[i], node_.outputs.types[i]->data_type};
      node_.outputs.values.push_back(&tensors_.emplace_back(ToTensor(spec)));
    }
    return true;
  }

  bool Tile(TilingResult& result) {
    const Chip& chip = op_.chip_ != nullptr ? *op_.chip_ : CurrentChip();
    where_ = Text(" on ", chip.name);
    fe::PlatFormInfos platform = PlatformOf(chip);
    std::shared_ptr<void> compile_info = op_.compile_info_;
    if (compile_info == nullptr && functions_->compile_info_creator != nullptr) {
      compile_info.reset(functions_->compile_info_creator(), functions_->compile_info_deleter);
      gert::KernelContextHolder holder = WriteTilingParse(node_, op_.json_, &platform, compile_info.get());
      if (functions_->tiling_parse != nullptr && !Call("tiling parse", functions_->tiling_parse, holder.context_))
        return false;
    }

    const size_t capacity = std::max(functions_->max_tiling_data_size, internal::kTilingDataBytes);
    const std::unique_ptr<uint8_t[]> data = gert::TilingData::CreateCap(capacity);
    const int32_t level = op_.deterministic_level_;
    gert::KernelContextHolder holder =
        WriteTiling(node_, {compile_info.get(), &platform, level != 0 ? 1 : 0, level, data.get()});
    auto* context = As<gert::TilingContext>(holder);
    if (!Call("tiling", functions_->tiling, context)) return false;

    const gert::TilingData& raw = *context->GetRawTilingData();
    if (raw.GetDataSize() > raw.GetCapacity()) {
      Stop(result.step, " claims ", raw.GetDataSize(), " bytes of tiling data, but has room for ", raw.GetCapacity(),
           ". Register a larger size with Tiling(function, bytes).");
    }
    const auto* bytes = static_cast<const uint8_t*>(raw.GetData());
    result.data.assign(bytes, bytes + raw.GetDataSize());
    const size_t* workspaces = context->GetWorkspaceSizes(context->GetWorkspaceNum());
    result.workspaces.assign(workspaces, workspaces + context->GetWorkspaceNum());
    result.key = context->GetTilingKey();
    result.blocks = context->GetSimdNumBlocks();
    result.schedule_mode = context->GetScheduleMode();
    result.local_memory_bytes = context->GetDynUBufSize();
    result.needs_atomic_clean = context->NeedAtomic();
    return true;
  }

 private:
  void DescribeOutputs() {
    const ge::DataType fallback = op_.inputs_.empty() ? ge::DT_FLOAT : op_.inputs_[0].spec.data_type;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const gert::Tensor like = ToTensor(outputs_[i].spec.value_or(TensorSpec()));
      node_.outputs.Describe(i, {outputs_[i].data_type.value_or(fallback), like.GetFormat()});
    }
  }

  template <typename Function, typename Context>
  bool Call(const char* step, Function function, Context* context) {
    const OperatorLog log(LogLevel::kWarning);
    result_.step = Text(step, " of ", op_.type_, where_);
    result_.status = function(context);
    result_.log += log.Text();
    return result_.ok();
  }

  const Operator& op_;
  OperatorResult& result_;
  const internal::OpFunctions* functions_;
  std::string where_;
  internal::Node node_;
  std::deque<gert::Tensor> tensors_;  // the inputs, then the outputs
  std::vector<OutputTensor> outputs_;
};

Operator& Operator::DynamicInput(const std::vector<TensorSpec>& tensors) {
  input_instances_.push_back(static_cast<uint32_t>(tensors.size()));
  for (const TensorSpec& tensor : tensors) inputs_.push_back({tensor, std::nullopt});
  return *this;
}

Operator& Operator::SetLastInput(const void* values, size_t bytes) {
  InputTensor& input = inputs_.back();
  const int64_t needed = ge::GetSizeInBytes(ToShape(input.spec.shape).GetShapeSize(), input.spec.data_type);
  if (needed != static_cast<int64_t>(bytes)) {
    Stop("ConstInput for input ", inputs_.size() - 1, " of ", type_, " has ", bytes, " bytes, but ",
         NameOf(input.spec.data_type), List(input.spec.shape), " takes ", needed, ".");
  }
  input.values.emplace(static_cast<const uint8_t*>(values), static_cast<const uint8_t*>(values) + bytes);
  return *this;
}

Operator& Operator::DynamicOutput(uint32_t count, std::optional<ge::DataType> data_type) {
  if (count > internal::kMaxPorts) Stop("DynamicOutput(", count, ") is over the limit of ", internal::kMaxPorts, ".");
  output_instances_.push_back(count);
  outputs_.resize(outputs_.size() + count, {std::nullopt, data_type});
  return *this;
}

Operator& Operator::OutputLike(const TensorSpec& tensor) {
  Output(tensor.data_type).outputs_.back().spec = tensor;
  return *this;
}

Operator& Operator::OnChip(std::string_view name) {
  chip_ = FindChip(name);
  if (chip_ == nullptr) Stop("OnChip: ", internal::UnknownChip(name));
  return *this;
}

Operator& Operator::Deterministic(int32_t level) {
  deterministic_level_ = level;
  return *this;
}

Operator& Operator::CompiledJson(std::string json) {
  json_ = std::move(json);
  return *this;
}

ShapeResult Operator::InferShape() const {
  ShapeResult result;
  Run run(*this, result);
  if (run.InferDataTypes() && run.InferShapes(result.shapes)) result.data_types = run.OutputTypes();
  return result;
}

TilingResult Operator::Tile() const {
  TilingResult result;
  Run run(*this, result);
  if (run.InferDataTypes() && run.MakeOutputTensors()) run.Tile(result);
  return result;
}

void TilingResult::Require(size_t bytes) const {
  if (!ok() || data.size() < bytes) Stop("cannot read ", bytes, " bytes of tiling data: ", *this);
}

std::ostream& operator<<(std::ostream& out, const ShapeResult& result) {
  std::string outputs;
  for (size_t i = 0; i < std::min(result.shapes.size(), result.data_types.size()); ++i) {
    outputs += Text(i == 0 ? "" : ", ", NameOf(result.data_types[i]), List(result.shapes[i]));
  }
  return PrintWithLog(out, result, outputs.empty() ? "no outputs" : outputs);
}

std::ostream& operator<<(std::ostream& out, const TilingResult& result) {
  return PrintWithLog(out, result,
                      Text("key ", result.key, ", ", result.blocks, " blocks, workspaces ", List(result.workspaces),
                           " and ", result.data.size(), " bytes of data"));
}

}  // namespace ascend_fake
