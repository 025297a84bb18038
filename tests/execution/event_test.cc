// Events, notifies and value waits.
#include <chrono>

#include "tests/support/device_test.h"
#include "tests/support/host.h"

namespace ascend_fake {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr int kParam = ACL_ERROR_RT_PARAM_INVALID;
constexpr int kUnsupported = ACL_ERROR_RT_FEATURE_NOT_SUPPORT;

class EventTest : public DeviceTest {
 protected:
  using DeviceTest::DeviceTest;

  void Log(aclrtStream stream, char mark) {
    EXPECT_OK(Enqueue(stream, "log", Kernel().Runs([this, mark](KernelCall&) { log_ += mark; })));
  }
  static bool Blocked(aclrtStream stream) {
    return aclrtSynchronizeStreamWithTimeout(stream, 1) == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
  }
  static bool Recorded(aclrtEvent event) {
    aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
    EXPECT_OK(aclrtQueryEventStatus(event, &status));
    return status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
  }

  aclrtStream a_ = NewStream();
  aclrtStream b_ = NewStream();
  std::string log_;
};

// EX-082, EX-083
TEST_F(EventTest, FlagsAreChecked) {
  aclrtEvent event = nullptr;
  for (const uint32_t flags : {0x0, 0x40, 0x11, 0x21, 0x30})
    EXPECT_EQ(aclrtCreateEventWithFlag(&event, flags), kParam) << flags;
  for (const uint32_t flags : {0x0, 0x50, 0x10, 0x20, 0x41})
    EXPECT_EQ(aclrtCreateEventExWithFlag(&event, flags), kParam) << flags;
}

// EX-015, EX-085, EX-086, EX-087, EX-096, EX-099
TEST_F(EventTest, EachKindTakesOnlyItsOwnCalls) {
  aclrtEvent timing = NewEvent(ACL_EVENT_TIME_LINE);
  aclrtEvent external = NewEvent(ACL_EVENT_EXTERNAL);
  aclrtEvent ex = NewExEvent();
  aclrtEventStatus status = ACL_EVENT_STATUS_COMPLETE;
  aclrtEventWaitStatus wait_status = ACL_EVENT_WAIT_STATUS_COMPLETE;
  uint64_t ticks = 0;
  EXPECT_EQ(aclrtStreamWaitEvent(a_, timing), kUnsupported);
  EXPECT_EQ(aclrtResetEvent(timing, a_), kUnsupported);
  EXPECT_EQ(aclrtSynchronizeEvent(external), kUnsupported);
  EXPECT_EQ(aclrtQueryEvent(external, &status), kUnsupported);
  EXPECT_EQ(aclrtEventGetTimestamp(external, &ticks), kUnsupported);
  EXPECT_EQ(aclrtResetEvent(ex, a_), kUnsupported);
  EXPECT_EQ(aclrtQueryEvent(ex, &status), kUnsupported);
  EXPECT_EQ(aclrtQueryEventWaitStatus(ex, &wait_status), kUnsupported);
  EXPECT_OK(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL));
  EXPECT_OK(aclrtResetEvent(NewEvent(), a_));

  aclrtEvent of_device = NewEvent(ACL_EVENT_DEVICE_USE_ONLY);
  EXPECT_EQ(aclrtRecordEvent(of_device, a_), kParam);
  EXPECT_EQ(aclrtStreamWaitEvent(a_, of_device), kParam);
  EXPECT_EQ(aclrtResetEvent(of_device, a_), kParam);
}

// EX-088, EX-089, EX-090, EX-097, EX-098, EX-101
TEST_F(EventTest, AWaitBeforeAnyRecordDependsOnTheKind) {
  aclrtEvent plain = NewEvent();
  aclrtEvent flag = NewEvent(ACL_EVENT_SYNC);
  aclrtEvent ex = NewExEvent();
  EXPECT_FALSE(Recorded(plain));
  EXPECT_FALSE(Recorded(flag));
  EXPECT_TRUE(Recorded(ex));
  EXPECT_OK(rtEventQuery(plain));
  EXPECT_OK(aclrtSynchronizeEvent(plain));

  EXPECT_EQ(aclrtStreamWaitEvent(a_, plain), kParam);
  EXPECT_OK(aclrtStreamWaitEvent(a_, ex));
  EXPECT_TRUE(TasksOn(a_).empty());
  EXPECT_OK(aclrtStreamWaitEvent(a_, flag));
  EXPECT_TRUE(Blocked(a_));
  EXPECT_OK(aclrtRecordEvent(flag, b_));
  EXPECT_EQ(rtEventQuery(flag), ACL_ERROR_RT_EVENT_NOT_COMPLETE);
  EXPECT_FALSE(Blocked(a_));
}

// EX-091, EX-092. A flag event's wait follows the newest record too, where hardware may pass on the old one.
TEST_F(EventTest, AWaitKeepsTheRecordThatWasNewestWhenItWasQueued) {
  for (aclrtEvent event : {NewEvent(), NewExEvent(), NewEvent(ACL_EVENT_SYNC)}) {
    log_.clear();
    aclrtStream late = NewStream();
    Log(a_, '1');
    ASSERT_OK(aclrtRecordEvent(event, a_));
    ASSERT_OK(aclrtStreamWaitEvent(b_, event));
    Log(a_, '2');
    ASSERT_OK(aclrtRecordEvent(event, a_));
    ASSERT_OK(aclrtStreamWaitEvent(late, event));
    ASSERT_OK(aclrtSynchronizeStream(b_));
    EXPECT_EQ(log_, "1");
    ASSERT_OK(aclrtSynchronizeStream(late));
    EXPECT_EQ(log_, "12");
  }
}

// EX-093, EX-095, EX-100
TEST_F(EventTest, AFlagStaysSetUntilItIsReset) {
  aclrtEvent event = NewEvent(ACL_EVENT_SYNC);
  aclrtEventWaitStatus status = ACL_EVENT_WAIT_STATUS_COMPLETE;
  ASSERT_OK(aclrtStreamWaitEvent(a_, event));
  ASSERT_OK(aclrtStreamWaitEvent(b_, event));
  EXPECT_OK(aclrtQueryEventWaitStatus(event, &status));
  EXPECT_EQ(status, ACL_EVENT_WAIT_STATUS_NOT_READY);
  ASSERT_OK(aclrtRecordEvent(event, nullptr));
  while (status != ACL_EVENT_WAIT_STATUS_COMPLETE) ASSERT_OK(aclrtQueryEventWaitStatus(event, &status));
  ASSERT_OK(aclrtResetEvent(event, a_));
  ASSERT_OK(aclrtStreamWaitEvent(a_, event));
  EXPECT_TRUE(Blocked(a_));
  EXPECT_TRUE(Recorded(event));
  ASSERT_OK(aclrtRecordEvent(event, nullptr));
  EXPECT_FALSE(Blocked(a_));
}

TEST_F(EventTest, WaitAndResetLoopsFinishInEitherCallOrderWhicheverStreamIsAwaitedFirst) {
  for (const bool waits_first : {false, true}) {
    for (aclrtStream awaited : {a_, b_}) {
      aclrtEvent event = NewEvent(ACL_EVENT_SYNC);
      void* slots = NewDeviceBuffer(4);
      for (int i = 0; i < 4; ++i) {
        char* slot = static_cast<char*>(slots) + i;
        const auto produce = [&] {
          ASSERT_OK(aclrtMemsetAsync(slot, 1, 1, 1, a_));
          ASSERT_OK(aclrtRecordEvent(event, a_));
        };
        if (!waits_first) produce();
        ASSERT_OK(aclrtStreamWaitEvent(b_, event));
        ASSERT_OK(aclrtResetEvent(event, b_));
        ASSERT_OK(aclrtMemsetAsync(slot, 1, 2, 1, b_));
        if (waits_first) produce();
      }
      EXPECT_OK(aclrtSynchronizeStream(awaited));
      EXPECT_OK(aclrtSynchronizeDevice());
      EXPECT_EQ(ReadDevice<uint32_t>(slots, 1)[0], 0x02020202U);
    }
  }
}

// EX-094, EX-106
TEST_F(EventTest, WorksAcrossDevicesAndAfterItIsDestroyed) {
  aclrtEvent event = nullptr;
  ASSERT_OK(aclrtCreateEvent(&event));
  Log(a_, 'x');
  ASSERT_OK(aclrtRecordEvent(event, a_));
  ASSERT_OK(aclrtSetDevice(1));
  ASSERT_OK(aclrtStreamWaitEvent(nullptr, event));
  ASSERT_OK(aclrtDestroyEvent(event));
  EXPECT_EQ(log_, "");
  ASSERT_OK(aclrtSynchronizeStream(nullptr));
  EXPECT_EQ(log_, "x");
}

// EX-101, EX-102, EX-103, EX-104. Every event keeps its time, with or without ACL_EVENT_TIME_LINE.
TEST_F(EventTest, TimesComeFromTheVirtualClock) {
  aclrtEvent start = NewEvent(ACL_EVENT_SYNC);
  aclrtEvent end = NewEvent();
  float ms = 0;
  EXPECT_EQ(aclrtEventElapsedTime(&ms, start, end), ACL_ERROR_RT_INTERNAL_ERROR);
  ASSERT_OK(aclrtRecordEvent(start, a_));
  ASSERT_OK(Enqueue(a_, "slow", Kernel().Takes(milliseconds(25))));
  ASSERT_OK(aclrtRecordEvent(end, a_));
  EXPECT_EQ(aclrtSynchronizeEventWithTimeout(end, 10), ACL_ERROR_RT_EVENT_SYNC_TIMEOUT);
  EXPECT_EQ(aclrtEventElapsedTime(&ms, start, end), ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID);
  ASSERT_OK(aclrtSynchronizeEvent(end));
  EXPECT_OK(aclrtEventElapsedTime(&ms, start, end));
  EXPECT_FLOAT_EQ(ms, 25);
  EXPECT_OK(aclrtEventElapsedTime(&ms, end, start));
  EXPECT_FLOAT_EQ(ms, -25);
}

// EX-107, EX-114
TEST_F(EventTest, AWaitThatExpiresFailsItsTaskAndTheStreamGoesOn) {
  aclrtEvent never = NewEvent(ACL_EVENT_SYNC);
  EXPECT_EQ(aclrtStreamWaitEventWithTimeout(a_, never, -1), kParam);
  ASSERT_OK(aclrtStreamWaitEventWithTimeout(a_, never, 1));
  Log(a_, 'x');
  EXPECT_TRUE(Blocked(a_));
  EXPECT_EQ(aclrtSynchronizeStream(a_), ACL_ERROR_RT_TASK_TIMEOUT);
  EXPECT_EQ(log_, "x");
  ASSERT_OK(aclrtWaitAndResetNotify(NewNotify(), a_, 1));
  EXPECT_EQ(aclrtSynchronizeStream(a_), ACL_ERROR_RT_TASK_TIMEOUT);

  aclrtEvent late = NewEvent();
  ASSERT_OK(Enqueue(b_, "slow", Kernel().Takes(seconds(60))));
  ASSERT_OK(aclrtRecordEvent(late, b_));
  ASSERT_OK(aclrtSetOpWaitTimeout(5));
  ASSERT_OK(aclrtStreamWaitEvent(a_, late));
  EXPECT_EQ(aclrtSynchronizeStream(a_), ACL_ERROR_RT_TASK_TIMEOUT);
}

class ScarceTest : public EventTest {
 protected:
  ScarceTest() : EventTest(OneOfEach()) {}

  static MachineOptions OneOfEach() {
    MachineOptions options;
    options.max_events = options.max_notifies = 1;
    return options;
  }
};

// EX-084, EX-105. A plain event takes one id, at its first record, and keeps it.
TEST_F(ScarceTest, EventIdsRunOut) {
  aclrtEvent plain = NewEvent();
  aclrtEvent flag = nullptr;
  uint32_t id = 9;
  EXPECT_EQ(aclrtGetEventId(plain, &id), ACL_ERROR_RT_INTERNAL_ERROR);
  ASSERT_OK(aclrtCreateEventWithFlag(&flag, ACL_EVENT_SYNC));
  EXPECT_EQ(aclrtRecordEvent(plain, a_), ACL_ERROR_RT_NO_EVENT_RESOURCE);
  ASSERT_OK(aclrtDestroyEvent(flag));
  for (int i = 0; i < 2; ++i) EXPECT_OK(aclrtRecordEvent(plain, a_));
  EXPECT_OK(aclrtGetEventId(plain, &id));
  EXPECT_EQ(id, 0U);
  EXPECT_EQ(aclrtCreateEventWithFlag(&flag, ACL_EVENT_SYNC), ACL_ERROR_RT_NO_EVENT_RESOURCE);
}

// EX-112
TEST_F(ScarceTest, NotifiesRunOut) {
  aclrtNotify notify = nullptr;
  EXPECT_EQ(aclrtCreateNotify(&notify, 2), kParam);
  NewNotify();
  EXPECT_EQ(aclrtCreateNotify(&notify, 0), ACL_ERROR_RT_NO_NOTIFY_RESOURCE);
}

// EX-113, EX-115
TEST_F(EventTest, ANotifyIsOneBitThatAWaitClears) {
  aclrtNotify notify = NewNotify();
  for (int i = 0; i < 2; ++i) ASSERT_OK(aclrtRecordNotify(notify, a_));
  ASSERT_OK(aclrtSynchronizeStream(a_));
  ASSERT_OK(aclrtWaitAndResetNotify(notify, b_, 0));
  EXPECT_FALSE(Blocked(b_));
  ASSERT_OK(aclrtWaitAndResetNotify(notify, b_, UINT32_MAX));
  EXPECT_TRUE(Blocked(b_));
  ASSERT_OK(aclrtRecordNotify(notify, a_));
  EXPECT_FALSE(Blocked(b_));

  ASSERT_OK(aclrtRecordNotify(notify, a_));
  ASSERT_OK(aclrtSynchronizeStream(a_));
  EXPECT_EQ(aclrtNotifyBatchReset(&notify, 0), kParam);
  aclrtNotify list[] = {notify, nullptr};
  EXPECT_EQ(aclrtNotifyBatchReset(list, 2), kParam);
  ASSERT_OK(aclrtWaitAndResetNotify(notify, b_, 0));
  EXPECT_TRUE(Blocked(b_));
  ASSERT_OK(aclrtRecordNotify(notify, a_));
}

// EX-116. Tasks that name a destroyed notify still work.
TEST_F(EventTest, RecordsAndWaitsPairUpWhicheverStreamRunsFirst) {
  aclrtNotify notify = nullptr;
  ASSERT_OK(aclrtCreateNotify(&notify, 0));
  for (int i = 0; i < 5; ++i) {
    ASSERT_OK(aclrtRecordNotify(notify, a_));
    ASSERT_OK(aclrtWaitAndResetNotify(notify, b_, 0));
  }
  ASSERT_OK(aclrtDestroyNotify(notify));
  EXPECT_OK(aclrtSynchronizeStream(a_));
  EXPECT_OK(aclrtSynchronizeStream(b_));
}

// EX-119
TEST_F(EventTest, Ascend910BHasNoCountNotifies) {
  aclrtCntNotify notify = nullptr;
  EXPECT_EQ(aclrtCntNotifyCreate(&notify, 1), kParam);
  OnAnotherThread([&] { EXPECT_EQ(aclrtCntNotifyCreate(&notify, 0), ACL_ERROR_RT_CONTEXT_NULL); });
  EXPECT_EQ(aclrtCntNotifyCreate(&notify, 0), kUnsupported);
  EXPECT_EQ(aclrtCntNotifyReset(&notify, a_), kUnsupported);
}

class Ascend950Test : public EventTest {
 protected:
  Ascend950Test() : EventTest(OnChip("Ascend950PR_9599")) {}
};

// EX-120
TEST_F(Ascend950Test, CountNotifiesCombineAndCompare) {
  aclrtCntNotify notify = nullptr;
  ASSERT_OK(aclrtCntNotifyCreate(&notify, 0));
  const auto record = [&](uint32_t mode, uint32_t value) {
    aclrtCntNotifyRecordInfo info = {static_cast<aclrtCntNotifyRecordMode>(mode), value};
    return aclrtCntNotifyRecord(notify, a_, &info);
  };
  const auto passes = [&](uint32_t mode, uint32_t value, bool clear = false) {
    aclrtCntNotifyWaitInfo info = {static_cast<aclrtCntNotifyWaitMode>(mode), value, 0, clear, {}};
    EXPECT_OK(aclrtCntNotifyWaitWithTimeout(notify, b_, &info));
    const bool passed = !Blocked(b_);
    EXPECT_OK(aclrtStreamAbort(b_));
    return passed;
  };
  EXPECT_EQ(record(3, 0), kParam);
  for (const auto& [mode, value] : {std::pair(0, 8), {1, 1}, {2, 6}, {4, 13}}) ASSERT_OK(record(mode, value));
  ASSERT_OK(aclrtSynchronizeStream(a_));
  EXPECT_TRUE(passes(0, 14) && passes(1, 13) && passes(2, 12) && passes(3, 13) && passes(4, 5));
  EXPECT_FALSE(passes(0, 13) || passes(1, 12) || passes(2, 13) || passes(3, 14) || passes(4, 3));
  EXPECT_TRUE(passes(1, 13, /*clear=*/true));
  EXPECT_TRUE(passes(1, 0));
  EXPECT_OK(aclrtCntNotifyDestroy(notify));
}

// EX-121, EX-122, EX-123
TEST_F(EventTest, ValueWaitsCompareWhatStreamsWrite) {
  uint64_t on_host = 0;
  char* cell = NewDeviceBuffer<char>(16) + 1;
  EXPECT_EQ(aclrtValueWrite(nullptr, 1, 0, a_), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtValueWrite(&on_host, 1, 0, a_), kParam);
  EXPECT_EQ(aclrtValueWrite(cell, 1, 1, a_), kParam);
  EXPECT_EQ(aclrtValueWait(cell, 1, 4, a_), kParam);
  struct Case {
    uint32_t flag;
    uint64_t value, blocks, passes;
  };
  for (const Case& c : {Case{0, UINT64_MAX, UINT64_MAX - 1, 1}, {1, 5, 6, 5}, {2, 6, 1, 2}, {3, ~uint64_t{1}, 1, 0}}) {
    ASSERT_OK(aclrtValueWrite(cell, c.blocks, 0, a_));
    ASSERT_OK(aclrtSynchronizeStream(a_));
    ASSERT_OK(aclrtValueWait(cell, c.value, c.flag, b_));
    EXPECT_TRUE(Blocked(b_)) << c.flag;
    ASSERT_OK(aclrtValueWrite(cell, c.passes, 0, a_));
    EXPECT_FALSE(Blocked(b_)) << c.flag;
  }
}

TEST_F(EventTest, AValueWaitSeesAValueThatIsSoonReplaced) {
  void* cell = NewDeviceBuffer(8);
  ASSERT_OK(aclrtValueWait(cell, 1, ACL_STREAM_WAIT_VALUE_EQ, b_));
  ASSERT_OK(aclrtValueWrite(cell, 1, 0, a_));
  ASSERT_OK(aclrtValueWrite(cell, 2, 0, a_));
  EXPECT_OK(aclrtSynchronizeStream(a_));
  EXPECT_OK(aclrtSynchronizeStream(b_));
}

}  // namespace
}  // namespace ascend_fake
