#include "analyzer/query/short_name.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace flamewright {
namespace {

constexpr std::string_view kAnonymousNamespace = "(anonymous namespace)";
constexpr std::string_view kOperator = "operator";

std::string_view without_rust_hash(std::string_view name) {
  constexpr std::size_t kDigits = 16;
  const std::size_t at = name.rfind("::h");
  const bool hashed = at != std::string_view::npos && name.size() == at + 3 + kDigits &&
                      std::ranges::all_of(name.substr(at + 3), absl::ascii_isxdigit);
  return hashed ? name.substr(0, at) : name;
}

// The length of the bracketed group at the start of `text`, or 0 when it never closes.
std::size_t group_length(std::string_view text, char close) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == text[0]) ++depth;
    const bool arrow = close == '>' && at > 0 && text[at - 1] == '-';
    if (text[at] == close && !arrow && --depth == 0) return at + 1;
  }
  return 0;
}

// The length of the operator's name that starts `text`, such as "operator<<" or "operator new".
std::size_t operator_length(std::string_view text) {
  const std::string_view rest = text.substr(kOperator.size());
  if (rest.starts_with("()")) return kOperator.size() + 2;
  std::size_t end =
      std::min(rest.starts_with(' ') ? rest.find_first_of("(<") : rest.find_first_not_of("<>=-!+*/%&|^~[],"),
               rest.size());
  // In "operator==<int>" the last bracket opens the template's arguments.
  if (end > 1 && rest[end - 1] == '<' && group_length(rest.substr(end - 1), '>') != 0) --end;
  return kOperator.size() + end;
}

bool is_qualifier(std::string_view text) {
  return text.starts_with(" const") || text.starts_with(" volatile") || text.starts_with(" &");
}

}  // namespace

std::string short_name(std::string_view name) {
  const bool cpp_or_rust = name.find("::") != std::string_view::npos || name.ends_with(')');
  // Java's "Lpkg/Type;::<init>", Go's "pkg.(*T).f" and JavaScript's "f (file.js:1)" have brackets of their
  // own.
  const std::size_t bracket = name.find('(');
  const bool spaced = bracket != std::string_view::npos && bracket > 0 && name[bracket - 1] == ' ' &&
                      name.find("::") == std::string_view::npos;
  if (!cpp_or_rust || spaced || name.find('/') < name.find(kOperator)) return std::string(name);

  std::string result;
  std::size_t return_type_end = 0;
  std::string_view rest = without_rust_hash(name);
  while (!rest.empty()) {
    std::size_t length = 1;
    if (rest.starts_with(kAnonymousNamespace)) {
      length = kAnonymousNamespace.size();
      result += "(anon)";
    } else if (rest.starts_with(kOperator)) {
      length = operator_length(rest);
      result += rest.substr(0, length);
    } else if (rest[0] == '<' || rest[0] == '(') {
      length = group_length(rest, rest[0] == '<' ? '>' : ')');
      if (length == 0) return std::string(name);
      // Rust's "<Type as Trait>::method" starts with the part that says most.
      if (rest[0] == '<') result += result.empty() ? rest.substr(0, length) : "<…>";
    } else if (is_qualifier(rest)) {
      length = std::min(rest.find_first_of(" :", 1), rest.size());
    } else if (rest.starts_with(" [clone ")) {
      break;
    } else {
      result += rest[0];
      if (rest[0] == ' ' && !rest.starts_with(" <")) return_type_end = result.size();
    }
    rest.remove_prefix(length);
  }
  return return_type_end < result.size() ? result.substr(return_type_end) : std::string(name);
}

}  // namespace flamewright
