// Lets a stub's Reset() reach the failure switches of "runtime_stub.h", which only the user's own code can hold.
#pragma once

#include "ascend_fake/stub_base.h"

namespace ascend_fake::internal {

// Null in a program that has no such switches.
ASCEND_FAKE_EXPORT inline void (*reset_handler)(Family) = nullptr;

inline void FinishReset(Family family) {
  if (reset_handler != nullptr) reset_handler(family);
}

}  // namespace ascend_fake::internal
