// rt*: memory, events and notifies that processes share.
#include <cstring>

#include "sim/dispatch/behaviour.h"
#include "sim/memory/device_task.h"
#include "sim/sharing/shared_memory.h"
#include "sim/sharing/shared_signals.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kFabricHandleBytes = 128;
constexpr size_t kMaxServers = 1024;

void Allow(uint64_t id, ShareKind kind, const int32_t* pids, int64_t count) {
  if (pids == nullptr) RefuseParam("pid is null.");
  if (count == 0 && kind == ShareKind::kPhysicalMemory) Refuse(BadArgument(), "pidNum is 0.");
  Share::Exported(id, kind).Allow({pids, static_cast<size_t>(count)});
}

// All processes are on one server here.
void AllowFromServers(uint64_t id, ShareKind kind, const rtServerPid* servers, size_t count) {
  if (servers == nullptr) RefuseParam("serverPids is null.");
  if (count == 0 || count > kMaxServers) RefuseParam("num is %d. It must be from 1 to %d.", count, kMaxServers);
  for (const rtServerPid& server : absl::MakeSpan(servers, count)) Allow(id, kind, server.pid, server.num);
}

// Both types of handle start with the id.
size_t HandleBytes(uint32_t type) {
  if (type == RT_MEM_SHARE_HANDLE_TYPE_DEFAULT) return sizeof(uint64_t);
  if (type == RT_MEM_SHARE_HANDLE_TYPE_FABRIC) return kFabricHandleBytes;
  RefuseParam("The handle type is %d. It must be DEFAULT (1) or FABRIC (2).", type);
}

uint64_t IdIn(const char* handle, uint32_t type) {
  HandleBytes(type);
  return LoadFrom<uint64_t>(handle);
}

}  // namespace

SIMULATE(rtsIpcMemGetExportKey, [](Address address, size_t bytes, Address key, size_t capacity, uint64_t flags) {
  ExportMemory(address, bytes, key, capacity, flags);
});
SIMULATE(rtIpcSetMemoryName, [](Address address, size_t bytes, Address key, size_t capacity) {
  ExportMemory(address, bytes, key, capacity, 0);
});
SIMULATE(rtsIpcMemImportByKey, [](void*& address, Address key, uint64_t flags) { address = ImportMemory(key, flags); });
SIMULATE(rtIpcOpenMemory, [](void*& address, Address key) { address = ImportMemory(key, 0); });
SIMULATE(rtsIpcMemClose, [](Address key) { CloseSharedMemory(key); });
SIMULATE(rtIpcCloseMemory, [](Address address) { CloseImportedMemory(address); });
SIMULATE(rtIpcDestroyMemoryName, [](Address key) { CloseExportedMemory(key); });
SIMULATE(rtsIpcMemSetImportPid,
         [](Address key, Address pids, int64_t count) { Allow(ReadKey(key), ShareKind::kIpcMemory, pids, count); });
SAME_AS(rtSetIpcMemPid, rtsIpcMemSetImportPid);
SIMULATE(rtSetIpcMemorySuperPodPid, [](Address key, uint32_t /*server*/, Address pids, int64_t count) {
  Allow(ReadKey(key), ShareKind::kIpcMemory, pids, count);
});
SIMULATE(rtIpcMemImportPidInterServer, [](const char* key, const rtServerPid* servers, size_t count) {
  if (key == nullptr) RefuseParam("key is null.");
  AllowFromServers(ReadKey(key), ShareKind::kIpcMemory, servers, count);
});

// The link between two dies changes only how fast an access is.
ACCEPT(rtIpcSetMemoryAttr, [](const char* key, uint32_t type, uint64_t link) {
  if (key == nullptr) RefuseParam("key is null.");
  if (type != 0 || link > 3) RefuseParam("type is %d and attr %d. They must be 0, and from 0 to 3.", type, link);
  CurrentContext();
  if (!ThisChip().Is("Ascend910_93") && !ThisChip().Is("Ascend950")) RefuseOnThisChip();
  ReadKey(key);
});

SIMULATE(rtMemExportToShareableHandle, [](PhysicalMemory& memory, uint32_t type, uint64_t flags, uint64_t& handle) {
  if (type != RT_MEM_HANDLE_TYPE_NONE) Refuse(BadArgument(), "handleType is %d. It must be NONE.", type);
  handle = ExportPhysical(memory, flags);
});
SAME_AS(rtsMemExportToShareableHandle, rtMemExportToShareableHandle);
SIMULATE(rtMemExportToShareableHandleV2, [](PhysicalMemory& memory, uint32_t type, uint64_t flags, Address handle) {
  const size_t bytes = HandleBytes(type);
  const uint64_t id = ExportPhysical(memory, flags);
  std::memset(handle.pointer, 0, bytes);
  StoreTo(handle, id);
});
SIMULATE(rtMemImportFromShareableHandle,
         [](uint64_t id, int32_t device, void*& handle) { handle = ImportPhysical(id, device).handle; });
SAME_AS(rtsMemImportFromShareableHandle, rtMemImportFromShareableHandle);
SIMULATE(rtMemImportFromShareableHandleV2,
         [](Address shared, uint32_t type, uint64_t flags, int32_t device, void*& handle) {
           if (flags != 0) Refuse(BadArgument(), "flags is %d. It must be 0.", flags);
           handle = ImportPhysical(IdIn(shared, type), device).handle;
         });
SIMULATE(rtMemSetPidToShareableHandle,
         [](uint64_t id, Address pids, int64_t count) { Allow(id, ShareKind::kPhysicalMemory, pids, count); });
SAME_AS(rtsMemSetPidToShareableHandle, rtMemSetPidToShareableHandle);
SIMULATE(rtMemSetPidToShareableHandleV2, [](Address shared, uint32_t type, Address pids, int64_t count) {
  Allow(IdIn(shared, type), ShareKind::kPhysicalMemory, pids, count);
});

SIMULATE(rtIpcGetEventHandle, [](Event& event, rtIpcEventHandle_t& handle) { handle = ExportEvent(event); });
SIMULATE(rtIpcOpenEventHandle, [](rtIpcEventHandle_t handle, void*& event) { event = ImportEvent(handle).handle; });

SIMULATE(rtsNotifyGetExportKey, [](Notify& notify, Address key, size_t capacity, uint64_t flags) {
  ExportNotify(notify, key, capacity, flags);
});
SIMULATE(rtIpcSetNotifyName,
         [](Notify& notify, Address key, size_t capacity) { ExportNotify(notify, key, capacity, 0); });
SIMULATE(rtsNotifyImportByKey,
         [](void*& notify, Address key, uint64_t flags) { notify = ImportNotify(key, flags).handle; });
SAME_AS(rtIpcOpenNotifyWithFlag, rtsNotifyImportByKey);
SIMULATE(rtIpcOpenNotify, [](void*& notify, Address key) { notify = ImportNotify(key, 0).handle; });
SIMULATE(rtsNotifySetImportPid, [](Notify& notify, Address pids, int64_t count) {
  Allow(ShareIdOf(notify), ShareKind::kNotify, pids, count);
});
SIMULATE(rtSetIpcNotifyPid,
         [](Address key, Address pids, int64_t count) { Allow(ReadKey(key), ShareKind::kNotify, pids, count); });
SIMULATE(rtSetIpcNotifySuperPodPid,
         [](Address key, uint32_t /*server*/, int32_t pid) { Allow(ReadKey(key), ShareKind::kNotify, &pid, 1); });
SIMULATE(rtNotifySetImportPidInterServer, [](Notify& notify, const rtServerPid* servers, size_t count) {
  AllowFromServers(ShareIdOf(notify), ShareKind::kNotify, servers, count);
});

}  // namespace ascend_fake::sim
