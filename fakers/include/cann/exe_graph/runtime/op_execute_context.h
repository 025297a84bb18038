// What a function that launches an operator in one step receives.
//
//   void* workspace = context->MallocWorkspace(bytes);
//   Launch(context->GetInputTensor(0)->GetAddr(), workspace, context->GetStream());
//   context->FreeWorkspace();
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "ge/ge_allocator.h"

namespace gert {

using rtStream = void*;

struct OpExecuteOptions {
  int32_t precision_mode;
  int32_t deterministic;
  char allow_hf32[3];
  char reserve[53];
};

enum class OpExecuteInputExtendIndex { kAllocate, kStream, kExecuteOption, kExecuteFunc, kFwkData, kNum };
enum class OpExecuteOutputIndex { kBlockMemory, kNum };

namespace detail {

// A context whose input slots go on with the output tensors.
class TensorIoContext : public TensorInputContext {
 public:
  const Tensor* GetOutputTensor(size_t index) const { return GetInputTensor(OutputSlot(index)); }
  const Tensor* GetRequiredOutputTensor(size_t ir_index) const { return GetOutputTensor(IrOutput(ir_index)); }
  const Tensor* GetDynamicOutputTensor(size_t ir_index, size_t instance) const {
    return GetOutputTensor(IrOutput(ir_index, instance));
  }
};

template <auto kOptionsIndex>
class OptionsContext : public TensorIoContext {
 public:
  bool GetDeterministic() const { return Options() != nullptr && Options()->deterministic != 0; }
  const char* GetAllowHf32() const { return Options() == nullptr ? nullptr : Options()->allow_hf32; }
  int32_t GetPrecisionMode() const { return Options() == nullptr ? INT32_MAX : Options()->precision_mode; }

 private:
  const OpExecuteOptions* Options() const { return GetInputPointer<OpExecuteOptions>(ExtraSlot(kOptionsIndex)); }
};

}  // namespace detail

class OpExecuteContext : public detail::OptionsContext<OpExecuteInputExtendIndex::kExecuteOption> {
 public:
  rtStream GetStream() const { return GetInputValue<rtStream>(ExtraSlot(OpExecuteInputExtendIndex::kStream)); }
  void* GetOpExecuteFunc() const { return GetInputValue<void*>(ExtraSlot(OpExecuteInputExtendIndex::kExecuteFunc)); }

  void* MallocWorkspace(size_t size);
  // Frees every workspace. Work that is already on the stream may still use them.
  void FreeWorkspace();
};

}  // namespace gert
