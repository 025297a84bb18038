// Compares race and lifetime findings, and ordering queries, with brute-force reachability on random programs.
// ASCEND_FAKE_PROPERTY_PROGRAMS sets how many; the default is a quick sample.
#include <gtest/gtest.h>

#include <bitset>
#include <cstdlib>
#include <random>
#include <set>
#include <vector>

#include "ascend_fake/api.h"
#include "ascend_fake/journal.h"
#include "ascend_fake/kernel.h"
#include "ascend_fake/machine.h"

namespace ascend_fake {
namespace {

constexpr int kStreams = 4;
constexpr int kBuffers = 3;
constexpr int kEvents = 3;
constexpr int kBufferBytes = 32;
constexpr int kHost = -1;
constexpr size_t kMaxNodes = 256;

using Nodes = std::bitset<kMaxNodes>;

// A call or a task, with everything that happens before it.
struct Node {
  uint64_t call;
  Nodes before;
};

struct Touch {
  size_t node;
  int buffer;
  int begin;
  int end;
  bool write;
};

class Program {
 public:
  explicit Program(uint32_t seed) : random_(seed) {
    StartMachine(MachineOptions::Faithful());
    Check(aclrtSetDevice(0));
    for (void*& stream : streams_) Check(aclrtCreateStream(&stream));
    for (void*& notify : notifies_) Check(aclrtCreateNotify(&notify, 0));
    Check(aclrtCreateEvent(&events_[0]));
    Check(aclrtCreateEventExWithFlag(&events_[1], ACL_EVENT_SYNC));
    Check(aclrtCreateEventWithFlag(&events_[2], ACL_EVENT_SYNC));
    for (int buffer = 0; buffer < kBuffers; ++buffer) Allocate(buffer);
    reader_.Restart();

    // Careful programs order most accesses, so that about half of all programs are clean.
    care_ = Pick(3) == 0 ? Pick(100) : 90 + Pick(11);
    for (int steps = 4 + Pick(24); steps > 0 && nodes_.size() < kMaxNodes - 40; --steps) Step();
    Check(aclrtSynchronizeDevice());
  }

  // Pairs of calls, the earlier first.
  using Pairs = std::set<std::pair<uint64_t, uint64_t>>;

  Pairs Races() const {
    Pairs races;
    for (const Touch& a : touches_) {
      for (const Touch& b : touches_) {
        if (a.node < b.node && Conflict(a, b) && !nodes_[b.node].before[a.node]) {
          races.emplace(nodes_[a.node].call, nodes_[b.node].call);
        }
      }
    }
    return races;
  }

  const Pairs& early_frees() const { return early_frees_; }

  void CheckOrderingQueries() {
    std::vector<std::pair<const journal::Task*, size_t>> tasks;
    reader_.ReadAll([&](const journal::Entry& entry) {
      if (entry.kind > journal::Kind::kSet) return;
      size_t node = nodes_.size() - 1;
      while (nodes_[node].call != entry.origin.call) --node;
      tasks.emplace_back(&entry.As<journal::Task>(), node);
    });
    for (size_t i = 0; i < std::min<size_t>(tasks.size(), 6); ++i) {
      const auto& [a, a_node] = tasks[Pick(static_cast<int>(tasks.size()))];
      const auto& [b, b_node] = tasks[Pick(static_cast<int>(tasks.size()))];
      EXPECT_EQ(reader_.HappensBefore(*a, *b), nodes_[b_node].before[a_node])
          << a->origin.call << " " << b->origin.call;
    }
  }

 private:
  int Pick(int count) { return static_cast<int>(random_() % count); }

  void Check(aclError result) {
    ++calls_;
    EXPECT_EQ(result, ACL_SUCCESS) << "call " << calls_;
  }

  static bool Conflict(const Touch& a, const Touch& b) {
    return a.buffer == b.buffer && a.begin < b.end && b.begin < a.end && (a.write || b.write);
  }

  // The call just made, on the host or queued on a stream, and ordered after `also`.
  size_t Add(int where, const Nodes& also = {}) {
    Nodes& knows = where == kHost ? host_ : on_stream_[where];
    knows |= host_ | also;
    nodes_.push_back({calls_, knows});
    knows.set(nodes_.size() - 1);
    return nodes_.size() - 1;
  }

  void Allocate(int slot) {
    void* address = nullptr;
    Check(aclrtMallocAlign32(&address, kBufferBytes, ACL_MEM_MALLOC_HUGE_FIRST));
    buffers_[slot] = {static_cast<char*>(address), next_buffer_++};
  }

  Touch PickTouch(int slot, int size, bool write) {
    const int begin = Pick(kBufferBytes - size + 1);
    return {0, buffers_[slot].second, begin, begin + size, write};
  }

  void Synchronise(int stream) {
    Check(aclrtSynchronizeStream(streams_[stream]));
    Add(kHost, on_stream_[stream]);
  }

  void Record(int event, int stream) {
    Check(aclrtRecordEvent(events_[event], streams_[stream]));
    Add(stream);
    recorded_[event] = on_stream_[stream];
  }

  void Wait(int event, int stream) {
    if (recorded_[event].none()) return;
    Check(aclrtStreamWaitEvent(streams_[stream], events_[event]));
    Add(stream, recorded_[event]);
  }

  // Each pair of streams has its own notify, so that the nth wait takes the nth record.
  void Notify(int from, int to) {
    void* notify = notifies_[from * kStreams + to];
    Check(aclrtRecordNotify(notify, streams_[from]));
    Add(from);
    Check(aclrtWaitAndResetNotify(notify, streams_[to], 0));
    Add(to, on_stream_[from]);
  }

  void Order(int from, int to) {
    const int event = Pick(kEvents);
    switch (to == kHost ? Pick(3) : Pick(8)) {
      case 0:
        return Synchronise(from);
      case 1:
        Record(event, from);
        Check(aclrtSynchronizeEvent(events_[event]));
        return void(Add(kHost, recorded_[event]));
      case 2:
        while (++calls_, rtStreamQuery(streams_[from]) != ACL_SUCCESS) {
        }
        return void(Add(kHost, on_stream_[from]));
      case 3:
      case 4:
        return Notify(from, to);
      default:
        Record(event, from);
        return Wait(event, to);
    }
  }

  void MaybeOrderAfterConflicts(const Touch& touch, int where) {
    for (int stream = 0; stream < kStreams; ++stream) {
      const Nodes known = host_ | (where == kHost ? Nodes() : on_stream_[where]);
      bool needed = false;
      for (const Touch& earlier : touches_) {
        needed = needed || (Conflict(earlier, touch) && !known[earlier.node] && on_stream_[stream][earlier.node]);
      }
      if (needed && Pick(100) < care_) Order(stream, where);
    }
  }

  void Access(int where) {
    const int size = 1 + Pick(kBufferBytes / 2);
    const int from_slot = Pick(kBuffers);
    const int to_slot = (from_slot + 1 + Pick(kBuffers - 1)) % kBuffers;
    std::vector<Touch> touches = {PickTouch(to_slot, size, true), PickTouch(from_slot, size, false)};
    char* to = buffers_[to_slot].first + touches[0].begin;
    char* from = buffers_[from_slot].first + touches[1].begin;
    const int kind = Pick(where == kHost ? 2 : 3);
    if (kind == 0) touches.pop_back();
    for (const Touch& touch : touches) MaybeOrderAfterConflicts(touch, where);

    constexpr auto kOnDevice = ACL_MEMCPY_DEVICE_TO_DEVICE;
    if (where == kHost) {
      Check(kind == 0 ? aclrtMemset(to, size, 0, size) : aclrtMemcpy(to, size, from, size, kOnDevice));
    } else if (kind == 2) {
      // A name of its own keeps its findings from being counted as repeats.
      Check(Enqueue(streams_[where], std::to_string(calls_), Kernel().Writes(0, size).Reads(1, size), to, from));
    } else {
      Check(kind == 0 ? aclrtMemsetAsync(to, size, 0, size, streams_[where])
                      : aclrtMemcpyAsync(to, size, from, size, kOnDevice, streams_[where]));
    }
    const size_t node = Add(where);
    for (Touch& touch : touches) touch.node = node, touches_.push_back(touch);
  }

  void Reallocate(int slot) {
    const Touch whole = {0, buffers_[slot].second, 0, kBufferBytes, true};
    MaybeOrderAfterConflicts(whole, kHost);
    Check(aclrtFree(buffers_[slot].first));
    for (const Touch& touch : touches_) {
      if (Conflict(touch, whole) && !host_[touch.node]) early_frees_.emplace(nodes_[touch.node].call, calls_);
    }
    Allocate(slot);
  }

  void Step() {
    const int stream = Pick(kStreams);
    const int choice = Pick(20);
    if (choice < 11) return Access(stream);
    if (choice < 13) return Access(kHost);
    if (choice < 14) return Reallocate(Pick(kBuffers));
    if (choice < 16) return Record(Pick(kEvents), stream);
    if (choice < 18) return Wait(Pick(kEvents), stream);
    if (choice < 19) return Order(stream, Pick(kStreams));
    RunPendingWork();  // Changes the schedule, and must change no verdict.
  }

  std::mt19937 random_;
  int care_ = 0;
  uint64_t calls_ = 0;
  journal::Reader reader_;
  void* streams_[kStreams] = {};
  void* events_[kEvents] = {};
  void* notifies_[kStreams * kStreams] = {};
  std::pair<char*, int> buffers_[kBuffers];
  int next_buffer_ = 0;

  std::vector<Node> nodes_;
  std::vector<Touch> touches_;
  Nodes host_;
  Nodes on_stream_[kStreams];
  Nodes recorded_[kEvents];
  Pairs early_frees_;
};

TEST(FindingsPropertyTest, AgreeWithReachability) {
  const char* setting = std::getenv("ASCEND_FAKE_PROPERTY_PROGRAMS");
  const uint32_t programs = setting != nullptr ? std::stoul(setting) : 1500;
  uint32_t racy = 0;
  uint32_t freeing_early = 0;
  internal::StartCollectingFindings();
  for (uint32_t seed = 0; seed < programs && !HasFailure(); ++seed) {
    SCOPED_TRACE(::testing::Message() << "seed " << seed);
    Program program(seed);
    const Program::Pairs races = program.Races();
    bool found_race = false;
    bool found_early_free = false;
    internal::VisitFindings([&](const internal::FindingView& finding) {
      const bool is_race = finding.id == FindingId::kStreamRace;
      (is_race ? found_race : found_early_free) = true;
      EXPECT_TRUE(is_race || finding.id == FindingId::kUseAfterFree) << finding.draft;
      EXPECT_EQ((is_race ? races : program.early_frees()).count({finding.first.call, finding.second.call}), 1U)
          << "A false finding: " << finding.draft;
    });
    EXPECT_EQ(found_race, !races.empty());
    EXPECT_EQ(found_early_free, !program.early_frees().empty());
    program.CheckOrderingQueries();
    racy += found_race ? 1 : 0;
    freeing_early += found_early_free ? 1 : 0;
  }
  StartMachine(DefaultOptions());
  internal::StopCollectingFindings();

  // A generator that made only one sort of program would prove little.
  EXPECT_GT(racy, programs / 10);
  EXPECT_LT(racy, programs * 9 / 10);
  EXPECT_GT(freeing_early, programs / 50);
  std::cout << programs << " programs: " << racy << " racy, " << freeing_early << " with an early free\n";
}

}  // namespace
}  // namespace ascend_fake
