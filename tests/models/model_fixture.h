// What the tests of models share. A word is a uint64_t of device memory; switches read its low half too.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ascend_fake/gtest.h"
#include "tests/support/device_test.h"

namespace ascend_fake {

class ModelFixture : public DeviceTest {
 protected:
  explicit ModelFixture(const MachineOptions& options = MachineOptions::Faithful()) : DeviceTest(options) {}

  // Destroying a model unbinds its streams, so that they can go.
  ~ModelFixture() override {
    for (aclmdlRI model : models_) aclmdlRIDestroy(model);
  }

  aclmdlRI NewModel() {
    EXPECT_OK(aclmdlRIBuildBegin(&models_.emplace_back(), 0));
    return models_.back();
  }

  aclrtStream Bind(aclmdlRI model, bool head = true) {
    aclrtStream stream = NewStream(ACL_STREAM_PERSISTENT);
    EXPECT_OK(aclmdlRIBindStream(model, stream, head ? RT_HEAD_STREAM : RT_INVALID_FLAG));
    return stream;
  }

  static void Complete(aclmdlRI model, aclrtStream last) {
    EXPECT_OK(aclmdlRIEndTask(model, last));
    EXPECT_OK(aclmdlRIBuildEnd(model, nullptr));
  }

  static void Begin(aclrtStream stream, aclmdlRICaptureMode mode = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL) {
    EXPECT_OK(aclmdlRICaptureBegin(stream, mode));
  }

  aclmdlRI End(aclrtStream stream) {
    EXPECT_OK(aclmdlRICaptureEnd(stream, &models_.emplace_back()));
    return models_.back();
  }

  // The test destroys the newest model itself.
  aclmdlRI Disown() {
    aclmdlRI model = models_.back();
    models_.pop_back();
    return model;
  }

  aclError Execute(aclmdlRI model, int32_t timeout_ms = -1) {
    const aclError queued = aclmdlRIExecuteAsync(model, launch_);
    return queued != ACL_SUCCESS ? queued : aclrtSynchronizeStreamWithTimeout(launch_, timeout_ms);
  }

  void* NewWord(uint64_t value = 0) {
    void* word = NewDeviceBuffer(sizeof(value));
    Put(word, value);
    return word;
  }
  static void Put(void* word, uint64_t value) { WriteDeviceBytes(word, &value, sizeof(value)); }
  static uint64_t Get(const void* word) { return ReadDevice<uint64_t>(word, 1)[0]; }

  static aclError Add(aclrtStream stream, void* word, uint64_t amount = 1) {
    const auto add = [](KernelCall& call) { call.Out<uint64_t>(0, 1)[0] += call.Arg<uint64_t>(1); };
    return Enqueue(stream, "add", Kernel().Runs(add), word, amount);
  }

  static aclError Assign(aclrtStream stream, void* to, const void* from) {
    return aclrtMemcpyAsync(to, sizeof(uint64_t), from, sizeof(uint64_t), ACL_MEMCPY_DEFAULT, stream);
  }

  static aclError Mark(aclrtStream stream, std::string_view name) { return Enqueue(stream, name, Kernel()); }

  // The names of the kernels that have been replayed, run together.
  static std::string Path() {
    std::string path;
    for (const Launch& launch : ReplayedLaunches()) path += launch.kernel();
    return path;
  }

  static aclrtFuncHandle FunctionNamed(const char* name) {
    aclrtBinHandle binary = nullptr;
    aclrtFuncHandle function = nullptr;
    EXPECT_OK(aclrtBinaryLoadFromData("none", 4, nullptr, &binary));
    EXPECT_OK(aclrtBinaryGetFunction(binary, name, &function));
    return function;
  }

  static void InAnotherContext(const std::function<void()>& body) {
    aclrtContext own = nullptr;
    aclrtContext other = nullptr;
    ASSERT_OK(aclrtGetCurrentContext(&own));
    ASSERT_OK(aclrtCreateContext(&other, 0));
    body();
    EXPECT_OK(aclrtDestroyContext(other));
    EXPECT_OK(aclrtSetCurrentContext(own));
  }

  aclrtStream launch_ = NewStream();

 private:
  std::vector<aclmdlRI> models_;
};

}  // namespace ascend_fake
