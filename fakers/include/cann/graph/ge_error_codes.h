// Another spelling that operator code uses.
#pragma once

#include "graph/error_codes.h"  // IWYU pragma: export
