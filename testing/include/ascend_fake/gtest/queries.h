// What the code under test has done since the test began, in the order of its calls.
//
//   EXPECT_THAT(Launches(), ElementsAre(KernelNamed("matmul"), KernelNamed("relu")));
//   EXPECT_TRUE(HappensBefore(OnlyLaunch("matmul"), OnlyLaunch("relu")));
//   ExpectFinding(FindingId::kStreamRace);
//
// Any thread may ask. Only HappensBefore and MayOverlap make queued work run.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ascend_fake/gtest/findings.h"
#include "ascend_fake/gtest/records.h"
#include "ascend_fake/gtest/test_state.h"
#include "ascend_fake/journal.h"
#include "ascend_fake/trace.h"
#include "gtest/gtest.h"

namespace ascend_fake {
namespace internal {

// The journal, sorted for the queries.
struct Index {
  void Add(const journal::Entry& entry) {
    if (entry.IsTask()) return AddTask(Task(reader, entry.As<journal::Task>()));
    if (entry.kind != journal::Kind::kAllocate && entry.kind != journal::Kind::kFree) return;
    const auto& memory = entry.As<journal::Memory>();
    if (entry.kind == journal::Kind::kAllocate) {
      allocation_at[memory.address] = allocations.size();
      allocations.push_back({memory.address, memory.bytes, memory.memory_kind, memory.device, entry.origin.call,
                             NameOf(entry.origin.api), false});
    } else if (const auto found = allocation_at.find(memory.address); found != allocation_at.end()) {
      allocations[found->second].freed = true;
    }
  }

  void AddTask(const Task& task) {
    if (task.entry().Has(journal::kReplayed)) {
      if (task.kind() == TaskKind::kLaunch) replayed_launches.push_back(task);
      return;
    }
    if (task.kind() == TaskKind::kLaunch) launches.push_back(task);
    if (task.kind() == TaskKind::kCopy) copies.push_back(task);
    if (task.stream() == nullptr) return;
    tasks_on[task.stream()].push_back(task);
    if (task.on_default_stream()) tasks_on[nullptr].push_back(task);
  }

  const std::vector<Task>& LaunchesOf(std::string_view kernel) {
    for (; launches_named < launches.size(); ++launches_named) {
      launches_of[Launch(launches[launches_named]).kernel()].push_back(launches[launches_named]);
    }
    return launches_of[kernel];
  }

  std::shared_ptr<journal::Reader> reader;
  std::vector<Task> launches;
  std::vector<Task> replayed_launches;
  std::vector<Task> copies;
  std::unordered_map<const void*, std::vector<Task>> tasks_on;
  std::unordered_map<std::string_view, std::vector<Task>> launches_of;
  size_t launches_named = 0;
  std::vector<Allocation> allocations;
  std::unordered_map<const void*, size_t> allocation_at;
};

class History : public Attachment {
 public:
  template <typename Read>
  static auto Query(const char* caller, Read read) {
    TestState& test = TestState::Running(caller);
    History& history = test.Get<History>();
    const std::lock_guard<std::mutex> lock(history.mutex_);
    Index& index = history.index_;
    if (auto reader = test.reader(); reader != index.reader) {
      index = {};
      index.reader = std::move(reader);
    }
    index.reader->ReadNew([&](const journal::Entry& entry) { index.Add(entry); });
    return read(index);
  }

  template <typename Record>
  static std::vector<Record> List(const char* caller, std::vector<Task> Index::*list) {
    return Query(caller, [&](Index& index) { return std::vector<Record>((index.*list).begin(), (index.*list).end()); });
  }

 private:
  std::mutex mutex_;
  Index index_;
};

class ExpectedFindings : public Attachment {
 public:
  void Add(const ::testing::Matcher<const Finding&>& matcher, SourceLine where) {
    const std::lock_guard<std::mutex> lock(mutex_);
    expectations_.push_back({matcher, where, false});
  }

  void Excuse(std::vector<Finding>& findings) override {
    std::vector<Finding> unexpected;
    for (const Finding& finding : findings) {
      bool expected = false;
      for (Expectation& expectation : expectations_) {
        if (expectation.matcher.Matches(finding)) expected = expectation.met = true;
      }
      if (!expected) unexpected.push_back(finding);
    }
    for (const Expectation& expectation : expectations_) {
      if (!expectation.met && !EndedEarly()) ReportUnmet(expectation, findings);
    }
    findings = std::move(unexpected);
  }

 private:
  struct Expectation {
    ::testing::Matcher<const Finding&> matcher;
    SourceLine where;
    bool met;
  };

  static void ReportUnmet(const Expectation& expectation, const std::vector<Finding>& findings) {
    ::testing::StringMatchResultListener text;
    text << "Expected a finding that ";
    expectation.matcher.DescribeTo(text.stream());
    text << (findings.empty() ? ", but there was none." : ", but there was only:");
    for (const Finding& finding : findings) {
      text << "\n  [" << finding.id << "] ";
      expectation.matcher.MatchAndExplain(finding, &text);
    }
    ADD_FAILURE_AT(expectation.where.file, expectation.where.line) << text.str();
  }

  std::mutex mutex_;
  std::vector<Expectation> expectations_;
};

}  // namespace internal

// With those that were recorded into a model or a captured graph, but not their replays.
inline std::vector<Launch> Launches() {
  return internal::History::List<Launch>("Launches", &internal::Index::launches);
}

// One for each time that a recorded launch has run.
inline std::vector<Launch> ReplayedLaunches() {
  return internal::History::List<Launch>("ReplayedLaunches", &internal::Index::replayed_launches);
}

// The launch of a kernel. Throws std::logic_error, which fails the test, unless there is exactly one.
inline Launch OnlyLaunch(std::string_view kernel) {
  return internal::History::Query("OnlyLaunch", [&](internal::Index& index) {
    const std::vector<Task>& found = index.LaunchesOf(kernel);
    if (found.size() == 1) return Launch(found.front());
    throw std::logic_error("ascend_fake: OnlyLaunch found " + std::to_string(found.size()) + " launches of " +
                           internal::Quoted(kernel) + " in " + ::testing::PrintToString(index.launches));
  });
}

// Blocking and queued.
inline std::vector<Copy> Copies() { return internal::History::List<Copy>("Copies", &internal::Index::copies); }

// Device and pinned host memory, freed or not.
inline std::vector<Allocation> Allocations() {
  return internal::History::Query("Allocations", [](internal::Index& index) { return index.allocations; });
}

// Null stands for the default streams.
inline std::vector<Task> TasksOn(const void* stream) {
  return internal::History::Query("TasksOn", [&](internal::Index& index) { return index.tasks_on[stream]; });
}

// The findings so far, warnings too. Leaks are found only when the machine ends.
inline std::vector<Finding> Findings() { return internal::TestState::Running("Findings").findings(); }

// The test so far, as Timeline::WriteTrace and Timeline::WriteGraph draw it.
inline void WriteTrace(std::string_view path) {
  internal::WriteChromeTrace(*internal::TestState::Running("WriteTrace").reader(), path);
}
inline void WriteGraph(std::string_view path) {
  internal::WriteDotGraph(*internal::TestState::Running("WriteGraph").reader(), path);
}

// A bool that explains itself in EXPECT_TRUE and EXPECT_FALSE.
class Ordering {
 public:
  enum class Order : uint8_t { kBefore, kAfter, kSame, kNone };

  Ordering(const Task& a, const Task& b, Order wanted) : a_(a), b_(b) {
    if (&a.reader() != &b.reader()) throw std::logic_error("ascend_fake: tasks of two machines have no order");
    RequireRun(a);
    RequireRun(b);
    if (&a.entry() == &b.entry()) {
      order_ = Order::kSame;
    } else if (a.reader().HappensBefore(a.entry(), b.entry())) {
      order_ = Order::kBefore;
    } else if (a.reader().HappensBefore(b.entry(), a.entry())) {
      order_ = Order::kAfter;
    }
    holds_ = order_ == wanted;
  }

  // NOLINTBEGIN(google-explicit-constructor)
  operator bool() const { return holds_; }
  operator ::testing::AssertionResult() const {
    if (holds_) return ::testing::AssertionSuccess();
    constexpr const char* kVerbs[] = {"always ends before", "always starts after", "is the same task as",
                                      "is not ordered with"};
    return ::testing::AssertionFailure() << a_ << "\n  " << kVerbs[static_cast<size_t>(order_)] << "\n" << b_;
  }
  // NOLINTEND(google-explicit-constructor)

  Ordering operator!() const {
    Ordering opposite = *this;
    opposite.holds_ = !holds_;
    return opposite;
  }

 private:
  static void RequireRun(const Task& task) {
    if (!task.ran()) RunPendingWork();
    if (task.ran()) return;
    throw std::logic_error("ascend_fake: only tasks that can run have an order, and " + ::testing::PrintToString(task) +
                           (task.recorded() ? " was recorded into a graph: ask about ReplayedLaunches()"
                                            : " is still waiting or was dropped"));
  }

  Task a_;
  Task b_;
  Order order_ = Order::kNone;
  bool holds_;
};

// Whether `a` ends before `b` starts in every schedule that hardware could choose, whatever order ran here.
inline Ordering HappensBefore(const Task& a, const Task& b) { return {a, b, Ordering::Order::kBefore}; }

// Whether neither happens before the other.
inline Ordering MayOverlap(const Task& a, const Task& b) { return {a, b, Ordering::Order::kNone}; }

}  // namespace ascend_fake
