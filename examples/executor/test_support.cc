#include "examples/executor/test_support.h"

#include <algorithm>
#include <cstddef>

#include "ascend_fake/kernel.h"
#include "examples/executor/tiling.h"

namespace example {
namespace {

// It covers only the elements that the blocks reach, so a wrong tiling gives wrong numbers.
ascend_fake::Kernel ElementWise(float (*function)(float, float)) {
  return ascend_fake::Kernel().Runs([function](ascend_fake::KernelCall& call) {
    const auto tiling = call.Tiling<Tiling>();
    const size_t length = std::min(tiling.length, call.blocks() * tiling.per_block);
    const auto a = call.In<float>(0, length);
    const auto b = call.Arg<void*>(1) != nullptr ? call.In<float>(1, length) : a;
    const auto out = call.Out<float>(2, length);
    for (size_t i = 0; i < length; ++i) out[i] = function(a[i], b[i]);
  });
}

}  // namespace

Graph SampleGraph(uint32_t length) {
  Graph graph(length);
  graph.Input();
  graph.Input();
  graph.Add("mul", {kX, kW});
  graph.Add("relu", {kMul});
  graph.Add("square", {kMul});
  graph.Add("negate", {kRelu});
  graph.Add("add", {kNegate, kSquare});
  return graph;
}

void DefineHostKernels() {
  DefineKernel("add", ElementWise([](float a, float b) { return a + b; }));
  DefineKernel("mul", ElementWise([](float a, float b) { return a * b; }));
  DefineKernel("negate", ElementWise([](float a, float) { return -a; }));
  DefineKernel("relu", ElementWise([](float a, float) { return std::max(a, 0.0F); }));
  DefineKernel("square", ElementWise([](float a, float) { return a * a; }));
}

}  // namespace example
