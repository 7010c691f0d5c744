#include "analyzer/suite/suite_file.hpp"

#include <fmt/format.h>

#include "analyzer/base/subprocess.hpp"
#include "analyzer/base/text_file.hpp"
#include "analyzer/settings/section.hpp"
#include "analyzer/suite/harnesses/harness.hpp"

namespace flamewright::suite {
namespace {

constexpr std::int64_t kSuiteVersion = 1;

const toml::array& tables_of(const toml::node& node, std::string_view key) {
  if (!node.is_array_of_tables())
    throw error_at(node, fmt::format("'{}' must be a list of tables", key),
                   fmt::format("Start each with [[{}]].", key));
  return *node.as_array();
}

std::vector<Strings> read_builds(const Section& top) {
  const toml::node* node = top.find("build");
  std::vector<Strings> builds;
  if (node == nullptr || (node->is_array() && node->as_array()->empty())) return builds;
  if (!node->is_array() || !node->as_array()->is_homogeneous(toml::node_type::array)) {
    top.read("build", builds.emplace_back());
    return builds;
  }
  for (const toml::node& command : *node->as_array()) {
    if (builds.emplace_back(value_words(command)).empty())
      throw error_at(command, "a build command is empty");
  }
  return builds;
}

SuiteEntry read_entry(const toml::node& node) {
  const Section section(node, "[[benchmark]]", {"name", "harness", "command"});
  SuiteEntry entry{.place = place_of(node)};
  section.read("name", entry.name);
  section.read_choice("harness", entry.harness, harness_names());
  section.require("command");
  section.read("command", entry.command);
  if (entry.name.empty() && entry.harness.empty()) entry.name = quote_command(entry.command);
  return entry;
}

void read_acceptance(const toml::node& node, SuiteFile& file) {
  const Section section(node, "[[accept]]", {"benchmark", "reason"});
  const std::string reason = scalar_text(section.require("reason"));
  if (reason.empty()) throw error_at(node, "the reason is empty", "Say why the regression is worth it.");
  file.accepted[scalar_text(section.require("benchmark"))] = reason;
}

}  // namespace

SuiteFile read_suite_file(const std::string& path) {
  if (!std::filesystem::exists(path)) {
    throw Error(path, "does not exist", R"(It says how to build and what to run, as in:
build = ["make", "bench"]
[[benchmark]]
command = ["./bench"])");
  }
  return parse_suite_file(read_text_file(path), path);
}

SuiteFile parse_suite_file(std::string_view text, const std::string& path) {
  const toml::table table = parse_toml(text, path);
  if (table["version"].value_or(kSuiteVersion) > kSuiteVersion)
    throw error_at(*table.get("version"), "it is for a later Flamewright", "Upgrade Flamewright.");
  const Section top(table, "the file",
                    {"version", "build", "fail_above", "fail_memory_above", "max_time", "interleave",
                     "benchmark", "accept"});
  std::int64_t version = kSuiteVersion;
  top.read("version", version, 1, kSuiteVersion);
  SuiteFile file{.builds = read_builds(top)};
  top.read("fail_above", file.fail_above, 0, 1e6);
  top.read("fail_memory_above", file.fail_memory_above, 0, 1e6);
  top.read_duration("max_time", file.max_time);
  top.read("interleave", file.interleave);
  if (top.find("benchmark") == nullptr)
    throw Error(path, "it names no benchmark",
                R"(Add [[benchmark]], and under it a line such as command = ["./bench"].)");
  for (const toml::node& node : tables_of(top.require("benchmark"), "benchmark"))
    file.entries.push_back(read_entry(node));
  if (const toml::node* accepted = top.find("accept")) {
    for (const toml::node& node : tables_of(*accepted, "accept")) read_acceptance(node, file);
  }
  return file;
}

}  // namespace flamewright::suite
