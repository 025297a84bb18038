// The two builders of kernel arguments: that of aclrtKernelArgs*, and the older one of rtCreateLaunchArgs.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/kernels/binary.h"
#include "sim/kernels/launch.h"

namespace ascend_fake::sim {

class ArgumentList : public Object {
 public:
  static inline ObjectType type{"argument list"};
  static ArgumentList& Adopt();
  static ArgumentList& FromHandle(const void* handle);

  // The calling thread's one list, emptied.
  static ArgumentList& StartForThread(const Function& function);

  // The caller's `handle` memory only names the list: nothing is kept in it.
  static void StartInUserMemory(const Function& function, const void* handle, void* memory, uint64_t size);

  static uint64_t HandleBytes(const Function& function);
  static uint64_t MemoryBytes(const Function& function, uint64_t user_bytes);

  ArgumentList();

  // The appends return the parameter's handle.
  void* Append(const void* value, uint64_t size);
  void* AppendPlaceholder();
  void* ReservePlaceholderData(const void* parameter, uint64_t size);
  void Update(const void* parameter, const void* value, uint64_t size);
  void Finalize();

  void Fill(LaunchRequest& request) const {
    if (!ready_ || size_ == 0) RejectLaunch();
    request.args = memory_;
    request.args_size = size_;
    request.patches = patches_;
  }

 private:
  struct Parameter {
    uint32_t offset;
    uint32_t size;
    int32_t patch;  // Its index in patches_, or -1 for a value.
  };

  void StartInOwnMemory(const Function* function);
  void Start(const Function* function, char* memory, uint64_t capacity, uint32_t max_parameters);
  uint32_t Reserve(uint64_t size);
  void* AddParameter(uint64_t size, int32_t patch);
  const Parameter& ParameterOf(const void* parameter) const;
  void AddOverflowSlot();
  void RejectLaunch() const;

  const uint64_t first_parameter_handle_;
  std::vector<char> own_memory_;
  char* memory_ = nullptr;
  uint64_t capacity_ = 0;
  uint64_t size_ = 0;
  uint32_t max_parameters_ = 0;
  uint32_t alignment_ = 1;
  std::vector<Parameter> parameters_;
  std::vector<Patch> patches_;
  bool has_sync_slot_ = false;
  bool needs_overflow_slot_ = false;
  bool has_placeholder_data_ = false;
  bool finalized_ = false;
  bool ready_ = false;  // Finalized, and not updated since.
};

// Addresses from the front of the caller's memory, and the data of host inputs behind them.
class LaunchArguments : public Object {
 public:
  static inline ObjectType type{"launch argument list"};

  // Checks the three sizes, and returns the bytes of memory that they need.
  static uint64_t TotalBytes(uint64_t address_bytes, uint64_t data_bytes, uint64_t max_inputs);

  LaunchArguments(uint64_t address_bytes, uint64_t data_bytes, uint64_t max_inputs, void* memory);

  void AppendAddress(const void* address);
  void* AppendHostInput(uint64_t size);
  void Reset();

  // With no host input, the runtime takes the memory to be on the device.
  rtArgsEx_t Describe();

 private:
  const uint32_t size_;
  const uint32_t address_bytes_;
  const uint16_t max_inputs_;
  char* const memory_;
  uint32_t next_address_ = 0;
  uint32_t next_data_;
  std::vector<rtHostInputInfo_t> inputs_;
};

}  // namespace ascend_fake::sim
