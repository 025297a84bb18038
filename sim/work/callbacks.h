// Host code in stream order: callbacks that a subscribed thread runs, and host functions.
#pragma once

#include <cstdint>

#include "sim/work/stream.h"

namespace ascend_fake::sim {

using HostFunction = void (*)(void*);

void Subscribe(uint64_t thread_id, Stream& stream);
void Unsubscribe(uint64_t thread_id, Stream& stream);
void LaunchCallback(HostFunction function, void* argument, Stream& stream, bool blocks);
void ProcessReports(int32_t timeout_ms);

void LaunchHostFunction(Stream& stream, HostFunction function, void* argument);

// The stream is being destroyed.
void ForgetSubscription(const Stream& stream);

}  // namespace ascend_fake::sim
