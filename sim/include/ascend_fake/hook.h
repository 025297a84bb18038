// The point that every call of the C API passes before it reaches the installed stub. Faults, mocks and scoped
// interception are built on it; tests use those.
//
//   ascend_fake::ScopedHook hook(Api::aclrtMalloc, [](ascend_fake::HookedCall& call) {
//     call.arg<size_t>(1) > 1024 ? call.Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION) : call.Proceed();
//   });
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "ascend_fake/edge.h"

namespace ascend_fake {

// A call on its way. A hook that neither proceeds nor sets the result makes the call return zero.
class HookedCall {
 public:
  HookedCall(const HookedCall&) = delete;
  HookedCall& operator=(const HookedCall&) = delete;

  Api api() const { return api_; }
  const void* site() const { return site_; }

  // Whether the function returns aclError or rtError_t.
  bool returns_status() const { return returns_status_; }

  // T must be the parameter's or the result's own type. Changing an argument changes what Proceed passes on.
  template <typename T>
  T& arg(size_t index) {
    return *static_cast<T*>(args_[index]);
  }
  template <typename T>
  T& result() {
    return *static_cast<T*>(result_);
  }

  // Runs the older hooks and then the installed stub, and stores the result.
  virtual void Proceed() = 0;

  // Makes the call fail as a refusal does: the result (zero or null if it is no status), the last error and the
  // message.
  virtual void Refuse(int32_t code) = 0;

 protected:
  HookedCall(Api api, const void* site, void* const* args, void* result, bool returns_status)
      : api_(api), site_(site), args_(args), result_(result), returns_status_(returns_status) {}
  ~HookedCall() = default;

 private:
  Api api_;
  const void* site_;
  void* const* args_;
  void* result_;
  bool returns_status_;
};

namespace internal {

// Api::kCount hooks every function. The newest hook runs first.
ASCEND_FAKE_EXPORT uint64_t AddHook(Api api, Closure<HookedCall&> hook);

// Does not wait for calls on other threads: the last of them to leave the hook destroys it.
ASCEND_FAKE_EXPORT void RemoveHook(uint64_t id);

// A hook for state that changes without telling us, such as a global string. It is asked on every call, so it must be
// quick; a result other than 0 refuses the call with that code. Null removes it.
ASCEND_FAKE_EXPORT void SetScreen(int32_t (*screen)(Api));

}  // namespace internal

// `hook` runs on the calling thread, outside the machine's lock, and may call the C API.
class ScopedHook {
 public:
  template <typename F>
  ScopedHook(Api api, F hook) : id_(internal::AddHook(api, internal::Closure<HookedCall&>::From(std::move(hook)))) {}
  ScopedHook(const ScopedHook&) = delete;
  ScopedHook& operator=(const ScopedHook&) = delete;
  ~ScopedHook() { internal::RemoveHook(id_); }

 private:
  uint64_t id_;
};

}  // namespace ascend_fake
