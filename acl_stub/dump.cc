// Dumps of data, arguments and exceptions.
#include "sim/profiling/dump.h"

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "sim/devices/device.h"
#include "sim/dispatch/behaviour.h"

namespace ascend_fake::sim {
namespace {

constexpr size_t kMaxTensors = size_t{1} << 20;

std::string ExceptionFolder(const std::string& root) {
  return (std::filesystem::path(root.empty() ? "./" : root) / "extra-info/data-dump").string();
}

std::string RequireExceptionDump() {
  std::string root = CurrentDumps().exception_path;
  if (root.empty()) RefuseIfStrict(ACL_ERROR_FAILURE, "Exceptions are not dumped. Set dump_scene in aclInit's file.");
  return root;
}

const char* ProblemWith(const acldumpTensorInfo& tensor) {
  if (std::max(tensor.shapeNum, tensor.originShapeNum) > ACL_DUMP_MAX_SHAPE_NUM) return "has more than 25 dimensions";
  if (static_cast<uint32_t>(tensor.type) > ACL_DUMP_TENSOR_WORKSPACE) return "has an unknown type";
  if (tensor.addrType != ACL_DUMP_ADDR_RAW) return "must have the addrType ACL_DUMP_ADDR_RAW";
  if (tensor.placement != ACL_DUMP_PLACEMENT_DEVICE) return "must have the placement ACL_DUMP_PLACEMENT_DEVICE";
  if (tensor.tensorAddr == nullptr) return "has a null tensorAddr";
  return tensor.tensorSize == 0 ? "has a tensorSize of 0" : nullptr;
}

}  // namespace

ACCEPT(aclmdlInitDump, InitialiseModelDump);
ACCEPT(aclmdlSetDump, ConfigureModelDump);
ACCEPT(aclmdlFinalizeDump, FinaliseModelDump);

ACCEPT(aclopStartDumpArgs, [](uint32_t type, const char* path) {
  if (path == nullptr) Refuse(ACL_ERROR_FAILURE, "path is null.");
  if ((type & ACL_OP_DUMP_OP_AICORE_ARGS) == 0) {
    Refuse(ACL_ERROR_FAILURE, "dumpType is %#x, but must hold ACL_OP_DUMP_OP_AICORE_ARGS.", type);
  }
  StartArgumentDump(path);
});
ACCEPT(aclopStopDumpArgs, [](uint32_t type) {
  if ((type & ACL_OP_DUMP_OP_AICORE_ARGS) != 0) StopArgumentDump();
});

// No data is dumped, so there is no callback to keep.
ACCEPT(acldumpRegCallback, [](const void* callback, int32_t flag) {
  if (callback == nullptr) Refuse(ACL_ERROR_FAILURE, "messageCallback is null.");
  if (flag != 0) Refuse(ACL_ERROR_FAILURE, "flag is %d, but must be 0.", flag);
});
ACCEPT(acldumpUnregCallback, [] {});

SIMULATE(acldumpGetPath, [](uint32_t type) -> const char* {
  const DumpSettings dumps = CurrentDumps();
  if (type >= AIC_ERR_BRIEF_DUMP && type <= AIC_ERR_DETAIL_DUMP) return Intern(ExceptionFolder(dumps.exception_path));
  const bool for_data = type == DATA_DUMP || type == OVERFLOW_DUMP;
  return for_data && !dumps.data_path.empty() ? Intern(dumps.data_path) : nullptr;
});
SIMULATE(acldumpGetExceptionInfoPath, [](Address buffer, size_t capacity) {
  if (capacity <= 1) Refuse(ACL_ERROR_INVALID_PARAM, "maxLen is %d, but must be more than 1.", capacity);
  const std::string folder = ExceptionFolder(RequireExceptionDump());
  const std::string path = absl::StrCat(folder, "/", CurrentDeviceId());
  if (capacity <= path.size())
    Refuse(ACL_ERROR_INVALID_PARAM, "maxLen is %d, but %d are needed.", capacity, path.size() + 1);
  CopyText(path, buffer, capacity);
});
ACCEPT(acldumpSaveExceptionInfo,
       [](std::string_view name, const char* /*tag*/, const acldumpTensorInfo* tensors, size_t count) {
         const std::filesystem::path path(name);
         if (name.empty() || std::find(path.begin(), path.end(), "..") != path.end()) {
           Refuse(ACL_ERROR_INVALID_PARAM, "fileName is %s, but must be a name without \"..\".", Quote(name));
         }
         NotNull(tensors, "tensors");
         if (count == 0 || count > kMaxTensors) {
           Refuse(ACL_ERROR_INVALID_PARAM, "tensorCount is %d, but must be from 1 to %d.", count, kMaxTensors);
         }
         RequireExceptionDump();
         for (size_t i = 0; i < count; ++i) {
           if (const char* problem = ProblemWith(tensors[i]))
             Refuse(ACL_ERROR_INVALID_PARAM, "Tensor %d %s.", i, problem);
         }
       });

}  // namespace ascend_fake::sim
