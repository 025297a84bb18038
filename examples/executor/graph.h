// A graph of element-wise operators over float tensors of one length.
//
//   Graph graph(1024);
//   graph.Add("relu", {graph.Input()});  // The last node is the output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace example {

using NodeId = size_t;

struct Node {
  bool is_input() const { return kernel.empty(); }

  std::string kernel;
  std::vector<NodeId> inputs;  // One or two earlier nodes.
};

struct Graph {
  explicit Graph(uint32_t tensor_length) : length(tensor_length) {}

  NodeId Input() { return Add("", {}); }

  NodeId Add(std::string kernel, std::vector<NodeId> inputs) {
    nodes.push_back({std::move(kernel), std::move(inputs)});
    return nodes.size() - 1;
  }

  size_t tensor_bytes() const { return length * sizeof(float); }

  uint32_t length;
  std::vector<Node> nodes;
};

}  // namespace example
