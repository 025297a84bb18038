// Another spelling that operator code uses.
#pragma once

#include "tiling/template_argument.h"  // IWYU pragma: export
