// Tests every error path of a piece of code.
//
//   SweepFailures([] {
//     Executor executor;  // Everything is made inside, the device too: each run has a fresh machine.
//     if (executor.Load(graph) == ACL_SUCCESS) executor.Run();
//   });
#pragma once

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <memory>
#include <mutex>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ascend_fake/api.h"
#include "ascend_fake/gtest/faults.h"
#include "ascend_fake/gtest/findings.h"
#include "ascend_fake/gtest/test_state.h"
#include "ascend_fake/hook.h"

namespace ascend_fake {

// A call that a sweep made fail, and what went wrong afterwards.
struct FailurePoint {
  uint64_t call;  // Among those that can fail, from 1.
  std::string_view function;
  std::vector<Finding> findings;
};

inline std::ostream& operator<<(std::ostream& out, const FailurePoint& point) {
  return out << point.function << " (point " << point.call << ", " << point.findings.size() << " findings)";
}

struct SweepResult {
  uint64_t points = 0;               // How many calls were made to fail.
  std::vector<FailurePoint> broken;  // Those after which something leaked or was misused.
};

namespace internal {

// A caller can do nothing more when one of these fails, so the sweep lets it take effect before it reports the error.
inline bool ReleasesOrWaits(Api api) {
  std::string name = NameOf(api);
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const char* verb : {"free", "destroy", "unload", "reset", "synchronize", "release", "unregister", "unmap",
                           "unbind", "unsubscribe", "unlock", "close", "detach", "finalize", "disable"}) {
    if (name.find(verb) != std::string::npos) return true;
  }
  return false;
}

// One run of the swept code, in which the call numbered `failing` fails.
class SweepRun {
 public:
  SweepRun(uint64_t failing, int32_t code) : failing_(failing), code_(code) {}

  void Handle(HookedCall& call) {
    if (!call.returns_status() || ++calls_ != failing_) return call.Proceed();
    api_ = call.api();
    site_ = call.site();
    ReleasesOrWaits(call.api()) ? FailAfterItsWork(call, code_) : call.Refuse(code_);
  }

  uint64_t calls() const { return calls_; }
  bool fired() const { return api_ != Api::kCount; }
  const char* function() const { return NameOf(api_); }
  const void* site() const { return site_; }

 private:
  const uint64_t failing_;
  const int32_t code_;
  std::atomic<uint64_t> calls_ = 0;
  std::atomic<Api> api_ = Api::kCount;
  std::atomic<const void*> site_ = nullptr;
};

template <typename Code>
std::shared_ptr<SweepRun> RunFailing(Code& code, uint64_t failing, int32_t error) {
  auto run = std::make_shared<SweepRun>(failing, error);
  const ScopedHook hook(Api::kCount, [run](HookedCall& call) { run->Handle(call); });
  try {
    static_cast<void>(code());
  } catch (...) {
    if (!run->fired()) throw;  // After the failure, throwing is one way to report it.
  }
  return run;
}

}  // namespace internal

// Runs `code` once as it is, and then once for each call it made that returns a status, with that call returning
// `error`. Every finding fails the test, unless it is expected, and names the call that had failed.
template <typename Code>
SweepResult SweepFailures(Code code, int32_t error = ACL_ERROR_RT_INTERNAL_ERROR) {
  internal::TestState& test = internal::TestState::Running("SweepFailures");
  const auto next_machine = [&](std::string_view circumstance) {
    return test.ReplaceMachine(circumstance, [] { StartMachine(CurrentOptions()); });
  };
  const auto has_error = [](const std::vector<Finding>& findings) {
    return std::any_of(findings.begin(), findings.end(), [](const Finding& finding) { return !finding.warning; });
  };

  next_machine("Before SweepFailures, which needs fresh machines, so make what the code uses inside it:");
  const uint64_t calls = internal::RunFailing(code, 0, error)->calls();
  SweepResult result;
  if (has_error(next_machine("In SweepFailures, with no call failing, so nothing was swept:"))) return result;
  if (calls == 0) ADD_FAILURE() << "SweepFailures has nothing to sweep: the code made no call that can fail.";

  for (uint64_t failing = 1; failing <= calls; ++failing) {
    const auto run = internal::RunFailing(code, failing, error);
    if (!run->fired()) {
      next_machine("In SweepFailures, with no call failing:");
      continue;
    }
    ++result.points;
    std::vector<Finding> findings = next_machine(std::string("After ") + run->function() + " failed (point " +
                                                 std::to_string(failing) + " of " + std::to_string(calls) + "):");
    if (has_error(findings)) result.broken.push_back({failing, run->function(), std::move(findings)});
  }
  return result;
}

}  // namespace ascend_fake
