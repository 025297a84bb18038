// Tells a tool's own calls from the program's.
//
//   extern "C" aclError aclrtFreeImpl(void* memory) {
//     const ascend_fake::LayerGuard guard;
//     if (!guard.nested()) Record(memory);
//     return ascend_fake::aclrtFreeImplOrigin(memory);
//   }

#pragma once

namespace ascend_fake {

// While one lives, this thread's calls pass this tool's hijacks untouched. The class is hidden so that each shared
// library has its own flag: tools that are preloaded together all see the program's calls.
class __attribute__((visibility("hidden"))) LayerGuard {
 public:
  LayerGuard() : nested_(held_) { held_ = true; }
  LayerGuard(const LayerGuard&) = delete;
  LayerGuard& operator=(const LayerGuard&) = delete;
  ~LayerGuard() { held_ = nested_; }

  // Whether this thread already held a guard when this one was made.
  bool nested() const { return nested_; }

 private:
  static inline thread_local bool held_ = false;
  bool nested_;
};

}  // namespace ascend_fake
