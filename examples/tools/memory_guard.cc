// Pads every device allocation and reports kernels that write into the padding.
//
//   LD_PRELOAD=libmemory_guard.so ./program
//
// It looks when the program itself has waited for its launches, and before a free. A wait of its own after each launch
// would hang a program that releases a stream only later.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <iterator>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "ascend_fake/intercept.h"
#include "examples/tools/observers.h"

namespace {

// Only behind the buffer: padding in front would move the base address, by which the runtime knows an allocation.
constexpr size_t kPaddingBytes = 512;
constexpr uint8_t kPattern = 0xA5;

// Kernels move whole blocks, so the rest of a buffer's last block is theirs to write.
constexpr size_t kBlockBytes = 32;

constexpr size_t PaddingOffset(size_t size) { return (size + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

int32_t CurrentDevice() {
  int32_t device = -1;
  ascend_fake::aclrtGetDeviceImplOrigin(&device);
  return device;
}

// Lets this thread make blocking copies while the program captures a graph.
class RelaxedCapture {
 public:
  RelaxedCapture() { ascend_fake::aclmdlRICaptureThreadExchangeModeImplOrigin(&mode_); }
  ~RelaxedCapture() { ascend_fake::aclmdlRICaptureThreadExchangeModeImplOrigin(&mode_); }

 private:
  aclmdlRICaptureMode mode_ = ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
};

class MemoryGuard {
 public:
  // Never destroyed, since programs free memory from static destructors.
  static MemoryGuard& Get() {
    static auto* const guard = new MemoryGuard;
    return *guard;
  }

  void Watch(void* base, size_t size) {
    const RelaxedCapture relaxed;
    void* padding = static_cast<char*>(base) + PaddingOffset(size);
    if (ascend_fake::aclrtMemsetImplOrigin(padding, kPaddingBytes, kPattern, kPaddingBytes) != ACL_SUCCESS) return;
    const std::lock_guard lock(mutex_);
    buffers_[base] = {++allocations_, size, CurrentDevice()};
  }

  void CheckAndForget(void* base) {
    const std::lock_guard lock(mutex_);
    const auto buffer = buffers_.extract(base);
    const RelaxedCapture relaxed;
    if (buffer && buffer.mapped().device == CurrentDevice()) Intact(base, buffer.mapped());
  }

  // A damaged buffer is reported once.
  void CheckDevice() {
    const std::lock_guard lock(mutex_);
    const RelaxedCapture relaxed;
    const int32_t device = CurrentDevice();
    ForgetIf([&](void* base, const Buffer& buffer) { return buffer.device == device && !Intact(base, buffer); });
  }

  // A reset may take the device's memory along, and its addresses may come back in other buffers.
  void ForgetDevice(int32_t device) {
    const std::lock_guard lock(mutex_);
    ForgetIf([&](void* /*base*/, const Buffer& buffer) { return buffer.device == device; });
  }

  template <typename Run>
  static aclError OnLaunch(const tools::Launch& launch, Run run) {
    const aclError result = run();
    if (result != ACL_SUCCESS) return result;
    const std::lock_guard lock(Get().mutex_);
    Get().suspects_[{CurrentDevice(), launch.stream}].insert(tools::KernelName(launch.function));
    return result;
  }

  // The kernels of one stream, or with null `stream` of the whole device, have ended and been checked.
  void ClearSuspects(const aclrtStream* stream) {
    const std::lock_guard lock(mutex_);
    const int32_t device = CurrentDevice();
    if (stream != nullptr) {
      suspects_.erase({device, *stream});
    } else {
      suspects_.erase(suspects_.lower_bound({device, nullptr}), suspects_.lower_bound({device + 1, nullptr}));
    }
  }

 private:
  struct Buffer {
    size_t number;
    size_t size;
    int32_t device;
  };

  template <typename Predicate>
  void ForgetIf(Predicate predicate) {
    for (auto each = buffers_.begin(); each != buffers_.end();) {
      each = predicate(each->first, each->second) ? buffers_.erase(each) : std::next(each);
    }
  }

  bool Intact(void* base, const Buffer& buffer) const {
    const size_t offset = PaddingOffset(buffer.size);
    std::array<uint8_t, kPaddingBytes> padding = {};
    const aclError copied = ascend_fake::aclrtMemcpyImplOrigin(
        padding.data(), padding.size(), static_cast<char*>(base) + offset, padding.size(), ACL_MEMCPY_DEVICE_TO_HOST);
    if (copied != ACL_SUCCESS) {
      std::fprintf(stderr, "memory_guard: allocation %zu cannot be read (error %d) and is no longer watched\n",
                   buffer.number, copied);
      return false;
    }
    const auto damaged = [](uint8_t byte) { return byte != kPattern; };
    const size_t first = std::find_if(padding.begin(), padding.end(), damaged) - padding.begin();
    if (first == padding.size()) return true;
    const size_t end = padding.rend() - std::find_if(padding.rbegin(), padding.rend(), damaged);
    std::fprintf(stderr,
                 "memory_guard: allocation %zu has %zu bytes, but bytes [%zu, %zu) were written. Kernels since the "
                 "last wait: %s\n",
                 buffer.number, buffer.size, offset + first, offset + end, Suspects().c_str());
    return false;
  }

  std::string Suspects() const {
    std::set<std::string> names;
    for (const auto& [stream, kernels] : suspects_) names.insert(kernels.begin(), kernels.end());
    std::string text;
    for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
    return names.empty() ? "none" : text;
  }

  std::mutex mutex_;
  size_t allocations_ = 0;
  std::map<void*, Buffer> buffers_;
  std::map<std::pair<int32_t, aclrtStream>, std::set<std::string>> suspects_;
};

template <typename Signature>
class PaddedMalloc;

template <typename... Rest>
class PaddedMalloc<aclError(void**, size_t, Rest...)>
    : public ascend_fake::HijackedFunc<aclError, void**, size_t, Rest...> {
  aclError Call(void** base, size_t size, Rest... rest) override {
    // Padding must not turn a size that the runtime refuses into one that it accepts.
    if (size == 0 || size > SIZE_MAX / 2) return this->OriginCall(base, size, rest...);
    const aclError result = this->OriginCall(base, PaddingOffset(size) + kPaddingBytes, rest...);
    if (result == ACL_SUCCESS) MemoryGuard::Get().Watch(*base, size);
    return result;
  }
};

class CheckedFree : public ascend_fake::HijackedFuncOf<aclrtFree> {
  void Pre(void* base) override { MemoryGuard::Get().CheckAndForget(base); }
};

// The origin would wait and free in one step, with no chance to look in between.
class CheckedFreeWithDevSync : public ascend_fake::HijackedFuncOf<aclrtFreeWithDevSync> {
  aclError Call(void* base) override {
    const aclError waited = base == nullptr ? ACL_SUCCESS : ascend_fake::aclrtSynchronizeDeviceImplOrigin();
    if (waited != ACL_SUCCESS) return waited;
    MemoryGuard::Get().CheckAndForget(base);
    return OriginCall(base);
  }
};

void AfterEventWait() { MemoryGuard::Get().CheckDevice(); }

void AfterStreamWait(aclrtStream stream) {
  MemoryGuard::Get().CheckDevice();
  MemoryGuard::Get().ClearSuspects(&stream);
}

void AfterDeviceWait() {
  MemoryGuard::Get().CheckDevice();
  MemoryGuard::Get().ClearSuspects(nullptr);
}

void AfterReset(int32_t device) { MemoryGuard::Get().ForgetDevice(device); }

}  // namespace

ASCEND_FAKE_HIJACK(PaddedMalloc<decltype(aclrtMalloc)>, aclrtMallocImpl)
ASCEND_FAKE_HIJACK(PaddedMalloc<decltype(aclrtMalloc)>, aclrtMallocAlign32Impl)
ASCEND_FAKE_HIJACK(PaddedMalloc<decltype(aclrtMalloc)>, aclrtMallocCachedImpl)
ASCEND_FAKE_HIJACK(PaddedMalloc<decltype(aclrtMallocWithCfg)>, aclrtMallocWithCfgImpl)
ASCEND_FAKE_HIJACK(CheckedFree, aclrtFreeImpl)
ASCEND_FAKE_HIJACK(CheckedFreeWithDevSync, aclrtFreeWithDevSyncImpl)
OBSERVE_LAUNCHES(MemoryGuard)
HIJACK_WITH(OnSuccess, AfterEventWait, aclrtSynchronizeEventImpl)
HIJACK_WITH(OnSuccess, AfterEventWait, aclrtSynchronizeEventWithTimeoutImpl)
HIJACK_WITH(OnSuccess, AfterStreamWait, aclrtSynchronizeStreamImpl)
HIJACK_WITH(OnSuccess, AfterStreamWait, aclrtSynchronizeStreamWithTimeoutImpl)
HIJACK_WITH(OnSuccess, AfterDeviceWait, aclrtSynchronizeDeviceImpl)
HIJACK_WITH(OnSuccess, AfterDeviceWait, aclrtSynchronizeDeviceWithTimeoutImpl)
HIJACK_WITH(OnSuccess, AfterReset, aclrtResetDeviceImpl)
HIJACK_WITH(OnSuccess, AfterReset, aclrtResetDeviceForceImpl)
