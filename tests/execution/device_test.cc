// Initialisation, errors, devices and contexts.

#include "tests/support/device_test.h"

#include "tests/support/host.h"

namespace ascend_fake {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr int kParam = ACL_ERROR_RT_PARAM_INVALID;
constexpr int kNoContext = ACL_ERROR_RT_CONTEXT_NULL;

class InitTest : public Test {};

// EX-001, EX-002, EX-008
TEST_F(InitTest, ARepeatIsRefusedYetCounted) {
  const ScopedFile empty("");
  int32_t device = 0;
  EXPECT_OK(aclInit(empty.path()));
  EXPECT_EQ(aclrtGetDevice(&device), kNoContext);
  EXPECT_EQ(aclInit("/no/such/file"), ACL_ERROR_REPEAT_INITIALIZE);
  uint64_t count = 9;
  EXPECT_OK(aclFinalizeReference(&count));
  EXPECT_EQ(count, 1U);
  EXPECT_OK(aclFinalizeReference(&count));
  EXPECT_EQ(count, 0U);
  EXPECT_EQ(aclFinalizeReference(nullptr), ACL_ERROR_REPEAT_FINALIZE);
  EXPECT_OK(aclInit(""));
}

// EX-003
TEST_F(InitTest, ABadFileIsRefusedByName) {
  EXPECT_EQ(aclInit("/no/such/file"), ACL_ERROR_INVALID_FILE);
  EXPECT_THAT(RecentError(), HasSubstr("/no/such/file"));
  EXPECT_EQ(aclInit("/"), ACL_ERROR_INVALID_FILE);
  EXPECT_EQ(aclInit(ScopedFile("{").path()), ACL_ERROR_PARSE_FILE);
  EXPECT_EQ(aclInit(ScopedFile(R"({"defaultDevice": {"default_device": "x"}})").path()), ACL_ERROR_INVALID_PARAM);
  EXPECT_OK(aclInit(nullptr));
}

// EX-004, EX-006, EX-007, EX-009
TEST_F(InitTest, FinalizeGatesNothing) {
  EXPECT_OK(aclFinalize());
  EXPECT_EQ(aclFinalize(), ACL_ERROR_REPEAT_FINALIZE);
  aclrtStream stream = nullptr;
  ASSERT_OK(aclrtSetDevice(0));
  ASSERT_OK(aclrtCreateStream(&stream));
  EXPECT_OK(aclInit(nullptr));
  EXPECT_OK(aclFinalize());
  EXPECT_OK(aclrtDestroyStream(stream));
  EXPECT_EQ(aclInit(ScopedFile("{}").path()), ACL_ERROR_INVALID_PARAM);
}

// EX-005, EX-039, EX-054
TEST_F(InitTest, ADefaultDeviceIsSetOnDemandFromAFileSavedOnWindows) {
  ASSERT_OK(aclInit(ScopedFile("\xEF\xBB\xBF{\r\n\"defaultDevice\": {\"default_device\": \"2\"}\r\n}\r\n").path()));
  int32_t device = 0;
  aclrtContext context = nullptr;
  EXPECT_OK(aclrtGetDevice(&device));
  EXPECT_EQ(device, 2);
  EXPECT_EQ(aclrtGetCurrentContext(&context), kNoContext);
  EXPECT_OK(aclrtSynchronizeDevice());
  EXPECT_OK(aclrtGetCurrentContext(&context));
}

TEST_F(InitTest, CallbacksHearOfInitAndFinalize) {
  const auto on_init = [](const char* config, size_t size, void* log) {
    static_cast<std::string*>(log)->append(config, size);
    return ACL_SUCCESS;
  };
  const auto on_finalize = [](void* /*log*/) { return ACL_ERROR_FAILURE; };
  std::string log;
  ASSERT_OK(aclInitCallbackRegister(ACL_REG_TYPE_ACL_MODEL, on_init, &log));
  EXPECT_EQ(aclInitCallbackRegister(ACL_REG_TYPE_ACL_MODEL, on_init, &log), ACL_ERROR_INTERNAL_ERROR);
  ASSERT_OK(aclFinalizeCallbackRegister(ACL_REG_TYPE_OTHER, on_finalize, nullptr));
  ASSERT_OK(aclInit(ScopedFile("{}").path()));
  EXPECT_EQ(log, "{}");
  EXPECT_EQ(aclFinalize(), ACL_ERROR_FAILURE);
  EXPECT_OK(aclFinalizeCallbackUnRegister(ACL_REG_TYPE_OTHER, on_finalize));
  EXPECT_OK(aclInitCallbackUnRegister(ACL_REG_TYPE_ACL_MODEL, on_init));
  EXPECT_OK(aclFinalize());
}

TEST_F(InitTest, ElementTypes) {
  EXPECT_EQ(aclFloatToFloat16(1.5F), 0x3E00);
  EXPECT_EQ(aclFloat16ToFloat(0xC000), -2.0F);
  EXPECT_EQ(aclDataTypeSize(ACL_BF16), 2U);
  EXPECT_EQ(aclDataTypeSize(ACL_COMPLEX128), 16U);
  EXPECT_EQ(aclDataTypeSize(ACL_STRING), 0U);
}

class ErrorTest : public Test {};

// EX-010, EX-011
TEST_F(ErrorTest, EachFaceHasItsOwnCodeForNull) {
  EXPECT_EQ(aclrtCreateEvent(nullptr), ACL_ERROR_INVALID_PARAM);
  EXPECT_THAT(RecentError(), AllOf(HasSubstr("aclrtCreateEvent"), HasSubstr("event is null")));
  EXPECT_EQ(rtEventCreate(nullptr), kParam);
  EXPECT_EQ(aclrtDestroyStream(nullptr), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(rtStreamDestroy(nullptr), kParam);
  EXPECT_EQ(aclrtDestroyNotify(nullptr), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtDestroyContext(nullptr), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtSetDevice(99), rtSetDevice(99));
}

// EX-012, EX-014, EX-015
TEST_F(ErrorTest, TheLastErrorIsPerThreadAndOnlyFromRt) {
  int32_t device = 0;
  aclrtCreateStream(nullptr);
  aclrtGetDevice(&device);
  EXPECT_OK(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL));
  aclrtSetDevice(99);
  EXPECT_OK(aclrtSetDevice(0));
  OnAnotherThread([] { EXPECT_OK(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL)); });
  EXPECT_EQ(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL), ACL_ERROR_RT_INVALID_DEVICEID);
  EXPECT_EQ(aclrtGetLastError(ACL_RT_THREAD_LEVEL), ACL_ERROR_RT_INVALID_DEVICEID);
  EXPECT_OK(aclrtGetLastError(ACL_RT_THREAD_LEVEL));
}

// EX-013
TEST_F(ErrorTest, OnlyRtHasAContextLevel) {
  ASSERT_OK(aclrtSetDevice(0));
  aclrtSetDevice(99);
  EXPECT_EQ(aclrtGetLastError(static_cast<aclrtLastErrLevel>(1)), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(rtGetLastError(RT_CONTEXT_LEVEL), ACL_ERROR_RT_INVALID_DEVICEID);
  EXPECT_EQ(rtGetLastError(static_cast<rtLastErrLevel_t>(2)), kParam);
}

// EX-016
TEST_F(ErrorTest, TheMessageIsTakenOnceAndCanBeShared) {
  aclrtSetDevice(99);
  OnAnotherThread([] { EXPECT_EQ(aclGetRecentErrMsg(), nullptr); });
  EXPECT_THAT(RecentError(), HasSubstr("no device 99"));
  EXPECT_EQ(aclGetRecentErrMsg(), nullptr);
  ASSERT_OK(aclInit(ScopedFile(R"({"err_msg_mode": "1"})").path()));
  OnAnotherThread([] { aclrtSetDevice(98); });
  EXPECT_THAT(RecentError(), HasSubstr("no device 98"));
}

class ContextTest : public Test {
 protected:
  static aclrtContext Current() {
    aclrtContext context = nullptr;
    aclrtGetCurrentContext(&context);
    return context;
  }

  static uint32_t VisibleDevices(const char* list) {
    const ScopedVariable variable("ASCEND_RT_VISIBLE_DEVICES", list);
    RestartMachine(MachineOptions::Faithful());
    uint32_t count = 0;
    const aclError result = aclrtGetDeviceCount(&count);
    EXPECT_EQ(result, count == 0 ? ACL_ERROR_RT_NO_DEVICE : ACL_SUCCESS);
    EXPECT_EQ(aclrtSetDevice(static_cast<int32_t>(count)), ACL_ERROR_RT_INVALID_DEVICEID);
    return count;
  }
};

// EX-029, EX-032, EX-033, EX-035, EX-057, EX-058
TEST_F(ContextTest, TheDefaultContextIsCounted) {
  ASSERT_OK(aclrtSetDevice(0));
  aclrtContext first = Current();
  ASSERT_OK(aclrtSetDevice(0));
  OnAnotherThread([] { EXPECT_OK(aclrtResetDevice(0)); });
  EXPECT_EQ(Current(), first);
  aclrtStream stream = nullptr;
  ASSERT_OK(aclrtCreateStream(&stream));  // Goes with the reset, so it is no leak.
  bool ran = false;
  ASSERT_OK(Enqueue(stream, "last", Kernel().Runs([&](KernelCall&) { ran = true; })));
  int32_t active = 0;
  uint32_t flags = 0;
  EXPECT_EQ(aclrtGetPrimaryCtxState(0, &flags, &active), ACL_ERROR_INVALID_PARAM);
  EXPECT_OK(aclrtGetPrimaryCtxState(0, nullptr, &active));
  EXPECT_EQ(active, 1);

  EXPECT_OK(aclrtResetDevice(0));
  EXPECT_TRUE(ran);
  EXPECT_OK(aclrtGetPrimaryCtxState(0, nullptr, &active));
  EXPECT_EQ(active, 0);
  EXPECT_EQ(Current(), nullptr);
  EXPECT_EQ(aclrtResetDevice(0), ACL_ERROR_RT_CONTEXT_RELEASE_ERROR);
  ASSERT_OK(aclrtSetDevice(0));
  EXPECT_EQ(Current(), first);
}

// EX-030
TEST_F(ContextTest, ADeviceIdMustBeBelowTheCount) {
  aclrtContext context = nullptr;
  for (const int32_t id : {-1, 8, INT32_MAX}) {
    EXPECT_EQ(aclrtSetDevice(id), ACL_ERROR_RT_INVALID_DEVICEID);
    EXPECT_EQ(aclrtResetDevice(id), ACL_ERROR_RT_INVALID_DEVICEID);
    EXPECT_EQ(aclrtResetDeviceForce(id), ACL_ERROR_RT_INVALID_DEVICEID);
    EXPECT_EQ(aclrtCreateContext(&context, id), ACL_ERROR_RT_INVALID_DEVICEID);
  }
}

// EX-031: a simulated device always opens, unless the test says otherwise.
TEST_F(ContextTest, AFailureToOpenIsInjected) {
  Fail<aclrtSetDevice>(ACL_ERROR_RT_DEV_SETUP_ERROR).OnCall(1);
  EXPECT_EQ(aclrtSetDevice(0), ACL_ERROR_RT_DEV_SETUP_ERROR);
  EXPECT_EQ(Current(), nullptr);
  EXPECT_OK(aclrtSetDevice(0));
}

// EX-034, EX-036, EX-037, EX-051
TEST_F(ContextTest, AnExplicitContextOutlivesAReset) {
  aclrtContext context = nullptr;
  ASSERT_OK(aclrtCreateContext(&context, 0));
  EXPECT_EQ(aclrtResetDevice(0), ACL_ERROR_RT_CONTEXT_RELEASE_ERROR);
  for (int i = 0; i < 3; ++i) ASSERT_OK(aclrtSetDevice(0));
  ASSERT_OK(aclrtSetCurrentContext(context));
  EXPECT_OK(aclrtResetDeviceForce(0));
  EXPECT_EQ(aclrtResetDevice(0), ACL_ERROR_RT_CONTEXT_RELEASE_ERROR);
  EXPECT_EQ(Current(), context);
  EXPECT_OK(aclrtSynchronizeStream(nullptr));

  ASSERT_OK(aclrtSetDevice(0));
  ASSERT_OK(aclrtSetDevice(1));
  EXPECT_OK(aclrtResetDevice(0));
  EXPECT_EQ(Current(), nullptr);
  EXPECT_OK(aclrtDestroyContext(context));
}

// EX-038
TEST_F(ContextTest, AnotherThreadsResetUnbindsUnlessTheDeviceIsSetAgainFirst) {
  ASSERT_OK(aclrtSetDevice(0));
  OnAnotherThread([] {
    EXPECT_OK(aclrtResetDevice(0));
    EXPECT_OK(aclrtSetDevice(0));
  });
  EXPECT_OK(aclrtSynchronizeDevice());
  OnAnotherThread([] { EXPECT_OK(aclrtResetDevice(0)); });
  EXPECT_EQ(aclrtSynchronizeDevice(), kNoContext);
  OnAnotherThread([] { EXPECT_OK(aclrtSetDevice(0)); });
  EXPECT_EQ(aclrtSynchronizeDevice(), kNoContext);
}

// EX-040, EX-041, EX-042
TEST_F(ContextTest, ANewThreadHasNoContext) {
  aclrtStream stream = nullptr;
  aclrtEvent event = nullptr;
  ASSERT_OK(aclrtSetDevice(0));
  ASSERT_OK(aclrtCreateStream(&stream));
  ASSERT_OK(aclrtCreateEvent(&event));
  ASSERT_OK(aclrtRecordEvent(event, stream));
  OnAnotherThread([&] {
    void* made = nullptr;
    int32_t id = 0;
    uint32_t count = 0;
    EXPECT_EQ(aclrtGetDevice(&id), kNoContext);
    EXPECT_EQ(aclrtMalloc(&made, 8, ACL_MEM_MALLOC_HUGE_FIRST), kNoContext);
    EXPECT_THAT(RecentError(), HasSubstr("A context belongs to a thread"));
    EXPECT_EQ(aclrtMallocHost(&made, 8), kNoContext);
    EXPECT_EQ(aclrtMemcpy(&id, 4, &count, 4, ACL_MEMCPY_HOST_TO_HOST), kNoContext);
    EXPECT_EQ(aclrtCreateStream(&made), kNoContext);
    EXPECT_EQ(aclrtCreateEvent(&made), kNoContext);
    EXPECT_EQ(aclrtCreateNotify(&made, 0), kNoContext);
    EXPECT_EQ(aclrtRecordEvent(event, stream), kNoContext);
    EXPECT_EQ(aclrtSynchronizeStream(stream), kNoContext);
    EXPECT_EQ(rtStreamQuery(stream), kNoContext);
    EXPECT_EQ(aclrtSubscribeReport(1, stream), kNoContext);
    EXPECT_EQ(aclrtDestroyStream(stream), kNoContext);
    EXPECT_EQ(aclrtStreamAbort(nullptr), kParam);
    EXPECT_EQ(aclrtSetStreamFailureMode(nullptr, ACL_STOP_ON_FAILURE), kParam);

    EXPECT_OK(aclrtGetDeviceCount(&count));
    EXPECT_OK(aclrtStreamGetId(stream, &id));
    EXPECT_OK(aclrtGetStreamResLimit(stream, ACL_RT_DEV_RES_CUBE_CORE, &count));
    EXPECT_OK(aclrtSynchronizeEvent(event));
    EXPECT_OK(aclrtDestroyEvent(event));
  });
  EXPECT_OK(aclrtDestroyStream(stream));
}

// EX-043, EX-044, EX-045
TEST_F(ContextTest, VisibleDevices) {
  EXPECT_EQ(VisibleDevices("1,3"), 2U);
  for (const char* cut : {"1, 2", "1,,2", "1,9,2", "1x,2"}) EXPECT_EQ(VisibleDevices(cut), 1U) << cut;
  for (const char* bad : {"", "x,1", "1,1", "3,1", "99999999999"}) EXPECT_EQ(VisibleDevices(bad), 0U) << bad;
}

// EX-052, EX-053, EX-055, EX-056
TEST_F(ContextTest, ThreadsShareAContextUntilItIsDestroyed) {
  aclrtContext context = nullptr;
  aclrtStream stream = nullptr;
  ASSERT_OK(aclrtSetDevice(0));
  EXPECT_EQ(aclrtDestroyContext(Current()), kNoContext);
  ASSERT_OK(aclrtCreateContext(&context, 3));
  EXPECT_EQ(aclrtSetCurrentContext(nullptr), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(rtCtxSetCurrent(nullptr), kParam);
  OnAnotherThread([&] {
    int32_t device = 0;
    EXPECT_OK(aclrtSetCurrentContext(context));
    EXPECT_OK(aclrtGetDevice(&device));
    EXPECT_EQ(device, 3);
    EXPECT_OK(aclrtCreateStream(&stream));
    EXPECT_OK(aclrtDestroyContext(context));
  });
  EXPECT_EQ(aclrtSynchronizeDevice(), kNoContext);
}

// EX-138, EX-139. The code does not depend on whether another thread is still bound: nothing here dangles.
TEST_F(ContextTest, ABadContextIsRefused) {
  aclrtContext context = nullptr;
  ASSERT_OK(aclrtSetDevice(0));
  aclrtContext reset = Current();
  ASSERT_OK(aclrtResetDevice(0));
  EXPECT_EQ(aclrtSetCurrentContext(reset), kParam);
  ASSERT_OK(aclrtCreateContext(&context, 0));
  OnAnotherThread([&] { EXPECT_OK(aclrtDestroyContext(context)); });
  ExpectFinding(FindingId::kInvalidHandle);
  for (aclrtContext bad : {context, reinterpret_cast<aclrtContext>(8)}) {
    EXPECT_EQ(aclrtSetCurrentContext(bad), kParam);
    EXPECT_EQ(aclrtDestroyContext(bad), kNoContext);
  }
}

// EX-046, EX-066, EX-067. A refused synchronise never changes the current context.
TEST_F(ContextTest, AnotherContextsStreamTakesNoWorkButCanBeAwaited) {
  aclrtContext other = nullptr;
  aclrtStream stream = nullptr;
  ASSERT_OK(aclrtCreateContext(&other, 0));
  ASSERT_OK(aclrtCreateStream(&stream));
  bool ran = false;
  ASSERT_OK(Enqueue(stream, "work", Kernel().Runs([&](KernelCall&) { ran = true; })));
  ASSERT_OK(aclrtSetDevice(0));
  aclrtContext own = Current();
  EXPECT_EQ(Enqueue(stream, "more", Kernel()), ACL_ERROR_RT_STREAM_CONTEXT);
  EXPECT_EQ(aclrtDestroyStream(stream), ACL_ERROR_RT_STREAM_CONTEXT);
  EXPECT_EQ(aclrtStreamAbort(stream), ACL_ERROR_RT_STREAM_CONTEXT);
  EXPECT_EQ(aclrtStreamStop(stream), ACL_ERROR_RT_STREAM_CONTEXT);
  EXPECT_OK(aclrtSynchronizeDevice());
  EXPECT_FALSE(ran);
  EXPECT_OK(aclrtSynchronizeStream(stream));
  EXPECT_TRUE(ran);
  InjectDeviceFault(0, ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR);
  EXPECT_EQ(aclrtSynchronizeStream(stream), ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR);
  EXPECT_EQ(Current(), own);
  EXPECT_OK(aclrtDestroyContext(other));
}

// EX-081
TEST_F(ContextTest, StateCallbacksFireInOrderAndMayCallIn) {
  using Log = std::vector<std::pair<char, int>>;
  Log log;
  const auto on_stream = [](aclrtStream stream, aclrtStreamState state, void* to) {
    int32_t id = -1;
    EXPECT_OK(aclrtStreamGetId(stream, &id));
    static_cast<Log*>(to)->emplace_back(state == ACL_RT_STREAM_STATE_CREATE_POST ? '+' : '-', id);
  };
  const auto on_device = [](int32_t, aclrtDeviceState state, void* to) {
    static_cast<Log*>(to)->emplace_back('d', state);
  };
  ASSERT_OK(aclrtRegStreamStateCallback("test", on_stream, &log));
  ASSERT_OK(aclrtRegDeviceStateCallback("test", on_device, &log));
  aclrtStream stream = nullptr;
  ASSERT_OK(aclrtSetDevice(0));
  ASSERT_OK(aclrtCreateStream(&stream));
  ASSERT_OK(aclrtDestroyStream(stream));
  ASSERT_OK(aclrtResetDevice(0));
  EXPECT_THAT(log, ElementsAre(Pair('d', 0), Pair('+', 0), Pair('d', 1), Pair('+', 1), Pair('-', 1), Pair('d', 2),
                               Pair('-', 0), Pair('d', 3)));
  ASSERT_OK(aclrtRegStreamStateCallback("test", nullptr, nullptr));
  ASSERT_OK(aclrtRegDeviceStateCallback("test", nullptr, nullptr));
  ASSERT_OK(aclrtSetDevice(0));
  EXPECT_EQ(log.size(), 8U);
}

TEST_F(ContextTest, ClosingADeviceTakesBackItsMemory) {
  void* first = nullptr;
  void* second = nullptr;
  ASSERT_OK(aclrtSetDevice(0));
  ASSERT_OK(aclrtMalloc(&first, size_t{40} << 30, ACL_MEM_MALLOC_HUGE_FIRST));
  EXPECT_EQ(aclrtMalloc(&second, size_t{30} << 30, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_RT_MEMORY_ALLOCATION);
  ASSERT_OK(aclrtResetDevice(0));
  ASSERT_OK(aclrtSetDevice(0));
  ASSERT_OK(aclrtMalloc(&second, size_t{30} << 30, ACL_MEM_MALLOC_HUGE_FIRST));
  EXPECT_OK(aclrtFree(first));
  EXPECT_OK(aclrtFree(second));
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  EXPECT_OK(aclrtGetMemInfo(ACL_HBM_MEM, &free_bytes, &total_bytes));
  EXPECT_EQ(free_bytes, total_bytes);
}

}  // namespace
}  // namespace ascend_fake
