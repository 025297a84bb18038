#include "sim/queues/processes.h"

#include <unistd.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include "sim/queues/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr int32_t kFirstDevicePid = 1 << 23;
constexpr int32_t kProcessTypes = RT_DEVDRV_PROCESS_CPTYPE_MAX;

struct Processes {
  std::map<std::string, MemoryGroup, std::less<>> groups;
  std::vector<HostBinding> bindings;
  std::set<int32_t> queue_schedulers;  // By device.
};

auto FindBinding(const HostBinding& wanted) {
  const auto key = [](const HostBinding& one) {
    return std::tie(one.host_pid, one.device, one.vf_id, one.process_type);
  };
  auto& bindings = PerMachine<Processes>().bindings;
  return std::find_if(bindings.begin(), bindings.end(),
                      [&](const HostBinding& one) { return key(one) == key(wanted); });
}

bool IsBound(const HostBinding& binding) { return FindBinding(binding) != PerMachine<Processes>().bindings.end(); }

void Check(const HostBinding& binding) {
  QueueDevice(binding.device);
  if (binding.process_type < 0 || binding.process_type >= kProcessTypes) {
    RefuseParam("cpType is %d, but must be from 0 to %d.", binding.process_type, kProcessTypes - 1);
  }
}

bool DeviceRuns(const HostBinding& binding) {
  if (binding.host_pid != getpid() || binding.device >= static_cast<uint32_t>(DeviceCount())) return false;
  const auto device = static_cast<int32_t>(binding.device);
  if (binding.process_type == RT_DEVDRV_PROCESS_QS) return PerMachine<Processes>().queue_schedulers.count(device) != 0;
  return binding.process_type == RT_DEVDRV_PROCESS_CP1 && KnownDevice(device).open();
}

MemoryGroup& AddGroup(std::string_view name) {
  if (name.empty() || name.size() >= RT_MEM_GRP_NAME_LEN) {
    RefuseParam("The group's name has %d bytes, but must have from 1 to %d.", name.size(), RT_MEM_GRP_NAME_LEN - 1);
  }
  auto& groups = PerMachine<Processes>().groups;
  return groups.emplace(name, MemoryGroup{static_cast<int32_t>(groups.size()), {}}).first->second;
}

}  // namespace

void CreateMemoryGroup(std::string_view name) {
  if (MemoryGroups().count(name) != 0) {
    RefuseIfStrict(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "A group named %s exists already.", Quote(name));
  }
  AddGroup(name);
}

void AddGroupMember(std::string_view name, int32_t pid, const rtMemGrpShareAttr_t& rights) {
  if (pid <= 0) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "pid is %d, but must be positive.", pid);
  if (!MemoryGroupNamed(name).members.emplace(pid, rights).second) {
    RefuseIfStrict(ACL_ERROR_RT_REPEATED_INIT, "Process %d is in group %s already.", pid, Quote(name));
  }
}

void AttachMemoryGroup(std::string_view name, int32_t timeout_ms) {
  if (Lenient()) return;
  const auto is_member = [&] {
    const auto found = MemoryGroups().find(name);
    return found != MemoryGroups().end() && found->second.members.count(getpid()) != 0;
  };
  if (!AwaitOtherEnd(
          is_member, [&] { return "rtMemGrpAddProc to add this process to group " + Quote(name); }, timeout_ms,
          Patience::kExpectsProgress)) {
    RefuseIfStrict(ACL_ERROR_RT_REPORT_TIMEOUT, "This process was not added to group %s in time.", Quote(name));
  }
}

MemoryGroup& MemoryGroupNamed(std::string_view name) {
  auto& groups = PerMachine<Processes>().groups;
  if (const auto found = groups.find(name); found != groups.end()) return found->second;
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "No group is named %s. Call rtMemGrpCreate.", Quote(name));
  return AddGroup(name);
}

const std::map<std::string, MemoryGroup, std::less<>>& MemoryGroups() { return PerMachine<Processes>().groups; }

void BindToHost(const HostBinding& binding) {
  Check(binding);
  if (binding.host_pid <= 0) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "hostPid is %d, but must be positive.", binding.host_pid);
  }
  if (!IsBound(binding)) PerMachine<Processes>().bindings.push_back(binding);
}

void UnbindFromHost(const HostBinding& binding) {
  if (!IsBound(binding)) {
    return RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "This process is not bound so to process %d.", binding.host_pid);
  }
  PerMachine<Processes>().bindings.erase(FindBinding(binding));
}

void StartQueueScheduler(int32_t device) { PerMachine<Processes>().queue_schedulers.insert(QueueDevice(device)); }

int32_t DevicePid(const HostBinding& binding) {
  Check(binding);
  if (IsBound(binding)) return getpid();
  if (!DeviceRuns(binding)) {
    RefuseIfStrict(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "No process of type %d on device %d serves process %d.",
                   binding.process_type, binding.device, binding.host_pid);
  }
  return kFirstDevicePid + static_cast<int32_t>(binding.device % kMaxDevices) * kProcessTypes + binding.process_type;
}

HostBinding HostOf(int32_t device_pid) {
  const auto& bindings = PerMachine<Processes>().bindings;
  if (device_pid == getpid() && !bindings.empty()) return bindings.back();
  if (device_pid >= kFirstDevicePid) {
    const int32_t index = device_pid - kFirstDevicePid;
    const HostBinding binding = {getpid(), static_cast<uint32_t>(index / kProcessTypes), 0, index % kProcessTypes};
    if (DeviceRuns(binding)) return binding;
  }
  RefuseIfStrict(ACL_ERROR_RT_DRV_INTERNAL_ERROR, "Process %d serves no host process.", device_pid);
  return {getpid(), 0, 0, RT_DEVDRV_PROCESS_CP1};
}

}  // namespace ascend_fake::sim
