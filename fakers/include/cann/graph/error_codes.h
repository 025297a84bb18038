// What operator functions return: ge::GRAPH_SUCCESS or one of the failures below.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ge {

using graphStatus = uint32_t;
using Status = uint32_t;

inline constexpr Status SUCCESS = 0;
inline constexpr Status FAILED = 0xffffffff;

inline constexpr graphStatus GRAPH_SUCCESS = SUCCESS;
inline constexpr graphStatus GRAPH_FAILED = FAILED;
inline constexpr graphStatus GRAPH_MUL_OVERFLOW = 50331427;
inline constexpr graphStatus GRAPH_ADD_OVERFLOW = 50331428;
inline constexpr graphStatus GRAPH_MATH_CAL_FAILED = 50331429;
inline constexpr graphStatus GRAPH_MEMSET_FAILED = 50331536;
inline constexpr graphStatus GRAPH_MEMCPY_FAILED = 50331537;
inline constexpr graphStatus GRAPH_NULL_PTR = 50331538;
inline constexpr graphStatus GRAPH_MEM_OPERATE_FAILED = 50331539;
inline constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331644;
inline constexpr graphStatus GRAPH_NODE_NEED_REPASS = 50331647;
inline constexpr graphStatus GRAPH_NODE_WITHOUT_CONST_INPUT = 50331648;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
inline constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;

}  // namespace ge
