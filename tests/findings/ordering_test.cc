// stream-race, host-buffer-race and deadlock, each beside its nearest legal program.
#include <pthread.h>

#include <chrono>
#include <future>

#include "tests/support/device_test.h"
#include "tests/support/host.h"

namespace ascend_fake {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class RaceTest : public DeviceTest {
 protected:
  RaceTest() {
    Name(upload_, "upload");
    Name(compute_, "compute");
    Name(weights_, "weights");
    Name(ready_, "ready");
  }

  void Write(aclrtStream stream, size_t begin = 0, size_t end = 4096) {
    EXPECT_OK(aclrtMemsetAsync(weights_ + begin, end - begin, 1, end - begin, stream));
  }
  void Read(aclrtStream stream, size_t begin = 1024, size_t end = 8192) {
    EXPECT_OK(Enqueue(stream, "matmul", Kernel().Reads(1, end - begin), 0, weights_ + begin));
  }
  void Record() { EXPECT_OK(aclrtRecordEvent(ready_, upload_)); }
  void Wait() { EXPECT_OK(aclrtStreamWaitEvent(compute_, ready_)); }
  void Upload() { EXPECT_OK(aclrtMemcpyAsync(weights_, 64, pinned_, 64, ACL_MEMCPY_HOST_TO_DEVICE, upload_)); }

  std::string OnlyMessage(FindingId id) {
    EXPECT_OK(aclrtSynchronizeDevice());
    ExpectFinding(id);
    return Findings().size() == 1 ? Findings()[0].message() : ::testing::PrintToString(Findings());
  }

  aclrtStream upload_ = NewStream();
  aclrtStream compute_ = NewStream();
  char* weights_ = NewDeviceBuffer<char>(8192);
  char* pinned_ = NewPinnedBuffer<char>(128);
  aclrtEvent ready_ = NewEvent();
};

class PiecemealTest : public RaceTest {
 protected:
  PiecemealTest() {
    for (size_t begin = 0; begin < 4096; begin += 64) Write(upload_, begin, begin + 64);
    Record();
  }
};

TEST_F(PiecemealTest, AReadOfAllThePiecesRacesWithALaterWriteToOne) {
  Wait();
  Read(compute_, 0, 4096);
  Read(compute_, 2048, 8192);
  RunPendingWork();
  Write(upload_, 64, 128);
  EXPECT_THAT(OnlyMessage(FindingId::kStreamRace), AllOf(HasSubstr("write-after-read"), HasSubstr("[64, 128)")));
}

TEST_F(PiecemealTest, AReadOfAllThePiecesRacesWithAnEarlierWriteToOne) {
  Wait();
  Read(compute_, 0, 2048);
  Write(upload_, 2048, 2112);
  RunPendingWork();
  Read(compute_, 0, 4096);
  EXPECT_THAT(OnlyMessage(FindingId::kStreamRace), AllOf(HasSubstr("read-after-write"), HasSubstr("[2048, 2112)")));
}

TEST_F(PiecemealTest, WritesBesideOrAfterTheReadAreLegal) {
  Wait();
  Read(compute_, 0, 2048);
  RunPendingWork();
  Write(upload_, 2048, 2112);
  EXPECT_OK(aclrtSynchronizeStream(compute_));
  Write(upload_, 64, 128);
  EXPECT_OK(aclrtSynchronizeDevice());
  EXPECT_THAT(Findings(), IsEmpty());
}

TEST_F(RaceTest, AWriteRacesWithTheOneUnfinishedReadOfManyStreams) {
  std::vector<aclrtStream> readers(20);
  for (aclrtStream& reader : readers) Read(reader = NewStream());
  RunPendingWork();
  EXPECT_OK(aclrtSynchronizeDevice());
  Name(readers[7], "late");
  Read(readers[7]);
  RunPendingWork();
  Write(upload_);
  EXPECT_THAT(OnlyMessage(FindingId::kStreamRace), HasSubstr("stream \"late\" may still be reading"));
}

TEST_F(RaceTest, AMissingEventIsReportedWhicheverStreamRunsFirst) {
  for (aclrtStream first : {upload_, compute_}) {
    Write(upload_);
    Read(compute_);
    EXPECT_OK(aclrtSynchronizeStream(first));
    EXPECT_OK(aclrtSynchronizeDevice());
  }
  ExpectFinding(
      AllOf(FindingOf(FindingId::kStreamRace), WithDetail("read-after-write"), About(weights_), ByteRange(1024, 4096)));
  EXPECT_THAT(
      OnlyMessage(FindingId::kStreamRace),
      AllOf(HasSubstr("error [stream-race/read-after-write]\nStream \"compute\" reads buffer \"weights\" while stream "
                      "\"upload\" may still be writing it. The accesses share bytes [1024, 4096).\n"),
            ContainsRegex("write +call [0-9]+ +aclrtMemsetAsync, dst, bytes .0, 4096"),
            ContainsRegex("read +call [0-9]+ +Enqueue \"matmul\", arg 1, bytes .1024, 8192"),
            ContainsRegex("buffer +call [0-9]+ +aclrtMalloc, 8192 bytes on device 0"), HasSubstr("RaceTest::Write()"),
            HasSubstr("Fix: record an event on stream \"upload\""), HasSubstr("Seen 2 times")));
}

TEST_F(RaceTest, ARecordAheadOfTheWriteIsExplained) {
  Record();
  Write(upload_);
  Wait();
  Read(compute_);
  EXPECT_THAT(
      OnlyMessage(FindingId::kStreamRace),
      AllOf(HasSubstr("ahead of the write"), HasSubstr("Fix: move aclrtRecordEvent of event \"ready\" after call")));
}

TEST_F(RaceTest, AWaitBehindTheReadIsExplained) {
  Write(upload_);
  Record();
  Read(compute_);
  Wait();
  EXPECT_THAT(OnlyMessage(FindingId::kStreamRace),
              AllOf(HasSubstr("only after the read"), HasSubstr("Fix: move aclrtStreamWaitEvent before call")));
}

TEST_F(RaceTest, ABlockingCopyDoesNotWaitForStreams) {
  Write(upload_);
  char host[8];
  EXPECT_OK(aclrtMemcpy(host, 8, weights_, 8, ACL_MEMCPY_DEVICE_TO_HOST));
  EXPECT_THAT(OnlyMessage(FindingId::kStreamRace),
              AllOf(HasSubstr("The host reads"), HasSubstr("Fix: synchronise stream \"upload\" before call")));
}

TEST_F(RaceTest, TheOtherKindsOfRace) {
  Read(upload_, 0, 8);
  Write(compute_, 0, 8);
  Write(upload_, 8, 16);
  EXPECT_OK(Enqueue(compute_, "fill", Kernel().Writes(0, 1), weights_ + 15));
  ExpectFinding(AllOf(WithDetail("write-after-read"), ByteRange(0, 8)));
  ExpectFinding(AllOf(WithDetail("write-after-write"), ByteRange(15, 16)));
}

TEST_F(RaceTest, EveryEdgeOrders) {
  aclrtNotify notify = NewNotify();
  void* cell = NewDeviceBuffer(8);
  char pageable = 0;
  const std::function<void()> edges[] = {
      [&] { Record(), Wait(); },
      [&] { aclrtRecordNotify(notify, upload_), aclrtWaitAndResetNotify(notify, compute_, 0); },
      [&] { aclrtValueWrite(cell, 7, 0, upload_), aclrtValueWait(cell, 7, ACL_STREAM_WAIT_VALUE_EQ, compute_); },
      [&] { aclrtSynchronizeStream(upload_); },
      [&] { aclrtSynchronizeDevice(); },
      [&] { Record(), aclrtSynchronizeEvent(ready_); },
      [&] { rtStreamQuery(upload_), rtStreamQuery(upload_); },
      [&] { Record(), rtEventQuery(ready_), rtEventQuery(ready_); },
      [&] { aclrtMemcpyAsync(&pageable, 1, cell, 1, ACL_MEMCPY_DEVICE_TO_HOST, upload_); },
      [&] { OnAnotherThread([&] { aclrtSetDevice(0), aclrtSynchronizeStream(upload_); }); },
      [&] { Record(), aclrtStreamWaitEvent(nullptr, ready_), aclrtRecordEvent(ready_, nullptr), Wait(); },
  };
  for (const auto& edge : edges) {
    EXPECT_OK(Enqueue(compute_, "earlier", Kernel()));
    EXPECT_OK(Enqueue(upload_, "produce", Kernel().Writes(0), weights_));
    const Launch producer = Launches().back();
    edge();
    Read(compute_);
    EXPECT_TRUE(HappensBefore(producer, Launches().back())) << &edge - edges;
    EXPECT_OK(aclrtSynchronizeDevice());
    ASSERT_THAT(Findings(), IsEmpty()) << &edge - edges;
  }
}

TEST_F(RaceTest, ReadsAndDisjointRangesAndUndeclaredKernelsDoNotRace) {
  Read(upload_, 0, 100);
  Read(compute_, 0, 100);
  Write(upload_, 100, 200);
  Write(compute_, 200, 300);
  EXPECT_OK(Enqueue(compute_, "undeclared", Kernel(), weights_));
  EXPECT_OK(aclrtSynchronizeDevice());
  EXPECT_THAT(Findings(), IsEmpty());
}

TEST_F(RaceTest, AQueryThatSaidNotReadyOrdersNothing) {
  Write(upload_);
  EXPECT_NE(rtStreamQuery(upload_), ACL_SUCCESS);
  Read(compute_);
  ExpectFinding(FindingId::kStreamRace);
}

TEST_F(RaceTest, DisablingCoversWorkQueuedInTheScopeWheneverItRuns) {
  {
    const ScopedDisable quiet(FindingId::kStreamRace);
    Write(upload_);
    Read(compute_);
  }
  EXPECT_OK(aclrtSynchronizeDevice());
  EXPECT_THAT(Findings(), IsEmpty());
  Write(upload_);
  Read(compute_);
  ExpectFinding(FindingId::kStreamRace);
}

TEST_F(RaceTest, NamesStayText) {
  Name(weights_, "a\"b\n\x01h1\x02");
  Write(upload_);
  Read(compute_);
  EXPECT_THAT(OnlyMessage(FindingId::kStreamRace), AllOf(HasSubstr(R"("a\"b\n\001h1\002")"), Not(HasSubstr("\x01"))));
}

TEST_F(RaceTest, RefillingAPinnedSourceTooEarly) {
  pinned_[0] = 1;
  Upload();
  pinned_[0] = 2;
  EXPECT_THAT(OnlyMessage(FindingId::kHostBufferRace),
              HasSubstr("Fix: synchronise stream \"upload\" before refilling"));
}

TEST_F(RaceTest, RefillingAPinnedSourceByACallIsOneFinding) {
  pinned_[0] = 1;
  Upload();
  EXPECT_OK(aclrtMemset(pinned_, 64, 2, 64));
  EXPECT_THAT(OnlyMessage(FindingId::kHostBufferRace), HasSubstr("aclrtMemset, dst"));
}

TEST_F(RaceTest, RefillingAPinnedSourceAfterTheCopyRanButBeforeTheHostKnew) {
  pinned_[0] = 1;
  Upload();
  RunPendingWork();
  pinned_[0] = 2;
  EXPECT_THAT(OnlyMessage(FindingId::kHostBufferRace), HasSubstr("before refilling"));
}

TEST_F(RaceTest, APinnedSourceMayChangeInEveryOrderedWay) {
  aclrtNotify notify = NewNotify();
  const std::function<void()> programs[] = {
      [&] { Upload(), aclrtSynchronizeStream(upload_), ++pinned_[0]; },
      [&] { Upload(), ++pinned_[64]; },
      [&] { aclrtMemcpyAsync(pinned_, 64, weights_ + 64, 64, ACL_MEMCPY_DEVICE_TO_HOST, upload_), Upload(); },
      [&] { aclrtWaitAndResetNotify(notify, upload_, 0), Upload(), ++pinned_[0], aclrtRecordNotify(notify, compute_); },
      [&] {
        aclrtLaunchHostFunc(
            upload_, [](void* bytes) { ++*static_cast<char*>(bytes); }, pinned_),
            Upload();
      },
      [&] {
        Upload(), aclrtLaunchHostFunc(
                      upload_, [](void* bytes) { ++*static_cast<char*>(bytes); }, pinned_);
      },
      [&] { Upload(), aclrtMemcpyAsync(pinned_, 64, weights_ + 64, 64, ACL_MEMCPY_DEVICE_TO_HOST, upload_); },
      [&] { Upload(), Record(), RunPendingWork(), aclrtSynchronizeEvent(ready_), ++pinned_[0]; },
      [&] { Upload(), Record(), Wait(), aclrtSynchronizeStream(compute_), ++pinned_[0]; },
  };
  std::fill_n(pinned_, 128, 0);
  for (const auto& program : programs) {
    program();
    EXPECT_OK(aclrtSynchronizeDevice());
    ASSERT_THAT(Findings(), IsEmpty()) << &program - programs;
  }
}

class DeadlockTest : public RaceTest {
 protected:
  // A sanitizer's own thread counts as company, so the wait may last this long.
  DeadlockTest() {
    MachineOptions options = CurrentOptions();
    options.grace_period_ms = 50;
    Reconfigure(options);
  }

  aclrtEvent there_ = NewEvent(ACL_EVENT_SYNC);
  aclrtEvent back_ = NewEvent(ACL_EVENT_SYNC);
};

TEST_F(DeadlockTest, AWaitCycleIsAnErrorThatNamesEachBlockedStream) {
  Name(there_, "there");
  ASSERT_OK(aclrtStreamWaitEvent(upload_, back_));
  ASSERT_OK(aclrtRecordEvent(there_, upload_));
  ASSERT_OK(aclrtStreamWaitEvent(compute_, there_));
  ASSERT_OK(aclrtRecordEvent(back_, compute_));
  EXPECT_EQ(aclrtSynchronizeStream(compute_), ACL_ERROR_RT_WAIT_TIMEOUT);
  ExpectFinding(WithMessage(
      AllOf(HasSubstr("[deadlock]"), HasSubstr("waiting for event \"there\""), HasSubstr("stream \"upload\""))));
}

TEST_F(DeadlockTest, TheSameWaitsWithOneRecordFirstFinish) {
  ASSERT_OK(aclrtRecordEvent(there_, upload_));
  ASSERT_OK(aclrtStreamWaitEvent(upload_, back_));
  ASSERT_OK(aclrtStreamWaitEvent(compute_, there_));
  ASSERT_OK(aclrtRecordEvent(back_, compute_));
  EXPECT_OK(aclrtSynchronizeStream(upload_));
}

TEST_F(DeadlockTest, ItIsOneFindingAndCleaningUpAddsNone) {
  aclrtStream stream = nullptr;
  void* buffer = nullptr;
  ASSERT_OK(aclrtCreateStream(&stream));
  ASSERT_OK(aclrtMalloc(&buffer, 8, ACL_MEM_MALLOC_HUGE_FIRST));
  ASSERT_OK(aclrtStreamWaitEvent(stream, there_));
  ASSERT_OK(aclrtMemsetAsync(buffer, 8, 0, 8, stream));
  EXPECT_NE(aclrtSynchronizeDevice(), ACL_SUCCESS);
  EXPECT_OK(aclrtFree(buffer));
  EXPECT_OK(aclrtDestroyStream(stream));
  ExpectFinding(FindingId::kDeadlock);
  EXPECT_THAT(Findings(), ElementsAre(FindingOf(FindingId::kDeadlock)));
}

TEST_F(DeadlockTest, WithAnIdleThreadAliveItTakesTheGracePeriod) {
  std::promise<void> finished;
  std::thread idler([&] { finished.get_future().wait(); });
  ASSERT_OK(aclrtStreamWaitEvent(upload_, there_));
  EXPECT_NE(aclrtSynchronizeStream(upload_), ACL_SUCCESS);
  finished.set_value();
  idler.join();
  ExpectFinding(WithMessage(HasSubstr("nothing has moved for 50 ms")));
}

TEST_F(DeadlockTest, AThreadThatAwaitsItsOwnCallback) {
  ASSERT_OK(aclrtSubscribeReport(pthread_self(), upload_));
  ASSERT_OK(aclrtLaunchCallback([](void*) {}, nullptr, ACL_CALLBACK_BLOCK, upload_));
  EXPECT_NE(aclrtSynchronizeStream(upload_), ACL_SUCCESS);
  ExpectFinding(FindingId::kDeadlock);
}

TEST_F(DeadlockTest, AHostFunctionThatSynchronisesItsOwnStream) {
  std::promise<aclError> result;
  std::pair<aclrtStream, std::promise<aclError>*> argument = {upload_, &result};
  const auto synchronise = [](void* given) {
    const auto [stream, promise] = *static_cast<decltype(argument)*>(given);
    promise->set_value(aclrtSynchronizeStream(stream));
  };
  ASSERT_OK(aclrtLaunchHostFunc(upload_, synchronise, &argument));
  EXPECT_EQ(result.get_future().get(), ACL_ERROR_RT_WAIT_TIMEOUT);
  EXPECT_OK(aclrtSynchronizeStream(upload_));
  ExpectFinding(FindingId::kDeadlock);
}

}  // namespace
}  // namespace ascend_fake
