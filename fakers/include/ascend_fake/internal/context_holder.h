// Owns a context and everything in it that is not borrowed. Its members have the graph compiler's names.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "exe_graph/runtime/kernel_context.h"

namespace gert {

class KernelContextHolder {
 public:
  KernelContextHolder() = default;
  KernelContextHolder(KernelContextHolder&& other) noexcept { *this = std::move(other); }
  KernelContextHolder& operator=(KernelContextHolder&& other) noexcept {
    if (this == &other) return *this;
    RunDeleters();
    helper_ = std::move(other.helper_);
    context_ = std::exchange(other.context_, nullptr);
    context_holder_ = std::move(other.context_holder_);
    value_holder_ = std::exchange(other.value_holder_, {});
    compute_node_extend_holder_ = std::move(other.compute_node_extend_holder_);
    return *this;
  }
  ~KernelContextHolder() { RunDeleters(); }

  KernelContext* GetKernelContext() { return context_; }

  KernelContext* context_ = nullptr;
  std::unique_ptr<uint8_t[]> context_holder_;
  std::vector<Chain> value_holder_;  // the input slots, then the output slots
  std::unique_ptr<uint8_t[]> compute_node_extend_holder_;
  std::shared_ptr<void> helper_;  // what this kind of context needs besides, such as an allocator

 private:
  void RunDeleters() {
    for (Chain& slot : value_holder_) {
      if (slot.HasDeleter()) slot.Set(nullptr, nullptr);
    }
  }
};

}  // namespace gert
