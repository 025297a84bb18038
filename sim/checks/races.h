// Explains races.
#pragma once

#include "sim/memory/buffer.h"

namespace ascend_fake::sim {

// Raises `stream-race`, or `host-buffer-race` if the host overwrote a pinned source. The accesses may come in either
// order: the message goes by the order of their calls.
void ReportRace(const Buffer& buffer, const Access& one, const Access& other);

// The CPU changed a pinned source before the copy had read it.
void ReportChangedSource(const Buffer& buffer, const Access& read);

// The two sentences of a finding in which the host should have waited for `task` before `call`.
void ExplainMissingSynchronise(const Actor& task, const Origin& call, Finding& finding);

}  // namespace ascend_fake::sim
