// Shows what grows faster than its work. Each feature is timed at several sizes, and the CPU column is the time of one
// operation, so a row that scales has the same figure at every size.
//
//   ./bazelw run //benchmarks:scaling_benchmark -- --benchmark_filter=^Launch/
//
// This file has the rows of the C API; scaling_test_layer.cc has those of the recorders and the test layer.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "ascend_fake/kernel.h"
#include "ascend_fake/machine.h"
#include "ascend_fake/trace.h"
#include "benchmark/benchmark.h"
#include "benchmarks/scaling.h"

namespace ascend_fake::benchmarks {
namespace {

constexpr int64_t kFewOperations = 1000;
constexpr int64_t kSomeOperations = 100'000;
constexpr int64_t kManyOperations = 1'000'000;
constexpr int64_t kFewStreams = 2;
constexpr int64_t kManyStreams = 1000;
constexpr int64_t kFewBuffers = 10;
constexpr int64_t kManyBuffers = 100'000;

void Register(const std::string& name, Row row, const MachineOptions& options, int64_t operations, int64_t streams,
              int64_t buffers) {
  const auto run = [=](benchmark::State& state) {
    while (state.KeepRunningBatch(operations)) {
      state.PauseTiming();
      StartMachine(options);
      Workload work(state, options);
      work.Populate();
      row(work);
      StartMachine(options);
      state.ResumeTiming();
    }
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it.
  benchmark::RegisterBenchmark(name.c_str(), run)
      ->ArgNames({"ops", "streams", "buffers"})
      ->Args({operations, streams, buffers})
      ->Iterations(operations == kFewOperations ? 10 * operations : operations)
      ->MeasureProcessCPUTime();
}

// One big buffer that holds many tensors. Each belongs to one stream, as every number of streams divides their count.
class Pool {
 public:
  void* operator[](size_t index) const { return base_ + index % kTensors * kTensorBytes; }

 private:
  static constexpr size_t kTensors = 64'000;
  char* base_ = static_cast<char*>(NewBuffer(kTensors * kTensorBytes));
};

void* NewPinned(size_t bytes) {
  void* buffer = nullptr;
  Require(aclrtMallocHost(&buffer, bytes));
  return buffer;
}

// Replaces the live buffers in turn, by others of 32 bytes to 16 KiB and now and then 1 MiB.
void MallocAndFree(Workload& work) {
  work.TimeEach([&](size_t i) {
    Require(aclrtFree(work.buffer(i)));
    work.buffer(i) = NewBuffer(i % 101 == 0 ? size_t{1} << 20 : size_t{32} << i * 7 % 10);
  });
}

void BlockingCopy(Workload& work) {
  const Pool pool;
  const char host[kTensorBytes] = {};
  work.TimeEach(
      [&](size_t i) { Require(aclrtMemcpy(pool[i], kTensorBytes, host, kTensorBytes, ACL_MEMCPY_HOST_TO_DEVICE)); });
}

void QueuedCopy(Workload& work) {
  const Pool pool;
  const void* pinned = NewPinned(kTensorBytes);
  work.TimeEach([&](size_t i) {
    Require(aclrtMemcpyAsync(pool[i], kTensorBytes, pinned, kTensorBytes, ACL_MEMCPY_HOST_TO_DEVICE, work.stream(i)));
  });
}

void Launch(Workload& work) {
  work.TimeEach([&](size_t i) { work.Launch(i); });
}

// The streams form a ring in these rows: each waits for the one before it.
void ExEvent(Workload& work) {
  work.TimeEach([&](size_t i) { work.HandOver(i); });
}

void PlainEvent(Workload& work) {
  work.TimeEach([&](size_t i) {
    aclrtEvent event = nullptr;
    Require(aclrtCreateEvent(&event));
    Require(aclrtRecordEvent(event, work.stream(i)));
    Require(aclrtStreamWaitEvent(work.stream(i + 1), event));
    Require(aclrtDestroyEvent(event));
  });
}

void EventWithReset(Workload& work) {
  std::vector<aclrtEvent> events(work.stream_count());
  for (aclrtEvent& event : events) Require(aclrtCreateEventWithFlag(&event, ACL_EVENT_SYNC));
  work.TimeEach([&](size_t i) {
    aclrtEvent event = events[i % events.size()];
    Require(aclrtRecordEvent(event, work.stream(i)));
    Require(aclrtStreamWaitEvent(work.stream(i + 1), event));
    Require(aclrtResetEvent(event, work.stream(i + 1)));
  });
}

void Notify(Workload& work) {
  std::vector<aclrtNotify> notifies(work.stream_count());
  for (aclrtNotify& notify : notifies) Require(aclrtCreateNotify(&notify, 0));
  work.TimeEach([&](size_t i) {
    Require(aclrtRecordNotify(notifies[i % notifies.size()], work.stream(i)));
    Require(aclrtWaitAndResetNotify(notifies[i % notifies.size()], work.stream(i + 1), 0));
  });
}

void ValueWait(Workload& work) {
  void* counter = work.buffer(0);
  Require(aclrtMemset(counter, kTensorBytes, 0, kTensorBytes));
  work.TimeEach([&](size_t i) {
    Require(aclrtValueWrite(counter, i + 1, 0, work.stream(i)));
    Require(aclrtValueWait(counter, i + 1, ACL_STREAM_WAIT_VALUE_GEQ, work.stream(i + 1)));
  });
}

void SynchroniseStream(Workload& work) {
  work.TimeEach([&](size_t i) {
    work.Launch(i);
    Require(aclrtSynchronizeStream(work.stream(i)));
  });
}

void SynchroniseEvent(Workload& work) {
  work.TimeEach([&](size_t i) {
    Require(aclrtRecordEvent(work.event(i), work.stream(i)));
    Require(aclrtSynchronizeEvent(work.event(i)));
  });
}

void SynchroniseDevice(Workload& work) {
  work.TimeEach([&](size_t i) {
    work.Launch(i);
    Require(aclrtSynchronizeDevice());
  });
}

void QueryStream(Workload& work) {
  work.TimeEach([&](size_t i) {
    work.Launch(i);
    aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY;
    while (status != ACL_STREAM_STATUS_COMPLETE) Require(aclrtStreamQuery(work.stream(i), &status));
  });
}

// One stream is busy and the others are idle.
void PendingWork(Workload& work) {
  work.TimeEach([&](size_t i) {
    work.Launch(0);
    if (i % 1000 == 999) RunPendingWork();
  });
}

void StreamChurn(Workload& work) {
  aclrtFuncHandle add = work.Function("add");
  work.TimeEach([&](size_t i) {
    aclrtStream stream = nullptr;
    Require(aclrtCreateStream(&stream));
    Workload::Launch(add, stream, work.buffer(i), nullptr, i);
    Require(aclrtDestroyStream(stream));
  });
}

void HostFunction(Workload& work) {
  size_t runs = 0;
  const auto count = [](void* counter) { ++*static_cast<size_t*>(counter); };
  work.TimeEach([&](size_t i) { Require(aclrtLaunchHostFunc(work.stream(i), count, &runs)); });
  RequireTrue(runs == work.operations());
}

// Allocates a page, maps it at a moving place in one range, unmaps it and frees it.
void VirtualMemory(Workload& work) {
  constexpr size_t kPageBytes = size_t{2} << 20;
  constexpr size_t kPages = 1000;
  aclrtPhysicalMemProp properties = {};
  properties.memAttr = ACL_HBM_MEM_HUGE;
  properties.location.type = ACL_MEM_LOCATION_TYPE_DEVICE;
  void* range = nullptr;
  Require(aclrtReserveMemAddress(&range, kPages * kPageBytes, 0, nullptr, 0));
  work.TimeEach([&](size_t i) {
    void* address = static_cast<char*>(range) + i % kPages * kPageBytes;
    aclrtDrvMemHandle page = nullptr;
    Require(aclrtMallocPhysical(&page, kPageBytes, &properties, 0));
    Require(aclrtMapMem(address, kPageBytes, 0, page, 0));
    Require(aclrtUnmapMem(address));
    Require(aclrtFreePhysical(page));
  });
}

aclmdlRI CaptureLaunches(Workload& work, size_t count) {
  aclmdlRI graph = nullptr;
  Require(aclmdlRICaptureBegin(work.stream(0), ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  for (size_t i = 0; i < count; ++i) work.Launch(i * work.stream_count());
  Require(aclmdlRICaptureEnd(work.stream(0), &graph));
  return graph;
}

// An operation is one launch, here of a graph of ten that is replayed again and again.
void ReplaySmallGraph(Workload& work) {
  aclmdlRI graph = CaptureLaunches(work, 10);
  work.TimeEach([&](size_t i) {
    if (i % 10 == 0) Require(aclmdlRIExecuteAsync(graph, work.stream(0)));
  });
}

void CaptureAndReplayOneGraph(Workload& work) {
  work.Time([&] {
    aclmdlRI graph = CaptureLaunches(work, work.operations());
    Require(aclmdlRIExecuteAsync(graph, work.stream(0)));
    Require(aclrtSynchronizeStream(work.stream(0)));
    Require(aclmdlRIDestroy(graph));
  });
}

// Every stream reads the same weights.
void HostKernel(Workload& work) {
  const Pool pool;
  DefineKernel("first", Kernel().Runs([](KernelCall& call) { call.Out<int>(1, 1)[0] = call.In<int>(0, 1)[0]; }));
  aclrtFuncHandle first = work.Function("first");
  work.TimeEach([&](size_t i) { Workload::Launch(first, work.stream(i), work.buffer(0), pool[i], i); });
}

// As attention does with its cache: each step reads all that the earlier ones wrote, and appends to it.
void GrowingCache(Workload& work) {
  auto* cache = static_cast<uint64_t*>(NewBuffer((work.operations() + 1) * sizeof(uint64_t)));
  DefineKernel("step", Kernel().Runs([](KernelCall& call) {
    call.Out<uint64_t>(1, 1)[0] = call.In<uint64_t>(0, call.Arg<size_t>(2)).size();
  }));
  aclrtFuncHandle step = work.Function("step");
  work.TimeEach([&](size_t i) { Workload::Launch(step, work.stream(0), cache, cache + i + 1, i + 1); });
}

// Copies, kernels, records and waits in equal parts, with the buffers passed from stream to stream.
void LongRun(Workload& work) {
  DefineKernel("scale", Kernel().Reads(0).Writes(1));
  aclrtFuncHandle scale = work.Function("scale");
  const double before = ResidentBytes();
  work.TimeEach([&](size_t task) {
    if (task % 4 != 0) return;
    const size_t i = task / 4;
    Require(aclrtMemcpyAsync(work.buffer(i + 1), kTensorBytes, work.buffer(i), kTensorBytes,
                             ACL_MEMCPY_DEVICE_TO_DEVICE, work.stream(i)));
    Workload::Launch(scale, work.stream(i), work.buffer(i + 1), work.buffer(i + 2), i);
    work.HandOver(i);
  });
  work.Report("resident_growth", ResidentBytes() - before);
}

void WriteTrace(Workload& work) {
  const Timeline timeline;
  work.ForEach([&](size_t i) { i % 3 == 0 ? work.HandOver(i / 3) : i % 3 == 1 ? work.Launch(i / 3) : void(); });
  work.Time([&] { timeline.WriteTrace("/dev/null"); });
}

// One start is too short for the CPU clock, so these are medians of real time. The first StartMachine ends the test's
// machine; the second has nothing to end.
void FreshMachine(Workload& work) {
  constexpr size_t kTests = 9;
  const auto microseconds_to_start = [&] {
    const auto start = std::chrono::steady_clock::now();
    StartMachine(work.options());
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  };
  std::vector<double> ends;
  std::vector<double> starts;
  for (size_t test = 0; test < kTests; ++test) {
    if (work.operations() > 1) work.ForEach([&](size_t i) { i % 2 == 0 ? work.Launch(i) : work.HandOver(i / 2); });
    ends.push_back(microseconds_to_start());
    starts.push_back(microseconds_to_start());
    work.Populate();
  }
  for (auto* times : {&ends, &starts}) std::sort(times->begin(), times->end());
  work.Report("end_us", ends[kTests / 2]);
  work.Report("start_us", starts[kTests / 2]);
}

void AddRuntimeRows() {
  AddRow("MallocAndFree", MallocAndFree, kBuffers | kPermissive);
  AddRow("BlockingCopy", BlockingCopy, kBuffers | kPermissive);
  AddRow("QueuedCopy", QueuedCopy, kStreams | kBuffers | kPermissive);
  AddRow("Launch", Launch, kStreams | kBuffers | kPermissive);
  AddRow("ExEvent", ExEvent, kStreams | kPermissive);
  AddRow("PlainEvent", PlainEvent, kStreams | kPermissive);
  AddRow("EventWithReset", EventWithReset, kStreams | kPermissive);
  AddRow("Notify", Notify, kStreams | kPermissive);
  AddRow("ValueWait", ValueWait, kStreams | kPermissive);
  AddRow("SynchroniseStream", SynchroniseStream, kStreams | kBuffers | kPermissive);
  AddRow("SynchroniseEvent", SynchroniseEvent, kStreams | kPermissive);
  AddRow("SynchroniseDevice", SynchroniseDevice, kStreams | kPermissive);
  AddRow("QueryStream", QueryStream, kStreams | kPermissive);
  AddRow("PendingWork", PendingWork, kStreams);
  AddRow("StreamChurn", StreamChurn, kStreams | kBuffers | kPermissive);
  AddRow("HostFunction", HostFunction, kStreams | kPermissive | kSlow);
  AddRow("VirtualMemory", VirtualMemory, kBuffers | kPermissive | kSlow);
  AddRow("ReplaySmallGraph", ReplaySmallGraph, kStreams | kBuffers | kPermissive);
  AddRow("CaptureAndReplayOneGraph", CaptureAndReplayOneGraph, kStreams | kBuffers);
  AddRow("HostKernel", HostKernel, kStreams | kBuffers);
  AddRow("GrowingCache", GrowingCache, kOperationsOnly);
  AddRow("WriteTrace", WriteTrace, kStreams);
  const MachineOptions faithful = MachineOptions::Faithful();
  for (const int64_t tasks : {kSomeOperations, kManyOperations}) {
    Register("LongRun", LongRun, faithful, tasks, 32, kFewBuffers);
  }
  Register("FreshMachine", FreshMachine, faithful, 1, 0, 0);
  Register("FreshMachine", FreshMachine, faithful, kSomeOperations, kManyStreams, kManyBuffers);
}

}  // namespace

void Workload::Populate() {
  Require(aclrtSetDevice(0));
  streams_.resize(stream_count());
  events_.resize(stream_count());
  buffers_.resize(state_.range(2));
  for (aclrtStream& stream : streams_) Require(aclrtCreateStream(&stream));
  for (aclrtEvent& event : events_) Require(aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC));
  for (void*& buffer : buffers_) buffer = NewBuffer(kTensorBytes);
  static constexpr char kCode[64] = {};
  Require(aclrtBinaryLoadFromData(kCode, sizeof(kCode), nullptr, &binary_));
  add_ = Function("add");
}

aclrtFuncHandle Workload::Function(const std::string& name) const {
  aclrtFuncHandle function = nullptr;
  Require(aclrtBinaryGetFunction(binary_, name.c_str(), &function));
  return function;
}

void Workload::Launch(aclrtFuncHandle kernel, aclrtStream on, void* input, void* output, uint64_t scalar) {
  uint64_t args[] = {reinterpret_cast<uint64_t>(input), reinterpret_cast<uint64_t>(output), scalar};
  Require(aclrtLaunchKernelWithHostArgs(kernel, 8, on, nullptr, args, sizeof(args), nullptr, 0));
}

void Workload::HandOver(size_t index) const {
  Require(aclrtRecordEvent(event(index), stream(index)));
  Require(aclrtStreamWaitEvent(stream(index + 1), event(index)));
}

void AddRow(const std::string& name, Row row, int variants) {
  const int64_t divisor = (variants & kSlow) != 0 ? 10 : 1;
  const auto add = [&](const std::string& full_name, const MachineOptions& options) {
    for (const int64_t operations : {kFewOperations, kSomeOperations / divisor, kManyOperations / divisor}) {
      Register(full_name, row, options, operations, kFewStreams, kFewBuffers);
    }
    const int64_t some = kSomeOperations / divisor;
    if ((variants & kStreams) != 0) Register(full_name, row, options, some, kManyStreams, kFewBuffers);
    if ((variants & kBuffers) != 0) Register(full_name, row, options, some, kFewStreams, kManyBuffers);
  };
  add(name, MachineOptions::Faithful());
  if ((variants & kPermissive) != 0) add(name + "/permissive", MachineOptions::Permissive());
}

}  // namespace ascend_fake::benchmarks

int main(int argc, char** argv) {
  ascend_fake::benchmarks::AddRuntimeRows();
  ascend_fake::benchmarks::AddTestLayerRows();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
