// Host addresses that stand for something in a binary: stub functions, and the host twins of device variables.
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/kernels/binary.h"

namespace ascend_fake::sim {

inline LastFound<Function> last_stub;

// `kernel` is the name in the binary; empty means its first kernel.
void RegisterStub(Binary& binary, const void* stub, const char* interned_name, std::string_view kernel);

// Refuses an unknown name, unless the machine adopts handles.
const void* StubNamed(std::string_view name);

// Null if it is not registered.
Function* FindStub(const void* stub);

// Refuses an unknown stub, unless the machine adopts handles: then it returns a function with no name.
Function& LookUpStub(const void* stub, int32_t code);

inline Function& FunctionOfStub(const void* stub, int32_t code = ACL_ERROR_RT_INTERNAL_ERROR) {
  return last_stub.key == stub ? *last_stub.object : LookUpStub(stub, code);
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
