// Everything that a preloadable tool needs. It works over the fake and over CANN's runtime, and links neither.
//
//   class SyncBeforeFree : public ascend_fake::HijackedFuncOf<aclrtFree> {
//     void Pre(void*) override { ascend_fake::aclrtSynchronizeDeviceImplOrigin(); }
//   };
//   ASCEND_FAKE_HIJACK(SyncBeforeFree, aclrtFreeImpl)
//
//   g++ -std=c++17 -shared -fPIC tool.cc -o libtool.so -ldl && LD_PRELOAD=./libtool.so ./program

#pragma once

#include <cstdarg>
#include <type_traits>

#include "ascend_fake/api.h"
#include "ascend_fake/generated/symbols.h"
#include "ascend_fake/hijacked_func.h"
#include "ascend_fake/layer_guard.h"
#include "ascend_fake/origin.h"

// At file scope: defines and exports `symbol`, which is an acl*Impl name or any function of the C API, so that its
// calls go through a new `Hijack`.
#define ASCEND_FAKE_HIJACK(Hijack, symbol) ASCEND_FAKE_HIJACK_EXPAND(Hijack, symbol, ASCEND_FAKE_SYMBOL_##symbol)
#define ASCEND_FAKE_HIJACK_EXPAND(...) ASCEND_FAKE_HIJACK_KNOWN_SYMBOL(__VA_ARGS__)
#define ASCEND_FAKE_HIJACK_KNOWN_SYMBOL(Hijack, symbol, result, parameters, arguments)                  \
  extern "C" __attribute__((visibility("default"))) result symbol parameters {                          \
    return ::ascend_fake::intercept_internal::Through<Hijack>(::ascend_fake::symbol##Origin) arguments; \
  }

// The acl*Impl twins, which the acl* functions reach through the dynamic linker.
#define ASCEND_FAKE_UNPACK(...) __VA_ARGS__
#pragma GCC visibility push(default)
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) extern "C" result name##Impl parameters;
#define ASCEND_FAKE_VARIADIC(result, name, parameters, arguments) \
  extern "C" result name##Impl(ASCEND_FAKE_UNPACK parameters, va_list rest);
#include "ascend_fake/generated/acl_functions.inc"
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION
#pragma GCC visibility pop
#undef ASCEND_FAKE_UNPACK

#pragma GCC visibility push(hidden)  // For the reason in origin.h.

namespace ascend_fake {

// An Origin for every symbol: aclrtMallocImplOrigin, aclrtMallocOrigin, rtMallocOrigin. Unused ones cost nothing.
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) inline Origin<result parameters> name##Origin(#name);
#define ASCEND_FAKE_VARIADIC(...)
#include "ascend_fake/generated/acl_functions.inc"  // NOLINT(readability-duplicate-include)
#include "ascend_fake/generated/rt_functions.inc"
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION

#define ASCEND_FAKE_FUNCTION(result, name, ...) inline Origin<decltype(::name##Impl)> name##ImplOrigin(#name "Impl");
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
#include "ascend_fake/generated/acl_functions.inc"  // NOLINT(readability-duplicate-include)
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION

namespace intercept_internal {

// The body of an export.
template <typename Hijack, typename Result, typename... Args>
auto Through(Origin<Result(Args...)>& origin) {
  static_assert(std::is_base_of_v<HijackedFunc<Result, Args...>, Hijack>,
                "ASCEND_FAKE_HIJACK: the class must derive from the HijackedFunc with the symbol's signature");
  return [&origin](Args... args) -> Result {
    const LayerGuard guard;
    if (guard.nested()) return origin(args...);
    Hijack hijack;
    HijackedFunc<Result, Args...>& base = hijack;  // Overrides may be private.
    base.set_origin(origin.get());
    return base.Call(args...);
  };
}

}  // namespace intercept_internal
}  // namespace ascend_fake

#pragma GCC visibility pop
