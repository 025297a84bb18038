// A finding as a test sees it.
//
//   for (const ascend_fake::Finding& finding : ascend_fake::Findings()) std::cout << finding.message();
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

#include "ascend_fake/finding.h"

namespace ascend_fake {

class Finding {
 public:
  // One of the calls that a finding is about.
  struct Call {
    explicit Call(const internal::CallView& view)
        : number(view.call),
          function(view.function),
          kernel(view.kernel),
          stream(view.stream),
          write(view.write),
          begin(view.begin),
          end(view.end) {}

    uint64_t number;  // From 1 on each machine; 0 if there is no such call.
    std::string function;
    std::string kernel;
    void* stream;  // Null for the host.
    bool write;
    uint64_t begin;  // Offsets in the buffer.
    uint64_t end;
  };

  Finding(const internal::FindingView& view, std::string_view when)
      : id(view.id),
        warning(view.warning),
        detail(view.detail),
        count(view.count),
        first(view.first),
        second(view.second),
        object(view.object),
        object_name(view.object_name),
        begin(view.begin),
        end(view.end),
        circumstance(when),
        draft_(view.draft) {}

  // The whole report. The first one of a process reads debug information, which is slow.
  std::string message() const {
    std::string text;
    internal::RenderMessage(draft_, count, [&](std::string_view rendered) { text = rendered; });
    return text;
  }

  bool HasSameMessageAs(const Finding& other) const { return draft_ == other.draft_; }

  FindingId id;
  bool warning;        // The evidence is too weak to fail a test.
  std::string detail;  // Such as "read-after-write"; may be empty.
  uint64_t count;      // How often it happened.
  Call first;
  Call second;
  const void* object;       // The buffer's base or the handle.
  std::string object_name;  // As messages give it, such as `buffer "weights"`.
  uint64_t begin;           // The bytes concerned, as offsets in the buffer.
  uint64_t end;
  std::string circumstance;  // Such as the call that a sweep had made fail; usually empty.

 private:
  std::string draft_;
};

inline std::ostream& operator<<(std::ostream& out, FindingId id) { return out << NameOf(id); }

inline std::ostream& operator<<(std::ostream& out, const Finding& finding) {
  if (!finding.circumstance.empty()) out << finding.circumstance << '\n';
  return out << finding.message();
}

}  // namespace ascend_fake
