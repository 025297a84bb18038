// How the fakers themselves complain.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <string_view>

#include "ascend_fake/chip.h"

extern "C" void DlogRecord(int32_t module, int32_t level, const char* format, ...);

namespace ascend_fake::internal {

template <typename... Parts>
std::string Text(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

// For a failure that CANN also reports, and that the caller is expected to handle.
template <typename... Parts>
[[gnu::cold]] void LogError(const Parts&... parts) {
  constexpr int32_t kOperatorModule = 63;
  constexpr int32_t kErrorLevel = 3;
  DlogRecord(kOperatorModule, kErrorLevel, "%s", Text(parts...).c_str());
}

// For a mistake in the test, after which its result would mean nothing.
template <typename... Parts>
[[noreturn, gnu::cold]] void Stop(const Parts&... parts) {
  std::fprintf(stderr, "ascend_fake: %s\n", Text(parts...).c_str());
  std::abort();
}

inline std::string UnknownChip(std::string_view name) {
  std::string message = Text("there is no chip \"", name, "\". The chips are:");
  for (const Chip& chip : kChips) message.append(" ").append(chip.name);
  return message;
}

}  // namespace ascend_fake::internal
