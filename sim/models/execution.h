// Executing a model. It takes two tasks on the launch stream: one starts the head lanes, the other waits for the end.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/models/model.h"

namespace ascend_fake::sim {

// One run of a model or of a conditional task's body, and the action of both its tasks.
class Execution : public Action {
 public:
  // `outer` is the execution whose conditional task runs this one.
  Execution(Model& of_model, Execution* outer);

  bool Run(Stream& stream, Task& task) override;
  void Dropped(Task& task) override;

  // The work of the two tasks. They return false while they must wait.
  bool Begin(Stream& stream, Task& task);
  bool Finish(Stream& stream, Task& task);

  // Fixes what the real runtime fixes during the execute call: external events, and what pinned sources hold.
  void Prepare();

  void StartLane(Lane& lane, size_t position, const Stamp& stamp);
  void NoteReplay(const Stream& stream, const RecordedTask& recorded, Task& replayed);
  void NoteEndMark(const Stream& stream, const Task& task);

  // Every task that can close a loop asks first, and waits while the answer is no.
  bool MayBranch(const Stream& stream);

  // Ends it once its running task is done. Any code but 0 reaches the launch stream.
  void Stop(int32_t code = 0, const std::string& reason = {});

  // Ends it now. Not for a task of this execution.
  void Cancel(int32_t code = 0, const std::string& reason = {});

  // Runs its lanes until they end or wait, or a loop has had its turn.
  void Drive();

  Execution& root() { return root_ ? *root_ : *this; }
  EventRecord* external(size_t index) { return index < externals_.size() ? externals_[index].get() : nullptr; }
  bool ended() const { return ended_; }

  Moment last_task = {};  // On the launch stream.

 private:
  // A loop may run for ever, so it is checked after each turn of some thousand tasks.
  struct Loop {
    uint64_t tasks = 0;
    uint64_t next_check = 0;
    uint64_t inputs = 0;      // A hash of the model's variables.
    uint64_t stale_work = 0;  // Done since they last changed.
    std::optional<uint64_t> parked_at;
    bool ran_host_code = false;
    bool turn_over = false;
  };

  bool Idle() const;
  bool InMidTask() const;  // Cancelling would then wait, which a task must not.
  bool CheckLoop();
  void Conclude();
  void Retire();

  const Ref<Model> model_;
  const Ref<Execution> root_;
  std::vector<Ref<Lane>> lanes_;  // Those that it has started.
  std::vector<Ref<EventRecord>> externals_;
  std::vector<journal::Transfer> sources_;
  uint64_t queued_at_ = 0;
  std::vector<Stamp> ends_;
  Loop loop_;
  int32_t error_ = 0;
  std::string error_reason_;
  bool stopping_ = false;
  bool ended_ = false;
};

// The action of an end mark.
void ReachEndMark(Stream& stream, Task& task);

void RequireEndMark(const Model& model);

// `timeout_ms` applies to a stream whose flags make the call block.
void ExecuteAsync(Model& model, Stream& stream, int32_t timeout_ms);
void ExecuteBlocking(Model& model, int32_t timeout_ms);
void AbortModel(Model& model);

// Runs the model's queued executions as far as they go, as hardware would have by now. It may run user code.
void RunExecutions(Model& model);

// Waits for them as destroying a graph does, or refuses with ACL_ERROR_RT_MODEL_RUNNING.
void AwaitExecutions(Model& model);

void CancelExecutions(Model& model);

}  // namespace ascend_fake::sim
