// Registering and loading binaries, and what their functions and variables say about themselves.
#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/core/journal_writer.h"
#include "sim/dispatch/behaviour.h"
#include "sim/kernels/binary.h"
#include "sim/kernels/exception_info.h"
#include "sim/kernels/loader.h"
#include "sim/kernels/requests.h"
#include "sim/kernels/symbols.h"

namespace ascend_fake::sim {
namespace {

Binary& LoadDescribed(const rtDevBinary_t& binary, bool indexes_tiling_keys) {
  const uint32_t magic = binary.magic;
  const bool other_magic = magic == RT_DEV_BINARY_MAGIC_ELF_AICPU || magic == RT_DEV_BINARY_MAGIC_PLAIN ||
                           magic == RT_DEV_BINARY_MAGIC_PLAIN_AICPU || magic == RT_DEV_BINARY_MAGIC_PLAIN_AIVEC;
  if (!IsAiCoreElfMagic(magic) && (indexes_tiling_keys || !other_magic)) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "magic is %#x. Use RT_DEV_BINARY_MAGIC_ELF, _ELF_AICUBE or _ELF_AIVEC.",
                   magic);
  }
  return Binary::Load(CopyBinary(binary.data, binary.length), {magic, indexes_tiling_keys});
}

void RegisterDescribed(const rtDevBinary_t& binary, void*& handle, bool indexes_tiling_keys) {
  handle = LoadDescribed(binary, indexes_tiling_keys).handle;
  WriteNote(binary.data, handle);
}

void GetFunctionByName(Binary& binary, std::string_view name, void*& function) {
  function = nullptr;
  const Context* context = FindCurrentContext();
  if (context == nullptr) RefuseParam("The thread has no context to load the binary in. Call aclrtSetDevice first.");
  function = binary.FunctionNamed(name).handle;
  binary.UseOn(context->device);
}

void GetFunctionByKey(Binary& binary, uint64_t tiling_key, void*& function) {
  if (binary.options.for_cpu) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "A CPU binary has no tiling keys.");
  function = nullptr;
  binary.UseOn(CurrentDevice());
  function = binary.FunctionWithKey(tiling_key).handle;
}

// The symbol's value may be anything, so this is arithmetic on numbers.
void* AddressOf(const Function& function, const Extent* code) {
  return code != nullptr ? reinterpret_cast<void*>(ToWord(function.binary.Image().address) + code->offset) : nullptr;
}

// How many 2 KiB lines of the image the instruction cache can take from the code's start.
rtFunctionInfo_t PrefetchInfo(const Function& function, const Extent& code, bool on_vector_core) {
  constexpr uint64_t kLineBytes = 2048;
  const uint64_t cache_bytes = function.on_cpu() ? 0 : on_vector_core ? 16384 : 32768;
  const uint64_t image_bytes = function.binary.Image().size;
  rtFunctionInfo_t info = {};
  info.pcAddr = AddressOf(function, &code);
  info.prefetchCnt = std::min(image_bytes - std::min(code.offset, image_bytes), cache_bytes) / kLineBytes;
  info.mixType = static_cast<uint8_t>(function.info.mix);
  return info;
}

rtKernelDetailInfo_t DetailsOf(const Function& function) {
  const KernelInfo& info = function.info;
  rtKernelDetailInfo_t details = {};
  details.functionInfoNum = info.vector_code ? 2 : 1;
  details.functionInfo[0] = PrefetchInfo(function, info.code, info.type == RT_KERNEL_ATTR_TYPE_VECTOR);
  if (info.vector_code) details.functionInfo[1] = PrefetchInfo(function, *info.vector_code, true);
  return details;
}

void GetFirstAddress(const Function& function, void*& address, uint32_t& prefetch_count) {
  const rtFunctionInfo_t info = DetailsOf(function).functionInfo[0];
  address = info.pcAddr;
  prefetch_count = info.prefetchCnt;
}

Function& FunctionByShape(const void* binary, uint64_t tiling_key, const void* stub, uint32_t flag) {
  if (flag > RT_DYNAMIC_SHAPE_KERNEL) RefuseParam("flag is %d, but must be 0 (static shape) or 1 (dynamic).", flag);
  if (flag == RT_STATIC_SHAPE_KERNEL) return FunctionOfStub(stub);
  return ResolveInRuntime<Binary>(binary).FunctionWithKey(tiling_key, ACL_ERROR_RT_INTERNAL_ERROR);
}

// Cube cores in the top half, vector cores in the bottom.
uint32_t PackedRatio(const KernelInfo& info) {
  if (info.mix == Mix::kCubeOnly) return 1 << 16;
  if (info.mix == Mix::kVectorOnly) return 1;
  if (info.mix == Mix::kNone || info.ratio == 0) return 0;
  return info.mix == Mix::kCubeLeads ? 1 << 16 | info.ratio : info.ratio << 16 | 1;
}

std::vector<std::string_view> BinaryMeta(const Binary& binary, uint32_t type) {
  if (binary.options.for_cpu) RefuseParam("A CPU binary has no meta records.");
  if (type >= RT_BINARY_TYPE_MAX) Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "Binaries have no meta type %d.", type);
  return MetaRecords(binary.elf() != nullptr ? binary.elf()->meta : "", type);
}

std::string_view FunctionMeta(const Function& function, uint32_t type) {
  if (type == RT_FUNCTION_TYPE_INVALID || type > RT_FUNCTION_TYPE_SCHED_MODE_INFO) {
    Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "Functions have no meta type %d.", type);
  }
  const std::vector<std::string_view> records = MetaRecords(function.info.meta, type);
  if (records.empty()) RefuseParam("Kernel %s has no meta record of type %d.", Quote(function.name), type);
  return records.front();
}

void CopyRecord(std::string_view record, void* output, size_t size) {
  if (size != record.size()) RefuseParam("The output has %d bytes, but the record has %d.", size, record.size());
  std::memcpy(NotNull(output, "data"), record.data(), size);
}

void RequireFillFunctions() {
  if (ThisChip().Is("Ascend910") || ThisChip().Is("Ascend310B")) RefuseOnThisChip();
}

}  // namespace

SIMULATE(rtDevBinaryRegister,
         [](const rtDevBinary_t& binary, void*& handle) { RegisterDescribed(binary, handle, false); });
SIMULATE(rtRegisterAllKernel,
         [](const rtDevBinary_t& binary, void*& handle) { RegisterDescribed(binary, handle, true); });
SIMULATE(rtBinaryLoad, [](const rtDevBinary_t& binary, void*& handle) {
  CurrentContext();
  handle = LoadDescribed(binary, true).handle;
});
SIMULATE(rtBinaryLoadWithoutTilingKey, [](const void* data, uint64_t size, void*& handle) {
  std::string bytes = CopyBinary(data, size);
  CurrentContext();
  handle = Binary::Load(std::move(bytes), {0, false}).handle;
});
SIMULATE(rtsBinaryLoadFromFile, [](std::string_view path, const rtLoadBinaryConfig_t* config, void*& handle) {
  handle = LoadBinaryFile(path, config).handle;
});
SIMULATE(rtsBinaryLoadFromData, [](const void* data, uint64_t size, const rtLoadBinaryConfig_t* config, void*& handle) {
  if (data == nullptr) RefuseIfStrict(BadArgument(), "data is null.");
  handle = LoadBinaryData(data, size, config).handle;
});

SIMULATE(rtBinaryUnLoad, [](Binary& binary) { binary.Unload(); });
SAME_AS(rtDevBinaryUnRegister, rtBinaryUnLoad);
SAME_AS(rtsBinaryUnload, rtBinaryUnLoad);

ACCEPT(rtBinaryRegisterToFastMemory, [](Binary&) {});
ACCEPT(rtDependencyRegister, [](Binary&, Binary&) {});
ACCEPT(rtMetadataRegister, [](Binary&, std::string_view metadata) {
  if (metadata.find(',') == std::string_view::npos) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "metadata is %s, with no comma after a library's name.",
                   Quote(metadata));
  }
});

SIMULATE(rtRegKernelLaunchFillFunc, [](std::string_view variable, rtKernelLaunchFillFunc fill) {
  RequireFillFunctions();
  SetVariableFiller(variable, NotNull(fill, "callback"));
});
SIMULATE(rtUnRegKernelLaunchFillFunc, [](std::string_view variable) {
  RequireFillFunctions();
  SetVariableFiller(variable, nullptr);
});
SAME_AS(rtsRegKernelLaunchFillFunc, rtRegKernelLaunchFillFunc);
SAME_AS(rtsUnRegKernelLaunchFillFunc, rtUnRegKernelLaunchFillFunc);

SIMULATE(rtFunctionRegister, [](Binary& binary, const void* stub, std::string_view stub_name, const char* kernel) {
  if (stub == nullptr) RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "stubFunc is null.");
  const char* name = Intern(stub_name);
  kernel = Intern(kernel != nullptr ? kernel : "");
  RegisterStub(binary, stub, name, kernel);
  WriteNote(binary.shown, stub, name, kernel);
});
SIMULATE(rtGetFunctionByName, [](std::string_view stub_name, void*& stub) {
  stub = const_cast<void*>(StubNamed(stub_name));
  WriteNote(Intern(stub_name), stub);
});
SIMULATE(rtQueryFunctionRegistered, [](std::string_view stub_name) { StubNamed(stub_name); });

SIMULATE(rtBinaryGetFunctionByName, GetFunctionByName);
SAME_AS(rtsFuncGetByName, rtBinaryGetFunctionByName);
SIMULATE(rtBinaryGetFunction, GetFunctionByKey);
SAME_AS(rtsFuncGetByEntry, rtBinaryGetFunction);
SIMULATE(rtsRegisterCpuFunc, [](Binary& binary, std::string_view /*entry*/, std::string_view name, void*& function) {
  function = nullptr;
  if (!binary.options.for_cpu) {
    RefuseIfStrict(ACL_ERROR_RT_PARAM_INVALID, "%s was not loaded with the CPU_KERNEL_MODE option.",
                   Capitalised(Describe(binary)));
  }
  binary.UseOn(CurrentDevice());
  function = binary.Declare(name).handle;
});

SIMULATE(rtRegisterFuncSymbol, [](Binary& binary, Address symbol, std::string_view kernel) {
  RegisterFunctionSymbol(binary, symbol, kernel);
});
SIMULATE(rtRegisterVariable, [](Binary& binary, Address variable, std::string_view name, size_t size) {
  RegisterVariable(binary, variable, name, size);
});

SIMULATE(rtsFuncGetName, [](const void* handle, uint32_t capacity, Address name) {
  const std::string_view text = ResolveInRuntime<Function>(handle).kernel_name();
  if (text.size() >= capacity) RefuseParam("maxLen is %d, but the name needs %d bytes.", capacity, text.size() + 1);
  CopyText(text, name, capacity);
});
SIMULATE(rtFunctionGetAttribute, [](Function& function, uint32_t attribute, int64_t& value) {
  if (attribute == RT_FUNCTION_ATTR_KERNEL_TYPE) {
    value = function.info.type;
  } else if (attribute == RT_FUNCTION_ATTR_KERNEL_SCHED_MODE) {
    value = function.info.schedule_mode;
  } else if (attribute == RT_FUNCTION_ATTR_KERNEL_RATIO) {
    function.RequireAiCore();
    const uint32_t ratio = PackedRatio(function.info);
    std::memcpy(&value, &ratio, sizeof(ratio));
  } else {
    RefuseParam("The attribute is %d, but attributes run from 1 to 3.", attribute);
  }
});

SIMULATE(rtsFuncGetAddr, [](Function& function, void*& cube_address, void*& vector_address) {
  const auto [cube, vector] = function.Halves();
  cube_address = AddressOf(function, cube);
  vector_address = AddressOf(function, vector);
});
SIMULATE(rtGetAddrByFun, [](const void* stub, void*& address) {
  const Function& function = FunctionOfStub(stub, ACL_ERROR_RT_KERNEL_LOOKUP);
  address = AddressOf(function, &function.info.code);
});
SIMULATE(rtKernelGetAddrAndPrefCnt, [](const void* binary, uint64_t tiling_key, const void* stub, uint32_t flag,
                                       void*& address, uint32_t& prefetch_count) {
  GetFirstAddress(FunctionByShape(binary, tiling_key, stub, flag), address, prefetch_count);
});
SIMULATE(rtKernelGetAddrAndPrefCntV2,
         [](const void* binary, uint64_t tiling_key, const void* stub, uint32_t flag, rtKernelDetailInfo_t& details) {
           if (tiling_key != kNoKernelKey) details = DetailsOf(FunctionByShape(binary, tiling_key, stub, flag));
         });
SIMULATE(rtGetAddrAndPrefCntWithHandle,
         [](Binary& binary, std::string_view kernel, void*& address, uint32_t& prefetch_count) {
           GetFirstAddress(binary.FunctionNamed(kernel, ACL_ERROR_RT_KERNEL_LOOKUP), address, prefetch_count);
         });

SIMULATE(rtGetBinaryDeviceBaseAddr, [](Binary& binary, void*& address) { address = binary.Image().address; });
SIMULATE(rtGetBinBuffer, [](Binary& binary, uint32_t type, void*& address, uint32_t& size) {
  if (type != RT_BIN_HOST_ADDR && type != RT_BIN_DEVICE_ADDR) RefuseParam("type is %d, but must be 1 or 2.", type);
  const DeviceSpan span =
      type == RT_BIN_DEVICE_ADDR ? binary.Image() : DeviceSpan{binary.bytes().data(), binary.bytes().size()};
  address = span.address;
  size = static_cast<uint32_t>(span.size);
});
SIMULATE(rtsBinaryGetDevAddress, [](void* binary, void** address, uint32_t* size) {
  return face::rtGetBinBuffer(binary, RT_BIN_DEVICE_ADDR, address, size);
});

SIMULATE(rtBinaryGetMetaNum,
         [](Binary& binary, uint32_t type, size_t& count) { count = BinaryMeta(binary, type).size(); });
SIMULATE(rtBinaryGetMetaInfo, [](Binary& binary, uint32_t type, size_t count, Address outputs, Address sizes) {
  const std::vector<std::string_view> records = BinaryMeta(binary, type);
  if (count != records.size()) RefuseParam("numOfMeta is %d, but there are %d records.", count, records.size());
  for (size_t index = 0; index < count; ++index) {
    CopyRecord(records[index], static_cast<void**>(outputs)[index], static_cast<size_t*>(sizes)[index]);
  }
});
SIMULATE(rtFunctionGetMetaInfoSize,
         [](Function& function, uint32_t type, size_t& size) { size = FunctionMeta(function, type).size(); });
SIMULATE(rtFunctionGetMetaInfo, [](Function& function, uint32_t type, Address output, uint32_t size) {
  CopyRecord(FunctionMeta(function, type), output, size);
});

SIMULATE(rtBinarySetExceptionCallback, [](Binary& binary, rtOpExceptionCallback callback, void* user_data) {
  binary.exception_callback = NotNull(callback, "callback");
  binary.exception_user_data = user_data;
});
SIMULATE(rtGetFuncHandleFromExceptionInfo, [](const rtExceptionInfo_t& exception, void*& function) {
  function = FunctionOfException(exception.expandInfo).shown;
});

// These serve the offline task builder of the Nano chips, or nothing any more.
CHIP_LACKS(rtGetElfOffset, [] { RefuseOnThisChip(); });
CHIP_LACKS(rtGetTaskBufferLen, [] { RefuseOnThisChip(); });
CHIP_LACKS(rtTaskBuild, [] { RefuseOnThisChip(); });
CHIP_LACKS(rtKernelConfigDump, [] { RefuseOnThisChip(); });
CHIP_LACKS(rtSetKernelReportCallback, [] { RefuseOnThisChip(); });

}  // namespace ascend_fake::sim
