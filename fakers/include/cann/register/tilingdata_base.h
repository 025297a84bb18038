// Declares tiling data as a class with set_ and get_ members over a byte buffer.
//
//   BEGIN_TILING_DATA_DEF(AddTiling)
//   TILING_DATA_FIELD_DEF(uint32_t, length);
//   END_TILING_DATA_DEF;
//
//   tiling.set_length(1024);
//   tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
//
// Fields are aligned to their element size; nested structs and the total are aligned to 8.
#pragma once

#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/ascend_string.h"
#include "securec.h"

namespace optiling {

struct FieldInfo {
  const char* dtype_;
  const char* name_;
  size_t arrSize_;
  const char* structType_;
  size_t structSize_;
  const char* classType_;  // "0" for a scalar, "1" for an array, "2" for a struct
};

class TilingDef {
 public:
  TilingDef() = default;
  TilingDef(const TilingDef&) = delete;
  // As in CANN, this makes both objects name one buffer, and operator code counts on that.
  TilingDef& operator=(const TilingDef& other) {
    if (this != &other && data_ptr_ != other.data_ptr_) {
      SetDataPtr(other.data_ptr_);
      unsaved_alias_ = !other.borrowed_ || other.unsaved_alias_;
    }
    return *this;
  }
  ~TilingDef() {
    if (!borrowed_) delete[] data_ptr_;
  }

  // Logs an error and copies nothing if the data does not fit. Does nothing after SetDataPtr.
  void SaveToBuffer(void* buffer, size_t capacity);
  // Makes the fields read and write `buffer` from now on.
  void SetDataPtr(void* buffer);
  size_t GetDataSize() const;
  const char* GetTilingClassName() const;
  std::vector<FieldInfo> GetFieldInfo() const;
  void CheckAlignAndGenPlaceHolder(const char* padding_name, size_t alignment);

 protected:
  static constexpr size_t kStructAlignment = 8;

  // Both give the new field's offset.
  size_t AddField(const FieldInfo& field, const char* padding_name, size_t alignment, size_t bytes);
  size_t AddStruct(TilingDef& nested, const char* name, const char* padding_name);
  void InitData();
  void GeLogError(const std::string& message) const;

  std::vector<FieldInfo> field_info_;
  uint8_t* data_ptr_ = nullptr;
  size_t data_size_ = 0;
  const char* class_name_ = "";

 private:
  std::vector<std::pair<void*, size_t>> nested_;  // each TilingDef with its offset
  [[maybe_unused]] size_t reserved_word_ = 0;
  bool borrowed_ = false;
  [[maybe_unused]] uint8_t reserved_[134] = {};
  bool unsaved_alias_ = false;
};

using TilingDataConstructor = std::shared_ptr<TilingDef> (*)();

class CTilingDataClassFactory {
 public:
  static CTilingDataClassFactory& GetInstance();
  void RegisterTilingData(const char* op_type, TilingDataConstructor constructor);
  // Null if no class is registered for the type.
  std::shared_ptr<TilingDef> CreateTilingDataInstance(const char* op_type);

 private:
  std::map<std::string, TilingDataConstructor> constructors_;
};

}  // namespace optiling

// The members lie where CANN's do, because some operators do arithmetic with sizeof of the class. The functions are
// tagged so that the linker keeps them apart from CANN's, when an operator and its test use different headers.
#define ASCEND_FAKE_OWN __attribute__((abi_tag("ascend_fake")))

// clang-format off
#define BEGIN_TILING_DATA_DEF(Class)                              \
  class Class : public ::optiling::TilingDef {                    \
   public:                                                        \
    ASCEND_FAKE_OWN explicit Class(void* buffer) {                \
      class_name_ = #Class;                                       \
      CheckAlignAndGenPlaceHolder(#Class "PH", kStructAlignment); \
      SetDataPtr(buffer);                                         \
    }                                                             \
    ASCEND_FAKE_OWN Class() : Class(nullptr) { InitData(); }

#define ASCEND_FAKE_TILING_OFFSET(field, ...) \
  size_t field##_offset_ = __VA_ARGS__;       \
  [[maybe_unused]] uint8_t field##_reserved_[16] = {};

#define TILING_DATA_FIELD_DEF(Type, field)                            \
   public:                                                            \
    ASCEND_FAKE_OWN void set_##field(Type value) {                    \
      field##_ = value;                                               \
      std::memcpy(data_ptr_ + field##_offset_, &value, sizeof(Type)); \
    }                                                                 \
    ASCEND_FAKE_OWN Type get_##field() const {                        \
      Type value{};                                                   \
      std::memcpy(&value, data_ptr_ + field##_offset_, sizeof(Type)); \
      return value;                                                   \
    }                                                                 \
   private:                                                           \
    Type field##_{};                                                  \
    ASCEND_FAKE_TILING_OFFSET(field, AddField({#Type, #field, 0, "", 0, "0"}, #field "PH", sizeof(Type), sizeof(Type)))

#define TILING_DATA_FIELD_DEF_ARR(Type, count, field)                                                          \
   public:                                                                                                     \
    ASCEND_FAKE_OWN void set_##field(const Type* values) {                                                     \
      std::memmove(get_##field(), values, (count) * sizeof(Type));                                             \
    }                                                                                                          \
    ASCEND_FAKE_OWN Type* get_##field() const { return reinterpret_cast<Type*>(data_ptr_ + field##_offset_); } \
   private:                                                                                                    \
    [[maybe_unused]] void* field##_ = nullptr;                                                                 \
    ASCEND_FAKE_TILING_OFFSET(field, AddField({#Type, #field, static_cast<size_t>(count), "", 0, "1"},         \
                                              #field "PH", sizeof(Type), (count) * sizeof(Type)))

#define TILING_DATA_FIELD_DEF_STRUCT(Type, field) \
   public:                                        \
    Type field{nullptr};                          \
   private:                                       \
    ASCEND_FAKE_TILING_OFFSET(field, AddStruct(field, #field, #field "PH"))

#define END_TILING_DATA_DEF };

#define REGISTER_TILING_DATA_CLASS(op_type, Class)                             \
  [[maybe_unused]] static const bool tiling_data_registered_##op_type##Class = \
      (::optiling::CTilingDataClassFactory::GetInstance().RegisterTilingData(  \
           #op_type, []() -> std::shared_ptr<::optiling::TilingDef> { return std::make_shared<Class>(); }), true);
// clang-format on
