// What the machine says about itself, and its settings.
#include <unistd.h>

#include <chrono>
#include <utility>

#include "tests/support/device_test.h"
#include "tests/support/host.h"

namespace ascend_fake {
namespace {

using ::testing::ElementsAre;

constexpr int kParam = ACL_ERROR_RT_PARAM_INVALID;
constexpr int kUnsupported = ACL_ERROR_RT_FEATURE_NOT_SUPPORT;

class PlatformTest : public DeviceTest {
 protected:
  static int64_t Attribute(aclrtDevAttr attribute) {
    int64_t value = -1;
    EXPECT_OK(aclrtGetDeviceInfo(0, attribute, &value));
    return value;
  }
};

TEST_F(PlatformTest, OlderTwinsAnswerAsTheNewerCallsDo) {
  int64_t link = -1;
  EXPECT_OK(rtGetPairDevicesInfo(0, 1, RT_DEVS_INFO_TYPE_TOPOLOGY, &link));
  EXPECT_EQ(std::exchange(link, -1), RT_DEVS_TOPOLOGY_HCCS);
  EXPECT_OK(rtGetPairPhyDevicesInfo(0, 1, RT_DEVS_INFO_TYPE_TOPOLOGY, &link));
  EXPECT_EQ(link, RT_DEVS_TOPOLOGY_HCCS);
  EXPECT_OK(rtModelCheckCompatibility("Ascend910B1", nullptr));
  EXPECT_EQ(rtModelCheckCompatibility("Ascend310P3", nullptr), ACL_ERROR_RT_SOC_VERSION);

  NewNotify();
  aclrtNotify notify = NewNotify();
  uint32_t id = 0;
  rtNotifyPhyInfo place = {};
  EXPECT_OK(aclrtGetNotifyId(notify, &id));
  EXPECT_OK(rtNotifyGetPhyInfoExt(notify, &place));
  EXPECT_EQ(place.shrId, id);

  void* device = NewDeviceBuffer(4);
  EXPECT_OK(rtMemcpyHostTask(device, 4, "abc", 4, RT_MEMCPY_HOST_TO_DEVICE, nullptr));
  EXPECT_STREQ(ReadDevice<char>(device, 4).data(), "abc");
  EXPECT_EQ(rtMemcpyHostTask(device, 4, device, 4, RT_MEMCPY_DEVICE_TO_DEVICE, nullptr), kUnsupported);

  rtDevStatus_t status = RT_DEV_STATUS_RESERVED;
  EXPECT_OK(rtGetDeviceStatus(1, &status));
  EXPECT_EQ(status, RT_DEV_STATUS_WORK);
  InjectDeviceFault(1, ACL_ERROR_RT_DEVICE_MEM_ERROR);
  EXPECT_OK(rtGetDeviceStatus(1, &status));
  EXPECT_EQ(status, RT_DEV_STATUS_EXCEPTION);
}

TEST_F(PlatformTest, EveryChipDescribesItselfAlikeThroughEachCall) {
  for (const Chip& chip : kChips) {
    RestartMachine(OnChip(chip.name));
    char text[32] = {};
    uint32_t cores = 0;
    int64_t l2_bytes = 0;
    EXPECT_STREQ(aclrtGetSocName(), chip.name);
    EXPECT_EQ(Attribute(ACL_DEV_ATTR_VECTOR_CORE_NUM), chip.vector_cores);
    EXPECT_EQ(Attribute(ACL_DEV_ATTR_NPU_ARCH), chip.npu_arch);
    EXPECT_OK(rtGetAiCoreCount(&cores));
    EXPECT_EQ(cores, Attribute(ACL_DEV_ATTR_AICORE_CORE_NUM));
    EXPECT_OK(aclGetDeviceCapability(0, ACL_DEVICE_INFO_L2_SIZE, &l2_bytes));
    EXPECT_OK(rtGetSocSpec("SoCInfo", "l2_size", text, sizeof(text)));
    EXPECT_EQ(text, std::to_string(l2_bytes));
  }
}

TEST_F(PlatformTest, TheDefaultChip) {
  char text[12] = {};
  int32_t value = 0;
  EXPECT_EQ(Attribute(ACL_DEV_ATTR_CUBE_CORE_NUM), 20);
  EXPECT_EQ(Attribute(ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE), int64_t{64} << 30);
  EXPECT_EQ(rtGetSocVersion(text, 11), kParam);
  EXPECT_OK(rtGetSocVersion(text, 12));
  EXPECT_STREQ(text, "Ascend910B3");
  EXPECT_EQ(rtGetSocSpec("SoCInfo", "colour", text, 12), kParam);
  EXPECT_EQ(rtSetSocVersion("Ascend310P3"), kParam);
  EXPECT_OK(aclrtCheckArchCompatibility("Ascend910B1", &value));
  EXPECT_EQ(value, 1);
  EXPECT_OK(aclrtCheckArchCompatibility("Ascend310P3", &value));
  EXPECT_EQ(value, 0);
  EXPECT_OK(aclrtGetDeviceCapability(0, ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV, &value));
  EXPECT_EQ(value, ACL_DEV_FEATURE_SUPPORT);
  EXPECT_EQ(aclrtSetGroup(0), kUnsupported);
  EXPECT_EQ(aclrtCreateGroupInfo(), nullptr);
}

TEST_F(PlatformTest, Versions) {
  char package[] = "runtime";
  char text[ACL_PKG_VERSION_MAX_SIZE] = {};
  int32_t number = 0;
  aclCANNPackageVersion parts = {};
  EXPECT_OK(aclsysGetVersionStr(package, text));
  EXPECT_OK(aclsysGetVersionNum(package, &number));
  EXPECT_OK(aclsysGetCANNVersion(ACL_PKG_NAME_CANN, &parts));
  EXPECT_STREQ(text, "9.1.0");
  EXPECT_EQ(number, 90100000);
  EXPECT_EQ(std::string(parts.majorVersion) + "." + parts.minorVersion + "." + parts.releaseVersion, parts.version);
}

// EX-043
TEST_F(PlatformTest, IdsMapThroughTheVisibleDevices) {
  const ScopedVariable visible("ASCEND_RT_VISIBLE_DEVICES", "1,3");
  RestartMachine(MachineOptions::Faithful());
  int32_t id = 0;
  char bus[16] = {};
  EXPECT_OK(aclrtGetLogicDevIdByUserDevId(1, &id));
  EXPECT_EQ(id, 3);
  EXPECT_OK(aclrtGetUserDevIdByPhyDevId(1, &id));
  EXPECT_EQ(id, 0);
  EXPECT_EQ(aclrtGetUserDevIdByLogicDevId(2, &id), ACL_ERROR_RT_INVALID_DEVICEID);
  EXPECT_OK(aclrtDeviceGetPCIBusId(1, bus, sizeof(bus)));
  EXPECT_OK(aclrtDeviceGetByPCIBusId(bus, &id));
  EXPECT_EQ(id, 1);
}

// EX-048, EX-049, EX-050, MEM-059
TEST_F(PlatformTest, PeerAccessGoesOneWay) {
  const auto enabled = [](int32_t from, int32_t to) {
    int32_t status = -1;
    EXPECT_OK(aclrtDevicePeerAccessStatus(from, to, &status));
    return status;
  };
  int32_t can = 0;
  EXPECT_EQ(aclrtDeviceCanAccessPeer(&can, 0, 0), ACL_ERROR_INVALID_PARAM);
  EXPECT_OK(rtDeviceCanAccessPeer(&can, 0, 0));
  EXPECT_EQ(aclrtDeviceEnablePeerAccess(0, 0), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtDeviceDisablePeerAccess(0), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtDeviceEnablePeerAccess(1, 1), ACL_ERROR_FEATURE_UNSUPPORTED);
  OnAnotherThread([] { EXPECT_EQ(aclrtDeviceEnablePeerAccess(1, 0), ACL_ERROR_RT_CONTEXT_NULL); });
  EXPECT_OK(aclrtDeviceEnablePeerAccess(1, 0));
  EXPECT_EQ(enabled(0, 1), 1);
  EXPECT_EQ(enabled(1, 0), 0);
  EXPECT_OK(aclrtDeviceDisablePeerAccess(1));
  EXPECT_EQ(enabled(0, 1), 0);
}

TEST_F(PlatformTest, AContextsParametersEndWithIt) {
  int64_t value = -1;
  EXPECT_EQ(aclrtCtxSetSysParamOpt(ACL_OPT_DETERMINISTIC, 4), kParam);
  EXPECT_EQ(aclrtCtxSetSysParamOpt(ACL_OPT_ENABLE_KERNEL_EARLY_START, 1), ACL_ERROR_INVALID_PARAM);
  EXPECT_OK(aclrtCtxSetSysParamOpt(ACL_OPT_DETERMINISTIC, 2));
  EXPECT_OK(aclrtCtxGetSysParamOpt(ACL_OPT_DETERMINISTIC, &value));
  EXPECT_EQ(value, 2);
  EXPECT_OK(aclrtGetSysParamOpt(ACL_OPT_DETERMINISTIC, &value));
  EXPECT_EQ(value, 0);
  ASSERT_OK(aclrtResetDevice(0));
  ASSERT_OK(aclrtSetDevice(0));
  EXPECT_EQ(aclrtCtxGetSysParamOpt(ACL_OPT_DETERMINISTIC, &value), ACL_ERROR_RT_SYSPARAMOPT_NOT_SET);
}

TEST_F(PlatformTest, OverflowModesAndLimits) {
  auto mode = ACL_RT_OVERFLOW_MODE_UNDEF;
  size_t bytes = 0;
  EXPECT_OK(aclrtGetDeviceSatMode(&mode));
  EXPECT_EQ(mode, ACL_RT_OVERFLOW_MODE_INFNAN);
  EXPECT_OK(aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_SATURATION));
  EXPECT_OK(aclrtGetDeviceSatMode(&mode));
  EXPECT_EQ(mode, ACL_RT_OVERFLOW_MODE_SATURATION);
  EXPECT_EQ(aclrtDeviceSetLimit(ACL_RT_DEV_LIMIT_SIMT_STACK_SIZE, 1024), kUnsupported);
  EXPECT_OK(aclrtDeviceSetLimit(ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE, 65536));
  EXPECT_OK(aclrtDeviceGetLimit(ACL_RT_DEV_LIMIT_SIMD_STACK_SIZE, &bytes));
  EXPECT_EQ(bytes, 65536U);
}

// EX-018
TEST_F(PlatformTest, AKernelThatOutlastsTheRoundedTimeoutFails) {
  uint64_t step = 0;
  uint64_t actual = 0;
  ASSERT_OK(aclrtGetOpTimeOutInterval(&step));
  ASSERT_OK(aclrtSetOpExecuteTimeOutV2(1, &actual));
  EXPECT_EQ(actual, step);
  ASSERT_OK(Enqueue(nullptr, "in time", Kernel().Takes(std::chrono::microseconds(step))));
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
  ASSERT_OK(Enqueue(nullptr, "late", Kernel().Takes(std::chrono::microseconds(step + 1))));
  EXPECT_EQ(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_AICORE_TIMEOUT);
}

TEST_F(PlatformTest, AFaultIsReportedAndRepaired) {
  InjectDeviceFault(0, ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR);
  auto status = ACL_RT_DEVICE_STATUS_NORMAL;
  aclrtErrorInfo info = {};
  EXPECT_OK(aclrtQueryDeviceStatus(0, &status));
  EXPECT_EQ(status, ACL_RT_DEVICE_STATUS_ABNORMAL);
  EXPECT_OK(aclrtGetErrorVerbose(0, &info));
  EXPECT_EQ(info.errorType, ACL_RT_ERROR_MEMORY);
  EXPECT_OK(aclrtRepairError(0, &info));
  EXPECT_OK(aclrtSynchronizeDevice());
}

TEST_F(PlatformTest, AStreamFromAConfigHandle) {
  aclrtStreamConfigHandle* config = aclrtCreateStreamConfigHandle();
  const uint32_t wanted = 3;
  uint32_t priority = 0;
  aclrtStream stream = nullptr;
  EXPECT_EQ(aclrtSetStreamConfigOpt(config, ACL_RT_STREAM_PRIORITY, &wanted, 1), ACL_ERROR_INVALID_PARAM);
  EXPECT_OK(aclrtSetStreamConfigOpt(config, ACL_RT_STREAM_PRIORITY, &wanted, sizeof(wanted)));
  ASSERT_OK(aclrtCreateStreamV2(&stream, config));
  EXPECT_OK(aclrtDestroyStreamConfigHandle(config));
  EXPECT_OK(aclrtStreamGetPriority(stream, &priority));
  EXPECT_EQ(priority, wanted);
  EXPECT_OK(aclrtDestroyStream(stream));
}

TEST_F(PlatformTest, ASnapshotFinishesWorkAndTellsItsCallbacks) {
  std::vector<int32_t> devices;
  const auto note = [](int32_t device, void* log) -> uint32_t {
    static_cast<std::vector<int32_t>*>(log)->push_back(device);
    return 0;
  };
  ASSERT_OK(aclrtSnapShotCallbackRegister(ACL_RT_SNAPSHOT_RESTORE_POST, note, &devices));
  ASSERT_OK(Enqueue(nullptr, "pending", Kernel()));
  EXPECT_EQ(aclrtSnapShotProcessBackup(getpid(), nullptr), ACL_ERROR_SNAPSHOT_BACKUP_FAILED);
  EXPECT_OK(aclrtSnapShotProcessLock(getpid(), nullptr));
  EXPECT_OK(aclrtSnapShotProcessBackup(getpid(), nullptr));
  EXPECT_TRUE(Launches()[0].ran());
  EXPECT_OK(aclrtSnapShotProcessRestore(getpid(), nullptr));
  EXPECT_OK(aclrtSnapShotProcessUnlock(getpid(), nullptr));
  EXPECT_EQ(aclrtSnapShotProcessUnlock(getpid(), nullptr), ACL_ERROR_SNAPSHOT_UNLOCK_FAILED);
  EXPECT_THAT(devices, ElementsAre(0));
}

TEST_F(PlatformTest, TheApplicationsLogIsFormattedWhenItIsPrinted) {
  const ScopedVariable printed("ASCEND_SLOG_PRINT_TO_STDOUT", "1");
  ::testing::internal::CaptureStdout();
  aclAppLog(ACL_ERROR, "Load", "loader.cc", 7, "%s %d%%", "at", 50);
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "[ERROR] APP loader.cc:7 Load: at 50%\n");
}

}  // namespace
}  // namespace ascend_fake
