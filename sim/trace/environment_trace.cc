#include "sim/trace/environment_trace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "ascend_fake/trace.h"
#include "sim/core/call.h"

namespace ascend_fake::sim {
namespace {

struct EnvironmentTrace {
  std::filesystem::path path;  // Absolute, since the program may change directory.
  pid_t owner;                 // The process that may write `path` itself; 0 if that is not in this family.
  Timeline timeline;
};

EnvironmentTrace* recording = nullptr;

// Whether this process gets the file. The descriptor stays open to hold the lock, which tells a child that inherits the
// variable to write elsewhere.
bool Claim(const char* path) {
  const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  struct stat status = {};
  if (descriptor >= 0 && fstat(descriptor, &status) == 0) {
    if (!S_ISREG(status.st_mode)) return true;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor);
      return false;
    }
    // Otherwise a run that crashes would leave an earlier run's trace to be taken for its own.
    if (ftruncate(descriptor, 0) == 0) return true;
  }
  Stop(absl::StrCat("ASCEND_FAKE_TRACE is \"", path, "\", which cannot be written: ", std::strerror(errno), "."));
}

}  // namespace

void StartTraceFromEnvironment() {
  const char* path = std::getenv("ASCEND_FAKE_TRACE");
  if (path == nullptr || *path == '\0') return;
  const pid_t owner = Claim(path) ? getpid() : 0;
  recording = new EnvironmentTrace{std::filesystem::absolute(path), owner, {}};
}

void FinishTrace() {
  if (recording == nullptr) return;
  std::filesystem::path path = recording->path;
  if (getpid() != recording->owner) {
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return;
    path.replace_extension(absl::StrCat(".", getpid(), path.extension().string()));
  }
  try {
    recording->timeline.WriteTrace(path.string());
  } catch (const std::system_error& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}

}  // namespace ascend_fake::sim
