// HijackedFunc over plain functions, and installed on the fake for a scope.

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "acl/acl_rt_api.h"
#include "ascend_fake/gtest.h"
#include "ascend_fake/intercept.h"
#include "ascend_fake/scoped_hijack.h"

namespace ascend_fake {
namespace {

std::string steps;

aclError Halve(int value) {
  steps += "origin(" + std::to_string(value) + ") ";
  return value % 2 == 0 ? value / 2 : ACL_ERROR_INVALID_PARAM;
}

void Touch() { steps += "origin "; }

class Traced : public HijackedFuncOf<Halve> {
 public:
  using Base::Base;
  void Pre(int value) override { steps += "pre(" + std::to_string(value) + ") "; }
  aclError Post(aclError result) override {
    steps += "post(" + std::to_string(result) + ")";
    return result;
  }
};

class HijackedFuncTest : public ::testing::Test {
  void SetUp() override { steps.clear(); }
};

TEST_F(HijackedFuncTest, IsDeducedFromAFunction) {
  HijackedFunc hijack(Halve);
  static_assert(std::is_same_v<decltype(hijack), HijackedFunc<aclError, int>>);
  EXPECT_EQ(hijack.Call(8), 4);
}

TEST_F(HijackedFuncTest, RunsPreTheOriginAndPostEvenOnError) {
  EXPECT_EQ(Traced(Halve).Call(3), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(steps, "pre(3) origin(3) post(100000)");
}

TEST_F(HijackedFuncTest, PostReplacesTheResult) {
  struct Forgiving : HijackedFuncOf<Halve> {
    using Base::Base;
    aclError Post(aclError /*result*/) override { return ACL_SUCCESS; }
  };
  EXPECT_EQ(Forgiving(Halve).Call(3), ACL_SUCCESS);
}

TEST_F(HijackedFuncTest, CallRewritesArgumentsOrSkipsTheOrigin) {
  struct Rounding : Traced {
    using Traced::Traced;
    aclError Call(int value) override { return value < 0 ? -1 : Base::Call(value + value % 2); }
  };
  EXPECT_EQ(Rounding(Halve).Call(-5), -1);
  EXPECT_EQ(Rounding(Halve).Call(3), 2);
  EXPECT_EQ(steps, "pre(4) origin(4) post(2)");
}

TEST_F(HijackedFuncTest, OriginCallSkipsBothHooks) {
  EXPECT_EQ(Traced(Halve).OriginCall(8), 4);
  EXPECT_EQ(steps, "origin(8) ");
}

TEST_F(HijackedFuncTest, WithNoOriginGivesEmptyFunc) {
  EXPECT_EQ(Traced(nullptr).Call(8), ACL_ERROR_INTERNAL_ERROR);
  EXPECT_EQ(steps, "pre(8) post(500000)");
  EXPECT_EQ(HijackedFuncOf<aclrtGetSocName>().Call(), nullptr);
  EXPECT_EQ(HijackedFuncOf<aclDataTypeSize>().Call(ACL_FLOAT), 0U);

  struct Lenient : HijackedFuncOf<Halve> {
    aclError EmptyFunc() override { return 7; }
  };
  EXPECT_EQ(Lenient().Call(8), 7);
}

TEST_F(HijackedFuncTest, WrapsAVoidFunction) {
  struct Around : HijackedFuncOf<Touch> {
    using Base::Base;
    void Pre() override { steps += "pre "; }
    void Post() override { steps += "post "; }
  };
  Around(Touch).Call();
  Around(nullptr).Call();
  EXPECT_EQ(steps, "pre origin post pre post ");
}

TEST(LayerGuardTest, NestsWithinOneThreadOnly) {
  {
    const LayerGuard outer;
    EXPECT_FALSE(outer.nested());
    EXPECT_TRUE(LayerGuard().nested());
    EXPECT_TRUE(LayerGuard().nested());
    std::thread([] { EXPECT_FALSE(LayerGuard().nested()); }).join();
  }
  EXPECT_FALSE(LayerGuard().nested());
}

TEST(OriginTest, ExistsForEverySymbol) {
#define ASCEND_FAKE_FUNCTION(result, name, ...) {#name, name##Origin.get() != nullptr},
#define ASCEND_FAKE_VARIADIC(...)
  const std::pair<const char*, bool> origins[] = {
#include "ascend_fake/generated/rt_functions.inc"
#undef ASCEND_FAKE_FUNCTION
#undef ASCEND_FAKE_VARIADIC
#define ASCEND_FAKE_FUNCTION(result, name, ...) {#name "Impl", name##ImplOrigin.get() != nullptr},
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
#include "ascend_fake/generated/acl_functions.inc"
  };
  for (const auto& [symbol, found] : origins) EXPECT_TRUE(found) << symbol;
}

class RecordSizes : public HijackedFuncOf<aclrtMallocImpl> {
 public:
  explicit RecordSizes(std::vector<size_t>* sizes) : sizes_(sizes) {}
  void Pre(void** /*memory*/, size_t size, aclrtMemMallocPolicy /*policy*/) override { sizes_->push_back(size); }

 private:
  std::vector<size_t>* sizes_;
};

class ScopedHijackTest : public Test {
 protected:
  void SetUp() override { ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS); }

  static aclError AllocateAndFree(size_t size) {
    void* memory = nullptr;
    const aclError result = aclrtMalloc(&memory, size, ACL_MEM_MALLOC_HUGE_FIRST);
    return result == ACL_SUCCESS ? aclrtFree(memory) : result;
  }
};

TEST_F(ScopedHijackTest, LastsForItsScope) {
  std::vector<size_t> sizes;
  {
    const ScopedHijack<RecordSizes, aclrtMalloc> hijack(&sizes);
    EXPECT_EQ(AllocateAndFree(64), ACL_SUCCESS);
  }
  EXPECT_EQ(AllocateAndFree(128), ACL_SUCCESS);
  EXPECT_EQ(sizes, std::vector<size_t>{64});
}

TEST_F(ScopedHijackTest, CoversOtherThreads) {
  std::vector<size_t> sizes;
  const ScopedHijack<RecordSizes, aclrtMalloc> hijack(&sizes);
  std::thread([] { EXPECT_EQ(AllocateAndFree(0), ACL_ERROR_INVALID_PARAM); }).join();
  EXPECT_EQ(sizes, std::vector<size_t>{0});
}

TEST_F(ScopedHijackTest, AnOlderOneSeesTheNewerOnesArgumentsAndRetries) {
  struct RetryLarger : HijackedFuncOf<aclrtMallocImpl> {
    aclError Call(void** memory, size_t size, aclrtMemMallocPolicy policy) override {
      return OriginCall(memory, size, policy) == ACL_SUCCESS ? ACL_SUCCESS : OriginCall(memory, size + 32, policy);
    }
  };
  std::vector<size_t> sizes;
  const ScopedHijack<RecordSizes, aclrtMalloc> older(&sizes);
  const ScopedHijack<RetryLarger, aclrtMalloc> newer;
  EXPECT_EQ(AllocateAndFree(0), ACL_SUCCESS);
  EXPECT_EQ(sizes, (std::vector<size_t>{0, 32}));
}

TEST_F(ScopedHijackTest, PassesOverCallsThatAHookMakes) {
  struct AllocateToo : HijackedFuncOf<aclrtMallocImpl> {
    void Pre(void** /*memory*/, size_t /*size*/, aclrtMemMallocPolicy /*policy*/) override {
      EXPECT_EQ(AllocateAndFree(32), ACL_SUCCESS);
    }
  };
  std::vector<size_t> sizes;
  const ScopedHijack<RecordSizes, aclrtMalloc> older(&sizes);
  const ScopedHijack<AllocateToo, aclrtMalloc> newer;
  EXPECT_EQ(AllocateAndFree(64), ACL_SUCCESS);
  EXPECT_EQ(sizes, std::vector<size_t>{64});
}

TEST_F(ScopedHijackTest, PassesOverCallsMadeDuringTheOrigin) {
  std::vector<size_t> sizes;
  const ScopedHijack<RecordSizes, aclrtMalloc> allocations(&sizes);
  const ScopedHijack<HijackedFuncOf<aclrtSynchronizeStreamImpl>, aclrtSynchronizeStream> waits;
  aclError inner = ACL_SUCCESS;
  ASSERT_EQ(Enqueue(nullptr, "calls_in", Kernel().Runs([&](KernelCall& /*call*/) { inner = AllocateAndFree(0); })), 0);
  ASSERT_EQ(aclrtSynchronizeStream(nullptr), ACL_SUCCESS);
  EXPECT_EQ(inner, ACL_ERROR_INVALID_PARAM);
  EXPECT_TRUE(sizes.empty());
}

TEST_F(ScopedHijackTest, PassesOverAnOriginCall) {
  std::vector<size_t> sizes;
  const ScopedHijack<RecordSizes, aclrtMalloc> hijack(&sizes);
  void* memory = nullptr;
  EXPECT_EQ(aclrtMallocImplOrigin(&memory, 0, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_INVALID_PARAM);
  EXPECT_TRUE(sizes.empty());
}

TEST_F(ScopedHijackTest, HasAnOlderFaultAsItsOrigin) {
  Fail<aclrtMalloc>(ACL_ERROR_RT_MEMORY_ALLOCATION);
  std::vector<size_t> sizes;
  const ScopedHijack<RecordSizes, aclrtMalloc> hijack(&sizes);
  EXPECT_EQ(AllocateAndFree(64), ACL_ERROR_RT_MEMORY_ALLOCATION);
  EXPECT_EQ(sizes, std::vector<size_t>{64});
}

TEST_F(ScopedHijackTest, ReplacesAPointerResult) {
  struct Invent : HijackedFuncOf<aclrtGetSocName> {
    const char* Call() override { return "Ascend1000"; }
  };
  struct Shorten : HijackedFuncOf<aclrtGetSocName> {
    const char* Post(const char* name) override { return name + 6; }
  };
  const ScopedHijack<Invent, aclrtGetSocName> older;
  const ScopedHijack<Shorten, aclrtGetSocName> newer;
  EXPECT_STREQ(aclrtGetSocName(), "1000");
}

TEST_F(ScopedHijackTest, WrapsAVoidFunction) {
  struct Swallow : HijackedFuncOf<aclprofDestroyStamp> {
    void Call(void* /*stamp*/) override { steps = "swallowed"; }
  };
  const ScopedHijack<Swallow, aclprofDestroyStamp> hijack;
  aclprofDestroyStamp(nullptr);
  EXPECT_EQ(steps, "swallowed");
}

TEST_F(ScopedHijackTest, StillInterceptsAfterAHookThrew) {
  struct Throw : HijackedFuncOf<rtGetDeviceCount> {
    void Pre(int32_t* /*count*/) override { throw std::runtime_error("from a hook"); }
  };
  const ScopedHijack<Throw, rtGetDeviceCount> hijack;
  int32_t count = 0;
  EXPECT_THROW(rtGetDeviceCount(&count), std::runtime_error);
  EXPECT_THROW(rtGetDeviceCount(&count), std::runtime_error);
}

}  // namespace
}  // namespace ascend_fake
