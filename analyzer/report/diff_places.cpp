#include "analyzer/report/diff_places.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/base/text.hpp"
#include "analyzer/query/short_name.hpp"

namespace flamewright {
namespace {

constexpr std::size_t kShortNameCharacters = 48;
constexpr double kMostOfACause = 0.8;

// For a cause in a library or the kernel: a path from the program's one function that leads there, if there
// is one.
const CallPath* path_from_own_caller(const Cause& cause) {
  const auto caller = [](const CallPath& path) -> std::string_view {
    return path.own_code && *path.own_code + 1 < path.names.size() ? path.names[*path.own_code]
                                                                   : std::string_view();
  };
  if (cause.paths.empty() || caller(cause.paths[0]).empty()) return nullptr;
  double percent = 0;
  for (const CallPath& path : cause.paths)
    percent += caller(path) == caller(cause.paths[0]) ? path.percent : 0;
  return percent / cause.percent >= kMostOfACause ? cause.paths.data() : nullptr;
}

std::string comma_source(const SourceLine& source, const QuoteName& quote) {
  return source.file.empty() ? "" : ", " + quote(format_source(source));
}

}  // namespace

std::string brief_name(std::string_view name) {
  return elide(printable(short_name(name)), kShortNameCharacters);
}

std::string format_source(const SourceLine& source) {
  if (source.file.empty()) return {};
  const std::string file =
      elide(printable(source.file.substr(source.file.rfind('/') + 1)), kShortNameCharacters);
  return source.line == 0 ? file : fmt::format("{}:{}", file, source.line);
}

std::string locate_cause(const Comparison& comparison, const Cause& cause, const QuoteName& quote) {
  const NamedChange& function = comparison.functions[cause.function];
  std::string text = quote(brief_name(function.name));
  if (const Presence presence = function.total.presence(); presence != Presence::both)
    text += fmt::format(" ({})", name_of(presence));
  const CallPath* path = path_from_own_caller(cause);
  if (path == nullptr) return text + comma_source(cause.source, quote);
  return text + " under " + quote(brief_name(path->names[*path->own_code])) +
         comma_source(path->own_line, quote);
}

std::string locate_wait(const Wait& wait, const QuoteName& quote) {
  const std::string& call = wait.path.names.back();
  return (call == wait.function ? "" : quote(brief_name(call)) + " under ") +
         quote(brief_name(wait.function)) + comma_source(wait.path.own_line, quote);
}

std::string describe_path(const CallPath& path) {
  constexpr std::size_t kOutermost = 2;
  constexpr std::size_t kInnermost = 4;
  const std::size_t depth = path.names.size();
  const bool own_is_far = path.own_code && *path.own_code + kInnermost < depth;
  const auto kept = [&](std::size_t at) {
    return at < (own_is_far ? 1 : kOutermost) || at + kInnermost >= depth || at == path.own_code;
  };
  std::vector<std::string> shown;
  for (std::size_t at = 0; at < depth; ++at) {
    if (kept(at) || (kept(at - 1) && kept(at + 1))) {
      shown.push_back(brief_name(path.names[at]));
    } else if (kept(at - 1)) {
      shown.emplace_back("…");
    }
  }
  return fmt::format("{}", fmt::join(shown, " › "));
}

std::vector<ShownPath> shown_paths(const Cause& cause) {
  std::vector<ShownPath> shown;
  for (const CallPath& path : cause.paths) {
    std::string text = describe_path(path);
    auto same = std::ranges::find(shown, text, &ShownPath::text);
    if (same == shown.end()) same = shown.insert(same, {&path, std::move(text), 0});
    same->percent += path.percent;
  }
  return shown;
}

}  // namespace flamewright
