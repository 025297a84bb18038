/* A host program in C: it sends bytes through device memory and checks that they come back. */

#include <stdio.h>
#include <string.h>

#include "acl/acl.h"

#define CHECK(call)                                                  \
  if ((call) != ACL_SUCCESS) {                                       \
    fprintf(stderr, "%s failed: %s\n", #call, aclGetRecentErrMsg()); \
    return 1;                                                        \
  }

int main(void) {
  const char sent[] = "there and back";
  char received[sizeof sent] = "";
  void* device = NULL;
  CHECK(aclInit(NULL));
  CHECK(aclrtSetDevice(0));
  CHECK(aclrtMalloc(&device, sizeof sent, ACL_MEM_MALLOC_HUGE_FIRST));
  CHECK(aclrtMemcpy(device, sizeof sent, sent, sizeof sent, ACL_MEMCPY_HOST_TO_DEVICE));
  CHECK(aclrtMemcpy(received, sizeof received, device, sizeof sent, ACL_MEMCPY_DEVICE_TO_HOST));
  CHECK(aclrtFree(device));
  CHECK(aclrtResetDevice(0));
  CHECK(aclFinalize());
  return strcmp(sent, received) != 0;
}
