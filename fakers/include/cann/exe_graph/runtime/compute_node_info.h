// What a context knows about its node: names, how IR inputs map to actual inputs, data types, formats and attributes.
//
//   ge::DataType type = context->GetComputeNodeInfo()->GetInputTdInfo(0)->GetDataType();
#pragma once

#include "exe_graph/runtime/runtime_attrs.h"
#include "exe_graph/runtime/storage_format.h"

namespace gert {

// The run of actual inputs or outputs that stands for one IR input or output.
class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo() = default;
  AnchorInstanceInfo(uint32_t start, uint32_t count) : start_(start), count_(count) {}

  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }
  void SetInstanceStart(uint32_t start) { start_ = start; }
  void SetInstantiationNum(uint32_t count) { count_ = count; }

 private:
  uint32_t start_ = 0;
  uint32_t count_ = 0;
  [[maybe_unused]] uint8_t reserved_[40] = {};
};

class CompileTimeTensorDesc {
 public:
  ge::DataType GetDataType() const { return data_type_; }
  const StorageFormat& GetFormat() const { return format_; }
  ge::Format GetOriginFormat() const { return GetFormat().GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return GetFormat().GetStorageFormat(); }
  ExpandDimsType GetExpandDimsType() const { return GetFormat().GetExpandDimsType(); }
  bool IsExist() const { return (missing_ & 1) == 0; }

  void SetDataType(ge::DataType data_type) { data_type_ = data_type; }
  void SetExist(bool exists) { missing_ = exists ? 0 : 1; }
  void SetExpandDimsType(const ExpandDimsType& expand_dims) { format_.SetExpandDimsType(expand_dims); }
  void SetOriginFormat(ge::Format format) { format_.SetOriginFormat(format); }
  void SetStorageFormat(ge::Format format) { format_.SetStorageFormat(format); }

 private:
  ge::DataType data_type_ = ge::DT_FLOAT;
  StorageFormat format_;
  uint8_t missing_ = 0;
  [[maybe_unused]] uint8_t reserved_[39] = {};
};

// The head of a block that goes on with: IR inputs, input descriptors, output descriptors, attributes, IR outputs.
class ComputeNodeInfo {
 public:
  ComputeNodeInfo() = delete;
  ComputeNodeInfo(const ComputeNodeInfo&) = delete;
  ComputeNodeInfo& operator=(const ComputeNodeInfo&) = delete;

  // The size of the block without its attributes.
  static ge::graphStatus CalcSize(size_t ir_inputs, size_t ir_outputs, size_t inputs, size_t outputs, size_t& total);
  static ge::graphStatus CalcSize(size_t ir_inputs, size_t inputs, size_t outputs, size_t& total);
  void Init(size_t ir_inputs, size_t ir_outputs, size_t inputs, size_t outputs, size_t attr_bytes,
            const ge::char_t* name, const ge::char_t* type);
  void Init(size_t ir_inputs, size_t inputs, size_t outputs, const ge::char_t* name, const ge::char_t* type);

  const ge::char_t* GetNodeType() const { return type_; }
  const ge::char_t* GetNodeName() const { return name_; }
  void SetNodeType(const ge::char_t* type) { type_ = type; }
  void SetNodeName(const ge::char_t* name) { name_ = name; }
  size_t GetIrInputsNum() const { return ir_inputs_; }
  size_t GetIrOutputsNum() const { return ir_outputs_; }
  size_t GetInputsNum() const { return inputs_; }
  size_t GetOutputsNum() const { return outputs_; }

  const AnchorInstanceInfo* GetInputInstanceInfo(size_t ir_index) const {
    return Element<AnchorInstanceInfo>(0, ir_index, ir_inputs_);
  }
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t ir_index) const {
    return Element<AnchorInstanceInfo>(DescOffset(inputs_ + outputs_) + attr_bytes_, ir_index, ir_outputs_);
  }
  const CompileTimeTensorDesc* GetInputTdInfo(size_t index) const {
    return Element<CompileTimeTensorDesc>(DescOffset(0), index, inputs_);
  }
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t index) const {
    return Element<CompileTimeTensorDesc>(DescOffset(inputs_), index, outputs_);
  }
  const RuntimeAttrs* GetAttrs() const { return Element<RuntimeAttrs>(DescOffset(inputs_ + outputs_), 0, 1); }

  AnchorInstanceInfo* MutableInputInstanceInfo(size_t ir_index) const;
  AnchorInstanceInfo* MutableOutputInstanceInfo(size_t ir_index) const;
  CompileTimeTensorDesc* MutableInputTdInfo(size_t index) const;
  CompileTimeTensorDesc* MutableOutputTdInfo(size_t index) const;
  RuntimeAttrs* MutableAttrs() const;

 private:
  size_t DescOffset(size_t index) const {
    return ir_inputs_ * sizeof(AnchorInstanceInfo) + index * sizeof(CompileTimeTensorDesc);
  }
  template <typename T>
  const T* Element(size_t array_offset, size_t index, size_t count) const {
    const uint8_t* array = reinterpret_cast<const uint8_t*>(this) + offsetof(ComputeNodeInfo, tail_) + array_offset;
    return index < count ? reinterpret_cast<const T*>(array) + index : nullptr;
  }

  const ge::char_t* type_;
  const ge::char_t* name_;
  size_t ir_inputs_;
  size_t inputs_;
  size_t outputs_;
  size_t ir_outputs_;
  size_t attr_bytes_;
  uint8_t reserved_[24];
  [[maybe_unused]] uint64_t tail_;
};

}  // namespace gert
