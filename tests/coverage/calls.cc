#include "tests/coverage/calls.h"

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace ascend_fake::test {
namespace {

using AnyFunction = void (*)();

template <typename T>
constexpr size_t kSize = sizeof(T);  // NOLINT(bugprone-sizeof-expression): pointers are parameters too.

template <typename T>
constexpr Parameter kParameter = {!std::is_pointer_v<T>                          ? Parameter::kNumber
                                  : std::is_function_v<std::remove_pointer_t<T>> ? Parameter::kFunction
                                                                                 : Parameter::kPointer,
                                  kSize<T>,
                                  {}};

template <typename T>
T FromWord(uint64_t word) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(word);
  } else {
    T value;
    for (size_t at = 0; at < kSize<T>; at += sizeof(word)) {
      std::memcpy(reinterpret_cast<char*>(&value) + at, &word, std::min(sizeof(word), kSize<T> - at));
    }
    return value;
  }
}

template <typename Indices, typename R, typename... Args>
struct Invoker;

template <size_t... kIndex, typename R, typename... Args>
struct Invoker<std::index_sequence<kIndex...>, R, Args...> {
  static int32_t Invoke(AnyFunction address, [[maybe_unused]] const uint64_t* words) {
    const auto function = reinterpret_cast<R (*)(Args...)>(address);
    if constexpr (std::is_same_v<R, int32_t>) {
      return function(FromWord<Args>(words[kIndex])...);
    } else {
      function(FromWord<Args>(words[kIndex])...);
      return 0;
    }
  }
};

class Table {
 public:
  template <typename R, typename... Args>
  void Add(R (*function)(Args...), const char* declarations) {
    AddErased({kParameter<Args>...}, declarations, std::is_same_v<R, int32_t>, reinterpret_cast<AnyFunction>(function),
              Invoker<std::index_sequence_for<Args...>, R, Args...>::Invoke);
  }

  std::vector<Function> functions;

 private:
  void AddErased(std::initializer_list<Parameter> parameters, std::string_view declarations, bool returns_status,
                 AnyFunction address, decltype(Function::invoke) invoke) {
    functions.push_back({static_cast<Api>(functions.size()), parameters, returns_status, address, invoke});
    declarations = declarations.substr(1, declarations.size() - 2);
    for (Parameter& parameter : functions.back().parameters) {
      parameter.declaration = declarations.substr(0, declarations.find(", "));
      declarations.remove_prefix(std::min(parameter.declaration.size() + 2, declarations.size()));
    }
  }
};

}  // namespace

std::vector<Function> AllFunctions() {  // NOLINT(readability-function-size)
  Table table;
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) table.Add(name, #parameters);
#define ASCEND_FAKE_VARIADIC(result, name, parameters, arguments) \
  table.Add(                                                      \
      +[] parameters { return name arguments; }, #parameters);
#include "ascend_fake/generated/rt_functions.inc"
// In the order of Api.
#include "ascend_fake/generated/acl_functions.inc"
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION
  return std::move(table.functions);
}

}  // namespace ascend_fake::test
