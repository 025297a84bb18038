// libascendcl.so and libacl_rt.so: each aclX goes to aclXImpl, where a tool can interpose.
#include "acl_stub/jump.h"

#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) ASCEND_FAKE_JUMP(#name, #name "Impl")
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
#include "ascend_fake/generated/acl_functions.inc"
