// The platform and tiling-data parts of AscendC's host API. Its matmul, sort and math tilings are not provided.
#pragma once

#include "platform/platform_infos_def.h"       // IWYU pragma: export
#include "register/tilingdata_base.h"          // IWYU pragma: export
#include "tiling/platform/platform_ascendc.h"  // IWYU pragma: export

namespace AscendC {}  // namespace AscendC
