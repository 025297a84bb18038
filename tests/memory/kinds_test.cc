// Registered, managed, pooled and virtual memory; allocators and data buffers.
#include <sys/resource.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include "tests/memory/memory_test.h"

namespace ascend_fake {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class RegistrationTest : public MemoryTest {
 protected:
  static constexpr size_t kPage = 4096;

  std::unique_ptr<uint8_t, void (*)(void*)> pages_ = {static_cast<uint8_t*>(std::aligned_alloc(kPage, 2 * kPage)),
                                                      std::free};
  uint8_t* host_ = pages_.get();
  void* alias_ = nullptr;
};

// MEM-026, MEM-027, MEM-028, MEM-030
TEST_F(RegistrationTest, ChecksItsArguments) {
  EXPECT_EQ(aclrtHostRegister(nullptr, kPage, ACL_HOST_REGISTER_MAPPED, &alias_), kAclInvalid);
  EXPECT_EQ(aclrtHostRegisterV2(host_, 0, ACL_HOST_REG_MAPPED), kAclInvalid);
  EXPECT_EQ(aclrtHostUnregister(nullptr), kAclInvalid);
  EXPECT_EQ(rtHostRegisterV2(host_, 0, ACL_HOST_REG_MAPPED), kRtInvalid);
  EXPECT_EQ(aclrtHostRegister(host_, kPage, static_cast<aclrtHostRegisterType>(1), &alias_), kUnsupported);
  EXPECT_EQ(aclrtHostRegisterV2(host_, kPage, 0), kRtInvalid);
  EXPECT_EQ(aclrtHostRegisterV2(host_, kPage, ACL_HOST_REG_MAPPED | 1), kRtInvalid);
  EXPECT_EQ(aclrtHostRegisterV2(host_, SIZE_MAX, ACL_HOST_REG_MAPPED), kRtInvalid);
  EXPECT_EQ(aclrtHostRegisterV2(host_ + 64, kPage, ACL_HOST_REG_MAPPED), kRtInvalid);
  EXPECT_EQ(aclrtHostRegisterV2(NewPinnedBuffer(kPage), kPage, ACL_HOST_REG_PINNED), kRtInvalid);
}

// MEM-029, MEM-032
TEST_F(RegistrationTest, ARangeIsRegisteredOnceAndUnregisteredByItsBase) {
  for (uint8_t* base : {host_, NewPinnedBuffer<uint8_t>(2 * kPage)}) {
    ASSERT_OK(aclrtHostRegisterV2(base + kPage, kPage, ACL_HOST_REG_MAPPED));
    EXPECT_EQ(aclrtHostRegisterV2(base, kPage + 1, ACL_HOST_REG_MAPPED), ACL_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    EXPECT_OK(aclrtHostRegisterV2(base, kPage, ACL_HOST_REG_MAPPED));
    EXPECT_EQ(aclrtHostUnregister(base + 8), ACL_ERROR_HOST_MEMORY_NOT_REGISTERED);
    EXPECT_OK(aclrtHostUnregister(base));
    EXPECT_OK(aclrtHostUnregister(base + kPage));
    EXPECT_EQ(aclrtHostUnregister(base), ACL_ERROR_HOST_MEMORY_NOT_REGISTERED);
  }
}

// MEM-031: the alias is the host's own address, so a copy takes it too.
TEST_F(RegistrationTest, ARangeCountsAsPinnedAndKernelsReachIt) {
  host_[0] = host_[1] = 0;
  ASSERT_OK(aclrtHostRegister(host_, kPage, ACL_HOST_REGISTER_MAPPED, &alias_));
  EXPECT_EQ(LocationOf(host_ + 1).type, ACL_MEM_LOCATION_TYPE_HOST);
  ASSERT_OK(Enqueue(stream_, "store", Kernel().Runs([](KernelCall& call) { call.Out<uint8_t>(0, 1)[0] = 4; }), alias_));
  ASSERT_OK(aclrtMemcpyAsync(host_ + 1, 1, DeviceFilledWith(5), 1, kD2H, stream_));
  EXPECT_FALSE(TasksOn(stream_).back().ran());
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Bytes(host_, host_ + 2), (Bytes{4, 5}));
  EXPECT_OK(aclrtHostUnregister(host_));
  EXPECT_EQ(LocationOf(host_).type, ACL_MEM_LOCATION_TYPE_UNREGISTERED);
}

// MEM-033
TEST_F(RegistrationTest, OnlyAMappedRangeHasADevicePointer) {
  ASSERT_OK(aclrtHostRegisterV2(host_, kPage, ACL_HOST_REG_PINNED));
  ASSERT_OK(aclrtHostRegisterV2(host_ + kPage, kPage, ACL_HOST_REG_PINNED | ACL_HOST_REG_MAPPED));
  EXPECT_EQ(aclrtHostGetDevicePointer(host_ + kPage, &alias_, 1), kAclInvalid);
  EXPECT_EQ(rtHostGetDevicePointer(host_ + kPage, &alias_, 1), kRtInvalid);
  EXPECT_EQ(aclrtHostGetDevicePointer(host_, &alias_, 0), kRtInvalid);
  EXPECT_OK(aclrtHostGetDevicePointer(host_ + kPage + 8, &alias_, 0));
  EXPECT_EQ(alias_, host_ + kPage + 8);
  EXPECT_OK(aclrtHostUnregister(host_));
  EXPECT_OK(aclrtHostUnregister(host_ + kPage));
}

TEST_F(RegistrationTest, UnregisteringUnderUnfinishedWorkIsAFinding) {
  ExpectFinding(FindingId::kUseAfterFree);
  ASSERT_OK(aclrtHostRegisterV2(host_, kPage, ACL_HOST_REG_PINNED));
  ASSERT_OK(aclrtMemcpyAsync(host_, 1, DeviceFilledWith(5), 1, kD2H, stream_));
  EXPECT_OK(aclrtHostUnregister(host_));
}

class ManagedTest : public MemoryTest {
 protected:
  static constexpr aclrtMemManagedLocation kDevice1 = {ACL_MEM_LOCATIONTYPE_DEVICE, 1};
  static constexpr aclrtMemManagedLocation kHost = {ACL_MEM_LOCATIONTYPE_HOST, 0};

  ManagedTest() {
    void* address = nullptr;
    EXPECT_OK(aclrtMemAllocManaged(&address, kHugePage + 1, ACL_RT_MEM_ATTACH_GLOBAL));
    managed_ = static_cast<uint8_t*>(Keep(address, aclrtFree));
  }

  std::vector<int32_t> Attribute(aclrtMemManagedRangeAttribute attribute, size_t bytes, size_t count = 1) {
    std::vector<int32_t> values(count);
    EXPECT_OK(aclrtMemManagedGetAttr(attribute, managed_, bytes, values.data(), count * sizeof(int32_t)));
    return values;
  }

  uint8_t* managed_;
};

// MEM-114
TEST_F(ManagedTest, ComesInHugePages) {
  void* address = nullptr;
  size_t bytes = 0;
  EXPECT_EQ(aclrtMemAllocManaged(nullptr, 64, ACL_RT_MEM_ATTACH_GLOBAL), kAclInvalid);
  EXPECT_EQ(aclrtMemAllocManaged(&address, 64, 0), kAclInvalid);
  EXPECT_EQ(aclrtMemAllocManaged(&address, 0, ACL_RT_MEM_ATTACH_GLOBAL), kRtInvalid);
  EXPECT_OK(aclrtMemGetAddressRange(managed_, nullptr, &bytes));
  EXPECT_EQ(bytes, 2 * kHugePage);
}

// MEM-115
TEST_F(ManagedTest, IsCopiedAndSetInStreamOrder) {
  managed_[0] = 1;
  ASSERT_OK(aclrtMemsetAsync(managed_, 1, 6, 1, stream_));
  ASSERT_OK(aclrtMemcpyAsync(managed_ + 1, 1, managed_, 1, ACL_MEMCPY_DEFAULT, stream_));
  EXPECT_FALSE(TasksOn(stream_).front().ran());
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(managed_[1], 6);
}

// MEM-116
TEST_F(ManagedTest, AdviceAndPrefetchesCheckTheirArguments) {
  const aclrtMemManagedLocation absent = {ACL_MEM_LOCATIONTYPE_DEVICE, 8};
  EXPECT_EQ(aclrtMemManagedAdvise(nullptr, 1, ACL_MEM_ADVISE_SET_READ_MOSTLY, kHost), kAclInvalid);
  EXPECT_EQ(aclrtMemManagedAdvise(managed_, 0, ACL_MEM_ADVISE_SET_READ_MOSTLY, kHost), kAclInvalid);
  EXPECT_EQ(aclrtMemManagedAdvise(managed_, 1, static_cast<aclrtMemManagedAdviseType>(6), kHost), kRtInvalid);
  EXPECT_EQ(aclrtMemManagedAdvise(managed_, 1, ACL_MEM_ADVISE_SET_ACCESSED_BY, absent), kRtInvalid);
  EXPECT_EQ(aclrtMemManagedAdvise(managed_, SIZE_MAX, ACL_MEM_ADVISE_SET_READ_MOSTLY, kHost), kRtInvalid);
  EXPECT_EQ(aclrtMemManagedPrefetchAsync(managed_, 1, kHost, 1, stream_), kAclInvalid);
  EXPECT_EQ(aclrtMemManagedPrefetchAsync(managed_, 1, absent, 0, stream_), kRtInvalid);
}

TEST_F(ManagedTest, RemembersAdviceByPage) {
  ASSERT_OK(aclrtMemManagedAdvise(managed_, 1, ACL_MEM_ADVISE_SET_READ_MOSTLY, kHost));
  ASSERT_OK(aclrtMemManagedAdvise(managed_, 1, ACL_MEM_ADVISE_SET_PREFERRED_LOCATION, kDevice1));
  ASSERT_OK(aclrtMemManagedAdvise(managed_, 1, ACL_MEM_ADVISE_SET_ACCESSED_BY, kDevice1));
  ASSERT_OK(aclrtMemManagedAdvise(managed_, 2 * kHugePage, ACL_MEM_ADVISE_SET_ACCESSED_BY, kHost));
  ASSERT_OK(aclrtMemManagedPrefetchAsync(managed_, 1, kHost, 0, stream_));
  EXPECT_THAT(Attribute(ACL_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, kHugePage), ElementsAre(1));
  EXPECT_THAT(Attribute(ACL_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, kHugePage + 1), ElementsAre(0));
  EXPECT_THAT(Attribute(ACL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, 1), ElementsAre(1));
  EXPECT_THAT(Attribute(ACL_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION, kHugePage + 1), ElementsAre(-2));
  EXPECT_THAT(Attribute(ACL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, 1, 3), ElementsAre(-1, 1, -2));
  EXPECT_THAT(Attribute(ACL_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, kHugePage + 1, 2), ElementsAre(-1, -2));
  EXPECT_THAT(Attribute(ACL_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE, 1),
              ElementsAre(ACL_MEM_LOCATIONTYPE_HOST));
}

class PoolTest : public MemoryTest {
 protected:
  PoolTest() { EXPECT_OK(aclrtMemPoolCreate(&pool_, &properties_)); }
  ~PoolTest() override { EXPECT_OK(aclrtMemPoolDestroy(pool_)); }

  void* Take(size_t bytes = 1) {
    void* block = nullptr;
    EXPECT_OK(aclrtMemPoolMallocAsync(&block, bytes, pool_, stream_));
    return block;
  }

  uint64_t Figure(aclrtMemPoolAttr attribute) {
    uint64_t value = 0;
    EXPECT_OK(aclrtMemPoolGetAttr(pool_, attribute, &value));
    return value;
  }

  aclrtMemPoolProps properties_ = {
      ACL_MEM_ALLOCATION_TYPE_PINNED, ACL_MEM_HANDLE_TYPE_NONE, {0, ACL_MEM_LOCATION_TYPE_DEVICE}, kHugePage + 1, {}};
  aclrtMemPool pool_ = nullptr;
  void* block_ = nullptr;
};

// MEM-107, MEM-108
TEST_F(PoolTest, ChecksItsArguments) {
  aclrtMemPool other = nullptr;
  EXPECT_EQ(aclrtMemPoolCreate(&other, nullptr), kAclInvalid);
  properties_.maxSize = SIZE_MAX;
  EXPECT_EQ(aclrtMemPoolCreate(&other, &properties_), kRtInvalid);
  properties_.reserved[3] = 1;
  EXPECT_EQ(aclrtMemPoolCreate(&other, &properties_), kAclInvalid);

  EXPECT_EQ(aclrtMemPoolMallocAsync(nullptr, 1, pool_, stream_), kAclInvalid);
  EXPECT_EQ(aclrtMemPoolMallocAsync(&block_, 1, nullptr, stream_), kAclInvalid);
  EXPECT_EQ(aclrtMemPoolMallocAsync(&block_, 1, pool_, nullptr), kAclInvalid);
  EXPECT_EQ(Take(0), nullptr);
}

// MEM-109, MEM-110
TEST_F(PoolTest, FreedBlocksStayReservedUntilTrimmed) {
  block_ = Take(kHugePage + 1);
  EXPECT_EQ(Figure(ACL_RT_MEM_POOL_ATTR_USED_MEM_CURRENT), 2 * kHugePage);
  EXPECT_EQ(aclrtMemPoolDestroy(pool_), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(aclrtMemPoolTrimTo(pool_, 0), ACL_ERROR_RT_INTERNAL_ERROR);
  ASSERT_OK(aclrtMemPoolFreeAsync(block_, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Figure(ACL_RT_MEM_POOL_ATTR_USED_MEM_CURRENT), 0U);
  EXPECT_EQ(aclrtMemPoolMallocAsync(&block_, 1, pool_, stream_), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_EQ(aclrtMemPoolTrimTo(pool_, 3 * kHugePage), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_OK(aclrtMemPoolTrimTo(pool_, 0));
  EXPECT_OK(aclrtMemPoolFreeAsync(Take(), stream_));
  EXPECT_EQ(Figure(ACL_RT_MEM_POOL_ATTR_RESERVED_MEM_CURRENT), kHugePage);
  EXPECT_EQ(Figure(ACL_RT_MEM_POOL_ATTR_RESERVED_MEM_HIGH), 2 * kHugePage);

  ExpectFinding(FindingId::kInvalidHandle);
  EXPECT_EQ(aclrtMemPoolTrimTo(&block_, 0), ACL_ERROR_RT_INTERNAL_ERROR);
}

// MEM-111
TEST_F(PoolTest, FreeAsyncChecksItsArguments) {
  block_ = Take();
  EXPECT_EQ(aclrtMemPoolFreeAsync(nullptr, stream_), kAclInvalid);
  EXPECT_EQ(aclrtMemPoolFreeAsync(block_, nullptr), ACL_ERROR_RT_INTERNAL_ERROR);
  EXPECT_OK(aclrtMemPoolFreeAsync(block_, stream_));
  EXPECT_EQ(aclrtMemPoolFreeAsync(block_, stream_), kRtInvalid);
}

// MEM-112: a pointer that could not be freed is refused at once instead of being logged later.
TEST_F(PoolTest, AnyDeviceMemoryIsFreedInStreamOrder) {
  const size_t before = FreeDeviceBytes();
  ASSERT_OK(aclrtMalloc(&block_, 64, ACL_MEM_MALLOC_HUGE_FIRST));
  ASSERT_OK(aclrtMemsetAsync(block_, 64, 0, 64, stream_));
  ASSERT_OK(aclrtMemPoolFreeAsync(block_, stream_));
  EXPECT_LT(FreeDeviceBytes(), before);
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(FreeDeviceBytes(), before);
  EXPECT_THAT(Findings(), IsEmpty());
  ExpectFinding(FindingId::kInvalidFree);
  EXPECT_EQ(aclrtMemPoolFreeAsync(&block_, stream_), kRtInvalid);
}

TEST_F(PoolTest, AnotherStreamsUseMustComeBeforeTheFree) {
  aclrtStream other = NewStream();
  aclrtEvent used = NewEvent();
  for (const bool waits : {true, false}) {
    if (!waits)
      ExpectFinding(AllOf(FindingOf(FindingId::kUseAfterFree), WithMessage(HasSubstr("aclrtMemPoolFreeAsync"))));
    block_ = Take();
    ASSERT_OK(aclrtMemsetAsync(block_, 64, 0, 64, other));
    ASSERT_OK(aclrtRecordEvent(used, other));
    if (waits) {
      EXPECT_OK(aclrtStreamWaitEvent(stream_, used));
    }
    ASSERT_OK(aclrtMemPoolFreeAsync(block_, stream_));
    ASSERT_OK(aclrtSynchronizeStream(stream_));
    EXPECT_EQ(Findings().empty(), waits);
  }
}

TEST_F(PoolTest, ABlockOfACapturedGraphServesEveryReplay) {
  aclmdlRI graph = nullptr;
  ASSERT_OK(aclmdlRICaptureBegin(stream_, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  block_ = Take();
  ASSERT_OK(aclrtMemsetAsync(block_, 64, 1, 64, stream_));
  ASSERT_OK(aclrtMemPoolFreeAsync(block_, stream_));
  ASSERT_OK(aclmdlRICaptureEnd(stream_, &graph));
  Keep(graph, aclmdlRIDestroy);
  for (int replay = 0; replay < 2; ++replay) ASSERT_OK(aclmdlRIExecuteAsync(graph, stream_));
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

// MEM-113
TEST_F(PoolTest, KeepsItsAttributes) {
  uint64_t value = 5;
  EXPECT_EQ(aclrtMemPoolGetAttr(pool_, ACL_RT_MEM_POOL_ATTR_RELEASE_THRESHOLD, nullptr), kRtInvalid);
  EXPECT_EQ(aclrtMemPoolSetAttr(pool_, ACL_RT_MEM_POOL_ATTR_USED_MEM_CURRENT, &value), kRtInvalid);
  EXPECT_EQ(aclrtMemPoolSetAttr(pool_, ACL_RT_MEM_POOL_ATTR_USED_MEM_HIGH, &value), kRtInvalid);
  EXPECT_EQ(Figure(ACL_RT_MEM_POOL_REUSE_ALLOW_OPPORTUNISTIC), 0U);
  EXPECT_OK(aclrtMemPoolSetAttr(pool_, ACL_RT_MEM_POOL_REUSE_ALLOW_OPPORTUNISTIC, &value));
  EXPECT_OK(aclrtMemPoolSetAttr(pool_, ACL_RT_MEM_POOL_ATTR_RELEASE_THRESHOLD, &value));
  EXPECT_EQ(Figure(ACL_RT_MEM_POOL_REUSE_ALLOW_OPPORTUNISTIC), 1U);
  EXPECT_EQ(Figure(ACL_RT_MEM_POOL_ATTR_RELEASE_THRESHOLD), 5U);
  ExpectFinding(FindingId::kInvalidHandle);
  EXPECT_EQ(aclrtMemPoolGetAttr(&value, ACL_RT_MEM_POOL_ATTR_RELEASE_THRESHOLD, &value), kRtInvalid);
}

class VirtualTest : public MemoryTest {
 protected:
  ~VirtualTest() override {
    aclrtSynchronizeStream(stream_);
    for (size_t at = 0; at < 4 * kHugePage; at += kHugePage) aclrtUnmapMem(range_ + at);
    EXPECT_OK(aclrtReleaseMemAddress(range_));
  }

  // The mapping is all that keeps the memory.
  static void MapNew(void* address, const aclrtPhysicalMemProp& properties = OnDeviceMemory()) {
    aclrtDrvMemHandle handle = NewPhysical(properties);
    EXPECT_OK(aclrtMapMem(address, kHugePage, 0, handle, 0));
    EXPECT_OK(aclrtFreePhysical(handle));
  }

  aclrtDrvMemHandle KeptPhysical(uint32_t device = 0) {
    return Keep(NewPhysical(OnDeviceMemory(device)), aclrtFreePhysical);
  }

  uint8_t* range_ = Reserve(4 * kHugePage);
  aclrtPhysicalMemProp properties_ = OnDeviceMemory();
  void* output_ = nullptr;
};

// MEM-093
TEST_F(VirtualTest, Reserves) {
  EXPECT_EQ(aclrtReserveMemAddress(nullptr, kHugePage, 0, nullptr, 0), kAclInvalid);
  EXPECT_EQ(aclrtReserveMemAddress(&output_, 0, 0, nullptr, 0), kAclInvalid);
  EXPECT_EQ(aclrtReserveMemAddress(&output_, kHugePage, 0, nullptr, 2), kAclInvalid);
  EXPECT_EQ(aclrtReserveMemAddress(&output_, SIZE_MAX, 0, nullptr, 0), ACL_ERROR_RT_MEMORY_ALLOCATION);

  uint8_t* first = Reserve(kHugePage);
  ASSERT_OK(aclrtReleaseMemAddress(first));
  ASSERT_OK(aclrtReserveMemAddress(&output_, kHugePage, 0, first, 1));
  EXPECT_EQ(output_, first);
  EXPECT_OK(aclrtReleaseMemAddress(output_));
}

TEST_F(VirtualTest, Reserves32TiBAgainAndAgain) {
#if defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "ThreadSanitizer leaves a program less address space than that.";
#endif
  constexpr size_t kBytes = size_t{32} << 40;
  for (int round = 0; round < 5; ++round) {
    uint8_t* range = Reserve(kBytes);
    ASSERT_NE(range, nullptr);
    uint8_t* last = range + kBytes - kHugePage;
    MapNew(last);
    EXPECT_OK(aclrtMemset(last, 1, 3, 1));
    EXPECT_EQ(BytesAt(last, 1), Bytes{3});
    EXPECT_OK(aclrtUnmapMem(last));
    EXPECT_OK(aclrtReleaseMemAddress(range));
  }
}

// MEM-094, MEM-095, MEM-096
TEST_F(VirtualTest, PhysicalMemoryChecksItsProperties) {
  const auto allocate = [&](void (*spoil)(aclrtPhysicalMemProp&)) {
    aclrtPhysicalMemProp properties = properties_;
    spoil(properties);
    return aclrtMallocPhysical(&output_, kHugePage, &properties, 0);
  };
  EXPECT_EQ(aclrtMallocPhysical(&output_, kHugePage, nullptr, 0), kAclInvalid);
  EXPECT_EQ(aclrtMallocPhysical(&output_, 0, &properties_, 0), kAclInvalid);
  EXPECT_EQ(aclrtMallocPhysical(&output_, kHugePage, &properties_, 1), kAclInvalid);
  EXPECT_EQ(aclrtMallocPhysical(&output_, SIZE_MAX, &properties_, 0), ACL_ERROR_RT_MEMORY_ALLOCATION);
  EXPECT_EQ(allocate([](auto& p) { p.handleType = ACL_MEM_HANDLE_TYPE_POSIX; }), kAclInvalid);
  EXPECT_EQ(allocate([](auto& p) { p.location.type = ACL_MEM_LOCATION_TYPE_MANAGED; }), kAclInvalid);
  EXPECT_EQ(allocate([](auto& p) { p.memAttr = ACL_HBM_MEM; }), kAclInvalid);
  EXPECT_EQ(allocate([](auto& p) { p.memAttr = ACL_DDR_MEM_HUGE; }), kAclInvalid);
  EXPECT_EQ(allocate([](auto& p) { p.location.id = 8; }), ACL_ERROR_RT_INVALID_DEVICEID);

  size_t granularity = 0;
  for (const aclrtMemAttr attribute : {ACL_HBM_MEM_NORMAL, ACL_HBM_MEM_HUGE, ACL_HBM_MEM_HUGE1G}) {
    properties_.memAttr = attribute;
    EXPECT_OK(aclrtMemGetAllocationGranularity(&properties_, ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM, &granularity));
    EXPECT_EQ(granularity, attribute == ACL_HBM_MEM_HUGE1G ? 1024 * kMiB : kHugePage);
  }
  properties_.location.id = 8;
  EXPECT_EQ(aclrtMemGetAllocationGranularity(&properties_, ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM, &granularity),
            ACL_ERROR_RT_INVALID_DEVICEID);
  EXPECT_OK(aclrtMemGetAllocationPropertiesFromHandle(KeptPhysical(3), &properties_));
  EXPECT_EQ(properties_.memAttr, ACL_HBM_MEM_HUGE);
  EXPECT_EQ(properties_.location.id, 3U);
}

// MEM-097, MEM-098
TEST_F(VirtualTest, AMappingIsWholeAlignedAndInAFreePartOfAReservation) {
  aclrtDrvMemHandle handle = KeptPhysical();
  EXPECT_EQ(aclrtMapMem(nullptr, kHugePage, 0, handle, 0), kAclInvalid);
  EXPECT_EQ(aclrtMapMem(range_, kHugePage, 0, nullptr, 0), kAclInvalid);
  EXPECT_EQ(aclrtMapMem(range_, 0, 0, handle, 0), kAclInvalid);
  EXPECT_EQ(aclrtMapMem(range_, kHugePage, 0, handle, 1), kAclInvalid);
  for (auto* call : {aclrtUnmapMem, aclrtFreePhysical, aclrtReleaseMemAddress}) EXPECT_EQ(call(nullptr), kAclInvalid);

  EXPECT_EQ(aclrtMapMem(range_, kHugePage, 4096, handle, 0), kRtInvalid);
  EXPECT_EQ(aclrtMapMem(range_, kMiB, 0, handle, 0), kRtInvalid);
  EXPECT_EQ(aclrtMapMem(range_ + kMiB, kHugePage, 0, handle, 0), kRtInvalid);
  EXPECT_EQ(aclrtMapMem(range_ + 4 * kHugePage, kHugePage, 0, handle, 0), kRtInvalid);
  ASSERT_OK(aclrtMapMem(range_ + kHugePage, kHugePage, 0, handle, 0));
  EXPECT_EQ(aclrtMapMem(range_ + kHugePage, kHugePage, 0, handle, 0), kRtInvalid);
  EXPECT_EQ(aclrtMapMem(range_, kHugePage, 0, KeptPhysical(1), 0), kRtInvalid);
  EXPECT_EQ(aclrtUnmapMem(range_ + kHugePage + 8), kRtInvalid);
}

TEST_F(VirtualTest, ACopySpansAdjacentMappingsAndAliasesShareBytes) {
  MapNew(range_);
  MapNew(range_ + kHugePage);
  ASSERT_OK(aclrtMemMapSelectedLink(range_ + 3 * kHugePage, kHugePage, range_ + kHugePage, 0));
  ASSERT_OK(aclrtMemcpyAsync(range_ + kHugePage - 1, 3, DeviceCopyOf(Bytes{1, 2, 3}), 3, kD2D, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(BytesAt(range_ + 3 * kHugePage, 2), (Bytes{2, 3}));
  EXPECT_OK(aclrtMemGetAddressRange(range_ + kHugePage + 5, &output_, nullptr));
  EXPECT_EQ(output_, range_ + kHugePage);

  // Rows may straddle a hole, but a run of bytes may not.
  Bytes rows(2);
  EXPECT_OK(aclrtMemcpy2d(rows.data(), 1, range_ + kHugePage, 2 * kHugePage, 1, 2, kD2H));
  EXPECT_EQ(rows, (Bytes{2, 2}));
  ExpectFinding(AllOf(FindingOf(FindingId::kOutOfBounds), WithMessage(HasSubstr("Nothing is mapped at byte 4194304"))));
  EXPECT_EQ(aclrtMemset(range_ + 2 * kHugePage - 1, 2, 0, 2), kRtInvalid);
}

// MEM-099, MEM-100
TEST_F(VirtualTest, AMappingWithoutAccessNeedsSetAccess) {
  ExpectFinding(WithMessage(HasSubstr("aclrtMemSetAccess")));
  ASSERT_OK(aclrtMemMapNoAccess(range_, kHugePage, 0, KeptPhysical(), 0));
  uint8_t byte = 0;
  EXPECT_EQ(aclrtMemcpy(&byte, 1, range_, 1, kD2H), kRtInvalid);

  aclrtMemAccessDesc access = {ACL_RT_MEM_ACCESS_FLAGS_READ, properties_.location, {}};
  EXPECT_EQ(aclrtMemSetAccess(nullptr, kHugePage, &access, 1), kRtInvalid);
  EXPECT_EQ(aclrtMemSetAccess(range_, kHugePage, nullptr, 1), kRtInvalid);
  EXPECT_EQ(aclrtMemSetAccess(range_, kMiB, &access, 1), kRtInvalid);
  ASSERT_OK(aclrtMemSetAccess(range_, kHugePage, &access, 1));
  EXPECT_OK(aclrtMemcpy(&byte, 1, range_, 1, kD2H));
  EXPECT_EQ(aclrtMemset(range_, 1, 0, 1), kRtInvalid);
  uint64_t flags = 0;
  EXPECT_OK(aclrtMemGetAccess(range_, &access.location, &flags));
  EXPECT_EQ(flags, ACL_RT_MEM_ACCESS_FLAGS_READ);
}

// MEM-101
TEST_F(VirtualTest, PhysicalMemoryLastsUntilItsLastHandleAndMappingGo) {
  const size_t before = FreeDeviceBytes();
  MapNew(range_);
  EXPECT_EQ(aclrtReleaseMemAddress(range_), kRtInvalid);
  ASSERT_OK(aclrtMemset(range_, 1, 8, 1));
  ASSERT_OK(aclrtMemRetainAllocationHandle(range_ + 9, &output_));
  ASSERT_OK(aclrtMemRetainAllocationHandle(range_, &output_));
  ASSERT_OK(aclrtUnmapMem(range_));
  ASSERT_OK(aclrtFreePhysical(output_));
  EXPECT_EQ(FreeDeviceBytes(), before - kHugePage);
  ASSERT_OK(aclrtMapMem(range_ + kHugePage, kHugePage, 0, output_, 0));
  ASSERT_OK(aclrtFreePhysical(output_));
  EXPECT_EQ(BytesAt(range_ + kHugePage, 1), Bytes{8});
  ASSERT_OK(aclrtUnmapMem(range_ + kHugePage));
  EXPECT_EQ(FreeDeviceBytes(), before);

  // MEM-003
  ExpectFinding(FindingId::kInvalidHandle);
  EXPECT_EQ(aclrtFreePhysical(output_), ACL_ERROR_RT_INVALID_HANDLE);
}

TEST_F(VirtualTest, UnmappingIsAUseAfterFreeOnlyUnderWorkOnThatMapping) {
  MapNew(range_);
  MapNew(range_ + kHugePage);
  ASSERT_OK(aclrtMemsetAsync(range_, 8, 0, 8, stream_));
  EXPECT_OK(aclrtUnmapMem(range_ + kHugePage));
  EXPECT_THAT(Findings(), IsEmpty());
  ExpectFinding(AllOf(FindingOf(FindingId::kUseAfterFree), WithMessage(HasSubstr("aclrtUnmapMem"))));
  EXPECT_OK(aclrtUnmapMem(range_));
}

TEST_F(VirtualTest, AReleasedRangeIsRecognised) {
  ExpectFinding(FindingId::kUseAfterFree);
  ExpectFinding(FindingId::kInvalidFree);
  uint8_t* range = Reserve(kHugePage);
  ASSERT_OK(aclrtReleaseMemAddress(range));
  EXPECT_EQ(aclrtMemset(range, 1, 0, 1), kRtInvalid);
  EXPECT_EQ(aclrtReleaseMemAddress(range), kRtInvalid);
}

TEST_F(VirtualTest, TheCpuMayTouchOnlyPhysicalMemoryOfTheHost) {
  properties_.location.type = ACL_MEM_LOCATION_TYPE_HOST;
  MapNew(range_, properties_);
  range_[0] = 7;
  EXPECT_EQ(BytesAt(range_, 1), Bytes{7});
  EXPECT_EQ(LocationOf(range_).type, ACL_MEM_LOCATION_TYPE_HOST);
  EXPECT_THAT(Findings(), IsEmpty());
  ExpectFinding(FindingId::kHostAccess);
  MapNew(range_ + kHugePage);
  static_cast<volatile uint8_t*>(range_)[kHugePage] = 7;
}

TEST_F(VirtualTest, WhatIsLeftIsALeakThatNamesItsCall) {
  ExpectFinding(AllOf(FindingOf(FindingId::kLeak), WithMessage(HasSubstr("aclrtMallocPhysical"))));
  ExpectFinding(AllOf(FindingOf(FindingId::kLeak), WithMessage(HasSubstr("aclrtReserveMemAddress"))));
  NewPhysical();
  Reserve(kHugePage);
}

TEST_F(VirtualTest, TenThousandHandlesNeedFewDescriptors) {
  constexpr size_t kHandles = 10'000;
  rlimit usual = {};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit few = {64, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
  uint8_t* range = Reserve(kHandles * kHugePage);
  for (size_t i = 0; i < kHandles && !HasFailure(); ++i) {
    aclrtDrvMemHandle handle = KeptPhysical();
    uint64_t shareable = 0;
    EXPECT_OK(aclrtMemExportToShareableHandle(handle, ACL_MEM_HANDLE_TYPE_NONE, 0, &shareable));
    EXPECT_OK(aclrtMapMem(range + i * kHugePage, kHugePage, 0, handle, 0));
  }
  for (size_t i = 0; i < kHandles && !HasFailure(); ++i) EXPECT_OK(aclrtUnmapMem(range + i * kHugePage));
  EXPECT_OK(aclrtReleaseMemAddress(range));
  setrlimit(RLIMIT_NOFILE, &usual);
}

TEST_F(VirtualTest, APermissiveReservationIsUsableAtOnce) {
  SwitchTo(MachineOptions::Permissive());
  uint8_t* range = Reserve(kHugePage);
  range[5] = 1;
  EXPECT_OK(aclrtMemset(range, 1, 2, 1));
  EXPECT_OK(aclrtMapMem(range, kHugePage, 0, &output_, 0));
  EXPECT_EQ(Bytes(range, range + 6), (Bytes{2, 0, 0, 0, 0, 1}));
  EXPECT_OK(aclrtUnmapMem(range));
  EXPECT_OK(aclrtReleaseMemAddress(range));
}

using AllocatorTest = MemoryTest;

// MEM-117, MEM-118
TEST_F(AllocatorTest, AStreamKeepsACopyOfACompleteDescription) {
  const aclrtAllocatorAllocFunc allocate = [](void* /*allocator*/, size_t /*size*/) -> void* { std::abort(); };
  int first = 0;
  int second = 0;
  aclrtAllocatorDesc description = Keep(aclrtAllocatorCreateDesc(), aclrtAllocatorDestroyDesc);
  EXPECT_EQ(aclrtAllocatorDestroyDesc(nullptr), kAclInvalid);
  EXPECT_EQ(aclrtAllocatorSetAllocFuncToDesc(description, nullptr), kAclInvalid);
  EXPECT_OK(aclrtAllocatorSetObjToDesc(description, &first));
  EXPECT_OK(aclrtAllocatorSetAllocFuncToDesc(description, allocate));
  EXPECT_OK(aclrtAllocatorSetFreeFuncToDesc(description, [](void* /*allocator*/, void* /*block*/) {}));
  EXPECT_EQ(aclrtAllocatorRegister(stream_, description), kAclInvalid);
  EXPECT_OK(aclrtAllocatorSetGetAddrFromBlockFuncToDesc(description, [](void* block) { return block; }));
  EXPECT_OK(aclrtAllocatorRegister(stream_, description));
  EXPECT_OK(aclrtAllocatorSetObjToDesc(description, &second));
  NewDeviceBuffer(64);

  aclrtAllocatorDesc found = nullptr;
  aclrtAllocator object = nullptr;
  aclrtAllocatorAllocFunc function = nullptr;
  const auto get = [&] {
    return aclrtAllocatorGetByStream(stream_, &found, &object, &function, nullptr, nullptr, nullptr);
  };
  EXPECT_OK(get());
  EXPECT_EQ(found, description);
  EXPECT_EQ(object, &first);
  EXPECT_EQ(function, allocate);
  EXPECT_OK(aclrtAllocatorRegister(stream_, description));
  EXPECT_OK(get());
  EXPECT_EQ(object, &second);
  EXPECT_OK(aclrtAllocatorUnregister(stream_));
  EXPECT_OK(aclrtAllocatorUnregister(stream_));
  EXPECT_EQ(get(), kAclInvalid);
}

// MEM-119
TEST_F(AllocatorTest, ADataBufferOnlyHoldsAPointerAndASize) {
  int data = 0;
  aclDataBuffer* buffer = aclCreateDataBuffer(nullptr, 0);
  EXPECT_OK(aclUpdateDataBuffer(buffer, &data, 4096 * kMiB + 5));
  EXPECT_EQ(aclGetDataBufferAddr(buffer), &data);
  EXPECT_EQ(aclGetDataBufferSizeV2(buffer), 4096 * kMiB + 5);
  EXPECT_EQ(aclGetDataBufferSize(buffer), 5U);
  EXPECT_OK(aclDestroyDataBuffer(buffer));
  EXPECT_EQ(aclDestroyDataBuffer(nullptr), kAclInvalid);
  EXPECT_EQ(aclUpdateDataBuffer(nullptr, &data, 4), kAclInvalid);
  EXPECT_EQ(aclGetDataBufferAddr(nullptr), nullptr);
  EXPECT_EQ(aclGetDataBufferSizeV2(nullptr), 0U);
}

}  // namespace
}  // namespace ascend_fake
