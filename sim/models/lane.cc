#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/memory/access.h"
#include "sim/models/execution.h"
#include "sim/models/model.h"
#include "sim/work/scheduler.h"

namespace ascend_fake::sim {

Instruction::Instruction(const Task& task) : action(ActionOf(task)), entry_(task.size / sizeof(uint64_t)) {
  std::memcpy(entry_.data(), &task, task.size);
  if (task.kind == Kind::kLaunch) buffers = ArgumentBuffers(task.As<Launch>());
}

RecordedTask::RecordedTask(const Task& task, Lane& on_lane)
    : instruction(task), lane(&on_lane), position(on_lane.program.size()), sequence(on_lane.model->tasks_recorded++) {
  owned_by_caller = false;
}

void RecordedTask::Replace(Instruction replacement) {
  if (lane == nullptr) return;
  Task& task = replacement.task();
  task.stream = entry().stream;
  task.stream_id = entry().stream_id;
  task.task_id = entry().task_id;
  task.timeline = entry().timeline;
  task.flags = entry().flags;
  instruction = std::move(replacement);
  lane->model->NoteChange();
}

Lane::Lane(Model& in_model, Stream& on_stream, bool is_head) : model(&in_model), stream(&on_stream), head(is_head) {}

Lane::~Lane() = default;

Stream& Lane::Admit(Stream& given, Kind /*kind*/) {
  if (program.size() + 1 >= kQueueDepth && !model->captured && !given.HasFlag(RT_STREAM_HUGE)) {
    RefuseIfStrict(ACL_ERROR_RT_STREAM_TASK_FULL,
                   "%s holds %d tasks, the most that a model's stream can. Bind another.", Capitalised(Describe(given)),
                   program.size());
  }
  return given;
}

void Lane::Take(Stream& /*given*/, Task& task) {
  program.push_back(Make<RecordedTask>(task, *this));
  model->last_task_id = task.task_id;
  model->last_stream_id = static_cast<uint32_t>(task.stream_id);
  model->NoteChange();
}

void Lane::Start(size_t position, const Stamp& stamp) {
  start_at_ = position;
  const auto same = std::find_if(starters_.begin(), starters_.end(),
                                 [&](const Stamp& other) { return other.moment.timeline == stamp.moment.timeline; });
  (same != starters_.end() ? *same : starters_.emplace_back()) = stamp;
}

RecordedTask* Lane::Next() {
  while (counter_ < program.size() || start_at_) {
    if (counter_ >= program.size()) {
      counter_ = *std::exchange(start_at_, std::nullopt);
      to_follow_ = std::exchange(starters_, {});
    } else if (RecordedTask& task = *program[counter_++]; !task.disabled) {
      return &task;
    }
  }
  StopHere();
  return nullptr;
}

bool Lane::Feed(Stream& /*given*/) {
  RecordedTask* recorded = Next();
  if (recorded == nullptr) return false;
  Task& task = Replay(*stream, recorded->entry());
  for (const Stamp& stamp : to_follow_) {
    // The time before a lane starts does not count against its first task's timeout.
    stream->time_ns = std::max(stream->time_ns, stamp.time_ns);
    Follow(*stream, task, stamp);
  }
  to_follow_.clear();
  execution->NoteReplay(*stream, *recorded, task);
  if (task.kind == Kind::kLaunch) {
    CheckReplay(task.As<Launch>(), recorded->instruction.buffers);
  } else if (task.kind == Kind::kCopy || task.kind == Kind::kSet) {
    WillUse(task, task.As<journal::Transfer>().dst, kDestination, true);
    WillUse(task, task.As<journal::Transfer>().src, kSource);
  }
  return true;
}

void Lane::Cancel() {
  StopHere();
  start_at_.reset();
  starters_.clear();
  // What the stream was given before it was bound is not the model's to drop.
  if (model == nullptr || stream->front == nullptr || !stream->front->Has(journal::kReplayed)) return;
  stream->advancing ? DropTasks(*stream) : DiscardQueue(*stream);
}

void Lane::ForgetProgram() {
  for (const Ref<RecordedTask>& task : program) {
    task->lane = nullptr;
    if (task->alive()) Unregister(*task);
  }
  program.clear();
  if (model != nullptr) model->NoteChange();
}

RecordedTask* Lane::FindTask(uint32_t task_id) const {
  if (program.empty()) return nullptr;
  const uint32_t position = task_id - program.front()->entry().task_id;
  return position < program.size() && program[position]->entry().task_id == task_id ? program[position].get() : nullptr;
}

void Lane::StreamEnding(Stream& /*given*/) {
  if (model == nullptr) return;
  const Ref<Lane> self = this;
  ForgetProgram();
  std::vector<Ref<Lane>>& lanes = std::exchange(model, nullptr)->lanes;
  lanes.erase(std::remove_if(lanes.begin(), lanes.end(), [&](const Ref<Lane>& lane) { return lane.get() == this; }),
              lanes.end());
  Cancel();
  execution = nullptr;
  stream->role = nullptr;
}

}  // namespace ascend_fake::sim
