// Something that one process exports and others import: a page that they all map, found by a 64-bit id.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "sim/memory/pages.h"

namespace ascend_fake::sim {

enum class ShareKind : uint8_t { kIpcMemory, kPhysicalMemory, kEvent, kNotify };

// Starts as zeros. What is not atomic is written before `id`, and not changed afterwards.
struct ShareRecord {
  std::atomic<uint64_t> id;  // 0 unless it may be imported.
  ShareKind kind;
  bool open_to_all;
  std::atomic<bool> ever_imported;
  std::atomic<uint32_t> pid_count;
  std::array<int32_t, 512> pids;

  struct {
    uint64_t pages_offset;
    uint64_t pages_bytes;
    uint64_t start;  // Of the exported bytes, in the pages.
    uint64_t bytes;
    rtDrvMemProp_t properties;
  } memory;

  // Records are numbered from 1. Each leaves its number in a ring when it has run.
  struct {
    std::atomic<uint64_t> latest;
    std::array<std::atomic<uint64_t>, 128> finished;
  } event;

  struct {
    int32_t physical_device;
    std::atomic<uint32_t> records;
    std::atomic<uint32_t> waiting;
  } notify;
};

class Share : public Counted {
 public:
  // No other process can find it until Publish.
  explicit Share(ShareKind kind);
  ~Share() override;

  // Refuses unless the exporter still offers it, and to this process.
  static Ref<Share> Import(uint64_t id, ShareKind kind);

  // Refuses unless this process offers it.
  static Share& Exported(uint64_t id, ShareKind kind);

  void Publish(bool open_to_all);
  void Withdraw();
  void Allow(absl::Span<const int32_t> pids);

  void SetMemory(Pages& pages);
  Ref<Pages> OpenMemory() const;

  uint64_t id() const { return id_; }  // 0 before Publish.
  bool exported_by_this_process() const { return page_->made_by_this_process(); }
  ShareRecord& record() const { return *record_; }

  // Whether another process has it, or has yet to import it for the first time.
  bool AwaitsPeer() const;

 private:
  explicit Share(Ref<Pages> page);
  void Activate(uint64_t id);

  const Ref<Pages> page_;
  ShareRecord* const record_;
  uint64_t id_ = 0;
  bool is_export_ = false;
};

// An id as the text that callers pass around, and back.
void CheckKeyCapacity(size_t capacity);
void WriteKey(uint64_t id, char* key, size_t capacity);
uint64_t ReadKey(const char* key);

}  // namespace ascend_fake::sim
