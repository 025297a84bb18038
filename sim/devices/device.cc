#include "sim/devices/device.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/work/failures.h"
#include "sim/work/scheduler.h"

namespace ascend_fake::sim {
namespace {

// The list ends at the first item that is no device; one that does not rise makes no device visible.
std::vector<int32_t> ParseVisibleDevices(std::string_view list) {
  std::vector<int32_t> visible;
  for (const std::string_view item : absl::StrSplit(list, ',')) {
    const size_t digits = std::find_if_not(item.begin(), item.end(), absl::ascii_isdigit) - item.begin();
    int32_t id = 0;
    if (!absl::SimpleAtoi(item.substr(0, digits), &id) || id >= Options().devices) break;
    if (!visible.empty() && id <= visible.back()) return {};
    visible.push_back(id);
    if (digits != item.size()) break;
  }
  return visible;
}

struct Devices {
  Devices() {
    if (const char* list = std::getenv("ASCEND_RT_VISIBLE_DEVICES")) visible = ParseVisibleDevices(list);
  }

  std::optional<std::vector<int32_t>> visible;
  std::array<std::unique_ptr<Device>, kMaxDevices> by_id;
  std::optional<int32_t> default_device;
  std::vector<ContextListener> context_listeners;
};

void Bind(const Context& context, bool from_set_device) {
  Here().context = context.handle;
  Here().context_from_set_device = from_set_device;
}

void Open(Context& context) {
  Device& device = context.device;
  const bool opens_device = !device.open();
  if (opens_device) DeviceListeners::Notify(device.id, ACL_RT_DEVICE_STATE_SET_PRE);
  if (context.open) return;
  constexpr uint32_t kFlags = RT_STREAM_FAST_LAUNCH | RT_STREAM_FAST_SYNC | RT_STREAM_PRIMARY_DEFAULT;
  Stream& stream = CreateStream(context, 0, kFlags, /*owned_by_caller=*/false);
  stream.task_flags = journal::kDefaultStream;
  if (context.is_default()) {
    NameHandle(stream.handle, Intern(device.id == 0 ? "default" : absl::StrCat("default of device ", device.id)));
  }
  context.default_stream = &stream;
  context.open = true;
  ++context.openings;
  context.stop_on_failure = false;
  context.sticky_error = device.fault;
  context.last_error = 0;
  device.contexts.push_back(&context);
  StreamListeners::Notify(stream.handle, ACL_RT_STREAM_STATE_CREATE_POST);
  if (opens_device) DeviceListeners::Notify(device.id, ACL_RT_DEVICE_STATE_SET_POST);
}

void Close(Context& context) {
  const Ref<Context> keep = &context;
  Device& device = context.device;
  const bool closes_device = device.contexts.size() == 1;
  if (closes_device) DeviceListeners::Notify(device.id, ACL_RT_DEVICE_STATE_RESET_PRE);
  for (const Ref<Stream>& stream : StreamsOf(context)) {
    if (stream->alive() && (stream->owned_by_caller || stream.get() == context.default_stream)) {
      StreamListeners::Notify(stream->shown, ACL_RT_STREAM_STATE_DESTROY_PRE);
    }
    DropTasks(*stream);
  }
  if (!context.open) return;
  for (const ContextListener listener : PerMachine<Devices>().context_listeners) listener(context);
  context.open = false;
  context.default_stream = nullptr;
  while (!context.streams.empty()) EndStream(*context.streams.back());
  context.open_captures = 0;
  device.contexts.erase(std::find(device.contexts.begin(), device.contexts.end(), &context));
  if (device.open()) return;
  device.memory_used = 0;
  ++device.memory_epoch;
  device.core_limits = {};
  device.fault = 0;
  DeviceListeners::Notify(device.id, ACL_RT_DEVICE_STATE_RESET_POST);
}

Context& OpenDefaultContext(Device& device) {
  if (device.default_context == nullptr) {
    const auto context = Make<Context>(device);
    context->owned_by_caller = false;
    device.default_context = &Register(context);
  }
  if (!device.default_context->open) Open(*device.default_context);
  return *device.default_context;
}

void Reset(int32_t id, bool force) {
  Device& device = DeviceAt(id);
  if (device.set_count == 0) {
    return RefuseIfStrict(ACL_ERROR_RT_CONTEXT_RELEASE_ERROR,
                          "Device %d is not set, or was reset as often as it was set.", id);
  }
  device.set_count = force ? 0 : device.set_count - 1;
  if (device.set_count > 0) return;
  // The API reference says that a reset waits for tasks, so those that can run do.
  for (const Ref<Stream>& stream : StreamsOf(*device.default_context)) {
    if (!force) Advance(*stream, stream->submitted);
  }
  if (device.set_count > 0) return;
  Close(*device.default_context);
  if (Here().context_from_set_device) Here().context = nullptr;
}

}  // namespace

Context& Context::Adopt() { return CreateContext(BoundContext() != nullptr ? BoundContext()->device.id : 0); }

int32_t DeviceCount() {
  const auto& visible = PerMachine<Devices>().visible;
  return visible ? static_cast<int32_t>(visible->size()) : Options().devices;
}

Device& KnownDevice(int32_t id) { return *PerMachine<Devices>().by_id[id]; }

Device& DeviceAt(int64_t id) {
  if (id < 0 || id >= DeviceCount()) {
    const auto refuse = id >= 0 && id < kMaxDevices ? RefuseIfStrict<int64_t, int32_t> : Refuse<int64_t, int32_t>;
    refuse(ACL_ERROR_RT_INVALID_DEVICEID, "There is no device %d: %d are visible.", id, DeviceCount());
  }
  Devices& devices = PerMachine<Devices>();
  auto& device = devices.by_id[id];
  if (device == nullptr) {
    device = std::make_unique<Device>();
    device->id = static_cast<int32_t>(id);
    device->physical_id = devices.visible && id < DeviceCount() ? (*devices.visible)[id] : device->id;
  }
  return *device;
}

Context* BoundContext() {
  Context* context = Lookup<Context>(Here().context);
  if (context != nullptr && context->open) return context;
  Here().context = nullptr;
  return nullptr;
}

Context* FindCurrentContext() {
  if (Here().context != nullptr) {
    if (Context* context = BoundContext()) return context;
  }
  if (const auto id = PerMachine<Devices>().default_device) {
    SetDevice(*id);
    return BoundContext();
  }
  // The thread is not bound, so nothing is left of this once the option is off.
  return Options().implicit_device ? &OpenDefaultContext(DeviceAt(0)) : nullptr;
}

void RefuseNoContext(bool sets_last_error) {
  ThrowRefusal(ACL_ERROR_RT_CONTEXT_NULL,
               "This thread has no context. A context belongs to a thread, and a new thread inherits none: call "
               "aclrtSetDevice or aclrtSetCurrentContext on it first. Permissive mode accepts this call.",
               sets_last_error);
}

void SetDevice(int32_t id) {
  Device& device = DeviceAt(id);
  const Context& context = OpenDefaultContext(device);
  ++device.set_count;
  Bind(context, /*from_set_device=*/true);
}

void ResetDevice(int32_t id) { Reset(id, /*force=*/false); }
void ResetDeviceForce(int32_t id) { Reset(id, /*force=*/true); }

int32_t CurrentDeviceId() {
  if (const Context* context = BoundContext()) return context->device.id;
  if (const auto id = PerMachine<Devices>().default_device) return *id;
  if (!Options().implicit_device) RefuseNoContext(/*sets_last_error=*/false);
  return 0;
}

void SetDefaultDevice(std::optional<int32_t> id) {
  if (id) DeviceAt(*id);
  PerMachine<Devices>().default_device = id;
}

Context& CreateContext(int32_t device_id) {
  Context& context = Create<Context>(DeviceAt(device_id));
  try {
    Open(context);
  } catch (const Refusal&) {
    Unregister(context);
    throw;
  }
  Bind(context, /*from_set_device=*/false);
  return context;
}

void DestroyContext(const void* handle) {
  const Ref<Context> context = &Resolve<Context>(handle, ACL_ERROR_RT_CONTEXT_NULL);
  if (context->is_default()) {
    return RefuseIfStrict(ACL_ERROR_RT_CONTEXT_NULL,
                          "A device's default context ends by aclrtResetDevice, not by this call.");
  }
  Close(*context);
  Unregister(*context);
}

void SetCurrentContext(const void* handle) {
  auto& context = Resolve<Context>(handle, ACL_ERROR_RT_PARAM_INVALID);
  if (!context.open) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "This is the default context of device %d, which was reset.",
                   context.device.id);
    Open(context);
  }
  Bind(context, /*from_set_device=*/false);
}

void BeforeContextEnds(ContextListener listener) {
  auto& listeners = PerMachine<Devices>().context_listeners;
  if (std::find(listeners.begin(), listeners.end(), listener) == listeners.end()) listeners.push_back(listener);
}

}  // namespace ascend_fake::sim
