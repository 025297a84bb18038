// Copies whose addresses are read from device memory when they run.
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string_view>

#include "sim/memory/attributes.h"
#include "sim/memory/device_task.h"
#include "sim/memory/features.h"
#include "sim/memory/shaped_copy.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kDescriptorAlignment = 64;
constexpr uint64_t kMaxOffset = uint64_t{1} << 48;

// The destination's address follows the source's. The bytes before that are the runtime's.
struct Layout {
  size_t bytes;
  size_t source_at;
  size_t length_at;
};

Layout DescriptorLayout() { return ThisChip().Is("Ascend950") ? Layout{64, 32, 48} : Layout{32, 16, 12}; }

void RequireInnerKind(rtMemcpyKind kind) {
  if (IsAcl(core.now.origin.api) && static_cast<uint32_t>(kind) >= RT_MEMCPY_KIND_MAX) {
    Refuse(ACL_ERROR_INVALID_PARAM, "kind is %d, which is no aclrtMemcpyKind.", kind);
  }
  RequireFeature(MemoryFeature::kCopyDescriptors);
  if (kind != RT_MEMCPY_KIND_INNER_DEVICE_TO_DEVICE) {
    Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "kind is %d. Descriptors take only INNER_DEVICE_TO_DEVICE (6).", kind);
  }
}

void CheckDescriptorAddress(const void* descriptor) {
  if (reinterpret_cast<uintptr_t>(descriptor) % kDescriptorAlignment != 0) {
    RefuseParam("The descriptor's address, %p, is not a multiple of %d.", descriptor, kDescriptorAlignment);
  }
  RequireOnDevice(descriptor, "The descriptor");
}

void CheckLength(uint64_t bytes) {
  if (bytes == 0 || bytes > kMaxDeviceCopyBytes) {
    Refuse(bytes == 0 ? BadArgument() : ACL_ERROR_RT_PARAM_INVALID, "count is %d. It must be from 1 to %d.", bytes,
           kMaxDeviceCopyBytes);
  }
}

template <typename T>
std::optional<T> ReadCell(Stream& stream, Task& task, const void* base, size_t offset = 0) {
  const char* cell =
      DeviceAccess(stream, task, static_cast<const char*>(base) + offset, sizeof(T), Mode::kRead, kArgumentBlock);
  return cell != nullptr ? std::optional<T>(LoadFrom<T>(cell)) : std::nullopt;
}

void CopyOnDevice(Stream& stream, Task& task, uint64_t dst, uint64_t src, uint64_t bytes) {
  const char* from = DeviceAccess(stream, task, reinterpret_cast<void*>(src), bytes, Mode::kRead, kSource);
  if (from == nullptr) return;
  char* to = DeviceAccess(stream, task, reinterpret_cast<void*>(dst), bytes, Mode::kWrite, kDestination);
  if (to != nullptr) std::memmove(to, from, bytes);
}

void RunDescriptor(Stream& stream, Task& task, const void* descriptor, uint64_t bytes) {
  const auto ends = ReadCell<std::array<uint64_t, 2>>(stream, task, descriptor, DescriptorLayout().source_at);
  if (ends.has_value()) CopyOnDevice(stream, task, (*ends)[1], (*ends)[0], bytes);
}

// The graph compiler's tests look for these words to see that the call was made.
void WriteMarkers(void* info) {
  const char* soc = std::getenv("MOCK_SOC_VERSION");
  const size_t words = soc != nullptr && std::string_view(soc) == "Ascend910D" ? 8 : 4;
  char* bytes = HostAccess(info, words * sizeof(uint64_t), Mode::kAtomicWrite, kArgumentBlock);
  for (size_t i = 0; i < words; ++i) StoreTo<uint64_t>(bytes + i * sizeof(uint64_t), 0xdeadbeefdeadbeef);
}

}  // namespace

size_t CopyDescriptorBytes(rtMemcpyKind kind) {
  RequireInnerKind(kind);
  return DescriptorLayout().bytes;
}

void SetCopyDescriptor(void* descriptor, rtMemcpyKind kind, const void* src, void* dst, uint64_t bytes) {
  RequireInnerKind(kind);
  CheckLength(bytes);
  CheckDescriptorAddress(descriptor);
  RequireOnDevice(src, "srcAddr");
  RequireOnDevice(dst, "dstAddr");
  const uint32_t src_device = AttributesOf(src).location.id;
  const uint32_t dst_device = AttributesOf(dst).location.id;
  if (src_device != dst_device) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "srcAddr is on device %d and dstAddr on device %d. Use one device.",
                   src_device, dst_device);
  }
  CurrentContext();
  const Layout layout = DescriptorLayout();
  char* fields = HostAccess(descriptor, layout.bytes, Mode::kWrite, kArgumentBlock);
  std::memset(fields, 0, layout.bytes);
  StoreTo(fields + layout.length_at, static_cast<uint32_t>(bytes));
  StoreTo(fields + layout.source_at, std::array<uint64_t, 2>{ToWord(src), ToWord(dst)});
}

void CopyByDescriptor(void* descriptor, rtMemcpyKind kind, Stream& stream) {
  RequireInnerKind(kind);
  CheckDescriptorAddress(descriptor);
  const Ref<Action> action = Do([descriptor](Stream& running, Task& task) {
    const auto length = ReadCell<uint32_t>(running, task, descriptor, DescriptorLayout().length_at);
    // The largest length wraps to 0 in its field.
    if (length.has_value()) RunDescriptor(running, task, descriptor, *length != 0 ? *length : kMaxDeviceCopyBytes);
  });
  SubmitUsing(stream, action, descriptor, {ToWord(kind)}, {{descriptor, kArgumentBlock}});
}

void CopyByAddressInfo(void* info, uint64_t dst_max, uint64_t bytes, rtMemcpyKind_t kind, void* stream_handle) {
  if (kind != RT_MEMCPY_ADDR_DEVICE_TO_DEVICE) {
    RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "kind is %d, not RT_MEMCPY_ADDR_DEVICE_TO_DEVICE (5).", kind);
  }
  Stream& stream = Stream::FromHandle(stream_handle);
  CheckDescriptorAddress(NotNull(info, "memcpyAddrInfo"));
  if (Lenient()) {
    // The markers overwrite the addresses, so there is nothing to copy.
    WriteMarkers(info);
    SubmitWithoutEffect(stream, info, {dst_max, bytes});
    return;
  }
  CheckLength(bytes);
  if (bytes > dst_max) RefuseParam("count is %d, but destMax is only %d.", bytes, dst_max);
  RequireOwnStream(stream);
  // Queued tasks read only the addresses, so this races with none of them.
  const Layout layout = DescriptorLayout();
  char* fields = Peek(info, layout.bytes);
  if (fields == nullptr) fields = HostAccess(info, layout.bytes, Mode::kWrite, kArgumentBlock);  // Refuses.
  std::memset(fields, 0, layout.source_at);
  StoreTo(fields + layout.length_at, static_cast<uint32_t>(bytes));
  SubmitUsing(stream, Do([=](Stream& running, Task& task) { RunDescriptor(running, task, info, bytes); }), info,
              {dst_max, bytes}, {{info, kArgumentBlock}});
}

void CopyByOffsets(void* dst_cell, uint64_t dst_max, uint64_t dst_offset, const void* src_cell, uint64_t bytes,
                   uint64_t src_offset, void* stream_handle) {
  if (bytes == 0) return;
  RequireFeature(MemoryFeature::kOffsetCopies);
  Stream& stream = Stream::FromHandle(stream_handle);
  if (dst_cell == nullptr || src_cell == nullptr) RefuseParam("%s is null.", dst_cell == nullptr ? "dst" : "src");
  CheckLength(bytes);
  if (dst_offset >= kMaxOffset || src_offset >= kMaxOffset) {
    RefuseParam("The offsets are %d and %d. Both must be below 2^48.", dst_offset, src_offset);
  }
  if (dst_offset + bytes > dst_max) {
    RefuseParam("%d bytes at offset %d do not fit in destMax, %d.", bytes, dst_offset, dst_max);
  }
  const Ref<Action> action = Do([=](Stream& running, Task& task) {
    const auto src = ReadCell<uint64_t>(running, task, src_cell);
    const auto dst = src.has_value() ? ReadCell<uint64_t>(running, task, dst_cell) : std::nullopt;
    if (dst.has_value()) CopyOnDevice(running, task, *dst + dst_offset, *src + src_offset, bytes);
  });
  SubmitUsing(stream, action, dst_cell, {dst_max, dst_offset, ToWord(src_cell), bytes, src_offset},
              {{dst_cell, kArgumentBlock}, {src_cell, kArgumentBlock}});
}

}  // namespace ascend_fake::sim
