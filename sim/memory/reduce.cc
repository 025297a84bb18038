#include <algorithm>
#include <type_traits>

#include "sim/memory/builtin_tasks.h"
#include "sim/memory/device_task.h"
#include "sim/memory/short_float.h"

namespace ascend_fake::sim {
namespace {

template <typename T>
void Combine(char* dst, const char* src, uint64_t bytes, rtRecudeKind_t kind) {
  using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
  for (uint64_t at = 0; at + sizeof(T) <= bytes; at += sizeof(T)) {
    const auto old = static_cast<Wide>(LoadFrom<T>(dst + at));  // NOLINT(bugprone-signed-char-misuse)
    auto value = static_cast<Wide>(LoadFrom<T>(src + at));      // NOLINT(bugprone-signed-char-misuse)
    if (kind == RT_MEMCPY_SDMA_AUTOMATIC_ADD) value += old;
    if (kind == RT_MEMCPY_SDMA_AUTOMATIC_MAX) value = std::max(old, value);
    if (kind == RT_MEMCPY_SDMA_AUTOMATIC_MIN) value = std::min(old, value);
    StoreTo(dst + at, static_cast<T>(value));
  }
}

struct Combiner {
  void (*combine)(char*, const char*, uint64_t, rtRecudeKind_t) = nullptr;
  size_t element_bytes = 0;
};

template <typename T>
Combiner CombinerIf(bool chip_has_type) {
  if (!chip_has_type) RefuseIfStrict(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s cannot reduce this type.", ThisChip().name);
  return {Combine<T>, sizeof(T)};
}

Combiner CombinerFor(rtDataType_t type) {
  const Chip& chip = ThisChip();
  const bool has_16_bits = !chip.Is("Ascend910");
  const bool has_integers = has_16_bits && !chip.Is("Ascend310P");
  switch (type) {
    case RT_DATA_TYPE_FP32:
      return CombinerIf<float>(true);
    case RT_DATA_TYPE_FP16:
      return CombinerIf<Float16>(has_16_bits);
    case RT_DATA_TYPE_INT16:
      return CombinerIf<int16_t>(has_16_bits);
    case RT_DATA_TYPE_INT8:
      return CombinerIf<int8_t>(has_integers);
    case RT_DATA_TYPE_INT32:
      return CombinerIf<int32_t>(has_integers);
    case RT_DATA_TYPE_BFP16:
      return CombinerIf<BFloat16>(has_integers && !chip.Is("Ascend310B"));
    case RT_DATA_TYPE_UINT32:
      return CombinerIf<uint32_t>(chip.Is("Ascend950"));
    default:
      if (static_cast<uint32_t>(type) >= RT_DATA_TYPE_END) RefuseParam("type is %d, which is no rtDataType_t.", type);
      Refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s cannot reduce this type.", chip.name);
  }
}

bool MayReduce(Api api) {
  return api == Api::aclrtReduceAsync || api == Api::rtReduceAsync || api == Api::rtReduceAsyncV2 ||
         api == Api::rtReduceAsyncWithCfg || api == Api::rtReduceAsyncWithCfgV2 ||
         api == Api::rtsLaunchReduceAsyncTask || api == Api::rtGeneralCtrl;
}

bool MeetsAnotherReduction(const Stream& stream, const void* dst, uint64_t bytes) {
  const Buffer* buffer = FindBuffer(dst);
  if (buffer == nullptr) return false;
  bool met = false;
  const uint64_t begin = buffer->OffsetOf(dst);
  buffer->shadow.ForEachSegment(begin, begin + bytes, [&](const Shadow::Segment& segment) {
    const Actor& writer = segment.write.actor;
    met = met || (!stream.clock.Knows(writer.moment()) && MayReduce(writer.origin.api));
  });
  return met;
}

}  // namespace

void Reduce(void* dst, const void* src, uint64_t bytes, rtRecudeKind_t kind, rtDataType_t type, Stream& stream) {
  if (bytes == 0 || bytes > kMaxDeviceCopyBytes) {
    RefuseParam("count is %d. It must be from 1 to %d bytes.", bytes, kMaxDeviceCopyBytes);
  }
  if (kind < RT_MEMCPY_SDMA_AUTOMATIC_ADD || kind >= RT_RECUDE_KIND_END) {
    RefuseParam("kind is %d. It must be SUM (10), MAX, MIN or EQUAL (13).", kind);
  }
  const Combiner combiner = CombinerFor(type);
  if ((ToWord(dst) | ToWord(src)) % combiner.element_bytes != 0) {
    RefuseParam("dst (%p) and src (%p) must be multiples of the element size, %d.", dst, src, combiner.element_bytes);
  }
  const Ref<Action> action = Do([=](Stream& running, Task& task) {
    const char* from = DeviceAccess(running, task, src, bytes, Mode::kRead, kSource);
    if (from == nullptr) return;
    // The update is atomic, so reductions into one buffer race with other accesses but not with each other.
    const Mode mode = MeetsAnotherReduction(running, dst, bytes) ? Mode::kAtomicWrite : Mode::kWrite;
    char* to = DeviceAccess(running, task, dst, bytes, mode, kDestination);
    if (to != nullptr) combiner.combine(to, from, bytes, kind);
  });
  SubmitUsing(stream, action, dst, {ToWord(src), bytes, ToWord(kind), ToWord(type)},
              {{dst, kDestination}, {src, kSource}});
}

}  // namespace ascend_fake::sim
