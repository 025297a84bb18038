#include "sim/checks/host_access.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <iterator>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "sim/checks/call_sites.h"
#include "sim/core/refusal.h"
#include "sim/memory/buffer.h"
#include "sim/memory/own_arena.h"

namespace ascend_fake::sim {

namespace {

// What one fault opens up. A multiple of every page size, and large enough that clearing a big buffer is not slow.
constexpr uintptr_t kWindowBytes = uintptr_t{64} << 10;
constexpr int kFrames = 12;

struct Fault {
  enum State { kEmpty, kFilling, kFull };
  std::atomic<State> state{kEmpty};
  uintptr_t address = 0;
  void* instruction = nullptr;
  void* frames[kFrames] = {};
  int frame_count = 0;
};
Fault faults[32];

// Set when a window was opened with no Fault left to note it.
std::atomic<bool> unnoted_windows{false};

struct sigaction previous_action;

bool Guarded(const Arena* arena) {
  return arena != nullptr && reinterpret_cast<uintptr_t>(arena->backing) != arena->base;
}

void* WindowAt(uintptr_t address) { return reinterpret_cast<void*>(address & ~(kWindowBytes - 1)); }

void* FaultingInstruction(const void* context) {
  const mcontext_t& registers = static_cast<const ucontext_t*>(context)->uc_mcontext;
#ifdef __aarch64__
  return reinterpret_cast<void*>(registers.pc);
#else
  return reinterpret_cast<void*>(registers.gregs[REG_RIP]);
#endif
}

void PassOn(int signal, siginfo_t* info, void* context) {
  const struct sigaction action = previous_action;
  if ((action.sa_flags & SA_RESETHAND) != 0) previous_action.sa_handler = SIG_DFL;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    sigaction(signal, &action, nullptr);
    raise(signal);
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

// The window's pages are not the buffer's backing, so whatever the CPU does to them corrupts nothing.
void OnFault(int signal, siginfo_t* info, void* context) {
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  if (info->si_code <= 0 || !Guarded(FindArena(address)) ||
      mprotect(WindowAt(address), kWindowBytes, PROT_READ | PROT_WRITE) != 0) {
    return PassOn(signal, info, context);
  }
  const int saved_errno = errno;
  Fault* fault = std::find_if(std::begin(faults), std::end(faults), [](Fault& candidate) {
    auto empty = Fault::kEmpty;
    return candidate.state.compare_exchange_strong(empty, Fault::kFilling);
  });
  if (fault == std::end(faults)) {
    unnoted_windows.store(true);
  } else {
    fault->address = address;
    fault->instruction = FaultingInstruction(context);
    fault->frame_count = backtrace(fault->frames, kFrames);
    fault->state.store(Fault::kFull);
  }
  core.host_accesses_pending.store(true);
  errno = saved_errno;
}

void CloseEverything() {
  for (uintptr_t address = address_space.lowest; address < address_space.highest; address += kGranuleBytes) {
    const Arena* arena = FindArena(address);
    if (Guarded(arena) && address - arena->base < kGranuleBytes)
      MapNothing(reinterpret_cast<void*>(arena->base), arena->size);
  }
}

bool InStandardLibrary(const void* code) {
  Dl_info info;
  return dladdr(code, &info) != 0 && info.dli_fname != nullptr &&
         (absl::StrContains(info.dli_fname, "/libc.so") || absl::StrContains(info.dli_fname, "/libstdc++.so"));
}

// The faulting instruction or, if that is in memcpy or its like, the call of it.
const void* SiteOf(const Fault& fault) {
  if (!InStandardLibrary(fault.instruction)) return static_cast<char*>(fault.instruction) + 1;
  const auto* end = fault.frames + fault.frame_count;
  const auto* caller = std::find_if_not(std::find(fault.frames, end, fault.instruction), end, InStandardLibrary);
  return caller != end ? *caller : nullptr;
}

void Report(const Fault& fault, const Buffer& buffer) {
  Finding finding(FindingId::kHostAccess);
  finding.first.actor.origin.site = SiteOf(fault);
  finding.begin = fault.address - buffer.base;
  finding.end = finding.begin + 1;
  finding.summary = absl::StrFormat("The CPU touches byte %d of %s, which is %sdevice memory.", finding.begin,
                                    Describe(buffer), buffer.live ? "" : "freed ");
  finding.rows = absl::StrCat("  access  after call ", core.calls,
                              SiteMark(finding.first.actor.origin.site, SiteStyle::kAside), "\n");
  finding.why = "device addresses are not mapped on the host, so on hardware this crashes.";
  finding.fix = "copy the bytes with aclrtMemcpy. A test can use ascend_fake::ReadDevice and WriteDevice.";
  RaiseAbout(buffer, std::move(finding));
}

}  // namespace

void ReportHostAccesses() {
  core.host_accesses_pending.store(false);
  const Buffer* reported = nullptr;
  for (Fault& fault : faults) {
    if (fault.state.load() != Fault::kFull) continue;
    if (Guarded(FindArena(fault.address))) {
      // One sweep over a buffer faults once in each window.
      const Buffer* buffer = FindBuffer(reinterpret_cast<void*>(fault.address));
      if (buffer != std::exchange(reported, buffer)) Report(fault, *buffer);
      MapNothing(WindowAt(fault.address), kWindowBytes);
    }
    fault.state.store(Fault::kEmpty);
  }
  if (unnoted_windows.exchange(false)) CloseEverything();
}

void CatchHostAccesses() {
  static bool installed = false;
  if (std::exchange(installed, true)) return;
  // backtrace loads the unwinder on first use, which a signal handler must not do.
  void* frame = nullptr;
  backtrace(&frame, 1);
  struct sigaction action = {};
  action.sa_sigaction = OnFault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous_action);
}

}  // namespace ascend_fake::sim
