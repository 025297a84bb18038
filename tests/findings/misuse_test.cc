// Findings about memory and handles, and mistakes from real projects, each beside its nearest legal program.
#include <cstring>

#include "tests/support/device_test.h"
#include "tests/support/host.h"

namespace ascend_fake {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int kParam = ACL_ERROR_RT_PARAM_INVALID;

char* Malloc(size_t bytes) {
  void* buffer = nullptr;
  EXPECT_OK(aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  return static_cast<char*>(buffer);
}

auto Is(FindingId id, const char* detail) { return AllOf(FindingOf(id), WithDetail(detail)); }

class LifetimeTest : public DeviceTest {
 protected:
  aclrtStream stream_ = NewStream();
  char* buffer_ = Malloc(64);
};

TEST_F(LifetimeTest, FreeingUnderAPendingCopyIsReportedAtTheFreeAndLosesNoData) {
  char* other = NewDeviceBuffer<char>(64);
  WriteDevice<char>(buffer_, {7});
  ASSERT_OK(aclrtMemcpyAsync(other, 64, buffer_, 64, ACL_MEMCPY_DEVICE_TO_DEVICE, stream_));
  EXPECT_OK(aclrtFree(buffer_));
  ExpectFinding(AllOf(About(buffer_), WithMessage(HasSubstr("Fix: synchronise stream 2 before call"))));
  EXPECT_THAT(Findings(), ElementsAre(Is(FindingId::kUseAfterFree, "unfinished-work")));
  EXPECT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_THAT(ReadDevice<char>(other, 1), ElementsAre(7));
}

TEST_F(LifetimeTest, WorkThatRanIsUnfinishedUntilTheHostKnows) {
  ASSERT_OK(Enqueue(stream_, "declared", Kernel().Reads(0), buffer_ + 8));
  RunPendingWork();
  EXPECT_OK(aclrtFree(buffer_));
  ExpectFinding(FindingId::kUseAfterFree);
}

TEST_F(LifetimeTest, AnUndeclaredKernelKeepsABufferWhoseBaseItIsGiven) {
  ASSERT_OK(Enqueue(stream_, "undeclared", Kernel(), 1, buffer_));
  EXPECT_OK(aclrtFree(buffer_));
  ExpectFinding(AllOf(FindingOf(FindingId::kUseAfterFree), WithMessage(HasSubstr("\"undeclared\", arg 1"))));
}

TEST_F(LifetimeTest, WeakerEvidenceOnlyWarns) {
  ASSERT_OK(Enqueue(stream_, "interior", Kernel(), buffer_ + 8));
  EXPECT_OK(aclrtFree(buffer_));
  ASSERT_OK(Enqueue(stream_, "stale", Kernel(), buffer_));
  EXPECT_THAT(Findings(), ElementsAre(IsWarning(), IsWarning()));
}

TEST_F(LifetimeTest, FreeingIsLegalAfterASynchroniseOrIfTheKernelIgnoresTheArgument) {
  ASSERT_OK(Enqueue(stream_, "undeclared", Kernel(), buffer_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  ASSERT_OK(Enqueue(stream_, "declared", Kernel().Reads(0), NewDeviceBuffer(8), buffer_));
  EXPECT_OK(aclrtFree(buffer_));
  char* second = Malloc(8);
  ASSERT_OK(aclrtMemsetAsync(second, 8, 0, 8, stream_));
  EXPECT_OK(aclrtFreeWithDevSync(second));
  EXPECT_THAT(Findings(), IsEmpty());
}

TEST_F(LifetimeTest, FreedMemoryIsRecognisedAfterLaterAllocations) {
  ASSERT_OK(aclrtFree(buffer_));
  for (int i = 0; i < 100; ++i) ASSERT_OK(aclrtFree(Malloc(64)));
  EXPECT_EQ(aclrtMemset(buffer_, 64, 0, 64), kParam);
  EXPECT_OK(aclrtMemsetAsync(buffer_, 64, 0, 64, stream_));
  EXPECT_OK(Enqueue(stream_, "declared", Kernel().Reads(0), buffer_));
  EXPECT_NE(aclrtSynchronizeStream(stream_), ACL_SUCCESS);
  ExpectFinding(FindingId::kUseAfterFree);
  EXPECT_THAT(Findings(), AllOf(::testing::SizeIs(3), Each(WithMessage(HasSubstr("which was freed")))));
}

TEST_F(LifetimeTest, EachBadFreeIsRefusedAndNamed) {
  int on_stack = 0;
  EXPECT_EQ(aclrtFree(&on_stack), kParam);
  EXPECT_EQ(aclrtFree(buffer_ + 8), kParam);
  EXPECT_EQ(aclrtFreeHost(buffer_), kParam);
  EXPECT_OK(rtFree(buffer_));
  EXPECT_EQ(aclrtFree(buffer_), kParam);
  for (const char* detail : {"foreign", "interior", "wrong-family", "double"})
    ExpectFinding(Is(FindingId::kInvalidFree, detail));
}

class BoundsTest : public DeviceTest {};

TEST_F(BoundsTest, ACopyPastAnAllocationIsRefusedAndCorruptsNothing) {
  char* buffer = NewDeviceBuffer<char>(32);
  char* neighbour = NewDeviceBuffer<char>(32);
  WriteDevice(buffer, std::vector<char>(64, 1));
  WriteDevice(neighbour, std::vector<char>(64, 2));
  const std::vector<char> host(4096, 3);
  EXPECT_EQ(aclrtMemcpy(buffer, 4096, host.data(), 4096, ACL_MEMCPY_HOST_TO_DEVICE), kParam);
  ExpectFinding(
      AllOf(Is(FindingId::kOutOfBounds, "write"), ByteRange(0, 4096), WithMessage(HasSubstr("which has 32 bytes"))));
  EXPECT_THAT(ReadDevice<char>(buffer, 64), Each(1));
  EXPECT_THAT(ReadDevice<char>(neighbour, 64), Each(2));
}

TEST_F(BoundsTest, ThePaddingIsInBoundsAndOneMoreByteIsNot) {
  char* buffer = NewDeviceBuffer<char>(33);
  EXPECT_OK(aclrtMemset(buffer, 96, 0, 96));
  EXPECT_THAT(Findings(), IsEmpty());
  EXPECT_EQ(aclrtMemset(buffer + 96, 1, 0, 1), kParam);
  EXPECT_EQ(aclrtMemset(buffer + 1, SIZE_MAX, 0, SIZE_MAX), kParam);
  ExpectFinding(FindingId::kOutOfBounds);
}

TEST_F(BoundsTest, ACountAboveDestMaxIsARefusalOnly) {
  char* buffer = NewDeviceBuffer<char>(64);
  const char host[64] = {};
  EXPECT_EQ(aclrtMemcpy(buffer, 32, host, 64, ACL_MEMCPY_HOST_TO_DEVICE), kParam);
  EXPECT_THAT(RecentError(), AllOf(HasSubstr("The count, 64, is above destMax, 32."), HasSubstr("Permissive mode")));
  EXPECT_OK(aclrtMemcpy(buffer, 64, host, 64, ACL_MEMCPY_HOST_TO_DEVICE));
}

TEST_F(BoundsTest, AKernelEndsAtItsFirstBadAccess) {
  int* buffer = NewDeviceBuffer<int>(8);
  int on_host = 0;
  const std::pair<const char*, Kernel::Body> mistakes[] = {
      {"index", [](KernelCall& call) { call.Out<int>(0, 2)[2] = 1; }},
      {"write", [](KernelCall& call) { call.Out<int>(0, 100); }},
      {"read", [](KernelCall& call) { call.In<int>(1, 1); }},
      {"arguments", [](KernelCall& call) { call.Arg<int>(2); }},
  };
  for (const auto& [detail, mistake] : mistakes) {
    const auto unreachable = [](KernelCall&) { ADD_FAILURE(); };
    ASSERT_OK(Enqueue(nullptr, detail, Kernel().Runs(mistake).Runs(unreachable), buffer, &on_host));
    EXPECT_EQ(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_AICORE_EXCEPTION);
    ExpectFinding(Is(FindingId::kOutOfBounds, detail));
  }
}

class HostAccessTest : public DeviceTest {};

TEST_F(HostAccessTest, TheCpuTouchingDeviceMemoryIsCaughtEachTimeAndChangesNothing) {
  auto* buffer = NewDeviceBuffer<int>(8);
  Name(buffer, "output");
  WriteDevice<int>(buffer, {1, 2});
  for (int i = 0; i < 2; ++i) {
    static_cast<volatile int*>(buffer)[1] = 9;
    EXPECT_THAT(ReadDevice<int>(buffer, 2), ElementsAre(1, 2));
  }
  ExpectFinding(
      AllOf(FindingOf(FindingId::kHostAccess), WithMessage(AllOf(HasSubstr("byte 4 of buffer \"output\""),
                                                                 HasSubstr("TestBody()"), HasSubstr("Seen 2 times")))));
}

TEST_F(HostAccessTest, ClearingALargeBufferIsOneFindingAndTheBufferIsGuardedAgain) {
  constexpr size_t kBytes = 8 << 20;
  auto* buffer = NewDeviceBuffer<char>(kBytes);
  std::memset(buffer, 1, kBytes);
  EXPECT_EQ(Findings().size(), 1U);
  EXPECT_EQ(static_cast<volatile char*>(buffer)[kBytes / 2], 0);
  EXPECT_EQ(Findings().size(), 2U);
  ExpectFinding(FindingId::kHostAccess);
}

TEST_F(HostAccessTest, PinnedMemoryAndACopyAreTheLegalWays) {
  auto* pinned = NewPinnedBuffer<int>(4);
  auto* buffer = NewDeviceBuffer<int>(4);
  WriteDevice<int>(buffer, {5});
  ASSERT_OK(aclrtMemcpy(pinned, 4, buffer, 4, ACL_MEMCPY_DEVICE_TO_HOST));
  EXPECT_EQ(*pinned, 5);
}

class HandleTest : public DeviceTest {};

TEST_F(HandleTest, EachBadHandleIsNamed) {
  aclrtStream stream = nullptr;
  ASSERT_OK(aclrtCreateStream(&stream));
  ASSERT_OK(rtStreamDestroy(stream));  // One handle space: this is legal.
  EXPECT_THAT(Findings(), IsEmpty());
  EXPECT_EQ(aclrtDestroyStream(stream), ACL_ERROR_RT_INVALID_HANDLE);
  EXPECT_EQ(aclrtSynchronizeStream(NewEvent()), ACL_ERROR_RT_INVALID_HANDLE);
  EXPECT_EQ(aclrtDestroyEvent(&stream), ACL_ERROR_RT_INVALID_HANDLE);
  ExpectFinding(AllOf(Is(FindingId::kInvalidHandle, "destroyed"), WithMessage(HasSubstr("rtStreamDestroy"))));
  ExpectFinding(
      AllOf(Is(FindingId::kInvalidHandle, "wrong-type"), WithMessage(HasSubstr("event 1 in place of a stream"))));
  ExpectFinding(Is(FindingId::kInvalidHandle, "foreign"));
}

TEST_F(HandleTest, WhatAnEarlierMachineMadeGetsAdviceOnKeepingOne) {
  aclrtStream stream = nullptr;
  char* buffer = nullptr;
  {
    const ScopedDisable kept(FindingId::kLeak);
    ASSERT_OK(aclrtCreateStream(&stream));
    buffer = Malloc(8);
  }
  RestartMachine(MachineOptions::Faithful());
  ASSERT_OK(aclrtSetDevice(0));
  NewStream();
  EXPECT_NE(aclrtSynchronizeStream(stream), ACL_SUCCESS);
  EXPECT_NE(aclrtMemset(buffer, 8, 0, 8), ACL_SUCCESS);
  EXPECT_NE(aclrtFree(buffer), ACL_SUCCESS);
  ExpectFinding(WithMessage(HasSubstr("SharedMachineTest")));
  EXPECT_EQ(Findings().size(), 3U);
}

TEST_F(HandleTest, EveryKindOfLeakIsReportedWithItsCreator) {
  void* made = nullptr;
  for (int i = 0; i < 3; ++i) Malloc(8);
  ASSERT_OK(aclrtCreateStream(&made));
  ASSERT_OK(aclrtCreateEvent(&made));
  ASSERT_OK(aclrtCreateNotify(&made, 0));
  ASSERT_OK(aclmdlRIBuildBegin(&made, 0));
  ASSERT_OK(aclrtCreateContext(&made, 0));
  ExpectFinding(
      AllOf(Is(FindingId::kLeak, "memory"), WithMessage(AllOf(HasSubstr("Malloc()"), HasSubstr("Seen 3 times")))));
  for (const char* type : {"stream", "event", "notify", "model", "context"}) ExpectFinding(Is(FindingId::kLeak, type));
}

TEST_F(HandleTest, AFunctionWithNoBehaviourSaysSoAndCanBeMocked) {
  EXPECT_EQ(rtNanoModelDestroy(1), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  ExpectFinding(AllOf(FindingOf(FindingId::kNotSimulated), WithMessage(HasSubstr("rtNanoModelDestroy"))));
  EXPECT_CALL(Mock<rtNanoModelDestroy>(), Call(2)).WillOnce(::testing::Return(0));
  EXPECT_OK(rtNanoModelDestroy(2));
  EXPECT_EQ(Findings().size(), 1U);
}

// Each is the mistake and then the corrected program. The fixture fails the test on any finding that is not expected.
class RealMistakeTest : public Test {};

TEST_F(RealMistakeTest, SynchronisingWithNoDeviceSet) {
  ASSERT_OK(aclInit(nullptr));
  EXPECT_EQ(aclrtSynchronizeDevice(), ACL_ERROR_RT_CONTEXT_NULL);
  ASSERT_OK(aclrtSetDevice(0));
  EXPECT_OK(aclrtSynchronizeDevice());
}

TEST_F(RealMistakeTest, AWorkerThreadThatSetsNoDevice) {
  ASSERT_OK(aclrtSetDevice(0));
  OnAnotherThread([] {
    int32_t device = 0;
    void* buffer = nullptr;
    EXPECT_EQ(aclrtGetDevice(&device), ACL_ERROR_RT_CONTEXT_NULL);
    EXPECT_EQ(aclrtMalloc(&buffer, 8, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_RT_CONTEXT_NULL);
    EXPECT_THAT(RecentError(), HasSubstr("A context belongs to a thread"));
    ASSERT_OK(aclrtSetDevice(0));
    EXPECT_OK(aclrtFree(Malloc(8)));
  });
}

TEST_F(RealMistakeTest, DestroyingAStreamFromAnotherDevice) {
  aclrtStream stream = nullptr;
  ASSERT_OK(aclrtSetDevice(0));
  ASSERT_OK(aclrtCreateStream(&stream));
  ASSERT_OK(aclrtSetDevice(1));
  EXPECT_EQ(aclrtDestroyStream(stream), ACL_ERROR_RT_STREAM_CONTEXT);
  EXPECT_THAT(RecentError(), AllOf(HasSubstr("device 0"), HasSubstr("device 1")));
  ASSERT_OK(aclrtSetDevice(0));
  EXPECT_OK(aclrtDestroyStream(stream));
}

TEST_F(RealMistakeTest, TwoLibrariesThatEachInitialise) {
  EXPECT_OK(aclInit(nullptr));
  EXPECT_EQ(aclInit(nullptr), ACL_ERROR_REPEAT_INITIALIZE);
  for (int library = 0; library < 2; ++library) EXPECT_OK(aclFinalizeReference(nullptr));
}

TEST_F(RealMistakeTest, TakingACompleteEventForSuccess) {
  aclrtEvent event = nullptr;
  ASSERT_OK(aclrtSetDevice(0));
  ASSERT_OK(aclrtCreateEvent(&event));
  ASSERT_OK(Enqueue(nullptr, "broken", Kernel().FailsWith(ACL_ERROR_RT_AICORE_EXCEPTION)));
  ASSERT_OK(aclrtRecordEvent(event, nullptr));
  for (auto status = ACL_EVENT_RECORDED_STATUS_NOT_READY; status != ACL_EVENT_RECORDED_STATUS_COMPLETE;) {
    ASSERT_OK(aclrtQueryEventStatus(event, &status));
  }
  EXPECT_EQ(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_AICORE_EXCEPTION);
  EXPECT_OK(aclrtDestroyEvent(event));
}

TEST_F(RealMistakeTest, BlockingDuringACapture) {
  aclrtStream stream = nullptr;
  aclmdlRI graph = nullptr;
  ASSERT_OK(aclrtSetDevice(0));
  ASSERT_OK(aclrtCreateStream(&stream));
  char* buffer = Malloc(1);
  char host = 0;
  ASSERT_OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  EXPECT_EQ(aclrtSynchronizeStream(stream), ACL_ERROR_RT_STREAM_CAPTURED);
  EXPECT_EQ(aclrtMemcpy(&host, 1, buffer, 1, ACL_MEMCPY_DEVICE_TO_HOST), ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT);
  EXPECT_THAT(RecentError(), ::testing::ContainsRegex("107027.*107030"));
  ASSERT_OK(aclmdlRICaptureEnd(stream, &graph));
  EXPECT_OK(aclrtSynchronizeStream(stream));
  EXPECT_OK(aclrtMemcpy(&host, 1, buffer, 1, ACL_MEMCPY_DEVICE_TO_HOST));
  EXPECT_OK(aclmdlRIDestroy(graph));
  EXPECT_OK(aclrtFree(buffer));
  EXPECT_OK(aclrtDestroyStream(stream));
}

class PhysicalMemoryMistakeTest : public DeviceTest {
 protected:
  static void AllocateAndFailToReserve(bool frees_on_error) {
    aclrtPhysicalMemProp properties = {};
    properties.allocationType = ACL_MEM_ALLOCATION_TYPE_PINNED;
    properties.memAttr = ACL_HBM_MEM_HUGE;
    properties.location.type = ACL_MEM_LOCATION_TYPE_DEVICE;
    aclrtDrvMemHandle physical = nullptr;
    void* addresses = nullptr;
    Fail<aclrtReserveMemAddress>(ACL_ERROR_RT_MEMORY_ALLOCATION);
    ASSERT_OK(aclrtMallocPhysical(&physical, 2 << 20, &properties, 0));
    ASSERT_NE(aclrtReserveMemAddress(&addresses, 2 << 20, 0, nullptr, 0), ACL_SUCCESS);
    if (frees_on_error) aclrtFreePhysical(physical);
  }
};

TEST_F(PhysicalMemoryMistakeTest, AnEarlyReturnLeaks) {
  AllocateAndFailToReserve(/*frees_on_error=*/false);
  ExpectFinding(AllOf(FindingOf(FindingId::kLeak), WithMessage(HasSubstr("aclrtMallocPhysical"))));
}

TEST_F(PhysicalMemoryMistakeTest, FreeingOnTheErrorPathDoesNot) { AllocateAndFailToReserve(/*frees_on_error=*/true); }

}  // namespace
}  // namespace ascend_fake
