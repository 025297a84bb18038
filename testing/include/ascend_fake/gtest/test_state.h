// What the test layer holds for the running test, and the checks at its end. Tests use the fixtures instead.
#pragma once

#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ascend_fake/gtest/findings.h"
#include "ascend_fake/internal/injection.h"
#include "ascend_fake/journal.h"
#include "ascend_fake/machine.h"
#include "ascend_fake/stub_base.h"
#include "ascend_fake/trace.h"
#include "gtest/gtest.h"

namespace ascend_fake::internal {

// As a default argument, the place of the call.
struct SourceLine {
  explicit SourceLine(const char* caller_file = __builtin_FILE(), int caller_line = __builtin_LINE())
      : file(caller_file), line(caller_line) {}

  const char* file;
  int line;
};

// Whether the test left its body early, so that what it did not get to do says nothing about the code under test.
inline bool EndedEarly() { return ::testing::Test::HasFatalFailure() || ::testing::Test::IsSkipped(); }

inline void Print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fputc('\n', stdout);
  std::fflush(stdout);
}

// Fails the running test for each finding and prints each warning. A sweep meets one bug after many failed calls, so
// findings that read the same are one failure.
inline void Report(const std::vector<Finding>& findings) {
  const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
  std::vector<const Finding*> distinct;
  std::vector<std::string> circumstances;
  for (const Finding& finding : findings) {
    size_t index = finding.circumstance.empty() ? distinct.size() : 0;
    while (index < distinct.size() && !distinct[index]->HasSameMessageAs(finding)) ++index;
    if (index == distinct.size()) {
      distinct.push_back(&finding);
      circumstances.emplace_back();
    }
    if (!finding.circumstance.empty()) circumstances[index] += finding.circumstance + '\n';
  }
  for (size_t i = 0; i < distinct.size(); ++i) {
    const std::string text = circumstances[i] + distinct[i]->message();
    if (distinct[i]->warning) {
      Print(text);
    } else {
      ADD_FAILURE_AT(test != nullptr ? test->file() : nullptr, test != nullptr ? test->line() : -1) << text;
    }
  }
}

inline void AppendMachineFindings(std::vector<Finding>& findings, std::string_view circumstance = {}) {
  VisitFindings([&](const FindingView& view) { findings.emplace_back(view, circumstance); });
}

// A part of the test layer that is made on first use, so that a test file compiles only the parts it uses.
class Attachment {
 public:
  virtual ~Attachment() = default;

  // Called once, when the test's work has run.
  virtual void Detach() {}

  // Takes away the findings that the test wanted.
  virtual void Excuse(std::vector<Finding>& /*findings*/) {}
};

class ASCEND_FAKE_EXPORT TestState {
 public:
  enum class Machine : bool { kOwn, kSuites };

  explicit TestState(Machine machine) : machine_(machine) {
    StartCollectingFindings();
    running_ = this;
  }
  TestState(const TestState&) = delete;
  TestState& operator=(const TestState&) = delete;

  ~TestState() {
    RunPendingWork();
    for (const Slot& slot : slots_) slot.attachment->Detach();
    switches_.ForgetLaterOnes();
    stubs_.reset();  // Before the leak check: a stub may own device memory.
    if (machine_ == Machine::kOwn && !EndedEarly()) ReportLeaks();
    AppendMachineFindings(earlier_findings_);
    for (const Slot& slot : slots_) slot.attachment->Excuse(earlier_findings_);
    Report(earlier_findings_);
    if (::testing::Test::HasFailure()) ExplainFailure();
    running_ = nullptr;
    ForgetFindings();
    machine_ == Machine::kOwn ? StartMachine(DefaultOptions()) : ForgetTestState();
    StopCollectingFindings();
  }

  static void RequireNone() {
    if (running_ == nullptr) return;
    throw std::logic_error(
        "ascend_fake: this test already has a machine, from its fixture or an earlier ScopedMachine. "
        "For other options, call RestartMachine(options).");
  }

  static TestState& Running(const char* caller) {
    TestState* state = running_;
    if (state != nullptr) return *state;
    throw std::logic_error(std::string("ascend_fake: ") + caller +
                           " needs a machine that ends with the test. Derive the fixture from ascend_fake::Test, or "
                           "declare an ascend_fake::ScopedMachine first.");
  }

  template <typename T>
  T& Get() {
    static const char kKey = 0;
    const std::lock_guard<std::mutex> lock(mutex_);
    for (const Slot& slot : slots_) {
      if (slot.key == &kKey) return static_cast<T&>(*slot.attachment);
    }
    slots_.push_back({&kKey, std::make_unique<T>()});
    return static_cast<T&>(*slots_.back().attachment);
  }

  // Of the present machine.
  std::shared_ptr<journal::Reader> reader() {
    const std::lock_guard<std::mutex> lock(mutex_);
    return reader_;
  }

  std::vector<Finding> findings() {
    const std::lock_guard<std::mutex> lock(mutex_);
    std::vector<Finding> all = earlier_findings_;
    AppendMachineFindings(all);
    return all;
  }

  // Ends the machine with the checks that end a test, and returns its findings, which still count against the test.
  // `circumstance()` is called only if there are any.
  template <typename Circumstance, typename Start>
  std::vector<Finding> ReplaceMachine(Circumstance circumstance, Start start) {
    RunPendingWork();
    ReportLeaks();
    std::vector<Finding> found;
    AppendMachineFindings(found);
    for (Finding& finding : found) finding.circumstance = circumstance();
    start();
    const std::lock_guard<std::mutex> lock(mutex_);
    earlier_findings_.insert(earlier_findings_.end(), found.begin(), found.end());
    reader_ = std::make_shared<journal::Reader>();
    return found;
  }

 private:
  struct Slot {
    const void* key;
    std::unique_ptr<Attachment> attachment;
  };

  void ExplainFailure() const {
    std::string refusals;
    VisitRecentRefusals([&](std::string_view line) { refusals.append("\n  ").append(line); });
    if (!refusals.empty()) Print("Calls that the runtime refused, oldest first:" + refusals);
    const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
    if (test == nullptr) return;
    ExplainFailedTest(*reader_, std::string(test->test_suite_name()) + '.' + test->name(),
                      [](std::string_view text) { Print(text); });
  }

  static inline std::atomic<TestState*> running_ = nullptr;

  const Machine machine_;
  const InjectionMark switches_;
  std::optional<StubRestorer> stubs_{std::in_place};
  std::mutex mutex_;
  std::shared_ptr<journal::Reader> reader_ = std::make_shared<journal::Reader>();
  std::vector<Finding> earlier_findings_;
  std::vector<Slot> slots_;
};

}  // namespace ascend_fake::internal
