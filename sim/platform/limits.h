// The sizes of kernels' stacks and print buffers, which only a real kernel would notice.
#pragma once

#include <array>
#include <cstdint>

#include "sim/core/refusal.h"

namespace ascend_fake::sim {

// `type` is an rtLimitType_t.
inline uint32_t& DeviceLimit(uint32_t type) {
  struct Limits {
    std::array<uint32_t, RT_LIMIT_TYPE_RESERVED> values = {0, 0, 0, 32 << 10, 32 << 10, 0};
  };
  if (type >= RT_LIMIT_TYPE_RESERVED) RefuseParam("There is no limit of type %d.", type);
  const bool of_simt = type == RT_LIMIT_TYPE_SIMT_STACK_SIZE || type == RT_LIMIT_TYPE_SIMT_DVG_WARP_STACK_SIZE ||
                       type == RT_LIMIT_TYPE_SIMT_PRINTF_FIFO_SIZE;
  if (of_simt && !ThisChip().Is("Ascend950")) RefuseOnThisChip();
  return PerMachine<Limits>().values[type];
}

}  // namespace ascend_fake::sim
