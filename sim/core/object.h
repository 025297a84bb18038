// Objects that callers know by a handle. A handle is a number, never followed and never reused.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "sim/core/call.h"

namespace ascend_fake::sim {

// Counted without atomics, as the lock guards it. A destructor may run while the machine ends, so it must not use
// per-machine state.
class Counted {
 public:
  Counted() = default;
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  virtual ~Counted() = default;

  void Retain() { ++references_; }
  void Release() {
    if (--references_ == 0) Delete();
  }
  bool Unshared() const { return references_ == 1; }

 protected:
  // Called when the last reference has gone.
  virtual void Delete();

 private:
  uint32_t references_ = 0;
};

// Intrusive, so that a task in the journal can hold its subject by a plain pointer.
template <typename T>
class Ref {
 public:
  Ref() = default;
  Ref(T* object) : object_(object) {  // NOLINT(google-explicit-constructor)
    if (object_ != nullptr) object_->Retain();
  }
  Ref(const Ref& other) : object_(other.object_) {
    if (object_ != nullptr) object_->Retain();
  }
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <typename U, typename = std::enable_if_t<std::is_base_of_v<T, U>>>
  Ref(const Ref<U>& other) : Ref(other.get()) {}  // NOLINT(google-explicit-constructor)
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) object_->Release();
  }

  T* get() const { return static_cast<T*>(object_); }
  T* operator->() const { return get(); }
  T& operator*() const { return *get(); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  Counted* object_ = nullptr;
};

template <typename T, typename... Args>
Ref<T> Make(Args&&... args) {
  return Ref<T>(new T(std::forward<Args>(args)...));
}

// Each subclass of Object has one: `static inline ObjectType type{"stream", "aclrtDestroyStream"};`.
struct ObjectType {
  const char* name;
  const char* destroyer = nullptr;  // What a `leak` advises calling. Null for a type that is never reported.

  uint64_t tag = 0;  // The top bits of its handles, assigned on first use.
  uint64_t made = 0;
};

class Object : public Counted {
 public:
  // A subclass hides these to change how a `T&` parameter of a behaviour binds: whether null is resolved rather than
  // refused, and how a handle is resolved. One that defines `static T& Adopt()` gets invented handles in permissive
  // mode.
  static constexpr bool kNullIsHandle = false;

  // Drops references that could form a cycle. Called when the machine ends with the object alive.
  virtual void Abandon() {}

  bool alive() const { return handle != nullptr; }

  void* handle = nullptr;  // Null once unregistered.
  void* shown = nullptr;   // What messages and the journal call it: its handle, or the invented one that it stands for.
  const char* given_name = "";  // From Name().
  Origin made = {};
  bool owned_by_caller = true;  // False for what the runtime made for itself, which is neither journalled nor a leak.
};

struct ObjectSlot {
  void* handle;  // Kept after the object has gone, to say where it was destroyed.
  Object* object;
  Origin destroyed;
};

// A handle's bits, from the top: 101, the type's index, the type's serial number, the slot.
inline constexpr int kSlotBits = 21;
inline constexpr int kTypeShift = 54;
inline constexpr uint64_t kHandleTag = uint64_t{5} << 7;

struct ObjectSlots {
  ObjectSlot* slots = nullptr;
  size_t size = 0;
};
ASCEND_FAKE_OWN ObjectSlots object_slots;

Object* LookupAdopted(const void* handle, const ObjectType& type);

// Null unless `handle` is a live T.
template <typename T>
ASCEND_FAKE_INLINE T* Lookup(const void* handle) {
  const auto bits = reinterpret_cast<uint64_t>(handle);
  const size_t slot = bits & ((1U << kSlotBits) - 1);
  if (ABSL_PREDICT_TRUE(bits >> kTypeShift == T::type.tag && slot < object_slots.size)) {
    const ObjectSlot& entry = object_slots.slots[slot];
    if (ABSL_PREDICT_TRUE(entry.handle == handle && entry.object != nullptr)) return static_cast<T*>(entry.object);
  }
  return static_cast<T*>(LookupAdopted(handle, T::type));
}

// Raises `invalid-handle` and refuses with `code`.
[[noreturn]] void RefuseHandle(const void* handle, const ObjectType& type, int32_t code, bool adoptable);

void AdoptAs(Object& object, const ObjectType& type, const void* invented);

template <typename T, typename = void>
inline constexpr bool kAdoptable = false;
template <typename T>
inline constexpr bool kAdoptable<T, std::void_t<decltype(T::Adopt())>> = true;

template <typename T>
__attribute__((cold, noinline)) T& AdoptOrRefuse(const void* handle, int32_t code) {
  if constexpr (kAdoptable<T>) {
    if (Options().adopt_handles) {
      T& object = T::Adopt();
      AdoptAs(object, T::type, handle);
      return object;
    }
  }
  RefuseHandle(handle, T::type, code, kAdoptable<T>);
}

template <typename T>
ASCEND_FAKE_INLINE T& Resolve(const void* handle, int32_t code = ACL_ERROR_RT_INVALID_HANDLE) {
  T* object = Lookup<T>(handle);
  return object != nullptr ? *object : AdoptOrRefuse<T>(handle, code);
}

void RegisterObject(Object& object, ObjectType& type);

// Gives the object a handle, and keeps it alive until Unregister.
template <typename T>
T& Register(const Ref<T>& object) {
  RegisterObject(*object, T::type);
  return *object;
}

template <typename T, typename... Args>
T& Create(Args&&... args) {
  return Register(Make<T>(std::forward<Args>(args)...));
}

// Makes the handle stale, and destroys the object unless a Ref holds it.
void Unregister(Object& object);

// Ends every object, for the end of the machine.
void AbandonObjects();

// Every live object with its type, in no set order.
std::vector<std::pair<Object*, const ObjectType*>> LiveObjects();

// Such as `stream "upload"` or `event 2`, for dead handles too. Empty for what was never a handle.
std::string DescribeHandle(const void* handle);
inline std::string Describe(const Object& object) { return DescribeHandle(object.shown); }

// The user's name for a handle, or null.
const char* NameOfHandle(const void* handle);
bool NameHandle(const void* handle, const char* interned_name);

// Small numbers that the driver hands out, such as stream ids.
class IdPool {
 public:
  uint32_t Take() {
    if (free_.empty()) return next_++;
    const uint32_t id = free_.back();
    free_.pop_back();
    return id;
  }
  void Give(uint32_t id) { free_.push_back(id); }
  uint32_t in_use() const { return next_ - static_cast<uint32_t>(free_.size()); }

 private:
  std::vector<uint32_t> free_;
  uint32_t next_ = 0;
};

}  // namespace ascend_fake::sim
