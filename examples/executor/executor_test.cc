// Each way of using ascend_fake, shown on the executor.

#include "examples/executor/executor.h"

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "ascend_fake/acl_runtime_stub.h"
#include "ascend_fake/gtest.h"
#include "examples/executor/test_support.h"

namespace example {
namespace {

using testing::_;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::Gt;
using testing::IsEmpty;
using testing::Le;
using testing::Not;
using testing::Return;

constexpr uint32_t kLength = 1000;
constexpr size_t kBytes = kLength * sizeof(float);

std::vector<Tensor> Inputs() {
  Tensor x(kLength);
  for (size_t i = 0; i < kLength; ++i) x[i] = static_cast<float>(i) - 500;
  return {x, Tensor(kLength, 0.5F)};
}

Tensor ExpectedOutput() {
  Tensor output = Inputs()[0];
  for (float& value : output) value = (value / 2) * (value / 2) - std::max(value / 2, 0.0F);
  return output;
}

class ExecutorTest : public ascend_fake::Test {
 protected:
  aclError LoadAndRun() {
    executor_ = std::make_unique<Executor>(graph_, plan_);
    const aclError error = executor_->Load(kStandInBinary);
    return error != ACL_SUCCESS ? error : executor_->Run(Inputs(), output_);
  }

  Graph graph_ = SampleGraph(kLength);
  Plan plan_ = MakePlan(graph_);
  std::unique_ptr<Executor> executor_;
  Tensor output_;
};

// What was asked of the runtime.

TEST_F(ExecutorTest, LaunchesWithTheRightTiling) {
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_THAT(Launches(), Contains(AllOf(KernelNamed("mul"), BlockDim(8), Arg<void*>(0, executor_->tensor(kX)),
                                         TilingData<Tiling>(Field(&Tiling::length, 1000)))));
}

TEST_F(ExecutorTest, RunsTheBranchBetweenTwoEvents) {
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_THAT(TasksOn(executor_->stream(2)),
              ElementsAre(WaitsForEvent(executor_->event_after(kMul)), KernelNamed("square"), RecordsEvent(_)));
}

TEST_F(ExecutorTest, CopiesEachInputAndTheOutputOnce) {
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_THAT(Copies(), ElementsAre(CopyTo(executor_->tensor(kX)), CopyTo(executor_->tensor(kW)),
                                    CopyFrom(executor_->tensor(kAdd))));
  EXPECT_THAT(Copies(), Each(AllOf(CopySize(kBytes), Not(IsBlocking()))));
}

TEST_F(ExecutorTest, FitsSevenTensorsInTheRoomOfFour) {
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_THAT(Allocations(), ElementsAre(AllOf(InMemory(MemoryKind::kDevice), AllocationSize(4 * 4096)),
                                         InMemory(MemoryKind::kPinned)));
}

// Numbers.

TEST_F(ExecutorTest, ComputesTheGraphOnEveryRun) {
  DefineHostKernels();
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_EQ(output_, ExpectedOutput());
  EXPECT_EQ(ReadDevice<float>(executor_->tensor(kSquare), 1), Tensor{62500});

  ASSERT_EQ(executor_->Run({Tensor(kLength, 2), Tensor(kLength, 3)}, output_), ACL_SUCCESS);
  EXPECT_THAT(output_, Each(30));
}

// Other machines.

TEST_F(ExecutorTest, TilesForASmallerChip) {
  MachineOptions options = DefaultOptions();
  options.soc = "Ascend310P3";
  RestartMachine(options);
  DefineHostKernels();
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_THAT(Launches(), Each(BlockDim(Le(CurrentChip().vector_cores))));
  EXPECT_EQ(output_, ExpectedOutput());
}

TEST_F(ExecutorTest, ReportsADeviceThatIsTooSmall) {
  MachineOptions options = DefaultOptions();
  options.memory_bytes = 8192;
  RestartMachine(options);
  EXPECT_EQ(LoadAndRun(), ACL_ERROR_RT_MEMORY_ALLOCATION);
}

// Ordering. The answers hold for every schedule, not only the one that ran.

TEST_F(ExecutorTest, OverlapsTheBranchesAndJoinsThem) {
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_TRUE(HappensBefore(OnlyLaunch("mul"), OnlyLaunch("square")));
  EXPECT_TRUE(MayOverlap(OnlyLaunch("relu"), OnlyLaunch("square")));
  EXPECT_TRUE(HappensBefore(OnlyLaunch("square"), OnlyLaunch("add")));
}

TEST_F(ExecutorTest, AMissingEventLeavesAReaderUnordered) {
  plan_.nodes[kAdd].waits.clear();  // The planted bug.
  DefineHostKernels();
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_TRUE(MayOverlap(OnlyLaunch("square"), OnlyLaunch("add")));
  EXPECT_NE(output_, ExpectedOutput());
  ExpectFinding(FindingId::kStreamRace);
}

// The pairs of launches that write or read one tensor's memory and may overlap. It needs no kernel definitions.
std::vector<std::string> UnorderedSharers() {
  std::vector<std::string> pairs;
  for (const ascend_fake::Launch& writer : ascend_fake::Launches()) {
    for (const ascend_fake::Launch& other : ascend_fake::Launches()) {
      void* written = writer.Arg<void*>(2);
      const bool shares =
          written == other.Arg<void*>(0) || written == other.Arg<void*>(1) || written == other.Arg<void*>(2);
      if (shares && MayOverlap(writer, other)) {
        pairs.push_back(std::string(writer.kernel()) + " and " + std::string(other.kernel()));
      }
    }
  }
  return pairs;
}

TEST_F(ExecutorTest, ReusesMemoryOnlyInOrder) {
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_EQ(executor_->tensor(kRelu), executor_->tensor(kX));
  EXPECT_THAT(UnorderedSharers(), IsEmpty());
}

TEST_F(ExecutorTest, AnEarlyReuseIsARaceOnThoseBytes) {
  plan_.nodes[kNegate].offset = plan_.nodes[kMul].offset;  // The planted bug: "square" may still be reading there.
  DefineHostKernels();
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_THAT(UnorderedSharers(), ElementsAre("negate and square"));
  const size_t begin = plan_.nodes[kMul].offset;
  ExpectFinding(AllOf(FindingOf(FindingId::kStreamRace), About(executor_->arena()), ByteRange(begin, begin + kBytes)));
}

// Errors.

TEST_F(ExecutorTest, StopsAtAFailedLaunch) {
  Fail<aclrtLaunchKernelWithHostArgs>(ACL_ERROR_RT_INTERNAL_ERROR).OnCall(3);
  EXPECT_EQ(LoadAndRun(), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_THAT(Launches(), ElementsAre(KernelNamed("mul"), KernelNamed("relu")));
}

TEST_F(ExecutorTest, SurvivesOutOfMemory) {
  Fail<aclrtMalloc>(ACL_ERROR_RT_MEMORY_ALLOCATION).With(_, Gt(8192), _);
  EXPECT_EQ(LoadAndRun(), ACL_ERROR_RT_MEMORY_ALLOCATION);
}

TEST_F(ExecutorTest, ReturnsAKernelsError) {
  DefineKernel("square", Kernel().FailsWith(ACL_ERROR_RT_AICORE_EXCEPTION));
  EXPECT_EQ(LoadAndRun(), ACL_ERROR_RT_AICORE_EXCEPTION);
  EXPECT_THAT(output_, IsEmpty());
}

TEST_F(ExecutorTest, CleansUpOnEveryErrorPath) {
  DefineHostKernels();
  const auto sweep = SweepFailures([&] {
    Executor executor(graph_, plan_);
    if (executor.Load(kStandInBinary) != ACL_SUCCESS || executor.Run(Inputs(), output_) != ACL_SUCCESS) return;
    EXPECT_EQ(output_, ExpectedOutput());
  });
  EXPECT_GT(sweep.points, 40U);
}

// Mocks and stubs.

TEST_F(ExecutorTest, SynchronisesEveryStreamAfterOneFails) {
  EXPECT_CALL(Mock<aclrtSynchronizeStream>(), Call(_))
      .Times(3)
      .WillOnce(Return(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT))
      .WillRepeatedly(testing::DoDefault());
  EXPECT_EQ(LoadAndRun(), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
}

struct TwoCores : ge::AclRuntimeStub {
  aclError aclrtGetDeviceInfo(uint32_t /*device*/, aclrtDevAttr /*attribute*/, int64_t* value) override {
    *value = 2;
    return ACL_SUCCESS;
  }
};

TEST_F(ExecutorTest, AsksTheRuntimeForTheCoreCount) {
  ScopedStub<TwoCores> stub;
  ASSERT_EQ(LoadAndRun(), ACL_SUCCESS);
  EXPECT_THAT(Launches(), Each(AllOf(BlockDim(2), TilingData<Tiling>(Field(&Tiling::per_block, 512)))));
}

}  // namespace
}  // namespace example
