#include "sim/models/execution.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/hash/hash.h"
#include "sim/memory/access.h"
#include "sim/memory/copy.h"
#include "sim/models/hooks.h"
#include "sim/work/scheduler.h"
#include "sim/work/threads.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr int kLaneBurst = 256;
constexpr uint64_t kTurnTasks = 1024;

// A loop whose variables stay the same for this many tasks is taken to wait for something outside it. Only a host
// kernel or callback can keep state out of sight, so a loop with neither gets there sooner.
constexpr uint64_t kStaleLimit = uint64_t{1} << 20;
constexpr uint64_t kWeightWithoutHostCode = 256;

constexpr uint64_t kHashedSourceBytes = 4096;
constexpr int32_t kDestroyTimeoutMs = 10000;

Stamp TailOf(const Stream& stream) {
  Stamp stamp = {stream.clock, {stream.timeline, stream.done}, stream.time_ns, {}, {}};
  stamp.clock.Raise(stamp.moment);
  return stamp;
}

uint64_t HashInputs(const Survey& survey) {
  uint64_t hash = 0;
  const auto add = [&](const void* address, uint64_t bytes) {
    const char* data = FindBuffer(address) != nullptr ? Peek(address, bytes) : nullptr;
    if (data != nullptr) hash = absl::HashOf(hash, std::string_view(data, bytes));
  };
  for (const ControlInput& variable : survey.variables) add(variable.address, variable.bytes);
  for (RecordedTask* task : survey.pinned_copies) {
    const auto& copy = task->entry().As<journal::Transfer>();
    add(copy.src, std::min(copy.bytes, kHashedSourceBytes));
  }
  return hash;
}

// Changes with each call, and with each task outside models.
uint64_t OutsideActivity() {
  uint64_t activity = core.calls;
  for (const Stream* stream : StreamsByTimeline()) {
    if (stream != nullptr && !stream->bound()) activity += stream->done;
  }
  return activity;
}

// What `to` is given from now on runs after what `from` has been given.
void Link(Stream& from, Stream& to) {
  if (&from == &to || !from.alive() || !to.alive() || from.role || to.role) return;
  const auto record = Make<EventRecord>();
  record->stamp.origin = core.now.origin;
  SubmitStep(from, Kind::kEventRecord, record);
  record->stamp.moment = from.last_submitted();
  SubmitStep(to, Kind::kEventWait, record);
}

void RequireReady(const Model& model) {
  if (model.state == Model::State::kCapturing) {
    Refuse(ACL_ERROR_RT_MODEL_CAPTURED, "%s is still capturing. Call aclmdlRICaptureEnd first.",
           Capitalised(Describe(model)));
  }
  if (model.state == Model::State::kBuilding) {
    RefuseIfStrict(ACL_ERROR_RT_MODEL_EXECUTE, "%s is not complete. Call aclmdlRIEndTask and aclmdlRIBuildEnd first.",
                   Capitalised(Describe(model)));
  } else if (model.state != Model::State::kReady) {
    Refuse(ACL_ERROR_RT_MODEL_EXECUTE, "%s %s.", Capitalised(Describe(model)),
           model.state == Model::State::kUpdating ? "has changes that aclmdlRIUpdate has not applied"
                                                  : "is unusable, since its capture or an update failed");
  }
}

void QueueExecution(Model& model, Stream& stream) {
  const Ref<Model> held_model = &model;
  const Ref<Stream> held_stream = &stream;
  const std::vector<Ref<Stream>> added = model.added_streams;
  for (const Ref<Stream>& other : added) Link(*other, stream);
  const auto execution = Make<Execution>(model, nullptr);
  SubmitStep(stream, Kind::kModelExecute, execution, model.shown);
  execution->Prepare();
  execution->last_task = stream.last_submitted();
  model.unfinished.push_back(execution);
  SubmitStep(stream, Kind::kModelEnd, execution, model.shown);
  execution->last_task = stream.last_submitted();
  for (const Ref<Stream>& other : added) Link(stream, *other);

  const Survey& survey = model.Surveyed();
  if (survey.calls_host || core.has_peers) {
    RunEagerly(stream);
  } else if (survey.writes_host_memory) {
    Watch(stream);
  }
}

// A blocking execution that times out is aborted, as nobody is left to wait for it.
void AwaitOrAbort(Model& model, Stream& stream, int32_t timeout_ms) {
  const Ref<Model> held = &model;
  try {
    Drain(stream, timeout_ms);
  } catch (...) {
    CancelExecutions(model);  // It may refuse too, which a destructor could not.
    throw;
  }
  if (stream.error != 0) ThrowRefusal(std::exchange(stream.error, 0), std::exchange(stream.error_reason, {}));
}

}  // namespace

Execution::Execution(Model& of_model, Execution* outer)
    : model_(&of_model), root_(outer != nullptr ? &outer->root() : nullptr) {}

void Execution::Prepare() {
  // Waits come first: one that follows a record of the same graph still takes the record before this call.
  const std::vector<ExternalUse>& uses = model_->external_uses;
  for (const ExternalUse& use : uses) externals_.push_back(use.records ? Make<EventRecord>() : use.event->latest);
  for (size_t i = 0; i < uses.size(); ++i) {
    if (!uses[i].records) continue;
    externals_[i]->stamp.origin = core.now.origin;
    uses[i].event->latest = externals_[i];
  }

  const Survey& survey = model_->Surveyed();
  if (!survey.variables.empty()) return;  // It may loop until the host changes a source.
  queued_at_ = core.now.origin.call;
  for (RecordedTask* copy : survey.pinned_copies) {
    RememberSource(sources_.emplace_back(copy->entry().As<journal::Transfer>()));
  }
}

bool Execution::Run(Stream& stream, Task& task) {
  return task.kind == Kind::kModelExecute ? Begin(stream, task) : Finish(stream, task);
}

void Execution::Dropped(Task& /*task*/) {
  if (!core.closing) Cancel();
}

bool Execution::Begin(Stream& stream, Task& task) {
  if (ended_) return true;
  if (const Ref<Execution> previous = model_->latest) {
    previous->Drive();
    if (Lenient() && previous->ended_ && !previous->InMidTask()) previous->Cancel();
    if (ended_ || model_->latest.get() != previous.get() || !previous->ended_ || !previous->Idle()) {
      NoteBlindWait();
      return ended_;
    }
    for (const Ref<Lane>& lane : previous->lanes_) {
      const Stream& earlier = *lane->stream;
      if (!stream.clock.Knows({earlier.timeline, earlier.done})) Follow(stream, task, TailOf(earlier));
    }
  }
  model_->latest = this;
  loop_.next_check = model_->root().Surveyed().tasks + kTurnTasks;
  for (const Ref<EventRecord>& record : model_->records) record->ran = false;
  for (const Preset& preset : model_->presets) {
    std::memcpy(Peek(preset.address, sizeof(preset.value)), &preset.value, sizeof(preset.value));
  }
  Stamp stamp;
  TakeStamp(stream, task, stamp);
  for (const Ref<Lane>& lane : model_->lanes) {
    if (lane->head) StartLane(*lane, 0, stamp);
  }
  return true;
}

bool Execution::Finish(Stream& stream, Task& task) {
  if (!ended_) Drive();
  if (!ended_) {
    NoteBlindWait();
    return false;
  }
  for (const Stamp& end : ends_) {
    if (!stream.clock.Knows(end.moment)) Follow(stream, task, end);
  }
  if (error_ != 0 && stream.error == 0) {
    stream.error = error_;
    stream.error_reason = error_reason_;
  }
  return true;
}

void Execution::StartLane(Lane& lane, size_t position, const Stamp& stamp) {
  if (lane.execution.get() != this) {
    lane.execution = this;
    lanes_.emplace_back(&lane);
  }
  lane.Start(position, stamp);
}

bool Execution::Idle() const {
  return std::all_of(lanes_.begin(), lanes_.end(),
                     [&](const Ref<Lane>& lane) { return lane->execution.get() != this || lane->idle(); });
}

bool Execution::InMidTask() const {
  return std::any_of(lanes_.begin(), lanes_.end(), [](const Ref<Lane>& lane) { return lane->stream->advancing; });
}

void Execution::Drive() {
  const Ref<Execution> self = this;
  Loop& loop = root().loop_;
  if (!root_) loop.turn_over = false;
  for (bool moved = true; moved && !stopping_;) {
    moved = false;
    for (size_t i = 0; i < lanes_.size(); ++i) {  // NOLINT(modernize-loop-convert): running a lane can start others.
      const Lane& lane = *lanes_[i];
      for (int n = 0; n < kLaneBurst && lane.execution.get() == this && AdvanceOne(*lane.stream); ++n) moved = true;
    }
    if (loop.turn_over) break;
  }
  if (model_->context->sticky_error != 0) stopping_ = true;
  if (stopping_) return InMidTask() ? void() : Cancel();

  // A graph has no end mark. A careless model may never reach its own.
  if (!ends_.empty() || ((model_->captured || Lenient()) && Idle())) Conclude();
  if (loop.turn_over && !root_ && OtherThreads().alive != 0) {
    RunUserCode([] { std::this_thread::sleep_for(std::chrono::microseconds(50)); });
  }
}

void Execution::Conclude() {
  if (std::exchange(ended_, true)) return;
  const bool follows_all = ends_.empty() || stopping_;
  for (const Ref<Lane>& lane : lanes_) {
    Stream& stream = *lane->stream;
    if (follows_all) ends_.push_back(TailOf(stream));
    if (const int32_t error = std::exchange(stream.error, 0); error != 0 && error_ == 0) {
      error_ = error;
      error_reason_ = std::move(stream.error_reason);
    }
  }
  Retire();
  ++core.progress;
}

void Execution::Retire() {
  // A record that was skipped or cancelled must not leave its waiters stuck.
  for (size_t i = 0; i < externals_.size() && i < model_->external_uses.size(); ++i) {
    if (model_->external_uses[i].records) externals_[i]->ran = true;
  }
  auto& unfinished = model_->unfinished;
  const auto found = std::find_if(unfinished.begin(), unfinished.end(),
                                  [&](const Ref<Execution>& other) { return other.get() == this; });
  if (found != unfinished.end()) unfinished.erase(found);
}

void Execution::Stop(int32_t code, const std::string& reason) {
  stopping_ = true;
  if (ended_ || error_ != 0) return;
  error_ = code;
  error_reason_ = reason;
}

void Execution::Cancel(int32_t code, const std::string& reason) {
  const Ref<Execution> self = this;
  Stop(code, reason);
  for (const Ref<Lane>& lane : lanes_) {
    if (lane->execution.get() == this) lane->Cancel();
  }
  Conclude();
}

void Execution::NoteReplay(const Stream& stream, const RecordedTask& recorded, Task& replayed) {
  Loop& loop = root().loop_;
  ++loop.tasks;
  loop.ran_host_code |=
      replayed.kind == Kind::kCallback || (replayed.kind == Kind::kLaunch && replayed.subject != nullptr);
  if (replayed.kind != Kind::kCopy) return;
  auto& copy = static_cast<journal::Transfer&>(replayed);
  copy.source_hashed = false;
  // The host may fill a source before a later call that the stream has waited for.
  if (recorded.source_slot >= sources_.size() || stream.clock[kHostTimeline] > queued_at_) return;
  const journal::Transfer& source = sources_[recorded.source_slot];
  if (source.origin.call != copy.origin.call) return;
  copy.source_hashed = source.source_hashed;
  copy.source_epoch = source.source_epoch;
  copy.source_hash = source.source_hash;
}

void Execution::NoteEndMark(const Stream& stream, const Task& task) {
  if (ends_.empty()) TakeStamp(stream, task, ends_.emplace_back());
}

bool Execution::MayBranch(const Stream& stream) {
  if (root_) return root_->MayBranch(stream);
  if (stopping_) return false;
  if (stream.time_ns > core.now.deadline_ns) {
    core.now.out_of_time = true;
    return false;
  }
  return loop_.tasks < loop_.next_check || CheckLoop();
}

bool Execution::CheckLoop() {
  const Survey& survey = model_->Surveyed();
  const uint64_t turn = survey.tasks + kTurnTasks;
  const uint64_t inputs = HashInputs(survey);
  loop_.stale_work += loop_.ran_host_code ? turn : turn * kWeightWithoutHostCode;
  if (inputs != std::exchange(loop_.inputs, inputs)) {
    loop_.stale_work = 0;
  } else if (loop_.parked_at) {
    if (*loop_.parked_at == OutsideActivity()) return false;
  } else if (loop_.stale_work >= kStaleLimit) {
    if (Lenient()) Stop();
    loop_.parked_at = OutsideActivity();
    return false;
  }
  tasks_in_loops += turn;
  loop_.parked_at.reset();
  loop_.ran_host_code = false;
  loop_.next_check = loop_.tasks + turn;
  loop_.turn_over = true;
  return true;
}

void ReachEndMark(Stream& stream, Task& task) {
  const Lane* lane = LaneOf(stream);
  if (lane != nullptr && lane->execution) lane->execution->NoteEndMark(stream, task);
}

void RequireEndMark(const Model& model) {
  if (model.has_end_mark) return;
  RefuseIfStrict(ACL_ERROR_RT_MODEL_EXECUTE, "%s has no end mark. Record one with aclmdlRIEndTask.",
                 Capitalised(Describe(model)));
}

void ExecuteAsync(Model& model, Stream& stream, int32_t timeout_ms) {
  RequireNotBody(model);
  RequireNotCapturing(stream);
  if (stream.bound()) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s is bound to a model. Execute on a stream that is not.",
                   Capitalised(Describe(stream)));
  }
  RequireOwnStream(stream);
  RequireOwnModel(model);
  RequireReady(model);
  const Ref<Stream> launch = stream.bound() ? stream.context->default_stream : &stream;
  const Ref<Model> held = &model;
  QueueExecution(model, *launch);
  if (launch->HasFlag(RT_STREAM_FORBIDDEN_DEFAULT)) AwaitOrAbort(model, *launch, timeout_ms);
}

void ExecuteBlocking(Model& model, int32_t timeout_ms) {
  CheckTimeout(timeout_ms);
  RequireBuilt(model);
  RequireEndMark(model);
  const Ref<Model> held = &model;
  const Ref<Stream> launch = &CreateStream(CurrentContext(), 0, 0, false);
  try {
    QueueExecution(model, *launch);
    AwaitOrAbort(model, *launch, timeout_ms);
  } catch (...) {
    EndStream(*launch);
    throw;
  }
  EndStream(*launch);
}

void AbortModel(Model& model) {
  RequireNotBody(model);
  RequireOwnModel(model);
  const Ref<Model> held = &model;
  RunExecutions(model);
  if (const Ref<Execution> running = model.latest) {
    running->Cancel(ACL_ERROR_RT_MODEL_ABORT_NORMAL, Capitalised(Describe(model)) + " was aborted.");
  }
}

void RunExecutions(Model& model) {
  const auto executions = model.unfinished;
  for (const Ref<Execution>& execution : executions) {
    if (!execution->ended()) AdvanceByAnyMeans(execution->last_task);
  }
}

void AwaitExecutions(Model& model) {
  const auto done = [&] {
    while (!model.unfinished.empty() && Advance(model.unfinished.front()->last_task)) {
    }
    return model.unfinished.empty();
  };
  const auto what = [&] { return Describe(model); };
  if (!Await(done, what, kDestroyTimeoutMs)) {
    RefuseIfStrict(ACL_ERROR_RT_MODEL_RUNNING, "%s is still running after %d ms. Let it finish first.",
                   Capitalised(Describe(model)), kDestroyTimeoutMs);
  }
  for (const Ref<Lane>& lane : model.lanes) HostFollows(*lane->stream);
}

void CancelExecutions(Model& model) {
  for (const Ref<Execution>& execution : std::exchange(model.unfinished, {})) {
    execution->Cancel(Lenient() ? 0 : ACL_ERROR_RT_MODEL_ABORT_NORMAL,
                      Capitalised(Describe(model)) + " was taken apart or timed out before it had finished.");
  }
  if (const Ref<Execution> latest = model.latest) latest->Cancel();
}

}  // namespace ascend_fake::sim
