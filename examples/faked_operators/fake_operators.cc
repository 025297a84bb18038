// Each fake queues a host function on the caller's stream. It then runs in stream order, shows up in Launches(), and
// has its accesses checked.

#include <cstddef>
#include <functional>
#include <memory>
#include <numeric>

#include "ascend_fake/kernel.h"
#include "examples/faked_operators/operators.h"

using ascend_fake::Kernel;
using ascend_fake::KernelCall;

void LaunchScale(uint32_t blocks, aclrtStream stream, void* data, float factor, uint32_t length) {
  const auto scale = [](KernelCall& call) {
    for (float& value : call.Out<float>(0, call.Arg<uint32_t>(2))) value *= call.Arg<float>(1);
  };
  Enqueue(stream, "scale", Kernel().Runs(scale).Blocks(blocks), data, factor, length);
}

// Only contiguous float tensors, which is all that the code under test makes.
struct aclTensor {
  float* data;
  int64_t elements;
};

struct aclOpExecutor {
  aclTensor self;
  aclTensor other;
  aclTensor out;
};

aclTensor* aclCreateTensor(const int64_t* view_dims, uint64_t view_rank, aclDataType type, const int64_t* strides,
                           int64_t offset, aclFormat /*format*/, const int64_t* /*storage_dims*/,
                           uint64_t /*storage_rank*/, void* data) {
  if (type != ACL_FLOAT || strides != nullptr) return nullptr;
  return new aclTensor{static_cast<float*>(data) + offset,
                       std::accumulate(view_dims, view_dims + view_rank, int64_t{1}, std::multiplies<>())};
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) {
  delete tensor;
  return ACL_SUCCESS;
}

aclnnStatus aclnnMulGetWorkspaceSize(const aclTensor* self, const aclTensor* other, aclTensor* out,
                                     uint64_t* workspace_size, aclOpExecutor** executor) {
  constexpr aclnnStatus kInvalidParameter = 161002;
  if (self->elements != out->elements || other->elements != out->elements) return kInvalidParameter;
  *workspace_size = 0;
  *executor = new aclOpExecutor{*self, *other, *out};
  return ACL_SUCCESS;
}

aclnnStatus aclnnMul(void* /*workspace*/, uint64_t /*workspace_size*/, aclOpExecutor* executor, aclrtStream stream) {
  const std::unique_ptr<aclOpExecutor> op(executor);
  const auto multiply = [length = static_cast<size_t>(op->out.elements)](KernelCall& call) {
    const auto self = call.In<float>(0, length);
    const auto other = call.In<float>(1, length);
    const auto out = call.Out<float>(2, length);
    for (size_t i = 0; i < length; ++i) out[i] = self[i] * other[i];
  };
  return Enqueue(stream, "aclnnMul", Kernel().Runs(multiply), op->self.data, op->other.data, op->out.data);
}
