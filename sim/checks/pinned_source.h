// The `host-buffer-race` finding. The CPU's stores cannot be seen, so a pinned source is hashed when its copy is queued
// and again before the host knows that the copy is done.
#pragma once

#include "sim/checks/clock.h"

namespace ascend_fake::sim {

void RememberSource(journal::Transfer& copy);

// The same for a caller that has the pinned bytes at hand.
void RememberSource(journal::Transfer& copy, const char* source);

// The host ran code that a stream waited for, and that may rightly have filled pinned memory.
void NoteHostMayHaveWritten();

// For a running copy that RememberSource has hashed. `clock` is its stream's.
void CheckSource(const journal::Transfer& copy, const char* source, const Clock& clock);

// The source differs from what was remembered: raises the finding unless something may rightly have changed it.
void ExplainChangedSource(const journal::Transfer& copy, const Clock& clock);

// The host has just come to know `clock`.
void CheckSourcesOfFinishedCopies(const Clock& clock);

}  // namespace ascend_fake::sim
