// The acl*Impl exports and ge::AclRuntimeStub's virtuals, from the API table.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "ascend_fake/acl_runtime_stub.h"
#include "sim/dispatch/dispatch.h"

ge::AclRuntimeStub::~AclRuntimeStub() = default;

ge::AclRuntimeStub* ge::AclRuntimeStub::Default() {
  static auto* const stub = new AclRuntimeStub;
  return stub;
}

namespace {

// Null for a null format.
std::unique_ptr<char, void (*)(void*)> Format(const char* format, va_list values) {
  char* text = nullptr;
  if (format != nullptr && vasprintf(&text, format, values) < 0) text = nullptr;
  return {text, std::free};
}

}  // namespace

#define ASCEND_FAKE_UNPARENTHESISE(...) __VA_ARGS__

// The libraries that define the *Impl names again jump to the second name.
#define ASCEND_FAKE_SECOND_NAME(name) \
  extern "C" ASCEND_FAKE_EXPORT __attribute__((alias(#name "Impl"))) decltype(name##Impl) ascend_fake_##name##Impl;

#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments)                 \
  ASCEND_FAKE_DEFINE_VIRTUAL(AclRuntimeStub, result, name, parameters, arguments) \
  extern "C" ASCEND_FAKE_EXPORT result name##Impl parameters {                    \
    return ASCEND_FAKE_DISPATCH(AclRuntimeStub, name) arguments;                  \
  }                                                                               \
  ASCEND_FAKE_SECOND_NAME(name)

#define ASCEND_FAKE_VARIADIC(result, name, parameters, arguments)                               \
  ASCEND_FAKE_DEFINE_VIRTUAL(AclRuntimeStub, result, name, parameters, arguments)               \
  extern "C" ASCEND_FAKE_EXPORT result name##Impl(ASCEND_FAKE_UNPARENTHESISE parameters, ...) { \
    va_list values;                                                                             \
    va_start(values, fmt);                                                                      \
    const auto text = Format(fmt, values);                                                      \
    va_end(values);                                                                             \
    fmt = text.get();                                                                           \
    return ASCEND_FAKE_DISPATCH(AclRuntimeStub, name) arguments;                                \
  }                                                                                             \
  ASCEND_FAKE_SECOND_NAME(name)

#include "ascend_fake/generated/acl_functions.inc"
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION
