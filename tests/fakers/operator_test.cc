// The shorter way, its matchers, and the execute contexts on the simulated device.
#include "ascend_fake/gtest.h"
#include "ascend_fake/operator_log.h"
#include "ascend_fake/operator_matchers.h"
#include "base/dlog_pub.h"
#include "exe_graph/runtime/eager_op_execution_context.h"
#include "faker/kernel_run_context_faker.h"
#include "gtest/gtest-spi.h"
#include "register/op_impl_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace ascend_fake {
namespace {

using ::testing::_;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Not;

// Reshape(x, optional bias, new_shape; factor): multiplies new_shape's first dimension by the factor.
ge::graphStatus InferReshape(gert::InferShapeContext* context) {
  const gert::Tensor& new_shape = *context->GetRequiredInputTensor(2);
  if (new_shape.GetData<int32_t>() == nullptr) {
    dlog_error(OP, "new_shape is not a constant");
    return ge::GRAPH_PARAM_INVALID;
  }
  gert::Shape& y = *context->GetOutputShape(0);
  for (int64_t i = 0; i < new_shape.GetShapeSize(); ++i) y.AppendDim(new_shape.GetData<int32_t>()[i]);
  y[0] *= *context->GetAttrs()->GetInt(0);
  return ge::GRAPH_SUCCESS;
}

IMPL_OP(Reshape).InferShape(InferReshape).InferDataType([](gert::InferDataTypeContext* context) {
  return context->SetOutputDataType(0, context->GetRequiredInputDataType(2));
});

// Echo passes on what it is given, so that tests can see it.
struct EchoInfo {
  uint32_t cores;
};
struct EchoTiling {
  int64_t output_elements;
  int64_t level;
};

IMPL_OP(Echo)
    .InferShape([](gert::InferShapeContext* context) {
      for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i)
        *context->GetOutputShape(i) = *context->GetDynamicInputShape(0, i);
      return ge::GRAPH_SUCCESS;
    })
    .TilingParse<EchoInfo>([](gert::TilingParseContext* context) {
      context->GetCompiledInfo<EchoInfo>()->cores =
          platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv();
      return std::string(context->GetCompiledJson()) == "{}" ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
    })
    .Tiling([](gert::TilingContext* context) {
      dlog_warn(OP, "tiling %s", context->GetNodeType());
      *context->GetTilingData<EchoTiling>() = {context->GetOutputShape(0)->GetStorageShape().GetShapeSize(),
                                               context->GetDeterministicLevel()};
      context->GetWorkspaceSizes(2)[1] = 512;
      context->SetTilingKey(context->GetOutputDesc(0)->GetDataType());
      return context->SetBlockDim(context->GetCompileInfo<EchoInfo>()->cores);
    });

BEGIN_TILING_DATA_DEF(AttrTiling)
TILING_DATA_FIELD_DEF(float, scale);
TILING_DATA_FIELD_DEF(int64_t, last_axis);
TILING_DATA_FIELD_DEF(char, mode);
END_TILING_DATA_DEF;

IMPL_OP(TilingOnly).Tiling([](gert::TilingContext* context) {
  AttrTiling tiling;
  tiling.set_scale(*context->GetAttrs()->GetFloat(0));
  tiling.set_last_axis(context->GetAttrs()->GetListInt(1)->GetData()[1]);
  tiling.set_mode(*context->GetAttrs()->GetStr(2));
  gert::TilingData& raw = *context->GetRawTilingData();
  tiling.SaveToBuffer(raw.GetData(), raw.GetCapacity());
  raw.SetDataSize(tiling.get_mode() == 'x' ? raw.GetCapacity() + 1 : tiling.GetDataSize());
  return ge::GRAPH_SUCCESS;
});

Operator Echo() { return Operator("Echo").Input({2, 3}, ge::DT_INT8); }

TEST(Operator, InfersFromConstantsAttributesAndOptionalInputs) {
  const Operator reshape =
      Operator("Reshape").Input({12}).AbsentInput().ConstInput<int32_t>({2}, ge::DT_INT32, {2, 3}).Attr("factor", 2);
  EXPECT_THAT(reshape.InferShape(), AllOf(InfersShapes(Dims{4, 3}), InfersDataTypes(ge::DT_INT32)));
  EXPECT_THAT(Operator(reshape).Output(ge::DT_BOOL).InferShape(), InfersDataTypes(ge::DT_BOOL));
}

TEST(Operator, HasDynamicInputsAndOutputs) {
  EXPECT_THAT(Operator("Echo").DynamicInput({{{1}, ge::DT_INT8}, {{-1, 2}}}).DynamicOutput(2).InferShape(),
              AllOf(InfersShapes(Dims{1}, ElementsAre(-1, _)), InfersDataTypes(ge::DT_INT8, ge::DT_INT8)));
}

TEST(Operator, TilesWithInferredOutputsAndParsedCompileInfo) {
  EXPECT_THAT(Echo().OnChip("Ascend910B1").Deterministic(2).Tile(),
              AllOf(HasBlocks(48), HasTilingKey(ge::DT_INT8), HasWorkspaces(0, 512),
                    HasTilingData<EchoTiling>(::testing::FieldsAre(6, 2))));
  EXPECT_THAT(Echo().CompileInfo(EchoInfo{3}).OutputLike({{5}, ge::DT_BOOL, ge::FORMAT_ND, Dims{16}}).Tile(),
              AllOf(HasBlocks(3), HasTilingKey(ge::DT_BOOL),
                    HasTilingData<EchoTiling>(Field(&EchoTiling::output_elements, 16))));
}

TEST(Operator, UsesTheMachinesChip) {
  MachineOptions options;
  options.soc = "Ascend310P3";
  const ScopedMachine machine(options);
  EXPECT_THAT(Echo().Tile(), HasBlocks(8));
  const auto* platform = platform_ascendc::PlatformAscendCManager::GetInstance();
  ASSERT_NE(platform, nullptr);
  EXPECT_EQ(platform->GetCoreNumVector(), 7);
}

Operator TilingOnly(const char* mode) {
  return Operator("TilingOnly").OutputLike({}).Attr("scale", 0.25).Attr("axes", {1, -2}).Attr("mode", mode);
}

TEST(Operator, WidensAttributesAndReadsMacroTilingData) {
  const TilingResult result = TilingOnly("max").Tile();
  const auto tiling = result.Data<AttrTiling>();
  EXPECT_EQ(tiling.get_scale(), 0.25F);
  EXPECT_EQ(tiling.get_last_axis(), -2);
  EXPECT_EQ(tiling.get_mode(), 'm');
}

TEST(Operator, ARefusalNamesItsStepAndMatchesNothingElse) {
  const ShapeResult shapes = Operator("Reshape").Input({12}).AbsentInput().Input({2}).InferShape();
  EXPECT_THAT(shapes, AllOf(IsRefused(HasSubstr("not a constant")), Not(Succeeds()), Not(InfersShapes())));
  EXPECT_EQ(shapes.status, ge::GRAPH_PARAM_INVALID);
  const TilingResult tiling = Echo().CompiledJson("[").OnChip("Ascend910B3").Tile();
  EXPECT_THAT(tiling, AllOf(IsRefused(), Not(HasBlocks(0)), Not(HasWorkspaces())));
  EXPECT_EQ(::testing::PrintToString(tiling), "tiling parse of Echo on Ascend910B3 failed with GRAPH_FAILED");
  EXPECT_THAT(Echo().Tile(), Not(IsRefused()));
}

TEST(Operator, AMismatchShowsTheWholeResult) {
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(Echo().InferShape(), InfersShapes(Dims{2})),
                          "shape inference of Echo gave DT_INT8[2, 3]");
  EXPECT_NONFATAL_FAILURE(EXPECT_THAT(Echo().OnChip("Ascend910B3").Tile(), HasBlocks(1)),
                          "tiling of Echo on Ascend910B3 gave key 2, 40 blocks, workspaces [0, 512] and 16 bytes of "
                          "data. It logged:\nwarning: ");
}

TEST(Operator, MistakesInTheTestStopIt) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(Operator("Missing").InferShape(), "no operator \"Missing\" is registered.*alwayslink");
  EXPECT_DEATH(Operator("Reshape").Tile(), "Reshape has no Tiling function");
  EXPECT_DEATH(Operator("TilingOnly").Tile(), "no InferShape function.*OutputLike");
  EXPECT_DEATH(Echo().OnChip("Ascend999"), "no chip \"Ascend999\".*Ascend910B3");
  EXPECT_DEATH(Echo().ConstInput<int32_t>({2}, ge::DT_INT64, {1, 2}),
               "input 1 of Echo has 8 bytes, but DT_INT64.2. takes 16");
  EXPECT_DEATH(Echo().Input(Dims(26, 1)).InferShape(), "more than the 25 dimensions");
  EXPECT_DEATH((Echo().Tile().Data<std::array<char, 17>>()), "cannot read 17 bytes of tiling data.*16 bytes of data");
  EXPECT_DEATH(TilingOnly("x").Tile(), "claims 65537 bytes of tiling data");
}

class ExecuteContexts : public Test {
 protected:
  ExecuteContexts() {
    aclrtSetDevice(0);
    aclrtCreateStream(&stream_);
  }
  ~ExecuteContexts() override { aclrtDestroyStream(stream_); }

  void Write(void* memory, size_t bytes) { Enqueue(stream_, "write", Kernel().Writes(0, bytes), memory); }

  aclrtStream stream_ = nullptr;
};

TEST_F(ExecuteContexts, AWorkspaceMayBeFreedBehindItsLaunch) {
  const auto blocks = std::make_shared<std::vector<gert::GertMemBlock*>>();
  Gate gate;
  {
    auto holder = gert::OpExecuteContextFaker().Stream(stream_).OutputMem(blocks).Build();
    auto* context = holder.GetContext<gert::OpExecuteContext>();
    Enqueue(stream_, "held", Kernel().HeldBy(gate).Writes(0, 1000), context->MallocWorkspace(1000));
    context->FreeWorkspace();
    gate.Open();
    Write(context->MallocWorkspace(64), 64);
    EXPECT_EQ(blocks->size(), 1);
  }
  EXPECT_THAT(*blocks, ElementsAre());
  EXPECT_THAT(Allocations(), ElementsAre(AllOf(AllocationSize(1000), IsFreed()), IsFreed()));
}

TEST_F(ExecuteContexts, ABusyWorkspaceGoesWithALaterFree) {
  auto holder = gert::OpExecuteContextFaker().Stream(stream_).Build();
  auto* context = holder.GetContext<gert::OpExecuteContext>();
  Gate gate;
  Enqueue(stream_, "held", Kernel().HeldBy(gate).Writes(0, 64), context->MallocWorkspace(64));
  context->FreeWorkspace();
  EXPECT_THAT(Allocations(), ElementsAre(Not(IsFreed())));
  gate.Open();
  aclrtSynchronizeStream(stream_);
  context->MallocWorkspace(64);
  context->FreeWorkspace();
  EXPECT_THAT(Allocations(), ElementsAre(IsFreed(), IsFreed()));
}

TEST_F(ExecuteContexts, AWorkspaceUsedAfterItIsFreedIsFound) {
  auto holder = gert::OpExecuteContextFaker().Stream(stream_).Build();
  auto* context = holder.GetContext<gert::OpExecuteContext>();
  void* workspace = context->MallocWorkspace(64);
  context->FreeWorkspace();
  ExpectFinding(AllOf(FindingOf(FindingId::kUseAfterFree), WithMessage(HasSubstr("workspace"))));
  Write(workspace, 64);
  aclrtSynchronizeStream(stream_);
}

TEST_F(ExecuteContexts, AWorkspaceOverrunIsFound) {
  auto sizes = gert::ContinuousVector::Create<size_t>(1);
  auto prepare = gert::OpExecutePrepareContextFaker().WorkspaceSize(sizes.get()).Build();
  ASSERT_EQ(prepare.GetContext<gert::OpExecutePrepareContext>()->SetWorkspaceSizes({256}), ge::GRAPH_SUCCESS);
  auto launch = gert::OpExecuteLaunchContextFaker().WorkspaceSize(sizes.get()).Stream(stream_).Build();
  const gert::TensorData& workspace =
      *launch.GetContext<gert::OpExecuteLaunchContext>()->GetWorkspaceAddrs()->GetData()[0];
  EXPECT_EQ(workspace.GetSize(), 256);
  ExpectFinding(FindingId::kOutOfBounds);
  Write(workspace.GetAddr(), 4096);
  aclrtSynchronizeStream(stream_);
}

TEST_F(ExecuteContexts, AnEagerOutputLivesAsLongAsItsTensor) {
  gert::Tensor y;
  {
    auto holder = gert::EagerOpExecutionContextFaker().OutputTensor({&y}).Stream(stream_).Build();
    auto* context = holder.GetContext<gert::EagerOpExecutionContext>();
    ASSERT_EQ(context->MallocOutputTensor(0, {{1025}, {1025}}, {}, ge::DT_INT4), &y);
    EXPECT_EQ(context->MallocOutputTensor(1, {}, {}, ge::DT_FLOAT), nullptr);
    Write(context->MallocWorkSpace(1), 512);
    int32_t args[] = {4, 5};
    EXPECT_THAT(ReadDevice<int32_t>(context->MallocReadOnlyDevArgs(args, sizeof(args))->args_data, 2),
                ElementsAre(4, 5));
  }
  EXPECT_THAT(Allocations(), ElementsAre(AllOf(AllocationSize(1024), Not(IsFreed())), IsFreed(), IsFreed()));
  Write(y.GetAddr(), y.GetSize());
}

TEST_F(ExecuteContexts, AnEagerOutputMayShareAnInput) {
  gert::Tensor x({{4}, {4}}, {}, gert::kOnDeviceHbm, ge::DT_INT32, &x);
  auto holder = gert::EagerOpExecutionContextFaker().NodeIoNum(1, 1).InputTensor({&x}).Build();
  auto* context = holder.GetContext<gert::EagerOpExecutionContext>();
  EXPECT_EQ(context->MakeOutputRefInput(0, 0)->GetAddr(), x.GetAddr());
  EXPECT_EQ(context->GetOutputTensor(0)->GetShape(), x.GetShape());
  EXPECT_EQ(context->MakeOutputRefInput(0, 1), nullptr);
}

TEST_F(ExecuteContexts, AnInjectedFailureReachesTheOperator) {
  const OperatorLog log;
  Fail<aclrtMalloc>(ACL_ERROR_RT_MEMORY_ALLOCATION);
  EXPECT_EQ(gert::OpExecuteContextFaker().Build().GetContext<gert::OpExecuteContext>()->MallocWorkspace(64), nullptr);
  EXPECT_THAT(log.Text(), HasSubstr("aclrtMalloc of 64 bytes for the workspace failed with 207001"));
}

TEST(WithoutADevice, AllocationSaysWhatToDo) {
  const ScopedMachine machine(MachineOptions::Faithful());
  const OperatorLog log;
  EXPECT_EQ(gert::OpExecuteContextFaker().Build().GetContext<gert::OpExecuteContext>()->MallocWorkspace(64), nullptr);
  EXPECT_THAT(log.Text(), HasSubstr("Call aclrtSetDevice first"));
  EXPECT_EQ(gert::OpExecuteLaunchContextFaker().Build().GetContext<gert::OpExecuteLaunchContext>()->GetWorkspaceAddrs(),
            nullptr);
}

}  // namespace
}  // namespace ascend_fake
