// Checked integer arithmetic.
//
//   if (ge::MulOverflow(rows, columns, elements)) return ge::GRAPH_FAILED;
#pragma once

#include <cstdint>
#include <iostream>
#include <limits>

namespace ge {

template <typename A, typename B, typename Result>
bool MulOverflow(A a, B b, Result& product) {
  return __builtin_mul_overflow(a, b, &product);
}

template <typename A, typename B, typename Result>
bool AddOverflow(A a, B b, Result& sum) {
  return __builtin_add_overflow(a, b, &sum);
}

template <typename T>
class IntegerChecker {
 public:
  // Whether T can hold the value.
  template <typename Value>
  static bool Compat(Value value) {
    T converted{};
    return !AddOverflow(value, 0, converted);
  }
};

}  // namespace ge
