// Vectors whose elements follow their header in one block of memory.
//
//   auto block = gert::ContinuousVector::Create<size_t>(8);
//   auto* sizes = reinterpret_cast<gert::TypedContinuousVector<size_t>*>(block.get());
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include "graph/error_codes.h"
#include "securec.h"
#include "utils/extern_math_util.h"

namespace gert {
namespace detail {

// Zeroed memory for a header and `count` elements, or null if there is not that much.
inline std::unique_ptr<uint8_t[]> NewBlock(size_t header, size_t count, size_t element, size_t& total) {
  if (ge::MulOverflow(count, element, total) || ge::AddOverflow(total, header, total)) return nullptr;
  if (total > static_cast<size_t>(PTRDIFF_MAX)) return nullptr;
  return std::unique_ptr<uint8_t[]>(new (std::nothrow) uint8_t[total]());
}

}  // namespace detail

class ContinuousVector {
 public:
  template <typename T>
  static std::unique_ptr<uint8_t[]> Create(size_t capacity, size_t& total_size) {
    auto block = detail::NewBlock(sizeof(ContinuousVector), capacity, sizeof(T), total_size);
    if (block != nullptr) reinterpret_cast<ContinuousVector*>(block.get())->Init(capacity);
    return block;
  }
  template <typename T>
  static std::unique_ptr<uint8_t[]> Create(size_t capacity) {
    size_t total_size = 0;
    return Create<T>(capacity, total_size);
  }

  void Init(size_t capacity) { header_ = {capacity, 0, {}}; }
  size_t GetCapacity() const { return header_.capacity; }
  size_t GetSize() const { return header_.size; }
  ge::graphStatus SetSize(size_t size) {
    if (size > header_.capacity) return ge::GRAPH_PARAM_OUT_OF_RANGE;
    header_.size = size;
    return ge::GRAPH_SUCCESS;
  }
  const void* GetData() const { return reinterpret_cast<const uint8_t*>(this) + sizeof(Header); }
  void* MutableData() { return reinterpret_cast<uint8_t*>(this) + sizeof(Header); }

 private:
  friend class ContinuousVectorVector;
  struct Header {
    size_t capacity;
    size_t size;
    uint8_t reserved[40];
  };

  Header header_;
  [[maybe_unused]] uint8_t first_elements_[8];
};

template <typename T>
class TypedContinuousVector : private ContinuousVector {
 public:
  using ContinuousVector::GetCapacity;
  using ContinuousVector::GetSize;
  using ContinuousVector::SetSize;
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
  T* MutableData() { return static_cast<T*>(ContinuousVector::MutableData()); }
};

// A vector of offsets, each from this object to an inner vector.
class ContinuousVectorVector {
 public:
  // The bytes before the first inner vector.
  static size_t GetOverHeadLength(size_t capacity) {
    return sizeof(ContinuousVector::Header) + sizeof(size_t) * (capacity == 0 ? 1 : capacity);
  }

  void Init(size_t capacity) {
    offsets_.Init(capacity);
    *static_cast<size_t*>(offsets_.MutableData()) = GetOverHeadLength(capacity);
  }

  // Appends an inner vector of `size` elements. The caller has provided the memory.
  template <typename T>
  ContinuousVector* Add(size_t size) {
    const size_t index = GetSize();
    if (offsets_.SetSize(index + 1) != ge::GRAPH_SUCCESS) return nullptr;
    auto* offsets = static_cast<size_t*>(offsets_.MutableData());
    if (GetSize() < offsets_.GetCapacity())
      offsets[index + 1] = offsets[index] + sizeof(ContinuousVector) + size * sizeof(T);
    auto* inner = const_cast<ContinuousVector*>(Get(index));
    inner->header_ = {size, size, {}};
    return inner;
  }

  size_t GetSize() const { return offsets_.GetSize(); }
  const ContinuousVector* Get(size_t index) const {
    if (index >= GetSize()) return nullptr;
    const size_t offset = static_cast<const size_t*>(offsets_.GetData())[index];
    return reinterpret_cast<const ContinuousVector*>(reinterpret_cast<const uint8_t*>(this) + offset);
  }

 private:
  ContinuousVector offsets_{};
};

}  // namespace gert
