#include "sim/queues/channel.h"

#include <map>

#include "absl/strings/strip.h"
#include "sim/memory/access.h"
#include "sim/memory/copy.h"
#include "sim/queues/waiting.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMinCapacity = 2;
constexpr size_t kMaxCapacity = 8192;
constexpr std::string_view kReceivePrefix = "TF_RECEIVE_";

struct Pipes {
  std::map<std::pair<int32_t, std::string>, Ref<Pipe>> by_device_and_name;
};

std::string Label(const Channel& channel) { return "channel " + Quote(channel.name); }

void CheckTimeoutFor(const Channel& channel, int32_t timeout_ms) {
  if (channel.has_capacity || timeout_ms == kForever) return;
  Refuse(ACL_ERROR_INVALID_PARAM, "timeout is %d, but a channel without a capacity takes only -1.", timeout_ms);
}

void RequireOpen(const Channel& channel) {
  if (!channel.alive()) Refuse(ACL_ERROR_FAILURE, "%s was destroyed during this call.", Capitalised(Label(channel)));
}

void DropReceivedItems(Dataset& dataset) {
  if (!dataset.received) return;
  for (void* handle : std::exchange(dataset.items, {})) {
    if (DataItem* item = Lookup<DataItem>(handle)) Unregister(*item);
  }
}

SentTensor Pack(const DataItem& item) {
  const int32_t kind = item.description.kind;
  if (kind < ACL_TENSOR_DATA_TENSOR || kind > ACL_TENSOR_DATA_ABNORMAL) {
    Refuse(ACL_ERROR_INVALID_PARAM, "%s is of type %d, which cannot be sent.", Capitalised(Describe(item)), kind);
  }
  if (item.size == 0) return {item.description, {}};
  const char* bytes = HostAccess(item.data, item.size, Mode::kRead);
  return {item.description, {bytes, bytes + item.size}};
}

void* Unpack(SentTensor tensor) {
  const Ref<DataItem> item = Make<DataItem>();
  item->owned_by_caller = false;
  item->description = std::move(tensor.description);
  item->received = std::move(tensor.bytes);
  item->size = item->received.size();
  item->data = item->size > 0 ? item->received.data() : nullptr;
  return Register(item).handle;
}

}  // namespace

void AddItem(Dataset& dataset, const DataItem& item) {
  if (dataset.received) Refuse(ACL_ERROR_FEATURE_UNSUPPORTED, "Items cannot be added to a dataset that was received.");
  if (item.data != nullptr) {
    const bool on_device = !OnHost(KindAt(item.data));
    if (dataset.on_device.value_or(on_device) != on_device) {
      Refuse(ACL_ERROR_INVALID_PARAM, "A dataset cannot mix items in host memory and in device memory.");
    }
    dataset.on_device = on_device;
  }
  dataset.items.push_back(item.handle);
}

void DestroyDataset(Dataset& dataset) {
  DropReceivedItems(dataset);
  Unregister(dataset);
}

Channel& CreateChannel(uint32_t device, std::string_view name, std::optional<size_t> capacity) {
  const int32_t device_id = QueueDevice(device);
  if (capacity && name.size() >= RT_MQ_MAX_NAME_LEN) {
    Refuse(ACL_ERROR_INVALID_PARAM, "name has %d bytes, but the limit is %d.", name.size(), RT_MQ_MAX_NAME_LEN - 1);
  }
  if (capacity && (*capacity < kMinCapacity || *capacity > kMaxCapacity)) {
    Refuse(ACL_ERROR_INVALID_PARAM, "capacity is %d, but must be from %d to %d.", *capacity, kMinCapacity,
           kMaxCapacity);
  }
  Channel& channel = Create<Channel>();
  channel.name = name;
  channel.has_capacity = capacity.has_value();
  channel.receives = channel.has_capacity || absl::ConsumePrefix(&name, kReceivePrefix);
  channel.pipe_key = {device_id, std::string(name)};
  Ref<Pipe>& pipe = PerMachine<Pipes>().by_device_and_name[channel.pipe_key];
  if (!pipe) {
    pipe = Make<Pipe>();
    pipe->capacity = capacity.value_or(kMaxCapacity);
  }
  ++pipe->channels;
  channel.pipe = pipe;
  NameHandle(channel.handle, Intern(channel.name));
  return channel;
}

void DestroyChannel(Channel& channel) {
  if (--channel.pipe->channels == 0) PerMachine<Pipes>().by_device_and_name.erase(channel.pipe_key);
  Unregister(channel);
}

void StopChannel(Channel& channel) { channel.stopped = channel.receives && !channel.has_capacity; }

void SendDataset(Channel& channel, Dataset& dataset, int32_t timeout_ms) {
  CheckTimeoutFor(channel, timeout_ms);
  std::vector<SentTensor> tensors;
  tensors.reserve(dataset.items.size());
  for (void* item : dataset.items) tensors.push_back(Pack(Resolve<DataItem>(item)));
  const Ref<Channel> keep = &channel;
  Pipe& pipe = *channel.pipe;
  if (!AwaitOtherEnd([&] { return pipe.datasets.size() < pipe.capacity || !channel.alive(); },
                     [&] { return "room in " + Label(channel); }, timeout_ms, Patience::kExpectsProgress)) {
    RefuseFull(Label(channel));
  }
  RequireOpen(channel);
  pipe.datasets.push_back(std::move(tensors));
  ++core.progress;
}

void ReceiveDataset(Channel& channel, Dataset& dataset, int32_t timeout_ms) {
  CheckTimeoutFor(channel, timeout_ms);
  if (!channel.receives) {
    Refuse(ACL_ERROR_INVALID_PARAM, "%s only sends: its name does not start with %s.", Capitalised(Label(channel)),
           kReceivePrefix);
  }
  if (!dataset.items.empty() && !(dataset.received && channel.has_capacity)) {
    Refuse(ACL_ERROR_INVALID_PARAM, "The dataset has %d items, but must be empty.", dataset.items.size());
  }
  const Ref<Channel> keep_channel = &channel;
  const Ref<Dataset> keep_dataset = &dataset;
  Pipe& pipe = *channel.pipe;
  if (!AwaitOtherEnd([&] { return !pipe.datasets.empty() || channel.stopped || !channel.alive(); },
                     [&] { return "a dataset in " + Label(channel); }, timeout_ms, Patience::kServes)) {
    RefuseEmpty(Label(channel));
  }
  RequireOpen(channel);
  if (!dataset.alive()) Refuse(ACL_ERROR_INVALID_PARAM, "The dataset was destroyed during this call.");
  if (pipe.datasets.empty()) Refuse(ACL_ERROR_FAILURE, "%s was stopped.", Capitalised(Label(channel)));
  DropReceivedItems(dataset);
  dataset.received = true;
  for (SentTensor& tensor : pipe.datasets.front()) dataset.items.push_back(Unpack(std::move(tensor)));
  pipe.datasets.pop_front();
  ++core.progress;
}

}  // namespace ascend_fake::sim
