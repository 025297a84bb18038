// The machine's mutex. Most tests have one thread, and then locking is a store.
#pragma once

#include <mutex>

#include "absl/base/attributes.h"

// glibc clears this before it starts a second thread. Before 2.32 it has no such variable.
extern "C" __attribute__((weak, visibility("default"))) char __libc_single_threaded;

// For the few functions on the way of every call, which the compiler would otherwise call to keep the code small.
#define ASCEND_FAKE_INLINE ABSL_ATTRIBUTE_ALWAYS_INLINE inline

// -fvisibility covers only definitions. Without this, each use of a variable first fetches its address.
#define ASCEND_FAKE_OWN extern __attribute__((visibility("hidden")))

namespace ascend_fake::sim {

ASCEND_FAKE_INLINE bool OnlyThread() { return &__libc_single_threaded != nullptr && __libc_single_threaded != 0; }

class Mutex {
 public:
  ASCEND_FAKE_INLINE void lock() {
    if (!OnlyThread()) LockNative();
  }

  ASCEND_FAKE_INLINE void unlock() {
    if (!holds_native_) return;
    holds_native_ = false;
    native_.unlock();
  }

  // For the holder, before it starts a thread.
  void Harden() {
    if (!holds_native_) LockNative();
  }

  // For the holder: `wait` gets a std::unique_lock for a condition variable, and must return with it locked.
  template <typename Wait>
  void Lend(const Wait& wait) {
    Harden();
    struct Loan {
      ~Loan() {
        lock.release();
        mutex.holds_native_ = true;
      }
      Mutex& mutex;
      std::unique_lock<std::mutex> lock;
    } loan = {*this, {native_, std::adopt_lock}};
    wait(loan.lock);
  }

 private:
  __attribute__((noinline)) void LockNative() {
    native_.lock();
    holds_native_ = true;
  }

  std::mutex native_;
  bool holds_native_ = false;
};

}  // namespace ascend_fake::sim
