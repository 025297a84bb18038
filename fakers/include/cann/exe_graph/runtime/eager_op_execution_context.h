// What a custom operator that allocates its own outputs receives.
//
//   const gert::Tensor* x = context->GetInputTensor(0);
//   gert::Tensor* y = context->MallocOutputTensor(0, x->GetShape(), x->GetFormat(), x->GetDataType());
#pragma once

#include "exe_graph/runtime/kernel_args.h"
#include "exe_graph/runtime/op_execute_context.h"

namespace gert {

class GertAllocator;

// Allocations are rounded up to 512 bytes. Every function gives null on failure.
class EagerOpExecutionContext : public ExtendedKernelContext {
 public:
  enum class AdditionalInputIndex : uint32_t { kDeviceAllocator, kStream, kNum };
  enum class AdditionalOutputIndex : uint32_t { kWorkSpace, kArgsHandler, kNum };

  const Tensor* GetInputTensor(size_t index) const { return GetInputPointer<Tensor>(InputSlot(index)); }
  ASCEND_FAKE_IR_GETTERS(InputTensor)
  const Tensor* GetOutputTensor(size_t index) const {
    return index < GetComputeNodeOutputNum() ? GetOutputPointer<Tensor>(index) : nullptr;
  }
  rtStream GetStream() const;

  // An output that already has a size keeps its memory.
  Tensor* MallocOutputTensor(size_t index, const StorageShape& shape, const StorageFormat& format,
                             ge::DataType data_type);
  Tensor* MakeOutputRefInput(size_t output_index, size_t input_index) const;
  void* MallocWorkSpace(size_t size);
  // Copies the arguments to the device.
  const KernelArgs* MallocReadOnlyDevArgs(void* host_args, size_t size) const;

 private:
  size_t Slot(AdditionalInputIndex index) const { return GetComputeNodeInputNum() + static_cast<size_t>(index); }
  size_t Slot(AdditionalOutputIndex index) const { return GetComputeNodeOutputNum() + static_cast<size_t>(index); }
  GertAllocator* Allocator() const {
    return GetInputValue<GertAllocator*>(Slot(AdditionalInputIndex::kDeviceAllocator));
  }
  Tensor* DescribeOutput(size_t index, const StorageShape& shape, const StorageFormat& format,
                         ge::DataType data_type) const;
};

}  // namespace gert
