#include "analyzer/advise/rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "analyzer/base/error.hpp"
#include "analyzer/base/installation.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/settings/toml.hpp"

namespace flamewright {
namespace {

constexpr std::int64_t kRulesVersion = 1;

// One table of a rules file. Each error names the line.
class RulesTable {
 public:
  RulesTable(const toml::table& table, std::string_view name, const std::vector<std::string>& keys)
      : table_(table) {
    check_keys(table, name, keys);
  }

  Error error(std::string_view key, const std::string& what, const std::string& remedy = {}) const {
    const toml::node* node = table_.get(key);
    return error_at(node != nullptr ? *node : table_, what, remedy);
  }

  template <class Value>
  std::optional<Value> find(std::string_view key, std::string_view kind) const {
    if (!table_.contains(key)) return std::nullopt;
    if (auto value = table_[key].value<Value>()) return value;
    throw error(key, fmt::format("'{}' must be {}", key, kind));
  }

  bool flag(std::string_view key, bool otherwise) const {
    return find<bool>(key, "true or false").value_or(otherwise);
  }

  std::string text(std::string_view key) const {
    if (auto value = find<std::string>(key, "text in quotes"); value && !value->empty()) return *value;
    throw error(key, fmt::format("the rule needs a '{}'", key), "docs/advice.md shows a whole rule.");
  }

  std::vector<std::string> texts(std::string_view key) const {
    std::vector<std::string> values;
    for (const toml::node& item : list(key, toml::node_type::string, "a list of texts, like [\"a\", \"b\"]"))
      values.push_back(item.as_string()->get());
    return values;
  }

  const toml::array& list(std::string_view key, toml::node_type type, std::string_view kind) const {
    static const toml::array kNone;
    if (!table_.contains(key)) return kNone;
    const toml::array* items = table_[key].as_array();
    if (items != nullptr && (items->empty() || items->is_homogeneous(type))) return *items;
    throw error(key, fmt::format("'{}' must be {}", key, kind));
  }

 private:
  const toml::table& table_;
};

CostMatch read_match(const toml::table& source) {
  const RulesTable table(source, "[[rule.match]]", {"frames", "self", "except", "under", "leading_to"});
  CostMatch match{table.texts("frames"), table.texts("self"), table.texts("except"), table.texts("under"),
                  table.texts("leading_to")};
  if (match.frames.empty() && match.self.empty())
    throw table.error("frames", "the match names nothing to count", "Give it 'frames' or 'self'.");
  if (!match.leading_to.empty() && match.under.empty())
    throw table.error("leading_to", "'leading_to' needs 'under'",
                      "Name there the frames where the calls begin.");
  return match;
}

Rule read_rule(const RulesTable& table) {
  Rule rule{.name = table.text("name"),
            .title = table.text("title"),
            .explanation = table.find<std::string>("explanation", "text in quotes").value_or(""),
            .suggestions = table.texts("try"),
            .risk = table.text("risk"),
            .weakens_security = table.flag("weakens_security", false),
            .spreads = table.flag("spreads", false),
            .waiting = table.flag("waiting", false),
            .least_share = table.find<double>("least_percent", "a number").value_or(1) / 100,
            .settings = table.texts("settings")};
  if (!(rule.least_share >= 0 && rule.least_share <= 1))
    throw table.error("least_percent", "'least_percent' must be from 0 to 100");
  if (rule.suggestions.empty()) throw table.error("try", "the rule needs something to 'try'");
  for (const toml::node& match : table.list("match", toml::node_type::table, "written as [[rule.match]]"))
    rule.matches.push_back(read_match(*match.as_table()));
  for (const std::string& name : table.texts("waits_on")) {
    const auto* const cause = std::ranges::find(kWaitCauseNames, name);
    if (cause == kWaitCauseNames.end())
      throw table.error("waits_on", fmt::format("'{}' is no cause of waits", name),
                        fmt::format("They are: {}.", fmt::join(kWaitCauseNames, ", ")));
    rule.waits_on.push_back(static_cast<WaitCause>(cause - kWaitCauseNames.begin()));
    rule.waiting = true;
  }
  if (const auto heap = table.find<std::string>("heap", "text in quotes")) {
    if (heap != "growth" && heap != "churn")
      throw table.error("heap", R"('heap' must be "growth" or "churn")");
    rule.heap = heap == "growth" ? HeapPattern::growth : HeapPattern::churn;
  }
  if (rule.matches.empty() && rule.waits_on.empty() && !rule.heap)
    throw table.error("match", "the rule has no [[rule.match]]");
  return rule;
}

toml::table parse_rules_file(const std::string& path) {
  toml::table file = parse_toml(read_text_file(path), path);
  // Before any key is checked: a later version may have others.
  if (const auto version = file["version"].value<std::int64_t>(); version != kRulesVersion) {
    throw Error(path, version ? fmt::format("is of version {}", *version) : "does not give its version",
                fmt::format("This Flamewright reads rules that start with 'version = {}'.", kRulesVersion));
  }
  return file;
}

std::vector<std::string> rule_files_in(const std::filesystem::path& directory) {
  std::vector<std::string> paths;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(directory, absent)) {
    if (entry.path().extension() == ".toml") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> users_rule_files() {
  const char* const config = std::getenv("XDG_CONFIG_HOME");
  const char* const home = std::getenv("HOME");
  if (config != nullptr && *config == '/')
    return rule_files_in(std::filesystem::path(config) / "flamewright/rules");
  if (home == nullptr) return {};
  return rule_files_in(std::filesystem::path(home) / ".config/flamewright/rules");
}

}  // namespace

void RuleSet::add_file(const std::string& path) {
  const toml::table source = parse_rules_file(path);
  const RulesTable file(source, "a rules file", {"version", "idle", "switches", "interruptions", "rule"});
  std::ranges::copy(file.texts("idle"), std::back_inserter(idle));
  std::ranges::copy(file.texts("switches"), std::back_inserter(switches));
  std::ranges::copy(file.texts("interruptions"), std::back_inserter(interruptions));
  for (const toml::node& entry : file.list("rule", toml::node_type::table, "written as [[rule]]")) {
    const RulesTable table(*entry.as_table(), "[[rule]]",
                           {"name", "title", "explanation", "try", "risk", "weakens_security", "spreads",
                            "waiting", "waits_on", "heap", "least_percent", "settings", "match", "enabled"});
    const std::string name = table.text("name");
    std::erase_if(rules, [&](const Rule& rule) { return rule.name == name; });
    if (table.flag("enabled", true)) rules.push_back(read_rule(table));
  }
}

RuleSet load_rules(const std::vector<std::string>& more_files) {
  const std::string directory = data_directory() + "/rules";
  const std::vector<std::string> bundled = rule_files_in(directory);
  if (bundled.empty())
    throw Error(directory, "holds no rules", "Install the package flamewright again, or run ./run build.");
  RuleSet rules;
  for (const std::vector<std::string>& paths : {bundled, users_rule_files(), more_files}) {
    for (const std::string& path : paths) rules.add_file(path);
  }
  return rules;
}

}  // namespace flamewright
