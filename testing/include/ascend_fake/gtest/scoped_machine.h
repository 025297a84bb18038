// A machine for one test, for suites that have a fixture of their own.
//
//   class MyTest : public MyBaseFixture {
//     ascend_fake::ScopedMachine machine_;  // First, so that it outlives what the other members hold.
//   };
#pragma once

#include "ascend_fake/gtest/test_state.h"
#include "ascend_fake/machine.h"

namespace ascend_fake {

// Starts a fresh machine, with no device set. At its end it runs pending work, checks for leaks, fails the test for
// each finding that was not expected, removes the test's stubs, mocks and faults, and leaves a fresh default machine.
// Only one can exist at a time.
class ScopedMachine {
 public:
  explicit ScopedMachine(const MachineOptions& options = DefaultOptions()) : state_(Start(options)) {}

 private:
  static internal::TestState::Machine Start(const MachineOptions& options) {
    internal::TestState::RequireNone();
    StartMachine(options);
    return internal::TestState::Machine::kOwn;
  }

  internal::TestState state_;
};

// Checks the test's machine as the test's end would, and starts a fresh one. Queries start again; findings,
// expectations, stubs, mocks and faults stay.
inline void RestartMachine(const MachineOptions& options) {
  internal::TestState::Running("RestartMachine")
      .ReplaceMachine([] { return "Before RestartMachine:"; }, [&] { StartMachine(options); });
}

}  // namespace ascend_fake
