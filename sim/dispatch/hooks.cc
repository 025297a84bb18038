#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <vector>

#include "ascend_fake/hook.h"
#include "sim/dispatch/dispatch.h"

namespace ascend_fake::sim {

std::atomic<uint32_t> hook_counts[kApiCount];
std::atomic<int32_t (*)(Api)> screen{nullptr};

namespace {

struct Hook {
  Hook(uint64_t hook_id, Api hooked, internal::Closure<HookedCall&> closure) : id(hook_id), api(hooked), run(closure) {}
  Hook(const Hook&) = delete;
  Hook& operator=(const Hook&) = delete;
  ~Hook() { run.release(run.state); }

  uint64_t id;
  Api api;
  internal::Closure<HookedCall&> run;
};

using HookList = std::vector<std::shared_ptr<Hook>>;

// Oldest first. Guarded by the machine's mutex, which a fork already takes care of.
HookList& Hooks() {
  static auto* const hooks = new HookList;
  return *hooks;
}

void Count(Api api, int change) {
  if (api != Api::kCount) return void(hook_counts[static_cast<size_t>(api)] += change);
  for (auto& count : hook_counts) count += change;
}

class ChainedCall final : public HookedCall {
 public:
  ChainedCall(const ErasedCall& call, HookList hooks)
      : HookedCall(call.api, call_site, call.args, call.result, call.returns_status),
        call_(call),
        hooks_(std::move(hooks)),
        remaining_(hooks_.size()) {}

  void Proceed() override {
    if (remaining_ == 0) return call_.reach_stub();
    const Hook& hook = *hooks_[--remaining_];
    hook.run.call(hook.run.state, *this);
    ++remaining_;
  }

  void Refuse(int32_t code) override {
    std::memset(call_.result, 0, call_.result_size);
    if (call_.returns_status) result<int32_t>() = code;
    const Call call(call_.api, 0);
    RecordRefusal({code, "The test injected this failure.", true});
  }

 private:
  const ErasedCall& call_;
  HookList hooks_;
  size_t remaining_;
};

}  // namespace

void RunHooks(const ErasedCall& call, int32_t screened) {
  HookList applicable;
  {
    const std::lock_guard lock(core.mutex);
    std::copy_if(Hooks().begin(), Hooks().end(), std::back_inserter(applicable),
                 [&](const auto& hook) { return hook->api == call.api || hook->api == Api::kCount; });
  }
  ChainedCall chained(call, std::move(applicable));
  screened != 0 ? chained.Refuse(screened) : chained.Proceed();
}

}  // namespace ascend_fake::sim

namespace ascend_fake::internal {

uint64_t AddHook(Api api, Closure<HookedCall&> hook) {
  static uint64_t last_id = 0;
  const std::lock_guard lock(sim::core.mutex);
  sim::Hooks().push_back(std::make_shared<sim::Hook>(++last_id, api, hook));
  sim::Count(api, 1);
  return last_id;
}

void RemoveHook(uint64_t id) {
  std::shared_ptr<sim::Hook> removed;  // Destroyed after the mutex is released.
  const std::lock_guard lock(sim::core.mutex);
  auto& hooks = sim::Hooks();
  const auto found = std::find_if(hooks.begin(), hooks.end(), [&](const auto& hook) { return hook->id == id; });
  if (found == hooks.end()) return;
  removed = std::move(*found);
  hooks.erase(found);
  sim::Count(removed->api, -1);
}

void SetScreen(int32_t (*screen)(Api)) { sim::screen.store(screen); }

}  // namespace ascend_fake::internal
