// rt*: process snapshots. The devices' state is part of this process, so a checkpoint of it already holds them; what is
// left to simulate is the order of the calls and their callbacks.
#include <algorithm>
#include <vector>

#include "sim/dispatch/behaviour.h"
#include "sim/platform/description.h"
#include "sim/work/waiting.h"

namespace ascend_fake::sim {
namespace {

struct Registered {
  uint32_t stage;
  rtSnapShotCallBack callback;
  void* argument;
};

struct Snapshots {
  rtProcessState state = RT_PROCESS_STATE_RUNNING;
  std::vector<Registered> callbacks;
};

Snapshots& State() {
  if (!IsServerChip()) RefuseOnThisChip();
  return PerMachine<Snapshots>();
}

std::vector<Device*> OpenDevices() {
  std::vector<Device*> open;
  for (int32_t id = 0; id < DeviceCount(); ++id) {
    if (DeviceAt(id).open()) open.push_back(&DeviceAt(id));
  }
  return open;
}

void RunCallbacks(uint32_t stage) {
  for (const Device* device : OpenDevices()) {
    for (const Registered& one : std::vector(State().callbacks)) {
      uint32_t result = 0;
      if (one.stage == stage) RunUserCode([&, id = device->id] { result = one.callback(id, one.argument); });
      if (result != 0) Refuse(ACL_ERROR_SNAPSHOT_CALLBACK_FAILED, "A callback of stage %d returned %d.", stage, result);
    }
  }
}

void RequireState(bool right, int32_t code, const char* needed) {
  if (!right) Refuse(code, "The process is not %s.", needed);
}

auto Find(uint32_t stage, rtSnapShotCallBack callback) {
  NotNull(callback, "callback");
  if (stage > RT_SNAPSHOT_UNLOCK_POST) RefuseParam("There is no stage %d.", stage);
  auto& all = State().callbacks;
  return std::find_if(all.begin(), all.end(),
                      [&](auto& one) { return one.stage == stage && one.callback == callback; });
}

}  // namespace

SIMULATE(rtSnapShotProcessGetState, [](rtProcessState& state) { state = State().state; });

SIMULATE(rtSnapShotProcessLock, [] {
  RequireState(State().state == RT_PROCESS_STATE_RUNNING, ACL_ERROR_SNAPSHOT_LOCK_FAILED, "running");
  RunCallbacks(RT_SNAPSHOT_LOCK_PRE);
  State().state = RT_PROCESS_STATE_LOCKED;
});

SIMULATE(rtSnapShotProcessBackup, [] {
  RequireState(State().state == RT_PROCESS_STATE_LOCKED, ACL_ERROR_SNAPSHOT_BACKUP_FAILED, "locked");
  RunCallbacks(RT_SNAPSHOT_BACKUP_PRE);
  for (const Device* device : OpenDevices()) {
    for (const Ref<Context>& context : std::vector<Ref<Context>>(device->contexts.begin(), device->contexts.end())) {
      SynchronizeContext(*context, kForever);
    }
  }
  RunCallbacks(RT_SNAPSHOT_BACKUP_POST);
  State().state = RT_PROCESS_STATE_BACKED_UP;
});

SIMULATE(rtSnapShotProcessRestore, [] {
  RequireState(State().state == RT_PROCESS_STATE_BACKED_UP, ACL_ERROR_SNAPSHOT_RESTORE_FAILED, "backed up");
  RunCallbacks(RT_SNAPSHOT_RESTORE_PRE);
  RunCallbacks(RT_SNAPSHOT_RESTORE_POST);
  State().state = RT_PROCESS_STATE_LOCKED;
});

SIMULATE(rtSnapShotProcessUnlock, [] {
  RequireState(State().state != RT_PROCESS_STATE_RUNNING, ACL_ERROR_SNAPSHOT_UNLOCK_FAILED, "locked");
  State().state = RT_PROCESS_STATE_RUNNING;
  RunCallbacks(RT_SNAPSHOT_UNLOCK_POST);
});

SIMULATE(rtSnapShotCallbackRegister, [](uint32_t stage, rtSnapShotCallBack callback, void* argument) {
  const auto found = Find(stage, callback);
  if (found != State().callbacks.end())
    Refuse(ACL_ERROR_SNAPSHOT_REGISTER_CALLBACK_FAILED, "The callback is registered already.");
  State().callbacks.push_back({stage, callback, argument});
});

SIMULATE(rtSnapShotCallbackUnregister, [](uint32_t stage, rtSnapShotCallBack callback) {
  const auto found = Find(stage, callback);
  if (found == State().callbacks.end()) RefuseParam("The callback is not registered for stage %d.", stage);
  State().callbacks.erase(found);
});

}  // namespace ascend_fake::sim
