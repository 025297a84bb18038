// rt*: what an address is, registered host memory, managed memory and advice.
#include "sim/devices/device.h"
#include "sim/dispatch/behaviour.h"
#include "sim/memory/allocation.h"
#include "sim/memory/attributes.h"
#include "sim/memory/host_registration.h"
#include "sim/memory/managed.h"

namespace ascend_fake::sim {
namespace {

void CheckAdvisedRange(Address address, uint64_t bytes) {
  if (bytes == 0) Refuse(BadArgument(), "The size is 0.");
  CurrentContext();
  RequireAllocated(address, bytes, "devPtr");
}

}  // namespace

SIMULATE(rtsPointerGetAttributes,
         [](Address address, rtPtrAttributes_t& attributes) { attributes = AttributesOf(address); });
SIMULATE(rtPointerGetAttributes,
         [](rtPointerAttributes_t& attributes, Address address) { attributes = OldAttributesOf(address); });
SIMULATE(rtsCheckMemType, [](void*& addresses, uint32_t count, uint32_t mask, uint32_t& result, uint32_t reserved) {
  result = 0;
  if (reserved != 0) RefuseParam("reserve is %d. It must be 0.", reserved);
  result = AllHaveMemoryType({&addresses, count}, mask);
});
SIMULATE(rtGetMemUsageInfo, [](uint32_t device, rtMemUsageInfo_t& first, size_t capacity, size_t& count) {
  count = 0;
  if (capacity == 0) RefuseParam("inputNum is 0. Pass the length of the array.");
  first = MemoryUsage(device);
  count = 1;
});

SIMULATE(rtsHostRegister, [](Address address, uint64_t bytes, uint32_t type, void*& device_address) {
  if (bytes != 0 && (type & ~(RT_HOST_REGISTER_IOMEMORY | RT_HOST_REGISTER_READONLY)) != 0) {
    Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "type is %#x. It must be MAPPED (0), IOMEMORY (4) or READONLY (8).", type);
  }
  RegisterHostMemory(address, bytes, type | RT_MEM_HOST_REGISTER_MAPPED);
  device_address = DevicePointerOf(address);
});
SIMULATE(rtHostRegisterV2,
         [](Address address, uint64_t bytes, uint32_t flags) { RegisterHostMemory(address, bytes, flags); });
SIMULATE(rtsHostUnregister, [](Address address) { UnregisterHostMemory(address); });
SIMULATE(rtHostGetDevicePointer, [](Address address, void*& device_address, uint32_t flag) {
  if (flag != 0) Refuse(BadArgument(), "flag is %d. It must be 0.", flag);
  device_address = DevicePointerOf(address);
});
SIMULATE(rtHostMemMapCapabilities, [](uint32_t device, uint32_t accelerator, rtHostMemMapCapability& capability) {
  DeviceAt(device);
  if (accelerator >= RT_HAC_TYPE_MAX) RefuseParam("hacType is %d. It must be below %d.", accelerator, RT_HAC_TYPE_MAX);
  capability = RT_HOST_MEM_MAP_SUPPORTED;
});

SIMULATE(rtMemAllocManaged, [](void*& address, uint64_t bytes, uint32_t flag, uint16_t module_id) {
  address = AllocateManaged(bytes, flag, module_id);
});
SIMULATE(rtMemFreeManaged, [](Address address) { Free(address, MemoryKind::kManaged); });

// These steer caches and page tables, which are not simulated.
ACCEPT(rtMemAdvise, CheckAdvisedRange);
ACCEPT(rtMemSetRC, CheckAdvisedRange);
ACCEPT(rtMemPrefetchToDevice, CheckAdvisedRange);

SIMULATE(rtNeedDevVA2PA, [](bool& needed) { needed = false; });
CHIP_LACKS(rtDevVA2PA, [] { RefuseOnThisChip(); });

}  // namespace ascend_fake::sim
