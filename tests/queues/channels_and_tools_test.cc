// TDT channels, the profiler and dumps.
#include <unistd.h>

#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/device_test.h"
#include "tests/support/host.h"

namespace ascend_fake {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int kInvalid = ACL_ERROR_INVALID_PARAM;
constexpr int kMarkerFailure = -1;

class ChannelTest : public DeviceTest {
 protected:
  acltdtDataset* NewDataset() {
    acltdtDataset* dataset = acltdtCreateDataset();
    Keep(dataset, [](void* made) { return acltdtDestroyDataset(static_cast<acltdtDataset*>(made)); });
    return dataset;
  }

  acltdtDataItem* NewItem(void* floats, int64_t count, acltdtTensorType type = ACL_TENSOR_DATA_TENSOR) {
    acltdtDataItem* item = acltdtCreateDataItem(type, count > 0 ? &count : nullptr, count > 0 ? 1 : 0, ACL_FLOAT,
                                                floats, count * sizeof(float));
    Keep(item, [](void* made) { return acltdtDestroyDataItem(static_cast<acltdtDataItem*>(made)); });
    return item;
  }

  acltdtDataset* DatasetOf(void* floats, int64_t count) {
    acltdtDataset* dataset = NewDataset();
    EXPECT_OK(acltdtAddDataItem(dataset, NewItem(floats, count)));
    return dataset;
  }

  acltdtChannelHandle* Own(acltdtChannelHandle* channel) {
    Keep(channel, [](void* made) { return acltdtDestroyChannel(static_cast<acltdtChannelHandle*>(made)); });
    return channel;
  }

  static std::vector<float> FirstTensor(acltdtDataset* dataset) {
    acltdtDataItem* item = acltdtGetDataItem(dataset, 0);
    const auto* data = static_cast<float*>(acltdtGetDataAddrFromItem(item));
    const size_t count = acltdtGetDataSizeFromItem(item) / sizeof(float);
    return {data, data + count};
  }

  float values_[2] = {1, 2};
};

TEST_F(ChannelTest, ASecondChannelOfTheSameNameIsTheDevicesEnd) {
  acltdtChannelHandle* host = Own(acltdtCreateChannelWithCapacity(0, "data", 2));
  acltdtChannelHandle* device = Own(acltdtCreateChannelWithCapacity(0, "data", 2));
  acltdtDataset* sent = DatasetOf(values_, 2);
  EXPECT_OK(acltdtAddDataItem(sent, NewItem(nullptr, 0, ACL_TENSOR_DATA_END_OF_SEQUENCE)));
  EXPECT_OK(acltdtSendTensor(host, sent, 0));
  values_[0] = 3;
  EXPECT_OK(acltdtSendTensor(host, sent, 0));

  acltdtDataset* got = NewDataset();
  EXPECT_EQ(acltdtReceiveTensor(Own(acltdtCreateChannelWithCapacity(1, "data", 2)), got, 0), ACL_ERROR_RT_QUEUE_EMPTY);
  ASSERT_OK(acltdtReceiveTensor(device, got, 0));
  EXPECT_THAT(FirstTensor(got), ElementsAre(1, 2));
  ASSERT_OK(acltdtReceiveTensor(device, got, 0));
  EXPECT_THAT(FirstTensor(got), ElementsAre(3, 2));
  ASSERT_EQ(acltdtGetDatasetSize(got), 2);
  acltdtDataItem* tensor = acltdtGetDataItem(got, 0);
  int64_t dim = 0;
  EXPECT_OK(acltdtGetDimsFromItem(tensor, &dim, 1));
  EXPECT_EQ(dim, 2);
  EXPECT_EQ(acltdtGetDataTypeFromItem(tensor), ACL_FLOAT);
  EXPECT_EQ(acltdtGetTensorTypeFromItem(acltdtGetDataItem(got, 1)), ACL_TENSOR_DATA_END_OF_SEQUENCE);
  EXPECT_EQ(acltdtDestroyDataItem(tensor), kInvalid);
  EXPECT_EQ(acltdtAddDataItem(got, tensor), ACL_ERROR_FEATURE_UNSUPPORTED);
}

TEST_F(ChannelTest, HoldsItsCapacity) {
  acltdtChannelHandle* channel = Own(acltdtCreateChannelWithCapacity(0, "data", 2));
  acltdtDataset* sent = DatasetOf(values_, 2);
  EXPECT_OK(acltdtSendTensor(channel, sent, 0));
  EXPECT_OK(acltdtSendTensor(channel, sent, 0));
  EXPECT_EQ(acltdtSendTensor(channel, sent, 1000), ACL_ERROR_RT_QUEUE_FULL);
  EXPECT_EQ(acltdtSendTensor(channel, sent, -1), ACL_ERROR_RT_WAIT_TIMEOUT);
  ExpectFinding(AllOf(FindingOf(FindingId::kDeadlock), WithMessage(HasSubstr("room in channel \"data\""))));
  size_t size = 0;
  EXPECT_OK(acltdtQueryChannelSize(channel, &size));
  EXPECT_EQ(size, 2);
  EXPECT_EQ(acltdtReceiveTensor(channel, sent, 0), kInvalid);
  EXPECT_OK(acltdtCleanChannel(channel));
  EXPECT_EQ(acltdtReceiveTensor(channel, NewDataset(), 1000), ACL_ERROR_RT_QUEUE_EMPTY);
}

TEST_F(ChannelTest, WithoutACapacityItsNameGivesItsDirection) {
  acltdtChannelHandle* sender = Own(acltdtCreateChannel(0, "log"));
  acltdtChannelHandle* receiver = Own(acltdtCreateChannel(0, "TF_RECEIVE_log"));
  acltdtDataset* sent = DatasetOf(values_, 2);
  acltdtDataset* got = NewDataset();
  acltdtDataset* empty = NewDataset();
  EXPECT_EQ(acltdtSendTensor(sender, sent, 0), kInvalid);
  EXPECT_EQ(acltdtReceiveTensor(sender, got, -1), kInvalid);
  EXPECT_EQ(acltdtCleanChannel(sender), ACL_ERROR_FEATURE_UNSUPPORTED);
  std::thread reader([&] {
    EXPECT_OK(acltdtReceiveTensor(receiver, got, -1));
    EXPECT_EQ(acltdtReceiveTensor(receiver, empty, -1), ACL_ERROR_FAILURE);
  });
  EXPECT_OK(acltdtSendTensor(sender, sent, -1));
  EXPECT_OK(acltdtStopChannel(receiver));
  reader.join();
  EXPECT_THAT(FirstTensor(got), ElementsAre(1, 2));
}

TEST_F(ChannelTest, SendsDeviceMemoryButNotMixedWithTheHosts) {
  acltdtChannelHandle* channel = Own(acltdtCreateChannelWithCapacity(0, "data", 2));
  void* device = NewDeviceBuffer(8);
  WriteDevice(device, std::vector<float>{5, 6});
  acltdtDataset* sent = DatasetOf(device, 2);
  acltdtDataset* got = NewDataset();
  EXPECT_EQ(acltdtAddDataItem(sent, NewItem(values_, 2)), kInvalid);
  EXPECT_OK(acltdtSendTensor(channel, sent, 0));
  ASSERT_OK(acltdtReceiveTensor(channel, got, 0));
  EXPECT_THAT(FirstTensor(got), ElementsAre(5, 6));
}

TEST_F(ChannelTest, RefusesBadArgumentsAndFindsADestroyedItem) {
  const int64_t dim = 2;
  EXPECT_EQ(acltdtCreateChannelWithCapacity(0, "data", 1), nullptr);
  EXPECT_EQ(acltdtCreateChannelWithCapacity(0, "data", SIZE_MAX), nullptr);
  EXPECT_EQ(acltdtCreateChannel(8, "data"), nullptr);
  EXPECT_EQ(acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, &dim, SIZE_MAX, ACL_FLOAT, values_, 8), nullptr);
  EXPECT_EQ(acltdtCreateDataItem(ACL_TENSOR_DATA_ABNORMAL, &dim, 1, ACL_FLOAT, values_, 8), nullptr);
  EXPECT_EQ(acltdtGetTensorTypeFromItem(nullptr), ACL_TENSOR_DATA_UNDEFINED);

  acltdtDataset* dataset = NewDataset();
  acltdtDataItem* item = acltdtCreateDataItem(ACL_TENSOR_DATA_TENSOR, &dim, 1, ACL_FLOAT, values_, 8);
  EXPECT_OK(acltdtAddDataItem(dataset, item));
  EXPECT_EQ(acltdtGetDataItem(dataset, 1), nullptr);
  EXPECT_OK(acltdtDestroyDataItem(item));
  EXPECT_EQ(acltdtSendTensor(Own(acltdtCreateChannel(0, "data")), dataset, -1), ACL_ERROR_RT_INVALID_HANDLE);
  ExpectFinding(FindingId::kInvalidHandle);
}

std::string UnusedPath() { return ::testing::TempDir() + "ascend_fake_unused_" + std::to_string(getpid()); }

class ProfilerTest : public DeviceTest {
 protected:
  aclprofConfig* NewConfig(uint64_t switches) {
    uint32_t device = 0;
    aclprofConfig* config = aclprofCreateConfig(&device, 1, ACL_AICORE_NONE, nullptr, switches);
    Keep(config, [](void* made) { return aclprofDestroyConfig(static_cast<aclprofConfig*>(made)); });
    return config;
  }
};

TEST_F(ProfilerTest, ChecksItsLifeCycleAndWritesNothing) {
  const std::string path = UnusedPath();
  EXPECT_EQ(aclprofInit(path.c_str(), path.size() - 1), kInvalid);
  EXPECT_OK(aclprofInit(path.c_str(), path.size()));
  EXPECT_EQ(aclprofInit(path.c_str(), path.size()), ACL_ERROR_REPEAT_INITIALIZE);
  EXPECT_EQ(aclprofSetConfig(ACL_PROF_ARGS_MAX, "15", 2), kInvalid);
  EXPECT_OK(aclprofSetConfig(ACL_PROF_SYS_IO_FREQ, "15", 2));
  EXPECT_EQ(aclprofStart(NewConfig(uint64_t{1} << 50)), ACL_ERROR_PROF_MODULES_UNSUPPORTED);
  EXPECT_OK(aclprofStart(NewConfig(ACL_PROF_ACL_API)));
  EXPECT_EQ(aclprofStop(NewConfig(ACL_PROF_AICPU)), ACL_ERROR_INVALID_PROFILING_CONFIG);
  EXPECT_OK(aclprofStop(NewConfig(ACL_PROF_ACL_API)));
  EXPECT_OK(aclprofStart(NewConfig(ACL_PROF_AICPU)));
  EXPECT_OK(aclprofFinalize());
  EXPECT_OK(aclprofInit(path.c_str(), path.size()));
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(ProfilerTest, AConfigurationNamesEachDeviceOnce) {
  uint32_t devices[] = {1, 1, 8};
  EXPECT_EQ(aclprofCreateConfig(devices, 2, ACL_AICORE_NONE, nullptr, ACL_PROF_ACL_API), nullptr);
  EXPECT_THAT(RecentError(), HasSubstr("listed twice"));
  EXPECT_EQ(aclprofCreateConfig(devices + 1, 2, ACL_AICORE_NONE, nullptr, ACL_PROF_ACL_API), nullptr);
  EXPECT_EQ(aclprofCreateConfig(nullptr, 0, ACL_AICORE_NONE, nullptr, ACL_PROF_ACL_API), nullptr);
  EXPECT_OK(aclprofDestroyConfig(aclprofCreateConfig(nullptr, 0, ACL_AICORE_NONE, nullptr, ACL_PROF_MSPROFTX)));
}

TEST_F(ProfilerTest, MarkersNeedTheirSwitchAndComeInPairs) {
  EXPECT_EQ(aclprofCreateStamp(), nullptr);
  ASSERT_OK(aclprofStart(NewConfig(ACL_PROF_MSPROFTX)));
  void* stamp = aclprofCreateStamp();
  uint32_t range = 0;
  EXPECT_OK(aclprofSetStampTraceMessage(stamp, "load", 4));
  EXPECT_EQ(aclprofSetStampTraceMessage(stamp, "load", 128), kMarkerFailure);
  EXPECT_OK(aclprofPush(stamp));
  EXPECT_OK(aclprofPop());
  EXPECT_EQ(aclprofPop(), kMarkerFailure);
  EXPECT_OK(aclprofRangeStart(stamp, &range));
  EXPECT_OK(aclprofRangeStop(range));
  EXPECT_EQ(aclprofRangeStop(range), kMarkerFailure);
  aclprofDestroyStamp(stamp);
  EXPECT_NE(aclprofStr2Id("add"), aclprofStr2Id("mul"));
  EXPECT_EQ(aclprofStr2Id("add"), aclprofStr2Id(std::string("add").c_str()));
}

TEST_F(ProfilerTest, TracePointsAreTasks) {
  aclrtStream stream = NewStream();
  char point[18] = {};
  EXPECT_EQ(aclrtProfTrace(point, 19, stream), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_OK(aclrtProfTrace(point, 18, stream));
  EXPECT_OK(rtProfilerTrace(1, false, 0, stream));
  aclprofStepInfo* step = aclprofCreateStepInfo();
  EXPECT_OK(aclprofGetStepTimestamp(step, ACL_STEP_START, stream));
  EXPECT_EQ(aclprofGetStepTimestamp(step, ACL_STEP_START, stream), kInvalid);
  aclprofDestroyStepInfo(step);
  EXPECT_THAT(TasksOn(stream), ElementsAre(QueuedBy("aclrtProfTrace"), QueuedBy("rtProfilerTrace"),
                                           QueuedBy("aclprofGetStepTimestamp")));
}

TEST_F(ProfilerTest, TheLastUnsubscribeClosesThePipe) {
  int ends[2] = {};
  ASSERT_EQ(pipe(ends), 0);
  aclprofSubscribeConfig* config = aclprofCreateSubscribeConfig(1, ACL_AICORE_NONE, &ends[1]);
  EXPECT_EQ(aclprofModelSubscribe(1, config), ACL_ERROR_INVALID_MODEL_ID);
  for (const uint32_t model : {1, 2}) {
    EXPECT_OK(rtSetDeviceIdByGeModelIdx(model, 0));
    EXPECT_OK(aclprofModelSubscribe(model, config));
  }
  EXPECT_EQ(aclprofModelSubscribe(1, config), ACL_ERROR_PROF_REPEAT_SUBSCRIBE);
  EXPECT_EQ(aclprofInit(".", 1), ACL_ERROR_PROF_API_CONFLICT);
  EXPECT_OK(aclprofModelUnSubscribe(1));
  EXPECT_NE(ends[1], -1);
  EXPECT_OK(aclprofModelUnSubscribe(2));
  ASSERT_EQ(ends[1], -1);
  char record[72] = {};
  uint32_t count = 0;
  EXPECT_EQ(read(ends[0], record, sizeof(record)), 0);
  EXPECT_EQ(aclprofGetOpNum(record, sizeof(record), &count), kInvalid);
  close(ends[0]);
  EXPECT_OK(aclprofDestroySubscribeConfig(config));
}

TEST_F(ProfilerTest, ACallbackHearsTheLatestCommandAndLaterOnes) {
  static std::vector<uint64_t> heard;
  heard.clear();
  rtProfCommandHandle_t command = {};
  const auto send = [&](uint64_t switches) {
    command.profSwitch = switches;
    EXPECT_OK(rtProfSetProSwitch(&command, sizeof(command)));
  };
  send(1);
  send(2);
  EXPECT_OK(rtProfRegisterCtrlCallback(5, [](uint32_t, void* data, uint32_t) {
    heard.push_back(static_cast<rtProfCommandHandle_t*>(data)->profSwitch);
    return RT_ERROR_NONE;
  }));
  send(3);
  EXPECT_OK(rtProfRegisterCtrlCallback(5, nullptr));
  send(4);
  EXPECT_THAT(heard, ElementsAre(2, 3));
  EXPECT_EQ(rtProfSetProSwitch(&command, 8), ACL_ERROR_RT_PARAM_INVALID);
  EXPECT_EQ(rtProfilerInit("", "", ""), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

class DumpTest : public DeviceTest {
 protected:
  static int SetDump(const std::string& section) {
    return aclmdlSetDump(ScopedFile("{\"dump\":" + section + "}").path());
  }
};

// EX-009
TEST_F(DumpTest, ModelDumpsNeedAclInitAndTheirOwnInit) {
  EXPECT_EQ(aclmdlInitDump(), ACL_ERROR_UNINITIALIZE);
  EXPECT_EQ(SetDump("{}"), ACL_ERROR_UNINITIALIZE);
  EXPECT_EQ(aclmdlFinalizeDump(), ACL_ERROR_UNINITIALIZE);
  ASSERT_OK(aclInit(nullptr));
  EXPECT_EQ(SetDump("{}"), ACL_ERROR_DUMP_NOT_RUN);
  EXPECT_OK(aclmdlInitDump());
  EXPECT_EQ(aclmdlInitDump(), ACL_ERROR_REPEAT_INITIALIZE);
  const ScopedFile saved_on_windows(
      "\xEF\xBB\xBF{\"dump\":\r\n{\"dump_path\": \"./\", \"dump_op_switch\": \"on\"}}\r\n");
  EXPECT_OK(aclmdlSetDump(saved_on_windows.path()));
  EXPECT_STREQ(acldumpGetPath(DATA_DUMP), "./");
  EXPECT_OK(aclmdlFinalizeDump());
  EXPECT_EQ(acldumpGetPath(DATA_DUMP), nullptr);
  EXPECT_EQ(aclmdlFinalizeDump(), ACL_ERROR_DUMP_NOT_RUN);
}

TEST_F(DumpTest, ABadConfigurationIsRefusedWithItsCause) {
  EXPECT_EQ(aclInit(ScopedFile(R"({"dump": 1})").path()), ACL_ERROR_INVALID_DUMP_CONFIG);
  ASSERT_OK(aclInit(nullptr));
  ASSERT_OK(aclmdlInitDump());
  for (const auto& [section, cause] : std::vector<std::pair<std::string, std::string>>{
           {"[]", "must be an object"},
           {R"({"dump_mode": "all"})", "dump_path is missing"},
           {R"({"dump_path": 1})", "dump_path must be a string"},
           {R"({"dump_path": ")" + UnusedPath() + "\"}", "not an existing folder"},
           {R"({"dump_path": ".", "dump_mode": "both"})", "one of: input, output, all"},
           {R"({"dump_path": ".", "dump_list": {}})", "must be an array"},
           {R"({"dump_path": ".", "dump_debug": "on", "dump_op_switch": "on"})", "both be on"}}) {
    EXPECT_EQ(SetDump(section), ACL_ERROR_INVALID_DUMP_CONFIG) << section;
    EXPECT_THAT(RecentError(), HasSubstr(cause));
  }
  EXPECT_EQ(SetDump("{"), ACL_ERROR_PARSE_FILE);
  EXPECT_EQ(aclmdlSetDump(UnusedPath().c_str()), ACL_ERROR_INVALID_FILE);
}

TEST_F(DumpTest, ExceptionDumpsComeFromAclInitAndWriteNothing) {
  const std::string root = UnusedPath();
  char path[4096] = {};
  EXPECT_EQ(acldumpGetExceptionInfoPath(path, sizeof(path)), ACL_ERROR_FAILURE);
  ASSERT_OK(aclInit(ScopedFile(R"({"dump": {"dump_scene": "lite_exception", "dump_path": ")" + root + "\"}}").path()));
  EXPECT_EQ(acldumpGetExceptionInfoPath(path, 8), kInvalid);
  EXPECT_OK(acldumpGetExceptionInfoPath(path, sizeof(path)));
  EXPECT_EQ(path, root + "/extra-info/data-dump/0");

  acldumpTensorInfo tensor = {};
  tensor.addrType = ACL_DUMP_ADDR_RAW;
  tensor.tensorAddr = NewDeviceBuffer<int64_t>(8);
  EXPECT_EQ(acldumpSaveExceptionInfo("state", nullptr, &tensor, 1), kInvalid);
  tensor.tensorSize = 8;
  EXPECT_EQ(acldumpSaveExceptionInfo("../state", nullptr, &tensor, 1), kInvalid);
  EXPECT_OK(acldumpSaveExceptionInfo("state", nullptr, &tensor, 1));
  EXPECT_OK(aclFinalize());
  EXPECT_EQ(acldumpSaveExceptionInfo("state", nullptr, &tensor, 1), ACL_ERROR_FAILURE);
  EXPECT_FALSE(std::filesystem::exists(root));
}

TEST_F(DumpTest, ArgumentDumpsStartOnce) {
  const std::string folder = UnusedPath();
  EXPECT_EQ(aclopStartDumpArgs(0, folder.c_str()), ACL_ERROR_FAILURE);
  EXPECT_EQ(aclopStartDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS, ScopedFile("").path()), ACL_ERROR_FAILURE);
  for (int round = 0; round < 2; ++round) {
    EXPECT_OK(aclopStartDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS, folder.c_str()));
    EXPECT_EQ(aclopStartDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS, folder.c_str()), ACL_ERROR_FAILURE);
    EXPECT_OK(aclopStopDumpArgs(ACL_OP_DUMP_OP_AICORE_ARGS));
  }
  EXPECT_FALSE(std::filesystem::exists(folder));
  EXPECT_EQ(acldumpRegCallback(nullptr, 0), ACL_ERROR_FAILURE);
}

}  // namespace
}  // namespace ascend_fake
