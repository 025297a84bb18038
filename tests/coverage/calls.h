// Calls any function of the C API with arguments that are given as words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ascend_fake/api.h"

namespace ascend_fake::test {

struct Parameter {
  enum Kind : uint8_t { kNumber, kPointer, kFunction };

  Kind kind;
  size_t size;
  std::string_view declaration;  // Such as "aclrtStream stream".
};

struct Function {
  Api api;
  std::vector<Parameter> parameters;
  bool returns_status;

  // Takes a word for each parameter; a struct gets its word in all its words. Returns 0 if the result is no status.
  int32_t Call(const std::vector<uint64_t>& words) const { return invoke(address, words.data()); }

  void (*address)();
  int32_t (*invoke)(void (*)(), const uint64_t*);
};

// In the order of Api.
std::vector<Function> AllFunctions();

}  // namespace ascend_fake::test
