// Exports a function that jumps to another through the dynamic linker. It is assembly because it must be a jump under
// any compiler options: the target then sees the caller's return address, and variadic arguments pass untouched.
#pragma once

#ifdef __aarch64__
#define ASCEND_FAKE_JUMP_TO(target) "hint 34\n b " target  // BTI C
#else
#define ASCEND_FAKE_JUMP_TO(target) "endbr64\n jmp " target "@PLT"
#endif

#define ASCEND_FAKE_JUMP(name, target)                                                    \
  asm(".pushsection .text\n.p2align 4\n.globl " name "\n.type " name ", %function\n" name \
      ":\n"                                                                               \
      ".cfi_startproc\n" ASCEND_FAKE_JUMP_TO(target) "\n.cfi_endproc\n.size " name ", .-" name "\n.popsection");
