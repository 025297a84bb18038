// Device variables, by name and by their host twins.
#include "sim/kernels/symbols.h"

#include <cstdint>
#include <string_view>

#include "sim/dispatch/behaviour.h"
#include "sim/memory/copy.h"

namespace ascend_fake::sim {
namespace {

// A placeholder binary cannot say how large a variable is, unless rtRegisterVariable has.
constexpr uint64_t kPlaceholderVariableBytes = 4096;

// The variable from `offset` on, which must hold `count` bytes.
DeviceSpan SymbolRange(const void* symbol, uint64_t count, uint64_t offset, uint32_t kind, uint32_t right_kind) {
  NotNull(symbol, "symbol");
  if (kind != right_kind && kind != ACL_MEMCPY_DEFAULT) {
    Refuse(ACL_ERROR_INVALID_PARAM, "kind is %d, but must be %d or ACL_MEMCPY_DEFAULT.", kind, right_kind);
  }
  const DeviceSpan variable = FindSymbol(symbol);
  if (count > UINT64_MAX - offset) Refuse(ACL_ERROR_FAILURE, "offset %d and count %d overflow.", offset, count);
  if (offset + count > variable.size) {
    Refuse(ACL_ERROR_INVALID_PARAM, "%d bytes at offset %d leave a variable of %d.", count, offset, variable.size);
  }
  return {variable.address + offset, variable.size - offset};
}

const void* Source(void* dst, uint64_t dst_max, const void* symbol, uint64_t count, uint64_t offset, uint32_t kind) {
  NotNull(dst, "dst");
  if (count > dst_max) Refuse(ACL_ERROR_INVALID_PARAM, "count is %d, but dstMax is %d.", count, dst_max);
  return SymbolRange(symbol, count, offset, kind, ACL_MEMCPY_DEVICE_TO_HOST).address;
}

DeviceSpan Target(const void* symbol, const void* src, uint64_t count, uint64_t offset, uint32_t kind) {
  NotNull(src, "src");
  return SymbolRange(symbol, count, offset, kind, ACL_MEMCPY_HOST_TO_DEVICE);
}

}  // namespace

SIMULATE(aclrtBinaryGetGlobal, [](Binary& binary, std::string_view name, void** address, size_t* size) {
  if (address == nullptr && size == nullptr) Refuse(ACL_ERROR_INVALID_PARAM, "dptr and size are both null.");
  if (binary.options.for_cpu) Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "A CPU binary has no device variables.");
  CurrentContext();
  binary.RequireVariable(name, kPlaceholderVariableBytes);
  const DeviceSpan variable = binary.VariableOnDevice(name);
  if (address != nullptr) *address = variable.address;
  if (size != nullptr) *size = variable.size;
});

SIMULATE(aclrtGetSymbolAddress, [](Address symbol, void*& address) { address = FindSymbol(symbol).address; });
SIMULATE(aclrtGetSymbolSize, [](Address symbol, size_t& size) { size = FindSymbol(symbol).size; });

SIMULATE(aclrtMemcpyFromSymbol,
         [](void* dst, size_t dst_max, const void* symbol, size_t count, size_t offset, uint32_t kind) {
           if (count == 0) return;
           Copy(dst, dst_max, Source(dst, dst_max, symbol, count, offset, kind), count, RT_MEMCPY_DEVICE_TO_HOST);
         });
SIMULATE(aclrtMemcpyFromSymbolAsync, [](void* dst, size_t dst_max, const void* symbol, size_t count, size_t offset,
                                        uint32_t kind, void* stream) {
  if (count == 0) return;
  CopyAsync(dst, dst_max, Source(dst, dst_max, symbol, count, offset, kind), count, RT_MEMCPY_DEVICE_TO_HOST, stream);
});
SIMULATE(aclrtMemcpyToSymbol, [](const void* symbol, const void* src, size_t count, size_t offset, uint32_t kind) {
  if (count == 0) return;
  const DeviceSpan target = Target(symbol, src, count, offset, kind);
  Copy(target.address, target.size, src, count, RT_MEMCPY_HOST_TO_DEVICE);
});
SIMULATE(aclrtMemcpyToSymbolAsync,
         [](const void* symbol, const void* src, size_t count, size_t offset, uint32_t kind, void* stream) {
           if (count == 0) return;
           const DeviceSpan target = Target(symbol, src, count, offset, kind);
           CopyAsync(target.address, target.size, src, count, RT_MEMCPY_HOST_TO_DEVICE, stream);
         });

}  // namespace ascend_fake::sim
