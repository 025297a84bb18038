#include "sim/checks/races.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sim/work/scheduler.h"

namespace ascend_fake::sim {
namespace {

const char* Noun(const Actor& actor) { return actor.write ? "write" : "read"; }
uint64_t CallOf(const Actor& actor) { return actor.origin.call; }

// The latest wait of the later access's stream for something that the earlier one's recorded.
const RecentWait* FindWait(const Actor& earlier, const Actor& later) {
  const auto& streams = StreamsByTimeline();
  const Stream* stream = later.timeline < streams.size() ? streams[later.timeline] : nullptr;
  if (stream == nullptr || stream->shown != later.stream) return nullptr;
  const RecentWait* found = nullptr;
  for (uint32_t i = 0; i < std::min<size_t>(stream->wait_count, stream->recent_waits.size()); ++i) {
    const RecentWait& wait = stream->recent_waits[i];
    const bool near_miss = wait.record.call < earlier.origin.call || wait.wait.call > later.origin.call;
    if (wait.source_timeline != earlier.timeline || !near_miss) continue;
    if (found == nullptr || wait.wait.call > found->wait.call) found = &wait;
  }
  return found;
}

void ExplainStreams(const Actor& earlier, const Actor& later, Finding& finding) {
  const std::string source = Who(earlier);
  const std::string waiter = Who(later);
  const RecentWait* wait = FindWait(earlier, later);
  if (wait == nullptr) {
    finding.why = absl::StrFormat("no event, notify or synchronise makes %s wait for the %s on %s.", waiter,
                                  Noun(earlier), source);
    finding.fix = absl::StrFormat("record an event on %s after call %d, and make %s wait for it before call %d.",
                                  source, CallOf(earlier), waiter, CallOf(later));
    return;
  }
  const std::string via = DescribeHandle(wait->handle);
  finding.why = absl::StrFormat("%s waits for %s (%s), but ", waiter, via, Mention(wait->wait));
  if (wait->record.call < earlier.origin.call) {
    absl::StrAppendFormat(&finding.why, "%s is recorded on %s (%s) ahead of the %s.", via, source,
                          Mention(wait->record), Noun(earlier));
    finding.fix = absl::StrFormat("move %s of %s after call %d.", NameOf(wait->record.api), via, CallOf(earlier));
  } else {
    absl::StrAppend(&finding.why, "only after the ", Noun(later), ".");
    finding.fix = absl::StrFormat("move %s before call %d.", NameOf(wait->wait.api), CallOf(later));
  }
}

}  // namespace

void ExplainMissingSynchronise(const Actor& task, const Origin& call, Finding& finding) {
  const std::string stream = Who(task);
  const uint64_t number = call.call;
  finding.why = absl::StrFormat("%s waits for no stream, and the host has not waited for this work on %s.",
                                NameOf(call.api), stream);
  finding.fix = task.replayed
                    ? absl::StrFormat("synchronise the stream that executes the model before call %d.", number)
                    : absl::StrFormat("synchronise %s before call %d.", stream, number);
}

void ReportRace(const Buffer& buffer, const Access& one, const Access& other) {
  // A blocking call can only race with work queued before it, even if that is a replay of later calls.
  const bool one_is_earlier = one.actor.timeline != kHostTimeline &&
                              (other.actor.timeline == kHostTimeline || CallOf(one.actor) <= CallOf(other.actor));
  const Access& first = one_is_earlier ? one : other;
  const Access& second = one_is_earlier ? other : one;
  const Actor& earlier = first.actor;
  const Actor& later = second.actor;
  const bool by_host = later.timeline == kHostTimeline;

  const char* detail = !earlier.write ? "write-after-read" : later.write ? "write-after-write" : "read-after-write";
  const bool overwrites_source = by_host && !earlier.write && buffer.kind == MemoryKind::kPinned;
  Finding finding = overwrites_source ? Finding(FindingId::kHostBufferRace) : Finding(FindingId::kStreamRace, detail);
  finding.first = first;
  finding.second = second;
  finding.begin = std::max(first.begin, second.begin);
  finding.end = std::min(first.end, second.end);
  finding.summary = absl::StrFormat("%s %ss %s while %s may still be %s it. The accesses share bytes [%d, %d).",
                                    Who(later), Noun(later), Describe(buffer), Who(earlier),
                                    earlier.write ? "writing" : "reading", finding.begin, finding.end);
  finding.rows = Row(Noun(earlier), first) + Row(Noun(later), second);
  by_host ? ExplainMissingSynchronise(earlier, later.origin, finding) : ExplainStreams(earlier, later, finding);
  RaiseAbout(buffer, std::move(finding));
}

void ReportChangedSource(const Buffer& buffer, const Access& read) {
  const std::string stream = Who(read.actor);
  Finding finding(FindingId::kHostBufferRace);
  finding.first = read;
  finding.begin = read.begin;
  finding.end = read.end;
  finding.summary = absl::StrFormat("The host changes %s while %s may still be copying bytes [%d, %d) from it.",
                                    Describe(buffer), stream, read.begin, read.end);
  finding.rows = Row("read", read);
  finding.why = "a copy from pinned memory reads its source when it runs, not when it is queued.";
  finding.fix = absl::StrFormat("synchronise %s before refilling the buffer, or give each copy its own.", stream);
  RaiseAbout(buffer, std::move(finding));
}

}  // namespace ascend_fake::sim
