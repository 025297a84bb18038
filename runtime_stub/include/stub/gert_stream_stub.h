// Ledgers for a hand-written stub that makes up its own handles. They stand apart from the machine.
//
//   gert::GertStreamStub streams;
//   rtStream_t first;
//   streams.CreateStream(&first);  // 1
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "ascend_fake/internal/recorder.h"

namespace ascend_fake::internal {

// Templates, so that only the files that use them compile them.
template <typename Stream, typename Kind>
class StreamLedger {
 public:
  // Handles count from 1.
  void CreateStream(Stream* stream) {
    const std::lock_guard<std::mutex> lock(mutex_);
    *stream = streams_.emplace_back(reinterpret_cast<Stream>(streams_.size() + 1));
  }

  // Leaves a null in GetAllRtStreams. The spelling is the graph compiler's.
  void DestoryStream(Stream stream) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const uintptr_t index = reinterpret_cast<uintptr_t>(stream) - 1;
    if (index < streams_.size()) streams_[index] = nullptr;
  }

  void LaunchTaskToStream(Kind kind, Stream stream) {
    const std::lock_guard<std::mutex> lock(mutex_);
    tasks_[stream].push_back(kind);
  }

  std::vector<Kind> GetAllTaskOfStream(Stream stream) {
    const std::lock_guard<std::mutex> lock(mutex_);
    return tasks_[stream];
  }

  std::vector<Stream> GetAllRtStreams() {
    const std::lock_guard<std::mutex> lock(mutex_);
    return streams_;
  }

  // Numbering starts again.
  void Clear() {
    const std::lock_guard<std::mutex> lock(mutex_);
    streams_.clear();
    tasks_.clear();
  }

 private:
  std::mutex mutex_;
  std::vector<Stream> streams_;
  std::map<Stream, std::vector<Kind>> tasks_;
};

template <typename Event, typename Stream>
struct EventLedger {
  void LaunchEventRecordToStream(Event event, Stream stream) { events_to_send_records[event] = stream; }
  void LaunchEventWaitToStream(Event event, Stream stream) { events_to_wait_records[event] = stream; }
  void Clear() { *this = {}; }

  // The stream that last recorded, or waited for, each event.
  std::map<Event, Stream> events_to_send_records;
  std::map<Event, Stream> events_to_wait_records;
};

}  // namespace ascend_fake::internal

namespace gert {

using GertStreamStub = ascend_fake::internal::StreamLedger<rtStream_t, TaskTypeOnStream>;
using GertEventStub = ascend_fake::internal::EventLedger<rtEvent_t, rtStream_t>;

}  // namespace gert
