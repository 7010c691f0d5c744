#include "analyzer/base/error.hpp"

#include <fmt/format.h>

#include <system_error>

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
  return {std::move(where), fmt::format("{}: {}", what, std::generic_category().message(code)),
          std::move(remedy)};
}

std::string file_line(std::string_view file, std::uint64_t line) { return fmt::format("{}:{}", file, line); }

}  // namespace flamewright
