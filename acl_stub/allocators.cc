// acl*: descriptions of the caller's allocators, and data buffers. ACL only keeps them; the machine never uses them.
#include <map>
#include <utility>

#include "sim/dispatch/behaviour.h"

namespace ascend_fake::sim {
namespace {

struct Allocator {
  void* object = nullptr;
  void* allocate = nullptr;
  void* free = nullptr;
  void* allocate_advised = nullptr;
  void* address_of_block = nullptr;
};

struct AllocatorDescription : Object {
  static inline ObjectType type{"allocator description", "aclrtAllocatorDestroyDesc"};
  Allocator allocator;
};

struct RegisteredAllocators {
  std::map<void*, std::pair<void*, Allocator>> by_stream;  // With the description that each was copied from.
};

struct DataBuffer : Object {
  static inline ObjectType type{"data buffer", "aclDestroyDataBuffer"};
  DataBuffer(void* its_data, size_t its_size) : data(its_data), size(its_size) {}

  void* data;
  size_t size;
};

template <void* Allocator::*kMember>
void SetMember(AllocatorDescription& description, Address value) {
  description.allocator.*kMember = value.pointer;
}

void Give(void** output, void* value) {
  if (output != nullptr) *output = value;
}

size_t SizeOf(const void* buffer) { return buffer != nullptr ? Resolve<DataBuffer>(buffer).size : 0; }

}  // namespace

SIMULATE(aclrtAllocatorCreateDesc, [] { return Create<AllocatorDescription>().handle; });
SIMULATE(aclrtAllocatorDestroyDesc, [](AllocatorDescription& description) { Unregister(description); });
SIMULATE(aclrtAllocatorSetObjToDesc, SetMember<&Allocator::object>);
SIMULATE(aclrtAllocatorSetAllocFuncToDesc, SetMember<&Allocator::allocate>);
SIMULATE(aclrtAllocatorSetFreeFuncToDesc, SetMember<&Allocator::free>);
SIMULATE(aclrtAllocatorSetAllocAdviseFuncToDesc, SetMember<&Allocator::allocate_advised>);
SIMULATE(aclrtAllocatorSetGetAddrFromBlockFuncToDesc, SetMember<&Allocator::address_of_block>);

SIMULATE(aclrtAllocatorRegister, [](Address stream, AllocatorDescription& description) {
  const Allocator& allocator = description.allocator;
  NotNull(allocator.object, "The description's object");
  NotNull(allocator.allocate, "The description's alloc function");
  NotNull(allocator.free, "The description's free function");
  NotNull(allocator.address_of_block, "The description's getAddrFromBlock function");
  PerMachine<RegisteredAllocators>().by_stream[stream.pointer] = {description.handle, allocator};
});
SIMULATE(aclrtAllocatorGetByStream, [](Address stream, void*& description, void** object, void** allocate, void** free,
                                       void** allocate_advised, void** address_of_block) {
  const auto& by_stream = PerMachine<RegisteredAllocators>().by_stream;
  const auto found = by_stream.find(stream.pointer);
  if (found == by_stream.end()) Refuse(ACL_ERROR_INVALID_PARAM, "No allocator is registered for this stream.");
  const Allocator& allocator = found->second.second;
  description = found->second.first;
  Give(object, allocator.object);
  Give(allocate, allocator.allocate);
  Give(free, allocator.free);
  Give(allocate_advised, allocator.allocate_advised);
  Give(address_of_block, allocator.address_of_block);
});
SIMULATE(aclrtAllocatorUnregister,
         [](Address stream) { PerMachine<RegisteredAllocators>().by_stream.erase(stream.pointer); });

SIMULATE(aclCreateDataBuffer, [](void* data, size_t size) { return Create<DataBuffer>(data, size).handle; });
SIMULATE(aclDestroyDataBuffer, [](DataBuffer& buffer) { Unregister(buffer); });
SIMULATE(aclUpdateDataBuffer, [](DataBuffer& buffer, void* data, size_t size) {
  buffer.data = data;
  buffer.size = size;
});
SIMULATE(aclGetDataBufferAddr,
         [](const void* buffer) { return buffer != nullptr ? Resolve<DataBuffer>(buffer).data : nullptr; });
SIMULATE(aclGetDataBufferSize, SizeOf);
SIMULATE(aclGetDataBufferSizeV2, SizeOf);

}  // namespace ascend_fake::sim
