// What every kind of launch comes down to.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "sim/memory/buffer.h"
#include "sim/work/stream.h"

namespace ascend_fake::sim {

using journal::Engine;
using journal::Launch;
using journal::Patch;

inline constexpr uint64_t kMaxArgumentBytes = uint64_t{64} << 20;

struct LaunchRequest {
  const void* handle = nullptr;  // As the caller passed it.
  const char* kernel = "";       // From Intern, or "".
  uint64_t tiling_key = 0;
  uint32_t blocks = 1;
  void* args = nullptr;  // Host arguments are patched in place, as the real runtime does, and then copied.
  uint64_t args_size = 0;
  bool device_args = false;
  Patch tiling = {Launch::kNone, Launch::kNone};
  absl::Span<const Patch> patches;
  Engine engine = Engine::kAiCore;
  uint8_t control_type = 0xFF;
  uint64_t timeout_us = 0;  // 0 for the process's setting, kNever for none.
};

// The caller has made its own function's checks; this makes those of the stream.
void SubmitLaunch(Stream& stream, const LaunchRequest& request);

// Runs a launch that has no definition, and reads any launch's device arguments.
bool LoadArguments(Stream& stream, Launch& launch);

// The buffers that a recorded launch's host arguments point to. The model keeps them, and passes them to CheckReplay
// with each copy that it replays.
struct ArgumentBuffer {
  const void* address;
  uint64_t made_by_call;
  int16_t argument;
};
std::vector<ArgumentBuffer> ArgumentBuffers(const Launch& recorded);
void CheckReplay(const Launch& replayed, const std::vector<ArgumentBuffer>& buffers);

}  // namespace ascend_fake::sim
