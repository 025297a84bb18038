// Runs deferred work for a host that waits for it without calling us: by spinning on pinned memory, or in another
// process.
#include <algorithm>

#include "sim/work/scheduler.h"
#include "sim/work/threads.h"

namespace ascend_fake::sim {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

// Running the work hides a missing synchronise, so the first spell is longer than a busy machine pauses a thread. A
// program that needs it again and again is one that spins, and gets shorter ones.
constexpr microseconds kFirstSpell = milliseconds(250);
constexpr microseconds kShortestSpell = milliseconds(1);
constexpr microseconds kRetryPeriod = milliseconds(1);
constexpr microseconds kIdle = std::chrono::hours(1);

class Watchdog {
 public:
  void Watch(Stream& stream) {
    if (stream.watched_until == 0) watched_.emplace_back(&stream);
    stream.watched_until = stream.submitted;
    if (idle_ || started_in_fork_ != fork_count) Rouse();
  }

  void KeepTrying() {
    if (!std::exchange(retrying_, true) || started_in_fork_ != fork_count) Rouse();
  }

 private:
  void Rouse() {
    idle_ = false;
    if (std::exchange(started_in_fork_, fork_count) == fork_count) return WakeDozers();
    StartHelperThread([this] { Run(); });
  }

  void Run() {
    uint64_t calls = core.calls;
    auto last_call = std::chrono::steady_clock::now();
    while (!core.closing) {
      idle_ = watched_.empty() && !retrying_;
      Doze(idle_ ? kIdle : retrying_ ? kRetryPeriod : spell_ / 4);
      if (core.closing) return;
      const auto now = std::chrono::steady_clock::now();
      if (std::exchange(calls, core.calls) != core.calls) last_call = now;
      NoteHelperBusy(true);
      ForgetSeenWork();
      if (now - last_call >= spell_) RunWatchedWork();
      retrying_ = RunEagerWork() && retrying_;
      NoteHelperBusy(false);
    }
  }

  void ForgetSeenWork() {
    const auto seen = [](const Ref<Stream>& stream) {
      if (Host().clock.Knows({stream->timeline, stream->watched_until})) stream->watched_until = 0;
      return stream->watched_until == 0;
    };
    watched_.erase(std::remove_if(watched_.begin(), watched_.end(), seen), watched_.end());
  }

  // The host may see the bytes arrive, so it counts as knowing that the work is done.
  void RunWatchedWork() {
    for (const Ref<Stream>& stream : std::vector(watched_)) {
      const uint64_t progress = core.progress;
      AdvanceByAnyMeans({stream->timeline, stream->watched_until});
      HostFollows(*stream);
      if (core.progress != progress) spell_ = std::max(spell_ / 4, kShortestSpell);
    }
  }

  std::vector<Ref<Stream>> watched_;
  microseconds spell_ = kFirstSpell;
  uint32_t started_in_fork_ = 0;
  bool idle_ = false;
  bool retrying_ = false;
};

}  // namespace

void Watch(Stream& stream) {
  if (stream.front != nullptr && !Options().run_at_once) PerMachine<Watchdog>().Watch(stream);
}

void KeepTryingEagerWork() { PerMachine<Watchdog>().KeepTrying(); }

}  // namespace ascend_fake::sim
