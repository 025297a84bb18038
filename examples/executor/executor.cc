#include "examples/executor/executor.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#define RETURN_IF_ERROR(call)                                              \
  do {                                                                     \
    if (const aclError error = (call); error != ACL_SUCCESS) return error; \
  } while (false)

namespace example {

Executor::Executor(Graph graph, Plan plan)
    : graph_(std::move(graph)),
      plan_(std::move(plan)),
      input_count_(
          std::count_if(graph_.nodes.begin(), graph_.nodes.end(), [](const Node& node) { return node.is_input(); })) {}

Executor::~Executor() {
  staging_.reset();
  arena_.reset();
  events_.clear();
  streams_.clear();
  binary_.reset();
  if (device_is_set_) aclrtResetDevice(0);
}

aclError Executor::Load(std::string_view kernel_binary) {
  RETURN_IF_ERROR(aclrtSetDevice(0));
  device_is_set_ = true;
  int64_t cores = 0;
  RETURN_IF_ERROR(aclrtGetDeviceInfo(0, ACL_DEV_ATTR_VECTOR_CORE_NUM, &cores));
  tiling_ = Tile(graph_.length, std::max<uint32_t>(cores, 1));
  RETURN_IF_ERROR(LoadKernels(kernel_binary));
  RETURN_IF_ERROR(CreateStreamsAndEvents());
  return Allocate();
}

aclError Executor::LoadKernels(std::string_view kernel_binary) {
  aclrtBinHandle binary = nullptr;
  RETURN_IF_ERROR(aclrtBinaryLoadFromData(kernel_binary.data(), kernel_binary.size(), nullptr, &binary));
  binary_ = Handle(binary, {aclrtBinaryUnLoad});
  for (const Node& node : graph_.nodes) {
    aclrtFuncHandle& function = functions_.emplace_back();
    if (!node.is_input()) RETURN_IF_ERROR(aclrtBinaryGetFunction(binary, node.kernel.c_str(), &function));
  }
  return ACL_SUCCESS;
}

aclError Executor::CreateStreamsAndEvents() {
  while (streams_.size() < plan_.streams) {
    aclrtStream stream = nullptr;
    RETURN_IF_ERROR(aclrtCreateStream(&stream));
    streams_.emplace_back(stream, Releaser{aclrtDestroyStream});
  }
  events_.resize(graph_.nodes.size());
  for (const Placement& placement : plan_.nodes) {
    for (NodeId awaited : placement.waits) {
      if (events_[awaited] != nullptr) continue;
      aclrtEvent event = nullptr;
      RETURN_IF_ERROR(aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC));
      events_[awaited] = Handle(event, {aclrtDestroyEvent});
    }
  }
  return ACL_SUCCESS;
}

aclError Executor::Allocate() {
  void* memory = nullptr;
  RETURN_IF_ERROR(aclrtMalloc(&memory, plan_.arena_bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  arena_ = Handle(memory, {aclrtFree});
  RETURN_IF_ERROR(aclrtMallocHost(&memory, (input_count_ + 1) * graph_.tensor_bytes()));
  staging_ = Handle(memory, {aclrtFreeHost});
  return ACL_SUCCESS;
}

aclError Executor::Run(const std::vector<Tensor>& inputs, Tensor& output) {
  const auto has_length = [&](const Tensor& input) { return input.size() == graph_.length; };
  if (inputs.size() != input_count_ || !std::all_of(inputs.begin(), inputs.end(), has_length)) {
    return ACL_ERROR_INVALID_PARAM;
  }
  aclError first_error = Submit(inputs);
  for (const Handle& stream : streams_) {
    const aclError error = aclrtSynchronizeStream(stream.get());
    if (first_error == ACL_SUCCESS) first_error = error;
  }
  RETURN_IF_ERROR(first_error);
  output.assign(staging(input_count_), staging(input_count_ + 1));
  return ACL_SUCCESS;
}

aclError Executor::Submit(const std::vector<Tensor>& inputs) {
  const size_t bytes = graph_.tensor_bytes();
  size_t uploaded = 0;
  for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
    aclrtStream on = stream(plan_.nodes[id].stream);
    for (NodeId awaited : plan_.nodes[id].waits) RETURN_IF_ERROR(aclrtStreamWaitEvent(on, event_after(awaited)));
    if (graph_.nodes[id].is_input()) {
      std::copy(inputs[uploaded].begin(), inputs[uploaded].end(), staging(uploaded));
      RETURN_IF_ERROR(aclrtMemcpyAsync(tensor(id), bytes, staging(uploaded++), bytes, ACL_MEMCPY_HOST_TO_DEVICE, on));
    } else {
      RETURN_IF_ERROR(Launch(id));
    }
    if (event_after(id) != nullptr) RETURN_IF_ERROR(aclrtRecordEvent(event_after(id), on));
  }
  const NodeId last = graph_.nodes.size() - 1;
  return aclrtMemcpyAsync(staging(input_count_), bytes, tensor(last), bytes, ACL_MEMCPY_DEVICE_TO_HOST,
                          stream(plan_.nodes[last].stream));
}

aclError Executor::Launch(NodeId id) {
  const std::vector<NodeId>& inputs = graph_.nodes[id].inputs;
  KernelArgs args = {
      {tensor(inputs[0]), inputs.size() > 1 ? tensor(inputs[1]) : nullptr}, tensor(id), nullptr, tiling_};
  aclrtPlaceHolderInfo tiling_slot = {offsetof(KernelArgs, tiling_address), offsetof(KernelArgs, tiling)};
  return aclrtLaunchKernelWithHostArgs(functions_[id], tiling_.blocks(), stream(plan_.nodes[id].stream), nullptr, &args,
                                       sizeof(args), &tiling_slot, 1);
}

}  // namespace example
