// Calls every function of the table with careless arguments, each time on a fresh machine. No call may crash or hang,
// and each must agree with what SupportOf says of it. An argument limits the run to the function of that name.
//
// The calls are made in a child process, and a new child goes on after a crash, so one run lists every fault.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "ascend_fake/coverage.h"
#include "ascend_fake/machine.h"
#include "tests/coverage/calls.h"

namespace ascend_fake::test {
namespace {

constexpr unsigned kHangSeconds = 30;
constexpr size_t kScratchBytes = size_t{64} << 10;  // More than any struct of the API.
constexpr size_t kMaxParameters = 16;
constexpr size_t kNoParameter = SIZE_MAX;
constexpr size_t kEveryLongNumber = SIZE_MAX - 1;

// Behaviours that name one of their cases as not simulated, and that the sweep reaches.
constexpr Api kWithUnsimulatedCases[] = {Api::rtGetDeviceInfo, Api::rtGetPhyDeviceInfo};

enum Pointers : uint8_t {
  kNull,
  kScratch,       // Zeroed host memory, handles included.
  kLiveHandles,   // The same, but a handle is an object of its type.
  kDeviceMemory,  // The same, but a void* is device memory.
};
constexpr const char* kPointerNames[] = {"null pointers", "scratch memory", "live handles", "device memory"};

struct Case {
  const Function* function;
  bool permissive;
  bool device_set;
  Pointers pointers;
  uint64_t number;  // The value of each number but the huge one.
  size_t huge = kNoParameter;
  uint64_t huge_value = 0;
};

void Fail(const Case& tried, const std::string& problem) {
  std::printf("FAILED: %s %s: %s mode, %s, %s, numbers %zu", NameOf(tried.function->api), problem.c_str(),
              tried.permissive ? "permissive" : "faithful", tried.device_set ? "device set" : "no device",
              kPointerNames[tried.pointers], tried.number);
  if (tried.huge != kNoParameter) {
    const std::string which(tried.huge == kEveryLongNumber ? "each 64-bit number"
                                                           : tried.function->parameters[tried.huge].declaration);
    std::printf(", %s = %#zx", which.c_str(), tried.huge_value);
  }
  std::puts("");
  std::fflush(stdout);
}

bool Mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](auto word) { return text.find(word) != std::string_view::npos; });
}

// Nothing is nearly 2^64 bytes long, so such a size must be refused. A shorter one may tell the truth about an array.
bool MayBeHuge(const Parameter& parameter) {
  const std::string_view name = parameter.declaration.substr(parameter.declaration.rfind(' ') + 1);
  const bool measures = Mentions(name, {"size", "Size", "len", "Len", "num", "Num", "count", "Count", "cnt", "Cnt"});
  return parameter.kind == Parameter::kNumber &&
         (parameter.size >= sizeof(uint64_t) || !measures || Mentions(name, {"Blocks"}));
}

void AddCases(const Function& function, bool permissive, std::vector<Case>& cases) {
  cases.push_back({&function, permissive, false, kNull, 0});
  cases.push_back({&function, permissive, true, kNull, 0});
  if (function.parameters.empty() || SupportOf(function.api) == Support::kNotSimulated) return;
  cases.push_back({&function, permissive, true, kNull, UINT64_MAX});
  cases.push_back({&function, permissive, false, kScratch, 1});
  cases.push_back({&function, permissive, true, kScratch, 1});
  for (const Pointers pointers : {kLiveHandles, kDeviceMemory}) {
    const auto is_untyped = [](const Parameter& parameter) { return Mentions(parameter.declaration, {"void *"}); };
    if (pointers == kDeviceMemory && std::none_of(function.parameters.begin(), function.parameters.end(), is_untyped)) {
      continue;
    }
    for (const uint64_t number : {0, 1}) cases.push_back({&function, permissive, true, pointers, number});
    bool any_huge = false;
    for (size_t index = 0; index < function.parameters.size(); ++index) {
      const Parameter& parameter = function.parameters[index];
      if (!MayBeHuge(parameter)) continue;
      cases.push_back({&function, permissive, true, pointers, 1, index, UINT64_MAX});
      if (parameter.size != sizeof(uint64_t)) continue;
      // This one passes checks of alignment, and a product with it wraps to 0.
      cases.push_back({&function, permissive, true, pointers, 1, index, uint64_t{1} << 63});
      any_huge = true;
    }
    if (any_huge) cases.push_back({&function, permissive, true, pointers, 1, kEveryLongNumber, UINT64_MAX - 63});
  }
}

void Require(aclError result) {
  if (result == ACL_SUCCESS) return;
  std::printf("The sweep cannot make an argument: %s\n", aclGetRecentErrMsg());
  std::fflush(stdout);
  std::abort();
}

template <typename F, typename... Rest>
void* Created(F create, Rest... rest) {
  void* handle = nullptr;
  Require(create(&handle, rest...));
  return handle;
}

void* NewBinary() {
  return Created([](void** binary) { return aclrtBinaryLoadFromData("code", 4, nullptr, binary); });
}

void* NewFunction() {
  return Created([](void** function) { return aclrtBinaryGetFunction(NewBinary(), "kernel", function); });
}

// Null for a type that is no handle, or none that the sweep makes.
void* NewHandle(std::string_view declaration) {
  if (Mentions(declaration, {"*"})) return nullptr;
  if (Mentions(declaration, {"rtStream ", "rtStream_t "})) return Created(aclrtCreateStream);
  if (Mentions(declaration, {"rtEvent ", "rtEvent_t "})) return Created(aclrtCreateEvent);
  if (Mentions(declaration, {"rtNotify ", "rtNotify_t "})) return Created(aclrtCreateNotify, 0);
  if (Mentions(declaration, {"rtContext ", "rtContext_t "})) return Created(aclrtGetCurrentContext);
  if (Mentions(declaration, {"aclmdlRI ", "rtModel_t "})) return Created(aclmdlRIBuildBegin, 0);
  if (Mentions(declaration, {"rtBinHandle "})) return NewBinary();
  if (Mentions(declaration, {"rtFuncHandle "})) return NewFunction();
  if (Mentions(declaration, {"rtArgsHandle "})) {
    return Created([](void** args) { return aclrtKernelArgsInit(NewFunction(), args); });
  }
  return nullptr;
}

// Stands for every callback. It ignores its arguments, as the calling convention allows.
uint64_t ReturnZero() { return 0; }

uint64_t WordFor(const Case& tried, size_t index) {
  alignas(4096) static char scratch[kMaxParameters][kScratchBytes];
  const Parameter& parameter = tried.function->parameters[index];
  if (parameter.kind == Parameter::kNumber) {
    const bool huge = tried.huge == index || (tried.huge == kEveryLongNumber && parameter.size == sizeof(uint64_t));
    // A struct may hold pointers, which only null or real memory fit.
    return parameter.size > sizeof(uint64_t) ? 0 : huge ? tried.huge_value : tried.number;
  }
  if (tried.pointers == kNull) return 0;
  if (parameter.kind == Parameter::kFunction) return reinterpret_cast<uint64_t>(ReturnZero);
  void* pointer = tried.pointers >= kLiveHandles ? NewHandle(parameter.declaration) : nullptr;
  if (tried.pointers == kDeviceMemory && Mentions(parameter.declaration, {"void *"}) &&
      !Mentions(parameter.declaration, {"**"})) {
    pointer = Created(aclrtMalloc, kScratchBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  }
  return reinterpret_cast<uint64_t>(pointer != nullptr ? pointer : std::memset(scratch[index], 0, kScratchBytes));
}

// What is wrong with the call's outcome, or nothing.
std::string Judge(const Case& tried, int32_t result) {
  bool raised = false;
  internal::VisitFindings(
      [&](const internal::FindingView& finding) { raised = raised || finding.id == FindingId::kNotSimulated; });
  const Api api = tried.function->api;
  const Support support = SupportOf(api);
  const bool refused = !tried.function->returns_status || result == ACL_ERROR_RT_FEATURE_NOT_SUPPORT;
  if (support == Support::kNotSimulated) return raised && refused ? "" : "does not say that it is not simulated";
  if (raised && (tried.pointers == kNull ||
                 std::count(std::begin(kWithUnsimulatedCases), std::end(kWithUnsimulatedCases), api) == 0)) {
    return "raises not-simulated";
  }
  if (support == Support::kChipLacks && !tried.permissive && tried.function->returns_status && result == 0) {
    return "succeeds though the chip lacks it";
  }
  return "";
}

std::string Try(const Case& tried) {
  MachineOptions options = tried.permissive ? MachineOptions::Permissive() : MachineOptions::Faithful();
  options.findings = options.findings.With(FindingId::kNotSimulated);
  options.grace_period_ms = 1;  // A sanitizer's own thread would otherwise make each hopeless wait last.
  StartMachine(options);
  if (tried.device_set) Require(aclrtSetDevice(0));
  std::vector<uint64_t> words(tried.function->parameters.size());
  for (size_t index = 0; index < words.size(); ++index) words[index] = WordFor(tried, index);
  const int32_t result = tried.function->Call(words);
  RunPendingWork();
  return Judge(tried, result);
}

struct Progress {
  size_t next;
  size_t failures;
};

[[noreturn]] void TryTheRest(const std::vector<Case>& cases, Progress& progress) {
  internal::StartCollectingFindings();
  for (; progress.next < cases.size(); ++progress.next) {
    alarm(kHangSeconds);
    const std::string problem = Try(cases[progress.next]);
    if (problem.empty()) continue;
    Fail(cases[progress.next], problem);
    ++progress.failures;
  }
  StartMachine(MachineOptions::Faithful());
  std::exit(EXIT_SUCCESS);
}

size_t CountFailures(const std::vector<Case>& cases) {
  Progress& progress = *static_cast<Progress*>(
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  while (progress.next < cases.size()) {
    const pid_t child = fork();
    if (child == 0) TryTheRest(cases, progress);
    int status = 0;
    if (waitpid(child, &status, 0) != child) std::abort();
    if (progress.next == cases.size()) return progress.failures + (status != 0 ? 1 : 0);
    const Case& fatal = cases[progress.next];
    Fail(fatal, WIFSIGNALED(status) ? std::string("dies (") + strsignal(WTERMSIG(status)) + ")" : "ends the process");
    ++progress.failures;
    while (progress.next < cases.size() && cases[progress.next].function == fatal.function) ++progress.next;
  }
  return progress.failures;
}

int Sweep(std::string_view only) {
  const std::vector<Function> functions = AllFunctions();
  std::vector<Case> cases;
  for (const Function& function : functions) {
    if (function.parameters.size() > kMaxParameters) std::abort();
    if (!only.empty() && only != NameOf(function.api)) continue;
    for (const bool permissive : {false, true}) AddCases(function, permissive, cases);
  }

  // Some calls write a file into the current folder.
  std::string folder = std::filesystem::temp_directory_path() / "ascend_fake_XXXXXX";
  std::filesystem::current_path(mkdtemp(folder.data()));
  const size_t failures = CountFailures(cases);
  std::filesystem::remove_all(folder);
  std::printf("%zu calls, %zu failures\n", cases.size(), failures);
  return failures == 0 && !cases.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace ascend_fake::test

int main(int argc, char** argv) {
  // Otherwise ThreadSanitizer starts two threads in each child, and the second looks like one that could end a wait.
  std::thread([] {}).join();
  return ascend_fake::test::Sweep(argc > 1 ? argv[1] : "");
}
