#include "sim/core/files.h"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

namespace ascend_fake::sim {

std::optional<std::string> ReadFile(const std::string& path, uint64_t limit, std::string& problem) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error || size > limit) {
    problem = error ? error.message() : absl::StrFormat("It has %d bytes, but the limit is %d", size, limit);
    return std::nullopt;
  }
  std::string bytes(size, '\0');
  if (std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(size))) return bytes;
  problem = "Reading it failed";
  return std::nullopt;
}

bool ParseJson(std::string_view text, nlohmann::json& value, std::string& problem) {
  const bool blank = absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF")).empty();
  try {
    value = blank ? nlohmann::json::object() : nlohmann::json::parse(text);
    return true;
  } catch (const nlohmann::json::parse_error& error) {
    problem = absl::StrFormat("It is not valid JSON at byte %d", error.byte);
  } catch (const nlohmann::json::exception&) {
    problem = "It holds a number that is out of range";
  }
  return false;
}

}  // namespace ascend_fake::sim
