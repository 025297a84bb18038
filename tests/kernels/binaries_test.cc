// Loading binaries, and what their functions and variables say about themselves.
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "tests/kernels/kernel_fixture.h"

namespace ascend_fake::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr aclError kInvalid = ACL_ERROR_RT_PARAM_INVALID;

class BinaryTest : public KernelFixture {
 protected:
  ~BinaryTest() override { std::filesystem::remove_all(folder_); }

  static aclError TryLoad(const std::string& bytes, std::vector<aclrtBinaryLoadOption> options = {}) {
    const aclrtBinaryLoadOptions list = {options.data(), options.size()};
    aclrtBinHandle binary = nullptr;
    return aclrtBinaryLoadFromData(bytes.data(), bytes.size(), options.empty() ? nullptr : &list, &binary);
  }

  static aclError TryMeta(const std::string& records) {
    return TryLoad(ElfBuilder().Function("k").Meta("k", records).Build());
  }

  aclError TryFile(const std::string& name, std::vector<aclrtBinaryLoadOption> options = {}) {
    aclrtBinaryLoadOptions list = {options.data(), options.size()};
    return aclrtBinaryLoadFromFile((folder_ / name).c_str(), options.empty() ? nullptr : &list, &binary_);
  }

  void Write(const std::string& name, std::string_view contents) const {
    std::filesystem::create_directories(folder_);
    std::ofstream(folder_ / name, std::ios::binary) << contents;
  }

  static int64_t Attribute(aclrtFuncHandle function, aclrtFuncAttribute attribute = ACL_FUNC_ATTR_KERNEL_TYPE) {
    int64_t value = 0;
    EXPECT_EQ(aclrtGetFunctionAttribute(function, attribute, &value), ACL_SUCCESS);
    return value;
  }

  static std::string NameByEntry(aclrtBinHandle binary, uint64_t entry) {
    aclrtFuncHandle function = nullptr;
    return aclrtBinaryGetFunctionByEntry(binary, entry, &function) == kInvalid ? "none" : FunctionName(function);
  }

  static char* BaseOf(aclrtBinHandle binary) {
    void* base = nullptr;
    size_t size = 0;
    EXPECT_EQ(aclrtBinaryGetDevAddress(binary, &base, &size), ACL_SUCCESS);
    return static_cast<char*>(base);
  }

  static aclrtBinaryLoadOption CpuMode(uint32_t mode) { return Option(ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE, mode); }

  const std::string elf_ = ElfBuilder().Function("add_1").Function("mul_2").Build();
  const std::filesystem::path folder_ = ::testing::TempDir() + "binaries_" + std::to_string(getpid());
  aclrtBinHandle binary_ = nullptr;
  aclrtFuncHandle function_ = nullptr;
};

// KM-001, KM-002, KM-003
TEST_F(BinaryTest, ADescriptionKeepsThePointerAndALoadCopiesTheBytes) {
  EXPECT_EQ(aclrtCreateBinary(nullptr, 8), nullptr);
  EXPECT_EQ(aclrtDestroyBinary(nullptr), ACL_ERROR_INVALID_PARAM);
  std::string bytes(elf_.size(), 'x');
  aclrtBinary description = aclrtCreateBinary(bytes.data(), bytes.size());
  elf_.copy(bytes.data(), bytes.size());
  ASSERT_EQ(aclrtBinaryLoad(description, &binary_), ACL_SUCCESS);
  bytes.assign(bytes.size(), 'x');
  EXPECT_EQ(FunctionName(FunctionIn(binary_, "mul_2")), "mul_2");
  EXPECT_EQ(aclrtBinaryGetFunction(binary_, "sub", &function_), kInvalid);
  EXPECT_EQ(NameByEntry(binary_, 1), "none");

  ASSERT_EQ(aclrtResetDevice(0), ACL_SUCCESS);
  EXPECT_EQ(aclrtBinaryLoad(description, &binary_), ACL_ERROR_RT_CONTEXT_NULL);
  EXPECT_EQ(aclrtDestroyBinary(description), ACL_SUCCESS);
}

// KM-002
TEST_F(BinaryTest, RefusesNullEmptyAndHugeInput) {
  EXPECT_EQ(aclrtBinaryLoadFromData(nullptr, 8, nullptr, &binary_), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(rtsBinaryLoadFromData(nullptr, 8, nullptr, &binary_), kInvalid);
  EXPECT_EQ(aclrtBinaryLoadFromData("x", 1, nullptr, nullptr), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtBinaryLoadFromFile(nullptr, nullptr, &binary_), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(TryLoad(""), kInvalid);
  EXPECT_EQ(aclrtBinaryLoadFromData("x", SIZE_MAX, nullptr, &binary_), kInvalid);
}

// KM-004, KM-016, KM-017, KM-043
TEST_F(BinaryTest, LoadsWithNoContextAndReachesEachDeviceAtItsFirstLookup) {
  ASSERT_EQ(aclrtResetDevice(0), ACL_SUCCESS);
  binary_ = Load(elf_);
  EXPECT_EQ(aclrtBinaryGetFunction(binary_, "add_1", &function_), kInvalid);
  EXPECT_EQ(aclrtBinaryGetFunctionByEntry(binary_, 1, &function_), ACL_ERROR_RT_CONTEXT_NULL);

  ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  function_ = FunctionIn(binary_, "add_1");
  const char* first_copy = BaseOf(binary_);
  ASSERT_EQ(aclrtSetDevice(1), ACL_SUCCESS);
  EXPECT_EQ(LaunchWords(function_), ACL_ERROR_RT_INVALID_HANDLE);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("looked up on device 1"));
  EXPECT_EQ(FunctionIn(binary_, "add_1"), function_);
  EXPECT_EQ(LaunchWords(function_), ACL_SUCCESS);
  EXPECT_NE(BaseOf(binary_), first_copy);
}

// KM-005
TEST_F(BinaryTest, RefusesDamagedFiles) {
  using B = ElfBuilder;
  const std::pair<std::string, const char*> cases[] = {
      {elf_.substr(0, 20), "the header"},
      {elf_.substr(0, elf_.size() - 1), "the section table"},
      {WithHeader(elf_, [](auto& h) { h.e_ident[EI_CLASS] = ELFCLASS32; }), "64-bit"},
      {WithHeader(elf_, [](auto& h) { h.e_ident[EI_DATA] = ELFDATA2MSB; }), "big-endian"},
      {WithHeader(elf_, [](auto& h) { h.e_shoff = UINT64_MAX - 8; }), "the section table"},
      {WithHeader(elf_, [](auto& h) { h.e_shentsize = 1; }), "section header"},
      {WithHeader(elf_, [](auto& h) { h.e_shstrndx = 99; }), "section 99"},
      {WithSection(elf_, B::kText, [](auto& s) { s.sh_size = UINT64_MAX; }), "a loaded section"},
      {WithSection(elf_, B::kText, [](auto& s) { s.sh_name = 9999; }), "offset 9999"},
      {WithSection(elf_, B::kData, [](auto& s) { s.sh_type = SHT_NOBITS, s.sh_size = UINT64_MAX; }), "zero-filled"},
      {WithSection(elf_, B::kSymbols, [](auto& s) { s.sh_type = SHT_DYNSYM; }), "no symbol table"},
      {WithSection(elf_, B::kSymbols, [](auto& s) { s.sh_entsize = 1; }), "a symbol has"},
      {WithSection(elf_, B::kSymbols, [](auto& s) { s.sh_link = 77; }), "section 77"},
      {B().Variable("v", "1").Build(), "no function"},
      {B().Function("_mix_aic").Build(), "called only"},
  };
  for (const auto& [bytes, cause] : cases) {
    EXPECT_EQ(TryLoad(bytes), kInvalid) << cause;
    EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr(cause));
  }
  EXPECT_EQ(TryFile("missing.o"), kInvalid);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("missing.o"));
  Write("empty.o", "");
  EXPECT_EQ(TryFile("empty.o"), kInvalid);
  EXPECT_EQ(TryFile("."), kInvalid);
}

TEST_F(BinaryTest, RefusesMetaSectionsThatOverlapWithoutEnd) {
  ElfBuilder builder;
  builder.Function("k").Meta("k", std::string(60000, '\0'));
  for (int i = 0; i < 100; ++i) builder.Meta("k", "");
  std::string file = builder.Build();
  ASSERT_EQ(TryLoad(file), ACL_SUCCESS);
  for (size_t i = 1; i <= 100; ++i) {
    file = WithSection(file, ElfBuilder::kNames + 1 + i, [](auto& s) { s.sh_offset = 0, s.sh_size = 60000; });
  }
  EXPECT_EQ(TryLoad(file), kInvalid);
}

// KM-005 (deliberate difference)
TEST_F(BinaryTest, OtherBytesAreAPlaceholderInWhichEverythingResolves) {
  binary_ = Load(std::string(64, '\0'));
  EXPECT_EQ(FunctionName(FunctionIn(binary_, "anything")), "anything");
  ASSERT_EQ(aclrtBinaryGetFunctionByEntry(binary_, 42, &function_), ACL_SUCCESS);
  EXPECT_EQ(LaunchWords(function_), ACL_SUCCESS);
  Name(binary_, "softmax");
  EXPECT_EQ(LaunchWords(function_), ACL_SUCCESS);
  EXPECT_THAT(Launches(), ElementsAre(KernelNamed(""), AllOf(KernelNamed("softmax"), TilingKey(42))));
}

// KM-006, KM-007
TEST_F(BinaryTest, ChecksLoadOptions) {
  const auto magic = Option(ACL_RT_BINARY_LOAD_OPT_MAGIC, ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE);
  EXPECT_EQ(TryLoad(elf_, {Option(ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD, 1), magic}), ACL_SUCCESS);
  EXPECT_EQ(TryLoad(elf_, {Option(ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD, 2)}), kInvalid);
  EXPECT_EQ(TryLoad(elf_, {Option(ACL_RT_BINARY_LOAD_OPT_MAGIC, 7)}), kInvalid);
  EXPECT_EQ(TryLoad(elf_, {aclrtBinaryLoadOption{}}), kInvalid);
  EXPECT_EQ(TryLoad(elf_, {CpuMode(1)}), kInvalid);
  const aclrtBinaryLoadOptions no_array = {nullptr, 0};
  EXPECT_EQ(aclrtBinaryLoadFromData(elf_.data(), elf_.size(), &no_array, &binary_), kInvalid);

  Write("k.o", elf_);
  Write("k.json", "{}");
  EXPECT_EQ(TryFile("k.o", {magic}), kInvalid);
  EXPECT_EQ(TryFile("k.json", {CpuMode(2)}), kInvalid);
  EXPECT_EQ(TryFile("k.json", {CpuMode(0)}), ACL_SUCCESS);
  EXPECT_EQ(TryFile("k.json", {CpuMode(1)}), kInvalid);
  Write("k.so", "library");
  EXPECT_EQ(TryFile("k.json", {CpuMode(1)}), ACL_SUCCESS);
  Write("k.json", "{\"a\":");
  EXPECT_EQ(TryFile("k.json", {CpuMode(0)}), kInvalid);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("not valid JSON"));
}

// KM-008
TEST_F(BinaryTest, ReadsTheJsonBesideAnElfFile) {
  Write("k.o", elf_);
  for (const std::string& ignored : {std::string("not JSON"), std::string("[1e999]"), std::string(100000, '[')}) {
    Write("k.json", ignored);
    ASSERT_EQ(TryFile("k.o"), ACL_SUCCESS);
    EXPECT_EQ(Attribute(FunctionIn(binary_, "add_1")), ACL_KERNEL_TYPE_CUBE);
  }
  Write("k.json", R"({"magic": "RT_DEV_BINARY_MAGIC_ELF_AIVEC", "intercoreSync": 1, "debugOptions": ""})");
  ASSERT_EQ(TryFile("k.o"), ACL_SUCCESS);
  function_ = FunctionIn(binary_, "add_1");
  EXPECT_EQ(Attribute(function_), ACL_KERNEL_TYPE_VECTOR);
  aclrtArgsHandle args = nullptr;
  ASSERT_EQ(aclrtKernelArgsInit(function_, &args), ACL_SUCCESS);
  ASSERT_EQ(aclrtKernelArgsFinalize(args), ACL_SUCCESS);
  ASSERT_EQ(aclrtLaunchKernelWithConfig(function_, 1, nullptr, nullptr, args, nullptr), ACL_SUCCESS);
  EXPECT_EQ(OnlyLaunch("add_1").args().size(), 16U);  // The sync and overflow addresses.
  Write("k.json", R"({"debugOptions": "assert,printf"})");
  EXPECT_EQ(TryFile("k.o"), kInvalid);
}

// KM-009, KM-017, KM-018
TEST_F(BinaryTest, CpuFunctionsComeFromJsonOrRegistration) {
  Write("cpu.json",
        "\xEF\xBB\xBF{\r\n\"Sort\": {\"opInfo\": {\"functionName\": \"Run\", \"kernelSo\": \"libcpu.so\"}},\r\n"
        "\"Bad\": {\"opInfo\": {\"kernelSo\": 3}}, \"version\": 1\r\n}\r\n");
  ASSERT_EQ(TryFile("cpu.json", {CpuMode(0)}), ACL_SUCCESS);
  aclrtFuncHandle sort = FunctionIn(binary_, "Sort");
  EXPECT_EQ(Attribute(sort), ACL_KERNEL_TYPE_AICPU);
  EXPECT_EQ(aclrtBinaryGetFunction(binary_, "Bad", &function_), kInvalid);
  EXPECT_EQ(aclrtBinaryGetFunction(binary_, "version", &function_), kInvalid);
  EXPECT_EQ(NameByEntry(binary_, 0), "none");

  ASSERT_EQ(aclrtRegisterCpuFunc(binary_, "Other", "Sort", &function_), ACL_SUCCESS);
  EXPECT_EQ(function_, sort);
  ASSERT_EQ(aclrtRegisterCpuFunc(binary_, "Run", "Unique", &function_), ACL_SUCCESS);
  EXPECT_EQ(FunctionIn(binary_, "Unique"), function_);
  EXPECT_EQ(aclrtRegisterCpuFunc(Load(elf_), "Run", "Unique", &function_), kInvalid);
}

// KM-010, KM-016
TEST_F(BinaryTest, KernelsAreTheVisibleGlobalFunctions) {
  binary_ = Load(ElfBuilder()
                     .Function("local", STB_LOCAL)
                     .Function("hidden", STB_GLOBAL, STV_HIDDEN)
                     .Function("pair_mix_aiv")
                     .Function("pair_mix_aic")
                     .Variable("data", "1")
                     .Build());
  EXPECT_EQ(Attribute(FunctionIn(binary_, "pair")), ACL_KERNEL_TYPE_MIX);
  for (const char* name : {"local", "hidden", "data", "pair_mix_aic"}) {
    function_ = binary_;
    EXPECT_EQ(aclrtBinaryGetFunction(binary_, name, &function_), kInvalid) << name;
    EXPECT_EQ(function_, nullptr);
  }
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("whose first is \"pair\""));
  EXPECT_EQ(TryLoad(ElfBuilder().Function("k").Function("k").Build()), kInvalid);
  EXPECT_EQ(TryLoad(ElfBuilder().Function("k_mix_aic").Function("k").Build()), kInvalid);
}

// KM-011, KM-017
TEST_F(BinaryTest, TilingKeysComeFromNamesOrRecords) {
  binary_ = Load(ElfBuilder()
                     .Function("b_5")
                     .Function("a_5")
                     .Function("plain_+3")
                     .Function("pair_9_mix_aic")
                     .Function("top_18446744073709551614")
                     .Function("moved_6")
                     .Function("off_7")
                     .Meta("moved_6", Record(14, uint32_t{0}, uint64_t{60}))
                     .Meta("off_7", Record(14, uint32_t{0x80}, uint64_t{0}))
                     .Build());
  std::vector<std::string> names;
  for (const uint64_t key : {5UL, 0UL, 9UL, UINT64_MAX - 1, 60UL, 6UL, 7UL, 3UL})
    names.push_back(NameByEntry(binary_, key));
  EXPECT_THAT(names,
              ElementsAre("a_5", "plain_+3", "pair_9", "top_18446744073709551614", "moved_6", "none", "none", "none"));
}

// KM-012
TEST_F(BinaryTest, ReadsMetaRecordsAndSkipsUnknownOnes) {
  const std::string overrun = Pack(uint16_t{1}, uint16_t{400}, uint32_t{3});
  function_ =
      FunctionWithMeta(Record(900, uint64_t{1}) + Record(18, uint32_t{1}) + Record(8, uint32_t{4096}) + overrun);
  EXPECT_EQ(Attribute(function_, ACL_FUNC_ATTR_KERNEL_SCHED_MODE), 1);
  EXPECT_EQ(Attribute(function_), ACL_KERNEL_TYPE_CUBE);
  size_t size = 0;
  uint32_t stack = 0;
  ASSERT_EQ(rtFunctionGetMetaInfoSize(function_, RT_FUNCTION_TYPE_SU_STACK_SIZE, &size), RT_ERROR_NONE);
  ASSERT_EQ(rtFunctionGetMetaInfo(function_, RT_FUNCTION_TYPE_SU_STACK_SIZE, &stack, size), RT_ERROR_NONE);
  EXPECT_EQ(stack, 4096U);
  EXPECT_EQ(rtFunctionGetMetaInfo(function_, RT_FUNCTION_TYPE_SU_STACK_SIZE, &stack, 2), kInvalid);
  EXPECT_EQ(rtFunctionGetMetaInfoSize(function_, RT_FUNCTION_TYPE_CROSS_CORE, &size), kInvalid);

  EXPECT_EQ(TryMeta(Record(18, uint32_t{2})), kInvalid);
  EXPECT_EQ(TryMeta(Record(14, uint32_t{1}, uint64_t{0})), kInvalid);
  EXPECT_EQ(TryMeta(Record(3, uint16_t{1}, uint16_t{3})), kInvalid);
  EXPECT_EQ(TryMeta(Record(16, UINT32_MAX, uint64_t{8})), kInvalid);
  EXPECT_EQ(TryMeta(ParameterRecords({{4, 8}}, 8)), kInvalid);
  EXPECT_EQ(TryMeta(ParameterRecords({{0, 8}}, UINT64_MAX)), kInvalid);
}

TEST_F(BinaryTest, ReturnsTheBinarysOwnRecords) {
  binary_ = Load(ElfBuilder().Function("k").Meta("", Record(1, uint32_t{7}) + Record(1, uint32_t{8})).Build());
  size_t count = 0;
  ASSERT_EQ(rtBinaryGetMetaNum(binary_, RT_BINARY_TYPE_DEBUG_INFO, &count), RT_ERROR_NONE);
  uint32_t values[2] = {};
  void* outputs[] = {&values[0], &values[1]};
  const size_t sizes[] = {4, 4};
  ASSERT_EQ(rtBinaryGetMetaInfo(binary_, RT_BINARY_TYPE_DEBUG_INFO, count, outputs, sizes), RT_ERROR_NONE);
  EXPECT_THAT(values, ElementsAre(7, 8));
  EXPECT_EQ(rtBinaryGetMetaInfo(binary_, RT_BINARY_TYPE_DEBUG_INFO, 1, outputs, sizes), kInvalid);
}

// KM-013
TEST_F(BinaryTest, TheKernelTypeComesFromMetaThenNameThenMagic) {
  std::vector<int64_t> types;
  for (const uint32_t declared : {1, 2, 6, 3, 7}) types.push_back(Attribute(FunctionWithMeta(Record(1, declared))));
  EXPECT_THAT(types, ElementsAre(0, 1, 1, 2, 2));
  EXPECT_EQ(TryMeta(Record(1, uint32_t{4})), kInvalid);

  const std::string file = ElfBuilder().Function("v_mix_aiv").Function("k").Build();
  binary_ = Load(file, Option(ACL_RT_BINARY_LOAD_OPT_MAGIC, ACL_RT_BINARY_MAGIC_ELF_AICORE));
  EXPECT_EQ(Attribute(FunctionIn(binary_, "v")), ACL_KERNEL_TYPE_VECTOR);
  EXPECT_EQ(Attribute(FunctionIn(binary_, "k")), ACL_KERNEL_TYPE_MIX);
  EXPECT_EQ(Attribute(FunctionIn(Load(file), "k")), ACL_KERNEL_TYPE_CUBE);
  UseChip("Ascend310P3");
  EXPECT_EQ(Attribute(FunctionIn(Load(file), "k")), ACL_KERNEL_TYPE_AICORE);
}

// KM-014, KM-015
TEST_F(BinaryTest, UnloadingLeavesQueuedLaunchesAndMakesHandlesStale) {
  int runs = 0;
  DefineKernel("add_1", Kernel().Runs([&](KernelCall&) { ++runs; }));
  binary_ = Load(elf_);
  function_ = FunctionIn(binary_, "add_1");
  words_[0] = Word(BaseOf(binary_));
  ASSERT_EQ(LaunchWords(function_), ACL_SUCCESS);
  ASSERT_EQ(aclrtBinaryUnLoad(binary_), ACL_SUCCESS);
  EXPECT_EQ(runs, 0);
  ASSERT_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);
  EXPECT_EQ(runs, 1);

  ExpectFinding(FindingId::kInvalidHandle);
  EXPECT_EQ(LaunchWords(function_), ACL_ERROR_RT_INVALID_HANDLE);
  EXPECT_EQ(aclrtBinaryUnLoad(binary_), ACL_ERROR_RT_INVALID_HANDLE);
  EXPECT_EQ(LaunchWords(Load()), ACL_ERROR_RT_INVALID_HANDLE);
}

// KM-019
TEST_F(BinaryTest, TheRatioFillsOnlyTheLowHalf) {
  const auto ratio = [](uint32_t declared, uint16_t cube, uint16_t vector) {
    const std::string meta = Record(1, declared) + Record(3, cube, vector);
    ElfBuilder builder;
    builder.Function("k_mix_aic").Function("k_mix_aiv").Meta("k_mix_aic", meta).Meta("k_mix_aiv", meta);
    return Attribute(FunctionIn(Load(builder.Build()), "k"), ACL_FUNC_ATTR_KERNEL_RATIO);
  };
  EXPECT_EQ(ratio(4, 1, 2), 0x10002);
  EXPECT_EQ(ratio(4, 1, 1), 0x10001);
  EXPECT_EQ(ratio(5, 2, 1), 0x20001);
  int64_t value = -1;
  ASSERT_EQ(aclrtGetFunctionAttribute(CoreFunction(), ACL_FUNC_ATTR_KERNEL_RATIO, &value), ACL_SUCCESS);
  EXPECT_EQ(static_cast<uint64_t>(value), 0xFFFFFFFF00000000);
  EXPECT_EQ(aclrtGetFunctionAttribute(CpuFunction(), ACL_FUNC_ATTR_KERNEL_RATIO, &value), kInvalid);
  EXPECT_EQ(aclrtGetFunctionAttribute(CoreFunction(), aclrtFuncAttribute{}, &value), kInvalid);
}

// KM-020
TEST_F(BinaryTest, AddressesAreTheBasePlusTheSymbolsValue) {
  binary_ = Load(ElfBuilder().Function("c").Function("v_mix_aiv").Function("m_mix_aiv").Function("m_mix_aic").Build());
  char* base = BaseOf(binary_);
  const auto addresses = [&](const char* name) {
    std::pair<void*, void*> both;
    EXPECT_EQ(aclrtGetFunctionAddr(FunctionIn(binary_, name), &both.first, &both.second), ACL_SUCCESS);
    return both;
  };
  EXPECT_THAT(addresses("c"), ::testing::Pair(base, nullptr));
  EXPECT_THAT(addresses("v"), ::testing::Pair(nullptr, base + 4096));
  EXPECT_THAT(addresses("m"), ::testing::Pair(base + 3 * 4096, base + 2 * 4096));
  EXPECT_THAT(ReadDevice<char>(base, 2), ElementsAre('c', 'c'));
  size_t sizes[2] = {1, 1};
  ASSERT_EQ(aclrtGetFunctionSize(FunctionIn(binary_, "v"), &sizes[0], &sizes[1]), ACL_SUCCESS);
  EXPECT_THAT(sizes, ElementsAre(0, 4096));
  void* unused = nullptr;
  EXPECT_EQ(aclrtGetFunctionAddr(CpuFunction(), &unused, &unused), kInvalid);
  ASSERT_EQ(aclrtFunctionGetBinary(FunctionIn(binary_, "v"), &unused), ACL_SUCCESS);
  EXPECT_EQ(unused, binary_);
}

TEST_F(BinaryTest, GivesTheAddressesAndPrefetchCountsOfRegisteredKernels) {
  binary_ = Register(ElfBuilder().Function("k_1").Function("m_2_mix_aic").Function("m_2_mix_aiv").Build(), true);
  const char stub = 0;
  ASSERT_EQ(rtFunctionRegister(binary_, &stub, "stub", "k_1", 0), RT_ERROR_NONE);
  char* base = BaseOf(binary_);
  void* address = nullptr;
  uint32_t lines = 0;
  ASSERT_EQ(rtKernelGetAddrAndPrefCnt(nullptr, 0, &stub, RT_STATIC_SHAPE_KERNEL, &address, &lines), RT_ERROR_NONE);
  EXPECT_EQ(address, base);
  EXPECT_EQ(lines, 6U);
  ASSERT_EQ(rtGetAddrByFun(&stub, &address), RT_ERROR_NONE);
  EXPECT_EQ(address, base);
  rtKernelDetailInfo_t details = {};
  ASSERT_EQ(rtKernelGetAddrAndPrefCntV2(binary_, 2, nullptr, RT_DYNAMIC_SHAPE_KERNEL, &details), RT_ERROR_NONE);
  EXPECT_EQ(details.functionInfoNum, 2);
  EXPECT_EQ(details.functionInfo[1].pcAddr, base + 8192);
  EXPECT_EQ(details.functionInfo[1].prefetchCnt, 2U);
  EXPECT_EQ(rtKernelGetAddrAndPrefCntV2(binary_, 3, nullptr, RT_DYNAMIC_SHAPE_KERNEL, &details),
            ACL_ERROR_RT_INTERNAL_ERROR);
}

// KM-021
TEST_F(BinaryTest, NeverTruncatesAName) {
  char name[4] = "";
  EXPECT_EQ(aclrtGetFunctionName(nullptr, 4, name), kInvalid);
  EXPECT_EQ(aclrtGetFunctionName(CoreFunction("add"), 3, name), kInvalid);
  EXPECT_STREQ(name, "");
  EXPECT_EQ(aclrtGetFunctionName(CoreFunction("add"), 4, name), ACL_SUCCESS);
  EXPECT_STREQ(name, "add");
}

// KM-022
TEST_F(BinaryTest, ParameterRecordsLayOutAnArrayOfArguments) {
  function_ = FunctionWithMeta(ParameterRecords({{0, 2}, {8, 8}}, 16));
  size_t count = 0;
  size_t offset = 0;
  ASSERT_EQ(aclrtFunctionGetParamCount(function_, &count), ACL_SUCCESS);
  ASSERT_EQ(aclrtFunctionGetParamInfo(function_, 1, &offset, nullptr), ACL_SUCCESS);
  EXPECT_THAT(std::pair(count, offset), ::testing::Pair(2, 8));
  EXPECT_EQ(aclrtFunctionGetParamInfo(function_, 2, &offset, nullptr), kInvalid);
  void* values[] = {&words_[0], &words_[3]};
  ASSERT_EQ(aclrtLaunchKernelWithArgsArray(function_, 3, nullptr, nullptr, values), ACL_SUCCESS);
  EXPECT_EQ(OnlyLaunch("k").args(), Pack(uint64_t{10}, uint64_t{13}));
  EXPECT_EQ(aclrtLaunchKernelWithArgsArray(function_, 3, nullptr, nullptr, nullptr), kInvalid);
  EXPECT_EQ(aclrtLaunchKernelWithArgsArray(FunctionWithMeta(ParameterRecords({}, 0)), 1, nullptr, nullptr, nullptr),
            ACL_SUCCESS);

  EXPECT_EQ(aclrtFunctionGetParamCount(CoreFunction(), &count), kInvalid);
  EXPECT_EQ(aclrtLaunchKernelWithArgsArray(CoreFunction(), 1, nullptr, nullptr, values), kInvalid);
  EXPECT_EQ(aclrtFunctionGetParamCount(CpuFunction(), &count), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  EXPECT_EQ(aclrtLaunchKernelWithArgsArray(CpuFunction(), 1, nullptr, nullptr, values),
            ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

TEST_F(BinaryTest, AKernelsHostSymbolStandsForItsHandle) {
  binary_ = Load(ElfBuilder().Function("k").Meta("k", ParameterRecords({}, 0)).Build());
  char symbol = 0;
  EXPECT_EQ(aclrtGetFuncBySymbol(&symbol, &function_), ACL_ERROR_RT_INVALID_DEVICE_FUNCTION);
  ASSERT_EQ(rtRegisterFuncSymbol(binary_, &symbol, "k", nullptr), RT_ERROR_NONE);
  EXPECT_EQ(aclrtLaunchKernelWithArgsArray(&symbol, 2, nullptr, nullptr, nullptr), ACL_SUCCESS);
  EXPECT_THAT(Launches(), ElementsAre(KernelNamed("k")));
  ASSERT_EQ(aclrtGetFuncBySymbol(&symbol, &function_), ACL_SUCCESS);
  EXPECT_EQ(function_, FunctionIn(binary_, "k"));
  ASSERT_EQ(aclrtBinaryUnLoad(binary_), ACL_SUCCESS);
  EXPECT_EQ(aclrtGetFuncBySymbol(&symbol, &function_), ACL_ERROR_RT_INVALID_DEVICE_FUNCTION);
}

TEST_F(BinaryTest, GlobalVariablesStartWithTheFilesBytesOnEachDeviceAndAfterAReset) {
  binary_ = Load(ElfBuilder().Function("k").Variable("own", "xy", STB_LOCAL).Variable("table", "abcd").Build());
  const auto table = [&] {
    void* address = nullptr;
    size_t size = 0;
    EXPECT_EQ(aclrtBinaryGetGlobal(binary_, "table", &address, &size), ACL_SUCCESS);
    const std::vector<char> bytes = ReadDevice<char>(address, size);
    WriteDevice(address, std::vector<char>{'Z'});
    return std::string(bytes.begin(), bytes.end());
  };
  EXPECT_EQ(table(), "abcd");
  EXPECT_EQ(table(), "Zbcd");
  ASSERT_EQ(aclrtResetDevice(0), ACL_SUCCESS);
  ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  EXPECT_EQ(table(), "abcd");
  ASSERT_EQ(aclrtSetDevice(1), ACL_SUCCESS);
  EXPECT_EQ(table(), "abcd");
  size_t size = 0;
  EXPECT_EQ(aclrtBinaryGetGlobal(binary_, "own", nullptr, &size), ACL_ERROR_RT_SYMBOL_NOT_FOUND);
  EXPECT_EQ(aclrtBinaryGetGlobal(binary_, "table", nullptr, nullptr), ACL_ERROR_INVALID_PARAM);
}

TEST_F(BinaryTest, AFillFunctionWritesAVariableAtLoad) {
  const auto fill = [](void* value, uint32_t size) {
    std::memset(value, 'f', size);
    return 0;
  };
  const auto first_byte = [] {
    return ReadDevice<char>(BaseOf(Load(ElfBuilder().Function("k").Variable("config", "ab").Build())) + 4096, 1)[0];
  };
  ASSERT_EQ(rtRegKernelLaunchFillFunc("config", fill), RT_ERROR_NONE);
  EXPECT_EQ(first_byte(), 'f');
  ASSERT_EQ(rtUnRegKernelLaunchFillFunc("config"), RT_ERROR_NONE);
  EXPECT_EQ(first_byte(), 'a');
}

TEST_F(BinaryTest, CopiesToAndFromSymbols) {
  int32_t twin[4] = {};
  size_t size = 0;
  EXPECT_EQ(aclrtGetSymbolSize(twin, &size), ACL_ERROR_RT_INVALID_SYMBOL);
  rtRegisterVariable(Load(), twin, "weights", sizeof(twin), 0, nullptr);
  void* address = nullptr;
  ASSERT_EQ(aclrtGetSymbolSize(twin, &size), ACL_SUCCESS);
  ASSERT_EQ(aclrtGetSymbolAddress(twin, &address), ACL_SUCCESS);
  EXPECT_EQ(size, sizeof(twin));

  int32_t values[2] = {5, 6};
  ASSERT_EQ(aclrtMemcpyToSymbol(twin, values, 8, 8, ACL_MEMCPY_HOST_TO_DEVICE), ACL_SUCCESS);
  ASSERT_EQ(aclrtMemcpyToSymbolAsync(twin, values, 4, 4, ACL_MEMCPY_DEFAULT, nullptr), ACL_SUCCESS);
  ASSERT_EQ(aclrtMemcpyFromSymbolAsync(values, 8, twin, 8, 0, ACL_MEMCPY_DEFAULT, nullptr), ACL_SUCCESS);
  ASSERT_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);
  EXPECT_THAT(values, ElementsAre(0, 5));
  ASSERT_EQ(aclrtMemcpyFromSymbol(values, 8, twin, 4, 12, ACL_MEMCPY_DEVICE_TO_HOST), ACL_SUCCESS);
  EXPECT_EQ(values[0], 6);
  EXPECT_THAT(ReadDevice<int32_t>(address, 4), ElementsAre(0, 5, 5, 6));

  EXPECT_EQ(aclrtMemcpyToSymbol(nullptr, nullptr, 0, 0, ACL_MEMCPY_DEFAULT), ACL_SUCCESS);
  EXPECT_EQ(aclrtMemcpyToSymbol(twin, values, 8, 9, ACL_MEMCPY_DEFAULT), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtMemcpyToSymbol(twin, values, 8, SIZE_MAX, ACL_MEMCPY_DEFAULT), ACL_ERROR_FAILURE);
  EXPECT_EQ(aclrtMemcpyToSymbol(twin, values, 8, 0, ACL_MEMCPY_DEVICE_TO_HOST), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtMemcpyFromSymbol(values, 4, twin, 8, 0, ACL_MEMCPY_DEFAULT), ACL_ERROR_INVALID_PARAM);
}

// KM-046, KM-047
TEST_F(BinaryTest, RegistrationChecksTheMagicAndNeedsNoContext) {
  ASSERT_EQ(aclrtResetDevice(0), ACL_SUCCESS);
  rtDevBinary_t binary = {RT_DEV_BINARY_MAGIC_ELF_AICPU, 0, elf_.data(), elf_.size()};
  EXPECT_EQ(rtDevBinaryRegister(&binary, &binary_), RT_ERROR_NONE);
  EXPECT_EQ(rtMetadataRegister(binary_, "libcpu.so,Run"), RT_ERROR_NONE);
  EXPECT_EQ(rtMetadataRegister(binary_, "libcpu.so"), kInvalid);
  EXPECT_EQ(rtRegisterAllKernel(&binary, &binary_), kInvalid);
  binary.magic = 1;
  EXPECT_EQ(rtDevBinaryRegister(&binary, &binary_), kInvalid);
  binary.magic = RT_DEV_BINARY_MAGIC_ELF_AIVEC;
  EXPECT_EQ(rtRegisterAllKernel(&binary, &binary_), RT_ERROR_NONE);
  binary.length = 100;
  EXPECT_EQ(rtDevBinaryRegister(&binary, &binary_), kInvalid);
}

// KM-048, KM-049, KM-050
TEST_F(BinaryTest, StubsNameKernelsUntilTheirBinaryGoes) {
  char stubs[4] = {};
  binary_ = Register(ElfBuilder().Function("first").Function("second_mix_aic").Build());
  ASSERT_EQ(rtFunctionRegister(binary_, &stubs[0], "name", "", 0), RT_ERROR_NONE);
  ASSERT_EQ(rtFunctionRegister(binary_, &stubs[1], "name", "second_mix_aic", 0), RT_ERROR_NONE);
  ASSERT_EQ(rtFunctionRegister(Register(), &stubs[2], "other", "asked", 0), RT_ERROR_NONE);
  for (int i = 0; i < 3; ++i)
    EXPECT_EQ(rtKernelLaunch(&stubs[i], 1, words_.data(), 8, nullptr, nullptr), RT_ERROR_NONE);
  EXPECT_THAT(Launches(), ElementsAre(KernelNamed("first"), KernelNamed("second"), KernelNamed("asked")));
  void* found = nullptr;
  ASSERT_EQ(rtGetFunctionByName("name", &found), RT_ERROR_NONE);
  EXPECT_EQ(found, &stubs[1]);
  EXPECT_EQ(rtQueryFunctionRegistered("name"), RT_ERROR_NONE);

  EXPECT_EQ(rtFunctionRegister(binary_, &stubs[2], "again", nullptr, 0), ACL_ERROR_RT_KERNEL_DUPLICATE);
  EXPECT_EQ(rtFunctionRegister(binary_, &stubs[3], "absent", "third", 0), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(
      rtFunctionRegister(Register(kPlaceholder, false, RT_DEV_BINARY_MAGIC_PLAIN), &stubs[3], "plain", nullptr, 0),
      kInvalid);

  EXPECT_EQ(rtKernelLaunch(&stubs[0], 1, words_.data(), 8, nullptr, nullptr), RT_ERROR_NONE);
  ASSERT_EQ(rtDevBinaryUnRegister(binary_), RT_ERROR_NONE);
  EXPECT_EQ(rtKernelLaunch(&stubs[0], 1, words_.data(), 8, nullptr, nullptr), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(rtGetFunctionByName("name", &found), ACL_ERROR_RT_KERNEL_LOOKUP);
  EXPECT_EQ(rtQueryFunctionRegistered("name"), ACL_ERROR_RT_KERNEL_LOOKUP);
  EXPECT_EQ(rtQueryFunctionRegistered("other"), RT_ERROR_NONE);
}

TEST_F(BinaryTest, TheNanoTaskBuilderIsNotOnTheseChips) {
  uint32_t length = 0;
  EXPECT_EQ(rtGetTaskBufferLen(HWTS_STATIC_TASK_DESC, &length), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  EXPECT_EQ(rtTaskBuild(nullptr, &length), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
}

}  // namespace
}  // namespace ascend_fake::test
