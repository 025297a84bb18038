// A tensor: shape, format, data type and memory. TensorV2 adds a strided view.
//
//   gert::Tensor x{{{2, 3}, {2, 3}}, {ge::FORMAT_ND, ge::FORMAT_ND, {}}, gert::kOnHost, ge::DT_FLOAT, values};
#pragma once

#include <memory>
#include <utility>

#include "exe_graph/runtime/continuous_vector.h"
#include "exe_graph/runtime/storage_format.h"
#include "exe_graph/runtime/storage_shape.h"
#include "exe_graph/runtime/tensor_data.h"

namespace gert {

enum TensorVersion : uint8_t { kTensorV1, kTensorV2 };

namespace detail {

// What both versions have. `Self` gives the size of the whole object, after which "following" data lies.
template <typename Self, TensorVersion kVersion>
class TensorBase {
 public:
  // NOLINTBEGIN(bugprone-crtp-constructor-accessibility): both tensors inherit these
  TensorBase() = default;
  TensorBase(const StorageShape& shape, const StorageFormat& format, ge::DataType data_type)
      : shape_(shape), format_(format), data_type_(data_type) {}
  TensorBase(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType data_type,
             TensorAddress address, TensorAddrManager manager = nullptr)
      : TensorBase(shape, format, data_type) {
    data_ = TensorData(address, manager, static_cast<size_t>(ge::GetSizeInBytes(GetShapeSize(), data_type)), placement);
  }
  // NOLINTEND(bugprone-crtp-constructor-accessibility)

  // One block that holds a tensor and then its data.
  static std::unique_ptr<uint8_t[]> CreateFollowing(ge::DataType data_type, size_t bytes, size_t& total_size) {
    auto block = NewBlock(sizeof(Self), bytes, 1, total_size);
    if (block != nullptr)
      (new (block.get()) Self({}, {}, data_type))->SetData(TensorData(nullptr, nullptr, bytes, kFollowing));
    return block;
  }
  static std::unique_ptr<uint8_t[]> CreateFollowing(int64_t elements, ge::DataType data_type, size_t& total_size) {
    return CreateFollowing(data_type, static_cast<size_t>(ge::GetSizeInBytes(elements, data_type)), total_size);
  }

  const StorageShape& GetShape() const { return shape_.value; }
  StorageShape& GetShape() { return shape_.value; }
  const Shape& GetOriginShape() const { return GetShape().GetOriginShape(); }
  const Shape& GetStorageShape() const { return GetShape().GetStorageShape(); }
  Shape& MutableOriginShape() { return GetShape().MutableOriginShape(); }
  Shape& MutableStorageShape() { return GetShape().MutableStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }

  const StorageFormat& GetFormat() const { return format_; }
  StorageFormat& MutableFormat() { return format_; }
  ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
  ExpandDimsType GetExpandDimsType() const { return format_.GetExpandDimsType(); }
  void SetOriginFormat(ge::Format format) { format_.SetOriginFormat(format); }
  void SetStorageFormat(ge::Format format) { format_.SetStorageFormat(format); }
  void SetExpandDimsType(const ExpandDimsType& expand_dims) { format_.SetExpandDimsType(expand_dims); }

  ge::DataType GetDataType() const { return data_type_; }
  void SetDataType(ge::DataType data_type) { data_type_ = data_type; }
  TensorVersion GetVersion() const { return version_; }

  const void* GetAddr() const {
    return GetPlacement() == kFollowing ? reinterpret_cast<const uint8_t*>(this) + sizeof(Self) : data_.GetAddr();
  }
  void* GetAddr() { return const_cast<void*>(std::as_const(*this).GetAddr()); }
  template <typename T>
  const T* GetData() const {
    return static_cast<const T*>(GetAddr());
  }
  template <typename T>
  T* GetData() {
    return static_cast<T*>(GetAddr());
  }
  const TensorData& GetTensorData() const { return data_; }
  TensorData& MutableTensorData() { return data_; }
  void SetData(TensorData&& data) { data_ = std::move(data); }
  size_t GetSize() const { return data_.GetSize(); }
  void SetSize(size_t bytes) { data_.SetSize(bytes); }
  TensorPlacement GetPlacement() const { return data_.GetPlacement(); }
  void SetPlacement(TensorPlacement placement) { data_.SetPlacement(placement); }

 private:
  // A StorageShape that is marked as the start of a tensor however it is made.
  struct LeadingShape {
    explicit LeadingShape(const StorageShape& shape = {}) : value(shape) {
      SetExtent(value.MutableOriginShape(), Extent::kTensor);
    }
    LeadingShape(const LeadingShape& other) : LeadingShape(other.value) {}
    LeadingShape& operator=(const LeadingShape&) = default;
    ~LeadingShape() = default;

    StorageShape value;
  };

  LeadingShape shape_;
  StorageFormat format_;
  TensorVersion version_ = kVersion;
  [[maybe_unused]] uint8_t padding_[3] = {};
  ge::DataType data_type_ = ge::DT_FLOAT;
  TensorData data_;
  [[maybe_unused]] uint8_t reserved_[40] = {};
};

}  // namespace detail

class Tensor : public detail::TensorBase<Tensor, kTensorV1> {
 public:
  using TensorBase::TensorBase;
};

class TensorV2 : public detail::TensorBase<TensorV2, kTensorV2> {
 public:
  using TensorBase::TensorBase;
  TensorV2() = default;
  TensorV2(const StorageShape& shape, const StorageFormat& format, TensorPlacement placement, ge::DataType data_type,
           TensorAddress address, TensorAddrManager manager, const Stride& stride, int64_t offset)
      : TensorBase(shape, format, placement, data_type, address, manager), stride_(stride), offset_(offset) {}

  const Stride& GetStride() const { return stride_; }
  Stride& MutableStride() { return stride_; }
  int64_t GetOffset() const { return offset_; }
  void SetOffset(int64_t offset) { offset_ = offset; }

 private:
  Stride stride_;
  int64_t offset_ = 0;
  [[maybe_unused]] uint8_t view_reserved_[40] = {};
};

}  // namespace gert
