// The name and type of the kernel that a context was made for: context->GetKernelName().
#pragma once

#include "exe_graph/runtime/compute_node_info.h"
#include "exe_graph/runtime/range.h"

namespace gert {
namespace detail {

// Gives a whole tensor for an input slot in which a test may have put a mere shape.
class TensorSource {
 public:
  virtual ~TensorSource() = default;
  virtual const Tensor* TensorFor(size_t slot, const Shape* given) = 0;
  virtual const Range<Tensor>* RangeFor(size_t slot, const Range<Shape>& given) = 0;
};

}  // namespace detail

class KernelExtendInfo {
 public:
  KernelExtendInfo() = delete;
  KernelExtendInfo(const KernelExtendInfo&) = delete;
  KernelExtendInfo& operator=(const KernelExtendInfo&) = delete;

  const ge::char_t* GetKernelName() const { return name_; }
  const ge::char_t* GetKernelType() const { return type_; }
  void SetKernelName(const ge::char_t* name) { name_ = name; }
  void SetKernelType(const ge::char_t* type) { type_ = type; }

  // Not in CANN, where these bytes are reserved and zero.
  detail::TensorSource* GetTensorSource() const { return tensor_source_; }
  void SetTensorSource(detail::TensorSource* source) { tensor_source_ = source; }

 private:
  const ge::char_t* name_;
  const ge::char_t* type_;
  detail::TensorSource* tensor_source_;
  [[maybe_unused]] uint8_t reserved_[48];
};

}  // namespace gert
