// Building and destroying a context for a node with two inputs, one output and three attributes.
#include <vector>

#include "base/context_builder/op_infer_shape_context_builder.h"
#include "base/context_builder/op_tiling_context_builder.h"
#include "benchmark/benchmark.h"
#include "faker/kernel_run_context_faker.h"

namespace {

struct Operands {
  static gert::Tensor Tensor() { return {{{8, 1024}, {8, 1024}}, {ge::FORMAT_ND, ge::FORMAT_ND, {}}, ge::DT_FLOAT16}; }
  gert::ContinuousVector* workspaces() const {
    return reinterpret_cast<gert::ContinuousVector*>(workspace_block.get());
  }

  gert::Tensor x = Tensor();
  gert::Tensor y = Tensor();
  gert::Tensor z = Tensor();
  std::vector<gert::Tensor*> inputs{&x, &y};
  std::vector<gert::Tensor*> outputs{&z};
  ge::AscendString type = "Add";
  std::vector<int64_t> axes{0, 1};
  int compile_info = 0;
  int platform = 0;
  std::unique_ptr<uint8_t[]> data = gert::TilingData::CreateCap(2048);
  std::unique_ptr<uint8_t[]> workspace_block = gert::ContinuousVector::Create<size_t>(8);
};

template <typename Builder>
Builder& DescribeNode(Builder&& builder, const Operands& o) {
  builder.OpType(o.type).OpName(o.type).IONum(2, 1).InputTensors(o.inputs);
  return builder.AppendAttr(true).AppendAttr(int64_t{7}).AppendAttr(o.axes);
}

template <typename Build>
void Repeat(benchmark::State& state, Build build) {
  Operands operands;
  for ([[maybe_unused]] auto iteration : state) {
    if (!build(operands)) state.SkipWithError("the context is null");
  }
}

void InferShapeBuilder(benchmark::State& state) {
  Repeat(state, [](const Operands& o) {
    return DescribeNode(gert::OpInferShapeContextBuilder(), o)
               .OutputTensorDesc(0, ge::DT_FLOAT16, ge::FORMAT_ND, ge::FORMAT_ND)
               .Build()
               .GetContext() != nullptr;
  });
}
BENCHMARK(InferShapeBuilder);

void TilingBuilder(benchmark::State& state) {
  Repeat(state, [](const Operands& o) {
    return DescribeNode(gert::OpTilingContextBuilder(), o)
               .OutputTensors(o.outputs)
               .CompileInfo(&o.compile_info)
               .PlatformInfo(&o.platform)
               .TilingData(reinterpret_cast<gert::TilingData*>(o.data.get()))
               .Workspace(o.workspaces())
               .Build()
               .GetContext() != nullptr;
  });
}
BENCHMARK(TilingBuilder);

void TilingFaker(benchmark::State& state) {
  Repeat(state, [](Operands& o) {
    using ge::AnyValue;
    return gert::TilingContextFaker()
               .NodeIoNum(2, 1)
               .InputTensors(o.inputs)
               .OutputTensors(o.outputs)
               .NodeAttrs({{"keep", AnyValue::CreateFrom(true)},
                           {"n", AnyValue::CreateFrom(int64_t{7})},
                           {"axes", AnyValue::CreateFrom(o.axes)}})
               .CompileInfo(&o.compile_info)
               .PlatformInfo(&o.platform)
               .TilingData(o.data.get())
               .Workspace(o.workspaces())
               .Build()
               .GetContext<gert::TilingContext>() != nullptr;
  });
}
BENCHMARK(TilingFaker);

}  // namespace

BENCHMARK_MAIN();
