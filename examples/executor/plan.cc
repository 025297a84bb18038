#include "examples/executor/plan.h"

#include <algorithm>
#include <set>

namespace example {
namespace {

// A node continues the stream of an input that nothing has followed yet, and otherwise starts one.
void AssignStreams(const Graph& graph, Plan& plan) {
  std::set<NodeId> last_on_stream;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (graph.nodes[id].is_input()) continue;
    const std::vector<NodeId>& inputs = graph.nodes[id].inputs;
    Placement& placement = plan.nodes[id];
    const auto continued =
        std::find_first_of(inputs.begin(), inputs.end(), last_on_stream.begin(), last_on_stream.end());
    if (continued != inputs.end()) {
      placement.stream = plan.nodes[*continued].stream;
      last_on_stream.erase(*continued);
    } else {
      placement.stream = plan.streams++;
    }
    last_on_stream.insert(id);
    for (NodeId input : inputs) {
      if (plan.nodes[input].stream != placement.stream) placement.waits.push_back(input);
    }
  }
}

// Coming earlier in the list is not enough, since streams overlap: a reader has finished only if it is an ancestor.
void AssignMemory(const Graph& graph, Plan& plan) {
  constexpr size_t kAlignment = 512;
  const size_t slot_bytes = (graph.tensor_bytes() + kAlignment - 1) / kAlignment * kAlignment;
  std::vector<std::set<NodeId>> readers(graph.nodes.size());
  std::vector<std::set<NodeId>> ancestors(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    for (NodeId input : graph.nodes[id].inputs) {
      readers[input].insert(id);
      ancestors[id].insert(input);
      ancestors[id].insert(ancestors[input].begin(), ancestors[input].end());
    }
  }

  std::vector<NodeId> slot_owners;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    auto slot = std::find_if(slot_owners.begin(), slot_owners.end(), [&](NodeId owner) {
      return !readers[owner].empty() &&
             std::includes(ancestors[id].begin(), ancestors[id].end(), readers[owner].begin(), readers[owner].end());
    });
    if (slot == slot_owners.end()) slot = slot_owners.insert(slot, id);
    *slot = id;
    plan.nodes[id].offset = (slot - slot_owners.begin()) * slot_bytes;
  }
  plan.arena_bytes = slot_owners.size() * slot_bytes;
}

}  // namespace

Plan MakePlan(const Graph& graph) {
  Plan plan;
  plan.nodes.resize(graph.nodes.size());
  AssignStreams(graph, plan);
  AssignMemory(graph, plan);
  return plan;
}

}  // namespace example
