// What an exception callback learns of a failed launch.
#pragma once

#include "absl/functional/function_ref.h"
#include "sim/kernels/binary.h"
#include "sim/kernels/launch.h"

namespace ascend_fake::sim {

// Fills in the kernel's part of `info` and calls `tell`, which queues callbacks with AfterCall. The callback of the
// kernel's binary follows them, and what `info` points to lasts until they have all run.
void ReportFailedLaunch(const Stream& stream, const Launch& launch, rtExceptionInfo_t& info,
                        absl::FunctionRef<void()> tell);

// Refuses an exception that names no function.
Function& FunctionOfException(const rtExceptionExpandInfo_t& info);

}  // namespace ascend_fake::sim
