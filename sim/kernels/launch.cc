#include "sim/kernels/launch.h"

#include <sys/uio.h>
#include <unistd.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "sim/kernels/host_kernel.h"
#include "sim/memory/access.h"
#include "sim/work/event.h"
#include "sim/work/failures.h"
#include "sim/work/threads.h"

namespace ascend_fake::sim {
namespace {

// Above the address space of any process, so it is nobody's memory, and the same on every run.
constexpr uintptr_t kDeviceArgsAddress = 0x0100'0000'0000'0000;

char* ArgsOf(Launch& launch) { return reinterpret_cast<char*>(&launch + 1); }

// Calls `visit(buffer, offset, argument)` for each argument word that points into a buffer. Tiling data and host
// inputs are data, whatever they look like.
template <typename Visit>
inline void ForEachPointer(const Launch& launch, const Visit& visit) {
  uint32_t size = std::min(launch.args_size, launch.tiling.data_offset);
  for (uint16_t i = 0; i < launch.patch_count; ++i) size = std::min(size, launch.patches()[i].data_offset);
  const uintptr_t lowest = address_space.lowest;
  const uintptr_t span = address_space.highest - std::min(lowest, address_space.highest);
  const char* args = launch.args().data();
  for (uint32_t offset = 0; offset + sizeof(uintptr_t) <= size; offset += sizeof(uintptr_t)) {
    uintptr_t word = 0;
    std::memcpy(&word, args + offset, sizeof(word));
    if (word - lowest >= span) continue;
    Buffer* buffer = FindBuffer(reinterpret_cast<void*>(word));
    if (buffer == nullptr || word - buffer->base >= buffer->size) continue;
    visit(*buffer, word - buffer->base, static_cast<int16_t>(std::min<size_t>(offset / sizeof(word), INT16_MAX)));
  }
}

// An undeclared kernel may never look at the argument, so only a replay, whose buffer was live when it was recorded,
// is more than a warning.
__attribute__((noinline)) void ReportFreedArgument(const Buffer& buffer, const Actor& actor, bool certain) {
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

// Says whether the kernel may write memory that the host can see.
inline bool NoteArgumentUses(const Launch& launch) {
  const bool declared = Declared(launch);
  if (!declared && !Options().findings.Has(FindingId::kUseAfterFree)) return false;
  bool host_visible = false;
  Actor actor = ActorOf(launch);
  ForEachPointer(launch, [&](Buffer& buffer, uint64_t offset, int16_t argument) {
    actor.operand = argument;
    if (buffer.live) {
      NoteUse(buffer, actor, declared ? Evidence::kHint : offset == 0 ? Evidence::kCertain : Evidence::kWeak);
      host_visible = host_visible || buffer.kind != MemoryKind::kDevice;
    } else if (!declared && offset == 0) {
      ReportFreedArgument(buffer, actor, false);
    }
  });
  return declared && host_visible;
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

inline void Apply(const LaunchRequest& request, const Patch& patch) {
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
  const iovec local = {to, size};
  const iovec remote = {const_cast<void*>(from), size};
  const size_t copied = std::max<ssize_t>(process_vm_readv(getpid(), &local, 1, &remote, 1, 0), 0);
  std::memset(to + copied, 0, size - copied);
}

bool TimesOut(const LaunchRequest& request, const HostKernel& definition) {
  const uint64_t timeout_us = request.timeout_us != 0 ? request.timeout_us : PerMachine<OpTimeouts>().execute_us;
  return timeout_us != 0 && definition.spec.duration_ns / 1000 > timeout_us;
}

}  // namespace

void SubmitLaunch(Stream& stream, const LaunchRequest& request) {
  HostKernel* definition = FindDefinition(request.kernel, request.tiling_key);
  const Ref<HostKernel> keep = definition;
  SubmitLaunch(stream, request, definition);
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
  if (host_args && request.tiling.address_offset != Launch::kNone) Apply(request, request.tiling);
  for (const Patch& patch : patches) Apply(request, patch);

  std::string& tag = Here().task_tag;
  const size_t padded_size = (args_size + 7) & ~7U;
  auto& launch = NewTask<Launch>(admitted, Kind::kLaunch, padded_size + patches.size() * sizeof(Patch) + tag.size());
  launch.handle = request.handle;
  launch.kernel = request.kernel;
  launch.tiling_key = request.tiling_key;
  launch.caller_args = request.args;
  launch.blocks = request.blocks;
  launch.args_size = args_size;
  launch.tiling = request.tiling;
  launch.patch_count = static_cast<uint16_t>(patches.size());
  launch.tag_size = static_cast<uint16_t>(tag.size());
  launch.engine = request.engine;
  launch.device_args = request.device_args && args_size != 0;
  launch.control_type = request.control_type;
  launch.times_out = definition != nullptr && TimesOut(request, *definition);
  if (host_args) std::memcpy(ArgsOf(launch), request.args, args_size);
  if (launch.device_args) CopyUnvalidated(ArgsOf(launch), request.args, args_size);
  std::copy(patches.begin(), patches.end(), reinterpret_cast<Patch*>(ArgsOf(launch) + padded_size));
  if (!tag.empty()) {
    tag.copy(const_cast<char*>(launch.tag().data()), tag.size());
    tag.clear();
  }

  const bool direct = !launch.Has(journal::kRecorded);
  Submit(stream, launch, definition);
  if (!direct) return;
  if (launch.device_args) {
    WillUse(launch, request.args, kArgumentBlock);
    // What they will point to is not known yet, but what they point to now is a fair guess at what to run before a
    // free.
    ForEachPointer(launch, [&](Buffer& buffer, uint64_t /*offset*/, int16_t argument) {
      if (buffer.live) NoteUse(buffer, ActorOf(launch, argument), Evidence::kHint);
    });
  } else if (NoteArgumentUses(launch)) {
    Watch(stream);
  }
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
  NoteArgumentUses(launch);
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
