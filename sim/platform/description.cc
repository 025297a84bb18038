#include "sim/platform/description.h"

#include <cstdlib>

#include "ascend_fake/chip_spec.h"

namespace ascend_fake::sim {
namespace {

struct GivenName {
  const char* name = nullptr;
};

// 0 on the chips that have no SIMT unit.
int64_t SimtLimit(uint32_t attribute) {
  if (!ThisChip().Is("Ascend950")) return 0;
  if (attribute == RT_DEV_ATTR_WARP_SIZE) return 32;
  if (attribute == RT_DEV_ATTR_UBUF_PER_VECTOR_CORE) return 216 << 10;
  const bool of_grid = attribute >= RT_DEV_ATTR_MAX_GRID_DIM_X && attribute <= RT_DEV_ATTR_MAX_BLOCK_PER_GRID;
  return of_grid ? 65535 : 2048;
}

}  // namespace

const char* SocName() {
  // Read on every call, since tests change it in mid-run.
  const char* mocked = std::getenv("MOCK_SOC_VERSION");
  if (mocked != nullptr && *mocked != '\0') return Intern(mocked);
  const char* given = PerMachine<GivenName>().name;
  return given != nullptr && Lenient() ? given : ThisChip().name;
}

void SetSocName(std::string_view name) {
  if (name != ThisChip().name) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The chip is %s, not %s. See MachineOptions::soc.", ThisChip().name,
                   Quote(name));
  }
  PerMachine<GivenName>().name = Intern(name);
}

std::optional<std::string> SocSpec(std::string_view section, std::string_view key) {
  const Chip* named = FindChip(SocName());
  const auto values = SpecOf(named != nullptr ? *named : ThisChip())[std::string(section)];
  const auto found = values.find(std::string(key));
  return found != values.end() ? std::optional(found->second) : std::nullopt;
}

int64_t DeviceAttribute(const Device& device, uint32_t attribute) {
  const Chip& chip = ThisChip();
  if (attribute >= RT_DEV_ATTR_WARP_SIZE && attribute <= RT_DEV_ATTR_MAX_BLOCK_DIM_Z) return SimtLimit(attribute);
  switch (attribute) {
    case RT_DEV_ATTR_AICPU_CORE_NUM:
      return chip.ai_cpus;
    case RT_DEV_ATTR_AICORE_CORE_NUM:
      return chip.ai_cores;
    case RT_DEV_ATTR_CUBE_CORE_NUM:
      return chip.cube_cores;
    case RT_DEV_ATTR_VECTOR_CORE_NUM:
      return chip.vector_cores;
    case RT_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE:
      return static_cast<int64_t>(device.capacity());
    case RT_DEV_ATTR_L2_CACHE_SIZE:
      return static_cast<int64_t>(chip.l2_bytes);
    case RT_DEV_ATTR_NPU_ARCH:
      return chip.npu_arch;
    case RT_DEV_ATTR_PHY_CHIP_ID:
    case RT_DEV_ATTR_SUPER_POD_DEVICE_ID:
      return device.physical_id;
    // The machine is one plain, physical server with its cards on PCIe.
    case RT_DEV_ATTR_SMP_ID:
    case RT_DEV_ATTR_SUPER_POD_SERVER_ID:
    case RT_DEV_ATTR_SUPER_POD_ID:
    case RT_DEV_ATTR_CUST_OP_PRIVILEGE:
    case RT_DEV_ATTR_MAINBOARD_ID:
    case RT_DEV_ATTR_HD_CONNECT_TYPE:
    case RT_DEV_ATTR_DEVICE_FORM_FACTOR:
    case RT_DEV_ATTR_IS_VIRTUAL:
      return 0;
    default:
      RefuseParam("There is no device attribute %d.", attribute);
  }
}

uint32_t AtomicCapabilities(uint32_t operation, bool with_host) {
  constexpr uint32_t kWide = ACL_RT_ATOMIC_CAPABILITY_SCALAR32 | ACL_RT_ATOMIC_CAPABILITY_SCALAR64;
  constexpr uint32_t kFloats = ACL_RT_ATOMIC_CAPABILITY_SCALAR16 | ACL_RT_ATOMIC_CAPABILITY_SCALAR32;
  const auto within = [&](uint32_t first, uint32_t last) { return operation >= first && operation <= last; };
  const bool is_dma = within(ACL_RT_ATOMIC_OPERATION_DMA_ADD, ACL_RT_ATOMIC_OPERATION_DMA_MAX);
  // Atomics with the host need a link that PCIe is not.
  if (with_host || !IsServerChip() || (!is_dma && !ThisChip().Is("Ascend950"))) return 0;
  if (is_dma) return ACL_RT_ATOMIC_CAPABILITY_SIGNED | ACL_RT_ATOMIC_CAPABILITY_SCALAR8 | kFloats;
  if (within(ACL_RT_ATOMIC_OPERATION_FLOAT_ADD, ACL_RT_ATOMIC_OPERATION_FLOAT_MAX)) return kFloats;
  if (within(ACL_RT_ATOMIC_OPERATION_INTEGER_INCREMENT, ACL_RT_ATOMIC_OPERATION_INTEGER_DECREMENT) ||
      within(ACL_RT_ATOMIC_OPERATION_SIMD_SCALAR_CAS, ACL_RT_ATOMIC_OPERATION_SIMD_SCALAR_EXCH)) {
    return ACL_RT_ATOMIC_CAPABILITY_UNSIGNED | kWide;
  }
  const bool is_integer = operation <= ACL_RT_ATOMIC_OPERATION_CAS ||
                          within(ACL_RT_ATOMIC_OPERATION_SIMD_SCALAR_ADD, ACL_RT_ATOMIC_OPERATION_SIMD_SCALAR_MAX);
  return is_integer ? ACL_RT_ATOMIC_CAPABILITY_SIGNED | ACL_RT_ATOMIC_CAPABILITY_UNSIGNED | kWide : 0;
}

Device& DeviceWithPhysicalId(int64_t physical_id) {
  for (int32_t id = 0; id < DeviceCount(); ++id) {
    if (DeviceAt(id).physical_id == physical_id) return DeviceAt(id);
  }
  RefuseIfStrict(ACL_ERROR_RT_INVALID_DEVICEID, "No visible device has the physical id %d.", physical_id);
  return DeviceAt(physical_id);
}

std::string PciBusId(const Device& device) { return absl::StrFormat("0000:%02x:00.0", 0x81 + device.physical_id); }

}  // namespace ascend_fake::sim
