// Tiling code includes this for the registration macros. Operator definitions (OpDef, OP_ADD) are not provided.
#pragma once

#include "register/op_impl_registry.h"  // IWYU pragma: export

namespace ops {}  // namespace ops
