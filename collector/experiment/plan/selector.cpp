#include "collector/experiment/plan/selector.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "analyzer/base/error.hpp"
#include "analyzer/base/json.hpp"
#include "collector/experiment/tools.hpp"

namespace flamewright::lab {

void check_selector(const std::string& selector) {
  if (selector.starts_with('/') || RE2(selector, RE2::Quiet).NumberOfCapturingGroups() == 1) return;
  throw Error(
      {}, fmt::format("'{}' selects nothing", selector),
      R"(Give a JSON pointer such as "/requests", or a pattern with one group such as 'served (\d+)'.)");
}

std::optional<std::string> select_value(const std::string& page, const std::string& selector) {
  if (!selector.starts_with('/')) {
    const std::string group = first_match(page, selector);
    return group.empty() ? std::nullopt : std::optional(group);
  }
  try {
    const Json document = Json::parse(page);
    const Json& value = document.at(Json::json_pointer(selector));
    return value.is_string() ? value.get<std::string>() : value.dump();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace flamewright::lab
