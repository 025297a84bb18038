// Data types and formats.
//
//   int64_t bytes = ge::GetSizeInBytes(1024, ge::DT_FLOAT16);  // 2048
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "graph/c_types.h"

// Tells the fakers that these are ascend_fake's headers rather than a toolkit's.
#define ASCEND_FAKE_CANN_HEADERS 1

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

inline constexpr int64_t SHAPE_RANGE_LOWER_LIMIT = 0;
inline constexpr int64_t UNKNOWN_DIM = -1;
inline constexpr int64_t UNKNOWN_DIM_NUM = -2;
inline const std::vector<int64_t> UNKNOWN_SHAPE{UNKNOWN_DIM};
inline const std::vector<int64_t> UNKNOWN_RANK{UNKNOWN_DIM_NUM};
inline constexpr int32_t kDataTypeSizeBitOffset = 1000;
inline constexpr uint32_t kBitNumOfOneByte = 8;

// Both enums have a fixed type because callers cast arbitrary integers to them.
#define ASCEND_FAKE_ENUMERATOR(name, value, bytes) DT_##name = (value),
enum DataType : int32_t { ASCEND_FAKE_DATA_TYPES(ASCEND_FAKE_ENUMERATOR) DT_MAX };
#undef ASCEND_FAKE_ENUMERATOR

#define ASCEND_FAKE_ENUMERATOR(name, value) FORMAT_##name = (value),
enum Format : int32_t { ASCEND_FAKE_FORMATS(ASCEND_FAKE_ENUMERATOR) FORMAT_END, FORMAT_MAX = C_FORMAT_MAX };
#undef ASCEND_FAKE_ENUMERATOR

enum Placement { kPlacementHost, kPlacementDevice, kPlacementEnd };

// Bytes per element, kDataTypeSizeBitOffset + bits for a type narrower than a byte, or -1.
int GetSizeByDataType(DataType data_type);

// Rounds up to whole bytes. Gives -1 for a negative count, a type without a size, or an overflow.
int64_t GetSizeInBytes(int64_t element_count, DataType data_type);

const char_t* GetFormatName(Format format);

// A format value packs the primary format (bits 0-7), a sub-format (8-23) and 1 + log2 of the C0 axis (24-27).
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return (format >> 8) & 0xffff; }
inline int32_t GetC0Format(int32_t format) { return (format >> 24) & 0xf; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) != 0; }
inline bool HasC0Format(int32_t format) { return GetC0Format(format) != 0; }
inline int64_t GetC0Value(int32_t format) { return HasC0Format(format) ? (int64_t{1} << GetC0Format(format)) / 2 : -1; }
inline int32_t GetFormatFromSub(int32_t primary, int32_t sub) {
  return GetPrimaryFormat(primary) | (sub & 0xffff) << 8;
}
inline int32_t GetFormatFromC0(int32_t format, int32_t c0) { return (format & 0xffffff) | (c0 & 0xf) << 24; }
inline int32_t GetFormatFromSubAndC0(int32_t primary, int32_t sub, int32_t c0) {
  return GetFormatFromC0(GetFormatFromSub(primary, sub), c0);
}

}  // namespace ge
