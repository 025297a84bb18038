// Which stub a call reaches, the failure switches, and what is left for the next test.
#include <atomic>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "ascend_fake/gtest.h"
#include "stub/gert_runtime_stub.h"
#include "tests/stubs/old_style.h"

namespace old_style {
namespace {

using ascend_fake::CurrentOptions;
using ascend_fake::MachineOptions;
using testing::_;

constexpr int32_t kFaithfulDevices = 8;

// Tells which stub a call reached.
struct Counts : ge::RuntimeStub {
  explicit Counts(int32_t devices) : devices(devices) {}
  rtError_t rtGetDeviceCount(int32_t* count) override {
    *count = devices;
    return RT_ERROR_NONE;
  }
  int32_t devices;
};

int32_t DeviceCount() {
  int32_t count = -1;
  EXPECT_OK(rtGetDeviceCount(&count));
  return count;
}

int32_t DeviceCountOnAnotherThread() { return std::async(std::launch::async, DeviceCount).get(); }

rtError_t TryRt() {
  int32_t count = 0;
  return rtGetDeviceCount(&count);
}

aclError TryAcl() {
  uint32_t count = 0;
  return aclrtGetDeviceCount(&count);
}

uint32_t IdOfANewTask() {
  uint32_t id = 0;
  EXPECT_OK(LaunchByHandle(Invented(0x10), 0, Invented(1)));
  EXPECT_OK(aclrtGetThreadLastTaskId(&id));
  return id;
}

// No ascend_fake fixture: what is cleaned up here must be the stubs' own doing.
class InstallingTest : public testing::Test {
 protected:
  ~InstallingTest() override {
    ge::RuntimeStub::Reset();
    ge::AclRuntimeStub::Reset();
    ascend_fake::StartMachine(ascend_fake::DefaultOptions());
  }
};

TEST_F(InstallingTest, AThreadsStubComesBeforeTheProcesss) {
  EXPECT_EQ(ge::RuntimeStub::GetInstance(), ge::RuntimeStub::Default());
  const auto shared = std::make_shared<Counts>(20);
  ge::RuntimeStub::SetInstance(shared);
  Counts own(30);
  ge::RuntimeStub::Install(&own);
  EXPECT_EQ(ge::RuntimeStub::GetInstance(), &own);
  EXPECT_EQ(DeviceCount(), 30);
  EXPECT_EQ(DeviceCountOnAnotherThread(), 20);

  ge::RuntimeStub::Reset();
  EXPECT_EQ(shared.use_count(), 1);
  EXPECT_EQ(DeviceCount(), 30);
  ge::RuntimeStub::UnInstall(nullptr);
  EXPECT_EQ(DeviceCount(), kFaithfulDevices);
}

TEST_F(InstallingTest, AnOverrideChangesOneFunctionOfOneFamily) {
  struct NoMemory : ge::RuntimeStub {
    rtError_t rtMalloc(void**, uint64_t, rtMemType_t, uint16_t) override { return ACL_ERROR_RT_MEMORY_ALLOCATION; }
  };
  ge::RuntimeStub::SetInstance(std::make_shared<NoMemory>());
  EXPECT_OK(rtSetDevice(0));
  void* buffer = nullptr;
  EXPECT_EQ(rtMalloc(&buffer, 64, RT_MEMORY_HBM, 0), ACL_ERROR_RT_MEMORY_ALLOCATION);
  EXPECT_OK(aclrtFree(Allocate()));
}

TEST_F(InstallingTest, AStubOutlivesTheCallThatIsInsideIt) {
  struct Slow : ge::RuntimeStub {
    rtError_t rtGetDeviceCount(int32_t* count) override {
      entered.set_value();
      may_leave.get_future().wait();
      return RuntimeStub::rtGetDeviceCount(count);
    }
    std::promise<void> entered;
    std::promise<void> may_leave;
  };
  auto owner = std::make_shared<Slow>();
  Slow* slow = owner.get();
  const std::weak_ptr<Slow> watcher = owner;
  auto entered = slow->entered.get_future();
  ge::RuntimeStub::SetInstance(owner);
  owner.reset();
  std::thread caller(DeviceCount);
  entered.wait();
  ge::RuntimeStub::Reset();
  EXPECT_FALSE(watcher.expired());
  slow->may_leave.set_value();
  caller.join();
  EXPECT_TRUE(watcher.expired());
}

TEST_F(InstallingTest, EightThreadsCallWhileStubsAreSwapped) {
  ascend_fake::StartMachine(MachineOptions::Permissive());
  std::atomic<bool> done = false;
  std::atomic<int> rounds = 0;
  std::vector<std::thread> callers(8);
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      aclrtStream stream = NewStream();
      for (; !done; ++rounds) {
        const int32_t count = DeviceCount();
        EXPECT_TRUE(count == 1 || count == 20) << count;
        EXPECT_OK(LaunchByName("add", stream));
        EXPECT_OK(aclrtSetSysParamOpt(ACL_OPT_DETERMINISTIC, 1));
        EXPECT_OK(aclrtFree(Allocate()));
        std::this_thread::yield();
      }
    });
  }
  for (int swaps = 0; swaps < 200 || rounds < 2000; ++swaps) {
    ge::RuntimeStub::SetInstance(std::make_shared<Counts>(20));
    ge::AclRuntimeStub::SetInstance(std::make_shared<gert::AclRuntimeStubImpl>());
    std::this_thread::yield();
    gert::GertRuntimeStub stub;
    std::this_thread::yield();
    for (const ge::GeFakeLaunchArgs& launch : stub.GetRtsRuntimeStub().GetAllLaunchArgs()) {
      EXPECT_EQ(launch.GetArgsTilingData<AddTiling>()->length, 1024U);
    }
    stub.Clear();
    if (swaps % 2 == 0) ge::RuntimeStub::Reset();
  }
  done = true;
  for (std::thread& caller : callers) caller.join();
}

TEST_F(InstallingTest, WorkerThreadsAreRecorded) {
  gert::GertRuntimeStub stub;
  const auto work = [] {
    aclrtStream stream = NewStream();
    for (int i = 0; i < 500; ++i) {
      EXPECT_OK(LaunchByName("add", stream));
      EXPECT_OK(aclrtRecordEvent(Invented(0x20), stream));
    }
  };
  std::thread first(work);
  std::thread second(work);
  first.join();
  second.join();
  EXPECT_EQ(stub.GetRtsRuntimeStub().GetAllLaunchArgs().size(), 1000U);
  EXPECT_EQ(stub.GetAclRuntimeStub().GetRtEventRecordRecords().at(Invented(0x20)).size(), 1000U);
}

TEST_F(InstallingTest, ANestedScopeLeavesTheOuterOneWhole) {
  Counts own(30);
  ge::RuntimeStub::Install(&own);
  {
    gert::GertRuntimeStub outer;
    EXPECT_OK(LaunchByName("before"));
    {
      gert::GertRuntimeStub inner(false);
      EXPECT_OK(LaunchByName("inside"));
      EXPECT_EQ(inner.GetRtsRuntimeStub().GetAllLaunchArgs().size(), 1U);
      inner.Clear();
    }
    EXPECT_OK(LaunchByName("after"));
    EXPECT_EQ(ge::RuntimeStub::GetInstance(), &outer.GetRtsRuntimeStub());
    EXPECT_EQ(outer.GetRtsRuntimeStub().GetAllLaunchArgs().size(), 2U);
    EXPECT_NE(outer.GetRtsRuntimeStub().PopLaunchArgsByStubName("before"), nullptr);
    EXPECT_NE(outer.GetRtsRuntimeStub().PopLaunchArgsByStubName("after"), nullptr);
  }
  EXPECT_EQ(DeviceCount(), 30);
  ge::RuntimeStub::UnInstall(&own);
}

TEST_F(InstallingTest, ScopesMayEndInAnyOrder) {
  std::optional<gert::GertRuntimeStub> older(std::in_place);
  g_runtime_stub_mock = "rtFree";
  std::optional<gert::GertRuntimeStub> newer(std::in_place);
  older.reset();
  EXPECT_OK(LaunchByName("add"));
  EXPECT_EQ(newer->GetRtsRuntimeStub().GetAllLaunchArgs().size(), 1U);
  newer.reset();
  EXPECT_EQ(DeviceCount(), kFaithfulDevices);
  EXPECT_FALSE(CurrentOptions().adopt_handles);
  EXPECT_EQ(g_runtime_stub_mock, "");
}

TEST_F(InstallingTest, AScopeIsPermissiveOnTheMachineThatWasThere) {
  EXPECT_OK(aclrtSetDevice(0));
  void* buffer = Allocate();
  ascend_fake::WriteDevice(buffer, std::vector<char>{42});
  {
    const gert::GertRuntimeStub stub;
    EXPECT_EQ(DeviceCountOnAnotherThread(), 1);
    EXPECT_EQ(*static_cast<char*>(buffer), 42);
    static_cast<char*>(buffer)[0] = 43;
  }
  EXPECT_FALSE(CurrentOptions().host_accessible_memory);
  EXPECT_EQ(ascend_fake::ReadDevice<char>(buffer, 1)[0], 43);
  EXPECT_OK(aclrtFree(buffer));
}

TEST_F(InstallingTest, TheEnvironmentBeatsTheDefaultAndOptionsBeatBoth) {
  const ge::EnvGuard mode("ASCEND_FAKE_MODE", "faithful");
  const gert::GertRuntimeStub faithful;
  EXPECT_FALSE(CurrentOptions().adopt_handles);

  ascend_fake::MachineOptions options = ascend_fake::MachineOptions::Permissive();
  options.run_at_once = false;  // A missing synchronise now gives stale data.
  gert::GertRuntimeStub stub(options);
  EXPECT_TRUE(CurrentOptions().adopt_handles);
  EXPECT_FALSE(CurrentOptions().run_at_once);
}

TEST_F(InstallingTest, TheOutermostScopeLeavesNoFailureOrTaskId) {
  std::vector<uint32_t> first_ids;
  for (int test = 0; test < 2; ++test) {
    const gert::GertRuntimeStub stub;
    EXPECT_OK(TryRt());
    EXPECT_OK(TryAcl());
    first_ids.push_back(IdOfANewTask());
    g_runtime_stub_mock = "rtGetDeviceCount";
    g_acl_stub_mock = "aclrtGetDeviceCount";
    RTS_STUB_RETURN_VALUE(aclrtGetThreadLastTaskId, aclError, 0);
    RTS_STUB_RETURN_VALUE(aclrtGetThreadLastTaskId, aclError, -2);
    { const gert::GertRuntimeStub inner; }
    EXPECT_EQ(TryRt(), -1);
    EXPECT_EQ(IdOfANewTask(), first_ids.back() + 1);
  }
  EXPECT_EQ(first_ids[0], first_ids[1]);
}

TEST_F(InstallingTest, ResetLeavesNoFailureOrTaskId) {
  ascend_fake::StartMachine(MachineOptions::Permissive());
  const uint32_t first_id = IdOfANewTask();
  EXPECT_OK(aclrtSetSysParamOpt(ACL_OPT_DETERMINISTIC, 1));
  EXPECT_EQ(ge::AclRuntimeStub::GetInstance()->GetSysParamSetRecords().size(), 1U);
  g_runtime_stub_mock = "rtGetDeviceCount";
  RTS_STUB_RETURN_VALUE(rtGetDeviceCount, rtError_t, -2);
  ge::AclRuntimeStub::SetErrorResultApiName("aclrtGetDeviceCount");
  SetMockRtGetDeviceWay(1);
  EXPECT_EQ(GetMockRtGetDeviceWay(), 1);

  ge::RuntimeStub::Reset();
  EXPECT_OK(TryRt());
  EXPECT_EQ(GetMockRtGetDeviceWay(), 0);
  EXPECT_EQ(TryAcl(), ACL_ERROR_RT_INTERNAL_ERROR);
  ge::AclRuntimeStub::Reset();
  EXPECT_OK(TryAcl());
  EXPECT_TRUE(ge::AclRuntimeStub::GetInstance()->GetSysParamSetRecords().empty());
  EXPECT_EQ(IdOfANewTask(), first_id);
}

TEST_F(InstallingTest, AScopeKeepsTheSwitchesThatWereSetBeforeIt) {
  g_acl_stub_mock = "aclrtGetDeviceCount";
  RTS_STUB_RETURN_VALUE(rtGetDeviceCount, rtError_t, -2);
  {
    const gert::GertRuntimeStub stub;
    RTS_STUB_RETURN_VALUE(rtGetDeviceCount, rtError_t, -3);
  }
  EXPECT_EQ(TryAcl(), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(TryRt(), -2);
  EXPECT_OK(TryRt());
}

TEST_F(InstallingTest, ANameFailsExactlyThatFunctionBeforeAnyStub) {
  ge::RuntimeStub::SetInstance(std::make_shared<Counts>(20));
  g_runtime_stub_mock = "rtGetDeviceCount";
  EXPECT_EQ(TryRt(), -1);
  EXPECT_OK(TryAcl());
  g_runtime_stub_mock = "aclrtGetDeviceCount";
  EXPECT_EQ(TryAcl(), -1);
  g_runtime_stub_mock = "rtGetDevice";
  EXPECT_EQ(DeviceCount(), 20);
  g_acl_stub_mock = "aclrtGetSocName";
  EXPECT_EQ(aclrtGetSocName(), nullptr);
}

TEST_F(InstallingTest, QueuedResultsAreUsedOnceInOrder) {
  RTS_STUB_SETUP();
  RTS_STUB_RETURN_VALUE(rtGetDeviceCount, rtError_t, 0x78000001);
  RTS_STUB_RETURN_VALUE(rtGetDeviceCount, rtError_t, RT_ERROR_NONE);
  RTS_STUB_RETURN_VALUE(rtGetDeviceCount, rtError_t, -1);
  RTS_STUB_RETURN_VALUE(rtGetTsMemType, uint32_t, 77);
  RTS_STUB_RETURN_VALUE(aclrtGetSocName, const char*, "invented");
  EXPECT_EQ(TryRt(), 0x78000001);
  EXPECT_EQ(DeviceCountOnAnotherThread(), kFaithfulDevices);
  EXPECT_EQ(TryRt(), -1);
  EXPECT_OK(TryRt());
  EXPECT_EQ(rtGetTsMemType(MEM_REQUEST_FEATURE_DEFAULT, 8), 77U);
  EXPECT_STREQ(aclrtGetSocName(), "invented");

  RTS_STUB_RETURN_VALUE(rtGetDeviceCount, rtError_t, -1);
  RTS_STUB_TEARDOWN();
  EXPECT_OK(TryRt());
}

TEST_F(InstallingTest, QueuedOutputsAreFoundByTypeAndThenByName) {
  EXPECT_OK(rtSetDevice(0));
  RTS_STUB_OUTBOUND_VALUE(rtGetDeviceCount, int32_t, whatever, 3);
  EXPECT_EQ(DeviceCount(), 3);
  EXPECT_EQ(DeviceCount(), kFaithfulDevices);

  RTS_STUB_OUTBOUND_VALUE(aclrtGetMemInfo, size_t, total, 5);
  size_t free = 0;
  size_t total = 0;
  EXPECT_OK(aclrtGetMemInfo(ACL_HBM_MEM, &free, &total));
  EXPECT_GT(free, 5U);
  EXPECT_EQ(total, 5U);
  EXPECT_THROW(RTS_STUB_OUTBOUND_VALUE(aclrtGetMemInfo, size_t, whatever, 5), std::invalid_argument);
}

MachineOptions SmallChip() {
  MachineOptions options;
  options.soc = "Ascend310P3";
  options.devices = 2;
  return options;
}

class InsideAFixtureTest : public ascend_fake::Test {
 protected:
  InsideAFixtureTest() : Test(SmallChip()) { EXPECT_OK(aclrtSetDevice(0)); }
};

TEST_F(InsideAFixtureTest, AScopeKeepsTheFixturesChipKernelsAndFaults) {
  int runs = 0;
  ascend_fake::DefineKernel(ascend_fake::kAnyKernel, Kernel().Runs([&](KernelCall&) { ++runs; }));
  Fail<aclrtGetDeviceCount>(ACL_ERROR_RT_NO_DEVICE);
  for (int scope = 1; scope <= 2; ++scope) {
    const gert::GertRuntimeStub stub;
    EXPECT_STREQ(aclrtGetSocName(), "Ascend310P3");
    EXPECT_EQ(DeviceCount(), 2);
    EXPECT_EQ(TryAcl(), ACL_ERROR_RT_NO_DEVICE);
    EXPECT_OK(LaunchByName("add"));
    EXPECT_EQ(runs, scope);
  }
  EXPECT_EQ(Launches().size(), 2U);
}

TEST_F(InsideAFixtureTest, BuffersAreGuardedAgainAfterAScope) {
  auto* kept = static_cast<volatile char*>(Allocate());
  void* freed = Allocate();
  {
    const gert::GertRuntimeStub stub;
    *kept = 1;
    EXPECT_OK(aclrtFree(freed));
  }
  EXPECT_TRUE(Findings().empty());
  *kept = 2;
  ExpectFinding(FindingId::kHostAccess);
  EXPECT_EQ(ascend_fake::ReadDevice<char>(const_cast<char*>(kept), 1)[0], 1);
  EXPECT_OK(aclrtFree(const_cast<char*>(kept)));
}

// The forms that docs/migrating.md gives for magic values and environment switches.
TEST_F(InsideAFixtureTest, FaultsReplaceMagicValues) {
  Fail<aclrtMalloc>(ACL_ERROR_RT_INTERNAL_ERROR).With(_, 123, _);
  Fail<aclrtSynchronizeStream>(ACL_ERROR_RT_OVER_FLOW).OnCall(3).AfterItsWork();
  Fail<aclrtMemset>(ACL_ERROR_RT_INTERNAL_ERROR).With(_, 321, _, _);
  Fail<aclrtStreamGetId>(-1).With(_, testing::Pointee(999));
  EXPECT_CALL(Mock<rtGetRtCapability>(), Call)
      .WillRepeatedly(testing::DoAll(testing::SetArgPointee<2>(1), testing::Return(0)));

  void* buffer = nullptr;
  int32_t id = 999;
  int64_t supported = 0;
  EXPECT_EQ(aclrtMalloc(&buffer, 123, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_OK(aclrtFree(Allocate(124)));
  for (const aclError code : {0, 0, ACL_ERROR_RT_OVER_FLOW, 0}) EXPECT_EQ(aclrtSynchronizeStream(nullptr), code);
  EXPECT_EQ(aclrtMemset(buffer, 321, 0, 1), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(aclrtStreamGetId(nullptr, &id), -1);
  EXPECT_OK(rtGetRtCapability(FEATURE_TYPE_MEMCPY, 0, &supported));
  EXPECT_EQ(supported, 1);
}

}  // namespace
}  // namespace old_style
