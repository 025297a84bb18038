#include <algorithm>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "sim/dispatch/dispatch.h"

// A program built with ThreadSanitizer may link this library as it was built without it, and then cannot see its
// atomics.
extern "C" __attribute__((weak, visibility("default"))) void __tsan_acquire(void* address);
extern "C" __attribute__((weak, visibility("default"))) void __tsan_release(void* address);

namespace ascend_fake::sim {

std::atomic<StubNode*> current_stubs[2];
__thread void* thread_stubs[2];

namespace {

struct Scope {
  uint64_t id;
  Family family;
  StubNode* node;
  void** thread_slot;  // Says which thread began it, and is followed only by that thread.
  void* hidden_thread_stub;
};

// Guarded by the machine's mutex.
struct Slots {
  std::deque<StubNode> nodes;
  std::vector<StubNode*> spare_nodes;
  StubNode* process[2] = {};
  std::vector<Scope> scopes;
  uint64_t last_scope = 0;
};

Slots& TheSlots() {
  static auto* const slots = new Slots;
  return *slots;
}

size_t Index(Family family) { return static_cast<size_t>(family); }

void TellSanitizer(void (*tell)(void*), StubNode* node) {
  if (tell != nullptr) tell(node);
}

StubNode* NewNode(void* stub, internal::Owned owner) {
  Slots& slots = TheSlots();
  if (slots.spare_nodes.empty()) slots.spare_nodes.push_back(&slots.nodes.emplace_back());
  StubNode* node = slots.spare_nodes.back();
  slots.spare_nodes.pop_back();
  node->stub = stub;
  node->owner = owner;
  node->in_use = true;
  ++node->users;
  TellSanitizer(__tsan_release, node);
  return node;
}

void Publish(Family family) {
  const Slots& slots = TheSlots();
  const auto innermost = std::find_if(slots.scopes.rbegin(), slots.scopes.rend(),
                                      [&](const Scope& scope) { return scope.family == family; });
  current_stubs[Index(family)].store(innermost != slots.scopes.rend() ? innermost->node : slots.process[Index(family)]);
}

// Takes over the caller's count on `node`.
void ReplaceProcessStub(Family family, StubNode* node) {
  {
    const std::lock_guard lock(core.mutex);
    std::swap(TheSlots().process[Index(family)], node);
    Publish(family);
  }
  if (node != nullptr) UnpinStub(node);
}

// A caller that lost a race may have counted a dead node up and down again, so this looks twice.
__attribute__((noinline)) void Retire(StubNode* node) {
  internal::Owned owner;
  {
    const std::lock_guard lock(core.mutex);
    if (node->users.load() != 0 || !std::exchange(node->in_use, false)) return;
    owner = node->owner;
    TheSlots().spare_nodes.push_back(node);
  }
  TellSanitizer(__tsan_acquire, node);
  if (owner.release != nullptr) owner.release(owner.state);
}

}  // namespace

StubNode* PinStub(Family family) {
  for (;;) {
    StubNode* node = current_stubs[Index(family)].load();
    if (node == nullptr) return nullptr;
    ++node->users;
    if (current_stubs[Index(family)].load() == node) {
      TellSanitizer(__tsan_acquire, node);
      return node;
    }
    UnpinStub(node);
  }
}

void UnpinStub(StubNode* node) {
  TellSanitizer(__tsan_release, node);
  if (--node->users == 0) Retire(node);
}

}  // namespace ascend_fake::sim

namespace ascend_fake::internal {

void* InstalledStub(Family family) {
  if (void* own = sim::thread_stubs[sim::Index(family)]) return own;
  const std::lock_guard lock(sim::core.mutex);
  const sim::StubNode* node = sim::current_stubs[sim::Index(family)].load();
  return node != nullptr ? node->stub : nullptr;
}

void SetThreadStub(Family family, void* stub) { sim::thread_stubs[sim::Index(family)] = stub; }

void SetProcessStub(Family family, void* stub, Owned owner) {
  sim::StubNode* node = [&] {
    const std::lock_guard lock(sim::core.mutex);
    return sim::NewNode(stub, owner);
  }();
  sim::ReplaceProcessStub(family, stub != nullptr ? node : nullptr);
  if (stub == nullptr) sim::UnpinStub(node);
}

uint64_t PushStub(Family family, void* stub, Owned owner) {
  const std::lock_guard lock(sim::core.mutex);
  sim::Slots& slots = sim::TheSlots();
  void*& own = sim::thread_stubs[sim::Index(family)];
  slots.scopes.push_back({++slots.last_scope, family, sim::NewNode(stub, owner), &own, std::exchange(own, nullptr)});
  sim::Publish(family);
  return slots.last_scope;
}

void PopStub(uint64_t scope) {
  sim::Scope ended;
  {
    const std::lock_guard lock(sim::core.mutex);
    auto& scopes = sim::TheSlots().scopes;
    const auto found =
        std::find_if(scopes.begin(), scopes.end(), [&](const sim::Scope& open) { return open.id == scope; });
    if (found == scopes.end()) return;
    ended = *found;
    scopes.erase(found);
    sim::Publish(ended.family);
  }
  void*& own = sim::thread_stubs[sim::Index(ended.family)];
  if (&own == ended.thread_slot) own = ended.hidden_thread_stub;
  while (ended.node->owner.release == nullptr && ended.node->users.load() > 1) std::this_thread::yield();
  sim::UnpinStub(ended.node);
}

struct StubRestorer::Saved {
  sim::StubNode* process[2];
  void* thread[2];
};

StubRestorer::StubRestorer() : saved_(new Saved) {
  const std::lock_guard lock(sim::core.mutex);
  for (size_t family = 0; family < 2; ++family) {
    saved_->thread[family] = sim::thread_stubs[family];
    saved_->process[family] = sim::TheSlots().process[family];
    if (saved_->process[family] != nullptr) ++saved_->process[family]->users;
  }
}

StubRestorer::~StubRestorer() {
  for (size_t family = 0; family < 2; ++family) {
    sim::thread_stubs[family] = saved_->thread[family];
    sim::ReplaceProcessStub(static_cast<Family>(family), saved_->process[family]);
  }
  delete saved_;
}

uint32_t NewRecorderId() {
  static std::atomic<uint32_t> last{0};
  return ++last;
}

}  // namespace ascend_fake::internal
