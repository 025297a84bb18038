#include "sim/kernels/host_kernel.h"

#include <exception>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "sim/kernels/launch.h"
#include "sim/memory/access.h"
#include "sim/work/failures.h"
#include "sim/work/scheduler.h"

namespace ascend_fake::sim {

struct KernelDefinitions {
  // A null name or an empty key matches every launch.
  absl::flat_hash_map<std::pair<const char*, std::optional<uint64_t>>, Ref<HostKernel>> by_name_and_key;
};

namespace {

// Not a std::exception, so that a kernel's own handlers let it pass.
struct KernelEnded {};

// Its functions are called from user code, so they take the lock.
class RunningKernel final : public KernelCall {
 public:
  RunningKernel(Stream& stream, Launch& launch) : stream_(stream), launch_(launch) {}

  std::string_view name() const override { return launch_.kernel; }
  uint32_t blocks() const override { return launch_.blocks; }
  uint64_t tiling_key() const override { return launch_.tiling_key; }
  std::string_view args() const override { return launch_.args(); }
  void Fail(int32_t code) override { error_ = code; }

  void Run(const internal::Closure<KernelCall&>& body) {
    std::string reason;
    RunUserCode([&] {
      try {
        body.call(body.state, *this);
      } catch (const KernelEnded&) {
        error_ = ExceptionCode();
        reason = "It made a bad access.";
      } catch (const std::exception& exception) {
        error_ = ExceptionCode();
        reason = "It threw " + Quote(exception.what()) + ".";
      } catch (...) {
        error_ = ExceptionCode();
        reason = "It threw an exception.";
      }
    });
    if (error_ == 0) return;
    FailTask(stream_, launch_, error_,
             absl::StrCat("The kernel is ", Quote(name()), reason.empty() ? "." : ". ", reason));
  }

 private:
  int32_t ExceptionCode() const {
    return launch_.engine == Engine::kAiCpu ? ACL_ERROR_RT_AICPU_EXCEPTION : ACL_ERROR_RT_AICORE_EXCEPTION;
  }

  [[noreturn]] void End(int argument, const char* detail, std::string_view what, const char* fix) {
    const Lock lock;
    Finding finding(FindingId::kOutOfBounds, detail);
    finding.first.actor = ActorOf(launch_, static_cast<int16_t>(argument));
    finding.summary = absl::StrCat("Kernel ", Quote(name()), " ", what);
    finding.rows = Row("launch", finding.first);
    finding.fix = fix;
    Raise(std::move(finding));
    throw KernelEnded();
  }

  const void* ArgBytes(size_t offset, size_t size) override {
    const size_t available = launch_.args_size;
    if (size <= available && offset <= available - size) return args().data() + offset;
    End(kNoOperand, "arguments",
        absl::StrFormat("reads %d bytes at offset %d of its arguments, which have %d.", size, offset, available),
        "make the launch and the kernel agree on the layout of the arguments.");
  }

  size_t TilingOffset() override {
    if (launch_.tiling.data_offset != Launch::kNone) return launch_.tiling.data_offset;
    if (launch_.patch_count > 0) return launch_.patches()[launch_.patch_count - 1].data_offset;
    End(kNoOperand, "arguments", "asks for tiling data, but the launch marks none.",
        "name the argument that points to it with Tiling<T>(n), or read it in place with Arg<T>(n).");
  }

  void* Access(int argument, uintptr_t address, size_t element_size, size_t& count, bool write) override {
    const auto bytes = [&] { return count <= SIZE_MAX / element_size ? count * element_size : SIZE_MAX; };
    if (const uint64_t offset = address - journal::DeviceArgsAddress(); offset <= launch_.args_size) {
      if (count == kRest) count = (launch_.args_size - offset) / element_size;
      return const_cast<void*>(ArgBytes(offset, bytes()));
    }
    {
      const Lock lock;
      const void* pointer = reinterpret_cast<void*>(address);
      const Buffer* buffer = FindBuffer(pointer);
      if (count == kRest && buffer != nullptr) {
        const uint64_t offset = buffer->OffsetOf(pointer);
        count = offset <= buffer->requested ? (buffer->requested - offset) / element_size : 1;
      } else if (count == kRest && (address == 0 || Lenient())) {
        count = 0;  // An optional tensor that is absent, or host memory of unknown size.
      }
      if (count == 0) return nullptr;
      if (buffer != nullptr || Lenient()) {
        const Mode mode = write ? Mode::kWrite : Mode::kRead;
        if (char* data = TaskAccess(stream_, launch_, pointer, bytes(), mode, static_cast<int16_t>(argument)))
          return data;
        if (buffer != nullptr) throw KernelEnded();
      }
    }
    End(argument, write ? "write" : "read",
        absl::StrCat(write ? "writes" : "reads", " through ",
                     address == 0 ? "a null pointer." : "an address that is not device memory."),
        "pass memory from aclrtMalloc, and check the order of the arguments.");
  }

  [[noreturn]] void IndexOutOfRange(int argument, size_t index, size_t size) override {
    End(argument, "index", absl::StrFormat("uses index %d of a view of %d elements.", index, size),
        "check the lengths in the tiling data against the sizes of the buffers.");
  }

  Stream& stream_;
  Launch& launch_;
  int32_t error_ = 0;
};

}  // namespace

bool HostKernel::Run(Stream& stream, Task& task) {
  auto& launch = static_cast<Launch&>(task);
  const uint64_t end_ns = stream.time_ns + spec.duration_ns;
  if (spec.gate != nullptr && !spec.gate->load()) return false;
  if (launch.times_out) {
    FailTask(stream, task, launch.engine == Engine::kAiCpu ? ACL_ERROR_RT_AICPU_TIMEOUT : ACL_ERROR_RT_AICORE_TIMEOUT,
             "It takes longer than its timeout.");
    return true;
  }
  if (spec.duration_ns > kTaskNs && !InTime(end_ns)) return false;
  if (!launch.device_args || LoadArguments(stream, launch)) RunningKernel(stream, launch).Run(spec.body);
  stream.time_ns = end_ns;
  return true;
}

HostKernel* LookUpDefinition(const char* kernel, uint64_t tiling_key) {
  const auto& definitions = PerMachine<KernelDefinitions>().by_name_and_key;
  for (const char* name : {kernel, static_cast<const char*>(nullptr)}) {
    for (const auto key : {std::optional(tiling_key), std::optional<uint64_t>()}) {
      const auto found = definitions.find({name, key});
      if (found != definitions.end()) return found->second.get();
    }
  }
  return nullptr;
}

void ForgetKernelDefinitions() { delete std::exchange(per_machine_state<KernelDefinitions>, nullptr); }

}  // namespace ascend_fake::sim

namespace ascend_fake::internal {

void DefineKernel(std::string_view name, const uint64_t* tiling_key, const KernelSpec& spec) {
  const sim::Lock lock;
  const char* interned = name.empty() ? nullptr : sim::Intern(name);
  const auto key = tiling_key != nullptr ? std::optional(*tiling_key) : std::nullopt;
  sim::PerMachine<sim::KernelDefinitions>().by_name_and_key[{interned, key}] = sim::Make<sim::HostKernel>(spec);
}

int32_t EnqueueKernel(void* stream, std::string_view name, const KernelSpec& spec, uint32_t blocks,
                      std::string_view args, const void* site) {
  const sim::Call call(Api::kCount, 0);
  sim::core.now.origin.site = site;
  const auto kernel = sim::Make<sim::HostKernel>(spec);
  try {
    sim::LaunchRequest request;
    request.kernel = sim::Intern(name);
    request.blocks = blocks;
    request.args = const_cast<char*>(args.data());
    request.args_size = args.size();
    sim::SubmitLaunch(sim::Stream::FromHandle(stream), request, kernel.get());
    return ACL_SUCCESS;
  } catch (...) {
    return sim::Call::Failed();
  }
}

void StartMachineKeepingKernels() {
  sim::KernelDefinitions kept;
  const auto swap_definitions = [&] {
    const sim::Lock lock;
    kept.by_name_and_key.swap(sim::PerMachine<sim::KernelDefinitions>().by_name_and_key);
  };
  swap_definitions();
  StartMachine(CurrentOptions());
  swap_definitions();
}

void GateOpened() {
  const sim::Lock lock;
  ++sim::core.progress;
}

}  // namespace ascend_fake::internal
