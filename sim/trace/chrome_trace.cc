// Chrome's trace format, one event a line. Each machine is a process, and each stream and host thread is a thread.

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "ascend_fake/finding.h"
#include "ascend_fake/trace.h"
#include "sim/checks/clock.h"
#include "sim/trace/history.h"
#include "sim/trace/output.h"

namespace ascend_fake::sim::trace {
namespace {

// Above every host thread's number.
constexpr size_t kFirstStreamTid = 100000;

// Each call site's text as a JSON string; absent where nothing is known.
using Sites = absl::flat_hash_map<const void*, std::string>;

Sites LookUpSites(const journal::Reader& reader) {
  absl::flat_hash_set<const void*> addresses;
  reader.ReadAll([&](const Entry& entry) {
    if (entry.kind != Kind::kNote && entry.origin.site != nullptr) addresses.insert(entry.origin.site);
  });
  Sites sites;
  for (const void* address : addresses) {
    internal::RenderSite(address, [&](std::string_view text) {
      if (!text.empty()) sites[address] = JsonString(text);
    });
  }
  return sites;
}

class MachineWriter {
 public:
  MachineWriter(OutputFile& out, History& history, const Sites& sites, size_t pid, uint64_t& arrows)
      : out_(out), history_(history), sites_(sites), pid_(pid), arrows_(arrows) {}

  void Write() {
    out_.Print(R"({"ph":"M","pid":%d,"name":"process_name","args":{"name":"machine %d"}})", pid_, pid_);
    for (size_t i = 0; i < history_.lanes().size(); ++i) {
      NameLane(kFirstStreamTid + i, history_.LaneName(history_.lanes()[i]));
    }
    history_.Walk([this](const Entry& entry) { WriteEntry(entry); });
  }

 private:
  struct Place {
    size_t tid;
    uint64_t time_ns;
  };

  void WriteEntry(const Entry& entry) {
    if (entry.IsTask()) return WriteTask(entry.As<Task>());
    switch (entry.kind) {
      case Kind::kAllocate:
        return WriteMemory(entry, entry.As<journal::Memory>());
      case Kind::kFree:
        if (const auto* allocation = history_.Freed(entry.As<journal::Memory>())) WriteMemory(entry, *allocation);
        return;
      case Kind::kCreate:
      case Kind::kDestroy:
        return Instant(
            OnHost(entry), "object", NameOf(entry.origin.api),
            absl::StrCat(Call(entry), Text("object", history_.Object(entry.As<journal::Lifetime>().handle))));
      case Kind::kEdge:
        return WriteEdge(entry.As<journal::Edge>());
      case Kind::kFinding:
        return WriteFinding(entry.As<journal::FindingMark>());
      default:
        return;
    }
  }

  void WriteTask(const Task& task) {
    std::string args = Call(task);
    if (!task.Has(journal::kBlocking)) {
      absl::StrAppend(&args, R"(,"stream id":)", task.stream_id, R"(,"task id":)", task.task_id);
    }
    args += Text("arguments", history_.Operands(task));
    if (task.kind == Kind::kLaunch) {
      const auto& launch = task.As<journal::Launch>();
      // A key is text because JSON readers round numbers above 2^53.
      absl::StrAppend(&args, R"(,"blocks":)", launch.blocks, R"(,"tiling key":")", launch.tiling_key, "\"",
                      Text("tag", launch.tag()));
    }
    if (task.Has(journal::kFailed)) args += R"(,"failed":true)";

    const std::string title = history_.Title(task);
    if (task.Has(journal::kRecorded)) return Instant(OnHost(task), "recorded", title, args);
    if (!task.Has(journal::kRan)) return Instant(StartOf(task), "not run", title, args);
    Slice(StartOf(task), EndOf(task).time_ns, task.kind == Kind::kLaunch ? "kernel" : "task", title, args);
  }

  void WriteMemory(const Entry& entry, const journal::Memory& allocation) {
    Instant(OnHost(entry), "memory", NameOf(entry.origin.api),
            absl::StrCat(Call(entry), Text("buffer", history_.Buffer(allocation)), R"(,"bytes":)", allocation.bytes));
    const std::string pool = allocation.memory_kind == MemoryKind::kPinned
                                 ? "pinned host memory"
                                 : absl::StrCat("device ", int{allocation.device}, " memory");
    uint64_t& in_use = bytes_in_use_[pool];
    in_use = entry.kind == Kind::kAllocate ? in_use + allocation.bytes : in_use - allocation.bytes;
    out_.Print(
        ",\n"
        R"({"ph":"C","pid":%d,"ts":%s,"name":"%s","args":{"bytes":%d}})",
        pid_, Microseconds(entry.time_ns), pool, in_use);
  }

  // That the host queued a task after what it knew needs no arrow: the lanes show it.
  void WriteEdge(const journal::Edge& edge) {
    const Task* from = history_.LastTaskUpTo(edge.from);
    if (edge.from.timeline == kHostTimeline || from == nullptr) return;
    const Place start = EndOf(*from);
    Place end = {};
    if (edge.to.timeline == kHostTimeline) {
      end = {OnHost(edge).tid, std::max(edge.time_ns, start.time_ns)};
      Slice(end, end.time_ns, "synchronise", NameOf(edge.origin.api), Call(edge));
    } else if (const Task* to = history_.FirstTaskFrom(edge.to)) {
      end = EndOf(*to);
    } else {
      return;
    }
    ++arrows_;
    ArrowEnd(R"("s")", start);
    ArrowEnd(R"("f","bp":"e")", {end.tid, std::max(end.time_ns, start.time_ns)});
  }

  void WriteFinding(const journal::FindingMark& finding) {
    const std::string name = absl::StrCat("[", NameOf(static_cast<FindingId>(finding.id)), "]");
    const std::string args = absl::StrCat(R"("summary":)", JsonString(finding.summary));
    bool on_host = finding.first.tick == 0 && finding.second.tick == 0;
    for (const Moment moment : {finding.first, finding.second}) {
      if (moment.tick == 0) continue;
      if (const Task* task = history_.TaskAt(moment)) {
        Instant(StartOf(*task), "finding", name, args);
      } else {
        on_host = true;
      }
    }
    if (on_host) Instant(OnHost(finding), "finding", name, args);
  }

  Place OnHost(const Entry& entry) {
    if (host_threads_.insert(entry.thread).second) NameLane(entry.thread, absl::StrCat("host thread ", entry.thread));
    return {entry.thread, entry.time_ns};
  }

  Place StartOf(const Task& task) {
    return task.Has(journal::kBlocking) ? OnHost(task) : Place{kFirstStreamTid + history_.LaneOf(task), task.time_ns};
  }

  Place EndOf(const Task& task) { return {StartOf(task).tid, std::max(task.time_ns, task.end_ns)}; }

  // The first of an event's arguments.
  std::string Call(const Entry& entry) const {
    std::string args =
        absl::StrCat(R"("call":)", uint64_t{entry.origin.call}, R"(,"function":")", NameOf(entry.origin.api), "\"");
    if (const auto site = sites_.find(entry.origin.site); site != sites_.end()) {
      absl::StrAppend(&args, R"(,"site":)", site->second);
    }
    return args;
  }

  // A later argument.
  static std::string Text(std::string_view key, std::string_view text) {
    return text.empty() ? "" : absl::StrCat(",\"", key, "\":", JsonString(text));
  }

  void NameLane(size_t tid, std::string_view name) {
    out_.Print(
        ",\n"
        R"({"ph":"M","pid":%d,"tid":%d,"name":"thread_name","args":{"name":%s}})",
        pid_, tid, JsonString(name));
  }

  void Slice(Place start, uint64_t end_ns, std::string_view category, std::string_view name, std::string_view args) {
    out_.Print(
        ",\n"
        R"({"ph":"X","pid":%d,"tid":%d,"ts":%s,"dur":%s,"cat":"%s","name":%s,"args":{%s}})",
        pid_, start.tid, Microseconds(start.time_ns), Microseconds(end_ns - start.time_ns), category, JsonString(name),
        args);
  }

  void Instant(Place place, std::string_view category, std::string_view name, std::string_view args) {
    out_.Print(
        ",\n"
        R"({"ph":"i","s":"t","pid":%d,"tid":%d,"ts":%s,"cat":"%s","name":%s,"args":{%s}})",
        pid_, place.tid, Microseconds(place.time_ns), category, JsonString(name), args);
  }

  void ArrowEnd(std::string_view phase, Place place) {
    out_.Print(
        ",\n"
        R"({"ph":%s,"pid":%d,"tid":%d,"ts":%s,"cat":"order","name":"then","id":%d})",
        phase, pid_, place.tid, Microseconds(place.time_ns), arrows_);
  }

  OutputFile& out_;
  History& history_;
  const Sites& sites_;
  const size_t pid_;
  uint64_t& arrows_;
  absl::flat_hash_set<uint16_t> host_threads_;
  absl::flat_hash_map<std::string, uint64_t> bytes_in_use_;
};

}  // namespace
}  // namespace ascend_fake::sim::trace

void ascend_fake::internal::WriteChromeTrace(const journal::Reader& reader, std::string_view path) {
  sim::trace::OutputFile out(path);
  const sim::trace::Sites sites = sim::trace::LookUpSites(reader);
  std::vector<sim::trace::History> machines = sim::trace::History::Read(reader);
  const sim::Lock lock;
  out.Print(R"({"displayTimeUnit":"ns","traceEvents":[)");
  uint64_t arrows = 0;
  for (size_t i = 0; i < machines.size(); ++i) {
    out.Print("%s", i == 0 ? "\n" : ",\n");
    sim::trace::MachineWriter(out, machines[i], sites, i + 1, arrows).Write();
  }
  out.Print("\n]}\n");
  out.Close();
}
