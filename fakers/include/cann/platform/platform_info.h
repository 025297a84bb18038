// Chip descriptions by name, from ascend_fake's chip table.
//
//   fe::PlatformInfoManager::Instance().GetPlatformInfos("Ascend910B3", platform, options);
#pragma once

#include <array>
#include <string>
#include <unordered_set>

#include "platform/platform_infos_def.h"

namespace fe {

// The getters give 0 on success. For an unknown chip they log an error and give 0xffffffff.
class PlatformInfoManager {
 public:
  static PlatformInfoManager& Instance();
  static PlatformInfoManager& GeInstance();

  uint32_t GetPlatformInfos(const std::string& soc_version, PlatFormInfos& platform, OptionalInfos& options);
  // For the chip that SetOptionalCompilationInfo named.
  uint32_t GetPlatformInfoWithOutSocVersion(PlatFormInfos& platform, OptionalInfos& options);
  void SetOptionalCompilationInfo(const OptionalInfos& options) { options_ = options; }

 private:
  OptionalInfos options_;
};

}  // namespace fe
