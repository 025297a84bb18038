// A tensor's memory. With a manager function the address is a handle that it resolves, shares and frees.
//
//   gert::TensorData borrowed(address, nullptr, bytes, gert::kOnDeviceHbm);
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "graph/error_codes.h"

namespace gert {

enum TensorPlacement : int32_t { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };
enum TensorOperateType : int32_t { kGetTensorAddress, kFreeTensor, kPlusShareCount, kTensorOperateType };

using TensorAddress = void*;
using ConstTensorAddressPtr = const void*;
using TensorAddrManager = ge::graphStatus (*)(TensorAddress handle, TensorOperateType operation, void** address);

class TensorPlacementUtils {
 public:
  static bool IsOnDeviceHbm(TensorPlacement where) { return where == kOnDeviceHbm; }
  static bool IsOnDeviceP2p(TensorPlacement where) { return where == kOnDeviceP2p; }
  static bool IsOnHostFollowing(TensorPlacement where) { return where == kFollowing; }
  static bool IsOnHostNotFollowing(TensorPlacement where) { return where == kOnHost; }
  static bool IsOnDevice(TensorPlacement where) { return IsOnDeviceHbm(where) || IsOnDeviceP2p(where); }
  static bool IsOnHost(TensorPlacement where) { return IsOnHostFollowing(where) || IsOnHostNotFollowing(where); }
};

class TensorData {
 public:
  explicit TensorData(TensorAddress address = nullptr, TensorAddrManager manager = nullptr, size_t size = 0,
                      TensorPlacement placement = kTensorPlacementEnd)
      : state_{address, manager, size, placement} {}
  TensorData(TensorData&& other) noexcept : state_(std::exchange(other.state_, {})) {}
  TensorData& operator=(TensorData&& other) noexcept {
    const State taken = std::exchange(other.state_, {});
    Free();
    state_ = taken;
    return *this;
  }
  ~TensorData() { Free(); }

  TensorAddress GetAddr() const {
    void* address = state_.handle;
    return address == nullptr || Manage(kGetTensorAddress, &address) == ge::GRAPH_SUCCESS ? address : nullptr;
  }
  size_t GetSize() const { return state_.size; }
  TensorPlacement GetPlacement() const { return state_.placement; }
  void SetSize(size_t size) { state_.size = size; }
  void SetPlacement(TensorPlacement placement) { state_.placement = placement; }

  // Borrowed memory stays as it is.
  ge::graphStatus Free() { return state_.manager == nullptr ? ge::GRAPH_SUCCESS : SetAddr(nullptr, nullptr); }

  ge::graphStatus SetAddr(ConstTensorAddressPtr address, TensorAddrManager manager) {
    return Replace({const_cast<void*>(address), manager, state_.size, state_.placement});
  }

  bool IsSharedWith(const TensorData& other) const {
    return state_.handle == other.state_.handle && state_.manager == other.state_.manager &&
           GetSize() == other.GetSize() && GetPlacement() == other.GetPlacement();
  }

  ge::graphStatus ShareFrom(const TensorData& other) {
    if (IsSharedWith(other)) return ge::GRAPH_SUCCESS;
    const ge::graphStatus status = Replace(other.state_);
    return status == ge::GRAPH_SUCCESS ? Manage(kPlusShareCount) : status;
  }

  // Hands the handle and its manager to the caller.
  TensorAddress Release(TensorAddrManager& manager) {
    manager = state_.manager;
    return std::exchange(state_, {}).handle;
  }

 private:
  struct State {
    TensorAddress handle = nullptr;
    TensorAddrManager manager = nullptr;
    size_t size = 0;
    TensorPlacement placement = kTensorPlacementEnd;
    uint32_t reserved = 0;
  };

  ge::graphStatus Manage(TensorOperateType operation, void** address = nullptr) const {
    return state_.manager == nullptr ? ge::GRAPH_SUCCESS : state_.manager(state_.handle, operation, address);
  }
  ge::graphStatus Replace(const State& state) {
    const ge::graphStatus status = Manage(kFreeTensor);
    if (status == ge::GRAPH_SUCCESS) state_ = state;
    return status;
  }

  State state_;
  [[maybe_unused]] uint8_t reserved_[40] = {};
};

}  // namespace gert
