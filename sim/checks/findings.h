// Raises findings, and words their parts the same way everywhere.
#pragma once

#include <cstdint>
#include <string>

#include "ascend_fake/finding.h"
#include "sim/core/call.h"

namespace ascend_fake::sim {

// Which of a call's addresses an access is through. Values from 0 are a kernel's arguments.
enum Operand : int16_t { kNoOperand = -1, kDestination = -2, kSource = -3, kArgumentBlock = -4 };

// A task or blocking call that touches memory.
struct Actor {
  Moment moment() const { return {timeline, tick}; }

  Origin origin;
  uint64_t tick;
  void* stream;        // Null for the host.
  const char* kernel;  // Null unless it is a launch.
  uint32_t timeline;
  int16_t operand;
  bool write;
  bool replayed;
};

inline Actor HostActor(int16_t operand = kNoOperand, bool write = false) {
  return {core.now.origin, core.now.origin.call, nullptr, nullptr, 0, operand, write, false};
}

inline Actor ActorAt(const Origin& origin) {
  return {origin, origin.call, nullptr, nullptr, 0, kNoOperand, false, false};
}

ASCEND_FAKE_INLINE Actor ActorOf(const journal::Task& task, int16_t operand = kNoOperand, bool write = false) {
  const char* kernel = task.kind == Kind::kLaunch ? task.As<journal::Launch>().kernel : nullptr;
  return {task.origin, task.tick, task.stream, kernel, task.timeline, operand, write, task.Has(journal::kReplayed)};
}

// Makes `actor`, which is on the task's timeline already, that task's. It spares the hot paths a temporary.
ASCEND_FAKE_INLINE void Reassign(Actor& actor, const journal::Task& task, const char* kernel, int16_t operand,
                                 bool write) {
  actor.origin = task.origin;
  actor.tick = task.tick;
  actor.stream = task.stream;
  actor.kernel = kernel;
  actor.operand = operand;
  actor.write = write;
  actor.replayed = false;
}

// Bytes [begin, end) of a buffer.
struct Access {
  Actor actor = {};
  uint64_t begin = 0;
  uint64_t end = 0;
};

struct Finding {
  Finding(FindingId finding_id, const char* finding_detail = "") : id(finding_id), detail(finding_detail) {}

  FindingId id;
  const char* detail;
  bool warning = false;
  std::string summary;  // Stands alone: what is wrong, and with what.
  std::string rows;     // From Row().
  std::string why;
  std::string fix;
  Access first;
  Access second;  // Left empty if one call is involved.
  const void* object = nullptr;
  std::string object_name;
  const void* object_site = nullptr;
  uint64_t begin = 0;
  uint64_t end = 0;
};

// Does nothing if the id is disabled. A finding with the same id, calls' sites and object's site only adds to a count.
void Raise(Finding finding);

// One entry of a message's table: "  write   call 12  aclrtMemcpyAsync, dst, bytes [0, 4096)", then where it was.
std::string Row(std::string_view role, const Access& access, std::string_view more = {});
std::string Row(std::string_view role, const Origin& origin, std::string_view more = {});

// "call 13, loader.cc:86 in Load()", with the location filled in when the message is shown.
std::string Mention(const Origin& origin);

// `stream "upload"` or "the host".
std::string Who(const Actor& actor);

// What to tell a user whose code has kept something from an earlier test's machine.
inline constexpr char kEarlierMachineFix[] =
    "each test gets a fresh machine. If the code under test keeps streams or memory between tests, derive the suite "
    "from ascend_fake::SharedMachineTest.";

std::string Capitalised(std::string text);

// Keeps the record of which ids were off during which calls in step with the options.
void NoteFindingOptions();

// Prints the counts of repeated findings, and says whether any finding outside a test fails the process.
bool FinishFindings();
void ForgetFindingsAfterFork();

}  // namespace ascend_fake::sim
