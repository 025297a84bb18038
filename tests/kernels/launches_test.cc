// Every kind of launch.
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#include "tests/kernels/kernel_fixture.h"

namespace ascend_fake::test {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr aclError kInvalid = ACL_ERROR_RT_PARAM_INVALID;
constexpr aclError kUnsupported = ACL_ERROR_RT_FEATURE_NOT_SUPPORT;

class LaunchTest : public KernelFixture {
 protected:
  static aclrtLaunchKernelAttr Attribute(int id, uint32_t value) {
    aclrtLaunchKernelAttr attribute = {static_cast<aclrtLaunchKernelAttrId>(id), {}};
    attribute.value.blockDimOffset = value;
    return attribute;
  }

  aclError LaunchWith(std::vector<aclrtLaunchKernelAttr> attributes) {
    aclrtLaunchKernelCfg config = {attributes.data(), attributes.size()};
    return LaunchWords(add_, 1, nullptr, &config);
  }

  aclError LaunchPatched(aclrtFuncHandle function, aclrtPlaceHolderInfo placeholder, size_t size = 32) {
    return aclrtLaunchKernelWithHostArgs(function, 1, nullptr, nullptr, words_.data(), size, &placeholder, 1);
  }

  // The first argument of each kernel that has run.
  std::vector<uint64_t> RunAll() {
    EXPECT_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);
    return seen_;
  }

  void SetUp() override {
    DefineKernel(kAnyKernel, Kernel().Runs([this](KernelCall& call) { seen_.push_back(call.Arg<uint64_t>(0)); }));
  }

  // Pending kernels write to `seen_`, which is gone when the base class waits for them.
  void TearDown() override { RunPendingWork(); }

  aclrtFuncHandle add_ = CoreFunction("add");
  std::vector<uint64_t> seen_;
};

// KM-034
TEST_F(LaunchTest, DeviceArgumentsAreReadWhenTheKernelRuns) {
  void* args = NewDeviceBuffer(8);
  WriteDevice(args, std::vector<uint64_t>{1});
  ASSERT_EQ(aclrtLaunchKernel(add_, 2, args, 8, nullptr), ACL_SUCCESS);
  ASSERT_EQ(aclrtLaunchKernelV2(add_, 2, args, 8, nullptr, nullptr), ACL_SUCCESS);
  ASSERT_EQ(rtsLaunchKernelWithDevArgs(add_, 2, nullptr, nullptr, args, 8, nullptr), RT_ERROR_NONE);
  WriteDevice(args, std::vector<uint64_t>{2});
  EXPECT_THAT(RunAll(), ElementsAre(2, 2, 2));
  EXPECT_THAT(Launches(), Each(AllOf(KernelNamed("add"), BlockDim(2))));
}

// KM-035
TEST_F(LaunchTest, HostArgumentsArePatchedInPlaceAndThenCopied) {
  ASSERT_EQ(LaunchPatched(add_, {8, 24}), ACL_SUCCESS);
  EXPECT_THAT(words_, ElementsAre(10, Patched(24), 12, 13));
  EXPECT_EQ(OnlyLaunch("add").args(), Pack(words_));
  words_[0] = 0;
  EXPECT_THAT(RunAll(), ElementsAre(10));
}

// KM-036
TEST_F(LaunchTest, ChecksPlaceholdersOfCoreKernelsOnly) {
  EXPECT_EQ(LaunchPatched(add_, {32, 0}), kInvalid);
  EXPECT_EQ(LaunchPatched(add_, {0, 32}), kInvalid);
  EXPECT_EQ(aclrtLaunchKernelWithHostArgs(add_, 1, nullptr, nullptr, words_.data(), 32, nullptr, 1), kInvalid);
  EXPECT_EQ(LaunchPatched(add_, {3, 16}), ACL_SUCCESS);
  EXPECT_EQ(LaunchPatched(CpuFunction(), {0, 32}), ACL_SUCCESS);
  EXPECT_THAT(Launches(), ElementsAre(ArgAt<uint64_t>(3, Patched(16)), Arg<uint64_t>(0, Patched(32))));
}

// KM-036 (deliberate difference)
TEST_F(LaunchTest, ASlotThatLeavesTheArgumentsIsAFindingAndIsNotWritten) {
  ExpectFinding(FindingId::kOutOfBounds);
  EXPECT_EQ(LaunchPatched(add_, {12, 0}, 16), ACL_SUCCESS);
  EXPECT_EQ(LaunchPatched(CpuFunction(), {UINT32_MAX, 0}, 16), ACL_SUCCESS);
  EXPECT_THAT(words_, ElementsAre(10, 11, 12, 13));
}

// KM-039, KM-040
TEST_F(LaunchTest, RefusesNullAndZero) {
  void* args = words_.data();
  EXPECT_EQ(LaunchWords(nullptr), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtLaunchKernel(add_, 1, nullptr, 8, nullptr), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtLaunchKernelWithConfig(add_, 1, nullptr, nullptr, nullptr, nullptr), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(rtsLaunchKernelWithHostArgs(add_, 1, nullptr, nullptr, nullptr, 8, nullptr, 0), kInvalid);
  EXPECT_EQ(aclrtLaunchKernelV2(add_, 1, args, 0, nullptr, nullptr), kInvalid);
  EXPECT_EQ(aclrtLaunchKernel(add_, 0, args, 8, nullptr), kInvalid);
  EXPECT_EQ(LaunchWords(add_, 0), kInvalid);
  aclrtArgsHandle list = nullptr;
  ASSERT_EQ(aclrtKernelArgsInit(add_, &list), ACL_SUCCESS);
  EXPECT_EQ(aclrtLaunchKernelWithConfig(add_, 0, nullptr, nullptr, list, nullptr), ACL_ERROR_INVALID_PARAM);
  EXPECT_THAT(Launches(), IsEmpty());
}

// KM-041
TEST_F(LaunchTest, CutsTheBlockCountTo16Bits) {
  ASSERT_EQ(LaunchWords(add_, 65535), ACL_SUCCESS);
  ASSERT_EQ(LaunchWords(add_, 65536 + 5), ACL_SUCCESS);
  EXPECT_THAT(Launches(), ElementsAre(BlockDim(65535), BlockDim(5)));
}

// KM-042
TEST_F(LaunchTest, NeedsAStreamOfTheCurrentContext) {
  aclrtStream stream = nullptr;
  ASSERT_EQ(aclrtCtxGetCurrentDefaultStream(&stream), ACL_SUCCESS);
  ASSERT_EQ(LaunchWords(add_), ACL_SUCCESS);
  EXPECT_THAT(TasksOn(stream), SizeIs(1));
  std::thread([&] {
    EXPECT_EQ(LaunchWords(add_), ACL_ERROR_RT_CONTEXT_NULL);
    ASSERT_EQ(aclrtSetDevice(1), ACL_SUCCESS);
    EXPECT_EQ(LaunchWords(add_, 1, stream), ACL_ERROR_RT_STREAM_CONTEXT);
  }).join();
}

// KM-044
TEST_F(LaunchTest, ChecksAttributes) {
  EXPECT_EQ(LaunchWith({}), kInvalid);
  for (const int id : {0, 10}) EXPECT_EQ(LaunchWith({Attribute(id, 0)}), kInvalid) << id;
  for (const int id : {1, 5, 6, 9}) EXPECT_EQ(LaunchWith({Attribute(id, 2)}), kInvalid) << id;
  EXPECT_EQ(LaunchWith({Attribute(7, 1), Attribute(8, 1)}), kInvalid);
  EXPECT_THAT(TasksOn(nullptr), IsEmpty());
}

// KM-045
TEST_F(LaunchTest, TheLastOfAnAttributeWinsAndPrefetchQueuesNoOps) {
  ASSERT_EQ(LaunchWith({Attribute(1, 9), Attribute(1, 1), Attribute(2, 9), Attribute(3, 9), Attribute(4, 9)}),
            ACL_SUCCESS);
  ASSERT_EQ(rtSetTaskTag("kept"), RT_ERROR_NONE);
  ASSERT_EQ(LaunchWith({Attribute(5, 1)}), ACL_SUCCESS);
  EXPECT_THAT(Launches(), ElementsAre(TaskId(0), AllOf(TaskId(9), Tagged("kept"))));
}

// KM-045
TEST_F(LaunchTest, TheTimeoutIsInSecondsAndZeroIsNever) {
  DefineKernel("add", Kernel().Takes(std::chrono::seconds(3)));
  ASSERT_EQ(aclrtSetOpExecuteTimeOut(1), ACL_SUCCESS);
  for (const uint32_t seconds : {0, 4}) {
    ASSERT_EQ(LaunchWith({Attribute(7, seconds)}), ACL_SUCCESS);
    EXPECT_EQ(aclrtSynchronizeStream(nullptr), ACL_SUCCESS);
  }
  ASSERT_EQ(LaunchWith({Attribute(8, 2000000)}), ACL_SUCCESS);
  EXPECT_EQ(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_AICORE_TIMEOUT);
}

// KM-051
TEST_F(LaunchTest, AModelKeepsThePointerOfAStubLaunchUnlessItsStreamForcesACopy) {
  const void* stub = Stub("stub");
  rtModel_t model = nullptr;
  ASSERT_EQ(rtModelCreate(&model, 0), RT_ERROR_NONE);
  rtStream_t streams[2] = {};
  ASSERT_EQ(rtStreamCreateWithFlags(&streams[0], 0, RT_STREAM_PERSISTENT), RT_ERROR_NONE);
  ASSERT_EQ(rtStreamCreateWithFlags(&streams[1], 0, RT_STREAM_PERSISTENT | RT_STREAM_FORCE_COPY), RT_ERROR_NONE);
  for (rtStream_t stream : streams) ASSERT_EQ(rtModelBindStream(model, stream, 0), RT_ERROR_NONE);
  EXPECT_EQ(rtKernelLaunch(stub, 1, words_.data(), 8, nullptr, nullptr), RT_ERROR_NONE);
  EXPECT_EQ(rtKernelLaunch(stub, 1, NewDeviceBuffer(8), 8, nullptr, streams[0]), RT_ERROR_NONE);
  EXPECT_EQ(rtKernelLaunch(stub, 1, words_.data(), 8, nullptr, streams[1]), RT_ERROR_NONE);
  std::vector<bool> on_device;
  for (const Launch& launch : Launches()) on_device.push_back(launch.entry().As<journal::Launch>().device_args);
  EXPECT_THAT(on_device, ElementsAre(false, true, false));

  // KM-068
  uint32_t ids[2] = {};
  ASSERT_EQ(rtModelGetTaskId(model, &ids[0], &ids[1]), RT_ERROR_NONE);
  EXPECT_THAT(ids, ElementsAre(Launches().back().task_id(), Launches().back().stream_id()));
  for (rtStream_t stream : streams) {
    EXPECT_EQ(rtModelUnbindStream(model, stream), RT_ERROR_NONE);
    EXPECT_EQ(rtStreamDestroy(stream), RT_ERROR_NONE);
  }
  EXPECT_EQ(rtModelDestroy(model), RT_ERROR_NONE);
}

// KM-052, KM-056
TEST_F(LaunchTest, StubLaunchesCheckBlocksStubAndScheduleMode) {
  const void* stub = Stub("stub");
  rtArgsEx_t args = HostArgs();
  EXPECT_EQ(rtKernelLaunch(stub, 0, words_.data(), 8, nullptr, nullptr), kInvalid);
  EXPECT_EQ(rtKernelLaunchWithFlag(stub, 65536, &args, nullptr, nullptr, 0), kInvalid);
  EXPECT_EQ(rtKernelLaunchWithFlag(nullptr, 1, &args, nullptr, nullptr, 0), kInvalid);
  EXPECT_EQ(rtKernelLaunchWithFlag(&args, 1, &args, nullptr, nullptr, 0), ACL_ERROR_RT_INTERNAL_ERROR);
  rtTaskCfgInfo_t config = {};
  config.schemMode = 3;
  EXPECT_EQ(rtKernelLaunchWithFlagV2(stub, 1, &args, nullptr, nullptr, 0, &config), kInvalid);
  config.schemMode = 2;
  EXPECT_EQ(rtKernelLaunchWithFlagV2(stub, 65535, &args, nullptr, nullptr, 0, &config), RT_ERROR_NONE);
  EXPECT_EQ(rtVectorCoreKernelLaunch(stub, 65535, &args, nullptr, nullptr, 0, nullptr), RT_ERROR_NONE);
  EXPECT_THAT(Launches(), AllOf(SizeIs(2), Each(AllOf(KernelNamed("stub"), BlockDim(65535)))));
}

// KM-047, KM-053
TEST_F(LaunchTest, LaunchesByTilingKey) {
  const std::string file = ElfBuilder().Function("add_1").Function("add_2").Build();
  void* binary = Register(file, true);
  rtArgsEx_t args = HostArgs();
  const auto launch = [&](void* handle, uint64_t key, uint32_t blocks = 1) {
    return rtKernelLaunchWithHandleV2(handle, key, blocks, &args, nullptr, nullptr, nullptr);
  };
  EXPECT_EQ(launch(binary, 2, 65537), RT_ERROR_NONE);
  EXPECT_EQ(rtKernelLaunchWithHandle(binary, 1, 1, &args, nullptr, nullptr, nullptr), RT_ERROR_NONE);
  EXPECT_EQ(launch(binary, UINT64_MAX), RT_ERROR_NONE);
  EXPECT_EQ(launch(binary, 1, 0), kInvalid);
  EXPECT_EQ(launch(binary, 3), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(launch(nullptr, 1), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(launch(Register(file), 1), ACL_ERROR_RT_INTERNAL_ERROR);
  void* placeholder = Register(kPlaceholder, true);
  Name(placeholder, "gelu");
  EXPECT_EQ(launch(placeholder, 9), RT_ERROR_NONE);
  EXPECT_THAT(Launches(), ElementsAre(AllOf(KernelNamed("add_2"), TilingKey(2), BlockDim(1)), KernelNamed("add_1"),
                                      KernelNamed(""), AllOf(KernelNamed("gelu"), TilingKey(9))));
}

// KM-054, KM-055
TEST_F(LaunchTest, ExtendedArgumentsMarkTilingAndHostInputs) {
  const void* stub = Stub("stub");
  rtHostInputInfo_t input = {0, 16};
  const rtArgsEx_t good = {words_.data(), &input, 32, 8, 24, 1, 1, 0, {}};
  const auto launch = [&](const auto& edit) {
    rtArgsEx_t args = good;
    edit(args);
    return rtKernelLaunchWithFlag(stub, 1, &args, nullptr, nullptr, 0);
  };
  ASSERT_EQ(launch([](rtArgsEx_t&) {}), RT_ERROR_NONE);
  EXPECT_THAT(words_, ElementsAre(Patched(16), Patched(24), 12, 13));
  EXPECT_THAT(OnlyLaunch("stub"), TilingData<uint64_t>(13));
  EXPECT_EQ(launch([](rtArgsEx_t& args) { args.tilingAddrOffset = 32; }), kInvalid);
  EXPECT_EQ(launch([](rtArgsEx_t& args) { args.tilingDataOffset = 32; }), kInvalid);
  EXPECT_EQ(launch([](rtArgsEx_t& args) { args.hostInputInfoPtr = nullptr; }), kInvalid);
  EXPECT_EQ(launch([](rtArgsEx_t& args) { args.args = nullptr; }), kInvalid);
  EXPECT_EQ(launch([](rtArgsEx_t& args) { args.isNoNeedH2DCopy = 1, args.argsSize = 0; }), kInvalid);
  EXPECT_EQ(rtKernelLaunchWithFlag(stub, 1, nullptr, nullptr, nullptr, 0), kInvalid);

  void* device = NewDeviceBuffer(8);
  WriteDevice(device, std::vector<uint64_t>{99});
  EXPECT_EQ(launch([&](rtArgsEx_t& args) { args.isNoNeedH2DCopy = 1, args.args = device, args.argsSize = 8; }),
            RT_ERROR_NONE);
  EXPECT_THAT(RunAll(), ElementsAre(Patched(16), 99));
}

// KM-057
TEST_F(LaunchTest, CpuKernelsAreLaunchedByAnyName) {
  rtArgsEx_t args = HostArgs();
  char name[] = "one";
  EXPECT_EQ(rtCpuKernelLaunchWithFlag(nullptr, name, 1, &args, nullptr, nullptr, 0), RT_ERROR_NONE);
  name[0] = 'O';
  const rtKernelLaunchNames_t names = {"libcpu.so", name, "op"};
  EXPECT_EQ(rtAicpuKernelLaunchWithFlag(&names, 1, &args, nullptr, nullptr, 0), RT_ERROR_NONE);
  EXPECT_EQ(rtCpuKernelLaunch("libcpu.so", "old", 1, words_.data(), 8, nullptr, nullptr), RT_ERROR_NONE);
  EXPECT_EQ(rtCpuKernelLaunchWithFlag(nullptr, nullptr, 1, &args, nullptr, nullptr, 0), kInvalid);
  for (const uint32_t blocks : {0, 65536}) {
    EXPECT_EQ(rtAicpuKernelLaunchWithFlag(&names, blocks, &args, nullptr, nullptr, 0), kInvalid);
  }
  EXPECT_THAT(Launches(), ElementsAre(KernelNamed("one"), KernelNamed("One"), KernelNamed("old")));
}

// KM-058
TEST_F(LaunchTest, CpuArgumentsHaveTwoListsOfPatches) {
  rtHostInputInfo_t input = {0, 24};
  rtHostInputInfo_t offset = {8, 32};
  rtCpuKernelArgs_t cpu = {};
  cpu.baseArgs = {words_.data(), &input, &offset, 32, 1, 1, 0, 0, false, 0, 0};
  EXPECT_EQ(rtAicpuKernelLaunchExWithArgs(KERNEL_TYPE_CCE, "op", 1, &cpu.baseArgs, nullptr, nullptr, 0), kInvalid);
  EXPECT_EQ(rtAicpuKernelLaunchExWithArgs(KERNEL_TYPE_AICPU, "op", 0, &cpu.baseArgs, nullptr, nullptr, 0), kInvalid);
  EXPECT_EQ(rtsLaunchCpuKernel(add_, 1, nullptr, nullptr, &cpu), kInvalid);
  ASSERT_EQ(rtAicpuKernelLaunchExWithArgs(KERNEL_TYPE_AICPU_KFC, "op", 1, &cpu.baseArgs, nullptr, nullptr, 0),
            RT_ERROR_NONE);
  ASSERT_EQ(rtsLaunchCpuKernel(CpuFunction("sort"), 1, nullptr, nullptr, &cpu), RT_ERROR_NONE);
  EXPECT_EQ(OnlyLaunch("op").args(), Pack(Patched(24), Patched(32), uint64_t{12}, uint64_t{13}));
  EXPECT_EQ(OnlyLaunch("sort").args(), OnlyLaunch("op").args());
}

// KM-059
TEST_F(LaunchTest, FrameworkKernelsTakeADevicePointer) {
  void* args = NewDeviceBuffer(8);
  EXPECT_EQ(rtKernelLaunchEx(nullptr, 8, 0, nullptr), kInvalid);
  EXPECT_EQ(rtKernelLaunchFwk("op", args, 0, 0, nullptr), kInvalid);
  ASSERT_EQ(rtKernelLaunchFwk("op", args, 8, 0, nullptr), RT_ERROR_NONE);
  ASSERT_EQ(rtKernelLaunchEx(args, 8, 0, nullptr), RT_ERROR_NONE);
  WriteDevice(args, std::vector<uint64_t>{4});
  EXPECT_THAT(RunAll(), ElementsAre(4, 4));
  EXPECT_THAT(OnlyLaunch("op"), BlockDim(1));
}

TEST_F(LaunchTest, AConfiguredCallGathersItsArguments) {
  const void* stub = Stub("stub");
  aclrtStream stream = NewStream();
  ASSERT_EQ(rtConfigureCall(6, nullptr, stream), RT_ERROR_NONE);
  ASSERT_EQ(rtSetupArgument(&words_[3], 8, 8), RT_ERROR_NONE);
  ASSERT_EQ(rtSetupArgument(&words_[1], 8, 0), RT_ERROR_NONE);
  EXPECT_EQ(rtSetupArgument(&words_[1], 8, UINT32_MAX - 3), kInvalid);
  ASSERT_EQ(rtLaunch(stub), RT_ERROR_NONE);
  EXPECT_EQ(rtLaunch(stub), kInvalid);
  EXPECT_THAT(OnlyLaunch("stub"), AllOf(BlockDim(6), OnStream(stream), Arg<uint64_t>(0, 11), Arg<uint64_t>(1, 13)));
}

TEST_F(LaunchTest, MultipleTasksAreAllCheckedFirst) {
  rtTaskDesc_t tasks[2] = {};
  tasks[0].type = RT_MULTIPLE_TASK_TYPE_AICPU;
  tasks[0].u.aicpuTaskDesc = {{"libcpu.so", "first", "op"}, 1, 0, 0, HostArgs()};
  tasks[1].type = RT_MULTIPLE_TASK_TYPE_AICPU_BY_HANDLE;
  tasks[1].u.aicpuTaskDescByHandle = {CpuFunction("second"), 0, 0, 0, HostArgs()};
  const rtMultipleTaskInfo_t info = {2, tasks};
  EXPECT_EQ(rtMultipleTaskInfoLaunch(&info, nullptr), kInvalid);
  tasks[1].u.aicpuTaskDescByHandle.blockDim = 1;
  EXPECT_EQ(rtMultipleTaskInfoLaunch(&info, nullptr), RT_ERROR_NONE);
  EXPECT_THAT(Launches(), ElementsAre(KernelNamed("first"), KernelNamed("second")));
}

TEST_F(LaunchTest, SimtAndFusionLaunchesNeedAnAscend950) {
  const auto simt = [&](aclrtFuncHandle function, dim3 block) {
    return aclrtLaunchSIMTKernelWithHostArgs(function, {2, 3, 4}, block, 0, nullptr, nullptr, words_.data(), 32,
                                             nullptr, 0);
  };
  rtLaunchAttribute_t blocks = {RT_LAUNCH_ATTRIBUTE_BLOCKDIM, {7}};
  rtLaunchConfig_t config = {&blocks, 1};
  rtFunsionTaskInfo_t fusion = {};
  fusion.subTaskNum = 2;
  fusion.subTask[0].type = RT_FUSION_AICPU;
  fusion.subTask[1].type = RT_FUSION_AICORE;
  rtFusionArgsEx_t args = {words_.data(), nullptr, 32, 0, 0, 0, {}};
  EXPECT_EQ(simt(add_, {1, 1, 1}), kInvalid);
  EXPECT_EQ(rtFusionLaunch(&fusion, nullptr, &args), kUnsupported);

  UseChip("Ascend950PR_9599");
  aclrtFuncHandle kernel = FunctionWithMeta(Record(12, uint32_t{3}) + Record(7, uint32_t{1024}));
  EXPECT_EQ(simt(FunctionWithMeta(""), {1, 1, 1}), kInvalid);
  EXPECT_EQ(simt(kernel, {1, 0, 1}), kInvalid);
  EXPECT_EQ(simt(kernel, {32, 1, 1}), ACL_SUCCESS);
  size_t available = 0;
  ASSERT_EQ(aclrtFunctionGetAvailDynUbufPerBlock(kernel, 0, &available), ACL_SUCCESS);
  EXPECT_EQ(available, 223U * 1024);
  fusion.subTask[1].task.aicoreInfo = {Register(kPlaceholder, true), 5, &config, nullptr};
  EXPECT_EQ(rtFusionLaunch(&fusion, nullptr, &args), RT_ERROR_NONE);
  EXPECT_THAT(Launches(), ElementsAre(BlockDim(24), AllOf(TilingKey(5), BlockDim(7))));
}

using PermissiveLaunchTest = PermissiveKernelFixture;

TEST_F(PermissiveLaunchTest, AnyStubNameResolvesToTheSameStub) {
  void* stubs[3] = {};
  ASSERT_EQ(rtGetFunctionByName("add", &stubs[0]), RT_ERROR_NONE);
  ASSERT_EQ(rtGetFunctionByName("mul", &stubs[1]), RT_ERROR_NONE);
  ASSERT_EQ(rtGetFunctionByName(std::string("add").c_str(), &stubs[2]), RT_ERROR_NONE);
  EXPECT_EQ(stubs[0], stubs[2]);
  for (void* stub : stubs) EXPECT_EQ(rtKernelLaunch(stub, 1, words_.data(), 8, nullptr, nullptr), RT_ERROR_NONE);
  EXPECT_THAT(Launches(), ElementsAre(KernelNamed("add"), KernelNamed("mul"), KernelNamed("add")));
}

TEST_F(PermissiveLaunchTest, RecordsNullAndInventedHandles) {
  rtArgsEx_t args = HostArgs();
  for (void* handle : {static_cast<void*>(nullptr), reinterpret_cast<void*>(0x12)}) {
    EXPECT_EQ(LaunchWords(handle), ACL_SUCCESS);
    EXPECT_EQ(rtKernelLaunchWithFlag(handle, 1, &args, nullptr, nullptr, 0), RT_ERROR_NONE);
    EXPECT_EQ(rtKernelLaunchWithHandleV2(handle, 3, 1, &args, nullptr, nullptr, nullptr), RT_ERROR_NONE);
    EXPECT_EQ(aclrtLaunchKernelWithConfig(handle, 1, nullptr, nullptr, handle, nullptr), ACL_SUCCESS);
    EXPECT_EQ(rtDevBinaryUnRegister(handle), RT_ERROR_NONE);
  }
  std::vector<uint64_t> handles;
  for (const Launch& launch : Launches()) handles.push_back(Word(launch.entry().As<journal::Launch>().handle));
  EXPECT_THAT(handles, ElementsAre(0, 0, 0, 0, 0x12, 0x12, 0x12, 0x12));
}

TEST_F(PermissiveLaunchTest, ARememberedHandleOrStubEndsWithItsModeOrMachine) {
  rtArgsEx_t args = HostArgs();
  const auto launch = [&](void* binary) {
    return rtKernelLaunchWithHandleV2(binary, 1, 1, &args, nullptr, nullptr, nullptr);
  };
  const void* stub = Stub("stub");
  ASSERT_EQ(launch(&args), RT_ERROR_NONE);
  Reconfigure(MachineOptions::Faithful());
  ExpectFinding(FindingId::kInvalidHandle);
  EXPECT_EQ(launch(&args), ACL_ERROR_RT_INVALID_HANDLE);

  void* binary = Register();
  ASSERT_EQ(launch(binary), RT_ERROR_NONE);
  ASSERT_EQ(rtKernelLaunchWithFlag(stub, 1, &args, nullptr, nullptr, 0), RT_ERROR_NONE);
  UseChip("Ascend910B1");
  EXPECT_EQ(launch(binary), ACL_ERROR_RT_INVALID_HANDLE);
  EXPECT_EQ(rtKernelLaunchWithFlag(stub, 1, &args, nullptr, nullptr, 0), ACL_ERROR_RT_INTERNAL_ERROR);
}

TEST_F(PermissiveLaunchTest, AcceptsWhatOldTestsPass) {
  const rtDevBinary_t nothing = {};
  void* binary = nullptr;
  EXPECT_EQ(rtRegisterAllKernel(&nothing, &binary), RT_ERROR_NONE);
  EXPECT_EQ(aclrtBinaryLoadFromFile("no such file.o", nullptr, &binary), ACL_SUCCESS);
  aclrtFuncHandle function = FunctionIn(Load(ELFMAG "cut short"), "add");
  EXPECT_EQ(aclrtLaunchKernelV2(function, 0, nullptr, 0, nullptr, nullptr), ACL_SUCCESS);
  EXPECT_EQ(aclrtLaunchKernelV2(function, 1, reinterpret_cast<void*>(0x1000), 64, nullptr, nullptr), ACL_SUCCESS);
  rtArgsEx_t args = {words_.data(), nullptr, 8, 400, 800, 3, 1, 0, {}};
  EXPECT_EQ(rtLaunchKernelByFuncHandleV3(function, 1, &args, nullptr, nullptr), RT_ERROR_NONE);
  EXPECT_THAT(words_, ElementsAre(10, 11, 12, 13));
  EXPECT_THAT(Launches(), AllOf(SizeIs(3), Each(KernelNamed("add"))));
}

}  // namespace
}  // namespace ascend_fake::test
