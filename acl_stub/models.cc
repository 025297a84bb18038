// The acl* calls for models, their control flow and stream capture.
#include "sim/dispatch/behaviour.h"
#include "sim/kernels/requests.h"
#include "sim/models/capture.h"
#include "sim/models/control.h"
#include "sim/models/hooks.h"
#include "sim/models/inspection.h"
#include "sim/models/update.h"
#include "sim/work/notify.h"

namespace ascend_fake::sim {
namespace {

// ACL passes the arguments of some calls on unchecked, so their null is the runtime's error.
template <typename T>
T* NotNullInRuntime(T* pointer, const char* name) {
  if (pointer == nullptr) RefuseParam("%s is null.", name);
  return pointer;
}

void SubmitKernel(const aclmdlRIKernelTaskParams& kernel, Stream& stream) {
  if (kernel.argsSize > kMaxArgumentBytes)
    RefuseParam("argsSize is %d; the limit is %d.", kernel.argsSize, kMaxArgumentBytes);
  const auto* config = reinterpret_cast<const rtKernelLaunchCfg_t*>(kernel.cfg);
  LaunchRequest request = RequestFor(ResolveInRuntime<Function>(kernel.funcHandle), stream, kernel.numBlocks);
  SetArguments(request, kernel.args, kernel.argsSize, kernel.isHostArgs == 0);
  Send(stream, request, config);
}

void SetParameters(RecordedTask& task, const aclmdlRITaskParams& parameters) {
  const uint32_t type = RawValue(parameters.type);
  EditTask(task, [&](Stream& stream) {
    if (type == ACL_MODEL_RI_TASK_VALUE_WRITE) {
      return WriteValue(parameters.valueWriteTaskParams.devAddr, parameters.valueWriteTaskParams.value, 0, stream);
    }
    if (type == ACL_MODEL_RI_TASK_VALUE_WAIT) {
      const aclmdlRIValueWaitTaskParams& wait = parameters.valueWaitTaskParams;
      return WaitValue(wait.devAddr, wait.value, wait.flag, stream);
    }
    if (type != ACL_MODEL_RI_TASK_KERNEL)
      RefuseParam("The type is %d; a task can become a kernel or a value task.", type);
    if (TypeOf(task) != ACL_MODEL_RI_TASK_KERNEL) RefuseParam("Only an AI Core kernel can become another kernel.");
    if (parameters.taskGrp != nullptr) RefuseParam("taskGrp must be null.");
    SubmitKernel(parameters.kernelTaskParams, stream);
  });
}

}  // namespace

SAME_AS(aclmdlRIBuildBegin, rtsModelCreate);
SAME_AS(aclmdlRIBindStream, rtsModelBindStream);
SAME_AS(aclmdlRIUnbindStream, rtsModelUnbindStream);
SAME_AS(aclmdlRIEndTask, rtsEndGraph);
SAME_AS(aclmdlRIBuildEnd, rtsModelLoadComplete);
SAME_AS(aclmdlRIDestroy, rtModelDestroy);
SAME_AS(aclmdlRIExecute, rtsModelExecute);
SAME_AS(aclmdlRIExecuteAsync, rtsModelExecuteAsync);
SIMULATE(aclmdlRIAbort, [](void* model) { return face::rtModelAbort(ResolveInRuntime<Model>(model).handle); });
SIMULATE(aclrtPersistentTaskClean, [](void* stream) { CleanTasks(ResolveInRuntime<Stream>(stream)); });

SAME_AS(aclmdlRISetName, rtsModelSetName);
SAME_AS(aclmdlRIGetName, rtsModelGetName);
SAME_AS(aclmdlRIGetId, rtModelGetId);
SAME_AS(aclmdlRIDebugPrint, rtModelDebugDotPrint);
SAME_AS(aclmdlRIDebugJsonPrint, rtModelDebugJsonPrint);
SIMULATE(aclmdlRIDestroyRegisterCallback, [](void* model, aclrtCallback callback, void* argument) {
  AddDestroyCallback(ResolveInRuntime<Model>(model), NotNullInRuntime(callback, "func"), argument);
});
SIMULATE(aclmdlRIDestroyUnregisterCallback, [](void* model, aclrtCallback callback) {
  RemoveDestroyCallback(ResolveInRuntime<Model>(model), NotNullInRuntime(callback, "func"));
});

SAME_AS(aclrtActiveStream, rtsActiveStream);
SAME_AS(aclrtSwitchStream, rtsSwitchStream);
SAME_AS(aclrtCreateLabel, rtsLabelCreate);
SAME_AS(aclrtDestroyLabel, rtsLabelDestroy);
SAME_AS(aclrtSetLabel, rtsLabelSet);
SAME_AS(aclrtCreateLabelList, rtsLabelSwitchListCreate);
SAME_AS(aclrtDestroyLabelList, rtsLabelSwitchListDestroy);
SAME_AS(aclrtSwitchLabelByIndex, rtsLabelSwitchByIndex);

SAME_AS(aclmdlRICaptureBegin, rtStreamBeginCapture);
SAME_AS(aclmdlRICaptureEnd, rtStreamEndCapture);
SAME_AS(aclmdlRICaptureGetInfo, rtStreamGetCaptureInfo);
SAME_AS(aclmdlRICaptureThreadExchangeMode, rtThreadExchangeCaptureMode);
SAME_AS(aclmdlRICaptureTaskGrpBegin, rtsStreamBeginTaskGrp);
SAME_AS(aclmdlRICaptureTaskGrpEnd, rtsStreamEndTaskGrp);
SAME_AS(aclmdlRICaptureTaskUpdateBegin, rtsStreamBeginTaskUpdate);
SAME_AS(aclmdlRICaptureTaskUpdateEnd, rtsStreamEndTaskUpdate);
SIMULATE(aclrtTaskUpdateAsync, [](void* owner, uint32_t task_id, rtTaskUpdateCfg_t& update, void* stream) {
  return face::rtsLaunchUpdateTask(owner, task_id, stream, &update);
});

SIMULATE(aclmdlRICondHandleCreate, [](Model& model, uint32_t default_value, uint32_t flag, void*& condition) {
  condition = CreateCondition(model, default_value, flag).handle;
});
SIMULATE(aclmdlRICondHandleGetCondPtr, [](const Condition& condition, void*& address) { address = condition.address; });
SIMULATE(aclmdlRIAddCondTask, [](aclmdlRICondTaskParams task, Given<Stream> stream, uint32_t flags) {
  if (flags != 0) RefuseParam("flags is %d; it must be 0.", flags);
  void** bodies = NotNullInRuntime(task.modelRIArray, "modelRIArray");
  AddConditionalTask(ResolveInRuntime<Condition>(task.handle), RawValue(task.type), {bodies, task.size}, stream);
});
SIMULATE(aclmdlRICaptureToModelRIBegin,
         [](Given<Stream> stream, Model& body, uint32_t mode) { BeginCapture(stream, mode, &body); });

SIMULATE(aclmdlRIGetStreams, [](void* model, void** streams, uint32_t* count) {
  ListStreams(ResolveInRuntime<Model>(model), streams, *NotNullInRuntime(count, "numStreams"));
});
SIMULATE(aclmdlRIGetTasksByStream, [](void* stream, void** tasks, uint32_t* count) {
  ListTasks(ResolveInRuntime<Stream>(stream), tasks, *NotNullInRuntime(count, "numTasks"));
});
SIMULATE(aclmdlRITaskGetType, [](void* task, aclmdlRITaskType* type) {
  *NotNullInRuntime(type, "type") = TypeOf(ResolveInRuntime<RecordedTask>(task));
});
SIMULATE(aclmdlRITaskGetSeqId, [](void* handle, uint32_t* id) {
  const auto& task = ResolveInRuntime<RecordedTask>(handle);
  RequireGraphOf(task);
  *NotNullInRuntime(id, "id") = task.sequence;
});
SIMULATE(aclmdlRITaskGetParams, [](void* task, aclmdlRITaskParams* parameters) {
  *NotNullInRuntime(parameters, "params") = ParametersOf(ResolveInRuntime<RecordedTask>(task));
});
SIMULATE(aclmdlRITaskSetParams, [](void* handle, const aclmdlRITaskParams* parameters) {
  auto& task = ResolveInRuntime<RecordedTask>(handle);
  // Copied first, as it may be the task's own from aclmdlRITaskGetParams.
  const auto* info = static_cast<const char*>(NotNullInRuntime(parameters, "params")->opInfoPtr);
  constexpr size_t kMaxInfoBytes = 65536;
  if (parameters->opInfoSize > kMaxInfoBytes) RefuseParam("opInfoSize is above the limit, %d.", kMaxInfoBytes);
  std::string op_info = info != nullptr ? std::string(info, parameters->opInfoSize) : std::string();
  SetParameters(task, *parameters);
  task.instruction.op_info = std::move(op_info);
});
SIMULATE(aclmdlRIKernelTaskGetAttribute,
         [](RecordedTask& task, uint32_t id, rtLaunchKernelAttrVal_t& value) { value = KernelAttribute(task, id); });
SIMULATE(aclmdlRITaskDisable, [](void* task) { DisableTask(ResolveInRuntime<RecordedTask>(task)); });
SIMULATE(aclmdlRIUpdate, [](void* model) { ApplyEdits(ResolveInRuntime<Model>(model)); });

}  // namespace ascend_fake::sim
