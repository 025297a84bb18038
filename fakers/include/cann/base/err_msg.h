// Error reports from operator code. Tests read them through ascend_fake::OperatorLog.
//
//   REPORT_INNER_ERR_MSG("EZ9999", "axis %d is out of range", axis);
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace error_message {

int32_t ReportInnerErrMsg(const char* file, const char* function, uint32_t line, const char* code, const char* format,
                          ...) __attribute__((format(printf, 5, 6)));
int32_t ReportUserDefinedErrMsg(const char* code, const char* format, ...) __attribute__((format(printf, 2, 3)));
int32_t ReportPredefinedErrMsg(const char* code, const std::vector<const char*>& keys,
                               const std::vector<const char*>& values);
int32_t ReportPredefinedErrMsg(const char* code);

// Gives predefined reports their sentences: {"error_info_list": [{"ErrCode": .., "ErrMessage": .., "Arglist": ..}]}.
int32_t RegisterFormatErrorMessage(const char* json, size_t length);

}  // namespace error_message

namespace ge {
using error_message::ReportInnerErrMsg;
using error_message::ReportPredefinedErrMsg;
using error_message::ReportUserDefinedErrMsg;
}  // namespace ge

#define REPORT_INNER_ERR_MSG(...) (void)::error_message::ReportInnerErrMsg(__FILE__, __func__, __LINE__, __VA_ARGS__)
#define REPORT_USER_DEFINED_ERR_MSG(...) (void)::error_message::ReportUserDefinedErrMsg(__VA_ARGS__)
#define REPORT_PREDEFINED_ERR_MSG(...) ::error_message::ReportPredefinedErrMsg(__VA_ARGS__)
#define ASCEND_FAKE_MESSAGES_VARIABLE(number) registered_error_messages_##number
#define ASCEND_FAKE_REGISTER_MESSAGES(number, ...)                              \
  [[maybe_unused]] static const int32_t ASCEND_FAKE_MESSAGES_VARIABLE(number) = \
      ::error_message::RegisterFormatErrorMessage(__VA_ARGS__)
#define REG_FORMAT_ERROR_MSG(json, length) ASCEND_FAKE_REGISTER_MESSAGES(__COUNTER__, json, length)
