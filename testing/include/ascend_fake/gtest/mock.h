// A GoogleMock function for any C function, verified when the test ends.
//
//   EXPECT_CALL(Mock<aclrtMalloc>(), Call(_, 64, _)).Times(2);  // Counted, and simulated as usual.
//   EXPECT_CALL(Mock<aclrtSynchronizeStream>(), Call).WillOnce(Return(ACL_ERROR_RT_AICORE_EXCEPTION));
//
// A call with no action goes to the fake, and so does one that matches no expectation. An action that calls its own
// function reaches the fake too.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "ascend_fake/api_of.h"
#include "ascend_fake/gtest/faults.h"
#include "ascend_fake/gtest/test_state.h"
#include "ascend_fake/hook.h"
#include "gmock/gmock.h"

namespace ascend_fake {
namespace internal {

template <Api kApi, typename Pointer>
class MockOf : public Attachment {
 public:
  using Function = ::testing::MockFunction<typename Signature<Pointer>::Function>;

  MockOf() {
    ON_CALL(*function_, Call).WillByDefault([](const auto&...) { return CallFake(); });
    // Inside a test's InSequence, the catch-all would join the sequence and retire with its first call.
    auto& implicit_sequence = ::testing::internal::g_gmock_implicit_sequence;
    ::testing::Sequence* const sequence = implicit_sequence.get();
    implicit_sequence.set(nullptr);
    EXPECT_CALL(*function_, Call).Times(::testing::AnyNumber());
    implicit_sequence.set(sequence);
  }

  Function& AttachTo(Interceptor& interceptor) {
    interceptor.SetMock([function = function_](HookedCall& call, Interceptor::Route& route) {
      if (in_action_.call != nullptr) return route.Continue(call);
      const Scope scope({&call, &route});
      const auto call_mock = [&](auto&... args) { return function->Call(args...); };
      if constexpr (std::is_void_v<Result>) {
        Signature<Pointer>::Apply(call, call_mock);
      } else {
        call.result<Result>() = Signature<Pointer>::Apply(call, call_mock);
      }
    });
    return *function_;
  }

  void Detach() override { ::testing::Mock::VerifyAndClearExpectations(function_.get()); }

 private:
  using Result = typename Signature<Pointer>::Result;

  struct Pending {
    HookedCall* call;
    Interceptor::Route* route;
  };

  struct Scope {
    explicit Scope(Pending inner) : outer(std::exchange(in_action_, inner)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { in_action_ = outer; }

    Pending outer;
  };

  static Result CallFake() {
    const Scope scope({});  // What the fake runs, such as a host kernel, is not the action.
    scope.outer.route->Continue(*scope.outer.call);
    if constexpr (!std::is_void_v<Result>) return scope.outer.call->template result<Result>();
  }

  static inline thread_local Pending in_action_ = {};

  const std::shared_ptr<::testing::NiceMock<Function>> function_ = std::make_shared<::testing::NiceMock<Function>>();
};

template <auto Function>
auto& GetMock() {
  constexpr Api kApi = ApiOf<Function>::value;
  TestState& test = TestState::Running("Mock");
  Interceptor& interceptor = test.Get<InterceptorOf<kApi>>();
  return test.Get<MockOf<kApi, decltype(Function)>>().AttachTo(interceptor);
}

}  // namespace internal

// Mock<Function>(), as overloads that can take an overloaded name: see "ascend_fake/api_of.h".
#define ASCEND_FAKE_DEFINE_MOCK(Parameter, overloaded)                                                      \
  template <Parameter Function, std::enable_if_t<kHasOverloadedSignature<Function> == overloaded, int> = 0> \
  static auto& Mock() {                                                                                     \
    return internal::GetMock<Function>();                                                                   \
  }
#define ASCEND_FAKE_DEFINE_OVERLOADED_MOCK(Pointer) ASCEND_FAKE_DEFINE_MOCK(std::decay_t<Pointer>, true)
#define ASCEND_FAKE_MOCK_OVERLOADS     \
  ASCEND_FAKE_DEFINE_MOCK(auto, false) \
  ASCEND_FAKE_OVERLOADED_SIGNATURES(ASCEND_FAKE_DEFINE_OVERLOADED_MOCK)

ASCEND_FAKE_MOCK_OVERLOADS

}  // namespace ascend_fake
