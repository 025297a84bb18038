// acl*: versions, what the devices are, and settings.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iterator>

#include "sim/dispatch/behaviour.h"
#include "sim/platform/description.h"
#include "sim/platform/limits.h"

namespace ascend_fake::sim {
namespace {

// The release whose behaviour is simulated. Every package reports it.
constexpr char kVersion[] = "9.1.0";
constexpr int32_t kVersionNumber = 90100000;

constexpr aclCannAttr kCannAttributes[] = {ACL_CANN_ATTR_INF_NAN, ACL_CANN_ATTR_BF16, ACL_CANN_ATTR_JIT_COMPILE};

void RequireNull(const void* reserved, const char* name) {
  if (reserved != nullptr) Refuse(ACL_ERROR_INVALID_PARAM, "%s is reserved and must be null.", name);
}

void RequirePackage(std::string_view name) {
  if (name.empty()) Refuse(ACL_ERROR_INVALID_FILE, "The package's name is empty.");
}

void RequireOwnProcess(int pid) {
  if (pid != getpid())
    Refuse(ACL_ERROR_INVALID_PARAM, "The pid is %d, but only this process, %d, is allowed.", pid, getpid());
}

uint32_t PeerOf(int32_t id, int32_t peer) {
  if (id == peer) Refuse(ACL_ERROR_INVALID_PARAM, "Device %d cannot be its own peer.", id);
  return DeviceAt(peer).physical_id;
}

void FillAtomicCapabilities(uint32_t* capabilities, const uint32_t* operations, uint32_t count, bool with_host) {
  if (count == 0) Refuse(ACL_ERROR_INVALID_PARAM, "The count is 0.");
  for (uint32_t i = 0; i < count; ++i) capabilities[i] = AtomicCapabilities(operations[i], with_host);
}

uint32_t& LimitOf(uint32_t limit) {
  if (limit > ACL_RT_DEV_LIMIT_SIMT_PRINTF_FIFO_SIZE) Refuse(ACL_ERROR_INVALID_PARAM, "There is no limit %d.", limit);
  return DeviceLimit(limit + RT_LIMIT_TYPE_SIMT_STACK_SIZE);
}

// The caller may read and write the members, so this is a real struct and not a handle.
struct StreamConfigs {
  std::vector<std::unique_ptr<aclrtStreamConfigHandle>> all;
};

template <typename T>
void SetOption(T& option, const void* value, size_t size) {
  const size_t option_size = sizeof(T);                   // NOLINT(bugprone-sizeof-expression)
  if (size != option_size && size != sizeof(uint32_t)) {  // NOLINT(misc-redundant-expression): for some T.
    Refuse(ACL_ERROR_INVALID_PARAM, "The value has %d bytes, but this option has %d.", size, option_size);
  }
  option = {};
  std::memcpy(static_cast<void*>(&option), value, size);
}

}  // namespace

SIMULATE(aclrtGetVersion, [](int32_t& major, int32_t& minor, int32_t& patch) {
  major = ACL_MAJOR_VERSION;
  minor = ACL_MINOR_VERSION;
  patch = ACL_PATCH_VERSION;
});
SIMULATE(aclsysGetVersionStr, [](std::string_view package, Address text) {
  RequirePackage(package);
  CopyText(kVersion, text, ACL_PKG_VERSION_MAX_SIZE);
});
SIMULATE(aclsysGetVersionNum, [](std::string_view package, int32_t& number) {
  RequirePackage(package);
  number = kVersionNumber;
});
SIMULATE(aclsysGetCANNVersion, [](uint32_t package, aclCANNPackageVersion& version) {
  if (package > ACL_PKG_NAME_DRIVER) Refuse(ACL_ERROR_INVALID_PARAM, "There is no package %d.", package);
  version = {"", {kVersion[0]}, {kVersion[2]}, {kVersion[4]}, "", ""};
  CopyText(kVersion, version.version, sizeof(version.version));
});

SIMULATE(aclGetCannAttributeList, [](const aclCannAttr*& list, size_t& count) {
  list = kCannAttributes;
  count = std::size(kCannAttributes);
});
SIMULATE(aclGetCannAttribute, [](uint32_t attribute, int32_t& value) {
  if (attribute >= std::size(kCannAttributes)) Refuse(ACL_ERROR_INVALID_PARAM, "There is no attribute %d.", attribute);
  // The newer chips have both number formats, and come with their operators compiled.
  value = IsServerChip() == (attribute != ACL_CANN_ATTR_JIT_COMPILE) ? 1 : 0;
});

// CANN writes its log to files unless this variable sends it to standard output. We write no files.
SIMULATE(aclAppLog, [](uint32_t level, const char* function, const char* file, uint32_t line, const char* text) {
  constexpr const char* kLevels[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
  const bool printed = absl::NullSafeStringView(std::getenv("ASCEND_SLOG_PRINT_TO_STDOUT")) == "1";
  if (!printed || level > ACL_ERROR || function == nullptr || file == nullptr || text == nullptr) return;
  absl::PrintF("[%s] APP %s:%d %s: %s\n", kLevels[level], file, line, function, text);
});

SIMULATE(aclrtGetSocName, SocName);
SAME_AS(aclrtCheckArchCompatibility, rtCheckArchCompatibility);
SAME_AS(aclrtGetRunMode, rtGetRunMode);
SAME_AS(aclrtDeviceGetBareTgid, rtDeviceGetBareTgid);
SAME_AS(aclrtGetDeviceInfo, rtsDeviceGetInfo);
SAME_AS(aclrtGetDeviceCapability, rtsDeviceGetCapability);
SIMULATE(aclGetDeviceCapability, [](int32_t id, uint32_t what, int64_t& value) {
  constexpr uint32_t kAttributes[] = {RT_DEV_ATTR_AICORE_CORE_NUM, RT_DEV_ATTR_VECTOR_CORE_NUM,
                                      RT_DEV_ATTR_L2_CACHE_SIZE};
  if (what >= std::size(kAttributes)) Refuse(ACL_ERROR_INVALID_PARAM, "There is no device information %d.", what);
  value = DeviceAttribute(DeviceAt(id), kAttributes[what]);
});

SAME_AS(aclrtGetLogicDevIdByUserDevId, rtGetLogicDevIdByUserDevId);
SAME_AS(aclrtGetUserDevIdByLogicDevId, rtGetUserDevIdByLogicDevId);
SAME_AS(aclrtGetLogicDevIdByPhyDevId, rtsGetLogicDevIdByPhyDevId);
SAME_AS(aclrtGetPhyDevIdByLogicDevId, rtsGetPhyDevIdByLogicDevId);
SAME_AS(aclrtGetUserDevIdByPhyDevId, rtsGetLogicDevIdByPhyDevId);
SAME_AS(aclrtGetPhyDevIdByUserDevId, rtsGetPhyDevIdByLogicDevId);
SAME_AS(aclrtDeviceGetUuid, rtGetDeviceUuid);
SAME_AS(aclrtDeviceGetPCIBusId, rtDeviceGetPCIBusId);
SAME_AS(aclrtDeviceGetByPCIBusId, rtDeviceGetByPCIBusId);
SIMULATE(aclrtGetDevicesTopo, [](uint32_t id, uint32_t other, uint64_t& value) {
  face::rtsGetPairDevicesInfo(id, other, RT_DEVS_INFO_TYPE_TOPOLOGY, &value);
});

SIMULATE(aclrtDeviceGetHostAtomicCapabilities,
         [](Address capabilities, Address operations, uint32_t count, int32_t id) {
           DeviceAt(id);
           FillAtomicCapabilities(capabilities, operations, count, /*with_host=*/true);
         });
SIMULATE(aclrtDeviceGetP2PAtomicCapabilities,
         [](Address capabilities, Address operations, uint32_t count, int32_t id, int32_t peer) {
           PeerOf(DeviceAt(id).id, peer);
           FillAtomicCapabilities(capabilities, operations, count, /*with_host=*/false);
         });

SIMULATE(aclrtGetDeviceUtilizationRate, [](int32_t id, aclrtUtilizationInfo& info) {
  RequireNull(info.utilizationExtend, "utilizationExtend");
  const auto percent = [&](rtTypeUtil_t kind) {
    uint8_t value = 0;
    face::rtGetAllUtilizations(id, kind, &value);
    return value;
  };
  constexpr int32_t kNotSupported = -1;
  info = {percent(RT_UTIL_TYPE_AICORE), percent(RT_UTIL_TYPE_AIVECTOR), percent(RT_UTIL_TYPE_AICPU), kNotSupported,
          nullptr};
});

SAME_AS(aclrtQueryDeviceStatus, rtDeviceStatusQuery);
SAME_AS(aclrtGetErrorVerbose, rtsGetErrorVerbose);
SAME_AS(aclrtRepairError, rtsRepairError);
SIMULATE(aclrtGetMemUceInfo, [](uint32_t id, aclrtMemUceInfo& /*first*/, size_t /*capacity*/, size_t& count) {
  rtMemUceInfo info = {};
  face::rtGetMemUceInfo(id, &info);
  count = info.count;
});
SIMULATE(aclrtMemUceRepair, [](uint32_t id, aclrtMemUceInfo& /*first*/) {
  rtMemUceInfo info = {};
  face::rtMemUceRepair(id, &info);
});

SAME_AS(aclrtGetGroupCount, rtGetGroupCount);
SAME_AS(aclrtSetGroup, rtSetGroup);

// No simulated device is divided into groups, so there is never a list of them to make, fill or destroy.
SIMULATE(aclrtCreateGroupInfo, []() -> aclrtGroupInfo* {
  face::rtSetGroup(0);
  return nullptr;
});
SIMULATE(aclrtDestroyGroupInfo,
         [](Address /*list*/) { Refuse(ACL_ERROR_INVALID_PARAM, "aclrtCreateGroupInfo made no such list."); });
SIMULATE(aclrtGetAllGroupInfo, [](Address /*list*/) { face::rtSetGroup(0); });
SIMULATE(aclrtGetGroupInfoDetail, [](Address /*list*/, int32_t index) { face::rtSetGroup(index); });

SIMULATE(aclrtDeviceCanAccessPeer,
         [](int32_t& can, int32_t id, int32_t peer) { face::rtsDeviceCanAccessPeer(id, PeerOf(id, peer), &can); });
SIMULATE(aclrtDeviceEnablePeerAccess, [](int32_t peer, uint32_t flags) {
  if (flags != 0) Refuse(ACL_ERROR_FEATURE_UNSUPPORTED, "The flags are %d, but must be 0.", flags);
  const int32_t id = CurrentDeviceId();
  face::rtEnableP2P(id, PeerOf(id, peer), 0);
});
SIMULATE(aclrtDeviceDisablePeerAccess, [](int32_t peer) {
  const int32_t id = CurrentDeviceId();
  face::rtDisableP2P(id, PeerOf(id, peer));
});
SIMULATE(aclrtDevicePeerAccessStatus, [](int32_t id, int32_t peer, uint32_t& enabled) {
  face::rtGetP2PStatus(id, DeviceAt(peer).physical_id, &enabled);
});

SAME_AS(aclrtSetSysParamOpt, rtSetSysParamOpt);
SAME_AS(aclrtGetSysParamOpt, rtGetSysParamOpt);
SAME_AS(aclrtCtxSetSysParamOpt, rtCtxSetSysParamOpt);
SAME_AS(aclrtCtxGetSysParamOpt, rtCtxGetSysParamOpt);
SAME_AS(aclrtSetDeviceSatMode, rtSetDeviceSatMode);
SAME_AS(aclrtGetDeviceSatMode, rtGetDeviceSatMode);
SAME_AS(aclrtSetTsDevice, rtSetTSDevice);

SAME_AS(aclrtSetOpWaitTimeout, rtSetOpWaitTimeOut);
SAME_AS(aclrtSetOpExecuteTimeOut, rtSetOpExecuteTimeOut);
SAME_AS(aclrtSetOpExecuteTimeOutWithMs, rtSetOpExecuteTimeOutWithMs);
SAME_AS(aclrtSetOpExecuteTimeOutV2, rtSetOpExecuteTimeOutV2);
SAME_AS(aclrtGetOpExecuteTimeout, rtGetOpExecuteTimeoutV2);
SAME_AS(aclrtGetOpTimeOutInterval, rtGetOpTimeOutInterval);

ACCEPT(aclrtDeviceSetLimit, [](uint32_t limit, size_t value) {
  if (value > UINT32_MAX) Refuse(ACL_ERROR_INVALID_PARAM, "The value, %d, does not fit 32 bits.", value);
  LimitOf(limit) = static_cast<uint32_t>(value);
});
SIMULATE(aclrtDeviceGetLimit, [](uint32_t limit, size_t& value) { value = LimitOf(limit); });

// Memory is coherent here, so there is nothing to flush.
ACCEPT(aclrtDeviceL2CacheFlush, [](void* reserved) {
  RequireNull(reserved, "rsv");
  CurrentContext();
});

SIMULATE(aclrtCreateStreamConfigHandle, [] {
  return PerMachine<StreamConfigs>().all.emplace_back(std::make_unique<aclrtStreamConfigHandle>()).get();
});
SIMULATE(aclrtDestroyStreamConfigHandle, [](const aclrtStreamConfigHandle& config) {
  auto& all = PerMachine<StreamConfigs>().all;
  const auto found = std::find_if(all.begin(), all.end(), [&](const auto& one) { return one.get() == &config; });
  if (found == all.end()) Refuse(ACL_ERROR_INVALID_PARAM, "aclrtCreateStreamConfigHandle made no such handle.");
  all.erase(found);
});
SIMULATE(aclrtSetStreamConfigOpt, [](aclrtStreamConfigHandle& config, uint32_t option, Address value, size_t size) {
  switch (option) {
    case ACL_RT_STREAM_WORK_ADDR_PTR:
      return SetOption(config.workptr, value, size);
    case ACL_RT_STREAM_WORK_SIZE:
      return SetOption(config.workSize, value, size);
    case ACL_RT_STREAM_FLAG:
      return SetOption(config.flag, value, size);
    case ACL_RT_STREAM_PRIORITY:
      return SetOption(config.priority, value, size);
    default:
      Refuse(ACL_ERROR_INVALID_PARAM, "There is no stream option %d.", option);
  }
});
SIMULATE(aclrtCreateStreamV2, [](void*& stream, const aclrtStreamConfigHandle& config) {
  face::aclrtCreateStreamWithConfig(&stream, config.priority, static_cast<uint32_t>(config.flag));
});

SIMULATE(aclrtSnapShotProcessLock, [](int pid, void* reserved) {
  RequireOwnProcess(pid);
  RequireNull(reserved, "reserve");
  face::rtSnapShotProcessLock();
});
SIMULATE(aclrtSnapShotProcessUnlock, [](int pid, void* reserved) {
  RequireOwnProcess(pid);
  RequireNull(reserved, "reserve");
  face::rtSnapShotProcessUnlock();
});
SIMULATE(aclrtSnapShotProcessBackup, [](int pid) {
  RequireOwnProcess(pid);
  face::rtSnapShotProcessBackup();
});
SIMULATE(aclrtSnapShotProcessRestore, [](int pid) {
  RequireOwnProcess(pid);
  face::rtSnapShotProcessRestore();
});
SAME_AS(aclrtSnapShotCallbackRegister, rtSnapShotCallbackRegister);
SAME_AS(aclrtSnapShotCallbackUnregister, rtSnapShotCallbackUnregister);

}  // namespace ascend_fake::sim
