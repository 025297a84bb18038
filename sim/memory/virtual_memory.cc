#include "sim/memory/virtual_memory.h"

#include <iterator>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "sim/memory/allocation.h"
#include "sim/memory/attributes.h"
#include "sim/memory/own_arena.h"
#include "sim/sharing/peers.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kGiantPageBytes = uint64_t{1} << 30;
constexpr uint64_t kMaxPhysicalBytes = uint64_t{1} << 42;
constexpr int32_t kHost = -1;

int32_t Accessor(const rtMemLocation& location) {
  return location.type == RT_MEMORY_LOC_DEVICE ? static_cast<int32_t>(location.id) : kHost;
}

struct Mapping {
  uint64_t end() const { return begin + memory->pages->bytes(); }

  // An access does not say which device makes it, so any location's right is enough.
  bool Allows(bool write) const {
    const uint64_t needed = write ? RT_MEM_ACCESS_FLAGS_READWRITE : RT_MEM_ACCESS_FLAGS_READ;
    return std::any_of(rights.begin(), rights.end(), [&](const auto& right) { return right.second >= needed; });
  }

  uint64_t begin;
  Ref<PhysicalMemory> memory;
  std::map<int32_t, uint64_t> rights;
};

class Reservation : public Region {
 public:
  std::string Objection(uint64_t offset, uint64_t bytes, bool write) const override {
    for (uint64_t at = offset; !usable_unmapped && at < offset + bytes;) {
      const Mapping* mapping = const_cast<Reservation*>(this)->Overlapping(at, at + 1);
      if (mapping == nullptr) return absl::StrFormat("Nothing is mapped at byte %d of the reserved range.", at);
      if (!mapping->Allows(write)) {
        return absl::StrFormat("The mapping at byte %d may not be %s until aclrtMemSetAccess allows it.",
                               mapping->begin, write ? "written" : "read");
      }
      at = mapping->end();
    }
    return {};
  }

  const char* releaser() const override { return "aclrtReleaseMemAddress"; }

  void Released(Buffer& buffer) override {
    RetireOwnArena(buffer);
    mappings.clear();
  }

  Mapping* Overlapping(uint64_t begin, uint64_t end) {
    const auto after = mappings.lower_bound(end);
    return after != mappings.begin() && std::prev(after)->second.end() > begin ? &std::prev(after)->second : nullptr;
  }

  std::map<uint64_t, Mapping> mappings;
  const bool usable_unmapped = Lenient();
};

Mapping* FindMapping(const void* address) {
  auto* reservation = RegionAt<Reservation>(address);
  if (reservation == nullptr) return nullptr;
  const uint64_t offset = FindBuffer(address)->OffsetOf(address);
  return reservation->Overlapping(offset, offset + 1);
}

Mapping& RequireMapping(const void* address) {
  Mapping* mapping = FindMapping(address);
  if (mapping == nullptr) RefuseParam("Nothing is mapped at %p. Call aclrtMapMem first.", address);
  return *mapping;
}

// Refuses if there is none, or returns null if lenient.
Mapping* MappingStartingAt(const void* address) {
  Mapping* mapping = FindMapping(address);
  if (mapping != nullptr && mapping->begin == FindBuffer(address)->OffsetOf(address)) return mapping;
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "No mapping starts at %p. Pass what aclrtMapMem was given.", address);
  return nullptr;
}

void ReleaseIfUnused(PhysicalMemory& memory) {
  if (memory.handles != 0 || memory.mappings != 0) return;
  if (memory.charged_epoch == 0) return;
  Device& device = DeviceAt(memory.properties.devid);
  if (device.memory_epoch == memory.charged_epoch) device.memory_used -= memory.pages->bytes();
}

// Empty if the mapping is allowed.
std::string ObjectionToMapping(void* address, uint64_t bytes, uint64_t offset, const PhysicalMemory& memory) {
  auto* reservation = RegionAt<Reservation>(address);
  if (reservation == nullptr) return absl::StrFormat("%p is not from aclrtReserveMemAddress.", address);
  const Buffer& buffer = *FindBuffer(address);
  const uint64_t begin = buffer.OffsetOf(address);
  if (memory.alive() && memory.shown != memory.handle) return "The handle is not from aclrtMallocPhysical.";
  if (offset != 0) return absl::StrFormat("offset is %d. It must be 0.", offset);
  if (bytes != memory.pages->bytes()) {
    return absl::StrFormat("size is %d, but %s has %d bytes. Map all of it.", bytes, Describe(memory),
                           memory.pages->bytes());
  }
  if (begin % kHugePageBytes != 0) return absl::StrFormat("%p is not a multiple of %d.", address, kHugePageBytes);
  if (!buffer.Holds(begin, bytes)) {
    return absl::StrFormat("%d bytes at offset %d do not fit in the %d that are reserved.", bytes, begin, buffer.size);
  }
  if (const Mapping* other = reservation->Overlapping(begin, begin + bytes)) {
    return absl::StrFormat("Bytes [%d, %d) of the range are mapped. Unmap them first.", other->begin, other->end());
  }
  if (reservation->mappings.empty()) return {};
  const PhysicalMemory& first = *reservation->mappings.begin()->second.memory;
  if (first.imported != memory.imported ||
      (first.on_device() && memory.on_device() && first.properties.devid != memory.properties.devid)) {
    return "One reserved range may not mix devices, nor own and imported memory. Reserve another.";
  }
  return {};
}

}  // namespace

void* ReserveAddressRange(uint64_t bytes, void* wanted) {
  if (bytes == 0) Refuse(BadArgument(), "size is 0.");
  Buffer& buffer = ReserveOwnArena(bytes, wanted);
  buffer.size = RoundUpTo(bytes, kHugePageBytes);
  AllocationRequest request = {bytes};
  request.charged = false;
  const Context* context = BoundContext();
  StartBuffer(buffer, request, context != nullptr ? context->device.id : 0);
  buffer.region = Make<Reservation>();
  if (Lenient()) MapZeros(buffer.bytes, buffer.size);
  return buffer.address();
}

void ReleaseAddressRange(void* address) {
  Buffer* buffer = FindBuffer(address);
  const Ref<Reservation> reservation = RegionAt<Reservation>(address);
  if (!reservation || buffer->address() != address) {
    if (buffer != nullptr && !buffer->live) return Free(address, MemoryKind::kDevice);  // Reports the double free.
    return RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%p is not what aclrtReserveMemAddress returned.", address);
  }
  while (!reservation->mappings.empty()) {
    const uint64_t first = reservation->mappings.begin()->first;
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Byte %d of the range is still mapped. Call aclrtUnmapMem first.",
                   first);
    UnmapPhysical(static_cast<char*>(address) + first);
  }
  // Each unmapping has checked its own bytes, and nothing may use the others.
  buffer->uses.clear();
  buffer->shadow.Clear();
  Release(*buffer);
}

uint64_t Granularity(const rtDrvMemProp_t& properties) {
  if (properties.side == RT_MEMORY_LOC_DEVICE) DeviceAt(properties.devid);
  return properties.pg_type == kGiantPages ? kGiantPageBytes : kHugePageBytes;
}

PhysicalMemory& PhysicalMemory::Adopt() {
  return Create<PhysicalMemory>(Pages::Create(kHugePageBytes), rtDrvMemProp_t{});
}

PhysicalMemory& AllocatePhysical(uint64_t bytes, const rtDrvMemProp_t& properties) {
  if (bytes == 0) Refuse(BadArgument(), "size is 0.");
  const uint64_t granularity = Granularity(properties);
  if (bytes > kMaxPhysicalBytes) Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, "size is %d, more than any memory has.", bytes);
  const auto memory = Make<PhysicalMemory>(Pages::Create(RoundUpTo(bytes, granularity)), properties);
  if (memory->on_device()) {
    Device& device = DeviceAt(properties.devid);
    Charge(device, memory->pages->bytes());
    memory->charged_epoch = device.memory_epoch;
  }
  return Register(memory);
}

void FreePhysical(PhysicalMemory& memory) {
  if (--memory.handles != 0) return;
  ReleaseIfUnused(memory);
  Unregister(memory);
}

PhysicalMemory& RetainPhysical(void* address) {
  const Ref<PhysicalMemory>& memory = RequireMapping(address).memory;
  return memory->handles++ == 0 ? Register(memory) : *memory;
}

void MapPhysical(void* address, uint64_t bytes, uint64_t offset, PhysicalMemory& memory, uint64_t flags,
                 bool accessible) {
  if (bytes == 0 || flags != 0) Refuse(BadArgument(), "size is %d and flags %d. Only flags must be 0.", bytes, flags);
  const std::string objection = ObjectionToMapping(address, bytes, offset, memory);
  // A lenient machine's reserved addresses are usable as they are.
  if (!objection.empty()) return RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s", objection);
  Buffer& buffer = *FindBuffer(address);
  Mapping mapping = {buffer.OffsetOf(address), &memory, {}};
  memory.pages->MapAt(buffer.bytes + mapping.begin);
  if (memory.on_device()) {
    buffer.device = static_cast<int8_t>(memory.properties.devid);
  } else {
    memory.pages->MapAt(address);
  }
  if (accessible) mapping.rights[Accessor(memory.location())] = RT_MEM_ACCESS_FLAGS_READWRITE;
  ++memory.mappings;
  RegionAt<Reservation>(address)->mappings.emplace(mapping.begin, mapping);
}

void UnmapPhysical(void* address) {
  const Mapping* found = MappingStartingAt(address);
  if (found == nullptr) return;
  const Mapping mapping = *found;
  Buffer& buffer = *FindBuffer(address);
  const Ref<Reservation> reservation = RegionAt<Reservation>(address);
  if (mapping.memory->share) TrustPeersAbout(buffer);
  CheckNotInUse(buffer, mapping.begin, mapping.end());
  if (reservation->mappings.erase(mapping.begin) == 0) return;  // User code that the check ran was quicker.

  const uint64_t bytes = mapping.memory->pages->bytes();
  if (!mapping.memory->on_device()) MapNothing(address, bytes);
  (reservation->usable_unmapped ? MapZeros : MapNothing)(buffer.bytes + mapping.begin, bytes);
  --mapping.memory->mappings;
  ReleaseIfUnused(*mapping.memory);
}

void MapAlias(void* address, uint64_t bytes, void* source) {
  for (uint64_t done = 0; done < bytes;) {
    const Mapping* mapping = MappingStartingAt(static_cast<char*>(source) + done);
    if (mapping == nullptr) return;
    const uint64_t size = mapping->memory->pages->bytes();
    MapPhysical(static_cast<char*>(address) + done, size, 0, *mapping->memory, 0, true);
    done += size;
  }
}

void SetMappingAccess(void* address, uint64_t bytes, absl::Span<const rtMemAccessDesc> grants) {
  if (grants.empty() || grants.size() > kMaxDevices + 1) {
    RefuseParam("count is %d. Give one description for each of up to %d locations.", grants.size(), kMaxDevices + 1);
  }
  for (const rtMemAccessDesc& grant : grants) {
    if (grant.flags != RT_MEM_ACCESS_FLAGS_NONE && grant.flags != RT_MEM_ACCESS_FLAGS_READ &&
        grant.flags != RT_MEM_ACCESS_FLAGS_READWRITE) {
      RefuseParam("flags is %d. It must be NONE (0), READ (1) or READWRITE (3).", grant.flags);
    }
    if (grant.location.type == RT_MEMORY_LOC_DEVICE) DeviceAt(grant.location.id);
  }
  Mapping* mapping = MappingStartingAt(address);
  if (mapping == nullptr) return;
  if (bytes != mapping->memory->pages->bytes()) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "size is %d, but the mapping has %d bytes. Set each mapping whole.",
                   bytes, mapping->memory->pages->bytes());
  }
  for (const rtMemAccessDesc& grant : grants) mapping->rights[Accessor(grant.location)] = grant.flags;
}

uint64_t MappingAccess(void* address, const rtMemLocation& location) {
  const Mapping& mapping = RequireMapping(address);
  const auto right = mapping.rights.find(Accessor(location));
  return right != mapping.rights.end() ? right->second : uint64_t{RT_MEM_ACCESS_FLAGS_NONE};
}

std::optional<MappingInfo> MappingAt(const void* address) {
  const Mapping* mapping = FindMapping(address);
  if (mapping == nullptr) return std::nullopt;
  const PhysicalMemory& memory = *mapping->memory;
  return MappingInfo{static_cast<char*>(FindBuffer(address)->address()) + mapping->begin, memory.pages->bytes(),
                     memory.on_device() ? memory.location() : rtMemLocation{0, RT_MEMORY_LOC_HOST}};
}

}  // namespace ascend_fake::sim
