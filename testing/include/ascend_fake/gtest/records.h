// What the queries return: tasks, launches, copies and allocations. All of them print readably.
//
//   const ascend_fake::Launch launch = ascend_fake::Launches().back();
//   EXPECT_EQ(launch.Tiling<AddTiling>().length, launch.Arg<uint32_t>(3));
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "ascend_fake/journal.h"
#include "ascend_fake/machine.h"
#include "gtest/gtest.h"

namespace ascend_fake {

using TaskKind = journal::Kind;
using MemoryKind = journal::MemoryKind;

namespace internal {

template <typename T>
std::optional<T> LoadAt(std::string_view bytes, size_t offset) {
  static_assert(std::is_trivially_copyable_v<T>);
  constexpr size_t kSize = sizeof(T);  // NOLINT(bugprone-sizeof-expression): pointers are arguments.
  if (offset > bytes.size() || bytes.size() - offset < kSize) return std::nullopt;
  T value;
  std::memcpy(static_cast<void*>(&value), bytes.data() + offset, kSize);
  return value;
}

// The offset of an 8-byte slot. It saturates, so that a wild index names no slot.
inline size_t SlotOffset(size_t index) { return std::min(index, SIZE_MAX / sizeof(void*)) * sizeof(void*); }

inline std::string Quoted(std::string_view text) { return ::testing::PrintToString(std::string(text)); }

}  // namespace internal

// Something queued on a stream, or a blocking copy. It is a view: its times appear once the task has run.
class Task {
 public:
  Task(std::shared_ptr<const journal::Reader> reader, const journal::Task& entry)
      : reader_(std::move(reader)), entry_(&entry), flags_(entry.flags) {}

  TaskKind kind() const { return entry_->kind; }
  uint64_t call() const { return entry_->origin.call; }  // The number that findings give the call.
  std::string_view function() const { return NameOf(entry_->origin.api); }
  void* stream() const { return entry_->stream; }  // Null if the call takes none.
  int32_t stream_id() const { return entry_->stream_id; }
  uint32_t task_id() const { return entry_->task_id; }
  bool on_default_stream() const { return (flags_ & journal::kDefaultStream) != 0; }
  // Done during the call, as an asynchronous copy of pageable memory is too.
  bool blocking() const { return (flags_ & journal::kBlocking) != 0; }
  bool recorded() const { return (flags_ & journal::kRecorded) != 0; }  // Into a model or a captured graph.
  bool ran() const { return entry_->Has(journal::kRan); }
  uint64_t start_ns() const { return entry_->time_ns; }
  uint64_t end_ns() const { return entry_->end_ns; }

  // The event, notify, model or address that the task is about; null for a launch, copy or set.
  const void* handle() const { return kind() > TaskKind::kSet ? entry_->As<journal::Step>().handle : nullptr; }

  const journal::Task& entry() const { return *entry_; }
  const journal::Reader& reader() const { return *reader_; }

 private:
  std::shared_ptr<const journal::Reader> reader_;  // Keeps the entry alive.
  const journal::Task* entry_;
  uint8_t flags_;  // A copy, because a thread that runs the task writes the entry's.
};

class Launch : public Task {
 public:
  // `task` must be of kind kLaunch.
  explicit Launch(const Task& task) : Task(task) {}

  std::string_view kernel() const { return launch().kernel; }
  uint32_t blocks() const { return launch().blocks; }
  uint64_t tiling_key() const { return launch().tiling_key; }
  std::string_view tag() const { return launch().tag(); }

  // A copy of the argument bytes, with placeholders filled in.
  std::string_view args() const { return launch().args(); }

  // From the tiling data that an rt launch marks, or else the last placeholder's data, to the end of the arguments.
  std::string_view tiling_bytes() const {
    size_t offset = launch().tiling.data_offset;
    if (offset == journal::Launch::kNone && launch().patch_count > 0) {
      offset = launch().patches()[launch().patch_count - 1].data_offset;
    }
    return args().substr(std::min(offset, args().size()));
  }

  // Argument n is the nth 8-byte slot. These throw std::out_of_range if the launch has too few bytes.
  template <typename T>
  T Arg(size_t index) const {
    return ArgAt<T>(internal::SlotOffset(index));
  }
  template <typename T>
  T ArgAt(size_t byte_offset) const {
    return Require(internal::LoadAt<T>(args(), byte_offset), "argument");
  }
  template <typename T>
  T Tiling() const {
    return Require(internal::LoadAt<T>(tiling_bytes(), 0), "tiling data");
  }

 private:
  const journal::Launch& launch() const { return entry().As<journal::Launch>(); }

  template <typename T>
  T Require(std::optional<T> value, const char* what) const {
    if (value) return *value;
    throw std::out_of_range(std::string("ascend_fake: no such ") + what + " in " + ::testing::PrintToString(*this));
  }
};

class Copy : public Task {
 public:
  // `task` must be of kind kCopy, or of kind kSet, which has no source.
  explicit Copy(const Task& task) : Task(task) {}

  void* dst() const { return transfer().dst; }
  const void* src() const { return transfer().src; }
  uint64_t bytes() const { return transfer().bytes; }
  MemoryKind dst_kind() const { return transfer().dst_kind; }
  MemoryKind src_kind() const { return transfer().src_kind; }

 private:
  const journal::Transfer& transfer() const { return entry().As<journal::Transfer>(); }
};

struct Allocation {
  void* address;
  uint64_t bytes;  // As asked for.
  MemoryKind kind;
  int device;
  uint64_t call;
  std::string_view function;
  bool freed;  // By the time of the query.
};

namespace journal {

inline std::ostream& operator<<(std::ostream& out, MemoryKind kind) {
  constexpr const char* kNames[] = {"pageable", "pinned", "device", "managed"};
  return out << kNames[static_cast<size_t>(kind)];
}

}  // namespace journal

namespace internal {

inline void PrintArgumentWord(std::ostream& out, uint64_t word, size_t args_size) {
  if (word - journal::DeviceArgsAddress() <= args_size) {
    out << "args + " << word - journal::DeviceArgsAddress();
  } else if (word <= UINT32_MAX) {
    out << word;
  } else {
    out << ascend_fake::Describe(reinterpret_cast<const void*>(word));
  }
}

// Prints `bytes` as a list of T, the last one padded with zeros.
template <typename T, typename PrintWord>
void PrintWords(std::ostream& out, std::string_view bytes, PrintWord print) {
  constexpr size_t kMostWords = 32;
  const size_t shown = std::min(bytes.size(), kMostWords * sizeof(T));
  out << '{';
  for (size_t offset = 0; offset < shown; offset += sizeof(T)) {
    T word = 0;
    std::memcpy(&word, bytes.data() + offset, std::min(sizeof(T), shown - offset));
    if (offset > 0) out << ", ";
    print(word);
  }
  if (shown < bytes.size()) out << ", and " << bytes.size() - shown << " more bytes";
  out << '}';
}

inline void PrintLaunch(std::ostream& out, const Launch& launch) {
  const std::string_view args = launch.args();
  const std::string_view tiling = launch.tiling_bytes();
  out << "launch " << Quoted(launch.kernel()) << ", blocks " << launch.blocks();
  if (launch.tiling_key() != 0) out << ", tiling key " << launch.tiling_key();
  if (!launch.tag().empty()) out << ", tag " << Quoted(launch.tag());
  out << ", args ";
  PrintWords<uint64_t>(out, args.substr(0, args.size() - tiling.size()),
                       [&](uint64_t word) { PrintArgumentWord(out, word, args.size()); });
  if (tiling.empty()) return;
  out << ", tiling data as uint32 ";
  PrintWords<uint32_t>(out, tiling, [&](uint32_t word) { out << word; });
}

inline void PrintCopy(std::ostream& out, const Copy& copy) {
  const auto side = [](MemoryKind kind, const void* address) {
    return kind == MemoryKind::kPageable ? "host memory at " + ascend_fake::Describe(address)
                                         : ascend_fake::Describe(address);
  };
  const bool set = copy.kind() == TaskKind::kSet;
  out << (set ? "set of " : "copy of ") << copy.bytes() << " bytes";
  if (!set) out << " from " << side(copy.src_kind(), copy.src());
  out << (set ? " in " : " to ") << side(copy.dst_kind(), copy.dst());
}

}  // namespace internal

inline std::ostream& operator<<(std::ostream& out, const Task& task) {
  out << '[' << task.function() << ", call " << task.call() << ", ";
  if (task.stream() != nullptr) out << Describe(task.stream()) << ", ";
  out << (task.blocking() ? "blocking" : "task " + std::to_string(task.task_id()));
  if (task.kind() == TaskKind::kLaunch) {
    internal::PrintLaunch(out << ": ", Launch(task));
  } else if (task.kind() <= TaskKind::kSet) {
    internal::PrintCopy(out << ": ", Copy(task));
  } else if (task.handle() != nullptr) {
    out << ": " << Describe(task.handle());
  }
  return out << ']';
}

inline std::ostream& operator<<(std::ostream& out, const Allocation& allocation) {
  out << '[' << allocation.function << ", call " << allocation.call << ": " << allocation.bytes << " bytes of "
      << allocation.kind << " memory";
  if (allocation.kind == MemoryKind::kDevice) out << " on device " << allocation.device;
  return out << ", " << (allocation.freed ? "freed" : Describe(allocation.address)) << ']';
}

}  // namespace ascend_fake
