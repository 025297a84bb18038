// Mbufs, memory queues, routes, event groups and the device's processes.
#include <unistd.h>

#include <cstring>
#include <deque>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "runtime_stub.h"
#include "tests/support/device_test.h"

namespace ascend_fake {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

constexpr int kParam = ACL_ERROR_RT_PARAM_INVALID;
constexpr int kEmpty = ACL_ERROR_RT_QUEUE_EMPTY;
constexpr int kFull = ACL_ERROR_RT_QUEUE_FULL;
constexpr uint32_t kGroup = 3;

void* NewMbuf(uint64_t size = 16) {
  void* mbuf = nullptr;
  EXPECT_OK(rtMbufAlloc(&mbuf, size));
  return mbuf;
}

char* DataOf(void* mbuf) {
  void* data = nullptr;
  EXPECT_OK(rtMbufGetBuffAddr(mbuf, &data));
  return static_cast<char*>(data);
}

int Put(uint32_t queue, int value, int32_t timeout_ms = 0) {
  return acltdtEnqueueData(queue, &value, sizeof(value), nullptr, 0, timeout_ms, 0);
}

// The value, or the error's code.
int Take(uint32_t queue, int32_t timeout_ms = 0) {
  int value = 0;
  size_t length = 0;
  const int code = acltdtDequeueData(queue, &value, sizeof(value), &length, nullptr, 0, timeout_ms);
  return code != 0 ? code : value;
}

std::vector<int> TakeAll(uint32_t queue) {
  std::vector<int> values;
  for (int value = Take(queue); value != kEmpty && value != kParam; value = Take(queue)) values.push_back(value);
  return values;
}

class MbufTest : public Test {};

TEST_F(MbufTest, HoldsDataALengthAndUserDataWithoutADevice) {
  void* mbuf = nullptr;
  ASSERT_OK(aclrtAllocBuf(&mbuf, 10));
  void* data = nullptr;
  size_t size = 0;
  size_t length = 1;
  ASSERT_OK(aclrtGetBufData(mbuf, &data, &size));
  EXPECT_EQ(size, 10);
  EXPECT_EQ(data, DataOf(mbuf));
  std::memset(data, 1, size);
  EXPECT_OK(aclrtGetBufDataLen(mbuf, &length));
  EXPECT_EQ(length, 0);
  EXPECT_EQ(aclrtSetBufDataLen(mbuf, 11), kParam);
  EXPECT_OK(aclrtSetBufDataLen(mbuf, 10));
  EXPECT_OK(aclrtGetBufDataLen(mbuf, &length));
  EXPECT_EQ(length, 10);

  char note[4] = {};
  EXPECT_OK(aclrtSetBufUserData(mbuf, "abc", 4, 92));
  EXPECT_OK(aclrtGetBufUserData(mbuf, note, 4, 92));
  EXPECT_STREQ(note, "abc");
  EXPECT_EQ(aclrtGetBufUserData(mbuf, note, 4, 93), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(aclrtSetBufUserData(mbuf, note, 4, SIZE_MAX - 1), ACL_ERROR_INVALID_PARAM);
  ASSERT_OK(rtMbufGetPrivInfo(mbuf, &data, &size));
  EXPECT_EQ(size, 256);
  EXPECT_STREQ(static_cast<char*>(data) + 92, "abc");
  EXPECT_OK(aclrtFreeBuf(mbuf));

  EXPECT_EQ(aclrtAllocBuf(&mbuf, 0), ACL_ERROR_INVALID_PARAM);
  EXPECT_EQ(rtMbufAlloc(&mbuf, UINT64_MAX), ACL_ERROR_RT_MEMORY_ALLOCATION);
}

TEST_F(MbufTest, DataLivesAsLongAsAnyReference) {
  void* mbuf = NewMbuf();
  void* copy = nullptr;
  char* data = DataOf(mbuf);
  ASSERT_OK(aclrtCopyBufRef(mbuf, &copy));
  EXPECT_EQ(DataOf(copy), data);
  EXPECT_OK(rtMbufFree(mbuf));
  EXPECT_OK(rtBuffGet(copy, data, 16));
  EXPECT_OK(rtMbufFree(copy));
  EXPECT_OK(rtBuffConfirm(data, 16));
  EXPECT_EQ(rtBuffConfirm(data, 17), kParam);
  EXPECT_OK(rtBuffPut(nullptr, data));
  EXPECT_EQ(rtBuffConfirm(data, 16), kParam);
}

TEST_F(MbufTest, AChainIsFreedByItsHead) {
  void* head = NewMbuf();
  void* second = NewMbuf();
  void* third = NewMbuf();
  EXPECT_OK(aclrtAppendBufChain(second, third));
  EXPECT_OK(aclrtAppendBufChain(head, second));
  EXPECT_EQ(aclrtAppendBufChain(head, head), kParam);
  EXPECT_EQ(aclrtAppendBufChain(third, head), kParam);
  uint32_t count = 0;
  void* found = nullptr;
  EXPECT_OK(aclrtGetBufChainNum(head, &count));
  EXPECT_EQ(count, 3);
  EXPECT_OK(aclrtGetBufFromChain(head, 2, &found));
  EXPECT_EQ(found, third);
  EXPECT_EQ(aclrtGetBufFromChain(head, 3, &found), kParam);
  EXPECT_EQ(rtMbufFree(second), kParam);
  EXPECT_OK(rtMbufFree(head));
}

TEST_F(MbufTest, BuildingTakesABufferOverAndUnbuildingHandsItBack) {
  void* data = nullptr;
  void* mbuf = nullptr;
  void* copy = nullptr;
  ASSERT_OK(rtBuffAlloc(64, &data));
  EXPECT_EQ(rtMbufBuild(data, 65, &mbuf), kParam);
  ASSERT_OK(rtMbufBuild(data, 64, &mbuf));
  EXPECT_EQ(rtMbufBuild(data, 64, &copy), kParam);
  ASSERT_OK(rtMbufCopyBufRef(mbuf, &copy));
  void* back = nullptr;
  uint64_t size = 0;
  EXPECT_EQ(rtMbufUnBuild(mbuf, &back, &size), kParam);
  EXPECT_OK(rtMbufFree(copy));
  EXPECT_OK(rtMbufUnBuild(mbuf, &back, &size));
  EXPECT_EQ(back, data);
  EXPECT_EQ(size, 64);
  EXPECT_OK(rtBuffFree(data));
}

TEST_F(MbufTest, MisuseIsFound) {
  void* mbuf = NewMbuf();
  EXPECT_EQ(rtBuffFree(DataOf(mbuf)), kParam);
  ExpectFinding(AllOf(FindingOf(FindingId::kInvalidFree), WithMessage(HasSubstr("use rtMbufFree"))));
  EXPECT_OK(rtMbufFree(mbuf));
  EXPECT_EQ(rtMbufFree(mbuf), ACL_ERROR_RT_INVALID_HANDLE);
  ExpectFinding(AllOf(FindingOf(FindingId::kInvalidHandle), WithDetail("destroyed")));

  void* data = nullptr;
  ASSERT_OK(rtBuffAlloc(8, &data));
  EXPECT_OK(rtBuffFree(data));
  EXPECT_EQ(rtBuffFree(data), kParam);
  ExpectFinding(AllOf(FindingOf(FindingId::kInvalidFree), WithDetail("double")));

  NewMbuf();
  ExpectFinding(AllOf(FindingOf(FindingId::kLeak), WithMessage(HasSubstr("call rtMbufFree"))));
}

TEST_F(MbufTest, AMemoryGroupKnowsItsMembers) {
  rtMemGrpConfig_t config = {};
  rtMemGrpShareAttr_t rights = {0, 1, 1, 1, 0};
  EXPECT_EQ(rtMemGrpAddProc("flow", getpid(), &rights), kParam);
  EXPECT_OK(rtMemGrpCreate("other", &config));
  EXPECT_OK(rtMemGrpCreate("flow", &config));
  EXPECT_EQ(rtMemGrpAttach("flow", 100), ACL_ERROR_RT_REPORT_TIMEOUT);
  EXPECT_OK(rtMemGrpAddProc("flow", getpid(), &rights));
  EXPECT_EQ(rtMemGrpAddProc("flow", getpid(), &rights), ACL_ERROR_RT_REPEATED_INIT);
  EXPECT_OK(rtMemGrpAttach("flow", -1));

  rtMemGrpQueryInput_t input = {};
  input.cmd = RT_MEM_GRP_QUERY_GROUPS_OF_PROCESS;
  input.grpQueryByProc.pid = getpid();
  rtMemGrpOfProc_t groups[2] = {};
  rtMemGrpQueryOutput_t output = {};
  output.groupsOfProc = groups;
  EXPECT_EQ(rtMemGrpQuery(&input, &output), kParam);
  output.maxNum = 2;
  ASSERT_OK(rtMemGrpQuery(&input, &output));
  EXPECT_EQ(output.resultNum, 1);
  EXPECT_STREQ(groups[0].groupName, "flow");
  EXPECT_EQ(groups[0].attr.alloc, 1);

  input.cmd = RT_MEM_GRP_QUERY_GROUP_ID;
  std::memcpy(input.grpQueryGroupId.grpName, "flow", 5);
  rtMemGrpQueryGroupIdInfo_t id = {};
  output.groupIdInfo = &id;
  EXPECT_OK(rtMemGrpQuery(&input, &output));
  EXPECT_EQ(id.groupId, 1);
}

class QueueTest : public DeviceTest {
 protected:
  using DeviceTest::DeviceTest;
  ~QueueTest() override {
    for (const uint32_t queue : queues_) rtMemQueueDestroy(0, queue);
  }

  uint32_t NewQueue(uint32_t depth = 2, const std::string& name = "", bool overwrites = false) {
    rtMemQueueAttr_t attributes = {};
    name.copy(attributes.name, name.size());
    attributes.depth = depth;
    attributes.overWriteFlag = overwrites;
    EXPECT_OK(rtMemQueueCreate(0, &attributes, &queues_.emplace_back()));
    return queues_.back();
  }

  acltdtQueueRouteList* NewRoutes(const std::vector<std::pair<uint32_t, uint32_t>>& ends) {
    acltdtQueueRouteList* list = acltdtCreateQueueRouteList();
    Keep(list, [](void* made) { return acltdtDestroyQueueRouteList(static_cast<acltdtQueueRouteList*>(made)); });
    for (const auto& [source, destination] : ends) {
      acltdtQueueRoute* route = acltdtCreateQueueRoute(source, destination);
      EXPECT_OK(acltdtAddQueueRoute(list, route));
      EXPECT_OK(acltdtDestroyQueueRoute(route));
    }
    return list;
  }

  static std::vector<uint32_t> Column(acltdtQueueRouteList* list, acltdtQueueRouteParamType type) {
    std::vector<uint32_t> values(acltdtGetQueueRouteNum(list));
    acltdtQueueRoute* route = acltdtCreateQueueRoute(0, 0);
    for (size_t i = 0, written = 0; i < values.size(); ++i) {
      EXPECT_OK(acltdtGetQueueRoute(list, i, route));
      EXPECT_OK(acltdtGetQueueRouteParam(route, type, sizeof(values[i]), &written, &values[i]));
    }
    EXPECT_OK(acltdtDestroyQueueRoute(route));
    return values;
  }

  static void Subscribe(uint64_t events) {
    EXPECT_OK(rtEschedAttachDevice(0));
    EXPECT_OK(rtEschedCreateGrp(0, kGroup, RT_GRP_TYPE_BIND_CP_CPU));
    EXPECT_OK(rtEschedSubscribeEvent(0, kGroup, 0, events));
  }

  static std::vector<std::pair<int, uint32_t>> Events() {
    std::vector<std::pair<int, uint32_t>> events;
    rtEschedEventSummary_t event = {};
    while (rtEschedWaitEvent(0, kGroup, 0, 10, &event) == 0) events.emplace_back(event.eventId, event.subeventId);
    return events;
  }

 private:
  std::vector<uint32_t> queues_;
};

TEST_F(QueueTest, OwnsAnMbufUntilItIsDequeued) {
  EXPECT_OK(rtMemQueueInit(0));
  EXPECT_EQ(rtMemQueueInit(0), ACL_ERROR_RT_REPEATED_INIT);
  const uint32_t queue = NewQueue();
  void* first = NewMbuf();
  void* spare = NewMbuf();
  void* out = nullptr;
  EXPECT_OK(rtMemQueueEnQueue(0, queue, first));
  EXPECT_EQ(rtMemQueueEnQueue(0, queue, first), kParam);
  EXPECT_EQ(rtMbufFree(first), kParam);
  EXPECT_OK(rtMemQueueEnQueue(0, queue, NewMbuf()));
  EXPECT_EQ(rtMemQueueEnQueue(0, queue, spare), kFull);
  EXPECT_OK(rtMemQueueDeQueue(0, queue, &out));
  EXPECT_EQ(out, first);
  EXPECT_OK(rtMbufFree(first));
  EXPECT_OK(rtMemQueueReset(0, queue));
  EXPECT_EQ(rtMemQueueDeQueue(0, queue, &out), kEmpty);
  EXPECT_OK(rtMemQueueEnQueue(0, queue, spare));  // Destroying the queue frees it.
}

TEST_F(QueueTest, AnswersQueries) {
  const uint32_t queue = NewQueue(3, "input");
  EXPECT_OK(Put(queue, 1));
  rtMemQueueInfo_t info = {};
  EXPECT_OK(rtMemQueueQueryInfo(0, queue, &info));
  EXPECT_EQ(info.size, 1);
  EXPECT_EQ(info.depth, 3);
  EXPECT_EQ(rtMemQueueQueryInfo(1, queue, &info), kParam);
  EXPECT_EQ(rtMemQueueQueryInfo(8, queue, &info), ACL_ERROR_RT_INVALID_DEVICEID);
  uint32_t answer = 99;
  EXPECT_OK(rtMemQueueGetQidByName(0, "input", &answer));
  EXPECT_EQ(answer, queue);
  EXPECT_EQ(rtMemQueueGetQidByName(0, "output", &answer), kParam);

  uint32_t length = sizeof(answer);
  EXPECT_OK(rtMemQueueQuery(0, RT_MQ_QUERY_QUE_ATTR_OF_CUR_PROC, &queue, 4, &answer, &length));
  EXPECT_EQ(answer, 7);
  for (const uint32_t type : {1, 0}) {
    SetMemQueueEntityType(type);
    EXPECT_OK(rtMemQueueQuery(0, RT_MQ_QUERY_QUES_ATTR_ENTITY_TYPE, &queue, 4, &answer, &length));
    EXPECT_EQ(answer, type);
  }
}

TEST_F(QueueTest, GathersAndScattersHostAndDeviceMemory) {
  const uint32_t queue = NewQueue();
  char head[] = {'a', 'b'};
  void* device = NewDeviceBuffer(4);
  WriteDeviceBytes(device, "cdef", 4);
  uint64_t context = 42;
  rtMemQueueBuffInfo parts[] = {{head, 2}, {device, 4}};
  rtMemQueueBuff_t message = {&context, sizeof(context), parts, 2};
  ASSERT_OK(rtMemQueueEnQueueBuff(0, queue, &message, 0));
  size_t length = 0;
  EXPECT_OK(rtMemQueuePeek(0, queue, &length, 0));
  EXPECT_EQ(length, 6);

  char tail[8] = {};
  context = 0;
  parts[0] = {device, 4};
  parts[1] = {tail, 1};
  EXPECT_EQ(rtMemQueueDeQueueBuff(0, queue, &message, 0), kParam);
  parts[1].len = sizeof(tail);
  ASSERT_OK(rtMemQueueDeQueueBuff(0, queue, &message, 0));
  EXPECT_THAT(ReadDevice<char>(device, 4), ElementsAre('a', 'b', 'c', 'd'));
  EXPECT_STREQ(tail, "ef");
  EXPECT_EQ(context, 42);
  parts[0] = {tail, SIZE_MAX};
  EXPECT_EQ(rtMemQueueEnQueueBuff(0, queue, &message, 0), kParam);
}

TEST_F(QueueTest, EnqueueingWhatAStreamStillWritesIsARace) {
  void* device = NewDeviceBuffer(4);
  EXPECT_OK(aclrtMemsetAsync(device, 4, 0, 4, NewStream()));
  EXPECT_OK(acltdtEnqueueData(NewQueue(), device, 4, nullptr, 0, 0, 0));
  ExpectFinding(FindingId::kStreamRace);
}

TEST_F(QueueTest, BehavesLikeABoundedDeque) {
  std::mt19937 random(1);
  for (const bool overwrites : {false, true}) {
    const uint32_t queue = NewQueue(5, "", overwrites);
    std::deque<int> model;
    for (int step = 0; step < 1000; ++step) {
      if (random() % 2 == 0) {
        if (overwrites && model.size() == 5) model.pop_front();
        ASSERT_EQ(Put(queue, step), model.size() == 5 ? kFull : 0);
        if (model.size() < 5) model.push_back(step);
      } else {
        ASSERT_EQ(Take(queue), model.empty() ? kEmpty : model.front());
        if (!model.empty()) model.pop_front();
      }
    }
  }
}

TEST_F(QueueTest, ThreadsBlockUntilTheOtherEndActs) {
  const uint32_t queue = NewQueue();
  std::thread producer([&] {
    EXPECT_OK(aclrtSetDevice(0));
    for (int i = 0; i < 200; ++i) EXPECT_OK(Put(queue, i, -1));
  });
  for (int i = 0; i < 200; ++i) EXPECT_EQ(Take(queue, -1), i);
  producer.join();
}

TEST_F(QueueTest, AHostKernelCanBeTheOtherEnd) {
  const uint32_t queue = NewQueue();
  for (const int32_t timeout_ms : {0, 1000, -1}) {
    EXPECT_OK(Enqueue(NewStream(), "produce", Kernel().Runs([&](KernelCall&) { Put(queue, 7); })));
    EXPECT_EQ(Take(queue, timeout_ms), 7);
  }
}

TEST_F(QueueTest, AWaitThatNothingCanEndTimesOutOrIsADeadlock) {
  const uint32_t queue = NewQueue(2, "input");
  EXPECT_EQ(Take(queue, 3600000), kEmpty);
  EXPECT_GE(VirtualTime(), uint64_t{3600} * 1000000000);
  EXPECT_OK(aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL));
  EXPECT_EQ(Take(queue, -1), ACL_ERROR_RT_WAIT_TIMEOUT);
  ExpectFinding(AllOf(FindingOf(FindingId::kDeadlock), WithMessage(HasSubstr("a message in queue \"input\""))));
}

TEST_F(QueueTest, DestroyingAQueueEndsItsWaits) {
  const uint32_t queue = NewQueue();
  std::thread consumer([&] {
    size_t length = 0;
    EXPECT_EQ(rtMemQueuePeek(0, queue, &length, -1), kParam);
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  EXPECT_OK(acltdtDestroyQueue(queue));
  consumer.join();
}

TEST_F(QueueTest, TakesItsAttributesFromAcl) {
  acltdtQueueAttr* attributes = acltdtCreateQueueAttr();
  uint32_t depth = 0;
  uint32_t queue = 0;
  size_t written = 0;
  EXPECT_OK(acltdtGetQueueAttr(attributes, ACL_TDT_QUEUE_DEPTH_UINT32, 4, &written, &depth));
  EXPECT_EQ(depth, 8);
  depth = 1;
  EXPECT_EQ(acltdtSetQueueAttr(attributes, ACL_TDT_QUEUE_DEPTH_UINT32, 8, &written), ACL_ERROR_INVALID_PARAM);
  EXPECT_OK(acltdtSetQueueAttr(attributes, ACL_TDT_QUEUE_DEPTH_UINT32, 4, &depth));
  EXPECT_EQ(acltdtCreateQueue(attributes, &queue), kParam);
  depth = 2;
  const char* name = "left open";
  EXPECT_OK(acltdtSetQueueAttr(attributes, ACL_TDT_QUEUE_DEPTH_UINT32, 4, &depth));
  EXPECT_OK(acltdtSetQueueAttr(attributes, ACL_TDT_QUEUE_NAME_PTR, sizeof(void*), static_cast<void*>(&name)));
  EXPECT_OK(acltdtCreateQueue(attributes, &queue));
  EXPECT_OK(acltdtDestroyQueueAttr(attributes));
  EXPECT_EQ(acltdtDestroyQueueAttr(attributes), ACL_ERROR_INVALID_PARAM);
  ExpectFinding(AllOf(FindingOf(FindingId::kLeak), WithMessage(HasSubstr("Queue \"left open\""))));
}

TEST_F(QueueTest, RoutesForwardToEveryDestinationAndPushBack) {
  const uint32_t source = NewQueue();
  const uint32_t middle = NewQueue();
  const uint32_t left = NewQueue();
  const uint32_t right = NewQueue(8);
  EXPECT_OK(Put(source, 0));
  acltdtQueueRouteList* routes = NewRoutes({{source, middle}, {middle, left}, {middle, right}});
  ASSERT_OK(acltdtBindQueueRoutes(routes));
  for (int i = 1; i < 6; ++i) EXPECT_OK(Put(source, i));
  EXPECT_EQ(Put(source, 6), kFull);
  EXPECT_THAT(TakeAll(right), ElementsAre(0, 1));
  EXPECT_THAT(TakeAll(left), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(TakeAll(right), ElementsAre(2, 3, 4, 5));
  EXPECT_EQ(acltdtDestroyQueue(left), ACL_ERROR_FAILURE);
  EXPECT_OK(acltdtUnbindQueueRoutes(routes));
  EXPECT_OK(Put(source, 7));
  EXPECT_THAT(TakeAll(left), IsEmpty());
  EXPECT_OK(acltdtDestroyQueue(left));
}

TEST_F(QueueTest, ALoopOrAnUnknownEndFailsItsOwnRouteOnly) {
  const uint32_t a = NewQueue();
  const uint32_t b = NewQueue();
  const uint32_t c = NewQueue();
  acltdtQueueRouteList* routes = NewRoutes({{a, b}, {b, a}, {a, a}, {a, 99}, {a, c}});
  EXPECT_EQ(acltdtBindQueueRoutes(routes), ACL_ERROR_FAILURE);
  EXPECT_THAT(RecentError(), HasSubstr("close a loop"));
  EXPECT_THAT(Column(routes, ACL_TDT_QUEUE_ROUTE_STATUS_INT32), ElementsAre(1, 0, 0, 0, 1));

  acltdtQueueRouteQueryInfo* query = acltdtCreateQueueRouteQueryInfo();
  const uint32_t mode = ACL_TDT_QUEUE_ROUTE_QUERY_SRC;
  EXPECT_OK(acltdtSetQueueRouteQueryInfo(query, ACL_TDT_QUEUE_ROUTE_QUERY_MODE_ENUM, 4, &mode));
  EXPECT_EQ(acltdtQueryQueueRoutes(query, routes), ACL_ERROR_INVALID_PARAM);
  EXPECT_OK(acltdtSetQueueRouteQueryInfo(query, ACL_TDT_QUEUE_ROUTE_QUERY_SRC_ID_UINT32, 4, &a));
  EXPECT_OK(acltdtQueryQueueRoutes(query, routes));
  EXPECT_THAT(Column(routes, ACL_TDT_QUEUE_ROUTE_DST_UINT32), ElementsAre(b, c));
  EXPECT_OK(acltdtDestroyQueueRouteQueryInfo(query));
}

TEST_F(QueueTest, AGroupHearsOfArrivalsAndRoom) {
  Subscribe(1U << RT_EVENT_QUEUE_EMPTY_TO_NOT_EMPTY | 1U << RT_EVENT_QUEUE_FULL_TO_NOT_FULL);
  NewQueue();
  const uint32_t queue = NewQueue();
  EXPECT_OK(Put(queue, 1));
  EXPECT_OK(rtQueueSubscribe(0, queue, kGroup, 2));
  EXPECT_OK(rtQueueSubF2NFEvent(0, queue, kGroup));
  EXPECT_THAT(Events(), ElementsAre(Pair(RT_EVENT_QUEUE_EMPTY_TO_NOT_EMPTY, queue)));
  EXPECT_OK(Put(queue, 2));
  EXPECT_THAT(Events(), IsEmpty());
  TakeAll(queue);
  EXPECT_OK(Put(queue, 3));
  EXPECT_THAT(Events(), ElementsAre(Pair(RT_EVENT_QUEUE_FULL_TO_NOT_FULL, queue),
                                    Pair(RT_EVENT_QUEUE_EMPTY_TO_NOT_EMPTY, queue)));
  rtEschedEventSummary_t event = {};
  EXPECT_EQ(rtEschedWaitEvent(0, kGroup, 0, 10, &event), ACL_ERROR_RT_REPORT_TIMEOUT);
  EXPECT_EQ(rtEschedWaitEvent(0, kGroup, 1, 10, &event), kParam);
  EXPECT_OK(rtEschedDettachDevice(0));
  EXPECT_EQ(rtEschedWaitEvent(0, kGroup, 0, 10, &event), kParam);
}

TEST_F(QueueTest, AThreadThatSubscribesAnswersSynchronousEvents) {
  char question[] = "ping";
  char answer[8] = {};
  rtEschedEventSummary_t request = {getpid(), kGroup, RT_MQ_SCHED_EVENT_QS_MSG, 5, sizeof(question), question, 0, 0};
  rtEschedEventReply_t reply = {answer, sizeof(answer), 0};
  EXPECT_EQ(rtEschedSubmitEventSync(0, &request, &reply), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
  ExpectFinding(FindingId::kNotSimulated);

  Subscribe(1U << RT_MQ_SCHED_EVENT_QS_MSG);
  std::thread device([] {
    char text[8] = {};
    rtEschedEventSummary_t event = {0, 0, 0, 0, sizeof(text), text, 0, 0};
    EXPECT_OK(rtEschedWaitEvent(0, kGroup, 0, -1, &event));
    EXPECT_STREQ(text, "ping");
    text[1] = 'o';
    EXPECT_OK(rtEschedAckEvent(0, static_cast<rtEventIdType_t>(event.eventId), event.subeventId, text, event.msgLen));
  });
  EXPECT_OK(rtEschedSubmitEventSync(0, &request, &reply));
  device.join();
  EXPECT_STREQ(answer, "pong");
  EXPECT_EQ(reply.replyLen, 5);
}

TEST_F(QueueTest, ADeviceProcessExistsOnceItIsStartedOrBound) {
  rtBindHostpidInfo_t query = {getpid(), 0, 0, RT_DEVDRV_PROCESS_QS};
  int32_t pid = 0;
  uint32_t host = 0;
  uint32_t type = 0;
  EXPECT_EQ(rtQueryDevPid(&query, &pid), ACL_ERROR_RT_DRV_INTERNAL_ERROR);
  EXPECT_OK(rtMemQueueInitQS(0, nullptr));
  EXPECT_OK(rtQueryDevPid(&query, &pid));
  EXPECT_OK(rtQueryProcessHostPid(pid, nullptr, nullptr, &host, &type));
  EXPECT_EQ(host, getpid());
  EXPECT_EQ(type, RT_DEVDRV_PROCESS_QS);

  const rtBindHostpidInfo binding = {1234, 0, 1, 0, RT_DEVDRV_PROCESS_USER, 0, {}};
  query = {1234, 0, 1, RT_DEVDRV_PROCESS_USER};
  EXPECT_OK(rtBindHostPid(binding));
  EXPECT_OK(rtQueryDevPid(&query, &pid));
  EXPECT_EQ(pid, getpid());
  EXPECT_OK(rtUnbindHostPid(binding));
  EXPECT_EQ(rtUnbindHostPid(binding), kParam);
}

TEST_F(QueueTest, AHostMayNotUseTheDevicesBufferCalls) {
  void* mbuf = nullptr;
  EXPECT_EQ(acltdtAllocBuf(8, ACL_TDT_NORMAL_MEM, &mbuf), ACL_ERROR_FEATURE_UNSUPPORTED);
  EXPECT_EQ(acltdtDequeue(NewQueue(), &mbuf, 0), ACL_ERROR_FEATURE_UNSUPPORTED);
  EXPECT_EQ(acltdtFreeBuf(nullptr), ACL_ERROR_FEATURE_UNSUPPORTED);
}

class PermissiveQueueTest : public Test {
 protected:
  PermissiveQueueTest() : Test(MachineOptions::Permissive()) {}
};

TEST_F(PermissiveQueueTest, AcceptsInventedQueuesAndMbufsAndTheDevicesCalls) {
  void* mbuf = nullptr;
  void* out = nullptr;
  ASSERT_OK(acltdtAllocBuf(8, ACL_TDT_NORMAL_MEM, &mbuf));
  EXPECT_OK(acltdtEnqueue(77, mbuf, 0));
  EXPECT_OK(acltdtDequeue(77, &out, 0));
  EXPECT_EQ(out, mbuf);
  EXPECT_OK(acltdtFreeBuf(mbuf));

  int invented = 0;
  EXPECT_OK(rtMemQueueEnQueue(3, 5, &invented));
  EXPECT_OK(rtMemQueueDeQueue(3, 5, &out));
  EXPECT_EQ(out, &invented);
  EXPECT_OK(rtMbufFree(out));
  EXPECT_OK(rtMemQueueInit(0));
  EXPECT_OK(rtMemQueueInit(0));
}

}  // namespace
}  // namespace ascend_fake
