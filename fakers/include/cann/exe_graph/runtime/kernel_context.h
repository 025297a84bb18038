// Untyped access to a context's slots. An index past the end gives null or a zero value.
//
//   const gert::Shape* shape = context->GetInputPointer<gert::Shape>(0);
#pragma once

#include <type_traits>
#include <utility>

#include "exe_graph/runtime/kernel_run_context.h"

namespace gert {

class Chain {
 public:
  using Deleter = void (*)(void*);

  template <typename T>
  const T* GetPointer() const {
    return static_cast<const T*>(sizeof(T) <= sizeof(void*) ? static_cast<const void*>(&any_value_)
                                                            : any_value_.data.pointer);
  }
  template <typename T>
  T* GetPointer() {
    return const_cast<T*>(std::as_const(*this).GetPointer<T>());
  }
  template <typename T>
  const T& GetValue() const {
    static_assert(sizeof(T) <= sizeof(void*), "a slot holds 8 bytes; use GetPointer for more");
    return *GetPointer<T>();
  }
  template <typename T>
  T& GetValue() {
    return const_cast<T&>(std::as_const(*this).GetValue<T>());
  }

  // Deletes what the slot owned before.
  void Set(void* data, Deleter deleter) {
    if (HasDeleter()) any_value_.deleter(any_value_.data.pointer);
    any_value_ = {{data}, deleter};
  }
  // T may be an array type, such as uint8_t[].
  template <typename T, std::enable_if_t<!std::is_array_v<T>, int> = 0>
  void SetWithDefaultDeleter(T* data) {
    Set(data, [](void* object) { delete static_cast<T*>(object); });
  }
  template <typename T, std::enable_if_t<std::is_array_v<T>, int> = 0>
  void SetWithDefaultDeleter(void* data) {
    Set(data, [](void* array) { delete[] static_cast<std::remove_extent_t<T>*>(array); });
  }
  bool HasDeleter() const { return any_value_.deleter != nullptr; }

 private:
  AsyncAnyValue any_value_;
};

class KernelContext {
 public:
  static bool IsInlineSize(size_t size) { return size <= sizeof(void*); }

  size_t GetInputNum() const { return context_.input_size; }
  size_t GetOutputNum() const { return context_.output_size; }

  const Chain* GetInput(size_t index) const { return MutableInput(index); }
  Chain* MutableInput(size_t index) const { return index < GetInputNum() ? Slot(index) : nullptr; }
  const Chain* GetOutput(size_t index) const { return Output(index); }
  Chain* GetOutput(size_t index) { return Output(index); }
  Chain* GetOutput2(size_t index) { return Output(index); }

  template <typename T>
  T GetInputValue(size_t index) const {
    return index < GetInputNum() ? Slot(index)->GetValue<T>() : T{};
  }
  const char* GetInputStrPointer(size_t index) const { return GetInputValue<const char*>(index); }
  template <typename T>
  const T* GetInputPointer(size_t index) const {
    return MutableInputPointer<T>(index);
  }
  template <typename T>
  T* MutableInputPointer(size_t index) const {
    return Read<T>(MutableInput(index));
  }
  template <typename T>
  const T* GetOutputPointer(size_t index) const {
    return Read<T>(Output(index));
  }
  template <typename T>
  T* GetOutputPointer(size_t index) {
    return Read<T>(Output(index));
  }

  const void* GetComputeNodeExtend() const { return context_.compute_node_info; }
  const void* GetKernelExtend() const { return context_.kernel_extend_info; }
  const KernelRunContext* GetContext() const { return &context_; }
  KernelRunContext* GetContext() { return &context_; }

 private:
  // Not `values[index]`: the array is declared with one element, which bounds checkers would hold against it.
  Chain* Slot(size_t index) const {
    return reinterpret_cast<Chain* const*>(reinterpret_cast<const char*>(this) +
                                           offsetof(KernelRunContext, values))[index];
  }
  Chain* Output(size_t index) const { return index < GetOutputNum() ? Slot(GetInputNum() + index) : nullptr; }
  template <typename T>
  static T* Read(Chain* slot) {
    return slot == nullptr ? nullptr : slot->GetPointer<T>();
  }

  KernelRunContext context_;
};

}  // namespace gert
