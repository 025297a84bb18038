// Events and notifies shared between processes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/work/event.h"
#include "sim/work/notify.h"

namespace ascend_fake::sim {

rtIpcEventHandle_t ExportEvent(Event& event);
Event& ImportEvent(const rtIpcEventHandle_t& handle);

void ExportNotify(Notify& notify, char* key, size_t capacity, uint64_t flags);
Notify& ImportNotify(const char* key, uint64_t flags);

// Refuses a notify that is not shared.
uint64_t ShareIdOf(const Notify& notify);

}  // namespace ascend_fake::sim
