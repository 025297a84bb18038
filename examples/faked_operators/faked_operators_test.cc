#include <cstdint>
#include <memory>

#include "ascend_fake/gtest.h"
#include "examples/faked_operators/operators.h"

namespace {

using testing::AllOf;
using testing::ElementsAre;

// The code under test: out = x * x / 2, with each step on the stream that it is given.
aclError HalfSquare(void* x, void* out, int64_t length, aclrtStream first, aclrtStream second) {
  const auto tensor = [&](void* data) {
    return std::shared_ptr<aclTensor>(
        aclCreateTensor(&length, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, &length, 1, data), aclDestroyTensor);
  };
  const auto input = tensor(x);
  const auto output = tensor(out);
  uint64_t workspace_size = 0;
  aclOpExecutor* executor = nullptr;
  if (auto error = aclnnMulGetWorkspaceSize(input.get(), input.get(), output.get(), &workspace_size, &executor)) {
    return error;
  }
  if (auto error = aclnnMul(nullptr, workspace_size, executor, first)) return error;
  LaunchScale(4, second, out, 0.5F, length);
  return aclrtSynchronizeDevice();
}

class FakedOperatorsTest : public ascend_fake::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
    ASSERT_EQ(aclrtCreateStream(&stream_), ACL_SUCCESS);
    ASSERT_EQ(aclrtMalloc(&x_, 3 * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST), ACL_SUCCESS);
    ASSERT_EQ(aclrtMalloc(&out_, 3 * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST), ACL_SUCCESS);
    Name(out_, "out");
    WriteDevice<float>(x_, {2, 4, 6});
  }

  void TearDown() override {
    aclrtFree(out_);
    aclrtFree(x_);
    aclrtDestroyStream(stream_);
  }

  aclrtStream stream_ = nullptr;
  void* x_ = nullptr;
  void* out_ = nullptr;
};

TEST_F(FakedOperatorsTest, ComputeInStreamOrder) {
  ASSERT_EQ(HalfSquare(x_, out_, 3, stream_, stream_), ACL_SUCCESS);
  EXPECT_THAT(ReadDevice<float>(out_, 3), ElementsAre(2, 8, 18));
  EXPECT_THAT(Launches(),
              ElementsAre(KernelNamed("aclnnMul"), AllOf(KernelNamed("scale"), BlockDim(4), Arg<float>(1, 0.5F))));
}

TEST_F(FakedOperatorsTest, RaceOnTwoStreams) {
  ExpectFinding(AllOf(FindingOf(FindingId::kStreamRace), About(out_)));
  EXPECT_EQ(HalfSquare(x_, out_, 3, stream_, nullptr), ACL_SUCCESS);
}

TEST_F(FakedOperatorsTest, CannotLeaveTheirBuffers) {
  ExpectFinding(FindingId::kOutOfBounds);
  EXPECT_NE(HalfSquare(x_, out_, 1000, stream_, stream_), ACL_SUCCESS);
}

}  // namespace
