// Host addresses that stand for something in a binary: stub functions, and the host twins of device variables.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "sim/kernels/binary.h"

namespace ascend_fake::sim {

struct Stubs {
  struct Entry {
    Function* function;
    const char* name;
  };

  absl::flat_hash_map<const void*, Entry> by_address;
  absl::flat_hash_map<std::string_view, const void*> by_name;
  const void* last_address = nullptr;
  Function* last_function = nullptr;
  Binary* invented = nullptr;  // Holds the functions of the names that permissive mode made up a stub for.
};

// `kernel` is the name in the binary; empty means its first kernel.
void RegisterStub(Binary& binary, const void* stub, const char* interned_name, std::string_view kernel);

// Refuses an unknown name, unless the machine adopts handles.
const void* StubNamed(std::string_view name);

// Null if it is not registered.
inline Function* FindStub(const void* stub) {
  Stubs& stubs = PerMachine<Stubs>();
  if (stubs.last_address != stub) {
    const auto entry = stubs.by_address.find(stub);
    if (entry == stubs.by_address.end()) return nullptr;
    stubs.last_address = stub;
    stubs.last_function = entry->second.function;
  }
  return stubs.last_function;
}

// Refuses, unless the machine adopts handles: then it returns a function with no name.
Function& UnknownStub(const void* stub, int32_t code);

inline Function& FunctionOfStub(const void* stub, int32_t code = ACL_ERROR_RT_INTERNAL_ERROR) {
  Function* function = FindStub(stub);
  return function != nullptr ? *function : UnknownStub(stub, code);
}

// The address of a __global__ function, which newer calls take in place of a function handle.
void RegisterFunctionSymbol(Binary& binary, const void* symbol, std::string_view kernel);
Function* FindFunctionSymbol(const void* symbol);
Function& FunctionOfSymbolOrHandle(const void* symbol_or_handle);

void RegisterVariable(Binary& binary, const void* host_variable, std::string_view name, uint64_t size);

// The variable on the current device. Refuses one that was not registered with ACL_ERROR_RT_INVALID_SYMBOL.
DeviceSpan FindSymbol(const void* host_variable);

void ForgetHostKeys(const Binary& binary);

}  // namespace ascend_fake::sim
