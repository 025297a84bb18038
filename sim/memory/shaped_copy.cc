#include "sim/memory/shaped_copy.h"

#include <cstring>
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/hash/hash.h"
#include "sim/checks/pinned_source.h"
#include "sim/memory/attributes.h"
#include "sim/memory/copy.h"
#include "sim/memory/device_task.h"

namespace ascend_fake::sim {
namespace {

constexpr uint64_t kMaxWidth = 5'000'000;
constexpr uint64_t kMaxHeight = 5'242'880;
constexpr size_t kMaxBlockingBatch = 4096;

// Each row that is checked for races costs a shadow segment, so a taller rectangle is checked at evenly spaced rows.
constexpr uint64_t kMaxCheckedRows = 256;

using Accessor = absl::FunctionRef<char*(const void* address, uint64_t bytes, Mode mode, int16_t operand)>;

// One end of a 2D copy. The gaps between its rows are not accessed.
class Rows {
 public:
  Rows(const Rectangle& shape, const void* first, uint64_t pitch, Mode mode, int16_t operand)
      : shape_(shape), first_(static_cast<const char*>(first)), pitch_(pitch), mode_(mode), operand_(operand) {
    const Buffer* buffer = FindBuffer(first);
    if (buffer == nullptr) return;
    const uint64_t begin = buffer->OffsetOf(first);
    const uint64_t end = begin + (shape.height - 1) * pitch + shape.width;
    if (!Accessible(*buffer, {HostActor(operand, mode == Mode::kWrite), begin, end})) return;
    all_rows_ = buffer->bytes + begin;
    check_every_ = (shape.height + kMaxCheckedRows - 1) / kMaxCheckedRows;
    // Rows that are written unchecked would otherwise look like the host's doing.
    if (check_every_ > 1 && mode == Mode::kWrite && buffer->kind != MemoryKind::kDevice) NoteHostMayHaveWritten();
  }

  char* At(uint64_t row, Accessor access) const {
    const bool checked = row % check_every_ == 0 || row + 1 == shape_.height;
    return checked ? access(first_ + row * pitch_, shape_.width, mode_, operand_) : all_rows_ + row * pitch_;
  }

 private:
  const Rectangle& shape_;
  const char* first_;
  uint64_t pitch_;
  Mode mode_;
  int16_t operand_;
  char* all_rows_ = nullptr;
  uint64_t check_every_ = 1;
};

bool CopyRows(Rectangle shape, Accessor access) {
  if (shape.dst_pitch == shape.width && shape.src_pitch == shape.width) {
    shape.width *= shape.height;
    shape.height = 1;
  }
  const Rows sources(shape, shape.src, shape.src_pitch, Mode::kRead, kSource);
  const Rows destinations(shape, shape.dst, shape.dst_pitch, Mode::kWrite, kDestination);
  for (uint64_t row = 0; row < shape.height; ++row) {
    const char* from = sources.At(row, access);
    char* to = from != nullptr ? destinations.At(row, access) : nullptr;
    if (to == nullptr) return false;
    std::memmove(to, from, shape.width);
  }
  return true;
}

void CopyRowsNow(const Rectangle& shape, const Stream* drained) {
  CopyRows(shape, HostAccess);
  JournalBlockingTransfer(shape.dst, shape.dst_pitch * shape.height, shape.src, shape.width * shape.height, 0, drained);
}

class RectangleCopy : public Action {
 public:
  RectangleCopy(const Rectangle& shape, bool watches_source) : shape_(shape) {
    if (watches_source && Options().findings.Has(FindingId::kHostBufferRace)) source_hash_ = HashSource();
  }

  bool Run(Stream& stream, Task& task) override {
    if (source_hash_.has_value() && HashSource().value_or(*source_hash_) != *source_hash_) {
      journal::Transfer whole = task.As<journal::Transfer>();
      whole.bytes = SourceExtent();
      whole.source_epoch = source_epoch_;
      ExplainChangedSource(whole, stream.clock);
    }
    const bool copied = CopyRows(shape_, [&](const void* address, uint64_t bytes, Mode mode, int16_t operand) {
      return TaskAccess(stream, task, address, bytes, mode, operand);
    });
    if (!copied) FailTask(stream, task, ACL_ERROR_RT_SYS_DMA);
    return true;
  }

 private:
  uint64_t SourceExtent() const { return (shape_.height - 1) * shape_.src_pitch + shape_.width; }

  std::optional<size_t> HashSource() const {
    const char* rows = FindBuffer(shape_.src) != nullptr ? Peek(shape_.src, SourceExtent()) : nullptr;
    if (rows == nullptr) return std::nullopt;
    size_t hash = 0;
    for (uint64_t row = 0; row < shape_.height; ++row) {
      hash = absl::HashOf(hash, std::string_view(rows + row * shape_.src_pitch, shape_.width));
    }
    return hash;
  }

  const Rectangle shape_;
  const uint32_t source_epoch_ = pinned_write_epoch;
  std::optional<size_t> source_hash_;
};

void CheckRectangle(const Rectangle& shape, rtMemcpyKind_t kind) {
  NotNull(shape.dst, "dst");
  NotNull(shape.src, "src");
  if (shape.width > shape.dst_pitch || shape.width > shape.src_pitch) {
    Refuse(BadArgument(), "width is %d, but the pitches are %d and %d. A row must fit in both.", shape.width,
           shape.dst_pitch, shape.src_pitch);
  }
  const bool known_kind =
      kind == RT_MEMCPY_DEFAULT || (kind >= RT_MEMCPY_HOST_TO_DEVICE && kind <= RT_MEMCPY_DEVICE_TO_DEVICE);
  if (!known_kind) {
    RefuseIfStrict(IsAcl(core.now.origin.api) ? ACL_ERROR_INVALID_PARAM : ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                   "A 2D copy's kind must be HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE or DEFAULT.");
  }
  if (shape.width > kMaxWidth || shape.height > kMaxHeight) {
    RefuseParam("The copy is %d wide and %d high; the limits are %d and %d. Split it.", shape.width, shape.height,
                kMaxWidth, kMaxHeight);
  }
  const uint64_t pitch = std::max(shape.dst_pitch, shape.src_pitch);
  if (shape.height > 1 && pitch > (uint64_t{1} << 48) / shape.height) {
    RefuseParam("%d rows at a pitch of %d do not fit in the address space.", shape.height, pitch);
  }
}

// Whether a location is the host's or a device's. Pageable memory counts as the host's.
rtMemLocationType Side(rtMemLocationType type) {
  return type == RT_MEMORY_LOC_UNREGISTERED || type == RT_MEMORY_LOC_HOST_NUMA ? RT_MEMORY_LOC_HOST : type;
}

rtMemLocationType CheckBatchEnd(const void* address, const rtMemLocation& claimed, size_t index, const char* name) {
  if (address == nullptr) RefuseParam("%s[%d] is null.", name, index);
  const rtMemLocation actual = AttributesOf(address).location;
  const rtMemLocationType side = Side(actual.type);
  if (side != Side(claimed.type) || (side == RT_MEMORY_LOC_DEVICE && actual.id != claimed.id)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID,
                   "%s[%d] has location type %d and id %d, but its attribute says type %d and id %d.", name, index,
                   actual.type, actual.id, claimed.type, claimed.id);
  }
  return side;
}

// Calls `visit` with each entry once it is checked. A refusal leaves the entry's index for the caller.
void ForEachEntry(const Batch& batch, absl::FunctionRef<void(size_t)> visit) {
  size_t unused = 0;
  size_t& failed = batch.failed_index != nullptr ? *batch.failed_index : unused;
  size_t run = 0;
  for (size_t i = 0; i < batch.count; ++i) {
    failed = i;
    if (run + 1 < batch.attr_count && batch.attr_starts[run + 1] == i) ++run;
    const size_t capacity = batch.dst_maxes != nullptr ? batch.dst_maxes[i] : SIZE_MAX;
    if (batch.sizes[i] == 0 || batch.sizes[i] > capacity) {
      RefuseParam("sizes[%d] is %d. It must be from 1 to its destination's capacity.", i, batch.sizes[i]);
    }
    const rtMemLocationType to = CheckBatchEnd(batch.dsts[i], batch.attrs[run].dstLoc, i, "dsts");
    if (to == CheckBatchEnd(batch.srcs[i], batch.attrs[run].srcLoc, i, "srcs")) {
      RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Entry %d is not between the host and a device. Copy it singly.", i);
    }
    visit(i);
  }
  failed = SIZE_MAX;
}

void CheckBatch(const Batch& batch) {
  if (batch.failed_index != nullptr) *batch.failed_index = SIZE_MAX;
  NotNull(batch.dsts, "dsts");
  NotNull(batch.srcs, "srcs");
  NotNull(batch.sizes, "sizes");
  NotNull(batch.attrs, "attrs");
  CheckRunStarts(NotNull(batch.attr_starts, "attrsIdxs"), batch.attr_count, batch.count);
  CurrentContext();
}

void Fill(char* bytes, uint32_t value, uint64_t words) {
  for (uint64_t i = 0; i < words; ++i) StoreTo(bytes + i * sizeof(value), value);
}

void CheckWords(void* dst, uint64_t dst_max, uint64_t words) {
  if (reinterpret_cast<uintptr_t>(NotNull(dst, "ptr")) % sizeof(uint32_t) != 0) {
    Refuse(BadArgument(), "ptr (%p) is not a multiple of 4.", dst);
  }
  if (words > dst_max / sizeof(uint32_t)) {
    Refuse(BadArgument(), "%d words of 4 bytes do not fit in memSize, %d.", words, dst_max);
  }
  const MemoryKind kind = KindAt(dst);
  if (kind == MemoryKind::kPageable || kind == MemoryKind::kManaged) {
    RefuseIfStrict(BadArgument(), "ptr (%p) is neither device nor pinned memory.", dst);
  }
}

void FillNow(void* dst, uint64_t dst_max, uint32_t value, uint64_t words, const Stream* stream) {
  Fill(HostAccess(dst, words * sizeof(value), Mode::kWrite, kDestination), value, words);
  JournalBlockingTransfer(dst, dst_max, nullptr, words * sizeof(value), value, stream);
}

}  // namespace

rtMemcpyKind_t To2dKind(uint32_t acl_or_rts_kind) {
  if (acl_or_rts_kind == RT_MEMCPY_KIND_DEFAULT) return RT_MEMCPY_DEFAULT;
  return acl_or_rts_kind < RT_MEMCPY_KIND_DEFAULT ? static_cast<rtMemcpyKind_t>(acl_or_rts_kind) : RT_MEMCPY_RESERVED;
}

void Copy2d(const Rectangle& rectangle, rtMemcpyKind_t kind) {
  if (rectangle.width == 0 || rectangle.height == 0) return;
  CheckRectangle(rectangle, kind);
  if (kind == RT_MEMCPY_DEVICE_TO_DEVICE) {
    RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "Only aclrtMemcpy2dAsync copies from device to device.");
  }
  const MemoryKind to = KindAt(rectangle.dst);
  const MemoryKind from = KindAt(rectangle.src);
  if ((OnHost(to) && OnHost(from)) || (to == MemoryKind::kDevice && from == MemoryKind::kDevice)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "A blocking 2D copy needs one end on the host and one on a device.");
  }
  AdmitBlockingTransfer();
  CopyRowsNow(rectangle, nullptr);
}

void Copy2dAsync(const Rectangle& rectangle, rtMemcpyKind_t kind, void* stream_handle) {
  if (rectangle.width == 0 || rectangle.height == 0) return;
  CheckRectangle(rectangle, kind);
  const Ref<Stream> stream = &Stream::FromHandle(stream_handle);
  const MemoryKind to = KindAt(rectangle.dst);
  const MemoryKind from = KindAt(rectangle.src);
  if (OnHost(to) && OnHost(from)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "Both ends are host memory. A 2D copy needs one on a device.");
  }
  if (DrainsForPageableCopy(to, from, kind, *stream)) return CopyRowsNow(rectangle, stream.get());
  Admit(*stream, Kind::kCopy);  // May run earlier work, which must come before the source is remembered.
  const Ref<Action> action = Make<RectangleCopy>(rectangle, from == MemoryKind::kPinned && !stream->role);
  QueueTransfer(*stream, rectangle.dst, rectangle.dst_pitch * rectangle.height, rectangle.src,
                rectangle.width * rectangle.height, 0, action);
}

void CheckRunStarts(const size_t* starts, size_t runs, size_t count) {
  if (runs == 0 || runs > count)
    RefuseParam("There are %d indexes for %d entries. Give from 1 to as many.", runs, count);
  if (starts[0] != 0) RefuseParam("The first index is %d, not 0.", starts[0]);
  for (size_t i = 1; i < runs; ++i) {
    if (starts[i] <= starts[i - 1] || starts[i] >= count) {
      RefuseParam("Index %d is %d. It must be above the one before, %d, and below the number of entries, %d.", i,
                  starts[i], starts[i - 1], count);
    }
  }
}

void CopyBatch(const Batch& batch) {
  CheckBatch(batch);
  if (batch.count > kMaxBlockingBatch) {
    RefuseParam("The batch has %d entries; the limit is %d. Split it.", batch.count, kMaxBlockingBatch);
  }
  ForEachEntry(batch, [](size_t /*index*/) {});
  for (size_t i = 0; i < batch.count; ++i) {
    Copy(batch.dsts[i], batch.sizes[i], batch.srcs[i], batch.sizes[i], RT_MEMCPY_DEFAULT);
  }
}

void CopyBatchAsync(const Batch& batch, void* stream) {
  CheckBatch(batch);
  NotNull(batch.dst_maxes, "destMaxs");
  ForEachEntry(batch, [&](size_t i) {
    CopyAsync(batch.dsts[i], batch.dst_maxes[i], batch.srcs[i], batch.sizes[i], RT_MEMCPY_DEFAULT, stream);
  });
}

void SetWords(void* dst, uint64_t dst_max, uint32_t value, uint64_t words) {
  if (words == 0) return;
  CheckWords(dst, dst_max, words);
  AdmitBlockingTransfer();
  FillNow(dst, dst_max, value, words, nullptr);
}

void SetWordsAsync(void* dst, uint64_t dst_max, uint32_t value, uint64_t words, void* stream_handle) {
  if (words == 0) return;
  CheckWords(dst, dst_max, words);
  Stream& stream = Stream::FromHandle(stream_handle);
  RequireOwnStream(stream);
  if (OnHost(KindAt(dst))) return FillNow(dst, dst_max, value, words, &stream);
  const uint64_t bytes = words * sizeof(value);
  QueueTransfer(stream, dst, dst_max, nullptr, bytes, value, Do([=](Stream& running, Task& task) {
                  char* to = DeviceAccess(running, task, dst, bytes, Mode::kWrite, kDestination);
                  if (to != nullptr) Fill(to, value, words);
                }));
}

}  // namespace ascend_fake::sim
