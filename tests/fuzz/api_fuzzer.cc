// A libFuzzer target: reads its input as a program of API calls, most of them wrong. Handles and buffers stay in their
// slots after they are destroyed, and some outlive their machine, so stale ones are common. Pageable memory is always
// as long as a call says, since no runtime could check that.
//
// Beyond what the sanitizers see, it aborts if a call returns a code that has no name or fails without saying why, and
// if the next machine is not as good as new. With PRINT_CALLS set, it prints each call.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string_view>

#include "ascend_fake/api.h"
#include "ascend_fake/kernel.h"
#include "ascend_fake/machine.h"
#include "ascend_fake/trace.h"

namespace ascend_fake {
namespace {

constexpr size_t kSlots = 4;
constexpr size_t kMaxCalls = 256;
constexpr size_t kNestedBytes = 12;  // The program that a host kernel or host function runs.
constexpr size_t kPageBytes = size_t{2} << 20;
constexpr size_t kPageableBytes = size_t{16} << 10;

const bool print_calls = std::getenv("PRINT_CALLS") != nullptr;

void Require(bool condition, const char* complaint) {
  if (condition) return;
  std::fprintf(stderr, "api_fuzzer: %s\n", complaint);
  std::abort();
}

// A nested program leaves messages unread, or it could take that of the call that it runs in.
thread_local int nesting = 0;

void Check(const char* function, int32_t result) {
  if (print_calls) std::fprintf(stderr, " -> %d\n", result);
  if (result == ACL_SUCCESS) return;
  const char* message = nesting == 0 ? aclGetRecentErrMsg() : "unread";
  if (ErrorName(result) != nullptr && message != nullptr && *message != '\0') return;
  std::fprintf(stderr, "%s returned %d\n", function, result);
  Require(false, "a failure has no name or no message");
}

// Is initialised with braces, which make every compiler read the arguments from the input in the same order.
template <typename Signature>
struct CheckedCall;

template <typename... Args>
struct CheckedCall<int32_t(Args...)> {
  CheckedCall(const char* name, int32_t (*function)(Args...), Args... args) {
    if (print_calls) {
      std::fputs(name, stderr);
      (std::fprintf(stderr, " %#zx", Word(args)), ...);
    }
    Check(name, function(args...));
  }

  template <typename T>
  static size_t Word(const T& value) {
    size_t word = 0;
    std::memcpy(&word, &value, std::min(sizeof(word), sizeof(T)));  // NOLINT(bugprone-sizeof-expression)
    return word;
  }
};

#define CALL(function, ...) void(CheckedCall<decltype(function)>{#function, function, __VA_ARGS__})

enum Type : uint8_t {
  kStream,
  kEvent,
  kNotify,
  kCountNotify,
  kContext,
  kModel,
  kLabel,
  kLabelList,
  kCondition,
  kGroup,
  kTask,
  kBinary,
  kFunction,
  kArguments,
  kPool,
  kPhysical,
  kReserved,
  kDevice,
  kPinned,
  kTypes,
};

class Program;

// What lasts as long as queued work may. Only the main thread adds programs.
struct Shared {
  std::deque<Program>* nested;
  Gate gate;
  std::atomic<int> nested_runs_left{32};  // A nested program may queue itself again.
};

class Program {
 public:
  Program(std::string_view input, Shared* shared) : input_(input), shared_(shared) {}

  void Run() {
    if (nested_ && --shared_->nested_runs_left < 0) return;
    for (size_t calls = 0; calls < kMaxCalls && !input_.empty(); ++calls) Step();
  }

  void StartMachine();

 private:
  uint8_t Byte() {
    if (input_.empty()) return 0;
    const auto byte = static_cast<uint8_t>(input_.front());
    input_.remove_prefix(1);
    return byte;
  }

  template <typename T>
  T OneOf(std::initializer_list<T> values) {
    return values.begin()[Byte() % values.size()];
  }

  template <typename T>
  T Below(int limit) {
    return static_cast<T>(Byte() % limit);
  }

  // Mostly a handle of this type, dead or alive. Otherwise null, one of another type or an invented one.
  void* Handle(Type type) {
    const uint8_t byte = Byte();
    if (byte < 240) return slots_[type][byte % kSlots];
    if (byte < 250) return nullptr;
    return byte < 253 ? slots_[Byte() % kReserved][0] : reinterpret_cast<void*>(uintptr_t{byte} << 4);
  }

  void* Base(Type type) { return slots_[type][Byte() % kSlots]; }

  void* Inside(Type type) {
    const auto base = reinterpret_cast<uintptr_t>(Base(type));
    const auto offset = OneOf<uintptr_t>({0, 0, 0, 0, 8, 61, 64, 4096});
    return reinterpret_cast<void*>(base != 0 ? base + offset : 0);
  }

  void* Memory() {
    alignas(64) static char pageable[kPageableBytes];
    const Type type = OneOf({kDevice, kDevice, kDevice, kPinned, kPinned, kReserved, kTypes});
    return type == kTypes ? pageable : Inside(type);
  }

  size_t Size() { return OneOf<size_t>({8, 8, 64, 64, 64, 100, 4096, 1, 0, 8192, SIZE_MAX, SIZE_MAX - 63}); }
  int32_t Device() { return OneOf({0, 0, 0, 1, 1, 64}); }
  aclrtMemcpyKind Direction() {
    return OneOf({ACL_MEMCPY_DEFAULT, ACL_MEMCPY_DEFAULT, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST,
                  ACL_MEMCPY_DEVICE_TO_DEVICE, ACL_MEMCPY_HOST_TO_HOST});
  }

  void** Slot(Type type) { return &slots_[type][Byte() % kSlots]; }
  void* Stream() { return Handle(kStream); }

  Program* Nested();
  Kernel SomeKernel();

  void Step();
  void DeviceStep();
  void StreamStep();
  void SignalStep();
  void MemoryStep();
  void CopyStep();
  void LaunchStep();
  void ModelStep();
  void CaptureStep();

  std::string_view input_;
  Shared* shared_;
  bool nested_ = false;
  std::array<std::array<void*, kSlots>, kTypes> slots_ = {};
};

// A copy of this program as it is now, with the next few bytes as its input. Null in a nested program.
Program* Program::Nested() {
  if (nested_) return nullptr;
  Program& nested = shared_->nested->emplace_back(*this);
  nested.nested_ = true;
  nested.input_ = input_.substr(0, kNestedBytes);
  input_.remove_prefix(nested.input_.size());
  return &nested;
}

void RunNested(void* program) {
  ++nesting;
  if (program != nullptr) Program(*static_cast<const Program*>(program)).Run();
  --nesting;
}

// Programs race on purpose.
__attribute__((no_sanitize("thread"))) void FlipABit(KernelCall& call) { call.Out<char>(0, 8)[0] ^= 1; }

Kernel Program::SomeKernel() {
  Kernel kernel;
  const uint8_t parts = Byte();
  if ((parts & 1) != 0) kernel.Reads(0, Size());
  if ((parts & 2) != 0) kernel.Writes(1, Size());
  if ((parts & 4) != 0) kernel.Runs(FlipABit);
  if ((parts & 8) != 0) kernel.Takes(std::chrono::milliseconds(Byte()));
  switch (parts >> 4) {
    case 1:
      return kernel.FailsWith(ACL_ERROR_RT_AICORE_EXCEPTION);
    case 2:
      return kernel.HeldBy(shared_->gate);
    case 3:
    case 4:
      return kernel.Runs([nested = Nested()](KernelCall& /*call*/) { RunNested(nested); });
    default:
      return kernel;
  }
}

void Program::StartMachine() {
  const uint8_t choice = Byte();
  MachineOptions options = (choice & 3) == 3 ? MachineOptions::Permissive() : MachineOptions::Faithful();
  if ((choice & 12) == 4) options.soc = kChips[Byte() % std::size(kChips)].name;
  if ((choice & 12) == 8) options.max_streams = options.max_events = options.max_notifies = 4;
  if ((choice & 48) == 48) options.run_at_once = !options.run_at_once;
  options.devices = 2;
  options.memory_bytes = 32 * kPageBytes;
  options.grace_period_ms = 1;
  ascend_fake::StartMachine(options);
  if (choice >= 240) return;

  // Most programs start with something to work on.
  CALL(aclrtSetDevice, 0);
  for (size_t slot = 0; slot < 2; ++slot) {
    CALL(aclrtCreateStream, &slots_[kStream][slot]);
    CALL(aclrtCreateEvent, &slots_[kEvent][slot]);
    CALL(aclrtMalloc, &slots_[kDevice][slot], 4096, ACL_MEM_MALLOC_HUGE_FIRST);
  }
  CALL(aclrtMallocHost, slots_[kPinned].data(), 4096);
  CALL(aclrtBinaryLoadFromData, "code", 4, nullptr, slots_[kBinary].data());
  CALL(aclrtBinaryGetFunction, slots_[kBinary][0], "a", slots_[kFunction].data());
  if ((choice & 64) == 0) return;
  CALL(aclmdlRIBuildBegin, slots_[kModel].data(), 0);
  for (size_t slot = 2; slot < kSlots; ++slot) {
    CALL(aclrtCreateStreamWithConfig, &slots_[kStream][slot], 0, ACL_STREAM_PERSISTENT);
    CALL(aclmdlRIBindStream, slots_[kModel][0], slots_[kStream][slot], slot == 2 ? 0U : uint32_t{RT_INVALID_FLAG});
  }
}

void Program::DeviceStep() {
  switch (Byte() % 16) {
    case 0:
    case 1:
      return CALL(aclrtSetDevice, Device());
    case 2:
      return CALL(aclrtResetDevice, Device());
    case 3:
      return CALL(aclrtResetDeviceForce, Device());
    case 4:
      return CALL(aclrtCreateContext, Slot(kContext), Device());
    case 5:
      return CALL(aclrtDestroyContext, Handle(kContext));
    case 6:
      return CALL(aclrtSetCurrentContext, Handle(kContext));
    case 7:
      return CALL(aclrtGetCurrentContext, Slot(kContext));
    case 8:
      return CALL(aclrtDeviceTaskAbort, Device(), 0);
    case 9:
      return CALL(aclrtSetOpWaitTimeout, Below<uint32_t>(2));
    case 10:
      return InjectDeviceFault(Below<int32_t>(2), ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR);
    case 11:
      return nested_ ? RunPendingWork() : StartMachine();
    case 12:
      return Byte() % 2 == 0 ? shared_->gate.Open() : shared_->gate.Close();
    case 13:
      return RunPendingWork();
    default:
      return CALL(aclrtSynchronizeDeviceWithTimeout, OneOf({-1, -1, 1}));
  }
}

void Program::StreamStep() {
  aclrtStreamStatus status = {};
  switch (Byte() % 12) {
    case 0:
      return CALL(aclrtCreateStreamWithConfig, Slot(kStream), 0,
                  OneOf<uint32_t>({0, 0, ACL_STREAM_PERSISTENT, ACL_STREAM_FAST_SYNC, ACL_STREAM_CPU_SCHEDULE}));
    case 1:
      return CALL(aclrtDestroyStream, Stream());
    case 2:
      return CALL(aclrtDestroyStreamForce, Stream());
    case 3:
      return CALL(aclrtStreamAbort, Stream());
    case 4:
      return CALL(aclrtStreamStop, Stream());
    case 5:
      return CALL(aclrtSetStreamFailureMode, Stream(), Below<uint64_t>(2));
    case 6:
      return CALL(aclrtStreamQuery, Stream(), &status);
    case 7:
      return CALL(aclrtCtxGetCurrentDefaultStream, Slot(kStream));
    case 8:
      return CALL(rtStreamTaskClean, Stream());
    default:
      return CALL(aclrtSynchronizeStreamWithTimeout, Stream(), OneOf({-1, -1, 1}));
  }
}

void Program::SignalStep() {
  const auto event_flag = [&] {
    return OneOf<uint32_t>({ACL_EVENT_SYNC, ACL_EVENT_TIME_LINE, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE,
                            ACL_EVENT_EXTERNAL, ACL_EVENT_CAPTURE_STREAM_PROGRESS});
  };
  aclrtEventRecordedStatus status = {};
  float milliseconds = 0;
  aclrtCntNotifyRecordInfo record = {};
  aclrtCntNotifyWaitInfo wait = {};
  switch (Byte() % 24) {
    case 0:
      return CALL(aclrtCreateEventWithFlag, Slot(kEvent), event_flag());
    case 1:
      return CALL(aclrtCreateEventExWithFlag, Slot(kEvent), event_flag());
    case 2:
      return CALL(aclrtDestroyEvent, Handle(kEvent));
    case 3:
      return CALL(aclrtResetEvent, Handle(kEvent), Stream());
    case 4:
      return CALL(aclrtQueryEventStatus, Handle(kEvent), &status);
    case 5:
      return CALL(aclrtSynchronizeEventWithTimeout, Handle(kEvent), OneOf({-1, 1}));
    case 6:
      return CALL(aclrtEventElapsedTime, &milliseconds, Handle(kEvent), Handle(kEvent));
    case 7:
      return CALL(aclrtCreateNotify, Slot(kNotify), 0);
    case 8:
      return CALL(aclrtDestroyNotify, Handle(kNotify));
    case 9:
      return CALL(aclrtRecordNotify, Handle(kNotify), Stream());
    case 10:
      return CALL(aclrtWaitAndResetNotify, Handle(kNotify), Stream(), 0);
    case 11:
      return CALL(aclrtValueWrite, Memory(), Below<uint64_t>(3), 0, Stream());
    case 12:
      return CALL(aclrtValueWait, Memory(), Below<uint64_t>(3), Below<uint32_t>(4), Stream());
    case 13:
      return CALL(aclrtCntNotifyCreate, Slot(kCountNotify), 0);
    case 14:
      return CALL(aclrtCntNotifyDestroy, Handle(kCountNotify));
    case 15:
      record.value = Below<uint32_t>(3);
      return CALL(aclrtCntNotifyRecord, Handle(kCountNotify), Stream(), &record);
    case 16:
      wait.value = Below<uint32_t>(3);
      return CALL(aclrtCntNotifyWaitWithTimeout, Handle(kCountNotify), Stream(), &wait);
    case 17:
      return CALL(aclrtRecordEventWithFlag, Handle(kEvent), Stream(), Below<uint32_t>(2));
    case 18:
      return CALL(aclrtStreamWaitEventWithFlag, Stream(), Handle(kEvent), 0, Below<uint32_t>(2));
    case 19:
    case 20:
      return CALL(aclrtStreamWaitEvent, Stream(), Handle(kEvent));
    default:
      return CALL(aclrtRecordEvent, Handle(kEvent), Stream());
  }
}

void Program::MemoryStep() {
  aclrtPhysicalMemProp physical = {};
  physical.memAttr = ACL_HBM_MEM_HUGE;
  physical.location.type = ACL_MEM_LOCATION_TYPE_DEVICE;
  aclrtMemPoolProps pool = {};
  pool.location.type = ACL_MEM_LOCATION_TYPE_DEVICE;
  pool.handleType = ACL_MEM_HANDLE_TYPE_POSIX;
  const auto pages = [&] { return OneOf<size_t>({kPageBytes, kPageBytes, 2 * kPageBytes, SIZE_MAX - kPageBytes + 1}); };
  switch (Byte() % 18) {
    case 0:
      return CALL(aclrtMallocHost, Slot(kPinned), Size());
    case 1:
      return CALL(aclrtFreeHost, Inside(OneOf({kPinned, kPinned, kDevice})));
    case 2:
    case 3:
      return CALL(aclrtFree, Inside(OneOf({kDevice, kDevice, kDevice, kPinned, kReserved})));
    case 4:
      return CALL(aclrtFreeWithDevSync, Base(kDevice));
    case 5:
      return CALL(aclrtReserveMemAddress, Slot(kReserved), pages(), 0, nullptr, 0);
    case 6:
      return CALL(aclrtReleaseMemAddress, Base(kReserved));
    case 7:
      return CALL(aclrtMallocPhysical, Slot(kPhysical), pages(), &physical, 0);
    case 8:
      return CALL(aclrtFreePhysical, Handle(kPhysical));
    case 9:
      return CALL(aclrtMapMem, Base(kReserved), pages(), 0, Handle(kPhysical), 0);
    case 10:
      return CALL(aclrtUnmapMem, Base(kReserved));
    case 11:
      return CALL(aclrtMemPoolCreate, Slot(kPool), &pool);
    case 12:
      return CALL(aclrtMemPoolDestroy, Handle(kPool));
    case 13:
      return CALL(aclrtMemPoolMallocAsync, Slot(kDevice), Size(), Handle(kPool), Stream());
    case 14:
      return CALL(aclrtMemPoolFreeAsync, Base(kDevice), Stream());
    case 15:
      return CALL(aclrtMemPoolTrimTo, Handle(kPool), 0);
    default:
      return CALL(aclrtMalloc, Slot(kDevice), Size(), ACL_MEM_MALLOC_HUGE_FIRST);
  }
}

void Program::CopyStep() {
  const size_t bytes = Size();
  const auto pitch = [&] { return OneOf<size_t>({64, 100, 0, SIZE_MAX}); };
  switch (Byte() % 8) {
    case 0:
      return CALL(aclrtMemcpy, Memory(), bytes, Memory(), bytes, Direction());
    case 1:
      return CALL(aclrtMemset, Memory(), bytes, Below<int32_t>(2), bytes);
    case 2:
      return CALL(aclrtMemsetAsync, Memory(), bytes, Below<int32_t>(2), bytes, Stream());
    case 3:
      return CALL(aclrtMemcpy2dAsync, Memory(), pitch(), Memory(), pitch(), bytes, Below<size_t>(4), Direction(),
                  Stream());
    default:
      return CALL(aclrtMemcpyAsync, Memory(), bytes, Memory(), bytes, Direction(), Stream());
  }
}

void Program::LaunchStep() {
  std::array<void*, 2> args = {Inside(kDevice), Inside(kDevice)};
  void* parameter = nullptr;
  switch (Byte() % 16) {
    case 0:
      return CALL(aclrtBinaryLoadFromData, "code", 4, nullptr, Slot(kBinary));
    case 1:
      return CALL(aclrtBinaryUnLoad, Handle(kBinary));
    case 2:
      return CALL(aclrtBinaryGetFunction, Handle(kBinary), OneOf({"a", "b"}), Slot(kFunction));
    case 3:
      return CALL(aclrtKernelArgsInit, Handle(kFunction), Slot(kArguments));
    case 4:
      return CALL(aclrtKernelArgsAppend, Handle(kArguments), args.data(), sizeof(args), &parameter);
    case 5:
      return CALL(aclrtKernelArgsFinalize, Handle(kArguments));
    case 6:
      return CALL(aclrtLaunchKernelWithConfig, Handle(kFunction), 1, Stream(), nullptr, Handle(kArguments), nullptr);
    case 7:
      return CALL(aclrtLaunchKernel, Handle(kFunction), 1, Memory(), Size(), Stream());
    case 8:
      return DefineKernel("a", SomeKernel());
    case 9:
      return CALL(aclrtLaunchHostFunc, Stream(), RunNested, Nested());
    case 10:
    case 11:
    case 12:
      return CALL(aclrtLaunchKernelWithHostArgs, Handle(kFunction), 1, Stream(), nullptr, args.data(), sizeof(args),
                  nullptr, 0);
    default:
      void* stream = Stream();
      if (print_calls) std::fprintf(stderr, "Enqueue %p %p %p", stream, args[0], args[1]);
      return Check("Enqueue", Enqueue(stream, "queued", SomeKernel(), args[0], args[1]));
  }
}

void Program::ModelStep() {
  switch (Byte() % 20) {
    case 0:
      return CALL(aclmdlRIBuildBegin, Slot(kModel), 0);
    case 1:
      return CALL(aclmdlRIBindStream, Handle(kModel), Stream(), OneOf<uint32_t>({RT_HEAD_STREAM, RT_INVALID_FLAG}));
    case 2:
      return CALL(aclmdlRIUnbindStream, Handle(kModel), Stream());
    case 3:
      return CALL(aclmdlRIEndTask, Handle(kModel), Stream());
    case 4:
      return CALL(aclmdlRIBuildEnd, Handle(kModel), nullptr);
    case 5:
      CALL(aclmdlRIEndTask, slots_[kModel][0], slots_[kStream][2]);
      return CALL(aclmdlRIBuildEnd, slots_[kModel][0], nullptr);
    case 6:
      return CALL(aclmdlRIDestroy, Handle(kModel));
    case 7:
      return CALL(aclmdlRIAbort, Handle(kModel));
    case 8:
      return CALL(aclmdlRIExecute, Handle(kModel), 1);
    case 9:
      return CALL(aclrtCreateLabel, Slot(kLabel));
    case 10:
      return CALL(aclrtDestroyLabel, Handle(kLabel));
    case 11:
      return CALL(aclrtSetLabel, Handle(kLabel), Stream());
    case 12:
      return CALL(aclrtCreateLabelList, slots_[kLabel].data(), Below<size_t>(3), Slot(kLabelList));
    case 13:
      return CALL(aclrtDestroyLabelList, Handle(kLabelList));
    case 14:
      return CALL(aclrtSwitchLabelByIndex, Inside(kDevice), Below<uint32_t>(3), Handle(kLabelList), Stream());
    case 15:
      return CALL(aclrtActiveStream, Stream(), Stream());
    case 16:
      return CALL(aclrtSwitchStream, Inside(kDevice), Below<aclrtCondition>(6), Inside(kDevice), ACL_RT_SWITCH_INT64,
                  Stream(), nullptr, Stream());
    default:
      return CALL(aclmdlRIExecuteAsync, Handle(kModel), Stream());
  }
}

void Program::CaptureStep() {
  aclmdlRICaptureStatus status = {};
  aclmdlRITaskParams task = {};
  uint32_t count = kSlots;
  switch (Byte() % 18) {
    case 0:
      return CALL(aclmdlRICaptureGetInfo, Stream(), &status, Slot(kModel));
    case 1:
      return CALL(aclmdlRICaptureTaskGrpBegin, Stream());
    case 2:
      return CALL(aclmdlRICaptureTaskGrpEnd, Stream(), Slot(kGroup));
    case 3:
      return CALL(aclmdlRICaptureTaskUpdateBegin, Stream(), Handle(kGroup));
    case 4:
      return CALL(aclmdlRICaptureTaskUpdateEnd, Stream());
    case 5:
      count = 2;
      return CALL(aclmdlRIGetStreams, Handle(kModel), &slots_[kStream][2], &count);
    case 6:
      return CALL(aclmdlRIGetTasksByStream, Stream(), slots_[kTask].data(), &count);
    case 7:
      CALL(aclmdlRITaskGetParams, Handle(kTask), &task);
      return CALL(aclmdlRITaskSetParams, Handle(kTask), &task);
    case 8:
      return CALL(aclmdlRITaskDisable, Handle(kTask));
    case 9:
      return CALL(aclmdlRIUpdate, Handle(kModel));
    case 10:
      return CALL(aclmdlRICondHandleCreate, Handle(kModel), Below<uint32_t>(2), Below<aclmdlRICondHandleFlag>(2),
                  Slot(kCondition));
    case 11:
      return CALL(aclmdlRIAddCondTask,
                  {Handle(kCondition), Below<aclmdlRICondTaskType>(3), Below<uint32_t>(3), &slots_[kModel][2]},
                  Stream(), 0);
    case 12:
      return CALL(aclmdlRICaptureToModelRIBegin, Stream(), Handle(kModel), ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
    case 13:
    case 14:
      return CALL(aclmdlRICaptureEnd, Stream(), Slot(kModel));
    default:
      return CALL(aclmdlRICaptureBegin, Stream(), Below<aclmdlRICaptureMode>(3));
  }
}

void Program::Step() {
  (this->*OneOf({&Program::DeviceStep, &Program::StreamStep, &Program::SignalStep, &Program::SignalStep,
                 &Program::MemoryStep, &Program::CopyStep, &Program::LaunchStep, &Program::LaunchStep,
                 &Program::ModelStep, &Program::ModelStep, &Program::CaptureStep}))();
}

void RequireCleanMachine() {
  StartMachine(MachineOptions::Faithful());
  const uint64_t sent = 0x0123456789abcdef;
  uint64_t received = 0;
  void* buffer = nullptr;
  Require(aclrtSetDevice(0) == 0 && aclrtMalloc(&buffer, 8, ACL_MEM_MALLOC_HUGE_FIRST) == 0 &&
              aclrtMemcpyAsync(buffer, 8, &sent, 8, ACL_MEMCPY_HOST_TO_DEVICE, nullptr) == 0 &&
              aclrtSynchronizeDevice() == 0 && aclrtMemcpy(&received, 8, buffer, 8, ACL_MEMCPY_DEVICE_TO_HOST) == 0 &&
              aclrtFree(buffer) == 0 && aclrtResetDevice(0) == 0 && received == sent,
          "the next machine does not work");
  internal::ReportLeaks();
  internal::VisitFindings([](const internal::FindingView&) { Require(false, "the next machine has a finding"); });
}

void Fuzz(std::string_view input) {
  if (input.empty()) return;
  internal::StartCollectingFindings();
  // A reader changes how long the journal's entries live, so both ways need trying.
  std::optional<Timeline> timeline;
  if (input.front() % 4 == 0) timeline.emplace();
  std::deque<Program> nested;
  Shared shared = {&nested, {}};
  Program program(input.substr(1), &shared);
  program.StartMachine();
  program.Run();
  RunPendingWork();
  internal::ReportLeaks();
  if (timeline) {
    timeline->WriteTrace("/dev/null");
    timeline->WriteGraph("/dev/null");
  }
  RequireCleanMachine();
  internal::StopCollectingFindings();
}

}  // namespace
}  // namespace ascend_fake

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ascend_fake::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
