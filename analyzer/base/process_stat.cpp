#include "analyzer/base/process_stat.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include "analyzer/base/text_file.hpp"
#include "analyzer/base/time.hpp"

namespace flamewright {

ProcessStat::ProcessStat(const std::string& path) {
  const std::string line = try_read_file(path).value_or("");
  // The name before them may hold spaces and brackets.
  fields_ = absl::StrSplit(line.substr(line.rfind(')') + 1), ' ', absl::SkipEmpty());
}

ProcessStat ProcessStat::of_thread(std::int32_t tid) {
  return ProcessStat(fmt::format("/proc/{0}/task/{0}/stat", tid));
}

std::string ProcessStat::text(Field field) const {
  return field - state < std::ssize(fields_) ? fields_[field - state] : "";
}

std::int64_t ProcessStat::number(Field field) const {
  std::int64_t value = 0;
  return absl::SimpleAtoi(text(field), &value) ? value : 0;
}

std::int64_t ProcessStat::nanoseconds(Field field) const {
  return number(field) * (kNanosPerSecond / ::sysconf(_SC_CLK_TCK));
}

}  // namespace flamewright
