// The `host-access` finding: device addresses are inaccessible, and a fault handler notes who touches them.
#pragma once

namespace ascend_fake::sim {

// Raises a finding for each access that the handler has noted.
void ReportHostAccesses();

// Installs the handler, the first time.
void CatchHostAccesses();

}  // namespace ascend_fake::sim
