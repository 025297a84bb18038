// The one place that lays out a context's bytes, and the slot order of the contexts that need no device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "ascend_fake/internal/context_holder.h"
#include "ascend_fake/internal/node.h"
#include "exe_graph/runtime/tiling_context.h"

namespace ascend_fake::internal {

// Fills the slots in order: inputs, then outputs. Those that are not filled are zero.
class ContextWriter {
 public:
  // `spare_bytes` is room for what Emplace and Keep make.
  ContextWriter(const Node& node, size_t input_slots, size_t output_slots, size_t spare_bytes = 0);

  ContextWriter& Put(const void* pointer) {
    holder_.value_holder_[next_++].GetValue<const void*>() = pointer;
    return *this;
  }
  ContextWriter& PutNumber(int32_t number) {
    holder_.value_holder_[next_++].GetValue<int32_t>() = number;
    return *this;
  }
  template <typename T>
  ContextWriter& PutOwned(std::unique_ptr<T> object) {
    holder_.value_holder_[next_++].SetWithDefaultDeleter<T>(object.release());
    return *this;
  }
  ContextWriter& Put(const std::vector<void*>& values, size_t slots);
  ContextWriter& Put(const Ports& ports) { return Put(ports.values, ports.Slots()); }
  ContextWriter& Skip(size_t slots) {
    next_ += slots;
    return *this;
  }

  // Makes an object that lives as long as the context and needs no destructor.
  template <typename T, typename... Args>
  T* Emplace(Args... args) {
    return new (Take(sizeof(T))) T(args...);
  }

  const char* Keep(const std::string& text);

  const gert::ComputeNodeInfo& node_info() const {
    return *reinterpret_cast<const gert::ComputeNodeInfo*>(holder_.compute_node_extend_holder_.get());
  }

  gert::KernelContextHolder Finish(std::shared_ptr<void> helper = nullptr) {
    holder_.helper_ = std::move(helper);
    return std::move(holder_);
  }

 private:
  void* Take(size_t bytes);
  void WriteNodeInfo(const Node& node);

  gert::KernelContextHolder holder_;
  size_t next_ = 0;
  uint8_t* free_ = nullptr;
};

// The capacities of the tiling data and workspace list that a context owns.
inline constexpr size_t kTilingDataBytes = size_t{64} << 10;
inline constexpr size_t kMaxWorkspaces = 64;

// The inference contexts end their inputs with a slot for the framework's function and one for its InferenceContext.
inline constexpr size_t kInferenceExtras = 2;

// Raw slots. With fewer values than slots the rest are zero; with more, the context grows.
gert::KernelContextHolder WriteKernelContext(const Node& node, const std::vector<void*>& inputs, size_t input_slots,
                                             const std::vector<void*>& outputs, size_t output_slots);
// The inference contexts own their outputs unless the node has values for them.
gert::KernelContextHolder WriteInferShape(const Node& node);
gert::KernelContextHolder WriteInferShapeRange(const Node& node);
// The node's values, if it has any, point to data types; otherwise those come from its descriptors.
gert::KernelContextHolder WriteInferDataType(const Node& node);
gert::KernelContextHolder WriteTiling(const Node& node, const TilingSlots& slots);
gert::KernelContextHolder WriteTilingParse(const Node& node, const std::string& json, const void* platform,
                                           const void* compile_info);

// Puts the values of `outputs`, or if there are none, calls `make` to fill each slot.
template <typename Make>
void PutOutputs(ContextWriter& writer, const Ports& outputs, Make make) {
  if (!outputs.values.empty()) {
    writer.Put(outputs);
    return;
  }
  for (size_t i = outputs.Count(); i != 0; --i) make();
}

}  // namespace ascend_fake::internal
