// Looking into a model: its streams, its tasks and their parameters.
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/models/model.h"

namespace ascend_fake::sim {

// These refuse a built model and a conditional task's body with ACL_ERROR_RT_FEATURE_NOT_SUPPORT.
void RequireGraph(const Model& model);
Model& RequireGraphOf(const RecordedTask& task);

// With a null array they give the count. Otherwise `count` is the array's capacity, and then how much of it is filled.
void ListStreams(const Model& model, void** streams, uint32_t& count);
void ListTasks(const Stream& stream, void** tasks, uint32_t& count);

uint32_t CountTasks(const Model& model);

aclmdlRITaskType TypeOf(RecordedTask& task);
aclmdlRITaskParams ParametersOf(RecordedTask& task);
rtLaunchKernelAttrVal_t KernelAttribute(RecordedTask& task, uint32_t id);

// One line for each task, on standard error.
void PrintModel(const Model& model);

// In Chrome's trace format. `verbose` adds kernels' arguments.
void WriteModelJson(const Model& model, std::string_view path, bool verbose);

}  // namespace ascend_fake::sim
