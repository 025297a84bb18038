// The `host-access` finding: device addresses are inaccessible, and a fault handler notes who touches them.
#pragma once

#include <atomic>

namespace ascend_fake::sim {

// The handler cannot take the lock, so it leaves a note for the next thread that does.
extern std::atomic<bool> host_accesses_pending;
void ReportHostAccesses();

// Installs the handler, the first time.
void CatchHostAccesses();

}  // namespace ascend_fake::sim
