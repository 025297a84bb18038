// The start and end of a machine, and of the process.
#pragma once

#include "ascend_fake/machine.h"

namespace ascend_fake::sim {

// Before the first call of any thread, outside the lock. Only the first time does anything.
void StartProcess();

// There must be no machine, or an ended one.
void BeginMachine(const MachineOptions& options);

// Stops the process, with a message, unless the options make sense.
const Chip& CheckOptions(const MachineOptions& options);

}  // namespace ascend_fake::sim
