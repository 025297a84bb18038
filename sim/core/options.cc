// Reads and checks the machine's options.
#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "sim/core/lifecycle.h"
#include "sim/devices/device.h"

extern "C" __attribute__((weak)) const bool ascend_fake_permissive_by_default;

namespace ascend_fake {
namespace {

std::string_view Variable(const char* name) {
  return absl::StripAsciiWhitespace(absl::NullSafeStringView(std::getenv(name)));
}

[[noreturn]] void StopOnValue(std::string_view setting, std::string_view value, std::string_view choices) {
  sim::Stop(absl::StrFormat("%s cannot be %s. Use %s.", setting, sim::Quote(value), choices));
}

const Chip& ChipNamed(std::string_view name, std::string_view setting) {
  if (const Chip* chip = FindChip(name)) return *chip;
  const auto append_name = [](std::string* out, const Chip& chip) { out->append(chip.name); };
  StopOnValue(setting, name, "one of " + absl::StrJoin(kChips, ", ", append_name));
}

bool ValidDeviceCount(int count) { return count >= 1 && count <= sim::kMaxDevices; }

[[noreturn]] void StopOnDeviceCount(std::string_view setting, std::string_view value) {
  StopOnValue(setting, value, absl::StrFormat("a number from 1 to %d", sim::kMaxDevices));
}

}  // namespace

const Chip& sim::CheckOptions(const MachineOptions& options) {
  if (!ValidDeviceCount(options.devices)) StopOnDeviceCount("MachineOptions::devices", std::to_string(options.devices));
  return ChipNamed(options.soc, "MachineOptions::soc");
}

MachineOptions WithEnvironment(MachineOptions preset) {
  if (const auto soc = Variable("ASCEND_FAKE_SOC"); !soc.empty()) preset.soc = ChipNamed(soc, "ASCEND_FAKE_SOC").name;
  if (const auto count = Variable("ASCEND_FAKE_DEVICES"); !count.empty()) {
    if (!absl::SimpleAtoi(count, &preset.devices) || !ValidDeviceCount(preset.devices)) {
      StopOnDeviceCount("ASCEND_FAKE_DEVICES", count);
    }
  }
  for (const auto id : absl::StrSplit(Variable("ASCEND_FAKE_DISABLE"), absl::ByAnyChar(", "), absl::SkipEmpty())) {
    const auto* found = std::find(std::begin(kFindingNames), std::end(kFindingNames), id);
    if (found == std::end(kFindingNames)) {
      StopOnValue("An id in ASCEND_FAKE_DISABLE", id, "any of " + absl::StrJoin(kFindingNames, ", "));
    }
    preset.findings = preset.findings.Without(static_cast<FindingId>(found - std::begin(kFindingNames)));
  }
  return preset;
}

MachineOptions DefaultOptions() {
  const std::string_view mode = Variable("ASCEND_FAKE_MODE");
  if (!mode.empty() && mode != "faithful" && mode != "permissive") {
    StopOnValue("ASCEND_FAKE_MODE", mode, "faithful or permissive");
  }
  const bool permissive = mode.empty() ? &ascend_fake_permissive_by_default != nullptr : mode == "permissive";
  return WithEnvironment(permissive ? MachineOptions::Permissive() : MachineOptions::Faithful());
}

}  // namespace ascend_fake
