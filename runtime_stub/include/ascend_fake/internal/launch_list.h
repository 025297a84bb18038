// A recorder's launches: all of them in call order, and the queues that its Pop functions take from.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <string_view>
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

  // Where the launches of each queue and tiling key are, oldest first.
  using Kernel = std::pair<const Queue*, uint64_t>;
  using Places = std::multimap<Kernel, typename Queue::iterator>;

  // Every other index has this one type, because each type of std::map adds to every test's compile time.
  using Index = std::map<const void*, Queue>;

  // Finds the oldest record of several queues, and takes it out of its queue.
  class Picker {
   public:
    explicit Picker(LaunchList& list) : places_(list.places_) {}

    void OfferOldest(Index& index, const void* key, const uint64_t* tiling_key) {
      const auto found = index.find(key);
      if (found == index.end()) return;
      Queue& queue = found->second;
      auto match = queue.begin();
      if (tiling_key != nullptr) {
        const Kernel kernel = {&queue, *tiling_key};
        const auto oldest = places_.lower_bound(kernel);
        match = oldest != places_.end() && oldest->first == kernel ? oldest->second : queue.end();
      }
      if (match != queue.end() && (from_ == nullptr || (*match)->GetCallNumber() < (*best_)->GetCallNumber())) {
        from_ = &queue;
        best_ = match;
      }
    }

    Record* Take() {
      if (from_ == nullptr) return nullptr;
      Record* record = *best_;
      places_.erase(places_.lower_bound({from_, record->GetDevFun()}));
      from_->erase(best_);
      return record;
    }

   private:
    Places& places_;
    Queue* from_ = nullptr;
    typename Queue::iterator best_;
  };

  static LaunchList& Of(CallLog& log) {
    return log.Update<LaunchList>(View::kLaunches, [](LaunchList& list, const LoggedCall& call) { list.Add(call); });
  }

  const std::list<Record>& all() const { return all_; }
  Index& by_handle(Family family) { return by_handle_[static_cast<int>(family)]; }

  Record* PopNewestCpuLaunch(Family family, std::string_view kernel) {
    for (auto& [name, queue] : by_name_[static_cast<int>(family)]) {
      if (queue.empty() || static_cast<const char*>(name) != kernel) continue;
      Record* newest = queue.back();
      queue.pop_back();
      return newest;
    }
    return nullptr;
  }

  void clear() {
    for (int family = 0; family < 2; ++family) {
      by_handle_[family].clear();
      by_name_[family].clear();
    }
    places_.clear();
    stars_tasks_.clear();
    all_.clear();
  }

 private:
  static const void* Key(uint64_t stream_id, uint64_t task_id) {
    return reinterpret_cast<void*>(stream_id << 32 | task_id);
  }

  static Queue& Append(Index& index, const void* key, Record* record) {
    auto queue = index.find(key);
    if (queue == index.end()) queue = index.emplace(key, Queue()).first;
    queue->second.push_back(record);
    return queue->second;
  }

  void Add(const LoggedCall& call) {
    if (call.kind() == journal::Kind::kLaunch) {
      AddLaunch(call);
    } else if (call.IsListedAsLaunch()) {
      AddOtherTask(call);
    } else if (call.api() == Api::rtLaunchSqeUpdateTask && call.kind() == journal::Kind::kOtherTask) {
      const auto& update = call.As<journal::Step>();
      const auto target = stars_tasks_.find(Key(update.word(0), update.word(1)));
      if (target != stars_tasks_.end()) target->second.back()->SetArgsAddr(reinterpret_cast<void*>(update.word(2)));
    }
  }

  void AddLaunch(const LoggedCall& call) {
    const auto& launch = call.As<journal::Launch>();
    Record* record = &all_.emplace_back(launch, call.stream(), call.extras);
    const Family family = IsAcl(call.api()) ? Family::kAcl : Family::kRt;
    Index& by_name = by_name_[static_cast<int>(family)];
    if (record->GetType() != Record::kNoType) {
      Append(by_name, kControlKey, record);
    } else if (launch.engine == journal::Engine::kAiCpu) {
      Append(by_name, launch.kernel, record);
    } else {
      Queue& queue = Append(by_handle(family), launch.handle, record);
      places_.insert({{&queue, record->GetDevFun()}, --queue.end()});
    }
    if (family == Family::kAcl) Append(by_name, kAclKey, record);
    if (record->GetType() == RT_GNL_CTRL_TYPE_STARS_TSK_FLAG) {
      Append(stars_tasks_, Key(record->GetStreamId(), record->GetTaskId()), record);
    }
  }

  void AddOtherTask(const LoggedCall& call) {
    const bool control = call.api() == Api::rtGeneralCtrl;
    const void* args = nullptr;
    if (call.kind() == journal::Kind::kCopy) {
      args = call.As<journal::Transfer>().src;
    } else if (!control) {
      args = call.As<journal::Step>().handle;
    }
    const uint32_t type = call.extras != nullptr ? call.extras->control_type : Record::kNoType;
    Record* record = &all_.emplace_back(call.As<journal::Task>(), call.stream(), args, type);
    if (control) Append(by_name_[static_cast<int>(Family::kRt)], kControlKey, record);
  }

  // The names by which the graph compiler's tests pop rtGeneralCtrl tasks and acl launches.
  static constexpr char kControlKey[] = "test_haha";
  static constexpr char kAclKey[] = "cpu_new_args_launch_with_place_holder";

  std::list<Record> all_;
  Index by_handle_[2];  // Each by Family.
  Index by_name_[2];    // The journal's names are interned.
  Index stars_tasks_;
  Places places_;
};

}  // namespace ascend_fake::internal
