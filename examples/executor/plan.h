// Where and when each node of a graph runs. A plan is plain data, so a test can plant a bug in one.
#pragma once

#include <cstddef>
#include <vector>

#include "examples/executor/graph.h"

namespace example {

struct Placement {
  size_t stream = 0;          // Stream 0 uploads the inputs.
  std::vector<NodeId> waits;  // Nodes on other streams, whose events it waits for.
  size_t offset = 0;          // Of its output, in the arena.
};

struct Plan {
  std::vector<Placement> nodes;
  size_t streams = 1;
  size_t arena_bytes = 0;
};

// Gives each branch a stream, and reuses a tensor's memory once all its readers are sure to have finished.
Plan MakePlan(const Graph& graph);

}  // namespace example
