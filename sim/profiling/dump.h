// What is to be dumped, and where. Nothing is: no file or folder is made.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace ascend_fake::sim {

struct DumpSettings {
  std::string data_path;       // Empty unless data or overflows are dumped.
  std::string exception_path;  // Empty unless exceptions are.
};

// From the "dump" section of a configuration, if it has one. Refuses a bad section.
DumpSettings ParseDumpSettings(const nlohmann::json& config);

// Turns on what `settings` asks for, and leaves the rest.
void EnableDumps(const DumpSettings& settings);
void DisableDumps();

// With what the environment asks for.
DumpSettings CurrentDumps();

// The calls for models, which need aclInit.
void InitialiseModelDump();
void ConfigureModelDump(const char* config_path);
void FinaliseModelDump();

void StartArgumentDump(const std::string& path);
void StopArgumentDump();

}  // namespace ascend_fake::sim
