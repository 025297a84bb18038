/* Allocates with no device set and writes device memory from the CPU, which only the permissive mode allows. */

#include <stddef.h>

#include "acl/acl.h"

int main(void) {
  void* device = NULL;
  if (aclrtMalloc(&device, 1, ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS) return 1;
  *(char*)device = 1;
  return aclrtFree(device) != ACL_SUCCESS;
}
