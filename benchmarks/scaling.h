// The frame of the scaling benchmark. A row is a function that sets up its work and then times one part of it:
//
//   void Synchronise(Workload& work) {
//     work.TimeEach([&](size_t i) { Require(aclrtSynchronizeStream(work.stream(i))); });
//   }
//   AddRow("Synchronise", Synchronise, kStreams);
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "ascend_fake/machine.h"
#include "benchmark/benchmark.h"
#include "benchmarks/support.h"

namespace ascend_fake::benchmarks {

inline constexpr size_t kTensorBytes = 256;

// A machine with device 0 set and the row's streams and buffers. Nothing needs releasing: it ends with the machine.
class Workload {
 public:
  Workload(benchmark::State& state, const MachineOptions& options) : state_(state), options_(options) {}

  size_t operations() const { return state_.range(0); }
  size_t stream_count() const { return state_.range(1); }
  const MachineOptions& options() const { return options_; }

  // Makes them anew, for a row that has replaced the machine.
  void Populate();

  // Any index will do: they go round.
  aclrtStream stream(size_t index) const { return streams_[index % streams_.size()]; }
  void*& buffer(size_t index) { return buffers_[index % buffers_.size()]; }
  aclrtEvent event(size_t index) const { return events_[index % events_.size()]; }

  aclrtFuncHandle Function(const std::string& name) const;
  static void Launch(aclrtFuncHandle kernel, aclrtStream on, void* input, void* output, uint64_t scalar);

  // Launches "add" on stream `index`, with arguments that no other launch has.
  void Launch(size_t index) { Launch(add_, stream(index), buffer(index), buffer(index + 1), index); }

  // Makes the next stream wait for stream `index`.
  void HandOver(size_t index) const;

  template <typename Operation>
  void ForEach(Operation operation) const {
    for (size_t i = 0, count = operations(); i < count; ++i) operation(i);
    Require(aclrtSynchronizeDevice());
  }

  // `batch` does all the row's operations.
  template <typename Batch>
  void Time(Batch batch) {
    state_.ResumeTiming();
    batch();
    state_.PauseTiming();
  }

  // With the queued work that they leave.
  template <typename Operation>
  void TimeEach(Operation operation) {
    Time([&] { ForEach(operation); });
  }

  void Report(const std::string& name, double value) { state_.counters[name] = value; }

 private:
  benchmark::State& state_;
  MachineOptions options_;
  std::vector<aclrtStream> streams_;
  std::vector<aclrtEvent> events_;
  std::vector<void*> buffers_;
  aclrtBinHandle binary_ = nullptr;
  aclrtFuncHandle add_ = nullptr;
};

// Every row runs at each number of operations. These add to that.
enum Variants : uint8_t {
  kOperationsOnly = 0,
  kStreams = 1,     // With 1,000 streams too.
  kBuffers = 2,     // With 100,000 live buffers too.
  kPermissive = 4,  // All of it in permissive mode too.
  kSlow = 8,        // With a tenth of the larger numbers of operations.
};

using Row = void (*)(Workload&);
void AddRow(const std::string& name, Row row, int variants);

void AddTestLayerRows();

inline void* NewBuffer(size_t bytes) {
  void* buffer = nullptr;
  Require(aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  return buffer;
}

// A wrong answer may be quick, so it must never be timed.
inline void RequireTrue(bool holds, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  Require(holds ? 0 : -1, file, line);
}

}  // namespace ascend_fake::benchmarks
