// Makes calls fail until the test ends. A fault that never fires fails the test.
//
//   Fail<aclrtMalloc>(ACL_ERROR_RT_MEMORY_ALLOCATION);                      // Every call.
//   Fail<aclrtMalloc>(ACL_ERROR_RT_MEMORY_ALLOCATION).OnCall(2);            // The second from now.
//   Fail<aclrtMalloc>(ACL_ERROR_RT_MEMORY_ALLOCATION).With(_, Gt(1024), _);  // Those whose arguments match.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "ascend_fake/api_of.h"
#include "ascend_fake/gtest/test_state.h"
#include "ascend_fake/hook.h"
#include "gmock/gmock.h"

namespace ascend_fake {
namespace internal {

// Runs the call, and then reports it as failed.
inline void FailAfterItsWork(HookedCall& call, int32_t code) {
  call.Proceed();
  call.Refuse(code);
}

// The part of a fault that does not depend on the function's type.
class FaultState {
 public:
  FaultState(int32_t code, SourceLine where) : code_(code), where_(where) {}
  FaultState(const FaultState&) = delete;
  FaultState& operator=(const FaultState&) = delete;

  // How many calls it has made fail.
  uint64_t fired() const { return fired_; }

  // Lets later calls succeed.
  void Stop() { armed_ = false; }

 protected:
  friend class FaultStatement;
  friend class Interceptor;

  // Counts the call, and says whether it is one to fail.
  bool Selects(HookedCall& call) {
    if (!armed_) return false;
    ++seen_;
    if (filter_ && !filter_(call)) return false;
    const uint64_t number = ++matched_;
    return only_call_ == 0 || number == only_call_;
  }

  void Fire(HookedCall& call) {
    ++fired_;
    after_its_work_ ? FailAfterItsWork(call, code_) : call.Refuse(code_);
  }

  // Whether it has fired, and never will again.
  bool Spent() const { return fired_ > 0 && (only_call_ != 0 || !armed_); }

  void ReportIfUnused(Api api) const {
    if (fired_ > 0 || EndedEarly()) return;
    ::testing::Message text;
    text << "Fail<" << NameOf(api) << "> never fired. Calls since it was set: " << seen_.load();
    if (filter_) text << "; with matching arguments: " << matched_.load();
    if (only_call_ != 0) text << "; it waited for call " << only_call_;
    ADD_FAILURE_AT(where_.file, where_.line) << text << '.';
  }

  const int32_t code_;
  const SourceLine where_;
  uint64_t only_call_ = 0;
  bool after_its_work_ = false;
  std::function<bool(HookedCall&)> filter_;
  std::atomic<bool> armed_ = false;
  std::atomic<uint64_t> seen_ = 0;
  std::atomic<uint64_t> matched_ = 0;
  std::atomic<uint64_t> fired_ = 0;
};

// A default argument of Fail, so it ends with the caller's statement. Arming the fault only then keeps other threads
// from meeting it before OnCall and With have narrowed it.
class FaultStatement {
 public:
  explicit FaultStatement(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : where(file, line) {}
  FaultStatement(const FaultStatement&) = delete;
  FaultStatement& operator=(const FaultStatement&) = delete;
  ~FaultStatement() {
    if (fault != nullptr) fault->armed_ = true;
  }

  const SourceLine where;
  FaultState* fault = nullptr;
};

// One function's mock and faults. They share a hook, so that each of them counts every call whichever came first.
class Interceptor : public Attachment {
 public:
  // Shared with the calls in progress.
  class Route {
   public:
    // What the call does when no mock has an action for it.
    void Continue(HookedCall& call) {
      FaultState* newest = nullptr;
      for (const auto& fault : Read(faults_)) {
        if (fault->Selects(call)) newest = fault.get();
      }
      newest != nullptr ? newest->Fire(call) : call.Proceed();
    }

   private:
    friend class Interceptor;

    template <typename T>
    T Read(const T& member) {
      const std::lock_guard<std::mutex> lock(mutex_);
      return member;
    }

    std::mutex mutex_;
    std::vector<std::shared_ptr<FaultState>> faults_;
    std::function<void(HookedCall&, Route&)> mock_;
  };

  explicit Interceptor(Api api) : api_(api) {
    hook_.emplace(api, [route = route_](HookedCall& call) {
      const auto mock = route->Read(route->mock_);
      mock ? mock(call, *route) : route->Continue(call);
    });
  }

  void Add(std::shared_ptr<FaultState> fault) {
    const std::lock_guard<std::mutex> lock(route_->mutex_);
    auto& faults = route_->faults_;
    faults.erase(std::remove_if(faults.begin(), faults.end(), [](const auto& old) { return old->Spent(); }),
                 faults.end());
    faults.push_back(fault);
    all_faults_.push_back(std::move(fault));
  }

  void SetMock(std::function<void(HookedCall&, Route&)> mock) {
    const std::lock_guard<std::mutex> lock(route_->mutex_);
    route_->mock_ = std::move(mock);
  }

  void Detach() override {
    hook_.reset();
    for (const auto& fault : route_->Read(route_->faults_)) fault->ReportIfUnused(api_);
  }

 private:
  const Api api_;
  const std::shared_ptr<Route> route_ = std::make_shared<Route>();
  std::vector<std::shared_ptr<FaultState>> all_faults_;  // The test may still refer to a spent one.
  std::optional<ScopedHook> hook_;
};

template <Api kApi>
struct InterceptorOf : Interceptor {
  InterceptorOf() : Interceptor(kApi) {}
};

template <typename Pointer>
struct Signature;

template <typename R, typename... Parameters>
struct Signature<R (*)(Parameters...)> {
  using Function = R(Parameters...);
  using Result = R;
  using Matchers = std::tuple<::testing::Matcher<Parameters>...>;
  static constexpr size_t kArity = sizeof...(Parameters);

  // Calls `function` with the call's arguments.
  template <typename F>
  static decltype(auto) Apply(HookedCall& call, const F& function) {
    return Apply(call, function, std::index_sequence_for<Parameters...>());
  }

  template <typename F, size_t... kIndex>
  static decltype(auto) Apply([[maybe_unused]] HookedCall& call, const F& function, std::index_sequence<kIndex...>) {
    return function(call.arg<std::remove_reference_t<Parameters>>(kIndex)...);
  }

  template <typename... M>
  static std::function<bool(HookedCall&)> Filter(const M&... matchers) {
    return [all = Matchers(::testing::MatcherCast<Parameters>(matchers)...)](HookedCall& call) {
      return Apply(call, [&](auto&... args) {
        return std::apply([&](const auto&... matcher) { return (matcher.Matches(args) && ...); }, all);
      });
    };
  }
};

}  // namespace internal

// A failing call has no effect, sets the last error and returns the code, or null if it returns no status. Narrow a
// fault in the statement that makes it.
template <typename Pointer>
class Fault : public internal::FaultState {
 public:
  using FaultState::FaultState;

  // Only this call, counted from 1 over all threads. With `With`, only matching calls count.
  Fault& OnCall(int64_t number) {
    if (number < 1) throw std::invalid_argument("ascend_fake: OnCall counts from 1, and got " + std::to_string(number));
    only_call_ = static_cast<uint64_t>(number);
    return *this;
  }

  // Only calls whose arguments match: one matcher or value for each.
  template <typename... Matchers>
  Fault& With(const Matchers&... matchers) {
    static_assert(sizeof...(Matchers) == internal::Signature<Pointer>::kArity,
                  "ascend_fake: With takes one matcher for each of the function's parameters");
    filter_ = internal::Signature<Pointer>::Filter(matchers...);
    return *this;
  }

  // The call still does its job, as a synchronise does when it reports a task's error.
  Fault& AfterItsWork() {
    after_its_work_ = true;
    return *this;
  }
};

namespace internal {

template <auto Function>
Fault<decltype(Function)>& AddFault(int32_t code, FaultStatement& statement) {
  if (code == 0) throw std::invalid_argument("ascend_fake: Fail needs an error code, and 0 is success");
  const auto fault = std::make_shared<Fault<decltype(Function)>>(code, statement.where);
  TestState::Running("Fail").Get<InterceptorOf<ApiOf<Function>::value>>().Add(fault);
  statement.fault = fault.get();
  return *fault;
}

}  // namespace internal

// Fail<Function>(code), as overloads that can take an overloaded name: see "ascend_fake/api_of.h".
#define ASCEND_FAKE_DEFINE_FAIL(Parameter, overloaded)                                                      \
  template <Parameter Function, std::enable_if_t<kHasOverloadedSignature<Function> == overloaded, int> = 0> \
  static auto& Fail(int32_t code, internal::FaultStatement&& statement = internal::FaultStatement()) {      \
    return internal::AddFault<Function>(code, statement);                                                   \
  }
#define ASCEND_FAKE_DEFINE_OVERLOADED_FAIL(Pointer) ASCEND_FAKE_DEFINE_FAIL(std::decay_t<Pointer>, true)
#define ASCEND_FAKE_FAIL_OVERLOADS     \
  ASCEND_FAKE_DEFINE_FAIL(auto, false) \
  ASCEND_FAKE_OVERLOADED_SIGNATURES(ASCEND_FAKE_DEFINE_OVERLOADED_FAIL)

ASCEND_FAKE_FAIL_OVERLOADS

}  // namespace ascend_fake
