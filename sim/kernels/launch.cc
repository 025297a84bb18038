#include "sim/kernels/launch.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "sim/kernels/host_kernel.h"
#include "sim/memory/access.h"
#include "sim/memory/untrusted.h"
#include "sim/work/event.h"
#include "sim/work/failures.h"
#include "sim/work/threads.h"

namespace ascend_fake::sim {
namespace {

// Above the address space of any process, so it is nobody's memory, and the same on every run.
constexpr uintptr_t kDeviceArgsAddress = 0x0100'0000'0000'0000;

// As many arguments as an Actor can number.
constexpr uint32_t kMaxScannedBytes = INT16_MAX * sizeof(uintptr_t);

char* ArgsOf(Launch& launch) { return reinterpret_cast<char*>(&launch + 1); }

// Calls `visit(buffer, offset, argument)` for each argument word that points into a buffer. Tiling data and host
// inputs are data, whatever they look like.
template <typename Visit>
ASCEND_FAKE_INLINE void ForEachPointer(const Launch& launch, const Visit& visit) {
  uint32_t size = std::min({launch.args_size, launch.tiling.data_offset, kMaxScannedBytes});
  for (uint16_t i = 0; i < launch.patch_count; ++i) size = std::min(size, launch.patches()[i].data_offset);
  const char* args = launch.args().data();
  const uintptr_t lowest = address_space.lowest;
  const uintptr_t span = address_space.highest - lowest;
  for (size_t argument = 0; argument < size / sizeof(uintptr_t); ++argument) {
    uintptr_t word = 0;
    std::memcpy(&word, args + argument * sizeof(word), sizeof(word));
    if (word - lowest >= span) continue;
    Buffer* buffer = FindBuffer(reinterpret_cast<void*>(word));
    if (buffer != nullptr && word - buffer->base < buffer->size)
      visit(*buffer, word - buffer->base, static_cast<int16_t>(argument));
  }
}

// An undeclared kernel may never look at the argument, so only a replay, whose buffer was live when it was recorded,
// is more than a warning.
__attribute__((noinline)) void ReportFreedArgument(const Buffer& buffer, Actor actor, bool certain) {
  const bool same_buffer = !buffer.live && buffer.machine == core.machine;
  Finding finding(FindingId::kUseAfterFree, "argument");
  finding.warning = !certain;
  finding.first.actor = actor;
  finding.summary =
      absl::StrFormat("Argument %d of a %s points to %s, which was freed.", actor.operand,
                      actor.replayed ? "replayed launch" : "launch", same_buffer ? Describe(buffer) : "a buffer");
  finding.rows = Row("launch", finding.first);
  finding.fix = certain
                    ? "keep the buffer until the model has run for the last time."
                    : "keep the buffer until the kernel is done. Declare the kernel's accesses to make this an error.";
  if (!same_buffer) return Raise(std::move(finding));
  finding.second.actor = ActorAt(buffer.freed);
  finding.rows += Row("free", buffer.freed);
  RaiseAbout(buffer, std::move(finding));
}

bool Declared(const Launch& launch) {
  return launch.subject != nullptr && static_cast<const HostKernel*>(ActionOf(launch))->spec.declares_accesses;
}

__attribute__((noinline)) void NoteArgument(const Launch& launch, Buffer& buffer, uint64_t offset, int16_t argument) {
  const Actor actor = ActorOf(launch, argument);
  if (buffer.live) return NoteUse(buffer, actor, offset == 0 ? Evidence::kCertain : Evidence::kWeak);
  if (offset == 0) ReportFreedArgument(buffer, actor, false);
}

// For a kernel that has not declared its accesses, when it is queued.
ASCEND_FAKE_INLINE void NoteUndeclaredUses(const Launch& launch) {
  if (!Options().findings.Has(FindingId::kUseAfterFree)) return;
  ForEachPointer(launch, [&](Buffer& buffer, uint64_t offset, int16_t argument) ABSL_ATTRIBUTE_ALWAYS_INLINE {
    if (ABSL_PREDICT_FALSE(!buffer.live)) return NoteArgument(launch, buffer, offset, argument);
    Reassign(LatestUse(buffer, launch.timeline, offset == 0 ? Evidence::kCertain : Evidence::kWeak), launch,
             launch.kernel, argument, false);
  });
}

// For a launch whose accesses only running it will tell: makes a free run it first. Says whether it points to memory
// that the host can see.
bool NotePossibleUses(const Launch& launch) {
  bool host_visible = false;
  ForEachPointer(launch, [&](Buffer& buffer, uint64_t /*offset*/, int16_t argument) {
    if (buffer.live) NoteUse(buffer, ActorOf(launch, argument), Evidence::kHint);
    host_visible = host_visible || buffer.kind != MemoryKind::kDevice;
  });
  return host_visible;
}

__attribute__((noinline)) void ReportPatchOutside(const LaunchRequest& request, const Patch& patch) {
  Finding finding(FindingId::kOutOfBounds, "arguments");
  finding.first.actor = HostActor();
  finding.summary = absl::StrFormat("%s writes an 8-byte address at offset %d of arguments that have %d bytes.",
                                    NameOf(core.now.origin.api), patch.address_offset, request.args_size);
  finding.rows = Row("launch", core.now.origin);
  finding.fix = "leave room for each placeholder's address inside the arguments.";
  Raise(std::move(finding));
}

ASCEND_FAKE_INLINE void Apply(const LaunchRequest& request, const Patch& patch) {
  const uintptr_t address = kDeviceArgsAddress + patch.data_offset;
  if (uint64_t{patch.address_offset} + sizeof(address) > request.args_size) return ReportPatchOutside(request, patch);
  std::memcpy(static_cast<char*>(request.args) + patch.address_offset, &address, sizeof(address));
}

// The runtime does not validate device arguments, so they may be anywhere, or nowhere. What cannot be read is zeros.
void CopyUnvalidated(char* to, const void* from, size_t size) {
  if (FindBuffer(from) != nullptr) {
    const char* bytes = Peek(from, size);
    bytes != nullptr ? std::memcpy(to, bytes, size) : std::memset(to, 0, size);
    return;
  }
  const size_t copied = std::max<ssize_t>(ReadUntrusted(to, from, size), 0);
  std::memset(to + copied, 0, size - copied);
}

bool TimesOut(const LaunchRequest& request, const HostKernel& definition) {
  const uint64_t timeout_us = request.timeout_us != 0 ? request.timeout_us : PerMachine<OpTimeouts>().execute_us;
  return timeout_us != 0 && definition.spec.duration_ns / 1000 > timeout_us;
}

// All that a launch with host arguments and nothing else needs. `trailing_bytes` come after the arguments.
ASCEND_FAKE_INLINE Launch& NewLaunch(Stream& admitted, const LaunchRequest& request, uint32_t args_size,
                                     size_t trailing_bytes) {
  auto& launch = NewTask<Launch>(admitted, Kind::kLaunch, ((args_size + 7) & ~7U) + trailing_bytes);
  launch.handle = request.handle;
  launch.kernel = request.kernel;
  launch.tiling_key = request.tiling_key;
  launch.caller_args = request.args;
  launch.blocks = request.blocks;
  launch.args_size = args_size;
  launch.tiling = request.tiling;
  launch.patch_count = 0;
  launch.tag_size = 0;
  launch.engine = request.engine;
  launch.device_args = false;
  launch.control_type = request.control_type;
  launch.times_out = false;
  return launch;
}

ASCEND_FAKE_INLINE void ApplyTiling(const LaunchRequest& request) {
  if (request.tiling.address_offset != Launch::kNone) Apply(request, request.tiling);
}

__attribute__((noinline)) void SubmitWithDefinition(Stream& stream, const LaunchRequest& request) {
  const Ref<HostKernel> definition = FindDefinition(request.kernel, request.tiling_key);
  SubmitLaunch(stream, request, definition.get());
}

}  // namespace

void SubmitLaunch(Stream& stream, const LaunchRequest& request) {
  const bool plain = request.args != nullptr && !request.device_args && request.args_size <= kMaxArgumentBytes &&
                     request.patches.empty() && Here().task_tag.empty() && !HasDefinitions();
  if (!plain) return SubmitWithDefinition(stream, request);
  Stream& admitted = Admit(stream, Kind::kLaunch);
  ApplyTiling(request);
  Launch& launch = NewLaunch(admitted, request, static_cast<uint32_t>(request.args_size), 0);
  std::memcpy(ArgsOf(launch), request.args, request.args_size);
  Submit(stream, launch);
  if (!launch.Has(journal::kRecorded)) NoteUndeclaredUses(launch);
}

void SubmitLaunch(Stream& stream, const LaunchRequest& request, HostKernel* definition) {
  if (request.args_size > kMaxArgumentBytes || request.patches.size() > UINT16_MAX) {
    RefuseParam("The launch has %d bytes of arguments and %d placeholders; the limits are %d and %d.",
                request.args_size, request.patches.size(), kMaxArgumentBytes, UINT16_MAX);
  }
  Stream& admitted = Admit(stream, Kind::kLaunch);
  const auto args_size = static_cast<uint32_t>(request.args != nullptr ? request.args_size : 0);
  const bool host_args = !request.device_args && request.args != nullptr;
  const auto patches = host_args ? request.patches : absl::Span<const Patch>();
  if (host_args) ApplyTiling(request);
  for (const Patch& patch : patches) Apply(request, patch);

  std::string& tag = Here().task_tag;
  Launch& launch = NewLaunch(admitted, request, args_size, patches.size() * sizeof(Patch) + tag.size());
  launch.patch_count = static_cast<uint16_t>(patches.size());
  launch.tag_size = static_cast<uint16_t>(tag.size());
  launch.device_args = request.device_args && args_size != 0;
  launch.times_out = definition != nullptr && TimesOut(request, *definition);
  if (host_args) std::memcpy(ArgsOf(launch), request.args, args_size);
  if (launch.device_args) CopyUnvalidated(ArgsOf(launch), request.args, args_size);
  std::copy(patches.begin(), patches.end(), const_cast<Patch*>(launch.patches()));
  if (!tag.empty()) {
    tag.copy(const_cast<char*>(launch.tag().data()), tag.size());
    tag.clear();
  }

  Submit(stream, launch, definition);
  if (launch.Has(journal::kRecorded)) return;
  if (!launch.device_args && !Declared(launch)) return NoteUndeclaredUses(launch);
  if (launch.device_args) WillUse(launch, request.args, kArgumentBlock);
  if (NotePossibleUses(launch) && Declared(launch)) Watch(stream);
}

bool LoadArguments(Stream& stream, Launch& launch) {
  if (FindBuffer(launch.caller_args) != nullptr) {
    const char* bytes = TaskAccess(stream, launch, launch.caller_args, launch.args_size, Mode::kRead, kArgumentBlock);
    if (bytes == nullptr) {
      FailTask(stream, launch, ACL_ERROR_RT_AICORE_EXCEPTION, "Its arguments are not all in one live buffer.");
      return false;
    }
    std::memcpy(ArgsOf(launch), bytes, launch.args_size);
  } else if (launch.Has(journal::kReplayed)) {
    CopyUnvalidated(ArgsOf(launch), launch.caller_args, launch.args_size);
  }
  if (Declared(launch)) return true;
  ForEachPointer(launch, [&](Buffer& buffer, uint64_t offset, int16_t argument) {
    NoteArgument(launch, buffer, offset, argument);
  });
  return true;
}

std::vector<ArgumentBuffer> ArgumentBuffers(const Launch& recorded) {
  std::vector<ArgumentBuffer> buffers;
  if (recorded.device_args || Declared(recorded)) return buffers;
  ForEachPointer(recorded, [&](const Buffer& buffer, uint64_t offset, int16_t argument) {
    if (buffer.live) buffers.push_back({reinterpret_cast<void*>(buffer.base + offset), buffer.made.call, argument});
  });
  return buffers;
}

void CheckReplay(const Launch& replayed, const std::vector<ArgumentBuffer>& buffers) {
  for (const ArgumentBuffer& argument : buffers) {
    Buffer* buffer = FindBuffer(argument.address);
    if (buffer == nullptr) continue;
    const Actor actor = ActorOf(replayed, argument.argument);
    const bool certain = argument.address == buffer->address();
    if (buffer->live && buffer->made.call == argument.made_by_call) {
      NoteUse(*buffer, actor, certain ? Evidence::kCertain : Evidence::kWeak);
    } else {
      ReportFreedArgument(*buffer, actor, certain);
    }
  }
}

}  // namespace ascend_fake::sim

uintptr_t ascend_fake::journal::DeviceArgsAddress() { return sim::kDeviceArgsAddress; }
