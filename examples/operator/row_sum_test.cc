// One operator from shape inference through tiling to a launch whose numbers are checked.
#include "examples/operator/row_sum.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "ascend_fake/gtest.h"
#include "ascend_fake/operator_matchers.h"
#include "base/registry/op_impl_space_registry_v2.h"
#include "faker/kernel_run_context_faker.h"

namespace ascend_fake {
namespace {

using ::testing::AllOf;
using ::testing::Field;
using ::testing::HasSubstr;

TEST(RowSum, DropsTheLastAxis) {
  EXPECT_THAT(Operator("RowSum").Input({4, 25, 3}).InferShape(), InfersShapes(Dims{4, 25}));
  EXPECT_THAT(Operator("RowSum").Input({}).InferShape(), IsRefused(HasSubstr("needs at least one axis")));
}

TEST(RowSum, SharesRowsAmongTheChipsCores) {
  Operator row_sum = Operator("RowSum").Input({100, 50000}, ge::DT_FLOAT).Attr("scale", 0.5);
  EXPECT_THAT(row_sum.OnChip("Ascend910B3").Tile(),
              AllOf(HasTilingKey(kSplitRows), HasBlocks(34),
                    HasTilingData<RowSumTiling>(Field(&RowSumTiling::rows_per_block, 3))));
  EXPECT_THAT(row_sum.OnChip("Ascend310P3").Tile(), AllOf(HasTilingKey(kWholeRows), HasBlocks(8)));
}

TEST(RowSum, RunsOnAFakedContextToo) {
  gert::StorageShape x{{4, 25, 3}, {4, 25, 3}};
  auto holder = gert::InferShapeContextFaker().NodeIoNum(1, 1).InputShapes({&x}).Build();
  auto* context = holder.GetContext<gert::InferShapeContext>();
  const auto registry = gert::DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry();
  ASSERT_EQ(registry->GetOpImpl("RowSum")->infer_shape(context), ge::GRAPH_SUCCESS);
  EXPECT_EQ(*context->GetOutputShape(0), gert::Shape({4, 25}));
}

// Stands in for the device code: each block sums the rows that the tiling gives it.
void RowSumKernel(KernelCall& call) {
  const auto tiling = call.Arg<RowSumTiling>(2);
  const auto x = call.In<float>(0, tiling.rows * tiling.columns);
  const auto y = call.Out<float>(1, tiling.rows);
  for (uint64_t block = 0; block < call.blocks(); ++block) {
    const uint64_t end = std::min((block + 1) * tiling.rows_per_block, tiling.rows);
    for (uint64_t row = block * tiling.rows_per_block; row < end; ++row) {
      const float* first = &x[row * tiling.columns];
      y[row] = tiling.scale * std::accumulate(first, first + tiling.columns, 0.0F);
    }
  }
}

class RowSumOnDevice : public Test {
 protected:
  RowSumOnDevice() {
    aclrtSetDevice(0);
    aclrtBinaryLoadFromData("any bytes", 9, nullptr, &binary_);
    aclrtBinaryGetFunction(binary_, "row_sum", &function_);
    DefineKernel("row_sum", Kernel().Runs(RowSumKernel));
  }
  ~RowSumOnDevice() override {
    for (void* buffer : buffers_) aclrtFree(buffer);
    aclrtBinaryUnLoad(binary_);
  }

  void* Floats(size_t count) {
    aclrtMalloc(&buffers_.emplace_back(), count * sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST);
    return buffers_.back();
  }

  aclrtFuncHandle function_ = nullptr;

 private:
  aclrtBinHandle binary_ = nullptr;
  std::vector<void*> buffers_;
};

TEST_F(RowSumOnDevice, GivesTheRightNumbers) {
  const Operator row_sum = Operator("RowSum").Input({101, 3}).Attr("scale", 0.5);
  const ShapeResult inferred = row_sum.InferShape();
  const TilingResult tiling = row_sum.Tile();
  ASSERT_THAT(inferred, InfersShapes(Dims{101}));
  ASSERT_THAT(tiling, Succeeds());

  std::vector<float> x(101 * 3);
  std::iota(x.begin(), x.end(), 0.0F);
  const size_t rows = inferred.shapes[0][0];
  struct {
    void* x;
    void* y;
    RowSumTiling tiling;
  } args{Floats(x.size()), Floats(rows), tiling.Data<RowSumTiling>()};
  WriteDevice(args.x, x);
  ASSERT_EQ(aclrtLaunchKernelWithHostArgs(function_, tiling.blocks, nullptr, nullptr, &args, sizeof(args), nullptr, 0),
            ACL_SUCCESS);
  ASSERT_EQ(aclrtSynchronizeStream(nullptr), ACL_SUCCESS);

  const std::vector<float> y = ReadDevice<float>(args.y, rows);
  for (size_t row = 0; row < rows; ++row) EXPECT_EQ(y[row], 0.5F * (9 * row + 3)) << "row " << row;
}

}  // namespace
}  // namespace ascend_fake
