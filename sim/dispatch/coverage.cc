#include "ascend_fake/coverage.h"

#include "sim/dispatch/behaviour.h"

namespace ascend_fake {

Support SupportOf(Api api) {
  static constexpr const sim::BehaviourInfo* kBehaviours[] = {
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) &sim::face::name,
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
#include "ascend_fake/generated/rt_functions.inc"
// In the order of Api.
#include "ascend_fake/generated/acl_functions.inc"
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION
  };
  if (api >= Api::kCount) return Support::kNotSimulated;
  const sim::BehaviourInfo* behaviour = kBehaviours[static_cast<size_t>(api)];
  while (behaviour->twin != nullptr) behaviour = behaviour->twin;
  return behaviour->support;
}

}  // namespace ascend_fake
