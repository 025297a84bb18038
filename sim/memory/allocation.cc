#include "sim/memory/allocation.h"

#include <cstring>
#include <map>

#include "absl/strings/str_cat.h"
#include "sim/checks/races.h"
#include "sim/memory/heap.h"
#include "sim/work/scheduler.h"

namespace ascend_fake::sim {
namespace {

struct Buffers {
  std::vector<Buffer*> live;
  uint32_t made = 0;
  std::map<uintptr_t, Buffer> host_ranges;  // By their end.
  std::vector<std::map<uintptr_t, Buffer>::node_type> removed_host_ranges;
};

void Journal(Kind kind, const Buffer& buffer) {
  if (!Journalling() || !buffer.owned_by_caller) return;
  auto& entry = Append<journal::Memory>(kind);
  entry.number = buffer.number;
  entry.address = buffer.address();
  entry.bytes = buffer.requested;
  entry.type = buffer.type;
  entry.module_id = buffer.module_id;
  entry.device = buffer.device;
  entry.memory_kind = buffer.kind;
}

// A caller may still be looking at the record, so it goes only when the next one does.
void RemoveHostRange(Buffers& buffers, const Buffer& buffer) {
  const auto found = buffers.host_ranges.find(buffer.base + buffer.size);
  if (found == buffers.host_ranges.end() || &found->second != &buffer) return;
  buffers.removed_host_ranges.clear();
  buffers.removed_host_ranges.push_back(buffers.host_ranges.extract(found));
  address_space.has_host_ranges = !buffers.host_ranges.empty();
}

void EndBuffer(Buffers& buffers, Buffer& buffer) {
  buffer.live = false;
  buffer.freed = core.now.origin;
  buffer.uses.clear();
  buffer.shadow.Clear();
  buffers.live.back()->live_index = buffer.live_index;
  buffers.live[buffer.live_index] = buffers.live.back();
  buffers.live.pop_back();

  // A region may own the record, so it must be the last to touch one that is not the heap's.
  const bool from_heap = buffer.size_class != 0;
  if (!from_heap) RemoveHostRange(buffers, buffer);
  if (buffer.region) std::exchange(buffer.region, {})->Released(buffer);
  if (from_heap) ReturnSlot(buffer);
}

// Work that will never finish, after a failure or a deadlock, is no reason to keep memory.
bool Unfinished(const Actor& actor) {
  if (actor.timeline == kHostTimeline || Host().clock.Knows(actor.moment())) return false;
  const Stream* stream = StreamsByTimeline()[actor.timeline];
  return stream == nullptr || (stream->context->sticky_error == 0 && stream->deadlocked_at != stream->done);
}

void ReportFreeInUse(const Buffer& buffer, const Access& use, bool certain) {
  Finding finding(FindingId::kUseAfterFree, "unfinished-work");
  finding.warning = !certain;
  finding.first = use;
  finding.second.actor = HostActor();
  finding.end = buffer.requested;
  finding.summary = absl::StrFormat("%s releases %s while %s may still be using it.", NameOf(core.now.origin.api),
                                    Describe(buffer), Who(use.actor));
  if (!certain) finding.summary += " An argument points inside it; declare the kernel's accesses to be sure.";
  finding.rows = Row("use", use) + Row("free", core.now.origin);
  ExplainMissingSynchronise(use.actor, core.now.origin, finding);
  RaiseAbout(buffer, std::move(finding));
}

void ReportUnfinishedAccess(const Buffer& buffer, uint64_t begin, uint64_t end) {
  const Access* unfinished = nullptr;
  buffer.shadow.ForEachSegment(begin, end, [&](const Shadow::Segment& segment) {
    if (Unfinished(segment.write.actor)) unfinished = &segment.write;
    for (const Access& read : segment.reads) {
      if (Unfinished(read.actor)) unfinished = &read;
    }
  });
  if (unfinished != nullptr) ReportFreeInUse(buffer, *unfinished, true);
}

const char* FreeFunctionFor(const Buffer& buffer) {
  if (buffer.region && buffer.region->releaser() != nullptr) return buffer.region->releaser();
  if (buffer.kind == MemoryKind::kPinned) return IsAcl(core.now.origin.api) ? "aclrtFreeHost" : "rtFreeHost";
  return IsAcl(core.now.origin.api) ? "aclrtFree" : "rtFree";
}

bool FreesKind(MemoryKind family, MemoryKind kind) {
  return family == kind || (family == MemoryKind::kDevice && kind == MemoryKind::kManaged);
}

// Returns only if the machine is lenient about this mistake.
__attribute__((noinline)) void RefuseFree(const void* address, Buffer* buffer) {
  const char* function = NameOf(core.now.origin.api);
  Finding finding(FindingId::kInvalidFree);
  finding.first.actor = HostActor();
  finding.rows = Row("free", core.now.origin);
  bool certain = false;
  if (buffer == nullptr) {
    finding.detail = "foreign";
    finding.summary = absl::StrCat(function, " is given memory that the runtime did not allocate.");
    finding.fix = "release it the way it was allocated.";
  } else if (buffer->machine != core.machine) {
    finding.detail = "earlier-machine";
    finding.summary = absl::StrCat(function, " is given a buffer from an earlier machine.");
    finding.fix = kEarlierMachineFix;
  } else if (address != buffer->address()) {
    finding.detail = "interior";
    finding.summary = absl::StrFormat("%s is given an address %d bytes into %s.", function, buffer->OffsetOf(address),
                                      Describe(*buffer));
    finding.fix = "pass the address that the allocation returned.";
  } else if (!buffer->live) {
    certain = true;
    finding.detail = "double";
    finding.second = std::exchange(finding.first, {ActorAt(buffer->freed)});
    finding.summary = absl::StrFormat("%s frees %s a second time.", function, Describe(*buffer));
    finding.rows = Row("free", buffer->freed) + Row("again", core.now.origin);
    finding.fix = "free it once, and set the pointer to null.";
  } else {
    finding.detail = "wrong-family";
    finding.summary = absl::StrFormat("%s cannot free %s, which came from %s.", function, Describe(*buffer),
                                      NameOf(buffer->made.api));
    finding.fix = absl::StrCat("use ", FreeFunctionFor(*buffer), ".");
    if (Lenient() && !buffer->region) return Release(*buffer);
  }
  if (Lenient() && !certain) return;
  std::string reason = absl::StrCat(finding.summary, " ", Capitalised(finding.fix),
                                    certain ? "" : " Permissive mode accepts this call.");
  buffer != nullptr ? RaiseAbout(*buffer, std::move(finding)) : Raise(std::move(finding));
  ThrowRefusal(ACL_ERROR_RT_PARAM_INVALID, std::move(reason));
}

}  // namespace

bool DeviceMemoryGuarded() {
  return !Options().host_accessible_memory && Options().findings.Has(FindingId::kHostAccess);
}

void StartBuffer(Buffer& buffer, const AllocationRequest& request, int device) {
  Buffers& buffers = PerMachine<Buffers>();
  buffer.live = true;
  buffer.touched = false;
  buffer.owned_by_caller = request.owned_by_caller;
  buffer.kind = request.kind;
  buffer.device = static_cast<int8_t>(device);
  buffer.module_id = request.module_id;
  buffer.type = request.type;
  buffer.number = request.owned_by_caller ? ++buffers.made : 0;
  buffer.requested = request.bytes;
  buffer.machine = core.machine;
  buffer.charged_epoch = 0;
  buffer.name = nullptr;
  buffer.made = core.now.origin;
  buffer.live_index = buffers.live.size();
  buffers.live.push_back(&buffer);
  Journal(Kind::kAllocate, buffer);
}

Buffer& Allocate(const AllocationRequest& request) {
  uint64_t size = 0;
  if (__builtin_add_overflow(request.bytes, request.rounding - 1, &size) ||
      __builtin_add_overflow(size & ~(request.rounding - 1), request.padding, &size)) {
    Refuse(BadArgument(), "The size, %d, overflows when it is padded.", request.bytes);
  }
  Device& device = CurrentDevice();
  if (request.bytes == 0) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The size is 0.");

  const bool on_device = request.kind == MemoryKind::kDevice;
  const bool charged = on_device && request.charged;
  const bool guarded = on_device && DeviceMemoryGuarded();
  if (charged) CheckCapacity(device, size);
  Buffer& buffer = TakeSlot(size, guarded);
  buffer.size = size;
  if (!guarded && request.kind != MemoryKind::kPinned && !SlotStartsAsZeros(buffer)) std::memset(buffer.bytes, 0, size);
  StartBuffer(buffer, request, device.id);
  if (charged) {
    device.memory_used += size;
    device.memory_peak = std::max(device.memory_peak, device.memory_used);
    buffer.charged_epoch = device.memory_epoch;
  }
  return buffer;
}

void CheckNotInUse(Buffer& buffer, uint64_t begin, uint64_t end) {
  // On hardware the work usually wins this race, so the test sees its results too.
  const uint64_t made = buffer.made.call;
  bool any_unfinished = false;
  for (size_t i = 0; i < buffer.uses.size(); ++i) {  // NOLINT(modernize-loop-convert): running work adds uses.
    const Actor user = buffer.uses[i].actor;
    if (!Unfinished(user)) continue;
    any_unfinished = true;
    Advance(user.moment());
  }
  if (!any_unfinished || !buffer.live || buffer.made.call != made) return;
  if (!Options().findings.Has(FindingId::kUseAfterFree)) return;
  if (begin != 0 || end != buffer.size) return ReportUnfinishedAccess(buffer, begin, end);

  const Use* strongest = nullptr;
  for (const Use& use : buffer.uses) {
    if (use.evidence == Evidence::kHint || !Unfinished(use.actor)) continue;
    if (strongest == nullptr || use.evidence < strongest->evidence) strongest = &use;
  }
  if (strongest != nullptr) ReportFreeInUse(buffer, {strongest->actor}, strongest->evidence == Evidence::kCertain);
}

void Release(Buffer& buffer) {
  if (!buffer.uses.empty()) {
    const uint64_t made = buffer.made.call;
    CheckNotInUse(buffer, 0, buffer.size);
    if (!buffer.live || buffer.made.call != made) return;
  }
  if (buffer.charged_epoch != 0) {
    Device& device = KnownDevice(buffer.device);
    if (device.memory_epoch == buffer.charged_epoch) device.memory_used -= buffer.size;
  }
  Journal(Kind::kFree, buffer);
  EndBuffer(PerMachine<Buffers>(), buffer);
}

void Free(void* address, MemoryKind family) {
  Buffer* buffer = FindBuffer(address);
  const bool valid = buffer != nullptr && buffer->live && buffer->address() == address &&
                     FreesKind(family, buffer->kind) && (!buffer->region || buffer->region->releaser() == nullptr);
  valid ? Release(*buffer) : RefuseFree(address, buffer);
}

Buffer& AddHostRange(void* address, uint64_t bytes, Ref<Region> region) {
  const auto base = reinterpret_cast<uintptr_t>(address);
  const int device = CurrentDevice().id;
  Buffer& buffer = PerMachine<Buffers>().host_ranges[base + bytes];
  buffer.base = base;
  buffer.size = bytes;
  buffer.bytes = static_cast<char*>(address);
  buffer.region = std::move(region);
  address_space = {std::min(address_space.lowest, base), std::max(address_space.highest, base + bytes), true};
  StartBuffer(buffer, {bytes, MemoryKind::kPinned}, device);
  return buffer;
}

Buffer* FindHostRange(uintptr_t address) {
  auto& ranges = PerMachine<Buffers>().host_ranges;
  const auto found = ranges.upper_bound(address);
  return found != ranges.end() && found->second.base <= address ? &found->second : nullptr;
}

bool OverlapsHostRange(const void* address, uint64_t bytes) {
  const auto base = reinterpret_cast<uintptr_t>(address);
  const auto& ranges = PerMachine<Buffers>().host_ranges;
  const auto found = ranges.upper_bound(base);
  return found != ranges.end() && (found->second.base <= base || found->second.base - base < bytes);
}

const std::vector<Buffer*>& LiveBuffers() { return PerMachine<Buffers>().live; }

void AbandonBuffers() {
  Buffers* buffers = per_machine_state<Buffers>;
  while (buffers != nullptr && !buffers->live.empty()) EndBuffer(*buffers, *buffers->live.back());
}

std::string Describe(const Buffer& buffer) {
  if (buffer.name != nullptr) return absl::StrCat("buffer ", Quote(buffer.name));
  if (buffer.machine != core.machine) return "a buffer of an earlier machine";
  return buffer.owned_by_caller ? absl::StrCat("buffer ", buffer.number) : "a buffer of the runtime's own";
}

void RaiseAbout(const Buffer& buffer, Finding finding) {
  const std::string place = buffer.kind == MemoryKind::kDevice   ? absl::StrCat("on device ", buffer.device)
                            : buffer.kind == MemoryKind::kPinned ? "of pinned host memory"
                                                                 : "of managed memory";
  finding.object = buffer.address();
  finding.object_name = Describe(buffer);
  finding.object_site = buffer.made.site;
  finding.rows += Row("buffer", buffer.made, absl::StrCat(buffer.requested, " bytes ", place));
  Raise(std::move(finding));
}

}  // namespace ascend_fake::sim
