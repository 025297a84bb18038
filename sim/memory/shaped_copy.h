// Copies and sets other than of one run of bytes: 2D, batches, 32-bit patterns, and addresses read from memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/work/stream.h"

namespace ascend_fake::sim {

struct Rectangle {
  void* dst;
  uint64_t dst_pitch;
  const void* src;
  uint64_t src_pitch;
  uint64_t width;
  uint64_t height;
};

// These make every check of their calls, so they take the stream as a handle. RT_MEMCPY_RESERVED is refused.
void Copy2d(const Rectangle& rectangle, rtMemcpyKind_t kind);
void Copy2dAsync(const Rectangle& rectangle, rtMemcpyKind_t kind, void* stream);

// RT_MEMCPY_RESERVED for a kind that 2D copies do not take.
rtMemcpyKind_t To2dKind(uint32_t acl_or_rts_kind);

struct Batch {
  void** dsts;
  size_t* dst_maxes;  // Null in a blocking rt call.
  void** srcs;
  size_t* sizes;
  size_t count;
  rtMemcpyBatchAttr* attrs;
  size_t* attr_starts;
  size_t attr_count;
  size_t* failed_index;  // May be null.
};

void CopyBatch(const Batch& batch);
void CopyBatchAsync(const Batch& batch, void* stream);

// Refuses unless `starts` rise from 0 and stay below `count`: each starts a run of entries that share something.
void CheckRunStarts(const size_t* starts, size_t runs, size_t count);

void SetWords(void* dst, uint64_t dst_max, uint32_t value, uint64_t words);
void SetWordsAsync(void* dst, uint64_t dst_max, uint32_t value, uint64_t words, void* stream);

size_t CopyDescriptorBytes(rtMemcpyKind kind);
void SetCopyDescriptor(void* descriptor, rtMemcpyKind kind, const void* src, void* dst, uint64_t bytes);
void CopyByDescriptor(void* descriptor, rtMemcpyKind kind, Stream& stream);

// `info` is a descriptor whose addresses the caller fills in, at any time before the task runs.
void CopyByAddressInfo(void* info, uint64_t dst_max, uint64_t bytes, rtMemcpyKind_t kind, void* stream);

// Each cell holds a base address, read when the task runs.
void CopyByOffsets(void* dst_cell, uint64_t dst_max, uint64_t dst_offset, const void* src_cell, uint64_t bytes,
                   uint64_t src_offset, void* stream);

}  // namespace ascend_fake::sim
