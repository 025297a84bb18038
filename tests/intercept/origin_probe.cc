// Looks for origins in a process that links no runtime: `origin_probe [load|named|tool LIBRARY]`.

#include <dlfcn.h>

#include <cstdio>
#include <future>
#include <string>
#include <vector>

#include "ascend_fake/intercept.h"

namespace {

const char* tool_library = nullptr;

class Announce : public ascend_fake::HijackedFuncOf<aclrtGetDeviceCount> {
  void Pre(uint32_t* /*count*/) override { std::puts("intercepted"); }
};

}  // namespace

ASCEND_FAKE_ORIGIN_LIBRARY(tool_library)
ASCEND_FAKE_HIJACK(Announce, aclrtGetDeviceCountImpl)

int main(int argc, char** argv) {
  const std::string mode = argc == 3 ? argv[1] : "";
  if (mode == "load" && dlopen(argv[2], RTLD_NOW | RTLD_LOCAL) == nullptr) return 1;
  if (mode == "tool") tool_library = argv[2];
  ascend_fake::Origin<aclError(uint32_t*)> named("aclrtGetDeviceCountImpl", argv[argc - 1]);

  std::vector<std::future<void>> threads(4);
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      uint32_t count = 0;
      const aclError result = mode == "named" ? named(&count) : aclrtGetDeviceCountImpl(&count);
      std::printf("result %d count %u\n", result, count);
    });
  }
  return 0;
}
