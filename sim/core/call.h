// The machine's lock and the call that holds it. Everything in sim/ runs under this lock unless it says otherwise.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/optimization.h"
#include "ascend_fake/api.h"
#include "ascend_fake/journal.h"
#include "ascend_fake/machine.h"
#include "sim/core/mutex.h"

namespace ascend_fake::sim {

using journal::Kind;
using journal::MemoryKind;
using journal::Moment;
using journal::Origin;

inline constexpr uint64_t kNever = UINT64_MAX;

// What the runtime keeps per host thread. It starts anew on each machine.
struct Thread {
  uint64_t machine = kNever;
  uint16_t number = 0;
  void* context = nullptr;
  bool context_from_set_device = false;
  int32_t last_error = 0;
  std::string error_message;
  uint32_t last_task_id = UINT32_MAX;  // With the wrap count in its top half.
  uint32_t last_stream_id = 0xFFFF;
  std::string task_tag;
  rtArgsSizeInfo_t exception_info = {};
  int user_code_depth = 0;
  std::vector<std::function<void()>> after_call;
  std::vector<std::shared_ptr<void>> extras;  // See PerThread.
};

// The call in progress.
struct Now {
  Origin origin = {};
  uint32_t recorder = 0;
  Thread* thread = nullptr;
  uint64_t deadline_ns = kNever;  // The virtual time at which this call's wait times out.
  bool out_of_time = false;       // A task did not run because it would end after that.
};

// Constant-initialised and never destroyed, so static constructors and destructors can call in.
struct Core {
  Mutex mutex;
  Now now;
  MachineOptions options;
  const Chip* chip = nullptr;
  uint64_t machine = 0;  // Counts machines; 0 before the first.
  uint64_t calls = 0;
  uint64_t progress = 0;  // Counts what could end a wait, such as a finished task.
  uint64_t host_time_ns = 0;
  uint16_t threads = 0;
  int away = 0;            // Threads that have let go of the lock in mid-call.
  bool closing = false;    // The machine is being replaced, and waits for those threads.
  bool has_peers = false;  // Something is shared with another process, which may therefore end a wait.
  bool exit_work = false;  // Leaving the lock has more to do than unlocking.

  // The fault handler cannot take the lock, so it leaves this note for the next thread that does.
  std::atomic<bool> host_accesses_pending{false};
};
ASCEND_FAKE_OWN Core core;

// Not thread_local, whose objects are gone by the time static destructors call in.
extern __thread Thread* this_thread __attribute__((tls_model("initial-exec")));

// Where the thread's current call of the C API came from.
extern __thread const void* call_site __attribute__((tls_model("initial-exec")));

inline Thread& Here() { return *core.now.thread; }
inline const MachineOptions& Options() { return core.options; }
inline const Chip& ThisChip() { return *core.chip; }
inline bool Lenient() { return core.options.lenient_calls; }

// Takes the lock for something that is not a call of the C API, and starts the machine if there is none.
class Lock {
 public:
  ASCEND_FAKE_INLINE Lock() : Lock(Api::kCount, 0, nullptr, 0) {}
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ASCEND_FAKE_INLINE ~Lock() { ABSL_PREDICT_FALSE(core.exit_work) ? UnlockSlowly() : core.mutex.unlock(); }

 protected:
  ASCEND_FAKE_INLINE Lock(Api api, uint32_t recorder, const void* site, int new_calls) {
    if (ABSL_PREDICT_FALSE(this_thread == nullptr)) CreateThreadState();
    core.mutex.lock();
    core.now.thread = this_thread;
    if (ABSL_PREDICT_FALSE(Here().machine != core.machine ||
                           core.host_accesses_pending.load(std::memory_order_relaxed))) {
      CatchUp();
    }
    // In one store, since a load that spans several recent ones stalls, and every task copies this.
    using Words __attribute__((vector_size(sizeof(Origin)))) = uint64_t;
    core.calls += new_calls;
    const Words origin = {core.calls | static_cast<uint64_t>(api) << 48, reinterpret_cast<uintptr_t>(site)};
    std::memcpy(&core.now.origin, &origin, sizeof(Origin));
    core.now.recorder = recorder;
  }

 private:
  static void CreateThreadState();
  static void CatchUp();
  static void UnlockSlowly();
};

// Takes the lock for a call, and numbers it.
class Call : Lock {
 public:
  ASCEND_FAKE_INLINE Call(Api api, uint32_t recorder) : Lock(api, recorder, call_site, 1) {}
  ASCEND_FAKE_INLINE ~Call() = default;

  // In a catch block: turns the exception into the call's result, last error and message.
  static int32_t Failed();
};

// Keeps the call's state while the lock is let go, and counts its thread as away.
class Absence {
 public:
  Absence() : now_(std::exchange(core.now, {})) { ++core.away; }
  Absence(const Absence&) = delete;
  Absence& operator=(const Absence&) = delete;
  ~Absence() {
    core.now = now_;
    core.exit_work = true;
    --core.away;
  }

 private:
  Now now_;
};

// Runs `code` outside the lock. Anything may have changed when this returns, so hold a Ref to what is still needed.
void RunUserCode(const std::function<void()>& code);

// Runs `code` outside the lock, before the current call returns.
void AfterCall(std::function<void()> code);

// Runs what AfterCall has collected, and says whether there was any.
bool FlushAfterCall();

// Holds something of the user's, and releases it outside the lock.
class Held {
 public:
  explicit Held(internal::Owned owned) : owned_(owned) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held();

 private:
  internal::Owned owned_;
};

// Runs `cleanup` when this machine ends; the latest registered runs first.
void AtMachineEnd(void (*cleanup)());
void RunMachineCleanups();

// Makes the calling thread's state that of a newcomer to the current machine.
void JoinMachine();

template <typename T>
inline T* per_machine_state = nullptr;

template <typename T>
__attribute__((noinline)) T& CreatePerMachine() {
  per_machine_state<T> = new T();
  AtMachineEnd([] { delete std::exchange(per_machine_state<T>, nullptr); });
  return *per_machine_state<T>;
}

// A module's state, made on first use and destroyed with the machine, so a fresh machine costs only what a test uses.
// T's destructor must not use other per-machine state.
template <typename T>
ASCEND_FAKE_INLINE T& PerMachine() {
  return __builtin_expect(per_machine_state<T> != nullptr, 1) ? *per_machine_state<T> : CreatePerMachine<T>();
}

size_t NewPerThreadIndex();

// A module's state for the calling thread on this machine. T is destroyed outside the lock, so it must hold no Ref.
template <typename T>
T& PerThread() {
  static const size_t index = NewPerThreadIndex();
  auto& extras = Here().extras;
  if (extras.size() <= index) extras.resize(index + 1);
  if (extras[index] == nullptr) extras[index] = std::make_shared<T>();
  return *static_cast<T*>(extras[index].get());
}

// A copy of `text` that lives as long as the process. Equal texts give the same pointer.
const char* Intern(std::string_view text);

// Prints `message` and ends the process. For a mistake in how the fake itself is set up.
[[noreturn]] void Stop(std::string_view message);

}  // namespace ascend_fake::sim
