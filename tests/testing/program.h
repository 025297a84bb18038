// Short ways to write the programs that these tests watch, and to see how a test would fail.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ascend_fake/gtest.h"
#include "gtest/gtest-spi.h"

namespace test_layer {

inline constexpr aclError kNoMemory = ACL_ERROR_RT_MEMORY_ALLOCATION;

inline aclError Malloc(void** buffer, size_t bytes) { return aclrtMalloc(buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST); }

inline void* Allocate(size_t bytes) {
  void* buffer = nullptr;
  EXPECT_EQ(Malloc(&buffer, bytes), ACL_SUCCESS);
  return buffer;
}

inline aclError MallocAndFree(size_t bytes) {
  void* buffer = nullptr;
  const aclError error = Malloc(&buffer, bytes);
  return error != ACL_SUCCESS ? error : aclrtFree(buffer);
}

inline aclrtStream NewStream() {
  aclrtStream stream = nullptr;
  EXPECT_EQ(aclrtCreateStream(&stream), ACL_SUCCESS);
  return stream;
}

inline void DoubleFree() {
  void* buffer = Allocate(64);
  aclrtFree(buffer);
  aclrtFree(buffer);
}

// Launches through a binary, as real code does, and waits.
inline aclError LaunchByName(const char* kernel) {
  aclrtBinHandle binary = nullptr;
  aclrtFuncHandle function = nullptr;
  uint64_t argument = 0;
  aclError error = aclrtBinaryLoadFromData("stand-in", 8, nullptr, &binary);
  if (error != ACL_SUCCESS) return error;
  error = aclrtBinaryGetFunction(binary, kernel, &function);
  if (error == ACL_SUCCESS)
    error = aclrtLaunchKernelWithHostArgs(function, 1, nullptr, nullptr, &argument, 8, nullptr, 0);
  aclrtSynchronizeStream(nullptr);
  aclrtBinaryUnLoad(binary);
  return error;
}

// Each failure of a test with this body and device 0 set, as "file:line: message".
inline std::vector<std::string> FailuresOf(const std::function<void()>& body) {
  testing::TestPartResultArray results;
  {
    const testing::ScopedFakeTestPartResultReporter reporter(
        testing::ScopedFakeTestPartResultReporter::INTERCEPT_ALL_THREADS, &results);
    const ascend_fake::ScopedMachine machine;
    aclrtSetDevice(0);
    body();
  }
  std::vector<std::string> failures;
  for (int i = 0; i < results.size(); ++i) {
    const testing::TestPartResult& result = results.GetTestPartResult(i);
    failures.push_back(std::string(result.file_name() != nullptr ? result.file_name() : "") + ':' +
                       std::to_string(result.line_number()) + ": " + result.message());
  }
  return failures;
}

template <typename... Texts>
testing::Matcher<const std::string&> Says(const Texts&... texts) {
  return testing::AllOf(testing::HasSubstr(texts)...);
}

class OnDeviceZero : public ascend_fake::Test {
  void SetUp() override { ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS); }
};

}  // namespace test_layer
