#include "sim/core/object.h"

#include <deque>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "sim/checks/findings.h"
#include "sim/core/journal_writer.h"
#include "sim/core/refusal.h"

namespace ascend_fake::sim {

ObjectSlots object_slots;

namespace {

constexpr size_t kMaxSlots = size_t{1} << kSlotBits;
constexpr size_t kMaxTypes = 128;

// A destroyed object's slot rests behind this many others, so that a report can usually say where it was destroyed.
constexpr size_t kRestingSlots = 64;

struct KnownType {
  ObjectType* type;
  uint64_t made_before_machine;
};
KnownType known_types[kMaxTypes];
size_t known_type_count = 0;

struct Table {
  std::vector<ObjectSlot> slots;
  std::deque<uint32_t> free_slots;
};

Table& TheTable() {
  static auto* const table = new Table;
  return *table;
}

struct Aliases {
  absl::flat_hash_map<std::pair<const void*, const ObjectType*>, void*> real_handles;
  absl::flat_hash_map<const void*, const ObjectType*> types;
};

struct Names {
  absl::flat_hash_map<const void*, const char*> by_handle;
};

struct Decoded {
  const ObjectType* type = nullptr;  // Null if it never was a handle.
  int64_t number = 0;                // Not positive if it is from an earlier machine.
  size_t slot = 0;
};

Decoded Decode(const void* handle) {
  const auto bits = reinterpret_cast<uint64_t>(handle);
  const uint64_t index = (bits >> kTypeShift) ^ kHandleTag;
  if (index == 0 || index > known_type_count) return {};
  const KnownType& known = known_types[index];
  const uint64_t serial = (bits & ((uint64_t{1} << kTypeShift) - 1)) >> kSlotBits;
  if (serial == 0 || serial > known.type->made) return {};
  return {known.type, static_cast<int64_t>(serial - known.made_before_machine), bits & (kMaxSlots - 1)};
}

uint32_t TakeObjectSlot() {
  Table& table = TheTable();
  if (table.free_slots.size() > kRestingSlots) {
    const uint32_t slot = table.free_slots.front();
    table.free_slots.pop_front();
    return slot;
  }
  if (table.slots.size() == kMaxSlots) {
    Refuse(ACL_ERROR_RT_RESOURCE_ALLOC_FAIL, "%d handles are alive, which is all that the fake can hold.", kMaxSlots);
  }
  table.slots.push_back({});
  object_slots = {table.slots.data(), table.slots.size()};
  return static_cast<uint32_t>(table.slots.size() - 1);
}

void Journal(Kind kind, const Object& object) {
  if (!object.owned_by_caller || !Journalling()) return;
  const Decoded decoded = Decode(object.handle);
  WriteLifetime(kind, object.shown, decoded.type->name, static_cast<uint32_t>(decoded.number), nullptr);
}

Object* LiveObjectShownAs(const void* handle) {
  const Decoded decoded = Decode(handle);
  if (decoded.slot < object_slots.size && object_slots.slots[decoded.slot].handle == handle) {
    return object_slots.slots[decoded.slot].object;
  }
  const auto& types = PerMachine<Aliases>().types;
  const auto found = types.find(handle);
  return found != types.end() ? LookupAdopted(handle, *found->second) : nullptr;
}

void ExplainHandle(const void* handle, const ObjectType& expected, Finding& finding) {
  const char* function = NameOf(core.now.origin.api);
  const Decoded decoded = Decode(handle);
  if (decoded.type == nullptr) {
    finding.detail = "foreign";
    finding.summary = absl::StrFormat("%s is given a %s handle that the runtime never made.", function, expected.name);
    finding.fix = absl::StrFormat("pass a %s that was created, and check that the variable is set.", expected.name);
  } else if (decoded.number <= 0) {
    finding.detail = "earlier-machine";
    finding.summary = absl::StrFormat("%s is given a %s from an earlier machine.", function, decoded.type->name);
    finding.fix = kEarlierMachineFix;
  } else if (decoded.type != &expected) {
    finding.detail = "wrong-type";
    finding.summary = absl::StrFormat("%s is given %s in place of a %s.", function, finding.object_name, expected.name);
    finding.fix = "check the order of the arguments.";
  } else {
    finding.detail = "destroyed";
    finding.summary = absl::StrFormat("%s is given %s, which was destroyed.", function, finding.object_name);
    finding.fix = absl::StrFormat("destroy the %s once, after its last use.", expected.name);
    if (decoded.slot < object_slots.size && object_slots.slots[decoded.slot].handle == handle) {
      finding.rows += Row("destroy", object_slots.slots[decoded.slot].destroyed);
    }
  }
}

}  // namespace

void Counted::Delete() { delete this; }

void RegisterObject(Object& object, ObjectType& type) {
  if (type.tag == 0) {
    type.tag = kHandleTag | ++known_type_count;
    known_types[known_type_count] = {&type, 0};
  }
  const uint32_t slot = TakeObjectSlot();
  const uint64_t bits = type.tag << kTypeShift | ++type.made << kSlotBits | slot;
  object.handle = object.shown = reinterpret_cast<void*>(bits);
  object.made = core.now.origin;
  object.Retain();
  object_slots.slots[slot] = {object.handle, &object, {}};
  Journal(Kind::kCreate, object);
}

void Unregister(Object& object) {
  if (!object.alive()) return;
  Journal(Kind::kDestroy, object);
  const auto slot = static_cast<uint32_t>(reinterpret_cast<uint64_t>(object.handle) & (kMaxSlots - 1));
  object_slots.slots[slot].object = nullptr;
  object_slots.slots[slot].destroyed = core.now.origin;
  TheTable().free_slots.push_back(slot);
  object.handle = nullptr;
  object.Release();
}

void AbandonObjects() {
  // By index, as abandoning one object may unregister others.
  for (size_t slot = 0; slot < object_slots.size; ++slot) {
    if (const Ref<Object> object = object_slots.slots[slot].object) object->Abandon();
  }
  for (size_t slot = 0; slot < object_slots.size; ++slot) {
    if (Object* object = std::exchange(object_slots.slots[slot].object, nullptr)) {
      object->handle = nullptr;
      object->Release();
    }
  }
  TheTable().slots.clear();
  TheTable().free_slots.clear();
  object_slots = {};
  for (size_t index = 1; index <= known_type_count; ++index) {
    known_types[index].made_before_machine = known_types[index].type->made;
  }
}

std::vector<std::pair<Object*, const ObjectType*>> LiveObjects() {
  std::vector<std::pair<Object*, const ObjectType*>> live;
  for (const ObjectSlot& slot : TheTable().slots) {
    if (slot.object != nullptr) live.emplace_back(slot.object, Decode(slot.handle).type);
  }
  return live;
}

void AdoptAs(Object& object, const ObjectType& type, const void* invented) {
  object.shown = const_cast<void*>(invented);
  if (const char* name = NameOfHandle(invented)) object.given_name = name;
  Aliases& aliases = PerMachine<Aliases>();
  aliases.real_handles[{invented, &type}] = object.handle;
  aliases.types[invented] = &type;
}

Object* LookupAdopted(const void* handle, const ObjectType& type) {
  const Aliases* aliases = per_machine_state<Aliases>;
  if (aliases == nullptr || !Options().adopt_handles) return nullptr;
  const auto found = aliases->real_handles.find({handle, &type});
  if (found == aliases->real_handles.end()) return nullptr;
  const ObjectSlot& slot = object_slots.slots[Decode(found->second).slot];
  return slot.handle == found->second ? slot.object : nullptr;
}

void RefuseHandle(const void* handle, const ObjectType& type, int32_t code, bool adoptable) {
  Finding finding(FindingId::kInvalidHandle);
  finding.first.actor = HostActor();
  finding.object = handle;
  finding.object_name = DescribeHandle(handle);
  finding.rows = Row("use", core.now.origin);
  ExplainHandle(handle, type, finding);
  std::string reason = absl::StrCat(finding.summary, " ", Capitalised(finding.fix),
                                    adoptable ? " Permissive mode accepts this call." : "");
  Raise(std::move(finding));
  ThrowRefusal(code, std::move(reason));
}

const char* NameOfHandle(const void* handle) {
  const Names* names = per_machine_state<Names>;
  if (names == nullptr) return nullptr;
  const auto found = names->by_handle.find(handle);
  return found != names->by_handle.end() ? found->second : nullptr;
}

bool NameHandle(const void* handle, const char* interned_name) {
  const Decoded decoded = Decode(handle);
  if (decoded.type == nullptr && !Options().adopt_handles) return false;
  PerMachine<Names>().by_handle[handle] = interned_name;
  if (Object* object = LiveObjectShownAs(handle)) object->given_name = interned_name;
  WriteLifetime(Kind::kName, handle, decoded.type != nullptr ? decoded.type->name : "handle",
                static_cast<uint32_t>(decoded.number), interned_name);
  return true;
}

std::string DescribeHandle(const void* handle) {
  const Decoded decoded = Decode(handle);
  const ObjectType* type = decoded.type;
  if (const Aliases* aliases = per_machine_state<Aliases>; type == nullptr && aliases != nullptr) {
    const auto found = aliases->types.find(handle);
    if (found != aliases->types.end()) type = found->second;
  }
  if (type == nullptr) return {};
  if (const char* name = NameOfHandle(handle)) return absl::StrCat(type->name, " ", Quote(name));
  if (decoded.type == nullptr) return absl::StrFormat("%s %p", type->name, handle);
  if (decoded.number <= 0) return absl::StrCat("a ", type->name, " of an earlier machine");
  return absl::StrCat(type->name, " ", decoded.number);
}

}  // namespace ascend_fake::sim
