// A sample graph, and host stand-ins for its kernels.
#pragma once

#include <cstdint>
#include <string_view>

#include "examples/executor/graph.h"

namespace example {

// Bytes that are not an ELF file load as a binary in which every kernel name resolves.
inline constexpr std::string_view kStandInBinary = "no kernel compiler here";

// The nodes of SampleGraph.
enum : NodeId { kX, kW, kMul, kRelu, kSquare, kNegate, kAdd };

//   x --+        +-- relu -- negate --+
//       +- mul --+                    +-- add
//   w --+        +-- square ----------+
Graph SampleGraph(uint32_t length);

void DefineHostKernels();

}  // namespace example
