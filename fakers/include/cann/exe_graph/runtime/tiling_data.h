// The bytes that a tiling function passes to its kernel.
//
//   context->GetRawTilingData()->Append(int64_t{1024});
#pragma once

#include <cstring>
#include <memory>
#include <type_traits>

#include "exe_graph/runtime/runtime_attrs.h"

namespace gert {

// clang-format off
enum class AttrDataType : int32_t {
  kBool, kString, kInt32, kInt64, kUint32, kFloat32, kFloat16, kListBool, kListString, kListInt32, kListInt64,
  kListUint32, kListFloat32, kListFloat16, kListListInt32, kListListInt64, kBfloat16, kInt8, kInt16, kListInt8,
  kListInt16, kListListBool, kListListFloat16, kListBfloat16, kListListBfloat16, kListListFloat32, kListListInt8,
  kListListInt16, kUint8, kListUint8, kListListUint8, kUint16, kListUint16, kListListUint16, kListListUint32, kUint64,
  kListUint64, kListListUint64, kTypeEnd
};
// clang-format on

class TilingData {
 public:
  TilingData() = delete;
  TilingData(const TilingData&) = delete;
  TilingData& operator=(const TilingData&) = delete;

  // One block that holds a TilingData and its zeroed buffer.
  static std::unique_ptr<uint8_t[]> CreateCap(size_t capacity) {
    size_t total = 0;
    auto block = detail::NewBlock(sizeof(TilingData), capacity, 1, total);
    if (block != nullptr) reinterpret_cast<TilingData*>(block.get())->Init(capacity, &block[sizeof(TilingData)]);
    return block;
  }
  static ge::graphStatus CalcTotalSize(size_t capacity, size_t& total) {
    return ge::AddOverflow(capacity, sizeof(TilingData), total) ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
  }
  void Init(size_t capacity, void* buffer) { state_ = {capacity, 0, static_cast<uint8_t*>(buffer), {}}; }

  size_t GetCapacity() const { return state_.capacity; }
  size_t GetDataSize() const { return state_.size; }
  void SetDataSize(size_t size) { state_.size = size; }
  const void* GetData() const { return state_.buffer; }
  void* GetData() { return state_.buffer; }

  // Claims `bytes` more and gives their address, or null if they do not fit.
  void* Expand(size_t bytes) {
    if (state_.size > state_.capacity || bytes > state_.capacity - state_.size) return nullptr;
    return state_.buffer + std::exchange(state_.size, state_.size + bytes);
  }

  template <typename T, std::enable_if_t<std::is_standard_layout_v<T>, int> = 0>
  ge::graphStatus Append(const T* values, size_t count) {
    size_t bytes = 0;
    if (ge::MulOverflow(count, sizeof(T), bytes)) return ge::GRAPH_MUL_OVERFLOW;
    void* place = Expand(bytes);
    if (place == nullptr) return ge::GRAPH_ADD_OVERFLOW;
    if (bytes != 0) std::memcpy(place, values, bytes);
    return ge::GRAPH_SUCCESS;
  }
  template <typename T, std::enable_if_t<std::is_standard_layout_v<T>, int> = 0>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1) == ge::GRAPH_SUCCESS ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
  }

  // Appends an attribute's elements, converted. Both types must be scalars, lists, or lists of lists.
  ge::graphStatus AppendConvertedAttrVal(const RuntimeAttrs* attrs, size_t index, AttrDataType from, AttrDataType to);

 private:
  struct {
    size_t capacity;
    size_t size;
    uint8_t* buffer;
    uint8_t reserved[40];
  } state_;
};

template <typename T>
TilingData& operator<<(TilingData& data, const T& value) {
  data.Append(value);
  return data;
}

}  // namespace gert
