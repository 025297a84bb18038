// A runtime that is not the fake, and that calls its own exports through the dynamic linker.

#include "ascend_fake/intercept.h"

aclError aclrtGetDeviceCountImpl(uint32_t* count) {
  if (count == nullptr) return ACL_SUCCESS;
  *count = 42;
  return aclrtGetDeviceCountImpl(nullptr);
}
