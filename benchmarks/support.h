// What the benchmarks of the runtime share.
#pragma once

#include <malloc.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>

namespace ascend_fake::benchmarks {

// A refused call is quick, so it must never be timed.
inline void Require(int32_t result, const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  if (result == 0) return;
  std::cerr << file << ':' << line << ": the call returned " << result << '\n';
  std::abort();
}

inline double ResidentBytes() {
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace ascend_fake::benchmarks
