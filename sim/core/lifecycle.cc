#include "sim/core/lifecycle.h"

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "sim/checks/findings.h"
#include "sim/checks/leaks.h"
#include "sim/core/journal_writer.h"
#include "sim/core/object.h"
#include "sim/memory/allocation.h"
#include "sim/memory/exposure.h"
#include "sim/trace/environment_trace.h"
#include "sim/work/threads.h"

namespace ascend_fake::sim {
namespace {

constexpr int kFindingExitStatus = 66;

std::atomic<bool> process_started{false};

void ApplyOptions(const MachineOptions& options) {
  core.chip = &CheckOptions(options);
  core.options = options;
  core.options.soc = core.chip->name;
}

void EndMachine() {
  if (Here().user_code_depth > 0) Stop("A callback or host kernel cannot replace the machine that is running it.");
  StopThreads();
  AbandonObjects();
  AbandonBuffers();
  RunMachineCleanups();
}

void AfterForkInChild() {
  ForgetThreadsAfterFork();
  ForgetFindingsAfterFork();
  ForgetLeaksAfterFork();
  core.mutex.unlock();
}

// Runs after the destructors of everything that links the library, which an atexit handler would not. Pending work is
// left alone: the host kernels and memory that it refers to may be gone.
__attribute__((destructor)) void EndProcess() {
  if (!process_started.load()) return;
  {
    const Lock lock;
    process_ending = true;
    if (core.away == IdleHelperThreads()) StopThreads();
    core.closing = true;
    RaiseLeaksAtExit();
  }
  FinishTrace();
  const Lock lock;
  core.closing = false;
  if (!FinishFindings()) return;
  std::fflush(nullptr);
  std::_Exit(kFindingExitStatus);
}

}  // namespace

void StartProcess() {
  if (process_started.exchange(true)) return;
  pthread_atfork([] { core.mutex.lock(); }, [] { core.mutex.unlock(); }, AfterForkInChild);
  StartTraceFromEnvironment();
}

void BeginMachine(const MachineOptions& options) {
  ApplyOptions(options);
  ++core.machine;
  core.calls = 0;
  core.host_time_ns = 0;
  core.threads = 0;
  core.has_peers = false;
}

}  // namespace ascend_fake::sim

namespace ascend_fake {

void StartMachine(const MachineOptions& options) {
  const sim::Lock lock;
  sim::EndMachine();
  sim::BeginMachine(options);
  sim::JoinMachine();
  sim::GuardExposedBuffers();
  sim::WriteLifetime(sim::Kind::kCreate, nullptr, "machine", 0, nullptr);
}

void Reconfigure(const MachineOptions& options) {
  const sim::Lock lock;
  sim::NoteFindingOptions();
  const bool was_guarded = sim::DeviceMemoryGuarded();
  sim::ApplyOptions(options);
  sim::NoteFindingOptions();
  if (was_guarded != sim::DeviceMemoryGuarded()) was_guarded ? sim::ExposeGuardedBuffers() : sim::GuardExposedBuffers();
}

}  // namespace ascend_fake
