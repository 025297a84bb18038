// Host stand-ins for kernels. They run in stream order, and their accesses are checked like any copy's.
//
//   ascend_fake::DefineKernel("add", ascend_fake::Kernel().Runs([](ascend_fake::KernelCall& call) {
//     const size_t length = call.Tiling<AddTiling>().length;
//     auto x = call.In<float>(0, length);
//     auto z = call.Out<float>(1, length);
//     for (size_t i = 0; i < length; ++i) z[i] = x[i] + 1;
//   }));
//   ascend_fake::DefineKernel("matmul", ascend_fake::Kernel().Reads(0, 4096).Writes(1, 4096).Takes(2ms));
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "ascend_fake/edge.h"

namespace ascend_fake {

class KernelCall;

// Elements of device memory, valid while the kernel runs. An index out of range raises `out-of-bounds`, fails the task
// and ends the kernel by an exception, which the kernel must let pass.
template <typename T>
class DeviceView {
 public:
  DeviceView(KernelCall& call, int argument, T* data, size_t size)
      : call_(&call), argument_(argument), data_(data), size_(size) {}

  T& operator[](size_t index) const;
  T* data() const { return data_; }
  size_t size() const { return size_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }

 private:
  KernelCall* call_;
  int argument_;
  T* data_;
  size_t size_;
};

// One run of a kernel. Argument n is the nth 8-byte slot of the launch's arguments. Asking for bytes that the launch or
// the buffer does not have ends the kernel as a bad index does.
class KernelCall {
 public:
  // As a count or size: up to the end of the size that the buffer was allocated with.
  static constexpr size_t kRest = SIZE_MAX;

  KernelCall(const KernelCall&) = delete;
  KernelCall& operator=(const KernelCall&) = delete;

  virtual std::string_view name() const = 0;
  virtual uint32_t blocks() const = 0;
  virtual uint64_t tiling_key() const = 0;
  virtual std::string_view args() const = 0;

  // Ends with this device error, such as ACL_ERROR_RT_AICORE_EXCEPTION, which the next synchronise returns.
  virtual void Fail(int32_t code) = 0;

  template <typename T>
  T Arg(int argument) {
    return ArgAt<T>(static_cast<size_t>(argument) * sizeof(void*));
  }

  // For packed arguments.
  template <typename T>
  T ArgAt(size_t byte_offset) {
    return Load<T>(ArgBytes(byte_offset, sizeof(T)));
  }

  // The tiling data that an rt launch marks, or else the data of the launch's last placeholder.
  template <typename T>
  T Tiling() {
    return Load<T>(ArgBytes(TilingOffset(), sizeof(T)));
  }

  // The tiling data that an argument points to.
  template <typename T>
  T Tiling(int argument) {
    return Load<T>(In<char>(argument, sizeof(T)).data());
  }

  // `count` elements from element `first` of what an argument points to. Out allows reading too.
  template <typename T>
  DeviceView<const T> In(int argument, size_t count = kRest, size_t first = 0) {
    return View<const T>(argument, Arg<const T*>(argument), count, first);
  }
  template <typename T>
  DeviceView<T> Out(int argument, size_t count = kRest, size_t first = 0) {
    return View<T>(argument, Arg<T*>(argument), count, first);
  }

  // The same for an address that the kernel captured or found in memory.
  template <typename T>
  DeviceView<const T> InAt(const void* address, size_t count = kRest) {
    return View<const T>(-1, address, count, 0);
  }
  template <typename T>
  DeviceView<T> OutAt(void* address, size_t count = kRest) {
    return View<T>(-1, address, count, 0);
  }

 protected:
  KernelCall() = default;
  ~KernelCall() = default;

 private:
  template <typename T>
  friend class DeviceView;

  virtual const void* ArgBytes(size_t offset, size_t size) = 0;
  virtual size_t TilingOffset() = 0;
  virtual void* Access(int argument, uintptr_t address, size_t element_size, size_t& count, bool write) = 0;
  [[noreturn]] virtual void IndexOutOfRange(int argument, size_t index, size_t size) = 0;

  template <typename T>
  static T Load(const void* bytes) {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));
    return value;
  }

  template <typename T>
  DeviceView<T> View(int argument, const void* base, size_t count, size_t first) {
    static_assert(std::is_trivially_copyable_v<T>);
    const uintptr_t address = reinterpret_cast<uintptr_t>(base) + first * sizeof(T);
    void* data = Access(argument, address, sizeof(T), count, !std::is_const_v<T>);
    return {*this, argument, static_cast<T*>(data), count};
  }
};

template <typename T>
T& DeviceView<T>::operator[](size_t index) const {
  if (index >= size_) call_->IndexOutOfRange(argument_, index, size_);
  return data_[index];
}

namespace internal {

struct KernelSpec {
  Closure<KernelCall&> body;  // Owns the gate too.
  bool declares_accesses;
  uint64_t duration_ns;
  const std::atomic<bool>* gate;
};

// An empty name and a null key each match every launch.
ASCEND_FAKE_EXPORT void DefineKernel(std::string_view name, const uint64_t* tiling_key, const KernelSpec& spec);
ASCEND_FAKE_EXPORT int32_t EnqueueKernel(void* stream, std::string_view name, const KernelSpec& spec, uint32_t blocks,
                                         std::string_view args, const void* site);
ASCEND_FAKE_EXPORT void GateOpened();

// StartMachine with the present options, but the new machine has the old one's kernel definitions.
ASCEND_FAKE_EXPORT void StartMachineKeepingKernels();

}  // namespace internal

// Keeps kernels pending until the test opens it. Copies share one state.
class Gate {
 public:
  void Open() {
    open_->store(true);
    internal::GateOpened();
  }
  void Close() { open_->store(false); }

 private:
  friend class Kernel;
  std::shared_ptr<std::atomic<bool>> open_ = std::make_shared<std::atomic<bool>>(false);
};

// What a kernel does. The parts combine, and take effect in the order given.
class Kernel {
 public:
  using Body = std::function<void(KernelCall&)>;

  // `body` runs outside the machine's lock, on whichever thread makes the work run.
  Kernel& Runs(Body body) {
    declares_accesses_ = true;
    parts_.push_back(std::move(body));
    return *this;
  }

  // Declare accesses without making them. Give the size wherever one buffer holds several tensors.
  Kernel& Reads(int argument, size_t bytes = KernelCall::kRest) {
    return Runs([=](KernelCall& call) { call.In<char>(argument, bytes); });
  }
  Kernel& Writes(int argument, size_t bytes = KernelCall::kRest) {
    return Runs([=](KernelCall& call) { call.Out<char>(argument, bytes); });
  }

  Kernel& FailsWith(int32_t code) {
    parts_.emplace_back([=](KernelCall& call) { call.Fail(code); });
    return *this;
  }

  // Virtual time; no test waits for it.
  Kernel& Takes(std::chrono::nanoseconds duration) {
    duration_ns_ = duration.count() > 0 ? static_cast<uint64_t>(duration.count()) : 0;
    return *this;
  }

  Kernel& HeldBy(const Gate& gate) {
    gate_ = gate.open_;
    return *this;
  }

  // The block count that Enqueue launches with.
  Kernel& Blocks(uint32_t blocks) {
    blocks_ = blocks;
    return *this;
  }

  // For later launches of this name or tiling key, until the machine ends. The most specific definition wins, and of
  // equal ones the newest.
  friend void DefineKernel(std::string_view name, const Kernel& kernel);
  friend void DefineKernel(std::string_view name, uint64_t tiling_key, const Kernel& kernel);

  template <typename... Args>
  friend int32_t Enqueue(void* stream, std::string_view name, const Kernel& kernel, const Args&... args);

 private:
  internal::KernelSpec Spec() const {
    auto body = [parts = parts_, gate = gate_](KernelCall& call) {
      for (const Body& part : parts) part(call);
    };
    return {internal::Closure<KernelCall&>::From(std::move(body)), declares_accesses_, duration_ns_, gate_.get()};
  }

  std::vector<Body> parts_;
  std::shared_ptr<std::atomic<bool>> gate_;
  uint64_t duration_ns_ = 1000;
  uint32_t blocks_ = 1;
  bool declares_accesses_ = false;
};

// As a kernel name, matches every launch.
inline constexpr std::string_view kAnyKernel;

inline void DefineKernel(std::string_view name, const Kernel& kernel) {
  internal::DefineKernel(name, nullptr, kernel.Spec());
}

inline void DefineKernel(std::string_view name, uint64_t tiling_key, const Kernel& kernel) {
  internal::DefineKernel(name, &tiling_key, kernel.Spec());
}

// Queues `kernel` as a launch called `name`, each argument starting a new 8-byte slot, and returns what a launch would.
// This is how to fake an aclnn operator or a <<<>>> wrapper.
template <typename... Args>
__attribute__((noinline)) int32_t Enqueue(void* stream, std::string_view name, const Kernel& kernel,
                                          const Args&... args) {
  static_assert((std::is_trivially_copyable_v<Args> && ...));
  [[maybe_unused]] constexpr auto kSlots = [](size_t size) { return (size + 7) & ~size_t{7}; };
  char bytes[(kSlots(sizeof(Args)) + ... + 1)] = {};  // NOLINT(bugprone-sizeof-expression): pointers are arguments.
  size_t size = 0;
  ((std::memcpy(bytes + size, &args, sizeof(Args)), size += kSlots(sizeof(Args))),
   ...);  // NOLINT(bugprone-sizeof-expression)
  return internal::EnqueueKernel(stream, name, kernel.Spec(), kernel.blocks_, {bytes, size},
                                 __builtin_return_address(0));
}

}  // namespace ascend_fake
