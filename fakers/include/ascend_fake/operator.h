// Runs a registered operator's shape inference and tiling, with no context to build and nothing to keep alive.
//
//   const auto add = ascend_fake::Operator("Add").Input({8, 1024}, ge::DT_FLOAT16).Input({1024}, ge::DT_FLOAT16);
//   ascend_fake::ShapeResult inferred = add.InferShape();  // inferred.shapes[0] is {8, 1024}
//   ascend_fake::TilingResult tiling = add.Tile();         // tiling.blocks, tiling.Data<AddTiling>()
//
// An operator's refusal is a result. A mistake in the test, such as an unregistered type, stops the program.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "ascend_fake/chip.h"
#include "graph/any_value.h"
#include "graph/error_codes.h"
#include "graph/types.h"

namespace ascend_fake {

using Dims = std::vector<int64_t>;

struct OperatorResult {
  bool ok() const { return status == ge::GRAPH_SUCCESS; }

  ge::graphStatus status = ge::GRAPH_SUCCESS;
  std::string step;  // The last function that ran, such as `tiling of Add on Ascend910B3`.
  std::string log;   // The operator's warnings and errors, a line each.
};

struct ShapeResult : OperatorResult {
  std::vector<Dims> shapes;
  std::vector<ge::DataType> data_types;
};

struct TilingResult : OperatorResult {
  // The start of the data as a plain struct, or as a class made with BEGIN_TILING_DATA_DEF, which is then a view of
  // this result. Stops the program if tiling failed or wrote fewer bytes.
  template <typename T>
  T Data() const {
    Require(DataBytes<T>());
    if constexpr (std::is_trivially_copyable_v<T>) {
      T value;
      std::memcpy(static_cast<void*>(&value), data.data(), sizeof(T));
      return value;
    } else {
      return T(const_cast<uint8_t*>(data.data()));
    }
  }

  template <typename T>
  static size_t DataBytes() {
    if constexpr (std::is_trivially_copyable_v<T>) {
      return sizeof(T);
    } else {
      return T(nullptr).GetDataSize();
    }
  }

  uint64_t key = 0;
  uint32_t blocks = 0;
  std::vector<size_t> workspaces;
  std::vector<uint8_t> data;
  uint32_t schedule_mode = 0;
  uint32_t local_memory_bytes = 0;
  bool needs_atomic_clean = false;

 private:
  void Require(size_t bytes) const;
};

std::ostream& operator<<(std::ostream& out, const ShapeResult& result);
std::ostream& operator<<(std::ostream& out, const TilingResult& result);

struct TensorSpec {
  Dims shape;
  ge::DataType data_type = ge::DT_FLOAT;
  ge::Format format = ge::FORMAT_ND;
  // For a tensor that lies in memory otherwise than the model sees it.
  std::optional<Dims> storage_shape = std::nullopt;
  std::optional<ge::Format> storage_format = std::nullopt;
};

// Inputs, outputs and attributes go in the order of the operator's definition.
class Operator {
 public:
  explicit Operator(std::string type) : type_(std::move(type)) {}

  Operator& Input(Dims shape, ge::DataType data_type = ge::DT_FLOAT, ge::Format format = ge::FORMAT_ND) {
    return DynamicInput({{std::move(shape), data_type, format}});
  }
  Operator& DynamicInput(const std::vector<TensorSpec>& tensors);
  Operator& AbsentInput() { return DynamicInput({}); }
  // An input whose elements the operator reads. Their bytes must be those of the shape and data type.
  template <typename T>
  Operator& ConstInput(Dims shape, ge::DataType data_type, const std::vector<T>& values) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>, "give booleans as uint8_t");
    return Input(std::move(shape), data_type).SetLastInput(values.data(), values.size() * sizeof(T));
  }

  // With no call the operator has one output. What is not given is inferred, and without a registered function for
  // that, a data type is the first input's.
  Operator& Output(std::optional<ge::DataType> data_type = std::nullopt) { return DynamicOutput(1, data_type); }
  Operator& DynamicOutput(uint32_t count, std::optional<ge::DataType> data_type = std::nullopt);
  // For tiling without shape inference.
  Operator& OutputLike(const TensorSpec& tensor);

  // Any integer becomes an int64_t, any floating-point number a float and any text a string, in lists too.
  template <typename T>
  Operator& Attr(std::string name, const T& value) {
    attrs_.emplace_back(std::move(name), ge::AnyValue::CreateFrom(Widen(value)));
    return *this;
  }
  template <typename T>
  Operator& Attr(std::string name, std::initializer_list<T> values) {
    return Attr(std::move(name), std::vector<T>(values));
  }

  // The default is the simulated machine's chip.
  Operator& OnChip(std::string_view name);
  Operator& Deterministic(int32_t level = 1);

  // Without this, the compile info is what the operator's TilingParse function makes of the chip and the JSON.
  template <typename T>
  Operator& CompileInfo(T info) {
    static_assert(!std::is_pointer_v<T>, "pass the object, which is copied");
    compile_info_ = std::make_shared<T>(std::move(info));
    return *this;
  }
  Operator& CompiledJson(std::string json);

  ShapeResult InferShape() const;
  TilingResult Tile() const;

 private:
  class Run;

  struct InputTensor {
    TensorSpec spec;
    std::optional<std::vector<uint8_t>> values;
  };
  struct OutputTensor {
    std::optional<TensorSpec> spec;
    std::optional<ge::DataType> data_type;
  };

  template <typename T>
  static auto Widen(const T& value) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      return static_cast<int64_t>(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<float>(value);
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      return std::string(value);
    } else {
      return value;
    }
  }
  template <typename T>
  static auto Widen(const std::vector<T>& values) {
    std::vector<decltype(Widen(std::declval<const T&>()))> widened;
    widened.reserve(values.size());
    for (const T& value : values) widened.push_back(Widen(value));
    return widened;
  }

  Operator& SetLastInput(const void* values, size_t bytes);

  std::string type_;
  std::vector<InputTensor> inputs_;
  std::vector<uint32_t> input_instances_;
  std::vector<OutputTensor> outputs_;
  std::vector<uint32_t> output_instances_;
  std::vector<std::pair<std::string, ge::AnyValue>> attrs_;
  const Chip* chip_ = nullptr;
  int32_t deterministic_level_ = 0;
  std::shared_ptr<void> compile_info_;
  std::string json_ = "{}";
};

}  // namespace ascend_fake
