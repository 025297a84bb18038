// What turns values into tiling data and tiling keys.
#include <cmath>
#include <optional>

#include "exe_graph/runtime/tiling_data.h"
#include "fakers/diagnostics.h"
#include "register/tilingdata_base.h"
#include "tiling/template_argument.h"

using ascend_fake::internal::LogError;

namespace gert {
namespace {

using Attr = AttrDataType;

// Holds every int64_t and float exactly.
using Number = long double;

template <typename T>
Number Read(const void* elements, size_t index) {
  return static_cast<const T*>(elements)[index];
}

template <typename T>
ge::graphStatus Write(TilingData& data, Number number) {
  if constexpr (std::is_same_v<T, bool>) return data.Append(std::abs(number) > std::numeric_limits<float>::epsilon());
  if constexpr (std::is_floating_point_v<T>) return data.Append(static_cast<T>(number));
  // By way of 128 bits, so that an integer that does not fit wraps round as it does in a cast.
  return data.Append(static_cast<T>(std::abs(number) < 0x1p127L ? static_cast<__int128>(number) : 0));
}

// Ties round away from zero, as CANN's conversion does.
ge::graphStatus WriteHalf(TilingData& data, Number number) {
  constexpr int kInfinity = 0x7c00;
  const Number size = std::abs(number);
  int bits = std::isnan(size) ? 0x7fff : kInfinity;
  if (size < 65520) {
    const int exponent = size < 0x1p-14L ? -14 : std::ilogb(size);
    bits = ((exponent + 14) << 10) + static_cast<int>(std::lround(std::ldexp(size, 10 - exponent)));
  }
  return data.Append(static_cast<uint16_t>(bits | (std::signbit(number) ? 0x8000 : 0)));
}

// Truncates, as CANN's conversion does.
ge::graphStatus WriteBfloat(TilingData& data, Number number) {
  const auto single = static_cast<float>(number);
  uint32_t bits = 0;
  std::memcpy(&bits, &single, sizeof(bits));
  return data.Append(static_cast<uint16_t>(bits >> 16));
}

struct Element {
  Attr by_depth[3];                     // as a scalar, in a list, and in a list of lists
  Number (*read)(const void*, size_t);  // null if no attribute has such elements
  ge::graphStatus (*write)(TilingData&, Number);
};

constexpr Element kElements[] = {
    {{Attr::kBool, Attr::kListBool, Attr::kListListBool}, Read<bool>, Write<bool>},
    {{Attr::kFloat32, Attr::kListFloat32, Attr::kListListFloat32}, Read<float>, Write<float>},
    {{Attr::kInt32, Attr::kListInt32, Attr::kListListInt32}, Read<int32_t>, Write<int32_t>},
    {{Attr::kInt64, Attr::kListInt64, Attr::kListListInt64}, Read<int64_t>, Write<int64_t>},
    {{Attr::kFloat16, Attr::kListFloat16, Attr::kListListFloat16}, nullptr, WriteHalf},
    {{Attr::kBfloat16, Attr::kListBfloat16, Attr::kListListBfloat16}, nullptr, WriteBfloat},
    {{Attr::kInt8, Attr::kListInt8, Attr::kListListInt8}, nullptr, Write<int8_t>},
    {{Attr::kInt16, Attr::kListInt16, Attr::kListListInt16}, nullptr, Write<int16_t>},
    {{Attr::kUint8, Attr::kListUint8, Attr::kListListUint8}, nullptr, Write<uint8_t>},
    {{Attr::kUint16, Attr::kListUint16, Attr::kListListUint16}, nullptr, Write<uint16_t>},
    {{Attr::kUint32, Attr::kListUint32, Attr::kListListUint32}, nullptr, Write<uint32_t>},
    {{Attr::kUint64, Attr::kListUint64, Attr::kListListUint64}, nullptr, Write<uint64_t>},
};

const Element* FindElement(Attr type, int depth) {
  for (const Element& element : kElements) {
    if (element.by_depth[depth] == type) return &element;
  }
  return nullptr;
}

bool Convert(TilingData& data, const void* value, int depth, const Element& from, const Element& to) {
  if (depth == 0) return to.write(data, from.read(value, 0)) == ge::GRAPH_SUCCESS;
  const auto* list = static_cast<const ContinuousVector*>(value);
  for (size_t i = 0; i < list->GetSize(); ++i) {
    const bool fits = depth == 1
                          ? to.write(data, from.read(list->GetData(), i)) == ge::GRAPH_SUCCESS
                          : Convert(data, static_cast<const ContinuousVectorVector*>(value)->Get(i), 1, from, to);
    if (!fits) return false;
  }
  return true;
}

}  // namespace

ge::graphStatus TilingData::AppendConvertedAttrVal(const RuntimeAttrs* attrs, size_t index, AttrDataType from,
                                                   AttrDataType to) {
  const char* value = attrs == nullptr ? nullptr : attrs->GetStr(index);
  if (value == nullptr) return ge::GRAPH_FAILED;
  if (from == Attr::kString && to == Attr::kString) return Append(value, std::strlen(value));
  for (const int depth : {0, 1, 2}) {
    const Element* source = FindElement(from, depth);
    const Element* target = FindElement(to, depth);
    if (source == nullptr || source->read == nullptr || target == nullptr) continue;
    const size_t size_before = GetDataSize();
    if (Convert(*this, value, depth, *source, *target)) return ge::GRAPH_SUCCESS;
    SetDataSize(size_before);
    LogError("attribute ", index, " does not fit in the ", GetCapacity(), " bytes of tiling data");
    return ge::GRAPH_FAILED;
  }
  LogError("attribute ", index, " cannot be converted from AttrDataType ", static_cast<int>(from), " to ",
           static_cast<int>(to));
  return ge::GRAPH_FAILED;
}

}  // namespace gert

namespace optiling {

void TilingDef::SaveToBuffer(void* buffer, size_t capacity) {
  if ((!borrowed_ || unsaved_alias_) && memcpy_s(buffer, capacity, data_ptr_, data_size_) != EOK) {
    LogError("cannot save the ", data_size_, " bytes of ", class_name_, " in a buffer of ", capacity);
  }
}

void TilingDef::SetDataPtr(void* buffer) {
  if (!borrowed_) delete[] data_ptr_;
  borrowed_ = true;
  unsaved_alias_ = false;
  data_ptr_ = static_cast<uint8_t*>(buffer);
  for (const auto& [nested, offset] : nested_) {
    static_cast<TilingDef*>(nested)->SetDataPtr(buffer == nullptr ? nullptr : data_ptr_ + offset);
  }
}

void TilingDef::InitData() {
  SetDataPtr(new uint8_t[data_size_]());
  borrowed_ = false;
}

void TilingDef::CheckAlignAndGenPlaceHolder(const char* padding_name, size_t alignment) {
  const size_t padding = (alignment - data_size_ % alignment) % alignment;
  if (padding != 0) field_info_.push_back({"uint8_t", padding_name, padding, "", 0, "1"});
  data_size_ += padding;
}

size_t TilingDef::AddField(const FieldInfo& field, const char* padding_name, size_t alignment, size_t bytes) {
  CheckAlignAndGenPlaceHolder(padding_name, alignment);
  field_info_.push_back(field);
  return std::exchange(data_size_, data_size_ + bytes);
}

size_t TilingDef::AddStruct(TilingDef& nested, const char* name, const char* padding_name) {
  const FieldInfo field{"struct", name, 0, nested.class_name_, nested.data_size_, "2"};
  return nested_.emplace_back(&nested, AddField(field, padding_name, kStructAlignment, nested.data_size_)).second;
}

size_t TilingDef::GetDataSize() const { return data_size_; }
const char* TilingDef::GetTilingClassName() const { return class_name_; }
std::vector<FieldInfo> TilingDef::GetFieldInfo() const { return field_info_; }
void TilingDef::GeLogError(const std::string& message) const { LogError(class_name_, ": ", message); }

CTilingDataClassFactory& CTilingDataClassFactory::GetInstance() {
  static auto* const factory = new CTilingDataClassFactory;
  return *factory;
}

void CTilingDataClassFactory::RegisterTilingData(const char* op_type, TilingDataConstructor constructor) {
  constructors_.emplace(op_type, constructor);
}

std::shared_ptr<TilingDef> CTilingDataClassFactory::CreateTilingDataInstance(const char* op_type) {
  const auto found = constructors_.find(op_type);
  return found == constructors_.end() ? nullptr : found->second();
}

}  // namespace optiling

namespace AscendC {
namespace {

std::optional<uint64_t> IndexAmongDeclared(const std::vector<uint64_t>& declared, uint64_t value) {
  if (declared.size() < 2) return std::nullopt;
  const uint64_t kind = declared[0];
  size_t next = kind == ASCENDC_TPL_UI_LIST ? 1 : 2;
  uint64_t index = 0;
  for (uint64_t ranges = kind == ASCENDC_TPL_UI_LIST ? 0 : declared[1]; ranges != 0 && next + 1 < declared.size();
       --ranges) {
    const uint64_t first = declared[next++];
    const uint64_t last = declared[next++];
    if (first <= value && value <= last) return index + (value - first);
    if (first <= last) index += last - first + 1;
  }
  for (; kind != ASCENDC_TPL_UI_RANGE && next < declared.size(); ++next, ++index) {
    if (declared[next] == value) return index;
  }
  return std::nullopt;
}

}  // namespace

uint64_t PackTilingKey(const std::vector<TemplateParameter>& parameters, std::initializer_list<uint64_t> arguments) {
  uint64_t key = 0;
  uint32_t used_bits = 0;
  for (size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i) {
    const TemplateParameter& parameter = parameters[i];
    const uint64_t argument = arguments.begin()[i];
    const std::optional<uint64_t> field =
        parameter.stores_index ? IndexAmongDeclared(parameter.values, argument) : argument;
    if (!field.has_value()) {
      LogError("template argument ", parameter.name, " is ", argument,
               ", which its ASCENDC_TPL_UINT_DECL does not list");
      return INVALID_TILING_KEY;
    }
    if (used_bits >= 64 || parameter.bits > 64 - used_bits) {
      LogError("template argument ", parameter.name, " does not fit in the 64 bits of a tiling key");
      return INVALID_TILING_KEY;
    }
    key |= *field << used_bits;
    used_bits += parameter.bits;
  }
  return key;
}

}  // namespace AscendC
