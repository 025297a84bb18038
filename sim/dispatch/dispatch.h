// The way of a call, outside the lock: export -> screen and hooks -> the installed stub's virtual -> behaviour.
#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "absl/functional/function_ref.h"
#include "ascend_fake/stub_base.h"
#include "sim/dispatch/behaviour.h"

namespace ascend_fake::sim {

using internal::Family;

inline constexpr size_t kApiCount = static_cast<size_t>(Api::kCount);

// How many hooks apply to each function.
ASCEND_FAKE_OWN std::atomic<uint32_t> hook_counts[kApiCount];
ASCEND_FAKE_OWN std::atomic<int32_t (*)(Api)> screen;

struct ErasedCall {
  Api api;
  void* const* args;
  void* result;
  size_t result_size;
  bool returns_status;
  absl::FunctionRef<void()> reach_stub;
};

// Refuses with `screened` if that is not 0, and otherwise runs the hooks.
void RunHooks(const ErasedCall& call, int32_t screened);

// An installed stub. Nodes are reused and never freed, so a caller may count itself in and only then check that the
// node is still the current one.
struct StubNode {
  std::atomic<uint32_t> users{0};  // Calls in progress, and the slots that hold it.
  void* stub = nullptr;
  internal::Owned owner;
  bool in_use = false;
};
ASCEND_FAKE_OWN std::atomic<StubNode*> current_stubs[2];
extern __thread void* thread_stubs[2] __attribute__((tls_model("initial-exec")));

StubNode* PinStub(Family family);
void UnpinStub(StubNode* node);

// With no other thread, the count needs no atomic instruction.
ASCEND_FAKE_INLINE void SetUsersAlone(StubNode& node, uint32_t users) {
  node.users.store(users, std::memory_order_relaxed);
}
ASCEND_FAKE_INLINE uint32_t UsersAlone(const StubNode& node) { return node.users.load(std::memory_order_relaxed); }

// Keeps the stub that a call reaches alive until the call returns.
template <typename Stub>
class PinnedStub {
 public:
  ASCEND_FAKE_INLINE PinnedStub() {
    constexpr auto kFamily = static_cast<size_t>(Stub::kFamily);
    stub_ = static_cast<Stub*>(thread_stubs[kFamily]);
    if (stub_ != nullptr) return;
    node_ = current_stubs[kFamily].load(std::memory_order_relaxed);
    if (node_ != nullptr)
      OnlyThread() ? SetUsersAlone(*node_, UsersAlone(*node_) + 1) : void(node_ = PinStub(Stub::kFamily));
    stub_ = node_ != nullptr ? static_cast<Stub*>(node_->stub) : Stub::Default();
  }
  PinnedStub(const PinnedStub&) = delete;
  PinnedStub& operator=(const PinnedStub&) = delete;
  ASCEND_FAKE_INLINE ~PinnedStub() {
    if (node_ == nullptr) return;
    OnlyThread() && UsersAlone(*node_) > 1 ? SetUsersAlone(*node_, UsersAlone(*node_) - 1) : UnpinStub(node_);
  }

  Stub* get() const { return stub_; }

 private:
  Stub* stub_;
  StubNode* node_ = nullptr;
};

class CallSiteScope {
 public:
  explicit CallSiteScope(const void* site) : outer_(std::exchange(call_site, site)) {}
  CallSiteScope(const CallSiteScope&) = delete;
  CallSiteScope& operator=(const CallSiteScope&) = delete;
  ~CallSiteScope() { call_site = outer_; }

 private:
  const void* outer_;
};

// What an export does. An object, so that a macro can put the table's argument list after it.
template <typename Stub, typename R, typename... Args>
struct Dispatch {
  Dispatch(Api called, const void* from, R (Stub::*function)(Args...)) : api(called), site(from), member(function) {}

  __attribute__((always_inline)) R operator()(Args... args) const {
    const CallSiteScope scope(site);
    const auto ask_screen = screen.load(std::memory_order_acquire);
    const int32_t screened = ask_screen != nullptr ? ask_screen(api) : 0;
    if (screened != 0 || hook_counts[static_cast<size_t>(api)].load(std::memory_order_relaxed) != 0) {
      return Divert(api, member, screened, args...);
    }
    return (PinnedStub<Stub>().get()->*member)(args...);
  }

  static __attribute__((cold, noinline)) R Divert(Api api, R (Stub::*member)(Args...), int32_t screened, Args... args) {
    void* const addresses[] = {&args..., nullptr};
    std::conditional_t<std::is_void_v<R>, char, R> result{};
    const auto reach_stub = [&] {
      const PinnedStub<Stub> stub;
      if constexpr (std::is_void_v<R>) {
        (stub.get()->*member)(args...);
      } else {
        result = (stub.get()->*member)(args...);
      }
    };
    RunHooks({api, addresses, &result, sizeof(result), kIsStatus<R>, reach_stub},
             screened);  // NOLINT(bugprone-sizeof-expression)
    return static_cast<R>(result);
  }

  Api api;
  const void* site;
  R (Stub::*member)(Args...);
};

__attribute__((noinline)) inline int32_t RefuseUnsimulated(Api api, uint32_t recorder) {
  return Enter<int32_t>(api, recorder, []() -> int32_t { NotSimulated(); });
}

template <typename R, typename... Args>
R RaiseNotSimulated(Args... /*args*/) {
  NotSimulated();
}

template <Api kApi, typename R, typename... Args>
R EnterUnsimulated(uint32_t recorder, Args... /*args*/) {
  const int32_t code = RefuseUnsimulated(kApi, recorder);
  if constexpr (kIsStatus<R>) return code;
  return R();
}

// What a base class's virtual does.
template <typename R, typename... Args>
struct Simulate {
  Simulate(uint32_t stub, const Behaviour<R(Args...)>& found) : recorder(stub), behaviour(found) {}
  R operator()(Args... args) const { return behaviour.enter(recorder, args...); }

  uint32_t recorder;
  const Behaviour<R(Args...)>& behaviour;
};

}  // namespace ascend_fake::sim

// A weak definition, which a row's behaviour replaces.
#define ASCEND_FAKE_DEFAULT_BEHAVIOUR(name)                                               \
  namespace ascend_fake::sim {                                                            \
  extern __attribute__((weak)) decltype(face::name) face::name = {                        \
      {Support::kNotSimulated, nullptr}, RaiseNotSimulated, EnterUnsimulated<Api::name>}; \
  }

#define ASCEND_FAKE_DEFINE_VIRTUAL(Stub, result, name, parameters, arguments)                 \
  ASCEND_FAKE_DEFAULT_BEHAVIOUR(name)                                                         \
  result ge::Stub::name parameters {                                                          \
    return ascend_fake::sim::Simulate(recorder_id(), ascend_fake::sim::face::name) arguments; \
  }

#define ASCEND_FAKE_DISPATCH(Stub, name) \
  ascend_fake::sim::Dispatch(ascend_fake::Api::name, __builtin_return_address(0), &ge::Stub::name)
