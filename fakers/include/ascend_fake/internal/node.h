// The description of a node that every way of making a context fills in. Not for direct use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "exe_graph/runtime/runtime_tensor.h"
#include "graph/any_value.h"

namespace ascend_fake::internal {

// Far more than any operator has, and small enough that a negative number cast to size_t is caught.
inline constexpr size_t kMaxPorts = size_t{1} << 20;

struct TensorType {
  ge::DataType data_type = ge::DT_FLOAT;
  gert::StorageFormat format{ge::FORMAT_ND, ge::FORMAT_ND, {}};
};

// A node's inputs, or its outputs. Whatever is left empty follows from the rest.
struct Ports {
  size_t Count() const;
  size_t IrCount() const { return instances.empty() ? Count() : instances.size(); }
  size_t Slots() const { return values.empty() ? Count() : values.size(); }
  void Describe(size_t index, const TensorType& type);
  template <typename T>
  void SetValues(const std::vector<T*>& pointers) {
    values.assign(pointers.begin(), pointers.end());
    values_are_tensors = std::is_same_v<T, gert::Tensor>;
  }

  std::optional<size_t> declared;
  std::vector<uint32_t> instances;  // per IR input or output
  std::vector<std::optional<TensorType>> types;
  std::vector<void*> values;
  bool values_are_tensors = false;  // and so give the types that are not described
};

// Attribute values, already in a context's encoding. Each is padded to 8 bytes, so that readers are aligned.
class AttrBuffer {
 public:
  // False for a type that a context cannot hold.
  [[nodiscard]] bool AppendAny(const ge::AnyValue& value);

  template <typename T>
  void Append(const T& value);

  size_t Bytes() const;
  void CopyTo(void* buffer) const;

 private:
  template <typename T>
  void Encode(const T& value);
  uint8_t* Grow(size_t bytes);

  std::vector<size_t> starts_;
  std::vector<uint8_t> payload_;
};

using NamedAttrs = std::vector<std::pair<std::string, ge::AnyValue>>;

struct Node {
  std::string type;
  std::string name;
  Ports inputs;
  Ports outputs;
  AttrBuffer attrs;
  TensorType undescribed;
};

struct TilingSlots {
  const void* compile_info = nullptr;
  const void* platform = nullptr;
  int32_t deterministic = 0;
  int32_t deterministic_level = 0;
  // The context owns those of these that are left null.
  const void* tiling_data = nullptr;
  const void* workspaces = nullptr;
  const void* simt_block = nullptr;
  const void* simt_grid = nullptr;
};

}  // namespace ascend_fake::internal
