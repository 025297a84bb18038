#include "sim/checks/findings.h"

#include <array>
#include <cstdio>
#include <iterator>
#include <map>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "sim/checks/call_sites.h"
#include "sim/core/journal_writer.h"
#include "sim/core/object.h"
#include "sim/core/refusal.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kIdCount = std::size(kFindingNames);

int collectors = 0;
int suppressions[kIdCount] = {};
bool process_failed = false;

bool OffNow(size_t id) { return suppressions[id] > 0 || !Options().findings.Has(static_cast<FindingId>(id)); }

// Work runs after its call, so what counts is whether an id was off when the call was made.
class OffCalls {
 public:
  OffCalls() {
    for (size_t id = 0; id < kIdCount; ++id) {
      if (OffNow(id)) ranges_[id][0] = kNever;
    }
  }

  void Update() {
    for (size_t id = 0; id < kIdCount; ++id) {
      auto& ranges = ranges_[id];
      const bool was_off = !ranges.empty() && ranges.rbegin()->second == kNever;
      if (was_off == OffNow(id)) continue;
      was_off ? ranges.rbegin()->second = core.calls : ranges[core.calls + 1] = kNever;
    }
  }

  bool Has(size_t id, uint64_t call) const {
    const auto after = ranges_[id].upper_bound(call);
    return call != 0 && after != ranges_[id].begin() && std::prev(after)->second >= call;
  }

 private:
  std::array<std::map<uint64_t, uint64_t>, kIdCount> ranges_;  // First call to last call.
};

bool Disabled(const Finding& finding) {
  const auto id = static_cast<size_t>(finding.id);
  const uint64_t first = finding.first.actor.origin.call;
  const OffCalls& off = PerMachine<OffCalls>();
  return first == 0 ? OffNow(id) : off.Has(id, first) || off.Has(id, finding.second.actor.origin.call);
}

struct Raised {
  Finding finding;
  std::string draft;
  uint64_t count;
  bool printed;
};

using ActorKey = std::tuple<const void*, Api, const char*>;
using Key = std::tuple<FindingId, std::string_view, bool, ActorKey, ActorKey, const void*>;

struct Findings {
  std::vector<Raised> raised;
  std::map<Key, size_t> index;
};

ActorKey KeyOf(const Actor& actor) { return {actor.origin.site, Api{actor.origin.api}, actor.kernel}; }

std::string Tag(const Finding& finding) {
  return absl::StrCat("[", NameOf(finding.id), *finding.detail != '\0' ? "/" : "", finding.detail, "]");
}

std::string Draft(const Finding& finding) {
  const Actor& latest =
      finding.second.actor.origin.call > finding.first.actor.origin.call ? finding.second.actor : finding.first.actor;
  std::string draft =
      absl::StrCat(SiteMark(latest.origin.site, SiteStyle::kHeading), finding.warning ? "warning " : "error ",
                   Tag(finding), "\n", Capitalised(finding.summary), "\n\n", finding.rows);
  if (!finding.why.empty() || !finding.fix.empty()) draft += "\n";
  if (!finding.why.empty()) absl::StrAppend(&draft, "Why: ", finding.why, "\n");
  if (!finding.fix.empty()) absl::StrAppend(&draft, "Fix: ", finding.fix, "\n");
  return draft;
}

void Mark(const Finding& finding) {
  if (!Journalling()) return;
  const char* summary = Intern(Capitalised(finding.summary));
  auto& mark = Append<journal::FindingMark>(Kind::kFinding);
  mark.id = static_cast<uint8_t>(finding.id);
  mark.summary = summary;
  mark.first = finding.first.actor.moment();
  mark.second = finding.second.actor.moment();
}

void Print(Raised& raised) {
  raised.printed = true;
  process_failed = process_failed || !raised.finding.warning;
  AfterCall([draft = raised.draft] { absl::FPrintF(stderr, "%s\n", ExpandSiteMarks(draft)); });
}

// The process ends inside a test, as a death test's does, so no fixture will report these.
void PrintUncollected() {
  if (collectors == 0) return;
  for (Raised& raised : PerMachine<Findings>().raised) {
    if (!raised.printed && !raised.finding.warning) Print(raised);
  }
  FlushAfterCall();
}

std::string RowStart(std::string_view role, const Origin& origin) {
  return absl::StrFormat("  %-7s call %-3d %s", role, uint64_t{origin.call}, NameOf(origin.api));
}

std::string OperandText(int16_t operand) {
  switch (operand) {
    case kNoOperand:
      return "";
    case kDestination:
      return ", dst";
    case kSource:
      return ", src";
    case kArgumentBlock:
      return ", the argument block";
    default:
      return absl::StrCat(", arg ", operand);
  }
}

internal::CallView ViewOf(const Access& access) {
  const Actor& actor = access.actor;
  return {actor.origin.call,
          actor.origin.site,
          actor.origin.call != 0 ? NameOf(actor.origin.api) : "",
          absl::NullSafeStringView(actor.kernel),
          actor.stream,
          actor.write,
          access.begin,
          access.end};
}

}  // namespace

void Raise(Finding finding) {
  if (Disabled(finding)) return;
  Findings& findings = PerMachine<Findings>();
  const Key key = {
      finding.id,         finding.detail, finding.warning, KeyOf(finding.first.actor), KeyOf(finding.second.actor),
      finding.object_site};
  const auto [entry, is_new] = findings.index.try_emplace(key, findings.raised.size());
  if (!is_new) {
    ++findings.raised[entry->second].count;
    return;
  }
  Mark(finding);
  std::string draft = Draft(finding);
  findings.raised.push_back({std::move(finding), std::move(draft), 1, false});
  if (collectors == 0) Print(findings.raised.back());
}

std::string Row(std::string_view role, const Access& access, std::string_view more) {
  const Actor& actor = access.actor;
  std::string row = RowStart(role, actor.origin);
  if (actor.kernel != nullptr && *actor.kernel != '\0') absl::StrAppend(&row, " ", Quote(actor.kernel));
  absl::StrAppend(&row, actor.replayed ? ", replayed" : "", OperandText(actor.operand));
  if (access.begin != access.end) absl::StrAppend(&row, ", bytes [", access.begin, ", ", access.end, ")");
  absl::StrAppend(&row, more.empty() ? "" : ", ", more, "\n          ", Who(actor),
                  SiteMark(actor.origin.site, SiteStyle::kAside), "\n");
  return row;
}

std::string Row(std::string_view role, const Origin& origin, std::string_view more) {
  return absl::StrCat(RowStart(role, origin), more.empty() ? "" : ", ", more, SiteMark(origin.site, SiteStyle::kAside),
                      "\n");
}

std::string Mention(const Origin& origin) {
  return absl::StrCat("call ", uint64_t{origin.call}, SiteMark(origin.site, SiteStyle::kPlace));
}

std::string Who(const Actor& actor) { return actor.timeline == 0 ? "the host" : DescribeHandle(actor.stream); }

std::string Capitalised(std::string text) {
  // A function's name keeps its spelling.
  const bool is_function = text.rfind("acl", 0) == 0 || text.rfind("rt", 0) == 0;
  if (!text.empty() && !is_function) text[0] = absl::ascii_toupper(text[0]);
  return text;
}

void NoteFindingOptions() { PerMachine<OffCalls>().Update(); }

bool FinishFindings() {
  PrintUncollected();
  if (const Findings* findings = per_machine_state<Findings>) {
    for (const Raised& raised : findings->raised) {
      if (!raised.printed || raised.count == 1) continue;
      absl::FPrintF(stderr, "ascend_fake: seen %d times: %s %s\n", raised.count, Tag(raised.finding),
                    Capitalised(raised.finding.summary));
    }
  }
  if (process_failed) absl::FPrintF(stderr, "ascend_fake: the findings above make this process exit with status 66.\n");
  return process_failed;
}

// No fixture will look at a child's findings, and its parent's are not its own.
void ForgetFindingsAfterFork() {
  collectors = 0;
  process_failed = false;
  if (Findings* findings = per_machine_state<Findings>) *findings = {};
}

}  // namespace ascend_fake::sim

namespace ascend_fake::internal {

void StartCollectingFindings() {
  const sim::Lock lock;
  ++sim::collectors;
}

void StopCollectingFindings() {
  const sim::Lock lock;
  sim::collectors = std::max(sim::collectors - 1, 0);
}

ASCEND_FAKE_EXPORT bool IsCollectingFindings() {
  const sim::Lock lock;
  return sim::collectors > 0;
}

void VisitFindings(Visitor<const FindingView&> visit) {
  const auto all = [] {
    const sim::Lock lock;
    const auto* findings = sim::per_machine_state<sim::Findings>;
    return findings != nullptr ? findings->raised : std::vector<sim::Raised>();
  }();
  for (const sim::Raised& raised : all) {
    const sim::Finding& finding = raised.finding;
    visit({finding.id, finding.warning, finding.detail, raised.draft, raised.count, sim::ViewOf(finding.first),
           sim::ViewOf(finding.second), finding.object, finding.object_name, finding.begin, finding.end});
  }
}

void ForgetFindings() {
  const sim::Lock lock;
  if (auto* findings = sim::per_machine_state<sim::Findings>) *findings = {};
}

void RenderMessage(std::string_view draft, uint64_t count, Visitor<std::string_view> receive) {
  std::string message = sim::ExpandSiteMarks(draft);
  if (count > 1) absl::StrAppend(&message, "\nSeen ", count, " times; this is the first.\n");
  receive(message);
}

void RenderSite(const void* site, Visitor<std::string_view> receive) {
  receive(sim::ExpandSiteMarks(sim::SiteMark(site, sim::SiteStyle::kBare)));
}

void SuppressFindings(FindingSet ids, bool suppress) {
  const sim::Lock lock;
  sim::NoteFindingOptions();
  for (size_t id = 0; id < sim::kIdCount; ++id) {
    if (ids.Has(static_cast<FindingId>(id))) sim::suppressions[id] += suppress ? 1 : -1;
  }
  sim::NoteFindingOptions();
}

}  // namespace ascend_fake::internal
