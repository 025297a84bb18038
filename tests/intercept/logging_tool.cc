// A small tool that prints each call it sees.

#include <cstdio>

#include "ascend_fake/intercept.h"

namespace {

class LogMalloc : public ascend_fake::HijackedFuncOf<aclrtMalloc> {
  void Pre(void** /*memory*/, size_t size, aclrtMemMallocPolicy /*policy*/) override { size_ = size; }

  aclError Post(aclError result) override {
    std::printf("malloc of %zu bytes gave %d\n", size_, result);
    return result;
  }

  size_t size_ = 0;
};

// Calls the function that it hijacks, by its public name.
class LogDeviceCount : public ascend_fake::HijackedFuncOf<aclrtGetDeviceCount> {
  void Pre(uint32_t* /*count*/) override {
    uint32_t count = 0;
    aclrtGetDeviceCount(&count);
    std::printf("the hook counts %u devices\n", count);
  }
};

class LogRtCount : public ascend_fake::HijackedFuncOf<rtGetDeviceCount> {
  void Pre(int32_t* /*count*/) override { std::puts("rtGetDeviceCount"); }
};

}  // namespace

ASCEND_FAKE_HIJACK(LogMalloc, aclrtMallocImpl)
ASCEND_FAKE_HIJACK(LogDeviceCount, aclrtGetDeviceCountImpl)
ASCEND_FAKE_HIJACK(LogRtCount, rtGetDeviceCount)
