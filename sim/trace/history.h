// One machine's part of the journal, indexed for drawing. It points at the entries and copies none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "ascend_fake/journal.h"
#include "sim/core/call.h"

namespace ascend_fake::sim::trace {

using journal::Entry;
using journal::Task;

// A stream's tasks. The replays of a captured graph run beside the capturing stream, so they have lanes of their own.
struct Lane {
  const void* stream;
  bool replay;
  std::vector<const Task*> tasks;  // Without those that were only recorded.
};

// All but Read must be called under the machine's lock, since running a task writes its entry.
class History {
 public:
  // One for each machine on which something happened.
  static std::vector<History> Read(const journal::Reader& reader);

  // Visits every entry in order. Meanwhile, addresses are described by the buffers that were alive at that entry.
  void Walk(absl::FunctionRef<void(const Entry&)> visit);

  // The queued or blocking task at `moment`, or null.
  const Task* TaskAt(Moment moment) const;

  // The same for an edge's ends, which may be ticks that the machine uses for itself.
  const Task* LastTaskUpTo(Moment moment) const;
  const Task* FirstTaskFrom(Moment moment) const;

  const std::vector<Lane>& lanes() const { return lanes_; }
  size_t LaneOf(const Task& queued) const { return lane_of_.at({queued.stream, queued.timeline}); }
  const std::vector<const journal::FindingMark*>& findings() const { return findings_; }

  // These hold users' names as they are; the caller escapes them.
  std::string LaneName(const Lane& lane) const;
  std::string Object(const void* handle) const;
  std::string Buffer(const journal::Memory& allocation) const;
  std::string Title(const Task& task) const;
  std::string Operands(const Task& task) const;  // Only during Walk. Empty if the title says it all.

  // Only during Walk: the allocation that a kFree entry ends, or null if it was made before the reader.
  const journal::Memory* Freed(const journal::Memory& free) const;

 private:
  void Add(const Entry& entry);
  void AddTask(const Task& task);
  void TrackBuffers(const Entry& entry);
  const journal::Memory* BufferHolding(const void* address) const;
  std::string Address(const void* address) const;
  std::string Arguments(const journal::Launch& launch) const;

  std::vector<const Entry*> entries_;
  std::vector<const journal::FindingMark*> findings_;
  std::vector<Lane> lanes_;
  absl::flat_hash_map<std::pair<const void*, uint32_t>, size_t> lane_of_;
  std::vector<std::vector<const Task*>> timelines_;  // Each by rising tick.
  absl::flat_hash_map<const void*, const journal::Lifetime*> created_;
  absl::flat_hash_map<const void*, const char*> names_;  // By handle, or by the entry that allocated a buffer.
  absl::btree_map<uintptr_t, const journal::Memory*> live_buffers_;
};

// Virtual time in microseconds, with all its digits.
std::string Microseconds(uint64_t nanoseconds);

}  // namespace ascend_fake::sim::trace
