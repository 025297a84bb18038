// rt*: streams, their attributes, and core limits.
#include <algorithm>
#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/types/span.h"
#include "sim/dispatch/behaviour.h"
#include "sim/work/failures.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

// These calls have their own code for a null stream with no context.
Stream& StreamOrInvalid(const void* handle) {
  if (handle == nullptr && FindCurrentContext() == nullptr)
    RefuseParam("The stream is null, and this thread has no context.");
  return Stream::FromHandle(handle);
}

void CheckStreamType(uint32_t type) {
  if (type == RT_HUGE_STREAM && !Lenient()) RefuseOnThisChip();
  if (type > RT_HUGE_STREAM) RefuseParam("The stream type is %d, but must be 0 or 1.", type);
}

uint32_t AvailableStreams() {
  const uint32_t in_use = CurrentDevice().stream_ids.in_use();
  // Read on every call, since tests change it in mid-run.
  const char* setting = std::getenv("MOCK_AVAIL_STREAM_NUM");
  uint32_t mocked = 0;
  if (setting == nullptr || *setting == '\0') return Device::max_streams() - std::min(in_use, Device::max_streams());
  if (!absl::SimpleAtoi(setting, &mocked))
    RefuseParam("MOCK_AVAIL_STREAM_NUM is %s, which is no count.", Quote(setting));
  return mocked;
}

void SetOverflowSwitch(Stream& stream, uint32_t on) {
  if (on > 1) RefuseParam("The switch is %d, but must be 0 or 1.", on);
  stream.overflow_switch = on;
}

[[noreturn]] void RefuseAttribute(uint32_t id) { RefuseParam("There is no stream attribute %d.", id); }

uint32_t CoreCount(uint32_t type) {
  if (type > ACL_RT_DEV_RES_VECTOR_CORE) RefuseParam("The type is %d, but must be 0 (cube) or 1 (vector).", type);
  const Chip& chip = ThisChip();
  return type == ACL_RT_DEV_RES_VECTOR_CORE ? chip.vector_cores
         : chip.cube_cores != 0             ? chip.cube_cores
                                            : chip.ai_cores;
}

void SetLimit(CoreLimits& limits, uint32_t type, uint32_t cores) {
  if (cores > CoreCount(type)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The limit is %d, but %s has %d such cores.", cores, ThisChip().name,
                   CoreCount(type));
  }
  limits[type] = cores;
}

uint32_t LimitOf(const Device& device, uint32_t type) {
  const uint32_t all = CoreCount(type);
  return device.core_limits[type].value_or(all);
}

uint32_t LimitOf(const Stream& stream, uint32_t type) {
  const uint32_t of_device = LimitOf(stream.context->device, type);
  return stream.core_limits[type].value_or(of_device);
}

Device& OpenDeviceAt(int32_t id) {
  Device& device = DeviceAt(id);
  if (!device.open())
    RefuseIfStrict(ACL_ERROR_RT_DEV_SETUP_ERROR, "Device %d is not open. Call aclrtSetDevice first.", id);
  return device;
}

struct LimitsInUse {
  void* stream = nullptr;
};

}  // namespace

SIMULATE(rtStreamCreateWithFlags,
         [](void*& stream, int32_t priority, uint32_t flags) { stream = CreateCheckedStream(priority, flags).handle; });
SAME_AS(rtStreamCreateWithFlagsExternal, rtStreamCreateWithFlags);
SIMULATE(rtStreamCreate,
         [](void*& stream, int32_t priority) { stream = CreateCheckedStream(priority, RT_STREAM_DEFAULT).handle; });

SIMULATE(rtStreamCreateWithConfig, [](void*& stream, const rtStreamConfigHandle& config) {
  stream = CreateCheckedStream(static_cast<int32_t>(config.priority), static_cast<uint32_t>(config.flag)).handle;
});

SIMULATE(rtsStreamCreate, [](void*& stream, const rtStreamCreateConfig_t* config) {
  uint32_t flags = RT_STREAM_DEFAULT;
  uint32_t priority = 0;
  if (config != nullptr && config->numAttrs > 0) {
    for (const auto& attribute : absl::MakeSpan(NotNull(config->attrs, "attrs"), config->numAttrs)) {
      if (attribute.id != RT_STREAM_CREATE_ATTR_FLAGS && attribute.id != RT_STREAM_CREATE_ATTR_PRIORITY) {
        RefuseAttribute(attribute.id);
      }
      (attribute.id == RT_STREAM_CREATE_ATTR_FLAGS ? flags : priority) = attribute.value.flags;
    }
  }
  stream = CreateCheckedStream(static_cast<int32_t>(priority), flags).handle;
});

SIMULATE(rtStreamDestroy, [](Given<Stream> stream) { DestroyStream(stream, /*force=*/false); });
SIMULATE(rtStreamDestroyForce, [](Given<Stream> stream) { DestroyStream(stream, /*force=*/true); });
SIMULATE(rtsStreamDestroy, [](Given<Stream> stream, uint64_t flags) {
  if (flags > RT_STREAM_DESTORY_FLAG_FORCE) RefuseParam("The flags are %d, but must be 0 or 1.", flags);
  DestroyStream(stream, flags == RT_STREAM_DESTORY_FLAG_FORCE);
});

SIMULATE(rtStreamSynchronizeWithTimeout, SynchronizeStream);
SAME_AS(rtsStreamSynchronize, rtStreamSynchronizeWithTimeout);
SIMULATE(rtStreamSynchronize, [](Stream& stream) { SynchronizeStream(stream, kForever); });

SIMULATE(rtStreamQuery, [](Stream& stream) { return QueryStream(stream) ? 0 : ACL_ERROR_RT_STREAM_NOT_COMPLETE; });
SAME_AS(rtsStreamQuery, rtStreamQuery);

SIMULATE(rtStreamAbort, [](void* stream) { AbortStream(StreamOrInvalid(stream)); });
SAME_AS(rtsStreamAbort, rtStreamAbort);

SIMULATE(rtsStreamStop, [](void* handle) {
  if (handle == nullptr) RefuseParam("The default stream cannot be stopped.");
  auto& stream = Resolve<Stream>(handle);
  RequireOwnStream(stream);
  stream.halted = true;
});

SIMULATE(rtStreamClear, [](Given<Stream> stream, uint32_t step) {
  if (step > RT_STREAM_CLEAR) RefuseParam("The step is %d, but must be 0 (stop) or 1 (clear).", step);
  step == RT_STREAM_CLEAR ? AbortStream(stream) : void(face::rtsStreamStop(stream->shown));
});

SIMULATE(rtGetStreamId, [](Stream& stream, int32_t& id) { id = stream.id; });
SAME_AS(rtsStreamGetId, rtGetStreamId);
SAME_AS(rtStreamGetSqid, rtGetStreamId);
SIMULATE(rtStreamGetCqid, [](Stream& stream, int32_t& id, int32_t& logical_id) { id = logical_id = stream.id; });

SIMULATE(rtStreamGetPriority, [](Stream& stream, int32_t& priority) { priority = stream.priority; });
SIMULATE(rtStreamGetFlags, [](Stream& stream, uint32_t& flags) { flags = stream.flags; });

SIMULATE(rtDeviceGetStreamPriorityRange, [](int32_t* least, int32_t* greatest) {
  if (least != nullptr) *least = kLowestStreamPriority;
  if (greatest != nullptr) *greatest = 0;
});
SAME_AS(rtsDeviceGetStreamPriorityRange, rtDeviceGetStreamPriorityRange);

SIMULATE(rtNameStream, [](Stream& stream, std::string_view name) { NameHandle(stream.shown, Intern(name)); });

SIMULATE(rtGetAvailStreamNum, [](uint32_t type, uint32_t& count) {
  CheckStreamType(type);
  count = AvailableStreams();
});
SIMULATE(rtsStreamGetAvailableNum, [](uint32_t& count) { count = AvailableStreams(); });

SIMULATE(rtGetMaxStreamAndTask, [](uint32_t type, uint32_t& streams, uint32_t& tasks) {
  CheckStreamType(type);
  streams = Options().max_streams != 0 ? Options().max_streams : ThisChip().reported_streams;
  tasks = ThisChip().max_tasks_per_stream;
});

SIMULATE(rtStreamSetMode, [](void* handle, uint64_t mode) {
  Stream& stream = StreamOrInvalid(handle);
  if (handle == nullptr && ThisChip().Is("Ascend310P")) RefuseParam("On this chip the stream cannot be null.");
  SetFailureMode(stream, mode);
});
SIMULATE(rtStreamGetMode, [](Stream& stream, uint64_t& mode) { mode = stream.failure_mode; });

ACCEPT(rtSetStreamOverflowSwitch, SetOverflowSwitch);
SIMULATE(rtGetStreamOverflowSwitch, [](Stream& stream, uint32_t& on) { on = stream.overflow_switch; });
ACCEPT(rtSetStreamTag, [](Stream& stream, uint32_t tag) { stream.user_tag = tag; });
SIMULATE(rtGetStreamTag, [](Stream& stream, uint32_t& tag) { tag = stream.user_tag; });

SIMULATE(rtsStreamSetAttribute, [](Stream& stream, uint32_t id, const rtStreamAttrValue_t& value) {
  switch (id) {
    case RT_STREAM_ATTR_FAILURE_MODE:
      return SetFailureMode(stream, value.failureMode);
    case RT_STREAM_ATTR_FLOAT_OVERFLOW_CHECK:
      return SetOverflowSwitch(stream, value.overflowSwitch);
    case RT_STREAM_ATTR_USER_CUSTOM_TAG:
      return void(stream.user_tag = value.userCustomTag);
    case RT_STREAM_ATTR_CACHE_OP_INFO:
      return void(stream.cache_op_info = value.cacheOpInfoSwitch);
    case RT_STREAM_ATTR_PRIORITY:
      return void(stream.priority = std::clamp(static_cast<int32_t>(value.streamPriority), 0, kLowestStreamPriority));
    default:
      RefuseAttribute(id);
  }
});

SIMULATE(rtsStreamGetAttribute, [](Stream& stream, uint32_t id, rtStreamAttrValue_t& value) {
  switch (id) {
    case RT_STREAM_ATTR_FAILURE_MODE:
      return void(value.failureMode = stream.failure_mode);
    case RT_STREAM_ATTR_FLOAT_OVERFLOW_CHECK:
      return void(value.overflowSwitch = stream.overflow_switch);
    case RT_STREAM_ATTR_USER_CUSTOM_TAG:
      return void(value.userCustomTag = stream.user_tag);
    case RT_STREAM_ATTR_CACHE_OP_INFO:
      return void(value.cacheOpInfoSwitch = stream.cache_op_info);
    case RT_STREAM_ATTR_PRIORITY:
      return void(value.streamPriority = stream.priority);
    default:
      RefuseAttribute(id);
  }
});

SIMULATE(rtsSetDeviceResLimit, [](int32_t id, uint32_t type, uint32_t cores) {
  CoreCount(type);
  SetLimit(OpenDeviceAt(id).core_limits, type, cores);
});
SIMULATE(rtsResetDeviceResLimit, [](int32_t id) { OpenDeviceAt(id).core_limits = {}; });
SIMULATE(rtsGetDeviceResLimit, [](int32_t id, uint32_t type, uint32_t& cores) { cores = LimitOf(DeviceAt(id), type); });

SIMULATE(rtsSetStreamResLimit, [](void* stream, uint32_t type, uint32_t cores) {
  SetLimit(Stream::FromHandle(stream).core_limits, type, cores);
  WriteNote(stream, type, cores);
});
SIMULATE(rtsResetStreamResLimit, [](Stream& stream) { stream.core_limits = {}; });
SIMULATE(rtsGetStreamResLimit, [](Stream& stream, uint32_t type, uint32_t& cores) { cores = LimitOf(stream, type); });

SIMULATE(rtsUseStreamResInCurrentThread, [](void* stream) {
  PerThread<LimitsInUse>().stream = Stream::FromHandle(stream).handle;
  WriteNote(stream);
});
SIMULATE(rtsNotUseStreamResInCurrentThread, [](void* stream) {
  void*& in_use = PerThread<LimitsInUse>().stream;
  if (in_use == Stream::FromHandle(stream).handle) in_use = nullptr;
  WriteNote(stream);
});
SIMULATE(rtsGetResInCurrentThread, [](uint32_t type, uint32_t& cores) {
  void* in_use = PerThread<LimitsInUse>().stream;
  const Stream* stream = in_use != nullptr ? Lookup<Stream>(in_use) : nullptr;
  cores = stream != nullptr ? LimitOf(*stream, type) : LimitOf(CurrentDevice(), type);
});

}  // namespace ascend_fake::sim
