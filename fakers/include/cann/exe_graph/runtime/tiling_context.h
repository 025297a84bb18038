// What a tiling function receives and fills in.
//
//   context->GetTilingData<AddTiling>()->length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
//   return context->SetBlockDim(8);
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/tiling_data.h"

namespace gert {

struct Dim3 {
  // NOLINTNEXTLINE(google-explicit-constructor): callers pass a plain count
  Dim3(uint32_t size_x, uint32_t size_y = 1, uint32_t size_z = 1) : x(size_x), y(size_y), z(size_z) {}

  uint32_t x;
  uint32_t y;
  uint32_t z;
};

class TilingContext : public detail::TensorInputContext {
 public:
  enum TilingOutputIndex : uint32_t {
    kOutputTilingKey,
    kOutputSimdNumBlocks,
    kOutputAtomicCleanFlag,
    kOutputTilingData,
    kOutputWorkspace,
    kOutputTilingCond,
    kOutputScheduleMode,
    kOutputDynUBufSize,
    kOutputAicpuNumBlocks,
    kOutputSimtBlockDim,
    kOutputSimtGridDim,
    kOutputNum,
    kOutputBlockDim = kOutputSimdNumBlocks,
    kOutputLocalMemorySize = kOutputDynUBufSize,
    kOutputAicpuBlockDim = kOutputAicpuNumBlocks,
  };
  enum FallibleTilingOutputIndex : uint32_t { kTilingStatus = kOutputNum, kFallibleOutputNum };

  const StorageShape* GetInputShape(size_t index) const { return GetInputPointer<StorageShape>(InputSlot(index)); }
  ASCEND_FAKE_IR_GETTERS(InputShape)
  const StorageShape* GetOutputShape(size_t index) const { return GetInputPointer<StorageShape>(OutputSlot(index)); }

  const void* GetCompileInfo() const { return GetInputValue<void*>(ExtraSlot(Extra::kCompileInfo)); }
  template <typename T>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(GetCompileInfo());
  }
  fe::PlatFormInfos* GetPlatformInfo() const { return GetInputValue<fe::PlatFormInfos*>(ExtraSlot(Extra::kPlatform)); }
  int32_t GetDeterministic() const { return ValueOr(GetInput(ExtraSlot(Extra::kDeterministic)), INT32_MAX); }
  int32_t GetDeterministicLevel() const { return ValueOr(GetInput(ExtraSlot(Extra::kDeterministicLevel)), INT32_MAX); }

  // Views. An input or output that is not a TensorV2 has no stride and an offset of -1.
  bool InputIsView(size_t index) const { return View(InputSlot(index)) != nullptr; }
  bool RequiredInputIsView(size_t ir_index) const { return InputIsView(IrInput(ir_index)); }
  bool OptionalInputIsView(size_t ir_index) const { return InputIsView(IrInput(ir_index)); }
  bool DynamicInputIsView(size_t ir_index, size_t instance) const { return InputIsView(IrInput(ir_index, instance)); }
  bool OutputIsView(size_t index) const { return View(OutputSlot(index)) != nullptr; }
  const Stride* GetInputStride(size_t index) const { return StrideOf(View(InputSlot(index))); }
  ASCEND_FAKE_IR_GETTERS(InputStride)
  const Stride* GetOutputStride(size_t index) const { return StrideOf(View(OutputSlot(index))); }
  int64_t GetInputOffset(size_t index) const { return OffsetOf(View(InputSlot(index))); }
  ASCEND_FAKE_IR_GETTERS(InputOffset)
  int64_t GetOutputOffset(size_t index) const { return OffsetOf(View(OutputSlot(index))); }

  // Results. Without the slot, a setter fails and a getter gives the value named here.
  ge::graphStatus SetTilingKey(uint64_t key) { return Store(kOutputTilingKey, key); }
  uint64_t GetTilingKey() const { return ValueOr(GetOutput(kOutputTilingKey), UINT64_MAX); }
  ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return Store(kOutputSimdNumBlocks, blocks); }
  uint32_t GetSimdNumBlocks() const { return ValueOr(GetOutput(kOutputSimdNumBlocks), UINT32_MAX); }
  ge::graphStatus SetNeedAtomic(bool atomic) { return Store(kOutputAtomicCleanFlag, atomic); }
  bool NeedAtomic() const { return ValueOr(GetOutput(kOutputAtomicCleanFlag), false); }
  ge::graphStatus SetTilingCond(int32_t condition) { return Store(kOutputTilingCond, condition); }
  int32_t GetTilingCond() const { return ValueOr(GetOutput(kOutputTilingCond), -1); }
  ge::graphStatus SetScheduleMode(uint32_t mode) { return Store(kOutputScheduleMode, mode); }
  uint32_t GetScheduleMode() const { return ValueOr(GetOutput(kOutputScheduleMode), 0U); }
  ge::graphStatus SetDynUBufSize(uint32_t bytes) { return Store(kOutputDynUBufSize, bytes); }
  uint32_t GetDynUBufSize() const { return ValueOr(GetOutput(kOutputDynUBufSize), UINT32_MAX); }
  ge::graphStatus SetAicpuNumBlocks(uint32_t blocks) { return Store(kOutputAicpuNumBlocks, blocks); }
  uint32_t GetAicpuNumBlocks() const { return ValueOr(GetOutput(kOutputAicpuNumBlocks), UINT32_MAX); }
  ge::graphStatus SetSimtBlockDim(const Dim3& dim) { return Store(kOutputSimtBlockDim, dim); }
  const Dim3* GetSimtBlockDim() const { return GetOutputPointer<Dim3>(kOutputSimtBlockDim); }
  ge::graphStatus SetSimtGridDim(const Dim3& dim) { return Store(kOutputSimtGridDim, dim); }
  const Dim3* GetSimtGridDim() const { return GetOutputPointer<Dim3>(kOutputSimtGridDim); }

  // Older names for three of the results.
  ge::graphStatus SetBlockDim(uint32_t blocks) { return SetSimdNumBlocks(blocks); }
  uint32_t GetBlockDim() const { return GetSimdNumBlocks(); }
  ge::graphStatus SetLocalMemorySize(uint32_t bytes) { return SetDynUBufSize(bytes); }
  uint32_t GetLocalMemorySize() const { return GetDynUBufSize(); }
  ge::graphStatus SetAicpuBlockDim(uint32_t blocks) { return SetAicpuNumBlocks(blocks); }
  uint32_t GetAicpuBlockDim() const { return GetAicpuNumBlocks(); }

  TilingData* GetRawTilingData() { return ValueOr<TilingData*>(GetOutput(kOutputTilingData), nullptr); }

  // Makes the tiling data one T. Null if that does not fit.
  template <typename T>
  T* GetTilingData() {
    TilingData* raw = GetRawTilingData();
    if (raw == nullptr || sizeof(T) > raw->GetCapacity()) return nullptr;
    raw->SetDataSize(sizeof(T));
    return static_cast<T*>(raw->GetData());
  }

  // Asks for `count` workspaces and gives their sizes to fill in. Null if there cannot be that many.
  size_t* GetWorkspaceSizes(size_t count) {
    auto* sizes = GetOutputPointer<TypedContinuousVector<size_t>>(kOutputWorkspace);
    return sizes != nullptr && sizes->SetSize(count) == ge::GRAPH_SUCCESS ? sizes->MutableData() : nullptr;
  }
  size_t GetWorkspaceNum() const {
    const auto* sizes = GetOutputPointer<ContinuousVector>(kOutputWorkspace);
    return sizes == nullptr ? 0 : sizes->GetSize();
  }

 private:
  enum class Extra { kCompileInfo, kPlatform, kFrameworkData, kDeterministic, kDeterministicLevel };

  template <typename T>
  static T ValueOr(const Chain* slot, T fallback) {
    return slot == nullptr ? fallback : slot->GetValue<T>();
  }
  template <typename T>
  ge::graphStatus Store(TilingOutputIndex index, const T& value) {
    T* place = GetOutputPointer<T>(index);
    if (place == nullptr) return ge::GRAPH_FAILED;
    *place = value;
    return ge::GRAPH_SUCCESS;
  }
  const TensorV2* View(size_t slot) const {
    const Tensor* tensor = GetInputTensor(slot);
    return tensor != nullptr && tensor->GetVersion() != kTensorV1 ? GetInputPointer<TensorV2>(slot) : nullptr;
  }
  static const Stride* StrideOf(const TensorV2* view) { return view == nullptr ? nullptr : &view->GetStride(); }
  static int64_t OffsetOf(const TensorV2* view) { return view == nullptr ? -1 : view->GetOffset(); }
};

}  // namespace gert
