// Callbacks, and each way in which a legal program can wait.
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <future>

#include "tests/support/device_test.h"
#include "tests/support/host.h"

namespace ascend_fake {
namespace {

using std::chrono::milliseconds;

constexpr int kParam = ACL_ERROR_RT_PARAM_INVALID;
constexpr int kSubscribed = ACL_ERROR_RT_STREAM_SUBSCRIBE;
constexpr int kWrongThread = ACL_ERROR_RT_THREAD_SUBSCRIBE;

void Increment(void* counter) { ++*static_cast<std::atomic<int>*>(counter); }
void Call(void* function) { (*static_cast<std::function<void()>*>(function))(); }

class CallbackTest : public DeviceTest {
 protected:
  aclrtStream stream_ = NewStream();
  const uint64_t self_ = pthread_self();
  std::atomic<int> count_{0};
};

// EX-124, EX-125, EX-126
TEST_F(CallbackTest, AStreamHasOneThreadAndAThreadOneDevice) {
  EXPECT_EQ(aclrtUnSubscribeReport(1, stream_), kSubscribed);
  EXPECT_OK(aclrtSubscribeReport(1, stream_));
  EXPECT_OK(aclrtSubscribeReport(1, nullptr));
  EXPECT_EQ(aclrtSubscribeReport(2, stream_), kSubscribed);
  EXPECT_EQ(aclrtUnSubscribeReport(2, stream_), kWrongThread);
  EXPECT_OK(aclrtUnSubscribeReport(1, stream_));
  ASSERT_OK(aclrtSetDevice(1));
  EXPECT_EQ(aclrtSubscribeReport(1, nullptr), kWrongThread);
  ASSERT_OK(aclrtSetDevice(0));
  for (uint64_t thread = 2; thread <= 1024; ++thread) ASSERT_OK(aclrtSubscribeReport(thread, NewStream()));
  EXPECT_EQ(aclrtSubscribeReport(1025, stream_), ACL_ERROR_RT_INTERNAL_ERROR);
}

// EX-127, EX-128, EX-129, EX-130
TEST_F(CallbackTest, CallbacksRunInsideProcessReport) {
  EXPECT_EQ(aclrtLaunchCallback(Increment, &count_, ACL_CALLBACK_BLOCK, stream_), ACL_ERROR_RT_STREAM_NO_CB_REG);
  EXPECT_EQ(aclrtProcessReport(1), kWrongThread);
  ASSERT_OK(aclrtSubscribeReport(self_, stream_));
  EXPECT_EQ(aclrtLaunchCallback(nullptr, nullptr, ACL_CALLBACK_BLOCK, stream_), kParam);
  EXPECT_EQ(aclrtLaunchCallback(Increment, &count_, static_cast<aclrtCallbackBlockType>(2), stream_),
            ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtProcessReport(0), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(rtProcessReport(-2), kParam);
  EXPECT_EQ(aclrtProcessReport(1), ACL_ERROR_RT_REPORT_TIMEOUT);

  ASSERT_OK(aclrtLaunchCallback(Increment, &count_, ACL_CALLBACK_NO_BLOCK, stream_));
  EXPECT_OK(aclrtSynchronizeStream(stream_));
  for (int i = 0; i < 2; ++i) ASSERT_OK(aclrtLaunchCallback(Increment, &count_, ACL_CALLBACK_BLOCK, stream_));
  EXPECT_EQ(aclrtSynchronizeStreamWithTimeout(stream_, 1), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  EXPECT_EQ(count_, 0);
  EXPECT_OK(aclrtProcessReport(-1));
  EXPECT_EQ(count_, 3);
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

// EX-126, EX-128
TEST_F(CallbackTest, AThreadServesUntilItIsUnsubscribed) {
  std::promise<void> subscribed;
  std::thread server([&] {
    subscribed.get_future().wait();
    while (aclrtProcessReport(-1) == ACL_SUCCESS) {
    }
  });
  ASSERT_OK(aclrtSubscribeReport(server.native_handle(), stream_));
  subscribed.set_value();
  for (int i = 0; i < 100; ++i) EXPECT_OK(aclrtLaunchCallback(Increment, &count_, ACL_CALLBACK_BLOCK, stream_));
  EXPECT_OK(aclrtUnSubscribeReport(server.native_handle(), stream_));
  EXPECT_EQ(count_, 100);
  server.join();
}

// EX-131, EX-133
TEST_F(CallbackTest, HostFunctionsRunOnOneThreadOfTheirOwnAndMayCallIn) {
  EXPECT_EQ(aclrtLaunchHostFunc(stream_, nullptr, nullptr), kParam);
  auto* device = NewDeviceBuffer<int>(4);
  std::vector<std::thread::id> threads;
  int seen = 0;
  std::function<void()> look = [&] {
    threads.push_back(std::this_thread::get_id());
    EXPECT_OK(aclrtMemcpy(&seen, 4, device, 4, ACL_MEMCPY_DEVICE_TO_HOST));
  };
  for (const int value : {1, 2}) {
    ASSERT_OK(aclrtMemsetAsync(device, 4, value, 4, stream_));
    ASSERT_OK(aclrtLaunchHostFunc(stream_, Call, &look));
  }
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(seen, 0x02020202);
  ASSERT_EQ(threads.size(), 2U);
  EXPECT_EQ(threads[0], threads[1]);
  EXPECT_NE(threads[0], std::this_thread::get_id());
}

// EX-132
TEST_F(CallbackTest, AStreamTakesOneSortOfCallback) {
  ASSERT_OK(aclrtLaunchHostFunc(stream_, Increment, &count_));
  EXPECT_EQ(aclrtSubscribeReport(self_, stream_), kSubscribed);
  EXPECT_EQ(aclrtLaunchCallback(Increment, &count_, ACL_CALLBACK_BLOCK, stream_), kSubscribed);
  aclrtStream other = NewStream();
  ASSERT_OK(aclrtSubscribeReport(self_, other));
  EXPECT_EQ(aclrtLaunchHostFunc(other, Increment, &count_), kSubscribed);
  ASSERT_OK(aclrtSubscribeReport(self_, nullptr));
  EXPECT_OK(aclrtLaunchHostFunc(nullptr, Increment, &count_));
  EXPECT_OK(aclrtSynchronizeDevice());
}

// The work is a set of `device_` and a copy of it to `pinned_`. However the host learns that it is done, the bytes are
// there and it may then reuse both buffers with no finding.
class WaitingTest : public DeviceTest {
 protected:
  WaitingTest() : DeviceTest(ShortGrace()) { *pinned_ = 0; }

  static MachineOptions ShortGrace() {
    MachineOptions options;
    options.grace_period_ms = 1000;
    return options;
  }

  void QueueWork() {
    EXPECT_OK(aclrtMemsetAsync(device_, 1, 1, 1, stream_));
    EXPECT_OK(aclrtMemcpyAsync(pinned_, 1, device_, 1, ACL_MEMCPY_DEVICE_TO_HOST, stream_));
  }

  void TearDown() override {
    EXPECT_OK(aclrtMemset(device_, 1, 0, 1));
    EXPECT_EQ(*pinned_, 1);
  }

  aclrtStream stream_ = NewStream();
  char* device_ = NewDeviceBuffer<char>(1);
  char* pinned_ = NewPinnedBuffer<char>(1);
};

TEST_F(WaitingTest, WithoutWaitingTheDataIsStale) {
  QueueWork();
  EXPECT_EQ(*pinned_, 0);
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(WaitingTest, ByPollingAStream) {
  QueueWork();
  while (rtStreamQuery(stream_) != ACL_SUCCESS) {
  }
}

TEST_F(WaitingTest, ByPollingAnEvent) {
  aclrtEvent event = NewExEvent();
  QueueWork();
  ASSERT_OK(aclrtRecordEvent(event, stream_));
  for (auto status = ACL_EVENT_RECORDED_STATUS_NOT_READY; status != ACL_EVENT_RECORDED_STATUS_COMPLETE;) {
    ASSERT_OK(aclrtQueryEventStatus(event, &status));
  }
}

TEST_F(WaitingTest, ByRepeatingAShortTimeout) {
  ASSERT_OK(Enqueue(stream_, "slow", Kernel().Takes(milliseconds(50))));
  QueueWork();
  int timeouts = 0;
  while (aclrtSynchronizeStreamWithTimeout(stream_, 20) != ACL_SUCCESS) ++timeouts;
  EXPECT_EQ(timeouts, 2);
}

// Spinning is a data race by the book, and still what programs do.
__attribute__((no_sanitize("thread"))) bool IsSet(const volatile char* flag) { return *flag != 0; }

void SpinUntilSet(const volatile char* flag) {
  while (!IsSet(flag)) std::this_thread::yield();
}

TEST_F(WaitingTest, BySpinningOnPinnedMemory) {
  QueueWork();
  SpinUntilSet(pinned_);
}

TEST_F(WaitingTest, BySpinningOnPinnedMemoryWhileMakingOtherCalls) {
  QueueWork();
  for (int32_t device = 0; !IsSet(pinned_);) {
    std::this_thread::sleep_for(milliseconds(1));
    ASSERT_OK(aclrtGetDevice(&device));
  }
}

TEST_F(WaitingTest, BySpinningOnWhatAKernelWrites) {
  ASSERT_OK(Enqueue(stream_, "flag", Kernel().Runs([](KernelCall& call) { call.Out<char>(0)[0] = 1; }), pinned_));
  SpinUntilSet(pinned_);
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(WaitingTest, OnALockThatAHostFunctionReleases) {
  std::promise<void> done;
  QueueWork();
  ASSERT_OK(aclrtLaunchHostFunc(
      stream_, [](void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); }, &done));
  done.get_future().wait();
  EXPECT_OK(aclrtMemset(device_, 1, 0, 1));
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(WaitingTest, OnAHostFunctionBehindAValueThatAnotherStreamWrites) {
  void* cell = NewDeviceBuffer(8);
  std::atomic<int> count{0};
  ASSERT_OK(aclrtValueWait(cell, 5, ACL_STREAM_WAIT_VALUE_EQ, stream_));
  QueueWork();
  ASSERT_OK(aclrtLaunchHostFunc(stream_, Increment, &count));
  ASSERT_OK(aclrtValueWrite(cell, 5, 0, NewStream()));
  while (count == 0) std::this_thread::yield();
}

TEST_F(WaitingTest, ForAHostFunctionThatOutlastsTheGracePeriod) {
  MachineOptions options = CurrentOptions();
  options.grace_period_ms = 100;
  Reconfigure(options);
  ASSERT_OK(aclrtLaunchHostFunc(
      stream_, [](void*) { std::this_thread::sleep_for(milliseconds(300)); }, nullptr));
  QueueWork();
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(WaitingTest, ForARecordThatAnotherThreadQueuesLater) {
  aclrtNotify notify = NewNotify();
  ASSERT_OK(aclrtWaitAndResetNotify(notify, stream_, 0));
  QueueWork();
  std::thread recorder([&] {
    std::this_thread::sleep_for(milliseconds(20));
    EXPECT_OK(aclrtSetDevice(0));
    EXPECT_OK(aclrtRecordNotify(notify, nullptr));
  });
  EXPECT_OK(aclrtSynchronizeStream(stream_));
  recorder.join();
}

TEST_F(WaitingTest, ForAValueThatAnotherThreadCopies) {
  void* cell = NewDeviceBuffer(8);
  ASSERT_OK(aclrtValueWait(cell, 5, ACL_STREAM_WAIT_VALUE_EQ, stream_));
  QueueWork();
  std::thread writer([&] {
    const uint64_t value = 5;
    EXPECT_OK(aclrtSetDevice(0));
    EXPECT_OK(aclrtMemset(device_, 1, 9, 1));
    EXPECT_OK(aclrtMemcpy(cell, 8, &value, 8, ACL_MEMCPY_HOST_TO_DEVICE));
  });
  EXPECT_OK(aclrtSynchronizeStream(stream_));
  writer.join();
}

TEST_F(WaitingTest, ForRoomThatAnotherThreadMakes) {
  Gate gate;
  ASSERT_OK(Enqueue(stream_, "held", Kernel().HeldBy(gate)));
  std::thread opener([&] {
    std::this_thread::sleep_for(milliseconds(20));
    gate.Open();
  });
  for (int i = 0; i < 1100; ++i) QueueWork();
  EXPECT_OK(aclrtSynchronizeStream(stream_));
  opener.join();
}

TEST_F(WaitingTest, ByAPageableCopy) {
  QueueWork();
  char pageable = 0;
  EXPECT_OK(aclrtMemcpyAsync(&pageable, 1, device_, 1, ACL_MEMCPY_DEVICE_TO_HOST, stream_));
}

TEST_F(WaitingTest, ThroughAChainOfAThousandStreams) {
  aclrtEvent event = NewEvent();
  QueueWork();
  aclrtStream last = stream_;
  for (int i = 0; i < 1000; ++i) {
    ASSERT_OK(aclrtRecordEvent(event, last));
    last = NewStream();
    ASSERT_OK(aclrtStreamWaitEvent(last, event));
  }
  EXPECT_OK(aclrtSynchronizeStream(last));
}

TEST_F(WaitingTest, WhileACallbackThreadIdlesBeyondTheGracePeriod) {
  MachineOptions options = CurrentOptions();
  options.grace_period_ms = 10;
  Reconfigure(options);
  std::thread server([&] {
    EXPECT_OK(aclrtSetDevice(0));
    EXPECT_OK(aclrtSubscribeReport(pthread_self(), nullptr));
    EXPECT_EQ(aclrtProcessReport(-1), kWrongThread);
  });
  std::this_thread::sleep_for(milliseconds(100));
  while (aclrtUnSubscribeReport(server.native_handle(), nullptr) != ACL_SUCCESS) std::this_thread::yield();
  server.join();
  QueueWork();
  EXPECT_OK(aclrtSynchronizeDevice());
}

}  // namespace
}  // namespace ascend_fake
