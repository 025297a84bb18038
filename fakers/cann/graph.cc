// The out-of-line parts of graph/: sizes and names of types, and AscendString.
#include <charconv>
#include <string_view>

#include "fakers/diagnostics.h"
#include "graph/ascend_string.h"
#include "graph/types.h"
#include "graph/utils/type_utils.h"

namespace ge {
namespace {

template <typename Enum>
struct Named {
  Enum value;
  std::string_view name;
};

// The first row that matches wins, so CANN's irregular names come first and its extra spellings last.
#define ASCEND_FAKE_ROW(name, value, bytes) {DT_##name, "DT_" #name},
constexpr Named<DataType> kDataTypes[] = {{DT_BF16, "DT_BFLOAT16"},
                                          ASCEND_FAKE_DATA_TYPES(ASCEND_FAKE_ROW){DT_FLOAT, "DT_FLOAT32"}};
#undef ASCEND_FAKE_ROW

#define ASCEND_FAKE_ROW(name, value) {FORMAT_##name, #name},
constexpr Named<Format> kFormats[] = {{FORMAT_FRACTAL_DECONV_SP_STRIDE8_TRANS, "DECONV_SP_STRIDE8_TRANS"},
                                      {FORMAT_HASHTABLE_LOOKUP_LOOKUPS, "LOOKUP_LOOKUPS"},
                                      {FORMAT_HASHTABLE_LOOKUP_KEYS, "LOOKUP_KEYS"},
                                      {FORMAT_HASHTABLE_LOOKUP_VALUE, "LOOKUP_VALUE"},
                                      {FORMAT_HASHTABLE_LOOKUP_OUTPUT, "LOOKUP_OUTPUT"},
                                      {FORMAT_HASHTABLE_LOOKUP_HITS, "LOOKUP_HITS"},
                                      {FORMAT_RESERVED, "FORMAT_RESERVED"},
                                      {FORMAT_END, "END"},
                                      {FORMAT_MAX, "MAX"},
                                      ASCEND_FAKE_FORMATS(ASCEND_FAKE_ROW)};
#undef ASCEND_FAKE_ROW

template <typename Enum, size_t kRows>
const char* NameOf(const Named<Enum> (&table)[kRows], Enum value, const char* unknown) {
  for (const Named<Enum>& row : table) {
    if (row.value == value) return row.name.data();
  }
  return unknown;
}

template <typename Enum, size_t kRows>
Enum ValueOf(const Named<Enum> (&table)[kRows], std::string_view name, Enum unknown) {
  for (const Named<Enum>& row : table) {
    if (row.name == name) return row.value;
  }
  return unknown;
}

std::string_view View(const AscendString& text) { return {text.GetString(), text.GetLength()}; }

}  // namespace

int GetSizeByDataType(DataType data_type) {
#define ASCEND_FAKE_ROW(name, value, bytes) {DT_##name, bytes},
  static constexpr std::pair<DataType, int> kSizes[] = {ASCEND_FAKE_DATA_TYPES(ASCEND_FAKE_ROW)};
#undef ASCEND_FAKE_ROW
  for (const auto& [type, bytes] : kSizes) {
    if (type == data_type) return bytes;
  }
  return -1;
}

int64_t GetSizeInBytes(int64_t element_count, DataType data_type) {
  uint32_t length = 0;
  if (element_count < 0 || !TypeUtils::GetDataTypeLength(data_type, length)) return -1;
  const bool in_bits = length > kDataTypeSizeBitOffset;
  int64_t total = 0;
  if (__builtin_mul_overflow(element_count, in_bits ? length - kDataTypeSizeBitOffset : length, &total)) return -1;
  return in_bits ? total / kBitNumOfOneByte + (total % kBitNumOfOneByte == 0 ? 0 : 1) : total;
}

const char_t* GetFormatName(Format format) {
  const bool nameless = format == FORMAT_FRACTAL_ZZ || (format >= FORMAT_RESERVED && format <= FORMAT_NULL);
  return nameless || format >= FORMAT_END ? "UNKNOWN" : NameOf(kFormats, format, "UNKNOWN");
}

bool TypeUtils::GetDataTypeLength(DataType data_type, uint32_t& length) {
  constexpr int kStringHeadBytes = 16;
  const int size =
      data_type == DT_STRING || data_type == DT_STRING_REF ? kStringHeadBytes : GetSizeByDataType(data_type);
  if (size < 0) {
    ascend_fake::internal::LogError("data type ", DataTypeToSerialString(data_type), " has no size");
    return false;
  }
  length = static_cast<uint32_t>(size);
  return true;
}

std::string TypeUtils::DataTypeToSerialString(DataType data_type) { return NameOf(kDataTypes, data_type, "UNDEFINED"); }

DataType TypeUtils::SerialStringToDataType(const std::string& name) { return ValueOf(kDataTypes, name, DT_UNDEFINED); }

// A sub-format is written after a colon.
std::string TypeUtils::FormatToSerialString(Format format) {
  const char* name = NameOf(kFormats, static_cast<Format>(GetPrimaryFormat(format)), nullptr);
  if (name == nullptr) return "RESERVED";
  return HasSubFormat(format) ? name + (":" + std::to_string(GetSubFormat(format))) : name;
}

Format TypeUtils::SerialStringToFormat(const std::string& name) {
  const size_t colon = name.find(':');
  uint16_t sub_format = 0;
  if (colon != std::string::npos) {
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + colon + 1, end, sub_format);
    if (error != std::errc() || stop != end) return FORMAT_RESERVED;
  }
  const Format primary = ValueOf(kFormats, std::string_view(name).substr(0, colon), FORMAT_RESERVED);
  return primary == FORMAT_RESERVED ? primary : static_cast<Format>(GetFormatFromSub(primary, sub_format));
}

Format TypeUtils::DataFormatToFormat(const std::string& name) {
  const Format format = SerialStringToFormat(name);
  for (const Format plain : {FORMAT_NCHW, FORMAT_NHWC, FORMAT_NCDHW, FORMAT_NDHWC, FORMAT_ND}) {
    if (GetPrimaryFormat(format) == plain) return format;
  }
  return FORMAT_RESERVED;
}

AscendString TypeUtils::DataTypeToAscendString(const DataType& data_type) {
  return DataTypeToSerialString(data_type).c_str();
}
DataType TypeUtils::AscendStringToDataType(const AscendString& name) {
  return SerialStringToDataType(name.GetString());
}
AscendString TypeUtils::FormatToAscendString(const Format& format) { return FormatToSerialString(format).c_str(); }
Format TypeUtils::AscendStringToFormat(const AscendString& name) { return SerialStringToFormat(name.GetString()); }
Format TypeUtils::DataFormatToFormat(const AscendString& name) { return DataFormatToFormat(std::string(View(name))); }

AscendString::AscendString(const char_t* text) {
  if (text != nullptr) text_ = std::make_shared<std::string>(text);
}

AscendString::AscendString(const char_t* text, size_t length) {
  if (text != nullptr) text_ = std::make_shared<std::string>(text, length);
}

const char_t* AscendString::GetString() const { return text_ == nullptr ? "" : text_->c_str(); }
size_t AscendString::GetLength() const { return text_ == nullptr ? 0 : text_->size(); }
size_t AscendString::Find(const AscendString& part) const { return View(*this).find(View(part)); }
size_t AscendString::Hash() const { return std::hash<std::string_view>()(View(*this)); }

bool AscendString::operator==(const AscendString& other) const { return View(*this) == View(other); }
bool AscendString::operator!=(const AscendString& other) const { return View(*this) != View(other); }
bool AscendString::operator<(const AscendString& other) const { return View(*this) < View(other); }
bool AscendString::operator>(const AscendString& other) const { return View(*this) > View(other); }
bool AscendString::operator<=(const AscendString& other) const { return View(*this) <= View(other); }
bool AscendString::operator>=(const AscendString& other) const { return View(*this) >= View(other); }
bool AscendString::operator==(const char_t* other) const { return View(*this) == (other == nullptr ? "" : other); }
bool AscendString::operator!=(const char_t* other) const { return !(*this == other); }

}  // namespace ge
