// rt*: 2D, batch and indirect copies, reductions, random numbers and cache operations.
#include "sim/dispatch/behaviour.h"
#include "sim/memory/builtin_tasks.h"
#include "sim/memory/features.h"
#include "sim/memory/shaped_copy.h"

namespace ascend_fake::sim {
namespace {

void RequireNull(const void* reserved, const char* name) {
  if (reserved != nullptr) Refuse(BadArgument(), "%s is reserved, and must be null.", name);
}

Rectangle RectangleOf(const rtMemcpy2DParams_t& params, const void* config) {
  if (params.width != 0 && params.height != 0) RequireNull(config, "config");
  return {params.dst, params.dstPitch, params.src, params.srcPitch, params.width, params.height};
}

void RequireBytes(uint64_t bytes) {
  if (bytes == 0) Refuse(BadArgument(), "The size is 0.");
}

}  // namespace

SIMULATE(rtMemcpy2d, [](void* dst, uint64_t dst_pitch, const void* src, uint64_t src_pitch, uint64_t width,
                        uint64_t height, rtMemcpyKind_t kind) {
  Copy2d({dst, dst_pitch, src, src_pitch, width, height}, kind);
});
SIMULATE(rtMemcpy2dAsync, [](void* dst, uint64_t dst_pitch, const void* src, uint64_t src_pitch, uint64_t width,
                             uint64_t height, rtMemcpyKind_t kind, void* stream) {
  Copy2dAsync({dst, dst_pitch, src, src_pitch, width, height}, kind, stream);
});
SIMULATE(rtsMemcpy2D, [](const rtMemcpy2DParams_t& params, void* config) {
  Copy2d(RectangleOf(params, config), To2dKind(params.kind));
});
SIMULATE(rtsMemcpy2DAsync, [](const rtMemcpy2DParams_t& params, void* config, void* stream) {
  Copy2dAsync(RectangleOf(params, config), To2dKind(params.kind), stream);
});

SIMULATE(rtsMemcpyBatch, [](void** dsts, void** srcs, size_t* sizes, size_t count, rtMemcpyBatchAttr* attrs,
                            size_t* starts, size_t attr_count, size_t* failed_index) {
  CopyBatch({dsts, nullptr, srcs, sizes, count, attrs, starts, attr_count, failed_index});
});
SIMULATE(rtsMemcpyBatchAsync,
         [](void** dsts, size_t* dst_maxes, void** srcs, size_t* sizes, size_t count, rtMemcpyBatchAttr* attrs,
            size_t* starts, size_t attr_count, size_t* failed_index, void* stream) {
           CopyBatchAsync({dsts, dst_maxes, srcs, sizes, count, attrs, starts, attr_count, failed_index}, stream);
         });

SIMULATE(rtsGetMemcpyDescSize, [](rtMemcpyKind kind, size_t& bytes) { bytes = CopyDescriptorBytes(kind); });
SIMULATE(rtsSetMemcpyDesc,
         [](Address descriptor, rtMemcpyKind kind, Address src, Address dst, size_t bytes, void* config) {
           RequireNull(config, "config");
           SetCopyDescriptor(descriptor, kind, src, dst, bytes);
         });
SIMULATE(rtsMemcpyAsyncWithDesc, [](Address descriptor, rtMemcpyKind kind, void* config, Stream& stream) {
  RequireNull(config, "config");
  CopyByDescriptor(descriptor, kind, stream);
});

SIMULATE(rtMemcpyAsyncPtr, CopyByAddressInfo);
SIMULATE(rtMemcpyAsyncPtrV2, [](void* info, uint64_t dst_max, uint64_t bytes, rtMemcpyKind_t kind, void* stream,
                                Address /*config*/) { CopyByAddressInfo(info, dst_max, bytes, kind, stream); });
SIMULATE(rtMemcpyD2DAddrAsync, CopyByOffsets);
SIMULATE(rtMemcpyAsyncWithOffset, [](void* dst_cell, uint64_t dst_max, uint64_t dst_offset, const void* src_cell,
                                     uint64_t bytes, uint64_t src_offset, rtMemcpyKind kind, void* stream) {
  if (bytes != 0 && kind != RT_MEMCPY_KIND_INNER_DEVICE_TO_DEVICE) {
    RefuseParam("kind is %d, not INNER_DEVICE_TO_DEVICE (6).", kind);
  }
  CopyByOffsets(dst_cell, dst_max, dst_offset, src_cell, bytes, src_offset, stream);
});

// The runtime does not look at destMax.
SIMULATE(rtReduceAsync, [](Address dst, uint64_t /*dst_max*/, Address src, uint64_t bytes, rtRecudeKind_t kind,
                           rtDataType_t type, Stream& stream) { Reduce(dst, src, bytes, kind, type, stream); });
SAME_AS(rtReduceAsyncWithCfg, rtReduceAsync);
SAME_AS(rtReduceAsyncWithCfgV2, rtReduceAsync);
SIMULATE(rtReduceAsyncV2, [](Address dst, uint64_t /*dst_max*/, Address src, uint64_t bytes, rtRecudeKind_t kind,
                             rtDataType_t type, Stream& stream, Address /*overflow*/) {
  RequireFeature(MemoryFeature::kReduceWithOverflow);
  if (kind != RT_MEMCPY_SDMA_AUTOMATIC_ADD) RefuseParam("kind is %d. This call only adds (10).", kind);
  Reduce(dst, src, bytes, kind, type, stream);
});
SIMULATE(rtsLaunchReduceAsyncTask, [](const rtReduceInfo_t& info, Stream& stream, const void* reserved) {
  RequireNull(reserved, "reserve");
  Reduce(NotNull(info.dst, "dst"), NotNull(info.src, "src"), info.count, info.kind, info.type, stream);
});

SIMULATE(rtsLaunchRandomNumTask, [](const rtRandomNumTaskInfo_t& info, Stream& stream, void* reserved) {
  if (reserved != nullptr) RefuseParam("reserve must be null.");
  GenerateRandomNumbers(info, stream);
});

SIMULATE(rtCmoTaskLaunch, [](const rtCmoTaskInfo_t& info, Stream& stream) {
  QueueCacheOperation(reinterpret_cast<void*>(info.sourceAddr), info.lengthInner, info.opCode, stream);
});
SIMULATE(rtsLaunchCmoTask, [](const rtCmoTaskCfg_t& config, Stream& stream, const void* reserved) {
  RequireNull(reserved, "reserve");
  QueueCacheOperation(reinterpret_cast<void*>(config.sourceAddr), config.lengthInner, config.cmoType, stream);
});
SIMULATE(rtCmoAsync, [](Address address, size_t bytes, uint32_t operation, Stream& stream) {
  RequireBytes(bytes);
  RequireFeature(MemoryFeature::kCacheTasks);
  if (!IsCacheOperation(operation)) RefuseOnThisChip();
  QueueCacheOperation(address, bytes, operation, stream);
});
SAME_AS(rtsCmoAsync, rtCmoAsync);
SIMULATE(rtsCmoAsyncWithBarrier,
         [](Address address, size_t bytes, uint32_t operation, uint32_t barrier, Stream& stream) {
           RequireFeature(MemoryFeature::kBarriers);
           if (bytes == 0) RefuseParam("The size is 0.");
           if (!IsCacheOperation(operation)) RefuseOnThisChip();
           if ((operation == RT_CMO_INVALID) != (barrier != 0)) {
             RefuseParam("The barrier id is %d. An invalidation needs one, and other operations take 0.", barrier);
           }
           QueueCacheOperation(address, bytes, operation, stream);
         });

SIMULATE(rtBarrierTaskLaunch, [](const rtBarrierTaskInfo_t& info, Stream& stream) { QueueBarrier(info, stream); });
SIMULATE(rtsLaunchBarrierTask, [](const rtBarrierTaskInfo_t& info, Stream& stream) {
  for (size_t i = 0; i < std::min<size_t>(info.logicIdNum, std::size(info.cmoInfo)); ++i) {
    if (info.cmoInfo[i].cmoType != RT_CMO_INVALID || info.cmoInfo[i].logicId == 0) {
      RefuseParam("Barrier %d must be of an invalidation, and have an id other than 0.", i);
    }
  }
  QueueBarrier(info, stream);
});

SIMULATE(rtsGetCmoDescSize, [](size_t& bytes) { bytes = CacheDescriptorBytes(); });
SIMULATE(rtsSetCmoDesc, SetCacheDescriptor);
SIMULATE(rtCmoAddrTaskLaunch, QueueCacheOperationByDescriptor);
SIMULATE(rtsLaunchCmoAddrTask, [](void* descriptor, Stream& stream, uint32_t operation, const void* reserved) {
  if (reserved != nullptr) RefuseParam("reserve must be null.");
  QueueCacheOperationByDescriptor(descriptor, CacheDescriptorBytes(), operation, stream);
});

// The host's caches and the device's always agree here.
ACCEPT(rtFlushCache, [](Address /*address*/, size_t bytes) { RequireBytes(bytes); });
SAME_AS(rtInvalidCache, rtFlushCache);
SAME_AS(rtsMemFlushCache, rtFlushCache);
SAME_AS(rtsMemInvalidCache, rtFlushCache);

}  // namespace ascend_fake::sim
