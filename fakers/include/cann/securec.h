// Bounds-checked memory and string functions.
//
//   if (memcpy_s(to, capacity, from, bytes) != EOK) return ge::GRAPH_FAILED;
//
// On failure the destination is zeroed (memory) or emptied (strings) if it is usable; the code then ends in _AND_RESET.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EOK 0
#define EINVAL_AND_RESET 150
#define ERANGE_AND_RESET 162
#define EOVERLAP_AND_RESET 182
#define SECUREC_MEM_MAX_LEN 0x7fffffffUL
#define SECUREC_STRING_MAX_LEN 0x7fffffffUL

typedef int errno_t;

#ifdef __cplusplus
extern "C" {
#endif

errno_t memset_s(void* to, size_t capacity, int byte, size_t count);
errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t count);
errno_t memmove_s(void* to, size_t capacity, const void* from, size_t count);
errno_t strcpy_s(char* to, size_t capacity, const char* from);
errno_t strncpy_s(char* to, size_t capacity, const char* from, size_t count);
errno_t strcat_s(char* to, size_t capacity, const char* from);
errno_t strncat_s(char* to, size_t capacity, const char* from, size_t count);

// These give the length written, or -1. The snprintf forms keep the first `count` characters of a longer text.
int sprintf_s(char* to, size_t capacity, const char* format, ...) __attribute__((format(printf, 3, 4)));
int vsprintf_s(char* to, size_t capacity, const char* format, va_list arguments);
int snprintf_s(char* to, size_t capacity, size_t count, const char* format, ...) __attribute__((format(printf, 4, 5)));
int vsnprintf_s(char* to, size_t capacity, size_t count, const char* format, va_list arguments);

#ifdef __cplusplus
}
#endif
