// Loading a binary from a file or from memory, with load options and the JSON file beside it.
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/kernels/binary.h"

namespace ascend_fake::sim {

// `config` may be null.
Binary& LoadBinaryFile(std::string_view path, const rtLoadBinaryConfig_t* config);
Binary& LoadBinaryData(const void* data, uint64_t size, const rtLoadBinaryConfig_t* config);

}  // namespace ascend_fake::sim
