// How the base classes reach the state of "runtime_stub.h" and "ascendcl_stub.h". That state holds standard strings and
// containers, so it is in the user's program and not in the shared library. The handlers are null in a program that
// includes neither header.
#pragma once

#include <cstdint>

#include "ascend_fake/stub_base.h"

namespace ascend_fake::internal {

ASCEND_FAKE_EXPORT inline void (*reset_handlers[2])() = {};  // By Family.
ASCEND_FAKE_EXPORT inline void (*stub_end_handler)(uint32_t recorder) = nullptr;

inline void FinishReset(Family family) {
  if (const auto handler = reset_handlers[static_cast<int>(family)]) handler();
}

// As a member of a stub, tells stub_end_handler when the stub is destroyed.
class ASCEND_FAKE_EXPORT EndNotice {
 public:
  explicit EndNotice(uint32_t recorder) : recorder_(recorder) {}
  EndNotice(const EndNotice&) = delete;
  EndNotice& operator=(const EndNotice&) = delete;
  ~EndNotice() {
    if (handler_ != nullptr) handler_(recorder_);
  }

 private:
  void (*handler_)(uint32_t) = stub_end_handler;  // Read where the stub is made: the destructor is the library's.
  uint32_t recorder_;
};

// Whether a test fixture is collecting findings, and so owns the machine's test state.
ASCEND_FAKE_EXPORT bool IsCollectingFindings();

}  // namespace ascend_fake::internal
