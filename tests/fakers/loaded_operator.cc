// An operator library for AddSoToRegistry to load.
#include "register/op_impl_registry.h"

IMPL_OP_INFERSHAPE(Loaded).InferShape([](gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = {context->GetInputShape(0)->GetShapeSize()};
  return ge::GRAPH_SUCCESS;
});
