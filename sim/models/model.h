// Models: tasks that are recorded once and replayed by each execution. One is built from bound streams, or captured.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/checks/findings.h"
#include "sim/kernels/launch.h"
#include "sim/memory/buffer.h"
#include "sim/work/event.h"

namespace ascend_fake::sim {

class Execution;
class Lane;
class Model;

// Bytes whose value decides where a model goes next.
struct ControlInput {
  const void* address;
  uint64_t bytes;
};

// What a recorded task does. An update swaps it for another.
class Instruction {
 public:
  explicit Instruction(const Task& task);
  Task& task() { return *reinterpret_cast<Task*>(entry_.data()); }

  Ref<Action> action;
  std::vector<ArgumentBuffer> buffers;
  std::vector<ControlInput> variables;
  std::vector<rtLaunchKernelAttr_t> attributes;
  std::string op_info;
  Buffer* device_args = nullptr;  // A copy of host arguments, once a caller has asked for their address.

 private:
  std::vector<uint64_t> entry_;
};

// It gets a handle only when a caller asks for one.
class RecordedTask : public Object {
 public:
  static inline ObjectType type{"model task"};

  RecordedTask(const Task& task, Lane& on_lane);
  Task& entry() { return instruction.task(); }

  // Keeps the task's place and ids.
  void Replace(Instruction replacement);

  Instruction instruction;
  Lane* lane;  // Null once the task has been dropped.
  const size_t position;
  const uint32_t sequence;  // Among all the model's tasks.
  bool disabled = false;
  void* group = nullptr;
  size_t source_slot = SIZE_MAX;  // Its index in Survey::pinned_copies.
  const void* update_source = nullptr;
};

// One of a model's streams: a program, and how far it has run.
class Lane : public Role {
 public:
  Lane(Model& in_model, Stream& on_stream, bool is_head);
  ~Lane() override;

  Stream& Admit(Stream& given, Kind kind) override;
  void Take(Stream& given, Task& task) override;
  bool Feed(Stream& given) override;
  bool bound() const override { return true; }
  void StreamEnding(Stream& given) override;

  // Runs the program from `position` after `stamp`, once what the lane is running now has ended.
  void Start(size_t position, const Stamp& stamp);
  void GoTo(size_t position) { counter_ = position; }
  void StopHere() { counter_ = kStopped; }
  void Cancel();
  bool idle() const { return stream->front == nullptr && counter_ >= program.size() && !start_at_; }

  void ForgetProgram();
  RecordedTask* FindTask(uint32_t task_id) const;

  Model* model;  // Null once unbound.
  const Ref<Stream> stream;
  const bool head;
  std::vector<Ref<RecordedTask>> program;
  Ref<Execution> execution;  // The latest that started it.

 private:
  static constexpr size_t kStopped = SIZE_MAX;

  RecordedTask* Next();

  size_t counter_ = kStopped;
  std::optional<size_t> start_at_;
  std::vector<Stamp> starters_;  // Of `start_at_`; one for each timeline.
  std::vector<Stamp> to_follow_;
};

inline Lane* LaneOf(const Stream& stream) { return stream.bound() ? static_cast<Lane*>(stream.role.get()) : nullptr; }

// What an execution must know of a model's tasks, and of its bodies', before they run.
struct Survey {
  size_t tasks = 0;
  bool writes_host_memory = false;
  bool calls_host = false;
  std::vector<ControlInput> variables;
  std::vector<RecordedTask*> pinned_copies;
};

// A record or wait that reaches out of a graph. Each execution binds it anew.
struct ExternalUse {
  Ref<Event> event;
  bool records;
};

// A condition that each execution starts by setting.
struct Preset {
  void* address;
  uint64_t value;
};

class Model : public Object {
 public:
  static inline ObjectType type{"model", "aclmdlRIDestroy"};
  static Model& Adopt();

  enum class State : uint8_t { kBuilding, kCapturing, kReady, kUpdating, kBroken };

  Model(Context& in_context, uint32_t model_id, bool is_captured, Model* outer);
  ~Model() override;
  void Abandon() override;

  Model& root() { return parent != nullptr ? parent->root() : *this; }
  const Survey& Surveyed();
  void NoteChange() { root().survey_.reset(); }

  // Device memory that lasts as long as the model.
  Buffer& AllocateOwn(uint64_t bytes);

  const Ref<Context> context;
  const uint32_t id;
  const bool captured;
  Model* parent;  // Of a conditional task's body.
  State state = State::kBuilding;
  std::string name;
  std::vector<Ref<Lane>> lanes;
  std::vector<Ref<Model>> bodies;
  std::vector<Ref<Object>> parts;  // Task groups and conditions, which end with it.
  std::vector<Buffer*> memory;
  std::vector<std::pair<void (*)(void*), void*>> destroy_callbacks;
  uint32_t tasks_recorded = 0;
  uint32_t last_task_id = UINT32_MAX;
  uint32_t last_stream_id = 0;
  bool has_end_mark = false;
  bool has_exit = false;

  // Stored for the device's schedulers and dump tools, which are not simulated.
  uint32_t external_id = 0;
  uint8_t executor = 0;
  std::vector<std::pair<uint32_t, rtModelQueueFlag_t>> queues;
  bool debugged = false;

  std::vector<Ref<EventRecord>> records;  // Each execution starts with none of them run.
  std::vector<Ref<Stream>> added_streams;
  std::vector<ExternalUse> external_uses;  // Only a root has these two.
  std::vector<Preset> presets;
  Ref<Role> capture;  // The first stream's, while the capture is open.

  Ref<Execution> latest;
  std::list<Ref<Execution>> unfinished;

 private:
  void AddTo(Survey& survey) const;

  std::optional<Survey> survey_;
};

Model& CreateModel(bool captured = false, Model* parent = nullptr);
void DestroyModel(Model& model);

// Destroys it with no checks, dropping what is running.
void EndModel(Model& model);

// Indexed by id; null where no model has it.
const std::vector<Model*>& ModelsById();

void RequireOwnModel(const Model& model);
void RequireBuilt(const Model& model);
void RequireNotBody(const Model& model);

// The stream's lane. For an unbound stream it refuses with ACL_ERROR_RT_STREAM_MODEL, or is null if lenient.
Lane* RequireLane(const Stream& stream);

Lane& AddLane(Model& model, Stream& stream, bool head);
void BindStream(Model& model, Stream& stream, bool head);
void UnbindStream(Model& model, Stream& stream);
void RecordEndMark(Model& model, Stream& stream);
void RecordExit(Model& model, Stream& stream);
void CompleteModel(Model& model);
void CleanTasks(Stream& stream);

void AddDestroyCallback(Model& model, void (*callback)(void*), void* argument);
void RemoveDestroyCallback(Model& model, void (*callback)(void*));

}  // namespace ascend_fake::sim
