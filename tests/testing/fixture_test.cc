// The fixtures: what fails a test, what it prints, and what the next test inherits.

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include "ascend_fake/acl_runtime_stub.h"
#include "ascend_fake/gtest.h"
#include "runtime_stub.h"
#include "tests/testing/program.h"

namespace test_layer {
namespace {

using ascend_fake::ExpectFinding;
using ascend_fake::FindingId;
using ascend_fake::MachineOptions;
using ascend_fake::ScopedMachine;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

uint32_t DeviceCount() {
  uint32_t count = 0;
  aclrtGetDeviceCount(&count);
  return count;
}

MachineOptions WithDevices(int devices) {
  MachineOptions options;
  options.devices = devices;
  return options;
}

struct CountsAs : ge::AclRuntimeStub {
  explicit CountsAs(uint32_t devices) : answer(devices) {}
  aclError aclrtGetDeviceCount(uint32_t* count) override {
    *count = answer;
    return ACL_SUCCESS;
  }
  uint32_t answer;
};

class TwoDevices : public ascend_fake::Test {
 protected:
  TwoDevices() : Test(WithDevices(2)) {}
  ~TwoDevices() override {
    if (held_ != nullptr) aclrtFree(held_);
  }

  void* held_ = nullptr;
};

TEST_F(TwoDevices, BeginsWithItsOptionsAndNoDevice) {
  int32_t device = -1;
  EXPECT_EQ(DeviceCount(), 2U);
  EXPECT_EQ(aclrtGetDevice(&device), ACL_ERROR_RT_CONTEXT_NULL);
}

TEST_F(TwoDevices, ChecksAfterTheDerivedDestructor) {
  ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  held_ = Allocate(64);
}

TEST_F(TwoDevices, RestartsWithOtherOptionsAndEmptyQueries) {
  ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  ASSERT_EQ(MallocAndFree(64), ACL_SUCCESS);
  ASSERT_EQ(Allocations().size(), 1U);
  RestartMachine(WithDevices(3));
  EXPECT_EQ(DeviceCount(), 3U);
  EXPECT_THAT(Allocations(), IsEmpty());
}

TEST_F(TwoDevices, RefusesASecondMachine) {
  EXPECT_THAT([] { ScopedMachine(); }, ThrowsMessage<std::logic_error>(HasSubstr("RestartMachine")));
  EXPECT_EQ(DeviceCount(), 2U);
}

TEST_F(TwoDevices, ScopedStubsNestAndServeEveryThread) {
  {
    const ScopedStub<CountsAs> outer(5);
    {
      const ascend_fake::ScopedStub inner(std::make_shared<CountsAs>(6));
      std::thread([] { EXPECT_EQ(DeviceCount(), 6U); }).join();
    }
    outer->answer = 7;
    EXPECT_EQ(DeviceCount(), 7U);
  }
  EXPECT_EQ(DeviceCount(), 2U);
}

TEST(TestEnd, QueriesSayWhatTheyNeedOutsideAFixture) {
  EXPECT_THAT(ascend_fake::Launches, ThrowsMessage<std::logic_error>(Says("Launches needs", "ScopedMachine")));
}

TEST(TestEnd, LeavesNothingToTheNextTest) {
  const auto captured = std::make_shared<int>(0);
  CountsAs thread_stub(4);
  {
    const ScopedMachine machine(WithDevices(2));
    aclrtSetDevice(0);
    ascend_fake::Fail<aclrtSetDevice>(kNoMemory);
    EXPECT_EQ(aclrtSetDevice(0), kNoMemory);
    ON_CALL(ascend_fake::Mock<aclrtResetDevice>(), Call).WillByDefault(testing::Return(kNoMemory));
    DefineKernel("add", ascend_fake::Kernel().Runs([captured](ascend_fake::KernelCall&) { ++*captured; }));
    ge::AclRuntimeStub::SetInstance(std::make_shared<CountsAs>(3));
    ge::AclRuntimeStub::Install(&thread_stub);
    g_acl_stub_mock = "aclrtSetDevice";
    RTS_STUB_RETURN_VALUE(aclrtResetDevice, aclError, kNoMemory);
  }
  int32_t device = -1;
  EXPECT_EQ(DeviceCount(), 8U);
  EXPECT_EQ(aclrtGetDevice(&device), ACL_ERROR_RT_CONTEXT_NULL);
  EXPECT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  EXPECT_EQ(LaunchByName("add"), ACL_SUCCESS);
  EXPECT_EQ(aclrtResetDevice(0), ACL_SUCCESS);
  EXPECT_EQ(*captured, 0);
  EXPECT_EQ(captured.use_count(), 1);
}

TEST(TestEnd, ACleanTestPasses) {
  EXPECT_THAT(FailuresOf([] { MallocAndFree(64); }), IsEmpty());
}

TEST(TestEnd, EachFindingIsAFailureWithItsMessage) {
  const auto body = [] {
    DoubleFree();
    ascend_fake::Name(Allocate(96), "weights");
  };
  EXPECT_THAT(FailuresOf(body), ElementsAre(Says("fixture_test.cc:", "[invalid-free"), Says("[leak", "\"weights\"")));
}

TEST(TestEnd, RunsPendingWork) {
  bool ran = false;
  FailuresOf(
      [&] { Enqueue(nullptr, "late", ascend_fake::Kernel().Runs([&](ascend_fake::KernelCall&) { ran = true; })); });
  EXPECT_TRUE(ran);
}

TEST(TestEnd, ARestartHidesNoFinding) {
  const auto body = [] {
    DoubleFree();
    Allocate(64);
    ascend_fake::RestartMachine(WithDevices(1));
    EXPECT_EQ(ascend_fake::Findings().size(), 2U);
  };
  EXPECT_THAT(FailuresOf(body), ElementsAre(HasSubstr("[invalid-free"), Says("Before RestartMachine", "[leak")));
}

TEST(ExpectFindingTest, WorksBeforeAndAfter) {
  const auto body = [] {
    ExpectFinding(FindingId::kLeak);
    Allocate(64);
    DoubleFree();
    ExpectFinding(FindingId::kInvalidFree);
  };
  EXPECT_THAT(FailuresOf(body), IsEmpty());
}

TEST(ExpectFindingTest, AnUnmetOneFailsAtItsLine) {
  const std::string place = "fixture_test.cc:" + std::to_string(__LINE__ + 1) + ':';
  const auto body = [] { ascend_fake::Names::ExpectFinding(FindingId::kDeadlock); };
  EXPECT_THAT(FailuresOf(body), ElementsAre(Says(place, "id deadlock", "there was none")));
}

TEST(ExpectFindingTest, ExcusesOnlyWhatMatchesAndExplainsTheRest) {
  const auto body = [] {
    void* wanted = Allocate(64);
    ascend_fake::Name(NewStream(), "other");
    ExpectFinding(ascend_fake::About(wanted));
    ExpectFinding(ascend_fake::FindingOf(FindingId::kStreamRace));
  };
  EXPECT_THAT(FailuresOf(body), ElementsAre(Says("stream-race", "whose id is leak"), Says("[leak", "\"other\"")));
}

using FindingsTest = OnDeviceZero;

TEST_F(FindingsTest, AreDataWithMatchers) {
  char* buffer = static_cast<char*>(Allocate(256));
  aclrtStream other = NewStream();
  Name(buffer, "shared");
  aclrtMemsetAsync(buffer, 128, 0, 128, nullptr);
  aclrtMemsetAsync(buffer + 64, 128, 1, 128, other);
  aclrtSynchronizeDevice();
  const auto race = AllOf(FindingOf(FindingId::kStreamRace), WithDetail("write-after-write"), About(buffer),
                          ByteRange(64, 128), Not(IsWarning()), WithMessage(HasSubstr("\"shared\"")));
  ASSERT_THAT(Findings(), ElementsAre(race));
  EXPECT_THAT(Findings()[0], Not(ByteRange(64, 192)));
  EXPECT_EQ(Findings()[0].object_name, "buffer \"shared\"");
  EXPECT_EQ(Findings()[0].second.function, "aclrtMemsetAsync");
  EXPECT_EQ(Findings()[0].second.stream, other);
  ExpectFinding(race);
  aclrtDestroyStream(other);
  aclrtFree(buffer);
}

// Whichever of these runs second meets the first one's buffer, and none of its kernels, faults, findings or launches.
class SharedTest : public ascend_fake::SharedMachineTest, public testing::WithParamInterface<int> {
 public:
  static void SetUpTestSuite() {
    StartSuiteMachine(WithDevices(3));
    aclrtSetDevice(0);
    pool_ = Allocate(64);
  }
  static void TearDownTestSuite() { EXPECT_EQ(aclrtFree(pool_), ACL_SUCCESS); }

 protected:
  static inline void* pool_ = nullptr;
};

TEST_P(SharedTest, KeepsTheMachineAndNothingElse) {
  static int runs = 0;
  const int runs_before = runs;
  EXPECT_EQ(DeviceCount(), 3U);
  EXPECT_THAT(Findings(), IsEmpty());
  EXPECT_EQ(aclrtMemset(pool_, 64, 0, 64), ACL_SUCCESS);
  EXPECT_EQ(LaunchByName("count"), ACL_SUCCESS);
  EXPECT_THAT(Launches(), ElementsAre(KernelNamed("count")));
  EXPECT_EQ(runs, runs_before);

  DefineKernel("count", Kernel().Runs([](KernelCall&) { ++runs; }));
  DoubleFree();
  ExpectFinding(FindingId::kInvalidFree);
  Fail<aclrtMemset>(kNoMemory);
  EXPECT_EQ(aclrtMemset(pool_, 64, 0, 64), kNoMemory);
}

INSTANTIATE_TEST_SUITE_P(Twice, SharedTest, testing::Values(1, 2));

// Tests that are meant to fail or print. The ones after them run each in a process of its own and read its output.

using Sample = OnDeviceZero;

TEST_F(Sample, DISABLED_Refused) {
  aclrtSetDevice(99);
  aclrtDestroyEvent(nullptr);
  ADD_FAILURE() << "planted";
}

TEST_F(Sample, DISABLED_RefusedButPassing) { aclrtSetDevice(99); }

TEST_F(Sample, DISABLED_Race) {
  void* buffer = Allocate(64);
  for (const char* name : {"left", "right", "bystander"}) {
    aclrtStream stream = NewStream();
    Name(stream, name);
    Enqueue(stream, "fill", name[0] == 'b' ? Kernel() : Kernel().Writes(0), buffer);
  }
  aclrtSynchronizeDevice();
  aclrtFree(buffer);
  aclrtResetDevice(0);
}

TEST_F(Sample, DISABLED_Warning) {
  char* buffer = static_cast<char*>(Allocate(256));
  Enqueue(nullptr, "unknown", Kernel(), buffer + 64);
  aclrtFree(buffer);
}

TEST_F(Sample, DISABLED_EndsEarly) {
  Allocate(64);
  Fail<aclrtFree>(kNoMemory);
  ExpectFinding(FindingId::kDeadlock);
  FAIL() << "planted";
}

class SharedSample : public ascend_fake::SharedMachineTest {
 public:
  static void TearDownTestSuite() {}
};

TEST_F(SharedSample, DISABLED_Leaks) {
  aclrtSetDevice(0);
  Allocate(64);
}

struct Outcome {
  bool passed;
  std::string output;
};

Outcome RunSample(const std::string& name, const std::string& outputs = "") {
  const std::string command = "env -i TEST_UNDECLARED_OUTPUTS_DIR='" + outputs + "' '" +
                              std::filesystem::read_symlink("/proc/self/exe").string() +
                              "' --gtest_also_run_disabled_tests --gtest_filter='*Sample.DISABLED_" + name + "' 2>&1";
  FILE* child = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  std::string output;
  for (int c = std::fgetc(child); c != EOF; c = std::fgetc(child)) output += static_cast<char>(c);
  return {pclose(child) == 0, output};
}

TEST(Output, AFailingTestPrintsItsRefusalsOldestFirst) {
  EXPECT_THAT(RunSample("Refused").output, ContainsRegex("refused, oldest first.*aclrtSetDevice.*aclrtDestroyEvent"));
  EXPECT_THAT(RunSample("RefusedButPassing").output, AllOf(HasSubstr("PASSED  ] 1 test"), Not(HasSubstr("refused"))));
}

TEST(Output, AFailingTestPrintsItsTimelineAndLeavesPictures) {
  const std::filesystem::path folder = std::filesystem::path(testing::TempDir()) / "undeclared_outputs";
  std::filesystem::remove_all(folder);
  std::filesystem::create_directories(folder);
  const Outcome outcome = RunSample("Race", folder);
  EXPECT_FALSE(outcome.passed);
  EXPECT_THAT(outcome.output, ContainsRegex("Timeline.*\"left\".*fill.*<-- stream-race.*\"right\".*<-- stream-race"));
  EXPECT_THAT(outcome.output, Not(HasSubstr("bystander")));
  EXPECT_GT(std::filesystem::file_size(folder / "Sample.DISABLED_Race.trace.json"), 0U);
  EXPECT_GT(std::filesystem::file_size(folder / "Sample.DISABLED_Race.dot"), 0U);
  EXPECT_THAT(RunSample("Race", folder / "missing").output, Says("[stream-race", "cannot write"));
}

TEST(Output, AWarningIsOnlyPrinted) {
  const Outcome outcome = RunSample("Warning");
  EXPECT_TRUE(outcome.passed);
  EXPECT_THAT(outcome.output, HasSubstr("warning [use-after-free"));
}

TEST(Output, AFailedAssertIsNotBuriedUnderWhatItSkipped) {
  EXPECT_THAT(RunSample("EndsEarly").output,
              AllOf(HasSubstr("planted"), Not(ContainsRegex("leak|never fired|deadlock"))));
}

TEST(Output, ASharedMachinesLeakFailsItsSuite) {
  const Outcome outcome = RunSample("Leaks");
  EXPECT_FALSE(outcome.passed);
  EXPECT_THAT(outcome.output, ContainsRegex("OK \\] SharedSample.*At the end of suite SharedSample.*\\[leak"));
}

}  // namespace
}  // namespace test_layer
