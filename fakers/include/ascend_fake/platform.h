// The platform description that tiling code reads, from the same table as the simulated machine.
//
//   fe::PlatFormInfos platform = ascend_fake::PlatformOf(*ascend_fake::FindChip("Ascend910B3"));
//   auto holder = gert::TilingContextFaker().NodeIoNum(2, 1).PlatformInfo(&platform).Build();
#pragma once

#include <string>

#include "ascend_fake/chip_spec.h"
#include "platform/platform_infos_def.h"

namespace ascend_fake {

// `core_type` decides what GetCoreNum counts: "AICore" or "VectorCore".
inline fe::PlatFormInfos PlatformOf(const Chip& chip, const std::string& core_type = "AICore") {
  fe::PlatFormInfos platform;
  platform.Init();
  for (auto& [name, values] : SpecOf(chip)) platform.SetPlatformRes(name, values);
  platform.SetCoreNumByCoreType(core_type);
  return platform;
}

}  // namespace ascend_fake
