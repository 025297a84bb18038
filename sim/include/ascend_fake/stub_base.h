// What ge::RuntimeStub and ge::AclRuntimeStub share: the slots that decide which stub a call reaches. In order of
// precedence: the calling thread's (Install), the innermost scope's, the process's (SetInstance), the default.
#pragma once

#include <cstdint>
#include <memory>

#include "ascend_fake/edge.h"

namespace ascend_fake::internal {

enum class Family : uint8_t { kRt, kAcl };

// Null where the default stub applies.
ASCEND_FAKE_EXPORT void* InstalledStub(Family family);

ASCEND_FAKE_EXPORT void SetThreadStub(Family family, void* stub);

// The old stub's owner is released when the last call in progress has left it.
ASCEND_FAKE_EXPORT void SetProcessStub(Family family, void* stub, Owned owner);

// Installs a stub for every thread, hiding the calling thread's own. Scopes may end in any order. Without an owner,
// PopStub waits until no other thread is inside the stub, so that the caller can destroy it.
ASCEND_FAKE_EXPORT uint64_t PushStub(Family family, void* stub, Owned owner);
ASCEND_FAKE_EXPORT void PopStub(uint64_t scope);

// Puts the process's and the calling thread's slots of both families back as they were at its construction.
class ASCEND_FAKE_EXPORT StubRestorer {
 public:
  StubRestorer();
  StubRestorer(const StubRestorer&) = delete;
  StubRestorer& operator=(const StubRestorer&) = delete;
  ~StubRestorer();

 private:
  struct Saved;
  Saved* saved_;
};

ASCEND_FAKE_EXPORT uint32_t NewRecorderId();

template <typename Stub, Family kStubFamily>
class ASCEND_FAKE_EXPORT StubBase {
 public:
  static constexpr Family kFamily = kStubFamily;

  // The stub that a call from this thread would reach now.
  static Stub* GetInstance() {
    void* installed = InstalledStub(kFamily);
    return installed != nullptr ? static_cast<Stub*>(installed) : Stub::Default();
  }

  // For every thread. Safe while others call.
  static void SetInstance(const std::shared_ptr<Stub>& stub) { SetProcessStub(kFamily, stub.get(), Owned::From(stub)); }
  static void Reset() { SetProcessStub(kFamily, nullptr, {}); }

  // For the calling thread, which keeps ownership.
  static void Install(Stub* stub) { SetThreadStub(kFamily, stub); }
  static void UnInstall(Stub* /*stub*/) { SetThreadStub(kFamily, nullptr); }

  // Marks the journal entries of the calls that reached this stub.
  uint32_t recorder_id() const { return recorder_id_; }

 private:
  friend Stub;
  StubBase() = default;  // NOLINT(bugprone-crtp-constructor-accessibility): old tests define private as public.

  uint32_t recorder_id_ = NewRecorderId();
};

}  // namespace ascend_fake::internal
