// What an exception callback learns of a failed launch.
#pragma once

#include "sim/kernels/binary.h"
#include "sim/kernels/launch.h"

namespace ascend_fake::sim {

// Of the binary that the kernel came from; `function` is null if there is none.
struct BinaryCallback {
  rtOpExceptionCallback function = nullptr;
  void* user_data = nullptr;
};

BinaryCallback DescribeFailedLaunch(const Launch& launch, rtExceptionExpandInfo_t& info);

// Refuses an exception that names no function.
Function& FunctionOfException(const rtExceptionExpandInfo_t& info);

}  // namespace ascend_fake::sim
