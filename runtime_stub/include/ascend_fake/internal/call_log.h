// The calls that reached one recorder, and views of them. A view is a container that is built from the journal when it
// is first asked for and brought up to date when it is asked for again, so a test pays, at run time and at compile
// time, only for the queries that it makes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "ascend_fake/api.h"
#include "ascend_fake/internal/chain.h"
#include "ascend_fake/internal/launch_extras.h"
#include "ascend_fake/internal/slot.h"
#include "ascend_fake/journal.h"
#include "ascend_fake/stub_base.h"

namespace ascend_fake::internal {

// A journal entry, with the part that changes when its task runs copied under the machine's lock.
struct LoggedCall {
  template <typename T>
  const T& As() const {
    return entry->As<T>();
  }
  journal::Kind kind() const { return entry->kind; }
  Api api() const { return entry->origin.api; }
  bool NameHas(const char* part) const { return std::strstr(NameOf(api()), part) != nullptr; }
  bool Has(journal::Flags flag) const { return (flags & flag) != 0; }

  // Of a task, as callers name it.
  void* stream() const { return Has(journal::kDefaultStream) ? nullptr : As<journal::Task>().stream; }

  // Of a Note.
  template <typename Pointer = void*>
  Pointer pointer(int word) const {
    return reinterpret_cast<Pointer>(As<journal::Note>().words[word]);
  }

  bool IsListedAsLaunch() const {
    return kind() == journal::Kind::kLaunch ||
           (entry->IsTask() && (api() == Api::rtGeneralCtrl || api() == Api::rtMemcpyAsyncPtr));
  }

  const journal::Entry* entry;
  const LaunchExtras* extras;
  uint8_t flags;
  bool other_family;
};

enum class View : uint8_t {
  // Emptied by Clear.
  kLaunches,
  kAsyncCopies,
  kBlockingCopies,
  kSwitches,
  kEventRecords,
  kResourceLimits,
  kResourceUses,
  kResourceUnuses,

  // Kept.
  kStubNames,
  kBinaries,
  kCopySources,
  kAllocations,
  kSqeUpdates,
  kExceptionInfo,
  kTaskKinds,
  kStreams,
  kCount,
};

class CallLog {
 public:
  CallLog(Family family, uint32_t recorder) : family_(family), recorder_(recorder) {}

  // The launch list covers both families. From now on, it takes the other's from this recorder alone.
  void PairWith(uint32_t recorder) { partner_ = recorder; }

  // Hold it to use a view.
  std::recursive_mutex& mutex() { return mutex_; }

  // Calls `fold(container, call)` for each call that `view` has not seen. The container keeps its address.
  template <typename Container, typename Fold>
  Container& Update(View view, Fold fold) {
    const std::lock_guard<std::recursive_mutex> lock(mutex_);
    ReadJournal();
    ViewState& state = views_[static_cast<size_t>(view)];
    auto& container = state.container.Get<Container>();
    state.clear = [](Slot& slot) { slot.Get<Container>().clear(); };
    for (; state.seen < calls_.size(); ++state.seen) {
      const LoggedCall& call = calls_[state.seen];
      if (!call.other_family || view == View::kLaunches) fold(container, call);
    }
    return container;
  }

  // Runs `launch`, and attaches `extras` to the entry that it writes.
  template <typename F>
  rtError_t Attaching(LaunchExtras extras, F launch) {
    Expect(std::move(extras));
    const rtError_t result = launch();
    Settle();
    return result;
  }

  void Clear(View view) {
    const std::lock_guard<std::recursive_mutex> lock(mutex_);
    ReadJournal();
    ViewState& state = views_[static_cast<size_t>(view)];
    if (state.clear != nullptr) state.clear(state.container);
    state.seen = calls_.size();
  }

  // Empties the views that are not kept and lets go of the journal. Update the kept ones first.
  void Restart() {
    const std::lock_guard<std::recursive_mutex> lock(mutex_);
    for (size_t view = 0; view < static_cast<size_t>(View::kStubNames); ++view) Clear(static_cast<View>(view));
    for (ViewState& state : views_) state.seen = 0;
    calls_.clear();
    attached_.Clear();
    reader_.Restart();
  }

 private:
  struct ViewState {
    Slot container;
    void (*clear)(Slot&) = nullptr;
    size_t seen = 0;
  };

  // One stub can undo what another did, and a kernel is the machine's whichever stub registered it.
  static bool ConcernsEveryRecorder(const LoggedCall& call) {
    return call.kind() == journal::Kind::kFree || call.kind() == journal::Kind::kDestroy ||
           (call.kind() == journal::Kind::kNote &&
            (call.api() == Api::rtGetFunctionByName || call.api() == Api::rtFunctionRegister ||
             call.api() == Api::rtDevBinaryRegister || call.api() == Api::rtRegisterAllKernel));
  }

  void ReadJournal() {
    reader_.ReadNew([this](const journal::Entry& entry) {
      if (entry.Has(journal::kReplayed) || entry.kind == journal::Kind::kEdge) return;
      LoggedCall call = {&entry, nullptr, entry.flags, false};
      if (entry.recorder != recorder_ && !ConcernsEveryRecorder(call)) {
        call.other_family = IsAcl(call.api()) != (family_ == Family::kAcl);
        if (!call.other_family || !call.IsListedAsLaunch() || (partner_ != 0 && entry.recorder != partner_)) return;
      }
      if (entry.recorder == recorder_ && call.IsListedAsLaunch()) call.extras = TakeExtras(call);
      calls_.push_back(call);
    });
  }

  void Expect(LaunchExtras extras) {
    const std::lock_guard<std::recursive_mutex> lock(mutex_);
    ReadJournal();
    expected_.Push(new LaunchExtras(std::move(extras)));
    ++calls_with_extras_;
  }

  // What is still expected when no such call is in progress belongs to refused calls.
  void Settle() {
    const std::lock_guard<std::recursive_mutex> lock(mutex_);
    ReadJournal();
    if (--calls_with_extras_ == 0) expected_.Clear();
  }

  const LaunchExtras* TakeExtras(const LoggedCall& call) {
    const void* args = call.kind() == journal::Kind::kLaunch ? call.As<journal::Launch>().caller_args : nullptr;
    LaunchExtras* taken = expected_.Take([&](const LaunchExtras& extras) {
      return extras.api == call.api() && (extras.caller_args == nullptr || extras.caller_args == args);
    });
    return taken != nullptr ? attached_.Push(taken) : nullptr;
  }

  const Family family_;
  const uint32_t recorder_;
  uint32_t partner_ = 0;
  std::recursive_mutex mutex_;
  journal::Reader reader_;
  std::vector<LoggedCall> calls_;
  int calls_with_extras_ = 0;
  Chain<LaunchExtras> expected_;
  Chain<LaunchExtras> attached_;
  ViewState views_[static_cast<size_t>(View::kCount)];
};

}  // namespace ascend_fake::internal
