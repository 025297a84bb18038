#include "sim/models/inspection.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "nlohmann/json.hpp"
#include "sim/kernels/binary.h"
#include "sim/kernels/symbols.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kUsPerSecond = 1000000;

template <typename T, typename HandleOf>
void List(const std::vector<T>& items, void** handles, uint32_t& count, const HandleOf& handle_of) {
  const uint32_t capacity = std::exchange(count, static_cast<uint32_t>(items.size()));
  if (handles == nullptr) return;
  for (uint32_t i = 0; i < capacity; ++i) handles[i] = i < items.size() ? handle_of(items[i]) : nullptr;
  if (capacity >= items.size()) return;
  count = capacity;
  Refuse(ACL_ERROR_RT_INSUFFICIENT_INPUT_ARRAY, "The array has room for %d handles, but there are %d.", capacity,
         items.size());
}

const Function* FunctionOf(const Launch& launch) {
  if (const Function* function = Lookup<Function>(launch.handle)) return function;
  if (Binary* binary = Lookup<Binary>(launch.handle)) return &binary->FunctionWithKey(launch.tiling_key);
  return FindStub(launch.handle);
}

aclmdlRIKernelTaskParams KernelParameters(RecordedTask& task) {
  Model& model = RequireGraphOf(task);
  const auto& launch = task.entry().As<Launch>();
  Buffer*& copy = task.instruction.device_args;
  if (!launch.device_args && copy == nullptr && launch.args_size != 0) {
    copy = &model.AllocateOwn(launch.args_size);
    launch.args().copy(copy->bytes, launch.args_size);
  }
  const Function* function = FunctionOf(launch);
  aclmdlRIKernelTaskParams parameters = {};
  parameters.funcHandle = function != nullptr ? function->shown : nullptr;
  parameters.args = copy != nullptr ? copy->address() : const_cast<void*>(launch.caller_args);
  parameters.argsSize = launch.args_size;
  parameters.numBlocks = launch.blocks;
  return parameters;
}

// The three kinds of event task have the same three fields.
template <typename T>
T EventParameters(const journal::Step& step) {
  const Event* event = Lookup<Event>(step.handle);
  return {const_cast<void*>(step.handle), event != nullptr ? event->flags : 0, static_cast<uint32_t>(step.word(0))};
}

const rtLaunchKernelAttrVal_t* FindAttribute(const RecordedTask& task, uint32_t id) {
  const auto& attributes = task.instruction.attributes;
  const auto found = std::find_if(attributes.rbegin(), attributes.rend(),
                                  [&](const rtLaunchKernelAttr_t& given) { return RawValue(given.id) == id; });
  return found != attributes.rend() ? &found->value : nullptr;
}

uint64_t TimeoutUs(const RecordedTask& task) {
  if (const auto* seconds = FindAttribute(task, RT_LAUNCH_KERNEL_ATTR_TIMEOUT)) return seconds->timeout * kUsPerSecond;
  const auto* value = FindAttribute(task, RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US);
  return value != nullptr ? uint64_t{value->timeoutUs.timeoutHigh} << 32 | value->timeoutUs.timeoutLow : 0;
}

// A kernel's name, or else that of the call that recorded the task.
std::string_view TitleOf(const Task& task) {
  const bool named = task.kind == Kind::kLaunch && *task.As<Launch>().kernel != '\0';
  return named ? std::string_view(task.As<Launch>().kernel) : NameOf(task.origin.api);
}

template <typename Visit>
void ForEachTask(const Model& model, const Visit& visit) {
  for (const Ref<Lane>& lane : model.lanes) {
    for (const Ref<RecordedTask>& task : lane->program) visit(model, *task);
  }
  for (const Ref<Model>& body : model.bodies) ForEachTask(*body, visit);
}

}  // namespace

void RequireGraph(const Model& model) {
  if (!model.captured) {
    Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s was built from streams; this call takes a captured one.",
           Capitalised(Describe(model)));
  }
  RequireNotBody(model);
}

Model& RequireGraphOf(const RecordedTask& task) {
  RequireGraph(*task.lane->model);
  return *task.lane->model;
}

void ListStreams(const Model& model, void** streams, uint32_t& count) {
  RequireNotBody(model);
  RequireOwnModel(model);
  List(model.lanes, streams, count,
       [&](const Ref<Lane>& lane) { return model.captured ? lane->stream->handle : lane->stream->shown; });
}

void ListTasks(const Stream& stream, void** tasks, uint32_t& count) {
  const Lane* lane = LaneOf(stream);
  if (lane == nullptr)
    RefuseParam("%s is in no model. Pass one that aclmdlRIGetStreams gave.", Capitalised(Describe(stream)));
  List(lane->program, tasks, count,
       [](const Ref<RecordedTask>& task) { return task->alive() ? task->handle : Register(task).handle; });
}

uint32_t CountTasks(const Model& model) {
  RequireOwnModel(model);
  uint32_t count = 0;
  for (const Ref<Lane>& lane : model.lanes) count += static_cast<uint32_t>(lane->program.size());
  return count;
}

aclmdlRITaskType TypeOf(RecordedTask& task) {
  switch (task.entry().kind) {
    case Kind::kLaunch:
      return task.entry().As<Launch>().engine == Engine::kAiCore ? ACL_MODEL_RI_TASK_KERNEL : ACL_MODEL_RI_TASK_DEFAULT;
    case Kind::kEventRecord:
      return ACL_MODEL_RI_TASK_EVENT_RECORD;
    case Kind::kEventWait:
      return ACL_MODEL_RI_TASK_EVENT_WAIT;
    case Kind::kEventReset:
      return ACL_MODEL_RI_TASK_EVENT_RESET;
    case Kind::kValueWrite:
      return ACL_MODEL_RI_TASK_VALUE_WRITE;
    case Kind::kValueWait:
      return ACL_MODEL_RI_TASK_VALUE_WAIT;
    default:
      return ACL_MODEL_RI_TASK_DEFAULT;
  }
}

aclmdlRITaskParams ParametersOf(RecordedTask& task) {
  aclmdlRITaskParams parameters;
  std::memset(&parameters, 0, sizeof(parameters));
  parameters.type = TypeOf(task);
  const auto& step = task.entry().As<journal::Step>();
  switch (parameters.type) {
    case ACL_MODEL_RI_TASK_KERNEL:
      parameters.kernelTaskParams = KernelParameters(task);
      parameters.taskGrp = task.group;
      parameters.opInfoSize = task.instruction.op_info.size();
      parameters.opInfoPtr = parameters.opInfoSize != 0 ? task.instruction.op_info.data() : nullptr;
      break;
    case ACL_MODEL_RI_TASK_EVENT_RECORD:
      parameters.eventRecordTaskParams = EventParameters<aclmdlRIEventRecordTaskParams>(step);
      break;
    case ACL_MODEL_RI_TASK_EVENT_WAIT:
      parameters.eventWaitTaskParams = EventParameters<aclmdlRIEventWaitTaskParams>(step);
      break;
    case ACL_MODEL_RI_TASK_EVENT_RESET:
      parameters.eventResetTaskParams = EventParameters<aclmdlRIEventResetTaskParams>(step);
      break;
    case ACL_MODEL_RI_TASK_VALUE_WRITE:
      parameters.valueWriteTaskParams = {const_cast<void*>(step.handle), step.word(0)};
      break;
    case ACL_MODEL_RI_TASK_VALUE_WAIT:
      parameters.valueWaitTaskParams = {const_cast<void*>(step.handle), step.word(0),
                                        static_cast<uint32_t>(step.word(1))};
      break;
    default:
      RefuseParam("The task is of the default type, which has no parameters.");
  }
  return parameters;
}

rtLaunchKernelAttrVal_t KernelAttribute(RecordedTask& task, uint32_t id) {
  if (TypeOf(task) != ACL_MODEL_RI_TASK_KERNEL) RefuseParam("The task is not an AI Core kernel.");
  const rtLaunchKernelAttrVal_t* given = FindAttribute(task, id);
  rtLaunchKernelAttrVal_t value;
  std::memset(&value, 0, sizeof(value));
  switch (id) {
    case RT_LAUNCH_KERNEL_ATTR_SCHEM_MODE:
      if (const Function* function = FunctionOf(task.entry().As<Launch>())) {
        value.schemMode = static_cast<uint8_t>(function->info.schedule_mode);
      }
      [[fallthrough]];
    case RT_LAUNCH_KERNEL_ATTR_DYN_UBUF_SIZE:
    case RT_LAUNCH_KERNEL_ATTR_DATA_DUMP:
      return given != nullptr ? *given : value;
    case RT_LAUNCH_KERNEL_ATTR_TIMEOUT:
      value.timeout = static_cast<uint16_t>(std::min<uint64_t>(TimeoutUs(task) / kUsPerSecond, UINT16_MAX));
      return value;
    case RT_LAUNCH_KERNEL_ATTR_TIMEOUT_US:
      value.timeoutUs = {static_cast<uint32_t>(TimeoutUs(task)), static_cast<uint32_t>(TimeoutUs(task) >> 32)};
      return value;
    default:
      RefuseParam("A task does not keep attribute %d. Ask for 1, 2, 6, 7 or 8.", id);
  }
}

void PrintModel(const Model& model) {
  RequireOwnModel(model);
  ForEachTask(model, [](const Model& owner, RecordedTask& task) {
    absl::FPrintF(stderr, "model %d, stream %d, task %d: %s%s\n", owner.id, task.entry().stream_id,
                  task.entry().task_id, Quote(TitleOf(task.entry())), task.disabled ? ", disabled" : "");
  });
}

void WriteModelJson(const Model& model, std::string_view path, bool verbose) {
  RequireOwnModel(model);
  auto events = nlohmann::json::array();
  ForEachTask(model, [&](const Model& owner, RecordedTask& recorded) {
    const Task& task = recorded.entry();
    nlohmann::json details = {{"Model Id", owner.id},
                              {"Stream Id", task.stream_id},
                              {"Task Id", task.task_id},
                              {"Task Type", NameOf(task.origin.api)}};
    if (verbose && task.kind == Kind::kLaunch) {
      const std::string_view args = task.As<Launch>().args();
      details["Kernel Args"] = absl::BytesToHexString({args.data(), args.size()});
    }
    events.push_back({{"name", TitleOf(task)},
                      {"ph", "X"},
                      {"pid", owner.id},
                      {"tid", task.stream_id},
                      {"ts", recorded.sequence},
                      {"dur", 1},
                      {"args", std::move(details)}});
  });
  std::ofstream file{std::string(path)};
  file << events.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n' << std::flush;
  if (!file) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s cannot be written: %s.", Quote(path), std::strerror(errno));
}

}  // namespace ascend_fake::sim
