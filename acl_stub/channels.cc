// TDT channels, datasets and data items.
#include <algorithm>
#include <string_view>

#include "sim/dispatch/behaviour.h"
#include "sim/queues/channel.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxDims = 128;

void CheckDims(const int64_t* dims, size_t count) {
  if ((dims == nullptr) == (count == 0)) return;
  Refuse(ACL_ERROR_INVALID_PARAM, "dimNum is %d, so dims must %sbe null.", count, count == 0 ? "" : "not ");
}

Pipe& PipeWithCapacity(const Channel& channel) {
  if (!channel.has_capacity) Refuse(ACL_ERROR_FEATURE_UNSUPPORTED, "This needs acltdtCreateChannelWithCapacity.");
  return *channel.pipe;
}

// For the getters whose failure is not 0.
int32_t FieldOrUndefined(const void* handle, int32_t TensorDescription::*field) {
  static_assert(int{ACL_DT_UNDEFINED} == int{ACL_TENSOR_DATA_UNDEFINED});
  try {
    return Resolve<DataItem>(NotNull(handle, "dataItem")).description.*field;
  } catch (const Refusal& refusal) {
    RecordRefusal(refusal);
    return ACL_DT_UNDEFINED;
  }
}

}  // namespace

SIMULATE(acltdtCreateDataItem,
         [](int32_t kind, const int64_t* dims, size_t count, int32_t type, void* data, size_t size) {
           CheckDims(dims, count);
           if (count > kMaxDims) Refuse(ACL_ERROR_INVALID_PARAM, "dimNum is %d, but the limit is %d.", count, kMaxDims);
           const bool is_tensor = kind == ACL_TENSOR_DATA_TENSOR;
           if (!is_tensor && dims != nullptr) Refuse(ACL_ERROR_INVALID_PARAM, "An item of type %d has no dims.", kind);
           DataItem& item = Create<DataItem>();
           item.description = {kind, is_tensor ? type : ACL_DT_UNDEFINED, {dims, dims + count}};
           item.data = is_tensor ? data : nullptr;
           item.size = is_tensor ? size : 0;
           return item.handle;
         });
SIMULATE(acltdtDestroyDataItem, [](DataItem& item) {
  if (!item.owned_by_caller) Refuse(ACL_ERROR_INVALID_PARAM, "A received item is destroyed with its dataset.");
  Unregister(item);
});
SIMULATE(acltdtGetTensorTypeFromItem,
         [](const void* item) { return FieldOrUndefined(item, &TensorDescription::kind); });
SIMULATE(acltdtGetDataTypeFromItem,
         [](const void* item) { return FieldOrUndefined(item, &TensorDescription::data_type); });
SIMULATE(acltdtGetDataAddrFromItem, [](DataItem& item) { return item.data; });
SIMULATE(acltdtGetDataSizeFromItem, [](DataItem& item) { return item.size; });
SIMULATE(acltdtGetDimNumFromItem, [](DataItem& item) { return item.description.dims.size(); });
SIMULATE(acltdtGetDimsFromItem, [](DataItem& item, int64_t* dims, size_t count) {
  const std::vector<int64_t>& own = item.description.dims;
  CheckDims(dims, count);
  if (count < own.size()) Refuse(ACL_ERROR_INVALID_PARAM, "dimNum is %d, but the item has %d.", count, own.size());
  std::copy(own.begin(), own.end(), dims);
});

// Only a device's operators slice a tensor or name a dataset.
SIMULATE(acltdtGetSliceInfoFromItem, [](DataItem& /*item*/, size_t& slices, size_t& slice) { slices = slice = 0; });
SIMULATE(acltdtGetDatasetName, [](Dataset& /*dataset*/) { return ""; });

SIMULATE(acltdtCreateDataset, [] { return Create<Dataset>().handle; });
SIMULATE(acltdtDestroyDataset, DestroyDataset);
SIMULATE(acltdtAddDataItem, AddItem);
SIMULATE(acltdtGetDatasetSize, [](Dataset& dataset) { return dataset.items.size(); });
SIMULATE(acltdtGetDataItem, [](Dataset& dataset, size_t index) {
  if (index >= dataset.items.size()) {
    Refuse(ACL_ERROR_INVALID_PARAM, "index is %d, but the dataset has %d items.", index, dataset.items.size());
  }
  return dataset.items[index];
});

SIMULATE(acltdtCreateChannel,
         [](uint32_t device, std::string_view name) { return CreateChannel(device, name, std::nullopt).handle; });
SIMULATE(acltdtCreateChannelWithCapacity, [](uint32_t device, std::string_view name, size_t capacity) {
  return CreateChannel(device, name, capacity).handle;
});
SIMULATE(acltdtDestroyChannel, DestroyChannel);
SIMULATE(acltdtStopChannel, StopChannel);
SIMULATE(acltdtCleanChannel, [](Channel& channel) { PipeWithCapacity(channel).datasets.clear(); });
SIMULATE(acltdtQueryChannelSize,
         [](Channel& channel, size_t& size) { size = PipeWithCapacity(channel).datasets.size(); });
SIMULATE(acltdtSendTensor, SendDataset);
SIMULATE(acltdtReceiveTensor, ReceiveDataset);

}  // namespace ascend_fake::sim
