#include "sim/models/capture.h"

#include <algorithm>
#include <string>
#include <utility>

#include "sim/models/execution.h"
#include "sim/models/hooks.h"

namespace ascend_fake::sim {
namespace {

// Hardware prefetches this many tasks, so the runtime pads the start of a group that may be updated.
constexpr int kGroupPadding = 8;

struct ThreadMode {
  uint32_t mode = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;
};

// A record inside a model. Event::capture holds the latest.
struct RecordMark : Counted {
  Ref<Lane> lane;
  Ref<EventRecord> record;
  size_t position = 0;
  bool awaited = false;
  bool awaited_by_origin = false;
};

// The role of a stream in a capture. That of the first stream, the origin, also holds what the whole capture shares.
class Capturing : public Role {
 public:
  Capturing(Stream& given, Lane& hidden) : stream(&given), lane(&hidden) {}

  Stream& Admit(Stream& given, Kind kind) override;
  void Take(Stream& given, Task& task) override;
  bool capturing() const override { return true; }
  void StreamEnding(Stream& /*given*/) override {
    if (lane->model != nullptr) CloseCapture(*lane->model);
  }

  Model& model() const { return *lane->model; }
  Capturing& origin() const { return static_cast<Capturing&>(*model().capture); }

  const Ref<Stream> stream;
  const Ref<Lane> lane;
  Ref<TaskGroup> open_group;
  Ref<RecordMark> last_record;
  bool added = false;

  std::vector<Ref<Capturing>> joined;
  uint32_t mode = 0;
  uint16_t thread = 0;
  int open_groups = 0;
  int32_t group_error = 0;
  std::string invalidated_by;
};

Capturing* CapturingOf(const Stream& stream) {
  return stream.capturing() ? static_cast<Capturing*>(stream.role.get()) : nullptr;
}

Capturing& RequireCapturing(const Stream& stream) {
  if (!stream.capturing()) {
    Refuse(ACL_ERROR_RT_STREAM_NOT_CAPTURED, "%s is not capturing. Call aclmdlRICaptureBegin first.",
           Capitalised(Describe(stream)));
  }
  return *CapturingOf(stream);
}

void Invalidate(const Model& model, const std::string& reason) {
  std::string& first = static_cast<Capturing&>(*model.capture).invalidated_by;
  if (first.empty()) first = reason;
}

void SpoilGroup(const Capturing& role, int32_t code, const std::string& reason) {
  role.origin().group_error = code;
  Invalidate(role.model(), reason);
}

std::string NotAKernel(const Stream& stream) {
  return absl::StrFormat("The open task group of %s takes only AI Core kernels.", Describe(stream));
}

Stream& Capturing::Admit(Stream& given, Kind kind) {
  if (open_group ? kind != Kind::kLaunch : origin().open_groups != 0) {
    const int32_t code = open_group ? ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT : ACL_ERROR_STREAM_TASK_GROUP_INTR;
    const std::string reason = open_group
                                   ? NotAKernel(given)
                                   : absl::StrFormat("%s gets a task while another stream has a task group open.",
                                                     Capitalised(Describe(given)));
    SpoilGroup(*this, code, reason);
    ThrowRefusal(code, reason);
  }
  return *lane->stream;
}

void Capturing::Take(Stream& given, Task& task) {
  lane->Take(given, task);
  if (!open_group) return;
  open_group->tasks.push_back(lane->program.back());
  if (task.As<Launch>().engine != Engine::kAiCore) {
    SpoilGroup(*this, ACL_ERROR_RT_TASK_TYPE_NOT_SUPPORT, NotAKernel(given));
  }
}

void CheckMode(uint32_t mode) {
  if (mode > ACL_MODEL_RI_CAPTURE_MODE_RELAXED) RefuseParam("The capture mode is %d; it must be 0, 1 or 2.", mode);
}

// `default_code` is the refusal of the default stream.
void RequireCapturable(const Stream& stream, int32_t default_code) {
  if (stream.HasFlag(RT_STREAM_AICPU | RT_STREAM_CP_PROCESS_USE | RT_STREAM_FORBIDDEN_DEFAULT)) {
    Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "%s has flags %#x, which rule out capture.", Capitalised(Describe(stream)),
           stream.flags);
  }
  RequireOwnStream(stream);
  if (stream.bound()) {
    Refuse(ACL_ERROR_RT_STREAM_MODEL, "%s is bound to a model, so it cannot capture. Unbind it first.",
           Capitalised(Describe(stream)));
  }
  if (&stream == stream.context->default_stream) {
    Refuse(default_code, "The default stream cannot capture. Use a stream from aclrtCreateStream.");
  }
  RequireNotCapturing(stream);
  if (stream.role)
    Refuse(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "%s is updating a task group.", Capitalised(Describe(stream)));
}

Stream& CreateHiddenTwin(const Stream& stream) {
  Stream& hidden = CreateStream(*stream.context, 0, RT_STREAM_PERSISTENT, false);
  hidden.shown = stream.shown;
  return hidden;
}

Capturing& Enter(Model& model, Stream& stream, Stream& hidden) {
  const auto role = Make<Capturing>(stream, AddLane(model, hidden, true));
  stream.role = role;
  if (model.capture) {
    role->origin().joined.push_back(role);
  } else {
    model.capture = role;
  }
  return *role;
}

// Each stream that an event brought in must end in a record that is waited for, and the origin must wait for one.
void RequireJoined(const Capturing& origin) {
  const Capturing* branch = nullptr;
  bool leads_back = false;
  for (const Ref<Capturing>& role : origin.joined) {
    if (role->added) continue;
    branch = role.get();
    const RecordMark* mark = role->last_record.get();
    if (mark == nullptr || !mark->awaited || mark->position + 1 != role->lane->program.size()) {
      leads_back = false;
      break;
    }
    leads_back |= mark->awaited_by_origin;
  }
  if (branch == nullptr || leads_back) return;
  Refuse(ACL_ERROR_RT_STREAM_UNJOINED,
         "%s joined the capture but does not lead back. End it with a record that %s waits for.",
         Capitalised(Describe(*branch->stream)), Describe(*origin.stream));
}

void RequireComplete(const Capturing& origin) {
  if (!origin.invalidated_by.empty()) {
    Refuse(ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, "An earlier call invalidated the capture: %s",
           origin.invalidated_by);
  }
  for (const Ref<Model>& body : origin.model().bodies) {
    if (body->state == Model::State::kReady) continue;
    Refuse(ACL_ERROR_RT_SUB_ACLGRAPH_IS_CAPTURING, "%s, the body of a conditional task, has no finished capture.",
           Capitalised(Describe(*body)));
  }
  if (origin.open_groups != 0) {
    Refuse(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "A task group is open. Call aclmdlRICaptureTaskGrpEnd first.");
  }
  RequireJoined(origin);
}

RecordMark* MarkOf(const Event& event) { return static_cast<RecordMark*>(event.capture.get()); }

void RecordInModel(Event& event, Stream& stream, Lane& lane) {
  const auto mark = Make<RecordMark>();
  mark->lane = &lane;
  mark->record = Make<EventRecord>();
  mark->record->stamp.origin = core.now.origin;
  mark->position = lane.program.size();
  SubmitStep(stream, Kind::kEventRecord, mark->record, event.shown);
  lane.model->records.push_back(mark->record);
  event.capture = mark;
  if (Capturing* role = CapturingOf(stream)) role->last_record = mark;
}

void WaitInCapture(Event& event, Stream& stream, uint32_t timeout_s) {
  RecordMark& mark = *MarkOf(event);
  Model& model = *mark.lane->model;
  if (!stream.capturing()) {
    RequireCapturable(stream, ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT);
    Enter(model, stream, CreateHiddenTwin(stream));
  }
  const Capturing& role = *CapturingOf(stream);
  if (&role.model() != &model) {
    const std::string reason = absl::StrFormat("%s waits for %s, which belongs to another capture.",
                                               Capitalised(Describe(stream)), Describe(event));
    Invalidate(model, reason);
    Invalidate(role.model(), reason);
    ThrowRefusal(ACL_ERROR_STREAM_CAPTURE_CONFLICT, reason);
  }
  SubmitStep(stream, Kind::kEventWait, mark.record, event.shown, {}, timeout_s);
  mark.awaited = true;
  mark.awaited_by_origin |= &role == &role.origin();
}

void TakeExternal(Event& event, Stream& stream, Kind kind, uint32_t timeout_s) {
  if (!event.ex || event.flags != ACL_EVENT_SYNC) {
    Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
           "The external flag needs an event from aclrtCreateEventExWithFlag with ACL_EVENT_SYNC alone; %s is not one.",
           Describe(event));
  }
  Model& root = RequireCapturing(stream).model().root();
  const auto use = [index = root.external_uses.size()](Stream& on, Task& task) {
    const Ref<EventRecord> record = LaneOf(on)->execution->root().external(index);
    return !record || record->Run(on, task);
  };
  SubmitStep(stream, kind, Do(use), event.shown, {ACL_EVENT_RECORD_EXTERNAL}, timeout_s);
  root.external_uses.push_back({&event, kind == Kind::kEventRecord});
}

// Whether the event lacks the hardware flag that a bound stream needs, which only a lenient machine lets pass.
bool LacksFlagForModel(const Event& event, const Stream& stream) {
  if (!stream.bound() || (!event.ex && event.flags != RT_EVENT_DEFAULT)) return false;
  RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                 "%s is bound to a model, so %s must come from aclrtCreateEventWithFlag with ACL_EVENT_SYNC.",
                 Capitalised(Describe(stream)), Describe(event));
  return true;
}

// Whether it is an event that captures follow, rather than one whose tasks they record like any other.
bool CaptureFollows(const Event& event, const Stream& stream) {
  if (!stream.capturing() || event.HasFlag(ACL_EVENT_EXTERNAL)) return false;
  if (!event.ex) {
    RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                   "%s is capturing, so %s must come from aclrtCreateEventExWithFlag or have ACL_EVENT_EXTERNAL.",
                   Capitalised(Describe(stream)), Describe(event));
  }
  return true;
}

}  // namespace

void BeginCapture(Stream& stream, uint32_t mode, Model* body) {
  if (ThisChip().Is("Ascend910") || ThisChip().Is("Ascend310B")) RefuseOnThisChip();
  CheckMode(mode);
  if (body != nullptr && body->parent == nullptr) {
    RefuseParam("%s is not the body of a conditional task. Pass one that aclmdlRIAddCondTask gave.",
                Capitalised(Describe(*body)));
  }
  RequireCapturable(stream, ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  if (body != nullptr && body->state != Model::State::kBuilding) {
    Refuse(ACL_ERROR_RT_MODEL_CAPTURED, "%s has been captured into already.", Capitalised(Describe(*body)));
  }
  Stream& hidden = CreateHiddenTwin(stream);
  Model& model = body != nullptr ? *body : CreateModel(true);
  Capturing& origin = Enter(model, stream, hidden);
  origin.mode = mode;
  origin.thread = Here().number;
  model.state = Model::State::kCapturing;
  ++model.context->open_captures;
}

void CloseCapture(Model& model) {
  const Ref<Capturing> origin = static_cast<Capturing*>(model.capture.get());
  if (!origin) return;
  model.capture = nullptr;
  model.state = Model::State::kBroken;
  --model.context->open_captures;
  for (const Ref<Capturing>& role : std::exchange(origin->joined, {})) role->stream->role = nullptr;
  origin->stream->role = nullptr;
}

void EndCapture(Stream& stream, void** graph) {
  RequireOwnStream(stream);
  const Ref<Capturing> role = &RequireCapturing(stream);
  Model& model = role->model();
  if (graph == nullptr && model.parent == nullptr) RefuseParam("The place for the captured model is null.");
  if (graph != nullptr && model.parent == nullptr) *graph = nullptr;
  if (role.get() != &role->origin()) {
    Refuse(ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, "%s only joined the capture. End it on %s, where it began.",
           Capitalised(Describe(stream)), Describe(*role->origin().stream));
  }
  if (role->mode != ACL_MODEL_RI_CAPTURE_MODE_RELAXED && role->thread != Here().number) {
    CloseCapture(model);
    model.owned_by_caller = false;  // Its context will end it; the caller was given nothing to destroy.
    Refuse(ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD,
           "Another thread began the capture on %s. End it there, or begin it in relaxed mode.", Describe(stream));
  }
  try {
    RequireComplete(*role);
  } catch (const Refusal&) {
    CloseCapture(model);
    if (model.parent == nullptr) EndModel(model);
    throw;
  }
  CloseCapture(model);
  model.state = Model::State::kReady;
  if (graph != nullptr) *graph = model.handle;
}

Lane* CaptureLane(const Stream& stream) { return stream.capturing() ? CapturingOf(stream)->lane.get() : nullptr; }

Lane& RequireCaptureLane(const Stream& stream) { return *RequireCapturing(stream).lane; }

void AddStreamToCapture(Stream& stream, Model& model) {
  if (!model.captured)
    RefuseParam("%s was not captured. Bind streams to it with aclmdlRIBindStream.", Capitalised(Describe(model)));
  RequireNotBody(model);
  RequireOwnModel(model);
  if (const Capturing* role = CapturingOf(stream); role != nullptr && role->added && &role->model() == &model) return;
  RequireCapturable(stream, ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  if (!model.capture) Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "The capture of %s has ended.", Describe(model));
  Enter(model, stream, CreateHiddenTwin(stream)).added = true;
  model.added_streams.emplace_back(&stream);
}

uint32_t ExchangeCaptureMode(uint32_t mode) {
  CheckMode(mode);
  CurrentContext();
  return std::exchange(PerThread<ThreadMode>().mode, mode);
}

void BeginTaskGroup(Stream& stream) {
  Capturing& role = RequireCapturing(stream);
  if (role.open_group)
    Refuse(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "%s has a task group open already.", Capitalised(Describe(stream)));
  for (int i = 0; i < kGroupPadding; ++i) SubmitStep(stream, Kind::kOtherTask, nullptr);
  role.open_group = Make<TaskGroup>();
  ++role.origin().open_groups;
}

TaskGroup& EndTaskGroup(Stream& stream) {
  Capturing& role = RequireCapturing(stream);
  if (!role.open_group)
    Refuse(ACL_ERROR_STREAM_TASK_GROUP_STATUS, "%s has no task group open.", Capitalised(Describe(stream)));
  const Ref<TaskGroup> group = std::exchange(role.open_group, nullptr);
  Capturing& origin = role.origin();
  --origin.open_groups;
  if (!origin.invalidated_by.empty()) {
    Refuse(origin.group_error != 0 ? origin.group_error : ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED,
           "An earlier call invalidated the capture: %s", origin.invalidated_by);
  }
  role.model().parts.emplace_back(&Register(group));
  for (const Ref<RecordedTask>& task : group->tasks) task->group = group->handle;
  return *group;
}

bool ModelTakesRecord(Event& event, Stream& stream, bool external) {
  if (external) {
    TakeExternal(event, stream, Kind::kEventRecord, 0);
  } else if (LacksFlagForModel(event, stream)) {
    RecordInModel(event, stream, *LaneOf(stream));
  } else if (CaptureFollows(event, stream)) {
    // Nothing can wait for an event that only tells time or progress, so a capture leaves its record out.
    if (!event.ex || event.HasFlag(ACL_EVENT_SYNC)) RecordInModel(event, stream, *CaptureLane(stream));
  } else {
    if (!InOpenCapture(event)) event.capture = nullptr;
    return false;
  }
  return true;
}

bool ModelTakesWait(Event& event, Stream& stream, uint32_t timeout_s, bool external) {
  if (external) {
    TakeExternal(event, stream, Kind::kEventWait, timeout_s);
  } else if (LacksFlagForModel(event, stream)) {
    const RecordMark* mark = MarkOf(event);
    const bool recorded = mark != nullptr && mark->lane->model == LaneOf(stream)->model;
    SubmitStep(stream, Kind::kEventWait, recorded ? mark->record : nullptr, event.shown, {}, timeout_s);
  } else if (InOpenCapture(event)) {
    WaitInCapture(event, stream, timeout_s);
  } else if (!CaptureFollows(event, stream)) {
    return false;
  } else if (event.latest) {
    RefuseIfStrict(
        ACL_ERROR_RT_CAPTURE_DEPENDENCY,
        "%s is capturing, but %s was recorded outside the capture. Wait for it before the capture begins, or "
        "with ACL_EVENT_WAIT_EXTERNAL.",
        Capitalised(Describe(stream)), Describe(event));
  }
  return true;
}

bool ModelTakesReset(Event& event, Stream& stream) {
  if (!LacksFlagForModel(event, stream) && !CaptureFollows(event, stream)) return false;
  SubmitStep(stream, Kind::kEventReset, nullptr, event.shown);
  return true;
}

bool InOpenCapture(const Event& event) {
  const RecordMark* mark = MarkOf(event);
  return mark != nullptr && mark->lane->model != nullptr && mark->lane->model->capture;
}

bool CaptureBarsBlocking(const Context& context) {
  if (context.open_captures == 0) return false;
  const uint32_t own_mode = PerThread<ThreadMode>().mode;
  if (own_mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED) return false;
  return std::any_of(ModelsById().begin(), ModelsById().end(), [&](const Model* model) {
    if (model == nullptr || !model->capture) return false;
    const auto& origin = static_cast<const Capturing&>(*model->capture);
    if (origin.thread == Here().number) return origin.mode != ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
    return origin.mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL && own_mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL &&
           model->context.get() == &context;
  });
}

}  // namespace ascend_fake::sim
