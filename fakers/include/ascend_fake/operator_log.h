// Lets a test read what operator code logs and reports.
//
//   ascend_fake::OperatorLog log;
//   EXPECT_EQ(InferShape(context), ge::GRAPH_FAILED);
//   EXPECT_THAT(log.Text(), HasSubstr("axis 4 is out of range"));
//
// While no OperatorLog exists, logged errors go to standard error and everything else is dropped.
#pragma once

#include <string>
#include <vector>

namespace ascend_fake {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

struct LogEntry {
  LogLevel level;
  std::string code;  // An error report's, such as "EZ0001". Empty for a log line.
  std::string text;
};

// Collects entries from all threads for as long as it lives. Several may exist at once, and each gets every entry.
class OperatorLog {
 public:
  explicit OperatorLog(LogLevel lowest = LogLevel::kDebug);
  OperatorLog(const OperatorLog&) = delete;
  OperatorLog& operator=(const OperatorLog&) = delete;
  ~OperatorLog();

  std::vector<LogEntry> Entries() const;
  // One line an entry, such as "error EZ9999: axis 4 is out of range".
  std::string Text() const;

 private:
  friend class LogReaders;

  LogLevel lowest_;
  std::vector<LogEntry> entries_;
};

}  // namespace ascend_fake
