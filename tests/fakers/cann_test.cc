// What operator code needs beneath a context.
#include <cmath>
#include <random>

#include "ascend_fake/operator_log.h"
#include "ascend_fake/platform.h"
#include "base/dlog_pub.h"
#include "base/err_msg.h"
#include "base/registry/op_impl_space_registry_v2.h"
#include "gmock/gmock.h"
#include "graph/symbolizer/symbolic.h"
#include "graph/utils/type_utils.h"
#include "gtest/gtest.h"
#include "op_infer_datatype_context_builder.h"
#include "op_infer_shape_context_builder.h"
#include "op_infer_shape_range_context_builder.h"
#include "op_kernel_run_context_builder.h"
#include "op_tiling_context_builder.h"
#include "op_tiling_parse_context_builder.h"
#include "platform/platform_info.h"
#include "tiling/template_argument.h"
#include "tiling/tiling_api.h"

namespace gert {
namespace {

using ascend_fake::OperatorLog;
using ge::TypeUtils;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Shape, HasCannsEdgeCases) {
  Shape shape;
  EXPECT_EQ(shape.GetShapeSize(), 1);
  shape.SetDim(2, 9);
  EXPECT_EQ(shape.GetDimNum(), 2);
  EXPECT_EQ(shape.GetDim(2), 9);
  EXPECT_EQ(shape.GetDim(25), Shape::kInvalidDimValue);
  for (int i = 0; i < 30; ++i) shape.AppendDim(1);
  EXPECT_EQ(shape.GetDimNum(), 25);
  EXPECT_EQ(Shape({INT64_MAX, 2}).GetShapeSize(), Shape::kInvalidDimValue);
  EXPECT_NE(Shape({1, 2}), Shape({1, 2, 0}));
}

TEST(Shape, Expands) {
  Shape shape{3, 4};
  EXPECT_EQ(ExpandDimsType("1000").Expand(shape), ge::GRAPH_FAILED);
  EXPECT_EQ(ExpandDimsType("1001").Expand(shape), ge::GRAPH_SUCCESS);
  EXPECT_EQ(shape, Shape({1, 3, 4, 1}));
  EXPECT_EQ(ExpandDimsType(int64_t{4} << 56 | 0b1001), ExpandDimsType("1001"));
}

TEST(Tensor, FreesThroughItsManagerAndMayHaveFollowingData) {
  int shares = 1;
  const auto manager = [](void* count, TensorOperateType operation, void** /*address*/) {
    *static_cast<int*>(count) += operation == kPlusShareCount ? 1 : operation == kFreeTensor ? -1 : 0;
    return ge::GRAPH_SUCCESS;
  };
  {
    TensorData first(&shares, manager);
    TensorData second;
    second.ShareFrom(first);
    const TensorData third(std::move(first));
    EXPECT_EQ(shares, 2);
  }
  EXPECT_EQ(shares, 0);

  size_t total = 0;
  const auto block = Tensor::CreateFollowing(3, ge::DT_INT32, total);
  EXPECT_EQ(total, sizeof(Tensor) + 12);
  EXPECT_EQ(reinterpret_cast<Tensor*>(block.get())->GetAddr(), &block[sizeof(Tensor)]);
  EXPECT_EQ(Tensor::CreateFollowing(-1, ge::DT_INT32, total), nullptr);
}

TEST(ContinuousVectorVector, PlacesEachInnerVectorAfterTheLast) {
  alignas(8) uint8_t block[256] = {};
  auto* lists = reinterpret_cast<ContinuousVectorVector*>(block);
  lists->Init(2);
  EXPECT_EQ(lists->Add<int64_t>(2), static_cast<void*>(block + 72));
  EXPECT_EQ(lists->Add<int64_t>(1), static_cast<void*>(block + 152));
  EXPECT_EQ(lists->Add<int64_t>(1), nullptr);
  EXPECT_EQ(lists->Get(1)->GetSize(), 1);
}

TEST(Types, HaveSizesAndNames) {
  EXPECT_EQ(ge::GetSizeInBytes(3, ge::DT_INT4), 2);
  EXPECT_EQ(ge::GetSizeInBytes(3, ge::DT_STRING), 48);
  EXPECT_EQ(ge::GetSizeInBytes(-1, ge::DT_FLOAT), -1);
  EXPECT_EQ(ge::GetSizeInBytes(INT64_MAX, ge::DT_FLOAT), -1);
  EXPECT_EQ(TypeUtils::DataTypeToSerialString(ge::DT_BF16), "DT_BFLOAT16");
  EXPECT_EQ(TypeUtils::SerialStringToDataType("DT_FLOAT32"), ge::DT_FLOAT);
  EXPECT_EQ(TypeUtils::SerialStringToDataType("float"), ge::DT_UNDEFINED);
  for (int format = 0; format < ge::FORMAT_END; ++format) {
    EXPECT_EQ(TypeUtils::SerialStringToFormat(TypeUtils::FormatToSerialString(static_cast<ge::Format>(format))),
              format);
  }
  EXPECT_EQ(TypeUtils::FormatToAscendString(TypeUtils::SerialStringToFormat("FRACTAL_Z:32")), "FRACTAL_Z:32");
  EXPECT_EQ(TypeUtils::SerialStringToFormat("ND:65536"), ge::FORMAT_RESERVED);
  EXPECT_EQ(TypeUtils::DataFormatToFormat(std::string("HWCN")), ge::FORMAT_RESERVED);
  EXPECT_STREQ(ge::GetFormatName(ge::FORMAT_NULL), "UNKNOWN");
}

TEST(AnyValue, GivesOnlyTheTypeItHolds) {
  ge::AnyValue value = ge::AnyValue::CreateFrom<std::string>("a");
  const ge::AnyValue copy = value;
  value.SetValue({int64_t{1}, int64_t{2}});
  EXPECT_EQ(*copy.Get<std::string>(), "a");
  EXPECT_EQ(value.Get<std::string>(), nullptr);
  EXPECT_EQ(value.GetValueType(), ge::AnyValue::VT_LIST_INT);
}

TEST(Securec, RefusesAndResets) {
  char text[4] = "abc";
  EXPECT_EQ(memset_s(text, 3, 'x', 4), ERANGE_AND_RESET);
  EXPECT_STREQ(text, "xxx");
  EXPECT_EQ(memcpy_s(text, 4, "hello", 5), ERANGE_AND_RESET);
  EXPECT_THAT(text, ElementsAre(0, 0, 0, 0));
  EXPECT_EQ(memcpy_s(text, 4, text + 1, 2), EOVERLAP_AND_RESET);
  EXPECT_EQ(memcpy_s(nullptr, 4, text, 1), EINVAL);
  EXPECT_EQ(strcpy_s(text, 4, "ab"), EOK);
  EXPECT_EQ(strncat_s(text, 4, "cd", 1), EOK);
  EXPECT_STREQ(text, "abc");
  EXPECT_EQ(strcat_s(text, 4, "d"), ERANGE_AND_RESET);
  EXPECT_EQ(sprintf_s(text, 4, "%d", 123), 3);
  EXPECT_EQ(snprintf_s(text, 4, 2, "%d", 456), -1);
  EXPECT_STREQ(text, "45");
  EXPECT_EQ(sprintf_s(text, 4, "%d", 1234), -1);
  EXPECT_STREQ(text, "");
}

constexpr std::string_view kMessages =
    R"({"error_info_list": [{"ErrCode": "E1", "ErrMessage": "%s is not %s.", "Arglist": "a, b"}]})";
REG_FORMAT_ERROR_MSG(kMessages.data(), kMessages.size());

TEST(Log, ReachesEveryReaderThatWantsIt) {
  EXPECT_EQ(CheckLogLevel(OP, DLOG_WARN), 0);
  const OperatorLog warnings(ascend_fake::LogLevel::kWarning);
  {
    const OperatorLog all;
    DlogRecord(OP, DLOG_DEBUG, "%s", std::string(5000, 'x').c_str());
    EXPECT_EQ(all.Entries().at(0).text.size(), 5000);
  }
  DlogRecord(OP, DLOG_WARN, "rank %d", 9);
  REPORT_INNER_ERR_MSG("EZ9999", "axis %d", 4);
  REPORT_PREDEFINED_ERR_MSG("E1", {"b", "a"}, {"even", "%s"});
  REPORT_PREDEFINED_ERR_MSG("E2", {"a", "b"}, {"1", "2"});
  EXPECT_EQ(warnings.Text(), "warning: rank 9\nerror EZ9999: axis 4\nerror E1: %s is not even.\nerror E2: a=1, b=2\n");
  EXPECT_EQ(error_message::RegisterFormatErrorMessage("{", 1), -1);
}

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint16_t, count);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(Outer)
TILING_DATA_FIELD_DEF(uint8_t, flag);
TILING_DATA_FIELD_DEF_ARR(uint16_t, 2, pair);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(uint32_t, last);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Nested, Outer)

// Operators subtract this from the buffer that they split, so it shows in their results.
static_assert(sizeof(Inner) == 248 && sizeof(Outer) == 584);

TEST(TilingDef, AlignsFieldsStructsAndTheTotal) {
  Outer tiling;
  const uint16_t pair[] = {2, 3};
  tiling.set_flag(1);
  tiling.set_pair(pair);
  tiling.inner.set_count(4);
  tiling.set_last(5);
  std::vector<uint16_t> saved(tiling.GetDataSize() / 2, 9);
  tiling.SaveToBuffer(saved.data(), tiling.GetDataSize());
  EXPECT_THAT(saved, ElementsAre(1, 2, 3, 0, 4, 0, 0, 0, 5, 0, 0, 0));
  EXPECT_EQ(Outer(saved.data()).inner.get_count(), 4);
  EXPECT_EQ(optiling::CTilingDataClassFactory::GetInstance().CreateTilingDataInstance("Nested")->GetDataSize(), 24);

  const OperatorLog log;
  tiling.SaveToBuffer(saved.data(), 8);
  EXPECT_THAT(log.Text(), HasSubstr("cannot save the 24 bytes of Outer in a buffer of 8"));
}

TEST(TilingDef, AssignmentSharesTheBuffer) {
  Inner callers;
  Outer helpers;
  helpers.inner = callers;
  helpers.inner.set_count(7);
  EXPECT_EQ(callers.get_count(), 7);
}

ASCENDC_TPL_ARGS_DECL(Keyed, ASCENDC_TPL_DTYPE_DECL(type, C_DT_FLOAT, C_DT_INT8), ASCENDC_TPL_BOOL_DECL(tail, 0, 1),
                      ASCENDC_TPL_UINT_DECL(list, 3, ASCENDC_TPL_UI_LIST, 10, 20),
                      ASCENDC_TPL_UINT_DECL(mix, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 2, 1, 3, 8, 9, 50));

TEST(TilingKey, PacksIndicesFromBitZero) {
  EXPECT_EQ(GET_TPL_TILING_KEY(C_DT_INT8, true, 20, 9), 0x4302);
  EXPECT_EQ(GET_TPL_TILING_KEY(C_DT_FLOAT, false, 10, 50), 0x5000);
  const OperatorLog log;
  EXPECT_EQ(GET_TPL_TILING_KEY(C_DT_FLOAT, false, 10, 4), INVALID_TILING_KEY);
  EXPECT_THAT(log.Text(), HasSubstr("mix is 4"));
}

TEST(Platform, AnswersFromTheChipTable) {
  using platform_ascendc::CoreMemType;
  for (const ascend_fake::Chip& chip : ascend_fake::kChips) {
    SCOPED_TRACE(chip.name);
    fe::PlatFormInfos infos;
    fe::OptionalInfos options;
    ASSERT_EQ(fe::PlatformInfoManager::Instance().GetPlatformInfos(chip.name, infos, options), 0);
    const platform_ascendc::PlatformAscendC platform(&infos);
    const bool split = chip.npu_arch == 2201 || chip.npu_arch == 3510;
    EXPECT_EQ(platform.GetCoreNum(), chip.ai_cores);
    EXPECT_EQ(platform.GetCoreNumAiv(), split ? chip.vector_cores : chip.ai_cores);
    EXPECT_EQ(platform.GetLibApiWorkSpaceSize(), (split ? 16 : 2) << 20);
    EXPECT_NE(platform.GetSocVersion(), platform_ascendc::SocVersion::RESERVED_VERSION);
    uint64_t bytes = 0;
    platform.GetCoreMemSize(CoreMemType::UB, bytes);
    EXPECT_EQ(bytes, chip.ub_bytes - (chip.npu_arch == 2201 ? 256 : 0));
    platform.GetCoreMemSize(CoreMemType::HBM, bytes);
    EXPECT_EQ(bytes, chip.memory_bytes);
  }
  EXPECT_EQ(ascend_fake::PlatformOf(*ascend_fake::FindChip("Ascend910B3"), "VectorCore").GetCoreNum(), 40);
  EXPECT_EQ(platform_ascendc::PlatformAscendCManager::GetInstance("Ascend910B3")->CalcTschNumBlocks(7, 20, 40), 4);
  const OperatorLog log;
  EXPECT_EQ(platform_ascendc::PlatformAscendCManager::GetInstance("Ascend1"), nullptr);
  EXPECT_THAT(log.Text(), HasSubstr("no chip \"Ascend1\""));
}

Tensor MakeTensor() { return {{{2, 3}, {2, 3}}, {ge::FORMAT_NCHW, ge::FORMAT_ND, {}}, ge::DT_INT8}; }

template <typename Builder>
Builder& Named(Builder&& builder) {
  return builder.OpType("Type").OpName("name").IONum(1, 1);
}

IMPL_OP_INFERSHAPE(Merged).InferOutDataTypeSameWithFirstInput().InputsDataDependency({1, 63});
IMPL_OP_OPTILING(Merged).Tiling([](TilingContext* context) { return context->SetTilingKey(3); }, 4096);

TEST(Registry, MergesRegistrationsOfOneType) {
  const auto registry = DefaultOpImplSpaceRegistryV2::GetInstance().GetSpaceRegistry();
  EXPECT_EQ(registry->GetOpImpl("Missing"), nullptr);
  const auto& merged = *registry->GetOpImpl("Merged");
  EXPECT_EQ(merged.max_tiling_data_size, 4096);
  EXPECT_TRUE(merged.IsInputDataDependency(63) && !merged.IsInputDataDependency(0));
  auto holder =
      Named(OpInferDataTypeContextBuilder()).InputTensorDesc(0, ge::DT_BOOL, ge::FORMAT_ND, ge::FORMAT_ND).Build();
  EXPECT_EQ(holder.GetContext()->GetOutputDataType(0), ge::DT_MAX);
  ASSERT_EQ(merged.infer_datatype(holder.GetContext()), ge::GRAPH_SUCCESS);
  EXPECT_EQ(holder.GetContext()->GetOutputDataType(0), ge::DT_BOOL);
}

TEST(Registry, LoadsALibrary) {
  OpImplSpaceRegistryV2 registry;
  ASSERT_EQ(registry.AddSoToRegistry(OppSoDesc({"tests/fakers/libloaded_operator.so"}, "test")), ge::GRAPH_SUCCESS);
  ASSERT_NE(registry.GetOpImpl("Loaded"), nullptr);
  Tensor x = MakeTensor();
  auto holder = Named(OpInferShapeContextBuilder()).InputTensors({&x}).Build();
  ASSERT_EQ(registry.GetOpImpl("Loaded")->infer_shape(holder.GetContext()), ge::GRAPH_SUCCESS);
  EXPECT_EQ(*holder.GetContext()->GetOutputShape(0), Shape{6});

  const OperatorLog log;
  EXPECT_EQ(registry.AddSoToRegistry(OppSoDesc({"./missing.so"}, "test")), ge::GRAPH_FAILED);
  EXPECT_THAT(log.Text(), HasSubstr("missing.so"));
}

TEST(Builders, MakeATilingContextThatOutlivesThem) {
  Tensor x = MakeTensor();
  int info = 0;
  auto holder = OpTilingContextBuilder()
                    .OpType("Type")
                    .OpName("name")
                    .IOInstanceNum({0, 2}, {1})
                    .IONum(5, 5)
                    .InputTensors({&x, &x})
                    .OutputTensors({&x})
                    .CompileInfo(&info)
                    .PlatformInfo(&x)
                    .Deterministic(1)
                    .TilingDataSize(8)
                    .AppendAttr(ge::AscendString("text"))
                    .Build();
  TilingContext& context = *holder.GetContext();
  EXPECT_EQ(context.GetOptionalInputShape(0), nullptr);
  EXPECT_EQ(context.GetDynamicInputTensor(1, 1), &x);
  EXPECT_EQ(context.GetOutputDesc(0)->GetOriginFormat(), ge::FORMAT_NCHW);
  EXPECT_EQ(context.GetCompileInfo(), &info);
  EXPECT_EQ(context.GetDeterministic(), 1);
  EXPECT_STREQ(context.GetAttrs()->GetStr(0), "text");
  EXPECT_EQ(context.GetRawTilingData()->Append(int64_t{1}), ge::GRAPH_SUCCESS);
  EXPECT_EQ(context.GetRawTilingData()->Append(true), ge::GRAPH_FAILED);
}

TEST(Builders, MakeTheOtherContexts) {
  Tensor x = MakeTensor();
  Range<Tensor> range(&x);
  auto ranges = Named(OpInferShapeRangeContextBuilder()).InputTensorsRange({&range}).Build();
  EXPECT_EQ(ranges.GetContext()->GetInputTensorRange(0), &range);
  EXPECT_EQ(ranges.GetContext()->GetInputDesc(0)->GetDataType(), ge::DT_INT8);
  EXPECT_NE(ranges.GetContext()->GetOutputShapeRange(0)->GetMin(), nullptr);
  auto parse = Named(OpTilingParseContextBuilder()).CompiledJson("{}").CompiledInfo(&x).PlatformInfo(&range).Build();
  EXPECT_EQ(parse.GetContext()->GetCompiledInfo<Tensor>(), &x);
  auto raw = Named(OpKernelContextBuilder()).Inputs({&range, &x}).Outputs({&x}).Build();
  EXPECT_EQ(raw.GetContext()->GetInputPointer<Tensor>(1), &x);
}

TEST(Builders, SayWhyAContextIsNull) {
  const OperatorLog log;
  EXPECT_EQ(OpInferShapeContextBuilder().OpType("Type").IONum(1, 1).Build().GetContext(), nullptr);
  EXPECT_EQ(Named(OpTilingContextBuilder()).CompileInfo(&log).Build().GetContext(), nullptr);
  EXPECT_THAT(log.Text(), ::testing::AllOf(HasSubstr("lacks OpName"), HasSubstr("lacks PlatformInfo")));
}

TEST(TilingData, ConvertsAttributes) {
  using Type = AttrDataType;
  auto holder = Named(OpInferShapeContextBuilder())
                    .AppendAttr(std::vector<float>{1, -2.5F, 65504, 1e9F, 0x1p-24F})
                    .AppendAttr(std::vector<std::vector<int64_t>>{{-1}, {65538}})
                    .AppendAttr(1.5F)
                    .Build();
  const RuntimeAttrs* attrs = holder.GetContext()->GetAttrs();
  const auto block = TilingData::CreateCap(18);
  auto& data = *reinterpret_cast<TilingData*>(block.get());
  const OperatorLog log;
  EXPECT_EQ(data.AppendConvertedAttrVal(attrs, 0, Type::kListFloat32, Type::kListFloat16), ge::GRAPH_SUCCESS);
  EXPECT_EQ(data.AppendConvertedAttrVal(attrs, 1, Type::kListListInt64, Type::kListListUint16), ge::GRAPH_SUCCESS);
  EXPECT_EQ(data.AppendConvertedAttrVal(attrs, 2, Type::kFloat32, Type::kBfloat16), ge::GRAPH_SUCCESS);
  EXPECT_EQ(data.AppendConvertedAttrVal(attrs, 0, Type::kListFloat32, Type::kListInt8), ge::GRAPH_FAILED);
  EXPECT_EQ(data.AppendConvertedAttrVal(attrs, 2, Type::kFloat32, Type::kListInt8), ge::GRAPH_FAILED);
  const auto* halves = static_cast<const uint16_t*>(data.GetData());
  EXPECT_THAT(std::vector(halves, halves + data.GetDataSize() / 2),
              ElementsAre(0x3c00, 0xc100, 0x7bff, 0x7c00, 1, 0xffff, 2, 0x3fc0));
}

TEST(Symbols, AreEqualAfterSimplification) {
  namespace sym = ge::sym;
  const ge::Symbol n("n"), m("m"), one(1), two(2);
  EXPECT_EQ((n + one) * (n - one), n * n - one);
  EXPECT_EQ((n + one) * m / (n + one), m);
  EXPECT_EQ(n / two + n / two, n);
  EXPECT_NE(n + one, m + one);
  EXPECT_EQ(sym::Floor((two * n + one) / two), n);
  EXPECT_NE(sym::Floor(n / two), n / two);
  EXPECT_EQ(sym::Mod(two * n - one, two), 1);
  EXPECT_EQ(sym::Max(n, m), sym::Max(m, n));
  EXPECT_EQ(sym::Min(n + two, n), n);
  EXPECT_EQ(sym::Align(ge::Symbol(33), 32), 64);
  EXPECT_STREQ(((n * n * two - m) / (m * two)).Str().get(), "(2*n*n - m)/(2*m)");
  EXPECT_TRUE((n * m / m).IsVariableExpr());
  EXPECT_FALSE((n / (m - m)).IsValid());
  EXPECT_FALSE((ge::Symbol(INT64_MAX) + one).IsValid());
  int64_t whole = 0;
  EXPECT_FALSE(sym::Rational(1, 2).GetConstValue(whole));
}

TEST(Symbols, KeepTheLawsOfArithmetic) {
  std::mt19937 random(5);
  const auto leaf = [&]() -> ge::Expression {
    const char* const names[] = {"a", "b", "c"};
    return random() % 3 == 0 ? ge::Symbol(static_cast<int>(random() % 9) - 4) : ge::Symbol(names[random() % 3]);
  };
  for (int round = 0; round < 200; ++round) {
    const ge::Expression x = leaf() * leaf() + leaf();
    const ge::Expression y = leaf() - leaf() * leaf();
    const ge::Expression z = leaf() + leaf();
    ASSERT_TRUE((x * (y + z)).IsValid());
    ASSERT_EQ(x * (y + z), z * x + y * x);
    ASSERT_NE(x * y + ge::Symbol(1), y * x);
    if (z == 0) continue;
    ASSERT_EQ(x / z + y, (y * z + x) / z);
    ASSERT_STREQ((x * z / z).Str().get(), x.Str().get());
    const int top = static_cast<int>(random() % 41) - 20;
    const int bottom = 1 + static_cast<int>(random() % 5);
    ASSERT_EQ(ge::sym::Ceiling(ge::sym::Rational(top, bottom)), std::lround(std::ceil(1.0 * top / bottom)));
  }
}

}  // namespace
}  // namespace gert
