#include "sim/profiling/dump.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string_view>

#include "absl/strings/str_join.h"
#include "sim/core/refusal.h"
#include "sim/platform/init.h"

namespace ascend_fake::sim {
namespace {

struct Dumps {
  DumpSettings settings;
  bool for_models = false;
  bool for_arguments = false;
};

// Empty if it is not set.
std::string TextAt(const nlohmann::json& section, const char* key) {
  const auto found = section.find(key);
  if (found == section.end()) return {};
  if (!found->is_string())
    Refuse(ACL_ERROR_INVALID_DUMP_CONFIG, "%s must be a string, not a %s.", key, found->type_name());
  return found->get<std::string>();
}

std::string ChoiceAt(const nlohmann::json& section, const char* key, std::initializer_list<std::string_view> choices) {
  std::string value = TextAt(section, key);
  if (section.contains(key) && std::find(choices.begin(), choices.end(), value) == choices.end()) {
    Refuse(ACL_ERROR_INVALID_DUMP_CONFIG, "%s is %s, but must be one of: %s.", key, Quote(value),
           absl::StrJoin(choices, ", "));
  }
  return value;
}

void CheckDataPath(const std::string& path) {
  if (path.empty()) Refuse(ACL_ERROR_INVALID_DUMP_CONFIG, "dump_path is missing or empty.");
  const bool on_another_host = path.find(':') != std::string::npos;
  std::error_code error;
  if (!on_another_host && !std::filesystem::is_directory(path, error)) {
    RefuseIfStrict(ACL_ERROR_INVALID_DUMP_CONFIG, "dump_path is %s, which is not an existing folder.", Quote(path));
  }
}

Dumps& AfterInit() {
  if (!Initialised()) RefuseIfStrict(ACL_ERROR_UNINITIALIZE, "Call aclInit first.");
  return PerMachine<Dumps>();
}

Dumps& AfterInitDump() {
  Dumps& dumps = AfterInit();
  if (!dumps.for_models) RefuseIfStrict(ACL_ERROR_DUMP_NOT_RUN, "Call aclmdlInitDump first.");
  return dumps;
}

}  // namespace

DumpSettings ParseDumpSettings(const nlohmann::json& config) {
  if (!config.contains("dump")) return {};
  const nlohmann::json& section = config.at("dump");
  if (!section.is_object())
    Refuse(ACL_ERROR_INVALID_DUMP_CONFIG, "dump must be an object, not a %s.", section.type_name());
  if (section.empty()) return {};
  ChoiceAt(section, "dump_mode", {"input", "output", "all"});
  ChoiceAt(section, "dump_data", {"tensor", "stats"});
  ChoiceAt(section, "dump_level", {"op", "kernel", "all"});
  const bool operators = ChoiceAt(section, "dump_op_switch", {"on", "off"}) == "on";
  const bool overflows = ChoiceAt(section, "dump_debug", {"on", "off"}) == "on";
  const std::string scene =
      ChoiceAt(section, "dump_scene",
               {"lite_exception", "aic_err_brief_dump", "aic_err_norm_dump", "aic_err_detail_dump", "watcher"});
  const std::string path = TextAt(section, "dump_path");
  const auto list = section.find("dump_list");
  if (list != section.end() && !list->is_array()) {
    Refuse(ACL_ERROR_INVALID_DUMP_CONFIG, "dump_list must be an array, not a %s.", list->type_name());
  }
  if (!scene.empty() && scene != "watcher") return {"", path.empty() ? "./" : path};
  CheckDataPath(path);
  if (operators && overflows) Refuse(ACL_ERROR_INVALID_DUMP_CONFIG, "dump_debug and dump_op_switch cannot both be on.");
  const bool wanted = operators || overflows || !scene.empty() || (list != section.end() && !list->empty());
  return {wanted ? path : "", ""};
}

void EnableDumps(const DumpSettings& settings) {
  DumpSettings& current = PerMachine<Dumps>().settings;
  if (!settings.data_path.empty()) current.data_path = settings.data_path;
  if (!settings.exception_path.empty()) current.exception_path = settings.exception_path;
}

void DisableDumps() { PerMachine<Dumps>().settings = {}; }

DumpSettings CurrentDumps() {
  DumpSettings settings = PerMachine<Dumps>().settings;
  if (settings.exception_path.empty() && std::getenv("ASCEND_DUMP_SCENE") != nullptr) {
    const char* path = std::getenv("ASCEND_DUMP_PATH");
    settings.exception_path = path != nullptr && *path != '\0' ? path : "./";
  }
  return settings;
}

void InitialiseModelDump() {
  if (std::exchange(AfterInit().for_models, true)) {
    RefuseIfStrict(ACL_ERROR_REPEAT_INITIALIZE, "Dumping is initialised already. Call aclmdlFinalizeDump first.");
  }
}

void ConfigureModelDump(const char* config_path) {
  AfterInitDump();
  EnableDumps(ParseDumpSettings(ParseConfig(ReadConfig(NotNull(config_path, "dumpCfgPath")), config_path)));
}

void FinaliseModelDump() {
  AfterInitDump().for_models = false;
  DisableDumps();
}

void StartArgumentDump(const std::string& path) {
  if (path.empty()) Refuse(ACL_ERROR_FAILURE, "path is empty.");
  std::error_code error;
  if (std::filesystem::exists(path, error) && !std::filesystem::is_directory(path, error)) {
    Refuse(ACL_ERROR_FAILURE, "path is %s, which is not a folder.", Quote(path));
  }
  if (std::exchange(PerMachine<Dumps>().for_arguments, true)) {
    RefuseIfStrict(ACL_ERROR_FAILURE, "Arguments are being dumped already. Call aclopStopDumpArgs first.");
  }
}

void StopArgumentDump() { PerMachine<Dumps>().for_arguments = false; }

}  // namespace ascend_fake::sim
