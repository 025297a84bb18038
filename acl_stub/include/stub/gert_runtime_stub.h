// Records every thread's calls for a scope, in permissive mode.
//
//   gert::GertRuntimeStub stub;
//   executor.Run();
//   const ge::GeFakeLaunchArgs* launch = stub.GetRtsRuntimeStub().PopLaunchArgsByStubName("add");
//
// Scopes nest and may end in any order. The machine keeps its state; its options and the earlier stubs come back at the
// end.
#pragma once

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
  RecorderPair(const MachineOptions& options, std::unique_ptr<Rt> rt, std::unique_ptr<Acl> acl)
      : scope_(options), recorders_(new Recorders{std::move(rt), std::move(acl)}) {
    if (recorders_->rt == nullptr) recorders_->rt = std::make_unique<Rt>();
    if (recorders_->acl != nullptr) {
      recorders_->rt->log_.PairWith(recorders_->acl->recorder_id());
      recorders_->acl->log_.PairWith(recorders_->rt->recorder_id());
      recorders_->acl->launch_log_ = &recorders_->rt->log_;
      acl_scope_ =
          PushStub(Family::kAcl, static_cast<ge::AclRuntimeStub*>(recorders_->acl.get()), Owned::From(recorders_));
    }
    rt_scope_ = PushStub(Family::kRt, static_cast<ge::RuntimeStub*>(recorders_->rt.get()), Owned::From(recorders_));
  }

  ~RecorderPair() {
    PopStub(rt_scope_);
    if (recorders_->acl != nullptr) PopStub(acl_scope_);
  }

 private:
  // Shared with the calls in progress.
  struct Recorders {
    std::unique_ptr<Rt> rt;
    std::unique_ptr<Acl> acl;
  };

  Acl& AclRecorder() const {
    if (recorders_->acl != nullptr) return *recorders_->acl;
    throw std::logic_error(
        "ascend_fake: this GertRuntimeStub has no acl recorder. Pass std::make_unique<gert::AclRuntimeStubImpl>() as "
        "its constructor's last argument.");
  }

  StubScope scope_;
  const std::shared_ptr<Recorders> recorders_;
  uint64_t rt_scope_ = 0;
  uint64_t acl_scope_ = 0;
};

}  // namespace ascend_fake::internal

namespace gert {

// `reset_slog_stub` is accepted and has no effect: logging is not faked.
class GertRuntimeStub : public ascend_fake::internal::RecorderPair<RuntimeStubImpl, AclRuntimeStubImpl> {
 public:
  GertRuntimeStub() : GertRuntimeStub(ascend_fake::internal::StubScope::OptionsForOldTests()) {}
  explicit GertRuntimeStub(bool /*reset_slog_stub*/) : GertRuntimeStub() {}

  // With no `acl`, acl* calls go on reaching the stub that they reached before.
  explicit GertRuntimeStub(std::unique_ptr<RuntimeStubImpl> rt, bool /*reset_slog_stub*/ = true,
                           std::unique_ptr<AclRuntimeStubImpl> acl = nullptr)
      : RecorderPair(ascend_fake::internal::StubScope::OptionsForOldTests(), std::move(rt), std::move(acl)) {}

  // With exactly these options, whatever the environment says.
  explicit GertRuntimeStub(const ascend_fake::MachineOptions& options,
                           std::unique_ptr<RuntimeStubImpl> rt = std::make_unique<RuntimeStubImpl>(),
                           std::unique_ptr<AclRuntimeStubImpl> acl = std::make_unique<AclRuntimeStubImpl>())
      : RecorderPair(options, std::move(rt), std::move(acl)) {}
};

}  // namespace gert
