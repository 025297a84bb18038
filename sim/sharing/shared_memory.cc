#include "sim/sharing/shared_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "sim/memory/access.h"
#include "sim/memory/allocation.h"
#include "sim/memory/attributes.h"
#include "sim/memory/features.h"
#include "sim/memory/own_arena.h"
#include "sim/sharing/peers.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kAlignment = 4096;

// Pages of the heap, moved in place into shareable memory. Small buffers on one page have it in common.
class SharedBacking : public Counted {
 public:
  static Ref<SharedBacking> Of(const Buffer& buffer) {
    const uint64_t skew = reinterpret_cast<uintptr_t>(buffer.bytes) % HostPageBytes();
    char* begin = buffer.bytes - skew;
    const auto known = All().find(begin);
    if (known != All().end()) return known->second;
    return Make<SharedBacking>(begin, RoundUpTo(skew + buffer.size, HostPageBytes()));
  }

  SharedBacking(char* first_page, uint64_t bytes) : begin(first_page), pages(Pages::Create(bytes)) {
    char* copy = pages->MapAt(nullptr);
    const absl::Cleanup unmap = [&] { munmap(copy, bytes); };
    // Leaving out pages of zeros keeps a large, mostly unused buffer from taking real memory.
    const std::vector<char> zeros(HostPageBytes());
    for (uint64_t at = 0; at < bytes; at += zeros.size()) {
      if (std::memcmp(begin + at, zeros.data(), zeros.size()) != 0) std::memcpy(copy + at, begin + at, zeros.size());
    }
    pages->MapAt(begin);
    All()[begin] = this;
  }

  ~SharedBacking() override {
    All().erase(begin);
    const std::vector<char> neighbours(begin, begin + (pages->bytes() == HostPageBytes() ? HostPageBytes() : 0));
    MapZeros(begin, pages->bytes());
    std::copy(neighbours.begin(), neighbours.end(), begin);
  }

  char* const begin;
  const Ref<Pages> pages;

 private:
  static std::map<char*, SharedBacking*>& All() {
    static auto* const all = new std::map<char*, SharedBacking*>();
    return *all;
  }
};

struct Exported : Region {
  void Released(Buffer& /*buffer*/) override {
    shares.clear();
    backing = nullptr;
  }

  Ref<SharedBacking> backing;
  std::map<uint64_t, Ref<Share>> shares;
};

struct Imported : Region {
  const char* releaser() const override { return "aclrtIpcMemClose"; }
  void Released(Buffer& buffer) override {
    RetireOwnArena(buffer);
    pages = nullptr;
    share = nullptr;
  }

  Ref<Share> share;
  Ref<Pages> pages;
};

struct Keys {
  std::map<uint64_t, const void*> exports;  // The buffer may have been freed since.
  std::map<uint64_t, std::deque<const void*>> imports;
};

void CheckFlags(uint64_t flags) {
  if (flags > 1) RefuseParam("flags is %d. It must be 0 or 1.", flags);
}

}  // namespace

void ExportMemory(const void* address, uint64_t bytes, char* key, size_t capacity, uint64_t flags) {
  if (bytes == 0) RefuseParam("size is 0.");
  CheckKeyCapacity(capacity);
  CheckFlags(flags);
  CurrentContext();
  RequireFeature(MemoryFeature::kIpc);
  Buffer* buffer = LiveBufferAt(address);
  if (buffer == nullptr || buffer->kind != MemoryKind::kDevice || (buffer->region && !RegionAt<Exported>(address))) {
    RefuseParam("%p is not device memory from aclrtMalloc.", address);
  }
  RequireAllocated(address, bytes, "devPtr");
  const uint64_t offset = buffer->OffsetOf(address);
  if (offset % kAlignment != 0) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "devPtr is at offset %d of %s, which is not a multiple of %d.", offset,
                   Describe(*buffer), kAlignment);
  }

  if (!buffer->region) {
    HostAccess(address, 1, Mode::kAtomicRead);  // Gives a buffer that is still untouched its first contents.
    const auto exported = Make<Exported>();
    exported->backing = SharedBacking::Of(*buffer);
    buffer->region = exported;
  }
  Exported& exported = *RegionAt<Exported>(address);
  if (!exported.backing->pages->made_by_this_process()) RefuseParam("The process that this one forked from shares it.");
  const auto share = Make<Share>(ShareKind::kIpcMemory);
  share->SetMemory(*exported.backing->pages);
  share->record().memory.start = buffer->bytes + offset - exported.backing->begin;
  share->record().memory.bytes = std::min(bytes, buffer->size - offset);
  share->Publish(flags == RT_IPC_MEM_EXPORT_FLAG_DISABLE_PID_VALIDATION);
  exported.shares[share->id()] = share;
  PerMachine<Keys>().exports[share->id()] = address;
  WriteKey(share->id(), key, capacity);
}

void* ImportMemory(const char* key, uint64_t flags) {
  CheckFlags(flags);
  const Device& device = CurrentDevice();
  RequireFeature(MemoryFeature::kIpc);
  const auto imported = Make<Imported>();
  imported->share = Share::Import(ReadKey(key), ShareKind::kIpcMemory);
  imported->pages = imported->share->OpenMemory();

  const auto& memory = imported->share->record().memory;
  Buffer& buffer = ReserveOwnArena(imported->pages->bytes());
  absl::Cleanup retire = [&] { RetireOwnArena(buffer); };
  imported->pages->MapAt(buffer.bytes);
  std::move(retire).Cancel();
  buffer.base += memory.start;
  buffer.bytes += memory.start;
  buffer.size = memory.bytes;
  AllocationRequest request = {memory.bytes};
  request.charged = false;
  StartBuffer(buffer, request, device.id);
  buffer.region = imported;
  PerMachine<Keys>().imports[imported->share->id()].push_back(buffer.address());
  return buffer.address();
}

void CloseSharedMemory(const char* key) {
  RequireFeature(MemoryFeature::kIpc);
  CurrentContext();
  const auto& imports = PerMachine<Keys>().imports;
  const auto found = imports.find(ReadKey(key));
  return found != imports.end() ? CloseImportedMemory(found->second.front()) : CloseExportedMemory(key);
}

void CloseImportedMemory(const void* address) {
  CurrentContext();
  const auto* imported = RegionAt<Imported>(address);
  Buffer* buffer = FindBuffer(address);
  if (imported == nullptr || buffer->address() != address) RefuseParam("%p is not an open import.", address);
  auto& imports = PerMachine<Keys>().imports;
  std::deque<const void*>& open = imports[imported->share->id()];
  open.erase(std::remove(open.begin(), open.end(), address), open.end());
  if (open.empty()) imports.erase(imported->share->id());
  TrustPeersAbout(*buffer);
  Release(*buffer);
}

void CloseExportedMemory(const char* key) {
  CurrentContext();
  const auto entry = PerMachine<Keys>().exports.extract(ReadKey(key));
  if (entry.empty()) RefuseParam("This process has nothing open under the key %s.", Quote(key));
  auto* exported = RegionAt<Exported>(entry.mapped());
  if (exported != nullptr && exported->shares.erase(entry.key()) != 0) TrustPeersAbout(*FindBuffer(entry.mapped()));
}

uint64_t ExportPhysical(PhysicalMemory& memory, uint64_t flags) {
  CheckFlags(flags);
  if (memory.share) RefuseParam("%s is shared already. Use the handle that it has.", Describe(memory));
  if (!memory.pages->made_by_this_process()) RefuseParam("The process that this one forked from owns it.");
  memory.share = Make<Share>(ShareKind::kPhysicalMemory);
  memory.share->SetMemory(*memory.pages);
  memory.share->record().memory.properties = memory.properties;
  memory.share->Publish(flags == RT_VMM_EXPORT_FLAG_DISABLE_PID_VALIDATION);
  return memory.share->id();
}

PhysicalMemory& ImportPhysical(uint64_t id, int32_t device_id) {
  const Device& device = DeviceAt(device_id);
  const Ref<Share> share = Share::Import(id, ShareKind::kPhysicalMemory);
  if (share->exported_by_this_process()) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "This process exported the handle. Import it in another.");
  }
  rtDrvMemProp_t properties = share->record().memory.properties;
  if (properties.side == RT_MEMORY_LOC_DEVICE) properties.devid = device.id;
  auto& memory = Create<PhysicalMemory>(share->OpenMemory(), properties);
  memory.imported = true;
  memory.share = share;
  return memory;
}

}  // namespace ascend_fake::sim
