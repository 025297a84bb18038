// The failure switches of the graph compiler's stub: two strings that name a failing function, and the queues behind
// the RTS_STUB_* macros. See "runtime_stub.h".
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "ascend_fake/api.h"
#include "ascend_fake/hook.h"
#include "ascend_fake/stub_base.h"

// C linkage, as the tests that redeclare them expect.
extern "C" {
ASCEND_FAKE_EXPORT inline std::string g_runtime_stub_mock;
ASCEND_FAKE_EXPORT inline std::string g_acl_stub_mock;
}

namespace ascend_fake::internal {

class ASCEND_FAKE_EXPORT NameScreen {
 public:
  NameScreen() { SetScreen(Screen); }
  NameScreen(const NameScreen&) = delete;
  NameScreen& operator=(const NameScreen&) = delete;
  ~NameScreen() { SetScreen(nullptr); }

 private:
  static int32_t Screen(Api api) { return g_runtime_stub_mock.empty() && g_acl_stub_mock.empty() ? 0 : CodeFor(api); }

  __attribute__((noinline)) static int32_t CodeFor(Api api) {
    if (g_runtime_stub_mock == NameOf(api)) return -1;
    return g_acl_stub_mock == NameOf(api) ? ACL_ERROR_RT_INTERNAL_ERROR : 0;
  }
};

// Defined after the strings, so that a static destructor's call cannot find them destroyed.
ASCEND_FAKE_EXPORT inline const NameScreen kNameScreen;

// How many values were ever queued.
ASCEND_FAKE_EXPORT inline std::atomic<uint64_t> values_queued = 0;

// Set with the first value, so that a file that queues none does not compile ValueQueues.
ASCEND_FAKE_EXPORT inline std::atomic<void (*)(Family, uint64_t)> value_dropper = nullptr;

// Drops one family's waiting values, except those among the first `kept` that were ever queued.
inline void DropQueuedValues(Family family, uint64_t kept = 0) {
  if (const auto drop = value_dropper.load()) drop(family, kept);
}

// Values that wait for a call, oldest first: one queue for a function's result, and one for each of its outputs.
template <typename = void>
class ASCEND_FAKE_EXPORT ValueQueues {
 public:
  static constexpr size_t kResult = SIZE_MAX;

  // It outlives the calls that static destructors make.
  static ValueQueues& Get() {
    static auto* const queues = new ValueQueues;
    return *queues;
  }

  // `action` stands in for one call, and may proceed with it. `place` is kResult or an argument's index.
  template <typename F>
  void Push(Api api, size_t place, F action) {
    const std::lock_guard<std::mutex> lock(mutex_);
    value_dropper = [](Family family, uint64_t kept) { Get().Drop(family, kept); };
    Queue* queue = Find(api, place);
    if (queue == nullptr) {
      const auto hook = [this, api, place](HookedCall& call) { Serve(api, place, call); };
      queue = &queues_.emplace_back(Queue{api, place, AddHook(api, Closure<HookedCall&>::From(hook)), {}});
    }
    queue->values.emplace_back(values_queued++, Closure<HookedCall&>::From(std::move(action)));
  }

  void Drop(Family family, uint64_t kept) {
    const std::lock_guard<std::mutex> lock(mutex_);
    for (auto queue = queues_.begin(); queue != queues_.end();) {
      const bool chosen = IsAcl(queue->api) == (family == Family::kAcl);
      while (chosen && !queue->values.empty() && queue->values.back().number >= kept) queue->values.pop_back();
      if (queue->values.empty()) {
        RemoveHook(queue->hook);
        queue = queues_.erase(queue);
      } else {
        ++queue;
      }
    }
  }

 private:
  struct Value {
    Value(uint64_t queued_before, Closure<HookedCall&> owned) : number(queued_before), action(owned) {}
    Value(const Value&) = delete;
    Value& operator=(const Value&) = delete;
    ~Value() { action.release(action.state); }

    uint64_t number;
    Closure<HookedCall&> action;
  };

  struct Queue {
    Api api;
    size_t place;
    uint64_t hook;
    std::list<Value> values;
  };

  Queue* Find(Api api, size_t place) {
    for (Queue& queue : queues_) {
      if (queue.api == api && queue.place == place) return &queue;
    }
    return nullptr;
  }

  void Serve(Api api, size_t place, HookedCall& call) {
    std::list<Value> taken;
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      Queue* queue = Find(api, place);
      if (queue != nullptr && !queue->values.empty()) taken.splice(taken.end(), queue->values, queue->values.begin());
    }
    taken.empty() ? call.Proceed() : taken.front().action.call(taken.front().action.state, call);
  }

  std::mutex mutex_;
  std::list<Queue> queues_;
};

// A queued success lets the call do its work.
template <typename T>
void QueueResult(Api api, T value) {
  ValueQueues<>::Get().Push(api, ValueQueues<>::kResult, [value](HookedCall& call) {
    if constexpr (std::is_integral_v<T>) {
      if (call.returns_status()) {
        if (value != 0) return call.Refuse(static_cast<int32_t>(value));
        call.Proceed();
        call.result<int32_t>() = 0;
        return;
      }
    }
    call.result<T>() = value;
  });
}

// The function's "(first, second)", as in its header.
template <typename = void>
std::string_view ParameterNames(Api api) {
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) #arguments "\0"
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
  // In the order of Api.
  // clang-format off
  const char* names =
#include "ascend_fake/generated/rt_functions.inc"
#include "ascend_fake/generated/acl_functions.inc"
      ;
  // clang-format on
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION
  for (int skipped = 0; skipped < static_cast<int>(api); ++skipped) names += std::string_view(names).size() + 1;
  return names;
}

// The output is the function's only T*, or else the one called `name`: old stubs chose their own parameter names.
template <typename T, typename R, typename... Parameters>
void QueueOutput(Api api, R (* /*function*/)(Parameters...), std::string_view name, T value) {
  constexpr int kCandidates = (std::is_same_v<Parameters, T*> + ... + 0);
  static_assert(kCandidates > 0, "ascend_fake: this function has no output of that type");
  constexpr bool kFits[] = {std::is_same_v<Parameters, T*>...};
  std::string_view names = ParameterNames(api);
  for (size_t index = 0; index < sizeof...(Parameters); ++index) {
    names.remove_prefix(names.find_first_not_of("(, "));
    const std::string_view candidate = names.substr(0, names.find_first_of(",)"));
    names.remove_prefix(candidate.size());
    if (!kFits[index] || (kCandidates > 1 && candidate != name)) continue;
    return ValueQueues<>::Get().Push(api, index, [index, value](HookedCall& call) {
      call.Proceed();
      if (T* output = call.arg<T*>(index)) *output = value;
    });
  }
  throw std::invalid_argument("ascend_fake: " + (NameOf(api) + std::string(ParameterNames(api))) +
                              " has several outputs of that type, and none is called " + std::string(name));
}

// The switches as they are now, to tell later ones from those that an enclosing fixture set.
class InjectionMark {
 public:
  void ForgetLaterOnes() const {
    if (g_runtime_stub_mock != rt_name_) g_runtime_stub_mock.clear();
    if (g_acl_stub_mock != acl_name_) g_acl_stub_mock.clear();
    DropQueuedValues(Family::kRt, queued_);
    DropQueuedValues(Family::kAcl, queued_);
  }

 private:
  std::string rt_name_ = g_runtime_stub_mock;
  std::string acl_name_ = g_acl_stub_mock;
  uint64_t queued_ = values_queued;
};

}  // namespace ascend_fake::internal
