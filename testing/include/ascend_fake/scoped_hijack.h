// Installs a HijackedFunc on the fake for a scope, with no preloading.
//
//   int frees = 0;
//   ascend_fake::ScopedHijack<CountFrees, aclrtFree> hijack(&frees);  // Each call constructs CountFrees(&frees).

#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "ascend_fake/api_of.h"
#include "ascend_fake/hijacked_func.h"
#include "ascend_fake/hook.h"
#include "ascend_fake/layer_guard.h"

namespace ascend_fake {
namespace intercept_internal {

// The call that this thread's hijacks are handling. An older hijack of the same function meets it under the newer one's
// LayerGuard, and must not take it for a nested call.
inline thread_local const HookedCall* hijacked_call = nullptr;

class HandlingCall {
 public:
  explicit HandlingCall(const HookedCall& call) : outer_(std::exchange(hijacked_call, &call)) {}
  HandlingCall(const HandlingCall&) = delete;
  HandlingCall& operator=(const HandlingCall&) = delete;
  ~HandlingCall() { hijacked_call = outer_; }

 private:
  const HookedCall* outer_;
};

template <typename Result, typename... Args, size_t... kIndex>
void CallThrough(HijackedFunc<Result, Args...>& hijack, HookedCall& call, std::index_sequence<kIndex...> /*unused*/) {
  hijack.set_origin([&call](Args... args) -> Result {
    ((call.arg<Args>(kIndex) = args), ...);
    call.Proceed();
    if constexpr (!std::is_void_v<Result>) return call.result<Result>();
  });
  if constexpr (std::is_void_v<Result>) {
    hijack.Call(call.arg<Args>(kIndex)...);
  } else {
    call.result<Result>() = hijack.Call(call.arg<Args>(kIndex)...);
  }
}

template <typename Result, typename... Args>
void CallThrough(HijackedFunc<Result, Args...>& hijack, HookedCall& call) {
  CallThrough(hijack, call, std::index_sequence_for<Args...>());
}

}  // namespace intercept_internal

// Covers every thread. The origin is whatever would have run without it: older hijacks, mocks and faults, then the
// installed stub. `Function` is the public name, such as aclrtFree, and must have the signature of `Hijack`.
template <typename Hijack, typename Hijack::Signature* Function>
class ScopedHijack {
 public:
  // Keeps copies of `arguments` for the constructor of `Hijack`.
  template <typename... Arguments>
  explicit ScopedHijack(Arguments... arguments)
      : hook_(ApiOf<Function>::value, [arguments...](HookedCall& call) {
          const LayerGuard guard;
          if (guard.nested() && intercept_internal::hijacked_call != &call) return call.Proceed();
          const intercept_internal::HandlingCall handling(call);
          Hijack hijack{arguments...};
          intercept_internal::CallThrough(hijack, call);
        }) {}

 private:
  ScopedHook hook_;
};

}  // namespace ascend_fake
