// acl*: element types.
#include "sim/dispatch/behaviour.h"
#include "sim/memory/short_float.h"

namespace ascend_fake::sim {

SIMULATE(aclFloat16ToFloat, [](aclFloat16 bits) {
  Float16 value;
  std::memcpy(static_cast<void*>(&value), &bits, sizeof(bits));
  return static_cast<double>(value);
});

SIMULATE(aclFloatToFloat16, [](double number) {
  const Float16 value(number);
  aclFloat16 bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
});

// The real runtime answers 8 for any type that it does not list, the 4-bit and 6-bit floats among them.
SIMULATE(aclDataTypeSize, [](int32_t type) {
  const auto is_one_of = [&](auto... types) { return ((type == types) || ...); };
  if (is_one_of(ACL_STRING, ACL_DT_UNDEFINED)) return 0;
  if (is_one_of(ACL_UINT1, ACL_INT4, ACL_BOOL, ACL_INT8, ACL_UINT8, ACL_HIFLOAT8, ACL_FLOAT8_E5M2, ACL_FLOAT8_E4M3FN,
                ACL_FLOAT8_E8M0)) {
    return 1;
  }
  if (is_one_of(ACL_FLOAT16, ACL_INT16, ACL_UINT16, ACL_BF16)) return 2;
  if (is_one_of(ACL_FLOAT, ACL_INT32, ACL_UINT32, ACL_COMPLEX32)) return 4;
  return type == ACL_COMPLEX128 ? 16 : 8;
});

}  // namespace ascend_fake::sim
