// Another spelling that operator code uses.
#pragma once

#include "base/context_builder/op_context_builder_base.h"  // IWYU pragma: export
