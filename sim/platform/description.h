// What the machine says about its chip and devices.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/devices/device.h"

namespace ascend_fake::sim {

// MOCK_SOC_VERSION, else what rtSetSocVersion gave a lenient machine, else the chip's name. Lives as long as the
// process.
const char* SocName();
void SetSocName(std::string_view name);

std::optional<std::string> SocSpec(std::string_view section, std::string_view key);

// `attribute` is an rtDevAttr, whose numbers aclrtDevAttr shares.
int64_t DeviceAttribute(const Device& device, uint32_t attribute);

// The chips with the STARS task scheduler.
inline bool IsServerChip() { return ThisChip().npu_arch == 2201 || ThisChip().Is("Ascend950"); }

// A mask of ACL_RT_ATOMIC_CAPABILITY_* bits.
uint32_t AtomicCapabilities(uint32_t operation, bool with_host);

// Refuses an id that no visible device has.
Device& DeviceWithPhysicalId(int64_t physical_id);

std::string PciBusId(const Device& device);

}  // namespace ascend_fake::sim
