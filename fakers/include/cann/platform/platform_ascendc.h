// Another spelling that operator code uses.
#pragma once

#include "tiling/platform/platform_ascendc.h"  // IWYU pragma: export
