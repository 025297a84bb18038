// Another spelling that operator code uses.
#pragma once

#include "exe_graph/runtime/gert_mem_allocator.h"  // IWYU pragma: export
