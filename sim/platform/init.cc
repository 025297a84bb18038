#include "sim/platform/init.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "absl/strings/numbers.h"
#include "sim/core/files.h"
#include "sim/devices/device.h"
#include "sim/profiling/dump.h"

namespace ascend_fake::sim {
namespace {

template <typename Function>
class Callbacks {
 public:
  void Add(uint32_t type, Function function, void* argument) {
    NotNull(function, "cbFunc");
    if (type != ACL_REG_TYPE_OTHER &&
        std::any_of(all_.begin(), all_.end(), [&](auto& one) { return one.type == type; })) {
      Refuse(ACL_ERROR_INTERNAL_ERROR, "Type %d has a callback already.", type);
    }
    all_.push_back({type, function, argument});
  }

  void Remove(uint32_t type, Function function) {
    NotNull(function, "cbFunc");
    const auto found =
        std::find_if(all_.begin(), all_.end(), [&](auto& one) { return one.type == type && one.function == function; });
    if (found == all_.end()) Refuse(ACL_ERROR_INTERNAL_ERROR, "This callback is not registered for type %d.", type);
    all_.erase(found);
  }

  // Refuses with the code of the first that fails.
  template <typename... Args>
  void Run(uint32_t type, Args... args) const {
    for (const Registered& one : std::vector(all_)) {
      aclError result = ACL_SUCCESS;
      if (one.type == type) RunUserCode([&] { result = one.function(args..., one.argument); });
      if (result != ACL_SUCCESS) Refuse(result, "A callback of type %d returned this.", type);
    }
  }

 private:
  struct Registered {
    uint32_t type;
    Function function;
    void* argument;
  };
  std::vector<Registered> all_;
};

struct Init {
  uint64_t count = 0;
  bool finalised = false;
  bool has_default_device = false;
  std::optional<std::string> config;  // Of the first successful call.
  Callbacks<aclInitCallbackFunc> on_init;
  Callbacks<aclFinalizeCallbackFunc> on_finalise;
};

struct Settings {
  std::optional<int32_t> default_device;
  bool shares_error_messages = false;
  DumpSettings dumps;
};

// Settings are strings in the file, numbers too.
std::optional<int32_t> NumberAt(const nlohmann::json& config, const char* path, int32_t largest) {
  const nlohmann::json::json_pointer pointer(path);
  if (!config.contains(pointer)) return std::nullopt;
  const nlohmann::json& value = config.at(pointer);
  int32_t number = 0;
  if (!value.is_string() || !absl::SimpleAtoi(value.get<std::string>(), &number) || number < 0 || number > largest) {
    Refuse(ACL_ERROR_INVALID_PARAM, "The setting %s must be a number from 0 to %d, in quotes.", path, largest);
  }
  return number;
}

Settings ParseSettings(const std::string& text, const char* path) {
  const nlohmann::json config = ParseConfig(text, path);
  return {NumberAt(config, "/defaultDevice/default_device", INT32_MAX), NumberAt(config, "/err_msg_mode", 1) == 1,
          ParseDumpSettings(config)};
}

}  // namespace

std::string ReadConfig(const char* path) {
  std::string problem;
  auto text = ReadFile(path, kMaxConfigBytes, problem);
  if (!text) Refuse(ACL_ERROR_INVALID_FILE, "%s cannot be read: %s.", Quote(path), problem);
  return *std::move(text);
}

nlohmann::json ParseConfig(const std::string& text, const char* path) {
  nlohmann::json config;
  std::string problem;
  if (!ParseJson(text, config, problem)) Refuse(ACL_ERROR_PARSE_FILE, "%s cannot be read: %s.", Quote(path), problem);
  return config;
}

void Initialise(const char* config_path) {
  Init& init = PerMachine<Init>();
  if (init.count > 0) {
    ++init.count;
    return RefuseIfStrict(ACL_ERROR_REPEAT_INITIALIZE, "ACL is initialised already. The count has risen to %d.",
                          init.count);
  }
  const bool has_file = config_path != nullptr && *config_path != '\0';
  const std::string text = has_file ? ReadConfig(config_path) : "";
  const Settings settings = has_file ? ParseSettings(text, config_path) : Settings();
  if (init.config && *init.config != text) {
    RefuseIfStrict(ACL_ERROR_INVALID_PARAM, "The configuration differs from that of the first aclInit.");
  }
  for (const uint32_t type :
       {ACL_REG_TYPE_ACL_MODEL, ACL_REG_TYPE_ACL_OP_EXECUTOR, ACL_REG_TYPE_ACL_DVPP, ACL_REG_TYPE_OTHER}) {
    if (has_file || type != ACL_REG_TYPE_ACL_OP_EXECUTOR) init.on_init.Run(type, text.c_str(), text.size());
  }
  if (settings.default_device) SetDefaultDevice(settings.default_device);
  if (settings.shares_error_messages) ShareErrorMessages();
  EnableDumps(settings.dumps);
  init.has_default_device = settings.default_device.has_value();
  init.config = text;
  init.finalised = false;
  ++init.count;
}

void Finalise() {
  Init& init = PerMachine<Init>();
  if (init.finalised) return RefuseIfStrict(ACL_ERROR_REPEAT_FINALIZE, "ACL is finalised already.");
  for (const uint32_t type :
       {ACL_REG_TYPE_ACL_OP_COMPILER, ACL_REG_TYPE_ACL_MODEL, ACL_REG_TYPE_ACL_DVPP, ACL_REG_TYPE_OTHER}) {
    init.on_finalise.Run(type);
  }
  if (std::exchange(init.has_default_device, false)) SetDefaultDevice(std::nullopt);
  DisableDumps();
  init.count = 0;
  init.finalised = true;
}

void FinaliseReference(uint64_t* count) {
  Init& init = PerMachine<Init>();
  if (count != nullptr) *count = init.count;
  if (init.count == 0) return RefuseIfStrict(ACL_ERROR_REPEAT_FINALIZE, "ACL is not initialised.");
  init.count > 1 ? void(--init.count) : Finalise();
  if (count != nullptr) *count = init.count;
}

bool Initialised() { return PerMachine<Init>().count > 0; }

void AddInitCallback(uint32_t type, aclInitCallbackFunc callback, void* argument) {
  Init& init = PerMachine<Init>();
  init.on_init.Add(type, callback, argument);
  if (!Initialised()) return;
  RunUserCode([&, config = *init.config] { callback(config.c_str(), config.size(), argument); });
}

void RemoveInitCallback(uint32_t type, aclInitCallbackFunc callback) {
  PerMachine<Init>().on_init.Remove(type, callback);
}

void AddFinaliseCallback(uint32_t type, aclFinalizeCallbackFunc callback, void* argument) {
  PerMachine<Init>().on_finalise.Add(type, callback, argument);
}

void RemoveFinaliseCallback(uint32_t type, aclFinalizeCallbackFunc callback) {
  PerMachine<Init>().on_finalise.Remove(type, callback);
}

}  // namespace ascend_fake::sim
