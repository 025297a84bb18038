// rt*: what a chip and its devices are, and what state they are in.
#include <unistd.h>

#include <cstring>

#include "absl/strings/match.h"
#include "sim/dispatch/behaviour.h"
#include "sim/platform/description.h"
#include "sim/work/notify.h"

namespace ascend_fake::sim {
namespace {

// rtGetDeviceInfo's numbers for what it is asked, which the headers keep to themselves.
constexpr int32_t kInfoCoreCount = 3;

// What the graph compiler's tests expect of every feature.
constexpr int32_t kPermissiveCapability = 16;

int64_t ModuleInfo(const Device& device, int32_t module, int32_t info) {
  if (module == RT_MODULE_TYPE_AICORE && info == INFO_TYPE_CUBE_NUM) return ThisChip().cube_cores;
  if (info == kInfoCoreCount) {
    if (module == RT_MODULE_TYPE_AICPU) return DeviceAttribute(device, RT_DEV_ATTR_AICPU_CORE_NUM);
    if (module == RT_MODULE_TYPE_AICORE) return DeviceAttribute(device, RT_DEV_ATTR_AICORE_CORE_NUM);
    if (module == RT_MODULE_TYPE_VECTOR_CORE) return DeviceAttribute(device, RT_DEV_ATTR_VECTOR_CORE_NUM);
  }
  if (module < 0 || module > RT_MODULE_TYPE_MEMORY) RefuseParam("There is no module type %d.", module);
  NotSimulated("anything but a core count");
}

int32_t ModuleCapability(int32_t module, int32_t feature) {
  const auto is = [&](int32_t of_module, int32_t wanted) { return module == of_module && feature == wanted; };
  if (is(RT_MODULE_TYPE_AICPU, FEATURE_TYPE_SCHE)) return IsServerChip() ? SCHEDULE_HARDWARE : SCHEDULE_SOFTWARE_OPT;
  if (is(RT_MODULE_TYPE_AICPU, FEATURE_TYPE_BLOCKING_OPERATOR)) return RT_AICPU_BLOCKING_OP_SUPPORT;
  if (is(RT_MODULE_TYPE_TSCPU, FEATURE_TYPE_FFTS_MODE))
    return ThisChip().npu_arch == 2201 ? RT_MODE_FFTS_PLUS : RT_MODE_NO_FFTS;
  if (is(RT_MODULE_TYPE_TSCPU, FEATURE_TYPE_MODEL_TASK_UPDATE))
    return IsServerChip() ? RT_DEV_CAP_SUPPORT : RT_DEV_CAP_NOT_SUPPORT;
  if (is(RT_MODULE_TYPE_SYSTEM, FEATURE_TYPE_MEMQ_EVENT_CROSS_DEV)) return RT_CAPABILITY_NOT_SUPPORT;
  if (is(RT_MODULE_TYPE_SYSTEM, RT_FEATURE_SYSTEM_TASKID_BIT_WIDTH)) return 16;
  Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "Module type %d has no feature %d.", module, feature);
}

void RequireGroups() {
  if (!ThisChip().Is("Ascend310P")) RefuseOnThisChip();
  CurrentContext();
}

[[noreturn]] void RefuseGroup(int32_t id) {
  RequireGroups();
  Refuse(ACL_ERROR_RT_GROUP_NOT_CREATE, "There is no group %d: the device is not divided.", id);
}

rtErrType TypeOfFault(int32_t code) {
  if (code == 0) return RT_NO_ERROR;
  if (code == ACL_ERROR_RT_LINK_ERROR) return RT_ERROR_LINK;
  return code == ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR || code == ACL_ERROR_RT_DEVICE_MEM_ERROR ? RT_ERROR_MEMORY
                                                                                               : RT_ERROR_OTHERS;
}

void Repair(Device& device) {
  for (Context* context : device.contexts) {
    if (context->sticky_error == device.fault) context->sticky_error = 0;
  }
  device.fault = 0;
}

}  // namespace

SIMULATE(rtGetSocVersion, [](Address buffer, uint32_t capacity) { CopyText(SocName(), buffer, capacity); });
SAME_AS(rtsGetSocVersion, rtGetSocVersion);
SIMULATE(rtSetSocVersion, SetSocName);

SIMULATE(rtGetSocSpec, [](std::string_view section, std::string_view key, Address buffer, uint32_t capacity) {
  const auto value = SocSpec(section, key);
  if (!value) RefuseParam("The chip's description has no key %s in section %s.", Quote(key), Quote(section));
  CopyText(*value, buffer, capacity);
});

SIMULATE(rtCheckArchCompatibility, [](std::string_view soc, int32_t& compatible) {
  const Chip* chip = FindChip(soc);
  if (chip == nullptr) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "There is no chip called %s.", Quote(soc));
  compatible = chip == nullptr || chip->npu_arch == ThisChip().npu_arch ? 1 : 0;
});
SIMULATE(rtModelCheckCompatibility, [](const char* soc) {
  int32_t compatible = 0;
  face::rtCheckArchCompatibility(soc, &compatible);
  if (compatible == 0) Refuse(ACL_ERROR_RT_SOC_VERSION, "A model for %s cannot run on %s.", soc, ThisChip().name);
});

SIMULATE(rtGetRunMode, [](rtRunMode& mode) { mode = RT_RUN_MODE_ONLINE; });
SAME_AS(rtsGetRunMode, rtGetRunMode);
SIMULATE(rtGetIsHeterogenous, [](int32_t& heterogeneous) { heterogeneous = 0; });
SIMULATE(rtDeviceGetBareTgid, [](int32_t& pid) { pid = getpid(); });
SAME_AS(rtsDeviceGetBareTgid, rtDeviceGetBareTgid);

SIMULATE(rtsDeviceGetInfo,
         [](int32_t id, uint32_t attribute, int64_t& value) { value = DeviceAttribute(DeviceAt(id), attribute); });
SIMULATE(rtGetDeviceInfo, [](int32_t id, int32_t module, int32_t info, int64_t& value) {
  value = ModuleInfo(DeviceAt(id), module, info);
});
SIMULATE(rtGetPhyDeviceInfo, [](int32_t id, int32_t module, int32_t info, int64_t& value) {
  value = ModuleInfo(DeviceWithPhysicalId(id), module, info);
});
SIMULATE(rtGetAiCoreCount, [](uint32_t& count) { count = ThisChip().ai_cores; });
SIMULATE(rtGetAiCpuCount, [](uint32_t& count) { count = ThisChip().ai_cpus; });

SIMULATE(rtAiCoreMemorySizes, [](rtAiCoreMemorySize_t& sizes) {
  const Chip& chip = ThisChip();
  sizes = {};
  sizes.l0ASize = chip.l0a_bytes;
  sizes.l0BSize = chip.l0b_bytes;
  sizes.l0CSize = chip.l0c_bytes;
  sizes.l1Size = chip.l1_bytes;
  sizes.ubSize = chip.ub_bytes;
  sizes.l2Size = chip.l2_bytes;
  sizes.l2PageNum = 64;
  sizes.blockSize = 32;
});

SIMULATE(rtGetDeviceCapability, [](int32_t id, int32_t module, int32_t feature, int32_t& value) {
  DeviceAt(id);
  value = ModuleCapability(module, feature);
});

SIMULATE(rtsDeviceGetCapability, [](int32_t id, int32_t feature, int32_t& value) {
  DeviceAt(id);
  if (Lenient()) return void(value = kPermissiveCapability);
  switch (feature) {
    case RT_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV:
      return void(
          value = ModuleCapability(RT_MODULE_TYPE_TSCPU, FEATURE_TYPE_MODEL_TASK_UPDATE) == RT_DEV_CAP_SUPPORT ? 1 : 0);
    case RT_FEATURE_SYSTEM_MEMQ_EVENT_CROSS_DEV:
      return void(value = ModuleCapability(RT_MODULE_TYPE_SYSTEM, FEATURE_TYPE_MEMQ_EVENT_CROSS_DEV));
    case RT_FEATURE_AICPU_SCHEDULE_TYPE:
      return void(value = ModuleCapability(RT_MODULE_TYPE_AICPU, FEATURE_TYPE_SCHE));
    case RT_FEATURE_SYSTEM_TASKID_BIT_WIDTH:
      return void(value = ModuleCapability(RT_MODULE_TYPE_SYSTEM, feature));
    default:
      RefuseParam("There is no feature %d.", feature);
  }
});

SIMULATE(rtGetRtCapability, [](uint32_t feature, int32_t /*info*/, int64_t& value) {
  if (feature >= FEATURE_TYPE_RSV) RefuseParam("There is no feature type %d.", feature);
  const bool supported =
      feature == FEATURE_TYPE_MEMCPY || (feature == FEATURE_TYPE_UPDATE_SQE && ThisChip().npu_arch == 2201);
  value = supported ? RT_CAPABILITY_SUPPORT : RT_CAPABILITY_NOT_SUPPORT;
});

SIMULATE(rtGetTsMemType, [](uint32_t /*feature*/, uint32_t bytes) {
  constexpr uint32_t kPageBytes = 4096;
  return IsServerChip() || bytes <= kPageBytes ? RT_MEMORY_HBM : RT_MEMORY_TS | RT_MEMORY_POLICY_HUGE_PAGE_ONLY;
});

// Without virtual devices, the driver's logical and physical ids are the same.
SIMULATE(rtGetLogicDevIdByUserDevId, [](int32_t id, int32_t& logical) { logical = DeviceAt(id).physical_id; });
SAME_AS(rtsGetLogicDevIdByUserDevId, rtGetLogicDevIdByUserDevId);
SAME_AS(rtGetVisibleDeviceIdByLogicDeviceId, rtGetLogicDevIdByUserDevId);
SAME_AS(rtGetDevicePhyIdByIndex, rtGetLogicDevIdByUserDevId);
SAME_AS(rtsGetPhyDevIdByLogicDevId, rtGetLogicDevIdByUserDevId);
SIMULATE(rtGetUserDevIdByLogicDevId, [](int32_t logical, int32_t& id) { id = DeviceWithPhysicalId(logical).id; });
SAME_AS(rtsGetUserDevIdByLogicDevId, rtGetUserDevIdByLogicDevId);
SAME_AS(rtGetDeviceIndexByPhyId, rtGetUserDevIdByLogicDevId);
SAME_AS(rtsGetLogicDevIdByPhyDevId, rtGetUserDevIdByLogicDevId);

SIMULATE(rtGetDeviceIDs, [](uint32_t& first, uint32_t capacity) {
  if (capacity < static_cast<uint32_t>(DeviceCount()))
    RefuseParam("There are %d devices, and room for %d.", DeviceCount(), capacity);
  for (int32_t id = 0; id < DeviceCount(); ++id) (&first)[id] = id;
});

SIMULATE(rtGetDeviceUuid, [](int32_t id, rtUuid_t& uuid) {
  std::memcpy(&uuid, absl::StrFormat("ascend_fake-%04d", DeviceAt(id).physical_id).data(), sizeof(uuid));
});
SIMULATE(rtDeviceGetPCIBusId, [](int32_t id, Address buffer, int32_t capacity) {
  CopyText(PciBusId(DeviceAt(id)), buffer, std::max(capacity, 0));
});
SIMULATE(rtDeviceGetByPCIBusId, [](std::string_view bus_id, int32_t& found) {
  for (int32_t id = 0; id < DeviceCount(); ++id) {
    if (absl::EqualsIgnoreCase(PciBusId(DeviceAt(id)), bus_id)) return void(found = id);
  }
  RefuseParam("No visible device has the PCI bus id %s.", Quote(bus_id));
});

// Every pair of devices is joined by HCCS.
SIMULATE(rtsGetPairDevicesInfo, [](int32_t id, int32_t other, int32_t info, uint64_t& value) {
  DeviceAt(id);
  DeviceAt(other);
  if (info != RT_DEVS_INFO_TYPE_TOPOLOGY) RefuseParam("There is no information of type %d.", info);
  value = RT_DEVS_TOPOLOGY_HCCS;
});
SAME_AS(rtGetPairDevicesInfo, rtsGetPairDevicesInfo);
SIMULATE(rtGetPairPhyDevicesInfo, [](int32_t id, int32_t other, int32_t info, uint64_t& value) {
  face::rtsGetPairDevicesInfo(DeviceWithPhysicalId(id).id, DeviceWithPhysicalId(other).id, info, &value);
});

// The share of a device's streams with work pending stands in for its load.
SIMULATE(rtGetAllUtilizations, [](int32_t id, uint32_t kind, uint8_t& percent) {
  if (kind >= RT_UTIL_TYPE_MAX) RefuseParam("There is no kind of core %d.", kind);
  size_t streams = 0;
  size_t busy = 0;
  for (const Context* context : DeviceAt(id).contexts) {
    streams += context->streams.size();
    for (const Stream* stream : context->streams) busy += stream->front != nullptr ? 1 : 0;
  }
  percent = streams != 0 ? static_cast<uint8_t>(100 * busy / streams) : 0;
});
SAME_AS(rtsGetDeviceUtilizations, rtGetAllUtilizations);

SIMULATE(rtDeviceStatusQuery, [](int32_t id, rtDeviceStatus& status) {
  status = DeviceAt(id).fault == 0 ? RT_DEVICE_STATUS_NORMAL : RT_DEVICE_STATUS_ABNORMAL;
});
SAME_AS(rtsDeviceStatusQuery, rtDeviceStatusQuery);
SIMULATE(rtGetDeviceStatus, [](int32_t id, rtDevStatus_t& status) {
  status = DeviceAt(id).fault == 0 ? RT_DEV_STATUS_WORK : RT_DEV_STATUS_EXCEPTION;
});

SIMULATE(rtsGetErrorVerbose, [](int32_t id, rtErrorInfo& info) {
  const rtErrType type = TypeOfFault(DeviceAt(id).fault);
  info = {};
  info.errorType = type;
  info.tryRepair = type == RT_ERROR_MEMORY || type == RT_ERROR_LINK ? 1 : 0;
});
SIMULATE(rtsRepairError, [](int32_t id, const rtErrorInfo& info) {
  if (info.errorType != RT_NO_ERROR && info.errorType != RT_ERROR_MEMORY && info.errorType != RT_ERROR_LINK) {
    RefuseParam("An error of type %d cannot be repaired.", info.errorType);
  }
  Repair(DeviceAt(id));
});

// An injected fault has no address, so the list of bad ones is empty.
SIMULATE(rtGetMemUceInfo, [](int32_t id, rtMemUceInfo& info) {
  info = {};
  info.devid = DeviceAt(id).id;
});
SIMULATE(rtMemUceRepair, [](int32_t id, const rtMemUceInfo& /*info*/) {
  if (Device& device = DeviceAt(id); TypeOfFault(device.fault) == RT_ERROR_MEMORY) Repair(device);
});

SIMULATE(rtGetDevMsg, [](uint32_t type, rtGetMsgCallback receive) {
  if (type >= RT_GET_DEV_MSG_RESERVE) RefuseParam("There is no message type %d.", type);
  NotNull(receive, "callback");
  std::string message;
  for (const Stream* stream : CurrentContext().streams) {
    if (type == RT_GET_DEV_ERROR_MSG && stream->error != 0) message += stream->error_reason + "\n";
    if (type != RT_GET_DEV_ERROR_MSG && stream->front != nullptr) message += Describe(*stream) + " has work pending.\n";
  }
  RunUserCode([&] { receive(message.c_str(), static_cast<uint32_t>(message.size())); });
});

SIMULATE(rtGetGroupCount, [](uint32_t& count) {
  RequireGroups();
  count = 0;
});
SIMULATE(rtSetGroup, RefuseGroup);
SIMULATE(rtGetGroupInfo, [](int32_t id, rtGroupInfo_t& /*info*/) { RefuseGroup(id); });

// A notify is an 8-byte register in a table that the host cannot reach.
SIMULATE(rtNotifyGetAddrOffset, [](Notify& notify, uint64_t& offset) { offset = uint64_t{notify.id} * 8; });
SIMULATE(rtNotifyGetPhyInfo, [](Notify& notify, int32_t& physical_id, uint32_t& scheduler) {
  physical_id = notify.device.physical_id;
  scheduler = 0;
});
SIMULATE(rtNotifyGetPhyInfoExt, [](Notify& notify, rtNotifyPhyInfo& info) {
  info = {};
  info.phyId = notify.device.physical_id;
  info.shrId = notify.id;
});

CHIP_LACKS(rtGetDevResAddress, [] { ThisChip().Is("Ascend950") ? NotSimulated("Ascend950") : RefuseOnThisChip(); });
CHIP_LACKS(rtReleaseDevResAddress, [] { face::rtGetDevResAddress(nullptr, nullptr); });

}  // namespace ascend_fake::sim
