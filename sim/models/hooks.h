// Where the rest of the machine defers to models and captures.
#pragma once

#include <cstdint>

#include "sim/work/event.h"

namespace ascend_fake::sim {

// Asked once the event's own flags allow the call, if the stream has a role, the event has a `capture` or the call is
// `external`. They refuse, or do the whole job and return true, or return false to have the task submitted as usual.
bool ModelTakesRecord(Event& event, Stream& stream, bool external);
bool ModelTakesWait(Event& event, Stream& stream, uint32_t timeout_s, bool external);
bool ModelTakesReset(Event& event, Stream& stream);

// Whether the event's `capture` is still open.
bool InOpenCapture(const Event& event);

// Whether the context's open captures bar the calling thread from blocking copies and sets.
bool CaptureBarsBlocking(const Context& context);

// Rises while models loop. A loop may never end, so whoever must not block stops running work when this has risen
// enough.
inline uint64_t tasks_in_loops = 0;
inline constexpr uint64_t kLoopAllowance = uint64_t{1} << 21;

// Keeps the attributes of the launch just submitted to the stream, if a model took it.
void KeepLaunchAttributes(const Stream& stream, const rtKernelLaunchCfg_t& config);

}  // namespace ascend_fake::sim
