// Faults, mocks and sweeps.

#include <atomic>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "acl/acl_rt_api.h"  // Its overloads must not get in the way of Fail and Mock.
#include "ascend_fake/gtest.h"
#include "tests/testing/program.h"

namespace test_layer {
namespace {

using ascend_fake::Fail;
using ascend_fake::FailurePoint;
using ascend_fake::Mock;
using ascend_fake::SweepFailures;
using testing::_;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::Gt;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Return;

constexpr aclError kInternal = ACL_ERROR_RT_INTERNAL_ERROR;

std::vector<aclError> MallocEach(const std::vector<size_t>& sizes) {
  std::vector<aclError> results;
  results.reserve(sizes.size());
  for (size_t bytes : sizes) results.push_back(MallocAndFree(bytes));
  return results;
}

using FailTest = OnDeviceZero;

TEST_F(FailTest, FailsEveryCallUntilStopped) {
  auto& fault = Fail<aclrtMalloc>(kNoMemory);
  EXPECT_THAT(MallocEach({8, 8}), ElementsAre(kNoMemory, kNoMemory));
  EXPECT_THAT(Allocations(), IsEmpty());
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("aclrtMalloc"));
  fault.Stop();
  EXPECT_EQ(MallocAndFree(8), ACL_SUCCESS);
  EXPECT_EQ(fault.fired(), 2U);
}

TEST_F(FailTest, CountsFromWhenItIsSet) {
  MallocAndFree(8);
  Fail<aclrtMalloc>(kNoMemory).OnCall(2);
  EXPECT_THAT(MallocEach({8, 8, 8}), ElementsAre(0, kNoMemory, 0));
}

TEST_F(FailTest, CountsOnlyMatchingCalls) {
  Fail<aclrtMalloc>(kNoMemory).With(_, Gt(64), ACL_MEM_MALLOC_HUGE_FIRST).OnCall(2);
  EXPECT_THAT(MallocEach({128, 8, 128, 128}), ElementsAre(0, 0, kNoMemory, 0));
}

TEST_F(FailTest, EachFaultAndTheMockSeeEveryCall) {
  Fail<aclrtMalloc>(kNoMemory).OnCall(2);
  EXPECT_CALL(Mock<aclrtMalloc>(), Call).Times(3);
  Fail<aclrtMalloc>(kInternal).OnCall(1);
  EXPECT_THAT(MallocEach({8, 8, 8}), ElementsAre(kInternal, kNoMemory, 0));
}

TEST_F(FailTest, HasNoEffectUnlessAsked) {
  void* buffer = Allocate(8);
  Fail<rtFree>(kInternal).OnCall(1);
  Fail<rtFree>(kInternal).OnCall(2).AfterItsWork();
  EXPECT_EQ(rtFree(buffer), kInternal);
  EXPECT_FALSE(Allocations()[0].freed);
  EXPECT_EQ(rtFree(buffer), kInternal);
  EXPECT_TRUE(Allocations()[0].freed);
}

TEST_F(FailTest, GivesNullWhereThereIsNoStatus) {
  Fail<aclrtGetSocName>(kInternal).OnCall(1);
  EXPECT_EQ(aclrtGetSocName(), nullptr);
  EXPECT_STREQ(aclrtGetSocName(), "Ascend910B3");
}

TEST_F(FailTest, RefusesNumbersThatCouldNeverWork) {
  EXPECT_THROW(Fail<aclrtFree>(ACL_SUCCESS), std::invalid_argument);
  auto& fault = Fail<aclrtMalloc>(kNoMemory);
  EXPECT_THROW(fault.OnCall(0), std::invalid_argument);
  EXPECT_EQ(MallocAndFree(8), kNoMemory);
}

TEST_F(FailTest, FiresExactlyOnceWhenSetWhileThreadsCall) {
  constexpr int kFaults = 50;
  std::atomic<int> failures = 0;
  std::atomic<bool> done = false;
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (uint32_t count = 0; !done; std::this_thread::yield()) failures += aclrtGetDeviceCount(&count) != ACL_SUCCESS;
    });
  }
  for (int i = 0; i < kFaults; ++i) {
    const auto& fault = Fail<aclrtGetDeviceCount>(kInternal).OnCall(3);
    while (fault.fired() == 0) std::this_thread::yield();
  }
  done = true;
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(failures, kFaults);
}

TEST(UnusedFault, FailsTheTestAtItsLine) {
  const std::string place = "injection_test.cc:" + std::to_string(__LINE__ + 2) + ':';
  const auto body = [] {
    Fail<aclrtMalloc>(kNoMemory).With(_, 64, _).OnCall(2);
    MallocEach({8, 8, 64});
  };
  EXPECT_THAT(FailuresOf(body),
              ElementsAre(Says(place, "Fail<aclrtMalloc> never fired", "set: 3", "arguments: 1", "call 2")));
}

using MockTest = OnDeviceZero;

TEST_F(MockTest, SimulatesExpectedAndOtherCalls) {
  EXPECT_CALL(Mock<aclrtMalloc>(), Call(_, 64, _));
  EXPECT_THAT(MallocEach({8, 64, 128}), ElementsAre(0, 0, 0));
  EXPECT_THAT(Allocations(), ElementsAre(AllocationSize(8), AllocationSize(64), AllocationSize(128)));
}

TEST_F(MockTest, AnActionReplacesTheFake) {
  EXPECT_CALL(Mock<aclrtMalloc>(), Call(_, 64, _)).WillOnce(Return(kNoMemory));
  EXPECT_CALL(Mock<aclrtGetSocName>(), Call()).WillOnce(Return("mine"));
  EXPECT_EQ(MallocAndFree(64), kNoMemory);
  EXPECT_THAT(Allocations(), IsEmpty());
  EXPECT_STREQ(aclrtGetSocName(), "mine");
}

TEST_F(MockTest, AnActionReachesTheFakeByCallingItsFunction) {
  EXPECT_CALL(Mock<aclrtMalloc>(), Call).WillOnce([](void** buffer, size_t bytes, auto) {
    return Malloc(buffer, 2 * bytes);
  });
  EXPECT_EQ(MallocAndFree(64), ACL_SUCCESS);
  EXPECT_THAT(Allocations(), ElementsAre(AllocationSize(128)));
}

TEST_F(MockTest, SeesOtherThreadsAndKeepsOrderAcrossFunctions) {
  const testing::InSequence in_order;
  EXPECT_CALL(Mock<aclrtMalloc>(), Call);
  EXPECT_CALL(Mock<aclrtFree>(), Call);
  std::thread([] {
    aclrtSetDevice(0);
    EXPECT_EQ(MallocAndFree(8), ACL_SUCCESS);
  }).join();
}

TEST_F(MockTest, FirstUseInsideASequenceDoesNotJoinIt) {
  {
    const testing::InSequence in_order;
    EXPECT_CALL(Mock<aclrtMalloc>(), Call(_, 8, _));
    EXPECT_CALL(Mock<aclrtMalloc>(), Call(_, 16, _));
  }
  EXPECT_THAT(MallocEach({8, 64, 16}), ElementsAre(0, 0, 0));
}

TEST(UnmetMock, FailsTheTest) {
  const auto body = [] {
    EXPECT_CALL(Mock<aclrtMalloc>(), Call(_, 64, _));
    MallocAndFree(8);
  };
  EXPECT_THAT(FailuresOf(body), ElementsAre(Says("injection_test.cc:", "Mock<aclrtMalloc>()", "never called")));
}

void LeaksIfTheSecondMallocFails() {
  void* first = nullptr;
  void* second = nullptr;
  if (aclrtSetDevice(0) != ACL_SUCCESS || Malloc(&first, 64) != ACL_SUCCESS) return;
  if (Malloc(&second, 64) != ACL_SUCCESS) return;
  aclrtFree(second);
  aclrtFree(first);
}

TEST(SweepTest, NamesThePointAfterWhichSomethingLeaked) {
  ascend_fake::SweepResult result;
  EXPECT_THAT(FailuresOf([&] { result = SweepFailures(LeaksIfTheSecondMallocFails); }),
              ElementsAre(Says("After aclrtMalloc failed (point 3 of 5, ", "[leak")));
  EXPECT_EQ(result.points, 5U);
  EXPECT_THAT(result.broken,
              ElementsAre(AllOf(Field(&FailurePoint::call, 3), Field(&FailurePoint::function, "aclrtMalloc"))));
}

TEST(SweepTest, ReportsOneBugOnceWithAllItsPoints) {
  const auto code = [] {
    void* buffer = nullptr;
    if (aclrtSetDevice(0) != ACL_SUCCESS || Malloc(&buffer, 64) != ACL_SUCCESS) return;
    if (aclrtMemset(buffer, 64, 0, 64) != ACL_SUCCESS || aclrtSynchronizeDevice() != ACL_SUCCESS) return;
    aclrtFree(buffer);
  };
  EXPECT_THAT(FailuresOf([&] { SweepFailures(code); }),
              ElementsAre(Says("After aclrtMemset failed", "After aclrtSynchronizeDevice failed", "[leak")));
}

TEST(SweepTest, FindsMisuse) {
  const auto code = [] {
    void* buffer = nullptr;
    if (aclrtSetDevice(0) != ACL_SUCCESS || Malloc(&buffer, 64) != ACL_SUCCESS) return;
    if (aclrtMemset(buffer, 64, 0, 64) != ACL_SUCCESS) aclrtFree(buffer);
    aclrtFree(buffer);
  };
  EXPECT_THAT(FailuresOf([&] { SweepFailures(code); }), ElementsAre(Says("After aclrtMemset failed", "[invalid-free")));
}

TEST(SweepTest, SaysWhenItCannotSweep) {
  EXPECT_THAT(FailuresOf([] { SweepFailures([] {}); }), ElementsAre(HasSubstr("nothing to sweep")));
  const auto always_leaks = [] { return aclrtSetDevice(0) == ACL_SUCCESS ? Allocate(8) : nullptr; };
  EXPECT_THAT(FailuresOf([&] { SweepFailures(always_leaks); }), ElementsAre(Says("with no call failing", "[leak")));
}

class CleanSweepTest : public ascend_fake::Test {};

TEST_F(CleanSweepTest, FailedReleasesAndWaitsStillDoTheirWork) {
  const auto result = SweepFailures([] {
    aclrtStream stream = nullptr;
    void* buffer = nullptr;
    if (aclrtSetDevice(0) != ACL_SUCCESS || aclrtCreateStream(&stream) != ACL_SUCCESS) return;
    if (Malloc(&buffer, 64) == ACL_SUCCESS) {
      aclrtMemsetAsync(buffer, 64, 0, 64, stream);
      aclrtSynchronizeStream(stream);
      while (aclrtFree(buffer) != ACL_SUCCESS) continue;  // A retry is no double free.
    }
    aclrtDestroyStream(stream);
  });
  EXPECT_EQ(result.points, 7U);
  EXPECT_THAT(result.broken, IsEmpty());
}

TEST_F(CleanSweepTest, AFailedSwitchOfDeviceDoesNotSpoilTheCleanUp) {
  const auto result = SweepFailures([] {
    aclrtStream stream = nullptr;
    if (aclrtSetDevice(0) != ACL_SUCCESS || aclrtCreateStream(&stream) != ACL_SUCCESS) return;
    aclrtSetDevice(1);
    aclrtSetDevice(0);
    aclrtDestroyStream(stream);
  });
  EXPECT_EQ(result.points, 5U);
}

TEST_F(CleanSweepTest, AcceptsCodeThatThrowsItsErrors) {
  const auto code = [] {
    if (aclrtSetDevice(0) != ACL_SUCCESS || MallocAndFree(8) != ACL_SUCCESS) throw std::runtime_error("failed");
  };
  EXPECT_EQ(SweepFailures(code).points, 3U);
  EXPECT_THROW(SweepFailures([] { throw std::runtime_error("always"); }), std::runtime_error);
}

TEST_F(CleanSweepTest, KeepsTheTestsKernelsAndOptions) {
  MachineOptions options;
  options.soc = "Ascend310P3";
  RestartMachine(options);
  int runs = 0;
  int launches = 0;
  DefineKernel("count", Kernel().Runs([&](KernelCall&) { ++runs; }));
  SweepFailures([&] {
    EXPECT_STREQ(aclrtGetSocName(), "Ascend310P3");
    launches += aclrtSetDevice(0) == ACL_SUCCESS && LaunchByName("count") == ACL_SUCCESS;
  });
  EXPECT_EQ(launches, 3);  // With nothing, the synchronise and the unload failing.
  EXPECT_EQ(runs, launches);
}

}  // namespace
}  // namespace test_layer
