// Reads through a pointer that may lead nowhere. The kernel does the reading, so a bad one cannot crash the process.
#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <cstddef>

namespace ascend_fake::sim {

// How many bytes were read, or -1 with errno set.
inline ssize_t ReadUntrusted(void* to, const void* from, size_t bytes) {
  const iovec local = {to, bytes};
  const iovec remote = {const_cast<void*>(from), bytes};
  return process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
}

}  // namespace ascend_fake::sim
