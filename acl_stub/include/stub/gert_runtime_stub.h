// Records every thread's calls for a scope, in permissive mode.
//
//   gert::GertRuntimeStub stub;
//   executor.Run();
//   const ge::GeFakeLaunchArgs* launch = stub.GetRtsRuntimeStub().PopLaunchArgsByStubName("add");
//
// Scopes nest and may end in any order. The machine keeps its state; its options and the earlier stubs come back at the
// end.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <utility>

#include "ascend_fake/internal/stub_scope.h"
#include "ascend_fake/machine.h"
#include "stub/acl_runtime_stub_impl.h"
#include "stub/runtime_stub_impl.h"

namespace ascend_fake::internal {

// A template for the reason that Recorder is one: a query is compiled only where it is used.
template <typename Rt, typename Acl>
class RecorderPair {
 public:
  // `reset_slog_stub` has no effect: logging is not faked.
  explicit RecorderPair(bool /*reset_slog_stub*/) : RecorderPair() {}
  RecorderPair() : RecorderPair(StubScope::OptionsForOldTests()) {}

  // With no `acl`, acl* calls go on reaching the stub that they reached before.
  explicit RecorderPair(std::unique_ptr<Rt> rt, bool /*reset_slog_stub*/ = true, std::unique_ptr<Acl> acl = nullptr)
      : RecorderPair(StubScope::OptionsForOldTests(), std::move(rt), std::move(acl)) {}

  // With exactly these options, whatever the environment says.
  explicit RecorderPair(const MachineOptions& options) : scope_(options) { Push(new Rt, new Acl); }
  RecorderPair(const MachineOptions& options, std::unique_ptr<Rt> rt, std::unique_ptr<Acl> acl) : scope_(options) {
    Push(rt != nullptr ? rt.release() : new Rt, acl.release());
  }

  RecorderPair(const RecorderPair&) = delete;
  RecorderPair& operator=(const RecorderPair&) = delete;

  Rt& GetRtsRuntimeStub() { return *recorders_->rt; }
  const Rt& GetRtsRuntimeStub() const { return *recorders_->rt; }
  Acl& GetAclRuntimeStub() { return AclRecorder(); }
  const Acl& GetAclRuntimeStub() const { return AclRecorder(); }

  void Clear() {
    recorders_->rt->Clear();
    if (recorders_->acl != nullptr) recorders_->acl->Clear();
  }

  // Whether the tiling data of every launch in the rt recorder's GetLaunchWithHandleArgs starts with the 64-bit value
  // 100, which is what the graph compiler's stub tiling writes.
  bool CheckLaunchWhenStubTiling() const {
    for (const auto& [handle, launches] : recorders_->rt->GetLaunchWithHandleArgs()) {
      for (const ge::GeFakeLaunchArgs* launch : launches) {
        uint64_t first_word = 0;
        if (launch->GetArgsEx()->tilingDataOffset + sizeof(first_word) > launch->GetArgsEx()->argsSize) return false;
        std::memcpy(&first_word, launch->GetArgsTilingData<char>(), sizeof(first_word));
        if (first_word != 100) return false;
      }
    }
    return true;
  }

 protected:
  ~RecorderPair() {
    if (recorders_->acl != nullptr) PopStub(acl_scope_);
    PopStub(rt_scope_);
  }

 private:
  // The two scopes own it together, and each lasts until the calls in progress have left its stub. It counts them
  // itself because std::shared_ptr would add to every test's compile time.
  struct Recorders {
    static void Release(void* state) {
      auto* recorders = static_cast<Recorders*>(state);
      if (--recorders->owners > 0) return;
      delete recorders->acl;
      delete recorders->rt;
      delete recorders;
    }

    Rt* rt;
    Acl* acl;
    std::atomic<int> owners;
  };

  void Push(Rt* rt, Acl* acl) {
    recorders_ = new Recorders{rt, acl, acl != nullptr ? 2 : 1};
    const Owned owner = {recorders_, Recorders::Release};
    if (acl != nullptr) {
      rt->log_.PairWith(acl->recorder_id());
      acl->log_.PairWith(rt->recorder_id());
      acl->launch_log_ = &rt->log_;
      acl_scope_ = PushStub(Family::kAcl, static_cast<ge::AclRuntimeStub*>(acl), owner);
    }
    rt_scope_ = PushStub(Family::kRt, static_cast<ge::RuntimeStub*>(rt), owner);
  }

  Acl& AclRecorder() const {
    if (recorders_->acl != nullptr) return *recorders_->acl;
    throw std::logic_error(
        "ascend_fake: this GertRuntimeStub has no acl recorder. Pass std::make_unique<gert::AclRuntimeStubImpl>() as "
        "its constructor's last argument.");
  }

  StubScope scope_;
  Recorders* recorders_ = nullptr;
  uint64_t rt_scope_ = 0;
  uint64_t acl_scope_ = 0;
};

}  // namespace ascend_fake::internal

namespace gert {

class GertRuntimeStub : public ascend_fake::internal::RecorderPair<RuntimeStubImpl, AclRuntimeStubImpl> {
 public:
  using RecorderPair::RecorderPair;
};

}  // namespace gert
