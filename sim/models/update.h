// Changing a model's tasks after they were recorded.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "sim/models/capture.h"
#include "sim/models/model.h"

namespace ascend_fake::sim {

// Between these, the stream's launches replace the group's kernels instead of running.
void BeginTaskUpdate(Stream& stream, TaskGroup& group);
void EndTaskUpdate(Stream& stream);

// Edits of an idle graph, which cannot execute until ApplyEdits. A refused edit makes it unusable.
// `submit` gives the new task to the stream that it is passed.
void EditTask(RecordedTask& task, absl::FunctionRef<void(Stream&)> submit);
void DisableTask(RecordedTask& task);
void ApplyEdits(Model& model);

// Queue a change to a built model's random-number task. `source` is device memory that holds part of a hardware task
// for the first, and an rtRandomNumTaskInfo_t for the second.
void UpdateRawTask(uint32_t stream_id, uint32_t task_id, const void* source, uint64_t bytes, Stream& stream);
void UpdateRandomTask(Stream& owner, uint32_t task_id, const void* source, uint64_t bytes, Stream& stream);

// Records a task that gives a kernel the tiling key and block count that device memory holds by then.
void UpdateKernelFromDevice(Stream& owner, uint32_t task_id, const rtMdlTaskUpdateInfo_t& info, Stream& stream);

}  // namespace ascend_fake::sim
