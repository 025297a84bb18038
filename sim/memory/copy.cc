#include "sim/memory/copy.h"

#include <cstring>

#include "sim/memory/access.h"
#include "sim/models/hooks.h"
#include "sim/work/failures.h"
#include "sim/work/threads.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

using journal::Transfer;

// The runtime cuts a long copy into tasks of these sizes, each with an id of its own.
constexpr uint64_t kHostCopyTaskBytes = uint64_t{64} << 20;
constexpr uint64_t kDeviceCopyTaskBytes = uint64_t{4} << 30;

// Only so that a longer copy takes longer; this is no model of the hardware.
constexpr uint64_t kBytesPerNs = 32;

// False if there is nothing to do. A lenient machine may shorten `bytes`.
ASCEND_FAKE_INLINE bool CheckCopy(const void* dst, uint64_t dst_max, const void* src, uint64_t& bytes,
                                  rtMemcpyKind_t kind) {
  if (bytes == 0) return false;
  if (dst == nullptr || src == nullptr) {
    RefuseIfStrict(BadArgument(), "%s is null.", dst == nullptr ? "dst" : "src");
    return false;
  }
  if (static_cast<uint32_t>(kind) >= RT_MEMCPY_RESERVED) RefuseIfStrict(BadArgument(), "This copy takes no such kind.");
  if (bytes > dst_max) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The count, %d, is above destMax, %d.", bytes, dst_max);
    bytes = dst_max;
  }
  return bytes != 0;
}

bool CheckSet(const void* dst, uint64_t dst_max, uint64_t& bytes) { return CheckCopy(dst, dst_max, "", bytes, {}); }

void CopyNow(void* dst, const void* src, uint64_t bytes) {
  const char* from = HostAccess(src, bytes, Mode::kRead, kSource);
  std::memmove(HostAccess(dst, bytes, Mode::kWrite, kDestination), from, bytes);
}

void SetNow(void* dst, uint32_t value, uint64_t bytes) {
  std::memset(HostAccess(dst, bytes, Mode::kWrite, kDestination), static_cast<uint8_t>(value), bytes);
}

ASCEND_FAKE_INLINE void Describe(Transfer& transfer, void* dst, uint64_t dst_max, const void* src, uint64_t bytes,
                                 uint32_t value, const Buffer* dst_buffer, const Buffer* src_buffer) {
  transfer.dst = dst;
  transfer.src = src;
  transfer.dst_max = dst_max;
  transfer.bytes = bytes;
  transfer.value = value;
  transfer.dst_kind = KindOf(dst_buffer);
  transfer.src_kind = KindOf(src_buffer);
  transfer.source_hashed = false;
}

__attribute__((cold, noinline)) void ReportBadEnd(const Transfer& transfer, const Buffer& buffer, int16_t operand) {
  const bool write = operand == kDestination;
  ReportBadAccess(
      buffer, AccessTo(buffer, write ? transfer.dst : transfer.src, transfer.bytes, ActorOf(transfer, operand, write)));
}

// Reports a bad end now, so that the finding does not wait for the task to run. A region's objection, such as that
// nothing is mapped yet, may be gone by then. Says whether the end is a good one in a buffer.
ASCEND_FAKE_INLINE bool CheckQueuedEnd(const Transfer& transfer, Buffer* buffer, const void* address, int16_t operand) {
  if (buffer == nullptr) return false;
  if (ABSL_PREDICT_FALSE(!buffer->live || !buffer->Holds(buffer->OffsetOf(address), transfer.bytes))) {
    ReportBadEnd(transfer, *buffer, operand);
    return false;
  }
  Reassign(LatestUse(*buffer, transfer.timeline, Evidence::kCertain), transfer, nullptr, operand,
           operand == kDestination);
  return true;
}

__attribute__((noinline)) void TakeIdsOfPieces(Stream& admitted, uint64_t bytes, const Buffer* dst, const Buffer* src) {
  const bool on_device = !OnHost(KindOf(dst)) && !OnHost(KindOf(src));
  const uint64_t tasks = (bytes - 1) / (on_device ? kDeviceCopyTaskBytes : kHostCopyTaskBytes);
  for (uint64_t i = 0; i < std::min<uint64_t>(tasks, 0xFFFF); ++i) admitted.TakeTaskId();
}

// Admitting may let go of the lock, but a buffer's record stays where it is.
ASCEND_FAKE_INLINE void QueueBetween(Buffer* dst_buffer, Buffer* src_buffer, Stream& stream, void* dst,
                                     uint64_t dst_max, const void* src, uint64_t bytes, uint32_t value,
                                     Action* action) {
  const Kind kind = src != nullptr ? Kind::kCopy : Kind::kSet;
  Stream& admitted = Admit(stream, kind);
  if (bytes > kHostCopyTaskBytes && src != nullptr) TakeIdsOfPieces(admitted, bytes, dst_buffer, src_buffer);
  auto& transfer = NewTask<Transfer>(admitted, kind);
  Describe(transfer, dst, dst_max, src, bytes, value, dst_buffer, src_buffer);
  Submit(stream, transfer, action);
  if (transfer.Has(journal::kRecorded)) return;
  if (action != nullptr) {
    WillUse(transfer, src, kSource);
    WillUse(transfer, dst, kDestination, true);
  } else {
    if (CheckQueuedEnd(transfer, src_buffer, src, kSource) && src_buffer->kind == MemoryKind::kPinned) {
      src_buffer->region ? RememberSource(transfer) : RememberSource(transfer, static_cast<const char*>(src));
    }
    CheckQueuedEnd(transfer, dst_buffer, dst, kDestination);
  }
  if (transfer.dst_kind != MemoryKind::kDevice) Watch(stream);
}

void Queue(Stream& stream, void* dst, uint64_t dst_max, const void* src, uint64_t bytes, uint32_t value,
           Action* action) {
  QueueBetween(FindBuffer(dst), FindBuffer(src), stream, dst, dst_max, src, bytes, value, action);
}

// The source is saved during the call, and the copy is queued.
void QueueStaged(void* dst, uint64_t dst_max, const void* src, uint64_t bytes, Stream& stream) {
  if (!OnHost(KindAt(src)) || KindAt(dst) != MemoryKind::kDevice || stream.bound()) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "A staged copy goes from host to device memory, on an unbound stream.");
  }
  if (Peek(dst, bytes) == nullptr) HostAccess(dst, bytes, Mode::kWrite, kDestination);  // Refuses before we save much.
  auto saved = std::string(HostAccess(src, bytes, Mode::kRead, kSource), bytes);
  QueueTransfer(stream, dst, dst_max, src, bytes, 0, Do([dst, saved = std::move(saved)](Stream& running, Task& task) {
                  char* to = TaskAccess(running, task, dst, saved.size(), Mode::kWrite, kDestination);
                  to != nullptr ? void(saved.copy(to, saved.size())) : FailTask(running, task, ACL_ERROR_RT_SYS_DMA);
                }));
}

// Null if the end is bad. A direct task's bad end was reported when it was queued or when its buffer was freed.
__attribute__((noinline)) char* RunningEndWithCare(Stream& stream, const Transfer& transfer, Buffer* buffer,
                                                   int16_t operand) {
  const bool write = operand == kDestination;
  const void* address = write ? transfer.dst : transfer.src;
  if (buffer == nullptr || transfer.Has(journal::kReplayed) || buffer->region) {
    return TaskAccess(stream, transfer, address, transfer.bytes, write ? Mode::kWrite : Mode::kRead, operand);
  }
  const Access access = AccessTo(*buffer, address, transfer.bytes, ActorOf(transfer, operand, write));
  const bool reallocated = buffer->made.call > transfer.origin.call;
  return buffer->live && access.end <= buffer->size && !reallocated ? Touch(*buffer, access, stream.clock) : nullptr;
}

// A range that the shadow knows is within a live buffer.
ASCEND_FAKE_INLINE char* RunningEnd(Stream& stream, const Transfer& transfer, const void* address, int16_t operand) {
  const bool write = operand == kDestination;
  Buffer* buffer = FindBuffer(address);
  if (buffer != nullptr && !transfer.Has(journal::kReplayed) && !buffer->region &&
      buffer->made.call <= transfer.origin.call && !(write && buffer->kind == MemoryKind::kPinned)) {
    const uint64_t offset = buffer->OffsetOf(address);
    if (Actor* actor = buffer->shadow.Repeat(offset, offset + transfer.bytes, transfer.timeline, write, stream.clock)) {
      Reassign(*actor, transfer, nullptr, operand, write);
      return buffer->bytes + offset;
    }
  }
  return RunningEndWithCare(stream, transfer, buffer, operand);
}

// Every queued copy but the commonest.
__attribute__((noinline)) void CopyAsyncWithCare(void* dst, uint64_t dst_max, const void* src, uint64_t bytes,
                                                 rtMemcpyKind_t kind, Stream& stream) {
  if (kind == RT_MEMCPY_HOST_TO_DEVICE_EX) return QueueStaged(dst, dst_max, src, bytes, stream);
  CurrentContext();
  const Ref<Stream> keep = &stream;
  if (DrainsForPageableCopy(KindAt(dst), KindAt(src), kind, stream)) {
    if (dst != src) CopyNow(dst, src, bytes);
    return JournalBlockingTransfer(dst, dst_max, src, bytes, 0, &stream);
  }
  dst == src && !Lenient() ? RequireOwnStream(stream) : Queue(stream, dst, dst_max, src, bytes, 0, nullptr);
}

}  // namespace

rtMemcpyKind_t ToCopyKind(rtMemcpyKind kind) {
  const auto number = static_cast<uint32_t>(kind);
  if (number <= RT_MEMCPY_KIND_DEVICE_TO_DEVICE) return static_cast<rtMemcpyKind_t>(number);
  if (number == RT_MEMCPY_KIND_DEFAULT) return RT_MEMCPY_DEFAULT;
  if (number == RT_MEMCPY_KIND_HOST_TO_BUF_TO_DEVICE) return RT_MEMCPY_HOST_TO_DEVICE_EX;
  return number < RT_MEMCPY_KIND_MAX && !IsAcl(core.now.origin.api) ? RT_MEMCPY_DEVICE_TO_DEVICE : RT_MEMCPY_RESERVED;
}

void AdmitBlockingTransfer() {
  const Context& context = CurrentContext();
  if (context.device.aborting) Refuse(ACL_ERROR_RT_DEVICE_TASK_ABORT, "The device's tasks are being aborted.");
  if (context.open_captures > 0 && CaptureBarsBlocking(context)) {
    RefuseIfStrict(ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT,
                   "A capture is open, and its mode bars blocking copies and sets. End it first, or switch this thread "
                   "to relaxed mode with aclmdlRICaptureThreadExchangeMode.");
  }
}

bool DrainsForPageableCopy(MemoryKind dst, MemoryKind src, rtMemcpyKind_t kind, Stream& stream) {
  const bool has_pageable_end = dst == MemoryKind::kPageable || src == MemoryKind::kPageable;
  const bool from_host = kind == RT_MEMCPY_HOST_TO_DEVICE || kind == RT_MEMCPY_HOST_TO_DEVICE_EX;
  const bool to_host = kind == RT_MEMCPY_DEVICE_TO_HOST || kind == RT_MEMCPY_DEVICE_TO_HOST_EX;
  bool contradicted = false;
  if (OnHost(dst) && OnHost(src)) {
    if (!has_pageable_end || kind == RT_MEMCPY_HOST_TO_HOST || kind == RT_MEMCPY_DEFAULT) {
      RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "Both ends are host memory. Use a blocking copy.");
    }
    contradicted = (dst == MemoryKind::kPinned && !to_host) || (src == MemoryKind::kPinned && !from_host);
  } else if (has_pageable_end) {
    contradicted = kind == RT_MEMCPY_HOST_TO_HOST || (src == MemoryKind::kPageable ? to_host : from_host);
  }
  if (contradicted) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID,
                   "The kind contradicts the addresses: src is %s memory and dst is %s memory.",
                   OnHost(src) ? "host" : "device", OnHost(dst) ? "host" : "device");
  }
  if (!has_pageable_end || kind == RT_MEMCPY_DEVICE_TO_DEVICE) return false;

  // Old tests pass host memory as device memory, and expect a task.
  if (Lenient() && (stream.role || (Options().run_at_once && stream.front == nullptr))) return false;
  RequireOwnStream(stream);
  if (stream.capturing()) RefuseParam("A copy with pageable memory cannot be captured. Use aclrtMallocHost.");
  if (stream.context->open_captures > 0 && CaptureBarsBlocking(*stream.context)) {
    RefuseIfStrict(ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC,
                   "A copy with pageable memory blocks, which an open capture bars.");
  }
  SynchronizeStream(stream, kForever);
  return true;
}

void JournalBlockingTransfer(void* dst, uint64_t dst_max, const void* src, uint64_t bytes, uint32_t value,
                             const Stream* stream) {
  if (!Journalling()) return;
  auto& transfer = Append<Transfer>(src != nullptr ? Kind::kCopy : Kind::kSet);
  transfer.flags = journal::kBlocking | journal::kRan | (stream != nullptr ? stream->task_flags : 0);
  transfer.timeline = kHostTimeline;
  transfer.tick = core.now.origin.call;
  transfer.stream = stream != nullptr ? stream->shown : nullptr;
  transfer.stream_id = stream != nullptr ? stream->id : -1;
  transfer.task_id = 0;
  transfer.end_ns = transfer.time_ns;
  transfer.next = nullptr;
  transfer.subject = nullptr;
  Describe(transfer, dst, dst_max, src, bytes, value, FindBuffer(dst), FindBuffer(src));
}

void QueueTransfer(Stream& stream, void* dst, uint64_t dst_max, const void* src, uint64_t bytes, uint32_t value,
                   const Ref<Action>& action) {
  Queue(stream, dst, dst_max, src, bytes, value, action.get());
}

void Copy(void* dst, uint64_t dst_max, const void* src, uint64_t bytes, rtMemcpyKind_t kind) {
  if (!CheckCopy(dst, dst_max, src, bytes, kind)) return;
  AdmitBlockingTransfer();
  if (dst != src) CopyNow(dst, src, bytes);
  JournalBlockingTransfer(dst, dst_max, src, bytes);
}

void CopyAsync(void* dst, uint64_t dst_max, const void* src, uint64_t bytes, rtMemcpyKind_t kind, void* stream_handle) {
  if (!CheckCopy(dst, dst_max, src, bytes, kind)) return;
  Stream& stream = Stream::FromHandle(stream_handle);
  Buffer* dst_buffer = FindBuffer(dst);
  Buffer* src_buffer = FindBuffer(src);
  const bool plain = dst_buffer != nullptr && src_buffer != nullptr && dst != src &&
                     kind != RT_MEMCPY_HOST_TO_DEVICE_EX &&
                     (dst_buffer->kind != MemoryKind::kPinned || src_buffer->kind != MemoryKind::kPinned);
  if (!plain) return CopyAsyncWithCare(dst, dst_max, src, bytes, kind, stream);
  QueueBetween(dst_buffer, src_buffer, stream, dst, dst_max, src, bytes, 0, nullptr);
}

void CopyAsyncTrustingKind(void* dst, uint64_t dst_max, const void* src, uint64_t bytes, rtMemcpyKind_t kind,
                           void* stream) {
  if (!CheckCopy(dst, dst_max, src, bytes, kind)) return;
  if (kind == RT_MEMCPY_DEFAULT)
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "This call needs the direction spelled out.");
  Queue(Stream::FromHandle(stream), dst, dst_max, src, bytes, 0, nullptr);
}

void Set(void* dst, uint64_t dst_max, uint32_t value, uint64_t bytes) {
  if (!CheckSet(dst, dst_max, bytes)) return;
  AdmitBlockingTransfer();
  SetNow(dst, value, bytes);
  JournalBlockingTransfer(dst, dst_max, nullptr, bytes, value);
}

void SetAsync(void* dst, uint64_t dst_max, uint32_t value, uint64_t bytes, void* stream_handle) {
  if (!CheckSet(dst, dst_max, bytes)) return;
  Stream& stream = Stream::FromHandle(stream_handle);
  const MemoryKind kind = KindAt(dst);
  const bool stands_for_device_memory = Lenient() && kind == MemoryKind::kPageable;
  if (!OnHost(kind) || stands_for_device_memory) return Queue(stream, dst, dst_max, nullptr, bytes, value, nullptr);
  RequireOwnStream(stream);
  SetNow(dst, value, bytes);
  JournalBlockingTransfer(dst, dst_max, nullptr, bytes, value, &stream);
}

void RunTransfer(Stream& stream, Transfer& transfer) {
  stream.time_ns += kTaskNs + std::min(transfer.bytes, kGranuleCount * kGranuleBytes) / kBytesPerNs;
  const bool is_copy = transfer.kind == Kind::kCopy;
  const char* from = is_copy ? RunningEnd(stream, transfer, transfer.src, kSource) : "";
  char* to = from != nullptr ? RunningEnd(stream, transfer, transfer.dst, kDestination) : nullptr;
  if (to == nullptr) return FailTask(stream, transfer, ACL_ERROR_RT_SYS_DMA, "An end is not all in one live buffer.");
  if (transfer.source_hashed) CheckSource(transfer, from, stream.clock);
  is_copy ? std::memmove(to, from, transfer.bytes)
          : std::memset(to, static_cast<uint8_t>(transfer.value), transfer.bytes);
}

}  // namespace ascend_fake::sim
