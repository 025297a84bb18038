#include "sim/kernels/symbols.h"

#include <string>

#include "absl/container/flat_hash_map.h"

namespace ascend_fake::sim {

namespace {

struct Stubs {
  struct Entry {
    Function* function;
    const char* name;
  };

  ~Stubs() { last_stub.Forget(); }

  absl::flat_hash_map<const void*, Entry> by_address;
  absl::flat_hash_map<std::string_view, const void*> by_name;
  Function* nameless = nullptr;
  Ref<Binary> invented;  // Holds the functions of the names that permissive mode made up a stub for.
};

struct Symbols {
  struct HostVariable {
    Binary* binary;
    std::string name;
    uint64_t size;
  };

  absl::flat_hash_map<const void*, Function*> functions;
  absl::flat_hash_map<const void*, HostVariable> variables;
};

void AddStub(Function& function, const void* stub, const char* interned_name) {
  Stubs& stubs = PerMachine<Stubs>();
  stubs.by_address[stub] = {&function, interned_name};
  stubs.by_name[interned_name] = stub;
  last_stub.Forget();
  function.binary.host_keys.push_back(stub);
}

Function& InventedFunction(std::string_view name) {
  Stubs& stubs = PerMachine<Stubs>();
  if (!stubs.invented) stubs.invented = &Binary::Adopt();
  return stubs.invented->Declare(name);
}

}  // namespace

void RegisterStub(Binary& binary, const void* stub, const char* interned_name, std::string_view kernel) {
  if (const Function* earlier = FindStub(stub)) {
    RefuseIfStrict(ACL_ERROR_RT_KERNEL_DUPLICATE, "The stub function is already registered, for kernel %s.",
                   Quote(earlier->name));
  }
  const uint32_t magic = binary.options.magic;
  if (binary.options.for_cpu || (magic != 0 && magic != RT_DEV_BINARY_MAGIC_ELF_AICPU && !IsAiCoreElfMagic(magic))) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Stub functions need a binary with an RT_DEV_BINARY_MAGIC_ELF* magic.");
  }
  std::string name(kernel.empty() ? interned_name : kernel);
  if (const ElfFile* elf = binary.elf(); elf != nullptr && !elf->kernels.empty()) {
    if (kernel.empty()) name = elf->kernels.front().name;
    if (!elf->kernel_by_name.contains(name)) RemoveMixSuffix(name);
  }
  AddStub(binary.FunctionNamed(name, ACL_ERROR_RT_INTERNAL_ERROR), stub, interned_name);
}

const void* StubNamed(std::string_view name) {
  const Stubs& stubs = PerMachine<Stubs>();
  if (const auto known = stubs.by_name.find(name); known != stubs.by_name.end()) return known->second;
  if (!Options().adopt_handles) {
    Refuse(ACL_ERROR_RT_KERNEL_LOOKUP,
           "No stub function is called %s. Register it with rtFunctionRegister; permissive mode resolves any name.",
           Quote(name));
  }
  const char* interned = Intern(name);
  AddStub(InventedFunction(name), interned, interned);
  return interned;
}

Function* FindStub(const void* stub) {
  const auto& stubs = PerMachine<Stubs>().by_address;
  const auto entry = stubs.find(stub);
  return entry != stubs.end() ? entry->second.function : nullptr;
}

Function& LookUpStub(const void* stub, int32_t code) {
  if (Function* function = FindStub(stub)) {
    last_stub = {stub, function};
    return *function;
  }
  if (Options().adopt_handles) {
    Function*& nameless = PerMachine<Stubs>().nameless;
    if (nameless == nullptr) nameless = &InventedFunction("");
    return *nameless;
  }
  if (stub == nullptr) RefuseParam("stubFunc is null. Permissive mode accepts this call.");
  Refuse(code,
         "Stub function %p is not registered on this machine. Call rtFunctionRegister first; permissive mode accepts "
         "any stub.",
         stub);
}

void RegisterFunctionSymbol(Binary& binary, const void* symbol, std::string_view kernel) {
  if (PerMachine<Symbols>().functions.try_emplace(symbol, &binary.FunctionNamed(kernel)).second) {
    binary.host_keys.push_back(symbol);
  }
}

Function* FindFunctionSymbol(const void* symbol) {
  const auto& functions = PerMachine<Symbols>().functions;
  const auto entry = functions.find(symbol);
  return entry != functions.end() ? entry->second : nullptr;
}

Function& FunctionOfSymbolOrHandle(const void* symbol_or_handle) {
  if (Function* function = Lookup<Function>(symbol_or_handle)) return *function;
  Function* function = FindFunctionSymbol(symbol_or_handle);
  if (function == nullptr) return Resolve<Function>(symbol_or_handle);
  function->binary.UseOn(CurrentDevice());
  return *function;
}

void RegisterVariable(Binary& binary, const void* host_variable, std::string_view name, uint64_t size) {
  binary.RequireVariable(name, size);
  if (PerMachine<Symbols>().variables.insert({host_variable, {&binary, std::string(name), size}}).second) {
    binary.host_keys.push_back(host_variable);
  }
}

DeviceSpan FindSymbol(const void* host_variable) {
  CurrentContext();
  const auto& variables = PerMachine<Symbols>().variables;
  const auto entry = variables.find(host_variable);
  if (entry == variables.end()) {
    Refuse(ACL_ERROR_RT_INVALID_SYMBOL, "%p is not a device variable. Register it with rtRegisterVariable first.",
           host_variable);
  }
  const Symbols::HostVariable& variable = entry->second;
  return {variable.binary->VariableOnDevice(variable.name).address, variable.size};
}

void ForgetHostKeys(const Binary& binary) {
  Stubs& stubs = PerMachine<Stubs>();
  Symbols& symbols = PerMachine<Symbols>();
  last_stub.Forget();
  // A key may have passed to another binary since.
  for (const void* key : binary.host_keys) {
    const auto stub = stubs.by_address.find(key);
    if (stub != stubs.by_address.end() && &stub->second.function->binary == &binary) {
      const auto named = stubs.by_name.find(stub->second.name);
      if (named != stubs.by_name.end() && named->second == key) stubs.by_name.erase(named);
      stubs.by_address.erase(stub);
    }
    const Function* function = FindFunctionSymbol(key);
    if (function != nullptr && &function->binary == &binary) symbols.functions.erase(key);
    const auto variable = symbols.variables.find(key);
    if (variable != symbols.variables.end() && variable->second.binary == &binary) symbols.variables.erase(variable);
  }
}

}  // namespace ascend_fake::sim
