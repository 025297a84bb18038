// Tiling keys made from a kernel's template arguments.
//
//   ASCENDC_TPL_ARGS_DECL(Add, ASCENDC_TPL_UINT_DECL(mode, 2, ASCENDC_TPL_UI_LIST, 10, 20), ASCENDC_TPL_BOOL_DECL(tail,
//   0, 1)); context->SetTilingKey(GET_TPL_TILING_KEY(20, true));  // 0b101
//
// Arguments are packed from bit 0 in declaration order. An unsigned one is stored as its index among the declared
// values.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iostream>
#include <vector>

inline constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

namespace AscendC {

struct TemplateParameter {
  const char* name;
  uint32_t bits;
  bool stores_index;
  // With stores_index, one of: UI_LIST, values...; UI_RANGE, n, n inclusive ranges; UI_MIX, n, n ranges, values...
  std::vector<uint64_t> values;
};

// Logs an error and gives INVALID_TILING_KEY for an undeclared unsigned value or a key of more than 64 bits.
uint64_t PackTilingKey(const std::vector<TemplateParameter>& parameters, std::initializer_list<uint64_t> arguments);

}  // namespace AscendC

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7

#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

// clang-format off
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ::AscendC::TemplateParameter{#name, bits, true, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_DECL(name, ...) ::AscendC::TemplateParameter{#name, 1, false, {__VA_ARGS__}}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) ::AscendC::TemplateParameter{#name, 8, false, {__VA_ARGS__}}
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_ARGS_DECL(op_type, ...) \
  static const std::vector<::AscendC::TemplateParameter> g_tilingDeclareParams{__VA_ARGS__}
// clang-format on

// Which combinations get compiled matters only to the kernel compiler.
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) ::AscendC::PackTilingKey(g_tilingDeclareParams, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
