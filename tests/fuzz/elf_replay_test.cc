// Runs the ELF fuzzer's target on a valid file and on seeded damage to it. The target aborts on a wrong result. With a
// path as its argument, this writes the valid file there instead, as a start for the fuzzer's corpus.
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <random>
#include <string>

#include "tests/kernels/elf_builder.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace {

using ascend_fake::test::ElfBuilder;
using ascend_fake::test::ParameterRecords;
using ascend_fake::test::Record;

std::string ValidFile() {
  const std::string mixed = Record(1, uint32_t{4}) + Record(3, uint16_t{1}, uint16_t{2}) + Record(18, uint32_t{1});
  const std::string debug_info = Record(4, uint16_t{0x0500}, uint16_t{0x0100}, uint64_t{0}, uint64_t{0});
  return ElfBuilder()
      .Function("a_1_mix_aic")
      .Function("a_1_mix_aiv")
      .Function("b")
      .Function("c_7")
      .Variable("v", "12345678")
      .Meta("", Record(4, uint32_t{2}))
      .Meta("a_1_mix_aic", mixed)
      .Meta("b", debug_info + ParameterRecords({{0, 8}, {8, 4}}, 16))
      .Meta("c_7", Record(14, uint32_t{0}, uint64_t{2}) + Record(2, uint32_t{1}))
      .Build(/*code=*/false);
}

void Replay(const std::string& input) {
  LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
}

}  // namespace

int main(int argc, char** argv) {
  const std::string file = ValidFile();
  if (argc > 1) return std::ofstream(argv[1], std::ios::binary) << file ? 0 : 1;

  for (size_t size = 0; size <= file.size(); ++size) Replay(file.substr(0, size));
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string damaged = file;
    for (int edits = 1 + round % 4; edits > 0; --edits) {
      damaged[random() % damaged.size()] = static_cast<char>(random() % 2 == 0 ? 0xFF : random());
    }
    Replay(damaged);
  }
  return 0;
}
