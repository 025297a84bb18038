#include "sim/kernels/argument_list.h"

#include <algorithm>
#include <cstring>

#include "absl/container/flat_hash_map.h"
#include "sim/kernels/runtime_memory.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kThreadListBytes = uint64_t{64} << 10;
constexpr uint64_t kSlotBytes = sizeof(void*);
constexpr uint64_t kHiddenSlotsBytes = 64;
constexpr uint64_t kHandleHeaderBytes = 128;
constexpr uint64_t kHandleRecordBytes = 32;

// A parameter's handle is this tag, its list's number and its index. Like the real one, it means the same place in the
// list after the list starts again.
constexpr uint64_t kParameterTag = uint64_t{0xC} << 60;
constexpr int kParameterIndexBits = 16;
const ObjectType kParameterType{"parameter"};

struct ThreadsList {
  std::shared_ptr<void*> handle;
};

struct Lists {
  struct Lent {
    ArgumentList* list;
    std::weak_ptr<void*> holder;  // Expires with the thread, which frees the list for another.
  };

  std::vector<Lent> lent;
  absl::flat_hash_map<const void*, Ref<ArgumentList>> by_user_handle;
  uint64_t made = 0;
};

ArgumentList& ListOfThread() {
  std::shared_ptr<void*>& handle = PerThread<ThreadsList>().handle;
  if (handle != nullptr) return Resolve<ArgumentList>(*handle);
  std::vector<Lists::Lent>& lent = PerMachine<Lists>().lent;
  auto spare = std::find_if(lent.begin(), lent.end(), [](const Lists::Lent& entry) { return entry.holder.expired(); });
  if (spare == lent.end()) spare = lent.insert(lent.end(), {&Create<ArgumentList>(), {}});
  handle = std::make_shared<void*>(spare->list->handle);
  spare->holder = handle;
  return *spare->list;
}

bool TakesSyncAddress(const Function& function) {
  const ElfFile* elf = function.binary.elf();
  const bool syncs =
      function.info.mix != Mix::kNone || function.info.cross_core_sync || function.binary.options.inter_core_sync;
  return syncs && ChipHasFftsPlus() && (elf == nullptr || !elf->sync_address_is_implicit);
}

void StoreAddress(char* slot, const void* address) {
  std::memcpy(slot, static_cast<const void*>(&address), kSlotBytes);
}

}  // namespace

ArgumentList::ArgumentList()
    : first_parameter_handle_(kParameterTag | ++PerMachine<Lists>().made << kParameterIndexBits) {
  owned_by_caller = false;
}

ArgumentList& ArgumentList::Adopt() {
  ArgumentList& list = Create<ArgumentList>();
  list.StartInOwnMemory(nullptr);
  return list;
}

ArgumentList& ArgumentList::FromHandle(const void* handle) {
  const auto& by_user_handle = PerMachine<Lists>().by_user_handle;
  const auto entry = by_user_handle.empty() ? by_user_handle.end() : by_user_handle.find(handle);
  return entry != by_user_handle.end() ? *entry->second : Resolve<ArgumentList>(handle);
}

ArgumentList& ArgumentList::StartForThread(const Function& function) {
  ArgumentList& list = ListOfThread();
  list.StartInOwnMemory(&function);
  return list;
}

void ArgumentList::StartInUserMemory(const Function& function, const void* handle, void* memory, uint64_t size) {
  if (size == 0) Refuse(BadArgument(), "actualArgsSize is 0. Get it from aclrtKernelArgsGetMemSize.");
  Ref<ArgumentList>& list = PerMachine<Lists>().by_user_handle[handle];
  if (!list) list = Lookup<ArgumentList>(handle);
  if (!list) list = Make<ArgumentList>();
  list->Start(&function, static_cast<char*>(memory), std::min(size, kMaxArgumentBytes), function.info.argument_count);
}

uint64_t ArgumentList::HandleBytes(const Function& function) {
  return kHandleHeaderBytes + function.info.argument_count * kHandleRecordBytes;
}

uint64_t ArgumentList::MemoryBytes(const Function& function, uint64_t user_bytes) {
  if (user_bytes > UINT32_MAX) RefuseParam("userArgsSize is %d, but a launch's size has 32 bits.", user_bytes);
  return function.on_cpu() ? user_bytes : user_bytes + kHiddenSlotsBytes + function.info.argument_count * kSlotBytes;
}

void ArgumentList::StartInOwnMemory(const Function* function) {
  // Stale bytes in padding could pass for the address of a buffer.
  if (memory_ == own_memory_.data()) std::fill_n(memory_, std::min(size_, capacity_), 0);
  own_memory_.resize(kThreadListBytes);
  Start(function, own_memory_.data(), kThreadListBytes, KernelInfo::kDefaultArgumentCount);
}

void ArgumentList::Start(const Function* function, char* memory, uint64_t capacity, uint32_t max_parameters) {
  const bool on_cpu = function != nullptr && function->on_cpu();
  memory_ = memory;
  capacity_ = capacity;
  max_parameters_ = max_parameters;
  alignment_ = on_cpu ? 1 : kSlotBytes;
  parameters_.clear();
  patches_.clear();
  has_sync_slot_ = function != nullptr && !on_cpu && TakesSyncAddress(*function);
  size_ = has_sync_slot_ ? kSlotBytes : 0;
  needs_overflow_slot_ = !on_cpu;
  has_placeholder_data_ = finalized_ = ready_ = false;
}

uint32_t ArgumentList::Reserve(uint64_t size) {
  const uint64_t offset = (size_ + alignment_ - 1) & ~uint64_t{alignment_ - 1};
  if (size > capacity_ || offset > capacity_ - size) {
    RefuseParam("The argument list has %d bytes, so %d more do not fit at offset %d.", capacity_, size, offset);
  }
  std::fill(memory_ + size_, memory_ + offset, 0);
  size_ = offset + size;
  return static_cast<uint32_t>(offset);
}

void* ArgumentList::AddParameter(uint64_t size, int32_t patch) {
  if (finalized_ || has_placeholder_data_) {
    Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "Parameters cannot be added after %s. Append them all first.",
           finalized_ ? "aclrtKernelArgsFinalize" : "aclrtKernelArgsGetPlaceHolderBuffer");
  }
  if (parameters_.size() == max_parameters_) RefuseParam("The list takes at most %d parameters.", max_parameters_);
  parameters_.push_back({Reserve(size), static_cast<uint32_t>(size), patch});
  return reinterpret_cast<void*>(first_parameter_handle_ + parameters_.size() - 1);
}

const ArgumentList::Parameter& ArgumentList::ParameterOf(const void* parameter) const {
  const uint64_t index = reinterpret_cast<uint64_t>(parameter) - first_parameter_handle_;
  if (index >= parameters_.size()) RefuseHandle(parameter, kParameterType, ACL_ERROR_RT_INVALID_HANDLE, false);
  return parameters_[index];
}

void* ArgumentList::Append(const void* value, uint64_t size) {
  if (size == 0) Refuse(BadArgument(), "The parameter's size is 0.");
  void* parameter = AddParameter(size, -1);
  std::memmove(memory_ + parameters_.back().offset, value, size);
  return parameter;
}

void* ArgumentList::AppendPlaceholder() {
  void* parameter = AddParameter(kSlotBytes, static_cast<int32_t>(patches_.size()));
  patches_.push_back({parameters_.back().offset, 0});
  return parameter;
}

void* ArgumentList::ReservePlaceholderData(const void* parameter, uint64_t size) {
  if (size == 0) Refuse(BadArgument(), "dataSize is 0.");
  const int32_t patch = ParameterOf(parameter).patch;
  if (patch < 0) RefuseParam("The parameter is a value. Add a placeholder with aclrtKernelArgsAppendPlaceHolder.");
  if (finalized_) {
    Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "A placeholder's buffer must be taken before aclrtKernelArgsFinalize.");
  }
  AddOverflowSlot();
  patches_[patch].data_offset = Reserve(size);
  has_placeholder_data_ = true;
  return memory_ + patches_[patch].data_offset;
}

void ArgumentList::Update(const void* parameter, const void* value, uint64_t size) {
  if (size == 0) Refuse(BadArgument(), "The parameter's size is 0.");
  const Parameter& target = ParameterOf(parameter);
  if (target.patch >= 0) RefuseParam("The parameter is a placeholder. Write to its buffer instead.");
  if (target.size != size) RefuseParam("The new value has %d bytes, but the parameter has %d.", size, target.size);
  std::memmove(memory_ + target.offset, value, size);
  ready_ = false;
}

void ArgumentList::AddOverflowSlot() {
  if (!needs_overflow_slot_) return;
  const void* address = OverflowAddress();
  StoreAddress(memory_ + Reserve(kSlotBytes), address);
  needs_overflow_slot_ = false;
}

void ArgumentList::Finalize() {
  CurrentContext();
  AddOverflowSlot();
  if (has_sync_slot_) StoreAddress(memory_, HardwareSyncAddress());
  finalized_ = ready_ = true;
}

void ArgumentList::RejectLaunch() const {
  if (size_ > capacity_) RefuseParam("The argument list needs %d bytes, but has %d.", size_, capacity_);
  RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "The argument list %s.",
                 ready_       ? "is empty"
                 : finalized_ ? "was updated after aclrtKernelArgsFinalize. Finalize it again"
                              : "is not finalized. Call aclrtKernelArgsFinalize");
}

uint64_t LaunchArguments::TotalBytes(uint64_t address_bytes, uint64_t data_bytes, uint64_t max_inputs) {
  if (address_bytes - 1 >= kMaxArgumentBytes || data_bytes - 1 >= kMaxArgumentBytes) {
    RefuseParam("argsSize is %d and hostInfoTotalSize is %d, but each must be from 1 to %d.", address_bytes, data_bytes,
                kMaxArgumentBytes);
  }
  if (max_inputs - 1 >= UINT16_MAX) RefuseParam("hostInfoNum is %d, but must be from 1 to 65535.", max_inputs);
  return address_bytes + data_bytes;
}

LaunchArguments::LaunchArguments(uint64_t address_bytes, uint64_t data_bytes, uint64_t max_inputs, void* memory)
    : size_(TotalBytes(address_bytes, data_bytes, max_inputs)),
      address_bytes_(address_bytes),
      max_inputs_(max_inputs),
      memory_(static_cast<char*>(memory)),
      next_data_(address_bytes_) {}

void LaunchArguments::AppendAddress(const void* address) {
  if (next_address_ + kSlotBytes > address_bytes_) RefuseParam("The %d bytes for addresses are full.", address_bytes_);
  StoreAddress(memory_ + next_address_, address);
  next_address_ += kSlotBytes;
}

void* LaunchArguments::AppendHostInput(uint64_t size) {
  if (inputs_.size() == max_inputs_) RefuseParam("The list takes at most %d host inputs.", max_inputs_);
  if (size == 0 || size > size_ - next_data_) {
    RefuseParam("hostInfoSize is %d, but must be from 1 to the %d bytes that are left.", size, size_ - next_data_);
  }
  char* data = memory_ + next_data_;
  const uint32_t slot = next_address_;
  AppendAddress(data);
  inputs_.push_back({slot, next_data_});
  next_data_ += size;
  return data;
}

void LaunchArguments::Reset() {
  std::memset(memory_, 0, size_);
  next_address_ = 0;
  next_data_ = address_bytes_;
  inputs_.clear();
}

rtArgsEx_t LaunchArguments::Describe() {
  rtArgsEx_t args = {};
  args.args = memory_;
  args.argsSize = size_;
  args.hostInputInfoPtr = inputs_.data();
  args.hostInputInfoNum = static_cast<uint16_t>(inputs_.size());
  args.isNoNeedH2DCopy = inputs_.empty() ? 1 : 0;
  return args;
}

}  // namespace ascend_fake::sim
