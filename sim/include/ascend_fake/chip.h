// The chips that can be simulated.
//
//   const ascend_fake::Chip* chip = ascend_fake::FindChip("Ascend910B3");
//   uint32_t blocks = chip->vector_cores;
#pragma once

#include <cstdint>
#include <string_view>

namespace ascend_fake {

struct Chip {
  const char* name;
  const char* family;  // CANN's "short SoC version".
  uint32_t npu_arch;
  uint32_t ai_cores;
  uint32_t cube_cores;  // 0 where the AI cores are not split into cube and vector cores.
  uint32_t vector_cores;
  uint32_t ai_cpus;
  uint64_t memory_bytes;
  uint64_t l2_bytes;
  uint64_t ub_bytes;
  uint64_t l1_bytes;
  uint64_t l0a_bytes;
  uint64_t l0b_bytes;
  uint64_t l0c_bytes;
  uint32_t max_streams;
  uint32_t reported_streams;  // What rtGetMaxStreamAndTask says, which is not the documented limit.
  uint32_t max_events;
  uint32_t max_notifies;
  uint32_t max_tasks_per_stream;

  constexpr bool Is(std::string_view short_soc_version) const { return short_soc_version == family; }
};

// CANN's platform file gives no memory size for Ascend910A; 32 GiB is our assumption.
inline constexpr Chip kChips[] = {
    {"Ascend910B1", "Ascend910B", 2201, 24, 24, 48, 6, 68719476736, 201326592, 196608, 524288, 65536, 65536, 131072,
     1984, 2038, 65536, 8192, 2013},
    {"Ascend910B2", "Ascend910B", 2201, 24, 24, 48, 6, 68719476736, 201326592, 196608, 524288, 65536, 65536, 131072,
     1984, 2038, 65536, 8192, 2013},
    {"Ascend910B3", "Ascend910B", 2201, 20, 20, 40, 6, 68719476736, 201326592, 196608, 524288, 65536, 65536, 131072,
     1984, 2038, 65536, 8192, 2013},
    {"Ascend910B4", "Ascend910B", 2201, 20, 20, 40, 6, 34359738368, 100663296, 196608, 524288, 65536, 65536, 131072,
     1984, 2038, 65536, 8192, 2013},
    {"Ascend910_9391", "Ascend910_93", 2201, 24, 24, 48, 6, 68719476736, 201326592, 196608, 524288, 65536, 65536,
     131072, 1984, 2038, 65536, 8192, 2013},
    {"Ascend910_9382", "Ascend910_93", 2201, 24, 24, 48, 6, 68719476736, 201326592, 196608, 524288, 65536, 65536,
     131072, 1984, 2038, 65536, 8192, 2013},
    {"Ascend310P3", "Ascend310P", 2002, 8, 0, 7, 7, 24000000000, 16777216, 262144, 1048576, 65536, 65536, 262144, 1024,
     992, 1023, 1024, 2042},
    {"Ascend310B1", "Ascend310B", 3002, 1, 1, 1, 4, 34359738368, 4194304, 253952, 1048576, 65536, 65536, 131072, 512,
     480, 65536, 2048, 2010},
    {"Ascend910A", "Ascend910", 1001, 32, 0, 0, 4, 34359738368, 33554432, 262144, 1048576, 65536, 65536, 262144, 2048,
     2016, 65535, 1024, 2042},
    {"Ascend950PR_9599", "Ascend950", 3510, 36, 36, 72, 6, 137438953472, 134217728, 253952, 524288, 65536, 65536,
     262144, 1984, 2016, 65536, 65535, 2014},
    {"Ascend950DT_9591", "Ascend950", 3510, 36, 36, 72, 6, 154618822656, 134217728, 253952, 524288, 65536, 65536,
     262144, 1984, 2016, 65536, 65535, 2014},
};

// Null for an unknown name.
constexpr const Chip* FindChip(std::string_view name) {
  for (const Chip& chip : kChips) {
    if (name == chip.name) return &chip;
  }
  return nullptr;
}

}  // namespace ascend_fake
