// Gives a row of the API table its behaviour. At namespace scope in ascend_fake::sim:
//
//   SIMULATE(rtEventRecord, [](Event& event, Stream& stream) { RecordEvent(event, stream); });
//   SAME_AS(aclrtRecordEvent, rtEventRecord);
//
// A behaviour runs under the lock. It returns nothing for success, or the function's result, and refuses by exception.
// It takes the C function's parameters in order and may leave out trailing ones. Their types say what to check:
//
//   Event&, any Object    a handle, resolved; null is refused, except that a Stream& is then the default stream
//   Given<Stream>         a stream that may not be null
//   T&                    a pointer that may not be null, to T or to a twin of the same size
//   std::string_view      a C string that may not be null
//   Address               any other pointer that may not be null
//   anything else         the value, cast
//
// Null checks come first and refuse with BadArgument(). One behaviour calls another as face::rtEventRecord(...), which
// no stub or hook sees.
#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "ascend_fake/coverage.h"
#include "sim/core/object.h"
#include "sim/core/refusal.h"

namespace ascend_fake::sim {

struct BehaviourInfo {
  Support support;
  const BehaviourInfo* twin;  // If set, the support is the twin's.
};

template <typename Signature>
struct Behaviour;

template <typename R, typename... Args>
struct Behaviour<R(Args...)> : BehaviourInfo {
  using Result = R;
  R operator()(Args... args) const { return run(args...); }

  R (*run)(Args...);

  // The whole call: takes the lock, runs, and turns a refusal into the result. Its first parameter takes the place of a
  // stub's `this`, so a virtual only has to jump here.
  R (*enter)(uint32_t recorder, Args...);
};

// The only functions that return a signed int return a status.
template <typename R>
inline constexpr bool kIsStatus = std::is_same_v<R, int32_t>;

template <typename R, typename Run>
ASCEND_FAKE_INLINE R Enter(Api api, uint32_t recorder, const Run& run) {
  const Call call(api, recorder);
  try {
    return run();
  } catch (...) {
    [[maybe_unused]] const int32_t code = Call::Failed();
    if constexpr (kIsStatus<R>) return code;
  }
  return R();
}

namespace face {
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) \
  extern __attribute__((visibility("hidden"))) const Behaviour<result parameters> name;
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
#include "ascend_fake/generated/acl_functions.inc"
#include "ascend_fake/generated/rt_functions.inc"
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION
}  // namespace face

struct Address {
  template <typename T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return reinterpret_cast<T*>(pointer);
  }
  void* pointer;
};

template <typename T>
struct Given {
  operator T&() const { return object; }  // NOLINT(google-explicit-constructor)
  T* operator->() const { return &object; }
  T& object;
};

namespace binding {

[[noreturn]] void RefuseNull(Api api, size_t index);

template <typename To, typename From>
To Cast(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_pointer_v<To>) {
    static_assert(std::is_pointer_v<From>);
    return reinterpret_cast<To>(reinterpret_cast<uintptr_t>(value));
  } else if constexpr (std::is_class_v<To> || std::is_union_v<To>) {
    static_assert(sizeof(To) == sizeof(From), "The twin struct has another size.");
    To copy;
    std::memcpy(&copy, &value, sizeof(To));
    return copy;
  } else {
    return static_cast<To>(value);
  }
}

template <typename T, typename = void>
struct Handle {
  static T& From(const void* handle) { return Resolve<T>(handle); }
};
template <typename T>
struct Handle<T, std::void_t<decltype(&T::FromHandle)>> {
  static T& From(const void* handle) { return T::FromHandle(handle); }
};

template <typename P>
struct Parameter {
  static constexpr bool RefusesNull() { return std::is_same_v<P, Address> || std::is_same_v<P, std::string_view>; }

  template <typename A>
  static P From(A argument) {
    if constexpr (std::is_same_v<P, Address>) {
      return {Cast<void*>(argument)};
    } else if constexpr (std::is_same_v<P, std::string_view>) {
      return Cast<const char*>(argument);
    } else {
      return Cast<P>(argument);
    }
  }
};

template <typename T>
struct Parameter<T&> {
  using Plain = std::remove_const_t<T>;
  static constexpr bool kIsObject = std::is_base_of_v<Object, Plain>;

  static bool RefusesNull() {
    if constexpr (kIsObject) {
      return !Plain::kNullIsHandle && !(kAdoptable<Plain> && Options().adopt_handles);
    } else {
      return true;
    }
  }

  template <typename A>
  static T& From(A* argument) {
    if constexpr (kIsObject) {
      return Handle<Plain>::From(argument);
    } else {
      if constexpr (!std::is_void_v<A>)
        static_assert(sizeof(A) == sizeof(T), "The twin type has another size.");  // NOLINT(bugprone-sizeof-expression)
      return *Cast<T*>(argument);
    }
  }
};

template <typename T>
struct Parameter<Given<T>> {
  static bool RefusesNull() { return !Options().adopt_handles; }
  static Given<T> From(const void* handle) { return {Resolve<T>(handle)}; }
};

template <typename P, typename A>
void CheckNull(Api api, size_t index, const A& argument) {
  if constexpr (std::is_pointer_v<A>) {
    if (argument == nullptr && Parameter<P>::RefusesNull()) RefuseNull(api, index);
  }
}

template <size_t kIndex, typename First, typename... Rest>
auto Nth(First first, Rest... rest) {
  if constexpr (kIndex == 0) {
    return first;
  } else {
    return Nth<kIndex - 1>(rest...);
  }
}

// Braces make the arguments convert from left to right, which fixes the order of the checks.
template <typename R, typename... Ps>
struct InOrder {
  template <typename F>
  explicit InOrder(const F& behaviour, Ps... values) {
    if constexpr (std::is_void_v<decltype(behaviour(values...))>) {
      behaviour(values...);
    } else {
      result = Cast<R>(behaviour(values...));
    }
  }
  std::conditional_t<std::is_void_v<R>, int, R> result{};
};

template <typename... Ps>
struct Parameters {
  using Indices = std::index_sequence_for<Ps...>;

  template <typename R, typename F, size_t... kIndex, typename... Args>
  static R Apply([[maybe_unused]] Api api, const F& behaviour, std::index_sequence<kIndex...> /*indices*/,
                 [[maybe_unused]] Args... args) {
    (CheckNull<Ps>(api, kIndex, Nth<kIndex>(args...)), ...);
    return static_cast<R>(InOrder<R, Ps...>{behaviour, Parameter<Ps>::From(Nth<kIndex>(args...))...}.result);
  }
};

template <typename R, typename... Ps>
Parameters<Ps...> ParametersOf(R (*)(Ps...));
template <typename R, typename C, typename... Ps>
Parameters<Ps...> ParametersOf(R (C::*)(Ps...) const);
template <typename F>
auto ParametersOf(const F&) -> decltype(ParametersOf(&F::operator()));

template <typename R, typename F, typename... Args>
R Bind(Api api, const F& behaviour, Args... args) {
  using List = decltype(ParametersOf(behaviour));
  return List::template Apply<R>(api, behaviour, typename List::Indices(), args...);
}

}  // namespace binding
}  // namespace ascend_fake::sim

// `enter` reads `run` from the constant that they are both part of, so the compiler can still inline it.
#define ASCEND_FAKE_BEHAVIOUR(name, support, twin, ...)                                                           \
  decltype(face::name) face::name = {{support, twin},                                                             \
                                     [](auto... c_arguments) {                                                    \
                                       return binding::Bind<decltype(face::name)::Result>(Api::name, __VA_ARGS__, \
                                                                                          c_arguments...);        \
                                     },                                                                           \
                                     [](uint32_t recorder, auto... c_arguments) {                                 \
                                       return Enter<decltype(face::name)::Result>(                                \
                                           Api::name, recorder, [&] { return face::name.run(c_arguments...); });  \
                                     }}

#define SIMULATE(name, ...) ASCEND_FAKE_BEHAVIOUR(name, Support::kSimulated, nullptr, __VA_ARGS__)
#define ACCEPT(name, ...) ASCEND_FAKE_BEHAVIOUR(name, Support::kAccepted, nullptr, __VA_ARGS__)

// The behaviour makes the checks that come first, if any, and ends in RefuseOnThisChip.
#define CHIP_LACKS(name, ...) ASCEND_FAKE_BEHAVIOUR(name, Support::kChipLacks, nullptr, __VA_ARGS__)

// The twin's parameters must be the function's first ones, up to the spelling of their types.
#define SAME_AS(name, twin) ASCEND_FAKE_BEHAVIOUR(name, Support::kSimulated, &face::twin, face::twin)
