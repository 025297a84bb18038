// Findings: bugs that hardware would let through, crash on or hang on.
//
//   ascend_fake::ScopedDisable no_leak_check(ascend_fake::FindingId::kLeak);
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "ascend_fake/edge.h"

namespace ascend_fake {

enum class FindingId : uint8_t {
  kStreamRace,
  kHostBufferRace,
  kUseAfterFree,
  kOutOfBounds,
  kHostAccess,
  kInvalidFree,
  kInvalidHandle,
  kDeadlock,
  kLeak,
  kNotSimulated,
};

// In the order of FindingId.
inline constexpr std::string_view kFindingNames[] = {
    "stream-race",  "host-buffer-race", "use-after-free", "out-of-bounds", "host-access",
    "invalid-free", "invalid-handle",   "deadlock",       "leak",          "not-simulated",
};

constexpr std::string_view NameOf(FindingId id) { return kFindingNames[static_cast<size_t>(id)]; }

class FindingSet {
 public:
  constexpr FindingSet() = default;
  constexpr FindingSet(FindingId id) : bits_(Bit(id)) {}  // NOLINT(google-explicit-constructor)
  constexpr FindingSet(std::initializer_list<FindingId> ids) {
    for (FindingId id : ids) bits_ |= Bit(id);
  }

  static constexpr FindingSet All() { return FindingSet((1U << (sizeof(kFindingNames) / sizeof(*kFindingNames))) - 1); }

  constexpr bool Has(FindingId id) const { return (bits_ & Bit(id)) != 0; }
  constexpr FindingSet With(FindingSet other) const { return FindingSet(bits_ | other.bits_); }
  constexpr FindingSet Without(FindingSet other) const { return FindingSet(bits_ & ~other.bits_); }

 private:
  constexpr explicit FindingSet(uint32_t bits) : bits_(bits) {}
  static constexpr uint32_t Bit(FindingId id) { return 1U << static_cast<unsigned>(id); }

  uint32_t bits_ = 0;
};

namespace internal {

// One of the calls that a finding is about.
struct CallView {
  uint64_t call = 0;  // The call's number on this machine, from 1; 0 if no call is involved.
  const void* site = nullptr;
  std::string_view function;
  std::string_view kernel;
  void* stream = nullptr;  // Null for the host.
  bool write = false;
  uint64_t begin = 0;  // Offsets in the buffer.
  uint64_t end = 0;
};

struct FindingView {
  FindingId id;
  bool warning;             // The evidence is too weak to fail a test.
  std::string_view detail;  // Such as "read-after-write"; may be empty.
  std::string_view draft;   // The message before its call sites are looked up: pass it to RenderMessage.
  uint64_t count;
  CallView first;      // The earlier call.
  CallView second;     // The later call, if two are involved.
  const void* object;  // The buffer's base or the handle.
  std::string_view object_name;
  uint64_t begin;  // The bytes concerned, as offsets in the buffer.
  uint64_t end;
};

// While collecting, findings wait for VisitFindings instead of going to standard error and the exit status. Calls nest.
ASCEND_FAKE_EXPORT void StartCollectingFindings();
ASCEND_FAKE_EXPORT void StopCollectingFindings();

// Visits the findings since the last ForgetFindings or StartMachine, oldest first.
ASCEND_FAKE_EXPORT void VisitFindings(Visitor<const FindingView&> visit);
ASCEND_FAKE_EXPORT void ForgetFindings();

// Reads debug information, which is slow: render only what a person will see.
ASCEND_FAKE_EXPORT void RenderMessage(std::string_view draft, uint64_t count, Visitor<std::string_view> receive);

// Gives "file.cc:12 in Function()", as much of that as is known, or nothing.
ASCEND_FAKE_EXPORT void RenderSite(const void* site, Visitor<std::string_view> receive);

ASCEND_FAKE_EXPORT void SuppressFindings(FindingSet ids, bool suppress);

}  // namespace internal

// Turns findings off, on every thread, for what is called, queued or allocated in a scope.
class ScopedDisable {
 public:
  explicit ScopedDisable(FindingSet ids) : ids_(ids) { internal::SuppressFindings(ids_, true); }
  ScopedDisable(const ScopedDisable&) = delete;
  ScopedDisable& operator=(const ScopedDisable&) = delete;
  ~ScopedDisable() { internal::SuppressFindings(ids_, false); }

 private:
  FindingSet ids_;
};

}  // namespace ascend_fake
