// From a C function to its `Api`. It is apart from "ascend_fake/api.h" because it is slower to compile.
//
//   static_assert(ascend_fake::ApiOf<aclrtFree>::value == ascend_fake::Api::aclrtFree);
//
// Once "acl/acl_rt_api.h" is included, a name such as `aclrtMalloc` is an overload set, which `template <auto>` cannot
// take. A template that must accept any function by name is therefore written as one overload per listed signature,
// and one for the rest:
//
//   template <auto F, bool kListed>
//   using If = std::enable_if_t<kHasOverloadedSignature<F> == kListed, int>;
//
//   #define DECLARE(Pointer) template <std::decay_t<Pointer> F, If<F, true> = 0> void Use();
//   ASCEND_FAKE_OVERLOADED_SIGNATURES(DECLARE)
//   template <auto F, If<F, false> = 0> void Use();

#pragma once

#include <type_traits>

#include "ascend_fake/api.h"
#include "ascend_fake/generated/overloaded_signatures.h"

namespace ascend_fake {
namespace api_internal {

template <auto Function>
inline constexpr Api kApiOf = Api::kCount;

// The casts pick the C function where overloads of it are visible.
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) \
  template <>                                                     \
  inline constexpr Api kApiOf<static_cast<result(*) parameters>(::name)> = Api::name;
#define ASCEND_FAKE_VARIADIC(result, name, parameters, arguments) \
  template <>                                                     \
  inline constexpr Api kApiOf<::name> = Api::name;
#include "ascend_fake/generated/acl_functions.inc"
#include "ascend_fake/generated/rt_functions.inc"
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION

}  // namespace api_internal

template <auto Function>
inline constexpr bool kIsApi = api_internal::kApiOf<Function> != Api::kCount;

template <auto Function>
struct ApiOf {
  static_assert(kIsApi<Function>, "ascend_fake: this is not one of CANN's rt* or acl* C functions");
  static constexpr Api value = api_internal::kApiOf<Function>;
};

// True for a C function whose type is in ASCEND_FAKE_OVERLOADED_SIGNATURES. It is false for a C++ overload that happens
// to have such a type, as `aclrtHostUnregister<void*>` has that of `aclrtCreateStream`.
#define ASCEND_FAKE_OR_HAS_TYPE(Pointer) || std::is_same_v<decltype(Function), Pointer>
template <auto Function>
inline constexpr bool kHasOverloadedSignature = kIsApi<Function> &&
                                                (false ASCEND_FAKE_OVERLOADED_SIGNATURES(ASCEND_FAKE_OR_HAS_TYPE));
#undef ASCEND_FAKE_OR_HAS_TYPE

}  // namespace ascend_fake
