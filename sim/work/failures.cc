#include "sim/work/failures.h"

#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "sim/kernels/exception_info.h"
#include "sim/work/scheduler.h"

namespace ascend_fake::sim {
namespace {

void TellListeners(const Stream& stream, const Task& task, int32_t code) {
  rtExceptionInfo_t info = {};
  info.taskid = task.task_id;
  info.streamid = static_cast<uint32_t>(task.stream_id);
  info.tid = static_cast<uint32_t>(gettid());
  info.deviceid = static_cast<uint32_t>(stream.context->device.id);
  info.retcode = static_cast<uint32_t>(code);
  const auto tell = [&] {
    for (const auto& named : PerMachine<ExceptionListeners>().all()) {
      AfterCall([info, listener = named.second]() mutable { listener(&info); });
    }
  };
  task.kind == Kind::kLaunch ? ReportFailedLaunch(stream, task.As<Launch>(), info, tell) : tell();
}

void Abort(Stream& stream, int32_t code) {
  DropTasks(stream);
  ++stream.aborts;
  stream.abort_code = code;
  stream.error = 0;
  stream.halted = false;
}

}  // namespace

void FailTask(Stream& stream, Task& task, int32_t code, std::string_view reason) {
  task.flags |= journal::kFailed;
  stream.error = code;
  stream.error_reason = absl::StrFormat("Task %d on %s, queued by %s at call %d, failed.", task.task_id,
                                        Describe(stream), NameOf(task.origin.api), uint64_t{task.origin.call});
  if (!reason.empty()) absl::StrAppend(&stream.error_reason, " ", reason);
  if (stream.context->stop_on_failure) {
    stream.halted = true;
    if (stream.context->sticky_error == 0) stream.context->sticky_error = code;
  }
  TellListeners(stream, task, code);
}

void FailWait(Stream& stream, Task& task) {
  const uint32_t timeout_s = task.As<journal::Step>().timeout_s;
  stream.time_ns += timeout_s * kNsPerSecond;
  FailTask(stream, task, ACL_ERROR_RT_TASK_TIMEOUT, absl::StrCat("It waited for longer than its ", timeout_s, " s."));
}

void SetFailureMode(Stream& stream, uint64_t mode) {
  mode &= ACL_STOP_ON_FAILURE;
  if (mode == stream.failure_mode) return;
  if (stream.bound() || mode != ACL_STOP_ON_FAILURE) {
    return RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s",
                          stream.bound() ? "A stream that is bound to a model keeps its failure mode."
                                         : "Stop-on-failure cannot be turned off again.");
  }
  stream.failure_mode = mode;
  stream.context->stop_on_failure = true;
}

void AbortStream(Stream& stream) {
  RequireOwnStream(stream);
  const Ref<Stream> keep = &stream;
  Abort(stream, ACL_ERROR_RT_STREAM_ABORT);
}

void AbortDevice(Device& device, uint32_t timeout) {
  device.aborting = true;
  const absl::Cleanup finish = [&] { device.aborting = false; };
  AbortListeners::Notify(device.id, ACL_RT_DEVICE_TASK_ABORT_PRE, timeout);
  for (const Ref<Context>& context : std::vector<Ref<Context>>(device.contexts.begin(), device.contexts.end())) {
    for (const Ref<Stream>& stream : StreamsOf(*context)) Abort(*stream, ACL_ERROR_RT_DEVICE_TASK_ABORT);
    context->sticky_error = 0;
  }
  device.fault = 0;
  AbortListeners::Notify(device.id, ACL_RT_DEVICE_TASK_ABORT_POST, timeout);
}

}  // namespace ascend_fake::sim
