// The interface of a user-supplied device allocator. The virtual functions are in CANN's order.
//
//   ge::MemBlock* block = allocator.Malloc(bytes);
//   block->Free();
#pragma once

#include <cstdlib>
#include <memory>

namespace ge {

class MemBlock;

class Allocator {
 public:
  virtual ~Allocator() = default;
  virtual MemBlock* Malloc(size_t size) = 0;
  virtual void Free(MemBlock* block) = 0;
  virtual MemBlock* MallocAdvise(size_t size, void* /*preferred_address*/) { return Malloc(size); }
};

using AllocatorPtr = std::shared_ptr<Allocator>;

// Goes back to its allocator when the last user frees it.
class MemBlock {
 public:
  MemBlock(Allocator& owner, void* address, size_t size) : owner_(&owner), address_(address), size_(size) {}
  virtual ~MemBlock() = default;

  const void* GetAddr() const { return address_; }
  void* GetAddr() { return address_; }
  size_t GetSize() const { return size_; }
  void SetSize(size_t size) { size_ = size; }
  size_t GetCount() const { return users_; }
  size_t AddCount() { return ++users_; }
  size_t SubCount() { return --users_; }
  void Free() {
    if (GetCount() != 0 && SubCount() == 0) owner_->Free(this);
  }

 private:
  Allocator* owner_;
  void* address_;
  size_t users_ = 1;
  size_t size_;
};

}  // namespace ge
