// The rt* and rts* calls for models, their control flow and stream capture.
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "sim/dispatch/behaviour.h"
#include "sim/kernels/binary.h"
#include "sim/models/capture.h"
#include "sim/models/control.h"
#include "sim/models/execution.h"
#include "sim/models/inspection.h"
#include "sim/models/update.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr int16_t kMaxScheduleGroup = 4;

struct DebuggedStreams {
  absl::flat_hash_set<const void*> handles;
};

// Old graph compilers still make these calls, so a lenient machine runs them.
void RefuseRetired(const char* successor) {
  RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "This call is retired. Use %s.", successor);
}

void SetDebugged(bool was, bool wanted, const Object& subject) {
  if (was != wanted) return;
  RefuseIfStrict(wanted ? ACL_ERROR_RT_DEBUG_REGISTER_FAIL : ACL_ERROR_RT_DEBUG_UNREGISTER_FAIL, "%s is %s.",
                 Capitalised(Describe(subject)), wanted ? "registered already" : "not registered");
}

// Turning overflow checks on or off is a task, which callers know by its ids. It returns the stream's and the task's.
std::pair<uint32_t, uint32_t> SubmitDebugTask(Stream& stream, const Object& subject) {
  const journal::Step& step = SubmitStep(stream, Kind::kOtherTask, nullptr, subject.shown);
  return {step.stream_id, step.task_id};
}

std::pair<uint32_t, uint32_t> Debug(Model& model, bool wanted) {
  if (model.captured)
    Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s was captured, not built.", Capitalised(Describe(model)));
  RequireOwnModel(model);
  SetDebugged(model.debugged, wanted, model);
  model.debugged = wanted;
  Stream& stream = *CurrentContext().default_stream;
  const auto ids = SubmitDebugTask(stream, model);
  Drain(stream);
  return ids;
}

std::pair<uint32_t, uint32_t> Debug(Stream& stream, bool wanted) {
  if (stream.capturing()) Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s is capturing.", Capitalised(Describe(stream)));
  RequireOwnStream(stream);
  auto& handles = PerMachine<DebuggedStreams>().handles;
  SetDebugged(handles.contains(stream.handle), wanted, stream);
  wanted ? void(handles.insert(stream.handle)) : void(handles.erase(stream.handle));
  return SubmitDebugTask(stream, stream);
}

void RequireDebugAddress(const void* address) {
  if (address == nullptr) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "addr is null.");
}

}  // namespace

// Building.

SIMULATE(rtModelCreate, [](void*& model) { model = CreateModel().handle; });
SIMULATE(rtsModelCreate, [](void*& model, uint32_t flag) {
  if (flag != 0) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The flag is %d; it must be 0.", flag);
  model = CreateModel().handle;
});
SIMULATE(rtModelDestroy, DestroyModel);
SAME_AS(rtsModelDestroy, rtModelDestroy);

SIMULATE(rtModelBindStream,
         [](Model& model, Given<Stream> stream, uint32_t flag) { BindStream(model, stream, flag == RT_HEAD_STREAM); });
SIMULATE(rtsModelBindStream, [](Model& model, Given<Stream> stream, uint32_t flag) {
  if (flag != RT_MODEL_STREAM_FLAG_HEAD && flag != RT_MODEL_STREAM_FLAG_DEFAULT) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The flag is %#x; it must be 0 (head) or 0x7fffffff.", flag);
  }
  if (!stream->HasFlag(RT_STREAM_PERSISTENT)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s is not persistent. Create it with ACL_STREAM_PERSISTENT.",
                   Capitalised(Describe(stream.object)));
  }
  BindStream(model, stream, flag == RT_MODEL_STREAM_FLAG_HEAD);
});
SIMULATE(rtModelUnbindStream, [](Model& model, Given<Stream> stream) { UnbindStream(model, stream); });
SAME_AS(rtsModelUnbindStream, rtModelUnbindStream);

SIMULATE(rtEndGraph, RecordEndMark);
SAME_AS(rtEndGraphEx, rtEndGraph);
SAME_AS(rtsEndGraph, rtEndGraph);
SIMULATE(rtModelExit, RecordExit);
SIMULATE(rtModelLoadComplete, CompleteModel);
SIMULATE(rtsModelLoadComplete, [](Model& model, void* reserved) {
  if (reserved != nullptr) Refuse(BadArgument(), "reserve must be null.");
  CompleteModel(model);
});
SIMULATE(rtStreamTaskClean, [](Given<Stream> stream) { CleanTasks(stream); });
SAME_AS(rtsPersistentTaskClean, rtStreamTaskClean);

// Executing.

SIMULATE(rtsModelExecuteAsync, [](Model& model, Stream& stream) { ExecuteAsync(model, stream, kForever); });
SAME_AS(rtModelExecute, rtsModelExecuteAsync);
SIMULATE(rtModelExecuteSync, [](Model& model, Stream& stream, uint32_t /*flag*/, int32_t timeout_ms) {
  ExecuteAsync(model, stream, timeout_ms > 0 ? timeout_ms : kForever);
});
SIMULATE(rtsModelExecute, ExecuteBlocking);
SIMULATE(rtModelAbort, AbortModel);
SAME_AS(rtsModelAbort, rtModelAbort);

// Properties.

SIMULATE(rtModelGetId, [](const Model& model, uint32_t& id) { id = model.id; });
SAME_AS(rtsModelGetId, rtModelGetId);
SIMULATE(rtModelGetTaskId, [](const Model& model, uint32_t& task_id, uint32_t& stream_id) {
  task_id = model.last_task_id;
  stream_id = model.last_stream_id;
  WriteNote(model.shown, task_id, stream_id);
});
SIMULATE(rtSetModelName, [](Model& model, std::string_view name) {
  model.name = name;
  if (!name.empty()) NameHandle(model.shown, Intern(name));
});
SAME_AS(rtsModelSetName, rtSetModelName);
SIMULATE(rtsModelGetName, [](const Model& model, uint32_t capacity, Address name) {
  if (capacity == 0) RefuseParam("maxLen is 0.");
  if (capacity <= model.name.size()) {
    Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "maxLen is %d, but the name takes %d bytes.", capacity, model.name.size() + 1);
  }
  CopyText(model.name, name, capacity);
});
SIMULATE(rtModelGetNodes, [](const Model& model, uint32_t& count) { count = CountTasks(model); });
SIMULATE(rtModelDebugDotPrint, PrintModel);
SIMULATE(rtModelDebugJsonPrint, [](const Model& model, std::string_view path, uint32_t flags) {
  WriteModelJson(model, path, (flags & ACL_MDLRI_DEBUG_JSON_PRINT_VERBOSE) != 0);
  WriteNote(model.shown, Intern(path), flags);
});

ACCEPT(rtModelSetExtId, [](Model& model, uint32_t id) { model.external_id = id; });
ACCEPT(rtModelExecutorSet, [](Model& model, uint8_t executor) {
  RequireBuilt(model);
  if (executor != EXECUTOR_TS && executor != EXECUTOR_AICPU) RefuseParam("flags is %d; it must be 1 or 2.", executor);
  model.executor = executor;
});
ACCEPT(rtModelBindQueue, [](Model& model, uint32_t queue, uint32_t direction) {
  RequireBuilt(model);
  if (direction > RT_MODEL_OUTPUT_QUEUE) RefuseParam("The flag is %d; it must be 0 (input) or 1 (output).", direction);
  model.queues.emplace_back(queue, static_cast<rtModelQueueFlag_t>(direction));
});
CHIP_LACKS(rtModelSetSchGroupId, [](Model& /*model*/, int16_t group) {
  if (group < 0 || group > kMaxScheduleGroup) RefuseParam("The group is %d; it must be from 0 to 4.", group);
  RefuseOnThisChip();
});

// The real runtime does nothing for these either: it ignores the first, and locks queues only on other chips.
ACCEPT(rtDumpAddrSet, [] {});
ACCEPT(rtSetStreamSqLock, [](Stream& /*stream*/) { CurrentContext(); });
SAME_AS(rtSetStreamSqUnlock, rtSetStreamSqLock);

SIMULATE(rtDebugRegister, [](Model& model, uint32_t /*flag*/, void* address, uint32_t& stream_id, uint32_t& task_id) {
  RequireDebugAddress(address);
  std::tie(stream_id, task_id) = Debug(model, true);
});
SIMULATE(rtDebugUnRegister, [](Model& model) { Debug(model, false); });
SIMULATE(rtDebugRegisterForStream,
         [](Stream& stream, uint32_t /*flag*/, void* address, uint32_t& stream_id, uint32_t& task_id) {
           RequireDebugAddress(address);
           std::tie(stream_id, task_id) = Debug(stream, true);
         });
SIMULATE(rtDebugUnRegisterForStream, [](Stream& stream) { Debug(stream, false); });

// Starting and switching streams.

SIMULATE(rtStreamActive, [](Given<Stream> target, Given<Stream> stream) { ActivateStream(target, stream); });
SAME_AS(rtsActiveStream, rtStreamActive);
SIMULATE(rtStreamSwitchEx, [](void* left, uint32_t condition, void* right, Given<Stream> target, Given<Stream> stream,
                              uint32_t data_type) {
  if (right == nullptr) RefuseIfStrict(BadArgument(), "The address of the right value is null.");
  SwitchStream({left, condition, right, data_type}, target, stream);
});
SIMULATE(rtsSwitchStream, [](void* left, rtCondition_t condition, void* right, rtSwitchDataType_t data_type,
                             void* target, void* otherwise, void* stream) {
  if (otherwise != nullptr) Refuse(BadArgument(), "falseStream must be null: the stream itself goes on in that case.");
  return face::rtStreamSwitchEx(left, condition, right, target, stream, data_type);
});
SIMULATE(rtStreamSwitch, [](void* left, uint32_t condition, int64_t value, Given<Stream> target, Stream& stream) {
  SwitchStream({left, condition, nullptr, RT_SWITCH_INT64, value}, target, stream);
});
SIMULATE(rtStreamSwitchN, [](void* key, uint32_t width, void* values, void*& targets, uint32_t rows, Stream& stream,
                             uint32_t data_type) {
  SwitchStreamByTable(key, width, values, {&targets, rows}, data_type, stream);
});

// Labels.

SIMULATE(rtsLabelCreate, [](void*& label) { label = CreateLabel(nullptr).handle; });
SIMULATE(rtLabelCreateV2, [](void*& label, const Model& model) { label = CreateLabel(&model).handle; });
SIMULATE(rtLabelCreateExV2, [](void*& label, const Model& model, Stream& stream) {
  RequireOwnStream(stream);
  label = CreateLabel(&model).handle;
});
SIMULATE(rtLabelCreate, [](void*& label) {
  RefuseRetired("rtLabelCreateV2");
  label = CreateLabel(nullptr).handle;
});
SAME_AS(rtLabelCreateEx, rtLabelCreate);
SIMULATE(rtLabelDestroy, DestroyLabel);
SAME_AS(rtsLabelDestroy, rtLabelDestroy);
SIMULATE(rtLabelSet, [](Label& label, Given<Stream> stream) { SetLabel(label, stream); });
SAME_AS(rtsLabelSet, rtLabelSet);

SIMULATE(rtsLabelSwitchListCreate, [](void*& labels, size_t count, void*& list) {
  list = CreateLabelList({&labels, count});
});
SIMULATE(rtsLabelSwitchListDestroy, [](void* list) {
  if (list == nullptr) return RefuseIfStrict(BadArgument(), "labelList is null.");
  DestroyLabelList(list);
});
SIMULATE(rtLabelListCpy, [](void*& labels, uint32_t count, Address list, uint32_t bytes) {
  CopyLabelList({&labels, count}, list, bytes);
});
SIMULATE(rtLabelSwitchByIndex, [](void* index, uint32_t count, void* list, Given<Stream> stream) {
  SwitchLabelByIndex(index, count, list, stream);
});
SAME_AS(rtsLabelSwitchByIndex, rtLabelSwitchByIndex);
SIMULATE(rtLabelSwitch, [](void* left, uint32_t condition, int32_t value, Label& label, Stream& stream) {
  SwitchLabel({left, condition, nullptr, RT_SWITCH_INT32, value}, label, stream);
});
SIMULATE(rtLabelGoto, [](Label& label, Stream& stream) {
  RefuseRetired("rtLabelSwitchByIndex with a list of one label");
  GoToLabel(label, stream);
});
SAME_AS(rtLabelGotoEx, rtLabelGoto);

// Capture.

SIMULATE(rtStreamBeginCapture, [](Given<Stream> stream, uint32_t mode) { BeginCapture(stream, mode); });
SIMULATE(rtStreamEndCapture, [](Given<Stream> stream, void** graph) { EndCapture(stream, graph); });
SIMULATE(rtStreamGetCaptureInfo, [](Given<Stream> stream, rtStreamCaptureStatus* status, void** graph) {
  if (status == nullptr && graph == nullptr) Refuse(BadArgument(), "Both outputs are null.");
  const Lane* lane = CaptureLane(stream);
  if (status != nullptr) *status = lane != nullptr ? RT_STREAM_CAPTURE_STATUS_ACTIVE : RT_STREAM_CAPTURE_STATUS_NONE;
  if (graph != nullptr) *graph = lane != nullptr ? lane->model->handle : nullptr;
});
SIMULATE(rtThreadExchangeCaptureMode, [](uint32_t& mode) { mode = ExchangeCaptureMode(mode); });
SIMULATE(rtStreamAddToModel, [](Given<Stream> stream, Model& model) { AddStreamToCapture(stream, model); });

// Updates.

SIMULATE(rtsStreamBeginTaskGrp, [](Given<Stream> stream) { BeginTaskGroup(stream); });
SIMULATE(rtsStreamEndTaskGrp, [](Given<Stream> stream, void*& group) { group = EndTaskGroup(stream).handle; });
SIMULATE(rtsStreamBeginTaskUpdate, [](Given<Stream> stream, TaskGroup& group) { BeginTaskUpdate(stream, group); });
SIMULATE(rtsStreamEndTaskUpdate, [](Given<Stream> stream) { EndTaskUpdate(stream); });

SIMULATE(rtLaunchSqeUpdateTask, UpdateRawTask);
SIMULATE(rtModelTaskUpdate,
         [](Given<Stream> owner, uint32_t task_id, Given<Stream> stream, const rtMdlTaskUpdateInfo_t& info) {
           UpdateKernelFromDevice(owner, task_id, info, stream);
         });
SIMULATE(rtsLaunchUpdateTask, [](void* owner, uint32_t task_id, void* stream, const aclrtTaskUpdateInfo& update) {
  if (owner == nullptr) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The task's stream is null.");
  const uint32_t kind = RawValue(update.id);
  if (kind == ACL_RT_UPDATE_RANDOM_TASK) {
    const aclrtRandomTaskUpdateAttr& random = update.val.randomTaskAttr;
    return UpdateRandomTask(Resolve<Stream>(owner), task_id, random.srcAddr, random.size, Stream::FromHandle(stream));
  }
  if (kind != ACL_RT_UPDATE_AIC_AIV_TASK) RefuseParam("The update's id is %d; it must be 1 or 2.", kind);
  const aclrtAicAivTaskUpdateAttr& kernel = update.val.aicAivTaskAttr;
  const rtMdlTaskUpdateInfo_t info = {static_cast<uint64_t*>(kernel.funcEntryAddr),
                                      static_cast<uint64_t*>(kernel.blockDimAddr), kernel.binHandle, nullptr};
  UpdateKernelFromDevice(Resolve<Stream>(owner), task_id, info, Stream::FromHandle(stream));
});

}  // namespace ascend_fake::sim
