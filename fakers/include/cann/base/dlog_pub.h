// The log that operator code writes to. Tests read it through ascend_fake::OperatorLog.
//
//   dlog_warn(OP, "rank %d is unusual", rank);
#pragma once

#include <stdint.h>

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3

enum { APP = 33, FE = 39, GE = 45, OP = 63 };

#ifdef __cplusplus
extern "C" {
#endif

// 1 if a message of this level would be kept.
int32_t CheckLogLevel(int32_t module, int32_t level);
void DlogRecord(int32_t module, int32_t level, const char* format, ...);

#ifdef __cplusplus
}
#endif

#define Dlog(module, level, format, ...)                                                                              \
  (CheckLogLevel(module, level) == 1 ? DlogRecord(module, level, "[%s:%d]" format, __FILE__, __LINE__, ##__VA_ARGS__) \
                                     : (void)0)
#define dlog_debug(module, ...) Dlog(module, DLOG_DEBUG, __VA_ARGS__)
#define dlog_info(module, ...) Dlog(module, DLOG_INFO, __VA_ARGS__)
#define dlog_warn(module, ...) Dlog(module, DLOG_WARN, __VA_ARGS__)
#define dlog_error(module, ...) Dlog(module, DLOG_ERROR, __VA_ARGS__)
