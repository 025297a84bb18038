// The rt* exports and ge::RuntimeStub's virtuals, from the API table.
#include "ascend_fake/runtime_stub.h"
#include "sim/dispatch/dispatch.h"

ge::RuntimeStub::~RuntimeStub() = default;

ge::RuntimeStub* ge::RuntimeStub::Default() {
  static auto* const stub = new RuntimeStub;
  return stub;
}

#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments)              \
  ASCEND_FAKE_DEFINE_VIRTUAL(RuntimeStub, result, name, parameters, arguments) \
  result name parameters { return ASCEND_FAKE_DISPATCH(RuntimeStub, name) arguments; }
#include "ascend_fake/generated/rt_functions.inc"
#undef ASCEND_FAKE_FUNCTION
