#include "sim/memory/access.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "sim/checks/races.h"
#include "sim/work/stream.h"

namespace ascend_fake::sim {

uint32_t pinned_write_epoch = 0;

namespace {

// No process maps these, so an address here is a null pointer with an offset, or an invented one.
constexpr uintptr_t kNullPageBytes = 65536;

// Device memory is not initialised. Filling it shows up code that relies on zeros; large buffers would cost too much.
constexpr int kUninitialisedByte = 0xCD;
constexpr uint64_t kMaxFilledBytes = 128 << 10;

char* Contents(Buffer& buffer, uint64_t offset) {
  if (!buffer.touched) {
    buffer.touched = true;
    const bool plain_device_memory = buffer.bytes != buffer.address() && buffer.size_class != 0 && !buffer.region;
    if (plain_device_memory && buffer.size <= kMaxFilledBytes)
      std::memset(buffer.bytes, kUninitialisedByte, buffer.size);
  }
  return buffer.bytes + offset;
}

char* Pageable(const void* address, uint64_t bytes) {
  const auto begin = reinterpret_cast<uintptr_t>(address);
  const bool plausible = begin >= kNullPageBytes &&
                         bytes <= kGranuleCount * kGranuleBytes - std::min(begin, kGranuleCount * kGranuleBytes);
  return plausible ? static_cast<char*>(const_cast<void*>(address)) : nullptr;
}

bool Writes(Mode mode) { return mode == Mode::kWrite || mode == Mode::kAtomicWrite; }
bool IsAtomic(Mode mode) { return mode == Mode::kAtomicRead || mode == Mode::kAtomicWrite; }

}  // namespace

void ReportBadAccess(const Buffer& buffer, const Access& access) {
  const Actor& actor = access.actor;
  const char* noun = actor.write ? "write" : "read";
  const std::string what = absl::StrFormat("%s %ss bytes [%d, %d) of %s", NameOf(actor.origin.api), noun, access.begin,
                                           access.end, Describe(buffer));
  Finding finding(buffer.live ? FindingId::kOutOfBounds : FindingId::kUseAfterFree, noun);
  finding.first = access;
  finding.begin = access.begin;
  finding.end = access.end;
  finding.rows = Row(noun, access);
  if (buffer.machine != core.machine) {
    finding.summary = absl::StrCat(what, ".");
    finding.fix = kEarlierMachineFix;
  } else if (!buffer.live) {
    finding.summary = absl::StrCat(what, ", which was freed.");
    finding.second.actor = ActorAt(buffer.freed);
    finding.rows += Row("free", buffer.freed);
    finding.fix = actor.replayed ? "keep the buffer until the model has run for the last time."
                                 : "free the buffer after its last use, once that is known to be done.";
  } else if (access.end > buffer.size) {
    finding.summary = absl::StrCat(what, ", which has ", buffer.requested, " bytes.");
    if (buffer.size != buffer.requested) {
      finding.why = absl::StrCat("even with the runtime's padding, the buffer ends at byte ", buffer.size, ".");
    }
    finding.fix = "check the size, the offset and their units.";
  } else {
    finding.summary =
        absl::StrCat(what, ". ", buffer.region->Objection(access.begin, access.end - access.begin, actor.write));
  }
  RaiseAbout(buffer, std::move(finding));
}

Actor& FindOrAddUse(Buffer& buffer, uint32_t timeline, Evidence evidence) {
  const auto key_of = [](const Use& use) { return std::pair(use.actor.timeline, use.evidence); };
  Use wanted = {{}, evidence};
  wanted.actor.timeline = timeline;
  auto found = std::partition_point(buffer.uses.begin(), buffer.uses.end(),
                                    [&](const Use& use) { return key_of(use) < key_of(wanted); });
  if (found == buffer.uses.end() || key_of(*found) != key_of(wanted)) found = buffer.uses.insert(found, wanted);
  return found->actor;
}

char* Touch(Buffer& buffer, const Access& access, const Clock& clock, bool atomic) {
  if (access.actor.write && buffer.kind == MemoryKind::kPinned) ++pinned_write_epoch;
  const FindingSet enabled = Options().findings;
  if ((enabled.Has(FindingId::kStreamRace) || enabled.Has(FindingId::kHostBufferRace)) &&
      (!atomic || access.actor.write)) {
    buffer.shadow.Record(access, clock, pinned_write_epoch, [&](const Access& earlier) {
      if (!atomic) ReportRace(buffer, earlier, access);
    });
  }
  return Contents(buffer, access.begin);
}

char* HostAccess(const void* address, uint64_t bytes, Mode mode, int16_t operand) {
  Buffer* buffer = FindBuffer(address);
  if (buffer == nullptr) {
    if (char* pageable = Pageable(address, bytes)) return pageable;
    RefuseParam("%d bytes at %p are neither host nor device memory.", bytes, address);
  }
  const Access access = AccessTo(*buffer, address, bytes, HostActor(operand, Writes(mode)));
  if (Accessible(*buffer, access)) return Touch(*buffer, access, Host().clock, IsAtomic(mode));
  ReportBadAccess(*buffer, access);
  RefuseParam("Bytes [%d, %d) are not within %s, which %s.", access.begin, access.end, Describe(*buffer),
              buffer->live ? absl::StrCat("has ", buffer->requested) : "was freed");
}

char* TaskAccess(Stream& stream, const journal::Task& task, const void* address, uint64_t bytes, Mode mode,
                 int16_t operand) {
  Buffer* buffer = FindBuffer(address);
  if (buffer == nullptr) return Pageable(address, bytes);
  const Access access = AccessTo(*buffer, address, bytes, ActorOf(task, operand, Writes(mode)));
  if (!Accessible(*buffer, access)) {
    ReportBadAccess(*buffer, access);
    return nullptr;
  }
  NoteUse(*buffer, access.actor, Evidence::kCertain);
  return Touch(*buffer, access, stream.clock, IsAtomic(mode));
}

char* Peek(const void* address, uint64_t bytes) {
  Buffer* buffer = FindBuffer(address);
  if (buffer == nullptr) return Pageable(address, bytes);
  const Access access = AccessTo(*buffer, address, bytes, {});
  return Accessible(*buffer, access) ? Contents(*buffer, access.begin) : nullptr;
}

void WillUse(const journal::Task& task, const void* address, int16_t operand, bool write) {
  Buffer* buffer = FindBuffer(address);
  if (buffer == nullptr || !buffer->live || task.Has(journal::kRecorded)) return;
  NoteUse(*buffer, ActorOf(task, operand, write), Evidence::kCertain);
}

}  // namespace ascend_fake::sim
