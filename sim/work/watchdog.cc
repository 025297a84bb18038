// Runs deferred work for a host that waits for it without calling us: by spinning on pinned memory, or in another
// process.
#include <algorithm>

#include "sim/work/scheduler.h"
#include "sim/work/threads.h"

namespace ascend_fake::sim {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;
using RealClock = std::chrono::steady_clock;

// Running the work hides a missing synchronise, so the first spell is longer than a busy machine pauses a thread. A
// program that needs it again and again is one that spins, and gets shorter ones.
constexpr microseconds kFirstSpell = milliseconds(250);
constexpr microseconds kShortestSpell = milliseconds(1);
// A host may also make other calls while it spins, so work waits no longer than this many spells in any case.
constexpr int kSpellsWithCalls = 4;
constexpr microseconds kRetryPeriod = milliseconds(1);
constexpr microseconds kIdle = std::chrono::hours(1);

class Watchdog {
 public:
  void Watch(Stream& stream) {
    if (stream.watched_until == 0) watched_.push_back({&stream});
    stream.watched_until = stream.submitted;
    if (idle_ || started_in_fork_ != fork_count) Rouse();
  }

  void KeepTrying() {
    if (!std::exchange(retrying_, true) || started_in_fork_ != fork_count) Rouse();
  }

 private:
  struct Watched {
    Ref<Stream> stream;
    uint64_t unseen_tick = 0;  // The host has not waited for this tick since `since`.
    RealClock::time_point since = {};
  };

  void Rouse() {
    idle_ = false;
    if (std::exchange(started_in_fork_, fork_count) == fork_count) return WakeDozers();
    StartHelperThread([this] { Run(); });
  }

  void Run() {
    uint64_t calls = core.calls;
    auto last_call = RealClock::now();
    while (!core.closing) {
      idle_ = watched_.empty() && !retrying_;
      Doze(idle_ ? kIdle : retrying_ ? kRetryPeriod : spell_ / 4);
      if (core.closing) return;
      const auto now = RealClock::now();
      if (std::exchange(calls, core.calls) != core.calls) last_call = now;
      NoteHelperBusy(true);
      ForgetSeenWork(now);
      RunOverdueWork(now, /*quiet=*/now - last_call >= spell_);
      retrying_ = RunEagerWork() && retrying_;
      NoteHelperBusy(false);
    }
  }

  void ForgetSeenWork(RealClock::time_point now) {
    for (Watched& watched : watched_) {
      Stream& stream = *watched.stream;
      const uint64_t seen = Host().clock[stream.timeline];
      if (seen >= watched.unseen_tick) watched = {&stream, stream.watched_until, now};
      if (seen >= stream.watched_until) stream.watched_until = 0;
    }
    const auto all_seen = [](const Watched& watched) { return watched.stream->watched_until == 0; };
    watched_.erase(std::remove_if(watched_.begin(), watched_.end(), all_seen), watched_.end());
  }

  // The host may see the bytes arrive, so it counts as knowing that the work is done.
  void RunOverdueWork(RealClock::time_point now, bool quiet) {
    const uint64_t progress = core.progress;
    for (const Watched& watched : std::vector(watched_)) {
      if (!quiet && now - watched.since < kSpellsWithCalls * spell_) continue;
      AdvanceByAnyMeans({watched.stream->timeline, watched.stream->watched_until});
      HostFollows(*watched.stream);
    }
    if (core.progress != progress) spell_ = std::max(spell_ / 4, kShortestSpell);
  }

  std::vector<Watched> watched_;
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
