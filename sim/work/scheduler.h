// Runs queued work, as late as the rules allow, and tracks who knows that it ran.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/work/stream.h"

namespace ascend_fake::sim {

// Gives the stream a timeline, or takes it back.
void AttachTimeline(Stream& stream);
void DetachTimeline(Stream& stream);

// Indexed by timeline; null where no stream has it.
const std::vector<Stream*>& StreamsByTimeline();

// Runs the stream, and what it waits for, up to `tick`, and says whether it got there. It may run user code.
bool Advance(Stream& stream, uint64_t tick);

// The same by timeline. The work of a stream that has gone counts as done.
bool Advance(Moment moment);

// Runs one task, feeding the stream first if it is a model's.
bool AdvanceOne(Stream& stream);

// Runs up to the oldest value write, or else at most one task of each stream, and says whether any ran.
bool AdvanceAll();

// Runs whatever it takes for `moment` to pass, without blocking.
bool AdvanceByAnyMeans(Moment moment);

// A waiting action does not know which stream will release it, so all of them have to run.
void NoteBlindWait();

// Whether a task may end at this virtual time without overrunning the current wait's timeout.
inline bool InTime(uint64_t end_ns) {
  if (end_ns > core.now.deadline_ns) core.now.out_of_time = true;
  return end_ns <= core.now.deadline_ns;
}

// Runs what RunEagerly asked for, and says whether any of it is left.
bool RunEagerWork();

// Ends the task at the front without running it.
void SkipFront(Stream& stream);

// Empties the queue and no more, for the end of the machine.
void DiscardQueue(Stream& stream);

// Discards the stream's tasks. The host then counts them as finished.
void DropTasks(Stream& stream);

// The edges of happens-before. `task` is the one that is running.

// What the task knows, for a later Follow or HostFollows.
void TakeStamp(const Stream& stream, const Task& task, Stamp& stamp);

// The stream goes on after `stamp`. A Step whose timeout that exceeds fails. `via` is the event or notify, if any.
void Follow(Stream& stream, Task& task, const Stamp& stamp, const void* via = nullptr);

// Keeps a wait for the explanation of a race, should it prove to be in the wrong place.
inline void NoteWait(Stream& stream, const void* via, const Origin& wait, const Stamp& record) {
  stream.recent_waits[stream.wait_count++ % stream.recent_waits.size()] = {via, wait, record.origin,
                                                                           record.moment.timeline};
}

// Adds `later` to a stamp that stands for several records.
void Merge(Stamp& stamp, const Stamp& later);

// The stream goes on after everything that the host has done and knows.
void FollowHost(Stream& stream, const Task& task);

// The host has learned that the stamp's task, or all that the stream has run, is done.
void HostFollows(const Stamp& stamp);
void HostFollows(Stream& stream);

// Gives the tasks queued from now on what the host knows.
void ShareHostKnowledge(Stream& stream);

}  // namespace ascend_fake::sim
