// Memory that can be mapped at several addresses, and by several processes.
//
// A process keeps all its pages in one sparse, nameless file, so any number of them cost one descriptor. Another
// process opens that file through /proc, which the kernel allows only to the same user. Whoever uses shared pages holds
// a lock on them, and the last to let go frees them; locks and file vanish with their processes, even in a crash.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "sim/core/object.h"

namespace ascend_fake::sim {

class PageFile;

// The file starts with this many single pages, which are found by their index and reused.
inline constexpr uint32_t kIndexedPages = 1U << 18;

uint64_t HostPageBytes();

class Pages : public Counted {
 public:
  // Zeros. These refuse if the system has no room.
  static Ref<Pages> Create(uint64_t bytes);
  static Ref<Pages> CreateIndexed();

  // Null if `owner` has no pages. Refuses if the system forbids it.
  static Ref<Pages> OpenIndexed(pid_t owner, uint32_t index);

  Pages(Ref<PageFile> file, uint64_t offset, uint64_t bytes);
  ~Pages() override;

  // Other pages of the same file, which their owner has shared.
  Ref<Pages> Sibling(uint64_t offset, uint64_t bytes) const;

  // From now on they last until no process uses them.
  void Share();
  bool UsedByAnotherProcess() const;

  // Anywhere if `address` is null. Refuses if the system does.
  char* MapAt(void* address) const;

  uint64_t offset() const { return offset_; }
  uint64_t bytes() const { return bytes_; }
  bool made_by_this_process() const;

 private:
  const Ref<PageFile> file_;
  const uint64_t offset_;
  const uint64_t bytes_;
  bool shared_ = false;
};

}  // namespace ascend_fake::sim
