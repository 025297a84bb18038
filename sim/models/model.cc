#include "sim/models/model.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/memory/access.h"
#include "sim/memory/allocation.h"
#include "sim/models/capture.h"
#include "sim/models/execution.h"
#include "sim/work/scheduler.h"

namespace ascend_fake::sim {
namespace {

void EndModelsOf(Context& context) {
  for (size_t id = 0; id < ModelsById().size(); ++id) {
    Model* model = ModelsById()[id];
    if (model != nullptr && model->parent == nullptr && model->context.get() == &context) EndModel(*model);
  }
}

struct Models {
  Models() { BeforeContextEnds(EndModelsOf); }

  IdPool ids;
  std::vector<Model*> by_id;
};

bool HostCanSee(MemoryKind kind) { return kind == MemoryKind::kPinned || kind == MemoryKind::kManaged; }

void AddTask(Survey& survey, RecordedTask& recorded) {
  const Task& task = recorded.entry();
  const std::vector<ControlInput>& variables = recorded.instruction.variables;
  survey.variables.insert(survey.variables.end(), variables.begin(), variables.end());
  ++survey.tasks;
  switch (task.kind) {
    case Kind::kCopy:
    case Kind::kSet:
      survey.writes_host_memory |= HostCanSee(task.As<journal::Transfer>().dst_kind);
      if (task.kind == Kind::kCopy && task.As<journal::Transfer>().src_kind == MemoryKind::kPinned) {
        recorded.source_slot = survey.pinned_copies.size();
        survey.pinned_copies.push_back(&recorded);
      }
      break;
    case Kind::kLaunch:
      for (const ArgumentBuffer& buffer : recorded.instruction.buffers) {
        survey.writes_host_memory |= HostCanSee(KindAt(buffer.address));
      }
      break;
    case Kind::kValueWrite:
      survey.writes_host_memory |= HostCanSee(KindAt(task.As<journal::Step>().handle));
      break;
    case Kind::kCallback:
      survey.calls_host = true;
      break;
    default:
      break;
  }
}

void RemoveLane(Lane& lane) {
  const Ref<Stream> stream = lane.stream;
  const bool hidden = lane.model->captured;
  if (lane.execution) lane.Cancel();
  lane.StreamEnding(*stream);
  if (hidden) EndStream(*stream);
}

bool IsBoundTo(const Stream& stream, const Model& model) {
  const Lane* lane = LaneOf(stream);
  return lane != nullptr && lane->model == &model;
}

void RequireBoundTo(const Stream& stream, const Model& model, int32_t code) {
  if (IsBoundTo(stream, model)) return;
  RefuseIfStrict(code, "%s is not bound to %s. Bind it with aclmdlRIBindStream first.", Capitalised(Describe(stream)),
                 Describe(model));
}

auto FindDestroyCallback(Model& model, void (*callback)(void*)) {
  RequireNotBody(model);
  return std::find_if(model.destroy_callbacks.begin(), model.destroy_callbacks.end(),
                      [&](const auto& registered) { return registered.first == callback; });
}

}  // namespace

Model::Model(Context& in_context, uint32_t model_id, bool is_captured, Model* outer)
    : context(&in_context), id(model_id), captured(is_captured), parent(outer) {
  owned_by_caller = outer == nullptr;
}

Model::~Model() = default;

Model& Model::Adopt() {
  Model& model = CreateModel();
  model.owned_by_caller = false;
  return model;
}

void Model::Abandon() {
  CloseCapture(*this);
  while (!lanes.empty()) lanes.back()->StreamEnding(*lanes.back()->stream);
  for (const Ref<Model>& body : bodies) body->parent = nullptr;
  bodies.clear();
  parts.clear();
  external_uses.clear();
  added_streams.clear();
  unfinished.clear();
  latest = nullptr;
}

void Model::AddTo(Survey& survey) const {
  for (const Ref<Lane>& lane : lanes) {
    for (const Ref<RecordedTask>& task : lane->program) AddTask(survey, *task);
  }
  for (const Ref<Model>& body : bodies) body->AddTo(survey);
}

const Survey& Model::Surveyed() {
  if (!survey_) AddTo(survey_.emplace());
  return *survey_;
}

Buffer& Model::AllocateOwn(uint64_t bytes) {
  AllocationRequest request = {bytes};
  request.owned_by_caller = false;
  Buffer& buffer = *memory.emplace_back(&Allocate(request));
  std::memset(Peek(buffer.address(), bytes), 0, bytes);
  return buffer;
}

const std::vector<Model*>& ModelsById() { return PerMachine<Models>().by_id; }

Model& CreateModel(bool captured, Model* parent) {
  Context& context = CurrentContext();
  auto& models = PerMachine<Models>();
  auto& model = Create<Model>(context, models.ids.Take(), captured, parent);
  if (models.by_id.size() <= model.id) models.by_id.resize(model.id + 1);
  models.by_id[model.id] = &model;
  if (parent != nullptr) parent->bodies.emplace_back(&model);
  return model;
}

void EndModel(Model& model) {
  if (!model.alive()) return;
  const Ref<Model> held = &model;
  CancelExecutions(model);
  for (const Ref<Model>& body : model.bodies) EndModel(*body);
  CloseCapture(model);
  while (!model.lanes.empty()) RemoveLane(*model.lanes.back());
  for (const Ref<Object>& part : model.parts) Unregister(*part);
  for (const auto& registered : model.destroy_callbacks)
    AfterCall([registered] { registered.first(registered.second); });
  model.Abandon();
  PerMachine<Models>().by_id[model.id] = nullptr;
  PerMachine<Models>().ids.Give(model.id);
  Unregister(model);
  for (Buffer* buffer : std::exchange(model.memory, {})) Release(*buffer);
}

void DestroyModel(Model& model) {
  RequireOwnModel(model);
  if (model.parent != nullptr) return;  // A body ends with its graph.
  if (model.state == Model::State::kCapturing) {
    RefuseIfStrict(ACL_ERROR_RT_MODEL_CAPTURED, "%s is still capturing. Call aclmdlRICaptureEnd first.",
                   Capitalised(Describe(model)));
  }
  const Ref<Model> held = &model;
  if (model.captured) {
    AwaitExecutions(model);
  } else {
    RunExecutions(model);
  }
  EndModel(model);
}

void RequireOwnModel(const Model& model) {
  if (model.context.get() == &CurrentContext()) return;
  RefuseIfStrict(ACL_ERROR_RT_MODEL_CONTEXT,
                 "%s belongs to another context than the current one. Make that one current.",
                 Capitalised(Describe(model)));
}

void RequireBuilt(const Model& model) {
  if (model.captured)
    RefuseParam("%s was captured; this call takes a model from aclmdlRIBuildBegin.", Capitalised(Describe(model)));
  RequireOwnModel(model);
}

void RequireNotBody(const Model& model) {
  if (model.parent == nullptr) return;
  Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s is the body of a conditional task. Use the graph that holds it.",
         Capitalised(Describe(model)));
}

Lane* RequireLane(const Stream& stream) {
  if (!stream.bound()) {
    RefuseIfStrict(ACL_ERROR_RT_STREAM_MODEL, "%s is not bound to a model. Bind it with aclmdlRIBindStream first.",
                   Capitalised(Describe(stream)));
  }
  return LaneOf(stream);
}

Lane& AddLane(Model& model, Stream& stream, bool head) {
  Lane& lane = *model.lanes.emplace_back(Make<Lane>(model, stream, head));
  stream.role = &lane;
  return lane;
}

void BindStream(Model& model, Stream& stream, bool head) {
  RequireBuilt(model);
  RequireNotCapturing(stream);
  RequireOwnStream(stream);
  if (stream.HasFlag(RT_STREAM_CP_PROCESS_USE)) {
    RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s is for the device's use only.", Capitalised(Describe(stream)));
  }
  if (stream.HasFlag(RT_STREAM_FAST_LAUNCH) || stream.failure_mode == ACL_STOP_ON_FAILURE) {
    RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                   "%s launches fast or stops on failure, which a model's stream cannot.",
                   Capitalised(Describe(stream)));
  }
  if (Lane* lane = LaneOf(stream)) {
    RefuseIfStrict(ACL_ERROR_RT_STREAM_MODEL, "%s is bound to %s already. Unbind it first.",
                   Capitalised(Describe(stream)), Describe(*lane->model));
    if (lane->model == &model || lane->model->captured) return;
    RemoveLane(*lane);
  }
  if (stream.role)
    Refuse(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "%s is updating a task group.", Capitalised(Describe(stream)));
  AddLane(model, stream, head);
}

void UnbindStream(Model& model, Stream& stream) {
  RequireBuilt(model);
  RequireBoundTo(stream, model, ACL_ERROR_RT_STREAM_MODEL);
  const Ref<Model> held_model = &model;
  const Ref<Stream> held_stream = &stream;
  RunExecutions(model);
  if (!IsBoundTo(stream, model)) return;
  CancelExecutions(model);
  RemoveLane(*LaneOf(stream));
}

void RecordEndMark(Model& model, Stream& stream) {
  RequireBuilt(model);
  RequireNotCapturing(stream);
  RequireBoundTo(stream, model, ACL_ERROR_RT_INTERNAL_ERROR);
  SubmitStep(stream, Kind::kModelEnd, stream.bound() ? Do(ReachEndMark) : nullptr, model.shown);
  model.has_end_mark = true;
}

void RecordExit(Model& model, Stream& stream) {
  RequireBuilt(model);
  if (model.has_exit)
    RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s has an exit task already.", Capitalised(Describe(model)));
  RequireBoundTo(stream, model, ACL_ERROR_RT_STREAM_MODEL);
  const auto leave = [](Stream& on, Task& task) {
    ReachEndMark(on, task);
    if (Lane* lane = LaneOf(on)) lane->StopHere();
  };
  SubmitStep(stream, Kind::kModelEnd, Do(leave), model.shown);
  model.has_exit = true;
}

void CompleteModel(Model& model) {
  RequireBuilt(model);
  if (model.lanes.empty()) {
    RefuseIfStrict(ACL_ERROR_RT_STREAM_MODEL, "%s has no stream. Bind one with aclmdlRIBindStream.",
                   Capitalised(Describe(model)));
  }
  RequireEndMark(model);
  model.state = Model::State::kReady;
}

void CleanTasks(Stream& stream) {
  RequireOwnStream(stream);
  const Ref<Lane> lane = LaneOf(stream);
  if (!stream.HasFlag(RT_STREAM_PERSISTENT) || !lane || lane->model->state != Model::State::kReady) {
    RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s is not a persistent stream of a model whose build has ended.",
                   Capitalised(Describe(stream)));
  }
  if (lane) {
    RunExecutions(*lane->model);
    if (!lane->idle()) {
      RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s is running. Synchronise or abort its model first.",
                     Capitalised(Describe(stream)));
      lane->Cancel();
    }
    lane->ForgetProgram();
  }
  stream.next_task_id = 0;
}

void AddDestroyCallback(Model& model, void (*callback)(void*), void* argument) {
  if (FindDestroyCallback(model, callback) != model.destroy_callbacks.end()) {
    RefuseParam("This function is registered with %s already.", Describe(model));
  }
  model.destroy_callbacks.emplace_back(callback, argument);
}

void RemoveDestroyCallback(Model& model, void (*callback)(void*)) {
  const auto found = FindDestroyCallback(model, callback);
  if (found == model.destroy_callbacks.end()) RefuseParam("This function is not registered with %s.", Describe(model));
  model.destroy_callbacks.erase(found);
}

}  // namespace ascend_fake::sim
