// What both example tools need: one view of the several ways to launch a kernel, and hijacks made of plain functions.
//
//   struct Tool {
//     template <typename Run>
//     static aclError OnLaunch(const tools::Launch& launch, Run run) { return run(); }
//   };
//   OBSERVE_LAUNCHES(Tool)
//   HIJACK_WITH(OnSuccess, NoteStream, aclrtCreateStreamImpl)

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "ascend_fake/intercept.h"

namespace tools {

struct Launch {
  aclrtFuncHandle function;
  aclrtStream stream;
  size_t argument_bytes = 0;          // If the call says.
  aclrtArgsHandle builder = nullptr;  // If the arguments are in one.
};

// An overload per signature of launch.
inline Launch Describe(void* function, uint32_t, const void*, size_t bytes, aclrtStream stream) {
  return {function, stream, bytes};
}
inline Launch Describe(void* function, uint32_t, const void*, size_t bytes, aclrtLaunchKernelCfg*, aclrtStream stream) {
  return {function, stream, bytes};
}
inline Launch Describe(void* function, uint32_t, aclrtStream stream, aclrtLaunchKernelCfg*, void* builder, void*) {
  return {function, stream, 0, builder};
}
inline Launch Describe(void* function, uint32_t, aclrtStream stream, aclrtLaunchKernelCfg*, void*, size_t bytes,
                       aclrtPlaceHolderInfo*, size_t) {
  return {function, stream, bytes};
}
inline Launch Describe(void* function, uint32_t, aclrtStream stream, aclrtLaunchKernelCfg*, void**) {
  return {function, stream};
}

template <typename... Leading>
auto IgnoringTheRest(void (*handler)(Leading...)) {
  return [handler](Leading... leading, auto... /*rest*/) { handler(leading...); };
}

// Calls `Handler` after the origin has succeeded, with as many of the leading arguments as it takes.
template <auto Handler, typename Signature>
class OnSuccess;

template <auto Handler, typename... Args>
class OnSuccess<Handler, aclError(Args...)> : public ascend_fake::HijackedFunc<aclError, Args...> {
  aclError Call(Args... args) override {
    const aclError result = this->OriginCall(args...);
    if (result == ACL_SUCCESS) IgnoringTheRest(Handler)(args...);
    return result;
  }
};

// Calls `Handler()` ahead of the origin.
template <auto Handler, typename Signature>
class Before;

template <auto Handler, typename... Args>
class Before<Handler, aclError(Args...)> : public ascend_fake::HijackedFunc<aclError, Args...> {
  void Pre(Args... /*args*/) override { Handler(); }
};

template <typename Tool, typename Signature>
class AroundLaunch;

template <typename Tool, typename... Args>
class AroundLaunch<Tool, aclError(Args...)> : public ascend_fake::HijackedFunc<aclError, Args...> {
  aclError Call(Args... args) override {
    return Tool::OnLaunch(Describe(args...), [&] { return this->OriginCall(args...); });
  }
};

inline std::string KernelName(aclrtFuncHandle function) {
  std::array<char, 4096> name = {};
  const aclError result = ascend_fake::aclrtGetFunctionNameImplOrigin(function, name.size(), name.data());
  return result == ACL_SUCCESS ? name.data() : "(unnamed)";
}

}  // namespace tools

// `Kind<Argument, signature>` has a comma, which a macro's argument may not have.
#define HIJACK_WITH(Kind, Argument, symbol)                       \
  using symbol##Hijack = tools::Kind<Argument, decltype(symbol)>; \
  ASCEND_FAKE_HIJACK(symbol##Hijack, symbol)

#define OBSERVE_LAUNCHES(Tool)                                       \
  HIJACK_WITH(AroundLaunch, Tool, aclrtLaunchKernelImpl)             \
  HIJACK_WITH(AroundLaunch, Tool, aclrtLaunchKernelV2Impl)           \
  HIJACK_WITH(AroundLaunch, Tool, aclrtLaunchKernelWithConfigImpl)   \
  HIJACK_WITH(AroundLaunch, Tool, aclrtLaunchKernelWithHostArgsImpl) \
  HIJACK_WITH(AroundLaunch, Tool, aclrtLaunchKernelWithArgsArrayImpl)
