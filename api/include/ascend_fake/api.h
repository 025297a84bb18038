// CANN's whole C interface, and a number for each of its functions.
//
//   ascend_fake::Api api = ascend_fake::Api::aclrtMalloc;
//   if (IsAcl(api)) ...
//
// The C++ overloads of "acl/acl_rt_api.h" are left out, so that every function name has one meaning.

#pragma once

#include "ascend_fake/generated/api_enum.h"
#include "ascend_fake/generated/c_headers.h"

namespace ascend_fake {

// `enum class Api` has one enumerator per function, named like it: the rt* ones, the acl* ones, then kCount. The
// numbers change when the table does.
constexpr bool IsAcl(Api api) { return api >= kFirstAclApi; }

}  // namespace ascend_fake
