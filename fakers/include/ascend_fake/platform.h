// The platform description that tiling code reads, from the same table as the simulated machine.
//
//   fe::PlatFormInfos platform = ascend_fake::PlatformOf(*ascend_fake::FindChip("Ascend910B3"));
//   auto holder = gert::TilingContextFaker().NodeIoNum(2, 1).PlatformInfo(&platform).Build();
#pragma once

#include <map>
#include <string>

#include "ascend_fake/chip.h"
#include "platform/platform_infos_def.h"

namespace ascend_fake {

// `core_type` decides what GetCoreNum counts: "AICore" or "VectorCore".
inline fe::PlatFormInfos PlatformOf(const Chip& chip, const std::string& core_type = "AICore") {
  using std::to_string;
  const char* core_types = "CubeCore,VectorCore";
  if (chip.Is("Ascend310B")) core_types = "AICore,VectorCore,CubeCore";
  if (chip.cube_cores == 0) core_types = chip.vector_cores == 0 ? "AICore" : "AICore,VectorCore";

  std::map<std::string, std::map<std::string, std::string>> sections;
  sections["version"] = {
      {"SoC_version", chip.name}, {"Short_SoC_version", chip.family}, {"NpuArch", to_string(chip.npu_arch)}};
  sections["SoCInfo"] = {
      {"core_type_list", core_types},
      {"ai_core_cnt", to_string(chip.ai_cores)},
      {"cube_core_cnt", to_string(chip.cube_cores)},
      {"vector_core_cnt", to_string(chip.vector_cores)},
      {"ai_cpu_cnt", to_string(chip.ai_cpus)},
      {"memory_size", to_string(chip.memory_bytes)},
      {"l2_size", to_string(chip.l2_bytes)},
  };
  sections["AICoreSpec"] = {
      {"ub_size", to_string(chip.ub_bytes)},
      {"l1_size", to_string(chip.l1_bytes)},
      {"l0_a_size", to_string(chip.l0a_bytes)},
      {"l0_b_size", to_string(chip.l0b_bytes)},
      {"l0_c_size", to_string(chip.l0c_bytes)},
      {"ubblock_size", "32"},
      {"vec_calc_size", "128"},
  };

  fe::PlatFormInfos platform;
  platform.Init();
  for (auto& [name, values] : sections) platform.SetPlatformRes(name, values);
  platform.SetCoreNumByCoreType(core_type);
  return platform;
}

}  // namespace ascend_fake
