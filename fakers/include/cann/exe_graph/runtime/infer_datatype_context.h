// What a data-type inference function receives. A missing input or output reads as DT_UNDEFINED.
//
//   return context->SetOutputDataType(0, context->GetInputDataType(0));
#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  ge::DataType GetInputDataType(size_t index) const { return TypeIn(GetInput(index)); }
  ASCEND_FAKE_IR_GETTERS(InputDataType)

  ge::DataType GetOutputDataType(size_t index) const { return TypeIn(GetOutput(index)); }
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType data_type) {
    if (index >= GetOutputNum()) return ge::GRAPH_FAILED;
    GetOutput(index)->GetValue<ge::DataType>() = data_type;
    return ge::GRAPH_SUCCESS;
  }

 private:
  static ge::DataType TypeIn(const Chain* slot) {
    return slot == nullptr ? ge::DT_UNDEFINED : slot->GetValue<ge::DataType>();
  }
};

}  // namespace gert
