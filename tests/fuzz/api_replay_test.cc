// Runs the API fuzzer's target on seeded random inputs. The target aborts on a wrong result. With files as arguments,
// this runs those instead.
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <random>
#include <string>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace {

void Replay(const std::string& input) {
  LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
}

}  // namespace

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    std::ifstream file(argv[index], std::ios::binary);
    if (!file) return 1;
    Replay({std::istreambuf_iterator<char>(file), {}});
  }
  if (argc > 1) return 0;

  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::string input(400, '\0');
    for (char& byte : input) byte = static_cast<char>(random());
    Replay(input);
  }
  return 0;
}
