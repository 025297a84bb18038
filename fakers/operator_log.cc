// Includes no CANN header: these definitions also stand in front of a real toolkit's.
#include "ascend_fake/operator_log.h"

#include <algorithm>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <map>
#include <mutex>
#include <sstream>

#include "nlohmann/json.hpp"

namespace ascend_fake {

class LogReaders {
 public:
  // Never destroyed, since operators log from static destructors too.
  static LogReaders& Get() {
    static auto* const readers = new LogReaders;
    return *readers;
  }

  void Add(OperatorLog* log) {
    const std::lock_guard lock(mutex_);
    logs_.push_back(log);
  }

  void Remove(OperatorLog* log) {
    const std::lock_guard lock(mutex_);
    logs_.erase(std::find(logs_.begin(), logs_.end(), log));
  }

  bool Want(LogLevel level) {
    const std::lock_guard lock(mutex_);
    return level == LogLevel::kError ||
           std::any_of(logs_.begin(), logs_.end(), [&](const OperatorLog* log) { return level >= log->lowest_; });
  }

  void Write(const LogEntry& entry) {
    const std::lock_guard lock(mutex_);
    for (OperatorLog* log : logs_) {
      if (entry.level >= log->lowest_) log->entries_.push_back(entry);
    }
    // A report is not printed: operator code logs the same error beside it.
    if (logs_.empty() && entry.level == LogLevel::kError && entry.code.empty()) {
      std::fprintf(stderr, "operator error: %s\n", entry.text.c_str());
    }
  }

  std::vector<LogEntry> Read(const OperatorLog& log) {
    const std::lock_guard lock(mutex_);
    return log.entries_;
  }

 private:
  std::mutex mutex_;
  std::vector<OperatorLog*> logs_;
};

OperatorLog::OperatorLog(LogLevel lowest) : lowest_(lowest) { LogReaders::Get().Add(this); }

OperatorLog::~OperatorLog() { LogReaders::Get().Remove(this); }

std::vector<LogEntry> OperatorLog::Entries() const { return LogReaders::Get().Read(*this); }

std::string OperatorLog::Text() const {
  constexpr const char* kLevels[] = {"debug", "info", "warning", "error"};
  std::string text;
  for (const LogEntry& entry : Entries()) {
    text.append(kLevels[static_cast<int>(entry.level)]).append(entry.code.empty() ? "" : " ").append(entry.code);
    text.append(": ").append(entry.text).append("\n");
  }
  return text;
}

namespace {

// The low bits of CANN's level are ours; the rest choose a log file. Its "event" level is informational.
LogLevel LevelOf(int32_t level) {
  const int32_t severity = level & 0xffff;
  return severity <= static_cast<int32_t>(LogLevel::kError) ? static_cast<LogLevel>(severity) : LogLevel::kInfo;
}

const char* OrEmpty(const char* text) { return text == nullptr ? "" : text; }

std::string Format(const char* format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  std::string text(static_cast<size_t>(std::max(std::vsnprintf(nullptr, 0, OrEmpty(format), again), 0)), '\0');
  va_end(again);
  std::vsnprintf(text.data(), text.size() + 1, OrEmpty(format), arguments);
  return text;
}

// The registered wording of predefined reports.
class Sentences {
 public:
  static Sentences& Get() {
    static auto* const sentences = new Sentences;
    return *sentences;
  }

  void Add(const std::string& code, const std::string& text, const std::string& keys) {
    const std::lock_guard lock(mutex_);
    by_code_[code] = {text, keys};
  }

  // Each %s takes the value of the next key. A code without a sentence gives "key=value, key=value".
  std::string Fill(const std::string& code, const std::map<std::string, std::string>& values) {
    const std::lock_guard lock(mutex_);
    const auto found = by_code_.find(code);
    std::string text;
    if (found == by_code_.end()) {
      for (const auto& [key, value] : values)
        text.append(text.empty() ? "" : ", ").append(key).append("=").append(value);
      return text;
    }
    text = found->second.text;
    std::istringstream keys(found->second.keys);
    size_t place = 0;
    for (std::string key;
         std::getline(keys >> std::ws, key, ',') && (place = text.find("%s", place)) != std::string::npos;) {
      const std::string value = values.count(key) == 0 ? "?" : values.at(key);
      text.replace(place, 2, value);
      place += value.size();
    }
    return text;
  }

 private:
  struct Sentence {
    std::string text;
    std::string keys;  // separated by commas
  };

  std::mutex mutex_;
  std::map<std::string, Sentence> by_code_;
};

int32_t Report(const char* code, const std::string& text) {
  LogReaders::Get().Write({LogLevel::kError, OrEmpty(code), text});
  return 0;
}

}  // namespace

extern "C" int32_t CheckLogLevel(int32_t /*module*/, int32_t level) {
  return LogReaders::Get().Want(LevelOf(level)) ? 1 : 0;
}

extern "C" void DlogRecord(int32_t /*module*/, int32_t level, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  LogReaders::Get().Write({LevelOf(level), "", Format(format, arguments)});
  va_end(arguments);
}

}  // namespace ascend_fake

namespace error_message {

int32_t ReportInnerErrMsg(const char* /*file*/, const char* /*function*/, uint32_t /*line*/, const char* code,
                          const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const std::string text = ascend_fake::Format(format, arguments);
  va_end(arguments);
  return ascend_fake::Report(code, text);
}

int32_t ReportUserDefinedErrMsg(const char* code, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const std::string text = ascend_fake::Format(format, arguments);
  va_end(arguments);
  return ascend_fake::Report(code, text);
}

int32_t ReportPredefinedErrMsg(const char* code, const std::vector<const char*>& keys,
                               const std::vector<const char*>& values) {
  using ascend_fake::OrEmpty;
  if (keys.size() != values.size()) return -1;
  std::map<std::string, std::string> by_key;
  for (size_t i = 0; i < keys.size(); ++i) by_key[OrEmpty(keys[i])] = OrEmpty(values[i]);
  return ascend_fake::Report(code, ascend_fake::Sentences::Get().Fill(OrEmpty(code), by_key));
}

int32_t ReportPredefinedErrMsg(const char* code) { return ReportPredefinedErrMsg(code, {}, {}); }

int32_t RegisterFormatErrorMessage(const char* json, size_t length) {
  try {
    const nlohmann::json messages = nlohmann::json::parse(json, json + length);
    for (const nlohmann::json& message : messages.at("error_info_list")) {
      ascend_fake::Sentences::Get().Add(message.at("ErrCode").get<std::string>(),
                                        message.at("ErrMessage").get<std::string>(), message.value("Arglist", ""));
    }
    return 0;
  } catch (const nlohmann::json::exception& error) {
    ascend_fake::Report("", std::string("cannot register error messages: ") + error.what());
    return -1;
  }
}

}  // namespace error_message
