#include "analyzer/base/error.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "analyzer/base/invoking_user.hpp"
#include "analyzer/base/setting.hpp"

namespace flamewright {

std::string Problem::describe() const {
  std::string text = where.empty() ? what : fmt::format("{}: {}", where, what);
  if (!remedy.empty()) text += "\n" + remedy;
  return text;
}

Error::Error(Problem problem) : std::runtime_error(problem.describe()), problem_(std::move(problem)) {}

Error::Error(std::string where, std::string what, std::string remedy)
    : Error(Problem{std::move(where), std::move(what), std::move(remedy)}) {}

Error system_error(int code, std::string where, std::string_view what, std::string remedy) {
  if ((code == EACCES || code == EPERM) && acts_as_invoking_user()) {
    if (!remedy.empty()) remedy += '\n';
    remedy +=
        fmt::format("Under sudo, files are opened and commands are run with your own rights. {} uses root's.",
                    Setting::stay_root);
  }
  return {std::move(where), fmt::format("{}: {}", what, std::generic_category().message(code)),
          std::move(remedy)};
}

std::string file_line(std::string_view file, std::uint64_t line) { return fmt::format("{}:{}", file, line); }

}  // namespace flamewright
