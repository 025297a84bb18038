// acl*: 2D, batch and indirect copies, 32-bit sets, reductions, random numbers and cache operations.
#include <algorithm>
#include <cstring>
#include <iterator>

#include "sim/dispatch/behaviour.h"
#include "sim/memory/builtin_tasks.h"
#include "sim/memory/shaped_copy.h"

namespace ascend_fake::sim {
namespace {

// Far more than a program can have, so that a wild count is refused rather than followed.
constexpr size_t kMaxBatch = size_t{1} << 24;

// False if there is nothing to copy.
bool CheckAclBatch(const Batch& batch) {
  NotNull(batch.sizes, "sizes");
  if (batch.count == 0 || batch.count > kMaxBatch) {
    Refuse(ACL_ERROR_INVALID_PARAM, "numBatches is %d. It must be from 1 to %d.", batch.count, kMaxBatch);
  }
  if (std::all_of(batch.sizes, batch.sizes + batch.count, [](size_t size) { return size == 0; })) {
    if (batch.failed_index != nullptr) *batch.failed_index = SIZE_MAX;
    return false;
  }
  NotNull(batch.dsts, "dsts");
  NotNull(batch.dst_maxes, "destMaxs");
  NotNull(batch.srcs, "srcs");
  NotNull(batch.attrs, "attrs");
  NotNull(batch.attr_starts, "attrsIndexes");
  for (size_t i = 0; i < batch.count; ++i) {
    if (batch.sizes[i] <= batch.dst_maxes[i]) continue;
    Refuse(ACL_ERROR_INVALID_PARAM, "sizes[%d] is %d, above its destMax, %d.", i, batch.sizes[i], batch.dst_maxes[i]);
  }
  for (size_t i = 0; i < std::min(batch.attr_count, batch.count); ++i) {
    const auto& reserved = batch.attrs[i].rsv;
    if (std::all_of(std::begin(reserved), std::end(reserved), [](uint8_t byte) { return byte == 0; })) continue;
    Refuse(ACL_ERROR_INVALID_PARAM, "attrs[%d].rsv is not all zeros.", i);
  }
  return true;
}

void CopyAclBatch(const Batch& batch) {
  if (CheckAclBatch(batch)) CopyBatch(batch);
}

void CopyAclBatchAsync(const Batch& batch, void* stream) {
  if (CheckAclBatch(batch)) CopyBatchAsync(batch, stream);
}

rtDataType_t ToReduceType(aclDataType type) {
  switch (type) {
    case ACL_FLOAT:
      return RT_DATA_TYPE_FP32;
    case ACL_FLOAT16:
      return RT_DATA_TYPE_FP16;
    case ACL_BF16:
      return RT_DATA_TYPE_BFP16;
    case ACL_INT4:
      return RT_DATA_TYPE_INT4;
    case ACL_INT8:
      return RT_DATA_TYPE_INT8;
    case ACL_INT16:
      return RT_DATA_TYPE_INT16;
    case ACL_INT32:
      return RT_DATA_TYPE_INT32;
    case ACL_UINT8:
      return RT_DATA_TYPE_UINT8;
    case ACL_UINT16:
      return RT_DATA_TYPE_UINT16;
    case ACL_UINT32:
      return RT_DATA_TYPE_UINT32;
    default:
      Refuse(ACL_ERROR_INVALID_PARAM, "type is %d, which no chip can reduce.", type);
  }
}

rtRandomNumDataType ToRandomType(aclDataType type) {
  // In the order of rtRandomNumDataType.
  constexpr aclDataType kTypes[] = {ACL_INT32, ACL_INT64, ACL_UINT32, ACL_UINT64, ACL_BF16, ACL_FLOAT16, ACL_FLOAT};
  const aclDataType* found = std::find(std::begin(kTypes), std::end(kTypes), type);
  if (found == std::end(kTypes)) Refuse(ACL_ERROR_INVALID_PARAM, "dataType is %d, which has no random numbers.", type);
  return static_cast<rtRandomNumDataType>(found - kTypes);
}

// RT_CMO_RESERVED for an unknown type.
rtCmoOpCode_t ToOperation(uint32_t type) {
  return static_cast<rtCmoOpCode_t>(RT_CMO_PREFETCH + std::min<uint32_t>(type, RT_CMO_RESERVED - RT_CMO_PREFETCH));
}

}  // namespace

SIMULATE(aclrtMemcpy2d, [](void* dst, uint64_t dst_pitch, const void* src, uint64_t src_pitch, uint64_t width,
                           uint64_t height, uint32_t kind) {
  Copy2d({dst, dst_pitch, src, src_pitch, width, height}, To2dKind(kind));
});
SIMULATE(aclrtMemcpy2dAsync, [](void* dst, uint64_t dst_pitch, const void* src, uint64_t src_pitch, uint64_t width,
                                uint64_t height, uint32_t kind, void* stream) {
  Copy2dAsync({dst, dst_pitch, src, src_pitch, width, height}, To2dKind(kind), stream);
});

SIMULATE(aclrtMemcpyBatch, [](void** dsts, size_t* dst_maxes, void** srcs, size_t* sizes, size_t count,
                              rtMemcpyBatchAttr* attrs, size_t* starts, size_t attr_count, size_t& failed_index) {
  CopyAclBatch({dsts, dst_maxes, srcs, sizes, count, attrs, starts, attr_count, &failed_index});
});
SIMULATE(aclrtMemcpyBatchV2, [](void** dsts, size_t* dst_maxes, void** srcs, size_t* sizes, size_t count,
                                rtMemcpyBatchAttr* attrs, size_t* starts, size_t attr_count) {
  CopyAclBatch({dsts, dst_maxes, srcs, sizes, count, attrs, starts, attr_count, nullptr});
});
SIMULATE(aclrtMemcpyBatchAsync,
         [](void** dsts, size_t* dst_maxes, void** srcs, size_t* sizes, size_t count, rtMemcpyBatchAttr* attrs,
            size_t* starts, size_t attr_count, size_t& failed_index, void* stream) {
           CopyAclBatchAsync({dsts, dst_maxes, srcs, sizes, count, attrs, starts, attr_count, &failed_index}, stream);
         });
SIMULATE(aclrtMemcpyBatchAsyncV2, [](void** dsts, size_t* dst_maxes, void** srcs, size_t* sizes, size_t count,
                                     rtMemcpyBatchAttr* attrs, size_t* starts, size_t attr_count, void* stream) {
  CopyAclBatchAsync({dsts, dst_maxes, srcs, sizes, count, attrs, starts, attr_count, nullptr}, stream);
});

SAME_AS(aclrtGetMemcpyDescSize, rtsGetMemcpyDescSize);
SAME_AS(aclrtSetMemcpyDesc, rtsSetMemcpyDesc);
SIMULATE(aclrtMemcpyAsyncWithDesc, [](Address descriptor, rtMemcpyKind kind, Given<Stream> stream) {
  CopyByDescriptor(descriptor, kind, stream);
});
SAME_AS(aclrtMemcpyAsyncWithOffset, rtMemcpyAsyncWithOffset);

SIMULATE(aclrtMemsetD32, SetWords);
SIMULATE(aclrtMemsetD32Async, SetWordsAsync);

SIMULATE(aclrtReduceAsync, [](Address dst, Address src, uint64_t bytes, rtRecudeKind_t kind, aclDataType type,
                              Stream& stream, void* reserved) {
  if (reserved != nullptr) Refuse(ACL_ERROR_INVALID_PARAM, "reserve must be null.");
  Reduce(dst, src, bytes, kind, ToReduceType(type), stream);
});

SIMULATE(aclrtRandomNumAsync, [](const aclrtRandomNumTaskInfo& info, void* stream, void* reserved) {
  auto twin = binding::Cast<rtRandomNumTaskInfo_t>(info);
  twin.dataType = ToRandomType(info.dataType);
  face::rtsLaunchRandomNumTask(&twin, stream, reserved);
});

SIMULATE(aclrtCmoAsync, [](Address address, size_t bytes, uint32_t type, void* stream) {
  face::rtCmoAsync(address, bytes, ToOperation(type), stream);
});
SIMULATE(aclrtCmoAsyncWithBarrier, [](Address address, size_t bytes, uint32_t type, uint32_t barrier, void* stream) {
  face::rtsCmoAsyncWithBarrier(address, bytes, ToOperation(type), barrier, stream);
});
SIMULATE(aclrtCmoWaitBarrier, [](const aclrtBarrierTaskInfo& info, void* stream, uint32_t flag) {
  rtBarrierTaskInfo_t twin = {static_cast<uint8_t>(info.barrierNum), {}};
  if (info.barrierNum == 0 || info.barrierNum > std::size(twin.cmoInfo)) {
    Refuse(ACL_ERROR_INVALID_PARAM, "barrierNum is %d. Give from 1 to %d.", info.barrierNum, std::size(twin.cmoInfo));
  }
  for (size_t i = 0; i < info.barrierNum; ++i) {
    twin.cmoInfo[i] = {static_cast<uint16_t>(ToOperation(info.cmoInfo[i].cmoType)), info.cmoInfo[i].barrierId};
  }
  face::rtsLaunchBarrierTask(&twin, stream, flag);
});
SIMULATE(aclrtCmoGetDescSize, [](size_t* bytes) {
  if (bytes == nullptr) RefuseParam("size is null.");
  *bytes = CacheDescriptorBytes();
});
SAME_AS(aclrtCmoSetDesc, rtsSetCmoDesc);
SIMULATE(aclrtCmoAsyncWithDesc, [](void* descriptor, uint32_t type, void* stream, const void* reserved) {
  face::rtsLaunchCmoAddrTask(descriptor, stream, ToOperation(type), reserved);
});

SAME_AS(aclrtMemFlush, rtFlushCache);
SAME_AS(aclrtMemInvalidate, rtInvalidCache);

}  // namespace ascend_fake::sim
