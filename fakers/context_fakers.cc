// The checks that all fakers share, and the fakers that need no device.
#include <map>
#include <numeric>

#include "exe_graph/runtime/extended_kernel_context.h"
#include "faker/kernel_run_context_faker.h"
#include "fakers/attributes.h"
#include "fakers/context_writer.h"
#include "fakers/diagnostics.h"

// A toolkit does not install the symbolic headers.
#ifdef ASCEND_FAKE_CANN_HEADERS
#include "exe_graph/runtime/symbolic_shape.h"
#endif

namespace ascend_fake::internal {
namespace {

struct SideNames {
  const char* noun;
  const char* ir_setters;
  const char* describe_setter;
};
constexpr SideNames kInputNames{"inputs", "IrInputNum or IrInstanceNum", "NodeInputTd"};
constexpr SideNames kOutputNames{"outputs", "IrOutputNum or IrOutputInstanceNum", "NodeOutputTd"};

void CheckCounts(const Ports& ports, const SideNames& side, const char* faker, const char* value_setter) {
  const size_t count = ports.Count();
  const size_t instances = std::accumulate(ports.instances.begin(), ports.instances.end(), size_t{0});
  const char* source = ports.declared.has_value() ? "NodeIoNum"
                       : ports.instances.empty()  ? value_setter
                                                  : side.ir_setters;
  const auto disagree = [&](const char* setter, const char* verb, size_t number) {
    Stop(faker, ": ", source, " gives the node ", count, " ", side.noun, ", but ", setter, verb, number, ".");
  };
  if (!ports.instances.empty() && instances != count) disagree(side.ir_setters, " adds up to ", instances);
  if (!ports.values.empty() && ports.values.size() != count) disagree(value_setter, " lists ", ports.values.size());
  for (size_t i = count; i < ports.types.size(); ++i) {
    if (ports.types[i].has_value()) disagree(side.describe_setter, " describes index ", i);
  }
}

bool IsAbsent(const std::optional<TensorType>& type) {
  return type.has_value() && type->data_type == ge::DT_UNDEFINED &&
         type->format.GetStorageFormat() == ge::FORMAT_RESERVED;
}

// The test may list values for all inputs or for the present ones only.
Ports WithoutAbsent(const Ports& all, bool values_include_absent) {
  Ports present = all;
  present.declared = 0;
  present.instances.assign(all.IrCount(), 0);
  present.types.clear();
  if (values_include_absent) present.values.clear();
  size_t index = 0;
  for (size_t ir = 0; ir < present.instances.size(); ++ir) {
    for (const size_t end = index + (all.instances.empty() ? 1 : all.instances[ir]); index < end; ++index) {
      const auto type = index < all.types.size() ? all.types[index] : std::nullopt;
      if (IsAbsent(type)) continue;
      ++*present.declared;
      ++present.instances[ir];
      present.types.push_back(type);
      if (values_include_absent) present.values.push_back(all.values[index]);
    }
  }
  return present;
}

#ifdef ASCEND_FAKE_CANN_HEADERS

// Lets tensor getters work on slots that hold mere shapes. A stand-in has the shape as it is at the call, the node's
// data type and format, and no data, like any input that is not a constant.
class StandInTensors final : public gert::detail::TensorSource {
 public:
  explicit StandInTensors(const gert::ComputeNodeInfo& node) : node_(node) {}

  const gert::Tensor* TensorFor(size_t slot, const gert::Shape* given) override {
    if (slot >= node_.GetInputsNum() + node_.GetOutputsNum()) return nullptr;
    return IsTensor(given) ? reinterpret_cast<const gert::Tensor*>(given) : Fill(stand_ins_[slot].min, slot, given);
  }

  const gert::Range<gert::Tensor>* RangeFor(size_t slot, const gert::Range<gert::Shape>& given) override {
    if (IsTensor(given.GetMin()) && IsTensor(given.GetMax()))
      return reinterpret_cast<const gert::Range<gert::Tensor>*>(&given);
    StandIn& stand_in = stand_ins_[slot];
    stand_in.range = {Fill(stand_in.min, slot, given.GetMin()), Fill(stand_in.max, slot, given.GetMax())};
    return &stand_in.range;
  }

 private:
  using Extent = gert::detail::Extent;
  struct StandIn {
    gert::Tensor min;
    gert::Tensor max;
    gert::Range<gert::Tensor> range;
  };

  static bool IsTensor(const gert::Shape* shape) { return shape != nullptr && ExtentOf(*shape) == Extent::kTensor; }

  gert::Tensor* Fill(gert::Tensor& tensor, size_t slot, const gert::Shape* given) const {
    const size_t inputs = node_.GetInputsNum();
    const gert::CompileTimeTensorDesc* desc =
        slot < inputs ? node_.GetInputTdInfo(slot) : node_.GetOutputTdInfo(slot - inputs);
    if (given == nullptr || desc == nullptr) return nullptr;
    gert::StorageShape shape;
    shape.MutableOriginShape() = *given;
    shape.MutableStorageShape() = ExtentOf(*given) == Extent::kShape
                                      ? *given
                                      : reinterpret_cast<const gert::StorageShape*>(given)->GetStorageShape();
    tensor = gert::Tensor(shape, desc->GetFormat(), gert::kOnHost, desc->GetDataType(), nullptr);
    return &tensor;
  }

  const gert::ComputeNodeInfo& node_;
  std::map<size_t, StandIn> stand_ins_;
};

#endif

// A toolkit's tensor getters read the slot as it is, so with its headers there is nothing to add.
gert::FakeKernelContextHolder WithStandIns(gert::KernelContextHolder built) {
#ifdef ASCEND_FAKE_CANN_HEADERS
  const gert::KernelContext& context = *built.context_;
  auto source =
      std::make_shared<StandInTensors>(*static_cast<const gert::ComputeNodeInfo*>(context.GetComputeNodeExtend()));
  static_cast<gert::KernelExtendInfo*>(const_cast<void*>(context.GetKernelExtend()))->SetTensorSource(source.get());
  built.helper_ = std::move(source);
#endif
  return gert::FakeKernelContextHolder(std::move(built));
}

}  // namespace

std::vector<uint32_t> FakedNode::OneEach(size_t count, const char* setter) {
  if (count > kMaxPorts) Stop(setter, "(", count, ") is over the limit of ", kMaxPorts, ".");
  return std::vector<uint32_t>(count, 1);
}

void FakedNode::Describe(Ports& ports, int32_t index, const TensorType& type, const char* setter) {
  if (static_cast<size_t>(index) >= kMaxPorts)
    Stop(setter, " describes index ", index, ", which is not in [0, ", kMaxPorts, ").");
  ports.Describe(static_cast<size_t>(index), type);
}

Node FakedNode::Checked(const Names& names) const {
  Node node = node_;
  Ports& inputs = node.inputs;
  if (std::max(inputs.Count(), node.outputs.Count()) > kMaxPorts) {
    Stop(names.faker, ": NodeIoNum or the IR counts are over the limit of ", kMaxPorts, " inputs or outputs.");
  }
  if (std::any_of(inputs.types.begin(), inputs.types.end(), IsAbsent)) {
    const bool values_include_absent = inputs.values.size() == inputs.Count();
    Ports layout = inputs;
    if (!values_include_absent) layout.values.clear();
    CheckCounts(layout, kInputNames, names.faker, names.inputs);
    inputs = WithoutAbsent(inputs, values_include_absent);
  }
  CheckCounts(inputs, kInputNames, names.faker, names.inputs);
  CheckCounts(node.outputs, kOutputNames, names.faker, names.outputs);
  AppendAttributes(node, attrs_, "NodeAttrs");
  return node;
}

}  // namespace ascend_fake::internal

namespace gert {

namespace fake = ascend_fake::internal;

FakeKernelContextHolder BuildKernelRunContext(size_t input_slots, size_t output_slots) {
  return KernelRunContextFaker().KernelIONum(input_slots, output_slots).Build();
}

FakeKernelContextHolder KernelRunContextFaker::Build() const {
  const fake::Node node = Checked({"KernelRunContextFaker", "Inputs", "Outputs"});
  return FakeKernelContextHolder(WriteKernelContext(node, inputs_, input_slots_, outputs_, output_slots_));
}

FakeKernelContextHolder InferShapeContextFaker::Build() const {
  return fake::WithStandIns(WriteInferShape(Checked({"InferShapeContextFaker", "InputShapes", "OutputShapes"})));
}

FakeKernelContextHolder InferSymbolShapeContextFaker::Build() const {
  const fake::Node node = Checked({"InferSymbolShapeContextFaker", "Inputs", "Outputs"});
  fake::ContextWriter writer(node, node.inputs.Slots() + fake::kInferenceExtras, node.outputs.Slots());
  writer.Put(node.inputs).Skip(fake::kInferenceExtras);
#ifdef ASCEND_FAKE_CANN_HEADERS
  PutOutputs(writer, node.outputs, [&] { writer.PutOwned(std::make_unique<SymbolShape>()); });
#else
  PutOutputs(writer, node.outputs, [] { fake::Stop("InferSymbolShapeContextFaker needs Outputs."); });
#endif
  return FakeKernelContextHolder(writer.Finish());
}

FakeKernelContextHolder InferShapeRangeContextFaker::Build() const {
  return fake::WithStandIns(
      WriteInferShapeRange(Checked({"InferShapeRangeContextFaker", "InputShapeRanges", "OutputShapeRanges"})));
}

FakeKernelContextHolder InferDataTypeContextFaker::Build() const {
  return FakeKernelContextHolder(
      WriteInferDataType(Checked({"InferDataTypeContextFaker", "InputDataTypes", "OutputDataTypes"})));
}

FakeKernelContextHolder TilingContextFaker::Build() const {
  const fake::Node node =
      Checked({"TilingContextFaker", "InputShapes or InputTensors", "OutputShapes or OutputTensors"});
  const bool has_node = node.inputs.declared.has_value() || node.inputs.IrCount() + node.outputs.IrCount() != 0;
  const bool has_slots = slots_.compile_info != nullptr || slots_.platform != nullptr ||
                         slots_.tiling_data != nullptr || slots_.workspaces != nullptr || slots_.deterministic != 0 ||
                         slots_.deterministic_level != 0;
  return fake::WithStandIns(has_node || has_slots ? WriteTiling(node, slots_) : WriteKernelContext(node, {}, 0, {}, 0));
}

FakeKernelContextHolder TilingParseContextFaker::Build() const {
  return FakeKernelContextHolder(
      WriteTilingParse(Checked({"TilingParseContextFaker", "", ""}), json_, platform_, compile_info_));
}

}  // namespace gert
