// Lets the CPU touch buffers that were allocated while it could not, as when a GertRuntimeStub starts in mid-test.
#pragma once

namespace ascend_fake::sim {

void ExposeGuardedBuffers();

// Undoes that. Buffers that were allocated unguarded stay so.
void GuardExposedBuffers();

}  // namespace ascend_fake::sim
