// Two borrowed bounds.
//
//   gert::Range<gert::Shape> range(&smallest, &largest);
#pragma once

#include "exe_graph/runtime/shape.h"

namespace gert {

template <typename T>
class Range {
 public:
  Range() = default;
  Range(T* min, T* max) : min_(min), max_(max) {}
  explicit Range(T* both) : Range(both, both) {}

  const T* GetMin() const { return min_; }
  const T* GetMax() const { return max_; }
  T* GetMin() { return min_; }
  T* GetMax() { return max_; }
  void SetMin(T* min) { min_ = min; }
  void SetMax(T* max) { max_ = max; }

  bool operator==(const Range& other) const { return Same(min_, other.min_) && Same(max_, other.max_); }

 private:
  static bool Same(const T* a, const T* b) { return a == b || (a != nullptr && b != nullptr && *a == *b); }

  T* min_ = nullptr;
  T* max_ = nullptr;
  [[maybe_unused]] uint8_t reserved_[40] = {};
};

}  // namespace gert
