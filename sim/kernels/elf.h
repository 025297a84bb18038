// Reads what the runtime reads of a kernel binary. No offset or size in the file is trusted.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ascend_fake/api.h"

namespace ascend_fake::sim {

// The cores that a kernel's hardware task spans, in the runtime's numbering.
enum class Mix : uint8_t { kNone, kCubeOnly, kVectorOnly, kCubeLeads, kVectorLeads };

struct Extent {
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct KernelInfo {
  static constexpr uint32_t kDefaultArgumentCount = 128;

  std::string name;
  std::optional<uint64_t> tiling_key;
  rtKernelAttrType type = RT_KERNEL_ATTR_TYPE_CUBE;
  Mix mix = Mix::kNone;
  uint32_t ratio = 2;  // Of a mixed kernel: cores of the other kind for each leading one.
  uint32_t schedule_mode = 0;
  uint32_t argument_count = kDefaultArgumentCount;
  uint32_t static_buffer_bytes = 0;
  bool cross_core_sync = false;
  bool simt = false;

  // In the device image. A mixed pair has its cube half first; any other kernel has no second.
  Extent code;
  std::optional<Extent> vector_code;

  std::string_view meta;
  std::optional<std::vector<Extent>> parameters;  // Each lies within parameter_bytes.
  uint64_t parameter_bytes = 0;
};

struct ElfVariable {
  std::string_view name;
  Extent extent;  // Within the device image.
  bool global;
};

// The views point into the file's bytes.
struct ElfFile {
  std::vector<KernelInfo> kernels;  // In the order of the symbol table.
  absl::flat_hash_map<std::string, size_t> kernel_by_name;
  std::vector<ElfVariable> variables;
  std::string_view meta;
  bool sync_address_is_implicit = false;

  // What is copied to a device: `image`, then zeros up to `image_bytes`.
  std::string_view image;
  uint64_t image_bytes = 0;
};

bool HasElfMagic(std::string_view bytes);

// Turns a symbol into its kernel's name. Returns the half of a mixed kernel that it stood for.
Mix RemoveMixSuffix(std::string& name);

// Refuses a damaged file. `default_type` is that of kernels whose records and names give none.
ElfFile ReadElf(std::string_view bytes, rtKernelAttrType default_type);

// The values of a meta section's records of one type.
std::vector<std::string_view> MetaRecords(std::string_view section, uint32_t type);

}  // namespace ascend_fake::sim
