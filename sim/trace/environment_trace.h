// The trace that ASCEND_FAKE_TRACE asks for. Both functions run outside the machine's lock.
#pragma once

namespace ascend_fake::sim {

// Starts recording if the variable names a file, and stops the process if that cannot be written.
void StartTraceFromEnvironment();

void FinishTrace();

}  // namespace ascend_fake::sim
