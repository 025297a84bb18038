// The builders of kernel arguments.
#include <cstring>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/kernels/kernel_fixture.h"

namespace ascend_fake::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr aclError kInvalid = ACL_ERROR_RT_PARAM_INVALID;
constexpr aclError kUnsupported = ACL_ERROR_RT_FEATURE_NOT_SUPPORT;

class ArgumentListTest : public KernelFixture {
 protected:
  void Start(aclrtFuncHandle function) {
    function_ = function;
    ASSERT_EQ(aclrtKernelArgsInit(function_, &list_), ACL_SUCCESS);
  }

  template <typename T>
  aclError Append(T value) {
    return aclrtKernelArgsAppend(list_, &value, sizeof(value), &parameter_);
  }

  aclrtParamHandle Placeholder() {
    EXPECT_EQ(aclrtKernelArgsAppendPlaceHolder(list_, &parameter_), ACL_SUCCESS);
    return parameter_;
  }

  aclError Fill(aclrtParamHandle placeholder, std::string_view bytes) {
    void* data = nullptr;
    const aclError result = aclrtKernelArgsGetPlaceHolderBuffer(list_, placeholder, bytes.size(), &data);
    if (result == ACL_SUCCESS) std::memcpy(data, bytes.data(), bytes.size());
    return result;
  }

  aclError TryLaunch() { return aclrtLaunchKernelWithConfig(function_, 1, nullptr, nullptr, list_, nullptr); }

  std::string Launched() {
    EXPECT_EQ(aclrtKernelArgsFinalize(list_), ACL_SUCCESS);
    EXPECT_EQ(TryLaunch(), ACL_SUCCESS);
    return Launches().empty() ? "" : std::string(Launches().back().args());
  }

  static uint64_t Overflow() {
    void* address = nullptr;
    EXPECT_EQ(aclrtCtxGetFloatOverflowAddr(&address), ACL_SUCCESS);
    return Word(address);
  }

  aclrtFuncHandle function_ = nullptr;
  aclrtArgsHandle list_ = nullptr;
  aclrtParamHandle parameter_ = nullptr;
};

// KM-023
TEST_F(ArgumentListTest, EachThreadHasOneList) {
  Start(CpuFunction());
  aclrtArgsHandle first = list_;
  ASSERT_EQ(Append('a'), ACL_SUCCESS);
  Start(function_);
  EXPECT_EQ(list_, first);
  ASSERT_EQ(Append('b'), ACL_SUCCESS);

  aclrtArgsHandle others[2] = {};
  for (aclrtArgsHandle& other : others) std::thread([&] { aclrtKernelArgsInit(function_, &other); }).join();
  EXPECT_NE(others[0], first);
  EXPECT_EQ(others[0], others[1]) << "A finished thread's list is reused.";
  EXPECT_EQ(Launched(), "b");
}

// KM-024, KM-026, KM-027, KM-037
TEST_F(ArgumentListTest, LaysOutRandomListsAsAModelDoes) {
  std::mt19937 random(7);
  const aclrtFuncHandle functions[] = {CoreFunction(), CpuFunction()};
  for (int round = 0; round < 100; ++round) {
    const bool on_cpu = round % 2 == 1;
    Start(functions[round % 2]);
    std::string expected;
    const auto add = [&](const std::string& bytes) {
      if (!on_cpu) expected.resize((expected.size() + 7) / 8 * 8);
      expected += bytes;
      return static_cast<uint32_t>(expected.size() - bytes.size());
    };
    const auto some_bytes = [&] { return std::string(1 + random() % 20, static_cast<char>('a' + random() % 26)); };
    std::vector<std::pair<aclrtParamHandle, uint32_t>> placeholders;
    for (uint32_t count = 1 + random() % 8; count > 0; --count) {
      std::string value = some_bytes();
      if (random() % 3 == 0) {
        placeholders.emplace_back(Placeholder(), add(Pack(Patched(0))));
      } else {
        add(value);
        ASSERT_EQ(aclrtKernelArgsAppend(list_, value.data(), value.size(), &parameter_), ACL_SUCCESS);
      }
    }
    if (!on_cpu) add(Pack(Overflow()));
    for (const auto& [placeholder, slot] : placeholders) {
      for (uint32_t times = random() % 3; times > 0; --times) {
        const std::string data = some_bytes();
        ASSERT_EQ(Fill(placeholder, data), ACL_SUCCESS);
        expected.replace(slot, 8, Pack(Patched(add(data))));
      }
    }
    ASSERT_EQ(Launched(), expected) << "round " << round;
  }
}

// KM-025
TEST_F(ArgumentListTest, KernelsThatSynchroniseCoresGetTheSyncAddressFirst) {
  void* sync = nullptr;
  ASSERT_EQ(aclrtGetHardwareSyncAddr(&sync), ACL_SUCCESS);
  for (aclrtFuncHandle function :
       {FunctionWithMeta(Record(2, uint32_t{1})), FunctionIn(Load(ElfBuilder().Function("k_mix_aic").Build()), "k")}) {
    Start(function);
    ASSERT_EQ(Append(uint64_t{5}), ACL_SUCCESS);
    EXPECT_EQ(Launched(), Pack(Word(sync), uint64_t{5}, Overflow()));
  }
  Start(FunctionIn(Load(ElfBuilder().Function("k_mix_aic").Meta("", Record(4, uint32_t{2})).Build()), "k"));
  EXPECT_EQ(Launched(), Pack(Overflow()));
}

// KM-027, KM-028, KM-029
TEST_F(ArgumentListTest, RefusesStepsOutOfOrderAndPastTheLimits) {
  Start(CoreFunction());
  ASSERT_EQ(Append(1), ACL_SUCCESS);
  EXPECT_EQ(Fill(parameter_, "x"), kInvalid);
  aclrtParamHandle placeholder = Placeholder();
  EXPECT_EQ(Fill(placeholder, ""), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtKernelArgsAppend(list_, &list_, 0, &parameter_), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtKernelArgsAppend(list_, &list_, SIZE_MAX, &parameter_), kInvalid);
  EXPECT_EQ(Fill(placeholder, std::string(65536 - 23, 'x')), kInvalid);
  EXPECT_EQ(Fill(placeholder, std::string(65536 - 24, 'x')), ACL_SUCCESS);
  EXPECT_EQ(Append(2), kUnsupported);
  EXPECT_EQ(aclrtKernelArgsAppendPlaceHolder(list_, &parameter_), kUnsupported);
  ASSERT_EQ(aclrtKernelArgsFinalize(list_), ACL_SUCCESS);
  EXPECT_EQ(Fill(placeholder, "x"), kUnsupported);

  Start(function_);
  for (int i = 0; i < 128; ++i) ASSERT_EQ(Append(i), ACL_SUCCESS);
  EXPECT_EQ(Append(128), kInvalid);
  ASSERT_EQ(aclrtKernelArgsFinalize(list_), ACL_SUCCESS);
  EXPECT_EQ(Append(128), kUnsupported);
}

// KM-030, KM-031, KM-037, KM-038
TEST_F(ArgumentListTest, AnUpdateNeedsAnotherFinalize) {
  Start(CoreFunction());
  aclrtParamHandle placeholder = Placeholder();
  ASSERT_EQ(Append(uint64_t{1}), ACL_SUCCESS);
  EXPECT_EQ(TryLaunch(), kInvalid);
  EXPECT_EQ(Launched(), Launched());
  uint64_t value = 2;
  EXPECT_EQ(aclrtKernelArgsParaUpdate(list_, placeholder, &value, 8), kInvalid);
  EXPECT_EQ(aclrtKernelArgsParaUpdate(list_, parameter_, &value, 4), kInvalid);
  ASSERT_EQ(aclrtKernelArgsParaUpdate(list_, parameter_, &value, 8), ACL_SUCCESS);
  EXPECT_EQ(TryLaunch(), kInvalid);
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("Finalize it again"));
  Launched();
  EXPECT_THAT(Launches(), ElementsAre(Arg<uint64_t>(1, 1), Arg<uint64_t>(1, 1), Arg<uint64_t>(1, 2)));
  EXPECT_EQ(aclrtLaunchKernelWithConfig(function_, 1, nullptr, nullptr, list_, &value), ACL_ERROR_INVALID_PARAM);

  Start(CpuFunction());
  ASSERT_EQ(aclrtKernelArgsFinalize(list_), ACL_SUCCESS);
  EXPECT_EQ(TryLaunch(), kInvalid);
  ASSERT_EQ(aclrtResetDevice(0), ACL_SUCCESS);
  EXPECT_EQ(aclrtKernelArgsFinalize(list_), ACL_ERROR_RT_CONTEXT_NULL);
}

// KM-015
TEST_F(ArgumentListTest, NeverFollowsAParameterHandle) {
  Start(CoreFunction());
  ExpectFinding(FindingId::kInvalidHandle);
  EXPECT_EQ(Fill(reinterpret_cast<void*>(0x10), "x"), ACL_ERROR_RT_INVALID_HANDLE);
}

// KM-032, KM-033
TEST_F(ArgumentListTest, BuildsInTheCallersMemory) {
  size_t size = 0;
  size_t default_handle_size = 0;
  ASSERT_EQ(aclrtKernelArgsGetMemSize(CoreFunction(), 24, &size), ACL_SUCCESS);
  EXPECT_EQ(size, 24U + 64 + 8 * 128);
  ASSERT_EQ(aclrtKernelArgsGetMemSize(CpuFunction(), 24, &size), ACL_SUCCESS);
  EXPECT_EQ(size, 24U);
  ASSERT_EQ(aclrtKernelArgsGetHandleMemSize(CoreFunction(), &default_handle_size), ACL_SUCCESS);

  // Debug information that describes one argument; the runtime counts one more.
  function_ = FunctionWithMeta(Record(4, uint16_t{0x0500}, uint16_t{0x0100}, uint64_t{0}, uint32_t{0}));
  ASSERT_EQ(aclrtKernelArgsGetHandleMemSize(function_, &size), ACL_SUCCESS);
  EXPECT_LT(size, default_handle_size);
  std::vector<char> handle(size);
  list_ = handle.data();
  ASSERT_EQ(aclrtKernelArgsGetMemSize(function_, 16, &size), ACL_SUCCESS);
  EXPECT_EQ(size, 16U + 64 + 8 * 2);
  EXPECT_EQ(aclrtKernelArgsInitByUserMem(function_, list_, words_.data(), 0), ACL_ERROR_INVALID_PARAM);
  ASSERT_EQ(aclrtKernelArgsInitByUserMem(function_, list_, words_.data(), 24), ACL_SUCCESS);
  EXPECT_EQ(Append(words_), kInvalid);
  EXPECT_EQ(Append(uint32_t{1}), ACL_SUCCESS);
  EXPECT_EQ(Append(uint64_t{2}), ACL_SUCCESS);
  EXPECT_EQ(Append(uint64_t{3}), kInvalid);
  EXPECT_EQ(Launched(), Pack(uint64_t{1}, uint64_t{2}, Overflow()));
  EXPECT_THAT(words_, ElementsAre(1, 2, Overflow(), 13));

  function_ = FunctionWithMeta(Record(2, uint32_t{1}));
  ASSERT_EQ(aclrtKernelArgsInitByUserMem(function_, list_, words_.data(), 4), ACL_SUCCESS);
  EXPECT_EQ(aclrtKernelArgsFinalize(list_), kInvalid) << "The sync address does not fit.";
}

TEST_F(ArgumentListTest, TheOlderBuilderAppendsAddressesAndHostInputs) {
  size_t size = 0;
  ASSERT_EQ(rtCalcLaunchArgsSize(16, 16, 1, &size), RT_ERROR_NONE);
  EXPECT_EQ(size, sizeof(words_));
  EXPECT_EQ(rtCalcLaunchArgsSize(16, SIZE_MAX, 1, &size), kInvalid);
  rtLaunchArgsHandle list = nullptr;
  void* data = nullptr;
  ASSERT_EQ(rtCreateLaunchArgs(16, 16, 1, words_.data(), &list), RT_ERROR_NONE);
  ASSERT_EQ(rtAppendLaunchAddrInfo(list, &size), RT_ERROR_NONE);
  ASSERT_EQ(rtResetLaunchArgs(list), RT_ERROR_NONE);
  ASSERT_EQ(rtAppendLaunchAddrInfo(list, &data), RT_ERROR_NONE);
  EXPECT_EQ(rtAppendLaunchHostInfo(list, 17, &data), kInvalid);
  ASSERT_EQ(rtAppendLaunchHostInfo(list, 8, &data), RT_ERROR_NONE);
  *static_cast<uint64_t*>(data) = 77;
  EXPECT_EQ(rtAppendLaunchAddrInfo(list, nullptr), kInvalid);
  ASSERT_EQ(rtLaunchKernelByFuncHandle(CoreFunction(), 1, list, nullptr), RT_ERROR_NONE);
  EXPECT_EQ(OnlyLaunch("add").args(), Pack(Word(&data), Patched(16), uint64_t{77}, uint64_t{0}));
  EXPECT_EQ(rtDestroyLaunchArgs(list), RT_ERROR_NONE);
}

}  // namespace
}  // namespace ascend_fake::test
