// Allocating, copying, setting and asking about plain memory.
#include <algorithm>
#include <cstring>
#include <thread>

#include "tests/memory/memory_test.h"

namespace ascend_fake {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr aclrtMemMallocPolicy kHugeFirst = ACL_MEM_MALLOC_HUGE_FIRST;

// Frees the buffer too.
size_t SizeGiven(void* buffer, aclError (*release)(void*) = aclrtFree) {
  size_t bytes = 0;
  EXPECT_OK(aclrtMemGetAddressRange(buffer, nullptr, &bytes));
  EXPECT_OK(release(buffer));
  return bytes;
}

size_t MallocSize(size_t bytes, int policy = kHugeFirst) {
  void* buffer = nullptr;
  EXPECT_OK(aclrtMalloc(&buffer, bytes, static_cast<aclrtMemMallocPolicy>(policy)));
  return SizeGiven(buffer);
}

class AllocationTest : public MemoryTest {
 protected:
  void* buffer_ = nullptr;
};

// MEM-001
TEST_F(AllocationTest, MostCallsNeedAContextButFreeingAndAttributesDoNot) {
  void* pinned = nullptr;
  ASSERT_OK(aclrtMalloc(&buffer_, 64, kHugeFirst));
  ASSERT_OK(aclrtMallocHost(&pinned, 64));
  std::thread([&] {
    void* other = nullptr;
    size_t size = 0;
    char key[65] = {};
    EXPECT_EQ(aclrtMalloc(nullptr, 64, kHugeFirst), kAclInvalid);
    for (const aclError result :
         {aclrtMalloc(&other, 64, kHugeFirst), aclrtMallocHost(&other, 64), aclrtMemcpy(buffer_, 8, pinned, 8, kH2D),
          aclrtMemset(buffer_, 8, 0, 8), aclrtGetMemInfo(ACL_HBM_MEM, &size, &size),
          aclrtHostRegisterV2(pinned, 64, ACL_HOST_REG_MAPPED), aclrtIpcMemGetExportKey(buffer_, 64, key, 65, 0)}) {
      EXPECT_EQ(result, ACL_ERROR_RT_CONTEXT_NULL);
    }
    EXPECT_EQ(LocationOf(buffer_).type, ACL_MEM_LOCATION_TYPE_DEVICE);
    EXPECT_OK(aclrtFree(buffer_));
    EXPECT_OK(aclrtFreeHost(pinned));
  }).join();
}

// MEM-004, MEM-005, MEM-008, MEM-022
TEST_F(AllocationTest, RefusesNullZeroAndOverflow) {
  for (auto* allocate :
       {aclrtMallocCached, aclrtMallocAlign32, static_cast<decltype(&aclrtMallocCached)>(aclrtMalloc)}) {
    EXPECT_EQ(allocate(nullptr, 64, kHugeFirst), kAclInvalid);
    EXPECT_EQ(allocate(&buffer_, 0, kHugeFirst), kAclInvalid);
    EXPECT_EQ(allocate(&buffer_, SIZE_MAX - 8, kHugeFirst), kAclInvalid);
  }
  EXPECT_EQ(rtMalloc(nullptr, 64, RT_MEMORY_HBM, 0), kRtInvalid);
  EXPECT_EQ(rtMalloc(&buffer_, 0, RT_MEMORY_HBM, 0), kRtInvalid);
  EXPECT_EQ(aclrtMallocHost(nullptr, 64), kAclInvalid);
  EXPECT_EQ(aclrtMallocHost(&buffer_, 0), kAclInvalid);
  EXPECT_EQ(aclrtMallocHostWithCfg(&buffer_, 0, nullptr), kAclInvalid);
  EXPECT_EQ(rtMallocHost(nullptr, 64, 0), kRtInvalid);
  EXPECT_EQ(rtMallocHost(&buffer_, 0, 0), kRtInvalid);
}

// MEM-006, MEM-013
TEST_F(AllocationTest, MallocPadsBy32) {
  EXPECT_EQ(MallocSize(1), 64U);
  EXPECT_EQ(MallocSize(32), 64U);
  EXPECT_EQ(MallocSize(33), 96U);
  EXPECT_EQ(MallocSize(33, ACL_MEM_MALLOC_HUGE1G_ONLY), 64U);
  ASSERT_OK(aclrtMallocCached(&buffer_, 33, ACL_MEM_MALLOC_HUGE_ONLY_P2P));
  EXPECT_EQ(SizeGiven(buffer_), 96U);
  SwitchTo(OnChip("Ascend950PR_9599"));
  EXPECT_EQ(MallocSize(33), 64U);
}

// MEM-007, MEM-023
TEST_F(AllocationTest, TheOtherAllocatorsOnlyRoundUp) {
  ASSERT_OK(aclrtMallocAlign32(&buffer_, 33, kHugeFirst));
  EXPECT_EQ(SizeGiven(buffer_), 64U);
  ASSERT_OK(aclrtMallocWithCfg(&buffer_, 33, kHugeFirst, nullptr));
  EXPECT_EQ(SizeGiven(buffer_), 64U);
  ASSERT_OK(aclrtMallocForTaskScheduler(&buffer_, 33, kHugeFirst, nullptr));
  EXPECT_EQ(SizeGiven(buffer_), 64U);
  ASSERT_OK(rtMalloc(&buffer_, 33, RT_MEMORY_HBM, 0));
  EXPECT_EQ(SizeGiven(buffer_), 64U);
  ASSERT_OK(aclrtMallocHost(&buffer_, 33));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer_) % 512, 0U);
  EXPECT_EQ(SizeGiven(buffer_, aclrtFreeHost), 64U);
}

// MEM-009
TEST_F(AllocationTest, DeviceMemoryIsAlignedIsNotZerosAndWaitsForNoStream) {
  uint8_t* pending = DeviceFilledWith(1);
  ASSERT_OK(aclrtMemsetAsync(pending, 64, 2, 64, stream_));
  const void* fresh = NewDeviceBuffer(64);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(fresh) % 64, 0U);
  EXPECT_NE(BytesAt(fresh, 64), Bytes(64, 0));
  EXPECT_EQ(BytesAt(pending, 64), Bytes(64, 1));
}

// MEM-003, MEM-010, MEM-085
TEST_F(AllocationTest, CapacityIsCountedAndRunsOut) {
  const size_t before = FreeDeviceBytes();
  EXPECT_EQ(before, CurrentChip().memory_bytes);
  ASSERT_OK(aclrtMallocAlign32(&buffer_, before - kMiB, kHugeFirst));
  EXPECT_EQ(FreeDeviceBytes(), kMiB);
  void* more = nullptr;
  EXPECT_EQ(aclrtMalloc(&more, kMiB, kHugeFirst), ACL_ERROR_RT_MEMORY_ALLOCATION);
  EXPECT_OK(aclrtFree(buffer_));

  size_t free_bytes = 1;
  size_t total = 1;
  EXPECT_OK(aclrtGetMemInfo(ACL_DDR_MEM, &free_bytes, &total));
  EXPECT_EQ(free_bytes + total, 0U);
  EXPECT_OK(rtMemGetInfo(&free_bytes, &total));
  EXPECT_EQ(free_bytes, before);

  aclrtMemUsageInfo usage[2] = {};
  size_t count = 0;
  NewDeviceBuffer(32);
  ASSERT_OK(aclrtGetMemUsageInfo(0, usage, 2, &count));
  EXPECT_EQ(count, 1U);
  EXPECT_EQ(usage[0].curMemSize, 64U);
  EXPECT_EQ(usage[0].memPeakSize, before - kMiB);
}

// MEM-011, MEM-012: page sizes go by the size alone, and no policy runs short before the device does.
TEST_F(AllocationTest, EveryPolicyActsAsHugeFirst) {
  aclrtPtrAttributes attributes = {};
  ASSERT_OK(aclrtPointerGetAttributes(NewDeviceBuffer(kMiB / 2), &attributes));
  EXPECT_EQ(attributes.pageSize, 4096U);
  ASSERT_OK(aclrtPointerGetAttributes(NewDeviceBuffer(kMiB + 1), &attributes));
  EXPECT_EQ(attributes.pageSize, kHugePage);
  EXPECT_EQ(MallocSize(64, ACL_MEM_MALLOC_HUGE_ONLY), 96U);
  EXPECT_EQ(MallocSize(64, ACL_MEM_MALLOC_NORMAL_ONLY | ACL_MEM_TYPE_HIGH_BAND_WIDTH), 96U);
  EXPECT_EQ(MallocSize(64, 77), 96U);
}

// MEM-014, MEM-015, MEM-024
TEST_F(AllocationTest, ChecksTheConfiguration) {
  aclrtMallocConfig config = {nullptr, 1};
  EXPECT_EQ(aclrtMallocWithCfg(&buffer_, 64, kHugeFirst, &config), kAclInvalid);
  EXPECT_EQ(aclrtMallocHostWithCfg(&buffer_, 64, &config), kRtInvalid);
  config.numAttrs = 0;
  EXPECT_EQ(aclrtMallocWithCfg(&buffer_, 64, kHugeFirst, &config), kRtInvalid);

  aclrtMallocAttribute attribute = {ACL_RT_MEM_ATTR_VA_FLAG, {}};
  config = {&attribute, 1};
  EXPECT_EQ(aclrtMallocWithCfg(&buffer_, 64, kHugeFirst, &config), kRtInvalid);
  ASSERT_OK(aclrtMallocHostWithCfg(&buffer_, 64, &config));
  EXPECT_OK(aclrtFreeHost(buffer_));
  attribute.attr = ACL_RT_MEM_ATTR_DEVICE_ID;
  attribute.value.deviceId = 1;
  EXPECT_EQ(aclrtMallocWithCfg(&buffer_, 64, kHugeFirst, &config), kRtInvalid);
  EXPECT_EQ(aclrtMallocHostWithCfg(&buffer_, 64, &config), kRtInvalid);
  attribute.value.deviceId = 0;
  ASSERT_OK(aclrtMallocWithCfg(&buffer_, 64, kHugeFirst, &config));
  EXPECT_OK(aclrtFree(buffer_));
}

// MEM-016
TEST_F(AllocationTest, FreeingNullIsRefused) {
  for (auto* release : {aclrtFree, aclrtFreeHost, aclrtFreeWithDevSync, aclrtFreeHostWithDevSync}) {
    EXPECT_EQ(release(nullptr), kAclInvalid);
  }
  EXPECT_EQ(rtFree(nullptr), kRtInvalid);
  EXPECT_EQ(rtFreeHost(nullptr), kRtInvalid);
}

// MEM-017
TEST_F(AllocationTest, FreeingUnderUnfinishedWorkSucceedsAndIsAFinding) {
  ExpectFinding(FindingId::kUseAfterFree);
  const size_t before = FreeDeviceBytes();
  ASSERT_OK(aclrtMalloc(&buffer_, 64, kHugeFirst));
  ASSERT_OK(aclrtMemsetAsync(buffer_, 64, 0, 64, stream_));
  EXPECT_OK(aclrtFree(buffer_));
  EXPECT_EQ(FreeDeviceBytes(), before);
}

// MEM-018, MEM-019, MEM-025
TEST_F(AllocationTest, BadFreesAreRefusedAndAreFindings) {
  for (const char* detail : {"foreign", "interior", "double", "wrong-family"}) ExpectFinding(WithDetail(detail));
  int local = 0;
  ASSERT_OK(aclrtMalloc(&buffer_, 64, kHugeFirst));
  EXPECT_EQ(aclrtFree(&local), kRtInvalid);
  EXPECT_EQ(aclrtFreeHost(&local), kRtInvalid);
  EXPECT_EQ(aclrtFree(static_cast<char*>(buffer_) + 8), kRtInvalid);
  EXPECT_EQ(aclrtFreeHost(buffer_), kRtInvalid);
  EXPECT_EQ(aclrtFree(NewPinnedBuffer(64)), kRtInvalid);
  EXPECT_OK(aclrtFree(buffer_));
  EXPECT_EQ(aclrtFree(buffer_), kRtInvalid);
  ASSERT_OK(aclrtMemAllocManaged(&buffer_, 64, ACL_RT_MEM_ATTACH_GLOBAL));
  EXPECT_EQ(aclrtFreeHost(buffer_), kRtInvalid);
  EXPECT_OK(aclrtFree(buffer_));
}

// MEM-020
TEST_F(AllocationTest, FreeWithDevSyncWaitsAndFreesNothingAfterAnError) {
  void* pinned = nullptr;
  ASSERT_OK(aclrtMalloc(&buffer_, 64, kHugeFirst));
  ASSERT_OK(aclrtMallocHost(&pinned, 64));
  ASSERT_OK(aclrtMemcpyAsync(pinned, 64, buffer_, 64, kD2H, stream_));
  EXPECT_OK(aclrtFreeHostWithDevSync(pinned));
  ASSERT_OK(Enqueue(stream_, "faulty", Kernel().FailsWith(ACL_ERROR_RT_AICORE_EXCEPTION)));
  EXPECT_EQ(aclrtFreeWithDevSync(buffer_), ACL_ERROR_RT_AICORE_EXCEPTION);
  ASSERT_OK(aclrtMemsetAsync(buffer_, 64, 0, 64, stream_));
  EXPECT_OK(aclrtFreeWithDevSync(buffer_));
}

// MEM-021
TEST_F(AllocationTest, FlushAndInvalidateOnlyCheck) {
  uint8_t* device = DeviceFilledWith(3);
  for (auto* call : {aclrtMemFlush, aclrtMemInvalidate}) {
    EXPECT_EQ(call(nullptr, 64), kAclInvalid);
    EXPECT_EQ(call(device, 0), kAclInvalid);
    EXPECT_OK(call(device, 64));
  }
  EXPECT_EQ(BytesAt(device, 64), Bytes(64, 3));
}

// MEM-084
TEST_F(AllocationTest, GetMemInfoChecksItsArguments) {
  size_t size = 0;
  EXPECT_EQ(aclrtGetMemInfo(ACL_HBM_MEM, nullptr, &size), kAclInvalid);
  EXPECT_EQ(rtMemGetInfoEx(RT_MEMORYINFO_HBM, &size, nullptr), kRtInvalid);
  EXPECT_EQ(aclrtGetMemInfo(static_cast<aclrtMemAttr>(18), &size, &size), ACL_ERROR_RT_INVALID_MEMORY_TYPE);
}

// MEM-086, MEM-087
TEST_F(AllocationTest, AttributesTellTheFourKindsApart) {
  aclrtPtrAttributes attributes = {};
  EXPECT_EQ(aclrtPointerGetAttributes(nullptr, &attributes), kAclInvalid);
  EXPECT_EQ(aclrtPointerGetAttributes(&attributes, nullptr), kAclInvalid);
  EXPECT_EQ(rtPointerGetAttributes(nullptr, &attributes), kRtInvalid);

  ASSERT_OK(aclrtSetDevice(2));
  const char* device = NewDeviceBuffer<char>(64);
  EXPECT_EQ(LocationOf(device + 9).type, ACL_MEM_LOCATION_TYPE_DEVICE);
  EXPECT_EQ(LocationOf(device + 9).id, 2U);
  const void* pinned = NewPinnedBuffer(64);
  EXPECT_EQ(LocationOf(pinned).type, ACL_MEM_LOCATION_TYPE_HOST);
  EXPECT_EQ(LocationOf(pinned).id, 0U);
  EXPECT_EQ(LocationOf(&attributes).type, ACL_MEM_LOCATION_TYPE_UNREGISTERED);
  ASSERT_OK(aclrtMemAllocManaged(&buffer_, 64, ACL_RT_MEM_ATTACH_GLOBAL));
  EXPECT_EQ(LocationOf(Keep(buffer_, aclrtFree)).type, ACL_MEM_LOCATION_TYPE_MANAGED);

  rtPointerAttributes_t old = {RT_MEMORY_TYPE_USER, RT_MEMORY_LOC_HOST, 0, 0};
  ASSERT_OK(rtPointerGetAttributes(&old, device));
  EXPECT_EQ(old.memoryType, RT_MEMORY_TYPE_DEVICE);
  EXPECT_EQ(old.deviceID, 2U);
}

// MEM-088
TEST_F(AllocationTest, AnInteriorPointerResolvesToItsBlock) {
  auto* device = NewDeviceBuffer<char>(256);
  EXPECT_EQ(aclrtMemGetAddressRange(nullptr, &buffer_, nullptr), kAclInvalid);
  EXPECT_EQ(aclrtMemGetAddressRange(device, nullptr, nullptr), kRtInvalid);
  EXPECT_EQ(aclrtMemGetAddressRange(&buffer_, &buffer_, nullptr), kRtInvalid);
  EXPECT_OK(aclrtMemGetAddressRange(device + 200, &buffer_, nullptr));
  EXPECT_EQ(buffer_, device);
}

TEST_F(AllocationTest, CheckMemTypeNeedsEveryAddressToMatch) {
  ASSERT_OK(rtDvppMalloc(&buffer_, 64, 0));
  void* addresses[] = {NewDeviceBuffer(64), Keep(buffer_, aclrtFree), NewPinnedBuffer(64)};
  const auto matches = [&](uint32_t count, uint32_t types) {
    uint32_t result = 7;
    EXPECT_OK(aclrtCheckMemType(addresses, count, types, &result, 0));
    return result;
  };
  EXPECT_EQ(matches(1, ACL_RT_MEM_TYPE_DEV), 1U);
  EXPECT_EQ(matches(2, ACL_RT_MEM_TYPE_DEV), 0U);
  EXPECT_EQ(matches(2, ACL_RT_MEM_TYPE_DEV | ACL_RT_MEM_TYPE_DVPP), 1U);
  EXPECT_EQ(matches(3, ACL_RT_MEM_TYPE_DEV | ACL_RT_MEM_TYPE_DVPP), 0U);
}

TEST_F(AllocationTest, AdviceNeedsAnAllocatedRangeAndNoChipTranslatesAddresses) {
  void* device = NewDeviceBuffer(64);
  EXPECT_OK(rtMemAdvise(device, 64, 0));
  EXPECT_OK(rtMemSetRC(device, 64, 2));
  EXPECT_EQ(rtMemAdvise(device, 4096, 0), kRtInvalid);
  EXPECT_EQ(rtMemSetRC(nullptr, 64, 2), kRtInvalid);
  bool needed = true;
  EXPECT_OK(rtNeedDevVA2PA(&needed));
  EXPECT_FALSE(needed);
  EXPECT_EQ(rtDevVA2PA(0, 0, stream_, true), kUnsupported);
}

class CopyTest : public MemoryTest {
 protected:
  CopyTest() { std::memset(pinned_, 2, 64); }

  aclError Async(void* dst, const void* src, aclrtMemcpyKind kind) {
    return aclrtMemcpyAsync(dst, 64, src, 64, kind, stream_);
  }
  void Synchronize() { EXPECT_OK(aclrtSynchronizeStream(stream_)); }

  uint8_t* device_ = DeviceFilledWith(1);
  uint8_t* pinned_ = NewPinnedBuffer<uint8_t>(64);
  Bytes pageable_ = Bytes(64, 3);
};

// MEM-002
TEST_F(CopyTest, TheStreamMustBeLiveAndOfThisContext) {
  ExpectFinding(FindingId::kInvalidHandle);
  aclrtStream gone = nullptr;
  ASSERT_OK(aclrtCreateStream(&gone));
  ASSERT_OK(aclrtDestroyStream(gone));
  EXPECT_EQ(aclrtMemcpyAsync(device_, 64, pinned_, 64, kH2D, gone), ACL_ERROR_RT_INVALID_HANDLE);
  EXPECT_OK(aclrtMemcpyAsync(device_, 64, pinned_, 64, kH2D, nullptr));
  EXPECT_EQ(TasksOn(nullptr).size(), 1U);
  ASSERT_OK(aclrtSetDevice(1));
  EXPECT_EQ(Async(device_, pinned_, kH2D), ACL_ERROR_RT_STREAM_CONTEXT);
  EXPECT_EQ(aclrtMemsetAsync(device_, 64, 0, 64, stream_), ACL_ERROR_RT_STREAM_CONTEXT);
}

// MEM-034, MEM-035, MEM-036, MEM-037
TEST_F(CopyTest, ChecksItsArgumentsUnlessThereIsNothingToCopy) {
  EXPECT_OK(aclrtMemcpy(nullptr, 0, nullptr, 0, kInner));
  EXPECT_OK(aclrtMemcpyAsync(nullptr, 0, nullptr, 0, kInner, device_));
  EXPECT_EQ(aclrtMemcpy(nullptr, 64, pinned_, 64, kH2D), kAclInvalid);
  EXPECT_EQ(Async(device_, nullptr, kH2D), kAclInvalid);
  EXPECT_EQ(rtMemcpy(device_, 64, nullptr, 64, RT_MEMCPY_HOST_TO_DEVICE), kRtInvalid);
  EXPECT_EQ(aclrtMemcpy(device_, 64, pinned_, 64, kInner), kAclInvalid);
  EXPECT_EQ(Async(device_, pinned_, ACL_MEMCPY_INTER_DEVICE_TO_DEVICE), kAclInvalid);
  EXPECT_EQ(rtMemcpy(device_, 64, pinned_, 64, RT_MEMCPY_RESERVED), kRtInvalid);
  EXPECT_EQ(aclrtMemcpy(device_, 63, pinned_, 64, kH2D), kRtInvalid);
  EXPECT_EQ(aclrtMemcpyAsync(device_, 63, pinned_, 64, kH2D, stream_), kRtInvalid);
  EXPECT_THAT(TasksOn(stream_), IsEmpty());
}

// MEM-038, MEM-039, MEM-053
TEST_F(CopyTest, OverlappingAndUnalignedCopiesMoveTheBytes) {
  uint8_t* bytes = DeviceCopyOf(Bytes{1, 2, 3, 4, 5});
  EXPECT_OK(aclrtMemcpy(bytes, 5, bytes, 5, kD2D));
  EXPECT_OK(aclrtMemcpyAsync(bytes, 5, bytes, 5, kD2D, stream_));
  EXPECT_THAT(TasksOn(stream_), IsEmpty());
  EXPECT_EQ(Async(pinned_, pinned_, kH2H), kUnsupported);
  EXPECT_OK(aclrtMemcpyAsync(bytes + 1, 4, bytes, 4, kD2D, stream_));
  Synchronize();
  EXPECT_EQ(BytesAt(bytes, 5), (Bytes{1, 1, 2, 3, 4}));
}

// MEM-040, MEM-041, MEM-081
TEST_F(CopyTest, BlockingCallsIgnoreTheKindAndWaitForNoStream) {
  uint8_t* pending = DeviceFilledWith(1);
  ASSERT_OK(aclrtMemsetAsync(pending, 64, 9, 64, stream_));
  EXPECT_OK(aclrtMemcpy(device_, 64, pageable_.data(), 64, kD2H));
  EXPECT_EQ(BytesAt(device_, 64), pageable_);
  EXPECT_OK(aclrtMemcpy(pageable_.data(), 64, pinned_, 64, kH2H));
  EXPECT_EQ(pageable_, Bytes(64, 2));
  EXPECT_OK(aclrtMemset(device_, 64, 0x1234, 64));
  EXPECT_EQ(BytesAt(device_, 64), Bytes(64, 0x34));
  EXPECT_EQ(BytesAt(pending, 64), Bytes(64, 1));
}

// MEM-042, MEM-054
TEST_F(CopyTest, LeavingTheAllocationIsAFindingAndAnError) {
  ExpectFinding(FindingId::kOutOfBounds);
  uint8_t* large = DeviceFilledWith(5, 256);
  EXPECT_EQ(aclrtMemcpy(device_, 256, large, 256, kD2D), kRtInvalid);
  EXPECT_OK(aclrtMemcpyAsync(device_, 256, large, 256, kD2D, stream_));
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_SYS_DMA);
  EXPECT_EQ(BytesAt(device_, 64), Bytes(64, 1));
}

// MEM-043
TEST_F(CopyTest, BlockingCallsAreRefusedDuringAnAbort) {
  struct Seen {
    void* device;
    std::vector<aclError> copies;
    std::vector<aclError> sets;
  } seen = {device_, {}, {}};
  const auto callback = [](int32_t /*device*/, aclrtDeviceTaskAbortStage /*stage*/, uint32_t /*timeout*/,
                           void* context) {
    auto& results = *static_cast<Seen*>(context);
    results.copies.push_back(aclrtMemcpy(results.device, 1, "", 1, kH2D));
    results.sets.push_back(aclrtMemset(results.device, 1, 0, 1));
    return 0;
  };
  ASSERT_OK(aclrtSetDeviceTaskAbortCallback("test", callback, &seen));
  ASSERT_OK(aclrtDeviceTaskAbort(0, 0));
  EXPECT_THAT(seen.copies, Contains(ACL_ERROR_RT_DEVICE_TASK_ABORT));
  EXPECT_EQ(seen.sets, seen.copies);
}

// MEM-045, MEM-056
TEST_F(CopyTest, PinnedAndDeviceEndsAreReadWhenTheTaskRunsWhateverTheKind) {
  uint8_t* other = DeviceFilledWith(0);
  EXPECT_OK(Async(device_, pinned_, kD2H));
  EXPECT_OK(aclrtMemcpyAsyncWithCondition(other, 64, device_, 64, kH2H, stream_));
  EXPECT_EQ(BytesAt(other, 64), Bytes(64, 0));
  Synchronize();
  EXPECT_EQ(BytesAt(other, 64), Bytes(64, 2));
}

// MEM-046, MEM-047
TEST_F(CopyTest, APageableEndRefusesAKindThatContradictsIt) {
  for (const aclrtMemcpyKind kind : {kH2H, kH2D, kD2H, kD2D, ACL_MEMCPY_DEFAULT}) {
    EXPECT_EQ(Async(device_, pageable_.data(), kind), kind == kH2H || kind == kD2H ? kRtInvalid : ACL_SUCCESS) << kind;
    EXPECT_EQ(Async(pageable_.data(), device_, kind), kind == kH2H || kind == kH2D ? kRtInvalid : ACL_SUCCESS) << kind;
    Synchronize();
  }
}

// MEM-048, MEM-049
TEST_F(CopyTest, HostToHostIsNotQueued) {
  Bytes other(64);
  EXPECT_EQ(Async(NewPinnedBuffer(64), pinned_, kH2D), kUnsupported);
  EXPECT_EQ(Async(other.data(), pinned_, kH2H), kUnsupported);
  EXPECT_EQ(Async(other.data(), pageable_.data(), ACL_MEMCPY_DEFAULT), kUnsupported);
  EXPECT_EQ(Async(other.data(), pinned_, kD2H), kRtInvalid);
  EXPECT_EQ(Async(pinned_, other.data(), kH2D), kRtInvalid);
  EXPECT_OK(Async(other.data(), pinned_, kH2D));
  EXPECT_EQ(other, Bytes(64, 2));
  EXPECT_OK(Async(pinned_, pageable_.data(), kD2H));
  EXPECT_EQ(BytesAt(pinned_, 64), pageable_);
}

// MEM-050
TEST_F(CopyTest, APageableCopyDrainsItsStreamFirst) {
  ASSERT_OK(aclrtMemsetAsync(device_, 64, 7, 64, stream_));
  EXPECT_OK(Async(pageable_.data(), device_, kD2H));
  EXPECT_EQ(pageable_, Bytes(64, 7));

  ASSERT_OK(Enqueue(stream_, "faulty", Kernel().FailsWith(ACL_ERROR_RT_AICORE_EXCEPTION)));
  EXPECT_EQ(Async(device_, pageable_.data(), kH2D), ACL_ERROR_RT_AICORE_EXCEPTION);

  pageable_.assign(64, 8);
  EXPECT_OK(Async(device_, pageable_.data(), kD2D));
  EXPECT_EQ(BytesAt(device_, 64), Bytes(64, 7));
  Synchronize();
  EXPECT_EQ(BytesAt(device_, 64), Bytes(64, 8));
}

// MEM-052
TEST_F(CopyTest, AStagedCopySavesItsSourceDuringTheCall) {
  constexpr aclrtMemcpyKind kStaged = ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE;
  EXPECT_EQ(Async(device_, DeviceFilledWith(0), kStaged), kRtInvalid);
  EXPECT_EQ(Async(pinned_, pageable_.data(), kStaged), kRtInvalid);
  EXPECT_OK(Async(device_, pageable_.data(), kStaged));
  pageable_.assign(64, 0);
  EXPECT_EQ(BytesAt(device_, 64), Bytes(64, 1));
  Synchronize();
  EXPECT_EQ(BytesAt(device_, 64), Bytes(64, 3));
}

// MEM-055
TEST_F(CopyTest, ALongCopyTakesATaskIdForEach64MiB) {
  constexpr size_t kBytes = 64 * kMiB + 1;
  uint32_t first = 0;
  uint32_t last = 0;
  aclrtStream discarded = nullptr;
  ASSERT_OK(aclrtCreateStream(&discarded));
  ASSERT_OK(aclrtMemsetAsync(device_, 64, 0, 64, discarded));
  ASSERT_OK(aclrtGetThreadLastTaskId(&first));
  ASSERT_OK(aclrtMemcpyAsync(NewPinnedBuffer(kBytes), kBytes, NewDeviceBuffer(kBytes), kBytes, kD2H, discarded));
  ASSERT_OK(aclrtGetThreadLastTaskId(&last));
  EXPECT_EQ(last - first, 2U);
  EXPECT_OK(aclrtDestroyStreamForce(discarded));
}

// MEM-057
TEST_F(CopyTest, WithoutCheckKindQueuesEvenAPageableCopy) {
  EXPECT_EQ(rtMemcpyAsyncWithoutCheckKind(device_, 64, pinned_, 64, RT_MEMCPY_DEFAULT, stream_), kRtInvalid);
  EXPECT_OK(rtMemcpyAsyncWithoutCheckKind(device_, 64, pageable_.data(), 64, RT_MEMCPY_HOST_TO_DEVICE, stream_));
  EXPECT_EQ(BytesAt(device_, 64), Bytes(64, 1));
  Synchronize();
  EXPECT_EQ(BytesAt(device_, 64), pageable_);
}

// MEM-058
TEST_F(CopyTest, ACopyBetweenDevicesNeedsNoPeerAccess) {
  ASSERT_OK(aclrtSetDevice(1));
  uint8_t* remote = DeviceFilledWith(0);
  EXPECT_OK(aclrtMemcpy(remote, 64, device_, 64, kD2D));
  EXPECT_EQ(BytesAt(remote, 64), Bytes(64, 1));
}

// MEM-079, MEM-080
TEST_F(CopyTest, SetsCheckTheirArguments) {
  EXPECT_OK(aclrtMemset(nullptr, 0, 0, 0));
  EXPECT_OK(aclrtMemsetAsync(nullptr, 0, 0, 0, stream_));
  EXPECT_EQ(aclrtMemset(nullptr, 8, 0, 8), kAclInvalid);
  EXPECT_EQ(aclrtMemsetAsync(nullptr, 8, 0, 8, stream_), kAclInvalid);
  EXPECT_EQ(rtMemset(nullptr, 8, 0, 8), kRtInvalid);
  EXPECT_EQ(aclrtMemset(device_, 8, 0, 9), kRtInvalid);
  EXPECT_EQ(aclrtMemsetAsync(device_, 8, 0, 9, stream_), kRtInvalid);
  EXPECT_THAT(RecentError(), HasSubstr("9"));
}

// MEM-082
TEST_F(CopyTest, AQueuedSetOfHostMemoryHappensDuringTheCall) {
  EXPECT_OK(aclrtMemsetAsync(device_, 64, 6, 64, stream_));
  EXPECT_OK(aclrtMemsetAsync(pinned_, 64, 6, 64, stream_));
  EXPECT_EQ(pinned_[63], 6);
  EXPECT_EQ(BytesAt(device_, 64), Bytes(64, 1));
  Synchronize();
  EXPECT_EQ(BytesAt(device_, 64), Bytes(64, 6));
}

// MEM-083
TEST_F(CopyTest, Sets32BitWords) {
  constexpr uint32_t kWord = 0x01020304;
  EXPECT_OK(aclrtMemsetD32(nullptr, 0, kWord, 0));
  EXPECT_EQ(aclrtMemsetD32(nullptr, 64, kWord, 1), kAclInvalid);
  EXPECT_EQ(aclrtMemsetD32(device_ + 2, 8, kWord, 1), kAclInvalid);
  EXPECT_EQ(aclrtMemsetD32(device_, 7, kWord, 2), kAclInvalid);
  EXPECT_EQ(aclrtMemsetD32(device_, 64, kWord, SIZE_MAX / 4 + 2), kAclInvalid);
  EXPECT_EQ(aclrtMemsetD32Async(pageable_.data(), 64, kWord, 1, stream_), kAclInvalid);

  EXPECT_OK(aclrtMemsetD32(device_, 64, kWord, 1));
  EXPECT_OK(aclrtMemsetD32Async(device_ + 4, 60, kWord, 1, stream_));
  EXPECT_OK(aclrtMemsetD32Async(pinned_, 64, kWord, 1, stream_));
  EXPECT_EQ(BytesAt(pinned_, 5), (Bytes{4, 3, 2, 1, 2}));
  EXPECT_EQ(BytesAt(device_, 9), (Bytes{4, 3, 2, 1, 1, 1, 1, 1, 1}));
  Synchronize();
  EXPECT_EQ(BytesAt(device_, 9), (Bytes{4, 3, 2, 1, 4, 3, 2, 1, 1}));
}

}  // namespace
}  // namespace ascend_fake
