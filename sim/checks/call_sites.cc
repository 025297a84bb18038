// Debug information is read by binutils' addr2line, so that the library needs no DWARF reader at run time.
#include "sim/checks/call_sites.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <map>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/core/call.h"

namespace ascend_fake::sim {
namespace {

constexpr char kMarkStart = '\x01';
constexpr char kMarkEnd = '\x02';

struct Location {
  std::string place;  // "loader.cc:88"
  std::string function;
};
using Locations = std::map<uintptr_t, Location>;

// Empty if the program cannot be run.
std::string OutputOf(std::vector<std::string> command) {
  int pipe_ends[2];
  if (pipe2(pipe_ends, O_CLOEXEC) != 0) return {};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, pipe_ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  char* no_environment[] = {nullptr};  // It must not inherit a preloaded tool.
  pid_t child = 0;
  const bool started = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), no_environment) == 0;
  posix_spawn_file_actions_destroy(&actions);
  close(pipe_ends[1]);

  std::string output;
  char block[4096];
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(pipe_ends[0], block, sizeof(block)))) > 0;) {
    output.append(block, size);
  }
  close(pipe_ends[0]);
  if (started) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return output;
}

// "ns::Load(int, char const*) [clone .cold]" becomes "ns::Load()".
std::string WithoutParameters(std::string_view demangled) {
  if (demangled == "??") return {};
  const std::string shortened = absl::StrReplaceAll(demangled, {{"(anonymous namespace)::", ""}});
  std::string_view function = shortened;
  int depth = 0;
  for (size_t i = function.rfind(')'); i != std::string_view::npos; --i) {
    depth += function[i] == ')' ? 1 : function[i] == '(' ? -1 : 0;
    if (depth == 0) function = function.substr(0, i);
    if (depth == 0) break;
  }
  absl::ConsumeSuffix(&function, "()");
  return absl::StrCat(function, "()");
}

Location Parse(std::string_view function, std::string_view place) {
  place = place.substr(0, place.find(" (discriminator"));
  const bool known = !absl::StartsWith(place, "??") && !absl::EndsWith(place, ":?") && !absl::EndsWith(place, ":0");
  return {std::string(known ? place : ""), WithoutParameters(function)};
}

// Runs addr2line once for each module.
void LookUp(Locations& locations) {
  std::map<const link_map*, std::vector<uintptr_t>> by_module;
  for (const auto& [site, location] : locations) {
    Dl_info info;
    link_map* module = nullptr;
    if (dladdr1(reinterpret_cast<void*>(site), &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) != 0) {
      by_module[module].push_back(site);
    }
  }
  for (const auto& [module, sites] : by_module) {
    const std::string file = *module->l_name != '\0' ? module->l_name : absl::StrCat("/proc/", getpid(), "/exe");
    std::vector<std::string> command = {"addr2line", "--functions", "--demangle", "--basenames", "--exe=" + file};
    // A return address belongs to the line after the call.
    for (const uintptr_t site : sites) command.push_back(absl::StrCat(absl::Hex(site - 1 - module->l_addr)));
    const std::vector<std::string> lines = absl::StrSplit(OutputOf(std::move(command)), '\n');
    for (size_t i = 0; i < sites.size() && 2 * i + 1 < lines.size(); ++i) {
      locations[sites[i]] = Parse(lines[2 * i], lines[2 * i + 1]);
    }
  }
}

// Takes what it can from earlier look-ups, and adds the rest to them.
void Locate(Locations& wanted) {
  static auto* const known = new Locations;
  Locations unknown;
  {
    const Lock lock;
    for (const auto& [site, location] : wanted) {
      if (known->count(site) == 0) unknown[site];
    }
  }
  LookUp(unknown);
  const Lock lock;
  known->merge(unknown);
  for (auto& [site, location] : wanted) location = (*known)[site];
}

std::string Styled(const Location& location, SiteStyle style) {
  if (style == SiteStyle::kHeading) return location.place.empty() ? "" : location.place + ": ";
  if (style == SiteStyle::kPlace) return location.place.empty() ? "" : ", " + location.place;
  const char* joint = location.function.empty() ? "" : location.place.empty() ? "in " : " in ";
  const std::string text = absl::StrCat(location.place, joint, location.function);
  return style == SiteStyle::kAside && !text.empty() ? ", " + text : text;
}

}  // namespace

std::string SiteMark(const void* site, SiteStyle style) {
  if (site == nullptr) return {};
  return absl::StrCat(std::string{kMarkStart, static_cast<char>(style)}, reinterpret_cast<uintptr_t>(site),
                      std::string{kMarkEnd});
}

std::string ExpandSiteMarks(std::string_view text) {
  struct Mark {
    SiteStyle style;
    uintptr_t site;
    std::string_view text_after;
  };
  const std::vector<std::string_view> pieces = absl::StrSplit(text, kMarkStart);
  std::vector<Mark> marks;
  Locations locations;
  for (size_t i = 1; i < pieces.size(); ++i) {
    const size_t end = pieces[i].find(kMarkEnd);
    uintptr_t site = 0;
    if (end == std::string_view::npos || end == 0 || !absl::SimpleAtoi(pieces[i].substr(1, end - 1), &site)) continue;
    marks.push_back({static_cast<SiteStyle>(pieces[i][0]), site, pieces[i].substr(end + 1)});
    locations[site];
  }
  Locate(locations);
  std::string expanded(pieces.empty() ? "" : pieces.front());
  for (const Mark& mark : marks) absl::StrAppend(&expanded, Styled(locations[mark.site], mark.style), mark.text_after);
  return expanded;
}

}  // namespace ascend_fake::sim
