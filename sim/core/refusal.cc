#include "sim/core/refusal.h"

#include <cstring>
#include <deque>
#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "sim/checks/findings.h"
#include "sim/devices/device.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kRecentRefusals = 8;

// Unread messages pile up, as the real ones do, but not without end.
constexpr size_t kMaxMessageBytes = 4096;

struct Refusals {
  std::deque<std::string> recent;
  std::optional<std::string> shared_message;
};

std::string& PendingMessage() {
  auto& shared = PerMachine<Refusals>().shared_message;
  return shared ? *shared : Here().error_message;
}

// ACL's own codes never reach the rt layer, which keeps the last error.
bool ComesFromRt(int32_t code) { return code % 100000 >= 7000 && code % 100000 < 8000; }

}  // namespace

void ThrowRefusal(int32_t code, std::string reason, bool sets_last_error) {
  throw Refusal{code, std::move(reason), sets_last_error};
}

void RefuseOnThisChip() { Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s does not support this call.", ThisChip().name); }

void NotSimulated(std::string_view what) {
  const char* function = NameOf(core.now.origin.api);
  Finding finding(FindingId::kNotSimulated);
  finding.summary = absl::StrCat(function, what.empty() ? "" : " with ", what,
                                 " is not simulated, so it returns ACL_ERROR_RT_FEATURE_NOT_SUPPORT.");
  finding.first.actor = HostActor();
  finding.rows = Row("call", core.now.origin);
  finding.fix = absl::StrCat("override ", function, " in a stub, or mock it.");
  std::string reason = absl::StrCat(finding.summary, " ", Capitalised(finding.fix));
  Raise(std::move(finding));
  ThrowRefusal(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, std::move(reason));
}

void RecordRefusal(const Refusal& refusal) {
  if (refusal.sets_last_error && ComesFromRt(refusal.code)) {
    Here().last_error = refusal.code;
    if (auto* context = Lookup<Context>(Here().context)) context->last_error = refusal.code;
  }
  const std::string text =
      absl::StrCat(NameOf(core.now.origin.api), " returned ", DescribeError(refusal.code), ": ", refusal.reason);

  std::string& message = PendingMessage();
  if (message.size() > kMaxMessageBytes) message.clear();
  absl::StrAppend(&message, message.empty() ? "" : "\n", text);

  // The first refusal is often the cause of the rest, so it always stays.
  auto& recent = PerMachine<Refusals>().recent;
  if (recent.size() == kRecentRefusals) recent.erase(recent.begin() + 1);
  recent.push_back(absl::StrCat("call ", uint64_t{core.now.origin.call}, ": ", text));
}

std::string TakeErrorMessage() { return std::exchange(PendingMessage(), {}); }

void ShareErrorMessages() { PerMachine<Refusals>().shared_message.emplace(); }

void ForgetRefusals() {
  PerMachine<Refusals>().recent.clear();
  PendingMessage().clear();
  Here().last_error = 0;
}

std::string DescribeError(int32_t code) {
  const char* name = ErrorName(code);
  return name != nullptr ? absl::StrFormat("%s (%d)", name, code) : absl::StrCat(code);
}

std::string Quote(std::string_view text) { return absl::StrCat("\"", absl::Utf8SafeCEscape(text), "\""); }

void CopyText(std::string_view text, char* buffer, size_t capacity) {
  if (capacity <= text.size())
    RefuseParam("The buffer has %d bytes, but the text needs %d.", capacity, text.size() + 1);
  buffer[text.copy(buffer, text.size())] = '\0';
}

}  // namespace ascend_fake::sim

void ascend_fake::internal::VisitRecentRefusals(Visitor<std::string_view> visit) {
  const auto recent = [] {
    const sim::Lock lock;
    const auto* refusals = sim::per_machine_state<sim::Refusals>;
    return refusals != nullptr ? std::vector(refusals->recent.begin(), refusals->recent.end())
                               : std::vector<std::string>();
  }();
  for (const std::string& line : recent) visit(line);
}
