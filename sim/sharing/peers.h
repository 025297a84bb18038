// What other processes mean for waiting and ordering. A peer can pass on what it has seen by means that the machine
// cannot see, such as a pipe, so whatever it could have seen counts as known. That can hide a race, but not invent one.
#pragma once

#include "sim/memory/buffer.h"
#include "sim/work/stream.h"

namespace ascend_fake::sim {

// Whether another process that could end a wait is running, or is still expected.
bool PeersMayAct();

// The running task is a signal that peers can see.
void TellPeers(const Stream& stream, const Task& task);

// A peer's signal has ended a wait of the host, or the running task's.
void HostFollowsPeers();
void FollowPeers(Stream& stream, const Task& task);

// Before shared memory goes: the work that has run on it counts as known.
void TrustPeersAbout(Buffer& buffer);

}  // namespace ascend_fake::sim
