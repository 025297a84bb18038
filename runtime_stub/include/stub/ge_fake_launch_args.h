// A recorded launch.
//
//   const ge::GeFakeLaunchArgs* launch = recorder.PopLaunchArgsByStubName("add");
//   EXPECT_EQ(launch->GetLaunchAddresses()[0], x);
//   EXPECT_EQ(launch->GetArgsTilingData<AddTiling>()->length, 1024);
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "ascend_fake/api.h"
#include "ascend_fake/internal/launch_extras.h"
#include "ascend_fake/journal.h"

namespace ge {

struct GeFakeLaunchArgs {
  static constexpr uint32_t kNoType = UINT32_MAX;

  // A task that runs no kernel but is listed with the launches.
  GeFakeLaunchArgs(const ascend_fake::journal::Task& task, rtStream_t stream, const void* args, uint32_t type)
      : args_addr_(const_cast<void*>(args)),
        call_(task.origin.call),
        stream_(stream),
        stream_id_(static_cast<uint32_t>(task.stream_id)),
        task_id_(task.task_id),
        type_(type) {}

  GeFakeLaunchArgs(const ascend_fake::journal::Launch& launch, rtStream_t stream,
                   const ascend_fake::internal::LaunchExtras* extras)
      : GeFakeLaunchArgs(launch, stream, launch.caller_args,
                         launch.control_type == UINT8_MAX ? kNoType : launch.control_type) {
    using ascend_fake::journal::Launch;
    kernel_ = launch.kernel;
    tiling_key_ = launch.tiling_key;
    blocks_ = launch.blocks;
    tag_ = launch.tag();
    if (extras != nullptr) dump_ = extras->dump;
    if (IsAcl(launch.origin.api) || launch.engine == ascend_fake::journal::Engine::kAiCpu) arg_size_ = launch.args_size;

    const bool has_tiling = launch.tiling.data_offset != Launch::kNone;
    ascend_fake::journal::Patch tiling = launch.tiling;
    if (!has_tiling) tiling = extras != nullptr ? extras->unused_tiling : ascend_fake::journal::Patch{0, 0};
    args_ex_.argsSize = launch.args_size;
    args_ex_.hasTiling = extras != nullptr ? extras->has_tiling : has_tiling;
    args_ex_.tilingAddrOffset = tiling.address_offset;
    args_ex_.tilingDataOffset = tiling.data_offset;
    args_ex_.isNoNeedH2DCopy = launch.device_args;
    CopyArguments(launch);
    args_ex_raw_ = args_ex_;
    args_ex_raw_.args = args_addr_;
  }

  GeFakeLaunchArgs(const GeFakeLaunchArgs&) = delete;
  GeFakeLaunchArgs& operator=(const GeFakeLaunchArgs&) = delete;
  ~GeFakeLaunchArgs() {
    delete[] copy_;
    delete[] args_ex_.hostInputInfoPtr;
  }

  // `args` is a copy, in which the tiling and host input addresses point to their data in that copy.
  const rtArgsEx_t* GetArgsEx() const { return &args_ex_; }
  const void** GetLaunchAddresses() const { return static_cast<const void**>(args_ex_.args); }
  template <typename T>
  const T* GetArgsTilingData() const {
    return reinterpret_cast<const T*>(static_cast<const char*>(args_ex_.args) + args_ex_.tilingDataOffset);
  }

  // The caller's own pointer, which may dangle.
  const rtArgsEx_t* GetArgsExRaw() const { return &args_ex_raw_; }
  void* GetArgsAddr() const { return args_addr_; }
  void SetArgsAddr(void* address) { args_addr_ = address; }

  // Of a CPU or acl launch, otherwise 0. GetArgsEx()->argsSize has it for every launch.
  size_t GetArgSize() const { return arg_size_; }

  rtStream_t GetStream() const { return stream_; }
  uint64_t GetDevFun() const { return tiling_key_; }
  uint32_t GetBlockDim() const { return blocks_; }
  std::string GetKernelName() const { return kernel_; }

  // What a CPU kernel with "Dump" in its name, or an FFTS+ task, was told to dump.
  std::string GetSerializeDumpInfo() const { return dump_; }

  // Null unless rtSetTaskTag came before the launch.
  const std::string* GetTag() const { return tag_.empty() ? nullptr : &tag_; }

  uint32_t GetStreamId() const { return stream_id_; }
  uint32_t GetTaskId() const { return task_id_; }
  void SetStreamId(uint32_t id) { stream_id_ = id; }
  void SetTaskId(uint32_t id) { task_id_ = id; }

  // rtGeneralCtrl's type, or kNoType.
  uint32_t GetType() const { return type_; }

  // The number of the call on its machine, as findings and traces show it.
  uint64_t GetCallNumber() const { return call_; }

 private:
  void CopyArguments(const ascend_fake::journal::Launch& launch) {
    const std::string_view args = launch.args();
    if (launch.device_args) {
      // The journal's bytes change when the task runs, and it outlives this record.
      args_ex_.args = const_cast<char*>(args.data());
      return;
    }
    copy_ = new char[args.size()];
    args_ex_.args = std::memcpy(copy_, args.data(), args.size());
    if (args_ex_.hasTiling != 0) PointIntoCopy(launch.tiling);
    if (launch.patch_count == 0) return;
    args_ex_.hostInputInfoNum = launch.patch_count;
    args_ex_.hostInputInfoPtr = new rtHostInputInfo_t[launch.patch_count];
    for (uint16_t i = 0; i < launch.patch_count; ++i) {
      const ascend_fake::journal::Patch patch = launch.patches()[i];
      args_ex_.hostInputInfoPtr[i] = {patch.address_offset, patch.data_offset};
      PointIntoCopy(patch);
    }
  }

  // Tests follow these addresses, and the device address that the machine put there is not readable.
  void PointIntoCopy(ascend_fake::journal::Patch patch) {
    const uint64_t size = args_ex_.argsSize;
    if (patch.address_offset + uint64_t{sizeof(void*)} > size || patch.data_offset > size) return;
    const char* data = copy_ + patch.data_offset;
    std::memcpy(copy_ + patch.address_offset, &data, sizeof(data));
  }

  void* args_addr_;  // The graph compiler's args_checker.h reads this by name.
  uint64_t call_;
  rtStream_t stream_;
  uint32_t stream_id_;
  uint32_t task_id_;
  uint32_t type_;
  uint32_t blocks_ = 0;
  uint64_t tiling_key_ = 0;
  size_t arg_size_ = 0;
  const char* kernel_ = "";
  char* copy_ = nullptr;
  rtArgsEx_t args_ex_ = {};
  rtArgsEx_t args_ex_raw_ = {};
  std::string tag_;
  std::string dump_;
};

struct GeLaunchSqeUpdateTaskArgs {
  uint32_t stream_id;
  uint32_t task_id;
  void* src;
  uint64_t cnt;
  rtStream_t stm;
};

}  // namespace ge
