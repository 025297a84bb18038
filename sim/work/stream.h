// Streams, and queueing tasks on them.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "sim/checks/clock.h"
#include "sim/core/journal_writer.h"
#include "sim/core/object.h"
#include "sim/devices/device.h"

namespace ascend_fake::sim {

using journal::Task;

inline constexpr uint32_t kQueueDepth = 2048;
inline constexpr int32_t kLowestStreamPriority = 7;
inline constexpr uint64_t kNsPerSecond = 1000000000;
inline constexpr uint64_t kTaskNs = 1000;  // The virtual time of a task that does work and says no other.

// What a task does. A recorded task's action runs once for each replay.
class Action : public Counted {
 public:
  // Called when the task is at the front of its stream, again and again until it returns true. It must not refuse. One
  // that waits should try Advance on the stream it waits for, or else call NoteBlindWait.
  virtual bool Run(Stream& stream, Task& task) = 0;

  // The task was discarded instead; the machine may be ending.
  virtual void Dropped(Task& /*task*/) {}
};

inline Action* ActionOf(const Task& task) { return static_cast<Action*>(task.subject); }

// What a stream does with tasks instead of queueing them: it is bound to a model, capturing, or updating a task group.
class Role : public Counted {
 public:
  // May refuse. Returns the stream whose ids the task takes.
  virtual Stream& Admit(Stream& stream, Kind kind) = 0;

  // Copies the finished entry, which has `subject` set, and retains what it needs. It must not refuse.
  virtual void Take(Stream& stream, Task& task) = 0;

  // The stream's queue is empty: queues the next recorded task with Replay, if there is one to run.
  virtual bool Feed(Stream& /*stream*/) { return false; }

  virtual bool capturing() const { return false; }
  virtual bool bound() const { return false; }

  // The stream is going, with its context or its machine.
  virtual void StreamEnding(Stream& /*stream*/) {}
};

// A wait that a stream was given, kept to explain a race.
struct RecentWait {
  const void* handle;
  Origin wait;
  Origin record;
  uint32_t source_timeline;
};

class Stream : public Object {
 public:
  static inline ObjectType type{"stream", "aclrtDestroyStream"};
  static constexpr bool kNullIsHandle = true;
  ASCEND_FAKE_INLINE static Stream& FromHandle(const void* handle) {
    return handle != nullptr ? Resolve<Stream>(handle) : *CurrentContext().default_stream;
  }
  static Stream& Adopt();

  explicit Stream(Context& in_context) : context(&in_context) {}
  void Abandon() override;

  bool capturing() const { return role && role->capturing(); }
  bool bound() const { return role && role->bound(); }
  bool HasFlag(uint32_t rt_flags) const { return (flags & rt_flags) != 0; }
  Moment last_submitted() const { return {timeline, submitted}; }

  // The next task id, with the wrap count in the top half.
  uint32_t TakeTaskId() {
    const uint32_t taken = next_task_id;
    next_task_id += (taken & 0xFFFF) == 0xFFFE ? 2 : 1;
    return taken;
  }

  Ref<Context> context;
  Ref<Role> role;
  int32_t id = 0;
  uint32_t flags = 0;  // RT_STREAM_*.
  uint32_t next_task_id = 0;
  uint8_t task_flags = 0;  // journal::Flags that all its tasks get.

  // The queue. Ticks count tasks on the timeline.
  uint32_t timeline = 0;
  Task* front = nullptr;
  Task* back = nullptr;
  uint64_t submitted = 0;
  uint64_t done = 0;
  uint64_t time_ns = 0;
  Clock clock;
  uint64_t host_version = 0;  // How much of the host's knowledge its tasks have been given.
  bool learned = false;       // Its clock has news of other streams that the host may lack.
  bool advancing = false;
  bool halted = false;
  bool polled = false;  // A query has said "not ready".
  uint64_t eager_until = 0;
  uint64_t watched_until = 0;
  uint64_t deadlocked_at = kNever;  // `done` when a deadlock was reported.

  int32_t error = 0;  // For the next synchronise.
  std::string error_reason;
  uint32_t aborts = 0;
  int32_t abort_code = 0;  // For the waits that the last abort ended.

  int32_t priority = 0;
  uint64_t failure_mode = 0;
  uint32_t overflow_switch = 0;
  uint32_t user_tag = 0;
  uint32_t cache_op_info = 0;
  CoreLimits core_limits;

  uint32_t wait_count = 0;
  std::array<RecentWait, 4> recent_waits;
};

// A stream that the runtime makes for itself is not the caller's: it is no leak and no callback hears of it.
Stream& CreateStream(Context& context, int32_t priority, uint32_t rt_flags, bool owned_by_caller = true);

// With the checks of the C API, on the current context.
Stream& CreateCheckedStream(int32_t priority, uint32_t rt_flags);
void DestroyStream(Stream& stream, bool force);

// Drops its work and unregisters it, with no checks.
void EndStream(Stream& stream);

// A list that stays valid while the lock is let go.
inline std::vector<Ref<Stream>> StreamsOf(const Context& context) {
  return {context.streams.begin(), context.streams.end()};
}

// Refuses a stream of another context than the calling thread's.
void RequireOwnStream(const Stream& stream);

// Refuses with the context's sticky error, if it has one.
void RequireHealthy(const Context& context);

// Refuses with ACL_ERROR_RT_STREAM_CAPTURED.
void RequireNotCapturing(const Stream& stream);

// Queueing a task takes three steps: Admit, which may refuse or wait; NewTask and filling it in; and Submit. Nothing
// may refuse or append to the journal between the last two.

Stream& AdmitSlowly(Stream& stream, Kind kind);

// What the host has learned by synchronising.
struct HostKnowledge {
  Clock clock;
};
inline uint64_t host_version = 1;  // Rises when it learns more.
inline HostKnowledge& Host() { return PerMachine<HostKnowledge>(); }

// Returns the stream to give to NewTask: under capture, a hidden one.
ASCEND_FAKE_INLINE Stream& Admit(Stream& stream, Kind kind) {
  const Context& context = *stream.context;
  const bool plain = context.handle == Here().context && context.sticky_error == 0 && !stream.role &&
                     stream.submitted - stream.done < kQueueDepth && stream.host_version == host_version;
  return ABSL_PREDICT_TRUE(plain) ? stream : AdmitSlowly(stream, kind);
}

template <typename T>
ASCEND_FAKE_INLINE T& NewTask(Stream& admitted, Kind kind, size_t trailing_bytes = 0) {
  T& task = Append<T>(kind, trailing_bytes);
  const uint32_t id = admitted.TakeTaskId();
  task.flags = admitted.task_flags;
  task.timeline = admitted.timeline;
  task.tick = admitted.submitted + 1;
  task.stream = admitted.shown;
  task.stream_id = admitted.id;
  task.task_id = id & 0xFFFF;
  task.end_ns = 0;
  task.next = nullptr;
  task.subject = nullptr;
  if (ABSL_PREDICT_FALSE(admitted.role)) {
    task.flags |= journal::kRecorded;
    task.tick = 0;
  }
  if (kind != Kind::kLabel && kind != Kind::kEventReset) {
    Here().last_task_id = id;
    Here().last_stream_id = static_cast<uint32_t>(admitted.id);
  }
  return task;
}

// Makes the stream's work so far run as soon as it can, starting before this call returns.
void RunEagerly(Stream& stream);

ASCEND_FAKE_INLINE void Enqueue(Stream& stream, Task& task) {
  Action* subject = ActionOf(task);
  Pin(task);
  if (subject != nullptr) subject->Retain();
  (stream.front == nullptr ? stream.front : stream.back->next) = &task;
  stream.back = &task;
  ++stream.submitted;
}

// `stream` is the one given to Admit.
ASCEND_FAKE_INLINE void Submit(Stream& stream, Task& task, Action* action = nullptr) {
  task.subject = action;
  if (ABSL_PREDICT_FALSE(stream.role)) return stream.role->Take(stream, task);
  Enqueue(stream, task);
  if (Options().run_at_once || core.has_peers) RunEagerly(stream);
}

// The last two steps for a journal::Step.
ASCEND_FAKE_INLINE journal::Step& SubmitAdmittedStep(Stream& stream, Stream& admitted, Kind kind, Action* action,
                                                     const void* handle, std::initializer_list<uint64_t> words = {},
                                                     uint32_t timeout_s = 0) {
  auto& step = NewTask<journal::Step>(admitted, kind, words.size() * sizeof(uint64_t));
  step.handle = handle;
  step.timeout_s = timeout_s;
  step.word_count = static_cast<uint32_t>(words.size());
  std::copy(words.begin(), words.end(), reinterpret_cast<uint64_t*>(&step + 1));
  Submit(stream, step, action);
  return step;
}

// All three steps for a journal::Step. The entry that it returns is valid until the next one is written.
journal::Step& SubmitStep(Stream& stream, Kind kind, const Ref<Action>& action, const void* handle = nullptr,
                          std::initializer_list<uint64_t> words = {}, uint32_t timeout_s = 0);

// An action from `bool(Stream&, Task&)`, or from `void(Stream&, Task&)` for one that never waits.
template <typename F>
Ref<Action> Do(F function) {
  struct Lambda : Action {
    explicit Lambda(F given) : run(std::move(given)) {}
    bool Run(Stream& stream, Task& task) override {
      if constexpr (std::is_void_v<decltype(run(stream, task))>) {
        run(stream, task);
        return true;
      } else {
        return run(stream, task);
      }
    }
    F run;
  };
  return Make<Lambda>(std::move(function));
}

// Queues a copy of a recorded task on a model's stream, marked kReplayed.
Task& Replay(Stream& stream, const Task& recorded);

}  // namespace ascend_fake::sim
