// What the first function of a two-step launch receives.
//
//   context->SetOpApiParamsWithDefaultDeleter(new Plan(...));
//   return context->SetWorkspaceSizes({bytes});
#pragma once

#include <algorithm>
#include <vector>

#include "exe_graph/runtime/op_execute_context.h"

namespace gert {

enum class OpExecutePrepareInputExtendIndex { kExecuteOption, kFwkData, kStream, kNum };
enum class OpExecutePrepareOutputIndex { kParams, kWorkspaceSize, kNum };

class OpExecutePrepareContext : public detail::OptionsContext<OpExecutePrepareInputExtendIndex::kExecuteOption> {
 public:
  // The context takes ownership, so the deleter is required.
  ge::graphStatus SetOpApiParams(void* params, Chain::Deleter deleter) {
    Chain* slot = Result(OpExecutePrepareOutputIndex::kParams);
    if (slot == nullptr || deleter == nullptr) return ge::GRAPH_FAILED;
    slot->Set(params, deleter);
    return ge::GRAPH_SUCCESS;
  }
  template <typename T>
  ge::graphStatus SetOpApiParamsWithDefaultDeleter(T* params) {
    return SetOpApiParams(params, [](void* object) { delete static_cast<T*>(object); });
  }

  // The first call fixes how many workspaces there can be, unless the context came with a vector.
  ge::graphStatus SetWorkspaceSizes(const std::vector<uint64_t>& sizes) {
    Chain* slot = Result(OpExecutePrepareOutputIndex::kWorkspaceSize);
    if (slot == nullptr) return ge::GRAPH_FAILED;
    if (slot->GetValue<void*>() == nullptr) {
      slot->SetWithDefaultDeleter<uint8_t[]>(ContinuousVector::Create<size_t>(sizes.size()).release());
    }
    auto* stored = slot->GetPointer<TypedContinuousVector<size_t>>();
    if (stored == nullptr || stored->SetSize(sizes.size()) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
    std::copy(sizes.begin(), sizes.end(), stored->MutableData());
    return ge::GRAPH_SUCCESS;
  }

 private:
  Chain* Result(OpExecutePrepareOutputIndex index) { return GetOutput(static_cast<size_t>(index)); }
};

}  // namespace gert
