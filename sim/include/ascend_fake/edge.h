// How functions cross the edge of the shared library. Users may build with another std::string ABI or standard
// library version, so only plain structs, pointers and string_view do.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#define ASCEND_FAKE_EXPORT __attribute__((visibility("default")))

namespace ascend_fake {

enum class Api : uint16_t;  // Listed in ascend_fake/api.h.

// The C function's name.
ASCEND_FAKE_EXPORT const char* NameOf(Api api);

// The name of an ACL_ERROR_* code, or null.
ASCEND_FAKE_EXPORT const char* ErrorName(int32_t code);

namespace internal {

// A borrowed function, valid for the call that it is passed to.
template <typename T>
class Visitor {
 public:
  template <typename F, typename = std::enable_if_t<!std::is_same_v<F, Visitor>>>
  Visitor(const F& function)  // NOLINT(google-explicit-constructor): lambdas convert at the call.
      : state_(&function), call_([](const void* state, T value) { (*static_cast<const F*>(state))(value); }) {}

  void operator()(T value) const { call_(state_, value); }

 private:
  const void* state_;
  void (*call_)(const void*, T);
};

// Something that the receiver keeps alive until it calls `release`, which it never does under the machine's lock.
struct Owned {
  template <typename T>
  static Owned From(T value) {
    return {new T(std::move(value)), [](void* state) { delete static_cast<T*>(state); }};
  }

  void* state = nullptr;
  void (*release)(void*) = nullptr;
};

// A function that the receiver owns.
template <typename T>
struct Closure : Owned {
  template <typename F>
  static Closure From(F function) {
    return {Owned::From(std::move(function)), [](void* held, T value) { (*static_cast<F*>(held))(value); }};
  }

  void (*call)(void*, T) = nullptr;
};

}  // namespace internal
}  // namespace ascend_fake
