// A tensor's shape as the model sees it (origin) and as it lies in memory (storage).
//
//   gert::StorageShape shape{{8, 3, 224, 224}, {8, 1, 224, 224, 16}};
#pragma once

#include "exe_graph/runtime/shape.h"

namespace gert {

struct StorageShape {
  StorageShape() : StorageShape({}, {}) {}
  StorageShape(const std::initializer_list<int64_t>& origin, const std::initializer_list<int64_t>& storage)
      : origin_(origin), storage_(storage) {
    SetExtent(origin_, detail::Extent::kStorageShape);
  }
  StorageShape(const StorageShape& other) : StorageShape() { *this = other; }
  StorageShape& operator=(const StorageShape&) = default;
  ~StorageShape() = default;

  const Shape& GetShape() const { return origin_; }
  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  Shape& MutableShape() { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }

  bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
  [[maybe_unused]] uint8_t reserved_[40] = {};
};

}  // namespace gert
