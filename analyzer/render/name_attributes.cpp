#include "analyzer/render/name_attributes.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "analyzer/base/spelling.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/query/pattern.hpp"

namespace flamewright {
namespace {

std::string unquoted(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

// Reads `name=value name="other value"`. Throws Error, without a place, at the first that is malformed.
void add_extra_attributes(absl::string_view text, NameAttributes& target) {
  static const Pattern kXmlName(R"(^(xlink:|xml:)?[A-Za-z_][\w.-]*$)");
  while (!(text = absl::StripLeadingAsciiWhitespace(text)).empty()) {
    const std::size_t equals = text.find('=');
    const std::string name(absl::StripAsciiWhitespace(text.substr(0, equals)));
    if (equals == absl::string_view::npos || !kXmlName.matches(name) || name == "xmlns")
      throw Error({}, fmt::format("'{}' is not an attribute with a value", name),
                  "Write it like rel=\"no opener\".");
    text = absl::StripLeadingAsciiWhitespace(text.substr(equals + 1));
    const bool quoted = absl::ConsumePrefix(&text, "\"");
    const std::size_t end = text.find(quoted ? '"' : ' ');
    if (quoted && end == absl::string_view::npos)
      throw Error({}, fmt::format("the value of '{}' has no closing quote", name));
    target.attributes[name] = std::string(text.substr(0, end));
    text.remove_prefix(end == absl::string_view::npos ? text.size() : end + 1);
  }
}

void add_setting(const std::string& setting, NameAttributes& target) {
  const std::size_t equals = setting.find('=');
  const std::string key = unquoted(setting.substr(0, equals));
  if (equals == std::string::npos) throw Error({}, fmt::format("'{}' has no '=' and value", key));
  const std::string value = unquoted(setting.substr(equals + 1));
  if (key == "title") {
    target.tooltip = value;
  } else if (key == "href") {
    target.attributes["xlink:href"] = value;
    // Otherwise the link would open inside an <object> that shows the picture.
    target.attributes.try_emplace("target", "_top");
  } else if (key == "id" || key == "class" || key == "target") {
    target.attributes[key] = value;
  } else if (key == "g_extra" || key == "a_extra") {
    add_extra_attributes(value, target);
  } else {
    const std::vector<std::string> keys{"title", "href", "target", "id", "class", "g_extra", "a_extra"};
    throw Error({}, fmt::format("'{}' is not a setting", key),
                fmt::format("{}There are: {}.", did_you_mean(key, keys), fmt::join(keys, ", ")));
  }
}

}  // namespace

std::map<std::string, NameAttributes> load_name_attributes(const std::string& path, Observer& observer) {
  std::map<std::string, NameAttributes> by_name;
  std::uint64_t number = 0;
  for (const std::string& line : read_text_lines(path)) {
    ++number;
    const std::vector<std::string> fields =
        absl::StrSplit(absl::StripAsciiWhitespace(line), '\t', absl::SkipWhitespace());
    if (fields.empty()) continue;
    if (fields.size() == 1)
      observer.warn({file_line(path, number), "has no settings", "Put a tab after the function's name."});
    for (const std::string& setting : std::span(fields).subspan(1)) {
      try {
        add_setting(setting, by_name[fields[0]]);
      } catch (const Error& error) {
        observer.warn({file_line(path, number), error.problem().what, error.problem().remedy});
      }
    }
  }
  return by_name;
}

}  // namespace flamewright
