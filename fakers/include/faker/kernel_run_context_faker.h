// Fakers for the contexts that operator code receives.
//
//   gert::StorageShape x{{8, 128}, {8, 128}};
//   gert::FakeKernelContextHolder holder = gert::InferShapeContextFaker().NodeIoNum(1, 1).InputShapes({&x}).Build();
//   auto* context = holder.GetContext<gert::InferShapeContext>();
//   ASSERT_EQ(InferAbsShape(context), ge::GRAPH_SUCCESS);
//
// Setters come in any order, and pointers are borrowed. A count that is not given follows from the others. Build stops
// the program, naming the setters, if they contradict each other. The holder does not need the faker.
#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ascend_fake/internal/context_holder.h"
#include "ascend_fake/internal/node.h"
#include "exe_graph/runtime/context_extend.h"
#include "exe_graph/runtime/gert_mem_allocator.h"
#include "exe_graph/runtime/storage_shape.h"
#include "exe_graph/runtime/tiling_context.h"
#include "graph/any_value.h"

namespace ge {
class OpDesc;
}  // namespace ge

namespace ascend_fake::internal {

// The part of every faker that describes the node.
class FakedNode {
 protected:
  // What a faker and its setters for the inputs and outputs are called, for messages.
  struct Names {
    const char* faker;
    const char* inputs;
    const char* outputs;
  };

  FakedNode() { node_.type = node_.name = "node"; }

  static std::vector<uint32_t> OneEach(size_t count, const char* setter);
  static void Describe(Ports& ports, int32_t index, const TensorType& type, const char* setter);

  // The node as a context shows it, without the inputs that count as absent and with its attributes.
  Node Checked(const Names& names) const;

  Node node_;
  NamedAttrs attrs_;
};

// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): these three build on each other
template <typename Self>
class NodeFaker : public FakedNode {
 public:
  // The node's actual inputs and outputs. An absent optional input is not one of them.
  Self& NodeIoNum(size_t inputs, size_t outputs) {
    node_.inputs.declared = inputs;
    return Set(node_.outputs.declared, outputs);
  }

  // How many actual inputs stand for each IR input: 0 for an absent optional one, any number for a dynamic one.
  Self& IrInstanceNum(std::vector<uint32_t> counts) { return Set(node_.inputs.instances, std::move(counts)); }
  Self& IrInputInstanceNum(std::vector<uint32_t> counts) { return IrInstanceNum(std::move(counts)); }
  Self& IrOutputInstanceNum(std::vector<uint32_t> counts) { return Set(node_.outputs.instances, std::move(counts)); }
  Self& IrInputNum(size_t count) { return IrInstanceNum(OneEach(count, "IrInputNum")); }
  Self& IrOutputNum(size_t count) { return IrOutputInstanceNum(OneEach(count, "IrOutputNum")); }

  // Without these, a Tensor describes itself and anything else is DT_FLOAT and FORMAT_ND. An input described as
  // DT_UNDEFINED and FORMAT_RESERVED counts as absent, and the later ones move down.
  Self& NodeInputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage) {
    Describe(node_.inputs, index, {type, {origin, storage, {}}}, "NodeInputTd");
    return This();
  }
  Self& NodeOutputTd(int32_t index, ge::DataType type, ge::Format origin, ge::Format storage) {
    Describe(node_.outputs, index, {type, {origin, storage, {}}}, "NodeOutputTd");
    return This();
  }

  // Operator code finds attributes by position. The op type's private attributes follow, and are set by name.
  Self& NodeAttrs(NamedAttrs attrs) { return Set(attrs_, std::move(attrs)); }

  // Both are "node" by default.
  Self& OpType(std::string type) { return Set(node_.type, std::move(type)); }
  Self& OpName(std::string name) { return Set(node_.name, std::move(name)); }

 protected:
  Self& This() { return static_cast<Self&>(*this); }
  template <typename Member, typename Value>
  Self& Set(Member& member, Value value) {
    member = std::move(value);
    return This();
  }
  template <typename T>
  Self& Fill(Ports& ports, const std::vector<T*>& values) {
    ports.SetValues(values);
    return This();
  }
};

template <typename Self>
class ExecuteFaker : public NodeFaker<Self> {
 public:
  Self& InputTensor(const std::vector<gert::Tensor*>& tensors) { return this->Fill(this->node_.inputs, tensors); }
  Self& OutputTensor(const std::vector<gert::Tensor*>& tensors) { return this->Fill(this->node_.outputs, tensors); }
  Self& Stream(void* stream) { return this->Set(stream_, stream); }

 protected:
  void* stream_ = nullptr;
};

// Without an allocator of the test's, memory comes from aclrtMalloc on the current device, and the holder frees what
// is left. So destroy the holder before resetting the device.
template <typename Self>
class AllocatingFaker : public ExecuteFaker<Self> {
 public:
  // These two take a gert::GertAllocator.
  Self& Allocate(void* allocator) { return this->Set(allocator_, allocator); }
  Self& Allocator(void* allocator) { return Allocate(allocator); }
  // Where the context lists its workspaces.
  Self& OutputMem(const std::shared_ptr<std::vector<gert::GertMemBlock*>>& blocks) {
    return this->Set(blocks_, blocks);
  }

 protected:
  void* allocator_ = nullptr;
  std::shared_ptr<std::vector<gert::GertMemBlock*>> blocks_;
};
// NOLINTEND(bugprone-crtp-constructor-accessibility)

}  // namespace ascend_fake::internal

namespace gert {

struct FakeKernelContextHolder {
  FakeKernelContextHolder() = default;
  explicit FakeKernelContextHolder(KernelContextHolder built)
      : kernel_input_num(built.context_->GetInputNum()),
        kernel_output_num(built.context_->GetOutputNum()),
        holder(std::move(built)) {}

  template <typename Context>
  Context* GetContext() {
    return reinterpret_cast<Context*>(holder.context_);
  }
  ComputeNodeInfo* MutableComputeNodeInfo() {
    return reinterpret_cast<ComputeNodeInfo*>(holder.compute_node_extend_holder_.get());
  }

  size_t kernel_input_num = 0;
  size_t kernel_output_num = 0;
  KernelContextHolder holder;
};

// Zeroed slots and a node without inputs or outputs.
FakeKernelContextHolder BuildKernelRunContext(size_t input_slots, size_t output_slots);

struct DummyOpApiParams {
  uint8_t* dummy_data;
};

// Operator repositories define their own gert::TilingContextFaker and gert::InferShapeContextFaker. The inline
// namespace keeps the linker from mixing theirs with these.
inline namespace faked {

// Any context, slot by slot.
class KernelRunContextFaker : public ascend_fake::internal::NodeFaker<KernelRunContextFaker> {
 public:
  // The least number of slots. Those without a value are zero.
  KernelRunContextFaker& KernelIONum(size_t inputs, size_t outputs) {
    input_slots_ = inputs;
    return Set(output_slots_, outputs);
  }
  KernelRunContextFaker& Inputs(std::vector<void*> slots) { return Set(inputs_, std::move(slots)); }
  KernelRunContextFaker& Outputs(std::vector<void*> slots) { return Set(outputs_, std::move(slots)); }
  FakeKernelContextHolder Build() const;

 private:
  size_t input_slots_ = 0;
  size_t output_slots_ = 0;
  std::vector<void*> inputs_;
  std::vector<void*> outputs_;
};

// Each pointer is to a Shape, StorageShape or Tensor. Without OutputShapes the holder owns the outputs.
class InferShapeContextFaker : public ascend_fake::internal::NodeFaker<InferShapeContextFaker> {
 public:
  InferShapeContextFaker& InputShapes(std::vector<void*> shapes) { return Set(node_.inputs.values, std::move(shapes)); }
  InferShapeContextFaker& OutputShapes(std::vector<void*> shapes) {
    return Set(node_.outputs.values, std::move(shapes));
  }
  FakeKernelContextHolder Build() const;
};

// Inputs point to SymbolTensors and outputs to SymbolShapes. Without Outputs the holder owns them.
class InferSymbolShapeContextFaker : public ascend_fake::internal::NodeFaker<InferSymbolShapeContextFaker> {
 public:
  InferSymbolShapeContextFaker& Inputs(const std::vector<void*>& tensors) { return Fill(node_.inputs, tensors); }
  InferSymbolShapeContextFaker& Outputs(const std::vector<void*>& shapes) { return Fill(node_.outputs, shapes); }
  FakeKernelContextHolder Build() const;
};

// Each pointer is to a Range<Shape> or Range<Tensor>. Without OutputShapeRanges the holder owns the outputs.
class InferShapeRangeContextFaker : public ascend_fake::internal::NodeFaker<InferShapeRangeContextFaker> {
 public:
  InferShapeRangeContextFaker& InputShapeRanges(const std::vector<void*>& ranges) { return Fill(node_.inputs, ranges); }
  InferShapeRangeContextFaker& OutputShapeRanges(const std::vector<void*>& ranges) {
    return Fill(node_.outputs, ranges);
  }
  FakeKernelContextHolder Build() const;
};

// Each pointer is to a ge::DataType, which Build copies. Without them the types are those of NodeInputTd and
// NodeOutputTd.
class InferDataTypeContextFaker : public ascend_fake::internal::NodeFaker<InferDataTypeContextFaker> {
 public:
  InferDataTypeContextFaker& InputDataTypes(const std::vector<void*>& types) { return Fill(node_.inputs, types); }
  InferDataTypeContextFaker& OutputDataTypes(const std::vector<void*>& types) { return Fill(node_.outputs, types); }
  FakeKernelContextHolder Build() const;
};

// Without TilingData or Workspace the holder owns 64 KiB of tiling data or room for 64 workspace sizes. A faker that
// is told nothing at all gives a context without slots, in which every setter fails.
class TilingContextFaker : public ascend_fake::internal::NodeFaker<TilingContextFaker> {
 public:
  TilingContextFaker& InputShapes(const std::vector<StorageShape*>& shapes) { return Fill(node_.inputs, shapes); }
  TilingContextFaker& OutputShapes(const std::vector<StorageShape*>& shapes) { return Fill(node_.outputs, shapes); }
  TilingContextFaker& InputTensors(const std::vector<Tensor*>& tensors) { return Fill(node_.inputs, tensors); }
  TilingContextFaker& OutputTensors(const std::vector<Tensor*>& tensors) { return Fill(node_.outputs, tensors); }
  TilingContextFaker& CompileInfo(const void* info) { return Set(slots_.compile_info, info); }
  TilingContextFaker& PlatformInfo(void* platform) { return Set(slots_.platform, platform); }
  TilingContextFaker& Deterministic(int32_t on) { return Set(slots_.deterministic, on); }
  TilingContextFaker& DeterministicLevel(int32_t level) { return Set(slots_.deterministic_level, level); }
  TilingContextFaker& TilingData(void* data) { return Set(slots_.tiling_data, data); }
  TilingContextFaker& Workspace(ContinuousVector* sizes) { return Set(slots_.workspaces, sizes); }
  FakeKernelContextHolder Build() const;

 private:
  ascend_fake::internal::TilingSlots slots_;
};

// The holder keeps a copy of the JSON, which is "{}" by default.
class TilingParseContextFaker : public ascend_fake::internal::NodeFaker<TilingParseContextFaker> {
 public:
  TilingParseContextFaker& CompiledJson(std::string json) { return Set(json_, std::move(json)); }
  TilingParseContextFaker& CompileInfo(void* info) { return Set(compile_info_, info); }
  TilingParseContextFaker& PlatformInfo(void* platform) { return Set(platform_, platform); }
  FakeKernelContextHolder Build() const;

 private:
  std::string json_ = "{}";
  void* compile_info_ = nullptr;
  void* platform_ = nullptr;
};

class OpExecuteContextFaker : public ascend_fake::internal::AllocatingFaker<OpExecuteContextFaker> {
 public:
  OpExecuteContextFaker& ExecuteOption(void* options) { return Set(options_, options); }
  OpExecuteContextFaker& ExecuteFunc(void* function) { return Set(function_, function); }
  FakeKernelContextHolder Build() const;

  // For older tests. Today's context has no slot for a core count.
  OpExecuteContextFaker& OpAicoreNum(int64_t* /*count*/) { return *this; }
  OpExecuteContextFaker& OpVecCoreNum(int64_t* /*count*/) { return *this; }
  OpExecuteContextFaker& GlobalAicoreNum(int64_t* /*count*/) { return *this; }
  OpExecuteContextFaker& GlobalVecCoreNum(int64_t* /*count*/) { return *this; }

 private:
  void* options_ = nullptr;
  void* function_ = nullptr;
};

class OpExecutePrepareContextFaker : public ascend_fake::internal::ExecuteFaker<OpExecutePrepareContextFaker> {
 public:
  OpExecutePrepareContextFaker& ExecuteOption(void* options) { return Set(options_, options); }
  OpExecutePrepareContextFaker& OpApiParams(void* params) { return Set(params_, params); }
  // A ContinuousVector of size_t.
  OpExecutePrepareContextFaker& WorkspaceSize(uint8_t* sizes) { return Set(sizes_, sizes); }
  FakeKernelContextHolder Build() const;

  // For older tests. Today's context has no slot for the function.
  OpExecutePrepareContextFaker& ExecuteFunc(void* /*function*/) { return *this; }

 private:
  void* options_ = nullptr;
  void* params_ = nullptr;
  uint8_t* sizes_ = nullptr;
};

class OpExecuteLaunchContextFaker : public ascend_fake::internal::ExecuteFaker<OpExecuteLaunchContextFaker> {
 public:
  OpExecuteLaunchContextFaker& OpApiParams(void* params) { return Set(params_, params); }
  // A ContinuousVector of size_t.
  OpExecuteLaunchContextFaker& WorkspaceSize(uint8_t* sizes) { return Set(sizes_, sizes); }
  // A ContinuousVector of TensorData pointers. Without it, Build allocates the sizes on the current device.
  OpExecuteLaunchContextFaker& WorkspaceAddr(uint8_t* workspaces) { return Set(workspaces_, workspaces); }
  FakeKernelContextHolder Build() const;

 private:
  void* params_ = nullptr;
  uint8_t* sizes_ = nullptr;
  uint8_t* workspaces_ = nullptr;
};

// Without OutputTensor the holder owns the outputs.
class EagerOpExecutionContextFaker : public ascend_fake::internal::AllocatingFaker<EagerOpExecutionContextFaker> {
 public:
  FakeKernelContextHolder Build() const;

  // For older tests. Today's context has a slot for neither.
  EagerOpExecutionContextFaker& OpDesc(ge::OpDesc* /*op*/) { return *this; }
  EagerOpExecutionContextFaker& ExecuteFunc(void* /*function*/) { return *this; }
};

}  // namespace faked
}  // namespace gert
