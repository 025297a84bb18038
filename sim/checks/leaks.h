// The `leak` finding.
#pragma once

namespace ascend_fake::sim {

// Outside a test, a leak is only a warning.
void RaiseLeaksAtExit();

// What a child inherits is its parent's to release.
void ForgetLeaksAfterFork();

}  // namespace ascend_fake::sim
