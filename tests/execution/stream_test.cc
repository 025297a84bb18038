// Streams, task failures and host kernels.
#include <atomic>
#include <chrono>

#include "tests/support/device_test.h"
#include "tests/support/host.h"

namespace ascend_fake {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int kParam = ACL_ERROR_RT_PARAM_INVALID;
constexpr int kUnsupported = ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
constexpr int kKernelFault = ACL_ERROR_RT_AICORE_EXCEPTION;

class StreamTest : public DeviceTest {
 protected:
  // Pending kernels use this class's members.
  ~StreamTest() override { RunPendingWork(); }

  void Count(aclrtStream stream) {
    EXPECT_OK(Enqueue(stream, "count", Kernel().Runs([this](KernelCall&) { ++runs_; })));
  }
  static void FailOn(aclrtStream stream, int32_t code = kKernelFault) {
    EXPECT_OK(Enqueue(stream, "fail", Kernel().FailsWith(code)));
  }
  static void Restart(const MachineOptions& options) {
    RestartMachine(options);
    ASSERT_OK(aclrtSetDevice(0));
  }

  int runs_ = 0;
};

// EX-059, EX-073, EX-076, EX-077. Destroying the default stream is refused, as the API reference says.
TEST_F(StreamTest, TheNullStreamIsTheDefaultAndStandsAlone) {
  aclrtStream other = NewStream();
  aclrtStream named = nullptr;
  ASSERT_OK(aclrtCtxGetCurrentDefaultStream(&named));
  int32_t ids[3] = {};
  aclrtStreamGetId(nullptr, &ids[0]);
  aclrtStreamGetId(named, &ids[1]);
  aclrtStreamGetId(other, &ids[2]);
  EXPECT_THAT(ids, ElementsAre(0, 0, 1));
  uint32_t flags = 0;
  EXPECT_OK(aclrtStreamGetFlags(nullptr, &flags));
  EXPECT_EQ(flags, 3U);
  Count(other);
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
  EXPECT_EQ(runs_, 0);
  EXPECT_EQ(aclrtDestroyStream(named), kParam);
}

// EX-060, EX-061, EX-062
TEST_F(StreamTest, PriorityIsClampedAndFlagsAreMapped) {
  aclrtStream stream = nullptr;
  for (const auto& [given, kept] : {std::pair(3U, 3U), {99U, 7U}, {UINT32_MAX, 0U}}) {
    uint32_t priority = 0;
    ASSERT_OK(aclrtCreateStreamWithConfig(&stream, given, 0));
    EXPECT_OK(aclrtStreamGetPriority(stream, &priority));
    EXPECT_EQ(priority, kept);
    EXPECT_OK(aclrtDestroyStream(stream));
  }
  for (const auto& [acl, rt] :
       {std::pair(1U, 0x200U), {2, 0x400}, {4, 1}, {8, 4}, {0x10, 8}, {0x20, 0x800}, {0x40, 0}}) {
    uint32_t flags = 0;
    EXPECT_OK(rtStreamGetFlags(NewStream(acl), &flags));
    EXPECT_EQ(flags, rt);
  }
  EXPECT_EQ(aclrtCreateStreamWithConfig(&stream, 0, ACL_STREAM_DEVICE_USE_ONLY | ACL_STREAM_FAST_SYNC), kParam);
}

// EX-022, EX-062, EX-121
TEST_F(StreamTest, Ascend310PLacksSomeOfThis) {
  Restart(OnChip("Ascend310P3"));
  aclrtStream stream = nullptr;
  EXPECT_EQ(aclrtCreateStreamWithConfig(&stream, 0, ACL_STREAM_HUGE), kUnsupported);
  EXPECT_EQ(aclrtSetStreamFailureMode(nullptr, ACL_STOP_ON_FAILURE), kParam);
  EXPECT_EQ(aclrtValueWrite(NewDeviceBuffer(8), 1, 0, nullptr), kUnsupported);
}

// EX-063
TEST_F(StreamTest, TheHostDoesNotWaitForTheDevicesOwnStreams) {
  for (const uint32_t flag : {ACL_STREAM_PERSISTENT, ACL_STREAM_CPU_SCHEDULE, ACL_STREAM_DEVICE_USE_ONLY}) {
    aclrtStream stream = NewStream(flag);
    OnAnotherThread([&] {
      EXPECT_OK(aclrtSynchronizeStream(stream));
      EXPECT_OK(rtStreamQuery(stream));
    });
  }
}

// EX-064
TEST_F(StreamTest, StreamsRunOut) {
  uint32_t available = 0;
  ASSERT_OK(aclrtGetStreamAvailableNum(&available));
  EXPECT_EQ(available, 1983U);
  aclrtStream stream = nullptr;
  for (uint32_t i = 0; i < available; ++i) ASSERT_OK(aclrtCreateStream(&stream));
  aclrtStream extra = nullptr;
  aclrtContext context = nullptr;
  EXPECT_EQ(aclrtCreateStream(&extra), ACL_ERROR_RT_RESOURCE_ALLOC_FAIL);
  EXPECT_EQ(aclrtCreateContext(&context, 0), ACL_ERROR_RT_RESOURCE_ALLOC_FAIL);
  EXPECT_OK(aclrtDestroyStream(stream));
  EXPECT_OK(aclrtCreateStream(&extra));
  EXPECT_OK(aclrtResetDevice(0));
}

// EX-065
TEST_F(StreamTest, AFullQueueRunsOnlyWhatItMust) {
  for (int i = 0; i < 2050; ++i) Count(nullptr);
  EXPECT_EQ(runs_, 2);
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
  EXPECT_EQ(runs_, 2050);
}

// EX-015, EX-068
TEST_F(StreamTest, AQueryFindsWorkPendingAndTheNextRunsIt) {
  Count(nullptr);
  aclrtStreamStatus status = ACL_STREAM_STATUS_COMPLETE;
  EXPECT_OK(aclrtStreamQuery(nullptr, &status));
  EXPECT_EQ(status, ACL_STREAM_STATUS_NOT_READY);
  EXPECT_EQ(runs_, 0);
  EXPECT_OK(rtStreamQuery(nullptr));
  Count(nullptr);
  EXPECT_EQ(rtStreamQuery(nullptr), ACL_ERROR_RT_STREAM_NOT_COMPLETE);
  EXPECT_OK(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL));
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
}

// EX-069, EX-070
TEST_F(StreamTest, TimeoutsGoByTheVirtualClock) {
  for (const int32_t bad : {0, -2}) {
    EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(nullptr, bad), kParam);
    EXPECT_EQ(aclrtSynchronizeDeviceWithTimeout(bad), kParam);
    EXPECT_EQ(aclrtSynchronizeEventWithTimeout(NewEvent(), bad), kParam);
  }
  ASSERT_OK(Enqueue(nullptr, "slow", Kernel().Takes(150min)));
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(nullptr, 3600000), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  EXPECT_EQ(aclrtSynchronizeDeviceWithTimeout(3600000), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  EXPECT_OK(aclrtSynchronizeStreamWithTimeout(nullptr, 3600000));
  EXPECT_EQ(std::chrono::nanoseconds(VirtualTime()), 150min);
}

// EX-071, EX-072
TEST_F(StreamTest, DestroyWaitsAndForceDiscards) {
  aclrtStream stream = nullptr;
  ASSERT_OK(aclrtCreateStream(&stream));
  FailOn(stream);
  Count(stream);
  EXPECT_OK(aclrtDestroyStream(stream));
  ASSERT_OK(aclrtCreateStream(&stream));
  Count(stream);
  EXPECT_OK(aclrtDestroyStreamForce(stream));
  EXPECT_OK(aclrtSynchronizeDevice());
  EXPECT_EQ(runs_, 1);
}

// EX-074
TEST_F(StreamTest, AbortDropsWorkAndLeavesItsWaitersBlocked) {
  aclrtStream stream = NewStream();
  aclrtStream waiter = NewStream();
  aclrtEvent event = NewEvent();
  Count(stream);
  ASSERT_OK(aclrtRecordEvent(event, stream));
  ASSERT_OK(aclrtStreamWaitEvent(waiter, event));
  EXPECT_OK(aclrtStreamAbort(stream));
  Count(stream);
  EXPECT_OK(aclrtSynchronizeStream(stream));
  EXPECT_EQ(runs_, 1);
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(waiter, 1), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  EXPECT_OK(aclrtStreamAbort(waiter));
}

// EX-047, EX-074
TEST_F(StreamTest, AnAbortEndsASynchroniseInProgress) {
  for (const int32_t code : {ACL_ERROR_RT_STREAM_ABORT, ACL_ERROR_RT_DEVICE_TASK_ABORT}) {
    aclrtStream stream = NewStream();
    std::atomic<bool> waiting{false};
    ASSERT_OK(Enqueue(stream, "tell", Kernel().Runs([&](KernelCall&) { waiting = true; })));
    ASSERT_OK(aclrtWaitAndResetNotify(NewNotify(), stream, 0));
    std::thread aborter([&] {
      EXPECT_OK(aclrtSetDevice(0));
      while (!waiting) std::this_thread::yield();
      EXPECT_OK(code == ACL_ERROR_RT_STREAM_ABORT ? aclrtStreamAbort(stream) : aclrtDeviceTaskAbort(0, 0));
    });
    EXPECT_EQ(aclrtSynchronizeStream(stream), code);
    aborter.join();
  }
}

// EX-075
TEST_F(StreamTest, StopHaltsWithoutDropping) {
  aclrtStream stream = NewStream();
  Count(stream);
  EXPECT_EQ(aclrtStreamStop(nullptr), kParam);
  EXPECT_OK(aclrtStreamStop(stream));
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(stream, 5), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  EXPECT_EQ(runs_, 0);
}

// EX-078, EX-079, EX-080
TEST_F(StreamTest, CoreLimitsFallBackFromStreamToDeviceToChip) {
  constexpr auto kVector = ACL_RT_DEV_RES_VECTOR_CORE;
  aclrtStream stream = NewStream();
  const auto in_thread = [] {
    uint32_t cores = 0;
    EXPECT_OK(aclrtGetResInCurrentThread(kVector, &cores));
    return cores;
  };
  EXPECT_EQ(aclrtSetStreamResLimit(stream, kVector, 41), kParam);
  EXPECT_EQ(aclrtSetDeviceResLimit(0, static_cast<aclrtDevResLimitType>(2), 1), kParam);
  EXPECT_EQ(aclrtSetDeviceResLimit(1, kVector, 1), ACL_ERROR_RT_DEV_SETUP_ERROR);
  EXPECT_EQ(in_thread(), 40U);
  EXPECT_OK(aclrtSetDeviceResLimit(0, kVector, 30));
  EXPECT_OK(aclrtUseStreamResInCurrentThread(stream));
  EXPECT_EQ(in_thread(), 30U);
  EXPECT_OK(aclrtSetStreamResLimit(stream, kVector, 8));
  EXPECT_EQ(in_thread(), 8U);
  EXPECT_OK(aclrtUnuseStreamResInCurrentThread(stream));
  EXPECT_OK(aclrtResetDeviceResLimit(0));
  EXPECT_EQ(in_thread(), 40U);
}

TEST_F(StreamTest, AttributesAreTheSameStateAsTheirOwnCalls) {
  aclrtStream stream = NewStream();
  aclrtStreamAttrValue value = {};
  value.overflowSwitch = 1;
  uint32_t on = 0;
  EXPECT_OK(aclrtSetStreamAttribute(stream, ACL_STREAM_ATTR_FLOAT_OVERFLOW_CHECK, &value));
  EXPECT_OK(aclrtGetStreamOverflowSwitch(stream, &on));
  EXPECT_EQ(on, 1U);
  EXPECT_OK(rtSetStreamTag(stream, 77));
  EXPECT_OK(aclrtGetStreamAttribute(stream, ACL_STREAM_ATTR_USER_CUSTOM_TAG, &value));
  EXPECT_EQ(value.userCustomTag, 77U);
  EXPECT_EQ(aclrtGetStreamAttribute(stream, static_cast<aclrtStreamAttr>(7), &value), kParam);
}

// EX-017, EX-018, EX-020
TEST_F(StreamTest, AFailedTaskIsReportedOnceByTheNextSynchronise) {
  aclrtEvent event = NewEvent();
  FailOn(nullptr);
  FailOn(nullptr, ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
  Count(nullptr);
  ASSERT_OK(aclrtRecordEvent(event, nullptr));
  EXPECT_OK(aclrtSynchronizeEvent(event));
  EXPECT_OK(rtEventQuery(event));
  EXPECT_OK(rtStreamQuery(nullptr));
  EXPECT_EQ(runs_, 1);
  EXPECT_EQ(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
  EXPECT_THAT(RecentError(), AllOf(HasSubstr("Task 1"), HasSubstr("\"fail\"")));
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
}

// EX-019. A copy never times out, and fails only by leaving its buffer, for which the code is RT_SYS_DMA.
TEST_F(StreamTest, ACopyThatLeavesItsBufferFailsItsTask) {
  ExpectFinding(FindingId::kOutOfBounds);
  EXPECT_OK(aclrtMemsetAsync(NewDeviceBuffer(32), 128, 0, 128, nullptr));
  EXPECT_EQ(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_SYS_DMA);
}

// EX-021. An error on the default stream counts even if a query has seen the stream idle.
TEST_F(StreamTest, ADeviceSynchroniseDrainsAllAndReturnsTheFirstError) {
  aclrtStream first = NewStream();
  aclrtStream second = NewStream();
  FailOn(second, ACL_ERROR_RT_AICPU_EXCEPTION);
  Count(second);
  FailOn(first);
  EXPECT_EQ(aclrtSynchronizeDevice(), kKernelFault);
  EXPECT_EQ(runs_, 1);
  EXPECT_OK(aclrtSynchronizeDevice());
}

// EX-022, EX-023, EX-024, EX-047, EX-071
TEST_F(StreamTest, StopOnFailureIsStickyForTheWholeContext) {
  aclrtStream stream = NewStream();
  aclrtStream other = nullptr;
  aclrtEvent event = NewEvent();
  void* buffer = nullptr;
  ASSERT_OK(aclrtCreateStream(&other));
  ASSERT_OK(aclrtMalloc(&buffer, 4, ACL_MEM_MALLOC_HUGE_FIRST));
  EXPECT_OK(aclrtSetStreamFailureMode(other, 3));
  EXPECT_OK(aclrtSetStreamFailureMode(other, ACL_STOP_ON_FAILURE));
  EXPECT_EQ(aclrtSetStreamFailureMode(other, ACL_CONTINUE_ON_FAILURE), kUnsupported);
  FailOn(stream);
  Count(stream);
  ASSERT_OK(aclrtMemsetAsync(buffer, 4, 0, 4, stream));
  ASSERT_OK(aclrtRecordEvent(event, stream));
  Count(other);
  for (int i = 0; i < 2; ++i) EXPECT_EQ(aclrtSynchronizeStream(stream), kKernelFault);
  EXPECT_EQ(aclrtSynchronizeStream(other), kKernelFault);
  EXPECT_EQ(rtStreamQuery(nullptr), kKernelFault);
  EXPECT_EQ(aclrtSynchronizeEvent(event), kKernelFault);
  EXPECT_EQ(aclrtRecordEvent(event, other), kKernelFault);
  int from = 1;
  int to = 0;
  EXPECT_OK(aclrtMemcpy(&to, 4, &from, 4, ACL_MEMCPY_HOST_TO_HOST));
  EXPECT_OK(aclrtFree(buffer));  // No finding: the task that names it will never run.
  EXPECT_OK(aclrtDestroyStream(other));
  EXPECT_EQ(runs_, 0);
  EXPECT_OK(aclrtDeviceTaskAbort(0, 0));
  Count(stream);
  EXPECT_OK(aclrtSynchronizeStream(stream));
  EXPECT_EQ(runs_, 1);
}

// EX-025, EX-058
TEST_F(StreamTest, ADeviceFaultIsStickyInEveryContextOfThatDevice) {
  constexpr int kEcc = ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR;
  InjectDeviceFault(0, kEcc);
  aclrtContext later = nullptr;
  EXPECT_EQ(Enqueue(nullptr, "work", Kernel()), kEcc);
  ASSERT_OK(aclrtCreateContext(&later, 0));
  EXPECT_EQ(aclrtSynchronizeDevice(), kEcc);
  ASSERT_OK(aclrtDestroyContext(later));
  ASSERT_OK(aclrtSetDevice(1));
  EXPECT_OK(aclrtSynchronizeDevice());
  ASSERT_OK(aclrtResetDevice(0));
  ASSERT_OK(aclrtSetDevice(0));
  EXPECT_OK(aclrtSynchronizeDevice());
}

std::vector<uint32_t> heard;  // By exception callbacks, which take no argument of ours.

// EX-026, EX-027, EX-028
TEST_F(StreamTest, ExceptionCallbacksGetTheTasksIds) {
  const auto ids = [](aclrtExceptionInfo* info) {
    heard.insert(heard.end(), {aclrtGetTaskIdFromExceptionInfo(info), aclrtGetStreamIdFromExceptionInfo(info),
                               aclrtGetDeviceIdFromExceptionInfo(info), aclrtGetErrorCodeFromExceptionInfo(info)});
  };
  const auto mark = [](aclrtExceptionInfo*) { heard.push_back(7); };
  const auto fail_once = [] {
    heard.clear();
    FailOn(nullptr);
    EXPECT_EQ(aclrtSynchronizeStream(nullptr), kKernelFault);
    return heard;
  };
  ASSERT_OK(aclrtSetDevice(2));
  Count(nullptr);
  ASSERT_OK(aclrtSetExceptionInfoCallback(mark));
  ASSERT_OK(aclrtSetExceptionInfoCallback(ids));
  EXPECT_THAT(fail_once(), ElementsAre(1, 0, 2, kKernelFault));
  ASSERT_OK(aclrtSetExceptionInfoCallback(nullptr));
  for (int i = 0; i < 2; ++i) ASSERT_OK(aclrtExceptionInfoCallbackRegister(mark));
  EXPECT_OK(aclrtExceptionInfoCallbackUnregister(ids));
  EXPECT_THAT(fail_once(), ElementsAre(7));
  EXPECT_OK(aclrtExceptionInfoCallbackUnregister(mark));
  EXPECT_THAT(fail_once(), ElementsAre());
  EXPECT_EQ(aclrtExceptionInfoCallbackRegister(nullptr), kParam);
  EXPECT_EQ(aclrtGetTaskIdFromExceptionInfo(nullptr), UINT32_MAX);
}

// EX-134, EX-135, EX-136, EX-137. A handle is never followed, so none crashes or passes for a later object.
TEST_F(StreamTest, ABadHandleIsAlwaysRecognised) {
  aclrtStream destroyed = nullptr;
  ASSERT_OK(aclrtCreateStream(&destroyed));
  ASSERT_OK(aclrtDestroyStream(destroyed));
  for (int i = 0; i < 200; ++i) NewStream();
  ExpectFinding(FindingId::kInvalidHandle);
  aclrtEvent event = NewEvent();
  OnAnotherThread([&] {
    int garbage = 0;
    for (aclrtStream bad : {destroyed, event, static_cast<void*>(&garbage), reinterpret_cast<void*>(8)}) {
      EXPECT_EQ(aclrtSynchronizeStream(bad), ACL_ERROR_RT_INVALID_HANDLE);
    }
  });
  ASSERT_OK(aclrtResetDevice(0));
  ASSERT_OK(aclrtSetDevice(0));
  EXPECT_OK(aclrtRecordEvent(event, nullptr));
}

class HostKernelTest : public DeviceTest {};

TEST_F(HostKernelTest, ComputesInStreamOrderThroughTypedViews) {
  auto* x = NewDeviceBuffer<float>(12);
  auto* y = NewDeviceBuffer<float>(12);
  WriteDevice<float>(x, {1, 2, 3});
  const Kernel scale = Kernel().Blocks(4).Runs([](KernelCall& call) {
    const auto in = call.In<float>(0);
    const auto out = call.Out<float>(1, in.size());
    for (size_t i = 0; i < in.size(); ++i) out[i] = in[i] * call.Arg<float>(2) + call.blocks();
  });
  ASSERT_OK(Enqueue(nullptr, "scale", scale, x, y, 10.0F));
  ASSERT_OK(Enqueue(nullptr, "scale", scale, y, x, 2.0F));
  EXPECT_THAT(ReadDevice<float>(x, 3), ElementsAre(1, 2, 3));
  ASSERT_OK(aclrtSynchronizeStream(nullptr));
  EXPECT_THAT(ReadDevice<float>(x, 3), ElementsAre(32, 52, 72));
}

TEST_F(HostKernelTest, StaysPendingUntilItsGateOpens) {
  Gate gate;
  ASSERT_OK(Enqueue(nullptr, "held", Kernel().HeldBy(gate)));
  for (int i = 0; i < 3; ++i) EXPECT_EQ(rtStreamQuery(nullptr), ACL_ERROR_RT_STREAM_NOT_COMPLETE);
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(nullptr, 1), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  gate.Open();
  EXPECT_OK(aclrtSynchronizeStream(nullptr));
}

TEST_F(HostKernelTest, MayCallTheRuntimeAndMayThrow) {
  aclrtStream other = NewStream();
  ASSERT_OK(Enqueue(nullptr, "caller", Kernel().Runs([&](KernelCall&) {
    EXPECT_OK(aclrtSynchronizeStream(other));
    throw std::runtime_error("bad\ninput");
  })));
  EXPECT_EQ(aclrtSynchronizeStream(nullptr), kKernelFault);
  EXPECT_THAT(RecentError(), HasSubstr(R"("bad\ninput")"));
}

TEST_F(HostKernelTest, TheMostSpecificDefinitionWins) {
  const char image[] = "not an ELF file";
  const rtDevBinary_t binary = {RT_DEV_BINARY_MAGIC_ELF, 0, image, sizeof(image)};
  void* named = nullptr;
  void* unnamed = nullptr;
  ASSERT_OK(rtRegisterAllKernel(&binary, &named));
  ASSERT_OK(rtRegisterAllKernel(&binary, &unnamed));
  Name(named, "add");
  std::string log;
  const auto logging = [&](char mark) { return Kernel().Runs([&log, mark](KernelCall&) { log += mark; }); };
  DefineKernel("add", 1, logging('a'));
  DefineKernel("add", logging('b'));
  DefineKernel(kAnyKernel, 1, logging('c'));
  DefineKernel(kAnyKernel, logging('d'));
  uint64_t word = 0;
  rtArgsEx_t args = {};
  args.args = &word;
  args.argsSize = sizeof(word);
  for (void* handle : {named, unnamed}) {
    for (const uint64_t key : {1, 2})
      ASSERT_OK(rtKernelLaunchWithHandleV2(handle, key, 1, &args, nullptr, nullptr, nullptr));
  }
  ASSERT_OK(aclrtSynchronizeStream(nullptr));
  EXPECT_EQ(log, "abcd");
}

}  // namespace
}  // namespace ascend_fake
