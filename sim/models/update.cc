#include "sim/models/update.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "sim/kernels/binary.h"
#include "sim/kernels/host_kernel.h"
#include "sim/memory/access.h"
#include "sim/memory/builtin_tasks.h"
#include "sim/models/execution.h"
#include "sim/models/hooks.h"
#include "sim/models/inspection.h"
#include "sim/work/failures.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kRawUpdateBytes = 40;

// The role of a stream whose tasks are to replace others.
class Collector : public Role {
 public:
  explicit Collector(TaskGroup* for_group) : group(for_group) {}

  Stream& Admit(Stream& stream, Kind kind) override {
    if (group && kind != Kind::kLaunch) {
      Refuse(ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT, "%s is updating a task group, so it takes only kernels.",
             Capitalised(Describe(stream)));
    }
    if (group && taken.size() == group->tasks.size()) {
      Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "The task group has %d kernels, and all are replaced already.", taken.size());
    }
    return stream;
  }
  void Take(Stream& /*stream*/, Task& task) override { taken.emplace_back(task); }
  void StreamEnding(Stream& /*stream*/) override {
    if (group) group->updating = false;
  }

  const Ref<TaskGroup> group;
  std::vector<Instruction> taken;
};

Collector* CollectorOf(const Stream& stream) {
  return stream.bound() || stream.capturing() ? nullptr : static_cast<Collector*>(stream.role.get());
}

// The last task that `submit` gives to a lane's stream, which leaves no trace in the lane or the thread.
Instruction Collect(Stream& stream, absl::FunctionRef<void(Stream&)> submit) {
  const auto collector = Make<Collector>(nullptr);
  const absl::Cleanup restore = [&, role = std::exchange(stream.role, collector), next_id = stream.next_task_id,
                                 context = std::exchange(Here().context, stream.context->handle),
                                 last_ids = std::pair(Here().last_task_id, Here().last_stream_id)] {
    stream.role = role;
    stream.next_task_id = next_id;
    Here().context = context;
    std::tie(Here().last_task_id, Here().last_stream_id) = last_ids;
  };
  submit(stream);
  return std::move(collector->taken.back());
}

void RequireDirect(const Stream& stream, int32_t bound_code) {
  RequireNotCapturing(stream);
  if (stream.bound())
    Refuse(bound_code, "%s is bound to a model. Update from a stream that is not.", Capitalised(Describe(stream)));
  RequireOwnStream(stream);
}

void Edit(RecordedTask& task, absl::FunctionRef<void()> edit) {
  const Ref<RecordedTask> held_task = &task;
  const Ref<Model> model = &RequireGraphOf(task);
  RunExecutions(*model);
  if (!model->unfinished.empty() || task.lane == nullptr ||
      (model->state != Model::State::kReady && model->state != Model::State::kUpdating)) {
    Refuse(ACL_ERROR_RT_MODEL_UPDATE_FAILED, "%s is capturing, running or unusable, so its tasks cannot change.",
           Capitalised(Describe(*model)));
  }
  model->state = Model::State::kBroken;
  edit();
  model->state = Model::State::kUpdating;
}

bool IsRandomTask(const Task& task) {
  if (task.kind == Kind::kLaunch) return task.As<Launch>().engine == Engine::kOther;
  return task.kind == Kind::kOtherTask && absl::StrContains(NameOf(task.origin.api), "RandomNum");
}

// Null only on a lenient machine.
RecordedTask* FindRandomTask(const Stream* owner, uint32_t task_id) {
  const Lane* lane = owner != nullptr ? LaneOf(*owner) : nullptr;
  RecordedTask* task = lane != nullptr ? lane->FindTask(task_id) : nullptr;
  if (task != nullptr && IsRandomTask(task->entry())) return task;
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Task %d is not a random-number task of a bound stream with that id.",
                 task_id);
  return nullptr;
}

void CheckUpdate(const void* source, uint64_t bytes, uint64_t right_bytes, const Stream& stream) {
  if (source == nullptr) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The source is null.");
  if (bytes != right_bytes)
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The size is %d; it must be %d.", bytes, right_bytes);
  if (!Lenient()) RequireDirect(stream, ACL_ERROR_RT_PARAM_INVALID);
}

// For a running task. It fails on bad memory, which a lenient machine passes over.
template <typename T>
std::optional<T> ReadSource(Stream& stream, Task& task, const void* source) {
  const bool known = FindBuffer(source) != nullptr;
  const char* bytes = known ? TaskAccess(stream, task, source, sizeof(T), Mode::kRead, kSource) : nullptr;
  if (bytes == nullptr) {
    if (known || !Lenient()) FailTask(stream, task, ACL_ERROR_RT_SYS_DMA, "Its source is not live device memory.");
    return std::nullopt;
  }
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

// Runs `change`, which shares its checks with a call. What they would refuse fails the task.
void ChangeOrFail(Stream& stream, Task& task, absl::FunctionRef<void()> change) {
  try {
    change();
  } catch (const Refusal& refusal) {
    FailTask(stream, task, ACL_ERROR_RT_MODEL_EXECUTE, refusal.reason);
  }
}

}  // namespace

void BeginTaskUpdate(Stream& stream, TaskGroup& group) {
  RequireDirect(stream, ACL_ERROR_RT_STREAM_MODEL);
  if (stream.role || group.updating) {
    Refuse(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "An update of %s is open already. End it first.",
           stream.role ? Describe(stream) : Describe(group));
  }
  stream.role = Make<Collector>(&group);
  group.updating = true;
}

void EndTaskUpdate(Stream& stream) {
  RequireDirect(stream, ACL_ERROR_RT_STREAM_MODEL);
  const Ref<Collector> update = CollectorOf(stream);
  if (!update) Refuse(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "%s has no update open.", Capitalised(Describe(stream)));
  update->StreamEnding(stream);
  stream.role = nullptr;
  size_t kernels = 0;
  while (kernels < update->taken.size() && update->taken[kernels].task().As<Launch>().engine == Engine::kAiCore)
    ++kernels;
  const auto replace = [update, kernels](Stream& /*on*/, Task& /*task*/) {
    for (size_t i = 0; i < kernels; ++i) update->group->tasks[i]->Replace(std::move(update->taken[i]));
  };
  SubmitStep(stream, Kind::kOtherTask, Do(replace), update->group->shown);
  if (kernels == update->group->tasks.size()) return;
  Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "The task group has %d kernels, but the update gave %d AI Core kernels.",
         update->group->tasks.size(), kernels);
}

void EditTask(RecordedTask& task, absl::FunctionRef<void(Stream&)> submit) {
  Edit(task, [&] {
    task.Replace(Collect(*task.lane->stream, submit));
    task.disabled = false;
  });
}

void DisableTask(RecordedTask& task) {
  Edit(task, [&] {
    if (TypeOf(task) == ACL_MODEL_RI_TASK_DEFAULT)
      RefuseParam("Only kernels, event tasks and value tasks can be disabled.");
    task.disabled = true;
  });
}

void ApplyEdits(Model& model) {
  RequireGraph(model);
  if (model.state != Model::State::kReady && model.state != Model::State::kUpdating) {
    Refuse(ACL_ERROR_RT_MODEL_UPDATE_FAILED, "%s is capturing, or a change to it was refused.",
           Capitalised(Describe(model)));
  }
  model.state = Model::State::kReady;
}

void KeepLaunchAttributes(const Stream& stream, const rtKernelLaunchCfg_t& config) {
  if (!stream.role || config.attrs == nullptr) return;
  const Lane* lane = stream.capturing() ? CaptureLane(stream) : LaneOf(stream);
  Instruction& launch = lane != nullptr ? lane->program.back()->instruction : CollectorOf(stream)->taken.back();
  launch.attributes.assign(config.attrs, config.attrs + config.numAttrs);
}

void UpdateRawTask(uint32_t stream_id, uint32_t task_id, const void* source, uint64_t bytes, Stream& stream) {
  CheckUpdate(source, bytes, kRawUpdateBytes, stream);
  Ref<Action> read;
  if (!Lenient()) {
    const auto& streams = stream.context->streams;
    const auto owner = std::find_if(streams.begin(), streams.end(),
                                    [&](const Stream* other) { return static_cast<uint32_t>(other->id) == stream_id; });
    RecordedTask& target = *FindRandomTask(owner != streams.end() ? *owner : nullptr, task_id);
    if (target.update_source != nullptr && target.update_source != source) {
      RefuseParam("The source is %p, but this task's first update fixed it as %p.", source, target.update_source);
    }
    target.update_source = source;
    read = Do([source](Stream& on, Task& task) { ReadSource<std::array<char, kRawUpdateBytes>>(on, task, source); });
  }
  WillUse(SubmitStep(stream, Kind::kOtherTask, read, nullptr, {stream_id, task_id, ToWord(source), bytes}), source,
          kSource);
}

void UpdateRandomTask(Stream& owner, uint32_t task_id, const void* source, uint64_t bytes, Stream& stream) {
  CheckUpdate(source, bytes, sizeof(rtRandomNumTaskInfo_t), stream);
  const auto update = [source, target = Ref<RecordedTask>(FindRandomTask(&owner, task_id))](Stream& on, Task& task) {
    const auto info = ReadSource<rtRandomNumTaskInfo_t>(on, task, source);
    if (!info || !target || target->lane == nullptr) return;
    const absl::Cleanup restore = [origin = std::exchange(core.now.origin, target->entry().origin)] {
      core.now.origin = origin;
    };
    ChangeOrFail(on, task, [&] {
      target->Replace(Collect(*target->lane->stream, [&](Stream& lane) { GenerateRandomNumbers(*info, lane); }));
    });
  };
  const auto words = {ToWord(owner.id), ToWord(task_id), ToWord(source), bytes};
  WillUse(SubmitStep(stream, Kind::kOtherTask, Do(update), nullptr, words), source, kSource);
}

void UpdateKernelFromDevice(Stream& owner, uint32_t task_id, const rtMdlTaskUpdateInfo_t& info, Stream& stream) {
  if (info.tilingKeyAddr == nullptr || info.blockDimAddr == nullptr || info.hdl == nullptr) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The binary, the tiling key's address or the block count's is null.");
  }
  const Lane* lane = RequireLane(owner);
  RequireLane(stream);
  Ref<RecordedTask> target = lane != nullptr ? lane->FindTask(task_id) : nullptr;
  if (!target || TypeOf(*target) != ACL_MODEL_RI_TASK_KERNEL) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Task %d of %s is not an AI Core kernel.", task_id, Describe(owner));
    target = nullptr;
  }
  const auto update = [info, target, binary = Ref<Binary>(&Resolve<Binary>(info.hdl))](Stream& on, Task& task) {
    const auto key = ReadSource<uint64_t>(on, task, info.tilingKeyAddr);
    const auto blocks = ReadSource<uint32_t>(on, task, info.blockDimAddr);
    // With no kernel to write them, the two values of a careless test are zeros.
    if (!key || !blocks || !target || !binary->alive() || (*blocks == 0 && Lenient())) return;
    ChangeOrFail(on, task, [&] {
      auto& launch = static_cast<Launch&>(target->entry());
      launch.kernel = binary->KernelName(*key, ACL_ERROR_RT_INTERNAL_ERROR);
      launch.tiling_key = *key;
      launch.blocks = *blocks;
      target->instruction.action = FindDefinition(launch.kernel, *key);
      launch.subject = target->instruction.action.get();
    });
  };
  SubmitStep(stream, Kind::kOtherTask, Do(update), info.hdl, {ToWord(owner.id), task_id});
}

}  // namespace ascend_fake::sim
