// Everything that is registered for one operator type.
//
//   ge::graphStatus status = registry->GetOpImpl("Add")->tiling(context);
#pragma once

#include <cstdint>

#include "graph/any_value.h"
#include "register/op_impl_registry.h"

namespace gert {

class InferSymbolShapeContext;

struct OpImplKernelRegistry : detail::OpFunctionTypes {
  using InferSymbolShapeKernelFunc = UINT32 (*)(InferSymbolShapeContext*);

  struct OpImplFunctions {
    bool HasDataDependency() const { return inputs_dependency != 0; }
    bool IsInputDataDependency(size_t index) const { return Has(inputs_dependency, index); }
    bool HasHostInput() const { return host_inputs != 0; }
    bool IsHostInput(size_t index) const { return Has(host_inputs, index); }
    bool HasTilingInputDataDependency() const { return tiling_dependency != 0; }
    bool IsTilingInputDataDependency(size_t index) const { return Has(tiling_dependency, index); }
    bool IsSupportTilingDependencyPlacement(uint32_t placement) const {
      return Has(tiling_dependency_placements, placement);
    }
    bool IsOutputShapeDependOnCompute() const { return output_shape_depend_compute != 0; }
    bool IsOutputShapeDependOnCompute(size_t index) const { return Has(output_shape_depend_compute, index); }

    InferShapeKernelFunc infer_shape = nullptr;
    InferShapeRangeKernelFunc infer_shape_range = nullptr;
    InferDataTypeKernelFunc infer_datatype = nullptr;
    TilingKernelFunc tiling = nullptr;
    KernelFunc tiling_parse = nullptr;
    CompileInfoCreatorFunc compile_info_creator = nullptr;
    CompileInfoDeleterFunc compile_info_deleter = nullptr;
    size_t max_tiling_data_size = 0;
    uint64_t inputs_dependency = 0;
    PrivateAttrList private_attrs;
    PrivateAttrSet unique_private_attrs;
    uint64_t host_inputs = 0;
    OpExecFunc op_execute_func = nullptr;
    uint64_t tiling_dependency = 0;
    GenSimplifiedKeyKernelFunc gen_simplifiedkey = nullptr;
    uint8_t tiling_dependency_placements = 0;
    uint64_t output_shape_depend_compute = 0;

   protected:
    static bool Has(uint64_t bits, size_t index) { return index < 64 && (bits >> index & 1) != 0; }
  };

  struct OpImplFunctionsV2 : OpImplFunctions {
    bool IsNullableOutput(size_t index) const { return Has(nullable_outputs, index); }

    InferSymbolShapeKernelFunc infer_symbol_shape = nullptr;
    void* infer_format_func = nullptr;
    uint32_t st_size = sizeof(OpImplFunctionsV2);
    uint32_t version = 2;
    void* graph_compiler_functions[6] = {};
    OpExecPrepareFunc op_execute_prepare_func = nullptr;
    OpExecLaunchFunc op_execute_launch_func = nullptr;
    void* exception_func = nullptr;
    uint64_t nullable_outputs = 0;
    uint64_t reserved[500] = {};
  };
};

}  // namespace gert
