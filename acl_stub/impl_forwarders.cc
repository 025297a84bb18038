// libacl_rt_impl.so and libascendcl_impl.so: each aclXImpl goes to libruntime.so's, past any interposer.
#include "acl_stub/jump.h"

#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) \
  ASCEND_FAKE_JUMP(#name "Impl", "ascend_fake_" #name "Impl")
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
#include "ascend_fake/generated/acl_functions.inc"
