// Another spelling that operator code uses.
#pragma once

#include "exe_graph/runtime/shape.h"  // IWYU pragma: export
