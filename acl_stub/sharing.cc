// acl*: memory, events and notifies that processes share.
#include "sim/devices/device.h"
#include "sim/dispatch/behaviour.h"

namespace ascend_fake::sim {

SAME_AS(aclrtIpcMemGetExportKey, rtsIpcMemGetExportKey);
SAME_AS(aclrtIpcMemImportByKey, rtsIpcMemImportByKey);
SAME_AS(aclrtIpcMemClose, rtsIpcMemClose);
SAME_AS(aclrtIpcMemSetImportPid, rtsIpcMemSetImportPid);
SAME_AS(aclrtIpcMemImportPidInterServer, rtIpcMemImportPidInterServer);
SAME_AS(aclrtIpcMemSetAttr, rtIpcSetMemoryAttr);

SAME_AS(aclrtMemExportToShareableHandle, rtMemExportToShareableHandle);
SIMULATE(aclrtMemExportToShareableHandleV2,
         [](Address memory, uint64_t flags, rtMemSharedHandleType type, Address handle) {
           face::rtMemExportToShareableHandleV2(memory, type, flags, handle);
         });
SAME_AS(aclrtMemImportFromShareableHandle, rtMemImportFromShareableHandle);
SIMULATE(aclrtMemImportFromShareableHandleV2,
         [](Address shared, rtMemSharedHandleType type, uint64_t flags, void*& handle) {
           face::rtMemImportFromShareableHandleV2(shared, type, flags, CurrentDevice().id, &handle);
         });
SAME_AS(aclrtMemSetPidToShareableHandle, rtMemSetPidToShareableHandle);
SAME_AS(aclrtMemSetPidToShareableHandleV2, rtMemSetPidToShareableHandleV2);

SAME_AS(aclrtIpcGetEventHandle, rtIpcGetEventHandle);
SAME_AS(aclrtIpcOpenEventHandle, rtIpcOpenEventHandle);

SAME_AS(aclrtNotifyGetExportKey, rtsNotifyGetExportKey);
SAME_AS(aclrtNotifyImportByKey, rtsNotifyImportByKey);
SAME_AS(aclrtNotifySetImportPid, rtsNotifySetImportPid);
SAME_AS(aclrtNotifySetImportPidInterServer, rtNotifySetImportPidInterServer);

}  // namespace ascend_fake::sim
