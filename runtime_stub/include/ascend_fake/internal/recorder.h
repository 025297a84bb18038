// The queries that gert::RuntimeStubImpl and gert::AclRuntimeStubImpl share.
//
//   executor.Run();
//   EXPECT_EQ(recorder.GetRtMemcpyRecords().size(), 2U);
//
// A returned container lives as long as the recorder and shows the calls up to the latest query for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ascend_fake/api.h"
#include "ascend_fake/internal/call_log.h"
#include "ascend_fake/internal/launch_list.h"
#include "stub/ge_fake_launch_args.h"
#include "stub/ge_fake_rtmemcpy_args.h"
#include "stub/ge_fake_rtswitch_args.h"

namespace gert {

enum class TaskTypeOnStream {
  rtKernelLaunchWithHandle,
  rtKernelLaunchWithFlag,
  rtKernelLaunchWithHandleV2,
  rtKernelLaunchWithFlagV2,
  rtAicpuKernelLaunchWithFlag,
  rtCpuKernelLaunch,
  rtMemcpyAsync,
  rtLaunchSqeUpdateTask,
  rtEventRecord,
  rtStreamWaitEvent,
  rtModelExecute,
  kEnd,
};

using HandleArgsPtrList = std::list<ge::GeFakeLaunchArgs*>;

}  // namespace gert

namespace ascend_fake::internal {

template <typename Stub>
class Recorder : public Stub {
 public:
  struct MemoryInfo {
    void* addr;
    size_t size;
    rtMemType_t rts_mem_type;  // 0 from acl, which has policies in place of types.
    uint16_t model_id;         // The module id.
  };

  // The launches of both families, in call order. A record keeps its address until Clear.
  const std::list<ge::GeFakeLaunchArgs>& GetAllLaunchArgs() const { return Launches().all(); }

  // This family's AI Core launches that have not been popped, by the handle or stub function that the caller passed.
  const std::map<const void*, gert::HandleArgsPtrList>& GetLaunchWithHandleArgs() const { return ByHandle(); }

  // Each takes the oldest match from GetLaunchWithHandleArgs, or returns null.
  ge::GeFakeLaunchArgs* PopLaunchArgsBy(const void* handle) { return PopByHandle(handle, nullptr); }
  ge::GeFakeLaunchArgs* PopLaunchArgsBy(const void* handle, uint64_t tiling_key) {
    return PopByHandle(handle, &tiling_key);
  }
  ge::GeFakeLaunchArgs* PopLaunchArgsByStubFunc(const void* stub_function) { return PopLaunchArgsBy(stub_function); }
  ge::GeFakeLaunchArgs* PopLaunchArgsByStubName(const std::string& stub_name) {
    const Lock lock(log_.mutex());
    const auto& names = StubNames();
    return Pop([&](auto& picker, auto& by_handle) {
      for (auto it = names.lower_bound({stub_name, nullptr}); it != names.end() && it->first == stub_name; ++it) {
        picker.OfferOldest(by_handle, it->second, nullptr);
      }
    });
  }
  ge::GeFakeLaunchArgs* PopLaunchArgsByBinary(const rtDevBinary_t* binary) { return PopByBinary(binary, nullptr); }
  ge::GeFakeLaunchArgs* PopLaunchArgsByBinary(const rtDevBinary_t* binary, uint64_t tiling_key) {
    return PopByBinary(binary, &tiling_key);
  }

  // Takes the newest match, or returns null.
  ge::GeFakeLaunchArgs* PopCpuLaunchArgsByKernelName(const std::string& kernel_name) {
    const Lock lock(launch_log_->mutex());
    return Launches().PopNewestCpuLaunch(Stub::kFamily, kernel_name);
  }

  // Queued copies, and blocking ones.
  const std::vector<ge::GeFakeRtMemcpyArgs>& GetRtMemcpyRecords() const { return Copies<true>(); }
  const std::vector<ge::GeFakeRtMemcpyArgs>& GetRtMemcpySyncRecords() const { return Copies<false>(); }

  // The source of the last blocking copy to this address, or 0.
  uintptr_t FindSrcAddrCpyToDst(uintptr_t destination) const {
    const Lock lock(log_.mutex());
    const auto& sources = CopySources();
    const auto source = sources.find(reinterpret_cast<void*>(destination));
    return source == sources.end() ? 0 : reinterpret_cast<uintptr_t>(source->second);
  }

  // Device memory. The rt recorder goes on listing a buffer that was freed.
  const std::unordered_map<void*, MemoryInfo>& GetAllocatedRtsMemory() const {
    return Update<std::unordered_map<void*, MemoryInfo>>(View::kAllocations, [](auto& buffers, const LoggedCall& call) {
      if (kIsAcl && call.kind() == Kind::kFree) buffers.erase(call.As<journal::Memory>().address);
      if (call.kind() != Kind::kAllocate) return;
      const auto& memory = call.As<journal::Memory>();
      if (memory.memory_kind == journal::MemoryKind::kPinned) return;
      buffers[memory.address] = {memory.address, memory.bytes, kIsAcl ? 0 : memory.type, memory.module_id};
    });
  }

  const std::list<ge::GetAllSwitchArgs>& GetAllSwitchArgs() const {
    return Update<std::list<ge::GetAllSwitchArgs>>(View::kSwitches, [](auto& switches, const LoggedCall& call) {
      if (call.kind() != Kind::kSwitch || !call.NameHas("Stream")) return;
      const auto& step = call.As<journal::Step>();
      switches.emplace_back(reinterpret_cast<void*>(step.word(0)), reinterpret_cast<void*>(step.word(1)));
    });
  }

  const std::list<ge::GeLaunchSqeUpdateTaskArgs>& GetLaunchSqeUpdateTaskArgs() const {
    return Update<std::list<ge::GeLaunchSqeUpdateTaskArgs>>(
        View::kSqeUpdates, [](auto& updates, const LoggedCall& call) {
          if (call.kind() != Kind::kOtherTask || call.api() != Api::rtLaunchSqeUpdateTask) return;
          const auto& step = call.As<journal::Step>();
          updates.push_back({static_cast<uint32_t>(step.word(0)), static_cast<uint32_t>(step.word(1)),
                             reinterpret_cast<void*>(step.word(2)), step.word(3), call.stream()});
        });
  }

  // The infoAddr of each rtSetExceptionExtInfo. The spelling is the graph compiler's.
  const std::vector<uintptr_t>& GetLiteEceptionArgs() const {
    return Notes<uintptr_t>(View::kExceptionInfo, Api::rtSetExceptionExtInfo,
                            [](const journal::Note& note) { return note.words[0]; });
  }

  // The streams that each event was recorded on.
  const std::map<rtEvent_t, std::vector<rtStream_t>>& GetRtEventRecordRecords() const {
    return Update<std::map<rtEvent_t, std::vector<rtStream_t>>>(
        View::kEventRecords, [](auto& events, const LoggedCall& call) {
          if (call.kind() != Kind::kEventRecord) return;
          events[const_cast<void*>(call.As<journal::Step>().handle)].push_back(call.stream());
        });
  }

  // Tasks that TaskTypeOnStream has no name for are left out, and so are rtCpuKernelLaunch* and acl launches.
  std::vector<gert::TaskTypeOnStream> GetAllTaskOnStream(rtStream_t stream) const {
    const Lock lock(log_.mutex());
    return TaskKinds()[stream];
  }

  void LaunchTaskToStream(gert::TaskTypeOnStream kind, rtStream_t stream) {
    const Lock lock(log_.mutex());
    TaskKinds()[stream].push_back(kind);
  }

  // In order of creation. A destroyed stream leaves a null.
  std::vector<rtStream_t> GetAllRtStreams() const {
    const Lock lock(log_.mutex());
    return CreatedStreams().handles;
  }

  // Forgets launches, copies, switches, event records and resource records. The rest stays.
  void Clear() {
    const Lock lock(log_.mutex());
    StubNames();
    Binaries();
    CopySources();
    GetAllocatedRtsMemory();
    GetLaunchSqeUpdateTaskArgs();
    GetLiteEceptionArgs();
    TaskKinds();
    CreatedStreams();
    launch_log_->Clear(View::kLaunches);
    log_.Restart();
  }

 protected:
  // One element, made by `convert`, for each successful call of `api`.
  template <typename T, typename Convert>
  const std::vector<T>& Notes(View view, Api api, Convert convert) const {
    return Update<std::vector<T>>(view, [&](auto& notes, const LoggedCall& call) {
      if (call.kind() == Kind::kNote && call.api() == api) notes.push_back(convert(call.As<journal::Note>()));
    });
  }

  CallLog& call_log() { return log_; }

 private:
  template <typename, typename>
  friend class RecorderPair;

  using Kind = journal::Kind;
  using Lock = std::lock_guard<std::recursive_mutex>;

  static constexpr bool kIsAcl = Stub::kFamily == Family::kAcl;

  struct Streams {
    void clear() { *this = {}; }

    std::vector<rtStream_t> handles;
    std::map<const void*, size_t> live_index;
  };

  template <typename Container, typename Fold>
  Container& Update(View view, Fold fold) const {
    return log_.Update<Container>(view, fold);
  }

  auto& Launches() const { return LaunchList<ge::GeFakeLaunchArgs>::Of(*launch_log_); }
  auto& ByHandle() const { return Launches().by_handle(Stub::kFamily); }

  template <typename Offer>
  ge::GeFakeLaunchArgs* Pop(Offer offer) {
    const Lock lock(launch_log_->mutex());
    LaunchList<ge::GeFakeLaunchArgs>::Picker picker(Launches());
    offer(picker, ByHandle());
    return picker.Take();
  }

  ge::GeFakeLaunchArgs* PopByHandle(const void* handle, const uint64_t* tiling_key) {
    return Pop([&](auto& picker, auto& by_handle) { picker.OfferOldest(by_handle, handle, tiling_key); });
  }

  ge::GeFakeLaunchArgs* PopByBinary(const rtDevBinary_t* binary, const uint64_t* tiling_key) {
    if (binary == nullptr) return nullptr;
    const Lock lock(log_.mutex());
    const auto& links = Binaries();
    const auto for_each_child = [&links](const void* parent, const auto& visit) {
      for (auto it = links.lower_bound({parent, nullptr}); it != links.end() && it->first == parent; ++it)
        visit(it->second);
    };
    return Pop([&](auto& picker, auto& by_handle) {
      const auto offer = [&](const void* handle) { picker.OfferOldest(by_handle, handle, tiling_key); };
      for_each_child(binary->data, [&](const void* registered) {
        offer(registered);
        for_each_child(registered, offer);
      });
    });
  }

  // Each name with the stub functions that it has stood for.
  const auto& StubNames() const {
    using Names = std::set<std::pair<std::string_view, const void*>>;
    return Update<Names>(View::kStubNames, [](Names& names, const LoggedCall& call) {
      const bool found = call.api() == Api::rtGetFunctionByName;
      if (call.kind() != Kind::kNote || (!found && call.api() != Api::rtFunctionRegister)) return;
      if (const char* name = call.pointer<const char*>(found ? 0 : 2)) names.insert({name, call.pointer(1)});
    });
  }

  // Each binary's data with its handles, and each of those with its stub functions.
  const auto& Binaries() const {
    using Links = std::set<std::pair<const void*, const void*>>;
    return Update<Links>(View::kBinaries, [](Links& links, const LoggedCall& call) {
      const bool registers = call.api() == Api::rtDevBinaryRegister || call.api() == Api::rtRegisterAllKernel ||
                             call.api() == Api::rtFunctionRegister;
      if (call.kind() == Kind::kNote && registers) links.insert({call.pointer(0), call.pointer(1)});
    });
  }

  // A copy from pageable memory is done during the call, but its caller still asked for a queued one.
  static bool IsCopy(const LoggedCall& call, bool queued) {
    return call.kind() == Kind::kCopy && queued == (!call.Has(journal::kBlocking) || call.NameHas("Async"));
  }

  template <bool kQueued>
  const std::vector<ge::GeFakeRtMemcpyArgs>& Copies() const {
    constexpr View kView = kQueued ? View::kAsyncCopies : View::kBlockingCopies;
    return Update<std::vector<ge::GeFakeRtMemcpyArgs>>(kView, [](auto& copies, const LoggedCall& call) {
      if (!IsCopy(call, kQueued)) return;
      const auto& copy = call.As<journal::Transfer>();
      copies.push_back(
          kQueued ? ge::GeFakeRtMemcpyArgs::RtMemcpyAsync(copy.dst, copy.dst_max, copy.src, copy.bytes, call.stream())
                  : ge::GeFakeRtMemcpyArgs::RtMemcpy(copy.dst, copy.dst_max, copy.src, copy.bytes));
    });
  }

  const std::map<const void*, const void*>& CopySources() const {
    return Update<std::map<const void*, const void*>>(View::kCopySources, [](auto& sources, const LoggedCall& call) {
      if (IsCopy(call, false)) sources[call.As<journal::Transfer>().dst] = call.As<journal::Transfer>().src;
    });
  }

  static gert::TaskTypeOnStream KindOf(const LoggedCall& call) {
    using gert::TaskTypeOnStream;
    if (IsCopy(call, true)) return TaskTypeOnStream::rtMemcpyAsync;
    if (call.kind() == Kind::kEventRecord) return TaskTypeOnStream::rtEventRecord;
    if (call.kind() == Kind::kEventWait) return TaskTypeOnStream::rtStreamWaitEvent;
    if (call.kind() == Kind::kModelExecute) return TaskTypeOnStream::rtModelExecute;
    switch (call.api()) {
      case Api::rtKernelLaunchWithHandle:
        return TaskTypeOnStream::rtKernelLaunchWithHandle;
      case Api::rtKernelLaunchWithFlag:
        return TaskTypeOnStream::rtKernelLaunchWithFlag;
      case Api::rtKernelLaunchWithHandleV2:
        return TaskTypeOnStream::rtKernelLaunchWithHandleV2;
      case Api::rtKernelLaunchWithFlagV2:
        return TaskTypeOnStream::rtKernelLaunchWithFlagV2;
      case Api::rtAicpuKernelLaunchWithFlag:
        return TaskTypeOnStream::rtAicpuKernelLaunchWithFlag;
      case Api::rtLaunchSqeUpdateTask:
        return TaskTypeOnStream::rtLaunchSqeUpdateTask;
      default:
        return TaskTypeOnStream::kEnd;
    }
  }

  auto& TaskKinds() const {
    using ByStream = std::map<rtStream_t, std::vector<gert::TaskTypeOnStream>>;
    return Update<ByStream>(View::kTaskKinds, [](ByStream& streams, const LoggedCall& call) {
      const gert::TaskTypeOnStream kind = call.entry->IsTask() ? KindOf(call) : gert::TaskTypeOnStream::kEnd;
      if (kind == gert::TaskTypeOnStream::kEnd) return;
      streams[call.stream()].push_back(kind);
      // A default stream has a handle too.
      if (void* handle = call.As<journal::Task>().stream; handle != call.stream()) streams[handle].push_back(kind);
    });
  }

  const Streams& CreatedStreams() const {
    return Update<Streams>(View::kStreams, [](Streams& streams, const LoggedCall& call) {
      if (call.kind() != Kind::kCreate && call.kind() != Kind::kDestroy) return;
      const void* handle = call.As<journal::Lifetime>().handle;
      if (call.kind() == Kind::kDestroy) {
        const auto live = streams.live_index.find(handle);
        if (live == streams.live_index.end()) return;
        streams.handles[live->second] = nullptr;
        streams.live_index.erase(live);
      } else if (std::string_view(call.As<journal::Lifetime>().type) == "stream" &&
                 (call.NameHas("CreateStream") || call.NameHas("StreamCreate"))) {
        streams.live_index[handle] = streams.handles.size();
        streams.handles.push_back(const_cast<void*>(handle));
      }
    });
  }

  mutable CallLog log_{Stub::kFamily, this->recorder_id()};
  CallLog* launch_log_ = &log_;  // In a GertRuntimeStub, the rt recorder's.
};

}  // namespace ascend_fake::internal
