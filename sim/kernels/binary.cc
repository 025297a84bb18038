#include "sim/kernels/binary.h"

#include <utility>

#include "sim/kernels/symbols.h"

namespace ascend_fake::sim {
namespace {

struct VariableFillers {
  absl::flat_hash_map<std::string, rtKernelLaunchFillFunc> by_name;
};

// `bytes` are those that the file was read from.
void FillVariables(const ElfFile& file, std::string& bytes) {
  for (const ElfVariable& variable : file.variables) {
    const auto& fillers = PerMachine<VariableFillers>().by_name;
    const auto filler = fillers.find(variable.name);
    if (filler == fillers.end() || variable.extent.offset + variable.extent.size > file.image.size()) continue;
    char* value = bytes.data() + (file.image.data() - bytes.data()) + variable.extent.offset;
    RunUserCode([&, fill = filler->second] { fill(value, static_cast<uint32_t>(variable.extent.size)); });
  }
}

}  // namespace

Function& Function::Adopt() { return Binary::Adopt().Declare(""); }

Function::Function(Binary& in_binary, KernelInfo kernel)
    : binary(in_binary),
      info(std::move(kernel)),
      name(Intern(info.name)),
      tiling_key(info.tiling_key.value_or(0)),
      engine(info.type == RT_KERNEL_ATTR_TYPE_AICPU ? journal::Engine::kAiCpu : journal::Engine::kAiCore) {
  owned_by_caller = false;
}

const char* Function::BorrowedName() const { return shown == handle ? binary.LentName() : given_name; }

void Function::RequireAiCore() const {
  if (on_cpu()) RefuseParam("%s is a CPU function, but this call is for AI Core ones.", Quote(name));
}

std::pair<const Extent*, const Extent*> Function::Halves() const {
  RequireAiCore();
  if (info.vector_code) return {&info.code, &*info.vector_code};
  if (info.type == RT_KERNEL_ATTR_TYPE_VECTOR) return {nullptr, &info.code};
  return {&info.code, nullptr};
}

Binary& Binary::Adopt() { return Load("", {}); }

Binary& Binary::Load(std::string bytes, const BinaryOptions& options) {
  const Ref<Binary> binary = Make<Binary>(std::move(bytes), options);
  if (!options.for_cpu && HasElfMagic(binary->bytes_)) binary->Parse();
  return Register(binary);
}

Binary::Binary(std::string bytes, const BinaryOptions& load_options)
    : options(load_options), bytes_(std::move(bytes)), devices_(options.loads_per_device ? 0 : ~uint64_t{0}) {}

Binary::~Binary() { last_binary.Forget(); }

void Binary::Parse() {
  try {
    elf_ = ReadElf(bytes_, DefaultType());
  } catch (const Refusal& refusal) {
    return RefuseIfStrict(refusal.code, "%s", refusal.reason);
  }
  for (const KernelInfo& kernel : elf_->kernels) {
    if (!options.indexes_tiling_keys || !kernel.tiling_key) continue;
    const KernelInfo*& winner = kernel_by_key_[*kernel.tiling_key];
    if (winner == nullptr || kernel.name < winner->name) winner = &kernel;
  }
  for (const ElfVariable& variable : elf_->variables) {
    if (variable.global) variables_[variable.name].extent = variable.extent;
  }
  FillVariables(*elf_, bytes_);
}

void Binary::Unload() {
  last_binary.Forget();
  ForgetHostKeys(*this);
  for (const Ref<Function>& function : functions_) {
    if (function->alive()) Unregister(*function);
  }
  for (auto& [device, block] : images_) block.Free();
  for (auto& [name, variable] : variables_) {
    if (!variable.own_blocks) continue;
    for (auto& [device, block] : *variable.own_blocks) block.Free();
  }
  Unregister(*this);
}

rtKernelAttrType Binary::DefaultType() const {
  if (options.for_cpu) return RT_KERNEL_ATTR_TYPE_AICPU;
  const bool split_cores = ThisChip().cube_cores != 0;
  switch (options.magic) {
    case RT_DEV_BINARY_MAGIC_ELF:
      return split_cores ? RT_KERNEL_ATTR_TYPE_MIX : RT_KERNEL_ATTR_TYPE_AICORE;
    case RT_DEV_BINARY_MAGIC_ELF_AICUBE:
      return RT_KERNEL_ATTR_TYPE_CUBE;
    case RT_DEV_BINARY_MAGIC_ELF_AIVEC:
      return RT_KERNEL_ATTR_TYPE_VECTOR;
    case RT_DEV_BINARY_MAGIC_ELF_AICPU:
      return RT_KERNEL_ATTR_TYPE_AICPU;
    default:
      return split_cores ? RT_KERNEL_ATTR_TYPE_CUBE : RT_KERNEL_ATTR_TYPE_AICORE;
  }
}

Function& Binary::Add(KernelInfo info) {
  Function& function = Create<Function>(*this, std::move(info));
  functions_.emplace_back(&function);
  return function;
}

Function& Binary::Declare(std::string_view name) {
  if (const auto known = by_name_.find(name); known != by_name_.end()) return *known->second;
  KernelInfo info;
  info.name = name;
  info.type = DefaultType();
  if (elf_ && elf_->kernel_by_name.contains(name)) info = elf_->kernels[elf_->kernel_by_name.at(name)];
  Function& function = Add(std::move(info));
  by_name_[function.name] = &function;
  return function;
}

Function& Binary::FunctionNamed(std::string_view name, int32_t code) {
  if (!is_placeholder() && !by_name_.contains(name) && !(elf_ && elf_->kernel_by_name.contains(name))) {
    const bool has_example = elf_ && !elf_->kernels.empty();
    RefuseIfStrict(code, "There is no kernel called %s in %s%s.", Quote(name), Describe(*this),
                   has_example ? ", whose first is " + Quote(elf_->kernels.front().name) : "");
  }
  return Declare(name);
}

Function& Binary::FindByKey(uint64_t tiling_key, int32_t code) {
  auto known = by_key_.find(tiling_key);
  if (known == by_key_.end()) {
    Function* function = nullptr;
    if (const auto kernel = kernel_by_key_.find(tiling_key); kernel != kernel_by_key_.end()) {
      function = &Declare(kernel->second->name);
    } else {
      if (!is_placeholder()) {
        RefuseIfStrict(code, "There is no kernel with tiling key %d in %s.%s", tiling_key, Describe(*this),
                       options.indexes_tiling_keys ? "" : " The call that loaded it does not index tiling keys.");
      }
      KernelInfo info;
      info.type = DefaultType();
      info.tiling_key = tiling_key;
      function = &Add(std::move(info));
    }
    known = by_key_.emplace(tiling_key, function).first;
  }
  last_key_ = tiling_key;
  last_keyed_ = known->second;
  return *last_keyed_;
}

DeviceSpan Binary::Image() {
  const Device& device = CurrentDevice();
  const std::string_view contents = elf_ ? elf_->image : bytes_;
  const uint64_t size = elf_ ? elf_->image_bytes : bytes_.size();
  UseOn(device);
  return {images_[device.id].Address(device, size, "kernel binary", contents), size};
}

void Binary::RequireVariable(std::string_view name, uint64_t size) {
  if (variables_.contains(name)) return;
  if (!is_placeholder()) {
    RefuseIfStrict(ACL_ERROR_RT_SYMBOL_NOT_FOUND, "There is no global variable called %s in %s.", Quote(name),
                   Describe(*this));
  }
  if (size > kMaxBinaryBytes) RefuseParam("The variable has %d bytes, but the limit is %d.", size, kMaxBinaryBytes);
  variables_[name] = {{0, size}, DeviceBlocks()};
}

DeviceSpan Binary::VariableOnDevice(std::string_view name) {
  GlobalVariable& variable = variables_.at(name);
  const uint64_t size = variable.extent.size;
  if (!variable.own_blocks) return {Image().address + variable.extent.offset, size};
  const Device& device = CurrentDevice();
  return {(*variable.own_blocks)[device.id].Address(device, size, Intern(name)), size};
}

std::string CopyBinary(const void* data, uint64_t size) {
  if (data == nullptr || size == 0) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The binary's %s.", data == nullptr ? "data is null" : "length is 0");
    return {};
  }
  if (size > kMaxBinaryBytes) RefuseParam("The binary has %d bytes, but the limit is %d.", size, kMaxBinaryBytes);
  return {static_cast<const char*>(data), size};
}

bool IsAiCoreElfMagic(uint32_t magic) {
  return magic == RT_DEV_BINARY_MAGIC_ELF || magic == RT_DEV_BINARY_MAGIC_ELF_AICUBE ||
         magic == RT_DEV_BINARY_MAGIC_ELF_AIVEC;
}

void SetVariableFiller(std::string_view name, rtKernelLaunchFillFunc fill) {
  auto& fillers = PerMachine<VariableFillers>().by_name;
  if (fill != nullptr) {
    fillers[name] = fill;
  } else {
    fillers.erase(name);
  }
}

}  // namespace ascend_fake::sim
