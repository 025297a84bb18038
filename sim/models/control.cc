#include "sim/models/control.h"

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <utility>

#include "sim/memory/access.h"
#include "sim/memory/allocation.h"
#include "sim/memory/untrusted.h"
#include "sim/models/capture.h"
#include "sim/models/execution.h"
#include "sim/work/failures.h"
#include "sim/work/notify.h"
#include "sim/work/scheduler.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kMaxLabels = UINT16_MAX;
constexpr uint64_t kMaxBodies = 2048;

// A control task that is running.
class Branch {
 public:
  Branch(Stream& stream, Task& task) : stream_(stream), task_(task), lane_(*LaneOf(stream)) {}

  // After a bad read the execution ends, so what is done with the 0 that it gives has no effect.
  template <typename T>
  T Read(const void* address) {
    T value = 0;
    const Buffer* buffer = FindBuffer(address);
    if (Lenient() && (buffer == nullptr || Peek(address, sizeof(T)) == nullptr)) {
      if (buffer == nullptr) ReadUntrusted(&value, address, sizeof(T));  // Host memory, or an invented number.
      return value;
    }
    const char* bytes = buffer != nullptr ? TaskAccess(stream_, task_, address, sizeof(T), Mode::kAtomicRead) : nullptr;
    if (bytes == nullptr) {
      Fail(absl::StrFormat("A switch reads %d bytes at %p, which is not live device memory.", sizeof(T), address));
    } else {
      std::memcpy(&value, bytes, sizeof(T));
      FollowWriter(stream_, task_, address);  // A loop may be waiting for that very write.
    }
    return value;
  }

  int64_t ReadAs(uint32_t data_type, const void* array, uint64_t index = 0) {
    return data_type == RT_SWITCH_INT32 ? Read<int32_t>(static_cast<const int32_t*>(array) + index)
                                        : Read<int64_t>(static_cast<const int64_t*>(array) + index);
  }

  bool Holds(const Comparison& comparison) {
    const int64_t left = ReadAs(comparison.data_type, comparison.left);
    const int64_t right =
        comparison.right != nullptr ? ReadAs(comparison.data_type, comparison.right) : comparison.constant;
    switch (comparison.condition) {
      case RT_EQUAL:
        return left == right;
      case RT_NOT_EQUAL:
        return left != right;
      case RT_GREATER:
        return left > right;
      case RT_GREATER_OR_EQUAL:
        return left >= right;
      case RT_LESS:
        return left < right;
      default:
        return left <= right;
    }
  }

  void Start(Lane* target, size_t position = 0) {
    if (target == nullptr || failed_) return;
    Stamp stamp;
    TakeStamp(stream_, task_, stamp);
    lane_.execution->StartLane(*target, position, stamp);
  }

  void MoveTo(Lane* target, size_t position = 0) {
    if (target == nullptr || failed_) return;
    if (target == &lane_) return lane_.GoTo(position);
    lane_.StopHere();
    Start(target, position);
  }

  void MoveTo(const Label* label) {
    if (label != nullptr && label->place && label->place->lane != nullptr) {
      MoveTo(label->place->lane, label->place->position);
    } else if (!Lenient()) {
      Fail("A switch goes to a label that was destroyed or never set. Place it with aclrtSetLabel.");
    }
  }

 private:
  void Fail(const std::string& reason) {
    if (std::exchange(failed_, true)) return;
    const Ref<Execution> execution = lane_.execution;
    lane_.StopHere();
    execution->root().Stop(ACL_ERROR_RT_MODEL_EXECUTE, reason);
    FailTask(stream_, task_, ACL_ERROR_RT_MODEL_EXECUTE, reason);
  }

  Stream& stream_;
  Task& task_;
  Lane& lane_;
  bool failed_ = false;
};

// `decide` takes a Branch. On a stream that is in no model, which only a lenient machine allows, the task does nothing.
template <typename F>
void SubmitControl(Stream& stream, Kind kind, const void* handle, std::initializer_list<uint64_t> words,
                   std::vector<ControlInput> variables, const F& decide) {
  Lane* lane = stream.capturing() ? CaptureLane(stream) : LaneOf(stream);
  const auto run = [decide](Stream& on, Task& task) {
    if (!LaneOf(on)->execution->MayBranch(on)) {
      NoteBlindWait();
      return false;
    }
    Branch branch(on, task);
    decide(branch);
    return true;
  };
  SubmitStep(stream, kind, lane != nullptr ? Do(run) : nullptr, handle, words);
  if (lane != nullptr) lane->program.back()->instruction.variables = std::move(variables);
}

void RequireAddress(const void* address, const char* name) {
  if (address == nullptr) RefuseIfStrict(BadArgument(), "The address of the %s is null.", name);
}

uint64_t BytesOf(uint32_t data_type) {
  if (data_type > RT_SWITCH_INT64) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The data type is %d; it must be 0 (int32) or 1 (int64).", data_type);
  }
  return data_type == RT_SWITCH_INT32 ? sizeof(int32_t) : sizeof(int64_t);
}

template <typename F>
void SubmitComparison(Stream& stream, const Comparison& comparison, const void* target, const F& go) {
  const uint64_t bytes = BytesOf(comparison.data_type);
  const uint64_t right = comparison.right != nullptr ? ToWord(comparison.right) : ToWord(comparison.constant);
  SubmitControl(stream, Kind::kSwitch, target, {ToWord(comparison.left), right, comparison.condition},
                {{comparison.left, bytes}, {comparison.right, bytes}}, [comparison, go](Branch& branch) {
                  if (branch.Holds(comparison)) go(branch);
                });
}

void CheckComparison(const Comparison& comparison) {
  RequireAddress(comparison.left, "left value");
  BytesOf(comparison.data_type);
  if (comparison.condition <= RT_LESS_OR_EQUAL) return;
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The condition is %d; it must be from 0 to 5.", comparison.condition);
}

void RequireOwnLabel(const Label& label) {
  if (label.context.get() == &CurrentContext()) return;
  RefuseIfStrict(ACL_ERROR_RT_LABEL_CONTEXT, "%s belongs to another context than the current one.",
                 Capitalised(Describe(label)));
}

std::vector<Label*> ResolveForList(absl::Span<void* const> handles) {
  if (handles.empty() || handles.size() > kMaxLabels) {
    RefuseParam("The list has %d labels; it must have from 1 to %d.", handles.size(), kMaxLabels);
  }
  std::vector<Label*> labels;
  for (const void* handle : handles) {
    if (handle == nullptr) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Label %d of the list is null.", labels.size());
    const Label& label = *labels.emplace_back(&Resolve<Label>(handle));
    RequireOwnLabel(label);
    if (label.listed)
      RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s is in a label list already.", Capitalised(Describe(label)));
  }
  return labels;
}

// Each entry starts with the label's handle. `bytes` may be null.
void WriteList(const std::vector<Label*>& labels, char* bytes) {
  for (size_t i = 0; i < labels.size(); ++i) {
    labels[i]->listed = true;
    if (bytes != nullptr) std::memcpy(bytes + i * sizeof(rtLabelDevInfo), &labels[i]->handle, sizeof(void*));
  }
}

// The action of both tasks of a conditional: the first picks and starts a body, and the second waits for it.
class Conditional : public Action {
 public:
  Conditional(const void* variable, uint32_t type, size_t position)
      : variable_(variable), type_(type), position_(position) {}

  bool Run(Stream& stream, Task& task) override {
    return task.kind == Kind::kSwitch ? Enter(stream, task) : Leave(stream, task);
  }
  void Dropped(Task& task) override {
    if (const Ref<Execution> body = std::exchange(running_, nullptr)) body->Dropped(task);
  }

  std::vector<Ref<Model>> bodies;

 private:
  bool Enter(Stream& stream, Task& task) {
    Execution& outer = *LaneOf(stream)->execution;
    if (!outer.MayBranch(stream)) {
      NoteBlindWait();
      return false;
    }
    const auto value = Branch(stream, task).Read<uint64_t>(variable_);
    const uint64_t index = type_ == ACL_MODEL_RI_COND_TYPE_SWITCH ? value : (value != 0 ? 0 : 1);
    if (index >= bodies.size()) return true;
    running_ = Make<Execution>(*bodies[index], &outer);
    return running_->Begin(stream, task);
  }

  bool Leave(Stream& stream, Task& task) {
    const Ref<Execution> body = running_;
    if (!body) return true;
    if (!body->Finish(stream, task)) return false;
    running_ = nullptr;
    if (type_ == ACL_MODEL_RI_COND_TYPE_WHILE && stream.bound()) LaneOf(stream)->GoTo(position_);
    return true;
  }

  const void* const variable_;
  const uint32_t type_;
  const size_t position_;
  Ref<Execution> running_;
};

}  // namespace

void ActivateStream(Stream& target, Stream& stream) {
  RequireOwnStream(stream);
  RequireLane(stream);
  RequireLane(target);
  SubmitControl(stream, Kind::kActivate, target.shown, {}, {},
                [target = Ref<Stream>(&target)](Branch& branch) { branch.Start(LaneOf(*target)); });
}

void SwitchStream(const Comparison& comparison, Stream& target, Stream& stream) {
  CheckComparison(comparison);
  RequireOwnStream(stream);
  RequireLane(stream);
  RequireLane(target);
  SubmitComparison(stream, comparison, target.shown,
                   [target = Ref<Stream>(&target)](Branch& branch) { branch.MoveTo(LaneOf(*target)); });
}

void SwitchStreamByTable(const void* key, uint32_t width, const void* values, absl::Span<void* const> targets,
                         uint32_t data_type, Stream& stream) {
  if (width == 0 || targets.empty() || targets.size() >= UINT32_MAX / width) {
    RefuseParam("The table has %d rows of %d values; it needs one, and fewer than 2^32.", targets.size(), width);
  }
  RequireAddress(key, "key");
  RequireAddress(values, "table");
  const uint64_t row_bytes = BytesOf(data_type) * width;
  RequireOwnStream(stream);
  RequireLane(stream);
  std::vector<Ref<Stream>> streams;
  for (const void* handle : targets) {
    if (handle == nullptr) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The stream of row %d is null.", streams.size());
    RequireLane(*streams.emplace_back(&Resolve<Stream>(handle)));
  }
  const auto decide = [=](Branch& branch) {
    for (uint64_t row = 0; row < streams.size(); ++row) {
      uint32_t same = 0;
      while (same < width &&
             branch.ReadAs(data_type, key, same) == branch.ReadAs(data_type, values, row * width + same)) {
        ++same;
      }
      if (same == width) return branch.MoveTo(LaneOf(*streams[row]));
    }
  };
  SubmitControl(stream, Kind::kSwitch, targets[0], {ToWord(key), ToWord(values), RT_EQUAL},
                {{key, row_bytes}, {values, row_bytes * targets.size()}}, decide);
}

Label& Label::Adopt() { return CreateLabel(nullptr); }

Label& CreateLabel(const Model* model) {
  if (model != nullptr) RequireOwnModel(*model);
  return Create<Label>(CurrentContext(), model != nullptr ? model->handle : nullptr);
}

void DestroyLabel(Label& label) {
  RequireOwnLabel(label);
  Unregister(label);
}

void SetLabel(Label& label, Stream& stream) {
  RequireOwnStream(stream);
  RequireOwnLabel(label);
  const Lane* lane = RequireLane(stream);
  if (label.place && label.place->lane != nullptr) {
    RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s is set already. A label marks one place.",
                   Capitalised(Describe(label)));
  }
  if (!label.listed) {
    RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s is in no label list. Call aclrtCreateLabelList first.",
                   Capitalised(Describe(label)));
  }
  if (lane != nullptr && label.model != nullptr && label.model != lane->model->handle) {
    RefuseIfStrict(ACL_ERROR_RT_INTERNAL_ERROR, "%s was made for another model than that of %s.",
                   Capitalised(Describe(label)), Describe(stream));
  }
  SubmitStep(stream, Kind::kLabel, nullptr, label.shown);
  if (lane != nullptr) label.place = lane->program.back();
}

void* CreateLabelList(absl::Span<void* const> handles) {
  const std::vector<Label*> labels = ResolveForList(handles);
  AllocationRequest request = {labels.size() * sizeof(rtLabelDevInfo)};
  request.owned_by_caller = false;
  const Buffer& list = Allocate(request);
  WriteList(labels, Peek(list.address(), request.bytes));
  return list.address();
}

void DestroyLabelList(void* list) {
  CurrentContext();
  Buffer* buffer = FindBuffer(list);
  if (buffer != nullptr && buffer->live && buffer->address() == list && !buffer->owned_by_caller) {
    Release(*buffer);
  } else if (buffer != nullptr || !Lenient()) {
    Free(list, MemoryKind::kDevice);
  }
}

void CopyLabelList(absl::Span<void* const> handles, void* list, uint64_t list_bytes) {
  if (list_bytes != handles.size() * sizeof(rtLabelDevInfo)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The list has %d bytes, but %d labels take %d.", list_bytes,
                   handles.size(), handles.size() * sizeof(rtLabelDevInfo));
  }
  const std::vector<Label*> labels = ResolveForList(handles);
  if (FindBuffer(list) == nullptr) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The list at %p is not device memory.", list);
    return WriteList(labels, nullptr);
  }
  WriteList(labels, HostAccess(list, labels.size() * sizeof(rtLabelDevInfo), Mode::kWrite, kDestination));
}

void GoToLabel(Label& label, Stream& stream) {
  SubmitControl(stream, Kind::kSwitch, label.shown, {}, {},
                [label = Ref<Label>(&label)](Branch& branch) { branch.MoveTo(label.get()); });
}

void SwitchLabel(const Comparison& comparison, Label& label, Stream& stream) {
  CheckComparison(comparison);
  RequireOwnStream(stream);
  RequireOwnLabel(label);
  RequireLane(stream);
  SubmitComparison(stream, comparison, label.shown,
                   [label = Ref<Label>(&label)](Branch& branch) { branch.MoveTo(label.get()); });
}

void SwitchLabelByIndex(const void* index, uint32_t count, const void* list, Stream& stream) {
  RequireAddress(index, "index");
  RequireAddress(list, "label list");
  RequireOwnStream(stream);
  RequireLane(stream);
  SubmitControl(stream, Kind::kSwitch, list, {ToWord(index), count}, {{index, sizeof(uint32_t)}}, [=](Branch& branch) {
    const uint32_t chosen = std::min(branch.Read<uint32_t>(index), std::max(count, 1U) - 1);
    const auto handle = branch.Read<uint64_t>(static_cast<const rtLabelDevInfo*>(list) + chosen);
    branch.MoveTo(handle != 0 ? Lookup<Label>(reinterpret_cast<void*>(handle)) : nullptr);
  });
}

Condition& CreateCondition(Model& model, uint32_t default_value, uint32_t flag) {
  if (flag > ACL_MODEL_RI_COND_HANDLE_ASSIGN_DEFAULT) RefuseParam("The flag is %d; it must be 0 or 1.", flag);
  if (!model.captured) {
    Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s was not captured, so it can have no condition.",
           Capitalised(Describe(model)));
  }
  if (!model.capture)
    RefuseParam("%s is not capturing. Make its conditions during its capture.", Capitalised(Describe(model)));
  RequireOwnModel(model);
  auto& condition = Create<Condition>(model, model.AllocateOwn(sizeof(uint64_t)).address());
  model.parts.emplace_back(&condition);
  if (flag != 0) model.root().presets.push_back({condition.address, default_value});
  return condition;
}

void AddConditionalTask(Condition& condition, uint32_t type, absl::Span<void*> bodies, Stream& stream) {
  if (type > ACL_MODEL_RI_COND_TYPE_SWITCH) RefuseParam("The type is %d; it must be 0, 1 or 2.", type);
  if (condition.used) RefuseParam("%s belongs to a conditional task already.", Capitalised(Describe(condition)));
  RequireOwnStream(stream);
  const Lane& lane = RequireCaptureLane(stream);
  if (lane.model != condition.model) {
    RefuseParam("%s was made for another model than the one that %s captures.", Capitalised(Describe(condition)),
                Describe(stream));
  }
  const uint64_t most = type == ACL_MODEL_RI_COND_TYPE_SWITCH ? kMaxBodies : type == ACL_MODEL_RI_COND_TYPE_IF ? 2 : 1;
  if (bodies.empty() || bodies.size() > most) {
    RefuseParam("The size is %d; this type of task takes from 1 to %d bodies.", bodies.size(), most);
  }
  const auto conditional = Make<Conditional>(condition.address, type, lane.program.size());
  SubmitStep(stream, Kind::kSwitch, conditional, condition.shown, {ToWord(condition.address)});
  lane.program.back()->instruction.variables = {{condition.address, sizeof(uint64_t)}};
  SubmitStep(stream, Kind::kModelEnd, conditional, condition.shown);
  for (void*& body : bodies) body = conditional->bodies.emplace_back(&CreateModel(true, lane.model))->handle;
  condition.used = true;
}

}  // namespace ascend_fake::sim
