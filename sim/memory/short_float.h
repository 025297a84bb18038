// The 16-bit floating-point formats.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace ascend_fake::sim {

template <int kFractionBits>
class ShortFloat {
 public:
  ShortFloat() = default;

  // Rounds to the nearest, and ties to even.
  explicit ShortFloat(double value) : bits_(std::signbit(value) ? kSign : 0) {
    const double magnitude = std::fabs(value);
    if (!std::isfinite(magnitude)) {
      bits_ |= kInfinity | (std::isnan(magnitude) ? kOne / 2 : 0);
      return;
    }
    const int exponent = std::max(std::ilogb(magnitude), 1 - kBias);
    const auto significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, kFractionBits - exponent)));
    // The significand's leading 1, and any carry from rounding, add to the exponent.
    bits_ |= std::min((exponent + kBias - 1) * kOne + significand, kInfinity);
  }

  explicit operator double() const {
    const int field = (bits_ & kInfinity) / kOne;
    const int fraction = bits_ % kOne;
    double magnitude = std::ldexp(fraction + (field != 0 ? kOne : 0), std::max(field, 1) - kBias - kFractionBits);
    if ((bits_ & kInfinity) == kInfinity) {
      magnitude = fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
    }
    return (bits_ & kSign) != 0 ? -magnitude : magnitude;
  }

 private:
  static constexpr int kSign = 0x8000;
  static constexpr int kOne = 1 << kFractionBits;
  static constexpr int kInfinity = kSign - kOne;
  static constexpr int kBias = kInfinity / kOne / 2;

  uint16_t bits_;
};

using Float16 = ShortFloat<10>;
using BFloat16 = ShortFloat<7>;

}  // namespace ascend_fake::sim
