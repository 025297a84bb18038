// A shape whose dimensions are expressions.
//
//   gert::SymbolShape shape{ge::Symbol("batch"), ge::Symbol(128)};
#pragma once

#include <vector>

#include "graph/symbolizer/symbolic.h"

namespace gert {

class SymbolShape {
 public:
  SymbolShape() = default;
  SymbolShape(const std::initializer_list<ge::Expression>& dims) : dims_(dims) {}

  bool operator==(const SymbolShape& other) const { return dims_ == other.dims_; }
  bool operator!=(const SymbolShape& other) const { return !(*this == other); }

  size_t GetDimNum() const { return dims_.size(); }
  bool IsScalar() const { return dims_.empty(); }
  void SetScalar() { dims_.clear(); }
  void Clear() { dims_.clear(); }
  const std::vector<ge::Expression>& GetDims() const { return dims_; }
  std::vector<ge::Expression>& MutableDims() { return dims_; }
  const ge::Expression& GetDim(size_t index) const { return dims_[index]; }
  ge::Expression& MutableDim(size_t index) { return dims_[index]; }
  SymbolShape& AppendDim(const ge::Expression& dim) {
    dims_.push_back(dim);
    return *this;
  }

  // The product of the dimensions, or 0 if one is not valid.
  const ge::Expression& GetSymbolShapeSize() const {
    size_ = ge::Symbol(1);
    for (const ge::Expression& dim : dims_) size_ = size_ * (dim.IsValid() ? dim : ge::Symbol(0));
    return size_;
  }

 private:
  std::vector<ge::Expression> dims_;
  [[maybe_unused]] uint64_t reserved_ = 0;
  mutable ge::Expression size_;
};

}  // namespace gert
