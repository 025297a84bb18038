// Links nothing of the fake. It opens LIBRARY twice, and frees in the second round what it allocated in the first.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "acl/acl.h"

#define LOADED(function) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))

int main() {
  void* buffer = nullptr;
  for (int round = 0; round < 2; ++round) {
    // The thread ends after dlclose, and so runs the library's thread clean-up then.
    std::thread([&] {
      void* library = dlopen(std::getenv("LIBRARY"), RTLD_NOW | RTLD_LOCAL);
      if (library == nullptr) {
        std::fprintf(stderr, "%s\n", dlerror());
        std::exit(EXIT_FAILURE);
      }
      aclError error = LOADED(aclrtSetDevice)(0);
      const auto nothing = [](void* /*argument*/) {};
      error |= LOADED(aclrtLaunchHostFunc)(nullptr, nothing, nullptr);
      error |= LOADED(aclrtSynchronizeDevice)();
      error |= round == 0 ? LOADED(aclrtMalloc)(&buffer, 64, ACL_MEM_MALLOC_HUGE_FIRST) : LOADED(aclrtFree)(buffer);
      if (round == 0 && std::getenv("FREE_TWICE") != nullptr) error |= LOADED(aclrtFree)(buffer);
      std::printf("%s, closed with %d\n", error == ACL_SUCCESS ? "worked" : "refused", dlclose(library));
    }).join();
  }
  return EXIT_SUCCESS;
}
