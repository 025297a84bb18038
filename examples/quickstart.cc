#include "ascend_fake/gtest.h"

using testing::AllOf, testing::ElementsAre;

// The code under test makes plain CANN calls.
aclError RunRelu(uint64_t length) {
  struct {
    void* data;
    uint64_t length;
  } args = {nullptr, length};
  if (aclError error = aclrtMalloc(&args.data, length * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST)) return error;
  aclrtBinHandle binary = nullptr;
  aclrtFuncHandle relu = nullptr;
  aclrtBinaryLoadFromData("any bytes", 9, nullptr, &binary);
  aclrtBinaryGetFunction(binary, "relu", &relu);
  aclrtLaunchKernelWithHostArgs(relu, 8, nullptr, nullptr, &args, sizeof(args), nullptr, 0);
  aclrtSynchronizeStream(nullptr);  // Without this line, the first test fails with [use-after-free].
  aclrtBinaryUnLoad(binary);
  return aclrtFree(args.data);
}

class Quickstart : public ascend_fake::Test {  // A fresh machine per test. A leak or a race fails the test.
  void SetUp() override { aclrtSetDevice(0); }
};

TEST_F(Quickstart, LaunchesTheKernel) {
  ASSERT_EQ(RunRelu(1024), ACL_SUCCESS);
  EXPECT_THAT(Launches(), ElementsAre(AllOf(KernelNamed("relu"), BlockDim(8), Arg<uint64_t>(1, 1024))));
}

TEST_F(Quickstart, SurvivesOutOfMemory) {
  Fail<aclrtMalloc>(ACL_ERROR_RT_MEMORY_ALLOCATION);
  EXPECT_EQ(RunRelu(1024), ACL_ERROR_RT_MEMORY_ALLOCATION);
}
