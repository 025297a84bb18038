// A symbolic shape and, if they are known, the tensor's symbolic elements.
//
//   gert::SymbolTensor new_shape({ge::Symbol(2)}, {ge::Symbol("batch"), ge::Symbol(128)});
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "exe_graph/runtime/symbolic_shape.h"

namespace gert {

class SymbolTensor {
  using Values = std::vector<ge::Expression>;

 public:
  SymbolTensor() = default;
  SymbolTensor(const std::initializer_list<ge::Expression>& shape) : shape_(shape) {}
  SymbolTensor(const std::initializer_list<ge::Expression>& shape, const std::initializer_list<ge::Expression>& values)
      : shape_(shape), values_(std::make_unique<Values>(values)) {}
  SymbolTensor(const SymbolTensor& other) : shape_(other.shape_) {
    if (other.values_ != nullptr) *MutableSymbolicValue() = *other.values_;
  }
  SymbolTensor(SymbolTensor&&) noexcept = default;
  SymbolTensor& operator=(const SymbolTensor& other) { return *this = SymbolTensor(other); }
  SymbolTensor& operator=(SymbolTensor&&) noexcept = default;
  ~SymbolTensor() = default;

  const SymbolShape& GetOriginSymbolShape() const { return shape_; }
  SymbolShape& MutableOriginSymbolShape() { return shape_; }
  void SetOriginSymbolShape(const SymbolShape& shape) { shape_ = shape; }
  void SetSymbolShape(const SymbolShape& shape) { shape_ = shape; }

  const Values* GetSymbolicValue() const { return values_.get(); }
  void SetSymbolicValue(std::unique_ptr<Values> values) { values_ = std::move(values); }
  Values* MutableSymbolicValue() {
    if (values_ == nullptr) values_ = std::make_unique<Values>();
    return values_.get();
  }

 private:
  SymbolShape shape_;
  std::unique_ptr<Values> values_;
};

}  // namespace gert
