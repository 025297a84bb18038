// Matchers for what ascend_fake::Operator gives. Each takes a value or another matcher.
//
//   EXPECT_THAT(add.InferShape(), InfersShapes(Dims{8, 1024}));
//   EXPECT_THAT(add.Tile(), AllOf(HasBlocks(8), HasTilingData<AddTiling>(Field(&AddTiling::length, 8192))));
//   EXPECT_THAT(mismatched.InferShape(), IsRefused(HasSubstr("cannot broadcast")));
//
// Only IsRefused matches a result that failed. A mismatch prints the result with the operator's log.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ascend_fake/gtest/matchers.h"
#include "ascend_fake/operator.h"  // IWYU pragma: export
#include "gmock/gmock.h"

namespace ascend_fake {
namespace internal {

template <typename Result, typename Value, typename M>
::testing::Matcher<const Result&> ResultPart(std::string part, Value Result::*member, const M& matcher) {
  const auto get = [member](const Result& result) {
    return result.ok() ? std::optional(result.*member) : std::nullopt;
  };
  return Part<Result, Value>(std::move(part), get, matcher);
}

}  // namespace internal

using ShapeMatcher = ::testing::Matcher<const ShapeResult&>;
using TilingMatcher = ::testing::Matcher<const TilingResult&>;

inline ::testing::Matcher<const OperatorResult&> Succeeds() {
  return internal::Is<OperatorResult>("a success", &OperatorResult::ok);
}

// The operator returned an error, and its warnings and errors match `log`.
inline ::testing::Matcher<const OperatorResult&> IsRefused(
    const ::testing::Matcher<const std::string&>& log = ::testing::_) {
  const auto get = [](const OperatorResult& result) { return result.ok() ? std::nullopt : std::optional(result.log); };
  return internal::Part<OperatorResult, std::string>("refusal's log", get, log);
}

// These two take one argument per output.
template <typename... M>
ShapeMatcher InfersShapes(const M&... shapes) {
  return internal::ResultPart("shape list", &ShapeResult::shapes, ::testing::ElementsAre(shapes...));
}

template <typename... M>
ShapeMatcher InfersDataTypes(const M&... data_types) {
  return internal::ResultPart("data type list", &ShapeResult::data_types, ::testing::ElementsAre(data_types...));
}

template <typename M>
TilingMatcher HasTilingKey(const M& key) {
  return internal::ResultPart("tiling key", &TilingResult::key, key);
}

template <typename M>
TilingMatcher HasBlocks(const M& blocks) {
  return internal::ResultPart("block count", &TilingResult::blocks, blocks);
}

// One argument per workspace, for its size in bytes.
template <typename... M>
TilingMatcher HasWorkspaces(const M&... sizes) {
  return internal::ResultPart("workspace list", &TilingResult::workspaces, ::testing::ElementsAre(sizes...));
}

template <typename T, typename M>
TilingMatcher HasTilingData(const M& tiling) {
  static_assert(std::is_trivially_copyable_v<T>, "read a BEGIN_TILING_DATA_DEF class with result.Data<T>()");
  const auto get = [](const TilingResult& result) {
    return result.ok() && result.data.size() >= sizeof(T) ? std::optional(result.Data<T>()) : std::nullopt;
  };
  return internal::Part<TilingResult, T>(std::to_string(sizeof(T)) + "-byte tiling data", get, tiling);
}

}  // namespace ascend_fake
