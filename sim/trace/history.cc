#include "sim/trace/history.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sim/core/object.h"

namespace ascend_fake::sim::trace {
namespace {

constexpr size_t kMostArgumentWords = 32;

bool StartsMachine(const Entry& entry) {
  return entry.kind == Kind::kCreate && std::strcmp(entry.As<journal::Lifetime>().type, "machine") == 0;
}

size_t CountBefore(const std::vector<const Task*>& tasks, uint64_t tick) {
  return std::partition_point(tasks.begin(), tasks.end(), [&](const Task* task) { return task->tick < tick; }) -
         tasks.begin();
}

const char* Side(MemoryKind kind) { return kind == MemoryKind::kDevice ? "device" : "host"; }

}  // namespace

std::vector<History> History::Read(const journal::Reader& reader) {
  std::vector<History> machines(1);
  reader.ReadAll([&](const Entry& entry) {
    if (!StartsMachine(entry)) return machines.back().Add(entry);
    if (!machines.back().entries_.empty()) machines.emplace_back();
  });
  if (machines.back().entries_.empty()) machines.pop_back();
  return machines;
}

void History::Add(const Entry& entry) {
  if (entry.kind == Kind::kNote) return;
  entries_.push_back(&entry);
  TrackBuffers(entry);
  if (entry.IsTask()) {
    AddTask(entry.As<Task>());
  } else if (entry.kind == Kind::kFinding) {
    findings_.push_back(&entry.As<journal::FindingMark>());
  } else if (entry.kind == Kind::kCreate) {
    created_[entry.As<journal::Lifetime>().handle] = &entry.As<journal::Lifetime>();
  } else if (entry.kind == Kind::kName) {
    const auto& naming = entry.As<journal::Lifetime>();
    const void* buffer = BufferHolding(naming.handle);
    names_[buffer != nullptr ? buffer : naming.handle] = naming.name;
  }
}

void History::AddTask(const Task& task) {
  if (task.Has(journal::kRecorded)) return;
  if (task.timeline >= timelines_.size()) timelines_.resize(task.timeline + 1);
  std::vector<const Task*>& timeline = timelines_[task.timeline];
  // A blocking copy that had to wait is written after the calls that other threads made meanwhile.
  auto place = timeline.end();
  while (place != timeline.begin() && place[-1]->tick > task.tick) --place;
  timeline.insert(place, &task);
  if (task.Has(journal::kBlocking)) return;
  const auto [found, is_new] = lane_of_.try_emplace({task.stream, task.timeline}, lanes_.size());
  if (is_new) lanes_.push_back({task.stream, task.Has(journal::kReplayed), {}});
  lanes_[found->second].tasks.push_back(&task);
}

void History::TrackBuffers(const Entry& entry) {
  if (entry.kind != Kind::kAllocate && entry.kind != Kind::kFree) return;
  const auto& memory = entry.As<journal::Memory>();
  const auto address = reinterpret_cast<uintptr_t>(memory.address);
  if (entry.kind == Kind::kAllocate) {
    live_buffers_[address] = &memory;
  } else {
    live_buffers_.erase(address);
  }
}

void History::Walk(absl::FunctionRef<void(const Entry&)> visit) {
  live_buffers_.clear();
  for (const Entry* entry : entries_) {
    visit(*entry);
    TrackBuffers(*entry);
  }
}

const Task* History::TaskAt(Moment moment) const {
  const Task* task = FirstTaskFrom(moment);
  return task != nullptr && task->tick == moment.tick ? task : nullptr;
}

const Task* History::LastTaskUpTo(Moment moment) const {
  if (moment.timeline >= timelines_.size()) return nullptr;
  const std::vector<const Task*>& tasks = timelines_[moment.timeline];
  const size_t count = CountBefore(tasks, moment.tick + 1);
  return count > 0 ? tasks[count - 1] : nullptr;
}

const Task* History::FirstTaskFrom(Moment moment) const {
  if (moment.timeline >= timelines_.size()) return nullptr;
  const std::vector<const Task*>& tasks = timelines_[moment.timeline];
  const size_t count = CountBefore(tasks, moment.tick);
  return count < tasks.size() ? tasks[count] : nullptr;
}

const journal::Memory* History::BufferHolding(const void* address) const {
  const auto place = reinterpret_cast<uintptr_t>(address);
  auto after = live_buffers_.upper_bound(place);
  if (after == live_buffers_.begin()) return nullptr;
  const auto& [base, buffer] = *--after;
  return place - base < buffer->bytes ? buffer : nullptr;
}

const journal::Memory* History::Freed(const journal::Memory& free) const { return BufferHolding(free.address); }

std::string History::LaneName(const Lane& lane) const {
  return absl::StrCat(Object(lane.stream), lane.replay ? ", replayed" : "");
}

std::string History::Object(const void* handle) const {
  const auto made = created_.find(handle);
  if (made == created_.end()) {
    const std::string described = DescribeHandle(handle);
    return described.empty() ? absl::StrFormat("%p", handle) : described;
  }
  const auto name = names_.find(handle);
  if (name != names_.end()) return absl::StrCat(made->second->type, " \"", name->second, "\"");
  return absl::StrCat(made->second->type, " ", made->second->number);
}

std::string History::Buffer(const journal::Memory& allocation) const {
  const auto name = names_.find(&allocation);
  return name != names_.end() ? absl::StrCat("buffer \"", name->second, "\"")
                              : absl::StrCat("buffer ", allocation.number);
}

std::string History::Address(const void* address) const {
  const journal::Memory* buffer = BufferHolding(address);
  if (buffer == nullptr) return absl::StrFormat("%p", address);
  const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(buffer->address);
  return offset == 0 ? Buffer(*buffer) : absl::StrCat(Buffer(*buffer), " + ", offset);
}

std::string History::Title(const Task& task) const {
  const auto about = [&](const char* verb) { return absl::StrCat(verb, " ", Object(task.As<journal::Step>().handle)); };
  switch (task.kind) {
    case Kind::kLaunch: {
      const char* kernel = task.As<journal::Launch>().kernel;
      return *kernel != '\0' ? kernel : NameOf(task.origin.api);
    }
    case Kind::kCopy: {
      const auto& copy = task.As<journal::Transfer>();
      return absl::StrCat("copy ", Side(copy.src_kind), " to ", Side(copy.dst_kind));
    }
    case Kind::kSet:
      return "set";
    case Kind::kEventRecord:
    case Kind::kNotifyRecord:
      return about("record");
    case Kind::kEventWait:
    case Kind::kNotifyWait:
      return about("wait for");
    case Kind::kEventReset:
      return about("reset");
    case Kind::kModelExecute:
      return about("execute");
    case Kind::kModelEnd:
      return about("end of");
    case Kind::kActivate:
      return about("activate");
    default:
      return NameOf(task.origin.api);
  }
}

std::string History::Arguments(const journal::Launch& launch) const {
  const std::string_view args = launch.args();
  std::string text;
  for (size_t offset = 0; offset < args.size(); offset += sizeof(uint64_t)) {
    if (offset > 0) text += ", ";
    if (offset == kMostArgumentWords * sizeof(uint64_t))
      return absl::StrCat(text, "and ", args.size() - offset, " bytes");
    uint64_t word = 0;
    std::memcpy(&word, args.data() + offset, std::min(sizeof(word), args.size() - offset));
    if (word - journal::DeviceArgsAddress() <= args.size()) {
      absl::StrAppend(&text, "args + ", word - journal::DeviceArgsAddress());
    } else if (word <= UINT32_MAX) {
      absl::StrAppend(&text, word);
    } else {
      text += Address(reinterpret_cast<const void*>(word));
    }
  }
  return text;
}

std::string History::Operands(const Task& task) const {
  if (task.kind == Kind::kLaunch) return Arguments(task.As<journal::Launch>());
  if (task.kind == Kind::kValueWrite || task.kind == Kind::kValueWait) {
    return absl::StrCat(task.As<journal::Step>().word(0), " at ", Address(task.As<journal::Step>().handle));
  }
  if (task.kind != Kind::kCopy && task.kind != Kind::kSet) return "";
  const auto& transfer = task.As<journal::Transfer>();
  const auto place = [&](MemoryKind kind, const void* address) {
    return kind == MemoryKind::kPageable ? "pageable memory" : Address(address);
  };
  const std::string dst = place(transfer.dst_kind, transfer.dst);
  if (task.kind == Kind::kSet) return absl::StrCat(transfer.bytes, " bytes of ", dst, " to ", transfer.value);
  return absl::StrCat(transfer.bytes, " bytes from ", place(transfer.src_kind, transfer.src), " to ", dst);
}

std::string Microseconds(uint64_t nanoseconds) {
  return absl::StrCat(nanoseconds / 1000, ".", absl::Dec(nanoseconds % 1000, absl::kZeroPad3));
}

}  // namespace ascend_fake::sim::trace
