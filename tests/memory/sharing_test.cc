// Memory, events and notifies shared with forked children.
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <future>
#include <thread>

#include "tests/memory/memory_test.h"
#include "tests/memory/peer.h"

namespace ascend_fake {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

using Key = std::array<char, 65>;

Key ExportMemory(void* address, size_t bytes, uint64_t flags = ACL_RT_IPC_MEM_EXPORT_FLAG_DISABLE_PID_VALIDATION) {
  Key key = {};
  EXPECT_OK(aclrtIpcMemGetExportKey(address, bytes, key.data(), key.size(), flags));
  return key;
}

uint8_t* ImportMemory(const Key& key) {
  void* address = nullptr;
  EXPECT_OK(aclrtIpcMemImportByKey(&address, key.data(), 0));
  return static_cast<uint8_t*>(address);
}

Key ExportNotify(aclrtNotify notify, uint64_t flags = ACL_RT_NOTIFY_EXPORT_FLAG_DISABLE_PID_VALIDATION) {
  Key key = {};
  EXPECT_OK(aclrtNotifyGetExportKey(notify, key.data(), key.size(), flags));
  return key;
}

aclrtNotify ImportNotify(const Key& key) {
  aclrtNotify notify = nullptr;
  EXPECT_OK(aclrtNotifyImportByKey(&notify, key.data(), 0));
  return notify;
}

aclrtIpcEventHandle ExportEvent(aclrtEvent event) {
  aclrtIpcEventHandle handle = {};
  EXPECT_OK(aclrtIpcGetEventHandle(event, &handle));
  return handle;
}

aclrtEvent ImportEvent(const Line& line) {
  aclrtEvent event = nullptr;
  EXPECT_OK(aclrtIpcOpenEventHandle(line.Receive<aclrtIpcEventHandle>(), &event));
  return event;
}

bool Reached(aclrtEvent event) {
  aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
  EXPECT_OK(aclrtQueryEventStatus(event, &status));
  return status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
}

uint8_t FirstByte(const void* device) {
  uint8_t byte = 0;
  EXPECT_OK(aclrtMemcpy(&byte, 1, device, 1, kD2H));
  return byte;
}

std::vector<struct stat> SharedFiles() {
  std::vector<struct stat> files;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    if (std::filesystem::read_symlink(entry, closed).string().rfind("/memfd:ascend_fake", 0) != 0) continue;
    EXPECT_EQ(stat(entry.path().c_str(), &files.emplace_back()), 0);
  }
  return files;
}

class SharingTest : public MemoryTest {
 protected:
  static void ShortenGracePeriod() {
    MachineOptions options;
    options.grace_period_ms = 50;
    SwitchTo(options);
  }

  uint8_t* device_ = DeviceFilledWith(1);
  void* output_ = nullptr;
  Key key_ = {};
};

// MEM-104, MEM-105
TEST_F(SharingTest, MemoryKeysCheckTheirArguments) {
  int32_t pid = 1;
  EXPECT_EQ(aclrtIpcMemGetExportKey(nullptr, 64, key_.data(), 65, 0), kAclInvalid);
  EXPECT_EQ(rtsIpcMemGetExportKey(device_, 64, nullptr, 65, 0), kRtInvalid);
  EXPECT_EQ(aclrtIpcMemGetExportKey(device_, 0, key_.data(), 65, 0), kRtInvalid);
  EXPECT_EQ(aclrtIpcMemGetExportKey(device_, 64, key_.data(), 64, 0), kRtInvalid);
  EXPECT_EQ(aclrtIpcMemGetExportKey(device_, 64, key_.data(), 65, 2), kRtInvalid);
  EXPECT_EQ(aclrtIpcMemGetExportKey(device_ + 8, 8, key_.data(), 65, 0), kRtInvalid);
  EXPECT_EQ(aclrtIpcMemGetExportKey(device_, SIZE_MAX, key_.data(), 65, 0), kRtInvalid);
  EXPECT_EQ(aclrtIpcMemGetExportKey(NewPinnedBuffer(64), 64, key_.data(), 65, 0), kRtInvalid);
  key_ = ExportMemory(device_, 64);
  EXPECT_EQ(aclrtIpcMemImportByKey(&output_, nullptr, 0), kAclInvalid);
  EXPECT_EQ(aclrtIpcMemImportByKey(&output_, key_.data(), 2), kRtInvalid);
  EXPECT_EQ(aclrtIpcMemSetImportPid(key_.data(), nullptr, 1), kAclInvalid);
  EXPECT_EQ(aclrtIpcMemSetImportPid(key_.data(), &pid, 0), kRtInvalid);

  EXPECT_EQ(aclrtNotifyImportByKey(&output_, key_.data(), 0), kRtInvalid);
  key_[15] = key_[15] == '0' ? '1' : '0';
  for (const char* key : {"", "name", "0000000000000000", "ffffffffffffffff", static_cast<const char*>(key_.data())}) {
    EXPECT_EQ(aclrtIpcMemImportByKey(&output_, key, 0), kRtInvalid) << key;
  }
}

// MEM-003, MEM-105
TEST_F(SharingTest, OnlyAListedProcessImportsMemory) {
  Peer peer([](const Line& parent, aclrtStream /*stream*/) {
    const auto key = parent.Receive<Key>();
    void* refused = nullptr;
    EXPECT_EQ(aclrtIpcMemImportByKey(&refused, key.data(), 0), ACL_ERROR_RT_NO_PERMISSION);
    parent.Send();
    parent.Receive();
    uint8_t* shared = ImportMemory(key);
    EXPECT_EQ(FirstByte(shared), 5);
    EXPECT_OK(aclrtMemset(shared, 2, 6, 2));
    EXPECT_OK(aclrtIpcMemClose(key.data()));
  });
  uint8_t* large = DeviceFilledWith(5, 3 * 4096);
  key_ = ExportMemory(large + 4096, 4096, 0);
  peer.Send(key_);
  peer.Receive();
  EXPECT_OK(aclrtIpcMemSetImportPid(key_.data(), &peer.pid, 1));
  peer.Send();
  peer.Finish();
  EXPECT_OK(aclrtIpcMemClose(key_.data()));
  EXPECT_EQ(BytesAt(large + 4095, 4), (Bytes{5, 6, 6, 5}));
}

// MEM-106
TEST_F(SharingTest, CloseTakesTheOldestImportAndThenTheExport) {
  key_ = ExportMemory(device_, 64);
  uint8_t* older = ImportMemory(key_);
  uint8_t* newer = ImportMemory(key_);
  EXPECT_OK(aclrtIpcMemClose(key_.data()));
  EXPECT_EQ(aclrtMemGetAddressRange(older, &output_, nullptr), kRtInvalid);
  EXPECT_EQ(FirstByte(newer), 1);
  EXPECT_OK(aclrtIpcMemClose(key_.data()));
  EXPECT_OK(aclrtIpcMemClose(key_.data()));
  EXPECT_EQ(aclrtIpcMemImportByKey(&output_, key_.data(), 0), kRtInvalid);
  EXPECT_EQ(aclrtIpcMemClose(key_.data()), kRtInvalid);
}

TEST_F(SharingTest, SmallBuffersOnOnePageAreSharedAndFreedApart) {
  for (const MachineOptions& options : {MachineOptions::Faithful(), MachineOptions::Permissive()}) {
    SwitchTo(options);
    std::array<void*, 10> buffers = {};
    std::array<uint8_t*, 10> imports = {};
    std::array<Key, 10> keys = {};
    for (size_t i = 0; i < buffers.size(); ++i) {
      ASSERT_OK(aclrtMalloc(&buffers[i], 8, ACL_MEM_MALLOC_HUGE_FIRST));
      keys[i] = ExportMemory(buffers[i], 8);
      imports[i] = ImportMemory(keys[i]);
    }
    uint8_t* neighbour = DeviceFilledWith(99, 8);
    for (size_t i = 0; i < buffers.size(); ++i) {
      EXPECT_OK(aclrtMemset(buffers[i], 8, i + 1, 8));
      EXPECT_EQ(FirstByte(imports[i]), i + 1);
      EXPECT_OK(aclrtIpcMemClose(keys[i].data()));
      EXPECT_OK(aclrtFree(buffers[i]));
    }
    EXPECT_EQ(FirstByte(neighbour), 99);
  }
}

TEST_F(SharingTest, AForkedChildLeavesWhatItInheritedAlone) {
  key_ = ExportMemory(device_, 64);
  uint8_t* range = Reserve(kHugePage);
  ASSERT_OK(aclrtMapMem(range, kHugePage, 0, Keep(NewPhysical(), aclrtFreePhysical), 0));
  ASSERT_OK(aclrtMemset(range, 1, 7, 1));
  Peer([&](const Line& /*parent*/, aclrtStream /*stream*/) { EXPECT_EQ(FirstByte(ImportMemory(key_)), 1); }).Finish();
  EXPECT_EQ(FirstByte(range), 7);
  EXPECT_EQ(FirstByte(ImportMemory(key_)), 1);
  EXPECT_OK(aclrtIpcMemClose(key_.data()));
  EXPECT_OK(aclrtUnmapMem(range));
  EXPECT_OK(aclrtReleaseMemAddress(range));
}

// MEM-102, MEM-103
TEST_F(SharingTest, PhysicalMemoryOutlivesItsExportersHandle) {
  Peer peer([](const Line& parent, aclrtStream /*stream*/) {
    const auto shareable = parent.Receive<uint64_t>();
    aclrtDrvMemHandle handle = nullptr;
    EXPECT_EQ(aclrtMemImportFromShareableHandle(shareable, 8, &handle), ACL_ERROR_RT_INVALID_DEVICEID);
    EXPECT_EQ(aclrtMemImportFromShareableHandle(shareable, 0, &handle), ACL_ERROR_RT_NO_PERMISSION);
    parent.Send();
    parent.Receive();
    EXPECT_OK(aclrtMemImportFromShareableHandle(shareable, 0, &handle));
    parent.Send();
    parent.Receive();
    uint8_t* range = Reserve(kHugePage);
    EXPECT_OK(aclrtMapMem(range, kHugePage, 0, handle, 0));
    EXPECT_EQ(FirstByte(range), 4);
  });
  aclrtDrvMemHandle handle = NewPhysical();
  uint8_t* range = Reserve(kHugePage);
  uint64_t shareable = 0;
  ASSERT_OK(aclrtMapMem(range, kHugePage, 0, handle, 0));
  ASSERT_OK(aclrtMemsetAsync(range, 1, 4, 1, stream_));
  EXPECT_EQ(aclrtMemExportToShareableHandle(handle, ACL_MEM_HANDLE_TYPE_NONE, 0, nullptr), kAclInvalid);
  EXPECT_EQ(aclrtMemExportToShareableHandle(handle, ACL_MEM_HANDLE_TYPE_POSIX, 0, &shareable), kAclInvalid);
  EXPECT_EQ(aclrtMemExportToShareableHandle(handle, ACL_MEM_HANDLE_TYPE_NONE, 2, &shareable), kRtInvalid);
  ASSERT_OK(aclrtMemExportToShareableHandle(handle, ACL_MEM_HANDLE_TYPE_NONE, 0, &shareable));
  EXPECT_EQ(aclrtMemExportToShareableHandle(handle, ACL_MEM_HANDLE_TYPE_NONE, 0, &shareable), kRtInvalid);
  EXPECT_EQ(aclrtMemImportFromShareableHandle(shareable, 0, &output_), kRtInvalid);
  peer.Send(shareable);
  peer.Receive();
  EXPECT_OK(aclrtMemSetPidToShareableHandle(shareable, &peer.pid, 1));
  peer.Send();
  peer.Receive();
  EXPECT_OK(aclrtUnmapMem(range));
  EXPECT_OK(aclrtReleaseMemAddress(range));
  EXPECT_OK(aclrtFreePhysical(handle));
  peer.Send();
}

TEST_F(SharingTest, AFabricHandleWorksToo) {
  Peer peer([](const Line& parent, aclrtStream /*stream*/) {
    auto fabric = parent.Receive<aclrtMemFabricHandle>();
    aclrtDrvMemHandle handle = nullptr;
    EXPECT_OK(aclrtMemImportFromShareableHandleV2(&fabric, ACL_MEM_SHARE_HANDLE_TYPE_FABRIC, 0, &handle));
  });
  aclrtMemFabricHandle fabric = {};
  ASSERT_OK(aclrtMemExportToShareableHandleV2(Keep(NewPhysical(), aclrtFreePhysical), 0,
                                              ACL_MEM_SHARE_HANDLE_TYPE_FABRIC, &fabric));
  ASSERT_OK(aclrtMemSetPidToShareableHandleV2(&fabric, ACL_MEM_SHARE_HANDLE_TYPE_FABRIC, &peer.pid, 1));
  peer.Send(fabric);
}

TEST_F(SharingTest, ACrashedExporterLeavesItsMemoryToImportersAndThenNothing) {
  Peer peer([](const Line& parent, aclrtStream /*stream*/) {
    void* buffer = nullptr;
    EXPECT_OK(aclrtMalloc(&buffer, 64, ACL_MEM_MALLOC_HUGE_FIRST));
    EXPECT_OK(aclrtMemset(buffer, 64, 3, 64));
    parent.Send(ExportMemory(buffer, 64));
    parent.Receive();
  });
  key_ = peer.Receive<Key>();
  uint8_t* shared = ImportMemory(key_);
  peer.Crash();
  EXPECT_EQ(FirstByte(shared), 3);
  EXPECT_EQ(aclrtIpcMemImportByKey(&output_, key_.data(), 0), kRtInvalid);
  ASSERT_THAT(SharedFiles(), SizeIs(1));
  EXPECT_EQ(SharedFiles()[0].st_nlink, 0U);
  EXPECT_EQ(SharedFiles()[0].st_mode & (S_IRWXG | S_IRWXO), 0U);
  EXPECT_OK(aclrtIpcMemClose(key_.data()));
  EXPECT_THAT(SharedFiles(), IsEmpty());
}

TEST_F(SharingTest, AnotherUserCannotImport) {
  Peer peer([](const Line& parent, aclrtStream /*stream*/) {
    constexpr uid_t kNobody = 65534;
    const bool switched = geteuid() == 0 && setuid(kNobody) == 0;
    parent.Send(switched);
    if (!switched) return;
    void* refused = nullptr;
    EXPECT_EQ(aclrtIpcMemImportByKey(&refused, parent.Receive<Key>().data(), 0), ACL_ERROR_RT_NO_PERMISSION);
  });
  if (!peer.Receive<bool>()) GTEST_SKIP() << "Only root can become another user.";
  peer.Send(ExportMemory(device_, 64));
}

TEST_F(SharingTest, SharingCallsHaveRtTwins) {
  int32_t pid = 1;
  ASSERT_OK(rtIpcSetMemoryName(device_, 64, key_.data(), key_.size()));
  EXPECT_OK(rtSetIpcMemPid(key_.data(), &pid, 1));
  ASSERT_OK(rtIpcOpenMemory(&output_, key_.data()));
  EXPECT_EQ(FirstByte(output_), 1);
  EXPECT_OK(rtIpcCloseMemory(output_));
  EXPECT_EQ(rtIpcCloseMemory(output_), kRtInvalid);
  EXPECT_OK(rtIpcDestroyMemoryName(key_.data()));
  EXPECT_EQ(rtSetIpcMemPid(key_.data(), &pid, 1), kRtInvalid);

  aclrtNotify notify = NewNotify();
  ASSERT_OK(rtIpcSetNotifyName(notify, key_.data(), key_.size()));
  ASSERT_OK(rtIpcOpenNotify(&output_, key_.data()));
  EXPECT_OK(rtNotifyWait(notify, stream_));
  EXPECT_OK(rtNotifyRecord(Keep(output_, aclrtDestroyNotify), nullptr));
  EXPECT_OK(rtStreamSynchronize(stream_));
}

TEST_F(SharingTest, FreedPagesGoBackToTheSystem) {
  Keep(NewPhysical(), aclrtFreePhysical);
  ASSERT_OK(aclrtMalloc(&output_, kMiB, ACL_MEM_MALLOC_HUGE_FIRST));
  ExportMemory(output_, kMiB);
  ASSERT_OK(aclrtMemset(output_, kMiB, 1, kMiB));
  EXPECT_GE(SharedFiles().at(0).st_blocks * 512, 1 << 20);
  ASSERT_OK(aclrtFree(output_));
  EXPECT_EQ(SharedFiles().at(0).st_blocks, 0);
}

// EX-109, EX-110, EX-111
TEST_F(SharingTest, OnlyAnIpcEventIsSharedAndItHasNoIdOrTime) {
  aclrtIpcEventHandle handle = {};
  EXPECT_EQ(aclrtIpcGetEventHandle(NewExEvent(), &handle), kRtInvalid);
  EXPECT_EQ(aclrtIpcOpenEventHandle(handle, &output_), kRtInvalid);
  aclrtEvent event = NewExEvent(ACL_EVENT_IPC);
  ASSERT_OK(aclrtIpcOpenEventHandle(ExportEvent(event), &output_));
  for (aclrtEvent shared : {event, Keep(output_, aclrtDestroyEvent)}) {
    uint32_t id = 0;
    uint64_t time = 0;
    float elapsed = 0;
    EXPECT_TRUE(Reached(shared));
    EXPECT_EQ(aclrtResetEvent(shared, stream_), kUnsupported);
    EXPECT_EQ(aclrtGetEventId(shared, &id), kUnsupported);
    EXPECT_EQ(aclrtEventGetTimestamp(shared, &time), kUnsupported);
    EXPECT_EQ(aclrtEventElapsedTime(&elapsed, shared, shared), kUnsupported);
  }
  SwitchTo(OnChip("Ascend310P3"));
  EXPECT_EQ(aclrtCreateEventExWithFlag(&event, ACL_EVENT_IPC), kUnsupported);
}

// EX-117, EX-118
TEST_F(SharingTest, ANotifyIsExportedOnceAndAwaitedOnItsOwnDevice) {
  aclrtNotify notify = NewNotify();
  Peer peer([](const Line& parent, aclrtStream /*stream*/) {
    const auto key = parent.Receive<Key>();
    aclrtNotify imported = nullptr;
    EXPECT_EQ(aclrtNotifyImportByKey(&imported, key.data(), 0), ACL_ERROR_RT_NO_PERMISSION);
    parent.Send();
    parent.Receive();
    EXPECT_OK(aclrtSetDevice(1));
    imported = ImportNotify(key);
    EXPECT_EQ(aclrtWaitAndResetNotify(imported, nullptr, 0), kRtInvalid);
    EXPECT_OK(aclrtRecordNotify(imported, nullptr));
  });
  EXPECT_EQ(aclrtNotifyGetExportKey(notify, key_.data(), 0, 0), kRtInvalid);
  EXPECT_EQ(aclrtNotifyGetExportKey(notify, key_.data(), 65, 1), kRtInvalid);
  peer.Send(ExportNotify(notify, 0));
  EXPECT_EQ(aclrtNotifyGetExportKey(notify, key_.data(), 65, 0), ACL_ERROR_RT_INTERNAL_ERROR);
  peer.Receive();
  EXPECT_OK(aclrtNotifySetImportPid(notify, &peer.pid, 1));
  peer.Send();
  EXPECT_OK(aclrtWaitAndResetNotify(notify, stream_, 0));
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

__attribute__((no_sanitize("thread"))) void SpinUntil(const volatile uint8_t* byte, uint8_t value) {
  while (*byte != value) std::this_thread::yield();
}

enum class Wait { kStream, kEvent, kQuery, kTimedEvent, kValue, kCopyLoop, kPinnedSpin, kHostFunction };

// Returns once `done` is reached. By then `shared` starts with 3, and holds 42 at offset 8.
void WaitBy(Wait way, aclrtEvent done, uint8_t* shared, aclrtStream stream) {
  void* pinned = nullptr;
  static std::promise<void> called;
  switch (way) {
    case Wait::kStream:
      EXPECT_OK(aclrtStreamWaitEvent(stream, done));
      EXPECT_OK(aclrtSynchronizeStream(stream));
      break;
    case Wait::kEvent:
      EXPECT_OK(aclrtSynchronizeEvent(done));
      break;
    case Wait::kQuery:
      while (!Reached(done)) std::this_thread::yield();
      break;
    case Wait::kTimedEvent:
      EXPECT_OK(aclrtSynchronizeEventWithTimeout(done, 60'000));
      break;
    case Wait::kValue:
      EXPECT_OK(aclrtValueWait(shared + 8, 42, ACL_STREAM_WAIT_VALUE_EQ, stream));
      EXPECT_OK(aclrtSynchronizeStream(stream));
      break;
    case Wait::kCopyLoop:
      while (FirstByte(shared + 8) != 42) std::this_thread::yield();
      break;
    case Wait::kPinnedSpin:
      ASSERT_OK(aclrtMallocHost(&pinned, 1));
      *static_cast<uint8_t*>(pinned) = 0;
      EXPECT_OK(aclrtStreamWaitEvent(stream, done));
      EXPECT_OK(aclrtMemcpyAsync(pinned, 1, shared, 1, kD2H, stream));
      SpinUntil(static_cast<uint8_t*>(pinned), 3);
      break;
    case Wait::kHostFunction:
      EXPECT_OK(aclrtStreamWaitEvent(stream, done));
      EXPECT_OK(aclrtLaunchHostFunc(
          stream, [](void* /*argument*/) { called.set_value(); }, nullptr));
      called.get_future().wait();
      break;
  }
}

class WaysToWait : public SharingTest, public ::testing::WithParamInterface<Wait> {};

// EX-110. The parent queues its work behind a notify of the child's, and then only reads a pipe.
TEST_P(WaysToWait, ForAPeerThatMakesNoFurtherCall) {
  Peer peer([way = GetParam()](const Line& parent, aclrtStream stream) {
    uint8_t* shared = ImportMemory(parent.Receive<Key>());
    aclrtNotify start = ImportNotify(parent.Receive<Key>());
    aclrtEvent done = ImportEvent(parent);
    parent.Receive();
    EXPECT_FALSE(Reached(done));
    EXPECT_EQ(aclrtSynchronizeEventWithTimeout(done, 1), ACL_ERROR_RT_EVENT_SYNC_TIMEOUT);
    EXPECT_OK(aclrtRecordNotify(start, stream));
    WaitBy(way, done, shared, stream);
    EXPECT_EQ(FirstByte(shared), 3);
    parent.Send();
  });
  aclrtNotify start = NewNotify();
  aclrtEvent done = NewExEvent(ACL_EVENT_IPC);
  peer.Send(ExportMemory(device_, 64));
  peer.Send(ExportNotify(start));
  peer.Send(ExportEvent(done));
  ASSERT_OK(aclrtWaitAndResetNotify(start, stream_, 0));
  ASSERT_OK(aclrtMemcpyAsync(device_, 1, DeviceFilledWith(2), 1, kD2D, stream_));
  ASSERT_OK(
      Enqueue(stream_, "increment", Kernel().Runs([](KernelCall& call) { ++call.Out<uint8_t>(0, 1)[0]; }), device_));
  ASSERT_OK(aclrtValueWrite(device_ + 8, 42, 0, stream_));
  ASSERT_OK(aclrtRecordEvent(done, stream_));
  peer.Send();
  peer.Receive();
  // The child's word orders this after the stream's work.
  EXPECT_OK(aclrtMemset(device_, 1, 0, 1));
}

INSTANTIATE_TEST_SUITE_P(All, WaysToWait,
                         ::testing::Values(Wait::kStream, Wait::kEvent, Wait::kQuery, Wait::kTimedEvent, Wait::kValue,
                                           Wait::kCopyLoop, Wait::kPinnedSpin, Wait::kHostFunction));

TEST_F(SharingTest, WorkQueuedBeforeTheExportTakesPart) {
  Peer peer([](const Line& parent, aclrtStream stream) {
    aclrtEvent done = ImportEvent(parent);
    EXPECT_FALSE(Reached(done));
    EXPECT_OK(aclrtRecordNotify(ImportNotify(parent.Receive<Key>()), stream));
    EXPECT_OK(aclrtSynchronizeEvent(done));
  });
  aclrtNotify start = NewNotify();
  aclrtEvent done = NewExEvent(ACL_EVENT_IPC);
  ASSERT_OK(aclrtWaitAndResetNotify(start, stream_, 0));
  ASSERT_OK(aclrtRecordEvent(done, stream_));
  peer.Send(ExportEvent(done));
  peer.Send(ExportNotify(start));
}

TEST_F(SharingTest, OrderThatPassesThroughAPeerIsNoRace) {
  constexpr int kRounds = 50;
  Peer peer([](const Line& parent, aclrtStream stream) {
    aclrtNotify ping = ImportNotify(parent.Receive<Key>());
    aclrtNotify pong = ImportNotify(parent.Receive<Key>());
    for (int round = 0; round < kRounds; ++round) {
      EXPECT_OK(aclrtWaitAndResetNotify(ping, stream, 0));
      EXPECT_OK(aclrtRecordNotify(pong, stream));
    }
    EXPECT_OK(aclrtSynchronizeStream(stream));
  });
  aclrtNotify ping = NewNotify();
  aclrtNotify pong = NewNotify();
  peer.Send(ExportNotify(ping));
  peer.Send(ExportNotify(pong));
  aclrtStream other = NewStream();
  for (int round = 0; round < kRounds; ++round) {
    ASSERT_OK(aclrtMemsetAsync(device_, 64, 0, 64, stream_));
    ASSERT_OK(aclrtRecordNotify(ping, stream_));
    ASSERT_OK(aclrtWaitAndResetNotify(pong, other, 0));
    ASSERT_OK(aclrtMemsetAsync(device_, 64, round, 64, other));
    ASSERT_OK(aclrtSynchronizeStream(other));
  }
  EXPECT_THAT(Findings(), IsEmpty());

  ExpectFinding(FindingId::kStreamRace);
  for (aclrtStream stream : {stream_, other}) ASSERT_OK(aclrtMemsetAsync(device_, 64, 0, 64, stream));
}

TEST_F(SharingTest, ARunningPeerMayTakeLongerThanTheGracePeriod) {
  Peer peer([](const Line& parent, aclrtStream stream) {
    aclrtNotify notify = ImportNotify(parent.Receive<Key>());
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    EXPECT_OK(aclrtRecordNotify(notify, stream));
  });
  MachineOptions options;
  options.grace_period_ms = 300;
  SwitchTo(options);
  aclrtNotify notify = NewNotify();
  peer.Send(ExportNotify(notify));
  ASSERT_OK(aclrtWaitAndResetNotify(notify, stream_, 0));
  EXPECT_OK(aclrtSynchronizeStream(stream_));
}

TEST_F(SharingTest, AModelRecordsAndAwaitsSharedNotifiesOnEachReplay) {
  constexpr int kRounds = 3;
  Peer peer([](const Line& parent, aclrtStream stream) {
    aclrtNotify ping = ImportNotify(parent.Receive<Key>());
    aclrtNotify pong = ImportNotify(parent.Receive<Key>());
    for (int round = 0; round < kRounds; ++round) {
      EXPECT_OK(aclrtRecordNotify(ping, stream));
      EXPECT_OK(aclrtWaitAndResetNotify(pong, stream, 0));
    }
    EXPECT_OK(aclrtSynchronizeStream(stream));
    parent.Send();
  });
  aclrtNotify ping = NewNotify();
  aclrtNotify pong = NewNotify();
  peer.Send(ExportNotify(ping));
  peer.Send(ExportNotify(pong));
  aclmdlRI graph = nullptr;
  ASSERT_OK(aclmdlRICaptureBegin(stream_, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  ASSERT_OK(aclrtWaitAndResetNotify(ping, stream_, 0));
  ASSERT_OK(aclrtRecordNotify(pong, stream_));
  ASSERT_OK(aclmdlRICaptureEnd(stream_, &graph));
  Keep(graph, aclmdlRIDestroy);
  for (int round = 0; round < kRounds; ++round) ASSERT_OK(aclmdlRIExecuteAsync(graph, stream_));
  peer.Receive();
}

TEST_F(SharingTest, WaitingForAPeerThatDiedIsADeadlock) {
  Peer peer([](const Line& parent, aclrtStream stream) {
    aclrtEvent event = ImportEvent(parent);
    EXPECT_OK(Enqueue(stream, "stuck", Kernel().HeldBy(Gate())));
    EXPECT_OK(aclrtRecordEvent(event, stream));
    parent.Send();
    parent.Receive();
  });
  ShortenGracePeriod();
  aclrtEvent event = NewExEvent(ACL_EVENT_IPC);
  peer.Send(ExportEvent(event));
  peer.Receive();
  peer.Crash();
  ExpectFinding(FindingId::kDeadlock);
  EXPECT_NE(aclrtSynchronizeEvent(event), ACL_SUCCESS);
}

}  // namespace
}  // namespace ascend_fake
