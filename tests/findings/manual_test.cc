// The manual's example of each finding, with and without its fix.
#include "tests/support/device_test.h"

namespace ascend_fake {
namespace {

constexpr size_t kBytes = 256;

// The parameter says whether the fix is applied. The fixture fails a fixed program that still has a finding.
class ManualTest : public DeviceTest, public ::testing::WithParamInterface<bool> {
 protected:
  void Has(FindingId id) const {
    if (!fixed) ExpectFinding(id);
  }

  const bool fixed = GetParam();
  aclrtStream upload = NewStream();
  aclrtStream compute = NewStream();
  aclrtEvent ready = NewEvent();
  void* weights = NewDeviceBuffer(kBytes);
  void* output = NewDeviceBuffer(kBytes);
  int* pinned = NewPinnedBuffer<int>(kBytes);
};

TEST_P(ManualTest, StreamRace) {
  Has(FindingId::kStreamRace);
  aclrtMemcpyAsync(weights, kBytes, pinned, kBytes, ACL_MEMCPY_HOST_TO_DEVICE, upload);
  if (fixed) {
    aclrtRecordEvent(ready, upload);
    aclrtStreamWaitEvent(compute, ready);
  }
  Enqueue(compute, "matmul", Kernel().Reads(0, kBytes).Writes(1, kBytes), weights, output);
}

TEST_P(ManualTest, HostBufferRace) {
  Has(FindingId::kHostBufferRace);
  for (int batch = 0; batch < 2; ++batch) {
    pinned[0] = batch;
    aclrtMemcpyAsync(weights, kBytes, pinned, kBytes, ACL_MEMCPY_HOST_TO_DEVICE, upload);
    if (fixed) aclrtSynchronizeStream(upload);
  }
}

TEST_P(ManualTest, Deadlock) {
  Has(FindingId::kDeadlock);
  MachineOptions options = CurrentOptions();
  options.grace_period_ms = 50;  // A sanitizer's own thread counts as company.
  Reconfigure(options);
  aclrtNotify done = NewNotify();
  aclrtWaitAndResetNotify(done, compute, 0);
  if (fixed) aclrtRecordNotify(done, upload);
  aclrtSynchronizeStream(compute);
}

TEST_P(ManualTest, UseAfterFree) {
  Has(FindingId::kUseAfterFree);
  void* workspace = nullptr;
  aclrtMalloc(&workspace, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  Enqueue(compute, "matmul", Kernel(), weights, output, workspace);
  if (fixed) aclrtSynchronizeStream(compute);
  aclrtFree(workspace);
}

TEST_P(ManualTest, OutOfBounds) {
  Has(FindingId::kOutOfBounds);
  const size_t bytes = fixed ? kBytes : kBytes * sizeof(float);
  aclrtMemset(output, bytes, 0, bytes);
}

TEST_P(ManualTest, HostAccess) {
  Has(FindingId::kHostAccess);
  if (fixed) {
    aclrtMemcpy(pinned, kBytes, output, kBytes, ACL_MEMCPY_DEVICE_TO_HOST);
  } else {
    pinned[0] = static_cast<int*>(output)[0];
  }
}

TEST_P(ManualTest, InvalidFree) {
  Has(FindingId::kInvalidFree);
  void* staging = nullptr;
  aclrtMallocHost(&staging, kBytes);
  if (!fixed) aclrtFree(staging);
  aclrtFreeHost(staging);
}

TEST_P(ManualTest, InvalidHandle) {
  Has(FindingId::kInvalidHandle);
  aclrtRecordEvent(ready, upload);
  fixed ? aclrtStreamWaitEvent(compute, ready) : aclrtStreamWaitEvent(ready, compute);
}

TEST_P(ManualTest, Leak) {
  Has(FindingId::kLeak);
  aclrtEvent timer = nullptr;
  aclrtCreateEvent(&timer);
  if (fixed) aclrtDestroyEvent(timer);
}

TEST_P(ManualTest, NotSimulated) {
  Has(FindingId::kNotSimulated);
  if (fixed) {
    EXPECT_CALL(Mock<rtNanoModelDestroy>(), Call(7)).WillOnce(testing::Return(ACL_SUCCESS));
  }
  rtNanoModelDestroy(7);
}

INSTANTIATE_TEST_SUITE_P(BrokenAndFixed, ManualTest, ::testing::Bool());

}  // namespace
}  // namespace ascend_fake
