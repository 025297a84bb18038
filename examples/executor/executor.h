// Runs a planned graph on device 0.
//
//   Executor executor(graph, MakePlan(graph));
//   std::vector<float> output;
//   if (executor.Load(kernel_binary) == ACL_SUCCESS) executor.Run({x, w}, output);
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "acl/acl.h"
#include "examples/executor/graph.h"
#include "examples/executor/plan.h"
#include "examples/executor/tiling.h"

namespace example {

using Tensor = std::vector<float>;

class Executor {
 public:
  Executor(Graph graph, Plan plan);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  // Call it once, and Run only if it succeeds.
  aclError Load(std::string_view kernel_binary);

  // Nothing is left running when it returns, after an error too.
  aclError Run(const std::vector<Tensor>& inputs, Tensor& output);

  aclrtStream stream(size_t index) const { return streams_[index].get(); }
  aclrtEvent event_after(NodeId id) const { return events_[id].get(); }
  void* arena() const { return arena_.get(); }
  void* tensor(NodeId id) const { return static_cast<char*>(arena()) + plan_.nodes[id].offset; }

 private:
  struct Releaser {
    void operator()(void* handle) const { release(handle); }
    aclError (*release)(void*);
  };
  using Handle = std::unique_ptr<void, Releaser>;

  aclError LoadKernels(std::string_view kernel_binary);
  aclError CreateStreamsAndEvents();
  aclError Allocate();
  aclError Submit(const std::vector<Tensor>& inputs);
  aclError Launch(NodeId id);
  float* staging(size_t index) const { return static_cast<float*>(staging_.get()) + index * graph_.length; }

  const Graph graph_;
  const Plan plan_;
  const size_t input_count_;
  bool device_is_set_ = false;
  Tiling tiling_ = {};
  Handle binary_;
  std::vector<aclrtFuncHandle> functions_;  // By node.
  std::vector<Handle> streams_;
  std::vector<Handle> events_;  // By node; null where no stream waits for it.
  Handle arena_;
  Handle staging_;  // Pinned memory: the inputs, then the output.
};

}  // namespace example
