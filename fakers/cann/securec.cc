#include "securec.h"

#include <algorithm>
#include <cstdint>

namespace {

bool Usable(size_t capacity) { return capacity != 0 && capacity <= SECUREC_MEM_MAX_LEN; }

bool Overlap(const void* a, const void* b, size_t bytes) {
  const auto x = reinterpret_cast<uintptr_t>(a);
  const auto y = reinterpret_cast<uintptr_t>(b);
  return x != y && std::max(x, y) - std::min(x, y) < bytes;
}

errno_t Copy(void* to, size_t capacity, const void* from, size_t count, bool may_overlap) {
  if (!Usable(capacity)) return ERANGE;
  if (to == nullptr) return EINVAL;
  errno_t error = EOK;
  if (from == nullptr) {
    error = EINVAL_AND_RESET;
  } else if (count > capacity) {
    error = ERANGE_AND_RESET;
  } else if (!may_overlap && Overlap(to, from, count)) {
    error = EOVERLAP_AND_RESET;
  }
  error == EOK ? memmove(to, from, count) : memset(to, 0, capacity);
  return error;
}

// Writes up to `count` characters of `from` at the start of `to`, or after its text.
errno_t CopyString(char* to, size_t capacity, const char* from, size_t count, bool append) {
  if (!Usable(capacity)) return ERANGE;
  if (to == nullptr) return EINVAL;
  const auto reset = [&](errno_t error) {
    to[0] = '\0';
    return error;
  };
  const size_t start = append ? strnlen(to, capacity) : 0;
  if (from == nullptr || start == capacity) return reset(EINVAL_AND_RESET);
  const size_t length = strnlen(from, std::min(count, capacity - start));
  if (start + length == capacity) return reset(ERANGE_AND_RESET);
  if (Overlap(to + start, from, length)) return reset(EOVERLAP_AND_RESET);
  memmove(to + start, from, length);
  to[start + length] = '\0';
  return EOK;
}

}  // namespace

errno_t memset_s(void* to, size_t capacity, int byte, size_t count) {
  if (!Usable(capacity)) return ERANGE;
  if (to == nullptr) return EINVAL;
  memset(to, byte, std::min(count, capacity));
  return count <= capacity ? EOK : ERANGE_AND_RESET;
}

errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t count) {
  return Copy(to, capacity, from, count, false);
}

errno_t memmove_s(void* to, size_t capacity, const void* from, size_t count) {
  return Copy(to, capacity, from, count, true);
}

errno_t strcpy_s(char* to, size_t capacity, const char* from) {
  return CopyString(to, capacity, from, capacity, false);
}

errno_t strncpy_s(char* to, size_t capacity, const char* from, size_t count) {
  return CopyString(to, capacity, from, count, false);
}

errno_t strcat_s(char* to, size_t capacity, const char* from) { return CopyString(to, capacity, from, capacity, true); }

errno_t strncat_s(char* to, size_t capacity, const char* from, size_t count) {
  return CopyString(to, capacity, from, count, true);
}

int vsnprintf_s(char* to, size_t capacity, size_t count, const char* format, va_list arguments) {
  if (to == nullptr || !Usable(capacity)) return -1;
  const bool may_truncate = count < capacity;
  const size_t room = may_truncate ? count + 1 : capacity;
  const int length = format == nullptr ? -1 : vsnprintf(to, room, format, arguments);
  if (length >= 0 && static_cast<size_t>(length) < room) return length;
  if (length < 0 || !may_truncate) to[0] = '\0';
  return -1;
}

int vsprintf_s(char* to, size_t capacity, const char* format, va_list arguments) {
  return vsnprintf_s(to, capacity, capacity, format, arguments);
}

int snprintf_s(char* to, size_t capacity, size_t count, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf_s(to, capacity, count, format, arguments);
  va_end(arguments);
  return length;
}

int sprintf_s(char* to, size_t capacity, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = vsprintf_s(to, capacity, format, arguments);
  va_end(arguments);
  return length;
}
