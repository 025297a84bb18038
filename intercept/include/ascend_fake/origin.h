// Finds the function that a tool's export stands in front of.
//
//   ascend_fake::Origin<aclError(void*)> free_origin("aclrtFreeImpl");
//   ascend_fake::Origin<int()> probe("VendorProbe", "libvendor.so");
//   free_origin(memory);
//
// "ascend_fake/intercept.h" has one ready for every function of the runtime.

#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "ascend_fake/hijacked_func.h"
#include "ascend_fake/layer_guard.h"

// At file scope in one source file of a tool: its origins come from this library, a name or path as for dlopen. This is
// a definition and not a call so that it holds for calls made before the tool's constructors have run.
#define ASCEND_FAKE_ORIGIN_LIBRARY(library) \
  extern "C" __attribute__((visibility("hidden"))) const char* AscendFakeOriginLibrary() { return library; }

// Only the definition is hidden: the gold linker gives an absent symbol that is weak and hidden an address other than
// null.
extern "C" __attribute__((weak)) const char* AscendFakeOriginLibrary();

// What "next" means, and so every cached origin, depends on the library that asks. Were these names visible, the
// dynamic linker would let two tools share one copy, and the second would be its own origin.
#pragma GCC visibility push(hidden)

namespace ascend_fake {
namespace intercept_internal {

// One look-up of a symbol, and an account of the places where it was not.
class OriginSearch {
 public:
  explicit OriginSearch(const char* symbol) : symbol_(symbol) {}

  void* In(const char* library) { return library != nullptr ? InLibrary(library, 0) : InRuntime(); }

  const std::string& tried() const { return tried_; }

 private:
  // What is loaded comes before ASCEND_HOME_PATH. As a rule they are the same files; where they differ, the toolkit's
  // would bypass a second tool, or split the program's calls between two runtimes.
  void* InRuntime() {
    static constexpr const char* kLibraries[] = {"libruntime.so", "libacl_rt_impl.so", "libascendcl_impl.so"};
    if (void* found = Symbol(RTLD_NEXT, "the libraries loaded after this one")) return found;
    // A runtime that a plug-in brought in, as Python's do, is loaded but not "next".
    for (const char* library : kLibraries) {
      if (void* found = InLibrary(library, RTLD_NOLOAD)) return found;
    }
    const char* home = std::getenv("ASCEND_HOME_PATH");
    if (home == nullptr || *home == '\0') return Miss("ASCEND_HOME_PATH", "not set; source the toolkit's set_env.sh");
    for (const char* library : kLibraries) {
      if (void* found = InLibrary(std::string(home) + "/lib64/" + library, 0)) return found;
    }
    return nullptr;
  }

  // The library is never closed, since a runtime may have started threads as it loaded.
  void* InLibrary(const std::string& library, int flags) {
    void* handle = dlopen(library.c_str(), RTLD_LAZY | flags);
    if (handle != nullptr) return Symbol(handle, library);
    const char* error = dlerror();
    return Miss(library, flags == RTLD_NOLOAD || error == nullptr ? "not loaded" : error);
  }

  void* Symbol(void* handle, const std::string& place) {
    void* found = dlsym(handle, symbol_);
    if (found == nullptr) {
      dlerror();  // The program must not take this error for one of its own.
      return Miss(place, "no such symbol");
    }
    if (LibraryOf(found) == LibraryOf(reinterpret_cast<void*>(&LibraryOf))) {
      return Miss(place, "that is this tool's own definition");
    }
    return found;
  }

  static void* LibraryOf(void* address) {
    Dl_info info = {};
    return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
  }

  void* Miss(const std::string& place, const char* reason) {
    tried_ += "  " + place + ": " + reason + "\n";
    return nullptr;
  }

  const char* symbol_;
  std::string tried_;
};

// The part of Origin that is the same for every signature.
class OriginAddress {
 public:
  constexpr OriginAddress(const char* symbol, const char* library) : symbol_(symbol), library_(library) {}

  // Threads that arrive together each search, and the first answer stands. A lock could deadlock with the dynamic
  // linker's, because a library's constructor may call the runtime.
  void* get() {
    void* known = address_.load(std::memory_order_acquire);
    if (known != nullptr) return known;
    const bool tool_names_one = library_ == nullptr && &AscendFakeOriginLibrary != nullptr;
    OriginSearch search(symbol_);
    void* found = search.In(tool_names_one ? AscendFakeOriginLibrary() : library_);
    if (found == nullptr && !reported_.exchange(true)) {
      std::fprintf(stderr, "ascend_fake: found no origin for %s. Tried:\n%s", symbol_, search.tried().c_str());
    }
    return address_.compare_exchange_strong(known, found) ? found : known;
  }

 private:
  const char* symbol_;
  const char* library_;
  std::atomic<void*> address_ = nullptr;
  std::atomic<bool> reported_ = false;
};

}  // namespace intercept_internal

template <typename Signature>
class Origin;

// Thread-safe, and usable before static constructors and after static destructors.
template <typename Result, typename... Args>
class Origin<Result(Args...)> {
 public:
  using Pointer = Result (*)(Args...);

  // Both strings must outlive the object. With no `library` the origin is in the tool's ASCEND_FAKE_ORIGIN_LIBRARY, or
  // else in the next library loaded, or else in the runtime libraries under ASCEND_HOME_PATH.
  constexpr explicit Origin(const char* symbol, const char* library = nullptr) : address_(symbol, library) {}

  // Searches until it has succeeded once. The first failure prints the places that were tried.
  Pointer get() { return reinterpret_cast<Pointer>(address_.get()); }

  // Calls the origin under a LayerGuard. With none, the result is that of HijackedFunc::EmptyFunc.
  Result operator()(Args... args) {
    const LayerGuard guard;
    const Pointer function = get();
    return function != nullptr ? function(args...) : intercept_internal::EmptyResult<Result>();
  }

 private:
  intercept_internal::OriginAddress address_;
};

}  // namespace ascend_fake

#pragma GCC visibility pop
