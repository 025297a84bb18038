#include "sim/checks/leaks.h"

#include <algorithm>

#include "sim/core/refusal.h"
#include "sim/memory/allocation.h"

namespace ascend_fake::sim {
namespace {

struct Inherited {
  uint64_t last_call = 0;
};

Finding LeakOf(const Origin& made, const char* type, std::string name, const char* releaser) {
  Finding finding(FindingId::kLeak, type);
  finding.first.actor = ActorAt(made);
  finding.summary = absl::StrFormat("%s, made by %s, is never released.", name, NameOf(made.api));
  finding.object_name = std::move(name);
  finding.fix = absl::StrFormat("call %s on every path, error paths too.", releaser);
  return finding;
}

const char* ReleaserOf(const Buffer& buffer) {
  if (buffer.region && buffer.region->releaser() != nullptr) return buffer.region->releaser();
  return buffer.kind == MemoryKind::kPinned ? "aclrtFreeHost" : "aclrtFree";
}

void RaiseLeaks(bool as_warnings) {
  struct Leak {
    uint64_t call;
    const Buffer* buffer;
    const Object* object;
    const ObjectType* type;
  };
  std::vector<Leak> leaks;
  for (const Buffer* buffer : LiveBuffers()) {
    if (buffer->owned_by_caller) leaks.push_back({buffer->made.call, buffer, nullptr, nullptr});
  }
  for (const auto& [object, type] : LiveObjects()) {
    const bool adopted = object->shown != object->handle;
    if (object->owned_by_caller && type->destroyer != nullptr && !adopted) {
      leaks.push_back({object->made.call, nullptr, object, type});
    }
  }
  std::stable_sort(leaks.begin(), leaks.end(), [](const Leak& a, const Leak& b) { return a.call < b.call; });

  for (const Leak& leak : leaks) {
    if (leak.call <= PerMachine<Inherited>().last_call) continue;
    Finding finding = leak.buffer != nullptr
                          ? LeakOf(leak.buffer->made, "memory", Describe(*leak.buffer), ReleaserOf(*leak.buffer))
                          : LeakOf(leak.object->made, leak.type->name, Describe(*leak.object), leak.type->destroyer);
    finding.warning = as_warnings;
    if (leak.buffer != nullptr) {
      finding.end = leak.buffer->requested;
      RaiseAbout(*leak.buffer, std::move(finding));
    } else {
      finding.object = leak.object->shown;
      finding.rows = Row("made", leak.object->made);
      Raise(std::move(finding));
    }
  }
}

}  // namespace

void RaiseLeaksAtExit() { RaiseLeaks(/*as_warnings=*/true); }

void ForgetLeaksAfterFork() { PerMachine<Inherited>().last_call = core.calls; }

}  // namespace ascend_fake::sim

void ascend_fake::internal::ReportLeaks() {
  const sim::Lock lock;
  sim::RaiseLeaks(/*as_warnings=*/false);
}
