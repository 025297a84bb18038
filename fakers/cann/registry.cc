#include <dlfcn.h>

#include <functional>
#include <map>
#include <mutex>

#include "base/registry/op_impl_space_registry_v2.h"
#include "fakers/diagnostics.h"

namespace gert {
namespace {

using ascend_fake::internal::LogError;
using Functions = OpImplKernelRegistry::OpImplFunctionsV2;

template <auto... kMembers>
void TakeWhereSet(Functions& to, const Functions& from) {
  ((from.*kMembers ? void(to.*kMembers = from.*kMembers) : void()), ...);
}

class OperatorTable {
 public:
  // Never destroyed: registrations and look-ups come from static constructors and destructors.
  static OperatorTable& Get() {
    static auto* const table = new OperatorTable;
    return *table;
  }

  void Merge(const char* op_type, const Functions& from) {
    using F = Functions;
    const std::lock_guard lock(mutex_);
    Functions& to = operators_[op_type];
    TakeWhereSet<&F::infer_shape, &F::infer_shape_range, &F::infer_datatype, &F::tiling, &F::max_tiling_data_size,
                 &F::tiling_parse, &F::compile_info_creator, &F::compile_info_deleter, &F::gen_simplifiedkey,
                 &F::op_execute_func, &F::op_execute_prepare_func, &F::op_execute_launch_func, &F::inputs_dependency,
                 &F::tiling_dependency, &F::tiling_dependency_placements, &F::host_inputs,
                 &F::output_shape_depend_compute, &F::nullable_outputs>(to, from);
    for (const auto& attr : from.private_attrs) {
      if (to.unique_private_attrs.insert(attr.first).second) to.private_attrs.push_back(attr);
    }
  }

  const Functions* Find(std::string_view op_type) {
    const std::lock_guard lock(mutex_);
    const auto found = operators_.find(op_type);
    return found == operators_.end() ? nullptr : &found->second;
  }

  // Reads only what a library's static constructors have finished with, so it needs no lock.
  void MergeInto(OperatorTable& other) const {
    for (const auto& [op_type, functions] : operators_) other.Merge(op_type.c_str(), functions);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Functions, std::less<>> operators_;
};

template <typename Bits, typename Index>
void SetBits(Bits& bits, std::initializer_list<Index> indices, const std::string& op_type) {
  for (const Index index : indices) {
    if (static_cast<size_t>(index) < 8 * sizeof(bits)) {
      bits |= Bits{1} << index;
    } else {
      LogError("the registration of ", op_type, " names index ", index, ", which is not in [0, ", 8 * sizeof(bits),
               ")");
    }
  }
}

UINT32 GiveOutputsTheFirstInputsType(InferDataTypeContext* context) {
  if (context == nullptr || context->GetInputDataType(0) == ge::DT_UNDEFINED) return ge::GRAPH_FAILED;
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i)
    context->SetOutputDataType(i, context->GetInputDataType(0));
  return ge::GRAPH_SUCCESS;
}

}  // namespace

// A library that links this code statically has a table of its own, which AddSoToRegistry finds by this name. The name
// tells the string ABIs apart because their tables differ.
#if defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
#define ASCEND_FAKE_TABLE_SYMBOL "ascend_fake_operator_table_abi0"
#else
#define ASCEND_FAKE_TABLE_SYMBOL "ascend_fake_operator_table"
#endif
[[gnu::visibility("default")]] const void* OwnOperatorTable() __asm__(ASCEND_FAKE_TABLE_SYMBOL);
const void* OwnOperatorTable() { return &OperatorTable::Get(); }

class OpImplRegisterV2Impl {
 public:
  std::string op_type;
  Functions functions;
};

OpImplRegisterV2::OpImplRegisterV2(const ge::char_t* op_type) : impl_(std::make_unique<OpImplRegisterV2Impl>()) {
  impl_->op_type = op_type == nullptr ? "" : op_type;
}

OpImplRegisterV2::OpImplRegisterV2(const OpImplRegisterV2& chain) : OpImplRegisterV2(chain.impl_->op_type.c_str()) {
  OperatorTable::Get().Merge(impl_->op_type.c_str(), chain.impl_->functions);
}

// NOLINTNEXTLINE(performance-move-constructor-init): registering copies either way
OpImplRegisterV2::OpImplRegisterV2(OpImplRegisterV2&& chain) noexcept : OpImplRegisterV2(std::as_const(chain)) {}

OpImplRegisterV2::~OpImplRegisterV2() = default;

OpImplRegisterV2& OpImplRegisterV2::InferShape(InferShapeKernelFunc function) {
  impl_->functions.infer_shape = function;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferShapeRange(InferShapeRangeKernelFunc function) {
  impl_->functions.infer_shape_range = function;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(InferDataTypeKernelFunc function) {
  impl_->functions.infer_datatype = function;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput() {
  return InferDataType(GiveOutputsTheFirstInputsType);
}

OpImplRegisterV2& OpImplRegisterV2::Tiling(TilingKernelFunc function, size_t max_tiling_data_size) {
  impl_->functions.tiling = function;
  impl_->functions.max_tiling_data_size = max_tiling_data_size;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::TilingParse(KernelFunc function, CompileInfoCreatorFunc create,
                                                CompileInfoDeleterFunc destroy) {
  impl_->functions.tiling_parse = function;
  impl_->functions.compile_info_creator = create;
  impl_->functions.compile_info_deleter = destroy;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::GenSimplifiedKey(GenSimplifiedKeyKernelFunc function) {
  impl_->functions.gen_simplifiedkey = function;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::OpExecuteFunc(OpExecFunc function) {
  impl_->functions.op_execute_func = function;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::Op2StageExecuteFuncs(OpExecPrepareFunc prepare, OpExecLaunchFunc launch) {
  impl_->functions.op_execute_prepare_func = prepare;
  impl_->functions.op_execute_launch_func = launch;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs) {
  SetBits(impl_->functions.inputs_dependency, inputs, impl_->op_type);
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::TilingInputsDataDependency(std::initializer_list<int32_t> inputs) {
  return TilingInputsDataDependency(inputs, {TILING_ON_HOST});
}

OpImplRegisterV2& OpImplRegisterV2::TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                                               std::initializer_list<TilingPlacement> placements) {
  SetBits(impl_->functions.tiling_dependency, inputs, impl_->op_type);
  SetBits(impl_->functions.tiling_dependency_placements, placements, impl_->op_type);
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::HostInputs(std::initializer_list<int32_t> inputs) {
  SetBits(impl_->functions.host_inputs, inputs, impl_->op_type);
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::OutputShapeDependOnCompute(std::initializer_list<int32_t> outputs) {
  SetBits(impl_->functions.output_shape_depend_compute, outputs, impl_->op_type);
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::NullableOutputs(std::initializer_list<int32_t> outputs) {
  SetBits(impl_->functions.nullable_outputs, outputs, impl_->op_type);
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const ge::char_t* name, ge::AnyValue value) {
  impl_->functions.private_attrs.emplace_back(name, std::move(value));
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const ge::char_t* name) { return PrivateAttr(name, ge::AnyValue()); }

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const ge::char_t* name, bool value) {
  return PrivateAttr(name, ge::AnyValue::CreateFrom(value));
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const ge::char_t* name, int64_t value) {
  return PrivateAttr(name, ge::AnyValue::CreateFrom(value));
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const ge::char_t* name, float value) {
  return PrivateAttr(name, ge::AnyValue::CreateFrom(value));
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const ge::char_t* name, const std::vector<int64_t>& value) {
  return PrivateAttr(name, ge::AnyValue::CreateFrom(value));
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const ge::char_t* name, const std::vector<float>& value) {
  return PrivateAttr(name, ge::AnyValue::CreateFrom(value));
}

OpImplRegisterV2& OpImplRegisterV2::PrivateAttr(const ge::char_t* name, const ge::char_t* value) {
  return PrivateAttr(name, ge::AnyValue::CreateFrom<std::string>(value == nullptr ? "" : value));
}

ge::graphStatus OpImplSpaceRegistryV2::AddSoToRegistry(const OppSoDesc& libraries) {
  for (const ge::AscendString& path : libraries.GetSoPaths()) {
    void* library = dlopen(path.GetString(), RTLD_NOW | RTLD_NODELETE);
    if (library == nullptr) {
      LogError("cannot load operator library: ", dlerror());
      return ge::GRAPH_FAILED;
    }
    if (void* getter = dlsym(library, ASCEND_FAKE_TABLE_SYMBOL)) {
      const auto* table = static_cast<const OperatorTable*>(reinterpret_cast<const void* (*)()>(getter)());
      if (table != &OperatorTable::Get()) table->MergeInto(OperatorTable::Get());
    }
  }
  return ge::GRAPH_SUCCESS;
}

const Functions* OpImplSpaceRegistryV2::GetOpImpl(const ge::char_t* op_type) const {
  return op_type == nullptr ? nullptr : OperatorTable::Get().Find(op_type);
}

DefaultOpImplSpaceRegistryV2& DefaultOpImplSpaceRegistryV2::GetInstance() {
  static auto* const instance = new DefaultOpImplSpaceRegistryV2;
  return *instance;
}

OpImplSpaceRegistryV2Ptr DefaultOpImplSpaceRegistryV2::GetSpaceRegistry(OppImplVersionTag version) const {
  const auto found = registries_.find(version);
  return found == registries_.end() ? nullptr : found->second;
}

ge::graphStatus DefaultOpImplSpaceRegistryV2::SetSpaceRegistry(const OpImplSpaceRegistryV2Ptr& registry,
                                                               OppImplVersionTag version) {
  if (version >= OppImplVersionTag::kVersionEnd) return ge::GRAPH_FAILED;
  registries_[version] = registry;
  return ge::GRAPH_SUCCESS;
}

void DefaultOpImplSpaceRegistryV2::ClearSpaceRegistry() { registries_.clear(); }

}  // namespace gert
