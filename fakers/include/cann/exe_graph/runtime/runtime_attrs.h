// A node's attributes, by position. Nothing records their types: the reader must know them.
//
//   const int64_t* axis = context->GetAttrs()->GetInt(0);
#pragma once

#include "exe_graph/runtime/continuous_vector.h"
#include "exe_graph/runtime/runtime_tensor.h"

namespace gert {

class RuntimeAttrs {
 public:
  RuntimeAttrs() = delete;
  RuntimeAttrs(const RuntimeAttrs&) = delete;
  RuntimeAttrs& operator=(const RuntimeAttrs&) = delete;

  size_t GetAttrNum() const;

  // Every getter gives null for an index past the end.
  template <typename T>
  const T* GetAttrPointer(size_t index) const {
    return static_cast<const T*>(GetPointerByIndex(index));
  }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  const Tensor* GetTensor(size_t index) const { return GetAttrPointer<Tensor>(index); }
  auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
  auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
  auto GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
  auto GetListListFloat(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }

 private:
  const void* GetPointerByIndex(size_t index) const;

  uint64_t count_;  // followed by 40 reserved bytes, one offset per attribute, and the values
};

}  // namespace gert
