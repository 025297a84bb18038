// A user's test, which tests/adoption/run builds in every supported way. Strings and containers pass through each part,
// because they are what breaks when two sides disagree about the standard library's ABI.

#include <string>

#include "acl/acl.h"
#include "ascend_fake/gtest.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "faker/kernel_run_context_faker.h"
#include "stub/gert_runtime_stub.h"

namespace {

class FixtureTest : public ascend_fake::Test {};

TEST_F(FixtureTest, InjectsAFault) {
  ascend_fake::Fail<aclrtMalloc>(ACL_ERROR_RT_MEMORY_ALLOCATION);
  void* buffer = nullptr;
  EXPECT_EQ(aclrtMalloc(&buffer, 64, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_RT_MEMORY_ALLOCATION);
}

TEST(StubTest, RecordsALaunch) {
  gert::GertRuntimeStub stub;
  int kernel = 0;
  uint64_t argument = 7;
  rtArgsEx_t args{};
  args.args = &argument;
  args.argsSize = sizeof argument;
  ASSERT_EQ(rtKernelLaunchWithFlagV2(&kernel, 8, &args, nullptr, nullptr, 0, nullptr), RT_ERROR_NONE);

  const ge::GeFakeLaunchArgs* launch = stub.GetRtsRuntimeStub().PopLaunchArgsByStubFunc(&kernel);
  ASSERT_NE(launch, nullptr);
  EXPECT_EQ(launch->GetBlockDim(), 8U);
}

TEST(FakerTest, BuildsAContext) {
  gert::StorageShape shape = {{2, 3}, {2, 3}};
  const std::string text = "longer than a string keeps in place";
  auto holder = gert::InferShapeContextFaker()
                    .NodeIoNum(1, 1)
                    .IrInputNum(1)
                    .InputShapes({&shape})
                    .NodeAttrs({{"mode", ge::AnyValue::CreateFrom<std::string>(text)}})
                    .Build();

  const auto* context = holder.GetContext<gert::InferShapeContext>();
  EXPECT_EQ(context->GetInputShape(0)->GetDim(1), 3);
  EXPECT_EQ(context->GetAttrs()->GetStr(0), text);
}

}  // namespace
