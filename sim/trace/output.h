// Files and escaping, for the three pictures.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"

namespace ascend_fake::sim::trace {

// Throws std::system_error, naming the path, when it cannot be written.
class OutputFile {
 public:
  explicit OutputFile(std::string_view path);

  template <typename... Args>
  void Print(const absl::FormatSpec<Args...>& format, const Args&... args) {
    if (absl::FPrintF(file_.get(), format, args...) < 0) Throw();
  }

  void Close();

 private:
  [[noreturn]] void Throw() const;

  std::string path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

// With its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text);

// One line of valid UTF-8, with backslashes and control characters escaped.
std::string Printable(std::string_view text);

}  // namespace ascend_fake::sim::trace
