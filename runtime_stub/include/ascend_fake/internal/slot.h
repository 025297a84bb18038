// Room for one object that is made on first use. Code that never asks for it does not compile its type.
#pragma once

#include "ascend_fake/edge.h"

namespace ascend_fake::internal {

class Slot {
 public:
  Slot() = default;
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() {
    if (held_.state != nullptr) held_.release(held_.state);
  }

  // T must be the same on every call.
  template <typename T>
  T& Get() {
    if (held_.state == nullptr) held_ = {new T(), [](void* state) { delete static_cast<T*>(state); }};
    return *static_cast<T*>(held_.state);
  }

 private:
  Owned held_;
};

}  // namespace ascend_fake::internal
