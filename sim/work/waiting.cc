#include "sim/work/waiting.h"

#include <chrono>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "sim/checks/findings.h"
#include "sim/models/hooks.h"
#include "sim/sharing/peers.h"
#include "sim/work/failures.h"
#include "sim/work/scheduler.h"
#include "sim/work/threads.h"

namespace ascend_fake::sim {
namespace {

using journal::Step;
using std::chrono::milliseconds;
using RealClock = std::chrono::steady_clock;

// Threads end and write memory without telling us, so a sleeper looks again this often.
constexpr milliseconds kLookAgain(2);

// What another process is doing cannot be seen, so one that is running gets longer.
constexpr int kGracePeriodsForPeers = 24;

// Tracks for how long, in real time, nothing has moved. Calls that only ask or wait are no movement.
class Stillness {
 public:
  void DiscountCall() { ++idle_calls_; }

  RealClock::duration Measure() {
    const uint64_t movement = core.progress + core.calls - std::min(idle_calls_, core.calls);
    if (movement > movement_) Restart();
    movement_ = std::max(movement_, movement);
    return RealClock::now() - since_;
  }

  void Restart() { since_ = RealClock::now(); }

 private:
  uint64_t idle_calls_ = 0;
  uint64_t movement_ = 0;
  RealClock::time_point since_;
};

bool IsWait(const Task& task) {
  return task.kind == Kind::kEventWait || task.kind == Kind::kNotifyWait || task.kind == Kind::kValueWait;
}

bool BlockedOnWait(const Stream* stream) {
  return stream != nullptr && stream->front != nullptr && IsWait(*stream->front) && !stream->advancing &&
         !stream->halted;
}

uint32_t TimeoutOfFront(const Stream& stream) { return stream.front->As<Step>().timeout_s; }
uint64_t ExpiryOf(const Stream& stream) { return stream.time_ns + TimeoutOfFront(stream) * kNsPerSecond; }

// The blocked stream whose wait times out first, or null.
Stream* NextToTimeOut() {
  Stream* next = nullptr;
  for (Stream* stream : StreamsByTimeline()) {
    if (!BlockedOnWait(stream) || TimeoutOfFront(*stream) == 0) continue;
    if (next == nullptr || ExpiryOf(*stream) < ExpiryOf(*next)) next = stream;
  }
  return next;
}

bool OverdueInRealTime(const Stream& stream) {
  return PerMachine<Stillness>().Measure() >= std::chrono::seconds(TimeoutOfFront(stream));
}

void TimeOut(Stream& stream) {
  FailWait(stream, *stream.front);
  SkipFront(stream);
}

// Old tests wait for what only a real kernel or another rank would send, and their stub never blocks.
bool SkipABlockedWait() {
  if (!Lenient() || Options().findings.Has(FindingId::kDeadlock)) return false;
  for (Stream* stream : StreamsByTimeline()) {
    if (!BlockedOnWait(stream)) continue;
    SkipFront(*stream);
    return true;
  }
  return false;
}

std::string WhatBlocks(const Stream& stream) {
  const Task& task = *stream.front;
  if (stream.halted) return "on a stopped stream";
  if (stream.advancing) return "under way";
  if (task.kind == Kind::kLaunch) return "held by a closed gate";
  if (task.kind == Kind::kCallback) return "waiting for its function to be run and to return";
  if (task.kind == Kind::kValueWait) return absl::StrCat("waiting for the value ", task.As<Step>().word(0));
  const std::string object = task.IsTask() && task.kind > Kind::kSet ? DescribeHandle(task.As<Step>().handle) : "";
  return object.empty() ? "blocked" : "waiting for " + object;
}

[[noreturn]] void ReportDeadlock(const std::string& what, bool after_grace) {
  constexpr int kMaxRows = 8;
  Finding finding(FindingId::kDeadlock);
  finding.first.actor = HostActor();
  finding.summary = absl::StrCat(NameOf(core.now.origin.api), " waits for ", what, ", and nothing can end that wait.");
  finding.rows = Row("wait", core.now.origin);
  int blocked = 0;
  for (Stream* stream : StreamsByTimeline()) {
    if (stream == nullptr || stream->front == nullptr) continue;
    stream->deadlocked_at = stream->done;
    if (stream->front->IsTask() && ++blocked <= kMaxRows) {
      finding.rows += Row("blocked", Access{ActorOf(*stream->front)}, WhatBlocks(*stream));
    }
  }
  if (blocked > kMaxRows) absl::StrAppend(&finding.rows, "  and ", blocked - kMaxRows, " more streams\n");
  finding.why = after_grace ? absl::StrFormat(
                                  "other threads or processes exist, but nothing has moved for %d ms "
                                  "(MachineOptions::grace_period_ms).",
                                  Options().grace_period_ms)
                            : "no queued work can run, and no other thread or process is able to act.";
  finding.fix = "queue the record or write that is awaited before this call, and not behind a wait that depends on it.";
  std::string reason = finding.summary;
  Raise(std::move(finding));
  ThrowRefusal(ACL_ERROR_RT_WAIT_TIMEOUT, std::move(reason));
}

// Nothing that is queued can run: decides between timing out, deadlock and waiting for someone else.
__attribute__((noinline)) bool AwaitOthers(absl::FunctionRef<bool()> done, absl::FunctionRef<std::string()> what,
                                           int32_t timeout_ms, Patience patience) {
  const bool serves = patience == Patience::kServes;
  const bool timed = timeout_ms != kForever;
  const auto start = RealClock::now();
  Stillness& stillness = PerMachine<Stillness>();
  if (serves || timed) stillness.DiscountCall();
  for (;;) {
    if (core.closing && !process_ending) {
      Refuse(ACL_ERROR_RT_DEVICE_TASK_ABORT, "The machine was replaced during this call.");
    }
    if (!serves && AdvanceAll()) {
      if (done()) return true;
      continue;
    }

    // Counted before the last look, as a thread may act and end in between.
    const Company company = OtherThreads();
    const uint64_t progress = core.progress;
    core.now.out_of_time = false;
    if (done()) return true;
    if (core.progress != progress) continue;
    const bool alone = !core.has_peers && (serves ? company.alive : company.active) == 0;
    if (serves && alone && AdvanceAll()) continue;

    Stream* next_to_time_out = serves && !alone ? nullptr : NextToTimeOut();
    if (next_to_time_out != nullptr && ExpiryOf(*next_to_time_out) <= core.now.deadline_ns &&
        (alone || OverdueInRealTime(*next_to_time_out))) {
      TimeOut(*next_to_time_out);
      continue;
    }
    if (timed && (alone || core.now.out_of_time || RealClock::now() - start >= milliseconds(timeout_ms))) {
      if (!serves && alone && SkipABlockedWait()) continue;
      if (!serves || alone) core.host_time_ns = std::max(core.host_time_ns, core.now.deadline_ns);
      return false;
    }
    if (company.in_user_code) stillness.Restart();
    const auto grace = milliseconds(Options().grace_period_ms);
    const auto still_for = std::min(stillness.Measure(), RealClock::now() - start);
    const bool hopeless = !serves && next_to_time_out == nullptr && still_for >= grace &&
                          (still_for >= grace * kGracePeriodsForPeers || !PeersMayAct());
    if (!timed && (alone || hopeless)) {
      if (SkipABlockedWait()) continue;
      ReportDeadlock(what(), !alone);
    }
    Sleep(kLookAgain, /*stuck=*/!timed);
  }
}

// Waits until the stream has run `tick`, its context has failed or it was aborted.
bool AwaitTick(Stream& stream, uint64_t tick, int32_t timeout_ms, const char* what) {
  const uint32_t aborts = stream.aborts;
  const bool reached = Await([&] { return Advance(stream, tick) || stream.context->sticky_error != 0; },
                             [&] { return what + Describe(stream); }, timeout_ms);
  if (stream.aborts != aborts) Refuse(stream.abort_code, "The work on %s was aborted.", Describe(stream));
  return reached;
}

// The device runs these by itself, so the host has nothing to wait for.
bool IgnoresSynchronise(const Stream& stream) {
  return stream.HasFlag(RT_STREAM_PERSISTENT | RT_STREAM_AICPU | RT_STREAM_CP_PROCESS_USE);
}

void TakeError(Stream& stream) {
  if (stream.error != 0) ThrowRefusal(std::exchange(stream.error, 0), std::move(stream.error_reason));
}

}  // namespace

void CheckTimeout(int32_t timeout_ms) {
  if (timeout_ms > 0 || timeout_ms == kForever) return;
  RefuseParam("The timeout is %d. Give milliseconds, or -1 to wait for ever.", timeout_ms);
}

bool Await(absl::FunctionRef<bool()> done, absl::FunctionRef<std::string()> what, int32_t timeout_ms,
           Patience patience) {
  const uint64_t deadline_ns = timeout_ms < 0 ? kNever : core.host_time_ns + uint64_t{1000000} * timeout_ms;
  const absl::Cleanup restore = [outer = std::exchange(core.now.deadline_ns, deadline_ns)] {
    core.now.deadline_ns = outer;
  };
  return done() || AwaitOthers(done, what, std::max(timeout_ms, kForever), patience);
}

bool Poll(Moment moment) {
  const Ref<Stream> stream = StreamsByTimeline()[moment.timeline];
  if (!stream) return true;
  if (stream->done < moment.tick && std::exchange(stream->polled, true) && !AdvanceByAnyMeans(moment)) {
    PerMachine<Stillness>().DiscountCall();
    Stream* next = NextToTimeOut();
    if (next != nullptr && OverdueInRealTime(*next)) TimeOut(*next);
  }
  if (stream->done < moment.tick) return false;
  stream->polled = false;
  return true;
}

void Drain(Stream& stream, int32_t timeout_ms) {
  const Ref<Stream> keep = &stream;
  if (stream.front != nullptr && !AwaitTick(stream, stream.submitted, timeout_ms, "")) {
    Refuse(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "%s did not finish in %d ms. Its work goes on.",
           Capitalised(Describe(stream)), timeout_ms);
  }
  stream.polled = false;
  HostFollows(stream);
}

void AwaitRoom(Stream& stream) {
  const Ref<Stream> keep = &stream;
  while (stream.submitted - stream.done >= kQueueDepth) {
    const uint64_t tick = stream.submitted - kQueueDepth + 1;
    if (!Advance(stream, tick)) AwaitTick(stream, tick, kForever, "room in the full queue of ");
    RequireHealthy(*stream.context);
  }
  if (!stream.alive()) Refuse(ACL_ERROR_RT_INVALID_HANDLE, "The stream was destroyed during this call.");
}

void SynchronizeStream(Stream& stream, int32_t timeout_ms) {
  CheckTimeout(timeout_ms);
  RequireNotCapturing(stream);
  if (IgnoresSynchronise(stream)) return;
  CurrentContext();
  const Ref<Stream> keep = &stream;
  // Whichever thread ran the failing task, its error tells the host that the work before it is over.
  if (stream.context->sticky_error != 0) HostFollows(stream);
  RequireHealthy(*stream.context);
  Drain(stream, timeout_ms);
  TakeError(stream);
  RequireHealthy(*stream.context);
}

void SynchronizeContext(Context& context, int32_t timeout_ms) {
  CheckTimeout(timeout_ms);
  if (context.open_captures > 0) Refuse(ACL_ERROR_RT_STREAM_CAPTURED, "A stream of this context is being captured.");
  const Ref<Context> keep = &context;
  std::vector<Ref<Stream>> streams;
  const Clock& known = Host().clock;
  for (Stream* stream : context.streams) {
    if (!known.Knows(stream->last_submitted()) || stream->error != 0 || stream->polled) streams.emplace_back(stream);
  }
  for (const Ref<Stream>& stream : streams) {
    if (context.sticky_error != 0 && !stream->role) HostFollows(*stream);
  }
  RequireHealthy(context);
  for (const Ref<Stream>& stream : streams) {
    if (!stream->role && stream->alive()) Drain(*stream, timeout_ms);
  }
  Stream* first_failed = nullptr;
  for (const Ref<Stream>& stream : streams) {
    if (stream->role || stream->error == 0) continue;
    first_failed == nullptr ? void(first_failed = stream.get()) : void(stream->error = 0);
  }
  if (first_failed != nullptr) TakeError(*first_failed);
  RequireHealthy(context);
}

bool QueryStream(Stream& stream) {
  RequireNotCapturing(stream);
  if (IgnoresSynchronise(stream)) return true;
  CurrentContext();
  const Ref<Stream> keep = &stream;
  const bool complete = Poll(stream.last_submitted());
  if (complete || stream.context->sticky_error != 0) HostFollows(stream);
  RequireHealthy(*stream.context);
  return complete;
}

}  // namespace ascend_fake::sim

void ascend_fake::RunPendingWork() {
  const sim::Lock lock;
  // A model may loop for as long as the host lets it.
  const uint64_t looped = sim::tasks_in_loops;
  // Most work needs no other stream, and a round for each task would visit all the idle ones.
  const auto& streams = sim::StreamsByTimeline();
  for (size_t timeline = 1; timeline < streams.size(); ++timeline) {
    if (sim::Stream* stream = streams[timeline]) sim::Advance(*stream, stream->submitted);
  }
  while (sim::tasks_in_loops - looped < sim::kLoopAllowance) {
    if (sim::AdvanceAll()) continue;
    if (!sim::HelpersBusy()) return;
    sim::Sleep(sim::kLookAgain, /*stuck=*/true);
  }
}
