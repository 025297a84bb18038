// Another spelling that operator code uses.
#pragma once

#include "exe_graph/runtime/runtime_tensor.h"  // IWYU pragma: export
