// The threads that the machine starts, and sleeping under its lock.
#pragma once

#include <chrono>
#include <functional>

#include "sim/work/stream.h"

namespace ascend_fake::sim {

// Starts a thread that runs `body` under a Lock. It must return soon after core.closing is set.
void StartHelperThread(std::function<void()> body);

// Rises in a forked child, where no helper thread of the parent's runs.
inline uint32_t fork_count = 1;

// A helper thread counts as able to end a wait only while it has work.
void NoteHelperBusy(bool busy);

// Whether a helper thread is at work, and the caller is not inside that work.
bool HelpersBusy();

// Lets go of the lock until something changes or `limit` passes. A thread that is `stuck` will do nothing unless
// another acts first.
void Sleep(std::chrono::microseconds limit, bool stuck = false);

// Lets go of the lock for `duration`, or until the machine closes. For a helper that need not hear of every change.
void Doze(std::chrono::microseconds duration);
void WakeDozers();

// Wakes the sleepers if anything has happened since they fell asleep. Says whether there are any.
bool WakeSleepers();

// Of the threads other than the caller.
struct Company {
  int alive;          // The user's, and helpers with work.
  int active;         // Those of them that are not stuck.
  bool in_user_code;  // One is inside a callback or host kernel.
};
Company OtherThreads();
void NoteUserCode(int change);

// Set once the process has begun to end. The user's other threads then go on as if the machine were not closing.
inline bool process_ending = false;

// Ends the helper threads and, unless the process is ending, waits for every thread that is in mid-call.
void StopThreads();
void ForgetThreadsAfterFork();
int IdleHelperThreads();

// The stream's work so far writes memory that the host can see, so the host may be spinning on it: if no call comes for
// a while, a watchdog thread runs that work.
void Watch(Stream& stream);

// Eager work waits for another process: the watchdog keeps trying it.
void KeepTryingEagerWork();

}  // namespace ascend_fake::sim
