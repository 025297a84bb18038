// An immutable string whose type is the same under both libstdc++ string ABIs.
//
//   ge::AscendString name = "Add";
//   puts(name.GetString());
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "graph/types.h"

namespace ge {

class AscendString {
 public:
  AscendString() = default;
  AscendString(const char_t* text);  // NOLINT(google-explicit-constructor): callers pass literals
  AscendString(const char_t* text, size_t length);

  const char_t* GetString() const;  // never null
  size_t GetLength() const;
  size_t Find(const AscendString& part) const;
  size_t Hash() const;

  bool operator==(const AscendString& other) const;
  bool operator!=(const AscendString& other) const;
  bool operator<(const AscendString& other) const;
  bool operator>(const AscendString& other) const;
  bool operator<=(const AscendString& other) const;
  bool operator>=(const AscendString& other) const;
  bool operator==(const char_t* other) const;
  bool operator!=(const char_t* other) const;

 private:
  std::shared_ptr<std::string> text_;
};

}  // namespace ge

template <>
struct std::hash<ge::AscendString> {
  size_t operator()(const ge::AscendString& text) const { return text.Hash(); }
};
