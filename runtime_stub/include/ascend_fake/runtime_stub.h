// One virtual function per rt* function. The base class simulates; override what a test needs changed.
//
//   struct NoMemory : ge::RuntimeStub {
//     rtError_t rtMalloc(void**, uint64_t, rtMemType_t, uint16_t) override { return ACL_ERROR_RT_MEMORY_ALLOCATION; }
//   };
//   ge::RuntimeStub::SetInstance(std::make_shared<NoMemory>());
#pragma once

#include "ascend_fake/api.h"
#include "ascend_fake/internal/reset.h"
#include "ascend_fake/stub_base.h"

namespace ge {

class ASCEND_FAKE_EXPORT RuntimeStub
    : public ascend_fake::internal::StubBase<RuntimeStub, ascend_fake::internal::Family::kRt> {
 public:
  virtual ~RuntimeStub();

  // The stub that calls reach when none is installed. It lives as long as the process.
  static RuntimeStub* Default();

  // Drops the process-wide stub, and what "runtime_stub.h" injected into rt* calls.
  static void Reset() {
    StubBase::Reset();
    ascend_fake::internal::FinishReset(kFamily);
  }

#define ASCEND_FAKE_FUNCTION(result, name, parameters, arguments) virtual result name parameters;
#include "ascend_fake/generated/rt_functions.inc"
#undef ASCEND_FAKE_FUNCTION
};

}  // namespace ge
