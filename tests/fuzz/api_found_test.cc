// The faults that the API fuzzer has found, each as the shortest program that shows it.
#include <cstdint>

#include "tests/models/model_fixture.h"

namespace ascend_fake {
namespace {

constexpr size_t kPageBytes = size_t{2} << 20;

class FoundByFuzzingTest : public ModelFixture {};

TEST_F(FoundByFuzzingTest, AReleasedRangeIsStillRecognisedAfterAHopelessReservation) {
  void* range = nullptr;
  void* endless = nullptr;
  ASSERT_OK(aclrtReserveMemAddress(&range, kPageBytes, 0, nullptr, 0));
  ASSERT_OK(aclrtReleaseMemAddress(range));
  EXPECT_EQ(aclrtReserveMemAddress(&endless, SIZE_MAX - kPageBytes + 1, 0, nullptr, 0), ACL_ERROR_RT_MEMORY_ALLOCATION);
  ExpectFinding(FindingId::kUseAfterFree);
  EXPECT_EQ(aclrtMemset(range, 8, 0, 8), ACL_ERROR_RT_PARAM_INVALID);
}

class OnAPermissiveMachine : public ModelFixture {
 protected:
  OnAPermissiveMachine() : ModelFixture(MachineOptions::Permissive()) {}
};

TEST_F(OnAPermissiveMachine, AKernelPastTheEndMarkMayExecuteItsOwnModel) {
  aclmdlRI model = NewModel();
  aclrtStream head = Bind(model);
  aclrtStream second_launch = NewStream();
  Gate gate;
  int runs = 0;
  const auto execute_again = [&](KernelCall& /*call*/) {
    if (++runs == 1) {
      EXPECT_OK(aclmdlRIExecuteAsync(model, second_launch));
    }
  };
  ASSERT_OK(aclmdlRIEndTask(model, head));
  ASSERT_OK(Enqueue(head, "late", Kernel().HeldBy(gate).Runs(execute_again)));
  ASSERT_OK(aclmdlRIBuildEnd(model, nullptr));
  ASSERT_OK(Execute(model));
  gate.Open();
  RunPendingWork();
  EXPECT_OK(aclrtSynchronizeStream(second_launch));
  EXPECT_EQ(runs, 2);
}

TEST_F(FoundByFuzzingTest, AKernelThatWaitsForItsOwnModelIsRefused) {
  aclmdlRI model = NewModel();
  aclrtStream head = Bind(model);
  aclError result = ACL_SUCCESS;
  ASSERT_OK(Enqueue(head, "again", Kernel().Runs([&](KernelCall& /*call*/) { result = aclmdlRIExecute(model, 1); })));
  Complete(model, head);
  ExpectFinding(FindingId::kDeadlock);
  Execute(model);
  EXPECT_EQ(result, ACL_ERROR_RT_WAIT_TIMEOUT);
}

}  // namespace
}  // namespace ascend_fake
