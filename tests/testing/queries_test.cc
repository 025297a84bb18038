// Queries, matchers, and what a failed match prints.

#include <bitset>
#include <cstddef>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "ascend_fake/gtest.h"
#include "tests/testing/program.h"

namespace test_layer {
namespace {

using testing::_;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::Gt;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::PrintToString;
using testing::SizeIs;
using testing::ThrowsMessage;

struct AddTiling {
  uint32_t length;
  uint32_t tile;
};

struct AddArgs {
  void* x;
  float scale;
  int32_t offset;
  void* tiling_address;
  AddTiling tiling;
};

template <typename Record>
std::string WhyNot(const testing::Matcher<const Record&>& matcher, const Record& record) {
  testing::StringMatchResultListener why;
  EXPECT_FALSE(matcher.MatchAndExplain(record, &why));
  return testing::DescribeMatcher<const Record&>(matcher) + " / " + why.str();
}

class QueriesTest : public ascend_fake::Test {
 protected:
  QueriesTest() {
    aclrtSetDevice(0);
    x_ = static_cast<char*>(Allocate(4096));
    first_ = NewStream();
    second_ = NewStream();
    aclrtCreateEventExWithFlag(&event_, ACL_EVENT_SYNC);
    Name(x_, "x");
    Name(first_, "first");
    Name(second_, "second");
  }

  ~QueriesTest() override {
    aclrtSynchronizeDevice();
    aclrtDestroyEvent(event_);
    aclrtFree(x_);
    aclrtResetDevice(0);
  }

  void LaunchAdd() {
    aclrtBinHandle binary = nullptr;
    aclrtFuncHandle add = nullptr;
    AddArgs args = {x_ + 128, 0.5F, -3, nullptr, {1024, 64}};
    aclrtPlaceHolderInfo slot = {offsetof(AddArgs, tiling_address), offsetof(AddArgs, tiling)};
    ASSERT_EQ(aclrtBinaryLoadFromData("stand-in", 8, nullptr, &binary), ACL_SUCCESS);
    ASSERT_EQ(aclrtBinaryGetFunction(binary, "add", &add), ACL_SUCCESS);
    ASSERT_EQ(aclrtLaunchKernelWithHostArgs(add, 8, first_, nullptr, &args, sizeof(args), &slot, 1), ACL_SUCCESS);
  }

  static void Queue(aclrtStream stream, const char* name) { ASSERT_EQ(Enqueue(stream, name, Kernel()), ACL_SUCCESS); }

  char* x_ = nullptr;
  aclrtStream first_ = nullptr;
  aclrtStream second_ = nullptr;
  aclrtEvent event_ = nullptr;
};

TEST_F(QueriesTest, MatchALaunchsParts) {
  LaunchAdd();
  int32_t stream_id = -1;
  aclrtStreamGetId(first_, &stream_id);
  EXPECT_THAT(Launches(), ElementsAre(AllOf(KernelNamed("add"), BlockDim(8), Arg<void*>(0, x_ + 128),
                                            TilingData<AddTiling>(Field(&AddTiling::length, 1024)))));
  const Launch add = OnlyLaunch("add");
  EXPECT_THAT(add, AllOf(Arg<float>(1, 0.5F), ArgAt<int32_t>(12, -3), OnStream(first_), StreamId(stream_id), TaskId(0),
                         QueuedBy(HasSubstr("WithHostArgs")), Tagged(""), KernelNamed(std::string_view("add"))));
  EXPECT_EQ(add.Tiling<AddTiling>().tile, 64U);
  EXPECT_EQ(add.Arg<char*>(0), x_ + 128);
  EXPECT_FALSE(add.ran());
  aclrtSynchronizeStream(first_);
  EXPECT_TRUE(add.ran());
  EXPECT_GT(add.end_ns(), add.start_ns());
}

TEST_F(QueriesTest, MatchAnRtLaunchsKeyTagAndTiling) {
  const rtDevBinary_t image = {RT_DEV_BINARY_MAGIC_ELF, 0, "stand-in", 8};
  void* binary = nullptr;
  ASSERT_EQ(rtRegisterAllKernel(&image, &binary), RT_ERROR_NONE);
  AddArgs args = {x_, 0, 0, nullptr, {77, 1}};
  rtArgsEx_t info = {};
  info.args = &args;
  info.argsSize = sizeof(args);
  info.tilingAddrOffset = offsetof(AddArgs, tiling_address);
  info.tilingDataOffset = offsetof(AddArgs, tiling);
  info.hasTiling = 1;
  rtSetTaskTag("node_7");
  ASSERT_EQ(rtKernelLaunchWithHandleV2(binary, 42, 2, &info, nullptr, first_, nullptr), RT_ERROR_NONE);
  args.tiling.length = 0;
  EXPECT_THAT(Launches(), ElementsAre(AllOf(TilingKey(42), Tagged("node_7"),
                                            TilingData<AddTiling>(Field(&AddTiling::length, 77)))));
  EXPECT_THAT(PrintToString(Launches()), Says("tiling key 42", "tag \"node_7\""));
}

TEST_F(QueriesTest, AFailedMatchSaysWhatDiffers) {
  LaunchAdd();
  const Task add = OnlyLaunch("add");
  EXPECT_EQ(WhyNot(BlockDim(Gt(8)), add), "has block count that is > 8 / whose block count is 8");
  EXPECT_EQ(WhyNot(OnStream(second_), add), R"(has stream that is stream "second" / whose stream is stream "first")");
  EXPECT_EQ(WhyNot(Arg<char*>(0, x_), add),
            R"(has argument 0 that is buffer "x" / whose argument 0 is buffer "x" + 128)");
  EXPECT_THAT(WhyNot(KernelNamed("mul"), add), HasSubstr("whose kernel name is \"add\""));
  EXPECT_THAT(WhyNot(Arg<int>(4, _), add), HasSubstr("which has no argument 4"));
  EXPECT_THAT(WhyNot(Arg<int>(size_t{1} << 61, _), add), HasSubstr("which has no argument"));
  EXPECT_THAT(WhyNot(TilingData<AddArgs>(_), add), HasSubstr("which has no 32-byte tiling data"));
  EXPECT_THAT(WhyNot(CopyTo(_), add), HasSubstr("which has no copy destination"));
  EXPECT_THAT([&] { Launch(add).Arg<int>(4); }, ThrowsMessage<std::out_of_range>(HasSubstr("launch \"add\"")));
}

TEST_F(QueriesTest, ALaunchPrintsWithNamesAfterItsObjectsHaveGone) {
  void* y = Allocate(64);
  Name(y, "y");
  LaunchAdd();
  Enqueue(first_, "two\nlines\"\xff", Kernel(), y);
  aclrtSynchronizeStream(first_);
  aclrtDestroyStream(first_);
  aclrtFree(y);
  EXPECT_THAT(PrintToString(Launches()[0]), Says("aclrtLaunchKernelWithHostArgs", "stream \"first\"",
                                                 R"(launch "add", blocks 8, args {buffer "x" + 128)", "args + 24}",
                                                 "tiling data as uint32 {1024, 64}"));
  EXPECT_THAT(PrintToString(Launches()[1]), Says(R"("two\nlines\"\xFF")", "buffer \"y\""));
}

TEST_F(QueriesTest, ListCopiesAndEachStreamsTasks) {
  char host[16] = {};
  aclrtMemcpy(x_, 16, host, 16, ACL_MEMCPY_HOST_TO_DEVICE);
  aclrtMemcpyAsync(x_ + 512, 8, x_, 8, ACL_MEMCPY_DEVICE_TO_DEVICE, first_);
  aclrtRecordEvent(event_, first_);
  EXPECT_THAT(TasksOn(second_), IsEmpty());
  aclrtStreamWaitEvent(second_, event_);
  aclrtMemsetAsync(x_, 8, 0, 8, second_);
  Queue(nullptr, "on_default");

  EXPECT_THAT(Copies(), ElementsAre(AllOf(IsBlocking(), CopyFrom(host), CopyTo(x_), CopySize(16), Not(OnStream(_))),
                                    AllOf(Not(IsBlocking()), CopyTo(x_ + 512), OnStream(first_))));
  EXPECT_THAT(TasksOn(first_), ElementsAre(CopySize(8), RecordsEvent(event_)));
  EXPECT_THAT(TasksOn(second_),
              ElementsAre(AllOf(WaitsForEvent(event_), Not(RecordsEvent(_))), QueuedBy("aclrtMemsetAsync")));
  EXPECT_THAT(TasksOn(nullptr), ElementsAre(AllOf(KernelNamed("on_default"), OnStream(nullptr))));
  EXPECT_THAT(PrintToString(Copies()[1]), HasSubstr(R"(copy of 8 bytes from buffer "x" to buffer "x" + 512)"));
}

TEST_F(QueriesTest, APageableCopyIsBlockingButOnItsStream) {
  char host[16] = {};
  aclrtMemcpyAsync(host, 16, x_, 16, ACL_MEMCPY_DEVICE_TO_HOST, first_);
  EXPECT_THAT(TasksOn(first_), ElementsAre(AllOf(IsBlocking(), OnStream(first_), CopyTo(host))));
}

TEST_F(QueriesTest, MatchNotifies) {
  aclrtNotify notify = nullptr;
  ASSERT_EQ(aclrtCreateNotify(&notify, 0), ACL_SUCCESS);
  aclrtRecordNotify(notify, first_);
  aclrtWaitAndResetNotify(notify, second_, 0);
  EXPECT_THAT(TasksOn(first_), ElementsAre(RecordsNotify(notify)));
  EXPECT_THAT(TasksOn(second_), ElementsAre(WaitsForNotify(notify)));
  aclrtSynchronizeDevice();
  aclrtDestroyNotify(notify);
}

TEST_F(QueriesTest, ListAllocationsWithReusedAddresses) {
  void* pinned = nullptr;
  aclrtMallocHost(&pinned, 32);
  aclrtFreeHost(pinned);
  MallocAndFree(64);
  void* last = Allocate(64);
  EXPECT_THAT(Allocations(), ElementsAre(AllOf(AllocationSize(4096), OnDevice(0), Not(IsFreed())),
                                         AllOf(InMemory(MemoryKind::kPinned), IsFreed()), IsFreed(), Not(IsFreed())));
  EXPECT_THAT(PrintToString(Allocations()[0]), HasSubstr(R"(4096 bytes of device memory on device 0, buffer "x")"));
  aclrtFree(last);
  EXPECT_THAT(Allocations().back(), IsFreed());
}

TEST_F(QueriesTest, TellRecordedLaunchesFromTheirReplays) {
  aclmdlRI graph = nullptr;
  ASSERT_EQ(aclmdlRICaptureBegin(first_, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL), ACL_SUCCESS);
  LaunchAdd();
  ASSERT_EQ(aclmdlRICaptureEnd(first_, &graph), ACL_SUCCESS);
  EXPECT_THAT(ReplayedLaunches(), IsEmpty());
  for (int i = 0; i < 2; ++i) ASSERT_EQ(aclmdlRIExecuteAsync(graph, second_), ACL_SUCCESS);
  ASSERT_EQ(aclrtSynchronizeStream(second_), ACL_SUCCESS);

  ASSERT_THAT(Launches(), SizeIs(1));
  ASSERT_THAT(ReplayedLaunches(), AllOf(SizeIs(2), Each(AllOf(KernelNamed("add"), Arg<void*>(0, x_ + 128)))));
  EXPECT_TRUE(HappensBefore(ReplayedLaunches()[0], ReplayedLaunches()[1]));
  EXPECT_THAT([] { HappensBefore(Launches()[0], ReplayedLaunches()[0]); },
              ThrowsMessage<std::logic_error>(HasSubstr("ReplayedLaunches")));
  aclmdlRIDestroy(graph);
}

TEST_F(QueriesTest, OrderFollowsEventsAndTheHost) {
  char host[8] = {};
  Queue(first_, "before");
  aclrtRecordEvent(event_, first_);
  Queue(first_, "beside");
  aclrtStreamWaitEvent(second_, event_);
  Queue(second_, "after");
  const Launch before = OnlyLaunch("before");
  const Launch beside = OnlyLaunch("beside");
  const Launch after = OnlyLaunch("after");
  EXPECT_TRUE(HappensBefore(before, after));
  EXPECT_FALSE(HappensBefore(after, before));
  EXPECT_FALSE(MayOverlap(after, before));
  EXPECT_TRUE(MayOverlap(beside, after));
  EXPECT_FALSE(HappensBefore(beside, after));
  EXPECT_FALSE(HappensBefore(before, before));
  EXPECT_FALSE(MayOverlap(before, before));

  aclrtSynchronizeStream(second_);
  aclrtMemcpy(host, 8, x_, 8, ACL_MEMCPY_DEVICE_TO_HOST);
  Queue(nullptr, "last");
  EXPECT_TRUE(HappensBefore(before, Copies()[0]));
  EXPECT_TRUE(MayOverlap(beside, Copies()[0]));
  EXPECT_TRUE(HappensBefore(Copies()[0], OnlyLaunch("last")));
}

// The model keeps, for each stream, the event and the host, the set of launches known to have ended.
TEST_F(QueriesTest, OrderAgreesWithReachabilityInRandomPrograms) {
  using Ancestors = std::bitset<128>;
  const std::vector<aclrtStream> streams = {first_, second_, NewStream(), NewStream()};
  std::mt19937 random(7);
  for (int program = 0; program < 40; ++program) {
    aclrtRecordEvent(event_, first_);
    aclrtSynchronizeDevice();
    std::vector<Ancestors> known(streams.size());
    Ancestors host;
    Ancestors recorded;
    std::vector<Task> tasks;
    std::vector<Ancestors> ancestors;
    for (int step = 0; step < 60; ++step) {
      const size_t stream = random() % streams.size();
      const unsigned choice = random() % 16;
      if (choice < 14) known[stream] |= host;
      if (choice < 6) {
        Queue(streams[stream], "step");
        tasks.push_back(TasksOn(streams[stream]).back());
        ancestors.push_back(known[stream]);
        known[stream].set(tasks.size() - 1);
      } else if (choice < 10) {
        aclrtRecordEvent(event_, streams[stream]);
        recorded = known[stream];
      } else if (choice < 14) {
        aclrtStreamWaitEvent(streams[stream], event_);
        known[stream] |= recorded;
      } else if (choice == 14) {
        aclrtSynchronizeStream(streams[stream]);
        host |= known[stream];
      } else {
        aclrtSynchronizeEvent(event_);
        host |= recorded;
      }
    }
    for (size_t a = 0; a < tasks.size(); ++a) {
      for (size_t b = 0; b < tasks.size(); ++b) {
        ASSERT_EQ(bool{HappensBefore(tasks[a], tasks[b])}, ancestors[b][a]) << tasks[a] << " and " << tasks[b];
      }
    }
  }
}

TEST_F(QueriesTest, AWrongOrderPrintsBothTasks) {
  Queue(first_, "a");
  Queue(second_, "b");
  Queue(second_, "c");
  EXPECT_NONFATAL_FAILURE(EXPECT_TRUE(HappensBefore(OnlyLaunch("a"), OnlyLaunch("b"))), "is not ordered with");
  EXPECT_NONFATAL_FAILURE(EXPECT_TRUE(MayOverlap(OnlyLaunch("c"), OnlyLaunch("b"))), "always starts after");
  EXPECT_NONFATAL_FAILURE(EXPECT_TRUE(!HappensBefore(OnlyLaunch("b"), OnlyLaunch("c"))), "launch \"c\"");
}

TEST_F(QueriesTest, QuestionsWithoutAnAnswerThrow) {
  Gate gate;
  Queue(first_, "twice");
  Queue(first_, "twice");
  Enqueue(second_, "held", Kernel().HeldBy(gate));
  EXPECT_THAT([] { OnlyLaunch("twice"); }, ThrowsMessage<std::logic_error>(HasSubstr("found 2 launches")));
  EXPECT_THAT([] { OnlyLaunch("never"); }, ThrowsMessage<std::logic_error>(Says("found 0 launches", "\"held\"")));
  EXPECT_THAT([] { MayOverlap(Launches()[0], Launches()[2]); }, ThrowsMessage<std::logic_error>(HasSubstr("waiting")));
  gate.Open();
}

TEST(Records, OutliveTheirMachine) {
  std::vector<ascend_fake::Launch> launches;
  for (const char* kernel : {"old", "new"}) {
    FailuresOf([&] {
      LaunchByName(kernel);
      launches.push_back(ascend_fake::OnlyLaunch(kernel));
    });
  }
  EXPECT_THAT(launches, ElementsAre(ascend_fake::KernelNamed("old"), ascend_fake::KernelNamed("new")));
  EXPECT_THROW(HappensBefore(launches[0], launches[1]), std::logic_error);
}

}  // namespace
}  // namespace test_layer
