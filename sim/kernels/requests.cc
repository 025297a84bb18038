#include "sim/kernels/requests.h"

#include <cerrno>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "sim/memory/untrusted.h"
#include "sim/models/hooks.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxAttributes = 1024;
constexpr uint64_t kMicrosecondsPerSecond = 1000000;

// Per thread, as a launch may wait for room in its stream while other threads launch.
struct Scratch {
  std::vector<Patch> joined;
  std::vector<Patch> filtered;
  std::string packed;
};

struct LastCpuName {
  const char* interned = "";
};

void RequireFlag(uint8_t value, const char* name) {
  if (value > 1) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Attribute %s is %d, but must be 0 or 1.", name, value);
}

// The last value of each launch attribute.
class Attributes {
 public:
  explicit Attributes(const rtKernelLaunchCfg_t& config) {
    if (config.attrs == nullptr) {
      RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "cfg->attrs is null. For no attributes, pass a null cfg.");
      return;
    }
    if (config.numAttrs > kMaxAttributes) {
      RefuseParam("cfg->numAttrs is %d, but the limit is %d.", config.numAttrs, kMaxAttributes);
    }
    for (const rtLaunchKernelAttr_t& attribute : absl::MakeConstSpan(config.attrs, config.numAttrs)) {
      const uint32_t id = RawValue(attribute.id);
      if (id != 0 && id < RT_LAUNCH_KERNEL_ATTR_MAX) {
        values_[id] = &attribute.value;
      } else {
        RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "A launch attribute has the id %d, but ids run from 1 to 9.", id);
      }
    }
  }

  const rtLaunchKernelAttrVal_t* operator[](rtLaunchKernelAttrId id) const { return values_[id]; }

 private:
  const rtLaunchKernelAttrVal_t* values_[RT_LAUNCH_KERNEL_ATTR_MAX] = {};
};

uint64_t TimeoutOf(const Attributes& attributes) {
  const auto* seconds = attributes[RT_LAUNCH_KERNEL_ATTR_TIMEOUT];
  const auto* micros = attributes[RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US];
  if (seconds == nullptr && micros == nullptr) return 0;
  if (seconds != nullptr && micros != nullptr) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Attributes TIMEOUT and TIMEOUT_US are both set. Keep one of them.");
  }
  const uint64_t timeout = micros != nullptr
                               ? uint64_t{micros->timeoutUs.timeoutHigh} << 32 | micros->timeoutUs.timeoutLow
                               : seconds->timeout * kMicrosecondsPerSecond;
  return timeout != 0 ? timeout : kNever;
}

}  // namespace

void RejectBlocks(uint32_t blocks) {
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The block count is %d, but must be from 1 to %d.", blocks, kMaxBlocks);
}

void RejectEmptyArguments(LaunchRequest& request) {
  if (request.args == nullptr) {
    RefuseIfStrict(BadArgument(), "The kernel's arguments are null.");
  } else {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The size of the kernel's arguments is 0.");
  }
  request.args_size = 0;
}

void RejectScheduleMode(uint32_t mode) {
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "schemMode is %d, but must be 0, 1 or 2.", mode);
}

void RequireUsable(const Function& function, const Stream& stream) {
  RequireOwnStream(stream);
  RefuseIfStrict(ACL_ERROR_RT_INVALID_HANDLE,
                 "No function of %s was looked up on device %d, so it is not loaded there. Call aclrtBinaryGetFunction "
                 "after setting each device.",
                 Describe(function.binary), stream.context->device.id);
}

bool AdmitStrayPatch(Patch patch, uint64_t args_size, Offsets offsets) {
  if (offsets == Offsets::kChecked && (patch.address_offset >= args_size || patch.data_offset >= args_size)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID,
                   "An address at offset %d points to data at offset %d, but the arguments have only %d bytes.",
                   patch.address_offset, patch.data_offset, args_size);
  }
  // SubmitLaunch raises `out-of-bounds` for a slot outside the arguments, which old tests must be spared. An empty
  // input points to the very end.
  return !Lenient() || (uint64_t{patch.address_offset} + sizeof(void*) <= args_size && patch.data_offset <= args_size);
}

bool HostInputsAreWild(const rtArgsEx_t& args) {
  std::vector<Patch>& scratch = PerThread<Scratch>().filtered;
  scratch.resize(args.hostInputInfoNum);
  const size_t bytes = scratch.size() * sizeof(Patch);
  const ssize_t read = ReadUntrusted(scratch.data(), args.hostInputInfoPtr, bytes);
  return read < 0 ? errno == EFAULT : static_cast<size_t>(read) < bytes;
}

void FilterPatches(LaunchRequest& request, Offsets offsets) {
  const absl::Span<const Patch> given = std::exchange(request.patches, {});
  if (given.data() == nullptr) {
    return RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "There are %d placeholders, but their array is null.",
                          given.size());
  }
  std::vector<Patch>& kept = PerThread<Scratch>().filtered;
  kept.clear();
  for (const Patch& patch : given) {
    if (Fits(patch, request.args_size) || AdmitStrayPatch(patch, request.args_size, offsets)) kept.push_back(patch);
  }
  request.patches = kept;
}

void SetArguments(LaunchRequest& request, const rtAicpuArgsEx_t* args) {
  if (args == nullptr) return RejectEmptyArguments(request);
  SetArguments(request, args->args, args->argsSize, args->isNoNeedH2DCopy);
  if (request.device_args) return;
  SetPatches(request, args->hostInputInfoPtr, args->hostInputInfoNum, Offsets::kUnchecked);
  if (args->kernelOffsetInfoNum == 0) return;

  std::vector<Patch>& joined = PerThread<Scratch>().joined;
  joined.assign(request.patches.begin(), request.patches.end());
  SetPatches(request, args->kernelOffsetInfoPtr, args->kernelOffsetInfoNum, Offsets::kUnchecked);
  joined.insert(joined.end(), request.patches.begin(), request.patches.end());
  if (joined.size() > UINT16_MAX) RefuseParam("There are %d placeholders, but the limit is 65535.", joined.size());
  request.patches = joined;
}

void SetArgumentArray(LaunchRequest& request, const Function& function, void** values) {
  if (function.on_cpu()) Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "A CPU function takes no array of arguments.");
  const KernelInfo& info = function.info;
  if (!info.parameters) {
    return RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID,
                          "Kernel %s has no parameter records, so the sizes of its arguments are unknown. Load the "
                          "compiled ELF file, or launch with host arguments.",
                          Quote(function.kernel_name()));
  }
  std::string& packed = PerThread<Scratch>().packed;
  packed.assign(info.parameter_bytes, '\0');
  for (size_t index = 0; index < info.parameters->size(); ++index) {
    if (values == nullptr || values[index] == nullptr) RefuseParam("The address of argument %d is null.", index);
    const Extent& extent = (*info.parameters)[index];
    std::memcpy(packed.data() + extent.offset, values[index], extent.size);
  }
  request.args = packed.data();
  request.args_size = packed.size();
}

LaunchRequest CpuRequest(const char* name, uint32_t blocks) {
  if (name == nullptr) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The kernel's name is null.");
    name = "";
  }
  const char*& last = PerMachine<LastCpuName>().interned;
  if (std::strcmp(name, last) != 0) last = Intern(name);
  LaunchRequest request;
  request.kernel = last;
  request.engine = Engine::kAiCpu;
  SetBlocks(request, blocks);
  return request;
}

void SendWithAttributes(Stream& stream, LaunchRequest& request, const rtKernelLaunchCfg_t& config) {
  const Attributes attributes(config);
  if (const auto* value = attributes[RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE]) RequireFlag(value->schemMode, "SCHEM_MODE");
  if (const auto* value = attributes[RT_LAUNCH_KERNEL_ATTR_DATA_DUMP]) RequireFlag(value->isDataDump, "DATA_DUMP");
  if (const auto* value = attributes[RT_LAUNCH_KERNEL_ATTR_ENABLE_PROFILING]) {
    RequireFlag(value->enableProfiling, "ENABLE_PROFILING");
  }
  request.timeout_us = TimeoutOf(attributes);
  const auto* prefetch = attributes[RT_LAUNCH_KERNEL_ATTR_BLOCK_TASK_PREFETCH];
  const uint8_t prefetches = prefetch != nullptr ? prefetch->isBlockTaskPrefetch : 0;
  RequireFlag(prefetches, "BLOCK_TASK_PREFETCH");
  const Ref<Stream> keep(&stream);
  if (prefetches != 0 && request.engine == Engine::kAiCore) {
    // The tag is meant for the kernel.
    std::string tag = std::exchange(Here().task_tag, {});
    for (int count = ThisChip().Is("Ascend310P") ? 10 : 8; count > 0; --count) SubmitNoOp(stream);
    Here().task_tag = std::move(tag);
  }
  Send(stream, request);
  KeepLaunchAttributes(stream, config);
}

void RequireLastTaskInModel() {
  for (const Stream* stream : CurrentContext().streams) {
    if (static_cast<uint32_t>(stream->id) == Here().last_stream_id && stream->role) return;
  }
  RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "The thread's last task is not in a model or a captured graph.");
}

void SubmitNoOp(Stream& stream) {
  SubmitStep(stream, Kind::kOtherTask, Do([](Stream&, Task&) {}));
}

}  // namespace ascend_fake::sim
