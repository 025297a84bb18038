#include "sim/trace/output.h"

#include <cerrno>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"

namespace ascend_fake::sim::trace {

OutputFile::OutputFile(std::string_view path) : path_(path), file_(std::fopen(path_.c_str(), "we"), &std::fclose) {
  if (file_ == nullptr) Throw();
}

void OutputFile::Close() {
  if (std::fclose(file_.release()) != 0) Throw();
}

void OutputFile::Throw() const {
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          absl::StrCat("ascend_fake: cannot write ", JsonString(path_)));
}

std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string Printable(std::string_view text) {
  const std::string json = JsonString(text);
  return absl::StrReplaceAll(std::string_view(json).substr(1, json.size() - 2), {{R"(\\)", R"(\\)"}, {R"(\")", "\""}});
}

}  // namespace ascend_fake::sim::trace
