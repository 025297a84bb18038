// What ascend_fake/machine.h lets a test do to the machine.
#include <cstring>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "sim/kernels/host_kernel.h"
#include "sim/memory/access.h"
#include "sim/memory/copy.h"
#include "sim/work/scheduler.h"
#include "sim/work/threads.h"

namespace ascend_fake {
namespace {

std::string DescribeAddress(const void* pointer) {
  if (pointer == nullptr) return "null";
  if (std::string handle = sim::DescribeHandle(pointer); !handle.empty()) return handle;
  const sim::Buffer* buffer = sim::FindBuffer(pointer);
  if (buffer == nullptr) return absl::StrFormat("%p", pointer);
  const uint64_t offset = buffer->OffsetOf(pointer);
  return offset == 0 ? sim::Describe(*buffer) : absl::StrCat(sim::Describe(*buffer), " + ", offset);
}

}  // namespace

MachineOptions CurrentOptions() {
  const sim::Lock lock;
  return sim::Options();
}

const Chip& CurrentChip() {
  const sim::Lock lock;
  return sim::ThisChip();
}

uint64_t VirtualTime() {
  const sim::Lock lock;
  return sim::core.host_time_ns;
}

void InjectDeviceFault(int32_t device, int32_t code) {
  const sim::Lock lock;
  if (device < 0 || device >= sim::DeviceCount()) {
    throw std::out_of_range(
        absl::StrFormat("The machine has %d devices, so no device %d.", sim::DeviceCount(), device));
  }
  sim::Device& broken = sim::DeviceAt(device);
  broken.fault = code;
  for (sim::Context* context : broken.contexts) context->sticky_error = code;
  ++sim::core.progress;
}

void Name(const void* buffer_or_handle, std::string_view name) {
  const sim::Lock lock;
  const char* interned = sim::Intern(name);
  if (sim::Buffer* buffer = sim::FindBuffer(buffer_or_handle)) {
    buffer->name = interned;
    sim::WriteLifetime(sim::Kind::kName, buffer->address(), "buffer", buffer->number, interned);
  } else if (!sim::NameHandle(buffer_or_handle, interned)) {
    throw std::invalid_argument(
        absl::StrFormat("%p cannot be named %s: it is no buffer or handle.", buffer_or_handle, sim::Quote(name)));
  }
}

void internal::PeekOrPoke(const void* device, void* host, size_t bytes, bool poke) {
  if (bytes == 0) return;
  const sim::Lock lock;
  char* contents = sim::FindBuffer(device) != nullptr || sim::Lenient() ? sim::Peek(device, bytes) : nullptr;
  if (contents == nullptr) {
    throw std::out_of_range(
        absl::StrFormat("%d bytes at %s are not in a live buffer.", bytes, DescribeAddress(device)));
  }
  poke ? std::memmove(contents, host, bytes) : std::memmove(host, contents, bytes);
  sim::core.progress += poke ? 1 : 0;
}

void internal::Describe(const void* buffer_or_handle, Visitor<std::string_view> receive) {
  const std::string description = [&] {
    const sim::Lock lock;
    return DescribeAddress(buffer_or_handle);
  }();
  receive(description);
}

void internal::ForgetTestState() {
  const sim::Lock lock;
  sim::ForgetKernelDefinitions();
  sim::ForgetRefusals();
  sim::Thread& thread = sim::Here();
  const sim::Thread fresh;
  thread.last_task_id = fresh.last_task_id;
  thread.last_stream_id = fresh.last_stream_id;
  thread.task_tag.clear();
  for (sim::Stream* stream : sim::StreamsByTimeline()) {
    if (stream == nullptr || stream->front != nullptr || stream->role) continue;
    stream->next_task_id = 0;
    stream->error = 0;
  }
}

}  // namespace ascend_fake
