// The task graph in Graphviz DOT. One task happens before another exactly if arrows lead from it to the other.

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/btree_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "ascend_fake/finding.h"
#include "ascend_fake/trace.h"
#include "sim/checks/clock.h"
#include "sim/trace/history.h"
#include "sim/trace/output.h"

namespace ascend_fake::sim::trace {
namespace {

// Graphviz gives up on a quoted string of 16 KiB, and escaping can multiply a name's length by seven.
constexpr size_t kLongestLabel = 512;

std::string Label(std::string_view text) {
  return absl::StrCat(
      absl::StrReplaceAll(Printable(text.substr(0, kLongestLabel)), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}}),
      text.size() > kLongestLabel ? "..." : "");
}

const char* Fill(const Task& task) {
  if (task.kind == Kind::kLaunch) return "#cfe3f7";
  return task.kind <= Kind::kSet ? "#d9efd5" : "#ffffff";
}

class MachineWriter {
 public:
  MachineWriter(OutputFile& out, History& history, size_t machine) : out_(out), history_(history), machine_(machine) {}

  void Write() {
    history_.Walk([this](const Entry& entry) { NoteHostCall(entry); });
    WriteHost();
    for (size_t i = 0; i < history_.lanes().size(); ++i) WriteLane(i);
    history_.Walk([this](const Entry& entry) {
      if (entry.kind == Kind::kEdge) WriteEdge(entry.As<journal::Edge>());
    });
    for (const journal::FindingMark* finding : history_.findings()) WriteFinding(*finding);
  }

 private:
  // The host gets a node only for a call that orders something, copies, or is part of a finding.
  void NoteHostCall(const Entry& entry) {
    if (entry.IsTask() && entry.Has(journal::kBlocking)) {
      host_calls_[entry.As<Task>().tick] = NameOf(entry.origin.api);
    } else if (entry.kind == Kind::kEdge) {
      const auto& edge = entry.As<journal::Edge>();
      if (edge.to.timeline == kHostTimeline && history_.LastTaskUpTo(edge.from) != nullptr) {
        host_calls_.try_emplace(edge.to.tick, NameOf(edge.origin.api));
      }
    } else if (entry.kind == Kind::kFinding) {
      const auto& finding = entry.As<journal::FindingMark>();
      if (finding.first.tick == 0 || finding.second.tick == 0) return;
      for (const Moment moment : {finding.first, finding.second}) {
        if (moment.timeline != kHostTimeline) continue;
        host_calls_.try_emplace(moment.tick, moment.tick == entry.origin.call ? NameOf(entry.origin.api) : "host");
      }
    }
  }

  void WriteHost() {
    if (host_calls_.empty()) return;
    OpenCluster("host", "host");
    for (const auto& [call, function] : host_calls_) Chain({kHostTimeline, call}, function, call, "#fdf0c8", false);
    out_.Print("  }\n");
  }

  void WriteLane(size_t index) {
    const Lane& lane = history_.lanes()[index];
    OpenCluster(absl::StrCat(index), history_.LaneName(lane));
    for (const Task* task : lane.tasks) {
      Chain(task->moment(), history_.Title(*task), task->origin.call, Fill(*task), !task->Has(journal::kRan));
    }
    out_.Print("  }\n");
    uint64_t followed = 0;
    for (const Task* task : lane.tasks) {
      const uint64_t call = HostCallUpTo(task->origin.call - 1);
      if (call > followed) Arrow({kHostTimeline, followed = call}, task->moment());
    }
  }

  void WriteEdge(const journal::Edge& edge) {
    if (edge.from.timeline == kHostTimeline) {
      const Task* to = history_.FirstTaskFrom(edge.to);
      const uint64_t call = HostCallUpTo(edge.from.tick);
      if (to != nullptr && call >= to->origin.call) Arrow({kHostTimeline, call}, to->moment());
    } else if (const Task* from = history_.LastTaskUpTo(edge.from)) {
      if (edge.to.timeline == kHostTimeline) return Arrow(from->moment(), edge.to);
      if (const Task* to = history_.FirstTaskFrom(edge.to)) Arrow(from->moment(), to->moment());
    }
  }

  void Arrow(Moment from, Moment to) {
    const bool by_host = from.timeline == kHostTimeline || to.timeline == kHostTimeline;
    out_.Print("  %s -> %s [color=\"%s\"];\n", Node(from), Node(to), by_host ? "#b08a1e" : "#1f66b3");
  }

  // The last call with a node, or 0.
  uint64_t HostCallUpTo(uint64_t call) const {
    auto later = host_calls_.upper_bound(call);
    return later == host_calls_.begin() ? 0 : (--later)->first;
  }

  void WriteFinding(const journal::FindingMark& finding) {
    for (const Moment moment : {finding.first, finding.second}) {
      if (HasNode(moment)) out_.Print("  %s [color=red, penwidth=2];\n", Node(moment));
    }
    if (!HasNode(finding.first) || !HasNode(finding.second)) return;
    out_.Print(
        "  %s -> %s [color=red, fontcolor=red, penwidth=2, style=dashed, dir=none, constraint=false, xlabel=\"%s\", "
        "tooltip=\"%s\"];\n",
        Node(finding.first), Node(finding.second), NameOf(static_cast<FindingId>(finding.id)), Label(finding.summary));
  }

  void OpenCluster(std::string_view id, std::string_view name) {
    out_.Print("  subgraph cluster_m%d_%s {\n    label=\"%s\";\n", machine_, id, Label(name));
    previous_.clear();
  }

  // Adds a node after the cluster's last one.
  void Chain(Moment moment, std::string_view title, uint64_t call, const char* fill, bool not_run) {
    std::string node = Node(moment);
    out_.Print("    %s [label=\"%s\\ncall %d%s\", fillcolor=\"%s\"];\n", node, Label(title), call,
               not_run ? ", not run" : "", fill);
    if (!previous_.empty()) out_.Print("    %s -> %s [weight=10];\n", previous_, node);
    previous_ = std::move(node);
  }

  bool HasNode(Moment moment) const {
    return moment.timeline == kHostTimeline ? host_calls_.contains(moment.tick) : history_.TaskAt(moment) != nullptr;
  }

  std::string Node(Moment moment) const { return absl::StrCat("m", machine_, "_", moment.timeline, "_", moment.tick); }

  OutputFile& out_;
  History& history_;
  const size_t machine_;
  absl::btree_map<uint64_t, const char*> host_calls_;
  std::string previous_;
};

}  // namespace
}  // namespace ascend_fake::sim::trace

void ascend_fake::internal::WriteDotGraph(const journal::Reader& reader, std::string_view path) {
  sim::trace::OutputFile out(path);
  std::vector<sim::trace::History> machines = sim::trace::History::Read(reader);
  const sim::Lock lock;
  out.Print(R"(digraph tasks {
  graph [fontname=Helvetica, fontsize=12, style="rounded,filled", color="#d0d0d0", fillcolor="#f6f6f6", newrank=true,
         labeljust=r, ranksep=0.22, nodesep=0.45];
  node [fontname=Helvetica, fontsize=10, shape=box, style="rounded,filled", color="#707070", height=0.35];
  edge [fontname=Helvetica, fontsize=10, color="#707070", arrowsize=0.7];
)");
  for (size_t i = 0; i < machines.size(); ++i) sim::trace::MachineWriter(out, machines[i], i + 1).Write();
  out.Print("}\n");
  out.Close();
}
