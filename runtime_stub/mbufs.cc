// Mbufs, shared buffers and memory groups.
#include <cstring>
#include <string_view>

#include "sim/dispatch/behaviour.h"
#include "sim/queues/mbuf.h"
#include "sim/queues/processes.h"
#include "sim/queues/waiting.h"

namespace ascend_fake::sim {
namespace {

struct MbufSystem {
  bool initialised = false;
};

void ListGroups(int32_t pid, rtMemGrpQueryOutput_t& output) {
  size_t count = 0;
  for (const auto& [name, group] : MemoryGroups()) {
    const auto member = group.members.find(pid);
    if (member == group.members.end()) continue;
    if (count == output.maxNum) RefuseParam("maxNum is %d, but process %d is in more groups.", output.maxNum, pid);
    rtMemGrpOfProc_t& entry = NotNull(output.groupsOfProc, "groupsOfProc")[count++];
    CopyText(name, entry.groupName, sizeof(entry.groupName));
    entry.attr = member->second;
  }
  output.resultNum = count;
}

}  // namespace

ACCEPT(rtMbufInit, [](rtMemBuffCfg_t& /*config*/) {
  if (std::exchange(PerMachine<MbufSystem>().initialised, true)) {
    RefuseIfStrict(ACL_ERROR_RT_REPEATED_INIT, "Mbufs are initialised already.");
  }
});
SIMULATE(rtMbufAlloc, [](void*& mbuf, uint64_t size) {
  if (size == 0) RefuseIfStrict(BadArgument(), "The size is 0.");
  mbuf = AllocateMbuf(size).handle;
});
SAME_AS(rtMbufAllocEx, rtMbufAlloc);
SIMULATE(rtMbufFree, [](Mbuf& mbuf) {
  RequireCallers(mbuf);
  FreeMbuf(mbuf);
});
SIMULATE(rtMbufSetDataLen, [](Mbuf& mbuf, uint64_t length) {
  if (length > mbuf.size) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "len is %d, but the buffer has %d bytes.", length, mbuf.size);
  }
  mbuf.data_length = length;
});
SIMULATE(rtMbufGetDataLen, [](Mbuf& mbuf, uint64_t& length) { length = mbuf.data_length; });
SIMULATE(rtMbufGetBuffAddr, [](Mbuf& mbuf, void*& data) { data = mbuf.data; });
SIMULATE(rtMbufGetBuffSize, [](Mbuf& mbuf, uint64_t& size) { size = mbuf.size; });
SIMULATE(rtMbufGetPrivInfo, [](Mbuf& mbuf, void*& area, uint64_t& size) {
  area = mbuf.private_area.data();
  size = mbuf.private_area.size();
});
SIMULATE(rtMbufCopyBufRef, [](Mbuf& mbuf, void*& copy) { copy = CopyMbuf(mbuf).handle; });
SIMULATE(rtMbufChainAppend, AppendToChain);
SIMULATE(rtMbufChainGetMbufNum,
         [](Mbuf& head, uint32_t& count) { count = static_cast<uint32_t>(head.chain.size() + 1); });
SIMULATE(rtMbufChainGetMbuf, [](Mbuf& head, uint32_t index, void*& mbuf) { mbuf = ChainAt(head, index).shown; });
SIMULATE(rtMbufBuild, [](Address data, uint64_t size, void*& mbuf) { mbuf = BuildMbuf(data, size).handle; });
SIMULATE(rtMbufUnBuild, [](Mbuf& mbuf, void*& data, uint64_t& size) {
  const Ref<Mbuf> keep = &mbuf;
  UnbuildMbuf(mbuf);
  data = mbuf.block ? mbuf.block->buffer->address() : mbuf.data;
  size = mbuf.block ? mbuf.block->buffer->size : mbuf.size;
});

SIMULATE(rtBuffAlloc, [](uint64_t size, void*& data) { data = AllocateBlock(size); });
SIMULATE(rtBuffFree, [](Address data) { FreeBlock(data); });
SIMULATE(rtBuffConfirm, [](Address data, uint64_t size) { RequireBlock(data, size); });
SIMULATE(rtBuffGet, [](const void* /*mbuf*/, Address data, uint64_t size) { BorrowBlock(data, size); });
SIMULATE(rtBuffPut, [](const void* /*mbuf*/, Address data) { ReturnBlock(data); });

SIMULATE(rtMemGrpCreate, [](std::string_view name, Address /*config*/) { CreateMemoryGroup(name); });
SIMULATE(rtMemGrpAddProc, AddGroupMember);
SIMULATE(rtMemGrpAttach, AttachMemoryGroup);
ACCEPT(rtMemGrpCacheAlloc, [](std::string_view name, int32_t device, Address /*parameters*/) {
  QueueDevice(device);
  MemoryGroupNamed(name);
});
SIMULATE(rtMemGrpQuery, [](const rtMemGrpQueryInput_t& input, rtMemGrpQueryOutput_t& output) {
  if (input.cmd == RT_MEM_GRP_QUERY_GROUPS_OF_PROCESS) return ListGroups(input.grpQueryByProc.pid, output);
  if (input.cmd == RT_MEM_GRP_QUERY_GROUP_ADDR_INFO) NotSimulated("RT_MEM_GRP_QUERY_GROUP_ADDR_INFO");
  if (input.cmd != RT_MEM_GRP_QUERY_GROUP_ID) {
    return RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "cmd is %d, which the runtime does not answer.", input.cmd);
  }
  const char* name = input.grpQueryGroupId.grpName;
  const int32_t id = MemoryGroupNamed({name, strnlen(name, RT_MEM_GRP_NAME_LEN)}).id;
  NotNull(output.groupIdInfo, "groupIdInfo")->groupId = id;
  output.resultNum = 1;
});

}  // namespace ascend_fake::sim
