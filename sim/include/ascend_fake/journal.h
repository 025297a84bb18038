// The journal: what the machine was asked and what it did, in order. It is written only while a reader exists. The
// recorders, the fixture and the trace are built on it; tests use those.
//
//   ascend_fake::journal::Reader reader;
//   ...
//   reader.ReadAll([&](const ascend_fake::journal::Entry& entry) { launches += entry.kind == Kind::kLaunch; });
#pragma once

#include <cstdint>
#include <string_view>

#include "ascend_fake/edge.h"

namespace ascend_fake::journal {

enum class Kind : uint8_t {
  // Tasks. A blocking copy or set is written as one too, with kBlocking.
  kLaunch,        // Launch
  kCopy,          // Transfer
  kSet,           // Transfer
  kEventRecord,   // Step, like all up to kOtherTask. handle: the event.
  kEventWait,     // handle: the event.
  kEventReset,    // handle: the event.
  kNotifyRecord,  // handle: the notify or count notify.
  kNotifyWait,    // handle: the notify or count notify.
  kValueWrite,    // handle: the address. words: value, flag.
  kValueWait,     // handle: the address. words: value, flag.
  kCallback,      // handle: the function. words: its argument.
  kModelExecute,  // handle: the model.
  kModelEnd,      // handle: the model.
  kLabel,         // handle: the label.
  kSwitch,        // handle: the stream or label to go to. words: left address, right address or value, condition.
  kActivate,      // handle: the stream.
  kOtherTask,     // `api` says which. words: the call's other arguments, in order.

  kAllocate,  // Memory
  kFree,      // Memory
  kCreate,    // Lifetime
  kDestroy,   // Lifetime
  kName,      // Lifetime
  kEdge,      // Edge
  kFinding,   // FindingMark
  kNote,      // Note
  kPadding,   // The machine's own; readers never see it.
};

enum Flags : uint8_t {
  kRan = 1,             // Its times, and a launch's device arguments, are final.
  kRecorded = 2,        // Put into a model or captured graph, so this entry never runs.
  kReplayed = 4,        // A run of a recorded task. `call` and `site` are those that recorded it.
  kBlocking = 8,        // Done by the host during the call.
  kDefaultStream = 16,  // On a context's default stream, which callers name by null.
  kFailed = 32,
};

// A call of the C API.
struct Origin {
  uint64_t call : 48;  // Its number on its machine, from 1.
  Api api : 16;
  const void* site;  // Its return address, or null.
};

struct Entry {
  bool IsTask() const { return kind <= Kind::kOtherTask; }
  bool Has(Flags flag) const { return (flags & flag) != 0; }
  template <typename T>
  const T& As() const {
    return static_cast<const T&>(*this);
  }

  uint32_t size;  // With what trails it.
  Kind kind;
  uint8_t flags;
  uint16_t thread;  // The calling host thread, numbered from 1 on each machine.
  Origin origin;
  uint64_t time_ns;   // Virtual time. For a task that ran, its start.
  uint32_t recorder;  // StubBase::recorder_id() of the stub that the call reached.
};

// A place in the order of a stream, or of the host: timeline 0, whose ticks are call numbers. A destroyed stream's
// timeline passes to a later stream, with rising ticks.
struct Moment {
  uint32_t timeline;
  uint64_t tick;
};

struct Task : Entry {
  Moment moment() const { return {timeline, tick}; }

  uint32_t timeline;
  uint64_t tick;  // 0 in a recorded task.
  void* stream;   // The handle, an invented one too. In a capture and its replays, the capturing stream.
  int32_t stream_id;
  uint32_t task_id;
  uint64_t end_ns;

  // The machine's own.
  Task* next;
  void* subject;
};

enum class Engine : uint8_t { kAiCore, kAiCpu, kOther };

// Where an address in a launch's arguments points into those arguments.
struct Patch {
  uint32_t address_offset;
  uint32_t data_offset;
};

struct Launch : Task {
  static constexpr uint32_t kNone = UINT32_MAX;

  // A copy, with the patches applied. Device arguments are as they were at the call until the task runs.
  std::string_view args() const { return {reinterpret_cast<const char*>(this + 1), args_size}; }
  // Placeholders and host inputs; not the tiling slot.
  const Patch* patches() const { return reinterpret_cast<const Patch*>(args().data() + ((args_size + 7) & ~7U)); }
  std::string_view tag() const { return {reinterpret_cast<const char*>(patches() + patch_count), tag_size}; }

  const void* handle;  // The function handle, stub function or binary handle that the caller passed.
  const char* kernel;  // Never null; lives as long as the process.
  uint64_t tiling_key;
  const void* caller_args;
  uint32_t blocks;
  uint32_t args_size;
  Patch tiling;  // kNone twice if the launch marks no tiling data.
  uint16_t patch_count;
  uint16_t tag_size;
  Engine engine;
  bool device_args;
  uint8_t control_type;  // rtGeneralCtrl's type, else 0xFF.
  bool times_out;
};

enum class MemoryKind : uint8_t { kPageable, kPinned, kDevice, kManaged };

struct Transfer : Task {
  void* dst;
  const void* src;  // Null in a set.
  uint64_t dst_max;
  uint64_t bytes;
  uint32_t value;  // Of a set.
  MemoryKind dst_kind;
  MemoryKind src_kind;

  // The machine's own.
  bool source_hashed;
  uint32_t source_epoch;
  uint64_t source_hash;
};

struct Step : Task {
  const void* handle;
  uint32_t timeout_s;  // Of a wait; 0 is forever.

  uint32_t word_count;
  uint64_t word(uint32_t index) const {
    return index < word_count ? reinterpret_cast<const uint64_t*>(this + 1)[index] : 0;
  }
};

struct Memory : Entry {
  uint32_t number;  // "buffer 3" in messages.
  void* address;
  uint64_t bytes;  // As asked for, without padding.
  uint32_t type;   // The rtMemType_t or policy that was passed.
  uint16_t module_id;
  int8_t device;
  MemoryKind memory_kind;
};

struct Lifetime : Entry {
  uint32_t number;     // "stream 2" in messages.
  const void* handle;  // In kName, a buffer's base too.
  const char* type;    // "stream", "event", "buffer" and so on; "machine" where a new one starts.
  const char* name;    // In kName; lives as long as the process.
};

// `from` and all before it happen before `to`. Edges are written as they take effect, so their order is topological.
struct Edge : Entry {
  Moment from;
  Moment to;
};

struct FindingMark : Entry {
  uint8_t id;           // A FindingId.
  const char* summary;  // The message's first sentence; lives as long as the process.
  Moment first;         // Tick 0 where there is no such access.
  Moment second;
};

// A successful call that queues nothing but that recorders report. `api` says which; `words` are its arguments in
// order, an output as the value it got. A name is a `const char*` that lives as long as the process. The one exception:
// for a call that takes an rtDevBinary_t or an rtArgsSizeInfo_t, the word is its `data` or `infoAddr`.
struct Note : Entry {
  uint64_t words[4];
};

// Sees what is written from its construction on, on this machine and later ones. Entries stay at their addresses for
// as long as it lives. Visitors run under the machine's lock, so they must not call into the library.
class ASCEND_FAKE_EXPORT Reader {
 public:
  Reader();
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  void ReadAll(internal::Visitor<const Entry&> visit) const;

  // Visits what no earlier ReadNew has.
  void ReadNew(internal::Visitor<const Entry&> visit);

  // Forgets all that was written so far.
  void Restart();

  // Whether `earlier` ends before `later` starts in every legal schedule. Both must have run; see RunPendingWork.
  bool HappensBefore(const Task& earlier, const Task& later) const;

  struct Position {
    void* chunk;
    uint32_t offset;
  };

 private:
  Position start_;
  Position unread_;
};

// The device address at which every launch's copied arguments appear: a patched slot holds this plus its data offset.
ASCEND_FAKE_EXPORT uintptr_t DeviceArgsAddress();

}  // namespace ascend_fake::journal
