#include "sim/sharing/share.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>
#include <random>
#include <string>

#include "sim/core/refusal.h"
#include "sim/sharing/peers.h"
#include "sim/work/scheduler.h"

namespace ascend_fake::sim {
namespace {

// An id's bits, from the top: the exporter's pid, the page's index, and a random token that tells a stale or mistyped
// id from the page's present one.
constexpr int kIndexShift = 24;
constexpr int kPidShift = 42;
static_assert(kIndexedPages == 1U << (kPidShift - kIndexShift));
static_assert(sizeof(ShareRecord) <= 4096);

constexpr size_t kKeyCapacity = 65;
constexpr size_t kKeyDigits = 16;

// The published and the imported ones. Their destructors use it, so it belongs to the process.
std::multimap<uint64_t, Share*>& Active() {
  static auto* const active = new std::multimap<uint64_t, Share*>();
  return *active;
}

[[noreturn]] void RefuseGone(uint64_t id) {
  RefuseParam("Nothing of this kind is shared as %016x. Its exporter must keep it open, and keep running.", id);
}

}  // namespace

Share::Share(Ref<Pages> page)
    : page_(std::move(page)), record_(reinterpret_cast<ShareRecord*>(page_->MapAt(nullptr))) {}

Share::Share(ShareKind kind) : Share(Pages::CreateIndexed()) {
  record_->kind = kind;
  is_export_ = true;
}

Share::~Share() {
  Withdraw();
  munmap(record_, page_->bytes());
  const auto [first, last] = Active().equal_range(id_);
  const auto self = std::find_if(first, last, [this](const auto& entry) { return entry.second == this; });
  if (self != last) Active().erase(self);
  core.has_peers = !Active().empty();
}

Ref<Share> Share::Import(uint64_t id, ShareKind kind) {
  const auto exporter = static_cast<pid_t>(id >> kPidShift);
  const Ref<Pages> page = Pages::OpenIndexed(exporter, (id >> kIndexShift) % kIndexedPages);
  if (!page) RefuseGone(id);
  Ref<Share> share = new Share(page);
  ShareRecord& record = share->record();
  if (record.id != id || record.kind != kind) RefuseGone(id);
  const auto pids = absl::MakeConstSpan(record.pids).subspan(0, record.pid_count);
  if (!record.open_to_all && exporter != getpid() && std::count(pids.begin(), pids.end(), getpid()) == 0) {
    Refuse(ACL_ERROR_RT_NO_PERMISSION,
           "Process %d has not listed this one, %d, as an importer. It must do so, or export with "
           "DISABLE_PID_VALIDATION.",
           exporter, getpid());
  }
  record.ever_imported = true;
  share->Activate(id);
  return share;
}

Share& Share::Exported(uint64_t id, ShareKind kind) {
  for (auto [entry, last] = Active().equal_range(id); entry != last; ++entry) {
    Share& share = *entry->second;
    if (share.is_export_ && share.exported_by_this_process() && share.record_->kind == kind) return share;
  }
  RefuseParam("This process has exported nothing of this kind as %016x.", id);
}

void Share::Publish(bool open_to_all) {
  const uint64_t index = page_->offset() / page_->bytes();
  const uint64_t token = std::random_device()() % (1U << kIndexShift);
  record_->open_to_all = open_to_all;
  record_->id = static_cast<uint64_t>(getpid()) << kPidShift | index << kIndexShift | token;
  Activate(record_->id);
}

void Share::Activate(uint64_t id) {
  id_ = id;
  Active().emplace(id, this);
  if (std::exchange(core.has_peers, true)) return;
  // Any task may lead to something that a peer sees, so from now on none is put off.
  for (Stream* stream : StreamsByTimeline()) {
    if (stream != nullptr && stream->front != nullptr) RunEagerly(*stream);
  }
}

void Share::Withdraw() {
  if (is_export_ && exported_by_this_process()) record_->id = 0;
}

void Share::Allow(absl::Span<const int32_t> pids) {
  auto& listed = record_->pids;
  if (pids.empty() || pids.size() > listed.size()) {
    RefuseParam("There are %d pids. Give from 1 to %d.", static_cast<int64_t>(pids.size()), listed.size());
  }
  uint32_t count = record_->pid_count;
  for (const int32_t pid : pids) {
    if (std::count(listed.begin(), listed.begin() + count, pid) != 0) continue;
    if (count == listed.size()) RefuseParam("At most %d processes can be listed.", listed.size());
    listed[count++] = pid;
  }
  record_->pid_count = count;
}

void Share::SetMemory(Pages& pages) {
  pages.Share();
  record_->memory.pages_offset = pages.offset();
  record_->memory.pages_bytes = pages.bytes();
}

Ref<Pages> Share::OpenMemory() const {
  Ref<Pages> pages = page_->Sibling(record_->memory.pages_offset, record_->memory.pages_bytes);
  if (record_->id != id_) RefuseGone(id_);  // The exporter freed them just now.
  return pages;
}

bool Share::AwaitsPeer() const {
  return page_->UsedByAnotherProcess() || (record_->id != 0 && !record_->ever_imported);
}

void CheckKeyCapacity(size_t capacity) {
  if (capacity < kKeyCapacity) RefuseParam("len is %d, but a key needs %d bytes.", capacity, kKeyCapacity);
}

void WriteKey(uint64_t id, char* key, size_t capacity) { CopyText(absl::StrFormat("%016x", id), key, capacity); }

uint64_t ReadKey(const char* key) {
  const std::string_view text(key, strnlen(key, 2 * kKeyDigits));
  uint64_t id = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), id, 16).ptr;
  if (text.size() != kKeyDigits || end != key + kKeyDigits) RefuseParam("%s is not an export key.", Quote(text));
  return id;
}

bool PeersMayAct() {
  return std::any_of(Active().begin(), Active().end(), [](const auto& entry) { return entry.second->AwaitsPeer(); });
}

void TellPeers(const Stream& stream, const Task& task) {
  Stamp stamp;
  TakeStamp(stream, task, stamp);
  HostFollows(stamp);
}

void HostFollowsPeers() {
  for (Stream* stream : StreamsByTimeline()) {
    if (stream != nullptr) HostFollows(*stream);
  }
}

void FollowPeers(Stream& stream, const Task& task) {
  HostFollowsPeers();
  FollowHost(stream, task);
}

void TrustPeersAbout(Buffer& buffer) {
  const std::vector<Stream*>& streams = StreamsByTimeline();
  for (const Use& use : buffer.uses) {
    Stream* stream = use.actor.timeline < streams.size() ? streams[use.actor.timeline] : nullptr;
    if (stream != nullptr) HostFollows(*stream);
  }
}

}  // namespace ascend_fake::sim
