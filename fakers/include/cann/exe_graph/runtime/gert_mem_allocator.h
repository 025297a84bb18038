// The allocator behind the execute contexts. The virtual functions are in CANN's order.
//
//   gert::GertMemBlock* block = allocator.Malloc(bytes);
//   block->Free(allocator.GetStreamId());
#pragma once

#include <utility>

#include "exe_graph/runtime/tensor_data.h"
#include "ge/ge_allocator.h"

namespace gert {

class GertMemBlock {
 public:
  virtual ~GertMemBlock() = default;
  virtual void Free(int64_t stream_id) = 0;
  virtual void* GetAddr() = 0;
};

// Tensor memory that frees its block, if it has one, on a given stream.
class GertTensorData {
 public:
  GertTensorData() = default;
  GertTensorData(void* address, size_t size, TensorPlacement placement, int64_t stream_id)
      : data_(address, nullptr, size, placement), stream_id_(stream_id) {}
  GertTensorData(size_t size, TensorPlacement placement, int64_t stream_id, GertMemBlock* block)
      : data_(block == nullptr ? nullptr : block->GetAddr(), nullptr, size, placement),
        block_(block),
        stream_id_(stream_id) {}
  GertTensorData(GertTensorData&& other) noexcept { *this = std::move(other); }
  GertTensorData& operator=(GertTensorData&& other) noexcept {
    GertMemBlock* block = other.Release();
    if (this != &other) Free();
    block_ = block;
    stream_id_ = other.stream_id_;
    data_ = std::move(other.data_);
    return *this;
  }
  ~GertTensorData() { Free(); }

  const TensorData& GetTensorData() const { return data_; }
  TensorData& MutableTensorData() { return data_; }
  TensorAddress GetAddr() const { return data_.GetAddr(); }
  size_t GetSize() const { return data_.GetSize(); }
  TensorPlacement GetPlacement() const { return data_.GetPlacement(); }
  int64_t GetStreamId() const { return stream_id_; }
  GertMemBlock* GetGertMemBlock() const { return block_; }
  GertMemBlock* Release() { return std::exchange(block_, nullptr); }
  ge::graphStatus Free() {
    if (block_ == nullptr) return ge::GRAPH_SUCCESS;
    Release()->Free(stream_id_);
    return data_.SetAddr(nullptr, nullptr);
  }

 private:
  TensorData data_;
  GertMemBlock* block_ = nullptr;
  int64_t stream_id_ = -1;
};

class GertAllocator {
 public:
  GertAllocator() = default;
  GertAllocator(int64_t stream_id, TensorPlacement placement) : stream_id_(stream_id), placement_(placement) {}
  GertAllocator(const GertAllocator&) = delete;
  GertAllocator& operator=(const GertAllocator&) = delete;

  virtual ~GertAllocator() = default;
  virtual GertMemBlock* Malloc(size_t size) = 0;
  virtual GertTensorData MallocTensorData(size_t size) = 0;
  virtual TensorData MallocTensorDataFromL1(size_t size) = 0;
  virtual void Free(GertMemBlock* block) = 0;
  virtual ge::graphStatus FreeAt(int64_t stream_id, GertMemBlock* block) = 0;
  virtual ge::graphStatus ShareFromTensorData(const TensorData& from, GertTensorData& to) = 0;
  virtual int64_t GetStreamNum() = 0;
  virtual ge::graphStatus SetL1Allocator(ge::Allocator* allocator) = 0;
  // Only an allocator with two levels has anything to move.
  virtual ge::graphStatus MoveL2ToL1(GertMemBlock* /*block*/) { return ge::GRAPH_SUCCESS; }

  int64_t GetStreamId() const { return stream_id_; }
  void SetStreamId(int64_t stream_id) { stream_id_ = stream_id; }
  TensorPlacement GetPlacement() const { return placement_; }
  void SetPlacement(TensorPlacement placement) { placement_ = placement; }

 private:
  int64_t stream_id_ = -1;
  TensorPlacement placement_ = kTensorPlacementEnd;
};

}  // namespace gert
