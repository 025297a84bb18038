// CANN's public context builders. They link without the fakers.
//
//   gert::ContextHolder<gert::InferShapeContext> holder =
//       gert::OpInferShapeContextBuilder().OpType("Abs").OpName("abs").IONum(1, 1).InputTensors({&x}).Build();
//
// Pointers are borrowed. As in CANN, Build gives a null context if the type, the name, the IR inputs or the IR outputs
// are missing; the log says which.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "graph/ascend_string.h"

namespace gert {

class ContextBuilderImpl;
class ContextHolderImpl;

class ContextHolderVoid {
 public:
  ContextHolderVoid();
  ContextHolderVoid(ContextHolderVoid&& other) noexcept;
  ContextHolderVoid& operator=(ContextHolderVoid&& other) noexcept;
  ~ContextHolderVoid();

  void* GetContext() const;

 private:
  friend class ContextBuilderImpl;
  std::unique_ptr<ContextHolderImpl> impl_;
};

template <typename Context>
class ContextHolder {
 public:
  ContextHolder() = default;
  explicit ContextHolder(ContextHolderVoid&& owner) : owner_(std::move(owner)) {}
  Context* GetContext() { return static_cast<Context*>(owner_.GetContext()); }

 private:
  ContextHolderVoid owner_;
};

template <typename Self>
class OpContextBuilderBase {
 public:
  OpContextBuilderBase(const OpContextBuilderBase&) = delete;
  OpContextBuilderBase& operator=(const OpContextBuilderBase&) = delete;
  virtual ~OpContextBuilderBase();

  Self& OpType(const ge::AscendString& type);
  Self& OpName(const ge::AscendString& name);
  // One instance per IR input and output. Ignored once the counts are set.
  Self& IONum(size_t inputs, size_t outputs);
  Self& IOInstanceNum(const std::vector<uint32_t>& inputs, const std::vector<uint32_t>& outputs);

  Self& AppendAttr(bool value);
  Self& AppendAttr(int64_t value);
  Self& AppendAttr(float value);
  Self& AppendAttr(const ge::AscendString& value);
  Self& AppendAttr(const std::vector<bool>& value);
  Self& AppendAttr(const std::vector<int64_t>& value);
  Self& AppendAttr(const std::vector<float>& value);
  Self& AppendAttr(const std::vector<ge::AscendString>& value);
  Self& AppendAttr(const std::vector<std::vector<int64_t>>& value);

 protected:
  OpContextBuilderBase();  // NOLINT(bugprone-crtp-constructor-accessibility): as in CANN

  // Applies `change` to the builder's state.
  template <typename Change>
  Self& Edit(Change change);
  Self& DescribeInput(size_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                      const ExpandDimsType& expand);
  Self& DescribeOutput(size_t index, ge::DataType type, ge::Format origin, ge::Format storage,
                       const ExpandDimsType& expand);

  std::unique_ptr<ContextBuilderImpl> impl_;
};

}  // namespace gert
