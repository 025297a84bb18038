// Reads the files that callers name. On failure these say why in `problem`, and the caller picks the code.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace ascend_fake::sim {

inline constexpr uint64_t kMaxConfigBytes = uint64_t{64} << 20;

// Anything but a regular file is an error, as reading it might never end.
std::optional<std::string> ReadFile(const std::string& path, uint64_t limit, std::string& problem);

// Text of only white space, after any byte order mark, is an empty object.
bool ParseJson(std::string_view text, nlohmann::json& value, std::string& problem);

}  // namespace ascend_fake::sim
