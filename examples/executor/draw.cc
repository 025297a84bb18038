// Draws the sample graph's run, with a planted bug: "negate" takes the memory that "square" may still be reading.
//
//   ./bazelw run //examples/executor:draw -- "$PWD/executor"
//   dot -Tsvg executor.dot -o executor.svg
//
// It reports the race, and so exits with 66.

#include <cstdio>
#include <string>

#include "ascend_fake/machine.h"
#include "ascend_fake/trace.h"
#include "examples/executor/executor.h"
#include "examples/executor/test_support.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "Usage: draw PREFIX\nWrites PREFIX.json and PREFIX.dot.\n");
    return 2;
  }
  const std::string prefix = argv[1];
  const example::Graph graph = example::SampleGraph(1024);
  example::Plan plan = example::MakePlan(graph);
  plan.nodes[example::kNegate].offset = plan.nodes[example::kMul].offset;
  example::DefineHostKernels();

  ascend_fake::Timeline timeline;
  example::Executor executor(graph, plan);
  if (executor.Load(example::kStandInBinary) != ACL_SUCCESS) return 1;
  ascend_fake::Name(executor.arena(), "arena");
  ascend_fake::Name(executor.stream(0), "upload");
  ascend_fake::Name(executor.stream(1), "main");
  ascend_fake::Name(executor.stream(2), "branch");
  example::Tensor output;
  if (executor.Run({example::Tensor(1024, 2), example::Tensor(1024, 3)}, output) != ACL_SUCCESS) return 1;
  timeline.WriteTrace(prefix + ".json");
  timeline.WriteGraph(prefix + ".dot");
}
