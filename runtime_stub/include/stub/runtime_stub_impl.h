// The rt* stub that records. Its queries are in "ascend_fake/internal/recorder.h".
//
//   auto recorder = std::make_shared<gert::RuntimeStubImpl>();
//   ge::RuntimeStub::SetInstance(recorder);
//   executor.Run();
//   EXPECT_NE(recorder->PopLaunchArgsByStubName("add"), nullptr);
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>

#include "ascend_fake/internal/launch_extras.h"
#include "ascend_fake/internal/recorder.h"
#include "runtime_stub.h"
#include "stub/gert_stream_stub.h"

namespace gert {

// The machine's journal does the recording. The overrides add what it leaves out; see LaunchExtras.
class RuntimeStubImpl : public ascend_fake::internal::Recorder<ge::RuntimeStub> {
 protected:
  rtError_t rtKernelLaunchWithHandle(void* binary, uint64_t tiling_key, uint32_t blocks, rtArgsEx_t* args,
                                     rtSmDesc_t* shared, rtStream_t stream, const void* info) override {
    return Launching(
        Api::rtKernelLaunchWithHandle, args,
        [](RuntimeStub* self, auto... values) { return self->RuntimeStub::rtKernelLaunchWithHandle(values...); },
        binary, tiling_key, blocks, args, shared, stream, info);
  }

  rtError_t rtKernelLaunchWithHandleV2(void* binary, uint64_t tiling_key, uint32_t blocks, rtArgsEx_t* args,
                                       rtSmDesc_t* shared, rtStream_t stream, const rtTaskCfgInfo_t* config) override {
    return Launching(
        Api::rtKernelLaunchWithHandleV2, args,
        [](RuntimeStub* self, auto... values) { return self->RuntimeStub::rtKernelLaunchWithHandleV2(values...); },
        binary, tiling_key, blocks, args, shared, stream, config);
  }

  rtError_t rtKernelLaunchWithFlag(const void* function, uint32_t blocks, rtArgsEx_t* args, rtSmDesc_t* shared,
                                   rtStream_t stream, uint32_t flags) override {
    return Launching(
        Api::rtKernelLaunchWithFlag, args,
        [](RuntimeStub* self, auto... values) { return self->RuntimeStub::rtKernelLaunchWithFlag(values...); },
        function, blocks, args, shared, stream, flags);
  }

  rtError_t rtKernelLaunchWithFlagV2(const void* function, uint32_t blocks, rtArgsEx_t* args, rtSmDesc_t* shared,
                                     rtStream_t stream, uint32_t flags, const rtTaskCfgInfo_t* config) override {
    return Launching(
        Api::rtKernelLaunchWithFlagV2, args,
        [](RuntimeStub* self, auto... values) { return self->RuntimeStub::rtKernelLaunchWithFlagV2(values...); },
        function, blocks, args, shared, stream, flags, config);
  }

  rtError_t rtCpuKernelLaunchWithFlag(const void* library, const void* kernel, uint32_t blocks, const rtArgsEx_t* args,
                                      rtSmDesc_t* shared, rtStream_t stream, uint32_t flags) override {
    const auto launch = [&] {
      return RuntimeStub::rtCpuKernelLaunchWithFlag(library, kernel, blocks, args, shared, stream, flags);
    };
    const bool dumps =
        args != nullptr && kernel != nullptr && std::strstr(static_cast<const char*>(kernel), "Dump") != nullptr;
    if (!dumps) return launch();
    return call_log().Attaching(
        {Api::rtCpuKernelLaunchWithFlag, args->args, ascend_fake::internal::DumpOfCpuLaunch(*args)}, launch);
  }

  rtError_t rtGeneralCtrl(uintptr_t* words, uint32_t count, uint32_t type) override {
    return call_log().Attaching(
        {Api::rtGeneralCtrl, nullptr, ascend_fake::internal::DumpOfControlTask(words, count, type), type},
        [&] { return RuntimeStub::rtGeneralCtrl(words, count, type); });
  }

 private:
  using Api = ascend_fake::Api;

  // Arguments go by value and the rare case is apart, so that the usual one is a jump to the base class.
  template <typename F, typename... Values>
  rtError_t Launching(Api api, const rtArgsEx_t* args, F launch, Values... values) {
    const bool patched = args == nullptr || (args->hasTiling != 0 && args->isNoNeedH2DCopy == 0);
    if (patched || (args->tilingAddrOffset | args->tilingDataOffset) == 0) return launch(this, values...);
    return KeepingOffsets(api, *args, launch, values...);
  }

  template <typename F, typename... Values>
  __attribute__((cold, noinline)) rtError_t KeepingOffsets(Api api, const rtArgsEx_t& args, F launch,
                                                           Values... values) {
    ascend_fake::internal::LaunchExtras extras = {api, args.args};
    extras.unused_tiling = {args.tilingAddrOffset, args.tilingDataOffset};
    extras.has_tiling = args.hasTiling;
    return call_log().Attaching(std::move(extras), [&] { return launch(this, values...); });
  }
};

}  // namespace gert
