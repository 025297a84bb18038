// The operations by which the fake is compared with a hand-written stub. Each goes through the C ABI with both
// recorders installed, in faithful mode with every check on, and its queued work runs inside the timing.
//
//   ./bazelw run //benchmarks:peer_rows_benchmark -- --benchmark_filter=Launch64B/
//
// `bytes_kept` is the growth of resident memory per operation. Run one row per process to read it, since a later row
// reuses what an earlier one gave back.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "acl/acl.h"
#include "ascend_fake/machine.h"
#include "benchmark/benchmark.h"
#include "benchmarks/support.h"
#include "stub/gert_runtime_stub.h"

namespace {

using ascend_fake::benchmarks::Require;
using ascend_fake::benchmarks::ResidentBytes;

constexpr int64_t kOperations = 100'000;
constexpr int64_t kOperationsPerDrain = 1000;  // A stream holds about 2,000 tasks.
constexpr size_t kTensorBytes = 4096;
constexpr uint32_t kBlocks = 8;

// A fresh machine with both recorders installed for every thread. What it hands out ends with it.
class Device {
 public:
  Device() {
    ascend_fake::StartMachine(ascend_fake::MachineOptions::Faithful());
    ge::RuntimeStub::SetInstance(std::make_shared<gert::RuntimeStubImpl>());
    ge::AclRuntimeStub::SetInstance(std::make_shared<gert::AclRuntimeStubImpl>());
    Require(aclrtSetDevice(0));
  }
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() {
    ge::RuntimeStub::Reset();
    ge::AclRuntimeStub::Reset();
    ascend_fake::StartMachine(ascend_fake::MachineOptions::Faithful());
  }

  aclrtStream NewStream() {
    Require(aclrtCreateStream(&streams_.emplace_back()));
    return streams_.back();
  }

  void* NewTensor() {
    void* tensor = nullptr;
    Require(aclrtMalloc(&tensor, kTensorBytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return tensor;
  }

  void* NewBinary() {
    const rtDevBinary_t binary = {RT_DEV_BINARY_MAGIC_ELF, 0, code_, sizeof(code_)};
    void* handle = nullptr;
    Require(rtRegisterAllKernel(&binary, &handle));
    return handle;
  }

  aclrtFuncHandle NewFunction() {
    aclrtBinHandle binary = nullptr;
    aclrtFuncHandle function = nullptr;
    Require(aclrtBinaryLoadFromData(code_, sizeof(code_), nullptr, &binary));
    Require(aclrtBinaryGetFunction(binary, "add", &function));
    return function;
  }

  void Drain() {
    for (aclrtStream stream : streams_) Require(aclrtSynchronizeStream(stream));
  }

 private:
  const char code_[64] = {};
  std::vector<aclrtStream> streams_;
};

// Launches of z = x + y on a stream of its own: three tensors, the tiling address, and then the tiling data.
class AddLauncher {
 public:
  AddLauncher(Device& device, size_t argument_bytes)
      : stream_(device.NewStream()),
        binary_(device.NewBinary()),
        function_(device.NewFunction()),
        words_(argument_bytes / sizeof(uint64_t)) {
    for (size_t i = 0; i < words_.size(); ++i)
      words_[i] = i < 3 ? reinterpret_cast<uint64_t>(device.NewTensor()) : 64 * i;
    args_.args = words_.data();
    args_.argsSize = argument_bytes;
    args_.hasTiling = 1;
    args_.tilingAddrOffset = tiling_.addrOffset;
    args_.tilingDataOffset = tiling_.dataOffset;
  }

  void LaunchByRt() { Require(rtKernelLaunchWithHandleV2(binary_, 1, kBlocks, &args_, nullptr, stream_, nullptr)); }
  void LaunchByAcl() {
    Require(
        aclrtLaunchKernelWithHostArgs(function_, kBlocks, stream_, nullptr, args_.args, args_.argsSize, &tiling_, 1));
  }
  void Drain() { Require(aclrtSynchronizeStream(stream_)); }
  aclrtStream stream() const { return stream_; }

 private:
  aclrtStream stream_;
  void* binary_;
  aclrtFuncHandle function_;
  std::vector<uint64_t> words_;
  aclrtPlaceHolderInfo tiling_ = {24, 32};
  rtArgsEx_t args_ = {};
};

template <typename Operation, typename Drain>
void Repeat(int64_t count, Operation operation, Drain drain) {
  for (int64_t done = 0; done < count; drain()) {
    for (const int64_t end = std::min(count, done + kOperationsPerDrain); done < end; ++done) operation();
  }
}

// A function of its own, so that `callgrind --toggle-collect='*Timed*'` counts the operations alone.
template <typename Operation, typename Drain>
__attribute__((noinline)) void Timed(int64_t count, Operation operation, Drain drain) {
  Repeat(count, operation, drain);
}

// `run(count)` does all the row's operations at once.
template <typename Run>
void MeasureBatch(benchmark::State& state, Run run) {
  const double before = ResidentBytes();
  while (state.KeepRunningBatch(state.max_iterations)) run(state.max_iterations);
  state.counters["bytes_kept"] =
      benchmark::Counter(std::max(0.0, ResidentBytes() - before), benchmark::Counter::kAvgIterations);
}

template <typename Operation>
void Measure(benchmark::State& state, Device& device, Operation operation) {
  MeasureBatch(state, [&](int64_t count) { Timed(count, operation, [&] { device.Drain(); }); });
}

void Launch(benchmark::State& state, size_t argument_bytes) {
  Device device;
  AddLauncher add(device, argument_bytes);
  Measure(state, device, [&] { add.LaunchByRt(); });
}

void LaunchFromTwoThreads(benchmark::State& state, size_t argument_bytes) {
  Device device;
  AddLauncher first(device, argument_bytes);
  AddLauncher second(device, argument_bytes);
  MeasureBatch(state, [&](int64_t count) {
    const auto work = [count](AddLauncher* add) {
      Require(aclrtSetDevice(0));
      Timed(
          count / 2, [add] { add->LaunchByRt(); }, [add] { add->Drain(); });
    };
    std::thread other(work, &second);
    work(&first);
    other.join();
  });
}

void LaunchWithHostArgs(benchmark::State& state, size_t argument_bytes) {
  Device device;
  AddLauncher add(device, argument_bytes);
  Measure(state, device, [&] { add.LaunchByAcl(); });
}

void MallocAndFree(benchmark::State& state, size_t bytes) {
  Device device;
  Measure(state, device, [bytes] {
    void* buffer = nullptr;
    Require(aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    Require(aclrtFree(buffer));
  });
}

void QueuedCopy(benchmark::State& state, aclrtMemcpyKind kind) {
  Device device;
  aclrtStream stream = device.NewStream();
  void* to = device.NewTensor();
  void* from = device.NewTensor();
  if (kind == ACL_MEMCPY_HOST_TO_DEVICE) Require(aclrtMallocHost(&from, kTensorBytes));
  Measure(state, device, [&] { Require(aclrtMemcpyAsync(to, kTensorBytes, from, 64, kind, stream)); });
}

// The streams form a ring, in which each waits for the one before it.
void RecordAndWait(benchmark::State& state, size_t stream_count) {
  Device device;
  std::vector<aclrtStream> streams(stream_count);
  std::vector<aclrtEvent> events(stream_count);
  for (aclrtStream& stream : streams) stream = device.NewStream();
  for (aclrtEvent& event : events) Require(aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC));
  size_t next = 0;
  Measure(state, device, [&] {
    const size_t current = next;
    next = next + 1 == stream_count ? 0 : next + 1;
    Require(aclrtRecordEvent(events[current], streams[current]));
    Require(aclrtStreamWaitEvent(streams[next], events[current]));
  });
}

void CreateAndDestroyStream(benchmark::State& state) {
  Device device;
  Measure(state, device, [] {
    aclrtStream stream = nullptr;
    Require(aclrtCreateStream(&stream));
    Require(aclrtDestroyStream(stream));
  });
}

void SetUpAndTearDownStubs(benchmark::State& state) {
  MeasureBatch(state, [](int64_t count) {
    Timed(
        count, [] { const gert::GertRuntimeStub stub; }, [] {});
  });
}

// With the few calls that give the machine something to forget.
void FreshMachine(benchmark::State& state) {
  Device device;
  Measure(state, device, [&] {
    aclrtStream stream = nullptr;
    Require(aclrtCreateStream(&stream));
    device.NewTensor();
    ascend_fake::StartMachine(ascend_fake::MachineOptions::Faithful());
    Require(aclrtSetDevice(0));
  });
}

// The only kind of task that an SQE update may change is a model's random-number task. Returns that task's stream.
aclrtStream NewModelWithRandomTask(Device& device) {
  aclmdlRI model = nullptr;
  aclrtStream stream = nullptr;
  Require(aclmdlRIBuildBegin(&model, 0));
  Require(aclrtCreateStreamWithConfig(&stream, 0, ACL_STREAM_PERSISTENT));
  Require(aclmdlRIBindStream(model, stream, RT_HEAD_STREAM));
  const aclrtRandomParaInfo zero = {0, {0}, sizeof(uint64_t), {}};
  const aclrtRandomParaInfo one = {0, {1}, sizeof(uint64_t), {}};
  aclrtRandomNumTaskInfo task = {};
  task.dataType = ACL_UINT64;
  task.randomNumFuncParaInfo.funcType = ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS;
  task.randomNumFuncParaInfo.paramInfo.uniformDisInfo = {zero, one};
  task.randomResultAddr = device.NewTensor();
  task.randomCounterAddr = device.NewTensor();
  task.randomSeed = task.randomNum = one;
  Require(aclrtRandomNumAsync(&task, stream, nullptr));
  return stream;
}

void UpdateSqeAfterManyLaunches(benchmark::State& state) {
  Device device;
  int32_t stream_id = 0;
  uint32_t task_id = 0;
  Require(aclrtStreamGetId(NewModelWithRandomTask(device), &stream_id));
  Require(aclrtGetThreadLastTaskId(&task_id));
  AddLauncher add(device, 64);
  Repeat(
      kOperations, [&] { add.LaunchByRt(); }, [&] { add.Drain(); });
  void* fields = device.NewTensor();
  Measure(state, device, [&] { Require(rtLaunchSqeUpdateTask(stream_id, task_id, fields, 40, add.stream())); });
}

}  // namespace

int main(int argc, char** argv) {
  const auto row = [](const char* name, int64_t count, auto function, auto... arguments) {
    benchmark::RegisterBenchmark(name, function, arguments...)->Iterations(count)->UseRealTime();
  };
  // The counts are fixed because the recorders keep every call.
  row("Launch64B", kOperations, Launch, 64);
  row("Launch1KiB", kOperations, Launch, 1024);
  row("LaunchTwoThreads", kOperations, LaunchFromTwoThreads, 64);
  row("LaunchHostArgs", kOperations, LaunchWithHostArgs, 64);
  row("Malloc4KiB", kOperations, MallocAndFree, size_t{4} << 10);
  row("Malloc64MiB", 20, MallocAndFree, size_t{64} << 20);
  row("CopyHostToDevice", kOperations, QueuedCopy, ACL_MEMCPY_HOST_TO_DEVICE);
  row("CopyDeviceToDevice", kOperations, QueuedCopy, ACL_MEMCPY_DEVICE_TO_DEVICE);
  row("Events2Streams", kOperations, RecordAndWait, 2);
  row("Events32Streams", kOperations, RecordAndWait, 32);
  row("Stream", kOperations, CreateAndDestroyStream);
  row("SetUp", kOperations, SetUpAndTearDownStubs);
  row("FreshMachine", kOperations / 10, FreshMachine);
  row("SqeUpdate", 200, UpdateSqeAfterManyLaunches);

  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
