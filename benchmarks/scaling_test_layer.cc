// The scaling benchmark's rows for the recorders and the test layer. A query's operation is one task that it covers.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "ascend_fake/gtest.h"
#include "benchmarks/scaling.h"
#include "gmock/gmock.h"
#include "stub/gert_runtime_stub.h"

namespace ascend_fake::benchmarks {
namespace {

using ::testing::_;

// Runs a row as the body of a test. The rows release nothing, so leaks are not findings.
template <Row kBody>
void InFixture(Workload& work) {
  MachineOptions options = work.options();
  options.findings = options.findings.Without(FindingId::kLeak);
  {
    const ScopedMachine machine(options);
    work.Populate();
    kBody(work);
  }
  RequireTrue(!::testing::Test::HasFailure());
}

class Recording {
 public:
  explicit Recording(Workload& work) : work_(work) {
    const rtDevBinary_t binary = {RT_DEV_BINARY_MAGIC_ELF, 0, code_, sizeof(code_)};
    Require(rtRegisterAllKernel(&binary, &binary_));
  }

  void Launch(size_t index, uint64_t tiling_key) {
    uint64_t words[] = {reinterpret_cast<uint64_t>(work_.buffer(index)), index};
    rtArgsEx_t args = {};
    args.args = words;
    args.argsSize = sizeof(words);
    Require(rtKernelLaunchWithHandleV2(binary_, tiling_key, 8, &args, nullptr, work_.stream(index), nullptr));
  }

  gert::RuntimeStubImpl& recorder() { return stub_.GetRtsRuntimeStub(); }
  const void* binary() const { return binary_; }

 private:
  Workload& work_;
  gert::GertRuntimeStub stub_{work_.options()};
  const char code_[64] = {};
  void* binary_ = nullptr;
};

void LaunchAndPop(Workload& work) {
  Recording recording(work);
  work.TimeEach([&](size_t i) {
    recording.Launch(i, 1);
    RequireTrue(recording.recorder().PopLaunchArgsBy(recording.binary()) != nullptr);
  });
}

// All the launches of one key, which the other's lie between, and then the rest.
void PopByTilingKey(Workload& work) {
  Recording recording(work);
  work.ForEach([&](size_t i) { recording.Launch(i, i % 2); });
  work.TimeEach([&](size_t i) {
    RequireTrue(recording.recorder().PopLaunchArgsBy(recording.binary(), i < work.operations() / 2) != nullptr);
  });
}

void CopyAndQueryRecorder(Workload& work) {
  Recording recording(work);
  const char host[kTensorBytes] = {};
  work.TimeEach([&](size_t i) {
    Require(rtMemcpy(work.buffer(i), kTensorBytes, host, kTensorBytes, RT_MEMCPY_HOST_TO_DEVICE));
    RequireTrue(recording.recorder().GetRtMemcpySyncRecords().size() == i + 1);
    RequireTrue(recording.recorder().FindSrcAddrCpyToDst(reinterpret_cast<uintptr_t>(work.buffer(i))) != 0);
  });
}

void RecorderTasksOnStreams(Workload& work) {
  Recording recording(work);
  work.ForEach([&](size_t i) { recording.Launch(i, 1); });
  work.Time([&] {
    size_t tasks = 0;
    for (size_t i = 0; i < work.stream_count(); ++i) {
      tasks += recording.recorder().GetAllTaskOnStream(work.stream(i)).size();
    }
    RequireTrue(tasks == work.operations());
  });
}

void MatchLaunches(Workload& work) {
  work.ForEach([&](size_t i) { work.Launch(i); });
  work.Time([&] { EXPECT_THAT(Launches(), ::testing::Each(::testing::AllOf(KernelNamed("add"), BlockDim(8)))); });
}

void LaunchAndAskByName(Workload& work) {
  work.TimeEach([&](size_t i) {
    const std::string name = "kernel" + std::to_string(i);
    Workload::Launch(work.Function(name), work.stream(i), work.buffer(i), nullptr, i);
    RequireTrue(OnlyLaunch(name).Arg<size_t>(2) == i);
  });
}

// Whether each launch happens before the next, in a ring of streams.
void Order(Workload& work) {
  work.ForEach([&](size_t i) {
    work.Launch(i);
    work.HandOver(i);
  });
  const std::vector<Launch> launches = Launches();
  work.TimeEach([&](size_t i) { RequireTrue(i == 0 || HappensBefore(launches[i - 1], launches[i])); });
}

void MockedCall(Workload& work) {
  EXPECT_CALL(Mock<aclrtSynchronizeStream>(), Call(_)).Times(static_cast<int>(work.operations()));
  work.TimeEach([&](size_t i) { Require(aclrtSynchronizeStream(work.stream(i))); });
}

// Each call has a fault of its own.
void FailedCall(Workload& work) {
  work.TimeEach([&](size_t i) {
    Fail<aclrtSynchronizeStream>(ACL_ERROR_RT_INTERNAL_ERROR).OnCall(1);
    RequireTrue(aclrtSynchronizeStream(work.stream(i)) == ACL_ERROR_RT_INTERNAL_ERROR);
  });
}

void RepeatedRace(Workload& work) {
  ExpectFinding(FindingId::kStreamRace);
  work.TimeEach([&](size_t i) {
    Require(aclrtMemsetAsync(work.buffer(0), kTensorBytes, 0, kTensorBytes, work.stream(i)));
    if (i % work.stream_count() == 1) RunPendingWork();
  });
}

void EmptyTest(Workload& work) {
  StartMachine(work.options());
  work.Time([&] {
    for (size_t i = 0; i < work.operations(); ++i) const ScopedMachine machine(work.options());
  });
}

}  // namespace

void AddTestLayerRows() {
  AddRow("LaunchAndPop", LaunchAndPop, kStreams | kBuffers);
  AddRow("PopByTilingKey", PopByTilingKey, kOperationsOnly);
  AddRow("CopyAndQueryRecorder", CopyAndQueryRecorder, kBuffers);
  AddRow("RecorderTasksOnStreams", RecorderTasksOnStreams, kStreams);
  AddRow("MatchLaunches", InFixture<MatchLaunches>, kStreams | kBuffers);
  AddRow("LaunchAndAskByName", InFixture<LaunchAndAskByName>, kSlow);
  AddRow("HappensBefore", InFixture<Order>, kStreams);
  AddRow("MockedCall", InFixture<MockedCall>, kOperationsOnly);
  AddRow("FailedCall", InFixture<FailedCall>, kSlow);
  AddRow("RepeatedRace", InFixture<RepeatedRace>, kStreams);
  AddRow("EmptyTest", EmptyTest, kSlow);
}

}  // namespace ascend_fake::benchmarks
