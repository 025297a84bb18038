// The fakers whose contexts launch work, and the device memory behind them.
#include <algorithm>
#include <deque>
#include <memory>
#include <vector>

#include "acl/acl.h"
#include "ascend_fake/machine.h"
#include "exe_graph/runtime/eager_op_execution_context.h"
#include "exe_graph/runtime/op_execute_launch_context.h"
#include "exe_graph/runtime/op_execute_prepare_context.h"
#include "faker/kernel_run_context_faker.h"
#include "fakers/args_handler.h"
#include "fakers/context_writer.h"
#include "fakers/diagnostics.h"

namespace ascend_fake::internal {
namespace {

using Blocks = std::vector<gert::GertMemBlock*>;

// One aclrtMalloc. A framework's allocator lets queued work finish with memory that is freed, so this waits for it.
class DeviceBuffer {
 public:
  DeviceBuffer(size_t size, const char* name) {
    const aclError error = aclrtMalloc(&address_, std::max<size_t>(size, 1), ACL_MEM_MALLOC_HUGE_FIRST);
    if (error == ACL_SUCCESS) {
      Name(address_, name);
      return;
    }
    address_ = nullptr;
    LogError("aclrtMalloc of ", size, " bytes for the ", name, " failed with ", error,
             error == ACL_ERROR_RT_CONTEXT_NULL ? ". Call aclrtSetDevice first, or give the faker an Allocator." : "");
  }
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  ~DeviceBuffer() {
    // Without a context the device has been reset, which took the memory along.
    if (address_ != nullptr && aclrtSynchronizeDevice() != ACL_ERROR_RT_CONTEXT_NULL) FreeNow();
  }

  void* address() const { return address_; }
  void FreeNow() {
    if (address_ != nullptr) aclrtFree(std::exchange(address_, nullptr));
  }

 private:
  void* address_ = nullptr;
};

// Tensors share this through their manager function, and may outlive the context.
class TensorMemory {
 public:
  static gert::TensorData Allocate(size_t size, const char* name) {
    auto memory = std::make_unique<TensorMemory>(size, name);
    if (memory->buffer_.address() == nullptr) return gert::TensorData();
    return gert::TensorData(memory.release(), Manage, size, gert::kOnDeviceHbm);
  }

  TensorMemory(size_t size, const char* name) : buffer_(size, name) {}

 private:
  static ge::graphStatus Manage(void* handle, gert::TensorOperateType operation, void** address) {
    auto* self = static_cast<TensorMemory*>(handle);
    if (operation == gert::kGetTensorAddress) *address = self->buffer_.address();
    if (operation == gert::kPlusShareCount) ++self->shares_;
    if (operation == gert::kFreeTensor && --self->shares_ == 0) delete self;
    return ge::GRAPH_SUCCESS;
  }

  DeviceBuffer buffer_;
  size_t shares_ = 1;
};

// Frees buffers once their stream is seen to be idle, so that a later use is found. Waiting for that could hang a
// correct operator, so a buffer behind queued work stays until a later free or the end of the context.
class StreamOrderedFrees {
 public:
  explicit StreamOrderedFrees(void* stream) : stream_(stream) {}

  void Add(DeviceBuffer& buffer) {
    waiting_.push_back(&buffer);
    aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY;
    if (aclrtStreamQuery(stream_, &status) != ACL_SUCCESS || status != ACL_STREAM_STATUS_COMPLETE) return;
    for (DeviceBuffer* idle : std::exchange(waiting_, {})) idle->FreeNow();
  }

 private:
  void* stream_;
  std::vector<DeviceBuffer*> waiting_;
};

class Workspace final : public gert::GertMemBlock {
 public:
  Workspace(size_t size, StreamOrderedFrees& frees) : buffer_(size, "workspace"), frees_(frees) {}

  void* GetAddr() override { return buffer_.address(); }
  void Free(int64_t /*stream_id*/) override { frees_.Add(buffer_); }

 private:
  DeviceBuffer buffer_;
  StreamOrderedFrees& frees_;
};

// What an execute context allocates from, unless the test brings its own allocator.
class DeviceMemory final : public gert::GertAllocator, public gert::ArgsHandler {
 public:
  DeviceMemory(void* stream, std::shared_ptr<Blocks> listed)
      : GertAllocator(0, gert::kOnDeviceHbm),
        frees_(stream),
        listed_(listed != nullptr ? std::move(listed) : std::make_shared<Blocks>()) {}

  // The test's list must not be left pointing at workspaces that are gone.
  ~DeviceMemory() override {
    for (const auto& workspace : workspaces_)
      listed_->erase(std::remove(listed_->begin(), listed_->end(), workspace.get()), listed_->end());
  }

  const void* AllocatorOr(const void* chosen) const {
    return chosen != nullptr ? chosen : static_cast<const GertAllocator*>(this);
  }
  Blocks* listed() const { return listed_.get(); }

  gert::GertMemBlock* Malloc(size_t size) override {
    auto workspace = std::make_unique<Workspace>(size, frees_);
    return workspace->GetAddr() == nullptr ? nullptr : workspaces_.emplace_back(std::move(workspace)).get();
  }
  gert::TensorData MallocTensorDataFromL1(size_t size) override { return TensorMemory::Allocate(size, "output"); }
  gert::GertTensorData MallocTensorData(size_t size) override {
    gert::GertTensorData data;
    data.MutableTensorData() = MallocTensorDataFromL1(size);
    return data;
  }
  void Free(gert::GertMemBlock* block) override { FreeAt(GetStreamId(), block); }
  ge::graphStatus FreeAt(int64_t stream_id, gert::GertMemBlock* block) override {
    if (block == nullptr) return ge::GRAPH_FAILED;
    block->Free(stream_id);
    return ge::GRAPH_SUCCESS;
  }
  ge::graphStatus ShareFromTensorData(const gert::TensorData& from, gert::GertTensorData& to) override {
    return to.MutableTensorData().ShareFrom(from);
  }
  int64_t GetStreamNum() override { return 1; }
  ge::graphStatus SetL1Allocator(ge::Allocator* /*allocator*/) override { return ge::GRAPH_FAILED; }

  const gert::KernelArgs* MallocReadOnlyDevArgs(void* host_args, size_t size) override {
    if (host_args == nullptr || size == 0) return nullptr;
    void* address = arg_buffers_.emplace_back(size, "kernel arguments").address();
    if (address == nullptr) return nullptr;
    WriteDeviceBytes(address, host_args, size);
    gert::KernelArgs& args = device_args_.emplace_back();
    args.args_data = address;
    args.args_size = size;
    args.placement = ge::kPlacementDevice;
    return &args;
  }
  const std::deque<gert::KernelArgs>& GetKernelArgs(gert::Placement placement) const override {
    return placement == ge::kPlacementDevice ? device_args_ : no_args_;
  }

 private:
  StreamOrderedFrees frees_;
  std::shared_ptr<Blocks> listed_;
  std::vector<std::unique_ptr<Workspace>> workspaces_;
  std::deque<DeviceBuffer> arg_buffers_;
  std::deque<gert::KernelArgs> device_args_;
  std::deque<gert::KernelArgs> no_args_;
};

// The workspaces of a launch context, in the form that it lists them.
class LaunchWorkspaces {
 public:
  explicit LaunchWorkspaces(const gert::TypedContinuousVector<size_t>* sizes)
      : memory_(sizes == nullptr ? 0 : sizes->GetSize()),
        list_(gert::ContinuousVector::Create<gert::TensorData*>(memory_.size())) {
    auto* list = reinterpret_cast<gert::TypedContinuousVector<gert::TensorData*>*>(list_.get());
    list->SetSize(memory_.size());
    for (size_t i = 0; i < memory_.size(); ++i) {
      memory_[i] = TensorMemory::Allocate(sizes->GetData()[i], "workspace");
      if (memory_[i].GetAddr() == nullptr) {
        Stop("OpExecuteLaunchContextFaker cannot allocate the ", sizes->GetData()[i],
             " bytes that WorkspaceSize asks for. Call aclrtSetDevice first, or give WorkspaceAddr.");
      }
      list->MutableData()[i] = &memory_[i];
    }
  }

  const void* list() const { return list_.get(); }

 private:
  std::vector<gert::TensorData> memory_;
  std::unique_ptr<uint8_t[]> list_;
};

template <typename Enum>
constexpr size_t kCount = static_cast<size_t>(Enum::kNum);

// Starts a context whose input slots are the node's inputs, its outputs and then `extras` more.
ContextWriter WriteTensors(const Node& node, size_t extras, size_t output_slots) {
  ContextWriter writer(node, node.inputs.Slots() + node.outputs.Slots() + extras, output_slots);
  writer.Put(node.inputs).Put(node.outputs);
  return writer;
}

}  // namespace
}  // namespace ascend_fake::internal

namespace gert {

namespace fake = ascend_fake::internal;

FakeKernelContextHolder OpExecuteContextFaker::Build() const {
  const auto memory = std::make_shared<fake::DeviceMemory>(stream_, blocks_);
  fake::ContextWriter writer =
      fake::WriteTensors(Checked({"OpExecuteContextFaker", "InputTensor", "OutputTensor"}),
                         fake::kCount<OpExecuteInputExtendIndex>, fake::kCount<OpExecuteOutputIndex>);
  writer.Put(memory->AllocatorOr(allocator_)).Put(stream_).Put(options_).Put(function_).Skip(1);
  return FakeKernelContextHolder(writer.Put(memory->listed()).Finish(memory));
}

FakeKernelContextHolder OpExecutePrepareContextFaker::Build() const {
  fake::ContextWriter writer =
      fake::WriteTensors(Checked({"OpExecutePrepareContextFaker", "InputTensor", "OutputTensor"}),
                         fake::kCount<OpExecutePrepareInputExtendIndex>, fake::kCount<OpExecutePrepareOutputIndex>);
  writer.Put(options_).Skip(1).Put(stream_);
  return FakeKernelContextHolder(writer.Put(params_).Put(sizes_).Finish());
}

FakeKernelContextHolder OpExecuteLaunchContextFaker::Build() const {
  fake::ContextWriter writer =
      fake::WriteTensors(Checked({"OpExecuteLaunchContextFaker", "InputTensor", "OutputTensor"}),
                         fake::kCount<OpExecuteLaunchInputIndex>, 0);
  const auto* to_allocate =
      workspaces_ == nullptr ? reinterpret_cast<const TypedContinuousVector<size_t>*>(sizes_) : nullptr;
  const auto owned = std::make_shared<fake::LaunchWorkspaces>(to_allocate);
  writer.Put(params_).Put(workspaces_ != nullptr ? workspaces_ : owned->list());
  sizes_ != nullptr ? writer.Put(sizes_) : writer.PutOwned(ContinuousVector::Create<size_t>(0));
  return FakeKernelContextHolder(writer.Put(stream_).Finish(owned));
}

FakeKernelContextHolder EagerOpExecutionContextFaker::Build() const {
  using Context = EagerOpExecutionContext;
  const fake::Node node = Checked({"EagerOpExecutionContextFaker", "InputTensor", "OutputTensor"});
  const auto memory = std::make_shared<fake::DeviceMemory>(stream_, blocks_);
  fake::ContextWriter writer(node, node.inputs.Slots() + fake::kCount<Context::AdditionalInputIndex>,
                             node.outputs.Slots() + fake::kCount<Context::AdditionalOutputIndex>);
  writer.Put(node.inputs).Put(memory->AllocatorOr(allocator_)).Put(stream_);
  PutOutputs(writer, node.outputs, [&] { writer.PutOwned(std::make_unique<Tensor>()); });
  writer.Put(memory->listed()).Put(static_cast<ArgsHandler*>(memory.get()));
  return FakeKernelContextHolder(writer.Finish(memory));
}

}  // namespace gert
