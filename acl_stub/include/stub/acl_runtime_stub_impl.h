// The acl* stub that records. Most of its queries are in "ascend_fake/internal/recorder.h".
//
//   auto recorder = std::make_shared<gert::AclRuntimeStubImpl>();
//   ge::AclRuntimeStub::SetInstance(recorder);
//   executor.Run();
//   EXPECT_TRUE(recorder->GetRtMemcpyRecords().empty());
#pragma once

#include <cstdint>
#include <vector>

#include "ascend_fake/internal/recorder.h"
#include "ascendcl_stub.h"
#include "stub/runtime_stub_impl.h"

namespace ascend_fake::internal {

// A template for the reason that Recorder is one: a query is compiled only where it is used.
template <typename Stub>
class ResourceRecorder : public Recorder<Stub> {
 public:
  struct StreamResLimitRecord {
    aclrtStream stream;
    aclrtDevResLimitType type;
    uint32_t value;
  };

  const std::vector<StreamResLimitRecord>& GetStreamResLimitRecords() const {
    return this->template Notes<StreamResLimitRecord>(
        View::kResourceLimits, Api::aclrtSetStreamResLimit, [](const journal::Note& note) {
          return StreamResLimitRecord{StreamOf(note), static_cast<aclrtDevResLimitType>(note.words[1]),
                                      static_cast<uint32_t>(note.words[2])};
        });
  }

  const std::vector<aclrtStream>& GetUseStreamResRecords() const {
    return this->template Notes<aclrtStream>(View::kResourceUses, Api::aclrtUseStreamResInCurrentThread, StreamOf);
  }

  const std::vector<aclrtStream>& GetNotUseStreamResRecords() const {
    return this->template Notes<aclrtStream>(View::kResourceUnuses, Api::aclrtUnuseStreamResInCurrentThread, StreamOf);
  }

 private:
  static aclrtStream StreamOf(const journal::Note& note) { return reinterpret_cast<aclrtStream>(note.words[0]); }
};

}  // namespace ascend_fake::internal

namespace gert {

class AclRuntimeStubImpl : public ascend_fake::internal::ResourceRecorder<ge::AclRuntimeStub> {};

}  // namespace gert
