#include <algorithm>

#include "collector/experiment/plan/selector.hpp"
#include "collector/experiment/plan/tables.hpp"

namespace flamewright::lab {
namespace {

void read_output_selector(const Section& section, std::string_view key, std::string& target) {
  section.read(key, target);
  if (const toml::node* node = section.find(key)) at_line_of(*node, [&] { check_selector(target); });
}

void read_latency_selectors(const toml::node& node, LoadPlan& load) {
  const Section section(node, "[load.latencies]", {"unit", "mean", "p50", "p90", "p99", "max"});
  for (const char* name : {"mean", "p50", "p90", "p99", "max"}) {
    if (section.find(name) != nullptr) read_output_selector(section, name, load.latencies[name]);
  }
  section.read_choice("unit", load.latency_unit, {"ns", "us", "ms", "s"});
}

}  // namespace

LoadPlan read_load_table(const toml::node& node) {
  const Section section(node, "[load]", {"command", "requests", "rate", "errors", "latencies", "pipeline"});
  LoadPlan load;
  section.require("command");
  section.read("command", load.command);
  read_output_selector(section, "requests", load.requests);
  read_output_selector(section, "rate", load.rate);
  read_output_selector(section, "errors", load.errors);
  if (const toml::node* latencies = section.find("latencies")) read_latency_selectors(*latencies, load);
  section.read("pipeline", load.pipeline);
  if (!load.names("seconds") && load.requests.empty() && load.rate.empty()) {
    throw error_at(section.require("command"), "the load command is not told how long to run",
                   R"(Add "-d", "{seconds}s". For a tool that runs by count, give 'requests' in [load].)");
  }
  return load;
}

}  // namespace flamewright::lab
