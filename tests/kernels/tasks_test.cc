// Task ids and tags, what a failed launch reports, and tasks that run no kernel of a binary.
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/kernels/kernel_fixture.h"

namespace ascend_fake::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Pair;
using ::testing::SizeIs;

constexpr aclError kInvalid = ACL_ERROR_RT_PARAM_INVALID;

class TaskTest : public KernelFixture {
 protected:
  static std::pair<uint32_t, uint32_t> LastIds() {
    std::pair<uint32_t, uint32_t> ids;
    uint32_t task_id = 0;
    EXPECT_EQ(rtGetTaskIdAndStreamID(&ids.first, &ids.second), RT_ERROR_NONE);
    EXPECT_EQ(aclrtGetThreadLastTaskId(&task_id), ACL_SUCCESS);
    EXPECT_EQ(task_id, ids.first);
    return ids;
  }

  static uint32_t IdOf(aclrtStream stream) {
    int32_t id = -1;
    EXPECT_EQ(aclrtStreamGetId(stream, &id), ACL_SUCCESS);
    return static_cast<uint32_t>(id);
  }

  static rtError_t Control(uint32_t type, std::vector<uintptr_t> words) {
    return rtGeneralCtrl(words.data(), words.size(), type);
  }

  aclrtFuncHandle add_ = CoreFunction("add");
  aclrtStream stream_ = NewStream();
};

// KM-060
TEST_F(TaskTest, GeneralControlDispatchesByTypeAndCount) {
  void* from = NewDeviceBuffer(8);
  void* to = NewDeviceBuffer(8);
  WriteDevice(from, std::vector<uint64_t>{3});
  ASSERT_EQ(Control(0, {Word(to), 8, Word(from), 8, RT_MEMCPY_DEVICE_TO_DEVICE, Word(stream_), 0}), RT_ERROR_NONE);
  ASSERT_EQ(Control(5, {0, Word(stream_)}), RT_ERROR_NONE);
  ASSERT_EQ(aclrtSynchronizeStream(stream_), ACL_SUCCESS);
  EXPECT_THAT(ReadDevice<uint64_t>(to, 1), ElementsAre(3));
  EXPECT_THAT(TasksOn(stream_), SizeIs(2));
  for (uint32_t type = 0; type <= 16; ++type) EXPECT_EQ(Control(type, {0}), kInvalid) << type;
  EXPECT_EQ(rtGeneralCtrl(nullptr, 2, 5), kInvalid);
}

// KM-060
TEST_F(TaskTest, RawAndFftsTasksAreLaunchesWithAControlType) {
  rtFftsPlusSqe_t entry = {};
  entry.totalContextNum = 2;
  rtFftsPlusTaskInfo_t ffts = {};
  ffts.fftsPlusSqe = &entry;
  ffts.descBuf = NewDeviceBuffer(256);
  ffts.descBufLen = 256;
  EXPECT_EQ(rtFftsPlusTaskLaunch(&ffts, stream_), kInvalid);
  entry.readyContextNum = 1;
  EXPECT_EQ(Control(3, {Word(&ffts), Word(stream_)}), RT_ERROR_NONE);
  EXPECT_EQ(Control(2, {Word(&ffts), Word(stream_), 0}), RT_ERROR_NONE);
  EXPECT_EQ(Control(6, {Word(&entry), 64, Word(stream_)}), RT_ERROR_NONE);
  EXPECT_EQ(Control(11, {Word(&entry), 64, Word(stream_), RT_KERNEL_DUMPFLAG}), RT_ERROR_NONE);
  EXPECT_EQ(rtStarsTaskLaunch(&entry, 64, stream_), RT_ERROR_NONE);
  EXPECT_EQ(rtStarsTaskLaunch(&entry, 32, stream_), kInvalid);
  EXPECT_EQ(rtStarsTaskLaunchWithFlag(&entry, 64, stream_, 1), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  ffts.descBufLen = 128;
  EXPECT_EQ(rtFftsPlusTaskLaunchWithFlag(&ffts, stream_, 0), kInvalid);

  std::vector<std::pair<int, const void*>> seen;
  for (const Launch& launch : Launches()) {
    const auto& details = launch.entry().As<journal::Launch>();
    seen.emplace_back(details.control_type, details.caller_args);
  }
  EXPECT_THAT(seen, ElementsAre(Pair(3, &ffts), Pair(2, &ffts), Pair(6, &entry), Pair(11, &entry), Pair(0xFF, &entry)));
}

using EngineTaskTest = KernelFixture;

TEST_F(EngineTaskTest, OtherEnginesTakeTasksOnTheChipsThatHaveThem) {
  const rtFftsPlusSqe_t entry = {};
  rtCcuTaskInfo_t collective = {0, 0, 0, 0, 1, 0, 1, {42}};
  EXPECT_EQ(rtCCULaunch(&collective, nullptr), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  EXPECT_EQ(rtLaunchDqsTask(nullptr, nullptr), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  UseChip("Ascend310P3");
  EXPECT_EQ(rtLaunchDvppTask(&entry, sizeof(entry), nullptr, nullptr), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  UseChip("Ascend950PR_9599");
  EXPECT_EQ(rtLaunchDvppTask(&entry, sizeof(entry), nullptr, nullptr), RT_ERROR_NONE);
  EXPECT_EQ(rtCCULaunch(&collective, nullptr), RT_ERROR_NONE);
  collective.argSize = 14;
  EXPECT_EQ(rtCCULaunch(&collective, nullptr), kInvalid);
  EXPECT_THAT(Launches(), ElementsAre(QueuedBy("rtLaunchDvppTask"), Arg<uint64_t>(0, 42)));
}

// KM-061 (deliberate difference: no NPU_COLLECT_PATH is needed)
TEST_F(TaskTest, ATagGoesToTheThreadsNextLaunch) {
  EXPECT_EQ(rtSetTaskTag(nullptr), kInvalid);
  EXPECT_EQ(rtSetTaskTag(""), kInvalid);
  ASSERT_EQ(rtSetTaskTag(std::string(2000, 't').c_str()), RT_ERROR_NONE);
  std::thread([] { EXPECT_EQ(rtSetTaskTag("another thread's"), RT_ERROR_NONE); }).join();
  ASSERT_EQ(LaunchWords(add_), ACL_SUCCESS);
  ASSERT_EQ(LaunchWords(add_), ACL_SUCCESS);
  EXPECT_THAT(Launches(), ElementsAre(Tagged(std::string(1023, 't')), Tagged("")));
}

class ExceptionTest : public TaskTest {
 protected:
  struct Report {
    aclrtFuncHandle function = nullptr;
    std::vector<uint64_t> args;
    void* size_info = nullptr;
  };

  static void Receive(aclrtExceptionInfo* info, void* test) {
    Report report;
    EXPECT_EQ(aclrtGetFuncHandleFromExceptionInfo(info, &report.function), ACL_SUCCESS);
    void* args = nullptr;
    uint32_t size = 0;
    ASSERT_EQ(aclrtGetArgsFromExceptionInfo(info, &args, &size), ACL_SUCCESS);
    report.args.resize(size / 8);
    EXPECT_EQ(aclrtMemcpy(report.args.data(), size, args, size, ACL_MEMCPY_DEVICE_TO_HOST), ACL_SUCCESS);
    const rtExceptionExpandInfo_t& details = reinterpret_cast<rtExceptionInfo_t*>(info)->expandInfo;
    if (details.type == RT_EXCEPTION_AICORE) report.size_info = details.u.aicoreInfo.exceptionArgs.sizeInfo.infoAddr;
    static_cast<ExceptionTest*>(test)->reports_.push_back(report);
  }

  void Watch(aclrtFuncHandle function) {
    aclrtBinHandle binary = nullptr;
    ASSERT_EQ(aclrtFunctionGetBinary(function, &binary), ACL_SUCCESS);
    ASSERT_EQ(aclrtBinarySetExceptionCallback(binary, Receive, this), ACL_SUCCESS);
  }

  void SetUp() override { DefineKernel(kAnyKernel, Kernel().FailsWith(ACL_ERROR_RT_AICORE_EXCEPTION)); }

  std::vector<Report> reports_;
};

TEST_F(ExceptionTest, ABinarysCallbackLearnsTheFunctionAndArgumentsOfItsOwnKernels) {
  aclrtFuncHandle sort = CpuFunction();
  Watch(add_);
  Watch(sort);
  for (aclrtFuncHandle function : {add_, CoreFunction("unwatched"), sort}) {
    ++words_[0];
    ASSERT_EQ(LaunchWords(function, 1, stream_), ACL_SUCCESS);
  }
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICORE_EXCEPTION);
  ASSERT_THAT(reports_, SizeIs(2));
  EXPECT_EQ(reports_[0].function, add_);
  EXPECT_THAT(reports_[0].args, ElementsAre(11, 11, 12, 13));
  EXPECT_EQ(reports_[1].function, sort);
  EXPECT_THAT(reports_[1].args, ElementsAre(13, 11, 12, 13));
}

TEST_F(ExceptionTest, AResultFromBeforeAFailureMayBeReadOnceASynchroniseHasReturnedIt) {
  aclrtStream other = NewStream();
  void* results[] = {NewDeviceBuffer(4), NewDeviceBuffer(4)};
  ASSERT_EQ(aclrtSetStreamFailureMode(stream_, ACL_STOP_ON_FAILURE), ACL_SUCCESS);
  Enqueue(other, "fine", Kernel().Writes(0), results[1]);
  Enqueue(stream_, "fine", Kernel().Writes(0), results[0]);
  RunPendingWork();
  ASSERT_EQ(LaunchWords(add_, 1, stream_), ACL_SUCCESS);
  RunPendingWork();  // As a thread in aclrtProcessReport does.
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICORE_EXCEPTION);
  EXPECT_EQ(aclrtMemcpy(words_.data(), 4, results[0], 4, ACL_MEMCPY_DEVICE_TO_HOST), ACL_SUCCESS);
  EXPECT_EQ(aclrtSynchronizeDevice(), ACL_ERROR_RT_AICORE_EXCEPTION);
  EXPECT_EQ(aclrtMemcpy(words_.data(), 4, results[1], 4, ACL_MEMCPY_DEVICE_TO_HOST), ACL_SUCCESS);
}

TEST_F(ExceptionTest, AResultFromBeforeAFailureMayBeReadOnceAQueryHasReturnedIt) {
  aclrtStream other = NewStream();
  aclrtEvent event = NewEvent();
  void* results[] = {NewDeviceBuffer(4), NewDeviceBuffer(4)};
  ASSERT_EQ(aclrtSetStreamFailureMode(stream_, ACL_STOP_ON_FAILURE), ACL_SUCCESS);
  Enqueue(other, "fine", Kernel().Writes(0), results[1]);
  ASSERT_EQ(aclrtRecordEvent(event, other), ACL_SUCCESS);
  Enqueue(stream_, "fine", Kernel().Writes(0), results[0]);
  RunPendingWork();
  ASSERT_EQ(LaunchWords(add_, 1, stream_), ACL_SUCCESS);
  RunPendingWork();
  aclrtStreamStatus status = {};
  EXPECT_EQ(aclrtStreamQuery(stream_, &status), ACL_ERROR_RT_AICORE_EXCEPTION);
  EXPECT_EQ(aclrtMemcpy(words_.data(), 4, results[0], 4, ACL_MEMCPY_DEVICE_TO_HOST), ACL_SUCCESS);
  EXPECT_EQ(aclrtSynchronizeEvent(event), ACL_ERROR_RT_AICORE_EXCEPTION);
  EXPECT_EQ(aclrtMemcpy(words_.data(), 4, results[1], 4, ACL_MEMCPY_DEVICE_TO_HOST), ACL_SUCCESS);
}

// KM-062
TEST_F(ExceptionTest, SizeInfoGoesToTheNextCoreKernel) {
  Watch(add_);
  EXPECT_EQ(rtSetExceptionExtInfo(nullptr), kInvalid);
  const rtArgsSizeInfo_t info = {&stream_, 1};
  ASSERT_EQ(rtSetExceptionExtInfo(&info), RT_ERROR_NONE);
  for (aclrtFuncHandle function : {CpuFunction(), add_, add_})
    ASSERT_EQ(LaunchWords(function, 1, stream_), ACL_SUCCESS);
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICORE_EXCEPTION);
  ASSERT_THAT(reports_, SizeIs(2));
  EXPECT_EQ(reports_[0].size_info, &stream_);
  EXPECT_EQ(reports_[1].size_info, nullptr);
}

// KM-064, KM-066
TEST_F(TaskTest, IdsWrapAfter65534) {
  for (int i = 0; i < 65535; ++i) ASSERT_EQ(rtNopTask(stream_), RT_ERROR_NONE);
  EXPECT_THAT(LastIds(), Pair(65534, IdOf(stream_)));
  ASSERT_EQ(LaunchWords(add_, 1, stream_), ACL_SUCCESS);
  EXPECT_THAT(LastIds(), Pair(65536, IdOf(stream_)));
  EXPECT_THAT(OnlyLaunch("add"), TaskId(0));
}

// KM-065, KM-066
TEST_F(TaskTest, EachTaskTakesAnIdOfItsStreamAndTheThreadKeepsTheLast) {
  EXPECT_THAT(LastIds(), Pair(0xFFFFFFFF, 0xFFFF));
  aclrtStream other = NewStream();
  aclrtEvent event = NewEvent();
  ASSERT_EQ(LaunchWords(add_, 1, stream_), ACL_SUCCESS);
  ASSERT_EQ(aclrtMemcpyAsync(NewDeviceBuffer(8), 8, NewDeviceBuffer(8), 8, ACL_MEMCPY_DEVICE_TO_DEVICE, stream_),
            ACL_SUCCESS);
  ASSERT_EQ(aclrtRecordEvent(event, stream_), ACL_SUCCESS);
  EXPECT_THAT(LastIds(), Pair(2, IdOf(stream_)));
  ASSERT_EQ(aclrtStreamWaitEvent(other, event), ACL_SUCCESS);
  EXPECT_THAT(LastIds(), Pair(0, IdOf(other)));
  ASSERT_EQ(aclrtResetEvent(event, other), ACL_SUCCESS);
  ASSERT_EQ(rtKernelFusionStart(other), RT_ERROR_NONE);
  ASSERT_EQ(rtKernelFusionEnd(other), RT_ERROR_NONE);
  EXPECT_THAT(LastIds(), Pair(0, IdOf(other)));
  std::thread([] { EXPECT_THAT(LastIds(), Pair(0xFFFFFFFF, 0xFFFF)); }).join();
}

// KM-067
TEST_F(TaskTest, ACapturedTaskHasTheHiddenStreamsIdsAndTakesCachedInfo) {
  ASSERT_EQ(LaunchWords(add_, 1, stream_), ACL_SUCCESS);
  EXPECT_EQ(aclrtCacheLastTaskOpInfo("shape", 5), ACL_ERROR_RT_INTERNAL_ERROR);
  ASSERT_EQ(aclmdlRICaptureBegin(stream_, ACL_MODEL_RI_CAPTURE_MODE_RELAXED), ACL_SUCCESS);
  ASSERT_EQ(LaunchWords(add_, 1, stream_), ACL_SUCCESS);
  EXPECT_THAT(LastIds(), Pair(0, ::testing::Ne(IdOf(stream_))));
  EXPECT_EQ(aclrtCacheLastTaskOpInfo("shape", 5), ACL_SUCCESS);
  EXPECT_EQ(aclrtCacheLastTaskOpInfo("shape", 0), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtCacheLastTaskExtendInfo("more", 4), ACL_SUCCESS);
  EXPECT_EQ(aclrtResetOverflowStatus(stream_), ACL_ERROR_RT_STREAM_CAPTURED);
  aclmdlRI model = nullptr;
  ASSERT_EQ(aclmdlRICaptureEnd(stream_, &model), ACL_SUCCESS);
  EXPECT_EQ(aclmdlRIDestroy(model), ACL_SUCCESS);
}

// KM-069
TEST_F(TaskTest, StreamIdsDifferAndSpecialStreamsHaveTheirOwn) {
  EXPECT_NE(IdOf(stream_), IdOf(NewStream()));
  std::vector<uint32_t> ids;
  for (const uint32_t flags : {RT_STREAM_AICPU, RT_STREAM_FORBIDDEN_DEFAULT}) {
    rtStream_t stream = nullptr;
    ASSERT_EQ(rtStreamCreateWithFlags(&stream, 0, flags), RT_ERROR_NONE);
    ids.push_back(IdOf(stream));
    EXPECT_EQ(rtStreamDestroy(stream), RT_ERROR_NONE);
  }
  EXPECT_THAT(ids, ElementsAre(::testing::Ge(2048U), 0x7FFFFFFF));
}

TEST_F(TaskTest, OverflowStatusIsWhatAKernelLeftUntilItIsReset) {
  void* status = nullptr;
  ASSERT_EQ(aclrtCtxGetFloatOverflowAddr(&status), ACL_SUCCESS);
  void* direct = NewDeviceBuffer(64);
  void* indirect = NewDeviceBuffer(64);
  void* slot = NewDeviceBuffer(8);
  WriteDevice(slot, std::vector<void*>{indirect});
  const auto read = [&] {
    EXPECT_EQ(aclrtGetOverflowStatus(direct, 64, stream_), ACL_SUCCESS);
    EXPECT_EQ(rtNpuGetFloatStatus(slot, 64, 0, stream_), RT_ERROR_NONE);
    EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_SUCCESS);
    return std::vector{ReadDevice<uint32_t>(direct, 1)[0], ReadDevice<uint32_t>(indirect, 1)[0]};
  };
  EXPECT_THAT(read(), Each(0));
  Enqueue(stream_, "overflows", Kernel().Runs([](KernelCall& call) { call.Out<uint32_t>(0, 1)[0] = 1; }), status);
  EXPECT_THAT(read(), Each(1));
  ASSERT_EQ(aclrtResetOverflowStatus(stream_), ACL_SUCCESS);
  EXPECT_THAT(read(), Each(0));
  EXPECT_EQ(aclrtGetOverflowStatus(direct, 32, stream_), kInvalid);
  EXPECT_EQ(aclrtGetOverflowStatus(nullptr, 64, stream_), ACL_ERROR_INVALID_PARAM);
}

TEST_F(TaskTest, EachContextHasAnOverflowAddressThatGoesWithIt) {
  void* addresses[2] = {};
  size_t free_bytes[2] = {};
  size_t total = 0;
  aclrtContext first = nullptr;
  aclrtContext second = nullptr;
  ASSERT_EQ(aclrtGetCurrentContext(&first), ACL_SUCCESS);
  ASSERT_EQ(aclrtGetMemInfo(ACL_HBM_MEM, &free_bytes[0], &total), ACL_SUCCESS);
  ASSERT_EQ(rtCtxGetOverflowAddr(&addresses[0]), RT_ERROR_NONE);
  ASSERT_EQ(aclrtCreateContext(&second, 0), ACL_SUCCESS);
  ASSERT_EQ(rtCtxGetOverflowAddr(&addresses[1]), RT_ERROR_NONE);
  ASSERT_EQ(aclrtGetMemInfo(ACL_HBM_MEM, &free_bytes[1], &total), ACL_SUCCESS);
  EXPECT_NE(addresses[0], addresses[1]);
  EXPECT_EQ(free_bytes[0], free_bytes[1]);
  words_[0] = Word(addresses[1]);
  ASSERT_EQ(LaunchWords(add_), ACL_SUCCESS);
  EXPECT_EQ(aclrtDestroyContext(second), ACL_SUCCESS);
  EXPECT_EQ(aclrtSetCurrentContext(first), ACL_SUCCESS);
}

TEST_F(TaskTest, BothCallsGiveTheDevicesSyncAddress) {
  void* pointer = nullptr;
  uint64_t address = 0;
  uint32_t size = 0;
  ASSERT_EQ(aclrtGetHardwareSyncAddr(&pointer), ACL_SUCCESS);
  ASSERT_EQ(rtGetC2cCtrlAddr(&address, &size), RT_ERROR_NONE);
  EXPECT_EQ(address, Word(pointer));
  EXPECT_THAT(ReadDevice<char>(pointer, size), Each(0));
}

TEST_F(TaskTest, DumpInfoIsChecked) {
  EXPECT_EQ(rtDatadumpInfoLoad(NewDeviceBuffer(8), 8), RT_ERROR_NONE);
  EXPECT_EQ(rtDatadumpInfoLoad(nullptr, 8), kInvalid);
  EXPECT_EQ(rtDatadumpInfoLoadWithFlag(NewDeviceBuffer(8), 8, RT_KERNEL_DUMPFLAG), kInvalid);
}

}  // namespace
}  // namespace ascend_fake::test
