// Binaries, and the functions in them.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/attributes.h"
#include "absl/container/flat_hash_map.h"
#include "sim/devices/device.h"
#include "sim/kernels/elf.h"
#include "sim/kernels/runtime_memory.h"

namespace ascend_fake::sim {

inline constexpr uint64_t kMaxBinaryBytes = uint64_t{1} << 30;

class Binary;

// Remembers one look-up, as a program launches the same kernel again and again.
template <typename T>
struct LastFound {
  void Forget() { *this = {this, nullptr}; }

  const void* key = this;  // No caller knows this address, so it matches nothing.
  T* object = nullptr;
};

// Made when it is first looked up, and unregistered with its binary.
class Function : public Object {
 public:
  static inline ObjectType type{"function"};
  static Function& Adopt();

  Function(Binary& in_binary, KernelInfo kernel);

  bool on_cpu() const { return engine == journal::Engine::kAiCpu; }

  // What its launches are called.
  const char* kernel_name() const { return *name != '\0' ? name : BorrowedName(); }

  void RequireAiCore() const;

  // Its code for cube cores and for vector cores; null for one that it lacks.
  std::pair<const Extent*, const Extent*> Halves() const;

  Binary& binary;
  const KernelInfo info;
  const char* const name;  // Interned. Empty if it was asked for by tiling key and the binary has no symbols.
  const uint64_t tiling_key;
  const journal::Engine engine;

 private:
  ABSL_ATTRIBUTE_COLD const char* BorrowedName() const;
};

struct DeviceSpan {
  char* address;
  uint64_t size;
};

struct BinaryOptions {
  uint32_t magic = 0;  // An RT_DEV_BINARY_MAGIC_* value, or 0.
  bool indexes_tiling_keys = true;
  bool loads_per_device = false;  // Its functions can be launched only on devices where one was looked up.
  bool for_cpu = false;
  bool inter_core_sync = false;
};

class Binary : public Object {
 public:
  static inline ObjectType type{"binary"};
  static Binary& Adopt();

  // Copies and parses the bytes. Refuses a damaged ELF file.
  static Binary& Load(std::string bytes, const BinaryOptions& options);

  Binary(std::string bytes, const BinaryOptions& options);
  ~Binary() override;
  void Unload();

  // Whether it stands in for a real binary, so that every name and tiling key resolves.
  bool is_placeholder() const { return !elf_ && !options.for_cpu; }
  const ElfFile* elf() const { return elf_ ? &*elf_ : nullptr; }
  std::string& bytes() { return bytes_; }

  // These refuse with `code` if there is no such kernel.
  Function& FunctionNamed(std::string_view name, int32_t code = ACL_ERROR_RT_PARAM_INVALID);
  Function& FunctionWithKey(uint64_t tiling_key, int32_t code = ACL_ERROR_RT_PARAM_INVALID) {
    return last_keyed_ != nullptr && last_key_ == tiling_key ? *last_keyed_ : FindByKey(tiling_key, code);
  }

  // The function of that name, made if there is none.
  Function& Declare(std::string_view name);

  // The name of its launches by tiling key. A placeholder keeps nothing for a key.
  const char* KernelName(uint64_t tiling_key, int32_t code) {
    return is_placeholder() ? LentName() : FunctionWithKey(tiling_key, code).kernel_name();
  }
  const char* LentName() const { return given_name; }

  void UseOn(const Device& device) { devices_ |= uint64_t{1} << device.id; }
  bool UsableOn(const Device& device) const { return (devices_ >> device.id & 1) != 0; }

  // The binary's copy on the current device.
  DeviceSpan Image();

  // Refuses a name that is no global variable. In a placeholder the first call for a name makes one of `size` bytes.
  void RequireVariable(std::string_view name, uint64_t size);
  DeviceSpan VariableOnDevice(std::string_view name);

  const BinaryOptions options;
  rtOpExceptionCallback exception_callback = nullptr;
  void* exception_user_data = nullptr;
  std::vector<const void*> host_keys;  // The stub functions and host variables that were registered for it.

 private:
  using DeviceBlocks = absl::flat_hash_map<int32_t, RuntimeBlock>;

  struct GlobalVariable {
    Extent extent;
    std::optional<DeviceBlocks> own_blocks;  // Set if it is not part of the image.
  };

  void Parse();
  Function& Add(KernelInfo info);
  Function& FindByKey(uint64_t tiling_key, int32_t code);
  rtKernelAttrType DefaultType() const;

  std::string bytes_;
  std::optional<ElfFile> elf_;
  uint64_t devices_;
  DeviceBlocks images_;
  std::vector<Ref<Function>> functions_;
  absl::flat_hash_map<std::string_view, Function*> by_name_;
  absl::flat_hash_map<uint64_t, Function*> by_key_;
  absl::flat_hash_map<uint64_t, const KernelInfo*> kernel_by_key_;
  absl::flat_hash_map<std::string, GlobalVariable> variables_;
  uint64_t last_key_ = 0;
  Function* last_keyed_ = nullptr;
};

inline LastFound<Binary> last_binary;

// Resolves a handle that only the runtime checks, so null is ACL_ERROR_RT_PARAM_INVALID through ACL too.
template <typename T>
T& ResolveInRuntime(const void* handle) {
  if (handle == nullptr && !Options().adopt_handles) RefuseParam("The %s handle is null.", T::type.name);
  return Resolve<T>(handle);
}

// An enum in a caller's struct may hold any number, which C++ must not load as the enum.
template <typename Enum>
uint32_t RawValue(const Enum& field) {
  static_assert(sizeof(Enum) == sizeof(uint32_t));
  uint32_t value = 0;
  std::memcpy(&value, &field, sizeof(value));
  return value;
}

// A copy of the caller's bytes. Refuses none, and more than kMaxBinaryBytes.
std::string CopyBinary(const void* data, uint64_t size);

bool IsAiCoreElfMagic(uint32_t magic);

// Has `fill` write the first value of the variables of that name in ELF files loaded later. Null removes it.
void SetVariableFiller(std::string_view name, rtKernelLaunchFillFunc fill);

}  // namespace ascend_fake::sim
