// The fakers: bytes, slot orders, and what happens to a test's mistakes.
#include <cstring>
#include <random>

#include "ascend_fake/operator_log.h"
#include "ascend_fake/platform.h"
#include "exe_graph/runtime/eager_op_execution_context.h"
#include "exe_graph/runtime/infer_symbol_shape_context.h"
#include "faker/kernel_run_context_faker.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "register/op_impl_kernel_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace gert {
namespace {

using ge::AnyValue;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Ints = std::vector<int64_t>;

static_assert(sizeof(KernelRunContext) == 48 && sizeof(TilingContext) == 48 && sizeof(Chain) == 16);
static_assert(sizeof(ComputeNodeInfo) == 88 && sizeof(KernelExtendInfo) == 72 && sizeof(RuntimeAttrs) == 8);
static_assert(sizeof(AnchorInstanceInfo) == 48 && alignof(AnchorInstanceInfo) == 4 &&
              sizeof(CompileTimeTensorDesc) == 144);
static_assert(sizeof(Shape) == 248 && sizeof(Stride) == 248 && sizeof(StorageShape) == 536 &&
              sizeof(Range<Shape>) == 56);
static_assert(sizeof(ExpandDimsType) == 48 && sizeof(StorageFormat) == 96 && sizeof(TensorData) == 72);
static_assert(sizeof(Tensor) == 752 && sizeof(TensorV2) == 1048 && sizeof(TilingData) == 64 && sizeof(Dim3) == 12);
static_assert(sizeof(ContinuousVector) == 64 && sizeof(ContinuousVectorVector) == 64 && sizeof(OpExecuteOptions) == 64);
static_assert(sizeof(SymbolShape) == 40 && sizeof(SymbolTensor) == 48 && sizeof(GertAllocator) == 24);
static_assert(sizeof(OpImplKernelRegistry::OpImplFunctionsV2) == 4304 && sizeof(optiling::TilingDef) == 216);
static_assert(sizeof(fe::PlatFormInfos) == 24);
static_assert(ge::DT_UNDEFINED == 28 && ge::DT_MAX == 43 && ge::FORMAT_ND == 2 && ge::FORMAT_RESERVED == 40);

// Reads as code built against CANN's own headers does: by offset.
template <typename T = uint64_t>
T At(const void* object, size_t offset) {
  T value;
  std::memcpy(&value, static_cast<const char*>(object) + offset, sizeof(T));
  return value;
}

std::vector<const void*> Slots(FakeKernelContextHolder& holder, bool outputs = false) {
  const void* context = holder.GetContext<KernelContext>();
  const void* entries = outputs ? At<const void*>(context, 32) : static_cast<const char*>(context) + 40;
  std::vector<const void*> slots(At(context, outputs ? 8 : 0));
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = At<const void*>(At<const void*>(entries, 8 * i), 0);
  return slots;
}

std::vector<const void*> OutputSlots(FakeKernelContextHolder& holder) { return Slots(holder, true); }

void* Number(uintptr_t number) { return reinterpret_cast<void*>(number); }

const auto kAny = ::testing::NotNull();

Tensor HalfTensor(void* data = nullptr) {
  return {
      {{2, 3}, {6}}, {ge::FORMAT_NHWC, ge::FORMAT_FRACTAL_NZ, ExpandDimsType("0110")}, kOnHost, ge::DT_FLOAT16, data};
}

TEST(Bytes, OfATensor) {
  const TensorV2 view({{2, 3}, {6}}, HalfTensor().GetFormat(), kOnHost, ge::DT_FLOAT16, Number(64), nullptr, {3, 1}, 5);
  for (const auto& [offset, value] : std::vector<std::pair<size_t, uint64_t>>{{0, 2},
                                                                              {8, 2},
                                                                              {16, 3},
                                                                              {208, 0},
                                                                              {248, 1},
                                                                              {256, 6},
                                                                              {544, 0x604},
                                                                              {640, 64},
                                                                              {648, 0},
                                                                              {656, 12},
                                                                              {664, 1},
                                                                              {752, 2},
                                                                              {760, 3},
                                                                              {1000, 5}}) {
    EXPECT_EQ(At(&view, offset), value) << "at " << offset;
  }
  EXPECT_EQ(At<int32_t>(&view, 536), 1);
  EXPECT_EQ(At<int32_t>(&view, 540), 29);
  EXPECT_EQ(At<uint8_t>(&view, 632), 1);
  EXPECT_EQ(At<int32_t>(&view, 636), 1);
}

TEST(Bytes, OfTilingDataAndARegistryEntry) {
  const auto block = TilingData::CreateCap(16);
  reinterpret_cast<TilingData*>(block.get())->Append(int32_t{9});
  EXPECT_THAT((std::vector{At(block.get(), 0), At(block.get(), 8), At(block.get(), 64)}), ElementsAre(16, 4, 9));
  EXPECT_EQ(At<void*>(block.get(), 16), &block[64]);

  const OpImplKernelRegistry::OpImplFunctionsV2 f;
  const auto offset = [&](const auto& member) {
    return reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&f);
  };
  EXPECT_THAT(
      (std::vector{offset(f.infer_shape), offset(f.infer_shape_range), offset(f.infer_datatype), offset(f.tiling),
                   offset(f.tiling_parse), offset(f.compile_info_creator), offset(f.compile_info_deleter),
                   offset(f.max_tiling_data_size), offset(f.inputs_dependency)}),
      ElementsAre(0, 8, 16, 24, 32, 40, 48, 56, 64));
}

TEST(Bytes, OfANode) {
  auto holder = KernelRunContextFaker()
                    .OpType("Concat")
                    .OpName("first")
                    .IrInstanceNum({2, 0, 1})
                    .IrOutputInstanceNum({2})
                    .NodeInputTd(2, ge::DT_INT64, ge::FORMAT_NHWC, ge::FORMAT_NC1HWC0)
                    .NodeOutputTd(1, ge::DT_BOOL, ge::FORMAT_ND, ge::FORMAT_ND)
                    .NodeAttrs({{"axes", AnyValue::CreateFrom<Ints>({4, 5})}})
                    .Build();
  const auto* node = At<const char*>(holder.GetContext<KernelContext>(), 16);
  EXPECT_STREQ(At<const char*>(node, 0), "Concat");
  EXPECT_STREQ(At<const char*>(node, 8), "first");
  EXPECT_THAT((std::vector{At(node, 16), At(node, 24), At(node, 32), At(node, 40)}), ElementsAre(3, 3, 2, 1));
  const auto run = [](const char* info) { return std::pair(At<uint32_t>(info, 0), At<uint32_t>(info, 4)); };
  EXPECT_THAT((std::vector{run(node + 80), run(node + 128), run(node + 176)}),
              ElementsAre(std::pair(0, 2), std::pair(2, 0), std::pair(2, 1)));
  const char* descs = node + 80 + 3 * 48;
  EXPECT_THAT((std::vector{At<int>(descs, 288), At<int>(descs, 296), At<int>(descs, 300), At<int>(descs, 576)}),
              ElementsAre(9, 1, 3, 12));
  const char* attrs = descs + 5 * 144;
  const char* list = attrs + At(attrs, 48);
  EXPECT_THAT((std::vector{At(attrs, 0), At(list, 0), At(list, 8), At(list, 56), At(list, 64)}),
              ElementsAre(1, 2, 2, 4, 5));
  EXPECT_EQ(run(attrs + At(node, 48)), std::pair(0U, 2U));

  const auto* kernel = At<const char*>(holder.GetContext<KernelContext>(), 24);
  EXPECT_STREQ(At<const char*>(kernel, 0), "first");
  EXPECT_STREQ(At<const char*>(kernel, 8), "Concat");
}

template <typename T>
std::vector<T> Elements(const void* list) {
  const auto* typed = static_cast<const TypedContinuousVector<T>*>(list);
  return std::vector<T>(typed->GetData(), typed->GetData() + typed->GetSize());
}

TEST(Attributes, OfEveryTypeReadBack) {
  auto holder = InferShapeContextFaker()
                    .NodeAttrs({{"", AnyValue::CreateFrom(true)},
                                {"", AnyValue::CreateFrom<int64_t>(-7)},
                                {"", AnyValue::CreateFrom(1.5F)},
                                {"", AnyValue::CreateFrom<std::string>("12345678")},
                                {"", AnyValue::CreateFrom(ge::DT_BF16)},
                                {"", AnyValue::CreateFrom<std::vector<bool>>({true, false, true})},
                                {"", AnyValue::CreateFrom<Ints>({})},
                                {"", AnyValue::CreateFrom<std::vector<float>>({2.5F})},
                                {"", AnyValue::CreateFrom<std::vector<std::string>>({"a", "", "bc"})},
                                {"", AnyValue::CreateFrom<std::vector<ge::DataType>>({ge::DT_INT8, ge::DT_BOOL})},
                                {"", AnyValue::CreateFrom<std::vector<Ints>>({{1, 2}, {}, Ints(100, 3)})},
                                {"", AnyValue::CreateFrom<std::vector<std::vector<float>>>({{1}, {2}})},
                                {"", AnyValue::CreateFrom<std::vector<Ints>>({})}})
                    .Build();
  const RuntimeAttrs& attrs = *holder.GetContext<InferShapeContext>()->GetAttrs();
  ASSERT_EQ(attrs.GetAttrNum(), 13);
  EXPECT_TRUE(*attrs.GetBool(0));
  EXPECT_EQ(*attrs.GetInt(1), -7);
  EXPECT_EQ(*attrs.GetFloat(2), 1.5F);
  EXPECT_STREQ(attrs.GetStr(3), "12345678");
  EXPECT_EQ(*attrs.GetAttrPointer<ge::DataType>(4), ge::DT_BF16);
  EXPECT_THAT(Elements<bool>(attrs.GetStr(5)), ElementsAre(true, false, true));
  EXPECT_EQ(attrs.GetListInt(6)->GetSize(), 0);
  EXPECT_THAT(Elements<float>(attrs.GetListFloat(7)), ElementsAre(2.5F));
  EXPECT_EQ(At(attrs.GetStr(8), 8), 3);
  EXPECT_EQ(std::string(attrs.GetStr(8) + 56, 6), std::string("a\0\0bc\0", 6));
  EXPECT_THAT(Elements<ge::DataType>(attrs.GetStr(9)), ElementsAre(ge::DT_INT8, ge::DT_BOOL));
  ASSERT_EQ(attrs.GetListListInt(10)->GetSize(), 3);
  EXPECT_EQ(Elements<int64_t>(attrs.GetListListInt(10)->Get(0)), Ints({1, 2}));
  EXPECT_EQ(Elements<int64_t>(attrs.GetListListInt(10)->Get(2)), Ints(100, 3));
  EXPECT_THAT(Elements<float>(attrs.GetListListFloat(11)->Get(1)), ElementsAre(2));
  EXPECT_EQ(attrs.GetListListInt(12)->GetSize(), 0);

  const ascend_fake::OperatorLog log;
  EXPECT_EQ(attrs.GetInt(13), nullptr);
  EXPECT_THAT(log.Text(), HasSubstr("attribute 13 is out of range"));
}

IMPL_OP(Secretive).PrivateAttr("first", int64_t{1}).PrivateAttr("second", "two");
IMPL_OP(Demanding).PrivateAttr("needed");

TEST(Attributes, PrivateOnesFollowAndAreSetByName) {
  auto holder =
      InferShapeContextFaker()
          .OpType("Secretive")
          .NodeAttrs({{"second", AnyValue::CreateFrom<std::string>("2")}, {"public", AnyValue::CreateFrom(0.5F)}})
          .Build();
  const RuntimeAttrs& attrs = *holder.GetContext<InferShapeContext>()->GetAttrs();
  ASSERT_EQ(attrs.GetAttrNum(), 3);
  EXPECT_EQ(*attrs.GetFloat(0), 0.5F);
  EXPECT_EQ(*attrs.GetInt(1), 1);
  EXPECT_STREQ(attrs.GetStr(2), "2");
  EXPECT_DEATH(InferShapeContextFaker().OpType("Demanding").Build(), "\"needed\" of Demanding has no value.*NodeAttrs");
}

class SlotOrder : public ::testing::Test {
 protected:
  Tensor x_ = HalfTensor();
  Tensor y_ = HalfTensor();
  void* const a_ = Number(0xa0);
  void* const b_ = Number(0xb0);
  void* const c_ = Number(0xc0);
  void* const d_ = Number(0xd0);
};

TEST_F(SlotOrder, OfInference) {
  auto shapes = InferShapeContextFaker().InputShapes({&x_}).OutputShapes({&y_}).Build();
  EXPECT_THAT(Slots(shapes), ElementsAre(&x_, nullptr, nullptr));
  EXPECT_THAT(OutputSlots(shapes), ElementsAre(&y_));

  ge::DataType type = ge::DT_INT32;
  auto types = InferDataTypeContextFaker()
                   .InputDataTypes({&type})
                   .NodeOutputTd(0, ge::DT_INT8, ge::FORMAT_ND, ge::FORMAT_ND)
                   .Build();
  EXPECT_THAT(Slots(types), ElementsAre(Number(ge::DT_INT32)));
  EXPECT_THAT(OutputSlots(types), ElementsAre(Number(ge::DT_INT8)));
}

TEST_F(SlotOrder, OfTiling) {
  auto holder = TilingContextFaker()
                    .InputTensors({&x_})
                    .OutputTensors({&y_})
                    .CompileInfo(a_)
                    .PlatformInfo(b_)
                    .Deterministic(1)
                    .DeterministicLevel(2)
                    .TilingData(c_)
                    .Workspace(static_cast<ContinuousVector*>(d_))
                    .Build();
  auto* context = holder.GetContext<TilingContext>();
  context->SetTilingKey(10);
  context->SetBlockDim(11);
  context->SetNeedAtomic(true);
  context->SetTilingCond(15);
  context->SetScheduleMode(16);
  context->SetLocalMemorySize(17);
  context->SetAicpuBlockDim(18);
  context->SetSimtBlockDim({1, 2, 3});
  context->SetSimtGridDim(4);
  EXPECT_THAT(Slots(holder), ElementsAre(&x_, &y_, a_, b_, nullptr, Number(1), Number(2)));
  const auto outputs = OutputSlots(holder);
  ASSERT_THAT(outputs, ElementsAre(Number(10), Number(11), Number(1), c_, d_, Number(15), Number(16), Number(17),
                                   Number(18), kAny, kAny));
  EXPECT_EQ(At<uint32_t>(outputs[9], 8), 3);
  EXPECT_EQ(At<uint32_t>(outputs[10], 0), 4);
  EXPECT_EQ(context->GetDeterministicLevel(), 2);
  EXPECT_EQ(context->GetInputDesc(0)->GetFormat(), x_.GetFormat());
}

TEST_F(SlotOrder, OfTilingParse) {
  auto holder = TilingParseContextFaker()
                    .OpType("Add")
                    .CompiledJson(R"({"cores": 8, "padding": 0})")
                    .PlatformInfo(a_)
                    .CompileInfo(b_)
                    .Build();
  ASSERT_THAT(Slots(holder), ElementsAre(kAny, a_, kAny));
  EXPECT_STREQ(static_cast<const char*>(Slots(holder)[2]), "Add");
  EXPECT_STREQ(holder.GetContext<TilingParseContext>()->GetCompiledJson(), R"({"cores": 8, "padding": 0})");
  EXPECT_EQ(holder.GetContext<TilingParseContext>()->GetCompiledInfo<void>(), b_);
}

TEST_F(SlotOrder, OfTheExecuteContexts) {
  auto* const c = static_cast<uint8_t*>(c_);
  auto* const d = static_cast<uint8_t*>(d_);
  const auto blocks = std::make_shared<std::vector<GertMemBlock*>>();
  auto execute = OpExecuteContextFaker()
                     .InputTensor({&x_})
                     .OutputTensor({&y_})
                     .Allocate(a_)
                     .Stream(b_)
                     .ExecuteOption(c_)
                     .ExecuteFunc(d_)
                     .OutputMem(blocks)
                     .Build();
  EXPECT_THAT(Slots(execute), ElementsAre(&x_, &y_, a_, b_, c_, d_, nullptr));
  EXPECT_THAT(OutputSlots(execute), ElementsAre(blocks.get()));

  auto prepare = OpExecutePrepareContextFaker()
                     .InputTensor({&x_})
                     .OutputTensor({&y_})
                     .ExecuteOption(a_)
                     .Stream(b_)
                     .OpApiParams(c_)
                     .WorkspaceSize(d)
                     .Build();
  EXPECT_THAT(Slots(prepare), ElementsAre(&x_, &y_, a_, nullptr, b_));
  EXPECT_THAT(OutputSlots(prepare), ElementsAre(c_, d_));

  auto launch = OpExecuteLaunchContextFaker()
                    .InputTensor({&x_})
                    .OutputTensor({&y_})
                    .OpApiParams(a_)
                    .Stream(b_)
                    .WorkspaceAddr(c)
                    .WorkspaceSize(d)
                    .Build();
  EXPECT_THAT(Slots(launch), ElementsAre(&x_, &y_, a_, c_, d_, b_, nullptr));
  EXPECT_THAT(OutputSlots(launch), ElementsAre());

  auto eager = EagerOpExecutionContextFaker()
                   .InputTensor({&x_})
                   .OutputTensor({&y_})
                   .Allocator(a_)
                   .Stream(b_)
                   .OutputMem(blocks)
                   .Build();
  EXPECT_THAT(Slots(eager), ElementsAre(&x_, a_, b_));
  EXPECT_THAT(OutputSlots(eager), ElementsAre(&y_, blocks.get(), kAny));
}

TEST(IrIndices, FindTheSameInputsAsAListOfLists) {
  std::mt19937 random(5);
  for (int round = 0; round < 200; ++round) {
    std::vector<uint32_t> counts(1 + random() % 5);
    std::vector<StorageShape> shapes(20);
    std::vector<std::vector<StorageShape*>> model(counts.size());
    std::vector<StorageShape*> flat;
    TilingContextFaker faker;
    for (size_t ir = 0; ir < counts.size(); ++ir) {
      for (counts[ir] = 0; counts[ir] < 4 && random() % 3 != 0; ++counts[ir]) {
        const bool absent = random() % 4 == 0;
        if (absent)
          faker.NodeInputTd(static_cast<int32_t>(flat.size()), ge::DT_UNDEFINED, ge::FORMAT_RESERVED,
                            ge::FORMAT_RESERVED);
        flat.push_back(&shapes[flat.size()]);
        if (!absent) model[ir].push_back(flat.back());
      }
    }
    auto holder = faker.IrInstanceNum(counts).InputShapes(flat).CompileInfo(&model).Build();
    const auto* context = holder.GetContext<TilingContext>();
    ASSERT_EQ(context->GetCompileInfo(), &model);
    model.emplace_back();
    for (size_t ir = 0; ir < model.size(); ++ir) {
      for (size_t i = 0; i <= model[ir].size(); ++i) {
        ASSERT_EQ(context->GetDynamicInputShape(ir, i), i < model[ir].size() ? model[ir][i] : nullptr)
            << "round " << round;
      }
    }
  }
}

TEST(Defaults, CountsFollowFromEachOtherInAnyOrder) {
  StorageShape x{{4}, {4}};
  int info = 0;
  auto holder = TilingContextFaker()
                    .NodeInputTd(1, ge::DT_INT8, ge::FORMAT_ND, ge::FORMAT_ND)
                    .CompileInfo(&info)
                    .InputShapes({&x, &x})
                    .NodeIoNum(2, 1)
                    .Build();
  auto* context = holder.GetContext<TilingContext>();
  EXPECT_EQ(context->GetRequiredInputShape(1), &x);
  EXPECT_EQ(context->GetInputDesc(0)->GetDataType(), ge::DT_FLOAT);
  EXPECT_EQ(context->GetInputDesc(1)->GetDataType(), ge::DT_INT8);
  EXPECT_EQ(context->GetCompileInfo(), &info);
  EXPECT_EQ(context->GetDeterministic(), 0);
  EXPECT_NE(context->GetTilingData<int64_t[1024]>(), nullptr);
  EXPECT_NE(context->GetWorkspaceSizes(16), nullptr);
}

TEST(Defaults, RawSlotsArePaddedOrGrow) {
  auto holder = KernelRunContextFaker().KernelIONum(3, 1).Inputs({Number(1)}).Outputs({Number(2), Number(3)}).Build();
  EXPECT_THAT(Slots(holder), ElementsAre(Number(1), nullptr, nullptr));
  EXPECT_THAT(OutputSlots(holder), ElementsAre(Number(2), Number(3)));
  EXPECT_EQ(BuildKernelRunContext(4, 5).kernel_output_num, 5);
}

TEST(Defaults, TheHolderOwnsOutputsThatAreNotGiven) {
  auto ranges = InferShapeRangeContextFaker().NodeIoNum(0, 2).Build();
  *ranges.GetContext<InferShapeRangeContext>()->GetOutputShapeRange(1)->GetMax() = {7};
  EXPECT_TRUE(ranges.GetContext<InferShapeRangeContext>()->GetOutputShapeRange(1)->GetMin()->IsScalar());

  SymbolTensor x({ge::Symbol("n"), ge::Symbol(4)});
  auto symbols = InferSymbolShapeContextFaker().NodeIoNum(1, 1).Inputs({&x}).Build();
  auto* context = symbols.GetContext<InferSymbolShapeContext>();
  context->GetOutputSymbolShape(0)->AppendDim(context->GetRequiredInputSymbolShape(0)->GetSymbolShapeSize());
  EXPECT_EQ(*context->GetOutputSymbolShape(0), SymbolShape{ge::Symbol(4) * ge::Symbol("n")});
}

TEST(Holder, RunsEachDeleterOnceHoweverItIsMoved) {
  int deleted = 0;
  const auto build = [&] {
    auto holder = OpExecutePrepareContextFaker().Build();
    holder.GetContext<OpExecutePrepareContext>()->SetOpApiParams(&deleted,
                                                                 [](void* count) { ++*static_cast<int*>(count); });
    return holder;
  };
  {
    FakeKernelContextHolder holder = build();
    holder = build();
    EXPECT_EQ(deleted, 1);
    EXPECT_STREQ(holder.GetContext<OpExecutePrepareContext>()->GetNodeName(), "node");
  }
  EXPECT_EQ(deleted, 2);
}

TEST(TensorGetters, GiveATensorWithoutDataForAMereShape) {
  // On the heap, so that a sanitizer sees any read past them.
  const auto plain = std::make_unique<Shape>(Shape{5});
  const auto stored = std::make_unique<StorageShape>(HalfTensor().GetShape());
  std::vector<Tensor> tensors;
  tensors.push_back(HalfTensor(Number(64)));
  tensors[0].GetShape() = *stored;
  auto holder = InferShapeContextFaker()
                    .InputShapes({plain.get(), stored.get(), tensors.data()})
                    .NodeInputTd(1, ge::DT_INT32, ge::FORMAT_ND, ge::FORMAT_ND)
                    .Build();
  const auto* context = holder.GetContext<InferShapeContext>();
  plain->AppendDim(2);
  EXPECT_EQ(context->GetInputShape(0), plain.get());
  EXPECT_EQ(context->GetInputTensor(0)->GetShapeSize(), 10);
  EXPECT_EQ(context->GetInputTensor(1)->GetShape(), *stored);
  EXPECT_EQ(context->GetInputTensor(1)->GetDataType(), ge::DT_INT32);
  EXPECT_EQ(context->GetInputTensor(1)->GetData<int32_t>(), nullptr);
  EXPECT_EQ(context->GetInputTensor(2), tensors.data());
  EXPECT_EQ(context->GetInputTensor(3), nullptr);

  Range<Shape> range(plain.get());
  auto ranges = InferShapeRangeContextFaker().InputShapeRanges({&range}).Build();
  EXPECT_EQ(ranges.GetContext<InferShapeRangeContext>()->GetInputTensorRange(0)->GetMax()->GetStorageShape(), *plain);
}

TEST(TensorGetters, TellAViewFromAMereShape) {
  const auto shape = std::make_unique<StorageShape>();
  TensorV2 view({{2}, {2}}, {}, kOnHost, ge::DT_FLOAT, nullptr, nullptr, {3}, 7);
  auto holder = TilingContextFaker()
                    .InputShapes({shape.get(), &view.GetShape()})
                    .OutputShapes({shape.get()})
                    .CompileInfo(Number(1))
                    .Build();
  const auto* context = holder.GetContext<TilingContext>();
  EXPECT_FALSE(context->InputIsView(0));
  EXPECT_FALSE(context->OutputIsView(0));
  EXPECT_EQ(context->GetInputOffset(0), -1);
  EXPECT_EQ(context->GetRequiredInputOffset(1), 7);
  EXPECT_EQ(*context->GetInputStride(1), Stride{3});
  EXPECT_EQ(context->GetInputTensor(3), nullptr) << "that slot holds the compile info";
}

TEST(Mistakes, StopWithTheSettersToFix) {
  Shape x;
  const auto nd = ge::FORMAT_ND;
  EXPECT_DEATH(InferShapeContextFaker().NodeIoNum(2, 1).InputShapes({&x}).Build(),
               "InferShapeContextFaker: NodeIoNum gives the node 2 inputs, but InputShapes lists 1");
  EXPECT_DEATH(InferShapeContextFaker().IrOutputNum(1).OutputShapes({&x, &x}).Build(),
               "IrOutputNum.* 1 outputs, but OutputShapes lists 2");
  EXPECT_DEATH(TilingContextFaker().NodeIoNum(2, 1).IrInstanceNum({1, 2}).Build(), "IrInstanceNum adds up to 3");
  EXPECT_DEATH(TilingContextFaker().NodeIoNum(1, 1).NodeOutputTd(1, ge::DT_FLOAT, nd, nd).Build(),
               "NodeOutputTd describes index 1");
  EXPECT_DEATH(TilingContextFaker().NodeInputTd(-1, ge::DT_FLOAT, nd, nd), "NodeInputTd describes index -1");
  EXPECT_DEATH(TilingContextFaker().NodeIoNum(-1, 1).Build(), "NodeIoNum.*over the limit");
  EXPECT_DEATH(BuildKernelRunContext(-1, 1), "input slots; the limit is");
  EXPECT_DEATH(TilingContextFaker().NodeAttrs({{"axis", AnyValue::CreateFrom(1)}}).Build(),
               "NodeAttrs gives attribute \"axis\".*int64_t");
  EXPECT_DEATH(platform_ascendc::PlatformAscendC(nullptr).GetCoreNumAiv(), "PlatformInfo");
}

}  // namespace
}  // namespace gert
