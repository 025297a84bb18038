// Switches, labels, conditional tasks and loops, and what a permissive machine makes of careless models.
#include <array>
#include <random>
#include <thread>

#include "tests/models/model_fixture.h"

namespace ascend_fake {
namespace {

using ::testing::ElementsAre;

class ControlFixture : public ModelFixture {
 protected:
  explicit ControlFixture(const MachineOptions& options = MachineOptions::Faithful()) : ModelFixture(options) {}

  struct Labels {
    std::vector<aclrtLabel> at;
    aclrtLabelList list;
  };

  Labels NewLabels(size_t count) {
    Labels labels = {std::vector<aclrtLabel>(count), nullptr};
    for (aclrtLabel& label : labels.at) EXPECT_OK(aclrtCreateLabel(&label));
    EXPECT_OK(aclrtCreateLabelList(labels.at.data(), count, &labels.list));
    Keep(labels.list, aclrtDestroyLabelList);
    return labels;
  }

  // do { body } while (*word_ == 0); after
  void BuildLoop(
      const std::function<void()>& body, const std::function<void()>& after = [] {}) {
    const Labels labels = NewLabels(2);
    ASSERT_OK(aclrtSetLabel(labels.at[0], head_));
    body();
    ASSERT_OK(aclrtSwitchLabelByIndex(word_, 2, labels.list, head_));
    ASSERT_OK(aclrtSetLabel(labels.at[1], head_));
    after();
    Complete(model_, head_);
  }

  // Its conditions never stop changing, and it ends only when the word is set.
  void BuildCountingLoop() {
    BuildLoop([&] {
      void* counter = NewWord(1);
      ASSERT_OK(Add(head_, counter));
      ASSERT_OK(aclrtSwitchStream(counter, ACL_RT_EQUAL, NewWord(), ACL_RT_SWITCH_INT64, Bind(model_, false), nullptr,
                                  head_));
    });
  }

  aclmdlRI model_ = NewModel();
  aclrtStream head_ = Bind(model_);
  void* word_ = NewWord();
};

class ControlFlowTest : public ControlFixture {};

// KM-085
TEST_F(ControlFlowTest, ActivatingStartsAStreamAfterTheTasksSoFar) {
  aclrtStream second = Bind(model_, false);
  Mark(Bind(model_, false), "never");
  ASSERT_OK(Add(head_, word_));
  ASSERT_OK(aclrtActiveStream(second, head_));
  Mark(head_, "-on-");
  ASSERT_OK(Add(second, word_));
  Complete(model_, second);
  ASSERT_OK(Execute(model_));
  EXPECT_EQ(Path(), "add-on-add");
  const std::vector<Launch> runs = ReplayedLaunches();
  EXPECT_TRUE(HappensBefore(runs[0], runs[2]));
  EXPECT_TRUE(MayOverlap(runs[1], runs[2]));
}

// KM-086
TEST_F(ControlFlowTest, ASwitchTakesOneOfTwoWaysAsItsComparisonSays) {
  void* right = NewWord();
  std::string expected;
  for (int condition = 0; condition < 6; ++condition) {
    for (const aclrtCompareDataType type : {ACL_RT_SWITCH_INT32, ACL_RT_SWITCH_INT64}) {
      aclmdlRI model = NewModel();
      aclrtStream head = Bind(model);
      aclrtStream taken = Bind(model, false);
      aclrtStream end = Bind(model, false);
      ASSERT_OK(aclrtSwitchStream(word_, static_cast<aclrtCondition>(condition), right, type, taken, nullptr, head));
      Mark(head, "n");
      Mark(taken, "y");
      ASSERT_OK(aclrtActiveStream(end, head));
      ASSERT_OK(aclrtActiveStream(end, taken));
      Complete(model, end);
      for (const int64_t value : {int64_t{-1}, int64_t{0}, int64_t{1}, int64_t{1} << 32}) {
        Put(word_, value);
        ASSERT_OK(Execute(model));
        const int64_t left = type == ACL_RT_SWITCH_INT32 ? static_cast<int32_t>(value) : value;
        expected += std::array{left == 0, left != 0, left > 0, left >= 0, left < 0, left <= 0}[condition] ? 'y' : 'n';
      }
    }
  }
  EXPECT_EQ(Path(), expected);
}

// KM-087 KM-088
TEST_F(ControlFlowTest, RefusesBadSwitches) {
  const auto switch_to = [&](aclrtStream target, aclrtStream otherwise, aclrtStream on, int condition = 0) {
    return aclrtSwitchStream(word_, static_cast<aclrtCondition>(condition), word_, ACL_RT_SWITCH_INT32, target,
                             otherwise, on);
  };
  EXPECT_EQ(aclrtActiveStream(launch_, head_), ACL_ERROR_RT_STREAM_MODEL);
  EXPECT_EQ(aclrtActiveStream(head_, launch_), ACL_ERROR_RT_STREAM_MODEL);
  EXPECT_EQ(switch_to(launch_, nullptr, head_), ACL_ERROR_RT_STREAM_MODEL);
  EXPECT_EQ(switch_to(head_, nullptr, launch_), ACL_ERROR_RT_STREAM_MODEL);
  EXPECT_EQ(switch_to(head_, head_, head_), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(switch_to(head_, nullptr, head_, 6), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_OK(aclrtActiveStream(Bind(NewModel()), head_));
}

TEST_F(ControlFlowTest, StreamsThatStartEachOtherMakeAWhileLoop) {
  aclrtStream body = Bind(model_, false);
  ASSERT_OK(rtStreamSwitch(word_, RT_LESS, 3000, body, head_));
  ASSERT_OK(Add(body, word_));
  ASSERT_OK(aclrtActiveStream(head_, body));
  Complete(model_, head_);
  ASSERT_OK(Execute(model_));
  EXPECT_EQ(Get(word_), 3000);
}

TEST_F(ControlFlowTest, SwitchesByTable) {
  std::array targets = {Bind(model_, false), Bind(model_, false)};
  void* table = NewDeviceBuffer(16);
  WriteDevice(table, std::vector<int32_t>{1, 2, 1, 3});
  ASSERT_OK(rtStreamSwitchN(word_, 2, table, targets.data(), 2, head_, RT_SWITCH_INT32));
  Mark(targets[0], "a");
  Mark(targets[1], "b");
  Complete(model_, targets[1]);
  WriteDevice(word_, std::vector<int32_t>{1, 3});
  ASSERT_OK(Execute(model_));
  EXPECT_EQ(Path(), "b");
}

// KM-091
TEST_F(ControlFlowTest, JumpsToTheLabelAtAnIndex) {
  const Labels labels = NewLabels(3);
  EXPECT_EQ(aclrtSwitchLabelByIndex(word_, 3, labels.list, launch_), ACL_ERROR_RT_STREAM_MODEL);
  ASSERT_OK(aclrtSwitchLabelByIndex(word_, 3, labels.list, head_));
  Mark(head_, "skipped");
  for (int i = 0; i < 3; ++i) {
    ASSERT_OK(aclrtSetLabel(labels.at[i], head_));
    Mark(head_, std::to_string(i));
  }
  Mark(head_, ".");
  Complete(model_, head_);
  for (const uint64_t index : {0, 1, 2, 99}) {
    Put(word_, index);
    ASSERT_OK(Execute(model_));
  }
  EXPECT_EQ(Path(), "012.12.2.2.");
}

// Forward jumps between the blocks of three streams, against an interpreter.
TEST_F(ControlFlowTest, FollowsRandomJumpsAcrossStreams) {
  std::mt19937 random(1);
  std::string expected;
  constexpr size_t kBlocks = 12;
  for (int program = 0; program < 20; ++program) {
    aclmdlRI model = NewModel();
    const std::array streams = {Bind(model), Bind(model, false), Bind(model, false)};
    const Labels labels = NewLabels(kBlocks);
    for (size_t block = 0, reached = 0; block < kBlocks; ++block) {
      aclrtStream stream = streams[block == 0 ? 0 : random() % 3];
      const std::string name(1, static_cast<char>('a' + block));
      ASSERT_OK(aclrtSetLabel(labels.at[block], stream));
      Mark(stream, name);
      const size_t next = std::min<size_t>(block + 1 + random() % 3, kBlocks - 1);
      if (block == reached) expected += name;
      if (block == reached) reached = next;
      if (block == kBlocks - 1) Complete(model, stream);
      if (block != kBlocks - 1) aclrtSwitchLabelByIndex(NewWord(next), kBlocks, labels.list, stream);
    }
    ASSERT_OK(Execute(model));
  }
  EXPECT_EQ(Path(), expected);
}

// KM-089 KM-090 KM-092
TEST_F(ControlFlowTest, RefusesBadLabels) {
  Labels labels = NewLabels(1);
  aclrtLabelList list = nullptr;
  EXPECT_EQ(aclrtCreateLabelList(labels.at.data(), 0, &list), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(aclrtCreateLabelList(labels.at.data(), 65536, &list), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(aclrtCreateLabelList(labels.at.data(), 1, &list), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(aclrtSetLabel(labels.at[0], launch_), ACL_ERROR_RT_STREAM_MODEL);
  ASSERT_OK(aclrtSetLabel(labels.at[0], head_));
  EXPECT_EQ(aclrtSetLabel(labels.at[0], head_), ACL_ERROR_RT_INTERNAL_ERROR);

  rtLabel_t label = nullptr;
  EXPECT_EQ(rtLabelCreate(&label), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  EXPECT_EQ(rtLabelCreateEx(&label, head_), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  ASSERT_OK(aclrtCreateLabel(&label));
  EXPECT_EQ(aclrtSetLabel(label, head_), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(rtLabelGoto(label, head_), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  EXPECT_EQ(rtLabelGotoEx(label, head_), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  ASSERT_OK(rtLabelCreateV2(&label, NewModel()));
  ASSERT_OK(rtLabelListCpy(&label, 1, NewDeviceBuffer(sizeof(rtLabelDevInfo)), sizeof(rtLabelDevInfo)));
  EXPECT_EQ(aclrtSetLabel(label, head_), ACL_ERROR_RT_INTERNAL_ERROR);
  InAnotherContext([&] { ASSERT_OK(aclrtCreateLabel(&label)); });
  EXPECT_EQ(aclrtSetLabel(label, head_), ACL_ERROR_RT_LABEL_CONTEXT);
}

TEST_F(ControlFlowTest, AJumpToALabelThatWasNeverSetFailsTheExecution) {
  ASSERT_OK(aclrtSwitchLabelByIndex(word_, 1, NewLabels(1).list, head_));
  Mark(head_, "a");
  Complete(model_, head_);
  EXPECT_EQ(Execute(model_), ACL_ERROR_RT_MODEL_EXECUTE);
  EXPECT_EQ(Path(), "");
}

TEST_F(ControlFlowTest, ASwitchOnFreedMemoryIsUseAfterFree) {
  void* value = nullptr;
  ASSERT_OK(aclrtMalloc(&value, 8, ACL_MEM_MALLOC_HUGE_FIRST));
  ASSERT_OK(rtStreamSwitch(value, RT_EQUAL, 1, Bind(model_, false), head_));
  Complete(model_, head_);
  ASSERT_OK(aclrtFree(value));
  ExpectFinding(FindingId::kUseAfterFree);
  EXPECT_EQ(Execute(model_), ACL_ERROR_RT_MODEL_EXECUTE);
}

TEST_F(ControlFlowTest, AKernelEndsALoopInItsOwnTime) {
  int laps = 0;
  const auto count = [&](KernelCall& call) { call.Out<uint64_t>(0, 1)[0] = ++laps == 5000 ? 1 : 0; };
  BuildLoop([&] { Enqueue(head_, "count", Kernel().Runs(count), word_); });
  ASSERT_OK(Execute(model_));
  EXPECT_EQ(laps, 5000);
}

TEST_F(ControlFlowTest, AnEndlessLoopTimesOutAndGoesOnWhenTheHostSetsItsCondition) {
  BuildLoop([&] { Mark(head_, ""); }, [&] { Mark(head_, "out"); });
  EXPECT_EQ(Execute(model_, 1), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  const uint64_t one = 1;
  ASSERT_OK(aclrtMemcpy(word_, 8, &one, 8, ACL_MEMCPY_HOST_TO_DEVICE));
  EXPECT_OK(aclrtSynchronizeStream(launch_));
  EXPECT_EQ(Path(), "out");
}

TEST_F(ControlFlowTest, ALoopThatNothingCanEndIsADeadlock) {
  BuildLoop([] {});
  EXPECT_EQ(Execute(model_, 3600000), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  RunPendingWork();
  ExpectFinding(FindingId::kDeadlock);
  EXPECT_EQ(aclrtSynchronizeStream(launch_), ACL_ERROR_RT_WAIT_TIMEOUT);
}

TEST_F(ControlFlowTest, ALoopLetsAnotherStreamEndItAndFollowsThatStream) {
  void* data = NewWord();
  BuildLoop([] {}, [&] { Add(head_, data); });
  ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
  ASSERT_OK(Add(nullptr, data));
  ASSERT_OK(Add(nullptr, word_));
  EXPECT_OK(aclrtSynchronizeStream(launch_));
  EXPECT_EQ(Get(data), 2);
}

TEST_F(ControlFlowTest, ALoopSeesPinnedMemoryThatAnotherThreadChanges) {
  auto* flag = NewPinnedBuffer<uint64_t>(8);
  *flag = 0;
  BuildLoop([&] { Assign(head_, word_, flag); });
  ASSERT_EQ(Execute(model_, 100000), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  std::thread setter([&] { Put(flag, 1); });
  EXPECT_OK(aclrtSynchronizeStream(launch_));
  setter.join();
}

TEST_F(ControlFlowTest, ALoopThatCountsForEverHoldsUpNoQueryTimeoutOrAbort) {
  BuildCountingLoop();
  EXPECT_EQ(Execute(model_, 2), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  for (int i = 0; i < 3; ++i) {
    aclrtStreamStatus status = ACL_STREAM_STATUS_COMPLETE;
    ASSERT_OK(aclrtStreamQuery(launch_, &status));
    EXPECT_EQ(status, ACL_STREAM_STATUS_NOT_READY);
  }
  ASSERT_OK(aclmdlRIAbort(model_));
  EXPECT_EQ(aclrtSynchronizeStream(launch_), ACL_ERROR_RT_MODEL_ABORT_NORMAL);
}

TEST_F(ControlFlowTest, ALoopThatCountsForEverLetsAnotherThreadEndIt) {
  BuildCountingLoop();
  ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
  std::thread setter([&] {
    while (Path().empty()) std::this_thread::yield();
    Put(word_, 1);
  });
  EXPECT_OK(aclrtSynchronizeStream(launch_));
  setter.join();
}

class ConditionalTest : public ModelFixture {
 protected:
  struct Conditional {
    void* value;
    std::vector<aclmdlRI> bodies;
  };

  static aclmdlRICondHandle NewCondition(aclrtStream stream, uint32_t value = 0, uint32_t flag = 0) {
    aclmdlRI graph = nullptr;
    aclmdlRICondHandle condition = nullptr;
    EXPECT_OK(aclmdlRICaptureGetInfo(stream, nullptr, &graph));
    EXPECT_OK(aclmdlRICondHandleCreate(graph, value, static_cast<aclmdlRICondHandleFlag>(flag), &condition));
    return condition;
  }

  static Conditional AddTask(aclrtStream stream, aclmdlRICondTaskType type, uint32_t size,
                             aclmdlRICondHandle condition) {
    uint64_t* value = nullptr;
    std::vector<aclmdlRI> bodies(size);
    EXPECT_OK(aclmdlRICondHandleGetCondPtr(condition, &value));
    EXPECT_OK(aclmdlRIAddCondTask({condition, type, size, bodies.data()}, stream, 0));
    return {value, bodies};
  }

  void Fill(aclmdlRI body, const std::function<void(aclrtStream)>& record) {
    aclrtStream stream = NewStream();
    ASSERT_OK(aclmdlRICaptureToModelRIBegin(stream, body, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    record(stream);
    ASSERT_OK(aclmdlRICaptureEnd(stream, nullptr));
  }

  std::string PathsOf(aclmdlRICondTaskType type, uint32_t size) {
    Begin(launch_);
    const Conditional task = AddTask(launch_, type, size, NewCondition(launch_));
    for (uint32_t i = 0; i < size; ++i) Fill(task.bodies[i], [&](aclrtStream on) { Mark(on, std::to_string(i)); });
    Mark(launch_, ".");
    aclmdlRI graph = End(launch_);
    for (uint64_t value = 0; value < 4; ++value) {
      Put(task.value, value);
      EXPECT_OK(Execute(graph));
    }
    return Path();
  }
};

TEST_F(ConditionalTest, If) { EXPECT_EQ(PathsOf(ACL_MODEL_RI_COND_TYPE_IF, 1), ".0.0.0."); }
TEST_F(ConditionalTest, IfElse) { EXPECT_EQ(PathsOf(ACL_MODEL_RI_COND_TYPE_IF, 2), "1.0.0.0."); }
TEST_F(ConditionalTest, Switch) { EXPECT_EQ(PathsOf(ACL_MODEL_RI_COND_TYPE_SWITCH, 3), "0.1.2.."); }

TEST_F(ConditionalTest, NestedLoopsStartFromTheirDefaultAtEachExecution) {
  void* total = NewWord();
  Begin(launch_);
  const Conditional outer = AddTask(launch_, ACL_MODEL_RI_COND_TYPE_WHILE, 1, NewCondition(launch_, 3, 1));
  Fill(outer.bodies[0], [&](aclrtStream stream) {
    aclmdlRICondHandle condition = NewCondition(stream);
    uint64_t* laps = nullptr;
    ASSERT_OK(aclmdlRICondHandleGetCondPtr(condition, &laps));
    Add(stream, laps, 200);
    Fill(AddTask(stream, ACL_MODEL_RI_COND_TYPE_WHILE, 1, condition).bodies[0], [&](aclrtStream inner) {
      Add(inner, total);
      Add(inner, laps, -1);
    });
    Add(stream, outer.value, -1);
  });
  Add(launch_, total, 1000);
  aclmdlRI graph = End(launch_);
  ASSERT_OK(Execute(graph));
  ASSERT_OK(Execute(graph));
  EXPECT_EQ(Get(total), 3200);
}

TEST_F(ConditionalTest, AnEndlessWhileTimesOut) {
  Begin(launch_);
  Fill(AddTask(launch_, ACL_MODEL_RI_COND_TYPE_WHILE, 1, NewCondition(launch_, 1, 1)).bodies[0], [](aclrtStream) {});
  aclmdlRI graph = End(launch_);
  EXPECT_EQ(Execute(graph, 1000), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  EXPECT_EQ(aclmdlRIDestroy(graph), ACL_ERROR_RT_MODEL_RUNNING);
  ASSERT_OK(aclmdlRIAbort(graph));
}

TEST_F(ConditionalTest, RefusesBadTasksAndEmptyBodies) {
  std::array<aclmdlRI, 3> bodies = {};
  Begin(launch_);
  aclmdlRICondHandle condition = NewCondition(launch_);
  const auto add = [&](uint32_t size, aclrtStream stream) {
    return aclmdlRIAddCondTask({condition, ACL_MODEL_RI_COND_TYPE_IF, size, bodies.data()}, stream, 0);
  };
  EXPECT_EQ(add(3, launch_), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(add(1, NewStream()), ACL_ERROR_RT_STREAM_NOT_CAPTURED);
  ASSERT_OK(add(1, launch_));
  EXPECT_EQ(add(1, launch_), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(aclmdlRIExecuteAsync(bodies[0], nullptr), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  aclmdlRI graph = nullptr;
  EXPECT_EQ(aclmdlRICaptureEnd(launch_, &graph), ACL_ERROR_RT_SUB_ACLGRAPH_IS_CAPTURING);
}

class CarelessModelTest : public ControlFixture {
 protected:
  CarelessModelTest() : ControlFixture(MachineOptions::Permissive()) {}
  static void* Invented(uintptr_t number) { return reinterpret_cast<void*>(number); }
};

TEST_F(CarelessModelTest, RunsAtOnceWithInventedHandlesAndNoEnd) {
  ASSERT_OK(aclmdlRIBindStream(Invented(1), Invented(2), 0));
  ASSERT_OK(aclmdlRIBindStream(Invented(1), Invented(2), 0));
  ASSERT_OK(Add(Invented(2), word_));
  ASSERT_OK(aclrtActiveStream(Invented(3), Invented(2)));
  ASSERT_OK(aclrtActiveStream(Invented(2), Invented(3)));
  ASSERT_OK(aclrtSetLabel(Invented(4), Invented(3)));
  ASSERT_OK(aclmdlRIEndTask(Invented(1), Invented(3)));
  ASSERT_OK(aclmdlRIExecuteAsync(Invented(1), Invented(2)));
  EXPECT_EQ(Get(word_), 1);
  ASSERT_OK(aclmdlRIExecute(Invented(1), -1));
  EXPECT_EQ(Get(word_), 2);
  EXPECT_OK(Execute(Invented(5)));
  EXPECT_OK(rtLaunchSqeUpdateTask(7, 8, Invented(9), 1, Invented(3)));
  EXPECT_OK(aclrtDestroyLabelList(Invented(6)));
  EXPECT_OK(aclrtDestroyStream(Invented(2)));
  EXPECT_OK(aclmdlRIUnbindStream(Invented(1), Invented(2)));
  EXPECT_OK(aclmdlRIDestroy(Invented(1)));
}

TEST_F(CarelessModelTest, ReadsHostOperandsAndTakesOthersAsZero) {
  int64_t one = 1;
  aclrtStream taken = Bind(model_, false);
  ASSERT_OK(aclrtSwitchLabelByIndex(nullptr, 2, Invented(8), head_));
  ASSERT_OK(aclrtSwitchStream(nullptr, ACL_RT_NOT_EQUAL, Invented(16), ACL_RT_SWITCH_INT64, taken, nullptr, head_));
  Mark(head_, "a");
  ASSERT_OK(aclrtSwitchStream(&one, ACL_RT_GREATER, nullptr, ACL_RT_SWITCH_INT64, taken, nullptr, head_));
  Mark(taken, "b");
  Complete(model_, head_);
  EXPECT_OK(Execute(model_));
  EXPECT_EQ(Path(), "ab");
}

TEST_F(CarelessModelTest, EndsALoopWhoseConditionNeverChanges) {
  BuildLoop([&] { aclrtLaunchKernelWithHostArgs(FunctionNamed("k"), 1, head_, nullptr, &word_, 8, nullptr, 0); });
  void* after = NewWord();
  for (uint64_t run = 1; run <= 2; ++run) {
    ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
    ASSERT_OK(Add(launch_, after));
    EXPECT_EQ(Get(after), run);
  }
  EXPECT_OK(aclrtSynchronizeStream(launch_));
}

TEST_F(CarelessModelTest, OrdersPlainEventsAndPassesWaitsThatNothingEnds) {
  aclrtStream side = Bind(model_);
  aclrtEvent event = NewEvent();
  Mark(side, "a");
  ASSERT_OK(aclrtRecordEvent(event, side));
  ASSERT_OK(aclrtStreamWaitEvent(head_, event));
  ASSERT_OK(aclrtResetEvent(event, head_));
  ASSERT_OK(aclrtStreamWaitEvent(head_, NewEvent(ACL_EVENT_SYNC)));
  Mark(head_, "b");
  Complete(model_, head_);
  EXPECT_OK(Execute(model_));
  EXPECT_OK(aclmdlRIExecute(model_, 1000));
  EXPECT_EQ(Path(), "abab");
}

TEST_F(CarelessModelTest, RunsRetiredLabelCalls) {
  std::array<rtLabel_t, 2> labels = {};
  for (rtLabel_t& label : labels) ASSERT_OK(rtLabelCreate(&label));
  ASSERT_OK(rtLabelSet(labels[0], head_));
  ASSERT_OK(rtLabelSwitch(word_, RT_EQUAL, 3, labels[1], head_));
  ASSERT_OK(Add(head_, word_));
  ASSERT_OK(rtLabelGoto(labels[0], head_));
  ASSERT_OK(rtLabelSet(labels[1], head_));
  ASSERT_OK(rtModelExecute(model_, nullptr, 0));
  EXPECT_EQ(Get(word_), 3);
  EXPECT_THAT(Findings(), ElementsAre());
}

}  // namespace
}  // namespace ascend_fake
