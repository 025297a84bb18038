// An ordinary CANN program, which knows nothing of the tools that are preloaded on it: `program SCENARIO [NUMBER]`.
// Only its kernels are the fake's.

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "acl/acl.h"
#include "ascend_fake/kernel.h"
#include "runtime/dev.h"

#define CHECK(call)                                          \
  if (const aclError error = (call); error != ACL_SUCCESS) { \
    std::fprintf(stderr, "%s gave %d\n", #call, error);      \
    std::exit(1);                                            \
  }

namespace {

struct FillArgs {
  void* buffer;
  uint64_t bytes;
};

void DefineKernels() {
  using ascend_fake::Kernel;
  using std::chrono::microseconds;
  DefineKernel("fill", Kernel().Takes(microseconds(300)).Runs([](ascend_fake::KernelCall& call) {
    for (char& byte : call.Out<char>(0, call.Arg<uint64_t>(1))) byte = 1;
  }));
  DefineKernel("idle", Kernel().Takes(microseconds(2000)));
}

aclrtStream stream = nullptr;
aclrtBinHandle binary = nullptr;

aclrtFuncHandle Function(const char* name) {
  aclrtFuncHandle function = nullptr;
  CHECK(aclrtBinaryGetFunction(binary, name, &function));
  return function;
}

void* Allocate(size_t bytes) {
  void* buffer = nullptr;
  CHECK(aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  return buffer;
}

void Launch(const char* name, FillArgs args = {}) {
  CHECK(aclrtLaunchKernelWithHostArgs(Function(name), 1, stream, nullptr, &args, sizeof(args), nullptr, 0));
}

void LaunchWithBuilder(const char* name) {
  aclrtArgsHandle builder = nullptr;
  aclrtParamHandle parameter = nullptr;
  uint64_t value = 7;
  void* tiling = nullptr;
  CHECK(aclrtKernelArgsInit(Function(name), &builder));
  CHECK(aclrtKernelArgsAppend(builder, &value, sizeof(value), &parameter));
  CHECK(aclrtKernelArgsAppendPlaceHolder(builder, &parameter));
  CHECK(aclrtKernelArgsGetPlaceHolderBuffer(builder, parameter, 24, &tiling));
  std::memset(tiling, 0, 24);
  CHECK(aclrtKernelArgsFinalize(builder));
  CHECK(aclrtLaunchKernelWithConfig(Function(name), 1, stream, nullptr, builder, nullptr));
}

void Calls(size_t /*number*/) {
  void* buffer = nullptr;
  CHECK(aclrtFree(Allocate(100)));
  std::printf("program got %d\n", aclrtMalloc(&buffer, 0, ACL_MEM_MALLOC_HUGE_FIRST));
}

void Counts(size_t /*number*/) {
  uint32_t count = 0;
  int32_t rt_count = 0;
  CHECK(aclrtGetDeviceCount(&count));
  CHECK(rtGetDeviceCount(&rt_count));
  std::printf("program counts %u and %d\n", count, rt_count);
}

void Fill(size_t bytes) {
  void* innocent = Allocate(64);
  void* buffer = Allocate(100);
  Launch("idle");
  CHECK(aclrtSynchronizeStream(stream));
  Launch("fill", {buffer, bytes});
  CHECK(aclrtSynchronizeStream(stream));
  std::fputs("program waited\n", stderr);
  CHECK(aclrtFree(buffer));
  CHECK(aclrtFree(innocent));
}

void FillAndFree(size_t bytes) {
  void* buffer = Allocate(100);
  Launch("fill", {buffer, bytes});
  CHECK(aclrtFreeWithDevSync(buffer));
}

void Mixed(size_t fills) {
  void* buffer = Allocate(64);
  for (size_t i = 0; i < fills; ++i) Launch("fill", {buffer, 64});
  LaunchWithBuilder("idle");
  LaunchWithBuilder("idle");
  FillArgs args = {};
  if (aclrtLaunchKernelWithHostArgs(Function("fill"), 0, stream, nullptr, &args, sizeof(args), nullptr, 0) == 0)
    std::exit(1);
  CHECK(aclrtSynchronizeDevice());
  CHECK(aclrtFree(buffer));
}

// The launch cannot run until the host has gone on.
void ReleaseLater(size_t /*number*/) {
  aclrtNotify notify = nullptr;
  CHECK(aclrtCreateNotify(&notify, 0));
  CHECK(aclrtWaitAndResetNotify(notify, stream, 0));
  Launch("idle");
  CHECK(aclrtRecordNotify(notify, nullptr));
  CHECK(aclrtSynchronizeDevice());
  CHECK(aclrtDestroyNotify(notify));
}

void Capture(size_t bytes) {
  aclmdlRI graph = nullptr;
  CHECK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  void* buffer = Allocate(100);
  Launch("fill", {buffer, bytes});
  CHECK(aclmdlRICaptureEnd(stream, &graph));
  CHECK(aclmdlRIExecuteAsync(graph, stream));
  CHECK(aclrtSynchronizeStream(stream));
  CHECK(aclmdlRIDestroy(graph));
  CHECK(aclrtFree(buffer));
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(size_t)> scenarios = {{"calls", Calls},    {"counts", Counts},
                                                             {"fill", Fill},      {"fill-and-free", FillAndFree},
                                                             {"mixed", Mixed},    {"release-later", ReleaseLater},
                                                             {"capture", Capture}};
  CHECK(aclInit(nullptr));
  CHECK(aclrtSetDevice(0));
  DefineKernels();
  CHECK(aclrtCreateStream(&stream));
  CHECK(aclrtBinaryLoadFromData("kernels", 7, nullptr, &binary));
  scenarios.at(argv[1])(argc > 2 ? std::stoul(argv[2]) : 0);
  CHECK(aclrtBinaryUnLoad(binary));
  CHECK(aclrtDestroyStream(stream));
  CHECK(aclrtResetDevice(0));
  CHECK(aclFinalize());
  return 0;
}
