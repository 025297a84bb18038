#include "sim/work/scheduler.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "sim/kernels/launch.h"
#include "sim/memory/copy.h"
#include "sim/models/hooks.h"
#include "sim/work/failures.h"
#include "sim/work/notify.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

struct Scheduler {
  std::vector<Stream*> streams = {nullptr};  // Timeline 0 is the host's.
  std::vector<Moment> free_timelines;        // With the tick that each had reached.
  std::vector<Ref<Stream>> eager;
  bool blind_wait = false;

  // What the host knew at `snapshot_version`, shared by the streams that are given it.
  Ref<Action> snapshot;
  uint64_t snapshot_version = 0;
};

ASCEND_FAKE_INLINE void PopFront(Stream& stream) {
  Task& task = *stream.front;
  stream.front = task.next;
  stream.done = task.tick;
  stream.clock.Move(task.moment());
  ++core.progress;
  if (task.subject != nullptr) ActionOf(task)->Release();
  Unpin(task);
}

void DropFront(Stream& stream) {
  if (Action* action = ActionOf(*stream.front)) action->Dropped(*stream.front);
  PopFront(stream);
}

ASCEND_FAKE_INLINE bool RunFront(Stream& stream) {
  Task& task = *stream.front;
  stream.clock.Move({kHostTimeline, std::max<uint64_t>(task.origin.call, stream.clock.HostTick())});
  const uint64_t start_ns = stream.time_ns = std::max(stream.time_ns, task.time_ns);
  if (task.subject != nullptr) {
    if (!ActionOf(task)->Run(stream, task)) return false;
  } else if (task.kind == Kind::kLaunch) {
    auto& launch = static_cast<Launch&>(task);
    if (launch.device_args) LoadArguments(stream, launch);
  } else if (task.kind <= Kind::kSet) {
    RunTransfer(stream, static_cast<journal::Transfer&>(task));
  }
  const bool does_work = task.kind <= Kind::kSet || task.kind == Kind::kOtherTask;
  if (stream.time_ns == start_ns && does_work) stream.time_ns += kTaskNs;
  task.time_ns = start_ns;
  task.end_ns = stream.time_ns;
  task.flags |= journal::kRan;
  PopFront(stream);
  return true;
}

// A stream that is already advancing is waiting further up this call chain, or is in user code on another thread.
template <typename Body>
inline void WhileAdvancing(Stream& stream, const Body& body) {
  if (stream.advancing) return;
  const Ref<Stream> keep = &stream;
  stream.advancing = true;
  const absl::Cleanup finish = [&] { stream.advancing = false; };
  body();
}

// Where a wait ends for the host: other threads' calls since it began are not ordered after it.
Moment HostNow() { return {kHostTimeline, core.calls}; }

}  // namespace

void AttachTimeline(Stream& stream) {
  Scheduler& scheduler = PerMachine<Scheduler>();
  if (scheduler.free_timelines.empty()) {
    stream.timeline = static_cast<uint32_t>(scheduler.streams.size());
    scheduler.streams.push_back(&stream);
    return;
  }
  const Moment reached = scheduler.free_timelines.back();
  scheduler.free_timelines.pop_back();
  stream.timeline = reached.timeline;
  stream.submitted = stream.done = reached.tick;
  scheduler.streams[stream.timeline] = &stream;
}

void DetachTimeline(Stream& stream) {
  Scheduler& scheduler = PerMachine<Scheduler>();
  scheduler.streams[stream.timeline] = nullptr;
  scheduler.free_timelines.push_back(stream.last_submitted());
}

const std::vector<Stream*>& StreamsByTimeline() { return PerMachine<Scheduler>().streams; }

bool Advance(Stream& stream, uint64_t tick) {
  if (stream.done >= tick) return true;
  bool reached = false;
  WhileAdvancing(stream, [&] {
    while (stream.done < tick && stream.front != nullptr && !stream.halted && RunFront(stream)) {
    }
    reached = stream.done >= tick;
  });
  return reached;
}

bool Advance(Moment moment) {
  Stream* stream = StreamsByTimeline()[moment.timeline];
  return stream == nullptr || Advance(*stream, moment.tick);
}

bool AdvanceOne(Stream& stream) {
  if (stream.front == nullptr) {
    const Ref<Role> role = stream.role;
    if (!role || stream.advancing || stream.halted || !role->Feed(stream) || stream.front == nullptr) return false;
  }
  return Advance(stream, stream.front->tick);
}

bool AdvanceAll() {
  const uint64_t before = core.progress;
  // A chain of value waits would otherwise take a round of all the streams for each link.
  AdvanceToOldestSignal();
  if (core.progress != before) return true;
  const auto& streams = StreamsByTimeline();
  for (size_t timeline = 1; timeline < streams.size(); ++timeline) {
    if (streams[timeline] != nullptr) AdvanceOne(*streams[timeline]);
  }
  return core.progress != before;
}

bool AdvanceByAnyMeans(Moment moment) {
  const uint64_t looped = tasks_in_loops;
  while (!Advance(moment)) {
    if (!AdvanceAll() || tasks_in_loops != looped) return false;
  }
  return true;
}

void NoteBlindWait() { PerMachine<Scheduler>().blind_wait = true; }

void RunEagerly(Stream& stream) {
  if (stream.front == nullptr) return;
  if (stream.eager_until == 0) PerMachine<Scheduler>().eager.emplace_back(&stream);
  stream.eager_until = stream.submitted;
  core.exit_work = true;
}

bool RunEagerWork() {
  Scheduler* scheduler = per_machine_state<Scheduler>;
  if (scheduler == nullptr || core.closing) return false;
  auto& eager = scheduler->eager;
  const uint64_t looped = tasks_in_loops;
  while (!eager.empty() && tasks_in_loops - looped < kLoopAllowance) {
    const uint64_t before = core.progress;
    scheduler->blind_wait = false;
    for (size_t i = 0; i < eager.size(); ++i)
      Advance(*eager[i], eager[i]->eager_until);  // User code may change the list.
    const auto finished = [](const Ref<Stream>& stream) {
      if (stream->done >= stream->eager_until) stream->eager_until = 0;
      return stream->eager_until == 0;
    };
    eager.erase(std::remove_if(eager.begin(), eager.end(), finished), eager.end());
    if (core.progress == before && !(scheduler->blind_wait && AdvanceAll())) break;
  }
  return !eager.empty();
}

void SkipFront(Stream& stream) {
  Task& task = *stream.front;
  task.flags |= journal::kRan;
  task.end_ns = stream.time_ns = std::max(stream.time_ns, task.time_ns);
  DropFront(stream);
}

void DiscardQueue(Stream& stream) {
  while (stream.front != nullptr) DropFront(stream);
}

void DropTasks(Stream& stream) {
  const Ref<Stream> keep = &stream;
  if (stream.advancing) {
    const absl::Cleanup resume = [&, was_halted = std::exchange(stream.halted, true)] { stream.halted = was_halted; };
    Await([&] { return !stream.advancing; }, [&] { return "the kernel that is running on " + Describe(stream); });
  }
  DiscardQueue(stream);
  HostFollows(stream);
}

void TakeStamp(const Stream& stream, const Task& task, Stamp& stamp) {
  stamp.clock = stream.clock;
  stamp.clock.Raise(task.moment());
  stamp.moment = task.moment();
  stamp.time_ns = stream.time_ns;
  stamp.origin = task.origin;
  stamp.merged.clear();
}

void Merge(Stamp& stamp, const Stamp& later) {
  auto& merged = stamp.merged;
  if (stamp.moment.tick != 0) merged.push_back(stamp.moment);
  const auto implied = [&](Moment moment) { return later.clock.Knows(moment); };
  merged.erase(std::remove_if(merged.begin(), merged.end(), implied), merged.end());
  stamp.clock.Join(later.clock);
  stamp.moment = later.moment;
  stamp.time_ns = std::max(stamp.time_ns, later.time_ns);
  stamp.origin = later.origin;
}

void Follow(Stream& stream, Task& task, const Stamp& stamp, const void* via) {
  if (task.kind == Kind::kEventWait || task.kind == Kind::kNotifyWait) {
    const uint64_t timeout_ns = task.As<journal::Step>().timeout_s * kNsPerSecond;
    if (timeout_ns != 0 && stamp.time_ns > stream.time_ns + timeout_ns) return FailWait(stream, task);
  }
  stream.clock.Join(stamp.clock);
  stream.learned = true;
  stream.time_ns = std::max(stream.time_ns, stamp.time_ns);
  if (via != nullptr) NoteWait(stream, via, task.origin, stamp);
  for (const Moment other : stamp.merged) WriteEdge(other, task.moment(), task.origin);
  WriteEdge(stamp.moment, task.moment(), task.origin);
}

void FollowHost(Stream& stream, const Task& task) {
  stream.clock.Join(Host().clock);
  stream.clock.Raise(HostNow());
  NoteHostMayHaveWritten();
  WriteEdge(HostNow(), task.moment(), task.origin);
}

void HostFollows(const Stamp& stamp) {
  HostKnowledge& host = Host();
  core.host_time_ns = std::max(core.host_time_ns, stamp.time_ns);
  if (host.clock.Knows(stamp.moment)) return;
  host.clock.Join(stamp.clock);
  ++host_version;
  WriteEdge(stamp.moment, HostNow(), core.now.origin);
  CheckSourcesOfFinishedCopies(host.clock);
}

void HostFollows(Stream& stream) {
  HostKnowledge& host = Host();
  const Moment done = {stream.timeline, stream.done};
  core.host_time_ns = std::max(core.host_time_ns, stream.time_ns);
  if (host.clock.Knows(done)) return;
  std::exchange(stream.learned, false) ? host.clock.Join(stream.clock) : host.clock.Raise(done);
  // What the host has just learned is no news to this stream.
  if (stream.host_version == host_version++) stream.host_version = host_version;
  WriteEdge(done, HostNow(), core.now.origin);
  CheckSourcesOfFinishedCopies(host.clock);
}

void ShareHostKnowledge(Stream& stream) {
  const HostKnowledge& host = Host();
  stream.host_version = host_version;
  if (stream.front == nullptr) {
    stream.clock.Raise({stream.timeline, stream.done});
    stream.clock.Join(host.clock);
    return WriteEdge(HostNow(), {stream.timeline, stream.submitted + 1}, core.now.origin);
  }

  // The tasks ahead were queued before the host knew this, so the news travels behind them, as a hidden task.
  Scheduler& scheduler = PerMachine<Scheduler>();
  if (scheduler.snapshot_version != host_version) {
    scheduler.snapshot_version = host_version;
    scheduler.snapshot = Do([clock = host.clock](Stream& running, Task& task) {
      running.clock.Join(clock);
      WriteEdge({kHostTimeline, task.origin.call}, task.moment(), task.origin);
    });
  }
  Task& task = Append<Task>(Kind::kPadding);
  task.timeline = stream.timeline;
  task.tick = stream.submitted + 1;
  task.next = nullptr;
  task.subject = scheduler.snapshot.get();
  Enqueue(stream, task);
}

}  // namespace ascend_fake::sim
