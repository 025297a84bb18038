// ge::AclRuntimeStub with the failure switch and the records of the graph compiler's stub.
//
//   ge::AclRuntimeStub::SetErrorResultApiName("aclrtMalloc");  // The same as setting g_acl_stub_mock.
//   EXPECT_EQ(aclrtMalloc(&x, 64, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_RT_INTERNAL_ERROR);
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ascend_fake/acl_runtime_stub.h"
#include "ascend_fake/hook.h"
#include "ascend_fake/internal/chain.h"
#include "ascend_fake/journal.h"
#include "runtime_stub.h"

// Tests written for the graph compiler's stub count on it to include this.
#if __has_include("common/ge_common/ge_types.h")
#include "common/ge_common/ge_types.h"
#endif

extern "C" {
// The path of the last successful aclmdlRIDebugJsonPrint.
ASCEND_FAKE_EXPORT inline std::string g_acl_stub_debug_json_last_file_path;
}

namespace ascend_fake::internal {

// What every AclRuntimeStub records, the default one too. Hooks on three functions do it, because a journal reader in
// the base class would make every stub keep every call.
class ASCEND_FAKE_EXPORT IncludeAscendclStubHeader {
 public:
  using Record = ge::AclRuntimeStub::SysParamSetRecord;

  IncludeAscendclStubHeader() {
    stub_end_handler = ClearSysParams;
    reset_handlers[static_cast<int>(Family::kAcl)] = [] {
      ClearSysParams(ge::AclRuntimeStub::Default()->recorder_id());
      StubScope::FinishReset(Family::kAcl);
    };
  }

  static void SetErrorResultApiName(std::string_view function) { g_acl_stub_mock = function; }

  template <typename T = Record>
  static std::vector<T> GetSysParams(uint32_t recorder) {
    const std::lock_guard<std::recursive_mutex> lock(Store().mutex);
    std::vector<T> records;
    for (const Stored* stored = Store().records.newest(); stored != nullptr; stored = stored->older) {
      if (stored->recorder == recorder) records.push_back(stored->record);
    }
    return {records.rbegin(), records.rend()};
  }

  static void ClearSysParams(uint32_t recorder) {
    const std::lock_guard<std::recursive_mutex> lock(Store().mutex);
    Store().records.DeleteIf([recorder](const Stored& stored) { return stored.recorder == recorder; });
  }

 private:
  struct Stored {
    uint32_t recorder;
    Record record;
    Stored* older;
  };

  struct SysParamStore {
    std::recursive_mutex mutex;
    Chain<Stored> records;
  };

  // It outlives stubs that static destructors end.
  static SysParamStore& Store() {
    static auto* const store = new SysParamStore;
    return *store;
  }

  // The journal says which stub the call reached. Asking GetInstance would race with another thread's swap.
  static void RecordSysParam(HookedCall& call) {
    const std::lock_guard<std::recursive_mutex> lock(Store().mutex);
    const journal::Reader reader;
    call.Proceed();
    reader.ReadAll([&call](const journal::Entry& entry) {
      if (entry.kind != journal::Kind::kNote || entry.origin.api != call.api()) return;
      const uint64_t* words = entry.As<journal::Note>().words;
      const Record record = {call.api() == Api::aclrtCtxSetSysParamOpt, static_cast<aclSysParamOpt>(words[0]),
                             static_cast<int64_t>(words[1])};
      Store().records.Push(new Stored{entry.recorder, record, nullptr});
    });
  }

  static void RecordDebugJsonPath(HookedCall& call) {
    call.Proceed();
    const char* path = call.arg<const char*>(1);
    const std::lock_guard<std::recursive_mutex> lock(Store().mutex);
    if (call.result<aclError>() == ACL_SUCCESS && path != nullptr) g_acl_stub_debug_json_last_file_path = path;
  }

  ScopedHook process_option_{Api::aclrtSetSysParamOpt, RecordSysParam};
  ScopedHook context_option_{Api::aclrtCtxSetSysParamOpt, RecordSysParam};
  ScopedHook debug_json_{Api::aclmdlRIDebugJsonPrint, RecordDebugJsonPath};
};

ASCEND_FAKE_EXPORT inline const IncludeAscendclStubHeader kAclStubRecords;

}  // namespace ascend_fake::internal
