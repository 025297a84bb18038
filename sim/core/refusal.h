// Refusals: the errors that the real runtime returns too. One ends the call by an exception, so refuse before changing
// state. A message is a sentence that gives the actual value and what to do; the function's name is put before it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"
#include "sim/core/call.h"

namespace ascend_fake::sim {

struct Refusal {
  int32_t code;
  std::string reason;
  bool sets_last_error;
};

[[noreturn]] void ThrowRefusal(int32_t code, std::string reason, bool sets_last_error = true);

template <typename... Args>
[[noreturn]] __attribute__((cold, noinline)) void Refuse(int32_t code, const absl::FormatSpec<Args...>& format,
                                                         const Args&... args) {
  ThrowRefusal(code, absl::StrFormat(format, args...));
}

// Refuses with ACL_ERROR_RT_PARAM_INVALID.
template <typename... Args>
[[noreturn]] __attribute__((cold, noinline)) void RefuseParam(const absl::FormatSpec<Args...>& format,
                                                              const Args&... args) {
  ThrowRefusal(ACL_ERROR_RT_PARAM_INVALID, absl::StrFormat(format, args...));
}

// For a check that both faces make: ACL_ERROR_INVALID_PARAM in an acl* call, ACL_ERROR_RT_PARAM_INVALID in an rt* one.
inline int32_t BadArgument() {
  return IsAcl(core.now.origin.api) ? ACL_ERROR_INVALID_PARAM : ACL_ERROR_RT_PARAM_INVALID;
}

// Refuses, unless the machine is lenient: then it returns, and the caller must do the nearest sensible thing.
template <typename... Args>
__attribute__((cold, noinline)) void RefuseIfStrict(int32_t code, const absl::FormatSpec<Args...>& format,
                                                    const Args&... args) {
  if (!Lenient()) ThrowRefusal(code, absl::StrFormat(format, args...) + " Permissive mode accepts this call.");
}

// Refuses a null pointer, with BadArgument().
template <typename T>
T* NotNull(T* pointer, const char* name) {
  if (pointer == nullptr) Refuse(BadArgument(), "%s is null.", name);
  return pointer;
}

// Refuses with ACL_ERROR_RT_FEATURE_NOT_SUPPORT, as this chip does.
[[noreturn]] void RefuseOnThisChip();

// Raises `not-simulated` and refuses. `what` names a case of the current function; empty means all of it.
[[noreturn]] void NotSimulated(std::string_view what = {});

// Stores a refusal of the current call for aclGetRecentErrMsg, the last error and a failing test.
void RecordRefusal(const Refusal& refusal);

// The text that aclGetRecentErrMsg has not yet returned: the thread's, or the process's after ShareErrorMessages.
std::string TakeErrorMessage();
void ShareErrorMessages();

void ForgetRefusals();

// Such as "ACL_ERROR_RT_PARAM_INVALID (107000)".
std::string DescribeError(int32_t code);

// Users' text in quotes, with control characters escaped.
std::string Quote(std::string_view text);

// Copies `text` and its terminator, and refuses if they do not fit.
void CopyText(std::string_view text, char* buffer, size_t capacity);

}  // namespace ascend_fake::sim
