#include "sim/memory/host_registration.h"

#include <iterator>
#include <map>

#include "sim/devices/device.h"
#include "sim/memory/allocation.h"
#include "sim/memory/attributes.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kAlignment = 4096;
constexpr uint32_t kMappingFlags =
    RT_MEM_HOST_REGISTER_MAPPED | RT_MEM_HOST_REGISTER_IOMEMORY | RT_MEM_HOST_REGISTER_READONLY;

// The registered parts of one buffer, which go when it does. A buffer of pageable memory has exactly one.
class Registrations : public Region {
 public:
  struct Part {
    uintptr_t end;
    bool mapped;
  };

  explicit Registrations(bool pageable) : was_pageable(pageable) {}
  const char* releaser() const override { return was_pageable ? "aclrtHostUnregister" : nullptr; }

  const Part* Overlapping(uintptr_t begin, uintptr_t end) const {
    const auto after = parts.lower_bound(end);
    return after != parts.begin() && std::prev(after)->second.end > begin ? &std::prev(after)->second : nullptr;
  }

  const bool was_pageable;
  std::map<uintptr_t, Part> parts;
};

[[noreturn]] void RefuseRegistered(const void* address, uint64_t bytes) {
  Refuse(ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED, "Some of the %d bytes at %p are registered. Unregister them first.",
         bytes, address);
}

Registrations& RegisterPageable(void* address, uint64_t bytes) {
  if (OverlapsHostRange(address, bytes)) RefuseRegistered(address, bytes);
  if (reinterpret_cast<uintptr_t>(address) % kAlignment != 0) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "ptr (%p) is not a multiple of %d. Use aligned_alloc.", address,
                   kAlignment);
  }
  const auto registrations = Make<Registrations>(true);
  AddHostRange(address, bytes, registrations);
  return *registrations;
}

Registrations& RegisterPinned(void* address, uint64_t bytes, uint32_t flags) {
  Buffer* buffer = LiveBufferAt(address);
  if (buffer == nullptr || buffer->kind != MemoryKind::kPinned || !buffer->Holds(buffer->OffsetOf(address), bytes)) {
    RefuseParam("The %d bytes at %p are neither pageable memory nor part of one pinned buffer.", bytes, address);
  }
  if ((flags & RT_MEM_HOST_REGISTER_PINNED) != 0) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s is pinned already. Leave out the PINNED flag.", Describe(*buffer));
  }
  if (!buffer->region) buffer->region = Make<Registrations>(false);
  Registrations& registrations = *RegionAt<Registrations>(address);
  const auto begin = reinterpret_cast<uintptr_t>(address);
  if (registrations.Overlapping(begin, begin + bytes) != nullptr) RefuseRegistered(address, bytes);
  return registrations;
}

}  // namespace

void RegisterHostMemory(void* address, uint64_t bytes, uint32_t flags) {
  const auto begin = reinterpret_cast<uintptr_t>(address);
  if (bytes == 0) Refuse(BadArgument(), "size is 0.");
  if (flags == 0 || (flags & ~(kMappingFlags | RT_MEM_HOST_REGISTER_PINNED)) != 0) {
    RefuseParam("flag is %#x. Combine one or more of MAPPED, IOMEMORY, READONLY and PINNED.", flags);
  }
  if (bytes >= uint64_t{1} << 47 || begin + bytes < begin) RefuseParam("size is %d, more than a process has.", bytes);
  CurrentContext();
  Registrations& registrations =
      FindArena(begin) == nullptr ? RegisterPageable(address, bytes) : RegisterPinned(address, bytes, flags);
  registrations.parts[begin] = {begin + bytes, (flags & kMappingFlags) != 0};
}

void UnregisterHostMemory(void* address) {
  CurrentContext();
  auto* registrations = RegionAt<Registrations>(address);
  if (registrations == nullptr || registrations->parts.erase(reinterpret_cast<uintptr_t>(address)) == 0) {
    Refuse(ACL_ERROR_HOST_MEMORY_NOT_REGISTERED, "%p is not the start of a registered range.", address);
  }
  if (registrations->was_pageable) Release(*LiveBufferAt(address));
}

void* DevicePointerOf(void* address) {
  CurrentContext();
  const auto begin = reinterpret_cast<uintptr_t>(address);
  const auto* registrations = RegionAt<Registrations>(address);
  const Registrations::Part* part = registrations != nullptr ? registrations->Overlapping(begin, begin + 1) : nullptr;
  if (part == nullptr || !part->mapped) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%p is not mapped. Register it with the MAPPED flag.", address);
  }
  return address;
}

}  // namespace ascend_fake::sim
