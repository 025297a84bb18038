// An acl* stub that finds functions only in binaries that it loaded itself, even in permissive mode.
//
//   ge::AclRuntimeStub::SetInstance(std::make_shared<gert::RuntimeStubForKernelV2>());
//   EXPECT_EQ(aclrtBinaryGetFunction(invented, "add", &function), -1);
#pragma once

#include <cstddef>
#include <mutex>
#include <set>

#include "ascendcl_stub.h"

namespace gert {

class RuntimeStubForKernelV2 : public ge::AclRuntimeStub {
 public:
  aclError aclrtBinaryLoadFromFile(const char* path, aclrtBinaryLoadOptions* options, aclrtBinHandle* binary) override {
    return Remember(AclRuntimeStub::aclrtBinaryLoadFromFile(path, options, binary), binary);
  }

  aclError aclrtBinaryLoadFromData(const void* data, size_t bytes, const aclrtBinaryLoadOptions* options,
                                   aclrtBinHandle* binary) override {
    return Remember(AclRuntimeStub::aclrtBinaryLoadFromData(data, bytes, options, binary), binary);
  }

  aclError aclrtRegisterCpuFunc(aclrtBinHandle binary, const char* symbol, const char* kernel,
                                aclrtFuncHandle* function) override {
    return Loaded(binary) ? AclRuntimeStub::aclrtRegisterCpuFunc(binary, symbol, kernel, function) : kUnknownBinary;
  }

  aclError aclrtBinaryGetFunction(aclrtBinHandle binary, const char* kernel, aclrtFuncHandle* function) override {
    return Loaded(binary) ? AclRuntimeStub::aclrtBinaryGetFunction(binary, kernel, function) : kUnknownBinary;
  }

 private:
  static constexpr aclError kUnknownBinary = -1;

  aclError Remember(aclError result, const aclrtBinHandle* binary) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (result == ACL_SUCCESS) loaded_.insert(*binary);
    return result;
  }

  bool Loaded(aclrtBinHandle binary) {
    const std::lock_guard<std::mutex> lock(mutex_);
    return loaded_.count(binary) != 0;
  }

  std::mutex mutex_;
  std::set<aclrtBinHandle> loaded_;
};

}  // namespace gert
