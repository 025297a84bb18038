// Makes the linker take the half of libascend_fake_fakers.a that was built with this file's std::string.
// pkg-config and CMake pass it with -include.

#pragma once

#ifdef __cplusplus
#if defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
__asm__(".globl ascend_fake_fakers_abi0");
#else
__asm__(".globl ascend_fake_fakers_abi1");
#endif
#endif
