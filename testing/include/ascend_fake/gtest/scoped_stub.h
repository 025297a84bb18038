// Swaps in a stub for a scope.
//
//   #include "ascend_fake/acl_runtime_stub.h"
//
//   struct NoMemory : ge::AclRuntimeStub {
//     aclError aclrtMalloc(void**, size_t, aclrtMemMallocPolicy) override { return ACL_ERROR_RT_MEMORY_ALLOCATION; }
//   };
//   ascend_fake::ScopedStub<NoMemory> stub;
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "ascend_fake/stub_base.h"

namespace ascend_fake {

// `Stub` derives from ge::RuntimeStub or ge::AclRuntimeStub. It serves every thread, scopes nest, and it is destroyed
// when the scope has ended and the last call has left it.
template <typename Stub>
class ScopedStub {
 public:
  explicit ScopedStub(std::shared_ptr<Stub> stub)
      : stub_(std::move(stub)),
        scope_(internal::PushStub(Stub::kFamily, static_cast<Base>(stub_.get()), internal::Owned::From(stub_))) {}

  template <typename... Args, typename = std::enable_if_t<std::is_constructible_v<Stub, Args...>>>
  explicit ScopedStub(Args&&... args) : ScopedStub(std::make_shared<Stub>(std::forward<Args>(args)...)) {}

  ScopedStub(const ScopedStub&) = delete;
  ScopedStub& operator=(const ScopedStub&) = delete;
  ~ScopedStub() { internal::PopStub(scope_); }

  Stub& operator*() const { return *stub_; }
  Stub* operator->() const { return stub_.get(); }

 private:
  using Base = decltype(Stub::GetInstance());

  std::shared_ptr<Stub> stub_;
  uint64_t scope_;
};

}  // namespace ascend_fake
