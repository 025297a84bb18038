#include "sim/core/call.h"

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_set.h"
#include "absl/strings/str_format.h"
#include "sim/checks/host_access.h"
#include "sim/core/lifecycle.h"
#include "sim/core/refusal.h"
#include "sim/work/scheduler.h"
#include "sim/work/threads.h"

namespace ascend_fake::sim {

Core core;
__thread const void* call_site = nullptr;

__thread Thread* this_thread = nullptr;

namespace {

// Without this, a leak checker in a forked child would report the state of each thread that the child lacks.
absl::flat_hash_set<const Thread*>& ThreadStates() {
  static auto* const states = new absl::flat_hash_set<const Thread*>;
  return *states;
}

std::vector<void (*)()>& Cleanups() {
  static auto* const cleanups = new std::vector<void (*)()>;
  return *cleanups;
}

}  // namespace

void Lock::CreateThreadState() {
  static const pthread_key_t key = [] {
    pthread_key_t created;
    pthread_key_create(&created, [](void*) {
      const std::unique_ptr<Thread> ended(std::exchange(this_thread, nullptr));  // Destroyed outside the lock.
      const std::lock_guard lock(core.mutex);
      ThreadStates().erase(ended.get());
    });
    return created;
  }();
  this_thread = new Thread;
  pthread_setspecific(key, this_thread);
  StartProcess();
  const std::lock_guard lock(core.mutex);
  ThreadStates().insert(this_thread);
}

void Lock::UnlockSlowly() {
  const bool eager_work_left = RunEagerWork();
  if (eager_work_left && core.has_peers) KeepTryingEagerWork();
  core.exit_work = WakeSleepers() || eager_work_left;
  if (Here().after_call.empty()) return core.mutex.unlock();
  const auto after_call = std::exchange(Here().after_call, {});
  core.mutex.unlock();
  for (const auto& code : after_call) code();
}

void Lock::CatchUp() {
  core.now.origin = {core.calls, Api::kCount, nullptr};
  if (Here().machine != core.machine) JoinMachine();
  if (core.host_accesses_pending.load()) ReportHostAccesses();
}

void JoinMachine() {
  if (core.machine == 0) BeginMachine(DefaultOptions());
  Thread fresh;
  fresh.machine = core.machine;
  fresh.number = ++core.threads;
  fresh.after_call = std::move(Here().after_call);
  Here() = std::move(fresh);
}

int32_t Call::Failed() {
  Refusal refusal = {ACL_ERROR_RT_MEMORY_ALLOCATION, "The host has too little memory to simulate this call.", true};
  try {
    throw;
  } catch (Refusal& thrown) {
    refusal = std::move(thrown);
  } catch (const std::bad_alloc&) {     // NOLINT(bugprone-empty-catch): the refusal above.
  } catch (const std::length_error&) {  // NOLINT(bugprone-empty-catch)
  }
  RecordRefusal(refusal);
  return refusal.code;
}

void RunUserCode(const std::function<void()>& code) {
  WakeSleepers();
  NoteUserCode(1);
  const absl::Cleanup returned = [] {
    ++core.progress;
    NoteUserCode(-1);
  };
  const Absence absence;
  core.mutex.unlock();
  const absl::Cleanup relock = [] { core.mutex.lock(); };
  code();
}

void AfterCall(std::function<void()> code) {
  Here().after_call.push_back(std::move(code));
  core.exit_work = true;
}

bool FlushAfterCall() {
  if (Here().after_call.empty()) return false;
  auto after_call = std::exchange(Here().after_call, {});
  RunUserCode([&] {
    for (const auto& code : after_call) code();
    after_call.clear();
  });
  return true;
}

Held::~Held() {
  if (owned_.release != nullptr) AfterCall([owned = owned_] { owned.release(owned.state); });
}

void AtMachineEnd(void (*cleanup)()) { Cleanups().push_back(cleanup); }

void RunMachineCleanups() {
  auto& cleanups = Cleanups();
  while (!cleanups.empty()) {
    const auto cleanup = cleanups.back();
    cleanups.pop_back();
    cleanup();
  }
}

size_t NewPerThreadIndex() {
  static size_t count = 0;
  return count++;
}

const char* Intern(std::string_view text) {
  static auto* const texts = new absl::node_hash_set<std::string>;
  if (text.empty()) return "";
  return texts->lazy_emplace(text, [&](const auto& construct) { construct(text); })->c_str();
}

void Stop(std::string_view message) {
  absl::FPrintF(stderr, "ascend_fake: %s\n", message);
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace ascend_fake::sim
