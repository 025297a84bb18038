// A wrapper around one call of a runtime function.
//
//   class LogMalloc : public ascend_fake::HijackedFuncOf<aclrtMalloc> {
//     void Pre(void**, size_t size, aclrtMemMallocPolicy) override { size_ = size; }
//     aclError Post(aclError result) override {
//       std::printf("%zu bytes: %d\n", size_, result);
//       return result;
//     }
//     size_t size_ = 0;
//   };
//
// "ascend_fake/intercept.h" exports such a class from a preloadable library, and "ascend_fake/scoped_hijack.h" installs
// it in a test. Both make a new object for each call, so members carry values from Pre to Post with no lock.

#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "acl/acl_base_rt.h"

namespace ascend_fake {
namespace intercept_internal {

// What a call gives when there is no function to call.
template <typename Result>
Result EmptyResult() {
  if constexpr (std::is_same_v<Result, aclError>) {
    return ACL_ERROR_INTERNAL_ERROR;
  } else {
    return Result();
  }
}

template <typename Result>
class PostHook {
 public:
  virtual ~PostHook() = default;
  virtual Result Post(Result result) { return result; }
};

template <>
class PostHook<void> {
 public:
  virtual ~PostHook() = default;
  virtual void Post() {}
};

}  // namespace intercept_internal

// Besides the members below there is `virtual Result Post(Result)`, whose result is the call's, or `virtual void
// Post()` for a function that returns nothing.
template <typename Result, typename... Args>
class HijackedFunc : public intercept_internal::PostHook<Result> {
 public:
  using Base = HijackedFunc;
  using Signature = Result(Args...);

  HijackedFunc() = default;
  explicit HijackedFunc(Result (*origin)(Args...)) : origin_(origin) {}

  // Whatever installs the class calls this, before Call.
  void set_origin(std::function<Signature> origin) { origin_ = std::move(origin); }

  // Runs Pre, the origin and Post, whether or not the origin fails. Override it to change arguments or skip the origin.
  virtual Result Call(Args... args) {
    Pre(args...);
    if constexpr (std::is_void_v<Result>) {
      OriginCall(args...);
      this->Post();
    } else {
      return this->Post(OriginCall(args...));
    }
  }

  // The origin alone, with neither hook.
  Result OriginCall(Args... args) { return origin_ ? origin_(args...) : EmptyFunc(); }

  virtual void Pre(Args... /*args*/) {}

  // Stands in for a missing origin: ACL_ERROR_INTERNAL_ERROR for a status, and otherwise null or zero.
  virtual Result EmptyFunc() { return intercept_internal::EmptyResult<Result>(); }

 private:
  std::function<Signature> origin_;
};

// The HijackedFunc with the signature of `Function`. Where "acl/acl_rt_api.h" overloads the name, give its Impl twin.
template <auto Function>
using HijackedFuncOf = decltype(HijackedFunc(Function));

}  // namespace ascend_fake
