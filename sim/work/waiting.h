// How the host waits, and how it asks without waiting.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "sim/work/stream.h"

namespace ascend_fake::sim {

inline constexpr int32_t kForever = -1;

// Refuses a host timeout of 0 or below -1.
void CheckTimeout(int32_t timeout_ms);

enum class Patience : uint8_t {
  kExpectsProgress,
  kServes,  // It waits for requests that may never come, so only being the last thread is a deadlock.
};

// Blocks until `done`, running queued work and letting go of the lock as needed; hold a Ref to what `done` uses.
// Returns false on a timeout. If nothing can end the wait, raises `deadlock` and refuses. `what` completes "waits for
// ...".
bool Await(absl::FunctionRef<bool()> done, absl::FunctionRef<std::string()> what, int32_t timeout_ms = kForever,
           Patience patience = Patience::kExpectsProgress);

// A query: whether `moment` has passed. The first one finds pending work not ready; the next runs it.
bool Poll(Moment moment);

// Waits for the stream's work so far and orders the host after it. Leaves a task's error with the stream.
void Drain(Stream& stream, int32_t timeout_ms = kForever);

// Waits until the stream's full queue can take another task.
void AwaitRoom(Stream& stream);

// The C API's calls.
void SynchronizeStream(Stream& stream, int32_t timeout_ms);
void SynchronizeContext(Context& context, int32_t timeout_ms);
bool QueryStream(Stream& stream);

}  // namespace ascend_fake::sim
