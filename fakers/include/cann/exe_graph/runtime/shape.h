// Shapes and strides of up to 25 dimensions.
//
//   gert::Shape shape{8, 3, 224};
//   shape.AppendDim(224).GetShapeSize();  // 1204224
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <type_traits>
#include <vector>

#include "utils/extern_math_util.h"

namespace gert {
namespace detail {

// How much of a Tensor starts at a Shape's address. A context slot is an untyped pointer to any of the three, so this
// is how the fakers keep a tensor getter from reading past a mere shape. It lives in a reserved byte, and a Tensor,
// like anything made by a toolkit's headers, has zero there.
enum class Extent : uint8_t { kTensor, kStorageShape, kShape };

class DimList {
 public:
  static constexpr size_t kMaxDimNum = 25;

  DimList() = default;
  // Too many values give an empty list.
  DimList(const std::initializer_list<int64_t>& values) {
    if (values.size() <= kMaxDimNum)
      rank_ = static_cast<size_t>(std::copy(values.begin(), values.end(), dims_) - dims_);
  }
  // The extent belongs to the place, not the value, so copies leave it alone.
  DimList(const DimList& other) { *this = other; }
  DimList& operator=(const DimList& other) {
    if (this != &other) {
      rank_ = other.rank_;
      std::copy(other.First(), other.Last(), dims_);
    }
    return *this;
  }
  ~DimList() = default;

  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank; }
  const int64_t& operator[](size_t index) const { return dims_[index]; }
  int64_t& operator[](size_t index) { return dims_[index]; }

  friend Extent ExtentOf(const DimList& list) { return list.extent_; }
  friend void SetExtent(DimList& list, Extent extent) { list.extent_ = extent; }

 protected:
  static constexpr int64_t kInvalid = std::numeric_limits<int64_t>::min();

  const int64_t* First() const { return dims_; }
  const int64_t* Last() const { return dims_ + std::min(rank_, kMaxDimNum); }
  bool Equals(const DimList& other) const { return rank_ == other.rank_ && std::equal(First(), Last(), other.First()); }
  int64_t Get(size_t index) const { return index < kMaxDimNum ? dims_[index] : kInvalid; }
  // As in CANN, the rank grows to `index`, not `index + 1`: set the rank first.
  void Set(size_t index, int64_t value) {
    if (index >= kMaxDimNum) return;
    rank_ = std::max(rank_, index);
    dims_[index] = value;
  }
  void Append(int64_t value) {
    if (rank_ < kMaxDimNum) dims_[rank_++] = value;
  }

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
  Extent extent_ = Extent::kShape;
  [[maybe_unused]] uint8_t reserved_[39] = {};
};

}  // namespace detail

struct Shape : detail::DimList {
  static constexpr int64_t kInvalidDimValue = kInvalid;

  Shape() = default;
  Shape(const std::initializer_list<int64_t>& dims) : DimList(dims) {}

  bool operator==(const Shape& other) const { return Equals(other); }
  bool operator!=(const Shape& other) const { return !Equals(other); }

  bool IsScalar() const { return GetDimNum() == 0; }
  void SetScalar() { SetDimNum(0); }
  int64_t GetDim(size_t index) const { return Get(index); }
  void SetDim(size_t index, int64_t value) { Set(index, value); }
  Shape& AppendDim(int64_t value) {
    Append(value);
    return *this;
  }

  // The number of elements, or kInvalidDimValue if that overflows.
  int64_t GetShapeSize() const {
    int64_t elements = 1;
    const bool overflows =
        std::any_of(First(), Last(), [&](int64_t dim) { return ge::MulOverflow(elements, dim, elements); });
    return overflows ? kInvalidDimValue : elements;
  }
};

struct Stride : detail::DimList {
  static constexpr int64_t kInvalidStrideValue = kInvalid;

  Stride() = default;
  Stride(const std::initializer_list<int64_t>& strides) : DimList(strides) {}

  bool operator==(const Stride& other) const { return Equals(other); }
  bool operator!=(const Stride& other) const { return !Equals(other); }

  int64_t GetStride(size_t index) const { return Get(index); }
  void SetStride(size_t index, int64_t value) { Set(index, value); }
  Stride& AppendStride(int64_t value) {
    Append(value);
    return *this;
  }
};

}  // namespace gert
