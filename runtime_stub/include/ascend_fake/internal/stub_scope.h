// What a GertRuntimeStub does to the machine: it sets the options, and it leaves nothing for the next test.
#pragma once

#include <cstdlib>
#include <mutex>
#include <utility>

#include "ascend_fake/internal/injection.h"
#include "ascend_fake/internal/reset.h"
#include "ascend_fake/machine.h"

namespace ascend_fake::internal {

class ASCEND_FAKE_EXPORT StubScope {
 public:
  explicit StubScope(const MachineOptions& options) {
    const std::lock_guard<std::mutex> lock(mutex_);
    options_before_ = CurrentOptions();
    Reconfigure(options);
    older_ = std::exchange(newest_, this);
  }
  StubScope(const StubScope&) = delete;
  StubScope& operator=(const StubScope&) = delete;

  // Scopes may end in any order. One that ends early hands what it had to restore to the next newer one.
  ~StubScope() {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (newest_ != this) {
      StubScope* newer = newest_;
      while (newer->older_ != this) newer = newer->older_;
      newer->older_ = older_;
      newer->options_before_ = options_before_;
      newer->injected_before_ = injected_before_;
      return;
    }
    newest_ = older_;
    Reconfigure(options_before_);
    if (newest_ == nullptr) injected_before_.ForgetLaterOnes();
    ForgetUnownedState();
  }

  // Permissive, unless ASCEND_FAKE_MODE says otherwise, on whatever hardware the test has already chosen.
  static MachineOptions OptionsForOldTests() {
    const char* mode = std::getenv("ASCEND_FAKE_MODE");
    MachineOptions options =
        mode != nullptr && *mode != '\0' ? DefaultOptions() : WithEnvironment(MachineOptions::Permissive());
    const MachineOptions now = CurrentOptions();
    constexpr MachineOptions kUnchosen;
    if (now.soc != kUnchosen.soc) options.soc = now.soc;
    if (now.devices != kUnchosen.devices) options.devices = now.devices;
    options.memory_bytes = now.memory_bytes;
    options.max_streams = now.max_streams;
    options.max_events = now.max_events;
    options.max_notifies = now.max_notifies;
    options.grace_period_ms = now.grace_period_ms;
    return options;
  }

  // The rest of a stub's Reset().
  static void FinishReset(Family family) {
    (family == Family::kRt ? g_runtime_stub_mock : g_acl_stub_mock).clear();
    DropQueuedValues(family);
    const std::lock_guard<std::mutex> lock(mutex_);
    ForgetUnownedState();
  }

 private:
  // Task ids and kernel definitions belong to the outermost scope or fixture.
  static void ForgetUnownedState() {
    if (newest_ == nullptr && !IsCollectingFindings()) ForgetTestState();
  }

  static inline std::mutex mutex_;
  static inline StubScope* newest_ = nullptr;

  StubScope* older_ = nullptr;
  MachineOptions options_before_;
  InjectionMark injected_before_;
};

}  // namespace ascend_fake::internal
