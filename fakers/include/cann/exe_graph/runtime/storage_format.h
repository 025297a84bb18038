// A tensor's format as the model sees it (origin) and as it lies in memory (storage).
//
//   gert::StorageFormat format{ge::FORMAT_NCHW, ge::FORMAT_NC1HWC0, {}};
#pragma once

#include "exe_graph/runtime/expand_dims_type.h"
#include "graph/types.h"

namespace gert {

struct StorageFormat {
  StorageFormat() = default;
  StorageFormat(ge::Format origin, ge::Format storage, const ExpandDimsType& expand_dims)
      : origin_(origin), storage_(storage), expand_dims_(expand_dims) {}

  ge::Format GetOriginFormat() const { return origin_; }
  ge::Format GetStorageFormat() const { return storage_; }
  ExpandDimsType GetExpandDimsType() const { return expand_dims_; }
  ExpandDimsType& MutableExpandDimsType() { return expand_dims_; }
  void SetOriginFormat(ge::Format format) { origin_ = format; }
  void SetStorageFormat(ge::Format format) { storage_ = format; }
  void SetExpandDimsType(const ExpandDimsType& expand_dims) { expand_dims_ = expand_dims; }

  bool operator==(const StorageFormat& other) const {
    return origin_ == other.origin_ && storage_ == other.storage_ && expand_dims_ == other.expand_dims_;
  }
  bool operator!=(const StorageFormat& other) const { return !(*this == other); }

 private:
  ge::Format origin_ = ge::FORMAT_ND;
  ge::Format storage_ = ge::FORMAT_ND;
  ExpandDimsType expand_dims_;
  [[maybe_unused]] uint8_t reserved_[40] = {};
};

}  // namespace gert
