// Which axes of size 1 a format inserts into a shape.
//
//   gert::ExpandDimsType("1001").Expand(shape);  // {3, 4} becomes {1, 3, 4, 1}
#pragma once

#include <cstring>

#include "exe_graph/runtime/shape.h"
#include "graph/error_codes.h"
#include "graph/types.h"

namespace gert {

class ExpandDimsType {
 public:
  using AxisIndex = uint64_t;
  static constexpr size_t kMaxExpandSize = 56;

  ExpandDimsType() = default;
  explicit ExpandDimsType(const ge::char_t* pattern) {
    if (pattern == nullptr || std::strlen(pattern) > kMaxExpandSize) return;
    for (; pattern[GetFullSize()] != '\0'; ++bits_) {
      if (pattern[GetFullSize()] == '1') SetExpandIndex(GetFullSize());
    }
  }
  // The packed form has the rank in its top byte and the axes in its bottom byte.
  explicit ExpandDimsType(int64_t packed) : bits_(static_cast<uint64_t>(packed) >> kMaxExpandSize) {
    if (bits_ <= kMaxExpandSize) bits_ |= static_cast<uint64_t>(packed & 0xff) << kRankBits;
  }

  bool operator==(const ExpandDimsType& other) const { return bits_ == other.bits_; }
  AxisIndex GetFullSize() const { return bits_ & 0xff; }
  void SetExpandIndex(AxisIndex axis) { bits_ |= Bit(axis); }
  bool IsExpandIndex(AxisIndex axis) const { return (bits_ & Bit(axis)) != 0; }

  // Fails if `shape` has too few dimensions for the axes that are not inserted.
  ge::graphStatus Expand(const Shape& shape, Shape& expanded) const {
    const size_t rank = shape.GetDimNum();
    Shape result;
    size_t used = 0;
    for (AxisIndex axis = 0; axis < GetFullSize() && rank != GetFullSize(); ++axis) {
      if (!IsExpandIndex(axis) && used == rank) return ge::GRAPH_FAILED;
      result.AppendDim(IsExpandIndex(axis) ? 1 : shape.GetDim(used++));
    }
    while (used < rank) result.AppendDim(shape.GetDim(used++));
    expanded = result;
    return ge::GRAPH_SUCCESS;
  }
  ge::graphStatus Expand(Shape& shape) const { return Expand(shape, shape); }

 private:
  static constexpr int kRankBits = 8;
  static uint64_t Bit(AxisIndex axis) { return axis < kMaxExpandSize ? uint64_t{1} << (kRankBits + axis) : 0; }

  uint64_t bits_ = 0;
  [[maybe_unused]] uint8_t reserved_[40] = {};
};

}  // namespace gert
