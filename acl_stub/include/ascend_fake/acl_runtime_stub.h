// One virtual function per acl* function. The base class simulates; override what a test needs changed.
//
//   struct NoMemory : ge::AclRuntimeStub {
//     aclError aclrtMalloc(void**, size_t, aclrtMemMallocPolicy) override { return ACL_ERROR_RT_MEMORY_ALLOCATION; }
//   };
//   ge::AclRuntimeStub::SetInstance(std::make_shared<NoMemory>());
#pragma once

#include "ascend_fake/api.h"
#include "ascend_fake/stub_base.h"

namespace ge {

// The shared library builds this class too, so it can have no data member whose layout depends on the string ABI.
class ASCEND_FAKE_EXPORT AclRuntimeStub
    : public ascend_fake::internal::StubBase<AclRuntimeStub, ascend_fake::internal::Family::kAcl> {
 public:
  virtual ~AclRuntimeStub();

  // The stub that calls reach when none is installed. It lives as long as the process.
  static AclRuntimeStub* Default();

// A variadic function reaches its virtual with the text already formatted, in place of the format.
#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) virtual result name parameters;
#define ASCEND_FAKE_VARIADIC ASCEND_FAKE_FUNCTION
#include "ascend_fake/generated/acl_functions.inc"
#undef ASCEND_FAKE_VARIADIC
#undef ASCEND_FAKE_FUNCTION
};

}  // namespace ge
