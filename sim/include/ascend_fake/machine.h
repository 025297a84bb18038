// The simulated machine, from a test's side. Everything here may be called from any thread.
//
//   ascend_fake::MachineOptions options = ascend_fake::DefaultOptions();
//   options.soc = "Ascend310P3";
//   ascend_fake::StartMachine(options);
//   ...
//   ascend_fake::Name(weights, "weights");
//   ascend_fake::WriteDevice(weights, std::vector<float>{1, 2, 3});
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ascend_fake/chip.h"
#include "ascend_fake/edge.h"
#include "ascend_fake/finding.h"

namespace ascend_fake {

// The defaults are faithful mode. Each member stands alone, so a suite can leave permissive mode one step at a time.
struct MachineOptions {
  static constexpr MachineOptions Faithful() { return {}; }

  // For tests written against a stub that returns 0.
  static constexpr MachineOptions Permissive() {
    MachineOptions options;
    options.devices = 1;
    options.implicit_device = true;
    options.adopt_handles = true;
    options.lenient_calls = true;
    options.host_accessible_memory = true;
    options.run_at_once = true;
    options.findings = {FindingId::kInvalidFree, FindingId::kOutOfBounds};
    return options;
  }

  std::string_view soc = "Ascend910B3";
  int devices = 8;  // 1 to 64.

  // Per device; 0 means the chip's own.
  uint64_t memory_bytes = 0;
  uint32_t max_streams = 0;
  uint32_t max_events = 0;
  uint32_t max_notifies = 0;

  bool implicit_device = false;         // A thread with no context uses device 0.
  bool adopt_handles = false;           // An invented handle becomes an object on first use.
  bool lenient_calls = false;           // Foreign pointers, wrong directions and calls out of order are accepted.
  bool host_accessible_memory = false;  // The CPU may touch device memory, which starts as zeros.
  bool run_at_once = false;             // Queued work runs as soon as it can.
  FindingSet findings = FindingSet::All();

  // How long a wait lasts, with other threads or processes alive and nothing moving, before it is a deadlock.
  uint32_t grace_period_ms = 5000;
};

// The preset that ASCEND_FAKE_MODE or linking the permissive target selects, with the other ASCEND_FAKE_* variables.
ASCEND_FAKE_EXPORT MachineOptions DefaultOptions();

// `preset` with ASCEND_FAKE_SOC, ASCEND_FAKE_DEVICES and ASCEND_FAKE_DISABLE applied.
ASCEND_FAKE_EXPORT MachineOptions WithEnvironment(MachineOptions preset);

// Replaces the machine with a fresh one. Pending work is dropped, and every handle and buffer becomes stale. A bad
// option stops the process with a message.
ASCEND_FAKE_EXPORT void StartMachine(const MachineOptions& options);

// Changes the options and keeps the machine's state.
ASCEND_FAKE_EXPORT void Reconfigure(const MachineOptions& options);

ASCEND_FAKE_EXPORT MachineOptions CurrentOptions();
ASCEND_FAKE_EXPORT const Chip& CurrentChip();

// Runs all queued work that can run. This is not a synchronise: it orders nothing and returns no task's error.
ASCEND_FAKE_EXPORT void RunPendingWork();

// The host's virtual clock, in nanoseconds since the machine started.
ASCEND_FAKE_EXPORT uint64_t VirtualTime();

// Breaks a device as a multi-bit ECC error does: submits, synchronises and queries in all its contexts return `code`.
ASCEND_FAKE_EXPORT void InjectDeviceFault(int32_t device, int32_t code);

// Gives a buffer (by any address in it) or a handle a name for messages and traces. A binary that is not an ELF file
// lends its name to the kernels launched from it by tiling key.
ASCEND_FAKE_EXPORT void Name(const void* buffer_or_handle, std::string_view name);

// Copy to and from simulated memory as it is now, without running, waiting for or racing with queued work. They throw
// std::out_of_range if the bytes are not all in one live buffer.
inline void WriteDeviceBytes(void* device, const void* host, size_t bytes);
inline void ReadDeviceBytes(void* host, const void* device, size_t bytes);

namespace internal {

ASCEND_FAKE_EXPORT void PeekOrPoke(const void* device, void* host, size_t bytes, bool poke);

// Such as `stream "upload"`, `event 2` or `buffer "weights" + 128`; the address in hex if it is nothing of ours.
ASCEND_FAKE_EXPORT void Describe(const void* buffer_or_handle, Visitor<std::string_view> receive);

// Raises `leak` for what is alive now.
ASCEND_FAKE_EXPORT void ReportLeaks();

// The machine's last few refusals, oldest first, each a line of text.
ASCEND_FAKE_EXPORT void VisitRecentRefusals(Visitor<std::string_view> visit);

// For a machine that outlives a test: forgets kernel definitions, recent refusals and last errors, and restarts the
// task ids of idle streams.
ASCEND_FAKE_EXPORT void ForgetTestState();

}  // namespace internal

inline void WriteDeviceBytes(void* device, const void* host, size_t bytes) {
  internal::PeekOrPoke(device, const_cast<void*>(host), bytes, true);
}

inline void ReadDeviceBytes(void* host, const void* device, size_t bytes) {
  internal::PeekOrPoke(device, host, bytes, false);
}

template <typename T>
void WriteDevice(void* device, const std::vector<T>& values) {
  static_assert(std::is_trivially_copyable_v<T>);
  WriteDeviceBytes(device, values.data(), values.size() * sizeof(T));
}

template <typename T>
std::vector<T> ReadDevice(const void* device, size_t count) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::vector<T> values(count);
  ReadDeviceBytes(values.data(), device, count * sizeof(T));
  return values;
}

inline std::string Describe(const void* buffer_or_handle) {
  std::string description;
  internal::Describe(buffer_or_handle, [&](std::string_view text) { description = text; });
  return description;
}

}  // namespace ascend_fake

// Defined by the permissive target. A weak reference sees it even before static constructors run.
extern "C" ASCEND_FAKE_EXPORT const bool ascend_fake_permissive_by_default;
