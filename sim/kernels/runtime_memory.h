// Device memory that the runtime keeps for itself.
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/devices/device.h"
#include "sim/memory/buffer.h"

namespace ascend_fake::sim {

// A block on one device, made on first use and again after a reset. It is no leak and takes none of the capacity.
class RuntimeBlock {
 public:
  // `device` is the current one. A new block holds `contents`, then zeros.
  char* Address(const Device& device, uint64_t bytes, const char* name, std::string_view contents = {});

  // Queued launches may still point to the block, as the real runtime lets them.
  void Free();

 private:
  // A buffer's record is reused once it is freed.
  bool IsLive() const { return buffer_ != nullptr && buffer_->live && buffer_->made.call == made_by_call_; }

  Buffer* buffer_ = nullptr;
  uint64_t made_by_call_ = 0;
  uint64_t epoch_ = 0;
};

inline constexpr uint32_t kSyncAreaBytes = 32;
inline constexpr uint32_t kOverflowAreaBytes = 512;

// Whether the chip has FFTS+ tasks, and with them kernels that take the hardware sync address.
inline bool ChipHasFftsPlus() { return ThisChip().Is("Ascend910B") || ThisChip().Is("Ascend910_93"); }

// Of the current device and context.
void* HardwareSyncAddress();
void* OverflowAddress();

}  // namespace ascend_fake::sim
