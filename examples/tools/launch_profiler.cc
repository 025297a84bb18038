// Counts and times each kernel's launches, and prints a table as the program ends.
//
//   LD_PRELOAD=liblaunch_profiler.so ./program
//
// A launch is timed by an event on each side. They are read once the work has ended, so the tool adds no wait.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <iterator>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "ascend_fake/intercept.h"
#include "examples/tools/observers.h"

namespace {

// Events are limited, so a stream that is never waited for is read from this backlog on.
constexpr size_t kBacklog = 128;

struct Totals {
  size_t launches = 0;
  size_t argument_bytes = 0;
  size_t timed = 0;
  double microseconds = 0;
};

// An event that marks the point which `stream` has reached, or nothing if the runtime has none to give.
class Timestamp {
 public:
  explicit Timestamp(aclrtStream stream) {
    if (ascend_fake::aclrtCreateEventExWithFlagImplOrigin(&event_, ACL_EVENT_TIME_LINE) != ACL_SUCCESS)
      event_ = nullptr;
    recorded_ = event_ != nullptr && ascend_fake::aclrtRecordEventImplOrigin(event_, stream) == ACL_SUCCESS;
  }
  Timestamp(Timestamp&& other) noexcept : event_(std::exchange(other.event_, nullptr)), recorded_(other.recorded_) {}
  ~Timestamp() {
    if (event_ != nullptr) ascend_fake::aclrtDestroyEventImplOrigin(event_);
  }

  bool Pending() const {
    aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
    return recorded_ && ascend_fake::aclrtQueryEventStatusImplOrigin(event_, &status) == ACL_SUCCESS &&
           status == ACL_EVENT_RECORDED_STATUS_NOT_READY;
  }

  void AddTimeSince(const Timestamp& start, Totals& totals) const {
    float milliseconds = 0;
    if (!recorded_ || !start.recorded_) return;
    if (ascend_fake::aclrtEventElapsedTimeImplOrigin(&milliseconds, start.event_, event_) != ACL_SUCCESS) return;
    ++totals.timed;
    totals.microseconds += 1000.0 * milliseconds;
  }

 private:
  aclrtEvent event_ = nullptr;
  bool recorded_ = false;
};

struct Interval {
  Timestamp start;
  Timestamp end;
  Totals* totals;
};

using Kernel = std::pair<std::string, std::string>;  // Its name and its binary's.

struct Profile {
  size_t binaries_loaded = 0;
  std::map<aclrtBinHandle, std::string> binaries;
  std::map<aclrtFuncHandle, Kernel> functions;
  std::map<aclrtArgsHandle, size_t> builder_bytes;
  std::set<aclrtStream> model_streams;
  std::map<aclrtStream, std::deque<Interval>> unread;
  std::map<Kernel, Totals> totals;
};

// The profile, locked until the end of the statement or scope. It is never destroyed, since programs call the runtime
// from static destructors.
class Locked {
 public:
  Profile* operator->() const {
    static auto* const profile = new Profile;
    return profile;
  }

 private:
  // Recursive because the runtime may end the process, and so print the table, from within one of our calls.
  static inline std::recursive_mutex mutex_;
  std::lock_guard<std::recursive_mutex> lock_{mutex_};
};

// Binaries and functions. A handle may be reused after an unload, and then its entry is overwritten.

void NoteFile(const char* path, aclrtBinaryLoadOptions* /*options*/, aclrtBinHandle* binary) {
  Locked()->binaries[*binary] = path;
}

void NoteBinary(aclrtBinary /*bytes*/, aclrtBinHandle* binary) {
  const Locked profile;
  profile->binaries[*binary] = "binary " + std::to_string(++profile->binaries_loaded);
}

void NoteData(const void* /*data*/, size_t /*size*/, const aclrtBinaryLoadOptions* /*options*/,
              aclrtBinHandle* binary) {
  NoteBinary(nullptr, binary);
}

void NoteFunction(aclrtBinHandle binary, const char* name, aclrtFuncHandle* function) {
  const Locked profile;
  profile->functions[*function] = {name, profile->binaries[binary]};
}

void NoteEntry(aclrtBinHandle binary, uint64_t tiling_key, aclrtFuncHandle* function) {
  NoteFunction(binary, ("tiling key " + std::to_string(tiling_key)).c_str(), function);
}

void NoteCpuFunction(aclrtBinHandle binary, const char* /*symbol*/, const char* name, aclrtFuncHandle* function) {
  NoteFunction(binary, name, function);
}

// Argument builders: the bytes that the program put in, without the runtime's padding.

void NoteUserBuilder(aclrtFuncHandle /*function*/, aclrtArgsHandle builder) { Locked()->builder_bytes[builder] = 0; }
void NoteBuilder(aclrtFuncHandle function, aclrtArgsHandle* builder) { NoteUserBuilder(function, *builder); }
void NoteBytes(aclrtArgsHandle builder, void* /*source*/, size_t bytes) { Locked()->builder_bytes[builder] += bytes; }
void NotePlaceHolder(aclrtArgsHandle builder) { NoteBytes(builder, nullptr, sizeof(void*)); }

// Launches.

void NoteBind(aclmdlRI /*model*/, aclrtStream stream) { Locked()->model_streams.insert(stream); }
void NoteUnbind(aclmdlRI /*model*/, aclrtStream stream) { Locked()->model_streams.erase(stream); }

// Events recorded on such a stream would become part of the program's model.
bool BuildsAModel(aclrtStream stream) {
  aclmdlRICaptureStatus status = ACL_MODEL_RI_CAPTURE_STATUS_NONE;
  aclmdlRI model = nullptr;
  ascend_fake::aclmdlRICaptureGetInfoImplOrigin(stream, &status, &model);
  return status != ACL_MODEL_RI_CAPTURE_STATUS_NONE || Locked()->model_streams.count(stream) != 0;
}

void ReadEnded(std::deque<Interval>& intervals) {
  for (; !intervals.empty() && !intervals.front().end.Pending(); intervals.pop_front()) {
    intervals.front().end.AddTimeSince(intervals.front().start, *intervals.front().totals);
  }
}

void ReadAllEnded() {
  const Locked profile;
  for (auto stream = profile->unread.begin(); stream != profile->unread.end();) {
    ReadEnded(stream->second);
    stream = stream->second.empty() ? profile->unread.erase(stream) : std::next(stream);
  }
}

// Our events must go before the context that owns them does.
void ReadAndGiveUp() {
  ReadAllEnded();
  Locked()->unread.clear();
}

Totals& Count(const tools::Launch& launch) {
  const Locked profile;
  const auto known = profile->functions.find(launch.function);
  Totals& totals =
      profile
          ->totals[known != profile->functions.end() ? known->second : Kernel(tools::KernelName(launch.function), "")];
  ++totals.launches;
  totals.argument_bytes += launch.builder != nullptr ? profile->builder_bytes[launch.builder] : launch.argument_bytes;
  return totals;
}

struct LaunchTimer {
  template <typename Run>
  static aclError OnLaunch(const tools::Launch& launch, Run run) {
    if (BuildsAModel(launch.stream)) {
      const aclError result = run();
      if (result == ACL_SUCCESS) Count(launch);
      return result;
    }
    Timestamp start(launch.stream);
    const aclError result = run();
    if (result != ACL_SUCCESS) return result;
    Interval interval = {std::move(start), Timestamp(launch.stream), &Count(launch)};
    const Locked profile;
    std::deque<Interval>& unread = profile->unread[launch.stream];
    unread.push_back(std::move(interval));
    if (unread.size() > kBacklog) ReadEnded(unread);
    return result;
  }
};

// It makes no call to the runtime, which may have ended by now.
__attribute__((destructor)) void PrintTable() {
  const Locked profile;
  if (profile->totals.empty()) return;
  std::fprintf(stderr, "launch_profiler:\n%9s %9s %12s %12s %10s  %s\n", "launches", "timed", "total us", "mean us",
               "arg bytes", "kernel");
  for (const auto& [kernel, totals] : profile->totals) {
    const std::string name = kernel.second.empty() ? kernel.first : kernel.first + " in " + kernel.second;
    std::fprintf(stderr, "%9zu %9zu %12.1f %12.1f %10zu  %s\n", totals.launches, totals.timed, totals.microseconds,
                 totals.timed == 0 ? 0 : totals.microseconds / totals.timed, totals.argument_bytes / totals.launches,
                 name.c_str());
  }
}

}  // namespace

HIJACK_WITH(OnSuccess, NoteFile, aclrtBinaryLoadFromFileImpl)
HIJACK_WITH(OnSuccess, NoteData, aclrtBinaryLoadFromDataImpl)
HIJACK_WITH(OnSuccess, NoteBinary, aclrtBinaryLoadImpl)
HIJACK_WITH(OnSuccess, NoteFunction, aclrtBinaryGetFunctionImpl)
HIJACK_WITH(OnSuccess, NoteEntry, aclrtBinaryGetFunctionByEntryImpl)
HIJACK_WITH(OnSuccess, NoteCpuFunction, aclrtRegisterCpuFuncImpl)
HIJACK_WITH(OnSuccess, NoteBuilder, aclrtKernelArgsInitImpl)
HIJACK_WITH(OnSuccess, NoteUserBuilder, aclrtKernelArgsInitByUserMemImpl)
HIJACK_WITH(OnSuccess, NoteBytes, aclrtKernelArgsAppendImpl)
HIJACK_WITH(OnSuccess, NotePlaceHolder, aclrtKernelArgsAppendPlaceHolderImpl)
HIJACK_WITH(OnSuccess, NoteBytes, aclrtKernelArgsGetPlaceHolderBufferImpl)
HIJACK_WITH(OnSuccess, NoteBind, aclmdlRIBindStreamImpl)
HIJACK_WITH(OnSuccess, NoteUnbind, aclmdlRIUnbindStreamImpl)
OBSERVE_LAUNCHES(LaunchTimer)
HIJACK_WITH(OnSuccess, ReadAllEnded, aclrtSynchronizeEventImpl)
HIJACK_WITH(OnSuccess, ReadAllEnded, aclrtSynchronizeEventWithTimeoutImpl)
HIJACK_WITH(OnSuccess, ReadAllEnded, aclrtSynchronizeStreamImpl)
HIJACK_WITH(OnSuccess, ReadAllEnded, aclrtSynchronizeStreamWithTimeoutImpl)
HIJACK_WITH(OnSuccess, ReadAllEnded, aclrtSynchronizeDeviceImpl)
HIJACK_WITH(OnSuccess, ReadAllEnded, aclrtSynchronizeDeviceWithTimeoutImpl)
HIJACK_WITH(OnSuccess, ReadAllEnded, aclrtDestroyStreamImpl)
HIJACK_WITH(Before, ReadAndGiveUp, aclrtDestroyContextImpl)
HIJACK_WITH(Before, ReadAndGiveUp, aclrtResetDeviceImpl)
HIJACK_WITH(Before, ReadAndGiveUp, aclrtResetDeviceForceImpl)
HIJACK_WITH(Before, ReadAndGiveUp, aclFinalizeImpl)
