// The host side of an operator, written as it would be for CANN. Nothing here knows about ascend_fake.
#include "examples/operator/row_sum.h"

#include "base/dlog_pub.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

struct RowSumCompileInfo {
  uint64_t cores;
  uint64_t buffer_bytes;
};

uint64_t CeilDiv(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

ge::graphStatus InferRowSumShape(gert::InferShapeContext* context) {
  const gert::Shape& x = *context->GetInputShape(0);
  if (x.IsScalar()) {
    dlog_error(OP, "%s needs at least one axis", context->GetNodeName());
    return ge::GRAPH_FAILED;
  }
  gert::Shape& y = *context->GetOutputShape(0);
  y = x;
  y.SetDimNum(x.GetDimNum() - 1);
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus PrepareRowSum(gert::TilingParseContext* context) {
  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  auto* info = context->GetCompiledInfo<RowSumCompileInfo>();
  info->cores = platform.GetCoreNumAiv();
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, info->buffer_bytes);
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus TileRowSum(gert::TilingContext* context) {
  const auto& info = *context->GetCompileInfo<RowSumCompileInfo>();
  const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
  if (x.GetShapeSize() <= 0) {
    dlog_error(OP, "%s cannot tile an empty tensor", context->GetNodeName());
    return ge::GRAPH_FAILED;
  }
  RowSumTiling& tiling = *context->GetTilingData<RowSumTiling>();
  tiling.columns = x.GetDim(x.GetDimNum() - 1);
  tiling.rows = x.GetShapeSize() / tiling.columns;
  tiling.rows_per_block = CeilDiv(tiling.rows, info.cores);
  tiling.scale = *context->GetAttrs()->GetFloat(0);
  context->SetTilingKey(tiling.columns * sizeof(float) <= info.buffer_bytes ? kWholeRows : kSplitRows);
  return context->SetBlockDim(CeilDiv(tiling.rows, tiling.rows_per_block));
}

}  // namespace

IMPL_OP_INFERSHAPE(RowSum).InferShape(InferRowSumShape).InferOutDataTypeSameWithFirstInput();
IMPL_OP_OPTILING(RowSum).Tiling(TileRowSum).TilingParse<RowSumCompileInfo>(PrepareRowSum);
