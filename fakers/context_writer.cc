#include "fakers/context_writer.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "exe_graph/runtime/range.h"
#include "fakers/diagnostics.h"
#include "graph/ascend_string.h"

namespace ascend_fake::internal {
namespace {

// The attribute buffer starts with a count and 40 reserved bytes.
constexpr size_t kAttrHeaderWords = 6;

constexpr size_t Aligned(size_t bytes) { return (bytes + 7) & ~size_t{7}; }

std::string_view View(const std::string& text) { return text; }
std::string_view View(const ge::AscendString& text) { return {text.GetString(), text.GetLength()}; }

template <typename T>
constexpr bool kIsText = std::is_same_v<T, std::string> || std::is_same_v<T, ge::AscendString>;
template <typename T>
constexpr bool kIsScalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// Gives the place of the elements.
uint8_t* StartList(uint8_t* place, size_t size) {
  auto* list = reinterpret_cast<gert::ContinuousVector*>(place);
  list->Init(size);
  list->SetSize(size);
  return static_cast<uint8_t*>(list->MutableData());
}

template <typename T>
bool AppendAs(AttrBuffer& buffer, const ge::AnyValue& value) {
  buffer.Append(*value.Get<T>());
  return true;
}

void WriteInstances(const Ports& ports, size_t ir_count, gert::AnchorInstanceInfo* runs) {
  uint32_t start = 0;
  for (size_t i = 0; i < ir_count; ++i) {
    const uint32_t count = ports.instances.empty() ? 1 : ports.instances[i];
    runs[i].SetInstanceStart(start);
    runs[i].SetInstantiationNum(count);
    start += count;
  }
}

void WriteDesc(gert::CompileTimeTensorDesc& desc, ge::DataType data_type, const gert::StorageFormat& format) {
  desc.SetDataType(data_type);
  desc.SetOriginFormat(format.GetOriginFormat());
  desc.SetStorageFormat(format.GetStorageFormat());
  desc.SetExpandDimsType(format.GetExpandDimsType());
}

void WriteDescs(const Ports& ports, size_t count, const TensorType& undescribed, gert::CompileTimeTensorDesc* descs) {
  for (size_t i = 0; i < count; ++i) {
    if (i < ports.types.size() && ports.types[i].has_value()) {
      WriteDesc(descs[i], ports.types[i]->data_type, ports.types[i]->format);
    } else if (ports.values_are_tensors && i < ports.values.size() && ports.values[i] != nullptr) {
      const auto& tensor = *static_cast<const gert::Tensor*>(ports.values[i]);
      WriteDesc(descs[i], tensor.GetDataType(), tensor.GetFormat());
    } else {
      WriteDesc(descs[i], undescribed.data_type, undescribed.format);
    }
  }
}

void CheckLimit(size_t count, const char* what) {
  if (count > kMaxPorts) Stop("a context cannot have ", count, " ", what, "; the limit is ", kMaxPorts, ".");
}

}  // namespace

size_t Ports::Count() const {
  if (declared.has_value()) return *declared;
  if (!instances.empty()) return std::accumulate(instances.begin(), instances.end(), size_t{0});
  return values.empty() ? types.size() : values.size();
}

void Ports::Describe(size_t index, const TensorType& type) {
  if (index >= types.size()) types.resize(std::max(index + 1, std::min(declared.value_or(0), kMaxPorts)));
  types[index] = type;
}

uint8_t* AttrBuffer::Grow(size_t bytes) {
  const size_t start = payload_.size();
  payload_.resize(start + Aligned(bytes));
  return &payload_[start];
}

template <typename T>
void AttrBuffer::Encode(const T& value) {
  if constexpr (kIsScalar<T>) {
    std::memcpy(Grow(sizeof(T)), &value, sizeof(T));
  } else if constexpr (kIsText<T>) {
    View(value).copy(reinterpret_cast<char*>(Grow(View(value).size() + 1)), std::string_view::npos);
  } else if constexpr (kIsScalar<typename T::value_type>) {
    using Element = typename T::value_type;
    uint8_t* elements = StartList(Grow(sizeof(gert::ContinuousVector) + value.size() * sizeof(Element)), value.size());
    std::copy(value.begin(), value.end(), reinterpret_cast<Element*>(elements));
  } else if constexpr (kIsText<typename T::value_type>) {
    size_t bytes = sizeof(gert::ContinuousVector);
    for (const auto& text : value) bytes += View(text).size() + 1;
    auto* next = reinterpret_cast<char*>(StartList(Grow(bytes), value.size()));
    for (const auto& text : value) next += View(text).copy(next, std::string_view::npos) + 1;
  } else {
    // A list of lists is a list of offsets, followed by the inner lists.
    const size_t start = payload_.size();
    const uint8_t* first_offset =
        StartList(Grow(gert::ContinuousVectorVector::GetOverHeadLength(value.size())), value.size());
    const size_t offsets = first_offset - payload_.data();
    for (size_t i = 0; i < value.size(); ++i) {
      const size_t offset = payload_.size() - start;
      std::memcpy(&payload_[offsets + i * sizeof(offset)], &offset, sizeof(offset));
      Encode(value[i]);
    }
  }
}

template <typename T>
void AttrBuffer::Append(const T& value) {
  if (starts_.empty()) {
    // Enough for most operators, so that the vectors seldom grow.
    starts_.reserve(8);
    payload_.reserve(512);
  }
  starts_.push_back(payload_.size());
  Encode(value);
}

template void AttrBuffer::Append(const bool&);
template void AttrBuffer::Append(const int64_t&);
template void AttrBuffer::Append(const float&);
template void AttrBuffer::Append(const ge::AscendString&);
template void AttrBuffer::Append(const std::vector<bool>&);
template void AttrBuffer::Append(const std::vector<int64_t>&);
template void AttrBuffer::Append(const std::vector<float>&);
template void AttrBuffer::Append(const std::vector<ge::AscendString>&);
template void AttrBuffer::Append(const std::vector<std::vector<int64_t>>&);

bool AttrBuffer::AppendAny(const ge::AnyValue& value) {
  using Any = ge::AnyValue;
  switch (value.GetValueType()) {
    case Any::VT_BOOL:
      return AppendAs<Any::BOOL>(*this, value);
    case Any::VT_INT:
      return AppendAs<Any::INT>(*this, value);
    case Any::VT_FLOAT:
      return AppendAs<Any::FLOAT>(*this, value);
    case Any::VT_STRING:
      return AppendAs<Any::STR>(*this, value);
    case Any::VT_DATA_TYPE:
      return AppendAs<Any::DATA_TYPE>(*this, value);
    case Any::VT_LIST_BOOL:
      return AppendAs<Any::LIST_BOOL>(*this, value);
    case Any::VT_LIST_INT:
      return AppendAs<Any::LIST_INT>(*this, value);
    case Any::VT_LIST_FLOAT:
      return AppendAs<Any::LIST_FLOAT>(*this, value);
    case Any::VT_LIST_STRING:
      return AppendAs<Any::LIST_STR>(*this, value);
    case Any::VT_LIST_DATA_TYPE:
      return AppendAs<Any::LIST_DATA_TYPE>(*this, value);
    case Any::VT_LIST_LIST_INT:
      return AppendAs<Any::LIST_LIST_INT>(*this, value);
    case Any::VT_LIST_LIST_FLOAT:
      return AppendAs<Any::LIST_LIST_FLOAT>(*this, value);
    default:
      return false;
  }
}

size_t AttrBuffer::Bytes() const { return (kAttrHeaderWords + starts_.size()) * sizeof(size_t) + payload_.size(); }

void AttrBuffer::CopyTo(void* buffer) const {
  auto* words = static_cast<size_t*>(buffer);
  const size_t payload_start = Bytes() - payload_.size();
  words[0] = starts_.size();
  std::transform(starts_.begin(), starts_.end(), words + kAttrHeaderWords,
                 [&](size_t start) { return payload_start + start; });
  std::copy(payload_.begin(), payload_.end(), static_cast<uint8_t*>(buffer) + payload_start);
}

ContextWriter::ContextWriter(const Node& node, size_t input_slots, size_t output_slots, size_t spare_bytes) {
  CheckLimit(node.inputs.Count(), "inputs");
  CheckLimit(node.outputs.Count(), "outputs");
  CheckLimit(input_slots, "input slots");
  CheckLimit(output_slots, "output slots");

  const size_t slots = input_slots + output_slots;
  const size_t context_bytes = sizeof(KernelRunContext) + slots * sizeof(AsyncAnyValue*);
  holder_.value_holder_.resize(slots);
  holder_.context_holder_ =
      std::make_unique<uint8_t[]>(context_bytes + sizeof(gert::KernelExtendInfo) + Aligned(node.type.size() + 1) +
                                  Aligned(node.name.size() + 1) + spare_bytes);
  free_ = holder_.context_holder_.get();
  holder_.context_ = static_cast<gert::KernelContext*>(Take(context_bytes));
  WriteNodeInfo(node);

  auto* kernel = static_cast<gert::KernelExtendInfo*>(Take(sizeof(gert::KernelExtendInfo)));
  kernel->SetKernelName(node_info().GetNodeName());
  kernel->SetKernelType(node_info().GetNodeType());

  auto* entries = reinterpret_cast<AsyncAnyValue**>(&holder_.context_holder_[offsetof(KernelRunContext, values)]);
  *holder_.context_->GetContext() = {input_slots, output_slots, &node_info(), kernel, entries + input_slots, {}};
  for (size_t i = 0; i < slots; ++i) entries[i] = reinterpret_cast<AsyncAnyValue*>(&holder_.value_holder_[i]);
}

void* ContextWriter::Take(size_t bytes) { return std::exchange(free_, free_ + Aligned(bytes)); }

const char* ContextWriter::Keep(const std::string& text) {
  return static_cast<const char*>(std::memcpy(Take(text.size() + 1), text.c_str(), text.size() + 1));
}

void ContextWriter::WriteNodeInfo(const Node& node) {
  const size_t inputs = node.inputs.Count();
  const size_t outputs = node.outputs.Count();
  const size_t ir_inputs = node.inputs.IrCount();
  const size_t ir_outputs = node.outputs.IrCount();
  size_t bytes = 0;
  gert::ComputeNodeInfo::CalcSize(ir_inputs, ir_outputs, inputs, outputs, bytes);
  holder_.compute_node_extend_holder_ = std::make_unique<uint8_t[]>(bytes + node.attrs.Bytes());

  auto* info = reinterpret_cast<gert::ComputeNodeInfo*>(holder_.compute_node_extend_holder_.get());
  info->Init(ir_inputs, ir_outputs, inputs, outputs, node.attrs.Bytes(), Keep(node.name), Keep(node.type));
  WriteInstances(node.inputs, ir_inputs, info->MutableInputInstanceInfo(0));
  WriteInstances(node.outputs, ir_outputs, info->MutableOutputInstanceInfo(0));
  WriteDescs(node.inputs, inputs, node.undescribed, info->MutableInputTdInfo(0));
  WriteDescs(node.outputs, outputs, node.undescribed, info->MutableOutputTdInfo(0));
  node.attrs.CopyTo(info->MutableAttrs());
}

ContextWriter& ContextWriter::Put(const std::vector<void*>& values, size_t slots) {
  for (const void* value : values) Put(value);
  return Skip(slots - values.size());
}

gert::KernelContextHolder WriteKernelContext(const Node& node, const std::vector<void*>& inputs, size_t input_slots,
                                             const std::vector<void*>& outputs, size_t output_slots) {
  input_slots = std::max(input_slots, inputs.size());
  output_slots = std::max(output_slots, outputs.size());
  return ContextWriter(node, input_slots, output_slots).Put(inputs, input_slots).Put(outputs, output_slots).Finish();
}

gert::KernelContextHolder WriteInferShape(const Node& node) {
  const size_t outputs = node.outputs.Slots();
  ContextWriter writer(node, node.inputs.Slots() + kInferenceExtras, outputs,
                       node.outputs.values.empty() ? outputs * sizeof(gert::Shape) : 0);
  writer.Put(node.inputs).Skip(kInferenceExtras);
  PutOutputs(writer, node.outputs, [&] { writer.Put(writer.Emplace<gert::Shape>()); });
  return writer.Finish();
}

gert::KernelContextHolder WriteInferShapeRange(const Node& node) {
  using Range = gert::Range<gert::Shape>;
  const size_t outputs = node.outputs.Slots();
  const size_t spare_bytes = node.outputs.values.empty() ? outputs * (sizeof(Range) + 2 * sizeof(gert::Shape)) : 0;
  ContextWriter writer(node, node.inputs.Slots() + kInferenceExtras, outputs, spare_bytes);
  writer.Put(node.inputs).Skip(kInferenceExtras);
  PutOutputs(writer, node.outputs,
             [&] { writer.Put(writer.Emplace<Range>(writer.Emplace<gert::Shape>(), writer.Emplace<gert::Shape>())); });
  return writer.Finish();
}

gert::KernelContextHolder WriteInferDataType(const Node& node) {
  ContextWriter writer(node, node.inputs.Count(), node.outputs.Count());
  const auto put = [&](const Ports& ports, const gert::CompileTimeTensorDesc* descs) {
    for (size_t i = 0, count = ports.Count(); i < count; ++i) {
      const bool given = i < ports.values.size() && ports.values[i] != nullptr;
      writer.PutNumber(given ? *static_cast<const ge::DataType*>(ports.values[i]) : descs[i].GetDataType());
    }
  };
  put(node.inputs, writer.node_info().GetInputTdInfo(0));
  put(node.outputs, writer.node_info().GetOutputTdInfo(0));
  return writer.Finish();
}

gert::KernelContextHolder WriteTiling(const Node& node, const TilingSlots& slots) {
  using Context = gert::TilingContext;
  constexpr size_t kExtras = 5;
  ContextWriter writer(node, node.inputs.Slots() + node.outputs.Slots() + kExtras, Context::kOutputNum,
                       2 * Aligned(sizeof(gert::Dim3)));
  writer.Put(node.inputs).Put(node.outputs).Put(slots.compile_info).Put(slots.platform).Skip(1);
  writer.PutNumber(slots.deterministic).PutNumber(slots.deterministic_level);

  writer.Skip(Context::kOutputTilingData);
  slots.tiling_data != nullptr ? writer.Put(slots.tiling_data)
                               : writer.PutOwned(gert::TilingData::CreateCap(kTilingDataBytes));
  slots.workspaces != nullptr ? writer.Put(slots.workspaces)
                              : writer.PutOwned(gert::ContinuousVector::Create<size_t>(kMaxWorkspaces));
  writer.Skip(Context::kOutputSimtBlockDim - Context::kOutputWorkspace - 1);
  for (const void* dim : {slots.simt_block, slots.simt_grid})
    writer.Put(dim != nullptr ? dim : writer.Emplace<gert::Dim3>(0U, 0U, 0U));
  return writer.Finish();
}

gert::KernelContextHolder WriteTilingParse(const Node& node, const std::string& json, const void* platform,
                                           const void* compile_info) {
  ContextWriter writer(node, 3, 1, Aligned(json.size() + 1));
  return writer.Put(writer.Keep(json)).Put(platform).Put(writer.node_info().GetNodeType()).Put(compile_info).Finish();
}

}  // namespace ascend_fake::internal
