// What tests ask about a launch but the machine has no use for, and so does not journal. The rt recorder takes it at
// the call, while the caller's memory is still there.
#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>

#include "ascend_fake/api.h"
#include "ascend_fake/journal.h"
#include "ascend_fake/machine.h"

namespace ascend_fake::internal {

struct LaunchExtras {
  Api api;
  const void* caller_args = nullptr;  // Tells concurrent calls apart; null matches any.
  std::string dump = {};
  uint32_t control_type = UINT32_MAX;
  // From an rtArgsEx_t whose tiling slot the runtime does not patch.
  journal::Patch unused_tiling = {0, 0};
  uint8_t has_tiling = 0;
  LaunchExtras* older = nullptr;
};

// The bytes at a host or device address, or nothing: the address may be invented.
inline std::string ReadIfMapped(const void* address, uint64_t bytes) {
  constexpr uint64_t kMaxBytes = uint64_t{64} << 20;
  if (bytes == 0 || bytes > kMaxBytes) return {};
  std::string read(bytes, '\0');
  try {
    ReadDeviceBytes(read.data(), address, bytes);
  } catch (const std::out_of_range&) {
    const iovec to = {read.data(), bytes};
    const iovec from = {const_cast<void*>(address), bytes};
    if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != static_cast<ssize_t>(bytes)) return {};
  }
  return read;
}

// After the packed AICPU header come the address of the description and the address of its size.
inline std::string DumpOfCpuLaunch(const rtArgsEx_t& args) {
  constexpr size_t kHeaderBytes = 20;
  const void* addresses[2];
  if (args.args == nullptr || args.argsSize < kHeaderBytes + sizeof(addresses)) return {};
  const std::string words = ReadIfMapped(static_cast<const char*>(args.args) + kHeaderBytes, sizeof(addresses));
  if (words.empty()) return {};
  std::memcpy(addresses, words.data(), sizeof(addresses));
  uint64_t bytes = 0;
  ReadIfMapped(addresses[1], sizeof(bytes)).copy(reinterpret_cast<char*>(&bytes), sizeof(bytes));
  return ReadIfMapped(addresses[0], bytes);
}

inline std::string DumpOfControlTask(const uintptr_t* words, uint32_t count, uint32_t type) {
  const bool ffts_plus = type == RT_GNL_CTRL_TYPE_FFTS_PLUS || type == RT_GNL_CTRL_TYPE_FFTS_PLUS_FLAG;
  if (!ffts_plus || words == nullptr || count == 0 || words[0] == 0) return {};
  const auto& dump = reinterpret_cast<const rtFftsPlusTaskInfo_t*>(words[0])->fftsPlusDumpInfo;
  return ReadIfMapped(dump.loadDumpInfo, dump.loadDumpInfolen);
}

}  // namespace ascend_fake::internal
