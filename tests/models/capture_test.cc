// Stream capture: its modes and events, task groups, and looking into and editing a graph.
#include <array>
#include <thread>

#include "tests/models/model_fixture.h"

namespace ascend_fake {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;

constexpr auto kGlobal = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;
constexpr auto kThreadLocal = ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL;
constexpr auto kRelaxed = ACL_MODEL_RI_CAPTURE_MODE_RELAXED;

class CaptureTest : public ModelFixture {
 protected:
  static aclmdlRICaptureStatus StatusOf(aclrtStream stream) {
    aclmdlRICaptureStatus status = ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED;
    EXPECT_OK(aclmdlRICaptureGetInfo(stream, &status, nullptr));
    return status;
  }

  static aclError FailedEnd(aclrtStream stream) {
    aclmdlRI graph = &graph;
    const aclError code = aclmdlRICaptureEnd(stream, &graph);
    EXPECT_EQ(graph, nullptr);
    return code;
  }

  static void OnAnotherThread(const std::function<void()>& body) {
    aclrtContext context = nullptr;
    ASSERT_OK(aclrtGetCurrentContext(&context));
    std::thread([&] {
      ASSERT_OK(aclrtSetCurrentContext(context));
      body();
    }).join();
  }

  void Order(aclrtStream from, aclrtStream to) {
    ASSERT_OK(aclrtRecordEvent(event_, from));
    ASSERT_OK(aclrtStreamWaitEvent(to, event_));
  }

  aclrtStream stream_ = NewStream();
  aclrtStream side_ = NewStream();
  aclrtEvent event_ = NewExEvent();
  void* word_ = NewWord();
};

// KM-093 KM-095 KM-108
TEST_F(CaptureTest, RecordsLaterTasksAndReplaysThem) {
  ASSERT_OK(Add(stream_, word_, 100));
  EXPECT_EQ(StatusOf(stream_), ACL_MODEL_RI_CAPTURE_STATUS_NONE);
  Begin(stream_);
  EXPECT_EQ(StatusOf(stream_), ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE);
  EXPECT_EQ(aclmdlRICaptureGetInfo(stream_, nullptr, nullptr), ACL_ERROR_INVALID_PARAM);
  aclmdlRI open = nullptr;
  ASSERT_OK(aclmdlRICaptureGetInfo(stream_, nullptr, &open));
  for (int i = 0; i < 3000; ++i) ASSERT_OK(Add(stream_, word_));
  RunPendingWork();
  EXPECT_EQ(Get(word_), 100);
  aclmdlRI graph = End(stream_);
  EXPECT_EQ(graph, open);
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  ASSERT_OK(Execute(graph));
  EXPECT_EQ(Get(word_), 3100);
  Put(word_, 0);
  ASSERT_OK(Execute(graph));
  EXPECT_EQ(Get(word_), 3000);
}

// KM-067 KM-108
TEST_F(CaptureTest, FreezesHostArgumentsUnderTheHiddenStreamsIds) {
  Mark(stream_, "before");
  Begin(stream_);
  uint64_t argument = 7;
  ASSERT_OK(aclrtLaunchKernelWithHostArgs(FunctionNamed("k"), 1, stream_, nullptr, &argument, 8, nullptr, 0));
  argument = 8;
  uint32_t task = 9;
  uint32_t hidden = 0;
  ASSERT_OK(rtGetTaskIdAndStreamID(&task, &hidden));
  EXPECT_EQ(task, 0);
  EXPECT_THAT(OnlyLaunch("before"), ::testing::Not(StreamId(hidden)));
  ASSERT_OK(Execute(End(stream_)));
  EXPECT_THAT(ReplayedLaunches(), ElementsAre(AllOf(Arg<uint64_t>(0, 7), OnStream(stream_), StreamId(hidden))));
}

// KM-094
TEST_F(CaptureTest, RefusesBadBeginnings) {
  aclrtStream default_stream = nullptr;
  ASSERT_OK(aclrtCtxGetCurrentDefaultStream(&default_stream));
  EXPECT_EQ(aclmdlRICaptureBegin(nullptr, kGlobal), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclmdlRICaptureBegin(stream_, static_cast<aclmdlRICaptureMode>(3)), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(aclmdlRICaptureBegin(default_stream, kGlobal), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  EXPECT_EQ(aclmdlRICaptureBegin(NewStream(ACL_STREAM_DEVICE_USE_ONLY), kGlobal), ACL_ERROR_RT_INTERNAL_ERROR);
  Begin(stream_);
  EXPECT_EQ(aclmdlRICaptureBegin(stream_, kGlobal), ACL_ERROR_RT_STREAM_CAPTURED);
  EXPECT_OK(Execute(End(stream_)));
}

// KM-096 KM-097 MEM-044
TEST_F(CaptureTest, ModesDecideWhoMayBlock) {
  const auto barred_in = [&](aclmdlRICaptureMode mode) {
    EXPECT_OK(aclmdlRICaptureThreadExchangeMode(&mode));
    EXPECT_EQ(mode, kGlobal);
    uint64_t value = 0;
    const aclError code = aclrtMemcpy(word_, 8, &value, 8, ACL_MEMCPY_HOST_TO_DEVICE);
    EXPECT_EQ(aclrtMemset(word_, 8, 0, 8), code);
    EXPECT_EQ(aclrtMemcpy2d(word_, 8, &value, 8, 8, 1, ACL_MEMCPY_HOST_TO_DEVICE), code);
    EXPECT_OK(aclmdlRICaptureThreadExchangeMode(&mode));
    return code == ACL_SUCCESS ? '-' : code == ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT ? 'x' : '?';
  };
  std::string table;
  const auto add_row = [&] { table += {barred_in(kGlobal), barred_in(kThreadLocal), barred_in(kRelaxed), ' '}; };
  for (const aclmdlRICaptureMode mode : {kGlobal, kThreadLocal, kRelaxed}) {
    Begin(stream_, mode);
    add_row();
    OnAnotherThread(add_row);
    End(stream_);
  }
  add_row();
  EXPECT_EQ(table, "xx- x-- xx- --- --- --- --- ");
}

// KM-098 KM-099 KM-100 KM-109 MEM-051
TEST_F(CaptureTest, SurvivesCallsThatItRefuses) {
  aclmdlRI built = NewModel();
  Complete(built, Bind(built));
  Begin(stream_);
  Mark(stream_, "a");
  aclrtStreamStatus status = {};
  EXPECT_THAT(
      (std::array{aclrtSynchronizeStream(stream_), aclrtStreamQuery(stream_, &status), aclrtDestroyStream(stream_),
                  rtModelBindStream(built, stream_, 0), aclmdlRIEndTask(built, stream_),
                  aclmdlRIExecuteAsync(built, stream_), aclrtSynchronizeDevice()}),
      ::testing::Each(ACL_ERROR_RT_STREAM_CAPTURED));

  ASSERT_OK(aclrtRecordEvent(event_, stream_));
  aclrtEventRecordedStatus recorded = {};
  float elapsed = 0;
  EXPECT_EQ(aclrtSynchronizeEvent(event_), ACL_ERROR_RT_EVENT_CAPTURED);
  EXPECT_EQ(aclrtQueryEventStatus(event_, &recorded), ACL_ERROR_RT_EVENT_CAPTURED);
  EXPECT_EQ(aclrtEventElapsedTime(&elapsed, event_, event_), ACL_ERROR_RT_EVENT_CAPTURED);

  const uint64_t pageable = 0;
  EXPECT_EQ(Assign(stream_, word_, &pageable), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(Assign(side_, word_, &pageable), ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC);

  aclmdlRI open = nullptr;
  ASSERT_OK(aclmdlRICaptureGetInfo(stream_, nullptr, &open));
  EXPECT_EQ(aclmdlRIExecuteAsync(open, launch_), ACL_ERROR_RT_MODEL_CAPTURED);
  EXPECT_EQ(aclmdlRIDestroy(open), ACL_ERROR_RT_MODEL_CAPTURED);
  ASSERT_OK(Execute(End(stream_)));
  EXPECT_EQ(Path(), "a");
  EXPECT_OK(aclrtSynchronizeEvent(event_));
}

// KM-080 KM-110
TEST_F(CaptureTest, AGraphIsNotBuiltFromStreams) {
  Begin(stream_);
  aclmdlRI graph = End(stream_);
  aclrtStream persistent = NewStream(ACL_STREAM_PERSISTENT);
  EXPECT_THAT(
      (std::array{aclmdlRIBindStream(graph, persistent, 0), aclmdlRIUnbindStream(graph, persistent),
                  aclmdlRIEndTask(graph, persistent), aclmdlRIBuildEnd(graph, nullptr), aclmdlRIExecute(graph, -1)}),
      ::testing::Each(ACL_ERROR_RT_PARAM_INVALID));
}

// KM-102
TEST_F(CaptureTest, EventsForkAndJoinEveryReplay) {
  Begin(stream_);
  for (int i = 0; i < 2; ++i) {
    ASSERT_OK(Add(stream_, word_));
    Order(stream_, side_);
    ASSERT_OK(Add(side_, word_, 10));
    Order(side_, stream_);
  }
  EXPECT_EQ(StatusOf(side_), ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE);
  aclmdlRI graph = End(stream_);
  EXPECT_EQ(StatusOf(side_), ACL_MODEL_RI_CAPTURE_STATUS_NONE);
  for (int i = 0; i < 3; ++i) ASSERT_OK(aclmdlRIExecuteAsync(graph, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  uint64_t sum = 0;
  ASSERT_OK(aclrtMemcpy(&sum, 8, word_, 8, ACL_MEMCPY_DEVICE_TO_HOST));
  EXPECT_EQ(sum, 66);
}

TEST_F(CaptureTest, AMissingEventInAGraphIsARace) {
  Begin(stream_);
  Order(stream_, side_);
  ASSERT_OK(Add(stream_, word_));
  ASSERT_OK(Add(side_, word_));
  Order(side_, stream_);
  ExpectFinding(AllOf(FindingOf(FindingId::kStreamRace), About(word_)));
  EXPECT_OK(Execute(End(stream_)));
}

TEST_F(CaptureTest, AGraphRacesWithWorkOnAnotherStream) {
  Begin(stream_);
  ASSERT_OK(Add(stream_, word_));
  aclmdlRI graph = End(stream_);
  ASSERT_OK(Add(side_, word_));
  Order(side_, launch_);
  ASSERT_OK(Execute(graph));
  EXPECT_THAT(Findings(), ElementsAre());
  ASSERT_OK(Add(side_, word_));
  ExpectFinding(FindingId::kStreamRace);
  ASSERT_OK(Execute(graph));
}

// KM-101 KM-102 KM-103 KM-107
TEST_F(CaptureTest, RefusesEventsThatItCannotFollow) {
  aclrtEvent outside = NewExEvent();
  ASSERT_OK(aclrtRecordEvent(outside, launch_));
  Begin(stream_);
  for (aclrtEvent event : {NewEvent(), NewEvent(ACL_EVENT_SYNC)}) {
    EXPECT_EQ(aclrtRecordEvent(event, stream_), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    EXPECT_EQ(aclrtStreamWaitEvent(stream_, event), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  }
  EXPECT_EQ(aclrtStreamWaitEvent(stream_, outside), ACL_ERROR_RT_CAPTURE_DEPENDENCY);
  ASSERT_OK(aclrtRecordEvent(event_, stream_));
  EXPECT_EQ(aclrtStreamWaitEvent(nullptr, event_), ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT);
  Begin(side_);
  EXPECT_EQ(aclrtStreamWaitEvent(side_, event_), ACL_ERROR_STREAM_CAPTURE_CONFLICT);
  EXPECT_EQ(StatusOf(stream_), ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE);
  EXPECT_EQ(FailedEnd(stream_), ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED);
  EXPECT_EQ(FailedEnd(side_), ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED);
  EXPECT_OK(aclrtSynchronizeDevice());
}

// KM-104 KM-106
TEST_F(CaptureTest, EndsOnlyAtItsOriginWithEveryBranchJoined) {
  aclmdlRI graph = nullptr;
  EXPECT_EQ(aclmdlRICaptureEnd(stream_, &graph), ACL_ERROR_RT_STREAM_NOT_CAPTURED);
  Begin(stream_);
  Order(stream_, side_);
  EXPECT_EQ(aclmdlRICaptureEnd(side_, &graph), ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED);
  EXPECT_EQ(aclmdlRICaptureEnd(stream_, nullptr), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(FailedEnd(stream_), ACL_ERROR_RT_STREAM_UNJOINED);

  Begin(stream_);
  Order(stream_, side_);
  Order(side_, stream_);
  Mark(side_, "late");
  EXPECT_EQ(FailedEnd(stream_), ACL_ERROR_RT_STREAM_UNJOINED);
  EXPECT_EQ(StatusOf(side_), ACL_MODEL_RI_CAPTURE_STATUS_NONE);
}

// KM-105
TEST_F(CaptureTest, OnlyARelaxedCaptureEndsOnAnotherThread) {
  Begin(stream_, kThreadLocal);
  OnAnotherThread([&] { EXPECT_EQ(FailedEnd(stream_), ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD); });
  EXPECT_EQ(StatusOf(stream_), ACL_MODEL_RI_CAPTURE_STATUS_NONE);
  Begin(stream_, kRelaxed);
  OnAnotherThread([&] { End(stream_); });
}

// KM-109
TEST_F(CaptureTest, DestroyingWaitsForTheGraph) {
  Begin(stream_);
  ASSERT_OK(aclrtValueWait(word_, 1, ACL_STREAM_WAIT_VALUE_EQ, stream_));
  ASSERT_OK(Add(stream_, word_));
  ASSERT_OK(aclmdlRIExecuteAsync(End(stream_), launch_));
  aclmdlRI graph = Disown();
  EXPECT_EQ(aclmdlRIDestroy(graph), ACL_ERROR_RT_MODEL_RUNNING);
  ASSERT_OK(aclrtValueWrite(word_, 1, 0, side_));
  ASSERT_OK(aclmdlRIDestroy(graph));
  EXPECT_EQ(Get(word_), 2);
  EXPECT_OK(aclrtMemset(word_, 8, 0, 8));
  EXPECT_OK(aclrtSynchronizeStream(launch_));
}

TEST_F(CaptureTest, AContextEndsTheCapturesThatAreOpenInIt) {
  InAnotherContext([&] {
    aclrtStream stream = nullptr;
    ASSERT_OK(aclrtCreateStream(&stream));
    Begin(stream);
    ASSERT_OK(aclrtRecordEvent(event_, stream));
  });
  EXPECT_OK(aclrtSynchronizeEvent(event_));
}

// EX-108
TEST_F(CaptureTest, TheExternalFlagNeedsACaptureAndAnExEvent) {
  EXPECT_EQ(aclrtRecordEventWithFlag(event_, stream_, 2), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtStreamWaitEventWithFlag(stream_, event_, 0, 2), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtRecordEventWithFlag(event_, stream_, 1), ACL_ERROR_RT_STREAM_NOT_CAPTURED);
  EXPECT_EQ(aclrtStreamWaitEventWithFlag(stream_, event_, 0, 1), ACL_ERROR_RT_STREAM_NOT_CAPTURED);
  EXPECT_EQ(aclrtRecordEventWithFlag(NewEvent(ACL_EVENT_SYNC), stream_, 1), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

TEST_F(CaptureTest, ExternalRecordsAndWaitsBindAtEachExecution) {
  aclrtEvent done = NewExEvent();
  Begin(stream_);
  ASSERT_OK(aclrtStreamWaitEventWithFlag(stream_, event_, 0, ACL_EVENT_WAIT_EXTERNAL));
  ASSERT_OK(Add(stream_, word_, 10));
  ASSERT_OK(aclrtRecordEventWithFlag(done, stream_, ACL_EVENT_RECORD_EXTERNAL));
  aclmdlRI graph = End(stream_);
  for (int i = 0; i < 3; ++i) {
    ASSERT_OK(Add(side_, word_));
    ASSERT_OK(aclrtRecordEvent(event_, side_));
    ASSERT_OK(aclmdlRIExecuteAsync(graph, launch_));
    ASSERT_OK(aclrtStreamWaitEvent(side_, done));
  }
  ASSERT_OK(aclrtSynchronizeEvent(done));
  EXPECT_EQ(Get(word_), 33);
}

TEST_F(CaptureTest, AnAddedStreamIsOrderedWithEachExecution) {
  Begin(stream_);
  aclmdlRI graph = nullptr;
  ASSERT_OK(aclmdlRICaptureGetInfo(stream_, nullptr, &graph));
  ASSERT_OK(rtStreamAddToModel(side_, graph));
  ASSERT_OK(Add(side_, word_, 10));
  End(stream_);
  ASSERT_OK(Add(side_, word_));
  ASSERT_OK(aclmdlRIExecuteAsync(graph, launch_));
  ASSERT_OK(Add(side_, word_));
  ASSERT_OK(aclrtSynchronizeStream(side_));
  EXPECT_EQ(Get(word_), 12);
}

// KM-111
TEST_F(CaptureTest, TaskGroupsComeInPairs) {
  aclrtTaskGrp group = nullptr;
  EXPECT_EQ(aclmdlRICaptureTaskGrpBegin(stream_), ACL_ERROR_RT_STREAM_NOT_CAPTURED);
  Begin(stream_);
  EXPECT_EQ(aclmdlRICaptureTaskGrpEnd(stream_, &group), ACL_ERROR_STREAM_TASK_GROUP_STATUS);
  ASSERT_OK(aclmdlRICaptureTaskGrpBegin(stream_));
  EXPECT_EQ(aclmdlRICaptureTaskGrpBegin(stream_), ACL_ERROR_STREAM_TASK_GROUP_STATUS);
  Mark(stream_, "k");
  EXPECT_THAT(OnlyLaunch("k"), TaskId(8));
  EXPECT_EQ(FailedEnd(stream_), ACL_ERROR_STREAM_TASK_GROUP_STATUS);
}

// KM-107 KM-112
TEST_F(CaptureTest, ATaskGroupTakesOnlyItsOwnStreamsKernels) {
  const auto spoil = [&](const std::function<aclError()>& submit, aclError at_submit, aclError at_end) {
    Begin(stream_);
    Order(stream_, side_);
    ASSERT_OK(aclmdlRICaptureTaskGrpBegin(stream_));
    EXPECT_EQ(submit(), at_submit);
    aclrtTaskGrp group = nullptr;
    EXPECT_EQ(aclmdlRICaptureTaskGrpEnd(stream_, &group), at_end);
    EXPECT_EQ(FailedEnd(stream_), ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED);
  };
  spoil([&] { return rtNopTask(stream_); }, ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT, ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT);
  spoil([&] { return Mark(side_, "k"); }, ACL_ERROR_STREAM_TASK_GROUP_INTR, ACL_ERROR_STREAM_TASK_GROUP_INTR);
  spoil([&] { return rtKernelLaunchEx(word_, 8, 0, stream_); }, ACL_SUCCESS, ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT);
}

class TaskUpdateTest : public CaptureTest {
 protected:
  TaskUpdateTest() {
    Begin(stream_);
    EXPECT_OK(aclrtStreamWaitEvent(stream_, updated_));
    EXPECT_OK(aclrtResetEvent(updated_, stream_));
    EXPECT_OK(aclmdlRICaptureTaskGrpBegin(stream_));
    Mark(stream_, "a");
    EXPECT_OK(Add(stream_, word_));
    EXPECT_OK(aclmdlRICaptureTaskGrpEnd(stream_, &group_));
    graph_ = End(stream_);
  }

  aclrtEvent updated_ = NewEvent(ACL_EVENT_EXTERNAL);
  aclrtTaskGrp group_ = nullptr;
  aclmdlRI graph_ = nullptr;
};

// KM-101 KM-114
TEST_F(TaskUpdateTest, ReplacesTheKernelsOfARunningGraphThatWaitsForIt) {
  for (const uint64_t amount : {10, 100}) {
    ASSERT_OK(aclmdlRIExecuteAsync(graph_, launch_));
    RunPendingWork();
    ASSERT_OK(aclmdlRICaptureTaskUpdateBegin(side_, group_));
    Mark(side_, "b");
    ASSERT_OK(Add(side_, word_, amount));
    ASSERT_OK(aclmdlRICaptureTaskUpdateEnd(side_));
    ASSERT_OK(aclrtRecordEvent(updated_, side_));
    ASSERT_OK(aclrtSynchronizeStream(launch_));
  }
  EXPECT_EQ(Get(word_), 110);
  EXPECT_EQ(Path(), "baddbadd");
  EXPECT_THAT(ReplayedLaunches()[0], AllOf(OnStream(stream_), TaskId(10)));
}

// KM-113 KM-115
TEST_F(TaskUpdateTest, RefusesUpdatesThatDoNotMatch) {
  Begin(stream_);
  EXPECT_EQ(aclmdlRICaptureTaskUpdateBegin(stream_, group_), ACL_ERROR_RT_STREAM_CAPTURED);
  End(stream_);
  EXPECT_EQ(aclmdlRICaptureTaskUpdateBegin(Bind(NewModel()), group_), ACL_ERROR_RT_STREAM_MODEL);
  EXPECT_EQ(aclmdlRICaptureTaskUpdateEnd(side_), ACL_ERROR_STREAM_TASK_GROUP_STATUS);
  ASSERT_OK(aclmdlRICaptureTaskUpdateBegin(side_, group_));
  EXPECT_EQ(aclmdlRICaptureTaskUpdateBegin(stream_, group_), ACL_ERROR_STREAM_TASK_GROUP_STATUS);
  EXPECT_EQ(rtNopTask(side_), ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT);
  ASSERT_OK(Mark(side_, "b"));
  EXPECT_EQ(aclmdlRICaptureTaskUpdateEnd(side_), ACL_ERROR_RT_INTERNAL_ERROR);

  ASSERT_OK(aclmdlRICaptureTaskUpdateBegin(side_, group_));
  ASSERT_OK(Mark(side_, "b"));
  ASSERT_OK(rtKernelLaunchEx(word_, 8, 0, side_));
  EXPECT_EQ(Mark(side_, "d"), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(aclmdlRICaptureTaskUpdateEnd(side_), ACL_ERROR_RT_INTERNAL_ERROR);
}

class GraphEditTest : public CaptureTest {
 protected:
  GraphEditTest() {
    DefineKernel("store", Kernel().Runs([](KernelCall& call) { call.Out<uint64_t>(0, 1)[0] = call.blocks(); }));
    Begin(stream_);
    EXPECT_OK(aclrtLaunchKernelWithHostArgs(function_, 3, stream_, nullptr, &word_, 8, nullptr, 0));
    EXPECT_OK(aclrtValueWrite(other_, 5, 0, stream_));
    EXPECT_OK(aclrtRecordEvent(event_, stream_));
    EXPECT_OK(rtNopTask(stream_));
    graph_ = End(stream_);
    uint32_t count = 1;
    EXPECT_OK(aclmdlRIGetStreams(graph_, &hidden_, &count));
    count = tasks_.size();
    EXPECT_OK(aclmdlRIGetTasksByStream(hidden_, tasks_.data(), &count));
  }

  aclmdlRITaskParams ParametersOf(int index) {
    aclmdlRITaskParams parameters = {};
    EXPECT_OK(aclmdlRITaskGetParams(tasks_[index], &parameters));
    return parameters;
  }

  aclrtFuncHandle function_ = FunctionNamed("store");
  void* other_ = NewWord();
  aclmdlRI graph_ = nullptr;
  aclrtStream hidden_ = nullptr;
  std::array<aclmdlRITask, 4> tasks_ = {};
};

TEST_F(GraphEditTest, ListsTasksAndTheirParameters) {
  uint32_t count = 0;
  ASSERT_OK(aclmdlRIGetTasksByStream(hidden_, nullptr, &count));
  EXPECT_EQ(count--, 4);
  EXPECT_EQ(aclmdlRIGetTasksByStream(hidden_, tasks_.data(), &count), ACL_ERROR_RT_INSUFFICIENT_INPUT_ARRAY);
  EXPECT_EQ(aclmdlRIGetTasksByStream(stream_, nullptr, &count), ACL_ERROR_RT_PARAM_INVALID);
  std::array<aclmdlRITaskType, 4> types = {};
  for (uint32_t i = 0, id = 0; i < types.size(); ++i) {
    ASSERT_OK(aclmdlRITaskGetType(tasks_[i], &types[i]));
    ASSERT_OK(aclmdlRITaskGetSeqId(tasks_[i], &id));
    EXPECT_EQ(id, i);
  }
  EXPECT_THAT(types, ElementsAre(ACL_MODEL_RI_TASK_KERNEL, ACL_MODEL_RI_TASK_VALUE_WRITE,
                                 ACL_MODEL_RI_TASK_EVENT_RECORD, ACL_MODEL_RI_TASK_DEFAULT));
  const aclmdlRIKernelTaskParams kernel = ParametersOf(0).kernelTaskParams;
  EXPECT_EQ(kernel.funcHandle, function_);
  EXPECT_EQ(kernel.numBlocks, 3);
  EXPECT_THAT(ReadDevice<void*>(kernel.args, kernel.argsSize / 8), ElementsAre(word_));
  EXPECT_EQ(ParametersOf(1).valueWriteTaskParams.value, 5);
  EXPECT_EQ(ParametersOf(2).eventRecordTaskParams.event, event_);
}

TEST_F(GraphEditTest, ACapturedLaunchKeepsItsAttributes) {
  aclrtLaunchKernelAttr timeout = {ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT, {}};
  timeout.value.timeout = 3;
  aclrtLaunchKernelCfg config = {&timeout, 1};
  Begin(stream_);
  ASSERT_OK(aclrtLaunchKernelWithHostArgs(function_, 1, stream_, &config, &word_, 8, nullptr, 0));
  uint32_t count = 1;
  ASSERT_OK(aclmdlRIGetStreams(End(stream_), &hidden_, &count));
  ASSERT_OK(aclmdlRIGetTasksByStream(hidden_, tasks_.data(), &count));
  aclrtLaunchKernelAttrValue value = {};
  ASSERT_OK(aclmdlRIKernelTaskGetAttribute(tasks_[0], ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT, &value));
  EXPECT_EQ(value.timeout, 3);
}

TEST_F(GraphEditTest, EditsTakeEffectAfterAnUpdate) {
  aclmdlRITaskParams parameters = ParametersOf(0);
  aclrtLaunchKernelAttr timeout = {ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT, {}};
  timeout.value.timeout = 2;
  aclrtLaunchKernelCfg config = {&timeout, 1};
  parameters.kernelTaskParams.numBlocks = 9;
  parameters.kernelTaskParams.cfg = &config;
  ASSERT_OK(aclmdlRITaskSetParams(tasks_[0], &parameters));
  ASSERT_OK(aclmdlRITaskDisable(tasks_[1]));
  EXPECT_EQ(Execute(graph_), ACL_ERROR_RT_MODEL_EXECUTE);
  ASSERT_OK(aclmdlRIUpdate(graph_));
  ASSERT_OK(Execute(graph_));
  EXPECT_EQ(Get(word_), 9);
  EXPECT_EQ(Get(other_), 0);
  aclrtLaunchKernelAttrValue value = {};
  ASSERT_OK(aclmdlRIKernelTaskGetAttribute(tasks_[0], ACL_RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US, &value));
  EXPECT_EQ(value.timeoutUs.timeoutLow, 2000000);

  parameters = ParametersOf(1);
  parameters.valueWriteTaskParams.value = 6;
  ASSERT_OK(aclmdlRITaskSetParams(tasks_[1], &parameters));
  ASSERT_OK(aclmdlRIUpdate(graph_));
  ASSERT_OK(Execute(graph_));
  EXPECT_EQ(Get(other_), 6);
}

TEST_F(GraphEditTest, ARefusedEditMakesTheGraphUnusable) {
  EXPECT_EQ(aclmdlRITaskDisable(tasks_[3]), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(aclmdlRIUpdate(graph_), ACL_ERROR_RT_MODEL_UPDATE_FAILED);
  EXPECT_EQ(Execute(graph_), ACL_ERROR_RT_MODEL_EXECUTE);
}

}  // namespace
}  // namespace ascend_fake
