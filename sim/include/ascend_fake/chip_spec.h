// A chip as CANN's platform files describe it: text by section and key. rtGetSocSpec and the fakers both read this.
//
//   std::string ub_bytes = ascend_fake::SpecOf(chip)["AICoreSpec"]["ub_size"];
#pragma once

#include <map>
#include <string>

#include "ascend_fake/chip.h"

namespace ascend_fake {

// Static, since the library and its user may each have another std::string.
static inline std::map<std::string, std::map<std::string, std::string>> SpecOf(const Chip& chip) {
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
  return sections;
}

}  // namespace ascend_fake
