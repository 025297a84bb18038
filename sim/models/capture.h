// Stream capture: a stream's tasks go to a hidden lane of a new model instead of running.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/models/model.h"

namespace ascend_fake::sim {

// Kernels of a graph that a later update replaces one for one.
class TaskGroup : public Object {
 public:
  static inline ObjectType type{"task group"};

  TaskGroup() { owned_by_caller = false; }

  std::vector<Ref<RecordedTask>> tasks;
  bool updating = false;
};

// `body` is the conditional task's body to fill, or null for a new graph.
void BeginCapture(Stream& stream, uint32_t mode, Model* body = nullptr);

// `graph` may be null only for a body.
void EndCapture(Stream& stream, void** graph);

// The lane that takes the stream's tasks, or null if it is not capturing.
Lane* CaptureLane(const Stream& stream);
Lane& RequireCaptureLane(const Stream& stream);

// Makes the stream part of an open capture with no event. Executions are then ordered with its own work.
void AddStreamToCapture(Stream& stream, Model& model);

// Takes all the model's streams out of capture. It uses no per-machine state.
void CloseCapture(Model& model);

// Returns the calling thread's previous mode.
uint32_t ExchangeCaptureMode(uint32_t mode);

void BeginTaskGroup(Stream& stream);
TaskGroup& EndTaskGroup(Stream& stream);

}  // namespace ascend_fake::sim
