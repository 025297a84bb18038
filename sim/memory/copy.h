// Copies and sets, blocking and queued.
#pragma once

#include <cstdint>

#include "sim/checks/pinned_source.h"
#include "sim/memory/buffer.h"
#include "sim/work/stream.h"

namespace ascend_fake::sim {

inline bool OnHost(MemoryKind kind) { return kind == MemoryKind::kPageable || kind == MemoryKind::kPinned; }

// The rt numbering is the machine's. A kind that plain copies do not take becomes RT_MEMCPY_RESERVED.
rtMemcpyKind_t ToCopyKind(rtMemcpyKind kind);

// These make every check of their calls, from "0 bytes succeed" on, so they take the stream as a handle.
void Copy(void* dst, uint64_t dst_max, const void* src, uint64_t bytes, rtMemcpyKind_t kind);
void CopyAsync(void* dst, uint64_t dst_max, const void* src, uint64_t bytes, rtMemcpyKind_t kind, void* stream);
void CopyAsyncTrustingKind(void* dst, uint64_t dst_max, const void* src, uint64_t bytes, rtMemcpyKind_t kind,
                           void* stream);
void Set(void* dst, uint64_t dst_max, uint32_t value, uint64_t bytes);
void SetAsync(void* dst, uint64_t dst_max, uint32_t value, uint64_t bytes, void* stream);

// Parts of those, for other shapes of copy.

// Refuses a blocking copy or set with no context, during an abort, or where a capture bars it.
void AdmitBlockingTransfer();

// Refuses a `kind` that the two ends contradict. For a copy that must block because an end is pageable, synchronises
// the stream and returns true.
bool DrainsForPageableCopy(MemoryKind dst, MemoryKind src, rtMemcpyKind_t kind, Stream& stream);

void JournalBlockingTransfer(void* dst, uint64_t dst_max, const void* src, uint64_t bytes, uint32_t value = 0,
                             const Stream* stream = nullptr);

// Queues what the journal shows as a copy, or as a set if `src` is null. With an action, that does the work.
void QueueTransfer(Stream& stream, void* dst, uint64_t dst_max, const void* src, uint64_t bytes, uint32_t value = 0,
                   const Ref<Action>& action = {});

void RunTransfer(Stream& stream, journal::Transfer& transfer);

}  // namespace ascend_fake::sim
