// The out-of-line members of the contexts. Code built against a toolkit's headers links to these too.
#include <vector>

#include "exe_graph/runtime/eager_op_execution_context.h"
#include "exe_graph/runtime/gert_mem_allocator.h"
#include "exe_graph/runtime/op_execute_context.h"
#include "fakers/args_handler.h"
#include "fakers/diagnostics.h"

namespace gert {
namespace {

using ascend_fake::internal::LogError;
using Blocks = std::vector<GertMemBlock*>;

void* MallocInto(Blocks* blocks, GertAllocator* allocator, size_t size) {
  GertMemBlock* block = blocks == nullptr || allocator == nullptr ? nullptr : allocator->Malloc(size);
  if (block == nullptr) return nullptr;
  blocks->push_back(block);
  return block->GetAddr();
}

// False on overflow.
bool AlignForEager(size_t& size) {
  constexpr size_t kAlignment = 512;
  return !ge::AddOverflow(size, -size % kAlignment, size);
}

}  // namespace

size_t RuntimeAttrs::GetAttrNum() const { return count_; }

const void* RuntimeAttrs::GetPointerByIndex(size_t index) const {
  if (index >= count_) {
    LogError("attribute ", index, " is out of range: the node has ", count_);
    return nullptr;
  }
  constexpr size_t kOffsetsStart = 48;
  const auto* buffer = reinterpret_cast<const uint8_t*>(this);
  return buffer + reinterpret_cast<const size_t*>(buffer + kOffsetsStart)[index];
}

ge::graphStatus ComputeNodeInfo::CalcSize(size_t ir_inputs, size_t ir_outputs, size_t inputs, size_t outputs,
                                          size_t& total) {
  using Wide = unsigned __int128;
  const Wide bytes = sizeof(ComputeNodeInfo) + (Wide{ir_inputs} + ir_outputs) * sizeof(AnchorInstanceInfo) +
                     (Wide{inputs} + outputs) * sizeof(CompileTimeTensorDesc);
  total = static_cast<size_t>(bytes);
  return total == bytes ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus ComputeNodeInfo::CalcSize(size_t ir_inputs, size_t inputs, size_t outputs, size_t& total) {
  return CalcSize(ir_inputs, 0, inputs, outputs, total);
}

void ComputeNodeInfo::Init(size_t ir_inputs, size_t ir_outputs, size_t inputs, size_t outputs, size_t attr_bytes,
                           const ge::char_t* name, const ge::char_t* type) {
  type_ = type;
  name_ = name;
  ir_inputs_ = ir_inputs;
  inputs_ = inputs;
  outputs_ = outputs;
  ir_outputs_ = ir_outputs;
  attr_bytes_ = attr_bytes;
  std::memset(reserved_, 0, sizeof(reserved_));
}

void ComputeNodeInfo::Init(size_t ir_inputs, size_t inputs, size_t outputs, const ge::char_t* name,
                           const ge::char_t* type) {
  Init(ir_inputs, 0, inputs, outputs, 0, name, type);
}

AnchorInstanceInfo* ComputeNodeInfo::MutableInputInstanceInfo(size_t ir_index) const {
  return const_cast<AnchorInstanceInfo*>(GetInputInstanceInfo(ir_index));
}

AnchorInstanceInfo* ComputeNodeInfo::MutableOutputInstanceInfo(size_t ir_index) const {
  return const_cast<AnchorInstanceInfo*>(GetOutputInstanceInfo(ir_index));
}

CompileTimeTensorDesc* ComputeNodeInfo::MutableInputTdInfo(size_t index) const {
  return const_cast<CompileTimeTensorDesc*>(GetInputTdInfo(index));
}

CompileTimeTensorDesc* ComputeNodeInfo::MutableOutputTdInfo(size_t index) const {
  return const_cast<CompileTimeTensorDesc*>(GetOutputTdInfo(index));
}

RuntimeAttrs* ComputeNodeInfo::MutableAttrs() const { return const_cast<RuntimeAttrs*>(GetAttrs()); }

void* OpExecuteContext::MallocWorkspace(size_t size) {
  return MallocInto(GetOutputPointer<Blocks>(0),
                    GetInputValue<GertAllocator*>(ExtraSlot(OpExecuteInputExtendIndex::kAllocate)), size);
}

void OpExecuteContext::FreeWorkspace() {
  auto* blocks = GetOutputPointer<Blocks>(0);
  const auto* allocator = GetInputValue<GertAllocator*>(ExtraSlot(OpExecuteInputExtendIndex::kAllocate));
  if (blocks == nullptr || allocator == nullptr) return;
  for (GertMemBlock* block : std::exchange(*blocks, {})) {
    if (block != nullptr) block->Free(allocator->GetStreamId());
  }
}

rtStream EagerOpExecutionContext::GetStream() const {
  return GetInputValue<rtStream>(Slot(AdditionalInputIndex::kStream));
}

Tensor* EagerOpExecutionContext::DescribeOutput(size_t index, const StorageShape& shape, const StorageFormat& format,
                                                ge::DataType data_type) const {
  auto* output = const_cast<Tensor*>(GetOutputTensor(index));
  if (output == nullptr) {
    LogError("there is no output tensor ", index, ": the node has ", GetComputeNodeOutputNum(), " outputs");
    return nullptr;
  }
  output->GetShape() = shape;
  output->MutableFormat() = format;
  output->SetDataType(data_type);
  return output;
}

Tensor* EagerOpExecutionContext::MallocOutputTensor(size_t index, const StorageShape& shape,
                                                    const StorageFormat& format, ge::DataType data_type) {
  Tensor* output = DescribeOutput(index, shape, format, data_type);
  if (output == nullptr || output->GetSize() != 0) return output;
  auto size = static_cast<size_t>(ge::GetSizeInBytes(output->GetShapeSize(), data_type));
  if (Allocator() != nullptr && AlignForEager(size)) output->SetData(Allocator()->MallocTensorDataFromL1(size));
  if (output->GetAddr() != nullptr) return output;
  LogError("cannot allocate output ", index, " of ", output->GetShapeSize(), " elements");
  return nullptr;
}

Tensor* EagerOpExecutionContext::MakeOutputRefInput(size_t output_index, size_t input_index) const {
  const Tensor* input = GetInputTensor(input_index);
  if (input == nullptr) {
    LogError("there is no input tensor ", input_index, ": the node has ", GetComputeNodeInputNum(), " inputs");
    return nullptr;
  }
  Tensor* output = DescribeOutput(output_index, input->GetShape(), input->GetFormat(), input->GetDataType());
  const bool shared =
      output != nullptr && output->MutableTensorData().ShareFrom(input->GetTensorData()) == ge::GRAPH_SUCCESS;
  return shared ? output : nullptr;
}

void* EagerOpExecutionContext::MallocWorkSpace(size_t size) {
  if (!AlignForEager(size)) return nullptr;
  return MallocInto(GetOutputPointer<Blocks>(Slot(AdditionalOutputIndex::kWorkSpace)), Allocator(), size);
}

const KernelArgs* EagerOpExecutionContext::MallocReadOnlyDevArgs(void* host_args, size_t size) const {
  auto* const* handler = GetOutputPointer<ArgsHandler*>(Slot(AdditionalOutputIndex::kArgsHandler));
  return handler == nullptr || *handler == nullptr ? nullptr : (*handler)->MallocReadOnlyDevArgs(host_args, size);
}

}  // namespace gert
