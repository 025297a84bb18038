#include "sim/memory/managed.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>
#include <vector>

#include "sim/memory/allocation.h"
#include "sim/memory/attributes.h"
#include "sim/memory/device_task.h"

namespace ascend_fake::sim {
namespace {

constexpr int32_t kHostId = -1;
constexpr int32_t kNoId = -2;

using Place = std::pair<aclrtMemManagedLocationType, int32_t>;
constexpr Place kNowhere = {ACL_MEM_LOCATIONTYPE_INVALID, kNoId};

struct Page {
  bool read_mostly = false;
  Place preferred = kNowhere;
  Place last_prefetch = kNowhere;
  std::set<int32_t> accessed_by;
};

struct ManagedPages : Region {
  std::vector<Page> pages;  // Empty until they are first asked for.
};

absl::Span<Page> PagesOf(const void* address, uint64_t bytes) {
  if (address == nullptr || bytes == 0) RefuseParam("The range is null or empty.");
  auto* managed = RegionAt<ManagedPages>(address);
  if (managed == nullptr) RefuseParam("%p is not memory from aclrtMemAllocManaged.", address);
  RequireAllocated(address, bytes, "ptr");
  const Buffer& buffer = *LiveBufferAt(address);
  managed->pages.resize(RoundUpTo(buffer.size, kHugePageBytes) / kHugePageBytes);
  const uint64_t offset = buffer.OffsetOf(address);
  const uint64_t first = offset / kHugePageBytes;
  return absl::MakeSpan(managed->pages).subspan(first, (offset + bytes - 1) / kHugePageBytes - first + 1);
}

// The host has one NUMA node.
Place ToPlace(aclrtMemManagedLocation location) {
  switch (location.type) {
    case ACL_MEM_LOCATIONTYPE_DEVICE:
      if (location.id < 0 || location.id >= DeviceCount()) {
        RefuseParam("The location is device %d, but there are %d.", location.id, DeviceCount());
      }
      return {location.type, location.id};
    case ACL_MEM_LOCATIONTYPE_HOST:
      return {location.type, kHostId};
    case ACL_MEM_LOCATIONTYPE_HOST_NUMA:
      return {location.type, location.id};
    case ACL_MEM_LOCATIONTYPE_HOST_NUMA_CURRENT:
      return {ACL_MEM_LOCATIONTYPE_HOST_NUMA, 0};
    default:
      return kNowhere;
  }
}

void RequireSomewhere(const Place& place) {
  if (place == kNowhere) RefuseParam("The location's type is not DEVICE, HOST, HOST_NUMA or HOST_NUMA_CURRENT.");
}

template <typename T>
T Common(absl::Span<Page> pages, T Page::*member, T otherwise) {
  const T& first = pages.front().*member;
  return std::all_of(pages.begin(), pages.end(), [&](const Page& page) { return page.*member == first; }) ? first
                                                                                                          : otherwise;
}

std::vector<int32_t> CommonAccessors(absl::Span<Page> pages) {
  std::vector<int32_t> ids;
  for (const int32_t id : pages.front().accessed_by) {
    if (std::all_of(pages.begin(), pages.end(), [&](const Page& page) { return page.accessed_by.count(id); })) {
      ids.push_back(id);
    }
  }
  return ids;
}

std::vector<int32_t> Answer(aclrtMemManagedRangeAttribute attribute, absl::Span<Page> pages) {
  switch (attribute) {
    case ACL_MEM_RANGE_ATTRIBUTE_READ_MOSTLY:
      return {Common(pages, &Page::read_mostly, false)};
    case ACL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY:
      return CommonAccessors(pages);
    case ACL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION:
    case ACL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID:
      return {Common(pages, &Page::preferred, kNowhere).second};
    case ACL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE:
      return {Common(pages, &Page::preferred, kNowhere).first};
    case ACL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION:
    case ACL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID:
      return {Common(pages, &Page::last_prefetch, kNowhere).second};
    case ACL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE:
      return {Common(pages, &Page::last_prefetch, kNowhere).first};
  }
  RefuseParam("attribute is %d. It must be from 1 to 8.", attribute);
}

}  // namespace

void* AllocateManaged(uint64_t bytes, uint32_t flag, uint16_t module_id) {
  if (bytes == 0) RefuseParam("size is 0.");
  AllocationRequest request = {bytes, MemoryKind::kManaged};
  if (flag == RT_MEMORY_ATTACH_GLOBAL) request.rounding = kHugePageBytes;
  request.type = flag;
  request.module_id = module_id;
  Buffer& buffer = Allocate(request);
  buffer.region = Make<ManagedPages>();
  return buffer.address();
}

void AdviseManaged(const void* address, uint64_t bytes, aclrtMemManagedAdviseType advice,
                   aclrtMemManagedLocation location) {
  if (static_cast<uint32_t>(advice) > ACL_MEM_ADVISE_UNSET_ACCESSED_BY) {
    RefuseParam("advise is %d. It must be from 0 to 5.", advice);
  }
  const Place place = ToPlace(location);
  if (advice == ACL_MEM_ADVISE_SET_PREFERRED_LOCATION || advice >= ACL_MEM_ADVISE_SET_ACCESSED_BY) {
    RequireSomewhere(place);
  }
  for (Page& page : PagesOf(address, bytes)) {
    if (advice <= ACL_MEM_ADVISE_UNSET_READ_MOSTLY) page.read_mostly = advice == ACL_MEM_ADVISE_SET_READ_MOSTLY;
    if (advice == ACL_MEM_ADVISE_SET_PREFERRED_LOCATION) page.preferred = place;
    if (advice == ACL_MEM_ADVISE_UNSET_PREFERRED_LOCATION) page.preferred = kNowhere;
    if (advice == ACL_MEM_ADVISE_SET_ACCESSED_BY) page.accessed_by.insert(place.second);
    if (advice == ACL_MEM_ADVISE_UNSET_ACCESSED_BY) page.accessed_by.erase(place.second);
  }
}

void PrefetchManaged(absl::Span<const Prefetch> prefetches, Stream& stream) {
  RequireOwnStream(stream);
  for (const Prefetch& prefetch : prefetches) {
    RequireSomewhere(ToPlace(prefetch.location));
    PagesOf(prefetch.address, prefetch.bytes);
  }
  for (const Prefetch& prefetch : prefetches) {
    for (Page& page : PagesOf(prefetch.address, prefetch.bytes)) page.last_prefetch = ToPlace(prefetch.location);
  }
  SubmitWithoutEffect(stream, prefetches.front().address, {prefetches.front().bytes});
}

void GetManagedAttribute(aclrtMemManagedRangeAttribute attribute, const void* address, uint64_t bytes, void* data,
                         size_t data_bytes) {
  const size_t most = attribute == ACL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY ? size_t{1} << 20 : sizeof(int32_t);
  if (data == nullptr) RefuseParam("data is null.");
  if (data_bytes == 0 || data_bytes % sizeof(int32_t) != 0 || data_bytes > most) {
    RefuseParam("dataSize is %d. It must be a multiple of 4, from 4 to %d.", data_bytes, most);
  }
  std::vector<int32_t> values = Answer(attribute, PagesOf(address, bytes));
  values.resize(data_bytes / sizeof(int32_t), kNoId);
  std::memcpy(data, values.data(), data_bytes);
}

}  // namespace ascend_fake::sim
