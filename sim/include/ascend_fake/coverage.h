// How much of a function of the C API the fake has. docs/generated/coverage.md lists the answer for each.
//
//   if (ascend_fake::SupportOf(Api::rtNanoModelLoad) == ascend_fake::Support::kNotSimulated) ...
#pragma once

#include <cstdint>

#include "ascend_fake/edge.h"

namespace ascend_fake {

enum class Support : uint8_t {
  kSimulated,
  kAccepted,   // Checked and stored; no host could see more.
  kChipLacks,  // The real runtime answers ACL_ERROR_RT_FEATURE_NOT_SUPPORT on these chips too.
  kNotSimulated,
};

ASCEND_FAKE_EXPORT Support SupportOf(Api api);

}  // namespace ascend_fake
