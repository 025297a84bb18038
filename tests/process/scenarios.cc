// Whole programs with no fixture. SCENARIO names the one to run, so that static constructors can tell too.
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <initializer_list>
#include <string>
#include <string_view>
#include <thread>

#include "acl/acl.h"
#include "ascend_fake/kernel.h"

#define CHECK(call) Check((call), #call)

// Prints the line, for the test to look for in the report.
#define MARKED(statement)                     \
  std::printf("scenarios.cc:%d\n", __LINE__); \
  statement

namespace {

using ascend_fake::Enqueue;
using ascend_fake::Kernel;
using ascend_fake::KernelCall;

constexpr size_t kBytes = 64;
constexpr int kOwnStatus = 3;

bool ScenarioIs(std::string_view name) {
  const char* scenario = std::getenv("SCENARIO");
  return scenario != nullptr && name == scenario;
}

void Check(aclError result, const char* call) {
  if (result == ACL_SUCCESS) return;
  std::fprintf(stderr, "%s failed: %s\n", call, aclGetRecentErrMsg());
  std::_Exit(2);
}

void* NewBuffer() {
  void* buffer = nullptr;
  CHECK(aclrtMalloc(&buffer, kBytes, ACL_MEM_MALLOC_HUGE_FIRST));
  return buffer;
}

aclrtStream NewStream() {
  aclrtStream stream = nullptr;
  CHECK(aclrtCreateStream(&stream));
  return stream;
}

// Uses memory, a stream, a kernel and both of the library's own threads, and releases everything.
void Work(const char* when) {
  CHECK(aclrtSetDevice(0));
  void* device = NewBuffer();
  void* pinned = nullptr;
  aclrtStream stream = NewStream();
  CHECK(aclrtMallocHost(&pinned, kBytes));
  CHECK(Enqueue(stream, "answer", Kernel().Runs([](KernelCall& call) { call.Out<int>(0)[0] = 41; }), device));
  CHECK(aclrtMemcpyAsync(pinned, kBytes, device, kBytes, ACL_MEMCPY_DEVICE_TO_HOST, stream));
  const auto add_one = [](void* value) { ++*static_cast<int*>(value); };
  CHECK(aclrtLaunchHostFunc(stream, add_one, pinned));
  CHECK(aclrtSynchronizeStream(stream));
  std::printf("%s %d\n", when, *static_cast<int*>(pinned));
  CHECK(aclrtDestroyStream(stream));
  CHECK(aclrtFreeHost(pinned));
  CHECK(aclrtFree(device));
  CHECK(aclrtResetDevice(0));
}

void Clean() { Work("main"); }

void FreeTwice() {
  CHECK(aclrtSetDevice(0));
  void* buffer = NewBuffer();
  CHECK(aclrtFree(buffer));
  MARKED(aclrtFree(buffer));
}

void FreeTwiceThenFail() {
  FreeTwice();
  std::exit(kOwnStatus);
}

void FreeOften() {
  CHECK(aclrtSetDevice(0));
  void* buffer = NewBuffer();
  for (int i = 0; i < 6; ++i) aclrtFree(buffer);
}

void Leak() {
  CHECK(aclrtSetDevice(0));
  aclrtStream stream = nullptr;
  MARKED(aclrtCreateStream(&stream));
  NewBuffer();
}

// No call follows, so only the end of the process can report it.
void TouchDeviceMemory() {
  CHECK(aclrtSetDevice(0));
  auto* buffer = static_cast<volatile char*>(NewBuffer());
  MARKED(buffer[5] = 1);
}

void Describe() {
  uint32_t devices = 0;
  CHECK(aclrtGetDeviceCount(&devices));
  aclrtStream stream = nullptr;
  const bool needs_device = aclrtCreateStream(&stream) != ACL_SUCCESS;
  if (!needs_device) CHECK(aclrtDestroyStream(stream));
  std::printf("%u x %s, %s\n", devices, aclrtGetSocName(), needs_device ? "faithful" : "permissive");
}

// Made before the library's own state, so destroyed after any of it that had a destructor.
struct Singleton {
  Singleton() {
    if (!ScenarioIs("statics") && !ScenarioIs("late-bug")) return;
    Work("constructor");
    CHECK(aclrtSetDevice(0));
    buffer = NewBuffer();
  }
  Singleton(const Singleton&) = delete;
  Singleton& operator=(const Singleton&) = delete;
  ~Singleton() {
    if (buffer == nullptr) return;
    CHECK(aclrtFree(buffer));
    if (ScenarioIs("late-bug")) aclrtFree(buffer);
    Work("destructor");
  }

  void* buffer = nullptr;
} singleton;

struct ThreadCache {
  ThreadCache() = default;
  ThreadCache(const ThreadCache&) = delete;
  ThreadCache& operator=(const ThreadCache&) = delete;
  ~ThreadCache() { Work("thread_local"); }
};

void Statics() {
  std::atexit([] { Work("atexit"); });
  std::thread([] {
    thread_local ThreadCache cache;
    Work("thread");
  }).join();
}

// The library installs its handler with the first device buffer.
void Crash() {
  const rlimit no_core_file = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  CHECK(aclrtSetDevice(0));
  NewBuffer();
  static volatile uintptr_t wild = 64;
  *reinterpret_cast<volatile char*>(wild) = 1;
}

void Say(std::string_view text) {
  if (write(STDOUT_FILENO, text.data(), text.size()) < 0) std::abort();
}

void CrashWithHandler() {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int /*signal*/, siginfo_t* info, void* /*context*/) {
    Say(reinterpret_cast<uintptr_t>(info->si_addr) == 64 ? "handled the wild access\n" : "handled another access\n");
    _exit(kOwnStatus);
  };
  sigaction(SIGSEGV, &action, nullptr);
  TouchDeviceMemory();
  Crash();
}

// Such a handler returns, and expects the fault to come again and end the process.
void CrashWithOneShotHandler() {
  struct sigaction action = {};
  action.sa_flags = SA_RESETHAND;
  action.sa_handler = [](int /*signal*/) {
    static volatile sig_atomic_t runs = 0;
    Say("handled\n");
    if (runs != 0) _exit(kOwnStatus);
    runs = 1;
  };
  sigaction(SIGSEGV, &action, nullptr);
  Crash();
}

std::atomic<int> arrivals{0};

void AwaitArrivals(int count) {
  while (arrivals.load() < count) std::this_thread::yield();
}

[[noreturn]] void ArriveAndStay() {
  ++arrivals;
  for (;;) pause();
}

template <typename F>
void StartThread(F body) {
  std::thread([body] {
    CHECK(aclrtSetDevice(0));
    body(NewStream());
  }).detach();
}

void ExitWithThreadsInside() {
  CHECK(aclrtSetDevice(0));
  const auto stay = [](void* /*argument*/) { ArriveAndStay(); };
  CHECK(aclrtLaunchHostFunc(NewStream(), stay, nullptr));
  StartThread([](aclrtStream stream) {
    CHECK(Enqueue(stream, "endless", Kernel().Runs([](KernelCall& /*call*/) { ArriveAndStay(); })));
    aclrtSynchronizeStream(stream);
  });
  StartThread([](aclrtStream stream) {
    aclrtNotify notify = nullptr;
    CHECK(aclrtCreateNotify(&notify, 0));
    CHECK(aclrtWaitAndResetNotify(notify, stream, 0));
    ++arrivals;
    CHECK(aclrtSynchronizeStream(stream));
  });
  for (int i = 0; i < 2; ++i) {
    StartThread([](aclrtStream stream) {
      for (uint64_t round = 0;; ++round) {
        void* buffer = NewBuffer();
        CHECK(aclrtMemsetAsync(buffer, kBytes, 0, kBytes, stream));
        CHECK(aclrtSynchronizeStream(stream));
        CHECK(aclrtFree(buffer));
        if (round == 100) ++arrivals;
      }
    });
  }
  AwaitArrivals(5);
  std::exit(kOwnStatus);
}

void ExitFromHostFunction() {
  CHECK(aclrtSetDevice(0));
  aclrtStream stream = NewStream();
  const auto leave = [](void* /*argument*/) { std::exit(kOwnStatus); };
  CHECK(aclrtLaunchHostFunc(stream, leave, nullptr));
  CHECK(aclrtSynchronizeStream(stream));
}

void ExitFromKernel() {
  CHECK(aclrtSetDevice(0));
  CHECK(Enqueue(nullptr, "leave", Kernel().Runs([](KernelCall& /*call*/) { std::exit(kOwnStatus); })));
  CHECK(aclrtSynchronizeDevice());
}

// Prints ids and the order in which unordered kernels run, and leaves races and leaks to report.
void Disorder() {
  CHECK(aclrtSetDevice(0));
  void* buffer = NewBuffer();
  for (int i = 0; i < 12; ++i) {
    aclrtStream stream = NewStream();
    aclrtEvent event = nullptr;
    int32_t stream_id = 0;
    uint32_t task_id = 0;
    CHECK(aclrtCreateEvent(&event));
    const auto print = [i](KernelCall& /*call*/) { std::printf("kernel %d\n", i); };
    CHECK(Enqueue(stream, "writer" + std::to_string(i), Kernel().Writes(0).Runs(print), buffer));
    CHECK(aclrtRecordEvent(event, stream));
    CHECK(aclrtStreamGetId(stream, &stream_id));
    CHECK(aclrtGetThreadLastTaskId(&task_id));
    std::printf("stream %p has id %d, task %u, event %p\n", stream, stream_id, task_id, event);
    if (i % 3 == 0) CHECK(aclrtDestroyStream(stream));
  }
  CHECK(aclrtSynchronizeDevice());
}

int64_t ResidentKib() {
  int64_t pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> pages >> pages)) std::abort();
  return pages * getpagesize() / 1024;
}

// Prints by how many KiB the process grows after it has warmed up.
void LongRun() {
  constexpr int kWarmRounds = 10000;
  constexpr int kRounds = 50000;
  CHECK(aclrtSetDevice(0));
  aclrtStream consumer = NewStream();
  void* weights = NewBuffer();
  aclrtBinHandle binary = nullptr;
  aclrtFuncHandle function = nullptr;
  aclmdlRI graph = nullptr;
  CHECK(aclrtBinaryLoadFromData("code", 4, nullptr, &binary));
  CHECK(aclrtBinaryGetFunction(binary, "step", &function));
  DefineKernel("step", Kernel().Reads(0).Reads(1));
  CHECK(aclmdlRICaptureBegin(consumer, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  CHECK(Enqueue(consumer, "captured", Kernel().Reads(0), weights));
  CHECK(aclmdlRICaptureEnd(consumer, &graph));
  int64_t warm = 0;
  for (int round = 0; round < kWarmRounds + kRounds; ++round) {
    if (round == kWarmRounds) warm = ResidentKib();
    aclrtStream producer = NewStream();
    aclrtEvent ready = nullptr;
    void* args[] = {NewBuffer(), weights};
    CHECK(aclrtCreateEvent(&ready));
    CHECK(aclrtMemcpyAsync(args[0], kBytes, weights, kBytes, ACL_MEMCPY_DEVICE_TO_DEVICE, producer));
    CHECK(aclrtRecordEvent(ready, producer));
    CHECK(aclrtStreamWaitEvent(consumer, ready));
    CHECK(aclrtLaunchKernelWithHostArgs(function, 1, consumer, nullptr, args, sizeof(args), nullptr, 0));
    CHECK(aclmdlRIExecuteAsync(graph, consumer));
    CHECK(aclrtSynchronizeStream(consumer));
    CHECK(aclrtDestroyEvent(ready));
    CHECK(aclrtDestroyStream(producer));
    CHECK(aclrtFree(args[0]));
    if (aclrtSetDevice(-1) == ACL_SUCCESS) std::abort();  // Nobody reads its message.
  }
  std::printf("%ld\n", ResidentKib() - warm);
}

struct Scenario {
  const char* name;
  void (*run)();
};

constexpr Scenario kScenarios[] = {
    {"clean", Clean},
    {"free-twice", FreeTwice},
    {"free-twice-then-fail", FreeTwiceThenFail},
    {"free-often", FreeOften},
    {"leak", Leak},
    {"touch", TouchDeviceMemory},
    {"describe", Describe},
    {"statics", Statics},
    {"late-bug", Clean},
    {"crash", Crash},
    {"crash-with-handler", CrashWithHandler},
    {"crash-with-one-shot-handler", CrashWithOneShotHandler},
    {"exit-with-threads-inside", ExitWithThreadsInside},
    {"exit-from-host-function", ExitFromHostFunction},
    {"exit-from-kernel", ExitFromKernel},
    {"disorder", Disorder},
    {"long-run", LongRun},
};

}  // namespace

int main() {
  for (const Scenario& scenario : kScenarios) {
    if (!ScenarioIs(scenario.name)) continue;
    scenario.run();
    return EXIT_SUCCESS;
  }
  return EXIT_FAILURE;
}
