// A recorded copy.
//
//   for (const ge::GeFakeRtMemcpyArgs& copy : recorder.GetRtMemcpyRecords()) bytes += copy.copy_len;
#pragma once

#include <cstddef>

namespace ge {

enum class MemoryCopyType { kRtMemcpy, kRtMemcpyAsync };

struct GeFakeRtMemcpyArgs {
  static GeFakeRtMemcpyArgs RtMemcpy(void* to, size_t capacity, const void* from, size_t bytes) {
    return {MemoryCopyType::kRtMemcpy, to, capacity, from, bytes, nullptr};
  }
  static GeFakeRtMemcpyArgs RtMemcpyAsync(void* to, size_t capacity, const void* from, size_t bytes, void* stream) {
    return {MemoryCopyType::kRtMemcpyAsync, to, capacity, from, bytes, stream};
  }

  MemoryCopyType copy_type;
  void* dst_address;
  size_t dst_max;
  const void* src_address;
  size_t copy_len;
  void* stream;
};

}  // namespace ge
