// What a process does as a whole: its reports, exit status, environment, start, forks and end.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/device_test.h"
#include "tests/support/host.h"

namespace ascend_fake {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ExitedWithCode;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr int kFindingStatus = 66;
constexpr int kOwnStatus = 3;
constexpr int kKilledBy = 128;

struct Outcome {
  int status;  // As a shell gives it.
  std::string out;
  std::string err;
};

std::string Contents(const ScopedFile& file) {
  std::ifstream stream(file.path());
  return {std::istreambuf_iterator<char>(stream), {}};
}

// `program` is the variable that holds its path. It gets only `variables`, of which the first of a name counts.
Outcome RunProgram(const char* program, std::vector<std::string> variables) {
  variables.push_back(std::string("PATH=") + std::getenv("PATH"));
  // A sanitizer must leave faults to the program and not hold on to freed memory.
  variables.emplace_back("ASAN_OPTIONS=handle_segv=0:quarantine_size_mb=0");
  variables.emplace_back("TSAN_OPTIONS=handle_segv=0:atexit_sleep_ms=0:halt_on_error=1:exitcode=99");
  std::vector<char*> environment(variables.size() + 1);
  for (size_t i = 0; i < variables.size(); ++i) environment[i] = variables[i].data();

  const ScopedFile out("");
  const ScopedFile err("");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.path(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.path(), O_WRONLY, 0);
  char* arguments[] = {std::getenv(program), nullptr};
  pid_t child = 0;
  int status = 0;
  const bool ran = arguments[0] != nullptr &&
                   posix_spawn(&child, arguments[0], &actions, nullptr, arguments, environment.data()) == 0 &&
                   waitpid(child, &status, 0) == child;
  posix_spawn_file_actions_destroy(&actions);
  EXPECT_TRUE(ran) << program << " names no program";
  return {WIFSIGNALED(status) ? kKilledBy + WTERMSIG(status) : WEXITSTATUS(status), Contents(out), Contents(err)};
}

Outcome RunScenario(const std::string& name, std::vector<std::string> variables = {},
                    const char* program = "WITH_DEBUG_INFO") {
  variables.push_back("SCENARIO=" + name);
  return RunProgram(program, variables);
}

// The place that the scenario marked.
std::string MarkedLine(const Outcome& outcome) { return outcome.out.substr(0, outcome.out.find('\n')); }

void ExpectQuiet(const Outcome& outcome, const std::string& out, int status = 0) {
  EXPECT_EQ(outcome.status, status);
  EXPECT_EQ(outcome.out, out);
  EXPECT_EQ(outcome.err, "");
}

TEST(ReportTest, ACorrectProgramIsSilent) { ExpectQuiet(RunScenario("clean"), "main 42\n"); }

TEST(ReportTest, AFindingGoesToStandardErrorWithItsLine) {
  const Outcome outcome = RunScenario("free-twice");
  EXPECT_EQ(outcome.status, kFindingStatus);
  EXPECT_THAT(outcome.out, testing::MatchesRegex("scenarios.cc:[0-9]+\n")) << "Buffered output must not be lost.";
  EXPECT_THAT(outcome.err, AllOf(StartsWith(MarkedLine(outcome) + ": error [invalid-free"),
                                 HasSubstr(MarkedLine(outcome) + " in FreeTwice()"), HasSubstr("status 66")));
}

TEST(ReportTest, WithoutDebugInformationOnlyTheFunctionIsNamed) {
  const Outcome outcome = RunScenario("free-twice", {}, "WITH_SYMBOLS");
  EXPECT_EQ(outcome.status, kFindingStatus);
  EXPECT_THAT(outcome.err, AllOf(StartsWith("error [invalid-free"), HasSubstr("in FreeTwice()"), Not(HasSubstr(".cc")),
                                 Not(HasSubstr("?"))));
}

TEST(ReportTest, NothingIsGuessedWithoutSymbolsOrWithoutAddr2line) {
  for (const Outcome& outcome :
       {RunScenario("free-twice", {}, "STRIPPED"), RunScenario("free-twice", {"PATH=/nonexistent"})}) {
    EXPECT_EQ(outcome.status, kFindingStatus);
    EXPECT_THAT(outcome.err, AllOf(StartsWith("error [invalid-free"), HasSubstr("aclrtFree"), Not(HasSubstr("()")),
                                   Not(HasSubstr(".cc")), Not(HasSubstr("?"))));
  }
}

TEST(ReportTest, AFindingReplacesTheProgramsOwnStatus) {
  EXPECT_EQ(RunScenario("free-twice-then-fail").status, kFindingStatus);
}

TEST(ReportTest, ARepeatIsPrintedOnceWithItsCount) {
  const std::string report = RunScenario("free-often").err;
  EXPECT_THAT(report, HasSubstr("error [invalid-free"));
  EXPECT_EQ(report.find("error ["), report.rfind("error ["));
  EXPECT_THAT(report, HasSubstr("seen 5 times: [invalid-free"));
}

TEST(ReportTest, ALeakOnlyWarns) {
  const Outcome outcome = RunScenario("leak");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(MarkedLine(outcome) + ": warning [leak/stream]"),
                                 HasSubstr("warning [leak/memory]"), Not(HasSubstr("error ["))));
}

TEST(ReportTest, AHostAccessAfterTheLastCallIsReported) {
  const Outcome outcome = RunScenario("touch");
  EXPECT_EQ(outcome.status, kFindingStatus);
  EXPECT_THAT(outcome.err, StartsWith(MarkedLine(outcome) + ": error [host-access]\nThe CPU touches byte 5 "));
}

TEST(ReportTest, EachRunGivesTheSameIdsOrderAndReports) {
  const Outcome first = RunScenario("disorder");
  EXPECT_THAT(first.out, AllOf(HasSubstr("kernel 11\n"), HasSubstr("has id")));
  EXPECT_THAT(first.err, AllOf(HasSubstr("[stream-race"), HasSubstr("[leak/event]")));
  for (int run = 1; run <= 3; ++run) {
    // The padding moves the stack even where addresses are not randomised.
    const Outcome again = RunScenario("disorder", {"PADDING=" + std::string(run * size_t{1000}, 'x')});
    EXPECT_EQ(again.out, first.out);
    EXPECT_EQ(again.err, first.err);
  }
}

TEST(EnvironmentTest, ChoosesTheMachine) {
  ExpectQuiet(RunScenario("describe"), "8 x Ascend910B3, faithful\n");
  ExpectQuiet(RunScenario("describe", {"ASCEND_FAKE_MODE=permissive"}), "1 x Ascend910B3, permissive\n");
  ExpectQuiet(RunScenario("describe", {"ASCEND_FAKE_SOC=Ascend310P3"}), "8 x Ascend310P3, faithful\n");
  ExpectQuiet(RunScenario("describe", {"ASCEND_FAKE_DEVICES=64", "ASCEND_FAKE_MODE=permissive"}),
              "64 x Ascend910B3, permissive\n");
}

TEST(EnvironmentTest, IgnoresEmptyValuesAndSurroundingSpace) {
  ExpectQuiet(RunScenario("describe", {"ASCEND_FAKE_MODE=", "ASCEND_FAKE_SOC=", "ASCEND_FAKE_DEVICES= 2\r",
                                       "ASCEND_FAKE_DISABLE=", "ASCEND_FAKE_TRACE="}),
              "2 x Ascend910B3, faithful\n");
}

TEST(EnvironmentTest, LinkingThePermissiveTargetChangesOnlyTheDefault) {
  ExpectQuiet(RunScenario("describe", {}, "PERMISSIVE"), "1 x Ascend910B3, permissive\n");
  ExpectQuiet(RunScenario("describe", {"ASCEND_FAKE_MODE=faithful"}, "PERMISSIVE"), "8 x Ascend910B3, faithful\n");
  EXPECT_EQ(RunScenario("touch", {}, "PERMISSIVE").status, 0);
  EXPECT_EQ(RunScenario("free-twice", {}, "PERMISSIVE").status, kFindingStatus);
}

TEST(EnvironmentTest, DisablesOnlyTheFindingsThatItLists) {
  const Outcome both = RunScenario("touch", {"ASCEND_FAKE_DISABLE=leak, host-access"});
  EXPECT_EQ(both.status, 0);
  EXPECT_EQ(both.err, "");
  const Outcome one = RunScenario("touch", {"ASCEND_FAKE_DISABLE=leak"});
  EXPECT_EQ(one.status, kFindingStatus);
  EXPECT_THAT(one.err, AllOf(HasSubstr("[host-access]"), Not(HasSubstr("[leak"))));
}

TEST(EnvironmentTest, TracesUpToTheLastStaticDestructor) {
  const ScopedFile trace("");
  EXPECT_EQ(RunScenario("late-bug", {std::string("ASCEND_FAKE_TRACE=") + trace.path()}).status, kFindingStatus);
  EXPECT_THAT(Contents(trace), AllOf(HasSubstr("traceEvents"), HasSubstr("answer"), HasSubstr("invalid-free")));
}

void ExpectStop(const std::string& name, const std::string& value, const std::string& advice) {
  const Outcome outcome = RunScenario("describe", {name + "=" + value});
  EXPECT_EQ(outcome.status, EXIT_FAILURE);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(name), HasSubstr('"' + value + '"'), HasSubstr(advice)));
}

TEST(EnvironmentTest, ABadValueStopsWithTheGoodOnes) {
  ExpectStop("ASCEND_FAKE_MODE", "lenient", "faithful or permissive");
  for (const char* count : {"0", "65", "-1", "two", "99999999999999999999"}) {
    ExpectStop("ASCEND_FAKE_DEVICES", count, "from 1 to 64");
  }
  for (const Chip& chip : kChips) ExpectStop("ASCEND_FAKE_SOC", "H100", chip.name);
  for (const std::string_view id : kFindingNames) ExpectStop("ASCEND_FAKE_DISABLE", "races", std::string(id));
  ExpectStop("ASCEND_FAKE_TRACE", "/nonexistent/trace.json", "No such file or directory");
}

TEST(LifetimeTest, WorksFromConstructorsAndDestructorsOfEveryKind) {
  for (const char* program : {"WITH_DEBUG_INFO", "PERMISSIVE"}) {
    ExpectQuiet(RunScenario("statics", {}, program),
                "constructor 42\nthread 42\nthread_local 42\natexit 42\ndestructor 42\n");
  }
}

TEST(LifetimeTest, AFindingInAStaticDestructorFailsTheProcess) {
  const Outcome outcome = RunScenario("late-bug");
  EXPECT_EQ(outcome.status, kFindingStatus);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("[invalid-free"), HasSubstr("~Singleton()")));
}

TEST(LifetimeTest, TheMachineOutlivesDlclose) {
  const std::string library = std::string("LIBRARY=") + std::getenv("LIBRARY");
  ExpectQuiet(RunProgram("LOADER", {library}), "worked, closed with 0\nworked, closed with 0\n");
  const Outcome outcome = RunProgram("LOADER", {library, "FREE_TWICE=1"});
  EXPECT_EQ(outcome.status, kFindingStatus);
  EXPECT_EQ(outcome.out, "worked, closed with 0\nrefused, closed with 0\n");
  EXPECT_THAT(outcome.err, HasSubstr("[invalid-free"));
}

TEST(LifetimeTest, ExitsWhileOtherThreadsAreInside) {
  for (int run = 0; run < 10; ++run) {
    ExpectQuiet(RunScenario("exit-with-threads-inside", {"ASCEND_FAKE_DISABLE=leak"}), "", kOwnStatus);
  }
}

TEST(LifetimeTest, ExitsWithATraceAndLeaksWhileOtherThreadsAreInside) {
  const ScopedFile trace("");
  const Outcome outcome = RunScenario("exit-with-threads-inside", {std::string("ASCEND_FAKE_TRACE=") + trace.path()});
  EXPECT_EQ(outcome.status, kOwnStatus) << outcome.err;
  EXPECT_THAT(Contents(trace), HasSubstr("traceEvents"));
}

TEST(LifetimeTest, ExitsFromCodeThatTheLibraryRuns) {
  for (const char* scenario : {"exit-from-host-function", "exit-from-kernel"}) {
    ExpectQuiet(RunScenario(scenario, {"ASCEND_FAKE_DISABLE=leak"}), "", kOwnStatus);
  }
}

// The run makes 700,000 calls, so the bound is 6 bytes a call.
TEST(LifetimeTest, MemoryStaysFlatWithNoReader) {
  const Outcome outcome = RunScenario("long-run", {"ASCEND_FAKE_DISABLE=leak"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LT(std::stol(outcome.out), 4096) << "KiB";
}

TEST(FaultTest, ARealFaultStillKills) { ExpectQuiet(RunScenario("crash"), "", kKilledBy + SIGSEGV); }

TEST(FaultTest, OnlyARealFaultReachesThePreviousHandler) {
  const Outcome outcome = RunScenario("crash-with-handler");
  EXPECT_EQ(outcome.status, kOwnStatus);
  EXPECT_THAT(outcome.out, StartsWith("handled the wild access\n"));
}

TEST(FaultTest, AOneShotHandlerRunsOnce) {
  ExpectQuiet(RunScenario("crash-with-one-shot-handler"), "handled\n", kKilledBy + SIGSEGV);
}

// ThreadSanitizer does not allow a thread to start in the child of a process that has several.
#ifdef __SANITIZE_THREAD__
constexpr bool kChildMayStartThreads = false;
#else
constexpr bool kChildMayStartThreads = true;
#endif

// These fork, with no exec, so the child has the parent's machine and none of its threads.
class ForkDeathTest : public DeviceTest {
 protected:
  static void Require(bool condition) {
    if (!condition) std::abort();
  }

  void FreeTwiceAndExit() {
    aclrtFree(device_);
    aclrtFree(device_);
    std::exit(0);
  }

  // Needs both a thread for host functions and the watchdog.
  void WorkAndExit() {
    if (!kChildMayStartThreads) std::exit(0);
    const auto set = [](void* flag) { *static_cast<bool*>(flag) = true; };
    bool ran = false;
    Require(aclrtLaunchHostFunc(other_, set, &ran) == 0 && aclrtSynchronizeStream(other_) == 0 && ran);
    auto* flag = NewPinnedBuffer<volatile char>(1);
    *flag = 0;
    void* one = NewDeviceBuffer(1);
    WriteDevice(one, std::vector<char>{1});
    Require(aclrtMemcpyAsync(const_cast<char*>(flag), 1, one, 1, ACL_MEMCPY_DEVICE_TO_HOST, other_) == 0);
    while (*flag == 0) std::this_thread::yield();
    Require(aclrtSynchronizeStream(other_) == 0);
    std::exit(0);
  }

  void ExpectChildrenToWork() {
    EXPECT_EXIT(FreeTwiceAndExit(), ExitedWithCode(kFindingStatus), "invalid-free");
    EXPECT_EXIT(WorkAndExit(), ExitedWithCode(0), "");
  }

  aclrtStream stream_ = NewStream();
  aclrtStream other_ = NewStream();
  void* device_ = NewDeviceBuffer(64);
};

TEST_F(ForkDeathTest, AChildsFindingsAreItsOwn) { ExpectChildrenToWork(); }

TEST_F(ForkDeathTest, AChildReportsNoneOfItsParentsLeaks) {
  EXPECT_EXIT(std::exit(0), ExitedWithCode(0), Not(ContainsRegex("leak/")));
}

TEST_F(ForkDeathTest, AChildsWritesStayInTheChild) {
  WriteDevice(device_, std::vector<char>{1});
  EXPECT_EXIT(std::_Exit(aclrtMemset(device_, 1, 2, 1)), ExitedWithCode(0), "");
  EXPECT_EQ(ReadDevice<char>(device_, 1)[0], 1);
}

TEST_F(ForkDeathTest, WorksWhileAHostFunctionRuns) {
  enum Stage { kQueued, kRunning, kReleased };
  std::atomic<Stage> stage{kQueued};
  const auto hold = [](void* argument) {
    auto& shared = *static_cast<std::atomic<Stage>*>(argument);
    shared = kRunning;
    while (shared != kReleased) std::this_thread::yield();
  };
  ASSERT_OK(aclrtLaunchHostFunc(stream_, hold, &stage));
  while (stage != kRunning) std::this_thread::yield();
  ExpectChildrenToWork();
  // The function will never return in the child, which must be told so and not hang.
  EXPECT_EXIT((aclrtSynchronizeStream(stream_), std::exit(0)), ExitedWithCode(kFindingStatus), "deadlock");
  stage = kReleased;
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(ForkDeathTest, WorksWhileTheWatchdogRuns) {
  ASSERT_OK(aclrtMemcpyAsync(NewPinnedBuffer(64), 64, NewDeviceBuffer(64), 64, ACL_MEMCPY_DEVICE_TO_HOST, stream_));
  ExpectChildrenToWork();
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(ForkDeathTest, WorksWhileAnotherThreadCalls) {
  std::atomic<bool> stop{false};
  std::thread caller([&] {
    uint32_t count = 0;
    while (!stop) aclrtGetDeviceCount(&count);
  });
  for (int i = 0; i < 20; ++i) EXPECT_EXIT(std::_Exit(aclrtSynchronizeStream(stream_)), ExitedWithCode(0), "");
  stop = true;
  caller.join();
}

TEST_F(ForkDeathTest, WorksInTheThreadSafeStyleToo) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(FreeTwiceAndExit(), ExitedWithCode(kFindingStatus), "invalid-free");
}

}  // namespace
}  // namespace ascend_fake
