// Operators that the code under test links from elsewhere. On hardware they come from CANN's operator library and from
// a file that the kernel compiler builds; in a test, from fake_operators.cc.
#pragma once

#include <cstdint>

#include "acl/acl.h"

// The part of the aclnn interface that is used here.
extern "C" {

struct aclTensor;
struct aclOpExecutor;
using aclnnStatus = int32_t;

aclTensor* aclCreateTensor(const int64_t* view_dims, uint64_t view_rank, aclDataType type, const int64_t* strides,
                           int64_t offset, aclFormat format, const int64_t* storage_dims, uint64_t storage_rank,
                           void* data);
aclnnStatus aclDestroyTensor(const aclTensor* tensor);
aclnnStatus aclnnMulGetWorkspaceSize(const aclTensor* self, const aclTensor* other, aclTensor* out,
                                     uint64_t* workspace_size, aclOpExecutor** executor);
aclnnStatus aclnnMul(void* workspace, uint64_t workspace_size, aclOpExecutor* executor, aclrtStream stream);

}  // extern "C"

// On hardware, its body is `scale<<<blocks, nullptr, stream>>>(data, factor, length);`.
void LaunchScale(uint32_t blocks, aclrtStream stream, void* data, float factor, uint32_t length);
