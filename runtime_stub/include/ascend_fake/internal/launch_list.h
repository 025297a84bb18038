// A recorder's launches: all of them in call order, and the queues that its Pop functions take from.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <utility>

#include "ascend_fake/api.h"
#include "ascend_fake/internal/call_log.h"
#include "stub/ge_fake_launch_args.h"

namespace ascend_fake::internal {

// A template so that only the files that query launches compile it.
template <typename Record>
class LaunchList {
 public:
  using Queue = std::list<Record*>;

  struct Queues {
    std::map<const void*, Queue> by_handle;
    std::map<std::string, Queue> by_cpu_kernel;
  };

  static LaunchList& Of(CallLog& log) {
    return log.Update<LaunchList>(View::kLaunches, [](LaunchList& list, const LoggedCall& call) { list.Add(call); });
  }

  const std::list<Record>& all() const { return all_; }
  Queues& queues(Family family) { return queues_[static_cast<int>(family)]; }

  void clear() {
    for (Queues& queues : queues_) {
      queues.by_handle.clear();
      queues.by_cpu_kernel.clear();
    }
    stars_tasks_.clear();
    all_.clear();
  }

 private:
  static uint64_t Key(uint64_t stream_id, uint64_t task_id) { return stream_id << 32 | task_id; }

  void Add(const LoggedCall& call) {
    if (call.kind() == journal::Kind::kLaunch) {
      AddLaunch(call);
    } else if (call.IsListedAsLaunch()) {
      AddOtherTask(call);
    } else if (call.api() == Api::rtLaunchSqeUpdateTask && call.kind() == journal::Kind::kOtherTask) {
      const auto& update = call.As<journal::Step>();
      const auto target = stars_tasks_.find(Key(update.word(0), update.word(1)));
      if (target != stars_tasks_.end()) target->second->SetArgsAddr(reinterpret_cast<void*>(update.word(2)));
    }
  }

  void AddLaunch(const LoggedCall& call) {
    const auto& launch = call.As<journal::Launch>();
    Record* record = &all_.emplace_back(launch, call.stream(), call.extras);
    const bool acl = IsAcl(call.api());
    Queues& own = queues(acl ? Family::kAcl : Family::kRt);
    if (record->GetType() != Record::kNoType) {
      own.by_cpu_kernel[kControlKey].push_back(record);
    } else if (launch.engine == journal::Engine::kAiCpu) {
      own.by_cpu_kernel[launch.kernel].push_back(record);
    } else {
      own.by_handle[launch.handle].push_back(record);
    }
    if (acl) own.by_cpu_kernel[kAclKey].push_back(record);
    if (record->GetType() == RT_GNL_CTRL_TYPE_STARS_TSK_FLAG) {
      stars_tasks_[Key(record->GetStreamId(), record->GetTaskId())] = record;
    }
  }

  void AddOtherTask(const LoggedCall& call) {
    const auto& task = call.As<journal::Task>();
    if (call.api() == Api::rtMemcpyAsyncPtr) {
      all_.emplace_back(task, call.stream(), call.As<journal::Step>().handle, Record::kNoType);
      return;
    }
    const bool copy = call.kind() == journal::Kind::kCopy;
    all_.emplace_back(task, call.stream(), copy ? call.As<journal::Transfer>().src : nullptr,
                      call.extras != nullptr ? call.extras->control_type : Record::kNoType);
    queues(Family::kRt).by_cpu_kernel[kControlKey].push_back(&all_.back());
  }

  // The names by which the graph compiler's tests pop rtGeneralCtrl tasks and acl launches.
  static constexpr char kControlKey[] = "test_haha";
  static constexpr char kAclKey[] = "cpu_new_args_launch_with_place_holder";

  std::list<Record> all_;
  Queues queues_[2];
  std::map<uint64_t, Record*> stars_tasks_;
};

}  // namespace ascend_fake::internal
