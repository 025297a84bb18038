#include "sim/work/callbacks.h"

#include <pthread.h>

#include <deque>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "sim/checks/findings.h"
#include "sim/memory/copy.h"
#include "sim/work/scheduler.h"
#include "sim/work/threads.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxSubscribedThreads = 1024;

// One run of a function, from when its stream reaches it.
struct Job : Counted {
  Job(HostFunction job_function, void* job_argument) : function(job_function), argument(job_argument) {}

  HostFunction function;
  void* argument;
  bool finished = false;
};

// A thread that runs jobs: a subscribed one, or the machine's own for a context's host functions.
struct Server : Counted {
  std::deque<Ref<Job>> jobs;
  const Device* device = nullptr;
  int streams = 0;

  Ref<Context> context;  // Set if the thread is the machine's.
  uint32_t started_in_fork = 0;
  bool busy = false;
};

struct Subscription {
  uint64_t thread_id = 0;
  Moment last_blocking_callback = {};
};

struct Callbacks {
  absl::flat_hash_map<const Stream*, Subscription> subscriptions;
  absl::flat_hash_map<uint64_t, Ref<Server>> subscribers;
  absl::flat_hash_map<const Context*, Ref<Server>> host_function_servers;
  absl::flat_hash_set<const Stream*> host_function_streams;
};

void RunJobs(Server& server) {
  while (!server.jobs.empty() && !core.closing) {
    const Ref<Job> job = std::move(server.jobs.front());
    server.jobs.pop_front();
    const absl::Cleanup finish = [&] {
      job->finished = true;
      NoteHostMayHaveWritten();
    };
    RunUserCode([&] { job->function(job->argument); });
  }
}

void ServeHostFunctions(Server& server) {
  Here().context = server.context->handle;
  while (!core.closing && server.context->open) {
    RunJobs(server);
    RunEagerWork();
    if (!server.jobs.empty()) continue;
    if (std::exchange(server.busy, false)) NoteHelperBusy(false);
    Doze(std::chrono::hours(1));
  }
  if (std::exchange(server.busy, false)) NoteHelperBusy(false);
  server.started_in_fork = 0;
}

void Post(const Ref<Server>& server, const Ref<Job>& job) {
  server->jobs.push_back(job);
  ++core.progress;
  core.exit_work = true;
  if (!server->context) return;
  if (std::exchange(server->started_in_fork, fork_count) != fork_count) {
    server->busy = false;
    StartHelperThread([server] { ServeHostFunctions(*server); });
  }
  if (!std::exchange(server->busy, true)) NoteHelperBusy(true);
  WakeDozers();
}

class Callback : public Action {
 public:
  Callback(Ref<Server> server, HostFunction function, void* argument, bool blocks)
      : server_(std::move(server)), function_(function), argument_(argument), blocks_(blocks) {}

  bool Run(Stream& stream, Task& task) override {
    if (!job_) {
      // The function may tell any thread that the work before it is done.
      HostFollows(stream);
      job_ = Make<Job>(function_, argument_);
      Post(server_, job_);
    }
    if (blocks_ && !job_->finished) return false;
    if (blocks_) FollowHost(stream, task);
    job_ = {};
    return true;
  }

  void Dropped(Task& /*task*/) override { job_ = {}; }

 private:
  Ref<Server> server_;
  HostFunction function_;
  void* argument_;
  bool blocks_;
  Ref<Job> job_;
};

Moment SubmitCallback(Stream& stream, const Ref<Server>& server, HostFunction function, void* argument, bool blocks) {
  const Moment moment = SubmitStep(stream, Kind::kCallback, Make<Callback>(server, function, argument, blocks),
                                   reinterpret_cast<void*>(function), {ToWord(argument)})
                            .moment();
  if (!stream.role) RunEagerly(stream);
  return moment;
}

// The real runtime skips this check for the null stream.
void RefuseMixing(const Stream& stream, bool mixed) {
  if (!mixed || &stream == stream.context->default_stream) return;
  RefuseIfStrict(ACL_ERROR_RT_STREAM_SUBSCRIBE, "%s takes either subscribed callbacks or host functions, not both.",
                 Capitalised(Describe(stream)));
}

Callbacks& CheckSubscribable(const Stream& stream) {
  Callbacks& callbacks = PerMachine<Callbacks>();
  RefuseMixing(stream, callbacks.host_function_streams.contains(&stream));
  RequireOwnStream(stream);
  return callbacks;
}

void EndSubscription(Callbacks& callbacks, const Stream& stream) {
  const auto subscription = callbacks.subscriptions.extract(&stream);
  if (subscription.empty()) return;
  const auto server = callbacks.subscribers.find(subscription.mapped().thread_id);
  if (--server->second->streams == 0) callbacks.subscribers.erase(server);
  ++core.progress;
}

void EndHostFunctionThread(Context& context) {
  if (PerMachine<Callbacks>().host_function_servers.erase(&context) != 0) WakeDozers();
}

}  // namespace

void Subscribe(uint64_t thread_id, Stream& stream) {
  Callbacks& callbacks = CheckSubscribable(stream);
  if (callbacks.subscriptions.contains(&stream)) {
    return RefuseIfStrict(ACL_ERROR_RT_STREAM_SUBSCRIBE, "%s has a subscribed thread already.",
                          Capitalised(Describe(stream)));
  }
  const Device& device = stream.context->device;
  if (!callbacks.subscribers.contains(thread_id)) {
    if (callbacks.subscribers.size() == kMaxSubscribedThreads) {
      Refuse(ACL_ERROR_RT_INTERNAL_ERROR, "%d threads are subscribed, which is the limit.", kMaxSubscribedThreads);
    }
    (callbacks.subscribers[thread_id] = Make<Server>())->device = &device;
  }
  Server& server = *callbacks.subscribers[thread_id];
  if (server.device != &device) {
    RefuseIfStrict(ACL_ERROR_RT_THREAD_SUBSCRIBE, "The thread serves device %d, so it cannot serve device %d.",
                   server.device->id, device.id);
  }
  ++server.streams;
  callbacks.subscriptions[&stream] = {thread_id, {}};
}

void Unsubscribe(uint64_t thread_id, Stream& stream) {
  Callbacks& callbacks = CheckSubscribable(stream);
  const auto found = callbacks.subscriptions.find(&stream);
  if (found == callbacks.subscriptions.end()) {
    return RefuseIfStrict(ACL_ERROR_RT_STREAM_SUBSCRIBE, "%s has no subscribed thread.", Capitalised(Describe(stream)));
  }
  const Subscription subscription = found->second;
  if (subscription.thread_id != thread_id) {
    RefuseIfStrict(ACL_ERROR_RT_THREAD_SUBSCRIBE, "Another thread is subscribed to %s.", Describe(stream));
  }
  const Ref<Stream> keep = &stream;
  Await([&] { return stream.halted || Advance(subscription.last_blocking_callback); },
        [&] { return "the blocking callbacks of " + Describe(stream); });
  EndSubscription(callbacks, stream);
}

void LaunchCallback(HostFunction function, void* argument, Stream& stream, bool blocks) {
  if (function == nullptr) RefuseParam("The function is null.");
  Callbacks& callbacks = CheckSubscribable(stream);
  auto found = callbacks.subscriptions.find(&stream);
  if (found == callbacks.subscriptions.end()) {
    RefuseIfStrict(ACL_ERROR_RT_STREAM_NO_CB_REG, "%s has no subscribed thread. Call aclrtSubscribeReport first.",
                   Capitalised(Describe(stream)));
    return LaunchHostFunction(stream, function, argument);
  }
  const Moment moment =
      SubmitCallback(stream, callbacks.subscribers[found->second.thread_id], function, argument, blocks);
  found = callbacks.subscriptions.find(&stream);
  if (blocks && found != callbacks.subscriptions.end()) found->second.last_blocking_callback = moment;
}

void ProcessReports(int32_t timeout_ms) {
  if (timeout_ms == 0 || timeout_ms < kForever) {
    Refuse(BadArgument(), "The timeout is %d. Give milliseconds, or -1 to wait for ever.", timeout_ms);
  }
  const auto& subscribers = PerMachine<Callbacks>().subscribers;
  const auto found = subscribers.find(pthread_self());
  const auto refuse_unsubscribed = [] {
    Refuse(ACL_ERROR_RT_THREAD_SUBSCRIBE, "This thread is subscribed to no stream. See aclrtSubscribeReport.");
  };
  if (found == subscribers.end()) refuse_unsubscribed();
  const Ref<Server> server = found->second;
  if (!Await([&] { return !server->jobs.empty() || server->streams == 0; }, [] { return std::string("a callback"); },
             timeout_ms, Patience::kServes)) {
    Refuse(ACL_ERROR_RT_REPORT_TIMEOUT, "No callback came in %d ms.", timeout_ms);
  }
  if (server->jobs.empty()) refuse_unsubscribed();
  // Finishing one callback may release the next.
  while (!server->jobs.empty() && !core.closing) {
    RunJobs(*server);
    RunEagerWork();
  }
}

void LaunchHostFunction(Stream& stream, HostFunction function, void* argument) {
  if (function == nullptr) RefuseParam("The function is null.");
  Callbacks& callbacks = PerMachine<Callbacks>();
  RefuseMixing(stream, callbacks.subscriptions.contains(&stream));
  RequireOwnStream(stream);
  Ref<Server>& server = callbacks.host_function_servers[stream.context.get()];
  if (!server) {
    server = Make<Server>();
    server->context = stream.context;
    BeforeContextEnds(EndHostFunctionThread);
  }
  SubmitCallback(stream, server, function, argument, /*blocks=*/true);
  callbacks.host_function_streams.insert(&stream);
}

void ForgetSubscription(const Stream& stream) {
  Callbacks* callbacks = per_machine_state<Callbacks>;
  if (callbacks == nullptr) return;
  EndSubscription(*callbacks, stream);
  callbacks->host_function_streams.erase(&stream);
}

}  // namespace ascend_fake::sim
