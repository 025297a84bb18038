#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <optional>
#include <type_traits>

#include "absl/numeric/int128.h"
#include "sim/memory/builtin_tasks.h"
#include "sim/memory/device_task.h"
#include "sim/memory/features.h"
#include "sim/memory/short_float.h"

namespace ascend_fake::sim {
namespace {

constexpr double kTruncationInDeviations = 2;
constexpr uint64_t kMaxNumbers = uint64_t{1} << 48;

// Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011).
class Philox {
 public:
  using Counter = std::array<uint32_t, 4>;

  Philox(uint64_t seed, const Counter& counter) : seed_(seed), counter_(counter) {}
  const Counter& counter() const { return counter_; }

  uint64_t Bits() {
    Counter x = counter_;
    auto low_key = static_cast<uint32_t>(seed_);
    auto high_key = static_cast<uint32_t>(seed_ >> 32);
    for (int round = 0; round < 10; ++round, low_key += 0x9E3779B9, high_key += 0xBB67AE85) {
      const uint64_t first = uint64_t{0xD2511F53} * x[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * x[2];
      x = {static_cast<uint32_t>(second >> 32) ^ x[1] ^ low_key, static_cast<uint32_t>(second),
           static_cast<uint32_t>(first >> 32) ^ x[3] ^ high_key, static_cast<uint32_t>(first)};
    }
    for (uint32_t& word : counter_) {
      if (++word != 0) break;
    }
    return uint64_t{x[1]} << 32 | x[0];
  }

  // In [0, 1).
  double Uniform() { return std::ldexp(static_cast<double>(Bits() >> 11), -53); }

  double Normal() {
    const double radius = std::sqrt(-2 * std::log(1 - Uniform()));
    return radius * std::cos(2 * M_PI * Uniform());
  }

 private:
  uint64_t seed_;
  Counter counter_;
};

template <typename T>
T Draw(Philox& random, rtRandomNumFuncType function, T first, T second) {
  if constexpr (std::is_integral_v<T>) {
    const uint64_t range = second > first ? static_cast<uint64_t>(second) - static_cast<uint64_t>(first) : 0;
    return static_cast<T>(static_cast<uint64_t>(first) + absl::Uint128High64(absl::uint128(random.Bits()) * range));
  } else {
    const auto a = static_cast<double>(first);
    const auto b = static_cast<double>(second);
    if (function == RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS) {
      const auto value = static_cast<T>(a + (b - a) * random.Uniform());
      return static_cast<double>(value) < b ? value : first;  // Rounding must not reach the open end.
    }
    double deviations = random.Normal();
    while (function == RT_RANDOM_NUM_FUNC_TYPE_TRUNCATED_NORMAL_DIS &&
           std::fabs(deviations) > kTruncationInDeviations) {
      deviations = random.Normal();
    }
    return static_cast<T>(a + b * deviations);
  }
}

bool IsDropout(const rtRandomNumTaskInfo_t& info) {
  return info.randomNumFuncParaInfo.funcType == RT_RANDOM_NUM_FUNC_TYPE_DROPOUT_BITMASK;
}

// The members of the union are laid out alike; a dropout has only the first.
std::array<rtRandomParaInfo_t, 2> ParametersOf(const rtRandomNumTaskInfo_t& info) {
  const auto& both = info.randomNumFuncParaInfo.paramInfo.uniformDisInfo;
  return {both.min, IsDropout(info) ? both.min : both.max};
}

void CheckParameter(const rtRandomParaInfo_t& parameter, size_t value_bytes, const char* name) {
  if (parameter.isAddr > 1) RefuseParam("isAddr of %s is %d. It must be 0 or 1.", name, parameter.isAddr);
  const size_t limit = parameter.isAddr != 0 ? sizeof(void*) : value_bytes;
  if (parameter.size == 0 || parameter.size > limit) {
    RefuseParam("size of %s is %d. It must be from 1 to %d.", name, parameter.size, limit);
  }
}

template <typename T>
class RandomTask : public Action {
 public:
  explicit RandomTask(const rtRandomNumTaskInfo_t& info) : info_(info) {
    if (std::is_integral_v<T> && info.randomNumFuncParaInfo.funcType != RT_RANDOM_NUM_FUNC_TYPE_UNIFORM_DIS) {
      RefuseParam("Only the uniform distribution has integer types. Use a floating-point one.");
    }
    CheckParameter(info.randomSeed, sizeof(uint64_t), "randomSeed");
    CheckParameter(info.randomNum, sizeof(uint64_t), "randomNum");
    for (const rtRandomParaInfo_t& parameter : ParametersOf(info)) CheckParameter(parameter, sizeof(T), "a parameter");
  }

  bool Run(Stream& stream, Task& task) override {
    uint64_t seed = 0;
    uint64_t count = 0;
    std::array<T, 2> values = {};
    const auto parameters = ParametersOf(info_);
    if (!Read(stream, task, info_.randomSeed, seed) || !Read(stream, task, info_.randomNum, count) ||
        !Read(stream, task, parameters[0], values[0]) || !Read(stream, task, parameters[1], values[1])) {
      return true;
    }
    char* counter = DeviceAccess(stream, task, info_.randomCounterAddr, sizeof(Philox::Counter), Mode::kAtomicWrite,
                                 kArgumentBlock);
    if (counter == nullptr) return true;
    count = std::min(count, kMaxNumbers);  // No buffer holds that many, so the access fails without overflowing.
    const uint64_t bytes = IsDropout(info_) ? (count + 7) / 8 : count * sizeof(T);
    char* results = DeviceAccess(stream, task, info_.randomResultAddr, bytes, Mode::kWrite, kDestination);
    if (results == nullptr) return true;

    Philox random(seed, LoadFrom<Philox::Counter>(counter));
    if (IsDropout(info_)) {
      const auto ratio = static_cast<double>(values[0]);
      std::memset(results, 0, bytes);
      for (uint64_t i = 0; i < count; ++i) results[i / 8] |= static_cast<int>(random.Uniform() >= ratio) << i % 8;
    } else {
      for (uint64_t at = 0; at < bytes; at += sizeof(T)) {
        StoreTo(results + at, Draw(random, info_.randomNumFuncParaInfo.funcType, values[0], values[1]));
      }
    }
    StoreTo(counter, random.counter());
    return true;
  }

 private:
  template <typename V>
  static bool Read(Stream& stream, Task& task, const rtRandomParaInfo_t& parameter, V& value) {
    std::array<char, sizeof(parameter.valueOrAddr)> given = {};
    std::memcpy(given.data(), parameter.valueOrAddr, parameter.size);
    const char* bytes = given.data();
    if (parameter.isAddr != 0) {
      const auto* address = LoadFrom<const void*>(reinterpret_cast<const char*>(parameter.valueOrAddr));
      bytes = DeviceAccess(stream, task, address, sizeof(V), Mode::kRead, kArgumentBlock);
    }
    if (bytes != nullptr) value = LoadFrom<V>(bytes);
    return bytes != nullptr;
  }

  const rtRandomNumTaskInfo_t info_;
};

Ref<Action> MakeRandomTask(const rtRandomNumTaskInfo_t& info) {
  switch (info.dataType) {
    case RT_RANDOM_NUM_DATATYPE_INT32:
      return Make<RandomTask<int32_t>>(info);
    case RT_RANDOM_NUM_DATATYPE_INT64:
      return Make<RandomTask<int64_t>>(info);
    case RT_RANDOM_NUM_DATATYPE_UINT32:
      return Make<RandomTask<uint32_t>>(info);
    case RT_RANDOM_NUM_DATATYPE_UINT64:
      return Make<RandomTask<uint64_t>>(info);
    case RT_RANDOM_NUM_DATATYPE_BF16:
      return Make<RandomTask<BFloat16>>(info);
    case RT_RANDOM_NUM_DATATYPE_FP16:
      return Make<RandomTask<Float16>>(info);
    case RT_RANDOM_NUM_DATATYPE_FP32:
      return Make<RandomTask<float>>(info);
    default:
      RefuseParam("dataType is %d, which is no rtRandomNumDataType.", info.dataType);
  }
}

}  // namespace

void GenerateRandomNumbers(const rtRandomNumTaskInfo_t& info, Stream& stream) {
  RequireFeature(MemoryFeature::kRandomTasks);
  const rtRandomNumFuncType function = info.randomNumFuncParaInfo.funcType;
  if (static_cast<uint32_t>(function) >= RT_RANDOM_NUM_FUNC_TYPE_MAX) {
    RefuseParam("funcType is %d. It must be from 0 to 3.", function);
  }
  if (info.randomCounterAddr == nullptr) RefuseParam("randomCounterAddr is null. Give it 16 bytes of device memory.");
  if (info.randomResultAddr == nullptr) RefuseParam("randomResultAddr is null.");
  SubmitUsing(stream, MakeRandomTask(info), info.randomResultAddr, {ToWord(function), ToWord(info.dataType)},
              {{info.randomResultAddr, kDestination}, {info.randomCounterAddr, kArgumentBlock}});
}

}  // namespace ascend_fake::sim
