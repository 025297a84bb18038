// What the driver knows of processes: who is in which memory group, and which device process serves which host.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "ascend_fake/api.h"

namespace ascend_fake::sim {

struct MemoryGroup {
  int32_t id;
  std::map<int32_t, rtMemGrpShareAttr_t> members;  // By pid.
};

void CreateMemoryGroup(std::string_view name);
void AddGroupMember(std::string_view name, int32_t pid, const rtMemGrpShareAttr_t& rights);

// Waits until this process is a member.
void AttachMemoryGroup(std::string_view name, int32_t timeout_ms);

// Refuses an unknown name; a lenient machine makes the group instead.
MemoryGroup& MemoryGroupNamed(std::string_view name);

// By name.
const std::map<std::string, MemoryGroup, std::less<>>& MemoryGroups();

struct HostBinding {
  int32_t host_pid;
  uint32_t device;
  uint32_t vf_id;
  int32_t process_type;
};

// Makes this process the one of that type that serves the host process.
void BindToHost(const HostBinding& binding);
void UnbindFromHost(const HostBinding& binding);

void StartQueueScheduler(int32_t device);

// The device's own processes have pids above any that Linux hands out.
int32_t DevicePid(const HostBinding& binding);
HostBinding HostOf(int32_t device_pid);

}  // namespace ascend_fake::sim
