// Matchers for tasks, allocations and findings. Each takes a value or another matcher.
//
//   EXPECT_THAT(TasksOn(stream), ElementsAre(CopyTo(x), AllOf(KernelNamed("add"), BlockDim(Le(40))), RecordsEvent(_)));
//   ExpectFinding(AllOf(FindingOf(FindingId::kStreamRace), About(weights), ByteRange(1024, 4096)));
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "ascend_fake/gtest/findings.h"
#include "ascend_fake/gtest/queries.h"
#include "ascend_fake/gtest/records.h"
#include "gmock/gmock.h"

namespace ascend_fake {
namespace internal {

// Pointers are described and never followed: GoogleTest would read a char* that points into the device.
template <typename Value>
std::string Show(const Value& value) {
  if constexpr (std::is_convertible_v<Value, const void*>) {
    return value == nullptr ? "null" : ascend_fake::Describe(value);
  } else {
    return ::testing::PrintToString(value);
  }
}

template <typename Pointer>
class IsObject : public ::testing::MatcherInterface<const Pointer&> {
 public:
  explicit IsObject(const void* object) : object_(object) {}

  bool MatchAndExplain(const Pointer& pointer, ::testing::MatchResultListener* /*listener*/) const override {
    return pointer == object_;
  }
  void DescribeTo(std::ostream* out) const override { *out << "is " << Show(object_); }
  void DescribeNegationTo(std::ostream* out) const override { *out << "isn't " << Show(object_); }

 private:
  const void* object_;
};

template <typename Value, typename M>
::testing::Matcher<const Value&> MatcherOf(const M& matcher) {
  if constexpr (std::is_convertible_v<Value, const void*> && std::is_convertible_v<M, const void*>) {
    return ::testing::MakeMatcher(new IsObject<Value>(matcher));
  } else if constexpr (std::is_same_v<Value, std::string> && std::is_same_v<M, std::string_view>) {
    return ::testing::Eq(std::string(matcher));
  } else {
    return ::testing::MatcherCast<const Value&>(matcher);
  }
}

// Matches one part of a record. A record without that part, such as a copy asked for its kernel, does not match.
template <typename Record, typename Value>
class PartMatcher : public ::testing::MatcherInterface<const Record&> {
 public:
  using Getter = std::function<std::optional<Value>(const Record&)>;

  PartMatcher(std::string part, Getter get, const ::testing::Matcher<const Value&>& matcher)
      : part_(std::move(part)), get_(std::move(get)), matcher_(matcher) {}

  bool MatchAndExplain(const Record& record, ::testing::MatchResultListener* listener) const override {
    const std::optional<Value> value = get_(record);
    if (!value) {
      *listener << "which has no " << part_;
      return false;
    }
    if (!listener->IsInterested()) return matcher_.Matches(*value);
    ::testing::StringMatchResultListener inner;
    const bool matches = matcher_.MatchAndExplain(*value, &inner);
    const std::string detail = inner.str();
    *listener << "whose " << part_ << " is " << Show(*value) << (detail.empty() ? "" : ", ") << detail;
    return matches;
  }

  void DescribeTo(std::ostream* out) const override { matcher_.DescribeTo(&(*out << "has " << part_ << " that ")); }
  void DescribeNegationTo(std::ostream* out) const override {
    matcher_.DescribeTo(&(*out << "has no " << part_ << " that "));
  }

 private:
  std::string part_;
  Getter get_;
  ::testing::Matcher<const Value&> matcher_;
};

template <typename Record, typename Value, typename Get, typename M>
::testing::Matcher<const Record&> Part(std::string part, Get get, const M& matcher) {
  return ::testing::MakeMatcher(new PartMatcher<Record, Value>(std::move(part), get, MatcherOf<Value>(matcher)));
}

// A part that only tasks of one kind have. `View` is the class for that kind.
template <typename View, typename Value, typename Get, typename M>
::testing::Matcher<const Task&> TaskPart(TaskKind kind, std::string part, Get get, const M& matcher) {
  const auto get_if_kind = [kind, get](const Task& task) -> std::optional<Value> {
    if (task.kind() != kind) return std::nullopt;
    return std::optional<Value>(std::invoke(get, View(task)));
  };
  return Part<Task, Value>(std::move(part), get_if_kind, matcher);
}

template <typename Value, typename Get, typename M>
::testing::Matcher<const Task&> LaunchPart(std::string part, Get get, const M& matcher) {
  return TaskPart<Launch, Value>(TaskKind::kLaunch, std::move(part), get, matcher);
}

template <typename Value, typename Get, typename M>
::testing::Matcher<const Task&> CopyPart(std::string part, Get get, const M& matcher) {
  return TaskPart<Copy, Value>(TaskKind::kCopy, std::move(part), get, matcher);
}

// `if_true` and `if_false` complete a sentence about the record.
template <typename Record>
class Trait : public ::testing::MatcherInterface<const Record&> {
 public:
  Trait(std::function<bool(const Record&)> holds, std::string if_true, std::string if_false)
      : holds_(std::move(holds)), if_true_(std::move(if_true)), if_false_(std::move(if_false)) {}

  bool MatchAndExplain(const Record& record, ::testing::MatchResultListener* listener) const override {
    const bool holds = holds_(record);
    *listener << "which " << (holds ? if_true_ : if_false_);
    return holds;
  }
  void DescribeTo(std::ostream* out) const override { *out << if_true_; }
  void DescribeNegationTo(std::ostream* out) const override { *out << if_false_; }

 private:
  std::function<bool(const Record&)> holds_;
  std::string if_true_;
  std::string if_false_;
};

template <typename Record, typename Holds>
::testing::Matcher<const Record&> Is(const std::string& what, Holds holds) {
  return ::testing::MakeMatcher(new Trait<Record>(holds, "is " + what, "isn't " + what));
}

}  // namespace internal

using TaskMatcher = ::testing::Matcher<const Task&>;
using AllocationMatcher = ::testing::Matcher<const Allocation&>;
using FindingMatcher = ::testing::Matcher<const Finding&>;

// Any task.

// Null stands for a default stream.
template <typename M>
TaskMatcher OnStream(const M& stream) {
  bool wants_null = false;
  if constexpr (std::is_convertible_v<M, const void*>) wants_null = static_cast<const void*>(stream) == nullptr;
  const auto get = [wants_null](const Task& task) -> std::optional<void*> {
    if (task.stream() == nullptr) return std::nullopt;
    return wants_null && task.on_default_stream() ? nullptr : task.stream();
  };
  return internal::Part<Task, void*>("stream", get, stream);
}

template <typename M>
TaskMatcher StreamId(const M& id) {
  return internal::Part<Task, int32_t>("stream id", &Task::stream_id, id);
}

template <typename M>
TaskMatcher TaskId(const M& id) {
  return internal::Part<Task, uint32_t>("task id", &Task::task_id, id);
}

// The name of the C function that queued it.
template <typename M>
TaskMatcher QueuedBy(const M& function) {
  return internal::Part<Task, std::string>(
      "function", [](const Task& task) { return std::string(task.function()); }, function);
}

template <typename M>
TaskMatcher RecordsEvent(const M& event) {
  return internal::TaskPart<Task, const void*>(TaskKind::kEventRecord, "recorded event", &Task::handle, event);
}

template <typename M>
TaskMatcher WaitsForEvent(const M& event) {
  return internal::TaskPart<Task, const void*>(TaskKind::kEventWait, "awaited event", &Task::handle, event);
}

template <typename M>
TaskMatcher RecordsNotify(const M& notify) {
  return internal::TaskPart<Task, const void*>(TaskKind::kNotifyRecord, "recorded notify", &Task::handle, notify);
}

template <typename M>
TaskMatcher WaitsForNotify(const M& notify) {
  return internal::TaskPart<Task, const void*>(TaskKind::kNotifyWait, "awaited notify", &Task::handle, notify);
}

// Launches.

template <typename M>
TaskMatcher KernelNamed(const M& name) {
  return internal::LaunchPart<std::string>("kernel name", &Launch::kernel, name);
}

template <typename M>
TaskMatcher BlockDim(const M& blocks) {
  return internal::LaunchPart<uint32_t>("block count", &Launch::blocks, blocks);
}

template <typename M>
TaskMatcher TilingKey(const M& key) {
  return internal::LaunchPart<uint64_t>("tiling key", &Launch::tiling_key, key);
}

template <typename M>
TaskMatcher Tagged(const M& tag) {
  return internal::LaunchPart<std::string>("tag", &Launch::tag, tag);
}

// Argument n is the nth 8-byte slot.
template <typename T, typename M>
TaskMatcher Arg(size_t index, const M& value) {
  const auto get = [index](const Launch& launch) {
    return internal::LoadAt<T>(launch.args(), internal::SlotOffset(index));
  };
  return internal::LaunchPart<T>("argument " + std::to_string(index), get, value);
}

// For packed arguments.
template <typename T, typename M>
TaskMatcher ArgAt(size_t byte_offset, const M& value) {
  const auto get = [byte_offset](const Launch& launch) { return internal::LoadAt<T>(launch.args(), byte_offset); };
  return internal::LaunchPart<T>("argument at byte " + std::to_string(byte_offset), get, value);
}

// See Launch::tiling_bytes. Tiling data that is passed by value is an Arg.
template <typename T, typename M>
TaskMatcher TilingData(const M& tiling) {
  const auto get = [](const Launch& launch) { return internal::LoadAt<T>(launch.tiling_bytes(), 0); };
  return internal::LaunchPart<T>(std::to_string(sizeof(T)) + "-byte tiling data", get, tiling);
}

// Copies.

template <typename M>
TaskMatcher CopyTo(const M& dst) {
  return internal::CopyPart<void*>("copy destination", &Copy::dst, dst);
}

template <typename M>
TaskMatcher CopyFrom(const M& src) {
  return internal::CopyPart<const void*>("copy source", &Copy::src, src);
}

template <typename M>
TaskMatcher CopySize(const M& bytes) {
  return internal::CopyPart<uint64_t>("copy size", &Copy::bytes, bytes);
}

inline TaskMatcher IsBlocking() { return internal::Is<Task>("blocking", &Task::blocking); }

// Allocations.

template <typename M>
AllocationMatcher AllocationSize(const M& bytes) {
  return internal::Part<Allocation, uint64_t>("size", &Allocation::bytes, bytes);
}

template <typename M>
AllocationMatcher InMemory(const M& kind) {
  return internal::Part<Allocation, MemoryKind>("memory kind", &Allocation::kind, kind);
}

template <typename M>
AllocationMatcher OnDevice(const M& device) {
  return internal::Part<Allocation, int>("device", &Allocation::device, device);
}

inline AllocationMatcher IsFreed() { return internal::Is<Allocation>("freed", &Allocation::freed); }

// Findings.

template <typename M>
FindingMatcher FindingOf(const M& id) {
  return internal::Part<Finding, FindingId>("id", &Finding::id, id);
}

// What follows the id in the message's brackets, such as "read-after-write".
template <typename M>
FindingMatcher WithDetail(const M& detail) {
  return internal::Part<Finding, std::string>("detail", &Finding::detail, detail);
}

// The buffer's base, or the handle.
template <typename M>
FindingMatcher About(const M& object) {
  return internal::Part<Finding, const void*>("object", &Finding::object, object);
}

// As offsets in the buffer.
template <typename Begin, typename End>
FindingMatcher ByteRange(const Begin& begin, const End& end) {
  return ::testing::AllOf(internal::Part<Finding, uint64_t>("first byte", &Finding::begin, begin),
                          internal::Part<Finding, uint64_t>("end byte", &Finding::end, end));
}

// Prefer the fields: they are quicker, and the wording may improve.
template <typename M>
FindingMatcher WithMessage(const M& message) {
  return internal::Part<Finding, std::string>("message", &Finding::message, message);
}

inline FindingMatcher IsWarning() { return internal::Is<Finding>("a warning", &Finding::warning); }

// The test must have such a finding, before or after this call, and none that matches fails it.
inline void ExpectFinding(const FindingMatcher& finding, internal::SourceLine where = internal::SourceLine()) {
  internal::TestState::Running("ExpectFinding").Get<internal::ExpectedFindings>().Add(finding, where);
}

// A mere warning does not meet this.
inline void ExpectFinding(FindingId id, internal::SourceLine where = internal::SourceLine()) {
  const auto is_error = [id](const Finding& finding) { return finding.id == id && !finding.warning; };
  ExpectFinding(internal::Is<Finding>("an error with id " + std::string(NameOf(id)), is_error), where);
}

}  // namespace ascend_fake
