// The queries of gert::RuntimeStubImpl and gert::AclRuntimeStubImpl.
#include <cstdint>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "stub/gert_runtime_stub.h"
#include "stub/runtime_stub_for_kernel_v2.h"
#include "tests/stubs/old_style.h"

namespace old_style {
namespace {

using gert::TaskTypeOnStream;
using Streams = std::vector<rtStream_t>;
using Tasks = std::vector<TaskTypeOnStream>;

TEST(GertRuntimeStubTest, RecordsALaunch) {
  gert::GertRuntimeStub stub;
  ASSERT_EQ(LaunchByName("add"), RT_ERROR_NONE);  // The code under test.

  const ge::GeFakeLaunchArgs* launch = stub.GetRtsRuntimeStub().PopLaunchArgsByStubName("add");
  ASSERT_NE(launch, nullptr);
  EXPECT_EQ(launch->GetArgsTilingData<AddTiling>()->length, 1024U);
}

class RecordersTest : public testing::Test {
 protected:
  ~RecordersTest() override { ascend_fake::StartMachine(ascend_fake::DefaultOptions()); }

  aclrtFuncHandle LoadFunction(const char* name) {
    aclrtBinHandle binary = nullptr;
    aclrtFuncHandle function = nullptr;
    EXPECT_OK(aclrtBinaryLoadFromData(code_, sizeof(code_), nullptr, &binary));
    EXPECT_OK(aclrtBinaryGetFunction(binary, name, &function));
    return function;
  }

  static void LaunchByAcl(aclrtFuncHandle function, aclrtStream stream = nullptr) {
    AddArgs args;
    EXPECT_OK(aclrtLaunchKernelWithHostArgs(function, 2, stream, nullptr, &args, sizeof(args), nullptr, 0));
  }

  static void LaunchOnCpu(const char* name, void* args, uint32_t bytes) {
    rtArgsEx_t described = {};
    described.args = args;
    described.argsSize = bytes;
    EXPECT_OK(rtCpuKernelLaunchWithFlag("libkernels.so", name, 1, &described, nullptr, nullptr, 0));
  }

  gert::GertRuntimeStub stub_;
  gert::RuntimeStubImpl& rt_ = stub_.GetRtsRuntimeStub();
  gert::AclRuntimeStubImpl& acl_ = stub_.GetAclRuntimeStub();
  void* const binary_ = Invented(0x10);
  const char code_[64] = {};
};

TEST_F(RecordersTest, ALaunchKeepsItsArgumentsAsTheyWereAtTheCall) {
  aclrtStream stream = NewStream();
  AddArgs args;
  rtArgsEx_t described = args.Describe();
  EXPECT_OK(rtSetTaskTag("node"));
  EXPECT_OK(rtKernelLaunchWithHandleV2(binary_, 7, 8, &described, nullptr, stream, nullptr));
  args = {nullptr, nullptr, nullptr, {0}};

  const ge::GeFakeLaunchArgs* launch = rt_.PopLaunchArgsBy(binary_);
  ASSERT_NE(launch, nullptr);
  EXPECT_EQ(launch->GetStream(), stream);
  EXPECT_EQ(launch->GetDevFun(), 7U);
  EXPECT_EQ(launch->GetBlockDim(), 8U);
  EXPECT_EQ(launch->GetType(), UINT32_MAX);
  EXPECT_EQ(launch->GetArgSize(), 0U);
  EXPECT_EQ(launch->GetArgsEx()->argsSize, sizeof(args));
  EXPECT_EQ(launch->GetArgsEx()->hasTiling, 1);
  EXPECT_EQ(launch->GetArgsEx()->tilingAddrOffset, 16U);
  EXPECT_EQ(launch->GetArgsExRaw()->args, &args);
  EXPECT_EQ(launch->GetArgsAddr(), &args);
  EXPECT_EQ(launch->GetLaunchAddresses()[1], Invented(0x2200));
  EXPECT_EQ(launch->GetLaunchAddresses()[2], launch->GetArgsTilingData<AddTiling>());
  EXPECT_EQ(launch->GetArgsTilingData<AddTiling>()->length, 1024U);
  ASSERT_NE(launch->GetTag(), nullptr);
  EXPECT_EQ(*launch->GetTag(), "node");

  EXPECT_OK(LaunchByHandle(binary_));
  EXPECT_EQ(rt_.GetAllLaunchArgs().back().GetTag(), nullptr);
  EXPECT_EQ(rt_.GetAllLaunchArgs().back().GetStream(), nullptr);
}

TEST_F(RecordersTest, HostInputsAndUnusedTilingOffsetsSurvive) {
  AddArgs args;
  rtArgsEx_t described = args.Describe();
  rtHostInputInfo_t input = {0, 24};
  described.hasTiling = 0;
  described.hostInputInfoPtr = &input;
  described.hostInputInfoNum = 1;
  EXPECT_OK(rtKernelLaunchWithFlag(binary_, 1, &described, nullptr, nullptr, 0));
  input = {};
  described = {&args, nullptr, sizeof(args), 0, 0, 0, 0, 0, {}};
  EXPECT_OK(rtKernelLaunchWithFlag(binary_, 1, &described, nullptr, nullptr, 0));

  const ge::GeFakeLaunchArgs* launch = rt_.PopLaunchArgsByStubFunc(binary_);
  ASSERT_NE(launch, nullptr);
  EXPECT_EQ(launch->GetArgsEx()->hasTiling, 0);
  EXPECT_EQ(launch->GetArgsEx()->tilingAddrOffset, 16U);
  EXPECT_EQ(launch->GetArgsEx()->tilingDataOffset, 24U);
  ASSERT_EQ(launch->GetArgsEx()->hostInputInfoNum, 1);
  EXPECT_EQ(launch->GetArgsEx()->hostInputInfoPtr[0].dataOffset, 24U);
  EXPECT_EQ(*static_cast<const uint64_t*>(launch->GetLaunchAddresses()[0]), 1024U);
  EXPECT_EQ(launch->GetLaunchAddresses()[2], nullptr);
  EXPECT_EQ(rt_.GetAllLaunchArgs().back().GetArgsEx()->tilingAddrOffset, 0U);
}

TEST_F(RecordersTest, PopsAgreeWithAListOfQueues) {
  std::mt19937 random(7);
  std::map<void*, std::list<std::pair<uint64_t, uint64_t>>> model;  // Tiling key and serial number.
  std::vector<std::pair<const ge::GeFakeLaunchArgs*, uint64_t>> popped;
  for (uint64_t serial = 0; serial < 3000; ++serial) {
    void* binary = Invented(0x10 + random() % 3);
    const uint64_t key = random() % 3;
    const auto action = random() % 4;
    auto& queue = model[binary];
    if (action < 2) {
      EXPECT_OK(LaunchByHandle(binary, key, nullptr, {nullptr, nullptr, nullptr, {serial}}));
      queue.emplace_back(key, serial);
      continue;
    }
    auto expected = queue.begin();
    while (action == 3 && expected != queue.end() && expected->first != key) ++expected;
    const auto* launch = action == 3 ? rt_.PopLaunchArgsBy(binary, key) : rt_.PopLaunchArgsBy(binary);
    ASSERT_EQ(launch == nullptr, expected == queue.end()) << serial;
    if (launch == nullptr) continue;
    popped.emplace_back(launch, expected->second);
    queue.erase(expected);
  }
  size_t waiting = 0;
  for (const auto& [binary, queue] : model) {
    EXPECT_EQ(rt_.GetLaunchWithHandleArgs().at(binary).size(), queue.size());
    waiting += queue.size();
  }
  EXPECT_EQ(rt_.GetAllLaunchArgs().size(), popped.size() + waiting);
  for (const auto& [launch, serial] : popped) ASSERT_EQ(launch->GetArgsTilingData<AddTiling>()->length, serial);
}

TEST_F(RecordersTest, ABinaryIsKnownByItsDataHoweverOftenItWasRegistered) {
  const rtDevBinary_t binary = {RT_DEV_BINARY_MAGIC_ELF, 0, code_, sizeof(code_)};
  const rtDevBinary_t other = {RT_DEV_BINARY_MAGIC_ELF, 0, code_ + 8, 8};
  void* handles[3] = {};
  EXPECT_OK(rtRegisterAllKernel(&binary, &handles[0]));
  EXPECT_OK(rtRegisterAllKernel(&binary, &handles[1]));
  EXPECT_OK(rtDevBinaryRegister(&binary, &handles[2]));
  EXPECT_OK(rtFunctionRegister(handles[2], "stub", "registered", "kernel", 0));
  stub_.Clear();
  EXPECT_OK(LaunchByHandle(handles[1], 1));
  EXPECT_OK(LaunchByHandle(handles[0], 2));
  EXPECT_OK(LaunchByHandle(handles[0], 3));
  EXPECT_OK(LaunchByName("registered"));
  EXPECT_OK(LaunchByName("registered"));

  EXPECT_EQ(rt_.PopLaunchArgsByBinary(&other), nullptr);
  EXPECT_EQ(rt_.PopLaunchArgsByBinary(&binary, 4), nullptr);
  EXPECT_EQ(rt_.PopLaunchArgsByStubName("unknown"), nullptr);
  EXPECT_NE(rt_.PopLaunchArgsByBinary(&binary, 3), nullptr);
  EXPECT_NE(rt_.PopLaunchArgsByStubName("registered"), nullptr);
  std::vector<uint64_t> keys;
  while (const auto* launch = rt_.PopLaunchArgsByBinary(&binary)) keys.push_back(launch->GetDevFun());
  EXPECT_EQ(keys, (std::vector<uint64_t>{1, 2, 0}));
}

TEST_F(RecordersTest, BothRecordersShareOneLaunchList) {
  aclrtFuncHandle function = LoadFunction("mul");
  EXPECT_OK(LaunchByHandle(binary_));
  LaunchByAcl(function);
  ASSERT_EQ(&rt_.GetAllLaunchArgs(), &acl_.GetAllLaunchArgs());
  ASSERT_EQ(rt_.GetAllLaunchArgs().size(), 2U);
  const ge::GeFakeLaunchArgs& launch = acl_.GetAllLaunchArgs().back();
  EXPECT_EQ(launch.GetArgSize(), sizeof(AddArgs));
  EXPECT_EQ(launch.GetKernelName(), "mul");
  EXPECT_EQ(launch.GetLaunchAddresses()[0], Invented(0x1100));
  EXPECT_EQ(rt_.PopLaunchArgsBy(function), nullptr);
  EXPECT_EQ(acl_.PopLaunchArgsBy(function), &launch);
  EXPECT_EQ(acl_.PopCpuLaunchArgsByKernelName("cpu_new_args_launch_with_place_holder"), &launch);

  acl_.Clear();
  EXPECT_TRUE(rt_.GetAllLaunchArgs().empty());
  EXPECT_EQ(rt_.PopLaunchArgsBy(binary_), nullptr);
}

TEST_F(RecordersTest, ARecorderInstalledAloneListsTheOtherFamilysLaunchesAndNothingElseOfIt) {
  gert::AclRuntimeStubImpl alone;
  ge::AclRuntimeStub::Install(&alone);
  EXPECT_OK(LaunchByHandle(binary_));
  LaunchByAcl(LoadFunction("mul"));
  ge::AclRuntimeStub::UnInstall(&alone);
  LaunchByAcl(LoadFunction("mul"));
  EXPECT_EQ(alone.GetAllLaunchArgs().size(), 2U);
  EXPECT_TRUE(alone.GetAllTaskOnStream(nullptr).empty());
  EXPECT_EQ(rt_.GetAllLaunchArgs().size(), 2U);
}

TEST_F(RecordersTest, LaunchesCarryTheMachinesIds) {
  aclrtStream stream = NewStream();
  EXPECT_OK(LaunchByHandle(binary_, 0, stream));
  EXPECT_OK(LaunchByHandle(binary_, 0, stream));
  int32_t stream_id = -1;
  uint32_t task_id = 0;
  EXPECT_OK(aclrtGetThreadLastTaskId(&task_id));
  EXPECT_OK(aclrtStreamGetId(stream, &stream_id));
  const auto& launches = rt_.GetAllLaunchArgs();
  EXPECT_EQ(launches.back().GetStreamId(), static_cast<uint32_t>(stream_id));
  EXPECT_EQ(launches.back().GetTaskId(), task_id);
  EXPECT_EQ(launches.front().GetTaskId() + 1, task_id);
}

TEST_F(RecordersTest, CpuLaunchesPopNewestFirstWithTheDumpAsItWasAtTheCall) {
  auto* description = static_cast<char*>(Allocate());
  uint64_t size = 5;
  const void* addresses[] = {description, &size};
  char args[20 + sizeof(addresses)] = {};
  std::memcpy(args + 20, addresses, sizeof(addresses));
  for (const char* text : {"first", "later"}) {
    std::memcpy(description, text, size);
    LaunchOnCpu("DumpDataInfo", args, sizeof(args));
  }
  EXPECT_OK(aclrtFree(description));
  std::memset(args, 0x11, sizeof(args));
  LaunchOnCpu("DumpDataInfo", args, sizeof(args));

  std::vector<std::string> dumps;
  while (const auto* launch = rt_.PopCpuLaunchArgsByKernelName("DumpDataInfo")) {
    EXPECT_EQ(launch->GetKernelName(), "DumpDataInfo");
    EXPECT_EQ(launch->GetArgSize(), sizeof(args));
    dumps.push_back(launch->GetSerializeDumpInfo());
  }
  EXPECT_EQ(dumps, (std::vector<std::string>{"", "later", "first"}));
  EXPECT_TRUE(rt_.GetLaunchWithHandleArgs().empty());
}

TEST_F(RecordersTest, ControlTasksAreListedWithTheirType) {
  rtFftsPlusSqe_t sqe = {};
  rtFftsPlusTaskInfo_t info = {};
  info.fftsPlusSqe = &sqe;
  info.fftsPlusDumpInfo.loadDumpInfo = "blob";
  info.fftsPlusDumpInfo.loadDumpInfolen = 4;
  uintptr_t ffts[] = {reinterpret_cast<uintptr_t>(&info), 0, 0};
  EXPECT_OK(rtGeneralCtrl(ffts, 3, RT_GNL_CTRL_TYPE_FFTS_PLUS_FLAG));
  const ge::GeFakeLaunchArgs* task = rt_.PopCpuLaunchArgsByKernelName("test_haha");
  ASSERT_NE(task, nullptr);
  EXPECT_EQ(task->GetType(), RT_GNL_CTRL_TYPE_FFTS_PLUS_FLAG);
  EXPECT_EQ(task->GetSerializeDumpInfo(), "blob");

  void* source = Allocate();
  uintptr_t copy[] = {reinterpret_cast<uintptr_t>(Allocate()),
                      64,
                      reinterpret_cast<uintptr_t>(source),
                      8,
                      RT_MEMCPY_DEVICE_TO_DEVICE,
                      0,
                      0};
  EXPECT_OK(rtGeneralCtrl(copy, 7, RT_GNL_CTRL_TYPE_MEMCPY_ASYNC_CFG));
  ASSERT_EQ(rt_.GetAllLaunchArgs().size(), 2U);
  EXPECT_EQ(rt_.GetAllLaunchArgs().back().GetType(), RT_GNL_CTRL_TYPE_MEMCPY_ASYNC_CFG);
  EXPECT_EQ(rt_.GetAllLaunchArgs().back().GetArgsAddr(), source);
}

TEST_F(RecordersTest, AnSqeUpdateMovesTheArgumentsOfItsStarsTask) {
  aclrtStream stream = NewStream();
  char sqe[64] = {};
  uintptr_t words[] = {reinterpret_cast<uintptr_t>(sqe), sizeof(sqe), reinterpret_cast<uintptr_t>(stream), 0};
  EXPECT_OK(rtGeneralCtrl(words, 4, RT_GNL_CTRL_TYPE_STARS_TSK_FLAG));
  EXPECT_OK(rtGeneralCtrl(words, 4, RT_GNL_CTRL_TYPE_STARS_TSK_FLAG));
  ASSERT_EQ(rt_.GetAllLaunchArgs().size(), 2U);
  const ge::GeFakeLaunchArgs& first = rt_.GetAllLaunchArgs().front();
  void* fields = Allocate();
  EXPECT_OK(rtLaunchSqeUpdateTask(first.GetStreamId(), first.GetTaskId(), fields, 40, stream));

  EXPECT_EQ(rt_.GetAllLaunchArgs().front().GetArgsAddr(), fields);
  EXPECT_EQ(rt_.GetAllLaunchArgs().back().GetArgsAddr(), sqe);
  ASSERT_EQ(rt_.GetLaunchSqeUpdateTaskArgs().size(), 1U);
  const ge::GeLaunchSqeUpdateTaskArgs& update = rt_.GetLaunchSqeUpdateTaskArgs().front();
  EXPECT_EQ(update.stream_id, first.GetStreamId());
  EXPECT_EQ(update.task_id, first.GetTaskId());
  EXPECT_EQ(update.src, fields);
  EXPECT_EQ(update.cnt, 40U);
  EXPECT_EQ(update.stm, stream);
  EXPECT_EQ(rt_.GetAllTaskOnStream(stream), Tasks{TaskTypeOnStream::rtLaunchSqeUpdateTask});
}

TEST_F(RecordersTest, EachRecorderListsItsOwnFamilysCopies) {
  aclrtStream stream = NewStream();
  void* device = Allocate();
  char host[16] = {};
  EXPECT_OK(aclrtMemcpyAsync(device, 64, host, 8, ACL_MEMCPY_HOST_TO_DEVICE, stream));
  EXPECT_OK(rtMemcpyAsync(host, 16, device, 4, RT_MEMCPY_DEVICE_TO_HOST, nullptr));
  EXPECT_OK(rtMemcpy(device, 64, host, 2, RT_MEMCPY_HOST_TO_DEVICE));
  EXPECT_OK(rtMemcpy(device, 64, host + 8, 2, RT_MEMCPY_HOST_TO_DEVICE));

  ASSERT_EQ(acl_.GetRtMemcpyRecords().size(), 1U);
  const ge::GeFakeRtMemcpyArgs& copy = acl_.GetRtMemcpyRecords()[0];
  EXPECT_EQ(copy.copy_type, ge::MemoryCopyType::kRtMemcpyAsync);
  EXPECT_EQ(copy.dst_address, device);
  EXPECT_EQ(copy.dst_max, 64U);
  EXPECT_EQ(copy.src_address, host);
  EXPECT_EQ(copy.copy_len, 8U);
  EXPECT_EQ(copy.stream, stream);
  EXPECT_TRUE(acl_.GetRtMemcpySyncRecords().empty());
  ASSERT_EQ(rt_.GetRtMemcpyRecords().size(), 1U);
  EXPECT_EQ(rt_.GetRtMemcpyRecords()[0].stream, nullptr);
  ASSERT_EQ(rt_.GetRtMemcpySyncRecords().size(), 2U);
  EXPECT_EQ(rt_.GetRtMemcpySyncRecords()[0].copy_type, ge::MemoryCopyType::kRtMemcpy);
  EXPECT_EQ(rt_.FindSrcAddrCpyToDst(reinterpret_cast<uintptr_t>(device)), reinterpret_cast<uintptr_t>(host + 8));
  EXPECT_EQ(rt_.FindSrcAddrCpyToDst(reinterpret_cast<uintptr_t>(host)), 0U);
}

TEST_F(RecordersTest, OnlyTheAclRecorderDropsFreedBuffers) {
  void* by_rt = nullptr;
  EXPECT_OK(rtMalloc(&by_rt, 100, RT_MEMORY_HBM, 45));
  void* by_acl = Allocate(200);
  EXPECT_EQ(acl_.GetAllocatedRtsMemory().at(by_acl).size, 200U);
  EXPECT_OK(aclrtFree(by_acl));
  EXPECT_OK(aclrtFree(by_rt));
  EXPECT_TRUE(acl_.GetAllocatedRtsMemory().empty());
  ASSERT_EQ(rt_.GetAllocatedRtsMemory().size(), 1U);
  const gert::RuntimeStubImpl::MemoryInfo& info = rt_.GetAllocatedRtsMemory().at(by_rt);
  EXPECT_EQ(info.addr, by_rt);
  EXPECT_EQ(info.size, 100U);
  EXPECT_EQ(info.rts_mem_type, RT_MEMORY_HBM);
  EXPECT_EQ(info.model_id, 45);
}

TEST_F(RecordersTest, StreamsAreListedInOrderAndADestroyedOneIsNull) {
  EXPECT_OK(LaunchByHandle(binary_, 0, Invented(5)));
  aclrtStream first = NewStream();
  aclrtStream second = NewStream();
  rtStream_t by_rt = nullptr;
  EXPECT_OK(rtStreamCreateWithFlags(&by_rt, 0, 0));
  EXPECT_EQ(rt_.GetAllRtStreams(), Streams{by_rt});
  EXPECT_OK(aclrtDestroyStream(first));
  EXPECT_OK(aclrtDestroyStream(by_rt));
  EXPECT_EQ(acl_.GetAllRtStreams(), (Streams{nullptr, second}));
  EXPECT_EQ(rt_.GetAllRtStreams(), Streams{nullptr});
}

TEST_F(RecordersTest, TasksAreListedByStream) {
  aclrtStream first = NewStream();
  aclrtStream second = NewStream();
  aclrtEvent event = nullptr;
  EXPECT_OK(aclrtCreateEvent(&event));
  EXPECT_OK(LaunchByName("add", first));
  EXPECT_OK(LaunchByHandle(binary_, 0, first));
  LaunchByAcl(LoadFunction("mul"), first);
  EXPECT_OK(aclrtRecordEvent(event, first));
  EXPECT_OK(aclrtStreamWaitEvent(second, event));
  acl_.LaunchTaskToStream(TaskTypeOnStream::rtCpuKernelLaunch, second);
  EXPECT_OK(aclrtMemcpyAsync(Allocate(), 64, Allocate(), 64, ACL_MEMCPY_DEVICE_TO_DEVICE, second));
  EXPECT_OK(aclrtRecordEvent(event, second));
  EXPECT_OK(aclmdlRIExecuteAsync(Invented(0x30), first));

  EXPECT_EQ(rt_.GetAllTaskOnStream(first),
            (Tasks{TaskTypeOnStream::rtKernelLaunchWithFlagV2, TaskTypeOnStream::rtKernelLaunchWithHandleV2}));
  EXPECT_EQ(acl_.GetAllTaskOnStream(first), (Tasks{TaskTypeOnStream::rtEventRecord, TaskTypeOnStream::rtModelExecute}));
  EXPECT_EQ(acl_.GetAllTaskOnStream(second),
            (Tasks{TaskTypeOnStream::rtStreamWaitEvent, TaskTypeOnStream::rtCpuKernelLaunch,
                   TaskTypeOnStream::rtMemcpyAsync, TaskTypeOnStream::rtEventRecord}));
  EXPECT_EQ(acl_.GetRtEventRecordRecords(), (std::map<rtEvent_t, Streams>{{event, {first, second}}}));
}

TEST_F(RecordersTest, AModelsLaunchIsListedOnceHoweverOftenItRuns) {
  aclrtStream stream = NewStream();
  aclmdlRI model = nullptr;
  aclrtFuncHandle function = LoadFunction("mul");
  EXPECT_OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
  LaunchByAcl(function, stream);
  EXPECT_OK(aclmdlRICaptureEnd(stream, &model));
  for (int i = 0; i < 2; ++i) EXPECT_OK(aclmdlRIExecuteAsync(model, stream));
  EXPECT_OK(aclrtSynchronizeStream(stream));
  EXPECT_EQ(acl_.GetAllLaunchArgs().size(), 1U);
  EXPECT_EQ(acl_.GetAllTaskOnStream(stream), Tasks(2, TaskTypeOnStream::rtModelExecute));
}

TEST_F(RecordersTest, SwitchesResourcesAndExceptionInfoAreListed) {
  aclrtStream stream = NewStream();
  void* left = Allocate();
  void* right = Allocate();
  EXPECT_OK(aclrtSwitchStream(left, ACL_RT_EQUAL, right, ACL_RT_SWITCH_INT32, NewStream(), nullptr, stream));
  EXPECT_OK(aclrtSetStreamResLimit(stream, ACL_RT_DEV_RES_VECTOR_CORE, 3));
  EXPECT_OK(aclrtUseStreamResInCurrentThread(stream));
  EXPECT_OK(aclrtUnuseStreamResInCurrentThread(stream));
  EXPECT_OK(aclrtUnuseStreamResInCurrentThread(nullptr));
  const rtArgsSizeInfo_t sizes = {left, 0};
  EXPECT_OK(rtSetExceptionExtInfo(&sizes));

  ASSERT_EQ(acl_.GetAllSwitchArgs().size(), 1U);
  EXPECT_EQ(acl_.GetAllSwitchArgs().front().GetLeftAddress(), left);
  EXPECT_EQ(acl_.GetAllSwitchArgs().front().GetRightAddress(), right);
  ASSERT_EQ(acl_.GetStreamResLimitRecords().size(), 1U);
  EXPECT_EQ(acl_.GetStreamResLimitRecords()[0].stream, stream);
  EXPECT_EQ(acl_.GetStreamResLimitRecords()[0].type, ACL_RT_DEV_RES_VECTOR_CORE);
  EXPECT_EQ(acl_.GetStreamResLimitRecords()[0].value, 3U);
  EXPECT_EQ(acl_.GetUseStreamResRecords(), Streams{stream});
  EXPECT_EQ(acl_.GetNotUseStreamResRecords(), (Streams{stream, nullptr}));
  EXPECT_EQ(rt_.GetLiteEceptionArgs(), std::vector<uintptr_t>{reinterpret_cast<uintptr_t>(left)});
}

TEST_F(RecordersTest, ClearForgetsWorkAndKeepsWhatLasts) {
  aclrtStream stream = NewStream();
  void* buffer = Allocate();
  EXPECT_OK(LaunchByName("add", stream));
  EXPECT_OK(aclrtRecordEvent(Invented(0x20), stream));
  EXPECT_OK(aclrtUseStreamResInCurrentThread(stream));
  EXPECT_OK(aclrtMemcpyAsync(buffer, 64, Allocate(), 8, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
  const auto& copies = acl_.GetRtMemcpyRecords();
  stub_.Clear();

  EXPECT_TRUE(copies.empty());
  EXPECT_TRUE(rt_.GetAllLaunchArgs().empty());
  EXPECT_TRUE(acl_.GetRtEventRecordRecords().empty());
  EXPECT_TRUE(acl_.GetUseStreamResRecords().empty());
  EXPECT_EQ(acl_.GetAllRtStreams(), Streams{stream});
  EXPECT_EQ(acl_.GetAllTaskOnStream(stream).size(), 2U);
  EXPECT_EQ(acl_.GetAllocatedRtsMemory().count(buffer), 1U);

  EXPECT_OK(aclrtMemcpyAsync(buffer, 64, Allocate(), 4, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
  EXPECT_EQ(&acl_.GetRtMemcpyRecords(), &copies);
  EXPECT_EQ(copies.size(), 1U);
  EXPECT_EQ(acl_.GetAllTaskOnStream(stream).size(), 3U);
}

TEST_F(RecordersTest, StubTilingIsRecognised) {
  EXPECT_OK(LaunchByHandle(binary_, 0, nullptr, {nullptr, nullptr, nullptr, {100}}));
  EXPECT_TRUE(stub_.CheckLaunchWhenStubTiling());
  EXPECT_OK(LaunchByHandle(binary_));
  EXPECT_FALSE(stub_.CheckLaunchWhenStubTiling());
}

TEST_F(RecordersTest, ASubclassIsRecordedWhenItChains) {
  struct EvenKeysOnly : gert::RuntimeStubImpl {
    rtError_t rtKernelLaunchWithHandleV2(void* binary, uint64_t key, uint32_t blocks, rtArgsEx_t* args,
                                         rtSmDesc_t* shared, rtStream_t stream,
                                         const rtTaskCfgInfo_t* config) override {
      return key % 2 != 0
                 ? -1
                 : RuntimeStubImpl::rtKernelLaunchWithHandleV2(binary, key, blocks, args, shared, stream, config);
    }
  };
  gert::GertRuntimeStub inner(std::unique_ptr<gert::RuntimeStubImpl>(new EvenKeysOnly));
  EXPECT_EQ(LaunchByHandle(binary_, 1), -1);
  EXPECT_OK(LaunchByHandle(binary_, 2));
  void* buffer = Allocate();
  EXPECT_EQ(inner.GetRtsRuntimeStub().GetAllLaunchArgs().size(), 1U);
  EXPECT_THROW(inner.GetAclRuntimeStub(), std::logic_error);
  EXPECT_EQ(acl_.GetAllocatedRtsMemory().count(buffer), 1U);
}

TEST_F(RecordersTest, EveryAclStubKeepsItsOwnSystemParameters) {
  ge::AclRuntimeStub plain;
  EXPECT_OK(aclrtSetSysParamOpt(ACL_OPT_DETERMINISTIC, 0));
  ge::AclRuntimeStub::Install(&plain);
  EXPECT_OK(aclrtCtxSetSysParamOpt(ACL_OPT_DETERMINISTIC, 1));
  ge::AclRuntimeStub::SetErrorResultApiName("aclrtSetSysParamOpt");
  EXPECT_EQ(aclrtSetSysParamOpt(ACL_OPT_DETERMINISTIC, 1), ACL_ERROR_RT_INTERNAL_ERROR);
  ge::AclRuntimeStub::UnInstall(&plain);

  const std::vector<ge::AclRuntimeStub::SysParamSetRecord> records = plain.GetSysParamSetRecords();
  ASSERT_EQ(records.size(), 1U);
  EXPECT_TRUE(records[0].is_context);
  EXPECT_EQ(records[0].opt, ACL_OPT_DETERMINISTIC);
  EXPECT_EQ(records[0].value, 1);
  plain.ClearDeterministicConfigStub();
  EXPECT_TRUE(plain.GetSysParamSetRecords().empty());
  ASSERT_EQ(acl_.GetSysParamSetRecords().size(), 1U);
  EXPECT_FALSE(acl_.GetSysParamSetRecords()[0].is_context);
}

TEST_F(RecordersTest, TheLastDebugJsonPathIsKept) {
  const std::string path = testing::TempDir() + "graph.json";
  EXPECT_OK(aclmdlRIDebugJsonPrint(Invented(0x30), path.c_str(), 0));
  EXPECT_EQ(g_acl_stub_debug_json_last_file_path, path);
}

TEST_F(RecordersTest, TheKernelV2StubKnowsOnlyItsOwnBinaries) {
  gert::RuntimeStubForKernelV2 strict;
  ge::AclRuntimeStub::Install(&strict);
  EXPECT_NE(LoadFunction("add"), LoadFunction("add"));
  aclrtFuncHandle function = nullptr;
  EXPECT_EQ(aclrtBinaryGetFunction(binary_, "add", &function), -1);
  EXPECT_EQ(aclrtRegisterCpuFunc(binary_, "Run", "add", &function), -1);
  ge::AclRuntimeStub::UnInstall(&strict);
}

TEST(LedgersTest, StreamsCountFromOneUntilCleared) {
  gert::GertStreamStub ledger;
  rtStream_t stream = nullptr;
  ledger.CreateStream(&stream);
  ledger.CreateStream(&stream);
  ledger.LaunchTaskToStream(TaskTypeOnStream::rtMemcpyAsync, stream);
  for (const uintptr_t handle : {0, 1, 9}) ledger.DestoryStream(Invented(handle));
  EXPECT_EQ(ledger.GetAllRtStreams(), (Streams{nullptr, Invented(2)}));
  EXPECT_EQ(ledger.GetAllTaskOfStream(stream), Tasks{TaskTypeOnStream::rtMemcpyAsync});
  ledger.Clear();
  EXPECT_TRUE(ledger.GetAllTaskOfStream(stream).empty());
  ledger.CreateStream(&stream);
  EXPECT_EQ(stream, Invented(1));
}

TEST(LedgersTest, EventsKeepTheirLastStreams) {
  gert::GertEventStub ledger;
  ledger.LaunchEventRecordToStream(Invented(1), Invented(2));
  ledger.LaunchEventWaitToStream(Invented(1), Invented(3));
  EXPECT_EQ(ledger.events_to_send_records.at(Invented(1)), Invented(2));
  EXPECT_EQ(ledger.events_to_wait_records.at(Invented(1)), Invented(3));
  ledger.Clear();
  EXPECT_TRUE(ledger.events_to_send_records.empty());
}

}  // namespace
}  // namespace old_style
