#include "ascend_fake/platform.h"

#include <cstdlib>
#include <mutex>

#include "fakers/diagnostics.h"
#include "platform/platform_info.h"
#include "tiling/platform/platform_ascendc.h"

// Weak, so that operator code links without the runtime.
extern "C" [[gnu::weak]] const char* aclrtGetSocName();

using ascend_fake::internal::LogError;

namespace {

std::mutex platform_mutex;

std::string Value(fe::PlatFormInfos& platform, const char* section, const char* key) {
  std::string value;
  platform.GetPlatformRes(section, key, value);
  return value;
}

uint64_t Number(fe::PlatFormInfos& platform, const char* section, const char* key) {
  return std::strtoull(Value(platform, section, key).c_str(), nullptr, 10);
}

uint32_t CoreCount(fe::PlatFormInfos& platform, const char* key) {
  return static_cast<uint32_t>(Number(platform, "SoCInfo", key));
}

}  // namespace

namespace fe {

class PlatFormInfosImpl {
 public:
  std::map<std::string, std::map<std::string, std::string>> sections;
  std::map<std::string, std::vector<std::string>> ai_core_intrinsics;
  std::map<std::string, std::vector<std::string>> vector_core_intrinsics;
};

PlatFormInfosImpl& PlatFormInfos::Shared() {
  if (impl_ == nullptr) Init();
  return *impl_;
}

bool PlatFormInfos::Init() {
  impl_ = std::make_shared<PlatFormInfosImpl>();
  return true;
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, Section& values) {
  const std::lock_guard lock(platform_mutex);
  const auto found = Shared().sections.find(section);
  if (found == Shared().sections.end()) return false;
  values = found->second;
  return true;
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key, std::string& value) {
  Section values;
  if (!GetPlatformRes(section, values) || values.count(key) == 0) return false;
  value = values[key];
  return true;
}

void PlatFormInfos::SetPlatformRes(const std::string& section, Section& values) {
  const std::lock_guard lock(platform_mutex);
  Shared().sections[section] = values;
}

bool PlatFormInfos::GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) {
  return GetPlatformRes(section, key, value);
}

bool PlatFormInfos::GetPlatformResWithLock(const std::string& section, Section& values) {
  return GetPlatformRes(section, values);
}

void PlatFormInfos::SetPlatformResWithLock(const std::string& section, Section& values) {
  SetPlatformRes(section, values);
}

PlatFormInfos::Intrinsics PlatFormInfos::GetAICoreIntrinsicDtype() { return Shared().ai_core_intrinsics; }
PlatFormInfos::Intrinsics PlatFormInfos::GetVectorCoreIntrinsicDtype() { return Shared().vector_core_intrinsics; }
void PlatFormInfos::SetAICoreIntrinsicDtype(Intrinsics& intrinsics) { Shared().ai_core_intrinsics = intrinsics; }
void PlatFormInfos::SetVectorCoreIntrinsicDtype(Intrinsics& intrinsics) {
  Shared().vector_core_intrinsics = intrinsics;
}

uint32_t PlatFormInfos::GetCoreNum() const { return core_count_; }
uint32_t PlatFormInfos::GetCoreNumWithLock() const { return core_count_; }
void PlatFormInfos::SetCoreNum(const uint32_t& count) { core_count_ = count; }

void PlatFormInfos::SetCoreNumByCoreType(const std::string& core_type) {
  const bool mixed_vector = core_type == "MIX_AIV" || core_type == "MIX_VECTOR_CORE";
  core_count_ = GetCoreNumByType(mixed_vector ? "VectorCore" : core_type);
}

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& core_type) {
  return CoreCount(*this, core_type == "VectorCore" || core_type == "AIV" ? "vector_core_cnt" : "ai_core_cnt");
}

void PlatFormInfos::GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes) {
  constexpr const char* kKeys[] = {"l0_a_size", "l0_b_size", "l0_c_size",  "l1_size",
                                   "l2_size",   "ub_size",   "memory_size"};
  const char* section = memory == LocalMemType::L2 || memory == LocalMemType::HBM ? "SoCInfo" : "AICoreSpec";
  const auto index = static_cast<size_t>(memory);
  bytes = index < std::size(kKeys) ? Number(*this, section, kKeys[index]) : 0;
}

PlatformInfoManager& PlatformInfoManager::Instance() {
  static auto* const manager = new PlatformInfoManager;
  return *manager;
}

PlatformInfoManager& PlatformInfoManager::GeInstance() { return Instance(); }

uint32_t PlatformInfoManager::GetPlatformInfos(const std::string& soc_version, PlatFormInfos& platform,
                                               OptionalInfos& options) {
  const ascend_fake::Chip* chip = ascend_fake::FindChip(soc_version);
  if (chip == nullptr) {
    LogError(ascend_fake::internal::UnknownChip(soc_version));
    return UINT32_MAX;
  }
  platform = ascend_fake::PlatformOf(*chip);
  options = options_;
  options.SetSocVersion(chip->name);
  return 0;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatFormInfos& platform, OptionalInfos& options) {
  return GetPlatformInfos(options_.GetSocVersion(), platform, options);
}

}  // namespace fe

namespace platform_ascendc {
namespace {

bool HasSplitCores(fe::PlatFormInfos& platform) {
  return Value(platform, "SoCInfo", "core_type_list") == "CubeCore,VectorCore";
}

}  // namespace

fe::PlatFormInfos& PlatformAscendC::Platform() const {
  if (platform_ == nullptr) {
    ascend_fake::internal::Stop(
        "PlatformAscendC was given a null platform. Pass ascend_fake::PlatformOf(chip) to the faker's PlatformInfo.");
  }
  return *platform_;
}

SocVersion PlatformAscendC::GetSocVersion() const {
  constexpr std::pair<const char*, SocVersion> kFamilies[] = {
      {"Ascend910", SocVersion::ASCEND910},     {"Ascend910B", SocVersion::ASCEND910B},
      {"Ascend910_93", SocVersion::ASCEND910B}, {"Ascend310P", SocVersion::ASCEND310P},
      {"Ascend310B", SocVersion::ASCEND310B},   {"Ascend950", SocVersion::ASCEND950},
  };
  const std::string family = Value(Platform(), "version", "Short_SoC_version");
  for (const auto& [name, version] : kFamilies) {
    if (family == name) return version;
  }
  return SocVersion::RESERVED_VERSION;
}

NpuArch PlatformAscendC::GetCurNpuArch() const {
  const uint64_t arch = Number(Platform(), "version", "NpuArch");
  return arch == 0 ? NpuArch::DAV_RESV : static_cast<NpuArch>(arch);
}

uint32_t PlatformAscendC::GetCoreNum() const { return Platform().GetCoreNum(); }

uint32_t PlatformAscendC::GetCoreNumAic() const {
  return CoreCount(Platform(), HasSplitCores(Platform()) ? "cube_core_cnt" : "ai_core_cnt");
}

uint32_t PlatformAscendC::GetCoreNumAiv() const {
  return CoreCount(Platform(), HasSplitCores(Platform()) ? "vector_core_cnt" : "ai_core_cnt");
}

uint32_t PlatformAscendC::GetCoreNumVector() const {
  return GetSocVersion() == SocVersion::ASCEND310P ? CoreCount(Platform(), "vector_core_cnt") : 0;
}

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
  const uint32_t slices_per_block = cube_cores == 0 ? 1 : std::max(vector_cores / cube_cores, 1U);
  const uint32_t blocks = slices / slices_per_block + (slices % slices_per_block == 0 ? 0 : 1);
  if (slices_per_block != 2 || blocks <= cube_cores) return blocks;
  LogError(slices, " slices need ", blocks, " blocks, but there are ", cube_cores, " cube cores");
  return 0;
}

uint32_t PlatformAscendC::CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
  return CalcTschNumBlocks(slices, cube_cores, vector_cores);
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
  if (memory == CoreMemType::FB || memory == CoreMemType::BT) {
    const char* key = memory == CoreMemType::FB ? "fb0_size" : "bt_size";
    if (Value(Platform(), "AICoreSpec", key).empty())
      LogError("the platform has no ", key, " in its AICoreSpec section");
    bytes = Number(Platform(), "AICoreSpec", key);
    return;
  }
  Platform().GetLocalMemSize(static_cast<fe::LocalMemType>(memory), bytes);
  constexpr uint64_t kKeptForCoreMessages = 256;
  const bool has_messages =
      GetSocVersion() == SocVersion::ASCEND910B && (memory == CoreMemType::UB || memory == CoreMemType::L1);
  const uint64_t kept =
      (has_messages ? kKeptForCoreMessages : 0) + (memory == CoreMemType::UB ? reserved_ub_bytes_ : 0);
  bytes -= std::min(bytes, kept);
}

void PlatformAscendC::ReserveLocalMemory(ReservedSize size) { reserved_ub_bytes_ = 8192U << static_cast<int>(size); }

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const {
  switch (GetCurNpuArch()) {
    case NpuArch::DAV_RESV:
      LogError("the platform has no NpuArch in its version section");
      return UINT32_MAX;
    case NpuArch::DAV_5102:
    case NpuArch::DAV_5162:
      return 1U << 10;
    case NpuArch::DAV_2201:
    case NpuArch::DAV_3510:
    case NpuArch::DAV_9201:
    case NpuArch::DAV_9202:
      return 16U << 20;
    default:
      return 2U << 20;
  }
}

uint32_t PlatformAscendC::GetVecRegLen() const {
  const uint64_t bytes = Number(Platform(), "AICoreSpec", "vector_reg_width");
  return static_cast<uint32_t>(bytes != 0 ? bytes : 2 * Number(Platform(), "AICoreSpec", "vec_calc_size"));
}

PlatformAscendC* PlatformAscendCManager::GetInstance() { return GetInstance(nullptr); }

PlatformAscendC* PlatformAscendCManager::GetInstance(const char* soc_version) {
  if (soc_version == nullptr && aclrtGetSocName != nullptr) soc_version = aclrtGetSocName();
  const std::string_view name = soc_version == nullptr ? "" : soc_version;
  const ascend_fake::Chip* chip = ascend_fake::FindChip(name);
  if (chip == nullptr) {
    LogError(ascend_fake::internal::UnknownChip(name));
    return nullptr;
  }
  static auto* const instances = [] {
    auto* all = new std::vector<PlatformAscendC>;
    for (const ascend_fake::Chip& each : ascend_fake::kChips)
      all->emplace_back(new fe::PlatFormInfos(ascend_fake::PlatformOf(each)));
    return all;
  }();
  return &(*instances)[chip - ascend_fake::kChips];
}

}  // namespace platform_ascendc
