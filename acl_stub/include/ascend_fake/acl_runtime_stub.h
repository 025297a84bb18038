// One virtual function per acl* function. The base class simulates; override what a test needs changed.
//
//   struct NoMemory : ge::AclRuntimeStub {
//     aclError aclrtMalloc(void**, size_t, aclrtMemMallocPolicy) override { return ACL_ERROR_RT_MEMORY_ALLOCATION; }
//   };
//   ge::AclRuntimeStub::SetInstance(std::make_shared<NoMemory>());
#pragma once

#include <cstdint>
#include <string_view>

#include "ascend_fake/api.h"
#include "ascend_fake/internal/reset.h"
#include "ascend_fake/stub_base.h"

namespace ascend_fake::internal {
class IncludeAscendclStubHeader;  // Defined by "ascendcl_stub.h", and named for the error that says so.
}  // namespace ascend_fake::internal

namespace ge {

// The shared library builds this class too, so it can have no data member whose layout depends on the string ABI.
class ASCEND_FAKE_EXPORT AclRuntimeStub
    : public ascend_fake::internal::StubBase<AclRuntimeStub, ascend_fake::internal::Family::kAcl> {
 public:
  struct SysParamSetRecord {
    bool is_context;
    aclSysParamOpt opt;
    int64_t value;
  };

  virtual ~AclRuntimeStub();

  // The stub that calls reach when none is installed. It lives as long as the process.
  static AclRuntimeStub* Default();

  // Drops the process-wide stub, and what "ascendcl_stub.h" injected into acl* calls.
  static void Reset() {
    StubBase::Reset();
    ascend_fake::internal::FinishReset(kFamily);
  }

  // The next three need "ascendcl_stub.h". They are templates so that the shared library is built without them.

  // Sets g_acl_stub_mock.
  template <typename Header = ascend_fake::internal::IncludeAscendclStubHeader>
  static void SetErrorResultApiName(std::string_view function) {
    Header::SetErrorResultApiName(function);
  }

  // A std::vector of the successful aclrtSetSysParamOpt and aclrtCtxSetSysParamOpt calls that reached this stub.
  template <typename Header = ascend_fake::internal::IncludeAscendclStubHeader>
  auto GetSysParamSetRecords() const {
    return Header::GetSysParams(recorder_id());
  }

  template <typename Header = ascend_fake::internal::IncludeAscendclStubHeader>
  void ClearDeterministicConfigStub() {
    Header::ClearSysParams(recorder_id());
  }

  // Has no effect, as in the graph compiler's stub. aclrtSetDevice selects the device.
  void SetDeviceId(int64_t /*device_id*/) {}

// A variadic function reaches its virtual with the text already formatted, in place of the format.
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) virtual result name parameters;
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
#include "ascend_fake/generated/acl_functions.inc"
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION

 private:
  ascend_fake::internal::EndNotice end_notice_{recorder_id()};
};

}  // namespace ge
