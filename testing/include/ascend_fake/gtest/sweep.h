// Tests every error path of a piece of code.
//
//   SweepFailures([] {
//     Executor executor;  // Everything is made inside, the device too: each run has a fresh machine.
//     if (executor.Load(graph) == ACL_SUCCESS) executor.Run();
//   });
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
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
#include "ascend_fake/kernel.h"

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

inline bool NameHas(Api api, std::initializer_list<const char*> words) {
  const char* name = NameOf(api);
  return std::any_of(words.begin(), words.end(), [&](const char* word) { return strcasestr(name, word) != nullptr; });
}

// A caller that is cleaning up can do nothing more when one of these fails, so it takes effect before it reports the
// error.
inline bool IsPartOfCleaningUp(Api api) {
  return NameHas(api,
                 {"free",   "destroy",     "unload",    "reset",   "synchronize", "release",   "unregister", "unmap",
                  "unbind", "unsubscribe", "unlock",    "close",   "finalize",    "disable",   "unexport",   "unimport",
                  "abort",  "grpend",      "updateend", "endtask", "setdevice",   "setcurrent"}) &&
         !NameHas(api, {"waitand"});
}

// The first parameter of each of these is a pointer to what it ends.
inline bool EndsItsFirstArgument(Api api) {
  return NameHas(api, {"free", "destroy", "unload"}) && !NameHas(api, {"queue", "nano"});
}

// Failing the end of a capture leaves either an open capture or a model that the caller does not know of.
inline bool CanFail(const HookedCall& call) {
  return call.returns_status() && call.api() != Api::aclmdlRICaptureEnd && call.api() != Api::rtStreamEndCapture;
}

// One run of the swept code, in which the call numbered `failing` fails.
class SweepRun {
 public:
  SweepRun(uint64_t failing, int32_t code) : failing_(failing), code_(code) {}

  void Handle(HookedCall& call) {
    if (!CanFail(call)) return call.Proceed();
    if (++calls_ != failing_) return IsRetry(call) ? void() : call.Proceed();
    api_ = call.api();
    site_ = call.site();
    if (!IsPartOfCleaningUp(call.api())) return call.Refuse(code_);
    if (EndsItsFirstArgument(call.api())) ended_ = call.arg<void*>(0);
    FailAfterItsWork(call, code_);
  }

  uint64_t calls() const { return calls_; }
  bool fired() const { return api_ != Api::kCount; }
  const char* function() const { return NameOf(api_); }

  std::string Circumstance(const std::string& point) const {
    if (!fired()) return "In SweepFailures, in a rerun that did not reach " + point + ':';
    std::string text = std::string("After ") + function() + " failed (" + point;
    RenderSite(site_, [&](std::string_view site) { text.append(site.empty() ? "" : ", ").append(site); });
    return text + "):";
  }

 private:
  // Trying again after a free that seemed to fail is no double free. Once other work goes on, the address may be new.
  bool IsRetry(HookedCall& call) {
    if (ended_ == nullptr) return false;
    const bool is_retry = call.api() == api_ && call.arg<void*>(0) == ended_;
    if (is_retry || !IsPartOfCleaningUp(call.api())) ended_ = nullptr;
    return is_retry;
  }

  const uint64_t failing_;
  const int32_t code_;
  std::atomic<uint64_t> calls_ = 0;
  std::atomic<Api> api_ = Api::kCount;
  std::atomic<const void*> site_ = nullptr;
  std::atomic<const void*> ended_ = nullptr;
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
  const auto next_machine = [&](const auto& circumstance) {
    return test.ReplaceMachine(circumstance, internal::StartMachineKeepingKernels);
  };
  const auto has_error = [](const std::vector<Finding>& findings) {
    return std::any_of(findings.begin(), findings.end(), [](const Finding& finding) { return !finding.warning; });
  };

  next_machine(
      [] { return "Before SweepFailures, which needs fresh machines, so make what the code uses inside it:"; });
  const uint64_t calls = internal::RunFailing(code, 0, error)->calls();
  SweepResult result;
  if (has_error(next_machine([] { return "In SweepFailures, with no call failing, so nothing was swept:"; })))
    return result;
  if (calls == 0) ADD_FAILURE() << "SweepFailures has nothing to sweep: the code made no call that can fail.";

  for (uint64_t failing = 1; failing <= calls; ++failing) {
    const std::string point = "point " + std::to_string(failing) + " of " + std::to_string(calls);
    SCOPED_TRACE("SweepFailures, " + point);
    const auto run = internal::RunFailing(code, failing, error);
    std::vector<Finding> findings = next_machine([&] { return run->Circumstance(point); });
    if (!run->fired()) continue;
    ++result.points;
    if (has_error(findings)) result.broken.push_back({failing, run->function(), std::move(findings)});
  }
  return result;
}

}  // namespace ascend_fake
