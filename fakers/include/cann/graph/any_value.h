// A copyable value of any type, used for attributes.
//
//   ge::AnyValue axes = ge::AnyValue::CreateFrom<std::vector<int64_t>>({0, 1});
//   const std::vector<int64_t>* list = axes.Get<std::vector<int64_t>>();
#pragma once

#include <any>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "graph/error_codes.h"
#include "graph/types.h"

namespace ge {

class AnyValue {
 public:
  using INT = int64_t;
  using FLOAT = float;
  using BOOL = bool;
  using STR = std::string;
  using DATA_TYPE = DataType;
  using LIST_INT = std::vector<INT>;
  using LIST_FLOAT = std::vector<FLOAT>;
  using LIST_BOOL = std::vector<BOOL>;
  using LIST_STR = std::vector<STR>;
  using LIST_DATA_TYPE = std::vector<DATA_TYPE>;
  using LIST_LIST_INT = std::vector<LIST_INT>;
  using LIST_LIST_FLOAT = std::vector<LIST_FLOAT>;

  enum ValueType {
    VT_NONE = 0,
    VT_STRING = 1,
    VT_FLOAT = 2,
    VT_BOOL = 3,
    VT_INT = 4,
    VT_LIST_LIST_INT = 10,
    VT_DATA_TYPE = 11,
    VT_LIST_LIST_FLOAT = 12,
    VT_LIST_BASE = 1000,
    VT_LIST_STRING = 1001,
    VT_LIST_FLOAT = 1002,
    VT_LIST_BOOL = 1003,
    VT_LIST_INT = 1004,
    VT_LIST_DATA_TYPE = 1011,
  };

  template <typename T>
  static AnyValue CreateFrom(T value) {
    AnyValue result;
    result.SetValue(std::move(value));
    return result;
  }

  template <typename T>
  graphStatus SetValue(T value) {
    value_ = std::move(value);
    type_ = TypeOf<T>();
    return GRAPH_SUCCESS;
  }
  template <typename T>
  graphStatus SetValue(std::initializer_list<T> values) {
    return SetValue(std::vector<T>(values));
  }

  // Null unless the value has exactly this type.
  template <typename T>
  const T* Get() const {
    return std::any_cast<T>(&value_);
  }
  template <typename T>
  T* MutableGet() {
    return std::any_cast<T>(&value_);
  }
  template <typename T>
  bool SameType() const noexcept {
    return Get<T>() != nullptr;
  }
  template <typename T>
  graphStatus GetValue(T& value) const {
    if (!SameType<T>()) return GRAPH_FAILED;
    value = *Get<T>();
    return GRAPH_SUCCESS;
  }

  // VT_NONE when empty, and for a type that no attribute can have.
  ValueType GetValueType() const noexcept { return IsEmpty() ? VT_NONE : type_; }
  bool IsEmpty() const noexcept { return !value_.has_value(); }
  void Clear() noexcept { value_.reset(); }
  void Swap(AnyValue& other) noexcept { std::swap(*this, other); }
  AnyValue Copy() const { return *this; }

 private:
  template <typename T>
  static constexpr ValueType TypeOf() {
    if (std::is_same_v<T, STR>) return VT_STRING;
    if (std::is_same_v<T, FLOAT>) return VT_FLOAT;
    if (std::is_same_v<T, BOOL>) return VT_BOOL;
    if (std::is_same_v<T, INT>) return VT_INT;
    if (std::is_same_v<T, DATA_TYPE>) return VT_DATA_TYPE;
    if (std::is_same_v<T, LIST_STR>) return VT_LIST_STRING;
    if (std::is_same_v<T, LIST_FLOAT>) return VT_LIST_FLOAT;
    if (std::is_same_v<T, LIST_BOOL>) return VT_LIST_BOOL;
    if (std::is_same_v<T, LIST_INT>) return VT_LIST_INT;
    if (std::is_same_v<T, LIST_DATA_TYPE>) return VT_LIST_DATA_TYPE;
    if (std::is_same_v<T, LIST_LIST_INT>) return VT_LIST_LIST_INT;
    if (std::is_same_v<T, LIST_LIST_FLOAT>) return VT_LIST_LIST_FLOAT;
    return VT_NONE;
  }

  std::any value_;
  ValueType type_ = VT_NONE;
};

using GeAttrValue = AnyValue;

}  // namespace ge
