#include "sim/kernels/loader.h"

#include <filesystem>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/types/span.h"
#include "nlohmann/json.hpp"
#include "sim/core/files.h"

namespace ascend_fake::sim {
namespace {

using Json = nlohmann::json;
using Path = std::filesystem::path;

constexpr size_t kMaxOptions = 1024;

enum CpuMode : int32_t { kJsonOnly, kJsonAndLibrary, kFromData };

struct LoadOptions {
  BinaryOptions binary;
  int32_t cpu_mode = kJsonOnly;
};

LoadOptions ReadOptions(const rtLoadBinaryConfig_t* config, bool from_file) {
  LoadOptions result;
  result.binary.loads_per_device = true;
  if (config == nullptr) return result;
  if (config->options == nullptr) RefuseParam("The array of load options is null. For no options, pass null itself.");
  if (config->numOpt > kMaxOptions) RefuseParam("numOpt is %d, but the limit is %d.", config->numOpt, kMaxOptions);
  for (const rtLoadBinaryOption_t& option : absl::MakeConstSpan(config->options, config->numOpt)) {
    const auto id = RawValue(option.optionId);
    const rtLoadBinaryOptionValue_t& value = option.value;
    if (id == RT_LOAD_BINARY_OPT_LAZY_LOAD) {
      if (value.isLazyLoad > 1) RefuseParam("isLazyLoad is %d, but must be 0 or 1.", value.isLazyLoad);
    } else if (id == RT_LOAD_BINARY_OPT_MAGIC) {
      if (from_file) RefuseParam("The magic option is only for a binary in memory; a file takes it from its JSON.");
      if (!IsAiCoreElfMagic(value.magic)) RefuseParam("magic is %#x, which is no ACL_RT_BINARY_MAGIC_*.", value.magic);
      result.binary.magic = value.magic;
    } else if (id == RT_LOAD_BINARY_OPT_CPU_KERNEL_MODE) {
      const int32_t mode = value.cpuKernelMode;
      if (from_file ? mode != kJsonOnly && mode != kJsonAndLibrary : mode != kFromData) {
        RefuseParam("cpuKernelMode is %d, but must be 0 or 1 for a file and 2 for a binary in memory.", mode);
      }
      result.binary.for_cpu = true;
      result.cpu_mode = mode;
    } else {
      RefuseParam("A load option has the id %d, but ids run from 1 to 3.", id);
    }
  }
  return result;
}

std::optional<Json> ReadJson(const Path& path, std::string& problem) {
  const std::optional<std::string> text = ReadFile(path, kMaxConfigBytes, problem);
  Json json;
  if (text && ParseJson(*text, json, problem)) return json;
  return std::nullopt;
}

void RefuseUnreadable(const Path& path, const std::string& problem) {
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s cannot be loaded: %s.", Quote(path.native()), problem);
}

std::string ReadBinary(const Path& path) {
  std::string problem = "It is empty";
  std::string bytes = ReadFile(path, kMaxBinaryBytes, problem).value_or("");
  if (bytes.empty()) RefuseUnreadable(path, problem);
  return bytes;
}

uint32_t MagicNamed(const Json& name) {
  if (name == "RT_DEV_BINARY_MAGIC_ELF") return RT_DEV_BINARY_MAGIC_ELF;
  if (name == "RT_DEV_BINARY_MAGIC_ELF_AICUBE") return RT_DEV_BINARY_MAGIC_ELF_AICUBE;
  const bool vector = name == "RT_DEV_BINARY_MAGIC_ELF_AIVEC" || name == "FFTS_BINARY_MAGIC_ELF_MIX_AIC" ||
                      name == "FFTS_BINARY_MAGIC_ELF_MIX_AIV";
  return vector ? RT_DEV_BINARY_MAGIC_ELF_AIVEC : 0;
}

void ApplyKernelJson(const Path& path, BinaryOptions& options) {
  std::string ignored;
  const std::optional<Json> json = ReadJson(path, ignored);
  if (!json) return;
  if (json->contains("magic")) options.magic = MagicNamed(json->at("magic"));
  options.inter_core_sync = json->contains("intercoreSync") && json->at("intercoreSync") == 1;
  if (!json->contains("debugOptions")) return;
  const auto* debug = json->at("debugOptions").get_ptr<const std::string*>();
  if (debug == nullptr || absl::StrContains(*debug, "printf")) {
    RefuseParam("debugOptions in %s must be a string without \"printf\".", Quote(path.native()));
  }
}

bool DescribesCpuKernel(const Json& entry) {
  if (!entry.contains("opInfo")) return false;
  const Json& info = entry.at("opInfo");
  for (const char* key : {"functionName", "kernelSo", "opKernelLib", "userDefined"}) {
    if (info.contains(key) && !info.at(key).is_string()) return false;
  }
  return true;
}

Binary& LoadCpuFiles(const Path& json_path, const LoadOptions& options) {
  std::string library;
  if (options.cpu_mode == kJsonAndLibrary) library = ReadBinary(Path(json_path).replace_extension(".so"));
  std::string problem;
  const std::optional<Json> json = ReadJson(json_path, problem);
  if (!json) RefuseUnreadable(json_path, problem);
  Binary& binary = Binary::Load(std::move(library), options.binary);
  if (!json) return binary;
  for (const auto& entry : json->items()) {
    if (DescribesCpuKernel(entry.value())) binary.Declare(entry.key());
  }
  return binary;
}

}  // namespace

Binary& LoadBinaryFile(std::string_view path, const rtLoadBinaryConfig_t* config) {
  LoadOptions options = ReadOptions(config, true);
  const Path json_path = Path(path).replace_extension(".json");
  if (options.binary.for_cpu) return LoadCpuFiles(json_path, options);
  std::string bytes = ReadBinary(path);
  ApplyKernelJson(json_path, options.binary);
  return Binary::Load(std::move(bytes), options.binary);
}

Binary& LoadBinaryData(const void* data, uint64_t size, const rtLoadBinaryConfig_t* config) {
  const LoadOptions options = ReadOptions(config, false);
  return Binary::Load(CopyBinary(data, size), options.binary);
}

}  // namespace ascend_fake::sim
