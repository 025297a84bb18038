// Registers an operator's functions under its type.
//
//   IMPL_OP_INFERSHAPE(Add).InferShape(InferAddShape);
//   IMPL_OP_OPTILING(Add).Tiling(TileAdd).TilingParse<AddCompileInfo>(PrepareAdd);
//
// Registrations of one type merge. Link them with alwayslink or --whole-archive, since nothing refers to them.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/op_execute_context.h"
#include "exe_graph/runtime/op_execute_launch_context.h"
#include "exe_graph/runtime/op_execute_prepare_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "graph/ascend_string.h"

using UINT32 = unsigned int;
using KernelStatus = UINT32;

namespace ge {
class AnyValue;
}  // namespace ge

namespace gert {

enum TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

namespace detail {

struct OpFunctionTypes {
  using InferShapeKernelFunc = UINT32 (*)(InferShapeContext*);
  using InferShapeRangeKernelFunc = UINT32 (*)(InferShapeRangeContext*);
  using InferDataTypeKernelFunc = UINT32 (*)(InferDataTypeContext*);
  using TilingKernelFunc = UINT32 (*)(TilingContext*);
  using TilingParseFunc = UINT32 (*)(TilingParseContext*);
  using KernelFunc = UINT32 (*)(KernelContext*);
  using GenSimplifiedKeyKernelFunc = UINT32 (*)(TilingContext*, ge::char_t*);
  using OpExecFunc = UINT32 (*)(OpExecuteContext*);
  using OpExecPrepareFunc = UINT32 (*)(OpExecutePrepareContext*);
  using OpExecLaunchFunc = UINT32 (*)(OpExecuteLaunchContext*);
  using CompileInfoCreatorFunc = void* (*)();
  using CompileInfoDeleterFunc = void (*)(void*);
  using PrivateAttrList = std::vector<std::pair<ge::AscendString, ge::AnyValue>>;
  using PrivateAttrSet = std::unordered_set<ge::AscendString>;
};

}  // namespace detail

class OpImplRegisterV2Impl;

class OpImplRegisterV2 : public detail::OpFunctionTypes {
 public:
  explicit OpImplRegisterV2(const ge::char_t* op_type);
  // Copying or moving is what registers, so that it happens after the whole chain of setters.
  OpImplRegisterV2(const OpImplRegisterV2& chain);
  OpImplRegisterV2(OpImplRegisterV2&& chain) noexcept;
  OpImplRegisterV2& operator=(const OpImplRegisterV2&) = delete;
  ~OpImplRegisterV2();

  OpImplRegisterV2& InferShape(InferShapeKernelFunc function);
  OpImplRegisterV2& InferShapeRange(InferShapeRangeKernelFunc function);
  OpImplRegisterV2& InferDataType(InferDataTypeKernelFunc function);
  OpImplRegisterV2& InferOutDataTypeSameWithFirstInput();
  OpImplRegisterV2& Tiling(TilingKernelFunc function, size_t max_tiling_data_size = 2048);
  OpImplRegisterV2& GenSimplifiedKey(GenSimplifiedKeyKernelFunc function);
  OpImplRegisterV2& OpExecuteFunc(OpExecFunc function);
  OpImplRegisterV2& Op2StageExecuteFuncs(OpExecPrepareFunc prepare, OpExecLaunchFunc launch);

  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(KernelFunc function) {
    return TilingParse(
        function, []() -> void* { return new CompileInfo(); },
        [](void* info) { delete static_cast<CompileInfo*>(info); });
  }
  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(TilingParseFunc function) {
    return TilingParse<CompileInfo>(reinterpret_cast<KernelFunc>(function));
  }

  // These take IR indices below 64.
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs);
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs);
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                               std::initializer_list<TilingPlacement> placements);
  OpImplRegisterV2& HostInputs(std::initializer_list<int32_t> inputs);
  OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t> outputs);
  OpImplRegisterV2& NullableOutputs(std::initializer_list<int32_t> outputs);

  // Private attributes follow the IR attributes in a context. The second argument is the default value.
  OpImplRegisterV2& PrivateAttr(const ge::char_t* name);
  OpImplRegisterV2& PrivateAttr(const ge::char_t* name, bool value);
  OpImplRegisterV2& PrivateAttr(const ge::char_t* name, int64_t value);
  OpImplRegisterV2& PrivateAttr(const ge::char_t* name, float value);
  OpImplRegisterV2& PrivateAttr(const ge::char_t* name, const ge::char_t* value);
  OpImplRegisterV2& PrivateAttr(const ge::char_t* name, const std::vector<int64_t>& value);
  OpImplRegisterV2& PrivateAttr(const ge::char_t* name, const std::vector<float>& value);

 private:
  OpImplRegisterV2& TilingParse(KernelFunc function, CompileInfoCreatorFunc create, CompileInfoDeleterFunc destroy);
  OpImplRegisterV2& PrivateAttr(const ge::char_t* name, ge::AnyValue value);

  std::unique_ptr<OpImplRegisterV2Impl> impl_;
};

}  // namespace gert

#define ASCEND_FAKE_REGISTER_OP(variable, name) \
  [[maybe_unused]] ::gert::OpImplRegisterV2 variable = ::gert::OpImplRegisterV2(name)
#define ASCEND_FAKE_REGISTER_NUMBERED_OP(number, name) \
  [[maybe_unused]] static ::gert::OpImplRegisterV2 ASCEND_FAKE_OP_VARIABLE(number) = ::gert::OpImplRegisterV2(name)
#define ASCEND_FAKE_OP_VARIABLE(number) op_impl_register_##number

#define IMPL_OP(op_type) ASCEND_FAKE_REGISTER_NUMBERED_OP(__COUNTER__, #op_type)
#define IMPL_OP_DEFAULT() IMPL_OP(DefaultImpl)
#define IMPL_OP_INFERSHAPE(op_type) ASCEND_FAKE_REGISTER_OP(op_impl_register_infershape_##op_type, #op_type)
#define IMPL_OP_OPTILING(op_type) ASCEND_FAKE_REGISTER_OP(op_impl_register_optiling_##op_type, #op_type)
