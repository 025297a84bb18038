// The short timeline that a failed test prints, and the files that it leaves.

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "ascend_fake/finding.h"
#include "ascend_fake/trace.h"
#include "sim/trace/history.h"
#include "sim/trace/output.h"

namespace ascend_fake::sim::trace {
namespace {

constexpr size_t kMostLanes = 6;
constexpr size_t kMostTasks = 10;
constexpr size_t kTasksAfterMark = 3;
constexpr size_t kLongestText = 110;
constexpr size_t kLongestFileName = 200;

class TextTimeline {
 public:
  explicit TextTimeline(History& history) : history_(history) {}

  std::string Render() {
    const std::vector<Excerpt> excerpts = ChooseExcerpts();
    if (excerpts.empty()) return "";
    history_.Walk([&](const Entry& entry) {
      if (const auto line = lines_.find(&entry); line != lines_.end()) line->second = Line(entry.As<Task>());
    });
    std::string text = "Timeline, in virtual microseconds:";
    for (const auto& [lane, begin, end] : excerpts) {
      absl::StrAppend(&text, "\n  ", Short(history_.LaneName(*lane)));
      if (begin > 0) absl::StrAppend(&text, "\n    (", begin, " earlier)");
      for (size_t i = begin; i < end; ++i) absl::StrAppend(&text, "\n", lines_[lane->tasks[i]]);
      if (end < lane->tasks.size()) absl::StrAppend(&text, "\n    (", lane->tasks.size() - end, " later)");
    }
    const size_t others = history_.lanes().size() - excerpts.size();
    if (others > 0) absl::StrAppend(&text, "\n  (other streams: ", others, ")");
    return text;
  }

 private:
  struct Excerpt {
    const Lane* lane;
    size_t begin;
    size_t end;
  };

  // Of each lane, the tasks that lead up to its first finding, or else its last ones.
  std::vector<Excerpt> ChooseExcerpts() {
    absl::btree_set<size_t> involved;
    for (const journal::FindingMark* finding : history_.findings()) {
      for (const Moment moment : {finding->first, finding->second}) {
        const Task* task = history_.TaskAt(moment);
        if (task == nullptr || task->Has(journal::kBlocking)) continue;
        marks_.try_emplace(task, NameOf(static_cast<FindingId>(finding->id)));
        involved.insert(history_.LaneOf(*task));
      }
    }
    std::vector<Excerpt> excerpts;
    for (size_t i = 0; i < history_.lanes().size() && excerpts.size() < kMostLanes; ++i) {
      if (!involved.empty() && !involved.contains(i)) continue;
      const Lane& lane = history_.lanes()[i];
      const auto marked =
          std::find_if(lane.tasks.begin(), lane.tasks.end(), [&](const Task* task) { return marks_.contains(task); });
      const size_t after_mark = static_cast<size_t>(marked - lane.tasks.begin()) + 1 + kTasksAfterMark;
      const size_t end = std::min(lane.tasks.size(), std::max(after_mark, kMostTasks));
      excerpts.push_back({&lane, end - std::min(end, kMostTasks), end});
      for (size_t task = excerpts.back().begin; task < end; ++task) lines_[lane.tasks[task]];
    }
    return excerpts;
  }

  std::string Line(const Task& task) const {
    const std::string operands = history_.Operands(task);
    std::string line = absl::StrFormat(
        "    %10s  call %-4d %s", task.Has(journal::kRan) ? Microseconds(task.time_ns) : "not run",
        uint64_t{task.origin.call}, Short(absl::StrCat(history_.Title(task), operands.empty() ? "" : ": ", operands)));
    if (task.Has(journal::kFailed)) line += "  (failed)";
    if (const auto mark = marks_.find(&task); mark != marks_.end()) absl::StrAppend(&line, "  <-- ", mark->second);
    return line;
  }

  static std::string Short(std::string_view text) {
    return absl::StrCat(Printable(text.substr(0, kLongestText)), text.size() > kLongestText ? "..." : "");
  }

  History& history_;
  absl::flat_hash_map<const Task*, std::string_view> marks_;
  absl::flat_hash_map<const Entry*, std::string> lines_;
};

// Of the last machine on which something happened.
std::string Render(const journal::Reader& reader) {
  std::vector<History> machines = History::Read(reader);
  const Lock lock;
  return machines.empty() ? "" : TextTimeline(machines.back()).Render();
}

// A parameterised test's name holds slashes.
std::string FileName(std::string_view test_name) {
  std::string name(test_name.substr(test_name.size() - std::min(test_name.size(), kLongestFileName)));
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '_'; }, '-');
  return name;
}

}  // namespace
}  // namespace ascend_fake::sim::trace

namespace ascend_fake::internal {

void RenderTimeline(const journal::Reader& reader, Visitor<std::string_view> receive) {
  receive(sim::trace::Render(reader));
}

void ExplainFailedTest(const journal::Reader& reader, std::string_view test_name, Visitor<std::string_view> receive) {
  const std::string timeline = sim::trace::Render(reader);
  if (timeline.empty()) return;
  receive(timeline);
  const char* folder = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR");
  if (folder == nullptr || *folder == '\0') return;
  const std::string name = sim::trace::FileName(test_name);
  try {
    WriteChromeTrace(reader, absl::StrCat(folder, "/", name, ".trace.json"));
    WriteDotGraph(reader, absl::StrCat(folder, "/", name, ".dot"));
    receive(absl::StrCat("The test's undeclared outputs hold ", name, ".trace.json and ", name, ".dot."));
  } catch (const std::system_error& error) {
    receive(error.what());
  }
}

}  // namespace ascend_fake::internal
