// Calls as tests for a return-0 stub make them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ascend_fake/api.h"
#include "gtest/gtest.h"

#define EXPECT_OK(call) EXPECT_EQ(call, 0) << aclGetRecentErrMsg()

namespace old_style {

inline void* Invented(uintptr_t value) { return reinterpret_cast<void*>(value); }

struct AddTiling {
  uint64_t length;
};

struct AddArgs {
  // The result points at this object.
  rtArgsEx_t Describe() {
    rtArgsEx_t described = {};
    described.args = this;
    described.argsSize = sizeof(*this);
    described.tilingAddrOffset = offsetof(AddArgs, tiling_address);
    described.tilingDataOffset = offsetof(AddArgs, tiling);
    described.hasTiling = 1;
    return described;
  }

  void* x = Invented(0x1100);
  void* z = Invented(0x2200);
  const AddTiling* tiling_address = nullptr;
  AddTiling tiling = {1024};
};

inline rtError_t LaunchByHandle(void* binary, uint64_t tiling_key = 0, rtStream_t stream = nullptr, AddArgs args = {}) {
  rtArgsEx_t described = args.Describe();
  return rtKernelLaunchWithHandleV2(binary, tiling_key, 8, &described, nullptr, stream, nullptr);
}

inline rtError_t LaunchByName(const char* name, rtStream_t stream = nullptr, AddArgs args = {}) {
  void* function = nullptr;
  if (const rtError_t error = rtGetFunctionByName(name, &function)) return error;
  rtArgsEx_t described = args.Describe();
  return rtKernelLaunchWithFlagV2(function, 8, &described, nullptr, stream, 0, nullptr);
}

inline void* Allocate(size_t bytes = 64) {
  void* buffer = nullptr;
  EXPECT_OK(aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  return buffer;
}

inline aclrtStream NewStream() {
  aclrtStream stream = nullptr;
  EXPECT_OK(aclrtCreateStream(&stream));
  return stream;
}

}  // namespace old_style
