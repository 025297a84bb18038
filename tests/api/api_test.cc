// The generated headers against the table, and the hand-written ones against recording C functions.

#include "ascend_fake/api.h"

#include <cstddef>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "acl/acl_rt_api.h"
#include "ascend_fake/api_of.h"
#include "gtest/gtest.h"

namespace {

// The last C call: "name(arguments)".
std::string last_call;

template <typename T>
std::string Text(const T& value) {
  if constexpr (std::is_pointer_v<T>) {
    return value == nullptr ? "null" : "*";
  } else {
    return std::to_string(value);
  }
}

template <typename... Args>
aclError Record(const char* name, const Args&... args) {
  last_call = name;
  ((last_call += " " + Text(args)), ...);
  return ACL_SUCCESS;
}

}  // namespace

aclError aclrtMalloc(void** out, size_t size, aclrtMemMallocPolicy policy) {
  return Record(__func__, out, size, policy);
}

aclError aclrtMallocWithCfg(void** out, size_t size, aclrtMemMallocPolicy policy, aclrtMallocConfig* config) {
  return Record(__func__, out, size, policy, config);
}

aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t size, aclrtMemcpyKind kind) {
  return Record(__func__, to, room, from, size, kind);
}

aclError aclrtMemcpyBatchV2(void** to, size_t* rooms, void** from, size_t* sizes, size_t count,
                            aclrtMemcpyBatchAttr* attributes, size_t* starts, size_t ranges) {
  return Record(__func__, to, *rooms, from, *sizes, count, attributes->dstLoc.id, *starts, ranges);
}

aclError aclrtGetSymbolSize(const void* symbol, size_t* size) {
  return Record(__func__, *static_cast<const int*>(symbol), size);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
  return Record(__func__, stream, timeout);
}

rtError_t rtConfigureCall(uint32_t blocks, rtSmDesc_t* descriptor, rtStream_t stream) {
  return Record(__func__, blocks, descriptor, stream);
}

void aclAppLog(aclLogLevel level, const char* function, const char* /*file*/, uint32_t /*line*/, const char* format,
               ...) {
  last_call = Text(level) + " " + function + " " + format;
}

namespace ascend_fake {
namespace {

// "first+width" of the bits that `set` turns on in a zeroed T.
template <typename T>
std::string BitsSetBy(void (*set)(T&)) {
  T value{};
  set(value);
  const auto* bytes = reinterpret_cast<const unsigned char*>(&value);
  std::set<size_t> bits;
  for (size_t bit = 0; bit < 8 * sizeof(T); ++bit) {
    if ((bytes[bit / 8] >> bit % 8 & 1) != 0) bits.insert(bit);
  }
  return std::to_string(*bits.begin()) + "+" + std::to_string(bits.size());
}

TEST(HeadersTest, HaveEverySizeOffsetAndConstantOfTheTable) {
  struct BitField {
    const char* name;
    std::string actual;
    const char* expected;
  };
  std::vector<BitField> bit_fields;
#define TYPE(name, size, align) static_assert(sizeof(name) == (size) && alignof(name) == (align));
#define FIELD(type, path, offset, size) \
  static_assert(offsetof(type, path) == (offset) && sizeof(std::declval<type>().path) == (size));
#define CONSTANT(name, type, value) static_assert(std::is_same_v<decltype(name), type> && (name) == value##LL);
#define BITS(type, path, first, width) \
  bit_fields.push_back({#type "::" #path, BitsSetBy<type>([](type& value) { --value.path; }), #first "+" #width});
#include "api/layouts.inc"  // NOLINT(bugprone-sizeof-expression)
  ASSERT_FALSE(bit_fields.empty());
  for (const BitField& field : bit_fields) EXPECT_EQ(field.actual, field.expected) << field.name;
}

TEST(HeadersTest, HaveDefaultArguments) {
  rtConfigureCall(8);
  EXPECT_EQ(last_call, "rtConfigureCall 8 null null");
  constexpr dim3 kGrid(4);
  static_assert(kGrid.x == 4 && kGrid.y == 1 && kGrid.z == 1);
}

TEST(HeadersTest, HaveFunctionLikeMacros) {
  ACL_APP_LOG(ACL_WARNING, "no arguments");
  EXPECT_EQ(last_call, "2 TestBody no arguments");
  constexpr unsigned kPlatform = PLAT_COMBINE(0x102U, 3U, 4U);
  static_assert(kPlatform == 0x1020304);
  static_assert(PLAT_GET_ARCH(kPlatform) == 0x102 && PLAT_GET_CHIP(kPlatform) == 3 && PLAT_GET_VER(kPlatform) == 4);
}

TEST(OverloadsTest, LeaveAnExactCallToTheCFunction) {
  void* memory = nullptr;
  aclrtMalloc(&memory, 64, ACL_MEM_MALLOC_NORMAL_ONLY);
  EXPECT_EQ(last_call, "aclrtMalloc * 64 2");
}

TEST(OverloadsTest, TakeTypedPointers) {
  float* memory = nullptr;
  aclrtMalloc(&memory, 64);
  EXPECT_EQ(last_call, "aclrtMallocWithCfg * 64 0 null");
  const int source = 7;
  aclrtMemcpy(memory, 8, &source, 4, ACL_MEMCPY_HOST_TO_DEVICE);
  EXPECT_EQ(last_call, "aclrtMemcpy null 8 * 4 1");
  size_t size = 0;
  aclrtGetSymbolSize(source, &size);
  EXPECT_EQ(last_call, "aclrtGetSymbolSize 7 *");
}

TEST(OverloadsTest, GiveVariantsThePlainName) {
  aclrtSynchronizeStream(nullptr, 30);
  EXPECT_EQ(last_call, "aclrtSynchronizeStreamWithTimeout null 30");
}

TEST(OverloadsTest, ApplyOneAttributeToAWholeBatch) {
  float* pointers[2] = {};
  size_t rooms[2] = {16, 16};
  size_t sizes[2] = {8, 8};
  aclrtMemcpyBatchAttr attribute = {};
  attribute.dstLoc.id = 5;
  aclrtMemcpyBatch(pointers, rooms, pointers, sizes, 2, attribute);
  EXPECT_EQ(last_call, "aclrtMemcpyBatchV2 * 16 * 8 2 5 0 1");
}

TEST(ListsTest, SplitTheApisIntoRtAndAcl) {
  int count = 0;
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) \
  static_assert(IsAcl(Api::name) == (#name[0] == 'a'));           \
  ++count;
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
#include "ascend_fake/generated/acl_functions.inc"
#include "ascend_fake/generated/rt_functions.inc"
  EXPECT_EQ(count, static_cast<int>(Api::kCount));
}

TEST(ListsTest, NameEachErrorCodeOnce) {
  const std::multiset<int64_t> codes = {
#define ASCEND_FAKE_ERROR(name) name,
#include "ascend_fake/generated/error_codes.inc"
  };
  for (const int64_t code : codes) EXPECT_EQ(codes.count(code), 1U) << code;
  EXPECT_EQ(codes.count(ACL_ERROR_INVALID_PARAM), 1U);
  EXPECT_EQ(codes.count(ACL_ERROR_RT_FEATURE_NOT_SUPPORT), 1U);
}

#define DEFINE_NAMED(Pointer)                                                                             \
  template <std::decay_t<Pointer> Function, std::enable_if_t<kHasOverloadedSignature<Function>, int> = 0> \
  constexpr Api Named() {                                                                                 \
    return ApiOf<Function>::value;                                                                        \
  }
ASCEND_FAKE_OVERLOADED_SIGNATURES(DEFINE_NAMED)

template <auto Function, std::enable_if_t<!kHasOverloadedSignature<Function>, int> = 0>
constexpr Api Named() {
  return ApiOf<Function>::value;
}

// Every function can be a template argument by its name, beside the overloads.
#undef ASCEND_FAKE_FUNCTION
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) static_assert(Named<name>() == Api::name);
#include "ascend_fake/generated/acl_functions.inc"  // NOLINT(readability-duplicate-include)
static_assert(Named<rtMalloc>() == Api::rtMalloc);
static_assert(!kIsApi<Record<>>);

}  // namespace
}  // namespace ascend_fake
