// Names from the API table, for messages.
#include <vector>

#include "absl/strings/str_split.h"
#include "sim/dispatch/behaviour.h"

namespace ascend_fake {
namespace {

struct Names {
  const char* function;
  const char* parameters;  // "(devPtr, size, policy)"
};

constexpr Names kNames[] = {
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) {#name, #arguments},
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
#include "ascend_fake/generated/rt_functions.inc"
// In the order of Api.
#include "ascend_fake/generated/acl_functions.inc"
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION
    {"Enqueue", "()"},  // Api::kCount: the one call that is not in the table.
};

std::vector<std::string_view> ParameterNames(Api api) {
  return absl::StrSplit(kNames[static_cast<size_t>(api)].parameters, absl::ByAnyChar("(, )"), absl::SkipEmpty());
}

}  // namespace

const char* NameOf(Api api) { return kNames[static_cast<size_t>(api)].function; }

const char* ErrorName(int32_t code) {
  switch (code) {
#define ASCEND_FAKE_ERROR(name)    \
  case static_cast<int32_t>(name): \
    return #name;
#include "ascend_fake/generated/error_codes.inc"
#undef ASCEND_FAKE_ERROR
    default:
      return nullptr;
  }
}

void sim::binding::RefuseNull(Api api, size_t index) {
  // A twin's parameters may be spelled differently from those of the function that was called.
  const auto own = ParameterNames(api);
  const auto called = ParameterNames(core.now.origin.api);
  Refuse(BadArgument(), "%s is null.", (called.size() == own.size() ? called : own)[index]);
}

}  // namespace ascend_fake
