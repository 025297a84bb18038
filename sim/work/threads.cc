#include "sim/work/threads.h"

#include <sys/stat.h>

#include <atomic>
#include <condition_variable>
#include <list>
#include <thread>

#include "absl/cleanup/cleanup.h"

extern "C" __attribute__((weak, visibility("default"))) void __tsan_init();

namespace ascend_fake::sim {
namespace {

struct Helper {
  std::thread thread;
  std::atomic<bool> ended{false};
};

// Belongs to the process, and is replaced whole in a forked child, where none of these threads exist.
struct Threads {
  std::condition_variable changed;
  std::condition_variable closing;
  std::list<Helper> helpers;
  int running_helpers = 0;
  int busy_helpers = 0;
  int in_user_code = 0;
  int sleepers = 0;
  int stuck = 0;  // Sleepers who have seen everything that has happened, and can do nothing.
  uint64_t wakings = 0;
  uint64_t changes_seen = 0;
};

Threads* threads = nullptr;

Threads& TheThreads() { return *(threads != nullptr ? threads : threads = new Threads); }

uint64_t Changes() { return core.progress + core.calls; }

void WaitOn(std::condition_variable& condition, std::chrono::microseconds limit) {
  const int user_code = Here().user_code_depth;
  TheThreads().in_user_code -= user_code;
  const absl::Cleanup returned = [&] { TheThreads().in_user_code += user_code; };
  const Absence absence;
  core.mutex.Lend([&](auto& lock) { condition.wait_for(lock, limit); });
}

// The process's thread directory has two links and one more for each thread.
int ProcessThreads() {
  struct stat status;
  constexpr int kAssumeCompany = 1 << 16;
  if (stat("/proc/self/task", &status) != 0 || status.st_nlink <= 2) return kAssumeCompany;
  const int count = static_cast<int>(status.st_nlink) - 2;
  // ThreadSanitizer starts a thread of its own beside the program's second one, and never ends it.
  return count > 1 && &__tsan_init != nullptr ? count - 1 : count;
}

}  // namespace

void StartHelperThread(std::function<void()> body) {
  Threads& all = TheThreads();
  all.helpers.remove_if([](Helper& helper) {
    if (helper.ended.load()) helper.thread.join();
    return !helper.thread.joinable();
  });
  core.mutex.Harden();
  Helper& helper = all.helpers.emplace_back();
  helper.thread = std::thread([body = std::move(body), &helper]() mutable {
    {
      const Lock lock;
      --core.away;
      std::exchange(body, nullptr)();
      --TheThreads().running_helpers;
      TheThreads().closing.notify_all();
    }
    helper.ended.store(true);
  });
  ++all.running_helpers;
  ++core.away;
}

void NoteHelperBusy(bool busy) { TheThreads().busy_helpers += busy ? 1 : -1; }

bool HelpersBusy() { return threads != nullptr && threads->busy_helpers > 0 && Here().user_code_depth == 0; }

int IdleHelperThreads() { return TheThreads().running_helpers - TheThreads().busy_helpers; }

void NoteUserCode(int change) {
  Here().user_code_depth += change;
  TheThreads().in_user_code += change;
}

bool WakeSleepers() {
  if (threads == nullptr || threads->sleepers == 0) return false;
  if (std::exchange(threads->changes_seen, Changes()) != Changes()) {
    ++threads->wakings;
    threads->stuck = 0;
    threads->changed.notify_all();
  }
  return true;
}

void Sleep(std::chrono::microseconds limit, bool stuck) {
  if (FlushAfterCall()) return;
  WakeSleepers();
  Threads& all = TheThreads();
  all.changes_seen = Changes();
  ++all.sleepers;
  all.stuck += stuck ? 1 : 0;
  core.exit_work = true;
  const absl::Cleanup awake = [&, wakings = all.wakings] {
    --all.sleepers;
    if (stuck && wakings == all.wakings) --all.stuck;
  };
  WaitOn(all.changed, limit);
}

void Doze(std::chrono::microseconds duration) {
  if (FlushAfterCall()) return;
  WakeSleepers();
  WaitOn(TheThreads().closing, duration);
}

void WakeDozers() { TheThreads().closing.notify_all(); }

Company OtherThreads() {
  const Threads& all = TheThreads();
  const int alive = std::max(ProcessThreads() - IdleHelperThreads() - 1, 0);
  const int stuck = all.changes_seen == Changes() ? all.stuck : 0;
  return {alive, std::max(alive - stuck, 0), all.in_user_code > Here().user_code_depth};
}

void StopThreads() {
  const auto inside = [] { return process_ending ? threads->running_helpers : core.away; };
  while (threads != nullptr && (inside() > 0 || !threads->helpers.empty())) {
    core.closing = true;
    threads->changed.notify_all();
    threads->closing.notify_all();
    if (inside() > 0) {
      WaitOn(threads->closing, std::chrono::milliseconds(1));
      continue;
    }
    // On their way out they may release things of the user's, whose destructors may call in.
    auto helpers = std::exchange(threads->helpers, {});
    RunUserCode([&] {
      for (Helper& helper : helpers) helper.thread.join();
    });
  }
  core.closing = false;
}

void ForgetThreadsAfterFork() {
  // The parent's state is kept reachable: destroying its threads and condition variables here would be undefined.
  static auto* const inherited = new std::vector<Threads*>;
  inherited->push_back(std::exchange(threads, nullptr));
  core.away = 0;
  ++fork_count;
}

}  // namespace ascend_fake::sim
