// A libFuzzer target: loads its input as a kernel binary, and uses whatever it finds there.
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "ascend_fake/api.h"
#include "ascend_fake/machine.h"

namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

void RequireSuccessOr(aclError result, aclError refusal) { Require(result == ACL_SUCCESS || result == refusal); }

void ReadMeta(aclrtBinHandle binary) {
  size_t count = 0;
  Require(rtBinaryGetMetaNum(binary, RT_BINARY_TYPE_RUNTIME_IMPLICIT_INFO, &count) == RT_ERROR_NONE);
  if (count != 1) return;
  uint32_t value = 0;
  void* output = &value;
  const size_t size = sizeof(value);
  RequireSuccessOr(rtBinaryGetMetaInfo(binary, RT_BINARY_TYPE_RUNTIME_IMPLICIT_INFO, 1, &output, &size),
                   ACL_ERROR_RT_PARAM_INVALID);
}

void ReadVariable(aclrtBinHandle binary) {
  void* address = nullptr;
  size_t size = 0;
  const aclError result = aclrtBinaryGetGlobal(binary, "v", &address, &size);
  RequireSuccessOr(result, ACL_ERROR_RT_SYMBOL_NOT_FOUND);
  // This throws if the variable's last byte is outside its buffer.
  if (result == ACL_SUCCESS && size != 0) ascend_fake::ReadDevice<char>(static_cast<char*>(address) + size - 1, 1);
}

void LaunchWithArray(aclrtFuncHandle function) {
  static std::array<char, size_t{1} << 20> value;  // As large as a parameter may be.
  size_t count = 0;
  if (aclrtFunctionGetParamCount(function, &count) != ACL_SUCCESS) return;
  std::vector<void*> values(count, value.data());
  Require(aclrtLaunchKernelWithArgsArray(function, 1, nullptr, nullptr, values.data()) == ACL_SUCCESS);
}

void UseFunction(aclrtFuncHandle function) {
  std::array<char, 4096> name;
  Require(aclrtGetFunctionName(function, name.size(), name.data()) == ACL_SUCCESS);
  void* cube = nullptr;
  void* vector = nullptr;
  Require(aclrtGetFunctionAddr(function, &cube, &vector) == ACL_SUCCESS);
  int64_t ratio = 0;
  Require(aclrtGetFunctionAttribute(function, ACL_FUNC_ATTR_KERNEL_RATIO, &ratio) == ACL_SUCCESS);
  size_t size = 0;
  if (rtFunctionGetMetaInfoSize(function, RT_FUNCTION_TYPE_DFX_TYPE, &size) == RT_ERROR_NONE && size != 0) {
    std::vector<char> record(size);
    Require(rtFunctionGetMetaInfo(function, RT_FUNCTION_TYPE_DFX_TYPE, record.data(), size) == RT_ERROR_NONE);
  }
  aclrtArgsHandle args = nullptr;
  Require(aclrtKernelArgsInit(function, &args) == ACL_SUCCESS);
  Require(aclrtKernelArgsFinalize(args) == ACL_SUCCESS);
  Require(aclrtLaunchKernelWithConfig(function, 1, nullptr, nullptr, args, nullptr) == ACL_SUCCESS);
  LaunchWithArray(function);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ascend_fake::StartMachine(ascend_fake::MachineOptions::Faithful());
  Require(aclrtSetDevice(0) == ACL_SUCCESS);
  aclrtBinHandle binary = nullptr;
  const aclError result = aclrtBinaryLoadFromData(data, size, nullptr, &binary);
  if (size != 0) RequireSuccessOr(result, ACL_ERROR_RT_PARAM_INVALID);
  if (result == ACL_SUCCESS) {
    ReadMeta(binary);
    ReadVariable(binary);
    for (const uint64_t tiling_key : {0, 1, 2}) {
      aclrtFuncHandle function = nullptr;
      if (aclrtBinaryGetFunctionByEntry(binary, tiling_key, &function) == ACL_SUCCESS) UseFunction(function);
    }
    Require(aclrtSynchronizeDevice() == ACL_SUCCESS);
    Require(aclrtBinaryUnLoad(binary) == ACL_SUCCESS);
  }
  Require(aclrtResetDevice(0) == ACL_SUCCESS);
  return 0;
}
