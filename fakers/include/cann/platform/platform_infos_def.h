// A chip's description: text values by section and key. ascend_fake::PlatformOf fills one from the chip table.
//
//   std::string bytes;
//   platform->GetPlatformRes("AICoreSpec", "ub_size", bytes);
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

// CANN's header puts these in the global namespace, and operator code counts on it.
using std::map;     // NOLINT(google-global-names-in-headers)
using std::string;  // NOLINT(google-global-names-in-headers)
using std::vector;  // NOLINT(google-global-names-in-headers)

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfosImpl;

// Copies share their sections. The WithLock forms are the same as the others, which lock too.
class PlatFormInfos {
  using Section = std::map<std::string, std::string>;
  using Intrinsics = std::map<std::string, std::vector<std::string>>;

 public:
  // Starts again with no sections.
  bool Init();

  bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value);
  bool GetPlatformRes(const std::string& section, Section& values);
  void SetPlatformRes(const std::string& section, Section& values);
  bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value);
  bool GetPlatformResWithLock(const std::string& section, Section& values);
  void SetPlatformResWithLock(const std::string& section, Section& values);

  Intrinsics GetAICoreIntrinsicDtype();
  Intrinsics GetVectorCoreIntrinsicDtype();
  void SetAICoreIntrinsicDtype(Intrinsics& intrinsics);
  void SetVectorCoreIntrinsicDtype(Intrinsics& intrinsics);

  // What SetCoreNum or SetCoreNumByCoreType last chose.
  uint32_t GetCoreNum() const;
  uint32_t GetCoreNumWithLock() const;
  void SetCoreNum(const uint32_t& count);
  void SetCoreNumByCoreType(const std::string& core_type);
  uint32_t GetCoreNumByType(const std::string& core_type);

  // 0 if the description has no such entry.
  void GetLocalMemSize(const LocalMemType& memory, uint64_t& bytes);

 private:
  PlatFormInfosImpl& Shared();

  uint32_t core_count_ = 0;
  std::shared_ptr<PlatFormInfosImpl> impl_;
};

// Choices made for one compilation.
class OptionalInfos {
 public:
  bool Init() {
    *this = {};
    return true;
  }
  std::string GetSocVersion() const { return soc_version_; }
  std::string GetCoreType() const { return core_type_; }
  uint32_t GetAICoreNum() const { return core_count_; }
  void SetSocVersion(const std::string& soc_version) { soc_version_ = soc_version; }
  void SetCoreType(const std::string& core_type) { core_type_ = core_type; }
  void SetAICoreNum(uint32_t count) { core_count_ = count; }

 private:
  std::string soc_version_;
  std::string core_type_;
  uint32_t core_count_ = 0;
};

}  // namespace fe
