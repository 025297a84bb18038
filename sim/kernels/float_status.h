// Tasks that read and clear a context's overflow status. It is the memory at OverflowAddress(), and only a host kernel
// that writes there sets it.
#pragma once

#include <cstdint>

#include "sim/work/stream.h"

namespace ascend_fake::sim {

// With `indirect`, `output` is device memory that holds the real output's address by the time the task runs.
void ReadFloatStatus(Stream& stream, void* output, uint64_t size, bool indirect);
void ClearFloatStatus(Stream& stream);

}  // namespace ascend_fake::sim
