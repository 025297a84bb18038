// Models built from bound streams: building, executing, checking and updating them.
#include <array>
#include <atomic>
#include <cstring>
#include <fstream>
#include <iterator>
#include <thread>

#include "tests/models/model_fixture.h"

namespace ascend_fake {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class BuildingTest : public ModelFixture {
 protected:
  aclmdlRI model_ = NewModel();
  aclrtStream head_ = Bind(model_);
  void* word_ = NewWord();
};

// KM-075 KM-078 KM-083
TEST_F(BuildingTest, RecordsTasksAndRunsThemOnEachExecution) {
  ASSERT_OK(Add(head_, word_, 5));
  Complete(model_, head_);
  EXPECT_OK(aclrtSynchronizeStream(head_));
  aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY;
  EXPECT_OK(aclrtStreamQuery(head_, &status));
  EXPECT_EQ(status, ACL_STREAM_STATUS_COMPLETE);
  RunPendingWork();
  EXPECT_EQ(Get(word_), 0);

  void* after = NewWord();
  ASSERT_OK(aclmdlRIExecuteAsync(model_, nullptr));
  ASSERT_OK(aclmdlRIExecuteAsync(model_, nullptr));
  ASSERT_OK(Assign(nullptr, after, word_));
  EXPECT_EQ(Get(word_), 0);
  ASSERT_OK(aclrtSynchronizeStream(nullptr));
  EXPECT_EQ(Get(after), 10);
}

// KM-065 KM-068
TEST_F(BuildingTest, ReportsTaskIds) {
  uint32_t task = 0;
  uint32_t stream = 9;
  ASSERT_OK(rtModelGetTaskId(model_, &task, &stream));
  EXPECT_EQ(task, UINT32_MAX);
  EXPECT_EQ(stream, 0);
  Mark(head_, "a");
  Mark(head_, "b");
  int32_t head_id = 0;
  ASSERT_OK(aclrtStreamGetId(head_, &head_id));
  ASSERT_OK(rtModelGetTaskId(model_, &task, &stream));
  EXPECT_EQ(task, 1);
  EXPECT_EQ(stream, head_id);
  Complete(model_, head_);
  ASSERT_OK(Execute(model_));
  Mark(launch_, "c");
  EXPECT_THAT(OnlyLaunch("c"), TaskId(2));
}

// KM-072 KM-073 KM-074 KM-082
TEST_F(BuildingTest, RefusesBadBindings) {
  aclmdlRI other = nullptr;
  EXPECT_EQ(aclmdlRIBuildBegin(&other, 1), ACL_ERROR_RT_PARAM_INVALID);
  ASSERT_OK(rtModelCreate(&other, 1));
  EXPECT_EQ(aclmdlRIBindStream(other, NewStream(ACL_STREAM_PERSISTENT), 1), ACL_ERROR_RT_PARAM_INVALID);
  aclrtStream plain = NewStream();
  EXPECT_EQ(aclmdlRIBindStream(other, plain, 0), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_OK(rtModelBindStream(other, plain, 1));
  EXPECT_EQ(aclmdlRIBindStream(other, head_, 0), ACL_ERROR_RT_STREAM_MODEL);
  EXPECT_EQ(rtModelBindStream(other, NewStream(ACL_STREAM_FAST_LAUNCH), 0), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  EXPECT_EQ(rtModelBindStream(other, NewStream(ACL_STREAM_DEVICE_USE_ONLY), 0), ACL_ERROR_RT_INTERNAL_ERROR);

  EXPECT_EQ(aclmdlRIUnbindStream(other, head_), ACL_ERROR_RT_STREAM_MODEL);
  EXPECT_EQ(aclrtDestroyStream(head_), ACL_ERROR_RT_STREAM_MODEL);
  EXPECT_EQ(aclmdlRICaptureBegin(head_, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL), ACL_ERROR_RT_STREAM_MODEL);
  EXPECT_OK(aclmdlRIUnbindStream(other, plain));
  ASSERT_OK(Add(plain, word_));
  ASSERT_OK(aclrtSynchronizeStream(plain));
  EXPECT_EQ(Get(word_), 1);
  EXPECT_OK(rtModelDestroy(other));
}

// KM-075
TEST_F(BuildingTest, RefusesMoreTasksThanTheQueueHolds) {
  for (int i = 0; i < 2047; ++i) ASSERT_OK(rtNopTask(head_));
  EXPECT_EQ(rtNopTask(head_), ACL_ERROR_RT_STREAM_TASK_FULL);
}

// KM-076 KM-077 KM-079 KM-080
TEST_F(BuildingTest, RefusesAnIncompleteModel) {
  EXPECT_EQ(aclmdlRIBuildEnd(NewModel(), nullptr), ACL_ERROR_RT_STREAM_MODEL);
  EXPECT_EQ(aclmdlRIBuildEnd(model_, nullptr), ACL_ERROR_RT_MODEL_EXECUTE);
  EXPECT_EQ(aclmdlRIExecute(model_, -1), ACL_ERROR_RT_MODEL_EXECUTE);
  EXPECT_EQ(aclmdlRIEndTask(model_, launch_), ACL_ERROR_RT_INTERNAL_ERROR);
  ASSERT_OK(Add(head_, word_));
  ASSERT_OK(aclmdlRIEndTask(model_, head_));
  EXPECT_EQ(aclmdlRIExecuteAsync(model_, launch_), ACL_ERROR_RT_MODEL_EXECUTE);
  EXPECT_EQ(aclmdlRIExecute(model_, 0), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(aclmdlRIExecute(model_, -2), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_OK(aclmdlRIExecute(model_, -1));
  EXPECT_EQ(Get(word_), 1);
  EXPECT_EQ(aclmdlRIBuildEnd(model_, word_), ACL_ERROR_INVALID_PARAM);
  ASSERT_OK(aclmdlRIBuildEnd(model_, nullptr));
  EXPECT_EQ(aclmdlRIExecuteAsync(model_, head_), ACL_ERROR_RT_PARAM_INVALID);
}

// KM-078
TEST_F(BuildingTest, BlocksOnAForbiddenDefaultStream) {
  ASSERT_OK(Add(head_, word_));
  Complete(model_, head_);
  rtStream_t blocking = nullptr;
  ASSERT_OK(rtStreamCreateWithFlags(&blocking, 0, RT_STREAM_FORBIDDEN_DEFAULT));
  EXPECT_OK(rtModelExecute(model_, blocking, 0));
  EXPECT_EQ(Get(word_), 1);
  EXPECT_OK(rtStreamDestroy(blocking));
}

// KM-079 KM-081
TEST_F(BuildingTest, BelongsToItsContext) {
  Complete(model_, head_);
  InAnotherContext([&] {
    EXPECT_EQ(aclmdlRIExecuteAsync(model_, launch_), ACL_ERROR_RT_STREAM_CONTEXT);
    EXPECT_EQ(aclmdlRIExecuteAsync(model_, nullptr), ACL_ERROR_RT_MODEL_CONTEXT);
    EXPECT_EQ(aclmdlRIBindStream(model_, head_, 0), ACL_ERROR_RT_MODEL_CONTEXT);
    EXPECT_EQ(aclmdlRIEndTask(model_, head_), ACL_ERROR_RT_MODEL_CONTEXT);
    EXPECT_EQ(aclmdlRIDestroy(model_), ACL_ERROR_RT_MODEL_CONTEXT);
  });
}

// KM-084
TEST_F(BuildingTest, TakesOnlyEventsWithAHardwareFlag) {
  for (aclrtEvent event : {NewEvent(), NewExEvent()}) {
    EXPECT_EQ(aclrtRecordEvent(event, head_), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    EXPECT_EQ(aclrtStreamWaitEvent(head_, event), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  }
  EXPECT_EQ(aclrtSetStreamFailureMode(head_, ACL_STOP_ON_FAILURE), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

// KM-070 KM-071
TEST_F(BuildingTest, CleansAStreamForNewTasks) {
  Mark(head_, "old");
  EXPECT_EQ(aclrtPersistentTaskClean(head_), ACL_ERROR_RT_INTERNAL_ERROR);
  aclrtNotify notify = NewNotify();
  ASSERT_OK(aclrtWaitAndResetNotify(notify, head_, 0));
  Complete(model_, head_);
  EXPECT_EQ(aclrtPersistentTaskClean(nullptr), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(aclrtPersistentTaskClean(launch_), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(aclrtPersistentTaskClean(NewStream(ACL_STREAM_PERSISTENT)), ACL_ERROR_RT_INTERNAL_ERROR);
  ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
  EXPECT_EQ(aclrtPersistentTaskClean(head_), ACL_ERROR_RT_INTERNAL_ERROR);
  ASSERT_OK(aclrtRecordNotify(notify, nullptr));
  ASSERT_OK(aclrtSynchronizeStream(launch_));

  ASSERT_OK(aclrtPersistentTaskClean(head_));
  Mark(head_, "new");
  ASSERT_OK(aclmdlRIEndTask(model_, head_));
  EXPECT_THAT(OnlyLaunch("new"), TaskId(0));
  ASSERT_OK(Execute(model_));
  EXPECT_EQ(Path(), "oldnew");
}

class TwoStreamsTest : public BuildingTest {
 protected:
  void Build(bool ordered) {
    aclrtStream side = Bind(model_);
    aclrtEvent done = NewEvent(ACL_EVENT_SYNC);
    const auto join = [&] {
      ASSERT_OK(aclrtStreamWaitEvent(head_, done));
      ASSERT_OK(aclrtResetEvent(done, head_));
    };
    if (ordered) join();
    ASSERT_OK(Add(head_, word_, 10));
    if (!ordered) join();
    ASSERT_OK(Add(side, word_));
    ASSERT_OK(aclrtRecordEvent(done, side));
    Complete(model_, head_);
  }
};

TEST_F(TwoStreamsTest, AMissingEventIsARace) {
  Build(false);
  ExpectFinding(AllOf(FindingOf(FindingId::kStreamRace), About(word_)));
  EXPECT_OK(Execute(model_));
}

TEST_F(TwoStreamsTest, AnEventOrdersEveryExecution) {
  Build(true);
  aclrtStream other = NewStream();
  for (int i = 0; i < 3; ++i) {
    ASSERT_OK(aclmdlRIExecuteAsync(model_, other));
    ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
  }
  ASSERT_OK(aclrtSynchronizeDevice());
  EXPECT_EQ(Get(word_), 66);
  const std::vector<Launch> runs = ReplayedLaunches();
  for (size_t i = 1; i < runs.size(); ++i) EXPECT_TRUE(HappensBefore(runs[i - 1], runs[i]));
}

TEST_F(BuildingTest, RunsAStreamThatTheEndDoesNotWaitForButDoesNotOrderIt) {
  ASSERT_OK(Add(Bind(model_), word_));
  Complete(model_, head_);
  ASSERT_OK(Execute(model_));
  ASSERT_OK(Execute(model_));
  EXPECT_EQ(Get(word_), 2);
  EXPECT_THAT(Findings(), ElementsAre());
  ExpectFinding(FindingId::kStreamRace);
  EXPECT_OK(aclrtMemset(word_, 8, 0, 8));
}

class ReplayAfterFreeTest : public BuildingTest, public ::testing::WithParamInterface<int> {
 protected:
  ReplayAfterFreeTest() {
    EXPECT_OK(aclrtMalloc(&buffer_, 8, ACL_MEM_MALLOC_HUGE_FIRST));
    if (GetParam() == 0) Add(head_, buffer_);
    if (GetParam() == 1) Assign(head_, word_, buffer_);
    if (GetParam() == 2) aclrtLaunchKernelWithHostArgs(FunctionNamed("k"), 1, head_, nullptr, &buffer_, 8, nullptr, 0);
    Complete(model_, head_);
  }
  void* buffer_ = nullptr;
};
INSTANTIATE_TEST_SUITE_P(HostKernelCopyAndUndeclaredKernel, ReplayAfterFreeTest, ::testing::Range(0, 3));

TEST_P(ReplayAfterFreeTest, IsUseAfterFree) {
  ASSERT_OK(Execute(model_));
  ASSERT_OK(aclrtFree(buffer_));
  ExpectFinding(AllOf(FindingOf(FindingId::kUseAfterFree), ::testing::Not(IsWarning())));
  Execute(model_);
}

TEST_P(ReplayAfterFreeTest, SoIsAFreeBeforeTheSynchronise) {
  ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
  ExpectFinding(FindingId::kUseAfterFree);
  ASSERT_OK(aclrtFree(buffer_));
  aclrtSynchronizeStream(launch_);
}

TEST_P(ReplayAfterFreeTest, AndOneAfterWorkThatTheHostDidNotWaitFor) {
  ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
  RunPendingWork();
  ExpectFinding(FindingId::kUseAfterFree);
  ASSERT_OK(aclrtFree(buffer_));
}

TEST_P(ReplayAfterFreeTest, AFreeAfterTheLastExecutionIsSilent) {
  ASSERT_OK(Execute(model_));
  EXPECT_OK(aclrtFree(buffer_));
}

TEST_F(BuildingTest, ReadsAPinnedSourceAtEachExecution) {
  auto* pinned = NewPinnedBuffer<uint64_t>(8);
  *pinned = 1;
  ASSERT_OK(Assign(head_, word_, pinned));
  Complete(model_, head_);
  for (const uint64_t value : {2, 3}) {
    *pinned = value;
    ASSERT_OK(Execute(model_));
    EXPECT_EQ(Get(word_), value);
  }
  EXPECT_THAT(Findings(), ElementsAre());
  ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
  *pinned = 4;
  ExpectFinding(FindingId::kHostBufferRace);
  ASSERT_OK(aclrtSynchronizeStream(launch_));
}

TEST_F(BuildingTest, TheHostMayFillASourceBeforeItReleasesTheModel) {
  auto* pinned = NewPinnedBuffer<uint64_t>(8);
  aclrtEvent filled = NewEvent(ACL_EVENT_SYNC);
  ASSERT_OK(aclrtStreamWaitEvent(head_, filled));
  ASSERT_OK(Assign(head_, word_, pinned));
  Complete(model_, head_);
  *pinned = 1;
  ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
  *pinned = 2;
  ASSERT_OK(aclrtRecordEvent(filled, nullptr));
  ASSERT_OK(aclrtSynchronizeStream(launch_));
  EXPECT_EQ(Get(word_), 2);
}

TEST_F(BuildingTest, RunsForAHostThatWaitsWithoutCalling) {
  std::atomic<int> calls = 0;
  ASSERT_OK(aclrtLaunchHostFunc(
      head_, [](void* count) { ++*static_cast<std::atomic<int>*>(count); }, &calls));
  Complete(model_, head_);
  for (int expected = 1; expected <= 2; ++expected) {
    ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
    while (calls < expected) std::this_thread::yield();
  }
  ASSERT_OK(aclrtSynchronizeStream(launch_));
  EXPECT_EQ(calls, 2);
}

TEST_F(BuildingTest, GivesATasksErrorToTheLaunchStream) {
  ASSERT_OK(Enqueue(head_, "bad", Kernel().FailsWith(ACL_ERROR_RT_AICORE_EXCEPTION)));
  Complete(model_, head_);
  EXPECT_EQ(Execute(model_), ACL_ERROR_RT_AICORE_EXCEPTION);
  EXPECT_OK(aclrtSynchronizeStream(launch_));
  EXPECT_EQ(aclmdlRIExecute(model_, -1), ACL_ERROR_RT_AICORE_EXCEPTION);
}

// KM-080
TEST_F(BuildingTest, TimesOutAndAborts) {
  ASSERT_OK(aclrtValueWait(word_, 1, ACL_STREAM_WAIT_VALUE_EQ, head_));
  Mark(head_, "a");
  Complete(model_, head_);
  EXPECT_EQ(aclmdlRIExecute(model_, 10), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  EXPECT_EQ(Execute(model_, 10), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  ASSERT_OK(aclmdlRIAbort(model_));
  EXPECT_EQ(aclrtSynchronizeStream(launch_), ACL_ERROR_RT_MODEL_ABORT_NORMAL);
  Put(word_, 1);
  EXPECT_OK(Execute(model_));
  EXPECT_OK(aclmdlRIAbort(model_));
  EXPECT_OK(aclrtSynchronizeStream(launch_));
  EXPECT_EQ(Path(), "a");
}

TEST_F(BuildingTest, AnAbortKeepsWhatAStreamWasGivenBeforeItWasBound) {
  aclrtStream late = NewStream(ACL_STREAM_PERSISTENT);
  ASSERT_OK(aclrtValueWait(word_, 1, ACL_STREAM_WAIT_VALUE_EQ, late));
  ASSERT_OK(Add(late, word_));
  ASSERT_OK(aclmdlRIBindStream(model_, late, RT_HEAD_STREAM));
  Complete(model_, late);
  ASSERT_OK(aclmdlRIExecuteAsync(model_, launch_));
  ASSERT_OK(aclmdlRIAbort(model_));
  Put(word_, 1);
  RunPendingWork();
  EXPECT_EQ(Get(word_), 2);
}

TEST_F(BuildingTest, AnEndMarkThatIsNeverReachedIsADeadlock) {
  Complete(model_, Bind(model_, false));
  ExpectFinding(FindingId::kDeadlock);
  EXPECT_EQ(Execute(model_), ACL_ERROR_RT_WAIT_TIMEOUT);
}

TEST_F(BuildingTest, AModelThatIsNeverDestroyedLeaksUnlessItsContextEnds) {
  aclmdlRI model = nullptr;
  InAnotherContext([&] {
    aclrtStream stream = nullptr;
    ASSERT_OK(aclmdlRIBuildBegin(&model, 0));
    ASSERT_OK(aclrtCreateStreamWithConfig(&stream, 0, ACL_STREAM_PERSISTENT));
    ASSERT_OK(aclmdlRIBindStream(model, stream, 0));
    Complete(model, stream);
    ASSERT_OK(aclmdlRIExecuteAsync(model, nullptr));
  });
  ASSERT_OK(aclmdlRIBuildBegin(&model, 0));
  ExpectFinding(AllOf(FindingOf(FindingId::kLeak), About(model)));
}

TEST_F(BuildingTest, CallsDestroyCallbacks) {
  int calls = 0;
  const aclrtCallback count = [](void* total) { ++*static_cast<int*>(total); };
  const aclrtCallback spoil = [](void* total) { *static_cast<int*>(total) = 100; };
  ASSERT_OK(aclmdlRIDestroyRegisterCallback(model_, spoil, &calls));
  ASSERT_OK(aclmdlRIDestroyRegisterCallback(model_, count, &calls));
  EXPECT_EQ(aclmdlRIDestroyRegisterCallback(model_, count, &calls), ACL_ERROR_RT_PARAM_INVALID);
  ASSERT_OK(aclmdlRIDestroyUnregisterCallback(model_, spoil));
  EXPECT_EQ(aclmdlRIDestroyUnregisterCallback(model_, spoil), ACL_ERROR_RT_PARAM_INVALID);
  ASSERT_OK(aclmdlRIDestroy(Disown()));
  EXPECT_EQ(calls, 1);
}

TEST_F(BuildingTest, KeepsItsNameAndId) {
  std::array<char, 8> name = {};
  ASSERT_OK(aclmdlRISetName(model_, "decoder"));
  EXPECT_EQ(aclmdlRIGetName(model_, 7, name.data()), ACL_ERROR_RT_INTERNAL_ERROR);
  ASSERT_OK(aclmdlRIGetName(model_, name.size(), name.data()));
  EXPECT_STREQ(name.data(), "decoder");
  uint32_t id = 0;
  ASSERT_OK(aclmdlRIGetId(NewModel(), &id));
  EXPECT_EQ(id, 1);
}

TEST_F(BuildingTest, PrintsItsTasks) {
  Mark(head_, "say \"hi\"\xff");
  const std::string path = ::testing::TempDir() + "model.json";
  ASSERT_OK(aclmdlRIDebugJsonPrint(model_, path.c_str(), 0));
  std::ifstream file(path);
  EXPECT_THAT(std::string(std::istreambuf_iterator<char>(file), {}),
              HasSubstr("\"name\": \"say \\\"hi\\\"\xEF\xBF\xBD\""));
  EXPECT_EQ(aclmdlRIDebugJsonPrint(model_, (path + "/below").c_str(), 0), ACL_ERROR_RT_PARAM_INVALID);
  ::testing::internal::CaptureStderr();
  EXPECT_OK(aclmdlRIDebugPrint(model_));
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("task 0: \"say"));
}

TEST_F(BuildingTest, RegistersForDebuggingOnce) {
  uint32_t stream = 0;
  uint32_t task = 0;
  EXPECT_EQ(rtDebugUnRegister(model_), ACL_ERROR_RT_DEBUG_UNREGISTER_FAIL);
  ASSERT_OK(rtDebugRegister(model_, 0, word_, &stream, &task));
  EXPECT_EQ(rtDebugRegister(model_, 0, word_, &stream, &task), ACL_ERROR_RT_DEBUG_REGISTER_FAIL);
  EXPECT_OK(rtDebugUnRegister(model_));
  Mark(launch_, "first");
  ASSERT_OK(rtDebugRegisterForStream(launch_, 0, word_, &stream, &task));
  EXPECT_EQ(task, 1);
  EXPECT_OK(rtDebugUnRegisterForStream(launch_));
  EXPECT_EQ(rtDebugUnRegisterForStream(launch_), ACL_ERROR_RT_DEBUG_UNREGISTER_FAIL);
  EXPECT_OK(rtModelBindQueue(model_, 3, RT_MODEL_OUTPUT_QUEUE));
  EXPECT_OK(rtSetStreamSqLock(launch_));
}

class RandomUpdateTest : public BuildingTest {
 protected:
  // Draws one number from [low, low + 1).
  rtRandomNumTaskInfo_t Draw(uint64_t low) {
    const auto constant = [](uint64_t value) {
      rtRandomParaInfo_t parameter = {};
      std::memcpy(parameter.valueOrAddr, &value, sizeof(value));
      parameter.size = sizeof(value);
      return parameter;
    };
    rtRandomNumTaskInfo_t info = {};
    info.dataType = RT_RANDOM_NUM_DATATYPE_UINT64;
    info.randomNumFuncParaInfo.funcType = RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS;
    info.randomNumFuncParaInfo.paramInfo.uniformDisInfo = {constant(low), constant(low + 1)};
    info.randomResultAddr = word_;
    info.randomCounterAddr = NewDeviceBuffer(16);
    info.randomSeed = info.randomNum = constant(1);
    return info;
  }

  RandomUpdateTest() {
    const rtRandomNumTaskInfo_t info = Draw(7);
    EXPECT_OK(rtsLaunchRandomNumTask(&info, head_, nullptr));
    Complete(model_, head_);
    EXPECT_OK(aclrtStreamGetId(head_, &id_));
  }

  int32_t id_ = 0;
  char* source_ = NewDeviceBuffer<char>(128);
};

// KM-063
TEST_F(RandomUpdateTest, ChecksARawUpdate) {
  EXPECT_EQ(rtLaunchSqeUpdateTask(id_, 0, source_, 39, launch_), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(rtLaunchSqeUpdateTask(id_, 1, source_, 40, launch_), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(rtLaunchSqeUpdateTask(id_ + 9, 0, source_, 40, launch_), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(rtLaunchSqeUpdateTask(id_, 0, source_, 40, head_), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_OK(rtLaunchSqeUpdateTask(id_, 0, source_, 40, launch_));
  EXPECT_EQ(rtLaunchSqeUpdateTask(id_, 0, source_ + 8, 40, launch_), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_THAT(TasksOn(launch_), ElementsAre(QueuedBy("rtLaunchSqeUpdateTask")));
  Begin(launch_);
  EXPECT_EQ(rtLaunchSqeUpdateTask(id_, 0, source_, 40, launch_), ACL_ERROR_RT_STREAM_CAPTURED);
  End(launch_);
}

TEST_F(RandomUpdateTest, TakesNewParametersFromDeviceMemory) {
  ASSERT_OK(Execute(model_));
  EXPECT_EQ(Get(word_), 7);
  WriteDevice(source_, std::vector{Draw(42)});
  aclrtTaskUpdateInfo update = {ACL_RT_UPDATE_RANDOM_TASK, {}};
  update.val.randomTaskAttr.srcAddr = source_;
  update.val.randomTaskAttr.size = sizeof(rtRandomNumTaskInfo_t);
  ASSERT_OK(aclrtTaskUpdateAsync(head_, 0, &update, launch_));
  ASSERT_OK(Execute(model_));
  EXPECT_EQ(Get(word_), 42);
}

TEST_F(BuildingTest, TakesATilingKeyAndBlockCountFromDeviceMemory) {
  const rtDevBinary_t bytes = {RT_DEV_BINARY_MAGIC_ELF, 0, "none", 4};
  void* binary = nullptr;
  ASSERT_OK(rtRegisterAllKernel(&bytes, &binary));
  DefineKernel(kAnyKernel, 9, Kernel().Runs([](KernelCall& call) { call.Out<uint64_t>(0, 1)[0] = call.blocks(); }));
  aclrtStream worker = Bind(model_, false);
  rtArgsEx_t args = {};
  args.args = &word_;
  args.argsSize = sizeof(word_);
  ASSERT_OK(rtKernelLaunchWithHandleV2(binary, 1, 1, &args, nullptr, worker, nullptr));
  aclrtTaskUpdateInfo update = {ACL_RT_UPDATE_AIC_AIV_TASK, {}};
  update.val.aicAivTaskAttr = {binary, NewWord(9), NewWord(6), {}};
  EXPECT_EQ(aclrtTaskUpdateAsync(worker, 0, &update, launch_), ACL_ERROR_RT_STREAM_MODEL);
  ASSERT_OK(aclrtTaskUpdateAsync(worker, 0, &update, head_));
  ASSERT_OK(aclrtActiveStream(worker, head_));
  Complete(model_, worker);
  ASSERT_OK(Execute(model_));
  EXPECT_EQ(Get(word_), 6);
  EXPECT_THAT(ReplayedLaunches(), ElementsAre(AllOf(TilingKey(9), BlockDim(6))));
}

}  // namespace
}  // namespace ascend_fake
