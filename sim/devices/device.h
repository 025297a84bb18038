// Devices and contexts.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/core/object.h"
#include "sim/core/refusal.h"

namespace ascend_fake::sim {

class Context;
class Stream;

inline constexpr int kMaxDevices = 64;

// Cube cores, then vector cores; empty where no limit is set.
using CoreLimits = std::array<std::optional<uint32_t>, 2>;

// Lives as long as the machine.
struct Device {
  bool open() const { return !contexts.empty(); }
  uint64_t capacity() const { return Options().memory_bytes != 0 ? Options().memory_bytes : ThisChip().memory_bytes; }
  static uint32_t max_streams() { return Options().max_streams != 0 ? Options().max_streams : ThisChip().max_streams; }
  static uint32_t max_events() { return Options().max_events != 0 ? Options().max_events : ThisChip().max_events; }
  static uint32_t max_notifies() {
    return Options().max_notifies != 0 ? Options().max_notifies : ThisChip().max_notifies;
  }

  int32_t id = 0;           // As callers know it.
  int32_t physical_id = 0;  // Before ASCEND_RT_VISIBLE_DEVICES.
  int set_count = 0;
  Context* default_context = nullptr;  // Keeps its handle across resets.
  std::vector<Context*> contexts;      // The open ones.
  uint64_t memory_used = 0;
  uint64_t memory_peak = 0;
  uint64_t memory_epoch = 1;  // Rises when the device closes, which takes back all its memory.
  IdPool stream_ids;
  IdPool event_ids;
  IdPool notify_ids;
  CoreLimits core_limits;
  int32_t fault = 0;
  bool aborting = false;
};

class Context : public Object {
 public:
  static inline ObjectType type{"context", "aclrtDestroyContext"};
  static Context& Adopt();

  explicit Context(Device& on_device) : device(on_device) {}
  bool is_default() const { return device.default_context == this; }

  Device& device;
  bool open = false;
  Stream* default_stream = nullptr;
  std::vector<Stream*> streams;  // In creation order, the default and hidden ones included.
  bool stop_on_failure = false;
  int32_t sticky_error = 0;
  int32_t last_error = 0;
  int open_captures = 0;
  uint64_t openings = 0;  // Tells state kept for a default context that it was reset in between.
};

int32_t DeviceCount();

// Refuses an id that is out of range with ACL_ERROR_RT_INVALID_DEVICEID.
Device& DeviceAt(int64_t id);

// For an id that DeviceAt has accepted before.
Device& KnownDevice(int32_t id);

// The calling thread's context, or null; it never opens a device.
Context* BoundContext();

// The same, but with a default or implicit device opened if there is one.
Context* FindCurrentContext();

[[noreturn]] void RefuseNoContext(bool sets_last_error = true);

inline Context& CurrentContext() {
  const size_t slot = reinterpret_cast<uintptr_t>(Here().context) & ((1U << kSlotBits) - 1);
  if (slot < object_slots.size && object_slots.slots[slot].handle == Here().context) {
    auto* bound = static_cast<Context*>(object_slots.slots[slot].object);
    if (bound != nullptr && bound->open) return *bound;
  }
  Context* context = FindCurrentContext();
  if (context == nullptr) RefuseNoContext();
  return *context;
}

inline Device& CurrentDevice() { return CurrentContext().device; }

// Refuses with ACL_ERROR_RT_MEMORY_ALLOCATION unless the device has room.
inline void CheckCapacity(const Device& device, uint64_t bytes) {
  const uint64_t free_bytes = device.capacity() - std::min(device.memory_used, device.capacity());
  if (bytes <= free_bytes) return;
  Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "%d bytes are needed, but device %d has only %d of its %d free.", bytes,
         device.id, free_bytes, device.capacity());
}

inline void Charge(Device& device, uint64_t bytes) {
  CheckCapacity(device, bytes);
  device.memory_used += bytes;
  device.memory_peak = std::max(device.memory_peak, device.memory_used);
}

void SetDevice(int32_t id);
void ResetDevice(int32_t id);
void ResetDeviceForce(int32_t id);
int32_t CurrentDeviceId();

// The device that a thread with no context gets; none if empty.
void SetDefaultDevice(std::optional<int32_t> id);

Context& CreateContext(int32_t device_id);
void DestroyContext(const void* handle);
void SetCurrentContext(const void* handle);

// Streams that a context takes along are gone after this; state kept for the context should go too.
using ContextListener = void (*)(Context&);
void BeforeContextEnds(ContextListener listener);

}  // namespace ascend_fake::sim
