// What the tests of binaries and launches share.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "ascend_fake/gtest.h"
#include "tests/kernels/elf_builder.h"
#include "tests/support/device_test.h"

namespace ascend_fake::test {

inline constexpr std::string_view kPlaceholder = "not an ELF file";

class KernelFixture : public DeviceTest {
 protected:
  explicit KernelFixture(const MachineOptions& options = MachineOptions::Faithful()) : DeviceTest(options) {}

  static aclrtBinHandle Load(std::string_view bytes = kPlaceholder, aclrtBinaryLoadOption option = {}) {
    const aclrtBinaryLoadOptions options = {&option, 1};
    aclrtBinHandle binary = nullptr;
    EXPECT_EQ(aclrtBinaryLoadFromData(bytes.data(), bytes.size(), option.type != 0 ? &options : nullptr, &binary),
              ACL_SUCCESS);
    return binary;
  }

  static aclrtBinaryLoadOption Option(aclrtBinaryLoadOptionType type, uint32_t value) {
    aclrtBinaryLoadOption option = {type, {}};
    option.value.magic = value;
    return option;
  }

  static aclrtFuncHandle FunctionIn(aclrtBinHandle binary, const char* name) {
    aclrtFuncHandle function = nullptr;
    EXPECT_EQ(aclrtBinaryGetFunction(binary, name, &function), ACL_SUCCESS) << name;
    return function;
  }

  static aclrtFuncHandle CoreFunction(const char* name = "add") { return FunctionIn(Load(), name); }

  static aclrtFuncHandle CpuFunction(const char* name = "sort") {
    aclrtFuncHandle function = nullptr;
    EXPECT_EQ(aclrtRegisterCpuFunc(Load(kPlaceholder, Option(ACL_RT_BINARY_LOAD_OPT_CPU_KERNEL_MODE, 2)), "Run", name,
                                   &function),
              ACL_SUCCESS);
    return function;
  }

  // The kernel "k" of an ELF file that gives it these records.
  static aclrtFuncHandle FunctionWithMeta(const std::string& records) {
    return FunctionIn(Load(ElfBuilder().Function("k").Meta("k", records).Build()), "k");
  }

  static void* Register(std::string_view bytes = kPlaceholder, bool all_kernels = false,
                        uint32_t magic = RT_DEV_BINARY_MAGIC_ELF) {
    const rtDevBinary_t binary = {magic, 0, bytes.data(), bytes.size()};
    void* handle = nullptr;
    EXPECT_EQ(all_kernels ? rtRegisterAllKernel(&binary, &handle) : rtDevBinaryRegister(&binary, &handle),
              RT_ERROR_NONE);
    return handle;
  }

  // The name doubles as the stub's address.
  static const void* Stub(const char* name) {
    EXPECT_EQ(rtFunctionRegister(Register(), name, name, nullptr, 0), RT_ERROR_NONE);
    return name;
  }

  static std::string FunctionName(aclrtFuncHandle function) {
    std::array<char, 64> name = {};
    EXPECT_EQ(aclrtGetFunctionName(function, name.size(), name.data()), ACL_SUCCESS);
    return name.data();
  }

  static uint64_t Word(const void* address) { return reinterpret_cast<uint64_t>(address); }

  // What a slot holds once it is patched to point `offset` bytes into its own arguments.
  static uint64_t Patched(uint32_t offset) { return journal::DeviceArgsAddress() + offset; }

  static void UseChip(std::string_view soc) {
    MachineOptions options = CurrentOptions();
    options.soc = soc;
    RestartMachine(options);
    ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  }

  rtArgsEx_t HostArgs() {
    rtArgsEx_t args = {};
    args.args = words_.data();
    args.argsSize = sizeof(words_);
    return args;
  }

  aclError LaunchWords(aclrtFuncHandle function, uint32_t blocks = 1, aclrtStream stream = nullptr,
                       aclrtLaunchKernelCfg* config = nullptr) {
    return aclrtLaunchKernelWithHostArgs(function, blocks, stream, config, words_.data(), sizeof(words_), nullptr, 0);
  }

  std::array<uint64_t, 4> words_ = {10, 11, 12, 13};
};

class PermissiveKernelFixture : public KernelFixture {
 protected:
  PermissiveKernelFixture() : KernelFixture(MachineOptions::Permissive()) {}
};

}  // namespace ascend_fake::test
