// What tests written for a return-0 stub get away with. This program links the permissive target and sets nothing up.
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

// Every path in use, opened up as those tests do it.
#define private public    // NOLINT(clang-diagnostic-keyword-macro)
#define protected public  // NOLINT(clang-diagnostic-keyword-macro)
#include "ascendcl/src/ascendcl_stub.h"
#include "common/ge_rts_decl.h"
#include "depends/ascendcl/src/ascendcl_stub.h"
#include "depends/runtime/src/runtime_stub.h"
#include "framework/ge_runtime_stub/include/stub/gert_runtime_stub.h"
#include "runtime/src/runtime_stub.h"
#include "src/ascendcl_stub.h"
#include "stub/runtime_stub_for_kernel_v2.h"
#include "tests/depends/ascendcl/src/ascendcl_stub.h"
#include "tests/depends/runtime/src/runtime_stub.h"
#undef protected
#undef private

#include "tests/stubs/old_style.h"

extern std::string g_runtime_stub_mock;
RTS_STUB_RETURN_EXTERN(rtGetDevice, rtError_t);
RTS_STUB_OUTBOUND_EXTERN(rtGetDevice, int32_t, device)

// A test's own definition of a function takes the library's place.
extern "C" rtError_t rtGetRunMode(rtRunMode* /*mode*/) { return 12345; }

namespace old_style {
namespace {

// A finding in any of these tests makes the program exit with an error.
class OldHabitsTest : public testing::Test {
 protected:
  ~OldHabitsTest() override { ge::AclRuntimeStub::Reset(); }
};

const aclError kAllocatedBeforeMain = [] {
  void* buffer = nullptr;
  return aclrtMalloc(&buffer, 64, ACL_MEM_MALLOC_HUGE_FIRST);
}();

TEST_F(OldHabitsTest, NoThreadNeedsADevice) {
  EXPECT_OK(kAllocatedBeforeMain);
  std::thread([] {
    EXPECT_OK(aclrtDestroyStream(NewStream()));
    EXPECT_OK(aclrtFree(Allocate()));
    int32_t device = -1;
    EXPECT_OK(aclrtGetDevice(&device));
    EXPECT_EQ(device, 0);
  }).join();
  uint32_t count = 0;
  EXPECT_OK(aclrtGetDeviceCount(&count));
  EXPECT_EQ(count, 1U);
}

TEST_F(OldHabitsTest, InventedHandlesAreAdopted) {
  gert::GertRuntimeStub stub;
  int local = 0;
  for (void* handle : {Invented(1), Invented(0x1234), Invented(UINTPTR_MAX), static_cast<void*>(&local)}) {
    EXPECT_OK(LaunchByHandle(handle, 0, handle));
    EXPECT_OK(aclrtRecordEvent(handle, handle));
    EXPECT_OK(aclrtStreamWaitEvent(Invented(2), handle));
    EXPECT_OK(aclmdlRIExecuteAsync(handle, handle));
    aclrtFuncHandle function = nullptr;
    EXPECT_OK(aclrtBinaryGetFunction(handle, "add", &function));
    EXPECT_OK(aclrtSynchronizeStream(handle));
    EXPECT_OK(aclrtDestroyEvent(handle));
    EXPECT_OK(aclrtDestroyStream(handle));
    const ge::GeFakeLaunchArgs* launch = stub.GetRtsRuntimeStub().PopLaunchArgsBy(handle);
    ASSERT_NE(launch, nullptr);
    EXPECT_EQ(launch->GetStream(), handle);
  }
  EXPECT_OK(aclrtSynchronizeStream(Invented(1)));  // The next test invents it again.
  EXPECT_EQ(local, 0);
}

TEST_F(OldHabitsTest, NullFunctionsAndInventedAddressesAreRecorded) {
  gert::GertRuntimeStub stub;
  AddArgs args;
  rtArgsEx_t described = args.Describe();
  EXPECT_OK(rtKernelLaunchWithFlag(nullptr, 0, &described, nullptr, nullptr, 0));
  EXPECT_OK(rtKernelLaunchWithHandle(nullptr, 0, 0, &described, nullptr, nullptr, nullptr));
  EXPECT_OK(aclrtLaunchKernelWithHostArgs(nullptr, 0, nullptr, nullptr, &args, sizeof(args), nullptr, 0));
  EXPECT_OK(aclrtLaunchKernelV2(nullptr, 1, &args, sizeof(args), nullptr, nullptr));
  EXPECT_OK(aclrtLaunchKernelV2(nullptr, 1, Invented(0x5000), 16, nullptr, nullptr));
  const auto& launches = stub.GetRtsRuntimeStub().GetAllLaunchArgs();
  ASSERT_EQ(launches.size(), 5U);
  EXPECT_EQ(launches.front().GetLaunchAddresses()[0], Invented(0x1100));
  EXPECT_EQ(launches.back().args_addr_, Invented(0x5000));
}

TEST_F(OldHabitsTest, UnusedMembersOfADescriptorMayBeUninitialised) {
  gert::GertRuntimeStub stub;
  AddArgs args;
  rtArgsEx_t described = args.Describe();
  described.hostInputInfoPtr = static_cast<rtHostInputInfo_t*>(Invented(0x30));
  described.hostInputInfoNum = 0x7777;
  for (const uint8_t on_device : {0, 0x55}) {
    described.isNoNeedH2DCopy = on_device;
    EXPECT_OK(rtKernelLaunchWithFlag(nullptr, 0, &described, nullptr, nullptr, 0));
    const ge::GeFakeLaunchArgs* launch = stub.GetRtsRuntimeStub().PopLaunchArgsBy(nullptr);
    ASSERT_NE(launch, nullptr);
    EXPECT_EQ(launch->GetArgsEx()->hasTiling, 1);
    EXPECT_EQ(launch->GetArgsTilingData<AddTiling>()->length, 1024U);
  }
}

TEST_F(OldHabitsTest, PlaceholderBinariesHoldAnyKernel) {
  const char zeros[64] = {};
  const rtDevBinary_t unmarked = {0, 0, zeros, sizeof(zeros)};
  void* handle = nullptr;
  EXPECT_OK(rtRegisterAllKernel(&unmarked, &handle));
  EXPECT_OK(LaunchByHandle(handle, 99));
  EXPECT_OK(LaunchByName("never_registered"));
  aclrtFuncHandle function = nullptr;
  EXPECT_OK(aclrtBinaryLoadFromData(zeros, sizeof(zeros), nullptr, &handle));
  EXPECT_OK(aclrtBinaryGetFunction(handle, "anything", &function));
  EXPECT_OK(aclrtBinaryLoadFromFile("no_such_kernel.o", nullptr, &handle));
  EXPECT_OK(aclrtRegisterCpuFunc(handle, "Run", "anything", &function));
}

TEST_F(OldHabitsTest, HostMemoryServesAsDeviceMemoryAndCopiesNeedNoSynchronise) {
  const std::vector<int> source = {1, 2};
  for (const aclrtMemcpyKind kind :
       {ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE}) {
    std::vector<int> queued(2);
    std::vector<int> blocking(2);
    EXPECT_OK(aclrtMemcpyAsync(queued.data(), 8, source.data(), 8, kind, Invented(3)));
    EXPECT_EQ(queued, source);
    EXPECT_OK(aclrtMemcpy(blocking.data(), 8, source.data(), 8, kind));
    EXPECT_EQ(blocking, source);
  }
}

TEST_F(OldHabitsTest, DeviceMemoryIsReadableAndStartsAsZeros) {
  for (int reuse = 0; reuse < 100; ++reuse) {
    auto* words = static_cast<uint64_t*>(Allocate(4096));
    ASSERT_EQ(words[0] | words[511], 0U);
    words[0] = words[511] = 7;
    EXPECT_OK(aclrtFree(words));
  }
}

TEST_F(OldHabitsTest, FreeAcceptsWhatAnOverrideAllocated) {
  struct FromTheHeap : ge::AclRuntimeStub {
    aclError aclrtMalloc(void** buffer, size_t bytes, aclrtMemMallocPolicy /*policy*/) override {
      block = std::make_unique<char[]>(bytes);
      *buffer = block.get();
      return ACL_SUCCESS;
    }
    std::unique_ptr<char[]> block;
  };
  ge::AclRuntimeStub::SetInstance(std::make_shared<FromTheHeap>());
  EXPECT_OK(aclrtFree(Allocate()));
}

TEST_F(OldHabitsTest, TheFamiliesShareOneHandleSpace) {
  rtStream_t stream = nullptr;
  EXPECT_OK(rtStreamCreateWithFlags(&stream, 0, 0));
  EXPECT_OK(aclrtDestroyStream(stream));
  EXPECT_OK(rtStreamDestroyForce(NewStream()));
}

TEST_F(OldHabitsTest, ATestMayDefineARuntimeFunction) { EXPECT_EQ(rtGetRunMode(nullptr), 12345); }

TEST_F(OldHabitsTest, PrivateMembersKeepTheirNames) {
  gert::GertRuntimeStub stub;
  int64_t operands[2] = {};
  EXPECT_OK(aclrtSwitchStream(&operands[0], ACL_RT_EQUAL, &operands[1], ACL_RT_SWITCH_INT64, Invented(4), nullptr,
                              Invented(5)));
  ASSERT_EQ(stub.GetAclRuntimeStub().GetAllSwitchArgs().size(), 1U);
  const ge::GetAllSwitchArgs& task = stub.GetAclRuntimeStub().GetAllSwitchArgs().front();
  EXPECT_EQ(reinterpret_cast<void* const*>(task.switch_addr_)[1], &operands[1]);
  EXPECT_EQ(task.GetTag(), nullptr);
}

TEST_F(OldHabitsTest, CallsThatDoNothingSucceed) {
  void* buffer = nullptr;
  char bytes[8] = {};
  EXPECT_OK(aclrtMalloc(&buffer, 0, ACL_MEM_MALLOC_HUGE_FIRST));
  EXPECT_OK(aclrtFree(buffer));
  EXPECT_OK(aclrtMemcpy(nullptr, 8, bytes, 8, ACL_MEMCPY_HOST_TO_DEVICE));
  EXPECT_OK(aclrtMemcpyAsync(bytes, 8, nullptr, 8, ACL_MEMCPY_DEVICE_TO_HOST, nullptr));
  EXPECT_OK(aclrtMemcpy(bytes, 2, "abcdefg", 8, ACL_MEMCPY_HOST_TO_DEVICE));
  EXPECT_EQ(bytes[2], 0);
}

TEST_F(OldHabitsTest, HugeAndReservedRangesAreUsable) {
  constexpr size_t kHuge = size_t{3} << 30;
  auto* huge = static_cast<char*>(Allocate(kHuge));
  ASSERT_NE(huge, nullptr);
  EXPECT_EQ(huge[kHuge - 1], 0);
  EXPECT_OK(aclrtFree(huge));
  void* range = nullptr;
  ASSERT_EQ(aclrtReserveMemAddress(&range, size_t{2} << 20, 0, nullptr, 1), ACL_SUCCESS);
  EXPECT_OK(aclrtMemset(range, 8, 9, 8));
  EXPECT_EQ(*static_cast<char*>(range), 9);
  EXPECT_OK(aclrtReleaseMemAddress(range));
}

TEST_F(OldHabitsTest, EventsAreComplete) {
  aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
  EXPECT_OK(aclrtStreamWaitEvent(Invented(6), Invented(0x60)));
  EXPECT_OK(aclrtRecordEvent(Invented(0x61), Invented(6)));
  EXPECT_OK(aclrtQueryEventStatus(Invented(0x61), &status));
  EXPECT_EQ(status, ACL_EVENT_RECORDED_STATUS_COMPLETE);
}

TEST_F(OldHabitsTest, TheEnvironmentSetsTheAvailableStreams) {
  const auto available = [] {
    uint32_t by_rt = 0;
    uint32_t by_acl = 0;
    EXPECT_OK(rtGetAvailStreamNum(RT_NORMAL_STREAM, &by_rt));
    EXPECT_OK(aclrtGetStreamAvailableNum(&by_acl));
    EXPECT_EQ(by_rt, by_acl);
    return by_rt;
  };
  {
    const ge::EnvGuard guard("MOCK_AVAIL_STREAM_NUM", "3");
    EXPECT_EQ(available(), 3U);
  }
  EXPECT_GT(available(), 1000U);
}

TEST_F(OldHabitsTest, AnIndirectCopyMarksItsDescriptor) {
  gert::GertRuntimeStub stub;
  const auto marked_words = [] {
    alignas(64) uint64_t words[9] = {};
    EXPECT_NE(rtMemcpyAsyncPtr(words + 1, 8, 8, RT_MEMCPY_ADDR_DEVICE_TO_DEVICE, nullptr, 0), RT_ERROR_NONE);
    EXPECT_OK(rtMemcpyAsyncPtr(words, 8, 8, RT_MEMCPY_ADDR_DEVICE_TO_DEVICE, nullptr, 0));
    int count = 0;
    while (words[count] == 0xdeadbeefdeadbeef) ++count;
    return count;
  };
  EXPECT_EQ(marked_words(), 4);
  const ge::EnvGuard guard("MOCK_SOC_VERSION", "Ascend910D");
  EXPECT_EQ(marked_words(), 8);
  ASSERT_EQ(stub.GetRtsRuntimeStub().GetAllLaunchArgs().size(), 2U);
  EXPECT_NE(stub.GetRtsRuntimeStub().GetAllLaunchArgs().back().GetArgsAddr(), nullptr);
}

TEST_F(OldHabitsTest, DeviceCapabilitiesAre16) {
  int32_t value = 0;
  EXPECT_OK(rtsDeviceGetCapability(0, 1, &value));
  EXPECT_EQ(value, 16);
}

TEST(OldHabitsDeathTest, CertainBugsAreStillFound) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto free_twice = [] {
    void* buffer = Allocate();
    aclrtFree(buffer);
    aclrtFree(buffer);
    std::exit(0);
  };
  EXPECT_EXIT(free_twice(), testing::ExitedWithCode(66), "invalid-free");
}

}  // namespace
}  // namespace old_style
