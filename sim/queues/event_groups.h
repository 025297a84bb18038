// The driver's event scheduler: numbered groups of threads that wait for small messages.
#pragma once

#include <cstdint>
#include <string_view>

#include "ascend_fake/api.h"

namespace ascend_fake::sim {

void AttachScheduler(int32_t device);

// Ends the device's groups, and with them every wait.
void DetachScheduler(int32_t device);

void CreateEventGroup(int32_t device, uint32_t group);

// Bit n of `events` stands for the event with id n.
void SubscribeThread(int32_t device, uint32_t group, uint32_t thread, uint64_t events);

void SubmitEvent(int32_t device, const rtEschedEventSummary_t& event);
void WaitForEvent(int32_t device, uint32_t group, uint32_t thread, int32_t timeout_ms, rtEschedEventSummary_t& event);

// Submits an event and waits for AnswerRequest.
void SubmitRequest(int32_t device, const rtEschedEventSummary_t& event, rtEschedEventReply_t& reply);
void AnswerRequest(int32_t device, uint32_t event, uint32_t subevent, std::string_view answer);

// Does nothing if there is no such group, or if the same event is still waiting there.
void PostQueueEvent(int32_t device, uint32_t group, rtEventIdType_t event, uint32_t queue);

}  // namespace ascend_fake::sim
