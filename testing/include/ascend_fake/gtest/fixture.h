// The fixtures. Inside a class derived from either, the names of the test layer need no namespace.
//
//   class AddTest : public ascend_fake::Test {};
//
//   class OnePermissiveDevice : public ascend_fake::Test {
//    protected:
//     OnePermissiveDevice() : Test(MachineOptions::Permissive()) {}
//   };
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "ascend_fake/gtest/faults.h"
#include "ascend_fake/gtest/matchers.h"
#include "ascend_fake/gtest/mock.h"
#include "ascend_fake/gtest/queries.h"
#include "ascend_fake/gtest/scoped_machine.h"
#include "ascend_fake/gtest/scoped_stub.h"
#include "ascend_fake/gtest/sweep.h"
#include "ascend_fake/gtest/test_state.h"
#include "ascend_fake/kernel.h"
#include "ascend_fake/machine.h"
#include "gtest/gtest.h"

namespace ascend_fake {

// The test layer's names as members, since a class cannot have a using-directive. A fixture that holds a ScopedMachine
// can derive from this too.
class Names {
 public:
  using Allocation = ascend_fake::Allocation;
  using Copy = ascend_fake::Copy;
  using Finding = ascend_fake::Finding;
  using FindingId = ascend_fake::FindingId;
  using Gate = ascend_fake::Gate;
  using Kernel = ascend_fake::Kernel;
  using KernelCall = ascend_fake::KernelCall;
  using Launch = ascend_fake::Launch;
  using MachineOptions = ascend_fake::MachineOptions;
  using MemoryKind = ascend_fake::MemoryKind;
  using ScopedDisable = ascend_fake::ScopedDisable;
  using Task = ascend_fake::Task;
  using TaskKind = ascend_fake::TaskKind;
  template <typename Stub>
  using ScopedStub = ascend_fake::ScopedStub<Stub>;

  ASCEND_FAKE_FAIL_OVERLOADS
  ASCEND_FAKE_MOCK_OVERLOADS

  // Plain functions are references, so that their arguments convert as they do outside.
#define ASCEND_FAKE_SAME(name) static constexpr auto& name = ascend_fake::name
  ASCEND_FAKE_SAME(Allocations);
  ASCEND_FAKE_SAME(Copies);
  ASCEND_FAKE_SAME(CurrentChip);
  ASCEND_FAKE_SAME(DefaultOptions);
  ASCEND_FAKE_SAME(Findings);
  ASCEND_FAKE_SAME(HappensBefore);
  ASCEND_FAKE_SAME(InjectDeviceFault);
  ASCEND_FAKE_SAME(IsBlocking);
  ASCEND_FAKE_SAME(IsFreed);
  ASCEND_FAKE_SAME(IsWarning);
  ASCEND_FAKE_SAME(Launches);
  ASCEND_FAKE_SAME(MayOverlap);
  ASCEND_FAKE_SAME(Name);
  ASCEND_FAKE_SAME(OnlyLaunch);
  ASCEND_FAKE_SAME(ReplayedLaunches);
  ASCEND_FAKE_SAME(RestartMachine);
  ASCEND_FAKE_SAME(RunPendingWork);
  ASCEND_FAKE_SAME(TasksOn);
  ASCEND_FAKE_SAME(VirtualTime);
  ASCEND_FAKE_SAME(WriteGraph);
  ASCEND_FAKE_SAME(WriteTrace);
#undef ASCEND_FAKE_SAME

#define ASCEND_FAKE_FORWARD(name)                   \
  template <typename... Explicit, typename... Args> \
  static auto name(const Args&... args) {           \
    return ascend_fake::name<Explicit...>(args...); \
  }
  ASCEND_FAKE_FORWARD(About)
  ASCEND_FAKE_FORWARD(AllocationSize)
  ASCEND_FAKE_FORWARD(Arg)
  ASCEND_FAKE_FORWARD(ArgAt)
  ASCEND_FAKE_FORWARD(BlockDim)
  ASCEND_FAKE_FORWARD(ByteRange)
  ASCEND_FAKE_FORWARD(CopyFrom)
  ASCEND_FAKE_FORWARD(CopySize)
  ASCEND_FAKE_FORWARD(CopyTo)
  ASCEND_FAKE_FORWARD(FindingOf)
  ASCEND_FAKE_FORWARD(InMemory)
  ASCEND_FAKE_FORWARD(KernelNamed)
  ASCEND_FAKE_FORWARD(OnDevice)
  ASCEND_FAKE_FORWARD(OnStream)
  ASCEND_FAKE_FORWARD(QueuedBy)
  ASCEND_FAKE_FORWARD(ReadDevice)
  ASCEND_FAKE_FORWARD(RecordsEvent)
  ASCEND_FAKE_FORWARD(RecordsNotify)
  ASCEND_FAKE_FORWARD(StreamId)
  ASCEND_FAKE_FORWARD(SweepFailures)
  ASCEND_FAKE_FORWARD(Tagged)
  ASCEND_FAKE_FORWARD(TaskId)
  ASCEND_FAKE_FORWARD(TilingData)
  ASCEND_FAKE_FORWARD(TilingKey)
  ASCEND_FAKE_FORWARD(WaitsForEvent)
  ASCEND_FAKE_FORWARD(WaitsForNotify)
  ASCEND_FAKE_FORWARD(WithDetail)
  ASCEND_FAKE_FORWARD(WithMessage)
#undef ASCEND_FAKE_FORWARD

  // DefineKernel and Enqueue need nothing here: their Kernel argument leads the compiler to them.

  template <typename T>
  static void WriteDevice(void* device, const std::vector<T>& values) {
    ascend_fake::WriteDevice(device, values);
  }

  template <typename IdOrMatcher>
  static void ExpectFinding(const IdOrMatcher& finding, internal::SourceLine where = internal::SourceLine()) {
    ascend_fake::ExpectFinding(finding, where);
  }
};

// A fresh machine for each test: see ScopedMachine. The checks come after TearDown and a derived fixture's destructor.
class Test : public ::testing::Test, public Names {
 protected:
  explicit Test(const MachineOptions& options = ascend_fake::DefaultOptions()) : machine_(options) {}

 private:
  ScopedMachine machine_;
};

namespace internal {

// Ends a suite's machine. As a listener it runs whether or not the suite has its own TearDownTestSuite.
class ASCEND_FAKE_EXPORT SuiteMachine : public ::testing::EmptyTestEventListener {
 public:
  // Makes the present machine the running suite's.
  static void Keep() {
    static SuiteMachine* const listener = [] {
      auto* made = new SuiteMachine;
      ::testing::UnitTest::GetInstance()->listeners().Append(made);
      return made;
    }();
    if (!std::exchange(listener->kept_, true)) StartCollectingFindings();
  }

 private:
  void OnTestSuiteEnd(const ::testing::TestSuite& suite) override {
    if (!std::exchange(kept_, false)) return;
    RunPendingWork();
    ReportLeaks();
    std::vector<Finding> findings;
    AppendMachineFindings(findings, std::string("At the end of suite ") + suite.name() + ':');
    Report(findings);
    StartMachine(DefaultOptions());
    StopCollectingFindings();
  }

  bool kept_ = false;
};

}  // namespace internal

// One machine for a whole suite, for code that caches a stream or a pool. Leaks are checked when the suite ends.
// Findings, queries, stubs, mocks, faults and kernel definitions still belong to one test.
class SharedMachineTest : public ::testing::Test, public Names {
 public:
  // A suite that has its own SetUpTestSuite calls StartSuiteMachine first.
  static void SetUpTestSuite() { StartSuiteMachine(); }

 protected:
  SharedMachineTest() : state_(Join()) {}

  static void StartSuiteMachine(const MachineOptions& options = ascend_fake::DefaultOptions()) {
    StartMachine(options);
    internal::SuiteMachine::Keep();
  }

 private:
  static internal::TestState::Machine Join() {
    internal::TestState::RequireNone();
    internal::SuiteMachine::Keep();
    return internal::TestState::Machine::kSuites;
  }

  internal::TestState state_;
};

}  // namespace ascend_fake
