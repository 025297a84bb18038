// TDT channels, which carry datasets of tensors. Channels of one name on one device are ends of the same pipe, which
// is how a test plays the device.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/object.h"

namespace ascend_fake::sim {

struct TensorDescription {
  int32_t kind = ACL_TENSOR_DATA_TENSOR;
  int32_t data_type = ACL_DT_UNDEFINED;
  std::vector<int64_t> dims;
};

struct SentTensor {
  TensorDescription description;
  std::vector<char> bytes;
};

class DataItem : public Object {
 public:
  static inline ObjectType type{"data item", "acltdtDestroyDataItem"};

  TensorDescription description;
  void* data = nullptr;  // The caller's, or `received`.
  size_t size = 0;
  std::vector<char> received;
};

class Dataset : public Object {
 public:
  static inline ObjectType type{"dataset", "acltdtDestroyDataset"};

  std::vector<void*> items;       // Handles, as the caller may destroy an item that it added.
  std::optional<bool> on_device;  // Where the items' data is, once one has any.
  bool received = false;          // Then it owns its items.
};

struct Pipe : Counted {
  std::deque<std::vector<SentTensor>> datasets;
  size_t capacity = 0;
  int channels = 0;
};

class Channel : public Object {
 public:
  static inline ObjectType type{"channel", "acltdtDestroyChannel"};

  std::string name;
  std::pair<int32_t, std::string> pipe_key;
  Ref<Pipe> pipe;
  bool has_capacity = false;  // Those without are the older kind, with fewer operations.
  bool receives = false;
  bool stopped = false;
};

void AddItem(Dataset& dataset, const DataItem& item);
void DestroyDataset(Dataset& dataset);

Channel& CreateChannel(uint32_t device, std::string_view name, std::optional<size_t> capacity);
void DestroyChannel(Channel& channel);

// Ends the waits of a receiving channel without a capacity, and does nothing to others.
void StopChannel(Channel& channel);

void SendDataset(Channel& channel, Dataset& dataset, int32_t timeout_ms);
void ReceiveDataset(Channel& channel, Dataset& dataset, int32_t timeout_ms);

}  // namespace ascend_fake::sim
