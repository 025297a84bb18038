#include "sim/memory/pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <map>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "sim/core/refusal.h"

namespace ascend_fake::sim {
namespace {

// A process loses its locks on a file when it closes any descriptor of it, so each file is open only once.
std::map<ino_t, PageFile*>& OpenFiles() {
  static auto* const files = new std::map<ino_t, PageFile*>();
  return *files;
}

std::string FileName(pid_t owner) { return absl::StrCat("ascend_fake.", owner); }

[[noreturn]] void RefuseAsSystemDid(const char* what) {
  Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "The system refused to %s: %s.", what, std::strerror(errno));
}

}  // namespace

class PageFile : public Counted {
 public:
  PageFile(int file_descriptor, pid_t made_by) : descriptor(file_descriptor), owner(made_by) {
    struct stat status = {};
    fstat(descriptor, &status);
    inode_ = status.st_ino;
    OpenFiles()[inode_] = this;
  }

  ~PageFile() override {
    OpenFiles().erase(inode_);
    close(descriptor);
  }

  // After a fork, the inherited file is the parent's and the child gets another.
  static Ref<PageFile> Own() {
    const pid_t self = getpid();
    for (const auto& [inode, file] : OpenFiles()) {
      if (file->owner == self) return file;
    }
    const int descriptor = memfd_create(FileName(self).c_str(), MFD_CLOEXEC);
    if (descriptor < 0) RefuseAsSystemDid("create shared memory");
    auto file = Make<PageFile>(descriptor, self);
    fchmod(descriptor, S_IRUSR | S_IWUSR);
    file->Grow(kIndexedPages * HostPageBytes());
    return file;
  }

  static Ref<PageFile> Of(pid_t owner) {
    if (owner == getpid()) return Own();
    const std::string wanted = absl::StrCat("/memfd:", FileName(owner), " (deleted)");
    std::error_code error;
    std::filesystem::directory_iterator entry(absl::StrCat("/proc/", owner, "/fd"), error);
    if (error == std::errc::permission_denied) {
      Refuse(ACL_ERROR_RT_NO_PERMISSION, "Process %d does not let this one in. Run both as the same user.", owner);
    }
    for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
      std::error_code closed_meanwhile;
      struct stat status = {};
      if (std::filesystem::read_symlink(entry->path(), closed_meanwhile) != wanted) continue;
      if (stat(entry->path().c_str(), &status) != 0 || status.st_size == 0) continue;
      if (const auto known = OpenFiles().find(status.st_ino); known != OpenFiles().end()) return known->second;
      const int descriptor = open(entry->path().c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
      if (descriptor < 0) continue;
      auto file = Make<PageFile>(descriptor, owner);
      if (file->inode_ == status.st_ino) return file;
    }
    return nullptr;
  }

  // Returns the offset of the new bytes.
  uint64_t Grow(uint64_t bytes) {
    if (ftruncate(descriptor, size_ + bytes) != 0) RefuseAsSystemDid("enlarge shared memory");
    return std::exchange(size_, size_ + bytes);
  }

  // False if another process holds a lock that is in the way.
  bool Lock(int command, int16_t type, uint64_t offset, uint64_t bytes) const {
    struct flock range = {};
    range.l_type = type;
    range.l_whence = SEEK_SET;
    range.l_start = offset;
    range.l_len = bytes;
    int result = 0;
    do {
      result = fcntl(descriptor, command, &range);
    } while (result != 0 && errno == EINTR);
    return result == 0 && (command != F_GETLK || range.l_type == F_UNLCK);
  }

  void Erase(uint64_t offset, uint64_t bytes) const {
    fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes);
  }

  const int descriptor;
  const pid_t owner;
  uint32_t next_index = 0;
  absl::flat_hash_map<uint64_t, int> users;  // In this process, of the shared pages at each offset.

 private:
  ino_t inode_;
  uint64_t size_ = 0;
};

uint64_t HostPageBytes() { return sysconf(_SC_PAGESIZE); }

Ref<Pages> Pages::Create(uint64_t bytes) {
  const Ref<PageFile> file = PageFile::Own();
  return Make<Pages>(file, file->Grow(bytes), bytes);
}

Ref<Pages> Pages::CreateIndexed() {
  const Ref<PageFile> file = PageFile::Own();
  const uint64_t bytes = HostPageBytes();
  for (uint32_t tried = 0; tried < kIndexedPages; ++tried) {
    const uint64_t offset = file->next_index++ % kIndexedPages * bytes;
    if (file->users.contains(offset) || !file->Lock(F_SETLK, F_WRLCK, offset, bytes)) continue;
    file->Erase(offset, bytes);  // Its last user may have crashed.
    auto page = Make<Pages>(file, offset, bytes);
    page->Share();
    return page;
  }
  Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "This process shares %d things, the limit. Close some.", kIndexedPages);
}

Ref<Pages> Pages::OpenIndexed(pid_t owner, uint32_t index) {
  const Ref<PageFile> file = PageFile::Of(owner);
  if (!file) return nullptr;
  auto page = Make<Pages>(file, index * HostPageBytes(), HostPageBytes());
  page->Share();
  return page;
}

Pages::Pages(Ref<PageFile> file, uint64_t offset, uint64_t bytes)
    : file_(std::move(file)), offset_(offset), bytes_(bytes) {}

Pages::~Pages() {
  if (!shared_) {
    if (made_by_this_process()) file_->Erase(offset_, bytes_);
    return;
  }
  if (--file_->users[offset_] != 0) return;
  file_->users.erase(offset_);
  // Letting go first means that of two processes that leave together, one finds the pages unused.
  file_->Lock(F_SETLK, F_UNLCK, offset_, bytes_);
  if (!file_->Lock(F_SETLK, F_WRLCK, offset_, bytes_)) return;
  file_->Erase(offset_, bytes_);
  file_->Lock(F_SETLK, F_UNLCK, offset_, bytes_);
}

Ref<Pages> Pages::Sibling(uint64_t offset, uint64_t bytes) const {
  auto pages = Make<Pages>(file_, offset, bytes);
  pages->Share();
  return pages;
}

void Pages::Share() {
  if (!std::exchange(shared_, true)) ++file_->users[offset_];
  file_->Lock(F_SETLKW, F_RDLCK, offset_, bytes_);
}

bool Pages::UsedByAnotherProcess() const { return !file_->Lock(F_GETLK, F_WRLCK, offset_, bytes_); }

char* Pages::MapAt(void* address) const {
  const int flags = MAP_SHARED | (address != nullptr ? MAP_FIXED : 0);
  void* mapped = mmap(address, bytes_, PROT_READ | PROT_WRITE, flags, file_->descriptor, offset_);
  if (mapped == MAP_FAILED) RefuseAsSystemDid("map memory (see vm.max_map_count)");
  return static_cast<char*>(mapped);
}

bool Pages::made_by_this_process() const { return file_->owner == getpid(); }

}  // namespace ascend_fake::sim
