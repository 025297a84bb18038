// 2D, batch and indirect copies, reductions, random numbers and cache operations.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <random>

#include "tests/memory/memory_test.h"

namespace ascend_fake {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::IsEmpty;
using ::testing::Le;
using ::testing::Lt;

class TaskTest : public MemoryTest {
 protected:
  void Synchronize() { EXPECT_OK(aclrtSynchronizeStream(stream_)); }

  uint8_t* device_ = DeviceFilledWith(0);
  uint8_t* source_ = DeviceFilledWith(9);
  uint8_t* pinned_ = NewPinnedBuffer<uint8_t>(64);
};

using Copy2dTest = TaskTest;

// MEM-060, MEM-061, MEM-062, MEM-063, MEM-064
TEST_F(Copy2dTest, ChecksItsArguments) {
  EXPECT_OK(aclrtMemcpy2d(nullptr, 0, nullptr, 0, 0, 1, kInner));
  EXPECT_OK(aclrtMemcpy2dAsync(nullptr, 0, nullptr, 0, 1, 0, kInner, device_));
  EXPECT_EQ(aclrtMemcpy2d(nullptr, 8, pinned_, 8, 8, 2, kH2D), kAclInvalid);
  EXPECT_EQ(aclrtMemcpy2d(device_, 8, pinned_, 7, 8, 2, kH2D), kAclInvalid);
  EXPECT_EQ(rtMemcpy2d(device_, 7, pinned_, 8, 8, 2, RT_MEMCPY_HOST_TO_DEVICE), kRtInvalid);
  EXPECT_EQ(aclrtMemcpy2d(device_, 5000001, pinned_, 5000001, 5000001, 1, kH2D), kRtInvalid);
  EXPECT_EQ(aclrtMemcpy2dAsync(device_, 1, pinned_, 1, 1, 5242881, kH2D, stream_), kRtInvalid);
  EXPECT_EQ(aclrtMemcpy2d(device_, SIZE_MAX, pinned_, 8, 8, 2, kH2D), kRtInvalid);
  EXPECT_EQ(aclrtMemcpy2d(device_, 8, pinned_, 8, 8, 2, kH2H), kAclInvalid);
  EXPECT_EQ(rtMemcpy2d(device_, 8, pinned_, 8, 8, 2, RT_MEMCPY_HOST_TO_HOST), kUnsupported);
  EXPECT_EQ(aclrtMemcpy2d(device_, 8, source_, 8, 8, 2, kD2D), kUnsupported);
  EXPECT_EQ(aclrtMemcpy2d(device_, 8, source_, 8, 8, 2, ACL_MEMCPY_DEFAULT), kRtInvalid);
  EXPECT_EQ(aclrtMemcpy2d(pinned_, 8, pinned_ + 32, 8, 8, 2, kH2D), kRtInvalid);
}

// MEM-065
TEST_F(Copy2dTest, IsQueuedUnlessAnEndIsPageable) {
  Bytes pageable(8, 1);
  EXPECT_EQ(aclrtMemcpy2dAsync(pinned_, 8, pinned_ + 32, 8, 8, 2, kH2D, stream_), kRtInvalid);
  EXPECT_EQ(aclrtMemcpy2dAsync(pageable.data(), 4, device_, 4, 4, 2, kH2D, stream_), kRtInvalid);
  EXPECT_OK(aclrtMemcpy2dAsync(device_, 2, source_, 8, 1, 2, kH2D, stream_));
  EXPECT_EQ(BytesAt(device_, 4), Bytes(4, 0));
  EXPECT_OK(aclrtMemcpy2dAsync(pageable.data(), 4, device_, 2, 2, 2, kD2H, stream_));
  EXPECT_EQ(pageable, (Bytes{9, 0, 1, 1, 9, 0, 1, 1}));
}

TEST_F(Copy2dTest, AgreesWithARowByRowModel) {
  std::mt19937 random(1);
  constexpr size_t kBytes = 16 << 10;
  Bytes host(kBytes);
  std::generate(host.begin(), host.end(), random);
  Bytes expected(kBytes, 0);
  uint8_t* from = DeviceCopyOf(host);
  uint8_t* to = DeviceCopyOf(expected);
  for (int round = 0; round < 60; ++round) {
    const size_t width = 1 + random() % 8;
    const size_t height = 1 + random() % 1000;
    const size_t dst_pitch = width + random() % 3;
    const size_t src_pitch = width + random() % 3;
    const size_t at = random() % 4096;
    for (size_t row = 0; row < height; ++row)
      std::memcpy(&expected[at + row * dst_pitch], &host[row * src_pitch], width);
    ASSERT_OK(round % 2 == 0 ? aclrtMemcpy2d(to + at, dst_pitch, host.data(), src_pitch, width, height, kH2D)
                             : aclrtMemcpy2dAsync(to + at, dst_pitch, from, src_pitch, width, height, kD2D, stream_));
    Synchronize();
    ASSERT_EQ(BytesAt(to, kBytes), expected) << round;
  }
}

class Columns : public TaskTest, public ::testing::WithParamInterface<size_t> {
 protected:
  void WriteColumn(size_t first, aclrtStream stream) {
    EXPECT_OK(aclrtMemcpy2dAsync(matrix_ + first, 8, column_, 4, 4, GetParam(), kD2D, stream));
  }

  uint8_t* matrix_ = NewDeviceBuffer<uint8_t>(8 * GetParam());
  uint8_t* column_ = NewDeviceBuffer<uint8_t>(4 * GetParam());
};

TEST_P(Columns, ThatInterleaveDoNotRace) {
  WriteColumn(0, stream_);
  WriteColumn(4, NewStream());
  EXPECT_OK(aclrtSynchronizeDevice());
  EXPECT_THAT(Findings(), IsEmpty());
}

TEST_P(Columns, ThatOverlapRace) {
  ExpectFinding(FindingId::kStreamRace);
  WriteColumn(0, stream_);
  WriteColumn(3, NewStream());
}

INSTANTIATE_TEST_SUITE_P(Heights, Columns, ::testing::Values(3, 100'000));

TEST_F(Copy2dTest, TheHostMayChangeTheGapsOfAPinnedSourceButNotItsRows) {
  std::memset(pinned_, 0, 64);
  ASSERT_OK(aclrtMemcpy2dAsync(device_, 4, pinned_, 8, 4, 2, kH2D, stream_));
  pinned_[5] = 1;
  Synchronize();
  EXPECT_THAT(Findings(), IsEmpty());
  ExpectFinding(FindingId::kHostBufferRace);
  ASSERT_OK(aclrtMemcpy2dAsync(device_, 4, pinned_, 8, 4, 2, kH2D, stream_));
  pinned_[9] = 1;
}

TEST_F(Copy2dTest, ARowPastTheEndIsOutOfBounds) {
  ExpectFinding(FindingId::kOutOfBounds);
  ASSERT_OK(aclrtMemcpy2dAsync(device_, 32, source_, 4, 4, 4, kD2D, stream_));
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_SYS_DMA);
}

class BatchTest : public TaskTest {
 protected:
  static constexpr aclrtMemLocation kHost = {0, ACL_MEM_LOCATION_TYPE_HOST};
  static constexpr aclrtMemLocation kDevice = {0, ACL_MEM_LOCATION_TYPE_DEVICE};

  BatchTest() { std::memset(pinned_, 5, 64); }

  aclError Blocking() {
    return aclrtMemcpyBatch(dsts_, maxes_, srcs_, sizes_, count_, attrs_, starts_, runs_, &failed_);
  }
  aclError Queued() {
    return aclrtMemcpyBatchAsync(dsts_, maxes_, srcs_, sizes_, count_, attrs_, starts_, runs_, &failed_, stream_);
  }

  // Two uploads, then a download.
  void* dsts_[3] = {device_, device_ + 2, pinned_ + 32};
  void* srcs_[3] = {pinned_, pinned_ + 8, source_};
  size_t maxes_[3] = {1, 1, 1};
  size_t sizes_[3] = {1, 1, 1};
  size_t count_ = 3;
  aclrtMemcpyBatchAttr attrs_[2] = {{kDevice, kHost, {}}, {kHost, kDevice, {}}};
  size_t starts_[2] = {0, 2};
  size_t runs_ = 2;
  size_t failed_ = 77;
};

TEST_F(BatchTest, CopiesEachEntry) {
  EXPECT_OK(Blocking());
  EXPECT_EQ(failed_, SIZE_MAX);
  EXPECT_EQ(BytesAt(device_, 4), (Bytes{5, 0, 5, 0}));
  EXPECT_EQ(pinned_[32], 9);
  EXPECT_OK(aclrtMemcpyBatchAsyncV2(dsts_, maxes_, srcs_, sizes_, 3, attrs_, starts_, 2, stream_));
  EXPECT_EQ(TasksOn(stream_).size(), 3U);
}

// MEM-066, MEM-067
TEST_F(BatchTest, AclChecksComeFirst) {
  EXPECT_EQ(aclrtMemcpyBatchV2(dsts_, maxes_, srcs_, nullptr, 3, attrs_, starts_, 2), kAclInvalid);
  EXPECT_EQ(aclrtMemcpyBatchV2(dsts_, maxes_, srcs_, sizes_, 0, attrs_, starts_, 2), kAclInvalid);
  EXPECT_EQ(aclrtMemcpyBatch(dsts_, maxes_, srcs_, sizes_, 3, attrs_, starts_, 2, nullptr), kAclInvalid);
  EXPECT_EQ(aclrtMemcpyBatch(nullptr, maxes_, srcs_, sizes_, 3, attrs_, starts_, 2, &failed_), kAclInvalid);
  attrs_[1].rsv[15] = 1;
  EXPECT_EQ(Blocking(), kAclInvalid);
  attrs_[1].rsv[15] = 0;
  sizes_[2] = 2;
  EXPECT_EQ(Queued(), kAclInvalid);
  EXPECT_EQ(failed_, 77U);
  std::fill_n(sizes_, 3, 0);
  EXPECT_OK(aclrtMemcpyBatch(nullptr, nullptr, nullptr, sizes_, 3, nullptr, nullptr, 0, &failed_));
  EXPECT_EQ(failed_, SIZE_MAX);
}

// MEM-068
TEST_F(BatchTest, IndexesMustRiseFromZero) {
  for (const auto& [first, second] : {std::pair{1, 2}, {0, 0}, {0, 3}}) {
    starts_[0] = first;
    starts_[1] = second;
    EXPECT_EQ(Queued(), kRtInvalid);
    EXPECT_EQ(std::exchange(failed_, 0), SIZE_MAX);
  }
  runs_ = 0;
  EXPECT_EQ(Blocking(), kRtInvalid);

  std::vector<void*> dsts(4097, device_);
  std::vector<void*> srcs(4097, pinned_);
  std::vector<size_t> sizes(4097, 1);
  EXPECT_EQ(aclrtMemcpyBatchV2(dsts.data(), sizes.data(), srcs.data(), sizes.data(), 4097, attrs_, starts_, 1),
            kRtInvalid);
  EXPECT_OK(aclrtMemcpyBatchV2(dsts.data(), sizes.data(), srcs.data(), sizes.data(), 4096, attrs_, starts_, 1));
}

// MEM-069
TEST_F(BatchTest, LocationsMustBeTrueAndOnBothSides) {
  attrs_[1].srcLoc.id = 1;
  EXPECT_EQ(Blocking(), kRtInvalid);
  EXPECT_EQ(failed_, 2U);
  attrs_[1] = {kHost, kHost, {}};
  srcs_[2] = pinned_;
  EXPECT_EQ(Blocking(), kRtInvalid);
  EXPECT_EQ(BytesAt(device_, 4), Bytes(4, 0));
}

// MEM-070
TEST_F(BatchTest, EntriesBeforeABadOneStayQueued) {
  sizes_[1] = 0;
  EXPECT_EQ(Queued(), kRtInvalid);
  EXPECT_EQ(failed_, 1U);
  Synchronize();
  EXPECT_EQ(BytesAt(device_, 4), (Bytes{5, 0, 0, 0}));
}

class IndirectTest : public TaskTest {
 protected:
  aclError CopyByPointer(void* info, uint64_t bytes = 2) {
    return rtMemcpyAsyncPtr(info, 64, bytes, RT_MEMCPY_ADDR_DEVICE_TO_DEVICE, stream_, 0);
  }

  uint8_t* descriptor_ = DeviceFilledWith(0xFF, 128);
};

// MEM-071, MEM-072, MEM-074
TEST_F(IndirectTest, DescriptorCallsCheckTheirArguments) {
  size_t size = 0;
  EXPECT_OK(aclrtGetMemcpyDescSize(kInner, &size));
  EXPECT_EQ(size, 32U);
  EXPECT_EQ(aclrtGetMemcpyDescSize(kD2D, &size), kUnsupported);
  EXPECT_EQ(aclrtSetMemcpyDesc(descriptor_, kD2D, source_, device_, 2, nullptr), kUnsupported);
  EXPECT_EQ(aclrtMemcpyAsyncWithDesc(descriptor_, kD2D, stream_), kUnsupported);
  EXPECT_EQ(aclrtSetMemcpyDesc(descriptor_, kInner, nullptr, device_, 2, nullptr), kAclInvalid);
  EXPECT_EQ(aclrtSetMemcpyDesc(descriptor_, kInner, source_, device_, 0, nullptr), kAclInvalid);
  EXPECT_EQ(aclrtSetMemcpyDesc(descriptor_, kInner, source_, device_, 2, &size), kAclInvalid);
  EXPECT_EQ(rtsSetMemcpyDesc(nullptr, RT_MEMCPY_KIND_INNER_DEVICE_TO_DEVICE, source_, device_, 2, nullptr), kRtInvalid);
  EXPECT_EQ(aclrtMemcpyAsyncWithDesc(nullptr, kInner, stream_), kAclInvalid);
  EXPECT_EQ(aclrtMemcpyAsyncWithDesc(descriptor_, kInner, nullptr), kAclInvalid);
  EXPECT_EQ(aclrtMemcpyAsyncWithDesc(descriptor_ + 32, kInner, stream_), kRtInvalid);
  EXPECT_EQ(aclrtMemcpyAsyncWithDesc(pinned_, kInner, stream_), kRtInvalid);
}

// MEM-073
TEST_F(IndirectTest, ADescriptorIsWrittenAtOnceAndCopiesWhenItsTaskRuns) {
  EXPECT_EQ(aclrtSetMemcpyDesc(descriptor_ + 8, kInner, source_, device_, 2, nullptr), kRtInvalid);
  EXPECT_EQ(aclrtSetMemcpyDesc(descriptor_, kInner, pinned_, device_, 2, nullptr), kRtInvalid);
  EXPECT_EQ(aclrtSetMemcpyDesc(descriptor_, kInner, source_, device_, 4096 * kMiB + 1, nullptr), kRtInvalid);
  ASSERT_OK(aclrtSetMemcpyDesc(descriptor_, kInner, source_, device_, 2, nullptr));
  EXPECT_THAT(ReadDevice<uint32_t>(descriptor_ + 12, 1), ElementsAre(2));
  EXPECT_THAT(ReadDevice<void*>(descriptor_ + 16, 2), ElementsAre(source_, device_));
  ASSERT_OK(rtsMemcpyAsyncWithDesc(descriptor_, RT_MEMCPY_KIND_INNER_DEVICE_TO_DEVICE, nullptr, nullptr));
  EXPECT_EQ(BytesAt(device_, 3), (Bytes{0, 0, 0}));
  EXPECT_OK(aclrtSynchronizeDevice());
  EXPECT_EQ(BytesAt(device_, 3), (Bytes{9, 9, 0}));
}

// MEM-075, MEM-076
TEST_F(IndirectTest, APointerCopyChecksItsArguments) {
  EXPECT_EQ(rtMemcpyAsyncPtr(descriptor_, 64, 2, RT_MEMCPY_DEVICE_TO_DEVICE, stream_, 0), kUnsupported);
  for (void* info : std::initializer_list<void*>{nullptr, pinned_, descriptor_ + 16})
    EXPECT_EQ(CopyByPointer(info), kRtInvalid);
  EXPECT_EQ(CopyByPointer(descriptor_, 0), kRtInvalid);
  EXPECT_EQ(CopyByPointer(descriptor_, 65), kRtInvalid);
}

// MEM-077
TEST_F(IndirectTest, APointerCopyReadsItsAddressesWhenItRuns) {
  ASSERT_OK(CopyByPointer(descriptor_));
  ASSERT_OK(CopyByPointer(descriptor_));
  EXPECT_THAT(ReadDevice<uint32_t>(descriptor_, 5), ElementsAre(0, 0, 0, 2, UINT32_MAX));
  WriteDevice(descriptor_ + 16, std::vector<void*>{source_, device_});
  Synchronize();
  EXPECT_EQ(BytesAt(device_, 3), (Bytes{9, 9, 0}));
}

TEST_F(IndirectTest, AddressesThatWereNeverFilledInFailTheTask) {
  ASSERT_OK(CopyByPointer(descriptor_));
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_SYS_DMA);
}

TEST_F(IndirectTest, APermissivePointerCopyLeavesMarkers) {
  SwitchTo(MachineOptions::Permissive());
  constexpr uint64_t kMarker = 0xdeadbeefdeadbeef;
  alignas(64) uint64_t info[9] = {};
  EXPECT_NE(CopyByPointer(info + 1), ACL_SUCCESS);
  EXPECT_OK(CopyByPointer(info));
  EXPECT_EQ(std::count(info, info + 9, kMarker), 4);
  setenv("MOCK_SOC_VERSION", "Ascend910D", 1);
  EXPECT_OK(CopyByPointer(info));
  unsetenv("MOCK_SOC_VERSION");
  EXPECT_EQ(std::count(info, info + 9, kMarker), 8);
}

// MEM-078
TEST_F(IndirectTest, AnOffsetCopyReadsItsBasesFromCells) {
  void** cells = DeviceCopyOf(std::vector<void*>{device_, source_});
  const auto copy = [&](void** dst, size_t dst_offset, size_t bytes, size_t src_offset, aclrtMemcpyKind kind = kInner) {
    return aclrtMemcpyAsyncWithOffset(dst, 64, dst_offset, const_cast<const void**>(cells + 1), bytes, src_offset, kind,
                                      stream_);
  };
  EXPECT_OK(copy(nullptr, 0, 0, 0));
  EXPECT_EQ(copy(cells, 0, 2, 0, kD2D), kRtInvalid);
  EXPECT_EQ(copy(nullptr, 0, 2, 0), kRtInvalid);
  EXPECT_EQ(copy(cells, 63, 2, 0), kRtInvalid);
  EXPECT_EQ(copy(cells, 0, 2, size_t{1} << 48), kRtInvalid);
  WriteDevice(source_ + 10, Bytes{1, 2});
  EXPECT_OK(copy(cells, 1, 2, 10));
  Synchronize();
  EXPECT_EQ(BytesAt(device_, 4), (Bytes{0, 1, 2, 0}));
}

class CacheTest : public TaskTest {
 protected:
  template <typename Body>
  void WithModelStream(Body body) {
    rtModel_t model = nullptr;
    rtStream_t bound = nullptr;
    ASSERT_OK(rtModelCreate(&model, 0));
    ASSERT_OK(rtStreamCreateWithFlags(&bound, 0, RT_STREAM_PERSISTENT));
    ASSERT_OK(rtModelBindStream(model, bound, 0));
    body(bound);
    EXPECT_OK(rtModelUnbindStream(model, bound));
    EXPECT_OK(rtStreamDestroy(bound));
    EXPECT_OK(rtModelDestroy(model));
  }
};

// MEM-089
TEST_F(CacheTest, AnOperationIsATaskThatChangesNothing) {
  EXPECT_EQ(aclrtCmoAsync(nullptr, 64, ACL_RT_CMO_TYPE_PREFETCH, stream_), kAclInvalid);
  EXPECT_EQ(aclrtCmoAsync(source_, 0, ACL_RT_CMO_TYPE_PREFETCH, stream_), kAclInvalid);
  EXPECT_EQ(rtCmoAsync(source_, 0, RT_CMO_PREFETCH, stream_), kRtInvalid);
  EXPECT_EQ(rtCmoAsync(source_, 64, RT_CMO_RESERVED, stream_), kUnsupported);
  WithModelStream(
      [&](void* bound) { EXPECT_EQ(aclrtCmoAsync(source_, 64, ACL_RT_CMO_TYPE_FLUSH, bound), kUnsupported); });
  for (int type = 0; type < 4; ++type) EXPECT_OK(aclrtCmoAsync(source_, 64, static_cast<aclrtCmoType>(type), stream_));
  Synchronize();
  EXPECT_EQ(TasksOn(stream_).size(), 4U);
  EXPECT_EQ(BytesAt(source_, 64), Bytes(64, 9));
}

// MEM-090
TEST_F(CacheTest, OnlyThe310BHasBarriers) {
  aclrtBarrierTaskInfo barrier = {1, {{ACL_RT_CMO_TYPE_INVALID, 4}}};
  EXPECT_EQ(aclrtCmoAsyncWithBarrier(source_, 64, ACL_RT_CMO_TYPE_INVALID, 4, stream_), kUnsupported);
  EXPECT_EQ(aclrtCmoWaitBarrier(&barrier, stream_, 0), kUnsupported);
  SwitchTo(OnChip("Ascend310B1"));
  EXPECT_EQ(aclrtCmoAsyncWithBarrier(source_, 64, ACL_RT_CMO_TYPE_INVALID, 0, stream_), kRtInvalid);
  EXPECT_OK(aclrtCmoAsyncWithBarrier(source_, 64, ACL_RT_CMO_TYPE_INVALID, 4, stream_));
  EXPECT_OK(aclrtCmoWaitBarrier(&barrier, stream_, 0));
  EXPECT_EQ(TasksOn(stream_).size(), 2U);
}

// MEM-091, MEM-092
TEST_F(CacheTest, ADescriptorNeedsAModelsStream) {
  size_t size = 0;
  EXPECT_OK(aclrtCmoGetDescSize(&size));
  EXPECT_EQ(size, 32U);
  EXPECT_EQ(aclrtCmoGetDescSize(nullptr), kRtInvalid);
  EXPECT_EQ(aclrtCmoSetDesc(nullptr, source_, 64), kRtInvalid);
  EXPECT_EQ(aclrtCmoSetDesc(device_, source_, 0), kRtInvalid);
  ASSERT_OK(aclrtCmoSetDesc(device_, source_, 64));
  EXPECT_THAT(ReadDevice<void*>(device_ + 16, 1), ElementsAre(source_));
  EXPECT_EQ(aclrtCmoAsyncWithDesc(device_, ACL_RT_CMO_TYPE_PREFETCH, stream_, &size), kRtInvalid);
  EXPECT_EQ(rtsLaunchCmoAddrTask(device_, stream_, RT_CMO_RESERVED, nullptr), kRtInvalid);
  EXPECT_EQ(aclrtCmoAsyncWithDesc(device_, ACL_RT_CMO_TYPE_PREFETCH, stream_, nullptr), ACL_ERROR_RT_INTERNAL_ERROR);
  WithModelStream(
      [&](void* bound) { EXPECT_OK(aclrtCmoAsyncWithDesc(device_, ACL_RT_CMO_TYPE_PREFETCH, bound, nullptr)); });
}

class ReduceTest : public TaskTest {
 protected:
  static constexpr aclrtReduceKind kSum = ACL_RT_MEMCPY_SDMA_AUTOMATIC_SUM;

  template <typename T>
  std::vector<T> Reduced(const std::vector<T>& into, const std::vector<T>& from, aclrtReduceKind kind,
                         aclDataType type) {
    T* result = DeviceCopyOf(into);
    EXPECT_OK(aclrtReduceAsync(result, DeviceCopyOf(from), from.size() * sizeof(T), kind, type, stream_, nullptr));
    Synchronize();
    return ReadDevice<T>(result, into.size());
  }
};

TEST_F(ReduceTest, Computes) {
  EXPECT_THAT(Reduced<float>({1, 2, 7}, {0.5, -4}, kSum, ACL_FLOAT), ElementsAre(1.5, -2, 7));
  EXPECT_THAT(Reduced<int8_t>({-5, 2}, {3, -4}, ACL_RT_MEMCPY_SDMA_AUTOMATIC_MAX, ACL_INT8), ElementsAre(3, 2));
  EXPECT_THAT(Reduced<int32_t>({-5, 2}, {3, -4}, ACL_RT_MEMCPY_SDMA_AUTOMATIC_MIN, ACL_INT32), ElementsAre(-5, -4));
  // 1 + 2; the two smallest subnormals; a tie, 2048 + 1; the largest number twice; -1 + 1.
  EXPECT_THAT(
      Reduced<uint16_t>({0x3C00, 1, 0x6800, 0x7BFF, 0xBC00}, {0x4000, 2, 0x3C00, 0x7BFF, 0x3C00}, kSum, ACL_FLOAT16),
      ElementsAre(0x4200, 3, 0x6800, 0x7C00, 0));
  EXPECT_THAT(Reduced<uint16_t>({0x3F80}, {0x4000}, kSum, ACL_BF16), ElementsAre(0x4040));
}

TEST_F(ReduceTest, ChecksItsArguments) {
  EXPECT_EQ(aclrtReduceAsync(device_, source_, 0, kSum, ACL_FLOAT, stream_, nullptr), kRtInvalid);
  EXPECT_EQ(aclrtReduceAsync(device_ + 2, source_, 4, kSum, ACL_FLOAT, stream_, nullptr), kRtInvalid);
  EXPECT_EQ(aclrtReduceAsync(device_, source_, 8, kSum, ACL_DOUBLE, stream_, nullptr), kAclInvalid);
  EXPECT_EQ(aclrtReduceAsync(device_, source_, 4, kSum, ACL_UINT32, stream_, nullptr), kUnsupported);
}

TEST_F(ReduceTest, RacesWithAPlainWriteButNotWithAnotherReduction) {
  aclrtStream other = NewStream();
  for (aclrtStream stream : {stream_, other})
    ASSERT_OK(aclrtReduceAsync(device_, source_, 1, kSum, ACL_INT8, stream, nullptr));
  EXPECT_OK(aclrtSynchronizeDevice());
  EXPECT_EQ(BytesAt(device_, 1), Bytes{18});
  EXPECT_THAT(Findings(), IsEmpty());
  ExpectFinding(FindingId::kStreamRace);
  ASSERT_OK(aclrtMemsetAsync(device_, 1, 0, 1, stream_));
  ASSERT_OK(aclrtReduceAsync(device_, source_, 1, kSum, ACL_INT8, other, nullptr));
}

class RandomTest : public TaskTest {
 protected:
  static constexpr uint64_t kCount = 4096;

  template <typename T>
  static aclrtRandomParaInfo Given(T value) {
    aclrtRandomParaInfo parameter = {std::is_pointer_v<T>, {}, sizeof(T), {}};
    std::memcpy(parameter.valueOrAddr, &value, sizeof(T));
    return parameter;
  }

  template <typename T>
  aclrtRandomNumTaskInfo Info(aclrtRandomNumFuncType function, aclDataType type, T first, T second) {
    aclrtRandomNumTaskInfo info = {type,    {function, {}},     nullptr,       results_,
                                   device_, Given(uint64_t{0}), Given(kCount), {}};
    info.randomNumFuncParaInfo.paramInfo.uniformDisInfo = {Given(first), Given(second)};
    return info;
  }

  template <typename T>
  std::vector<T> Generate(const aclrtRandomNumTaskInfo& info, size_t count = kCount) {
    EXPECT_OK(aclrtRandomNumAsync(&info, stream_, nullptr));
    Synchronize();
    return ReadDevice<T>(results_, count);
  }

  void* results_ = NewDeviceBuffer(kCount * 8);
};

TEST_F(RandomTest, TheGeneratorIsPhiloxAndItsCounterMovesOn) {
  auto info = Info(ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS, ACL_UINT64, uint64_t{0}, UINT64_MAX);
  const auto first = Generate<uint64_t>(info);
  // The published answer for a key and counter of zeros, scaled to a range that is one short of 2^64.
  EXPECT_EQ(first[0] + 1, 0xe169c58d6627e8d5);
  EXPECT_NE(Generate<uint64_t>(info), first);
  WriteDevice(device_, Bytes(16, 0));
  info.randomSeed = Given(DeviceCopyOf<uint64_t>({0}));
  EXPECT_EQ(Generate<uint64_t>(info), first);
}

TEST_F(RandomTest, FollowsItsDistributions) {
  const auto dice = Generate<int32_t>(Info(ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS, ACL_INT32, -3, 3));
  for (int face = -3; face < 3; ++face) EXPECT_NEAR(std::count(dice.begin(), dice.end(), face), kCount / 6.0, 90);
  EXPECT_THAT(Generate<uint16_t>(Info<uint16_t>(ACL_RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS, ACL_FLOAT16, 0x3C00, 0x4000)),
              Each(AllOf(Ge(0x3C00), Lt(0x4000))));

  const auto normal = Generate<float>(Info(ACL_RT_RANDOM_NUM_FUNC_TYPE_NORMAL_DIS, ACL_FLOAT, 3.0F, 2.0F));
  EXPECT_NEAR(std::accumulate(normal.begin(), normal.end(), 0.0) / kCount, 3, 0.1);
  EXPECT_NEAR(std::inner_product(normal.begin(), normal.end(), normal.begin(), 0.0) / kCount, 3 * 3 + 2 * 2, 0.8);
  EXPECT_THAT(Generate<float>(Info(ACL_RT_RANDOM_NUM_FUNC_TYPE_TRUNCATED_NORMAL_DIS, ACL_FLOAT, 3.0F, 2.0F)),
              Each(AllOf(Ge(-1), Le(7))));

  int kept = 0;
  for (const uint8_t byte :
       Generate<uint8_t>(Info(ACL_RT_RANDOM_NUM_FUNC_TYPE_DROPOUT_BITMASK, ACL_FLOAT, 0.25F, 0.0F), kCount / 8)) {
    kept += __builtin_popcount(byte);
  }
  EXPECT_NEAR(kept, 0.75 * kCount, 100);
}

TEST_F(RandomTest, RefusesBadRequestsAndFailsOnAWildCount) {
  auto info = Info(ACL_RT_RANDOM_NUM_FUNC_TYPE_NORMAL_DIS, ACL_INT32, 0, 1);
  EXPECT_EQ(aclrtRandomNumAsync(&info, stream_, nullptr), kRtInvalid);
  info.dataType = ACL_FLOAT16;
  EXPECT_EQ(aclrtRandomNumAsync(&info, stream_, nullptr), kRtInvalid);
  info.dataType = ACL_DOUBLE;
  EXPECT_EQ(aclrtRandomNumAsync(&info, stream_, nullptr), kAclInvalid);

  ExpectFinding(FindingId::kOutOfBounds);
  info.dataType = ACL_FLOAT;
  info.randomNum = Given(UINT64_MAX);
  ASSERT_OK(aclrtRandomNumAsync(&info, stream_, nullptr));
  EXPECT_EQ(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_SYS_DMA);
}

}  // namespace
}  // namespace ascend_fake
