// Typed questions about the chip that a tiling function runs for.
//
//   platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
//   context->SetBlockDim(platform.GetCoreNumAiv());
#pragma once

#include <cstdint>
#include <mutex>

#include "platform/soc_spec.h"

namespace fe {
class PlatFormInfos;
}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

enum class SocVersion {
  ASCEND910 = 0,
  ASCEND910B = 1,
  ASCEND310P = 2,
  ASCEND310B = 3,
  ASCEND950 = 4,
  ASCEND910_95 = ASCEND950,
  ASCEND910_93 = 13,  // never reported: these chips answer ASCEND910B
  RESERVED_VERSION = 99999,
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* platform) : platform_(platform) {}

  SocVersion GetSocVersion() const;
  NpuArch GetCurNpuArch() const;

  uint32_t GetCoreNum() const;
  uint32_t GetCoreNumAic() const;
  uint32_t GetCoreNumAiv() const;
  // The separate vector cores of an Ascend310P; 0 elsewhere.
  uint32_t GetCoreNumVector() const;
  // The block count that gives each of `slices` a vector core, when a kernel uses both kinds of core.
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const;
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const;

  // The bytes that a kernel may use, which can be fewer than the chip has.
  void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const;
  void ReserveLocalMemory(ReservedSize size);
  uint32_t GetLibApiWorkSpaceSize() const;
  uint32_t GetVecRegLen() const;

 private:
  fe::PlatFormInfos& Platform() const;

  fe::PlatFormInfos* platform_;
  uint32_t reserved_ub_bytes_ = 0;
};

// For host code that launches kernels without a context. Both give null for an unknown chip.
class PlatformAscendCManager {
 public:
  // The chip of the runtime that the program links.
  static PlatformAscendC* GetInstance();
  static PlatformAscendC* GetInstance(const char* soc_version);
};

}  // namespace platform_ascendc
