// A tool that knows nothing of ascend_fake. It takes its origin from the library that ORIGIN_LIBRARY names.

#include <dlfcn.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>

extern "C" int aclrtMallocImpl(void** memory, size_t size, int policy) {
  std::printf("third party sees %zu\n", size);
  void* library = dlopen(std::getenv("ORIGIN_LIBRARY"), RTLD_NOW);
  if (library == nullptr) std::abort();
  return reinterpret_cast<decltype(&aclrtMallocImpl)>(dlsym(library, "aclrtMallocImpl"))(memory, size, policy);
}
